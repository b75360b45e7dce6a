"""The options of a run that shape its results."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, TypeAlias

from uvula.errors import UvulaError

if TYPE_CHECKING:
    from uvula.tracking.snake.settings import SnakeSettings

SpeakerRule: TypeAlias = Literal["each", "folder", "prefix", "one"]


@dataclass(frozen=True, kw_only=True)
class Tracking:
    """As in `uvula.track`."""

    method: Literal["auto", "snake"] | None = None
    smooth_s: float = 0.0
    key_frames: int | None = None
    snake: "SnakeSettings | None" = None


@dataclass(frozen=True, kw_only=True)
class Sampling:
    """As in `uvula.measure_intervals`."""

    tier: str | None = None
    word_tier: str | None = None
    steps: int = 1

    def __post_init__(self) -> None:
        if self.steps < 1:
            raise UvulaError(f"--steps must be 1 or more, not {self.steps}.")
