"""The jobs that adapt a speaker's model and track a recording."""

import json
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

import uvula
from uvula.corpus.results import Entry
from uvula.corpus.settings import Tracking
from uvula.errors import UvulaError
from uvula.io.files import replacing

if TYPE_CHECKING:
    import xarray as xr


def adapt_speaker(output: Path, *, entries: Sequence[Entry], model: Path | None) -> dict[str, str]:
    """Tune the model to these recordings' labels. Returns, by name, why any were of no use."""
    from uvula.io.own.model import shipped_model

    base = uvula.read_model(model, "tracker") if model else shipped_model("tracker")
    examples = {entry.name: (entry.read_labels(), entry.read()) for entry in entries}

    def adapted(names: Sequence[str]) -> "uvula.Tracker":
        labels, recordings = zip(*(examples[name] for name in names), strict=True)
        return uvula.adapt(labels, recordings, model=base)

    rejected = {}
    try:
        tracker = adapted(list(examples))
    except UvulaError:
        for name in examples:
            try:
                adapted([name])
            except UvulaError as error:
                rejected[name] = str(error)
        fit = [name for name in examples if name not in rejected]
        tracker = adapted(fit) if fit else base
    uvula.write_model(tracker, output)
    return rejected


def track_recording(
    output: Path, *, entry: Entry, model: Path | None, model_key: str, tracking: Tracking
) -> None:
    """Save the tracks as they come, with the head that they show, before speakers are pooled."""
    from uvula.corpus.head import head_of

    tracker = _model(model, model_key) if model else None
    tracks = uvula.track(entry.read(), model=tracker, **vars(tracking))
    # NumPy's format costs a tenth of netCDF's, and only `read_raw` ever opens this file.
    arrays = {str(name): variable.values for name, variable in tracks.variables.items()}
    dims = {name: variable.dims for name, variable in tracks.variables.items()}
    about = json.dumps({"dims": dims, "coords": list(tracks.coords), "attrs": tracks.attrs})
    with replacing(output) as partial:
        np.savez(partial, allow_pickle=False, about=about, **head_of(tracks)._asdict(), **arrays)


def read_raw(path: Path) -> "xr.Dataset":
    import xarray as xr

    with np.load(path) as file:
        about = json.loads(file["about"].item())
        variables = {name: (dims, file[name]) for name, dims in about["dims"].items()}
    coords = {name: variables.pop(name) for name in about["coords"]}
    return xr.Dataset(variables, coords, about["attrs"])


@lru_cache(maxsize=4)
def _model(path: Path, key: str) -> Any:
    """Kept from job to job. The key tells a file from an earlier one of the same name."""
    return uvula.read_model(path, "tracker", "snake")
