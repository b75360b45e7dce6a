"""Every format that uvula reads or writes. A new one is a file of functions, and a line here.

This loads every format's module, so those import their libraries only where they use them.
"""

from collections.abc import Callable, Sequence
from inspect import signature
from pathlib import Path
from typing import Any, NamedTuple

from uvula.errors import UvulaError
from uvula.io.guard import reading, suffix_of
from uvula.io.own import tracks
from uvula.io.tables import results


class Format(NamedTuple):
    name: str
    """What `uvula export --to` calls it."""
    suffixes: str
    """Parted by spaces, and as `suffix_of` gives them: `/` is a folder."""
    read: Callable[..., Any] | None = None
    """Takes the path, and by name any of the user's options that it needs."""
    write: Callable[..., None] | None = None
    """Takes the content and the path."""
    holds: Callable[..., bool] | None = None
    """Whether a file is in this format, where others have the same suffix."""


_TABLES = ".csv .tsv .txt .xlsx"

FORMATS: dict[str, list[Format]] = {
    "tracks": [
        Format("netcdf", ".nc", tracks.read_netcdf, tracks.write_netcdf),
        Format("matlab", ".mat", tracks.read_matlab, tracks.write_matlab),
        Format("csv", _TABLES, tracks.read_csv, tracks.write_csv),
    ],
    "table": [
        Format("csv", ".csv", write=results.write_csv),
        Format("xlsx", ".xlsx", write=results.write_sheet),
        Format("parquet", ".parquet", write=results.write_parquet),
    ],
}
"""By the kind of thing that a file holds. Of formats that share a suffix, the first that `holds`
the file is taken."""
_WORDS = {"tracks": "tracks", "labels": "labels", "landmarks": "landmarks", "sound": "sound"}
"""The kinds that take no article in a message."""


def read(path: Path, kind: str, **options: Any) -> Any:
    """What the file holds. Each reader gets those of the options that it has."""
    readable = [each for each in FORMATS[kind] if each.read]
    *others, last = [each for each in readable if suffix_of(path) in each.suffixes.split()] or [
        _refuse(path, kind, suffixes(kind))
    ]
    with reading(path, _words(kind)):
        found = next((each for each in others if _holds(each, path, options)), last)
        return _call(found.read, path, options)


def writer(path: Path, kind: str) -> Callable[..., None]:
    """The function that saves this kind of content under this name."""
    usable = {each.suffixes.split()[0]: each.write for each in FORMATS[kind] if each.write}
    return usable.get(path.suffix.lower()) or _refuse(path, kind, list(usable))


def suffixes(kind: str) -> list[str]:
    """Those of the files that this kind of content is read from."""
    return list({k: 0 for each in FORMATS[kind] if each.read for k in each.suffixes.split()})


def _holds(candidate: Format, path: Path, options: dict[str, Any]) -> bool:
    return candidate.holds is None or bool(_call(candidate.holds, path, options))


def _call(function: Any, path: Path, options: dict[str, Any]) -> Any:
    return function(path, **{k: options[k] for k in options if k in signature(function).parameters})


def _words(kind: str) -> str:
    return _WORDS.get(kind, f"a {kind}")


def _refuse(path: Path, kind: str, known: Sequence[str]) -> Any:
    listed = ", ".join("a folder" if suffix == "/" else suffix for suffix in known)
    raise UvulaError(
        f"{path} is not a kind of file that holds {_words(kind)}. Use one of: {listed}."
    )
