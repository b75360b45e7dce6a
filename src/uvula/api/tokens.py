"""Measures in the intervals of a TextGrid: values at set times, and the landmarks of gestures."""

import warnings
from collections.abc import Sequence
from typing import Literal

import numpy as np
import pandas as pd
import xarray as xr

from uvula.api.result_tables import repeated_per_item, variables_per_item
from uvula.data.textgrid import TextGrid
from uvula.data.tracks import flag_names
from uvula.errors import UvulaError, UvulaWarning
from uvula.measure import intervals
from uvula.measure.gestures import RISING_ENDINGS, gesture_table, landmark_tier
from uvula.measure.variables import find_variable, without_unit
from uvula.shape.arrays import Array

MAX_STEPS = 1000
"""Time points per interval. A generous limit, so that a slip of typing cannot fill the memory."""


def measure_intervals(
    variables: pd.DataFrame | xr.Dataset,
    textgrid: TextGrid,
    *,
    tier: str | None = None,
    word_tier: str | None = None,
    steps: int = 1,
    audio_offset_s: float = 0.0,
) -> pd.DataFrame:
    """Sample per-frame measures in each labelled interval of a TextGrid.

    Parameters
    ----------
    variables
        A table with a row per frame, as from `tract_variables`, `factor_scores` or
        `region_intensity`. Or the result of `tract_profile` or `tract_contours`.
    textgrid
        The annotation of the recording's sound.
    tier
        Its name, or its number from 1. By default the only tier, or the one named "phones".
    word_tier
        The tier for the column `word`. By default the one named "words", if there is one.
    steps
        Time points per interval. One is the midpoint; more run evenly from start to end.
    audio_offset_s
        How much later than the video the sound starts, beyond what the video file says.

    Returns
    -------
    pandas.DataFrame
        A row per interval and step, and for a profile or contours also per grid line or point.
        The columns are `interval`, `label`, `previous`, `next`, `word`, `start_s`, `end_s`,
        `duration_s`, `n_frames`, `step`, `proportion`, `time_s`, the interpolated measures, and
        `flag`. The flag is "outside" beyond the video, and "between_frames" where no frame is near.

    Examples
    --------
    >>> variables = uvula.tract_variables(uvula.read_tracks("demo/tracks.nc"))
    >>> phones = uvula.measure_intervals(variables, uvula.read_textgrid("demo/speech.TextGrid"))
    >>> lips = phones.groupby("label").lip_aperture_mm.mean()
    >>> bool(lips["p"] < lips["a"])
    True
    """
    if not 1 <= steps <= MAX_STEPS:
        raise UvulaError(f"--steps must be from 1 to {MAX_STEPS}, not {steps}.")
    frame_s = intervals.audio_times(variables, audio_offset_s)
    rows = intervals.at_steps(_intervals(textgrid, tier, word_tier), frame_s, steps)
    if isinstance(variables, pd.DataFrame):
        table = intervals.sample(variables, frame_s, rows)
    else:
        before, after, share = intervals.between_frames(frame_s, rows.time_s.to_numpy())
        share = share[:, None].astype(np.float32)
        values = {
            name: array.values[before] + share * (array.values[after] - array.values[before])
            for name, array in variables_per_item(variables).items()
        }
        flags = intervals.flags_at(flag_names(variables.flag.values), frame_s, rows)
        table = repeated_per_item(variables, rows, values, flags)
    _warn_of_outside(table, frame_s)
    return table


def gestures(
    variables: pd.DataFrame,
    textgrid: TextGrid,
    *,
    variable: str,
    labels: Sequence[str],
    tier: str | None = None,
    word_tier: str | None = None,
    towards: Literal["minimum", "maximum"] | None = None,
    threshold: float = 0.2,
    audio_offset_s: float = 0.0,
) -> pd.DataFrame:
    """Find the landmarks of a gesture in each interval that has one of these labels.

    Parameters
    ----------
    variables
        A table with a row per frame, as from `tract_variables`.
    textgrid
        The annotation of the recording's sound.
    variable
        The column that moves, such as "lip_aperture". Any column of numbers will do.
    labels
        The labels of the intervals to look in, such as ["p", "b"].
    tier, word_tier, audio_offset_s
        As in `measure_intervals`.
    towards
        Where the gesture goes. By default towards the "minimum", but towards the "maximum" for the
        velic opening, the lip protrusion, heights and intensities.
    threshold
        The share of the peak velocity at which a movement starts and ends.

    Returns
    -------
    pandas.DataFrame
        A row per interval, with the columns from `interval` to `duration_s` of `measure_intervals`,
        and `variable`. Then the landmarks, on the TextGrid's clock: `onset_s`, `peak_velocity_s`,
        `target_s`, `maximum_s`, `release_s`, `release_velocity_s` and `offset_s`. Then, in the
        variable's own unit, `extreme_mm`, `amplitude_mm`, `peak_velocity_mm_s` and
        `release_velocity_mm_s`. Last comes `flag`, which is "no_gesture" where nothing moves.

    Examples
    --------
    >>> variables = uvula.tract_variables(uvula.read_tracks("demo/tracks.nc"))
    >>> textgrid = uvula.read_textgrid("demo/speech.TextGrid")
    >>> closures = uvula.gestures(variables, textgrid, variable="lip_aperture", labels=["p"])
    >>> bool((closures.onset_s < closures.target_s).all())
    True
    """
    return gestures_of(
        variables, textgrid, variable, labels, tier, word_tier, towards, threshold, audio_offset_s
    )


def gestures_of(
    variables: pd.DataFrame,
    textgrid: TextGrid,
    variable: str,
    labels: Sequence[str],
    tier: str | None,
    word_tier: str | None,
    towards: str | None,
    threshold: float,
    audio_offset_s: float,
    *,
    may_lack_labels: bool = False,
) -> pd.DataFrame:
    """As `gestures`. With `may_lack_labels`, a label that no interval has is no fault."""
    variable = find_variable(variable, list(variables.select_dtypes("number")))
    if towards not in ("minimum", "maximum", None):
        raise UvulaError(f"--towards must be minimum or maximum, not {towards!r}.")
    if not 0 < threshold < 1:
        raise UvulaError(f"--threshold is a share of peak velocity, from 0 to 1, not {threshold}.")
    frame_s = intervals.audio_times(variables, audio_offset_s)
    rows = _intervals(textgrid, tier, word_tier)
    if may_lack_labels:
        rows = rows[intervals.has_label(rows, labels)].reset_index(drop=True)
    else:
        rows = intervals.with_labels(rows, labels)
    is_rising = towards == "maximum" if towards else variable.endswith(RISING_ENDINGS)
    sign = 1.0 if is_rising else -1.0
    table = gesture_table(variables, frame_s, rows, variable, sign=sign, threshold=threshold)
    _warn_of_outside(table, frame_s)
    return table


def with_gesture_tier(textgrid: TextGrid, table: pd.DataFrame) -> TextGrid:
    """Add the landmarks of gestures to a TextGrid, to see them in Praat.

    Parameters
    ----------
    textgrid
        It is not changed.
    table
        From `gestures`, or several such tables joined.

    Returns
    -------
    TextGrid
        With a point tier for each variable, such as "lip_aperture gestures". It replaces an older
        tier of that name.
    """
    tiers = [
        landmark_tier(rows, f"{without_unit(str(variable))} gestures")
        for variable, rows in table.groupby("variable", sort=False)
    ]
    times = [textgrid.start_s, textgrid.end_s, *(p.start_s for t in tiers for p in t.intervals)]
    others = [old for old in textgrid.tiers if old.name not in {tier.name for tier in tiers}]
    return TextGrid((*others, *tiers), min(times), max(times))


def _intervals(textgrid: TextGrid, tier: str | None, word_tier: str | None) -> pd.DataFrame:
    chosen = textgrid.tier(tier)
    try:
        words = textgrid.tier(word_tier) if word_tier else intervals.word_tier(textgrid, chosen)
    except UvulaError as error:
        raise UvulaError(str(error).replace("--tier", "--word-tier")) from None
    table = intervals.describe_intervals(chosen, words)
    if table.empty:
        raise UvulaError(f"The tier {chosen.name!r} has no labels. Give --tier another.")
    return table


def _warn_of_outside(table: pd.DataFrame, frame_s: Array) -> None:
    if outside := (table["flag"] == intervals.OUTSIDE).sum():
        warnings.warn(
            f"{outside} of {len(table)} rows lie outside the video, which runs from "
            f"{frame_s[0]:.2f} to {frame_s[-1]:.2f} s. They are flagged 'outside'. "
            "Check that the TextGrid belongs to it, and the frame rate.",
            UvulaWarning,
            stacklevel=3,
        )
