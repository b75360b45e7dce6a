"""`uvula palate fit` and `extract`."""

import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from cyclopts import Group, Parameter

import uvula
from uvula.cli.options import Output
from uvula.cli.palate import files
from uvula.cli.reading import SpatialOptions

if TYPE_CHECKING:
    import xarray as xr


@Parameter(name="*", group=Group("Landmarks", sort_key=1))
@dataclass(frozen=True, kw_only=True)
class LandmarkOptions:
    landmarks: Path | None = None
    """Any of the seven landmarks. They narrow the sizes' SDs. Without data, give three or more."""
    landmark_sd_mm: float = 1.0
    """How far a landmark may be off, along each axis."""
    landmark_unit: Literal["m", "cm", "mm", "um"] | None = None
    """The unit of the landmarks' file, if it is not millimetres."""

    def read(self) -> uvula.Landmarks | None:
        return files.read_landmarks(self.landmarks, self.landmark_unit)


@Parameter(name="*", group=Group("Further outputs", sort_key=2))
@dataclass(frozen=True, kw_only=True)
class FurtherOutputs:
    picture: Path | None = None
    """A check picture of the mesh over the data: PNG, SVG or PDF."""
    vertices: Path | None = None
    """A table of each vertex's place and uncertainty."""
    report: Path | None = None
    """A table of one row: residual, uncertainty, probability, measures and coefficients."""

    def check(self, output: Path, *inputs: Path | None) -> None:
        tables = (self.vertices, self.report)
        files.check_outputs(inputs, meshes=[output], tables=tables, picture=self.picture)


def fit(
    data: Path | None = None,
    /,
    *,
    output: Output,
    model: Path | None = None,
    method: Literal["posterior", "bounded"] = "posterior",
    limit_sd: float = 1.0,
    threshold: float | Literal["auto"] | None = None,
    facing: Annotated[
        Literal["+x", "-x", "+y", "-y", "+z", "-z"] | None, Parameter(allow_leading_hyphen=True)
    ] = None,
    pixel_mm: float | None = None,
    marks: LandmarkOptions | None = None,
    extras: FurtherOutputs | None = None,
    reading: SpatialOptions | None = None,
) -> None:
    """Fit the palate model to an MRI, a scan, a probe trace, a midline, tracks or landmarks.

    Examples:

    ```
    uvula palate fit sweep.pos --channel 15 -o palate.ply --picture check.png
    uvula palate fit head.nii.gz -o palate.ply
    ```

    Parameters
    ----------
    data
        A volume, a scan, a cloud, an EMA trace (.pos, .txt, .tsv, .mat or x, y, z columns), a
        midline or tracks. Without it, the landmarks alone are fitted.
    output
        The mesh, in the data's frame: PLY, OBJ or STL. PLY also holds each vertex's sd_mm.
    model
        A model from `uvula palate train`, in place of the shipped one.
    method
        bounded is the method of Hewer et al., for comparison. It is less accurate, and gives no SD.
    limit_sd
        For --method bounded: how far each coefficient may go, in standard deviations.
    threshold
        Find a volume's surface by brightness alone: tissue is brighter than this value, or auto.
    facing
        The way to the front teeth along a trace without landmarks. It is usually found.
    pixel_mm
        For tracks that lack a pixel size.
    """
    marks, extras = marks or LandmarkOptions(), extras or FurtherOutputs()
    inputs = (data, marks.landmarks, model)
    extras.check(output, *inputs)
    options = asdict(reading or SpatialOptions())
    found = uvula.read_palate_data(data, pixel_mm=pixel_mm, **options) if data else None
    landmarks, palate_model = marks.read(), files.read_model(model)
    with files.naming(data, marks.landmarks):
        result = uvula.fit_palate(
            found,
            landmarks=landmarks,
            model=palate_model,
            method=method,
            landmark_sd_mm=marks.landmark_sd_mm,
            threshold=threshold,
            limit_sd=limit_sd,
            facing=facing,
        )
    _write(result, landmarks if found is None else found, output, extras)


def extract(
    data: Path,
    /,
    *,
    output: Output,
    template: Path | None = None,
    template_landmarks: Path | None = None,
    threshold: float | Literal["auto"] | None = None,
    marks: LandmarkOptions | None = None,
    extras: FurtherOutputs | None = None,
    reading: SpatialOptions | None = None,
) -> None:
    """Bend a template on to an MRI, a scan or a cloud, to get a mesh to train on.

    Parameters
    ----------
    data
        A volume, mesh or cloud.
    output
        The mesh, with the template's faces, in the data's frame: PLY or OBJ.
    template
        Your own template mesh, in place of the shipped one.
    template_landmarks
        The landmarks on your template.
    threshold
        Find a volume's surface by brightness alone: tissue is brighter than this value, or auto.
    """
    marks, extras = marks or LandmarkOptions(), extras or FurtherOutputs()
    inputs = (data, marks.landmarks, template, template_landmarks)
    extras.check(output, *inputs)
    found, landmarks = (reading or SpatialOptions()).read(data), marks.read()
    own = files.read_surface(template) if template else None
    own_landmarks = files.read_landmarks(template_landmarks)
    with files.naming(data, marks.landmarks, template):
        result = uvula.extract_palate(
            found,
            landmarks=landmarks,
            template=own,
            template_landmarks=own_landmarks,
            landmark_sd_mm=marks.landmark_sd_mm,
            threshold=threshold,
        )
    _write(result, found, output, extras)


def _write(
    fit: uvula.PalateFit,
    data: uvula.Volume | uvula.Mesh | uvula.Points | uvula.Landmarks | xr.Dataset | None,
    output: Path,
    extras: FurtherOutputs,
) -> None:
    measures = uvula.palate_measures(fit.mesh, template_landmarks=fit.landmarks)
    uvula.write_mesh(fit.mesh, output)
    if extras.vertices:
        x, y, z = fit.mesh.vertices.T
        columns = {"vertex": range(len(x)), "x_mm": x, "y_mm": y, "z_mm": z, "sd_mm": fit.sd_mm}
        files.write_columns(columns, extras.vertices)
    if extras.report:
        modes = {f"mode_{number}_sd": value for number, value in enumerate(fit.coefficients, 1)}
        row = {"mesh": str(output), **fit.summary(), **measures, **modes}
        files.write_columns([row], extras.report)
    if extras.picture and data is not None:
        uvula.save_figure(uvula.plot_palate_fit(fit, data), extras.picture, dpi=files.PICTURE_DPI)
    _print_summary(fit, measures, output)


def _print_summary(fit: uvula.PalateFit, measures: Mapping[str, float], output: Path) -> None:
    front, top = fit.directions["front"], fit.directions["top"]
    print(f"Wrote {output}. The palate's front is towards {front}, and its top towards {top}.")
    lines = {}
    for name in ("height_mm", "width_mm", "length_mm"):
        if math.isnan(measures[name]):
            lines[name] = "not measured"
        elif fit.size_sd_mm:
            lines[name] = f"{measures[name]:.1f} (SD {fit.size_sd_mm[name]:.1f})"
        else:
            lines[name] = f"{measures[name]:.1f}"
    lines |= {name: f"{value:.2f}" for name, value in fit.summary().items()}
    if len(fit.coefficients):
        lines["coefficients_sd"] = " ".join(f"{value:z.1f}" for value in fit.coefficients)
    for name, text in lines.items():
        print(f"  {name:<18}{text}")
