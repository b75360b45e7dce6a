"""`uvula render`"""

from pathlib import Path
from typing import Annotated, Any

import uvula
from uvula.cli.measuring import SEVERAL, Annotation
from uvula.cli.options import Output
from uvula.cli.progress import progress_bar
from uvula.cli.reading import RecordingOptions

SHEET_SUFFIXES = (".png", ".svg", ".pdf")


def render(
    video: Path,
    tracks: Path,
    /,
    *,
    output: Output,
    frames: Annotated[tuple[int, ...], SEVERAL] = (),
    audio: Path | None = None,
    scale: int | None = None,
    annotation: Annotation | None = None,
    reading: RecordingOptions | None = None,
) -> None:
    """Draw the contours over the recording, as a video with sound or as a contact sheet.

    Parameters
    ----------
    video
        The recording.
    tracks
        From `uvula track`.
    output
        A video (.mp4, .mov, .mkv) or a contact sheet (.png, .svg, .pdf).
    frames
        The frames of a contact sheet, counted from 0. By default twelve, evenly spaced.
    audio
        A sound file to play. By default NAME.wav beside the recording, or its own sound.
    scale
        How many times to enlarge a video. By default to about 350 pixels.
    """
    annotation, reading = annotation or Annotation(), reading or RecordingOptions()
    is_sheet = bool(frames) or output.suffix.lower() in SHEET_SUFFIXES
    inputs = video, tracks, audio, annotation.textgrid
    uvula.check_output(output, *inputs, kind="figure" if is_sheet else "video")
    recording, textgrid = reading.read(video), annotation.read()
    tracked = uvula.calibrate(
        uvula.read_tracks(tracks),
        fps=recording.fps if recording.retimed else None,
        corpus=reading.corpus,
        pixel_mm=recording.pixel_mm,
    )
    phones: dict[str, Any] = {
        "textgrid": textgrid,
        "tier": annotation.tier,
        "audio_offset_s": annotation.audio_offset,
    }
    if is_sheet:
        sheet = uvula.contact_sheet(recording, tracked, frames=frames or None, **phones)
        uvula.save_figure(sheet, output)
    else:
        sound = read_chosen_audio(audio) if audio else uvula.find_audio(video)
        with progress_bar("Rendering") as progress:
            uvula.render_video(
                recording, tracked, output, audio=sound, scale=scale, progress=progress, **phones
            )
    print(f"Wrote {output}.")


def read_chosen_audio(path: Path) -> uvula.Audio:
    """The sound of the file that --audio names."""
    audio = uvula.read_audio(path)
    if audio is None:
        raise uvula.UvulaError(
            f"{path} has no sound. Give --audio a video with sound, or a WAV file."
        )
    return audio
