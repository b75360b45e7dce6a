"""Sound, from a sound file or from inside a video."""

from uvula.data.audio import Audio
from uvula.io import formats
from uvula.io.files import PathLike, existing
from uvula.io.guard import suffix_of
from uvula.io.recordings.video import VIDEO_SUFFIXES, read_sound


def read_audio(path: PathLike) -> Audio | None:
    """The first sound track, mixed to mono; None for a recording that has no sound."""
    path = existing(path)
    is_silent = suffix_of(path) in {*formats.suffixes("recording")} - {*VIDEO_SUFFIXES}
    return None if is_silent else read_sound(path)
