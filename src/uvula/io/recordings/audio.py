"""Sound, from a sound file or from inside a video."""

from pathlib import Path

from uvula.data.audio import Audio
from uvula.io import formats
from uvula.io.files import PathLike, existing
from uvula.io.guard import suffix_of
from uvula.io.recordings.video import VIDEO_SUFFIXES, read_sound


def read_audio(path: PathLike) -> Audio | None:
    """Open the first sound track of a video or a sound file, mixed to mono.

    Parameters
    ----------
    path
        A recording, or a WAV, FLAC, MP3, AIFF, M4A or Ogg file.

    Returns
    -------
    Audio or None
        `samples` (samples,) from -1 to 1, `rate_hz`, and `start_s`, the time of the first sample
        on the clock of the video's frames. None for a recording that has no sound.
    """
    path = existing(path)
    suffix = suffix_of(path)
    holds_only_frames = suffix in formats.suffixes("recording") and suffix not in VIDEO_SUFFIXES
    return None if holds_only_frames else read_sound(path)


def own_audio(recording: Path) -> Audio | None:
    """The sound inside a recording, if that is a video which has some."""
    is_video = recording.suffix.lower() in VIDEO_SUFFIXES and recording.is_file()
    return read_audio(recording) if is_video else None
