"""The one way in which benchmarks print their figures, and put them into the manual.

`python -m benchmarks.tracking stops` prints that part's tables as Markdown. With `--write`, they
also replace what stands between `<!-- benchmarks.tracking stops -->` and `<!-- end -->` in the
pages under docs/benchmarks.
"""

import argparse
import contextlib
import io
import re
import sys
from pathlib import Path

from training.data import require

PAGES = Path(__file__).resolve().parents[1] / "docs" / "benchmarks"


def show(table, digits=2):
    """Print a DataFrame as a Markdown table, with its index as the first column."""

    def text(value):
        return f"{value:.{digits}f}".replace("nan", "") if isinstance(value, float) else str(value)

    rows = [[table.index.name or "", *table.columns], ["---"] * (len(table.columns) + 1)]
    rows += [[name, *map(text, row)] for name, row in table.astype(object).iterrows()]
    print(*(f"| {' | '.join(map(str, row))} |" for row in rows), "", sep="\n")


def run_parts(parts, needs=()):
    """Run the functions that the command line names, or else all of them.

    `needs` are the paths within the public data that they read, such as "rtmri/contours".
    """
    module = sys.modules["__main__"]
    by_name = {part.__name__: part for part in parts}
    parser = argparse.ArgumentParser(f"python -m {module.__spec__.name}", None, module.__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of: {', '.join(by_name)}")
    parser.add_argument("--write", action="store_true", help="put the tables into the manual")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(by_name):
        parser.error(f"no part is called {', '.join(unknown)}; there are {', '.join(by_name)}")
    require(*needs)
    for name in arguments.parts or by_name:
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            by_name[name]()
        print(f"### {name}\n\n{printed.getvalue()}", flush=True)
        if arguments.write:
            _write(f"{module.__spec__.name} {name}", printed.getvalue())


def _write(marker, tables):
    opening = f"<!-- {marker} -->"
    block = re.compile(f"{re.escape(opening)}.*?(?=<!-- end -->)", re.DOTALL)
    for page in PAGES.glob("*.md"):
        text = page.read_text("utf-8")
        if opening in text:
            page.write_text(block.sub(lambda _: f"{opening}\n\n{tables}", text), "utf-8")
