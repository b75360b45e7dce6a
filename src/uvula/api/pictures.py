"""From a recording's files and tables to the sound and the figure that a user asks for."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, get_args

import uvula
from uvula.api.pairing import sound_beside
from uvula.errors import UvulaError
from uvula.io.files import PathLike
from uvula.io.recordings.audio import own_audio

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from uvula.plot.means import Kind
    from uvula.plot.timeline import TimelineOptions

type FigureKind = Literal[
    "variables", "aperture", "kymograph", "contours", "tongue", "area", "trajectories"
]


def find_audio(recording: PathLike) -> uvula.Audio | None:
    """Open the sound that goes with a recording.

    Parameters
    ----------
    recording
        Its file or folder. A sound file beside it with the same name, such as s1.wav for s1.avi,
        is preferred to the sound inside it.

    Returns
    -------
    Audio or None
        As from `read_audio`. None if there is no such sound.
    """
    beside = sound_beside(Path(recording))
    return uvula.read_audio(beside) if beside else own_audio(Path(recording))


def plot_tables(
    tables: uvula.Tables,
    *,
    kind: FigureKind = "variables",
    variables: Sequence[str] = (),
    labels: Sequence[str] = (),
    line: int | None = None,
    audio: uvula.Audio | None = None,
    start_s: float | None = None,
    end_s: float | None = None,
    by: str | Sequence[str] = "label",
    panels: str | None = None,
    normalised: bool = False,
) -> Figure:
    """Draw any kind of figure of one recording, as `uvula plot` does.

    Parameters
    ----------
    tables
        From `measure_tracks`. Means need its `textgrid`, and a kymograph needs `intensity=True`.
    kind
        Over time: "variables", "aperture" or "kymograph". Means of tokens: "contours", "tongue",
        "area" or "trajectories".
    variables
        The columns for "variables" and "trajectories". By default a few usual ones.
    labels
        The phones to take means of. By default all.
    line
        The grid line of a kymograph, from 1 at the glottis to 92 at the lips.
    audio, start_s, end_s
        For figures over time, as in `plot_variables`.
    by, panels, normalised
        For "tongue", "area" and "trajectories", as in `plot_means`.

    Returns
    -------
    matplotlib.figure.Figure
        As from `plot_variables`, `plot_aperture`, `plot_kymograph`, `plot_mean_contours` or
        `plot_means`.

    Examples
    --------
    >>> tables = uvula.measure_tracks("demo/tracks.nc", textgrid="demo/speech.TextGrid")
    >>> uvula.save_figure(uvula.plot_tables(tables, kind="area", labels=["a", "i"]), "areas.pdf")
    """
    timeline: TimelineOptions = {
        "audio": audio,
        "textgrid": tables.textgrid,
        "tier": tables.sampling.tier,
        "start_s": start_s,
        "end_s": end_s,
        "audio_offset_s": tables.audio_offset_s,
    }
    match kind:
        case "variables" if variables:
            return uvula.plot_variables(tables.frames, names=variables, **timeline)
        case "variables":
            return uvula.plot_variables(tables.frames, **timeline)
        case "aperture":
            return uvula.plot_aperture(tables.profile, **timeline)
        case "kymograph":
            if tables.recording is None or line is None:
                raise UvulaError("A kymograph needs a line, and tables made with intensity=True.")
            recording, tracks = tables.recording, tables.tracks
            greys = uvula.kymograph(recording, tracks, line=line, reference=tables.reference)
            return uvula.plot_kymograph(greys, **timeline)
        case "contours":
            if tables.textgrid is None:
                raise UvulaError("Mean contours need tables made with a TextGrid.")
            return uvula.plot_mean_contours(
                tables.tracks,
                tables.textgrid,
                tier=tables.sampling.tier,
                labels=labels,
                reference=tables.reference,
                audio_offset_s=tables.audio_offset_s,
            )
        case "tongue" | "area" | "trajectories":
            return _plot_means(
                tables, kind, labels, variables, by=by, panels=panels, normalised=normalised
            )
    raise UvulaError(
        f"There is no kind {kind!r}; there are {', '.join(get_args(FigureKind.__value__))}."
    )


def _plot_means(
    tables: uvula.Tables,
    kind: Kind,
    labels: Sequence[str],
    variables: Sequence[str],
    **grouping: Any,
) -> Figure:
    from uvula.measure.intervals import with_labels
    from uvula.plot.means import TRAJECTORY_STEPS, USUAL_TRAJECTORIES

    if kind == "trajectories":
        measured, steps = tables.frames, TRAJECTORY_STEPS
    else:
        measured, steps = tables.profile if kind == "area" else tables.contours, 1
    tokens = replace(tables, sampling=replace(tables.sampling, steps=steps)).tokens(measured)
    if labels:
        tokens = with_labels(tokens, labels)
    variables = variables or USUAL_TRAJECTORIES
    return uvula.plot_means(tokens, kind=kind, variables=variables, **grouping)
