"""What a run measures besides the tract variables."""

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
    """As the options of `run_corpus`."""

    contours: bool = False
    profile: bool = False
    per_frame: bool = False
    gestures: Gestures = field(default_factory=Gestures)
    intensity: bool = False
    regions: "tuple[Region, ...]" = ()

    def tables(self, *, has_textgrid: bool) -> list[str]:
        """Those that a recording has rows in."""
        has_shapes = self.per_frame or has_textgrid
        wanted = {
            FRAMES: True,
            TOKENS: has_textgrid,
            CONTOURS: self.contours and has_shapes,
            PROFILE: self.profile and has_shapes,
            GESTURES: self.gestures.labels and has_textgrid,
        }
        return [name for name in wanted if wanted[name]]

    def problems(self, entries: Sequence[Entry], own: "pd.DataFrame | None") -> list[str]:
        """What would otherwise come to light only after the tracking."""
        problems = []
        if own is not None:
            names = {entry.name for entry in entries}
            unknown = set(own["recording"]) - names if "recording" in own else set()
            if unknown or ("recording" not in own and len(names) > 1):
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
            problems += self._unknown_variables([] if own is None else list(own))
        return problems

    def _unknown_variables(self, own: list[str]) -> list[str]:
        from uvula.measure.regions import USUAL_REGION_NAMES
        from uvula.measure.variables import RESONANCES, VARIABLES, find_variable

        regions = (
            {*USUAL_REGION_NAMES, *(region.name for region in self.regions)}
            if self.intensity
            else ()
        )
        columns = [*VARIABLES, *RESONANCES, *sorted(f"{name}_intensity" for name in regions), *own]
        try:
            for variable in self.gestures.labels:
                find_variable(variable, columns)
        except UvulaError as error:
            return [str(error)]
        return []
