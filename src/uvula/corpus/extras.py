"""What a run measures besides the tract variables."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from uvula.api.tables import Gestures
from uvula.corpus.results import CONTOURS, FRAMES, GESTURES, PROFILE, TOKENS, Entry
from uvula.errors import UvulaError

if TYPE_CHECKING:
    import pandas as pd

    from uvula.measure.regions import Region


@dataclass(frozen=True, kw_only=True)
class Extras:
    """The fields are the options of `run_corpus` with the same names."""

    contours: bool = False
    profile: bool = False
    per_frame: bool = False
    gestures: Gestures = field(default_factory=Gestures)
    intensity: bool = False
    regions: tuple[Region, ...] = ()

    def tables(self, *, has_textgrid: bool) -> list[str]:
        """The names of the tables that a recording has rows in."""
        has_shapes = self.per_frame or has_textgrid
        wanted = {
            FRAMES: True,
            TOKENS: has_textgrid,
            CONTOURS: self.contours and has_shapes,
            PROFILE: self.profile and has_shapes,
            GESTURES: self.gestures.labels and has_textgrid,
        }
        return [name for name in wanted if wanted[name]]

    def problems(self, entries: Sequence[Entry], own_columns: pd.DataFrame | None) -> list[str]:
        """Faults in these options, which would otherwise show only after the tracking."""
        problems = []
        if own_columns is not None:
            names = {entry.name for entry in entries}
            unknown = set(own_columns["recording"]) - names if "recording" in own_columns else set()
            if unknown or ("recording" not in own_columns and len(names) > 1):
                found = f"has {min(unknown)!r}" if unknown else "lacks that column"
                problems.append(
                    "--columns needs a column `recording` with names such as "
                    f"{min(names, default='')!r}, and {found}."
                )
        if self.gestures.labels:
            if not any(entry.textgrid for entry in entries):
                problems.append("--gesture needs TextGrids, and no recording has one.")
            if not 0 < self.gestures.threshold < 1:
                problems.append("--threshold is a share of peak velocity, from 0 to 1.")
            problems += self._unknown_variables([] if own_columns is None else list(own_columns))
        return problems

    def _unknown_variables(self, own_columns: list[str]) -> list[str]:
        from uvula.measure.regions import USUAL_REGION_NAMES
        from uvula.measure.variables import RESONANCES, VARIABLES, find_variable

        columns = [*VARIABLES, *RESONANCES]
        if self.intensity:
            regions = {*USUAL_REGION_NAMES, *(region.name for region in self.regions)}
            columns += sorted(f"{name}_intensity" for name in regions)
        columns += own_columns
        try:
            for variable in self.gestures.labels:
                find_variable(variable, columns)
        except UvulaError as error:
            return [str(error)]
        return []
