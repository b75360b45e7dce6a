"""The text of one cell: missing numbers, and keeping a spreadsheet from running it."""

import re

GAPS = ("", "*", "na", "nan", "n/a", "#n/a", "null")
"""How people and programs mark a missing number."""

# Spreadsheets take a cell that starts with one of these signs for a formula. Apostrophes before the
# sign count too, so that a label that starts with its own apostrophe comes back with it.
_FORMULA = re.compile(r"'*\s*[=+\-@＝＋－＠]")
_HARMLESS = re.compile(
    r"""\s*(
        [=+\-@]+:?                      # Only signs: - or @@ or @:
        | [+-]\d*\.?\d+                 # A number.
        | @[^\W\d]{0,2}[@:~`\\^_\d]*    # A SAMPA schwa with its marks: @U or @r\ or @U1
        | @\(\w\)                       # The same with an optional sound: @(r)
    )\s*""",
    re.VERBOSE,
)
"""Labels that start with such a sign, but can run nothing. They are written as they are."""


def guarded(text: str) -> str:
    """The text, after an apostrophe if a spreadsheet would run it."""
    return f"'{text}" if _FORMULA.match(text) and not _HARMLESS.fullmatch(text) else text


def unguarded(text: str) -> str:
    """Without the apostrophe that `guarded` may have added."""
    return text[1:] if text[:1] == "'" and guarded(text[1:]) == text else text
