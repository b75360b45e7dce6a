"""`uvula plot`"""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from cyclopts import Group, Parameter

import uvula
from uvula.cli.measuring import Annotation, Calibration, Columns, Paths, Words, measuring_options
from uvula.cli.options import Output
from uvula.errors import UvulaError
from uvula.io.files import check_output

if TYPE_CHECKING:
    from uvula.api.tables import Tables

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
    calibration: Calibration | None = None,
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
    from uvula.plot.style import FIGURE_SUFFIXES

    kind = kind or ("tongue" if source.is_dir() else "variables")
    if kind not in MEANS and (by or panels or normalised or source.is_dir()):
        raise UvulaError(
            f"A results folder, --by, --panels and --normalised go with --kind {', '.join(MEANS)}. "
            f"For {kind}, give one file of tracks."
        )
    if (kind == "kymograph") == (line is None):
        raise UvulaError("--kind kymograph and --line go together.")
    means: dict[str, Any] = {"kind": kind, "by": by or "label", "panels": panels}
    means |= {"normalised": normalised} | ({"variables": variables} if variables else {})
    if source.is_dir():
        if annotation or columns or calibration or reference:
            raise UvulaError("A results folder has the options of its run. Give those to that.")
        check_output(output, suffixes=FIGURE_SUFFIXES)
        uvula.save_figure(uvula.plot_results(source, labels=labels, **means), output)
        print(f"Wrote {output}.")
        return

    from uvula.corpus.analyses import TRAJECTORY_STEPS
    from uvula.measure.intervals import with_labels

    annotation, calibration = annotation or Annotation(), calibration or Calibration()
    columns = columns or Columns()
    check_output(
        output, source, audio, annotation.textgrid, columns.video, suffixes=FIGURE_SUFFIXES
    )
    textgrid = annotation.read(
        needed_for=f"--kind {kind}" if kind in (*MEANS, "contours") else None
    )
    if kind == "kymograph" or any(name.endswith("intensity") for name in variables):
        columns = replace(columns, intensity=True)
    tables = uvula.measure_tracks(
        source,
        textgrid=textgrid,
        steps=TRAJECTORY_STEPS if kind == "trajectories" else 1,
        reference=reference,
        **measuring_options(annotation, calibration, columns),
    )
    tracked = tables.tracks
    options: dict[str, Any] = {"tier": annotation.tier, "audio_offset_s": annotation.audio_offset}
    if kind in MEANS:
        measured = {"tongue": "contours", "area": "profile", "trajectories": "frames"}[kind]
        tokens = tables.tokens(getattr(tables, measured))
        figure = uvula.plot_means(with_labels(tokens, labels) if labels else tokens, **means)
    elif textgrid and kind == "contours":
        figure = uvula.plot_mean_contours(
            tracked, textgrid, labels=labels, reference=tables.reference, **options
        )
    else:
        sound = _sound(audio, columns.video or source.parent / _recording_name(tables))
        options |= {"audio": sound, "textgrid": textgrid, "start_s": start, "end_s": end}
        if tables.recording and line is not None:
            greys = uvula.kymograph(
                tables.recording, tracked, line=line, reference=tables.reference
            )
            figure = uvula.plot_kymograph(greys, **options)
        elif kind == "aperture":
            figure = uvula.plot_aperture(tables.profile, **options)
        else:
            options |= {"names": variables} if variables else {}
            figure = uvula.plot_variables(tables.frames, **options)
    uvula.save_figure(figure, output)
    print(f"Wrote {output}.")


def _recording_name(tables: "Tables") -> str:
    return Path(tables.tracks.attrs.get("recording", "")).name


def _sound(given: Path | None, video: Path) -> "uvula.Audio | None":
    from uvula.api.pairing import sound_beside
    from uvula.plot.sound import named_sound, own_sound

    given = given or (None if video.is_dir() else sound_beside(video))
    sound = named_sound(given) if given else own_sound(video)
    if sound is None:
        print("No sound lies beside the tracks. For a spectrogram, give --audio.")
    return sound
