"""How accurate tracks are, against contours that somebody drew."""

import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr

import uvula
from uvula.api.inputs import Inputs
from uvula.api.pairing import few, kind_if_readable, pair
from uvula.data.labels import Labels
from uvula.data.tracks import Flag, image_shape_of, layout_of, shapes_of
from uvula.errors import UvulaError, UvulaWarning
from uvula.io import formats
from uvula.io.files import PathLike, existing
from uvula.io.guard import suffix_of
from uvula.io.labels.imagej import on_one_picture
from uvula.measure import accuracy
from uvula.measure.anatomy import NEEDED_ARTICULATORS
from uvula.measure.grid import Grid, semi_polar_grid
from uvula.measure.speaker import name_of
from uvula.tracking.correspondence import layout_for, shapes_from


def evaluate(tracks: xr.Dataset, labels: Labels) -> pd.DataFrame:
    """Measure how far tracks lie from contours that were drawn on the same recording.

    Parameters
    ----------
    tracks
        From `track` or `read_tracks`. Frames that were corrected or rejected are left out.
    labels
        From `read_labels`. They may hold any of the frames and any of the articulators.

    Returns
    -------
    pandas.DataFrame
        A row per `metric`, `part` and `contour`, with `error_px` and, if the pixel size is known,
        `error_mm`. `count` is the curves or crossings that were compared, and `missed` those that
        only the labels have. The metrics are:

        - "grid_rmse": the RMS distance along the grid's lines, if the whole tract is drawn.
        - "mean_distance": between each articulator and its label.
        - "airway_distance": from the drawn tongue, lips, velum and wall, where they face the
          airway, to the tracked contour. The part "mean" averages these. It needs a pixel size.

    Examples
    --------
    >>> tracks, labels = uvula.read_tracks("demo/tracks.nc"), uvula.read_labels("demo/speech.csv")
    >>> errors = uvula.evaluate(tracks, labels).query("metric == 'airway_distance'")
    >>> errors.part.tolist()
    ['tongue', 'lips', 'velum', 'wall', 'mean']
    >>> bool(errors.error_mm.max() < 1.5)
    True
    """
    last_frame, layout = int(tracks.frame.max()), layout_of(tracks)
    labels = on_one_picture(labels) if last_frame == 0 else labels
    labels.check_fingerprint(name_of(tracks), tracks.attrs.get("fingerprint"))
    labels.check_fit(name_of(tracks), last_frame + 1, image_shape_of(tracks))
    frames = _frames_to_score(tracks, labels)
    shapes = shapes_of(tracks.sel(frame=frames)).astype(float)
    tracked = [layout.split(shape) for shape in shapes]
    labelled = [labels.frames[frame] for frame in frames]
    tables = [accuracy.mean_distances(tracked, labelled)]
    if tables[0].empty:
        raise UvulaError(
            f"{labels.name} labels none of the tracked frames with a name that the tracks have: "
            f"{', '.join(dict.fromkeys(layout.contours + layout.articulators))}."
        )
    needed, pixel_mm = set(NEEDED_ARTICULATORS), tracks.attrs.get("pixel_mm")
    if needed <= set(layout.articulators):
        if needed <= set(layout_for([labels]).articulators):
            grid = _grid_of(labels)
            crossings = (accuracy.boundaries_of(side, grid) for side in (tracked, labelled))
            tables.insert(0, accuracy.grid_rmse(*crossings))
        if pixel_mm:
            tables.append(accuracy.airway_distances(shapes, layout, labelled, pixel_mm))
    table = pd.concat([table for table in tables if len(table)], ignore_index=True)
    return table.assign(error_mm=table.error_px * pixel_mm) if pixel_mm else table


def evaluate_files(
    tracks: PathLike,
    labels: PathLike,
    *,
    pixel_mm: float | None = None,
    corpus: str | None = None,
    corrected: bool = True,
    label_scale: float | None = None,
    label_offset: int = 0,
    pts_order: str | None = None,
) -> pd.DataFrame:
    """Evaluate a file of tracks, or a whole folder of them, as `uvula evaluate` does.

    Parameters
    ----------
    tracks
        A file of tracks, or a folder of them.
    labels
        The label file. For a folder of tracks, a folder of label files with the same stems:
        `s1.nc` goes with `s1.zip` or `s1.csv`. Subfolders are searched too.
    pixel_mm, corpus
        As in `calibrate`.
    corrected
        As in `read_tracks`.
    label_scale, label_offset, pts_order
        As in `read_labels`.

    Returns
    -------
    pandas.DataFrame
        As from `evaluate`, over the labelled frames of all the recordings together.

    Examples
    --------
    >>> errors = uvula.evaluate_files("demo/tracks.nc", "demo/speech.csv")
    >>> errors.columns.tolist()
    ['metric', 'part', 'contour', 'count', 'missed', 'error_px', 'error_mm']
    """
    tracks, labels, tables = existing(tracks), existing(labels), []
    pairs = _paired_files(tracks, labels) if tracks.is_dir() else [(tracks, labels)]
    for tracks_file, labels_file in pairs:
        tracked = uvula.read_tracks(tracks_file, corrected=corrected)
        drawn = uvula.read_labels(
            labels_file, label_scale=label_scale, label_offset=label_offset, pts_order=pts_order
        )
        tables.append(evaluate(uvula.calibrate(tracked, pixel_mm=pixel_mm, corpus=corpus), drawn))
    if len({"error_mm" in table for table in tables}) > 1:
        raise UvulaError(
            f"Only some of the tracks in {tracks} have a pixel size, so their errors cannot be "
            "averaged. Track the others again with --pixel-mm."
        )
    return accuracy.pooled(tables)


def _paired_files(tracks: Path, labels: Path) -> Iterator[tuple[Path, Path]]:
    """Each file of tracks in one folder, with the labels of the same stem in the other."""
    if not labels.is_dir():
        raise UvulaError(f"{tracks} is a folder, so {labels} must be a folder of labels too.")
    found = [
        Inputs(video=path)
        for path in _files_in(tracks)
        if suffix_of(path) in formats.suffixes("tracks")
        and kind_if_readable(path) in ("tracks", None)
    ]
    paired, problems = pair(found, _files_in(labels), ["labels"], Path(), use_labels=True)
    if problems:
        raise UvulaError(" ".join(problems))
    unpaired = [entry.video.name for entry in paired if not entry.labels]
    if len(unpaired) == len(paired):
        raise UvulaError(
            f"No tracks in {tracks} have labels in {labels}. Give each label file the stem of "
            "its tracks, as in s1.nc and s1.csv."
        )
    if unpaired:
        message = f"Left out, since {labels} has no labels for them: {few(unpaired)}."
        warnings.warn(message, UvulaWarning, stacklevel=3)
    return ((entry.video, entry.labels) for entry in paired if entry.labels)


def _files_in(folder: Path) -> list[Path]:
    """Without hidden files, or those in hidden folders."""
    return sorted(
        path
        for path in folder.rglob("*")
        if path.is_file() and not any(p.startswith(".") for p in path.relative_to(folder).parts)
    )


def _frames_to_score(tracks: xr.Dataset, labels: Labels) -> list[int]:
    """A corrected frame holds its own label, and would flatter the tracker."""
    flags = tracks.flag.to_series()
    flags = flags[flags.index.isin(list(labels.frames))]
    edited = flags.isin([Flag.CORRECTED, Flag.UNUSABLE])
    if edited.any():
        message = (
            f"{edited.sum()} of {len(flags)} labelled frames of {name_of(tracks)} were corrected "
            "or rejected by hand"
        )
        if edited.all():
            raise UvulaError(f"{message}, so they say nothing of the tracker. Label other frames.")
        warnings.warn(f"{message}, and are left out.", UvulaWarning, stacklevel=3)
    return list(flags.index[~edited])


def _grid_of(labels: Labels) -> Grid:
    """In pixels. The labels alone place it, so that trackers compare fairly."""
    layout = layout_for([labels])
    return semi_polar_grid(np.median(shapes_from(labels, layout)[1], axis=0), layout)
