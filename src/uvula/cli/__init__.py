"""The `uvula` command. Each verb has a file that parses, calls the public API, and prints."""

import gc
import io
import signal
import sys
import warnings
from collections.abc import Sequence
from importlib.metadata import version

from cyclopts import App

from uvula.errors import UvulaError, UvulaWarning

VERBS = {
    "run": "Track and measure a whole corpus.",
    "track": "Find the vocal tract's contours in every frame.",
    "measure": "Turn tracks into a table in millimetres.",
    "studio": "See, correct and retrain in the browser.",
    "plot": "Draw figures for print.",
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

app = App(
    name="uvula",
    help="Turns speech MRI into numbers.",
    version=lambda: version("uvula"),
    result_action="return_value",
)
for order, (verb, summary) in enumerate(VERBS.items()):
    # Named by text, so that only the chosen verb is imported.
    app.command(f"uvula.cli.{verb}:{verb}", name=verb, help=summary, sort_key=order)


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command, and return its exit status."""
    with warnings.catch_warnings():
        warnings.simplefilter("default", UvulaWarning)
        warnings.showwarning = lambda message, *_, **__: print(f"uvula: {message}", file=sys.stderr)
        try:
            return app(arguments) or 0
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
    # Importing makes much that lasts. Searching it for garbage is a fifth of a short command.
    gc.set_threshold(100_000)
    status = main()
    gc.freeze()
    return status
