"""Comparing the names that people type, from the strictest way to the loosest."""

import re
from unicodedata import normalize


def tidied(name: str) -> str:
    """Without spaces at its ends, and with accents in one spelling.

    A Mac may spell `é` as two characters. Letter case is kept, since phones differ by it.
    """
    return normalize("NFC", name.strip())


def folded(name: str) -> str:
    """In lower case, and with accents in one spelling. For files, speakers, tiers and sensors."""
    return normalize("NFC", name).casefold()


def letters_and_digits(name: str) -> str:
    """Only those, in lower case: `Tongue tip` and `tongue_tip` agree. For headings and terms."""
    return re.sub(r"[\W_]+", "", normalize("NFKC", name).casefold())
