"""A recording's tables. `uvula measure`, a corpus run and the studio all take them from here."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

import uvula
from uvula.errors import UvulaError

if TYPE_CHECKING:
    import pandas as pd
    import xarray as xr

    from uvula.measure.tube import Coefficients
    from uvula.shape.arrays import Array


@dataclass(frozen=True, kw_only=True)
class Sampling:
    """Which intervals become tokens, and at how many times; as in `uvula.measure_intervals`."""

    tier: str | None = None
    word_tier: str | None = None
    steps: int = 1

    def __post_init__(self) -> None:
        if self.steps < 1:
            raise UvulaError(f"--steps must be 1 or more, not {self.steps}.")


@dataclass(frozen=True, kw_only=True)
class Gestures:
    """Which gestures to find; the options are as in `uvula.gestures`."""

    labels: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """For each variable, the labels of its intervals."""
    towards: Literal["minimum", "maximum"] | None = None
    threshold: float = 0.2


@dataclass(frozen=True)
class Tables:
    """One recording's tables, from `measure_tracks`.

    Each table is made when it is first asked for, and those that share work do it once.

    Attributes
    ----------
    frames : pandas.DataFrame
        As from `tract_variables`, with any intensities and own columns.
    profile : xarray.Dataset
        As from `tract_profile`.
    contours : xarray.Dataset
        As from `tract_contours`.
    tracks : xarray.Dataset
        The tracks, with their corrections.
    textgrid : TextGrid or None
        The methods `tokens` and `gestures` need it.
    """

    tracks: xr.Dataset
    """With their corrections."""
    textgrid: uvula.TextGrid | None = None
    sampling: Sampling = Sampling()
    audio_offset_s: float = 0.0
    reference: Array | None = None
    """By default the speaker's, if the tracks were pooled, or else their own."""
    alpha: Coefficients = None
    beta: Coefficients = None
    recording: uvula.Recording | None = None
    """With it, the frames also have the intensity of the usual regions and of `regions`."""
    regions: Sequence[uvula.Region] = ()
    own_columns: pd.DataFrame | None = None
    """The user's measures, by `frame`, or by `time_s` on the sound's clock."""

    @cached_property
    def frames(self) -> pd.DataFrame:
        """The tract variables and any further columns, with a row per frame."""
        from uvula.measure.intervals import with_columns

        table = uvula.tract_variables(self.tracks, **self._geometry)
        if self.recording:
            greys = uvula.region_intensity(
                self.recording, self.tracks, regions=self.regions, reference=self.reference
            )
            table = with_columns(table, greys.drop(columns=["time_s", "quality", "flag"]), 0)
        if self.own_columns is not None:
            table = with_columns(table, self.own_columns, self.audio_offset_s)
        return table

    @cached_property
    def profile(self) -> xr.Dataset:
        """The aperture and area functions, over frames and grid lines."""
        return uvula.tract_profile(self.tracks, **self._geometry)

    @cached_property
    def contours(self) -> xr.Dataset:
        """In millimetres, over frames and points."""
        return uvula.tract_contours(self.tracks, reference=self.reference)

    def tokens(self, measured: pd.DataFrame | xr.Dataset | None = None) -> pd.DataFrame:
        """The frames, or another of these results, at each step of each labelled interval."""
        measured = self.frames if measured is None else measured
        return uvula.measure_intervals(measured, steps=self.sampling.steps, **self._intervals)

    def gestures(
        self,
        labels: Mapping[str, Sequence[str]],
        *,
        towards: Literal["minimum", "maximum"] | None = None,
        threshold: float = 0.2,
        may_lack_labels: bool = False,
    ) -> pd.DataFrame:
        """A row per gesture, as from `uvula.gestures`, for each variable and its `labels`.

        In a corpus, a recording `may_lack_labels` that others have.
        """
        import pandas as pd

        from uvula.api.tokens import gestures_of

        found = [
            gestures_of(
                self.frames,
                variable=variable,
                labels=own_labels,
                towards=towards,
                threshold=threshold,
                may_lack_labels=may_lack_labels,
                **self._intervals,
            )
            for variable, own_labels in labels.items()
        ]
        table = pd.concat(found, ignore_index=True)
        return table.assign(flag=table.pop("flag"))

    @property
    def _geometry(self) -> dict[str, Any]:
        return {"reference": self.reference, "alpha": self.alpha, "beta": self.beta}

    @property
    def _intervals(self) -> dict[str, Any]:
        if self.textgrid is None:
            name = self.tracks.attrs.get("recording", "The recording")
            raise UvulaError(f"{name} has no TextGrid, so it has no table of phones.")
        return {
            "textgrid": self.textgrid,
            "tier": self.sampling.tier,
            "word_tier": self.sampling.word_tier,
            "audio_offset_s": self.audio_offset_s,
        }
