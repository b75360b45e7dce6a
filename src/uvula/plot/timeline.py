"""The time axis that figures share, with the spectrogram and the TextGrid at its top."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from uvula.data.audio import Audio
from uvula.data.textgrid import TextGrid, Tier
from uvula.errors import UvulaError
from uvula.measure.spectrogram import spectrogram
from uvula.shape.arrays import Array

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

SOUND_IN, TIER_IN, AXIS_IN = 1.2, 0.22, 0.5
MOST_LABELS = 150
"""More than this would be unreadable, so then a tier shows only its boundaries."""


@dataclass(frozen=True)
class Timeline:
    """A stretch of time on the sound's clock, and what is known about it."""

    start_s: float
    end_s: float
    audio: Audio | None
    tiers: tuple[Tier, ...]

    @classmethod
    def over(
        cls,
        frame_s: Array,
        span_s: tuple[float | None, float | None],
        audio: Audio | None,
        textgrid: TextGrid | None,
        tier: str | None,
    ) -> "Timeline":
        """From the first frame to the last, or as much as `span_s` asks for."""
        start_s = frame_s[0] if span_s[0] is None else span_s[0]
        end_s = frame_s[-1] if span_s[1] is None else span_s[1]
        if not (
            np.isfinite(end_s - start_s) and max(start_s, frame_s[0]) < min(end_s, frame_s[-1])
        ):
            raise UvulaError(
                f"There is nothing to draw from {start_s:g} to {end_s:g} s: the frames run from "
                f"{frame_s[0]:.2f} to {frame_s[-1]:.2f} s. Check --start and --end."
            )
        tiers = () if textgrid is None else (textgrid.tier(tier),) if tier else textgrid.tiers
        return cls(float(start_s), float(end_s), audio, tiers)

    def shown(self, frame_s: Array) -> slice:
        """The frames in view, and one more at either end."""
        first, last = np.searchsorted(frame_s, [self.start_s, self.end_s])
        return slice(max(first - 1, 0), last + 1)

    def heights(self, panels_in: list[float]) -> list[float]:
        """Of every row, in inches."""
        return [SOUND_IN] * bool(self.audio) + [TIER_IN] * len(self.tiers) + panels_in

    def draw(self, figure: "Figure", panels_in: list[float]) -> list["Axes"]:
        """Draw the top rows, and return empty panels of these heights below them."""
        heights = self.heights(panels_in)
        grid = figure.subplots(len(heights), sharex=True, squeeze=False, height_ratios=heights)
        rows: list[Axes] = list(grid[:, 0])
        rows[-1].set(xlim=(self.start_s, self.end_s), xlabel="Time (s)")
        if self.audio:
            self._draw_sound(rows.pop(0), self.audio)
        for tier in self.tiers:
            self._draw_tier(rows.pop(0), tier)
        finest = max(self.tiers, key=lambda tier: len(tier.intervals), default=None)
        if finest and len(edges := self._edges(finest)) <= MOST_LABELS:
            for axes in rows:
                across = axes.get_xaxis_transform()
                axes.vlines(edges, 0, 1, "0.8", transform=across, linewidth=0.4, zorder=0)
        return rows

    def _draw_sound(self, axes: "Axes", audio: Audio) -> None:
        sound = spectrogram(audio, start_s=self.start_s, end_s=self.end_s)
        extent = self.start_s, self.end_s, 0, sound.top_hz / 1000
        axes.imshow(sound.level, "gray_r", aspect="auto", origin="lower", extent=extent)
        axes.set_ylabel("Frequency\n(kHz)")

    def _edges(self, tier: Tier) -> Array:
        edges = np.unique([interval[:2] for interval in tier.intervals])
        return edges[(edges > self.start_s) & (edges < self.end_s)]

    def _draw_tier(self, axes: "Axes", tier: Tier) -> None:
        edges = self._edges(tier)
        axes.vlines(edges, 0, 1, "black", linewidth=0.5)
        axes.set(ylim=(0, 1), yticks=[])
        axes.set_ylabel(tier.name[:20], rotation=0, ha="right", va="center")
        axes.tick_params(bottom=False)
        if len(edges) > (MOST_LABELS // 10 if tier.is_points else MOST_LABELS):
            return
        for start_s, end_s, label in tier.intervals:
            first, last = max(start_s, self.start_s), min(end_s, self.end_s)
            if first < last or (tier.is_points and first == last):
                text = " ".join(label.split())
                axes.text((first + last) / 2, 0.45, text, ha="center", va="center", clip_on=True)
