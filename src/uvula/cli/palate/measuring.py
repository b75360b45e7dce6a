"""`uvula palate measure` and `compare`."""

from pathlib import Path

import uvula
from uvula.cli.options import Output
from uvula.cli.palate import files


def measure(
    meshes: list[Path],
    /,
    *,
    output: Output,
    model: Path | None = None,
    template_landmarks: Path | None = None,
) -> None:
    """Tabulate height, width, length, volume, doming, asymmetry and the midline profile.

    Each measure has its SD. One that the data did not inform is empty.

    Parameters
    ----------
    meshes
        From `uvula palate fit`, `extract` or `sample`.
    output
        The table, with a row for each mesh: CSV or xlsx.
    model
        The model that made the meshes, if its template is not the shipped one.
    template_landmarks
        The landmarks of your own template, in place of --model.
    """
    files.check_outputs((*meshes, model, template_landmarks), tables=[output])
    palate_model, landmarks = files.read_model(model), files.read_landmarks(template_landmarks)
    rows = []
    for path in meshes:
        mesh = files.read_surface(path)
        with files.naming(path):
            found = uvula.palate_measures(mesh, model=palate_model, template_landmarks=landmarks)
        rows.append({"mesh": str(path), **found})
    files.write_columns(rows, output)
    print(f"Wrote {output}.")


def compare(
    mesh: Path,
    reference: Path,
    /,
    *,
    align: bool = False,
    landmarks: Path | None = None,
    model: Path | None = None,
    unit: str | None = None,
    picture: Path | None = None,
    vertices: Path | None = None,
) -> None:
    """Measure how far each vertex of a palate is from a reference surface.

    Parameters
    ----------
    mesh
        The palate to judge.
    reference
        Such as a scan of a dental cast.
    align
        First move the palate on to the reference, rigidly and without scale.
    landmarks
        On the reference, to start the alignment. Without them, they are found.
    model
        The model that made the palate, if its template is not the shipped one.
    unit
        The reference's unit, if it is not millimetres: m, cm or um.
    picture
        The heat map and the cumulative error curve: PNG, SVG or PDF.
    vertices
        A table of each vertex's distance.
    """
    files.check_outputs((mesh, reference, landmarks, model), tables=[vertices], picture=picture)
    meshes = files.read_surface(mesh), files.read_surface(reference, unit)
    marks, palate_model = files.read_landmarks(landmarks), files.read_model(model)
    with files.naming(mesh, reference):
        result = uvula.compare_palates(*meshes, align=align, landmarks=marks, model=palate_model)
    if vertices:
        distances = result.distances_mm
        files.write_columns({"vertex": range(len(distances)), "distance_mm": distances}, vertices)
    if picture:
        uvula.save_figure(uvula.plot_palate_comparison(result), picture)
    for name, value in result.summary().items():
        print(f"{name:<14}{value:.3f}")
