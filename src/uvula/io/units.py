"""Units of length and time, as files spell them."""

import re
from pathlib import Path
from unicodedata import normalize

from uvula.errors import UvulaError

# Each key is a regular expression for the spellings of one unit.
_LENGTHS_MM = {
    "m|met(er|re)s?": 1000.0,
    "cm|centimet(er|re)s?": 10.0,
    "mm|millimet(er|re)s?": 1.0,
    "[uμ]m|microns?|micromet(er|re)s?": 1e-3,
    "nm|nanomet(er|re)s?": 1e-6,
    "in|inch|inches": 25.4,
}
_TIMES_S = {
    "h|hr|hours?": 3600.0,
    "mins?|minutes?": 60.0,
    "s|secs?|seconds?": 1.0,
    "ms|msecs?|milliseconds?": 1e-3,
    "[uμ]s|[uμ]secs?|microseconds?": 1e-6,
    "ns|nsecs?|nanoseconds?": 1e-9,
}


def length_mm(unit: str) -> float | None:
    """How many millimetres this unit is; None if it is no unit of length that uvula knows."""
    return _size(unit, _LENGTHS_MM)


def duration_s(unit: str) -> float | None:
    """How many seconds this unit is; None if it is no unit of time that uvula knows."""
    return _size(unit, _TIMES_S)


def required_mm(unit: str, path: Path) -> float:
    """As `length_mm`, but an unknown unit is refused."""
    if (size_mm := length_mm(unit)) is None:
        raise UvulaError(
            f"{path} is in {unit[:20]!r}, which is no unit of length. Convert it to mm."
        )
    return size_mm


def _size(unit: str, sizes: dict[str, float]) -> float | None:
    # NFKC makes the two Unicode signs for "micro" one. ImageJ writes that sign as an escape.
    spelled = normalize("NFKC", unit).strip().casefold().replace(r"\u00b5", "μ")
    return next((size for names, size in sizes.items() if re.fullmatch(names, spelled)), None)
