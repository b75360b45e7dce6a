"""What a run tells of itself: a table with a row per recording, and a page that needs nothing."""

import math
import os
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from heapq import nsmallest
from pathlib import Path
from typing import Any

import pandas as pd

import uvula
from uvula.corpus.jobs import Job, digest
from uvula.corpus.measuring import identity
from uvula.corpus.methods import count, methods_paragraph
from uvula.corpus.pictures import picture_frames
from uvula.corpus.results import RECORDINGS, REPORT, Entry, Results
from uvula.corpus.workspace import Workspace
from uvula.io.files import replacing

PICTURES, MOST_ROWS = 24, 2000
COUNTS = ("doubtful_frames", "bad_frames", "corrected_frames", "unusable_frames", "tokens")
FIGURES = (
    "mean_quality",
    *COUNTS,
    "tokens_outside",
    "head_shift_mm",
    "head_turn_deg",
    "repositioned",
    "palate_misfit_mm",
)


def report(
    space: Workspace,
    results: Results,
    measured: Mapping[str, Job],
    values: Mapping[str, dict[str, Any]],
) -> None:
    """`measured` are the jobs that measured each recording, and `values` what they returned."""
    candidates = ((*worst, name) for name, value in values.items() for worst in value["worst"])
    frames = defaultdict(list)
    for _, frame, name in nsmallest(PICTURES, candidates):
        frames[name].append(frame)
    jobs = {
        entry.name: space.job(
            picture_frames,
            {"entry": entry, "tracks": entry.tracks, "frames": frames[entry.name]},
            needs=(measured[entry.name].key, frames[entry.name]),
        )
        for entry in results.recordings
        if entry.name in frames
    }
    outcomes = space.do("Drawing pictures", jobs).values()
    pictures = [picture for outcome in outcomes for picture in outcome.value or ()]
    arguments = {
        "results": results,
        "pictures": sorted(pictures, key=lambda picture: picture["quality"]),
        "tracked_with": {value["settings"] for value in values.values()},
    }
    needs = [digest(entry) for entry in results.recordings], results.settings, pictures
    job = space.job(write_report, arguments, needs=needs, writes=(RECORDINGS, REPORT))
    space.finish("Writing the report", [job])


def write_report(
    table_output: Path,
    page_output: Path,
    *,
    results: Results,
    pictures: Sequence[dict[str, Any]],
    tracked_with: Collection[str],
) -> None:
    from jinja2 import Environment, PackageLoader, StrictUndefined

    table = pd.DataFrame(_row(entry, results) for entry in results.recordings)
    uvula.write_table(table, table_output)
    done = table[[entry.tracks is not None for entry in results.recordings]]
    templates = Environment(
        loader=PackageLoader("uvula.corpus", "."), autoescape=True, undefined=StrictUndefined
    )
    page = templates.get_template("report.html").stream(
        title=results.source.name,
        count=count,
        done=done,
        failures=table[table["error"] != ""].to_dict("records"),
        noted=table[table["notes"] != ""].head(MOST_ROWS).to_dict("records"),
        speakers=_speakers(done).head(MOST_ROWS).to_dict("records"),
        recordings=done.nsmallest(MOST_ROWS, "mean_quality").fillna(0).to_dict("records"),
        pictures=pictures,
        methods=methods_paragraph(results, tracked_with),
    )
    with replacing(page_output) as partial:
        page.dump(str(partial), encoding="utf-8", errors="replace")


def _row(entry: Entry, results: Results) -> dict[str, Any]:
    def shareable(text: str) -> str:
        """The folders above a corpus may name a user or a patient."""
        root = results.source if results.source.is_dir() else results.source.parent
        for folder in (root, results.folder.parent):
            text = text.replace(f"{folder}{os.sep}", "") if folder.name else text
        for path in filter(None, (entry.video, entry.textgrid, entry.labels)):
            text = text.replace(f"{path.parent}{os.sep}", "")
        return text

    row = {
        "frames": entry.n_frames,
        "pixel_mm": entry.pixel_mm or math.nan,
        "fps": entry.fps or math.nan,
        "adapted": int(entry.adapted_model is not None),
        **{figure: float(entry.summary.get(figure, math.nan)) for figure in FIGURES},
        "error": shareable(entry.error or ""),
        "notes": shareable(" ".join(entry.notes)),
    }
    return identity(entry, row) | row


def _speakers(done: pd.DataFrame) -> pd.DataFrame:
    """Totals per speaker, worst first."""
    weighted = done.assign(recordings=1, mean_quality=done["mean_quality"] * done["frames"])
    summed = ["recordings", "frames", "mean_quality", "adapted", "repositioned", *COUNTS]
    totals = weighted.groupby("speaker", as_index=False)[summed].sum()
    totals["mean_quality"] /= totals["frames"]
    return totals.sort_values("mean_quality", kind="stable")
