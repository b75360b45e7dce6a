"""A run in a few lines: what was paired with what, and whatever needs the user's attention."""

from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING

from uvula.api.pairing import few

if TYPE_CHECKING:
    from uvula.corpus.results import Entry, Results

MAX_NOTES = 3
"""The report has the rest."""
MAX_SPEAKER_NAMES = 10


def count(number: int, noun: str) -> str:
    """Such as "1 frame" or "2,500 frames"."""
    return f"1 {noun}" if number == 1 else f"{number:,} {noun}s"


def total(entries: Sequence[Entry], figure: str) -> int:
    """The sum of one of the figures in the recordings' summaries."""
    return sum(entry.summary.get(figure, 0) for entry in entries)


def summarise(results: Results) -> str:
    measured = [entry for entry in results.recordings if entry.tracks]
    done = measured or [entry for entry in results.recordings if entry.n_frames]
    frames = count(sum(entry.n_frames for entry in done), "frame")
    lines = [f"{'Measured' if measured else 'Checked'} {count(len(done), 'recording')}, {frames}."]
    lines += [f"  {topic:<13} {text}" for topic, text in _findings(results, done)]
    return "\n".join(lines)


def _findings(results: Results, done: Sequence[Entry]) -> Iterator[tuple[str, str]]:
    def names_where(condition: Callable[[Entry], object]) -> str:
        return few([entry.name for entry in done if condition(entry)])

    speakers = sorted({entry.speaker for entry in done})
    if len(speakers) > 1 and results.source.is_dir() and "speakers" not in results.settings:
        yield "Speakers", "one per recording. To compare recordings, pool them with --speakers."
    else:
        yield "Speakers", few(speakers, MAX_SPEAKER_NAMES)
    if annotated := [entry for entry in done if entry.textgrid]:
        tiers = few(sorted({entry.tier for entry in done if entry.tier}))
        text = f"{len(annotated):,}, tier {tiers}"
        if lacking := names_where(lambda entry: not entry.textgrid):
            text += f"; none for {lacking}"
        yield "TextGrids", text
    else:
        yield "TextGrids", "none, so there is no table of tokens"
    if labelled := names_where(lambda entry: entry.labels or entry.corrections.exists()):
        yield "Labels", f"replace the tracker on their frames in {labelled}"
    if adapted := few(sorted({entry.speaker for entry in done if entry.adapted_model})):
        yield "Adapted", f"the model to the labels of {adapted}; --no-adapt leaves it as it is"
    if unused := few([entry.unused_labels.name for entry in done if entry.unused_labels]):
        yield "Not used", f"the labels in {unused}. To use them, give --use-labels."
    if apart := names_where(lambda entry: entry.summary.get("palate_group", 1) > 1):
        yield "Not pooled", f"{apart}: the palate does not match the speaker's. Check --speakers."
    if doubtful := total(done, "doubtful_frames"):
        yield "Doubtful", f"{doubtful:,} of the frames; the report shows the worst"
    if moved := names_where(lambda entry: entry.summary.get("repositioned")):
        yield "Repositioned", f"{moved}; measures follow the head"
    noted = [entry for entry in done if entry.notes]
    for entry in noted[:MAX_NOTES]:
        yield "Note", f"{entry.name}: {' '.join(entry.notes)}"
    if len(noted) > MAX_NOTES:
        yield "Note", f"The report has notes on {len(noted) - MAX_NOTES:,} more."
