"""The jobs that adapt a speaker's model and track a recording."""

import json
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

import uvula
from uvula.api.inputs import Inputs
from uvula.api.road import ModelIdentity, Tracking, predict
from uvula.corpus.snapshot import read_snapshot
from uvula.io.files import replacing

if TYPE_CHECKING:
    import xarray as xr

    from uvula.api.speaker import Head


def adapt_speaker(
    output: Path, *, labelled: Mapping[str, tuple[Inputs, Path]], model: Path | None
) -> dict[str, Any]:
    """Tune the model to the labels in these recordings' snapshots."""
    from uvula.api.adapting import adapt_to_speaker

    examples = {
        name: (read_snapshot(snapshot).labels, inputs.read())
        for name, (inputs, snapshot) in labelled.items()
    }
    base = uvula.read_model(model, "tracker") if model else None
    adapted, frames, rejected = adapt_to_speaker(examples, base)
    if adapted:
        uvula.write_model(adapted, output)
    else:
        output.parent.mkdir(exist_ok=True)
        output.touch()
    return {"frames": frames, "rejected": rejected}


def track_recording(
    output: Path, *, inputs: Inputs, model: Path | None, identity: ModelIdentity, tracking: Tracking
) -> None:
    """Save the tracks as they come, with the head that they show, before speakers are pooled."""
    from uvula.api.speaker import head_of

    tracks = predict(inputs.read(), model and _model(model, identity), identity, tracking)
    tracks = tracks.assign(flag=tracks.flag.astype(np.int8))
    # NumPy's format costs a tenth of netCDF's, and only `read_raw` ever opens this file.
    arrays = {str(name): variable.values for name, variable in tracks.variables.items()}
    dims = {name: variable.dims for name, variable in tracks.variables.items()}
    about = json.dumps({"dims": dims, "coords": list(tracks.coords), "attrs": tracks.attrs})
    with replacing(output) as partial:
        np.savez(partial, allow_pickle=False, about=about, **head_of(tracks)._asdict(), **arrays)


def read_raw(path: Path) -> "tuple[xr.Dataset, Head]":
    import xarray as xr

    from uvula.api.speaker import Head

    with np.load(path) as file:
        about = json.loads(file["about"].item())
        variables = {name: (dims, file[name]) for name, dims in about["dims"].items()}
        head = Head(*(file[name] for name in Head._fields))
    coords = {name: variables.pop(name) for name in about["coords"]}
    return xr.Dataset(variables, coords, about["attrs"]), head


@lru_cache(maxsize=4)
def _model(path: Path, identity: ModelIdentity) -> Any:
    """Kept from job to job. The identity tells a file from an earlier one of the same name."""
    return uvula.read_model(path, "tracker", "snake")
