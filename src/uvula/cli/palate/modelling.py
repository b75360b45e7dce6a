"""`uvula palate train` and `sample`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

import uvula
from uvula.cli.options import Output
from uvula.cli.palate import files


def train(
    meshes: list[Path],
    /,
    *,
    output: Output,
    template_landmarks: Path | None = None,
    modes: int | None = None,
    mirror: bool = False,
    report: Path | None = None,
    picture: Path | None = None,
) -> None:
    """Build a palate model, and report its compactness, generalisation and specificity.

    Parameters
    ----------
    meshes
        One mesh for each person, from `uvula palate extract`.
    output
        The model, as HDF5.
    template_landmarks
        The landmarks of your own template, if the meshes were made with one.
    modes
        How many modes to keep. By default half the number of people, so that no person's palate
        can be rebuilt from the model.
    mirror
        Learn from each palate's mirror image too.
    report
        The printed table, as CSV or xlsx.
    picture
        The first modes and the three curves: PNG, SVG or PDF.
    """
    inputs = (*meshes, template_landmarks)
    files.check_outputs(inputs, model=output, tables=[report], picture=picture)
    named = {str(path): files.read_surface(path) for path in meshes}
    landmarks = files.read_landmarks(template_landmarks)
    model = uvula.train_palate_model(
        named, template_landmarks=landmarks, modes=modes, mirror=mirror
    )
    quality = uvula.palate_model_quality(model, named)
    uvula.write_model(model, output)
    if report:
        files.write_columns(quality, report)
    if picture:
        uvula.save_figure(uvula.plot_palate_model(model, quality), picture)
    print(f"Wrote {output}: {model.people} people.")
    print(*quality, sep="  ")
    for row in range(len(quality["modes"])):
        print(*(f"{values[row]:{len(name)}.3g}" for name, values in quality.items()), sep="  ")


def sample(
    *,
    output: Output,
    coefficients: Annotated[
        list[float] | None,
        Parameter(consume_multiple=True, allow_leading_hyphen=False, negative=()),
    ] = None,
    count: int = 1,
    seed: int = 0,
    model: Path | None = None,
) -> None:
    """Make palates from given or random coefficients.

    Parameters
    ----------
    output
        The mesh. Several are numbered: OUT-1.ply, OUT-2.ply and so on.
    coefficients
        In standard deviations, from the first mode on; the rest are 0. Random if left out.
    count
        How many random palates to make.
    seed
        The same seed gives the same palates.
    model
        A model from `uvula palate train`, in place of the shipped one.
    """
    if coefficients and count != 1:
        raise uvula.UvulaError("--coefficients make one palate. Leave out --count.")
    palates = uvula.sample_palates(
        count, coefficients=coefficients, model=files.read_model(model), seed=seed
    )
    paths = [output]
    if count > 1:
        numbers = [str(number).zfill(len(str(count))) for number in range(1, count + 1)]
        paths = [output.with_stem(f"{output.stem}-{number}") for number in numbers]
    files.check_outputs([model], meshes=paths)
    for mesh, path in zip(palates, paths, strict=True):
        uvula.write_mesh(mesh, path)
    print(f"Wrote {paths[0]} to {paths[-1]}." if count > 1 else f"Wrote {output}.")
