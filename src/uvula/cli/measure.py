"""`uvula measure`"""

from pathlib import Path
from typing import Annotated

from cyclopts import Group, Parameter

import uvula
from uvula.cli.measuring import SEVERAL, Annotation, Calibration, Columns, GestureOptions, Paths
from uvula.cli.options import Output
from uvula.errors import UvulaError
from uvula.io.files import check_output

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
    calibration: Calibration | None = None,
) -> None:
    """Turn tracks into a table in millimetres: a row per frame, per phone, or per gesture.

    Parameters
    ----------
    tracks
        From `uvula track`.
    output
        The table: .csv, .xlsx or .parquet.
    reference
        Tracks of the same speaker to take the anatomical frame and the grid from. Give every
        recording of a speaker the same ones.
    contours
        Write the contours in millimetres, Cartesian and polar, with a row per point.
    steps
        Time points per interval, from its start to its end. By default one, at the midpoint.
    word_tier
        The tier of the enclosing words. By default the one named "words".
    textgrid_out
        Also write the TextGrid with a new tier of the landmarks.
    profile
        Write the aperture and area functions, with a row per grid line.
    alpha
        α of area = α·d^β: one number, or several from glottis to lips. By default Maeda's.
    beta
        β, likewise.
    """
    from uvula.api.measure import long_table
    from uvula.api.tables import Gestures, Sampling, Tables
    from uvula.io.tables.write import check_table_output

    annotation, calibration = annotation or Annotation(), calibration or Calibration()
    gestures, columns = gestures or GestureOptions(), columns or Columns()
    gesture = gestures.by_variable()
    inputs = tracks, annotation.textgrid, columns.columns, *reference
    check_output(output, *inputs)
    check_table_output(output)
    if textgrid_out:
        check_output(textgrid_out, *inputs, suffixes=(".textgrid",))
    if textgrid_out and not gesture:
        raise UvulaError("--textgrid-out goes with --gesture VARIABLE.")
    if bool(gesture) + profile + contours > 1 or (gesture and steps):
        raise UvulaError(
            "Give one of --gesture, --profile and --contours. A gesture has no --steps."
        )
    needs = {
        "--gesture": gesture,
        "--steps": steps,
        "--word-tier": word_tier,
        "--audio-offset": annotation.audio_offset,
    }
    textgrid = annotation.read(needed_for=next((k for k in needs if needs[k]), None))

    tracked = calibration.read(tracks)
    tables = Tables(
        tracked,
        textgrid,
        Sampling(tier=annotation.tier, word_tier=word_tier, steps=1 if steps is None else steps),
        annotation.audio_offset,
        reference=calibration.reference(tracked, reference),
        alpha=alpha or None,
        beta=beta or None,
        **columns.read(tracks, tracked, needs_video=any(k.endswith("intensity") for k in gesture)),
    )
    if textgrid and gesture:
        table = tables.gestures(
            Gestures(labels=gesture, towards=gestures.towards, threshold=gestures.threshold)
        )
        if textgrid_out:
            uvula.write_textgrid(uvula.with_gesture_tier(textgrid, table), textgrid_out)
    elif profile or contours:
        measured = tables.profile if profile else tables.contours
        table = tables.tokens(measured) if textgrid else long_table(measured)
    else:
        table = tables.tokens() if textgrid else tables.frames
    uvula.write_table(table, output)
    print(f"Wrote {len(table)} rows to {output}.")
