"""`uvula render`"""

from pathlib import Path
from typing import Annotated, Any

import uvula
from uvula.cli.measuring import SEVERAL, Annotation
from uvula.cli.options import Output
from uvula.cli.progress import progress_bar
from uvula.cli.reading import RecordingOptions
from uvula.io.files import check_output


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
        The frames of a contact sheet, counted from 0. By default twelve, spread evenly.
    audio
        A sound file to play. By default NAME.wav beside the recording, or its own sound.
    scale
        How many times to enlarge a video. By default to about 350 pixels.
    """
    from uvula.api.pairing import sound_beside
    from uvula.io.recordings.video_writer import VIDEO_SUFFIXES
    from uvula.plot.sound import named_sound
    from uvula.plot.style import FIGURE_SUFFIXES

    annotation, reading = annotation or Annotation(), reading or RecordingOptions()
    allowed = FIGURE_SUFFIXES if frames else VIDEO_SUFFIXES + FIGURE_SUFFIXES
    check_output(output, video, tracks, audio, annotation.textgrid, suffixes=allowed)
    recording, textgrid = reading.read(video), annotation.read()
    fps = recording.fps if recording.retimed else None
    tracked = uvula.calibrate(
        uvula.read_tracks(tracks), fps=fps, corpus=reading.corpus, pixel_mm=recording.pixel_mm
    )
    phones: dict[str, Any] = {
        "textgrid": textgrid,
        "tier": annotation.tier,
        "audio_offset_s": annotation.audio_offset,
    }
    if output.suffix.lower() in FIGURE_SUFFIXES:
        sheet = uvula.contact_sheet(recording, tracked, frames=frames or None, **phones)
        uvula.save_figure(sheet, output)
    else:
        audio = audio or sound_beside(video)
        sound = named_sound(audio) if audio else None
        with progress_bar("Rendering") as progress:
            uvula.render_video(
                recording, tracked, output, audio=sound, scale=scale, progress=progress, **phones
            )
    print(f"Wrote {output}.")
