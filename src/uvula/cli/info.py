"""`uvula info`"""

import json
from collections.abc import Iterator, Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

import uvula
from uvula.cli.reading import AnyOptions


def info(
    file: Path,
    /,
    *,
    as_json: Annotated[bool, Parameter(name="--json", negative=())] = False,
    model: Path | None = None,
    reading: AnyOptions | None = None,
) -> None:
    """Say what a file holds, and which options it needs.

    Parameters
    ----------
    file
        A recording, labels, tracks, a model, a volume, a mesh, landmarks, a trace or a TextGrid.
    as_json
        Print JSON instead of a table.
    model
        A palate model, to print the coefficients of a mesh that was fitted with it.
    """
    palate_model = uvula.read_model(model, "palate") if model else None
    facts = uvula.describe(file, model=palate_model, **asdict(reading or AnyOptions()))
    print(json.dumps(facts) if as_json else "\n".join(_lines(facts)))


def _lines(facts: Mapping[str, object], indent: str = "") -> Iterator[str]:
    width = max(map(len, facts), default=0)
    for name, value in facts.items():
        if isinstance(value, Mapping):
            yield indent + name
            yield from _lines(value, indent + "  ")
        else:
            yield f"{indent}{name:{width}}  {_text(value)}"


def _text(value: object) -> str:
    """Numbers have the seven digits that single precision holds."""
    if isinstance(value, list | tuple):
        return ", ".join(map(_text, value)) or "none"
    if isinstance(value, float):
        return f"{value:.7g}"
    return "unknown" if value is None else str(value)
