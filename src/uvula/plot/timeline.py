"""The time axis that figures share, with the spectrogram and the TextGrid at its top."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypedDict

import numpy as np
import pandas as pd
import xarray as xr

from uvula.data.audio import Audio
from uvula.data.textgrid import TextGrid, Tier
from uvula.errors import UvulaError
from uvula.measure.intervals import audio_times
from uvula.measure.spectrogram import spectrogram
from uvula.plot.style import FONT_PT, PAGE_WIDTH_IN, new_figure
from uvula.shape.arrays import Array

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# Sizes and limits, all chosen by eye.
SPECTROGRAM_IN = 1.2
TIER_IN = 0.22
TIME_AXIS_IN = 0.5
TIER_WIDTH_PT = 440  # About what the titles of the axes leave of the page.
LETTER_WIDTH = 0.7  # In font sizes, with a little room around it.
SMALLEST_FONT_PT = 4
LONGEST_TIER_NAME = 20  # Letters.
MAX_BOUNDARIES = 150  # With more in view, a tier shows no labels.
MAX_POINTS = 15  # The same for a tier of points, whose labels are longer.


class TimelineOptions(TypedDict, total=False):
    """The keywords of `Timeline.of`, for functions that only pass them on."""

    audio: Audio | None
    textgrid: TextGrid | None
    tier: str | None
    start_s: float | None
    end_s: float | None
    audio_offset_s: float


@dataclass(frozen=True)
class Timeline:
    """A stretch of time on the sound's clock, and what is known about it."""

    start_s: float
    end_s: float
    frames: slice
    """The frames in view, and one more at either end."""
    time_s: Array
    """(frames,): the times of those"""
    audio: Audio | None
    tiers: tuple[Tier, ...]

    @classmethod
    def of(
        cls,
        measured: pd.DataFrame | xr.Dataset,
        *,
        audio: Audio | None = None,
        textgrid: TextGrid | None = None,
        tier: str | None = None,
        start_s: float | None = None,
        end_s: float | None = None,
        audio_offset_s: float = 0.0,
    ) -> Timeline:
        """The options are those of `plot_variables`."""
        time_s = audio_times(measured, audio_offset_s)
        start_s = float(time_s[0] if start_s is None else start_s)
        end_s = float(time_s[-1] if end_s is None else end_s)
        has_frames = max(start_s, time_s[0]) < min(end_s, time_s[-1])
        if not (has_frames and np.isfinite(end_s - start_s)):
            raise UvulaError(
                f"There is nothing to draw from {start_s:g} to {end_s:g} s: the frames run from "
                f"{time_s[0]:.2f} to {time_s[-1]:.2f} s. Check --start and --end."
            )
        first, last = np.searchsorted(time_s, [start_s, end_s])
        frames = slice(max(first - 1, 0), last + 1)
        tiers: tuple[Tier, ...] = ()
        if textgrid is not None:
            tiers = (textgrid.tier(tier),) if tier else textgrid.tiers
        return cls(start_s, end_s, frames, time_s[frames], audio, tiers)

    @contextmanager
    def figure(self, panels_in: Sequence[float]) -> Iterator[tuple[Figure, list[Axes]]]:
        """A figure with the spectrogram and the tiers, and empty panels of these heights below."""
        heights_in = [SPECTROGRAM_IN] if self.audio else []
        heights_in += [TIER_IN] * len(self.tiers) + list(panels_in)
        with new_figure(PAGE_WIDTH_IN, sum(heights_in) + TIME_AXIS_IN) as figure:
            grid = figure.subplots(
                len(heights_in), sharex=True, squeeze=False, height_ratios=heights_in
            )
            panels: list[Axes] = list(grid[:, 0])
            panels[-1].set(xlim=(self.start_s, self.end_s), xlabel="Time (s)")
            if self.audio:
                self._draw_spectrogram(panels.pop(0), self.audio)
            for tier in self.tiers:
                self._draw_tier(panels.pop(0), tier)
            self._draw_boundaries_behind(panels)
            yield figure, panels

    def _draw_spectrogram(self, axes: Axes, audio: Audio) -> None:
        sound = spectrogram(audio, start_s=self.start_s, end_s=self.end_s)
        axes.imshow(
            sound.level.astype(np.float32),
            "gray_r",
            aspect="auto",
            origin="lower",
            extent=(self.start_s, self.end_s, 0, sound.top_hz / 1000),
            interpolation_stage="data",  # Scales one channel, not four. In grey that is the same.
        )
        axes.set_ylabel("Frequency\n(kHz)")

    def _boundaries_s(self, tier: Tier) -> Array:
        """Those in view."""
        times = np.unique([(interval.start_s, interval.end_s) for interval in tier.intervals])
        return times[(times > self.start_s) & (times < self.end_s)]

    def _draw_boundaries_behind(self, panels: Sequence[Axes]) -> None:
        if not self.tiers:
            return
        times = self._boundaries_s(max(self.tiers, key=lambda tier: len(tier.intervals)))
        if len(times) <= MAX_BOUNDARIES:
            for axes in panels:
                full_height = axes.get_xaxis_transform()
                axes.vlines(times, 0, 1, "0.8", transform=full_height, linewidth=0.4, zorder=0)

    def _draw_tier(self, axes: Axes, tier: Tier) -> None:
        times = self._boundaries_s(tier)
        axes.vlines(times, 0, 1, "black", linewidth=0.5)
        axes.set(ylim=(0, 1), yticks=[])
        axes.set_ylabel(tier.name[:LONGEST_TIER_NAME], rotation=0, ha="right", va="center")
        axes.tick_params(bottom=False)
        if len(times) > (MAX_POINTS if tier.is_points else MAX_BOUNDARIES):
            return
        size_pt = self._font_pt(tier)
        for start_s, end_s, label in tier.intervals:
            first, last = max(start_s, self.start_s), min(end_s, self.end_s)
            if first < last or (tier.is_points and first == last):
                middle, text = (first + last) / 2, " ".join(label.split())
                axes.text(middle, 0.45, text, size=size_pt, ha="center", va="center", clip_on=True)

    def _font_pt(self, tier: Tier) -> float:
        """A size at which three quarters of the labels in view fit between their boundaries."""
        seconds_per_letter = [
            (end_s - start_s) / len(label)
            for start_s, end_s, label in tier.intervals
            if label and self.start_s <= start_s < end_s <= self.end_s
        ]
        if not seconds_per_letter:
            return FONT_PT
        letter_share = np.quantile(seconds_per_letter, 0.25) / (self.end_s - self.start_s)
        size_pt = letter_share * TIER_WIDTH_PT / LETTER_WIDTH
        return float(np.clip(size_pt, SMALLEST_FONT_PT, FONT_PT))
