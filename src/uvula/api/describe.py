"""What a file holds, in a few facts."""

from __future__ import annotations

from collections.abc import Callable
from inspect import signature
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

import uvula
from uvula.data.tracks import Flag
from uvula.errors import UvulaError
from uvula.io import formats
from uvula.io.files import PathLike, existing
from uvula.io.guard import MissingOptionError
from uvula.io.kinds import kind_of

if TYPE_CHECKING:
    import xarray as xr

Facts = dict[str, object]


def describe(path: PathLike, *, model: Any = None, **options: Any) -> Facts:
    """Say what a file holds, as `uvula info` does.

    Parameters
    ----------
    path
        Any file or folder that uvula reads.
    model
        A palate model. With a mesh, the mesh's coefficients in that model are included.
    **options
        Those of the file's reader, such as `series` or `unit`.

    Returns
    -------
    dict
        Plain values that JSON can hold: `file`, `kind` (such as "recording", "labels" or "mesh"),
        and facts that depend on the kind. If the file needs an option that was not given, `needs`
        says so, and `shown_with` holds the value that the facts assume.

    Examples
    --------
    >>> facts = uvula.describe("demo/speech.mp4")
    >>> facts["kind"], facts["width_px"]
    ('recording', 68)
    """
    path = existing(path)
    kind = kind_of(path, options.get("series"))
    needs = []
    assumed: Facts = {}
    if kind == "volume" and any(options.get(name) for name in ("fps", "corpus", "pixel_mm")):
        kind = "recording"  # Only the user knows that the third axis is time.
    if model is not None and kind != "mesh":
        raise UvulaError(f"--model goes with a palate mesh, and {path} holds {kind}.")
    while True:  # Each failure names one more option to assume.
        try:
            content = read_as(kind, path, **options | assumed)
            break
        except MissingOptionError as missing:
            if model is not None or missing.example.keys() <= assumed.keys():
                raise
            needs.append(str(missing))
            assumed |= missing.example
    facts = {"file": path.name, "kind": kind, **_FACTS[kind](content)}
    if model is not None:
        coefficients, log_probability = uvula.palate_coefficients(content, model=model)
        facts |= {"coefficients": _rounded(coefficients), "log_probability": float(log_probability)}
    if needs:
        facts |= {"needs": " ".join(needs), "shown_with": assumed}
    return facts


def read_as(kind: str, path: Path, **options: Any) -> Any:
    """Open a file of this kind, with those of the options that its reader has."""
    if kind == "table":
        return formats.read(path, kind)
    read = getattr(uvula, "read_audio" if kind == "sound" else f"read_{kind}")
    own = signature(read).parameters
    given = {name: value for name, value in options.items() if name in own and value is not None}
    return read(path, **given)


def _recording(recording: uvula.Recording) -> Facts:
    rows, columns = recording.image_shape
    recording.take([recording.n_frames - 1])  # A file that was cut short fails here.
    slots = recording.n_frames + recording.n_dropped
    unusual = {"dropped_frames": recording.n_dropped, "audio_start_s": recording.audio_start_s}
    return {
        "frames": recording.n_frames,
        "width_px": columns,
        "height_px": rows,
        "pixel_mm": recording.pixel_mm,
        "fps": recording.fps,
        "duration_s": round(slots / recording.fps, 3) if recording.fps else None,
    } | {name: value for name, value in unusual.items() if value}


def _labels(labels: uvula.Labels) -> Facts:
    drawn = [item for contours in labels.frames.values() for item in contours.items()]
    articulators = [name for _, contour in drawn for name in contour.articulators]
    points = np.concatenate([contour.points for _, contour in drawn] or [np.zeros((1, 2))])
    return {
        "labelled_frames": len(labels.frames),
        "first_frame": min(labels.frames, default=None),
        "last_frame": max(labels.frames, default=None),
        "unusable_frames": sorted(labels.unusable),
        "contours": list(dict.fromkeys(name for name, _ in drawn)),
        "articulators": list(dict.fromkeys(articulators)),
        "x_range_px": _rounded([points[:, 0].min(), points[:, 0].max()]),
        "y_range_px": _rounded([points[:, 1].min(), points[:, 1].max()]),
    }


def _tracks(tracks: xr.Dataset) -> Facts:
    quality = tracks.quality.values[np.isfinite(tracks.quality.values)]
    return {
        "frames": tracks.sizes["frame"],
        "points": tracks.sizes["point"],
        "contours": list(dict.fromkeys(tracks.contour.values.tolist())),
        "median_quality": _rounded(np.median(quality)) if len(quality) else None,
        "flags": {flag.name.lower(): int((tracks.flag.values == flag).sum()) for flag in Flag},
        "pixel_mm": None,  # Unless the attributes have it.
        **{
            name: np.asarray(value).tolist()
            for name, value in tracks.attrs.items()
            if name != "reference_px"
        },
    }


def _volume(volume: uvula.Volume) -> Facts:
    axes = volume.affine[:3, :3]
    return {
        "voxels": list(volume.voxels.shape),
        "voxel_mm": _rounded(np.linalg.norm(axes, axis=0)),
        "axes_towards": "".join(map(_direction_letter, axes.T)),
        "first_voxel_mm": _rounded(volume.affine[:3, 3]),
        "intensities": _rounded([volume.voxels.min(), volume.voxels.max()]),
    }


def _direction_letter(axis: Any) -> str:
    """Right, anterior or superior; or left, posterior or inferior: where the axis mostly points."""
    main = int(np.abs(axis).argmax())
    return "LPI"[main] if axis[main] < 0 else "RAS"[main]


def _surface(surface: uvula.Mesh | uvula.Points) -> Facts:
    if isinstance(surface, uvula.Mesh):
        points = surface.vertices
        counts = {"vertices": len(points), "triangles": len(surface.faces)}
    else:
        points = surface.points
        counts = {"points": len(points), "dimensions": points.shape[1]}
    return {
        **counts,
        "size_mm": _rounded(np.ptp(points, axis=0)),
        "mean_mm": _rounded(points.mean(0)),
    }


def _landmarks(landmarks: uvula.Landmarks) -> Facts:
    positions = {name: _rounded(position) for name, position in landmarks.positions.items()}
    return {
        "landmarks": len(positions),
        "voxels" if landmarks.in_voxels else "positions_mm": positions,
    }


def _textgrid(grid: uvula.TextGrid) -> Facts:
    tiers = {}
    for number, tier in enumerate(grid.tiers, 1):
        unit = "points" if tier.is_points else "intervals"
        tiers[f"{number} {tier.name}"] = f"{len(tier.intervals)} {unit}"
    return {"start_s": grid.start_s, "end_s": grid.end_s, "tiers": tiers}


def _sound(audio: uvula.Audio | None) -> Facts:
    if audio is None:
        return {"duration_s": 0}
    return {"rate_hz": audio.rate_hz, "duration_s": _rounded(len(audio.samples) / audio.rate_hz)}


def _rounded(values: Any) -> Any:
    return np.asarray(values, float).round(3).tolist()


_FACTS: dict[str, Callable[[Any], Facts]] = {
    "recording": _recording,
    "labels": _labels,
    "tracks": _tracks,
    "model": lambda model: model.describe(),
    "table": lambda table: {"rows": len(table), "columns": list(map(str, table.columns))},
    "volume": _volume,
    "mesh": _surface,
    "trace": _surface,
    "landmarks": _landmarks,
    "textgrid": _textgrid,
    "sound": _sound,
}
