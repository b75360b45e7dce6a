"""Pictures of palates: a fit over its data, a comparison, and a model's modes and quality."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np

from uvula.data.spatial import Landmarks, Mesh, Points, Volume
from uvula.palate.anatomy import anatomical_frame
from uvula.palate.compare import PalateComparison
from uvula.palate.measures import CORONAL, SAGITTAL
from uvula.palate.model import PalateModel
from uvula.palate.result import PalateFit
from uvula.palate.surface import principal_axes, section, vertex_normals
from uvula.palate.tracked import tracked_midline
from uvula.palate.verdict import BAND_SD
from uvula.palate.voxels import crop, sample
from uvula.plot.style import BLACK, BLUE, ORANGE, SKY, VERMILION, grey_range, new_figure
from uvula.shape.arrays import Array
from uvula.shape.procrustes import Similarity

if TYPE_CHECKING:
    import xarray as xr
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

AXIS_NAMES = ("right, mm", "forwards, mm", "up, mm")

# Chosen by eye.
MARGIN_MM = 10.0
SLAB_MM = 1.5
"""Points this near to a cut are drawn in it."""
SAGITTAL_CUTS_MM = (0.0, -8.0)
CORONAL_CUTS = (0.7, 0.4, 0.1)
"""As shares of the length, from the back."""
MAX_POINTS = 1500
"""In the view from above."""
MRI_PIXELS = (300, 200)
MAX_MODES = 4


def plot_palate_fit(
    fit: PalateFit, data: Volume | Mesh | Points | Landmarks | xr.Dataset
) -> Figure:
    """Draw a fit and its 90% band over five cuts through the data, and a map of its uncertainty.

    Parameters
    ----------
    fit
        From `fit_palate` or `extract_palate`.
    data
        What it was fitted to. For a fit to landmarks alone, those.

    Returns
    -------
    matplotlib.figure.Figure
        For `save_figure`.
    """
    frame = anatomical_frame(fit.landmarks.positions)
    mesh = Mesh(frame(fit.mesh.vertices), fit.mesh.faces)
    length = frame(fit.landmarks.positions["FrontTeethCenter"])[1]
    cuts = [(SAGITTAL, place) for place in SAGITTAL_CUTS_MM]
    cuts += [(CORONAL, share * length) for share in CORONAL_CUTS]
    if not isinstance(data, Volume | Mesh):
        data = Points(frame(_points_of(data)))
    with new_figure(9, 5.2) as figure:
        above, *panels = figure.subplots(2, 3).ravel()
        if np.isfinite(fit.sd_mm).all():
            heat_map(above, mesh, fit.sd_mm, "uncertainty (SD), mm")
        else:
            heat_map(above, mesh, mesh.vertices[:, 2], "height, mm")
        if isinstance(data, Points):
            x, y, _ = data.points[:: len(data.points) // MAX_POINTS + 1].T
            above.plot(x, y, ".", ms=1, c=VERMILION)
        for panel, (axis, place) in zip(panels, cuts, strict=True):
            _draw_data(panel, data, mesh, frame, axis, place)
            for side in band_sides(mesh, fit.sd_mm):
                draw_cut(panel, side, axis, place, SKY, 0.5)
            draw_cut(panel, mesh, axis, place, ORANGE, 1.2)
            left, right, bottom, top = _window(mesh, axis)
            panel.set(xlim=(left, right), ylim=(bottom, top), aspect="equal")
            panel.set(xlabel=AXIS_NAMES[1 - axis], ylabel=AXIS_NAMES[2])
            name = "sagittal, x" if axis == SAGITTAL else "coronal, y"
            panel.set_title(f"{name} = {place:.0f} mm")
        figure.suptitle("Orange: the fit. Blue: its 90% band. Black, red or grey: the data.")
    return figure


def plot_palate_comparison(comparison: PalateComparison) -> Figure:
    """Draw the heat map and the cumulative error curve (the paper's figures 3 and 4).

    Parameters
    ----------
    comparison
        From `compare_palates`.

    Returns
    -------
    matplotlib.figure.Figure
        For `save_figure`.
    """
    vertices, distances = comparison.mesh.vertices, comparison.distances_mm
    flat = Mesh((vertices - vertices.mean(0)) @ principal_axes(vertices).T, comparison.mesh.faces)
    with new_figure(7, 3) as figure:
        heat, curve = figure.subplots(1, 2)
        heat_map(heat, flat, distances, "distance to the reference, mm")
        heat.set(xlabel="mm", ylabel="mm")
        curve.ecdf(distances[np.isfinite(distances)], color=BLUE)
        curve.set(xlabel="distance, mm", ylabel="share of vertices within it", xlim=(0, None))
        curve.grid(alpha=0.3)
    return figure


def plot_palate_model(model: PalateModel, quality: Mapping[str, Array]) -> Figure:
    """Draw a model's first modes at ±2 SD, over the curves of its quality.

    Parameters
    ----------
    model
        From `train_palate_model`.
    quality
        From `palate_model_quality`.

    Returns
    -------
    matplotlib.figure.Figure
        For `save_figure`.
    """
    shape, shown = model.shape, min(len(model.shape.sd), MAX_MODES)
    level = shape.mean[model.landmarks["SlopeEndedCenter"], 1] / 2
    with new_figure(9, 7) as figure:
        modes, curves = figure.subfigures(2, 1, height_ratios=(3, 1.2), squeeze=False).ravel()
        for mode, column in enumerate(modes.subplots(3, shown, squeeze=False).T):
            for sd, colour in ((-2, BLUE), (0, BLACK), (2, VERMILION)):
                mesh = Mesh(shape.mean + sd * shape.basis[mode], model.faces)
                draw_cut(column[1], mesh, SAGITTAL, 0.0, colour, 1.0)
                draw_cut(column[2], mesh, CORONAL, level, colour, 1.0)
            moved = 2 * np.linalg.norm(shape.basis[mode], axis=1)
            heat_map(column[0], model.mean, moved, "moved by 2 SD, mm")
            column[0].set_title(f"Mode {mode + 1}: blue −2 SD, red +2 SD")
            for axis, panel in enumerate(column[1:]):
                panel.set(aspect="equal", xlabel=AXIS_NAMES[1 - axis], ylabel=AXIS_NAMES[2])
        names = [name for name in quality if name != "modes"]
        for panel, name in zip(curves.subplots(1, len(names)), names, strict=True):
            panel.plot(quality["modes"], quality[name], ".-", color=BLUE)
            panel.set(xlabel="modes", ylabel=name.replace("_", ", "))
    return figure


def _points_of(data: Points | Landmarks | xr.Dataset) -> Array:
    if isinstance(data, Landmarks):
        return np.array(list(data.positions.values()))
    return data.in_space() if isinstance(data, Points) else tracked_midline(data)[0]


def band_sides(mesh: Mesh, sd_mm: Array) -> list[Mesh]:
    """The two surfaces between which the 90% band lies."""
    offsets = BAND_SD * np.nan_to_num(sd_mm)[:, None] * vertex_normals(mesh)
    return [Mesh(mesh.vertices + side * offsets, mesh.faces) for side in (-1, 1)]


def _window(mesh: Mesh, axis: int) -> tuple[float, float, float, float]:
    """The left, right, bottom and top of a cut across this axis."""
    along, up = mesh.vertices[:, 1 - axis], mesh.vertices[:, 2]
    return along.min() - MARGIN_MM, along.max() + MARGIN_MM, -MARGIN_MM, up.max() + MARGIN_MM


def _draw_data(
    panel: Axes, data: Volume | Mesh | Points, mesh: Mesh, frame: Similarity, axis: int, at: float
) -> None:
    if isinstance(data, Mesh):
        draw_cut(panel, Mesh(frame(data.vertices), data.faces), axis, at, BLACK, 2.0)
    elif isinstance(data, Points):
        near = data.points[np.abs(data.points[:, axis] - at) < SLAB_MM]
        panel.plot(near[:, 1 - axis], near[:, 2], ".", ms=2, c=BLACK, rasterized=True)
    else:
        window = left, right, bottom, top = _window(mesh, axis)
        columns, rows = MRI_PIXELS
        along, up = np.meshgrid(np.linspace(left, right, columns), np.linspace(bottom, top, rows))
        places = frame.inverse()(np.insert(np.stack([along, up], -1), axis, at, axis=-1))
        grey = sample(crop(data, places.reshape(-1, 3), SLAB_MM), places)
        black, white = grey_range(grey[None])
        panel.imshow(grey, "gray", vmin=black, vmax=white, origin="lower", extent=window)


def draw_cut(panel: Axes, mesh: Mesh, axis: int, at: float, colour: str, width: float) -> None:
    """The mesh's cut at this place on the `SAGITTAL` or `CORONAL` axis."""
    from matplotlib.collections import LineCollection

    normal = np.eye(3)[axis]
    segments = section(mesh, at * normal, normal)[..., [1 - axis, 2]]
    panel.add_collection(LineCollection(list(segments), colors=colour, linewidths=width))
    panel.autoscale_view()


def heat_map(panel: Axes, mesh: Mesh, values: Array, label: str, colours: str = "viridis") -> None:
    x, y, _ = mesh.vertices.T
    shades = panel.tripcolor(
        x, y, values, triangles=mesh.faces, vmin=0, cmap=colours, rasterized=True
    )
    panel.figure.colorbar(shades, ax=panel, label=label, shrink=0.8)
    panel.set(aspect="equal", xlabel=AXIS_NAMES[0], ylabel=AXIS_NAMES[1])
