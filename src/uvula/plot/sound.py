"""Finds the sound that a picture is to show or play."""

from pathlib import Path

from uvula.data.audio import Audio
from uvula.errors import UvulaError
from uvula.io.recordings.audio import read_audio
from uvula.io.recordings.video import VIDEO_SUFFIXES


def own_sound(recording: Path) -> Audio | None:
    """A recording's sound, if it is a video that has some."""
    is_video = recording.suffix.lower() in VIDEO_SUFFIXES and recording.is_file()
    return read_audio(recording) if is_video else None


def named_sound(path: Path) -> Audio:
    """The sound of a file that the user chose for it."""
    audio = read_audio(path)
    if audio is None:
        raise UvulaError(f"{path} has no sound. Give --audio a video with sound, or a WAV file.")
    return audio
