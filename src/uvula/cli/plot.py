"""`uvula plot`"""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Literal

from cyclopts import Group, Parameter

import uvula
from uvula.cli.measuring import (
    Annotation,
    CalibrationOptions,
    Columns,
    Paths,
    Words,
    measuring_options,
)
from uvula.cli.options import Output
from uvula.cli.render import read_chosen_audio

OVER_TIME = ("variables", "aperture", "kymograph")
MEANS = ("tongue", "area", "trajectories")
_MEANS = Parameter(group=Group("Means of tokens", sort_key=4))
Kind = Literal["variables", "aperture", "kymograph", "contours", "tongue", "area", "trajectories"]


def plot(
    source: Path,
    /,
    *,
    output: Output,
    kind: Kind | None = None,
    variables: Words = (),
    labels: Words = (),
    line: int | None = None,
    audio: Path | None = None,
    start: float | None = None,
    end: float | None = None,
    reference: Paths = (),
    by: Annotated[Words, _MEANS] = (),
    panels: Annotated[str | None, _MEANS] = None,
    normalised: Annotated[bool, _MEANS, Parameter(negative=())] = False,
    annotation: Annotation | None = None,
    columns: Columns | None = None,
    calibration: CalibrationOptions | None = None,
) -> None:
    """Draw a figure for print.

    Parameters
    ----------
    source
        Tracks, or a results folder of `uvula run`.
    output
        The figure: .png, .svg or .pdf.
    kind
        Over time: variables (the default for tracks), aperture, or a kymograph. Means of tokens:
        all contours, or tongue (the default for a folder), area or trajectories.
    variables
        Which columns, such as lip_aperture velic_opening.
    labels
        Which phones to take means of. By default all.
    line
        The kymograph's grid line, from 1 at the glottis to 92 at the lips.
    audio
        A video or sound file for the spectrogram. By default the recording's, if it is beside the
        tracks.
    start
        The first second to show.
    end
        The last second to show.
    reference
        Tracks of the same speaker to take the anatomical frame and the grid from.
    by
        What gets a line each: phone (the default), context, previous, next, word, speaker, or a
        column of the manifest. Give several to cross them.
    panels
        What gets a panel each. By default the speaker.
    normalised
        Bring tongues to a standard size and place, so that speakers compare.
    """
    kind = kind or ("tongue" if source.is_dir() else "variables")
    if kind not in MEANS and (by or panels or normalised or source.is_dir()):
        raise uvula.UvulaError(
            f"A results folder, --by, --panels and --normalised go with --kind {', '.join(MEANS)}. "
            f"For {kind}, give one file of tracks."
        )
    if (kind == "kymograph") != (line is not None):
        raise uvula.UvulaError("--kind kymograph and --line go together.")
    options: dict[str, Any] = {
        "kind": kind,
        "labels": labels,
        "by": by or "label",
        "panels": panels,
        "normalised": normalised,
    }
    if variables:
        options["variables"] = variables

    if source.is_dir():
        if annotation or columns or calibration or reference:
            raise uvula.UvulaError(
                "A results folder is drawn with the options of its run. Give these to `uvula run`."
            )
        uvula.check_output(output, kind="figure")
        figure = uvula.plot_results(source, **options)
    else:
        annotation, columns = annotation or Annotation(), columns or Columns()
        uvula.check_output(output, source, audio, annotation.textgrid, columns.video, kind="figure")
        if kind == "kymograph" or any(name.endswith("intensity") for name in variables):
            columns = replace(columns, intensity=True)
        tables = uvula.measure_tracks(
            source,
            textgrid=annotation.read(needed_for=None if kind in OVER_TIME else f"--kind {kind}"),
            reference=reference,
            **measuring_options(annotation, calibration or CalibrationOptions(), columns),
        )
        if kind in OVER_TIME:
            video_name = Path(tables.tracks.attrs.get("recording", "")).name
            video = columns.video or source.parent / video_name
            options["audio"] = _spectrogram_audio(audio, video)
        figure = uvula.plot_tables(tables, line=line, start_s=start, end_s=end, **options)
    uvula.save_figure(figure, output)
    print(f"Wrote {output}.")


def _spectrogram_audio(chosen: Path | None, video: Path) -> uvula.Audio | None:
    if chosen:
        return read_chosen_audio(chosen)
    found = None if video.is_dir() else uvula.find_audio(video)
    if found is None:
        print("No sound lies beside the tracks. For a spectrogram, give --audio.")
    return found
