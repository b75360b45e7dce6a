"""The `uvula` command. Each verb has a file that parses, calls the public API, and prints."""

import gc
import io
import os
import signal
import sys
import warnings
from collections.abc import Sequence
from typing import Annotated, Any

from cyclopts import App, Group, Parameter

from uvula import UvulaError, UvulaWarning, overwrite_rule, text_encoding

VERBS = {
    "run": "Track and measure a whole corpus.",
    "track": "Find the vocal tract's contours in every frame.",
    "measure": "Turn tracks into a table in millimetres.",
    "studio": "See, correct and retrain in the browser.",
    "plot": "Draw figures for print.",
    "factors": "Find a speaker's factors of jaw, tongue, lips, velum and larynx.",
    "render": "Draw the contours over the video.",
    "suggest": "Pick the frames most worth labelling.",
    "adapt": "Tune a tracker to one speaker from a few labelled frames.",
    "train": "Build a tracker from your own labels.",
    "evaluate": "Compare tracks with labels.",
    "palate": "Fit, extract, train and compare 3D palates.",
    "export": "Write tracks or palates for other programs.",
    "info": "Say what a file holds.",
    "demo": "Try uvula on simulated data.",
}
KEEP_THEIR_OWN_FILES = ("run", "demo", "studio")
"""These verbs look after a whole folder, or save the user's edits, so each has its own rule for
what it may replace. All others follow `overwrite_rule`."""
_EVERY_COMMAND = Group("Every command", sort_key=10)

# Python looks for unreachable objects whenever it has made so many new ones.
START_UP_OBJECTS = 500_000  # Measured: the imports of a command make up to 300,000.
LATER_OBJECTS = 100_000


def _version() -> str:
    from importlib.metadata import version

    return version("uvula")


app = App(
    name="uvula",
    help="Turns speech MRI into numbers.",
    version=_version,
    result_action="return_value",
)
for order, (verb, summary) in enumerate(VERBS.items()):
    # Named by text, so that only the chosen verb is imported.
    app.command(f"uvula.cli.{verb}:{verb}", name=verb, help=summary, sort_key=order)


@app.meta.default
def _command(
    *words: Annotated[str, Parameter(show=False, allow_leading_hyphen=True)],
    overwrite: Annotated[bool, Parameter(group=_EVERY_COMMAND, negative=())] = False,
    encoding: Annotated[str | None, Parameter(group=_EVERY_COMMAND)] = None,
) -> Any:
    """Turns speech MRI into numbers.

    Parameters
    ----------
    overwrite
        Replace an output even if it is not an earlier result of uvula's.
    encoding
        Of text files that are not Unicode, such as cp1250. By default a guess: Windows-1252.
    """
    protects = not words or words[0] not in KEEP_THEIR_OWN_FILES
    with overwrite_rule(protects=protects, overwrite=overwrite), text_encoding(encoding):
        return app(words)


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command, and return its exit status."""
    with warnings.catch_warnings():
        warnings.simplefilter("default", UvulaWarning)
        warnings.showwarning = lambda message, *_, **__: print(f"uvula: {message}", file=sys.stderr)
        try:
            return app.meta(arguments) or 0
        except (UvulaError, OSError) as error:
            print(f"uvula: {error}", file=sys.stderr)
            return 1
        except KeyboardInterrupt:
            return 128 + signal.SIGINT


def script() -> int:
    """`main` in a process of its own, which tidies up after `kill` as it does after Ctrl+C."""
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # IPA, where the output is not UTF-8.
    # As `one_blas_thread`, but for everything. NumPy reads this when it is imported.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Imports make many objects and almost no garbage, so the first search for it can wait.
    gc.set_threshold(START_UP_OBJECTS)
    gc.callbacks.append(lambda phase, statistics: gc.set_threshold(LATER_OBJECTS))
    status = main()
    gc.freeze()  # Spares one more search on the way out.
    return status
