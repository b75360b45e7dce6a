"""How well uvula tells whose fingerprint, labels and palate it has, on real recordings."""

import tempfile
from functools import cache
from itertools import combinations, permutations
from pathlib import Path

import numpy as np
import pandas as pd

import uvula
from benchmarks.common import DATA
from benchmarks.pages import run_parts, show
from training.data import ALL, FPS, PIXEL_MM, speaker
from uvula.api.inputs import check_labels
from uvula.api.speaker import MAX_MISFIT_MM, head_of, matching_groups, misfits_mm
from uvula.data.fingerprint import fingerprint_of, is_same_recording
from uvula.data.tracks import layout_of
from uvula.io.labels.read import read_example
from uvula.io.recordings.video_writer import write_video

VIDEOS = {path.stem: path for path in sorted((DATA / "rtmri").glob("[cm]*/**/*.avi"))}
"""Every USC-TIMIT clip: eight speakers, most of them in several sessions."""
MAX_PAIRS = 200
"""Of labels and another speaker's clip, for each kind of label."""


@cache
def recordings():
    return {name: uvula.read_recording(path, pixel_mm=PIXEL_MM) for name, path in VIDEOS.items()}


@cache
def heads():
    """Each clip's `Head`, and the layout of them all."""
    found = {}
    for name, recording in recordings().items():
        tracks = uvula.track(recording)
        found[name] = head_of(tracks)
    return found, layout_of(tracks)


def pairs_of_heads(*, of_one_speaker):
    """A clip's name starts with its speaker's, such as F1."""
    found, _ = heads()
    pairs = combinations(found, 2)
    return [(found[a], found[b]) for a, b in pairs if (a[:2] == b[:2]) == of_one_speaker]


def fingerprints():
    """Clips are cut to one length, so that only their pictures can tell them apart."""
    length = min(recording.n_frames for recording in recordings().values())
    frames = [recording.take(range(length)) for recording in recordings().values()]
    prints = [fingerprint_of(uvula.Recording.from_array(own)) for own in frames]
    with tempfile.TemporaryDirectory() as folder:
        path, kept = Path(folder) / "lossy.mp4", []
        for own, before in zip(frames, prints, strict=True):
            write_video(zip(own, np.arange(length) / FPS, strict=True), path, fps=FPS, crf=23)
            kept.append(is_same_recording(before, fingerprint_of(uvula.read_recording(path))))
    return kept, [not is_same_recording(*pair) for pair in combinations(prints, 2)]


def labels(paths, count):
    examples = {path: read_example(path) for path in paths}

    def accepted(labelled, filmed):
        drawn, recording = examples[labelled][0], examples[filmed][1]
        numbers = [number for number in drawn.frames if number < recording.n_frames]
        try:
            check_labels(drawn.only(numbers[len(numbers) // 4 :: 6][:count]), recording)
        except uvula.UvulaError:
            return False
        return True

    others = [(a, b) for a, b in permutations(paths, 2) if speaker(a) != speaker(b)]
    refused = [not accepted(*pair) for pair in others[:: len(others) // MAX_PAIRS + 1]]
    return [accepted(path, path) for path in paths], refused


def palates():
    def group_counts(of_one_speaker):
        pairs = pairs_of_heads(of_one_speaker=of_one_speaker)
        return np.array([len(matching_groups(pair, heads()[1])) for pair in pairs])

    return group_counts(True) == 1, group_counts(False) == 2


def checks():
    """Each check gives whether it accepted each right case, and refused each wrong one."""
    folder = DATA / "rtmri"
    masks, curves = sorted(folder.glob("masks/*.mat"))[::2], sorted(folder.glob("artspeech/*.zip"))
    results = {
        "Fingerprints": fingerprints(),
        "Drawn contours, one frame": labels(ALL, 1),
        "Drawn contours, five frames": labels(ALL, 5),
        "Drawn masks, five frames": labels(masks, 5),
        "ArtSpeech curves, one frame": labels(curves, 1),
        "Palates, in pairs of clips": palates(),
    }
    rows = {k: [f"{sum(own):,} of {len(own):,}" for own in both] for k, both in results.items()}
    titles = ["Right ones accepted", "Wrong ones refused"]
    show(pd.DataFrame(rows, titles).T.rename_axis("Check"))


def palate_limits():
    def misfits(points, of_one_speaker):
        pairs = pairs_of_heads(of_one_speaker=of_one_speaker)
        return [misfits_mm(a.typical_mm[None], b.typical_mm[None], points).item() for a, b in pairs]

    rows = {}
    for parts, most in MAX_MISFIT_MM.items():
        points = heads()[1].indices(*parts)
        rows[" and ".join(f"`{part}`" for part in parts)] = {
            "Largest within a speaker": max(misfits(points, True)),
            "Limit": most,
            "Median between speakers": np.median(misfits(points, False)),
        }
    show(pd.DataFrame(rows).T.rename_axis("RMS misfit, mm"))


PARTS = (checks, palate_limits)

if __name__ == "__main__":
    run_parts(PARTS, needs=["rtmri/contours", "rtmri/masks", "rtmri/artspeech"])
