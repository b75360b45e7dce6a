"""Frames and sound as H.264 and AAC, which browsers and slide programs play."""

from collections.abc import Iterable
from fractions import Fraction

import av
import numpy as np
from av.audio.stream import AudioStream

from uvula.data.audio import Audio
from uvula.io.files import PathLike, check_output, replacing
from uvula.shape.arrays import Array

VIDEO_SUFFIXES = (".mp4", ".mov", ".mkv")
TICK_S = Fraction(1, 90_000)
"""MPEG's usual clock."""
AAC_RATES_HZ = (16_000, 22_050, 24_000, 32_000, 44_100, 48_000)
"""Those that AAC allows and players accept. The nearest to the sound's own is used."""
SOUND_STEP_S = 1.0
"""Sound is written between the frames in pieces of this length, so that players can stream it."""


def write_video(
    frames: Iterable[tuple[Array, float]],
    path: PathLike,
    *,
    fps: float,
    audio: Audio | None = None,
    pixel_format: str = "gray",
    crf: int = 18,
) -> None:
    """Encode pairs of an 8-bit frame and its time in seconds, holding one at a time.

    `pixel_format` is FFmpeg's name for the arrays' layout, such as "rgb24" or "yuv420p". Frames
    need an even width and height. A lower `crf` is more faithful, and 0 is lossless.
    """
    check_output(path, suffixes=VIDEO_SUFFIXES)
    with replacing(path) as partial, av.open(str(partial.absolute()), "w") as container:
        options = {"preset": "ultrafast", "crf": str(crf)}
        rate = Fraction(fps).limit_denominator(1001)  # As in television's 30000/1001.
        video = container.add_stream("libx264", rate, options, time_base=TICK_S)
        assert isinstance(video, av.VideoStream)
        codec = video.codec_context
        codec.pix_fmt, codec.thread_type = "yuv420p", "FRAME"
        sound = None
        if audio is not None and len(audio.samples):
            rate_hz = min(AAC_RATES_HZ, key=lambda allowed: abs(allowed - audio.rate_hz))
            stream = container.add_stream("aac", rate_hz, {"aac_coder": "fast"}, layout="mono")
            sound = _Soundtrack(stream, audio)
        end_s = 0.0
        for count, (pixels, time_s) in enumerate(frames):
            frame = av.VideoFrame.from_numpy_buffer(np.ascontiguousarray(pixels), pixel_format)
            if count == 0:
                codec.width, codec.height = frame.width, frame.height
            frame.pts, frame.time_base = round(time_s / TICK_S), TICK_S
            container.mux(video.encode(frame))
            end_s = time_s + 1 / fps
            if sound and end_s > sound.written_s + SOUND_STEP_S:
                container.mux(sound.encode_until(end_s))
        container.mux(video.encode())
        if sound:
            container.mux(sound.encode_until(end_s) + sound.stream.encode())


class _Soundtrack:
    """Sound from time 0, padded with silence, so that no player has an offset to honour."""

    def __init__(self, stream: AudioStream, audio: Audio) -> None:
        self.stream, self.audio, self.written = stream, audio, 0

    @property
    def written_s(self) -> float:
        return self.written / self.audio.rate_hz

    def encode_until(self, end_s: float) -> list[av.Packet[AudioStream]]:
        samples, rate_hz = self.audio.samples, self.audio.rate_hz
        delay = round(self.audio.start_s * rate_hz)
        wanted = np.arange(self.written, round(end_s * rate_hz)) - delay
        if not len(wanted):
            return []
        is_recorded = (wanted >= 0) & (wanted < len(samples))
        heard = np.where(is_recorded, samples.take(wanted, mode="clip"), 0)
        frame = av.AudioFrame.from_ndarray(heard[None].astype(np.float32), "fltp", "mono")
        frame.sample_rate, frame.pts, frame.time_base = rate_hz, self.written, Fraction(1, rate_hz)
        self.written += len(wanted)
        return self.stream.encode(frame)
