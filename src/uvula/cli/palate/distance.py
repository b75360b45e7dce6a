"""`uvula palate distance`"""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

import uvula
from uvula.cli.options import Output
from uvula.cli.palate import files


def distance(
    recording: Annotated[Path, Parameter(name="SENSORS")],
    mesh: Path,
    /,
    *,
    output: Output,
    sensors: Annotated[list[str] | None, Parameter(consume_multiple=True, negative=())] = None,
    probe_mm: float = 0.0,
    textgrid: Path | None = None,
    tier: str | None = None,
    phones: Path | None = None,
    picture: Path | None = None,
    rate_hz: float | None = None,
    unit: str | None = None,
    variable: str | None = None,
    model: Path | None = None,
) -> None:
    """Measure how far each EMA sensor is from the palate, at each sample and in each phone.

    Examples:

    ```
    uvula palate distance 0023.pos palate.ply -o distances.csv --picture distances.png
    uvula palate distance s1.mat palate.ply -o distances.csv --textgrid s1.TextGrid
    ```

    Parameters
    ----------
    recording
        An articulograph's recording (.pos, .txt, .tsv, .mat) or a table, in the mesh's frame.
    mesh
        From `uvula palate fit`. As PLY, it also gives each distance's SD.
    output
        The table, with a row for each sensor and sample: CSV or xlsx.
    sensors
        The names or numbers of those to measure. By default, all.
    probe_mm
        The thickness of the probe that traced the palate, from its sensor's centre to its tip.
    textgrid
        The phones. By default, those in an MVIEW file.
    tier
        By default the one with the most intervals.
    phones
        The table with a row for each sensor and phone. With --textgrid, by default OUTPUT-phones.
    picture
        The sensors under the palate, and their distances over time: PNG, SVG or PDF.
    rate_hz
        Samples per second, where the file lacks its times or has them wrong.
    unit
        The sensors' unit, if it is not millimetres: m, cm or um.
    variable
        Which MATLAB variable, where a file holds several.
    model
        The model that made the mesh, if its template is not the shipped one.
    """
    if textgrid and not phones:
        phones = output.with_stem(f"{output.stem}-phones")
    files.check_outputs(
        (recording, mesh, textgrid, model), tables=[output, phones], picture=picture
    )
    found = uvula.read_sensors(recording, unit=unit, rate_hz=rate_hz, variable=variable)
    surface, palate_model = files.read_surface(mesh), files.read_model(model)
    grid = uvula.read_textgrid(textgrid) if textgrid else found.textgrid
    if grid is None and (phones or tier):
        raise uvula.UvulaError(f"{recording} holds no phones. Give --textgrid.")
    by_phone = None
    with files.naming(recording, mesh, textgrid):
        table = uvula.palate_distances(
            found, surface, names=sensors, probe_mm=probe_mm, model=palate_model
        )
        if grid and (phones or tier):
            by_phone = uvula.phone_distances(table, grid, tier=tier)
    if picture:
        figure = uvula.plot_palate_distances(
            table, surface, textgrid=grid, tier=tier, probe_mm=probe_mm, model=palate_model
        )
        uvula.save_figure(figure, picture, dpi=files.PICTURE_DPI)
    uvula.write_table(table, output)
    if phones and by_phone is not None:
        uvula.write_table(by_phone, phones)
    print(f"Wrote {' and '.join(str(path) for path in (output, phones) if path)}.")
    print(f"  {'sensor':<10}{'least_mm':>10}{'median_mm':>11}{'past_edge':>11}")
    for name, rows in table.groupby("sensor", sort=False):
        gaps, past = rows.distance_mm, (rows.flag == "past_edge").mean()
        print(f"  {name:<10}{gaps.min():z10.1f}{gaps.median():z11.1f}{past:11.0%}")
