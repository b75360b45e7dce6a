"""Comparing the names that people type."""

from unicodedata import normalize


def folded(name: str) -> str:
    """Without its letter case and its normal form: a Mac may spell `é` as two characters."""
    return normalize("NFC", name).casefold()
