"""Pictures of palates: a fit over its data, a comparison, and a model's modes and quality."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np

from uvula.data.spatial import Landmarks, Mesh, Points, Volume
from uvula.palate.anatomy import anatomical_frame
from uvula.palate.compare import Comparison
from uvula.palate.model import PalateModel
from uvula.palate.result import PalateFit
from uvula.palate.surface import principal_axes, section, vertex_normals
from uvula.palate.tracked import tracked_midline
from uvula.palate.voxels import crop, sample
from uvula.plot.style import BLACK, BLUE, ORANGE, SKY, VERMILION, grey_range, new_figure
from uvula.shape.arrays import Array
from uvula.shape.procrustes import Similarity

if TYPE_CHECKING:
    import xarray as xr
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

MARGIN_MM = 10.0
SLAB_MM = 1.5
BAND_SD = 1.645
"""A 90% band reaches this far to either side."""
AXIS_NAMES = ("right, mm", "forwards, mm", "up, mm")


def plot_fit(fit: PalateFit, data: "Volume | Mesh | Points | Landmarks | xr.Dataset") -> "Figure":
    """The surface and its 90% band over five cuts through the data, and its uncertainty."""
    frame = anatomical_frame(fit.landmarks.positions)
    mesh = Mesh(frame(fit.mesh.vertices), fit.mesh.faces)
    length = frame(fit.landmarks.positions["FrontTeethCenter"])[1]
    cuts = [(0, 0.0), (0, -8.0), *((1, share * length) for share in (0.7, 0.4, 0.1))]
    if not isinstance(data, Volume | Mesh):
        data = Points(frame(_points_of(data)))
    with new_figure(9, 5.2) as figure:
        above, *panels = figure.subplots(2, 3).ravel()
        if np.isfinite(fit.sd_mm).all():
            heat_map(above, mesh, fit.sd_mm, "uncertainty (SD), mm")
        else:
            heat_map(above, mesh, mesh.vertices[:, 2], "height, mm")
        if isinstance(data, Points):
            above.plot(*data.points[:: len(data.points) // 1500 + 1, :2].T, ".", ms=1, c=VERMILION)
        for panel, (axis, place) in zip(panels, cuts, strict=True):
            _draw_data(panel, data, mesh, frame, axis, place)
            for side in band_sides(mesh, fit.sd_mm):
                draw_cut(panel, side, axis, place, SKY, 0.5)
            draw_cut(panel, mesh, axis, place, ORANGE, 1.2)
            left, right, bottom, top = _window(mesh, axis)
            panel.set(xlim=(left, right), ylim=(bottom, top), aspect="equal")
            panel.set(xlabel=AXIS_NAMES[1 - axis], ylabel=AXIS_NAMES[2])
            panel.set_title(f"{('sagittal, x', 'coronal, y')[axis]} = {place:.0f} mm")
        figure.suptitle("Orange: the fit. Blue: its 90% band. Black, red or grey: the data.")
    return figure


def plot_comparison(comparison: Comparison) -> "Figure":
    """The heat map and the cumulative error curve (the paper's figures 3 and 4)."""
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


def plot_model(model: PalateModel, quality: Mapping[str, Array]) -> "Figure":
    """The first modes at ±2 SD, over the curves of the model's quality."""
    shape, shown = model.shape, min(len(model.shape.sd), 4)
    level = shape.mean[model.landmarks["SlopeEndedCenter"], 1] / 2
    with new_figure(9, 7) as figure:
        modes, curves = figure.subfigures(2, 1, height_ratios=(3, 1.2), squeeze=False).ravel()
        for mode, column in enumerate(modes.subplots(3, shown, squeeze=False).T):
            for sd, colour in ((-2, BLUE), (0, BLACK), (2, VERMILION)):
                mesh = Mesh(shape.mean + sd * shape.basis[mode], model.faces)
                draw_cut(column[1], mesh, 0, 0.0, colour, 1.0)
                draw_cut(column[2], mesh, 1, level, colour, 1.0)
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


def _points_of(data: "Points | Landmarks | xr.Dataset") -> Array:
    if isinstance(data, Landmarks):
        return np.array(list(data.positions.values()))
    return data.in_space() if isinstance(data, Points) else tracked_midline(data)[0]


def band_sides(mesh: Mesh, sd_mm: Array) -> list[Mesh]:
    offsets = BAND_SD * np.nan_to_num(sd_mm)[:, None] * vertex_normals(mesh)
    return [Mesh(mesh.vertices + side * offsets, mesh.faces) for side in (-1, 1)]


def _window(mesh: Mesh, axis: int) -> tuple[float, float, float, float]:
    along, up = mesh.vertices[:, 1 - axis], mesh.vertices[:, 2]
    return along.min() - MARGIN_MM, along.max() + MARGIN_MM, -MARGIN_MM, up.max() + MARGIN_MM


def _draw_data(
    panel: "Axes", data: Volume | Mesh | Points, mesh: Mesh, frame: Similarity, axis: int, at: float
) -> None:
    if isinstance(data, Mesh):
        draw_cut(panel, Mesh(frame(data.vertices), data.faces), axis, at, BLACK, 2.0)
    elif isinstance(data, Points):
        near = data.points[np.abs(data.points[:, axis] - at) < SLAB_MM]
        panel.plot(near[:, 1 - axis], near[:, 2], ".", ms=2, c=BLACK, rasterized=True)
    else:
        window = left, right, bottom, top = _window(mesh, axis)
        up, along = np.mgrid[bottom:top:200j, left:right:300j]
        places = frame.inverse()(np.insert(np.stack([along, up], -1), axis, at, axis=-1))
        grey = sample(crop(data, places.reshape(-1, 3), 2.0), places)
        black, white = grey_range(grey[None])
        panel.imshow(grey, "gray", vmin=black, vmax=white, origin="lower", extent=window)


def draw_cut(panel: "Axes", mesh: Mesh, axis: int, at: float, colour: str, width: float) -> None:
    from matplotlib.collections import LineCollection

    normal = np.eye(3)[axis]
    segments = section(mesh, at * normal, normal)[..., [1 - axis, 2]]
    panel.add_collection(LineCollection(list(segments), colors=colour, linewidths=width))
    panel.autoscale_view()


def heat_map(
    panel: "Axes", mesh: Mesh, values: Array, label: str, colours: str = "viridis"
) -> None:
    x, y, _ = mesh.vertices.T
    shades = panel.tripcolor(
        x, y, values, triangles=mesh.faces, vmin=0, cmap=colours, rasterized=True
    )
    panel.figure.colorbar(shades, ax=panel, label=label, shrink=0.8)
    panel.set(aspect="equal", xlabel=AXIS_NAMES[0], ylabel=AXIS_NAMES[1])
