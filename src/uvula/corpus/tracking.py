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

_HEAD_KEYS = ("typical_mm", "centre_mm", "axes")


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
    else:  # A job must write all of its outputs.
        output.parent.mkdir(exist_ok=True)
        output.touch()
    return {"frames": frames, "rejected": rejected}


def track_recording(
    output: Path, *, inputs: Inputs, model: Path | None, identity: ModelIdentity, tracking: Tracking
) -> None:
    """Save the tracks as they come, with the head that they show, before speakers are pooled."""
    from uvula.api.speaker import head_of

    tracks = predict(inputs.read(), _model(model, identity) if model else None, identity, tracking)
    tracks = tracks.assign(flag=tracks.flag.astype(np.int8))
    # NumPy's format costs a tenth of netCDF's, and only `read_unpooled` ever opens this file.
    arrays = {str(name): variable.values for name, variable in tracks.variables.items()}
    dims = {name: variable.dims for name, variable in tracks.variables.items()}
    about = json.dumps({"dims": dims, "coords": list(tracks.coords), "attrs": tracks.attrs})
    head = dict(zip(_HEAD_KEYS, head_of(tracks), strict=True))
    with replacing(output) as partial:
        np.savez(partial, allow_pickle=False, about=about, **head, **arrays)


def read_unpooled(path: Path) -> tuple[xr.Dataset, Head]:
    """What `track_recording` saved."""
    import xarray as xr

    with np.load(path) as file:
        about = json.loads(file["about"].item())
        variables = {name: (dims, file[name]) for name, dims in about["dims"].items()}
        head = head_in(file)
    coords = {name: variables.pop(name) for name in about["coords"]}
    return xr.Dataset(variables, coords, about["attrs"]), head


def head_in(file: Mapping[str, Any]) -> Head:
    """From the open file of `track_recording`."""
    from uvula.api.speaker import Head

    return Head(*(file[key] for key in _HEAD_KEYS))


@lru_cache(maxsize=4)
def _model(path: Path, identity: ModelIdentity) -> Any:
    """Kept from job to job. The identity tells a file from an earlier one of the same name."""
    return uvula.read_model(path, "tracker", "snake")
