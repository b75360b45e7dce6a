"""Videos and sound files, through FFmpeg, with what their containers declare."""

from __future__ import annotations

import warnings
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from uvula.data.audio import Audio
from uvula.data.clock import count_dropped, steady_times
from uvula.data.recording import Recording
from uvula.errors import UvulaError, UvulaWarning
from uvula.io.guard import check_frame, check_size
from uvula.io.recordings.declared import UPRIGHT, Turn, as_declared
from uvula.shape.arrays import Array

if TYPE_CHECKING:
    import av
    from av.container import InputContainer

VIDEO_SUFFIXES = (".avi", ".mp4", ".mov", ".mkv", ".m4v", ".webm", ".mpg", ".mpeg", ".wmv")
_LOST_SOUND_S = 0.05
"""A longer jump in the sound's timestamps is a hole, not the rounding of a container."""
_ON_TIME = 0.2
"""How far a timestamp may lie from where a stated rate puts it, in frames. A round figure."""


def read_video(path: Path) -> Recording:
    """Lists the packets without decoding them, since headers miscount and have no timestamps."""
    from uvula.io.recordings import video_frames

    with video_frames.open_container(path) as container:
        if not container.streams.video:
            raise UvulaError(f"{path} holds no video.")
        stream = container.streams.video[0]
        codec = stream.codec_context
        check_frame(path, codec.height, codec.width)
        stamps, keys, n_hidden, first = video_frames.list_packets(container)
        if not stamps:
            raise UvulaError(f"{path} holds no frame that can be decoded.")
        if stream.frames not in (0, len(stamps), len(stamps) + n_hidden):
            warnings.warn(
                f"{path} claims {stream.frames} frames and holds {len(stamps)}, which are used. "
                "It was cut short, or dropped frames.",
                UvulaWarning,
                stacklevel=1,
            )
        # AVI stamps packets in decoding order, which with B-frames is not the order of display.
        reordered = container.format.name == "avi" and codec.has_b_frames
        is_chained = len(keys) < len(stamps) and codec.name != "rawvideo"
        if codec.pix_fmt == "pal8":
            keys = keys[:1]  # A palette comes with one packet and holds for those after it.
        stamps_tell_frames = not reordered and len(set(stamps)) == len(stamps)
        source = video_frames.VideoSource(
            path=path,
            shape=(len(stamps), codec.height, codec.width),
            stamps=np.sort(stamps),
            tick_s=float(stream.time_base or np.nan),
            keys=np.sort(keys) if stamps_tell_frames else None,
            is_chained=is_chained,
            limited_range=video_frames.has_limited_range(codec, first),
        )
        time_s = source.stamps * source.tick_s
        # A sound that was recorded apart from the video is taken to start with its first frame.
        first_s = float(time_s[0])
        start_s = _sound_start_s(container) if container.streams.audio else first_s
        fps = _rate(stream, time_s)
        recording = Recording(source, fps=fps, audio_start_s=start_s, first_s=first_s)
        recording = replace(recording, n_dropped=count_dropped(time_s, fps))
        aspect = float(stream.sample_aspect_ratio or 1)
        return as_declared(recording, path, aspect=aspect, turn=_turn(path, first))


def read_sound(path: Path) -> Audio | None:
    """The first sound track, mixed to mono. A damaged stretch is silent, so the rest is on time."""
    import av

    from uvula.io.recordings.video_frames import open_container, packets

    with open_container(path, "sound") as container:
        if not container.streams.audio:
            return None
        stream, start_s = container.streams.audio[0], _sound_start_s(container)
        pieces: list[Array] = []
        to_floats = av.AudioResampler("fltp")
        count = 0
        for packet in packets(container, stream):
            with suppress(av.InvalidDataError):
                for frame in stream.decode(packet):
                    lost_s = (frame.time or 0) - start_s - count / frame.sample_rate
                    lost = round(lost_s * frame.sample_rate) if lost_s > _LOST_SOUND_S else 0
                    count += lost + frame.samples
                    check_size(path, [count], item_bytes=4)
                    if lost:
                        pieces.append(np.zeros((frame.layout.nb_channels, lost), np.float32))
                    pieces += [piece.to_ndarray() for piece in to_floats.resample(frame)]
        if not pieces:
            raise UvulaError(f"{path} holds no sound that can be decoded.")
        samples = np.concatenate(pieces, axis=1).mean(axis=0)
        return Audio(samples, stream.codec_context.sample_rate, start_s)


def _sound_start_s(container: InputContainer) -> float:
    """When the first sample plays, on the clock of the frames' timestamps."""
    sound = container.streams.audio[0]
    return float((sound.start_time or 0) * (sound.time_base or 0))


def _rate(stream: av.VideoStream, time_s: Array) -> float | None:
    """The header's rate if the frames keep to it. Dropped frames lower its average rate."""
    stated = [float(rate) for rate in (stream.average_rate, stream.guessed_rate) if rate]
    for fps in stated:
        slots = (time_s - time_s[0]) * fps
        is_on_time = np.abs(slots - np.rint(slots)).max() < _ON_TIME
        # Frames are also on time at twice their rate. At the true one, many steps are one frame.
        has_single_steps = len(slots) < 3 or np.quantile(np.diff(slots), 0.25) < 1.5
        if is_on_time and has_single_steps:
            return fps
    steady = steady_times(time_s)
    return steady[1] if steady else next(iter(stated), None)


def _turn(path: Path, frame: av.VideoFrame | None) -> Turn:
    """By the display matrix, which takes a stored (x, y) to (a·x + c·y, b·x + d·y)."""
    matrix = frame.side_data.get("DISPLAYMATRIX") if frame else None
    if matrix is None:
        return UPRIGHT
    (a, b), (c, d) = np.frombuffer(bytes(matrix), np.int32).reshape(3, 3)[:2, :2].tolist()
    if b == c == 0:
        return Turn(transpose=False, flip_x=a < 0, flip_y=d < 0)
    if a == d == 0:
        return Turn(transpose=True, flip_x=c < 0, flip_y=b < 0)
    raise UvulaError(
        f"{path} declares a rotation that is not by quarter turns. Export it as players show it."
    )
