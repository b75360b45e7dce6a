"""`uvula measure`"""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

from cyclopts import Group, Parameter

import uvula
from uvula.cli.measuring import (
    SEVERAL,
    Annotation,
    CalibrationOptions,
    Columns,
    GestureOptions,
    Paths,
    measuring_options,
)
from uvula.cli.options import Output

_PHONES = Parameter(group="Phones")
_GESTURES = Parameter(group="Gestures")
_TUBE = Parameter(group=Group("Area function", sort_key=7))


def measure(
    tracks: Path,
    /,
    *,
    output: Output,
    reference: Paths = (),
    contours: Annotated[bool, Parameter(negative=())] = False,
    annotation: Annotation | None = None,
    steps: Annotated[int | None, _PHONES] = None,
    word_tier: Annotated[str | None, _PHONES] = None,
    gestures: GestureOptions | None = None,
    textgrid_out: Annotated[Path | None, _GESTURES] = None,
    profile: Annotated[bool, _TUBE, Parameter(negative=())] = False,
    alpha: Annotated[tuple[float, ...], _TUBE, SEVERAL] = (),
    beta: Annotated[tuple[float, ...], _TUBE, SEVERAL] = (),
    columns: Columns | None = None,
    calibration: CalibrationOptions | None = None,
) -> None:
    """Turn tracks into a table in millimetres: a row per frame, per phone, or per gesture.

    Parameters
    ----------
    tracks
        From `uvula track`.
    output
        The table: .csv, .xlsx or .parquet.
    reference
        Tracks of the same speaker, which fix the axes and the grid. Give the same ones for each
        of a speaker's recordings, so that their measures can be compared.
    contours
        Write the contours in millimetres, Cartesian and polar, with a row per point.
    steps
        How many times to measure each interval, evenly from its start to its end. By default once,
        at the midpoint.
    word_tier
        The tier of the enclosing words. By default the one named "words".
    textgrid_out
        Also write the TextGrid with a new tier of the gestures' landmarks.
    profile
        Write the aperture and area functions, with a row per grid line.
    alpha
        Area is α·d^β, where d is the aperture. Give one α, or several from glottis to lips. By
        default Maeda's.
    beta
        Give one β, or several from glottis to lips. By default Maeda's.
    """
    annotation, calibration = annotation or Annotation(), calibration or CalibrationOptions()
    gestures, columns = gestures or GestureOptions(), columns or Columns()
    gesture = gestures.by_variable()
    inputs = tracks, annotation.textgrid, columns.columns, *reference
    uvula.check_output(output, *inputs, kind="table")
    if textgrid_out:
        uvula.check_output(textgrid_out, *inputs, kind="textgrid")
    if textgrid_out and not gesture:
        raise uvula.UvulaError("--textgrid-out goes with --gesture VARIABLE.")
    if (profile and contours) or (gesture and (profile or contours or steps)):
        raise uvula.UvulaError(
            "Give one of --gesture, --profile and --contours. A gesture has no --steps."
        )
    about_phones = {
        "--gesture": gesture,
        "--steps": steps,
        "--word-tier": word_tier,
        "--audio-offset": annotation.audio_offset,
    }
    given = [option for option, value in about_phones.items() if value]
    textgrid = annotation.read(needed_for=given[0] if given else None)
    if any(variable.endswith("intensity") for variable in gesture):
        columns = replace(columns, intensity=True)

    tables = uvula.measure_tracks(
        tracks,
        textgrid=textgrid,
        word_tier=word_tier,
        steps=1 if steps is None else steps,
        reference=reference,
        alpha=alpha or None,
        beta=beta or None,
        **measuring_options(annotation, calibration, columns),
    )
    if textgrid and gesture:
        table = tables.gestures(gesture, towards=gestures.towards, threshold=gestures.threshold)
        if textgrid_out:
            uvula.write_textgrid(uvula.with_gesture_tier(textgrid, table), textgrid_out)
    elif profile:
        table = tables.tokens(tables.profile) if textgrid else uvula.profile_table(tables.profile)
    elif contours:
        table = tables.tokens(tables.contours) if textgrid else uvula.contour_table(tables.contours)
    else:
        table = tables.tokens() if textgrid else tables.frames
    uvula.write_table(table, output)
    print(f"Wrote {len(table)} rows to {output}.")
