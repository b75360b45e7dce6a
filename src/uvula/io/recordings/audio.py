"""Sound, from a sound file or from inside a video."""

from contextlib import suppress

import av
import numpy as np

from uvula.data.audio import Audio
from uvula.errors import UvulaError
from uvula.io.files import PathLike, existing
from uvula.io.guard import check_size, suffix_of
from uvula.io.recordings.read import RECORDING_FORMATS, VIDEO_SUFFIXES
from uvula.io.recordings.video import open_container, sound_start_s


def read_audio(path: PathLike) -> Audio | None:
    """The first sound track, mixed to mono; None for a recording that has no sound."""
    path = existing(path)
    if suffix_of(path) in RECORDING_FORMATS.keys() - VIDEO_SUFFIXES:
        return None
    with open_container(path, "sound") as container:
        if not container.streams.audio:
            return None
        stream = container.streams.audio[0]
        to_floats, pieces, count = av.AudioResampler("fltp"), [], 0
        with suppress(av.InvalidDataError):  # A file that was cut short keeps what it has.
            for frame in container.decode(stream):
                count += frame.samples
                check_size(path, [count], 4)
                pieces += [piece.to_ndarray() for piece in to_floats.resample(frame)]
        if not pieces:
            raise UvulaError(f"{path} holds no sound that can be decoded.")
        samples = np.concatenate(pieces, axis=1).mean(axis=0)
        return Audio(samples, stream.codec_context.sample_rate, sound_start_s(container))
