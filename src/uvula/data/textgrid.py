"""Praat's annotations, in seconds of the audio."""

from dataclasses import dataclass
from typing import NamedTuple

from uvula.errors import UvulaError

PHONE_TIERS = ("phones", "phone", "phonemes", "mau")
"""What Praat users and forced aligners call the tier of phones."""


class Interval(NamedTuple):
    start_s: float
    end_s: float
    label: str


@dataclass(frozen=True)
class Tier:
    name: str
    intervals: tuple[Interval, ...]
    """Empty intervals included. On a point tier each starts where it ends."""
    is_points: bool = False


@dataclass(frozen=True)
class TextGrid:
    tiers: tuple[Tier, ...]
    start_s: float
    end_s: float

    def tier(self, choice: str | None) -> Tier:
        """A tier by name, or by its number from 1, as in Praat.

        None picks the only tier, or else the only tier of phones, or else the only interval tier.
        """
        if choice is None:
            spans = [tier for tier in self.tiers if not tier.is_points]
            phones = [t for t in spans if t.name.rpartition(" - ")[2].casefold() in PHONE_TIERS]
            if len(phones or spans) == 1:
                return (phones or spans)[0]
        numbered = list(enumerate(self.tiers, 1))
        found = [tier for tier in self.tiers if choice in (tier.name, None)]
        found = found or [tier for number, tier in numbered if choice == str(number)]
        found = found or [t for t in self.tiers if t.name.casefold() == str(choice).casefold()]
        if len(found) == 1:
            return found[0]
        named = "" if choice is None else f" named {choice!r}"
        choices = ", ".join(f"{number} {tier.name!r}" for number, tier in numbered)
        raise UvulaError(
            f"The TextGrid has {len(found) or 'no'} tiers{named}. "
            f"Give --tier a name or a number: {choices}."
        )
