"""Praat's annotations, in seconds of the audio."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import NamedTuple

from uvula.data.names import folded
from uvula.errors import UvulaError

SAME_TIME_S = 0.001
"""Two boundaries this close are one. Aligners round the times that they write."""

PHONE_TIERS = ("phones", "phone", "phonemes", "mau")
"""What Praat users and forced aligners call the tier of phones."""


class Interval(NamedTuple):
    """A stretch of time with its label.

    Parameters
    ----------
    start_s, end_s
        On the clock of the sound.
    label
        Empty for a pause.

    Examples
    --------
    >>> start_s, end_s, label = uvula.Interval(0.25, 0.5, "a")
    >>> end_s - start_s
    0.25
    """

    start_s: float
    end_s: float
    label: str


@dataclass(frozen=True)
class Tier:
    """A named row of intervals, such as the phones.

    Parameters
    ----------
    name
        As Praat shows it.
    intervals
        In order of time, the empty ones included.
    is_points
        It is a point tier. Each of its intervals then starts where it ends.
    """

    name: str
    intervals: tuple[Interval, ...]
    is_points: bool = False

    def neighbours(self, place: int) -> tuple[str, str]:
        """The labels before and after the interval at this place. Each is empty across a gap."""
        before = self.intervals[max(place - 1, 0) : place]
        after = self.intervals[place + 1 : place + 2]
        start_s, end_s, _ = self.intervals[place]
        reach_s = math.inf if self.is_points else SAME_TIME_S
        return (
            "".join(other.label for other in before if start_s - other.end_s <= reach_s),
            "".join(other.label for other in after if other.start_s - end_s <= reach_s),
        )


@dataclass(frozen=True)
class TextGrid:
    """An annotation of a recording's sound, as in Praat and from `read_textgrid`.

    Parameters
    ----------
    tiers
        From top to bottom. The method `tier` finds one by name.
    start_s, end_s
        The time that they span, in seconds of the sound.

    Examples
    --------
    >>> phones = (uvula.Interval(0.1, 0.3, "a"), uvula.Interval(0.3, 0.4, "p"))
    >>> textgrid = uvula.TextGrid((uvula.Tier("phones", phones),), start_s=0, end_s=0.4)
    >>> textgrid.tier("phones").intervals[1].label
    'p'
    """

    tiers: tuple[Tier, ...]
    start_s: float
    end_s: float

    def tier(self, choice: str | None) -> Tier:
        """A tier by name, or by its number from 1, as in Praat.

        None picks the only tier, or else the only tier of phones, or else the only interval tier.
        """
        if choice is None:
            spans = [tier for tier in self.tiers if not tier.is_points]
            phones = [t for t in spans if folded(t.name.rpartition(" - ")[2]) in PHONE_TIERS]
            if len(phones or spans) == 1:
                return (phones or spans)[0]
        numbered = list(enumerate(self.tiers, 1))
        found = [tier for tier in self.tiers if choice in (tier.name, None)]
        found = found or [tier for number, tier in numbered if choice == str(number)]
        found = found or [t for t in self.tiers if folded(t.name) == folded(str(choice))]
        if len(found) == 1:
            return found[0]
        named = "" if choice is None else f" named {choice!r}"
        choices = ", ".join(f"{number} {tier.name!r}" for number, tier in numbered)
        raise UvulaError(
            f"The TextGrid has {len(found) or 'no'} tiers{named}. "
            f"Give --tier a name or a number: {choices}."
        )
