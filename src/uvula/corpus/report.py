"""The account of a run: a table with a row per recording, and a page that needs no other file."""

import math
import warnings
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

import uvula
from uvula.corpus.jobs import CachedJob, digest
from uvula.corpus.measuring import identity
from uvula.corpus.methods import methods_paragraph
from uvula.corpus.pictures import picture_frames
from uvula.corpus.privacy import without_private_folders
from uvula.corpus.results import RECORDINGS, REPORT, TABLES, Entry, Results
from uvula.corpus.runner import JobRunner
from uvula.corpus.summary import count
from uvula.errors import UvulaWarning
from uvula.io.files import replacing

MAX_PICTURES = 24
"""Six rows on a laptop's screen."""
MAX_ROWS = 2000
"""Of each table on the page, so that it opens quickly. `recordings.csv` has all."""
COUNTS = ("doubtful_frames", "bad_frames", "corrected_frames", "unusable_frames", "tokens")
FIGURES = (
    "mean_quality",
    *COUNTS,
    "tokens_outside",
    "head_shift_mm",
    "head_turn_deg",
    "repositioned",
    "palate_misfit_mm",
    "palate_group",
)


def report(
    runner: JobRunner,
    results: Results,
    measured: Mapping[str, CachedJob],
    values: Mapping[str, dict[str, Any]],
) -> None:
    """Draw the pictures, and write the table and the page.

    `measured` are the jobs that measured each recording, and `values` what they returned.
    """
    frames = _frames_to_show(results.recordings, values) if results.settings["pictures"] else {}
    jobs = {
        entry.name: runner.job(
            picture_frames,
            {"entry": entry, "tracks": entry.tracks, "frames": frames[entry.name]},
            depends_on=(measured[entry.name].key, frames[entry.name]),
            reads=[entry.video],
        )
        for entry in results.recordings
        if entry.name in frames
    }
    pictures: list[dict[str, Any]] = []
    for name, outcome in runner.run("Drawing pictures", jobs).items():
        pictures += outcome.value or ()
        if outcome.error:
            message = f"The report has no picture of {name}: {outcome.error}"
            warnings.warn(message, UvulaWarning, stacklevel=2)
    tongues = defaultdict(list)
    for entry in results.recordings:
        if entry.summary.get("tokens") and entry.summary["palate_group"] == 1:
            tongues[entry.speaker].append(measured[entry.name].outputs[-1])  # Its `TONGUES`.
    arguments = {
        "tables": {RECORDINGS}.union(*(value["tables"] for value in values.values())),
        "tongues": dict(tongues),
        "results": results,
        "pictures": sorted(pictures, key=lambda picture: picture["quality"]),
        "tracked_with": {value["settings"] for value in values.values()},
    }
    keys = [job.key for job in measured.values()]
    entries = [digest(entry) for entry in results.recordings]
    depends_on = entries, results.settings, pictures, keys
    job = runner.job(write_report, arguments, depends_on=depends_on, writes=(RECORDINGS, REPORT))
    runner.run_or_stop("Writing the report", [job])


def _frames_to_show(
    entries: Sequence[Entry], values: Mapping[str, dict[str, Any]]
) -> dict[str, list[int]]:
    """The worst of all, then each other speaker's worst: one bad speaker must not hide the rest."""
    speaker_of = {entry.name: entry.speaker for entry in entries}
    ranked = sorted(
        (quality, frame, name) for name in values for quality, frame in values[name]["worst"]
    )
    worst_by_speaker: dict[str, tuple[float, int, str]] = {}
    for quality, frame, name in ranked:
        worst_by_speaker.setdefault(speaker_of[name], (quality, frame, name))
    in_turn = [*ranked[: MAX_PICTURES // 2], *sorted(worst_by_speaker.values()), *ranked]
    frames = defaultdict(list)
    for _, frame, name in list(dict.fromkeys(in_turn))[:MAX_PICTURES]:
        frames[name].append(frame)
    return frames


def write_report(
    table_output: Path,
    page_output: Path,
    *,
    results: Results,
    pictures: Sequence[dict[str, Any]],
    tracked_with: Collection[str],
    tables: Collection[str],
    tongues: Mapping[str, Sequence[Path]],
) -> None:
    from jinja2 import Environment, PackageLoader, StrictUndefined

    from uvula.corpus.tongues import mean_tongues

    table = pd.DataFrame(_row(entry, results) for entry in results.recordings)
    uvula.write_table(table, table_output)
    done = table[[entry.tracks is not None for entry in results.recordings]]
    templates = Environment(
        loader=PackageLoader("uvula.corpus", "."), autoescape=True, undefined=StrictUndefined
    )
    page = templates.get_template("report.html").stream(
        title=results.source.name,
        count=count,
        tables={name: rows for name, rows in TABLES.items() if name in tables},
        done=done,
        failures=table[table["error"] != ""].to_dict("records"),
        noted=table[table["notes"] != ""].head(MAX_ROWS).to_dict("records"),
        speakers=_speakers(done).head(MAX_ROWS).to_dict("records"),
        recordings=done.nsmallest(MAX_ROWS, "mean_quality").fillna(0).to_dict("records"),
        # The head of a speaker with one recording has nothing to be compared with.
        compared=set(done["speaker"][done["speaker"].duplicated()]),
        pictures=pictures,
        tongues=mean_tongues(tongues) if tongues else None,
        methods=methods_paragraph(results, tracked_with),
    )
    with replacing(page_output) as partial:
        page.dump(str(partial), encoding="utf-8", errors="replace")


def _row(entry: Entry, results: Results) -> dict[str, Any]:
    row = {
        "frames": entry.n_frames,
        "pixel_mm": entry.pixel_mm or math.nan,
        "fps": entry.fps or math.nan,
        "adapted": int(entry.adapted_model is not None),
        **{figure: float(entry.summary.get(figure, math.nan)) for figure in FIGURES},
        "error": without_private_folders(entry.error or "", entry, results),
        "notes": without_private_folders(" ".join(entry.notes), entry, results),
    }
    return identity(entry, row) | row


def _speakers(done: pd.DataFrame) -> pd.DataFrame:
    """Totals per speaker, worst first."""
    weighted = done.assign(recordings=1, mean_quality=done["mean_quality"] * done["frames"])
    summed = ["recordings", "frames", "mean_quality", "adapted", "repositioned", *COUNTS]
    totals = weighted.groupby("speaker", as_index=False)[summed].sum()
    totals["mean_quality"] /= totals["frames"]
    return totals.sort_values("mean_quality", kind="stable")
