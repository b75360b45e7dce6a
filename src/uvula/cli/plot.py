"""`uvula plot`"""

from pathlib import Path
from typing import Any, Literal

import uvula
from uvula.cli.measuring import Annotation, Calibration, Paths, Words
from uvula.cli.options import Output
from uvula.io.files import check_output


def plot(
    tracks: Path,
    /,
    *,
    output: Output,
    kind: Literal["variables", "aperture", "contours"] = "variables",
    variables: Words = (),
    labels: Words = (),
    audio: Path | None = None,
    start: float | None = None,
    end: float | None = None,
    reference: Paths = (),
    annotation: Annotation | None = None,
    calibration: Calibration | None = None,
) -> None:
    """Draw a figure for print.

    Parameters
    ----------
    tracks
        From `uvula track`.
    output
        The figure: .png, .svg or .pdf.
    kind
        Tract variables over time, the aperture function over time, or mean contours per phone.
    variables
        Which tract variables, such as lip_aperture velic_opening.
    labels
        Which phones to draw mean contours of. By default all.
    audio
        A video or sound file for the spectrogram. By default the recording's, if it is beside the
        tracks.
    start
        The first second to show.
    end
        The last second to show.
    reference
        Tracks of the same speaker to take the anatomical frame and the grid from.
    """
    from uvula.api.pairing import sound_beside
    from uvula.plot.figures import USUAL_VARIABLES
    from uvula.plot.sound import named_sound, own_sound
    from uvula.plot.style import FIGURE_SUFFIXES

    annotation, calibration = annotation or Annotation(), calibration or Calibration()
    check_output(output, tracks, audio, annotation.textgrid, suffixes=FIGURE_SUFFIXES)
    textgrid = annotation.read(needed_for="--kind contours" if kind == "contours" else None)
    tracked = calibration.read(tracks)
    shared = calibration.reference(tracked, reference)
    options: dict[str, Any] = {"tier": annotation.tier, "audio_offset_s": annotation.audio_offset}
    if textgrid and kind == "contours":
        figure = uvula.plot_mean_contours(
            tracked, textgrid, labels=labels, reference=shared, **options
        )
    else:
        beside = tracks.parent / Path(tracked.attrs.get("recording", "")).name
        audio = audio or (sound_beside(beside) if "recording" in tracked.attrs else None)
        sound = named_sound(audio) if audio else own_sound(beside)
        if sound is None:
            print("No sound lies beside the tracks. For a spectrogram, give --audio.")
        options |= {"audio": sound, "textgrid": textgrid, "start_s": start, "end_s": end}
        if kind == "aperture":
            figure = uvula.plot_aperture(uvula.tract_profile(tracked, reference=shared), **options)
        else:
            table = uvula.tract_variables(tracked, reference=shared)
            figure = uvula.plot_variables(table, names=variables or USUAL_VARIABLES, **options)
    uvula.save_figure(figure, output)
    print(f"Wrote {output}.")
