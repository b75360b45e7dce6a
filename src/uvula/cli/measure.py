"""`uvula measure`"""

from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Group, Parameter

import uvula
from uvula.cli.measuring import SEVERAL, Annotation, Calibration, Paths, Words
from uvula.cli.options import Output
from uvula.errors import UvulaError
from uvula.io.files import check_output

_PHONES = Parameter(group="Phones")
_GESTURES = Parameter(group=Group("Gestures", sort_key=6))
_TUBE = Parameter(group=Group("Area function", sort_key=7))


def measure(
    tracks: Path,
    /,
    *,
    output: Output,
    reference: Paths = (),
    annotation: Annotation | None = None,
    steps: Annotated[int | None, _PHONES] = None,
    word_tier: Annotated[str | None, _PHONES] = None,
    gesture: Annotated[str | None, _GESTURES] = None,
    labels: Annotated[Words, _GESTURES] = (),
    towards: Annotated[Literal["minimum", "maximum"] | None, _GESTURES] = None,
    threshold: Annotated[float, _GESTURES] = 0.2,
    textgrid_out: Annotated[Path | None, _GESTURES] = None,
    profile: Annotated[bool, _TUBE, Parameter(negative=())] = False,
    alpha: Annotated[tuple[float, ...], _TUBE, SEVERAL] = (),
    beta: Annotated[tuple[float, ...], _TUBE, SEVERAL] = (),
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
    steps
        Time points per interval, from its start to its end. By default one, at the midpoint.
    word_tier
        The tier of the enclosing words. By default the one named "words".
    gesture
        Find gesture landmarks in this variable, such as lip_aperture.
    labels
        The intervals to find gestures in, such as p b m.
    towards
        Where a gesture goes. By default a minimum; for the velum, protrusion and larynx a maximum.
    threshold
        The share of peak velocity at which a movement starts and ends.
    textgrid_out
        Also write the TextGrid with a new tier of the landmarks.
    profile
        Write the aperture and area functions, with a row per grid line.
    alpha
        α of area = α·d^β: one number, or several from glottis to lips. By default Maeda's.
    beta
        β, likewise.
    """
    from uvula.api.tables import Sampling, Tables
    from uvula.io.tables.write import check_table_output

    annotation, calibration = annotation or Annotation(), calibration or Calibration()
    inputs = tracks, annotation.textgrid, *reference
    check_output(output, *inputs)
    check_table_output(output)
    if textgrid_out:
        check_output(textgrid_out, *inputs, suffixes=(".textgrid",))
    if not gesture and (labels or towards or textgrid_out):
        raise UvulaError("--labels, --towards and --textgrid-out go with --gesture VARIABLE.")
    if gesture and (profile or steps or not labels):
        raise UvulaError("--gesture needs --labels, and takes neither --profile nor --steps.")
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
    )
    if textgrid and gesture:
        table = tables.gestures(
            variable=gesture, labels=labels, towards=towards, threshold=threshold
        )
        if textgrid_out:
            uvula.write_textgrid(uvula.with_gesture_tier(textgrid, table), textgrid_out)
    elif textgrid:
        table = tables.tokens(of_profile=profile)
    else:
        table = uvula.profile_table(tables.profile) if profile else tables.frames
    uvula.write_table(table, output)
    print(f"Wrote {len(table)} rows to {output}.")
