"""A run in words, for the methods section of a paper."""

import json
import platform
from collections.abc import Collection, Iterable, Iterator, Sequence
from importlib.metadata import version
from typing import Any

from uvula.corpus.results import Entry, Results
from uvula.corpus.summary import count, total

LIBRARIES = ("numpy", "scipy", "numba", "av")


def methods_paragraph(results: Results, tracked_with: Collection[str]) -> str:
    """`tracked_with` holds the `settings` attribute of the tracks."""
    done = [entry for entry in results.recordings if entry.tracks]
    settings = [json.loads(text) for text in sorted(tracked_with)]
    sentences = [
        *_tracking(done, settings),
        *_measuring(done, results.settings),
        *_exclusions(done, results.recordings),
    ]
    return " ".join(sentences)


def _tracking(done: Sequence[Entry], settings: Sequence[dict[str, Any]]) -> Iterator[str]:
    import cv2

    frames = count(sum(entry.n_frames for entry in done), "frame")
    facts = [f"{_span(entry.pixel_mm for entry in done)} mm per pixel"]
    if any(entry.fps for entry in done):
        facts.append(f"{_span(entry.fps for entry in done)} frames/s")
    libraries = ", ".join(f"{name} {version(name)}" for name in LIBRARIES)
    yield (
        f"Vocal tract contours were tracked in {count(len(done), 'recording')} "
        f"({frames}; {', '.join(facts)}) with uvula {version('uvula')} "
        f"(Python {platform.python_version()}, {libraries}, OpenCV {cv2.__version__})."
    )
    models = sorted({entry.model.name if entry.model else "" for entry in done})
    named = " and ".join(f"the model {name}" if name else "the shipped model" for name in models)
    options = dict.fromkeys(
        ", ".join(f"{name} = {value}" for name, value in each.items() if name != "model")
        for each in settings
    )
    yield f"Tracking used {named} ({'; '.join(options)})."
    if corrected := total(done, "corrected_frames"):
        adapted = len({entry.speaker for entry in done if entry.adapted_model})
        sentence = f"Labels replaced the tracked contours in {count(corrected, 'frame')}"
        if adapted:
            sentence += f", and were used to adapt the model to {count(adapted, 'speaker')}"
        yield f"{sentence}."


def _measuring(done: Sequence[Entry], settings: dict[str, Any]) -> Iterator[str]:
    from uvula.api.speaker import SHIFTED_MM, TURNED_DEG

    yield "Tract variables were measured in millimetres, in coordinates fixed to the head."
    speakers = len({entry.speaker for entry in done})
    if speakers == len(done):
        yield "Each recording was measured against its own median shape."
    else:
        yield (
            f"The recordings came from {count(speakers, 'speaker')}; those of one speaker shared "
            "one hard palate and one reference shape, the median over the recordings."
        )
    if apart := sum(entry.summary["palate_group"] > 1 for entry in done):
        yield (
            f"In {count(apart, 'recording')} the palate did not match the speaker's usual one, and "
            "was not pooled with it."
        )
    if moved := total(done, "repositioned"):
        yield (
            f"In {count(moved, 'recording')} the head lay more than {SHIFTED_MM:g} mm or "
            f"{TURNED_DEG:g}° from the speaker's usual position; this was corrected within the "
            "image plane."
        )
    if tokens := total(done, "tokens"):
        tiers = " or ".join(sorted({f"“{entry.tier}”" for entry in done if entry.tier}))
        steps = settings["steps"]
        where = "the midpoint" if steps == 1 else f"{steps} equally spaced times"
        offsets = [entry.offset_s for entry in done]
        offset = f", with an audio offset of {_span(offsets)} s" if any(offsets) else ""
        yield (
            f"Values were interpolated linearly at {where} of each of {count(tokens, 'token')} "
            f"on the tier {tiers}{offset}."
        )


def _exclusions(done: Sequence[Entry], recordings: Sequence[Entry]) -> Iterator[str]:
    left_out = {
        "recording": (len(recordings) - len(done), "that could not be processed"),
        "TextGrid": (sum(bool(entry.error) for entry in done), "that could not be used"),
        "frame": (total(done, "unusable_frames"), "marked as unusable"),
        "token": (total(done, "tokens_outside"), "outside the video"),
    }
    parts = [f"{count(n, noun)} {why}" for noun, (n, why) in left_out.items() if n]
    yield f"We excluded {'; '.join(parts)}." if parts else "Nothing was excluded."
    if doubtful := total(done, "doubtful_frames"):
        share = doubtful / sum(entry.n_frames for entry in done)
        yield f"We kept and flagged {count(doubtful, 'frame')} ({share:.1%}) of low quality."
    if bad := total(done, "bad_frames"):
        yield (
            f"In {count(bad, 'black or corrupt frame')}, contours were interpolated from the "
            "neighbouring frames and flagged."
        )


def _span(values: Iterable[float | None]) -> str:
    """Such as "2.4 to 2.94", or one number if all are the same."""
    known = sorted(value for value in values if value is not None)
    return " to ".join(dict.fromkeys(f"{value:.4g}" for value in (known[0], known[-1])))
