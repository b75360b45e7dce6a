"""The recording, enlarged, with its contours, its sound and the current phone."""

from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np
import xarray as xr

from uvula.data.audio import Audio
from uvula.data.recording import Progress, Recording
from uvula.data.textgrid import TextGrid
from uvula.data.tracks import layout_of, shapes_of
from uvula.errors import UvulaError
from uvula.io.files import PathLike, check_output
from uvula.io.recordings.video_writer import write_video
from uvula.measure.belonging import check_tracks_fit
from uvula.measure.intervals import audio_times, labels_at
from uvula.plot.overlay import flag_note
from uvula.plot.sound import own_sound
from uvula.plot.style import contour_colours, grey_range
from uvula.shape.arrays import Array

USUAL_SIDE, LARGEST_SIDE = 350, 4096
VIDEO_BLACK, VIDEO_WHITE = 16, 235
SUBPIXEL_BITS = 4


def render_video(
    recording: Recording,
    tracks: xr.Dataset,
    path: PathLike,
    *,
    audio: Audio | None = None,
    textgrid: TextGrid | None = None,
    tier: str | None = None,
    audio_offset_s: float = 0.0,
    scale: int | None = None,
    progress: Progress | None = None,
) -> None:
    """Write an MP4, MOV or MKV in which every frame keeps its time.

    `audio` replaces the recording's own sound, and starts when that would. `scale` is how many
    times to enlarge; by default the picture is about 350 pixels wide.
    """
    check_output(path, recording.path)
    check_tracks_fit(tracks, recording)
    side = max(recording.image_shape)
    scale = max(1, round(USUAL_SIDE / side)) if scale is None else scale
    if not 1 <= scale <= max(1, LARGEST_SIDE // side):
        raise UvulaError(f"--scale must be from 1 to {max(1, LARGEST_SIDE // side)}, not {scale}.")
    heard_s = audio_times(tracks, audio_offset_s)
    phones = labels_at(textgrid.tier(tier), heard_s) if textgrid else [""] * len(heard_s)
    if audio is None and recording.path:
        audio = own_sound(recording.path)
    # The video starts with its first frame, wherever that lies in the sound.
    sound = audio and Audio(audio.samples, audio.rate_hz, -heard_s[0])
    fps = 1 / np.median(np.diff(heard_s)) if len(heard_s) > 1 else recording.fps or 1.0

    def frames() -> Iterator[tuple[Array, float]]:
        painter, flags = _Painter(recording, tracks, scale), tracks.flag.values.tolist()
        for place, (image, shape) in enumerate(_tracked_frames(recording, tracks)):
            picture = painter.paint(image, shape, phones[place], flag_note(flags[place]))
            yield picture, heard_s[place] - heard_s[0]
            if progress:
                progress(place + 1, len(heard_s))

    write_video(frames(), path, fps=float(fps), audio=sound, pixel_format="yuv420p", crf=23)


def _tracked_frames(recording: Recording, tracks: xr.Dataset) -> Iterator[tuple[Array, Array]]:
    """Each tracked frame in video's range of grey, with its shape."""
    numbers, done = tracks.frame.values, 0
    spread = np.linspace(0, len(numbers) - 1, 8, dtype=int)
    black, white = grey_range(recording.take(numbers[spread].tolist()))
    for block, _ in recording.blocks():
        places = slice(*np.searchsorted(numbers, [done, done + len(block)]))
        shares = (block[numbers[places] - done].astype(np.float32) - black) / (white - black)
        grey = VIDEO_BLACK + np.nan_to_num(shares).clip(0, 1) * (VIDEO_WHITE - VIDEO_BLACK)
        yield from zip(grey.astype(np.uint8), shapes_of(tracks.isel(frame=places)), strict=True)
        done += len(block)
        if done > numbers[-1]:
            return


class _Painter:
    """Draws straight onto the encoder's planes, since converting from RGB costs more than it."""

    def __init__(self, recording: Recording, tracks: xr.Dataset, scale: int) -> None:
        self.scale = scale
        self.rows, self.columns = (side * scale for side in recording.image_shape)
        self.thickness = max(1, round(self.columns / USUAL_SIDE))
        layout = layout_of(tracks)
        self.contours = [
            (layout.slices[name], _as_yuv(colour))
            for name, colour in contour_colours(layout).items()
        ]

    def paint(self, image: Array, shape: Array, phone: str, note: str) -> Array:
        rows, columns = self.rows + self.rows % 2, self.columns + self.columns % 2
        picture = np.full((rows * 3 // 2, columns), 128, np.uint8)
        luma, (blue, red) = picture[:rows], picture[rows:].reshape(2, rows // 2, columns // 2)
        luma[: self.rows, : self.columns] = cv2.resize(image, (self.columns, self.rows))
        # Points name pixel centres, so enlarging moves their origin by half a pixel.
        fixed = ((shape + 0.5) * self.scale - 0.5) * 2**SUBPIXEL_BITS
        for points, colour in self.contours:
            if np.isfinite(fixed[points]).all():
                curve = [fixed[points].round().astype(np.int32)]
                for plane, value, halved in zip((luma, blue, red), colour, (0, 1, 1), strict=True):
                    bits = SUBPIXEL_BITS + halved
                    cv2.polylines(plane, curve, False, value, self.thickness, cv2.LINE_AA, bits)
        for text, height, corner in ((phone, rows // 10, 1), (note, rows // 20, -1)):
            if text.strip():
                stamp = _lettering(text, max(height, 8))[:rows, :columns]
                luma[::corner, ::corner][: len(stamp), : stamp.shape[1]] = stamp[::corner, ::corner]
        return picture


def _as_yuv(colour: str) -> tuple[int, ...]:
    square = np.tile(np.frombuffer(bytes.fromhex(colour[1:]), np.uint8), (2, 2, 1))
    return tuple(cv2.cvtColor(square, cv2.COLOR_RGB2YUV_I420).ravel()[3:].tolist())


@lru_cache(256)
def _lettering(text: str, height: int) -> Array:
    """White on black, in the font that comes with matplotlib, which has the IPA."""
    from matplotlib import get_data_path
    from PIL import Image, ImageDraw, ImageFont

    font = ImageFont.truetype(Path(get_data_path(), "fonts/ttf/DejaVuSans.ttf"), height)
    line, margin = " ".join(text.split())[:40], height // 4
    size = round(font.getlength(line)) + 2 * margin, height + 2 * margin
    stamp = Image.new("L", size, VIDEO_BLACK)
    ImageDraw.Draw(stamp).text((margin, margin // 2), line, VIDEO_WHITE, font)
    return np.asarray(stamp)
