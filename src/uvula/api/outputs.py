"""Refusing a bad name for a result, before the work that would make it."""

from pathlib import Path
from typing import Literal

from uvula.errors import UvulaError
from uvula.io import files, formats
from uvula.io.files import PathLike
from uvula.io.protect import check_not_labels

type OutputKind = Literal["table", "tracks", "model", "mesh", "figure", "video", "textgrid"]


def check_output(
    output: PathLike, *inputs: PathLike | None, kind: OutputKind | None = None
) -> None:
    """Refuse a name that a result cannot be saved under. Call it before any long work.

    Parameters
    ----------
    output
        The file that is to be written. It may not be a folder or one of the inputs. Within
        `overwrite_rule`, it may not be a file of the user's either.
    *inputs
        The files that the work reads. None is skipped.
    kind
        What is to be written: "table", "tracks", "model", "mesh", "figure", "video" or
        "textgrid". The suffix must suit it. Tables and tracks never replace labels.

    Raises
    ------
    UvulaError
        With the cause and the remedy.

    Examples
    --------
    >>> uvula.check_output("table.csv", "demo/tracks.nc", kind="table")
    """
    files.check_output(output, *inputs, suffixes=_suffixes(kind))
    if kind in ("table", "tracks", "mesh"):
        formats.writer(Path(output), kind)
    if kind in ("table", "tracks"):
        check_not_labels(output)


def _suffixes(kind: OutputKind | None) -> tuple[str, ...]:
    """Empty for the kinds whose suffixes are listed in `io.formats`."""
    match kind:
        case "model":
            return (".h5",)
        case "textgrid":
            return (".textgrid",)
        case "figure":
            from uvula.plot.style import FIGURE_SUFFIXES

            return FIGURE_SUFFIXES
        case "video":
            from uvula.io.recordings.video_writer import VIDEO_SUFFIXES

            return VIDEO_SUFFIXES
        case "table" | "tracks" | "mesh" | None:
            return ()
    raise UvulaError(f"There is no kind of output called {kind!r}.")
