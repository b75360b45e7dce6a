"""A table of intervals as the tiers of a TextGrid."""

from pathlib import Path

import numpy as np

from uvula.data.textgrid import Interval, TextGrid, Tier
from uvula.errors import UvulaError
from uvula.io.tables.read import header_of, numbers, read_table

COLUMNS = {
    "start_s": ("start", "begin", "onset", "tmin", "xmin", "start time", "begin time", "start (s)"),
    "end_s": ("end", "stop", "offset", "tmax", "xmax", "end time", "end (s)"),
    "duration_s": ("duration",),
    "label": ("text", "phone", "phoneme", "segment", "annotation", "trial_type"),
    "tier": ("type",),
}
"""With the names that Praat, the Montreal Forced Aligner and BIDS give them."""
LONGEST_S = 600.0
"""If the median interval is longer than this, the times are in samples and not in seconds."""
LONGEST_WHOLE_S = 10.0
"""The same limit where every time is a whole number, as milliseconds are."""


def holds_intervals(path: Path) -> bool:
    return {"start_s", "label"} <= set(header_of(path, COLUMNS))


def read_intervals(path: Path) -> TextGrid:
    """Without a column `tier`, all rows make one tier, named "intervals"."""
    names = header_of(path, COLUMNS)
    ending = "duration_s" if "duration_s" in names and "end_s" not in names else "end_s"
    table = read_table(path, COLUMNS, required=("start_s", ending, "label"))
    if table.empty:
        raise UvulaError(f"{path} has no intervals.")
    start_s = numbers(table["start_s"], path)
    end_s = numbers(table[ending], path)
    if ending == "duration_s":
        end_s = start_s + end_s
    is_whole = not np.mod([start_s, end_s], 1).any()
    if (usual_s := np.median(end_s - start_s)) > (LONGEST_WHOLE_S if is_whole else LONGEST_S):
        raise UvulaError(f"In {path} an interval lasts about {usual_s:g}. Give times in seconds.")
    tiers: dict[str, list[Interval]] = {}
    of_tier = table["tier"] if "tier" in table else ["intervals"] * len(table)
    for name, *row in zip(of_tier, start_s.tolist(), end_s.tolist(), table["label"], strict=True):
        tiers.setdefault(name, []).append(Interval(*row))
    made = tuple(Tier(name, tuple(sorted(intervals))) for name, intervals in tiers.items())
    return TextGrid(made, min(0.0, float(start_s.min())), float(end_s.max()))
