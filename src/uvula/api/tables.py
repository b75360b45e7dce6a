"""A recording's tables. `uvula measure`, a corpus run and the studio all take them from here."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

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


@dataclass(frozen=True)
class Tables:
    """Each table is made when it is first asked for, and those that share work do it once."""

    tracks: "xr.Dataset"
    """With their corrections."""
    textgrid: "uvula.TextGrid | None" = None
    sampling: Sampling = Sampling()
    audio_offset_s: float = 0.0
    reference: "Array | None" = None
    """By default the speaker's, if the tracks were pooled, or else their own."""
    alpha: "Coefficients" = None
    beta: "Coefficients" = None

    @cached_property
    def frames(self) -> "pd.DataFrame":
        """The tract variables, with a row per frame."""
        return uvula.tract_variables(self.tracks, **self._geometry)

    @cached_property
    def profile(self) -> "xr.Dataset":
        """The aperture and area functions, over frames and grid lines."""
        return uvula.tract_profile(self.tracks, **self._geometry)

    def tokens(self, *, of_profile: bool = False) -> "pd.DataFrame":
        """The tract variables or the profile, at each step of each labelled interval."""
        measured = self.profile if of_profile else self.frames
        return uvula.measure_intervals(measured, steps=self.sampling.steps, **self._intervals)

    def gestures(self, **options: Any) -> "pd.DataFrame":
        """A row per gesture. `options` are further ones of `uvula.gestures`."""
        return uvula.gestures(self.frames, **self._intervals, **options)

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
