"""The frames of a video, streamed and numbered by the container's own timestamps."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import av
import numpy as np
from av.container import InputContainer
from av.video.reformatter import ColorRange

from uvula.data.recording import BLOCK_PIXELS, Block
from uvula.errors import UvulaError, UvulaWarning
from uvula.io.guard import reading
from uvula.io.recordings import avi
from uvula.shape.arrays import Array

# FFmpeg goes by content, and a playlist under a video's name would have it open other files.
_CONTAINERS = "avi,mov,matroska,mpeg,mpegts,mpegvideo,asf,flv,ogg,wav,w64,flac,mp3,aiff,nistsphere"
_FULL_RANGE = np.rint(np.clip((np.arange(256) - 16) * 255 / 219, 0, 255)).astype(np.uint8).tobytes()
"""For each byte, its value once video's range of 16 to 235 (ITU-R BT.601) is stretched."""
_FAR_BELOW_BLACK = 8
"""Halfway from video's black to 0. Compression seldom undershoots so far."""
_MAX_BELOW_BLACK = 0.001
"""A frame with a larger share of such pixels uses the full range. A round figure."""
_LUMA_FIRST = {"gray", "nv12", "nv21"} | {
    f"yuv{kind}{chroma}p" for kind in ("", "j", "a") for chroma in (410, 411, 420, 422, 440, 444)
}
"""FFmpeg's pixel formats whose first plane is the brightness, in 8 bits."""


@contextmanager
def open_container(path: Path, what: str = "a video") -> Iterator[InputContainer]:
    """An AVI is read by its index. FFmpeg would otherwise count on past a damaged stretch."""
    name = str(path.absolute())
    options = {"format_whitelist": _CONTAINERS, "protocol_whitelist": "file"}
    with reading(path, what):
        with av.open(name, container_options=options | {"fflags": "+sortdts"}) as file:
            if not avi.lacks_index(file):
                yield file
                return
        avi.check_countable(path)
        with av.open(name, container_options=options) as file:
            yield file


def has_limited_range(codec: av.VideoCodecContext, first: av.VideoFrame | None) -> bool:
    """Whether black is 16. So it is by default, unless a file that does not say is far darker.

    Lossless video of grey frames is often such a file, and stretching it would clip it.
    """
    if codec.pix_fmt not in _LUMA_FIRST or codec.pix_fmt == "gray":
        return False
    if codec.color_range != ColorRange.UNSPECIFIED:
        return codec.color_range == ColorRange.MPEG
    return first is None or bool((_luma(first) < _FAR_BELOW_BLACK).mean() < _MAX_BELOW_BLACK)


def _luma(frame: av.VideoFrame) -> Array:
    """The plane of brightness, as it is stored."""
    plane: Any = frame.planes[0]
    if plane.line_size < 0:  # Stored from the bottom up.
        return frame.to_ndarray(format="gray", src_color_range="JPEG", dst_color_range="JPEG")
    return np.ndarray((frame.height, frame.width), np.uint8, plane, 0, (plane.line_size, 1))


class Listing(NamedTuple):
    """What a video's packets say. A stamp is a time in the container's ticks."""

    stamps: list[int]
    keys: list[int]
    """The stamps of the key frames."""
    n_hidden: int
    """How many frames an edit list hides."""
    first: av.VideoFrame | None


def list_packets(container: InputContainer) -> Listing:
    """Only the first frame is decoded."""
    stream, first = container.streams.video[0], None
    stream.codec_context.thread_count = 1
    stamps: list[int] = []
    keys: list[int] = []
    n_hidden, cut_short = 0, False
    is_avi = container.format.name == "avi"
    for packet in packets(container, stream):
        if first is None:
            with suppress(av.FFmpegError):
                first = next(iter(stream.decode(packet)), None)
        stamp = packet.dts if is_avi or packet.pts is None else packet.pts
        if stamp is None or not packet.size:
            continue
        if packet.is_keyframe:
            keys.append(stamp)
        if packet.is_discard:
            n_hidden += 1
        elif keys and stamp >= keys[0]:  # Frames before the first key frame cannot be decoded.
            stamps.append(stamp)
            cut_short = packet.is_corrupt
    return Listing(stamps[:-1] if cut_short else stamps, keys, n_hidden, first)


def packets(
    container: InputContainer, stream: av.VideoStream | av.AudioStream
) -> Iterator[av.Packet[Any]]:
    try:
        yield from container.demux(stream)
    except av.InvalidDataError:  # Where a file was cut short; the frames before it are good.
        yield av.Packet()  # An empty one makes the decoder hand over its last frames.


@dataclass(frozen=True)
class VideoSource:
    """Each call opens the file anew, so that threads share nothing."""

    path: Path
    shape: tuple[int, int, int]
    stamps: Array
    """Each frame's time in ticks, rising."""
    tick_s: float
    keys: Array | None
    """The stamps that decoding can start from; None if frames can only be told by counting."""
    is_chained: bool
    """Whether frames are stored as changes to earlier ones."""
    limited_range: bool
    """Whether black is 16 and white 235."""

    def blocks(self) -> Iterator[Block]:
        count, rows, columns = self.shape
        size = max(1, BLOCK_PIXELS // (rows * columns))
        decoded = 0
        with open_container(self.path) as container:
            frames = self._decode(container)
            index, frame = next(frames, (count, None))
            for first in range(0, count, size):
                stamps = self.stamps[first : first + size]
                block = _GreyBlock(container, len(stamps), rows, columns)
                while frame is not None and index < first + size:
                    if index >= first and block.put(index - first, frame):
                        decoded += 1
                    index, frame = next(frames, (count, None))
                yield Block(block.finish(self.limited_range), stamps * self.tick_s)
        if decoded == 0:
            raise UvulaError(f"{self.path} holds no frame that can be decoded.")
        if decoded < count:
            warnings.warn(
                f"{self.path} holds {count} frames, of which {decoded} decode. "
                "The others are left black, so that frames keep their numbers.",
                UvulaWarning,
                stacklevel=2,
            )

    def take(self, indices: Sequence[int]) -> Array:
        wanted, order = np.unique(np.asarray(indices, int), return_inverse=True)
        with open_container(self.path) as container:
            block = _GreyBlock(container, len(wanted), *self.shape[1:])
            frames = self._decode(container)
            index, frame = -1, None
            for place, target in enumerate(wanted.tolist()):
                key = self._key_before(target)
                if key is not None and index < target and key > self.stamps[index + 1]:
                    # A key frame lies ahead, so the frames up to it need no decoding.
                    frames = self._decode_from(container, key)
                while index < target:
                    index, frame = next(frames, (self.shape[0], None))
                if frame is not None and index == target:
                    block.put(place, frame)
            return block.finish(self.limited_range)[order]

    def _key_before(self, index: int) -> int | None:
        if self.keys is None:
            return None
        return int(self.keys[np.searchsorted(self.keys, self.stamps[index], "right") - 1])

    def _decode_from(
        self, container: InputContainer, key: int
    ) -> Iterator[tuple[int, av.VideoFrame]]:
        """Frames from this key frame or an earlier one. Some containers seek past their mark."""
        earlier_key = self._key_before(max(self._numbers[key] - 1, 0)) or 0
        for stamp in (key, earlier_key):
            container.seek(stamp, stream=container.streams.video[0])
            frames = self._decode(container)
            first = next(frames, None)
            if first and first[1].key_frame and first[0] <= self._numbers[key]:
                yield first
                yield from frames
                return
        with open_container(self.path) as rewound:
            yield from self._decode(rewound)

    @cached_property
    def _numbers(self) -> dict[int | None, int]:
        """Each frame's number, by its stamp."""
        return {stamp: index for index, stamp in enumerate(self.stamps.tolist())}

    def _decode(self, container: InputContainer) -> Iterator[tuple[int, av.VideoFrame]]:
        """Frames with their numbers, passing over any that are damaged or built on such a one.

        FFmpeg patches damage from whichever frame it decoded before, so those would be neither
        true nor the same at each reading.
        """
        numbers, is_patched = self._numbers, False
        for counted, frame in enumerate(self._whole_frames(container)):
            index = counted if self.keys is None else numbers.get(frame.pts, len(numbers))
            is_patched = frame.is_corrupt or (
                is_patched and self.is_chained and not frame.key_frame
            )
            if index < len(numbers) and not is_patched:
                yield index, frame

    def _whole_frames(self, container: InputContainer) -> Iterator[av.VideoFrame]:
        """Without those from a packet that fails to decode until the next key frame."""
        stream = container.streams.video[0]
        codec = stream.codec_context
        if not codec.is_open:
            codec.thread_count = 1  # Frames this small decode slower on several threads.
            # JPEG's decoder reports damage in no other way.
            codec.options = {"err_detect": "explode"} if codec.name == "mjpeg" else {}
        is_broken, lost = False, set()
        for packet in packets(container, stream):
            if packet.pts is None:
                packet.pts = packet.dts
            try:
                frames = codec.decode(packet)
                is_broken = is_broken and not packet.is_keyframe
            except av.FFmpegError:
                frames, is_broken = [], self.is_chained
                if self.keys is None and packet.size and not packet.is_corrupt:
                    raise UvulaError(
                        f"{self.path} is damaged, and has no timestamps to place the later frames "
                        "by. Find a whole copy."
                    ) from None
            if is_broken and packet.size:
                lost.add(packet.pts)
            yield from (frame for frame in frames if frame.pts not in lost)


class _GreyBlock:
    """Copies out each frame's luma or green, which is far cheaper than a conversion to grey."""

    def __init__(self, container: InputContainer, count: int, rows: int, columns: int) -> None:
        stored = container.streams.video[0].codec_context.format
        self.is_deep = stored is not None and stored.components[0].bits > 8
        self.frames = np.zeros((count, rows, columns), np.uint16 if self.is_deep else np.uint8)
        self.shape = rows, columns

    def put(self, index: int, frame: av.VideoFrame) -> bool:
        """False for a frame of another size, which is left black."""
        if (frame.height, frame.width) != self.shape:
            return False
        name = frame.format.name
        if name in _LUMA_FIRST:
            grey = _luma(frame)
        elif name in ("bgr24", "rgb24"):
            grey = frame.to_ndarray()[..., 1]
        elif name == "pal8":
            colours, palette = frame.to_ndarray()
            grey = palette[:, 2].take(colours)  # The palette is ARGB.
        else:
            grey = frame.to_ndarray(format="gray16le" if self.is_deep else "gray")
        self.frames[index] = grey
        return True

    def finish(self, limited_range: bool) -> Array:
        if not limited_range:
            return self.frames
        stretched = bytearray(self.frames).translate(_FULL_RANGE)
        return np.frombuffer(stretched, np.uint8).reshape(self.frames.shape)
