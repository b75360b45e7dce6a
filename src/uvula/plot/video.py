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
from uvula.data.tracks import Flag, layout_of, shapes_of
from uvula.errors import UvulaError
from uvula.io.files import PathLike, check_output
from uvula.io.recordings.audio import own_audio
from uvula.io.recordings.video_writer import write_video
from uvula.measure.belonging import check_tracks_fit
from uvula.measure.intervals import audio_times, labels_at
from uvula.plot.contact_sheet import flag_in_words
from uvula.plot.style import contour_colours, grey_range
from uvula.shape.arrays import Array

# Levels of 8-bit video, from ITU-R BT.601.
VIDEO_BLACK = 16
VIDEO_WHITE = 235
NO_COLOUR = 128

QUALITY_CRF = 23  # The default of the encoder, x264.
SUBPIXEL_BITS = 4  # OpenCV takes whole numbers, so points are given in sixteenths of a pixel.
LARGEST_SIDE_PX = 4096

# Sizes and limits, all chosen by eye.
USUAL_SIDE_PX = 350
SAMPLED_FRAMES = 8  # To choose black and white from.
PHONE_LINES = 10  # So many lines of the phone's letters would fill the picture.
FLAG_LINES = 20
SMALLEST_LETTER_PX = 8
MAX_LETTERS = 40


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
    """Write a video of the recording with its contours and its sound.

    Every frame keeps its own time, so the sound stays in step where frames were dropped.

    Parameters
    ----------
    recording
        From `read_recording`.
    tracks
        Of that recording.
    path
        An .mp4, .mov or .mkv file.
    audio
        Replaces the recording's own sound, and starts when that would.
    textgrid
        Adds the current phone at the top left.
    tier, audio_offset_s
        As in `measure_intervals`.
    scale
        How many times to enlarge. By default to about 350 pixels.
    progress
        Called with the frames done and the frames expected.

    Examples
    --------
    >>> recording = uvula.read_recording("demo/speech.mp4")
    >>> uvula.render_video(recording, uvula.read_tracks("demo/tracks.nc"), "overlay.mp4")
    """
    check_output(path, recording.path)
    check_tracks_fit(tracks, recording)
    painter = _Painter(recording, tracks, _checked_scale(scale, max(recording.image_shape)))
    time_s = audio_times(tracks, audio_offset_s)
    phones = labels_at(textgrid.tier(tier), time_s) if textgrid else [""] * len(time_s)
    flags, flag_words = tracks.flag.values.tolist(), {flag: flag_in_words(flag) for flag in Flag}
    if audio is None and recording.path:
        audio = own_audio(recording.path)
    if audio is not None:
        # The video starts with its first frame, wherever that lies in the sound.
        audio = Audio(audio.samples, audio.rate_hz, start_s=-time_s[0])
    fps = recording.fps or 1.0
    if len(time_s) > 1:
        fps = float(1 / np.median(np.diff(time_s)))

    def pictures() -> Iterator[tuple[Array, float]]:
        done = 0
        for images, shapes in _tracked_blocks(recording, tracks):
            for picture in painter.paint(images, shapes):
                painter.add_captions(picture, phones[done], flag_words[flags[done]])
                yield picture, time_s[done] - time_s[0]
                done += 1
            if progress:
                progress(done, len(time_s))

    write_video(pictures(), path, fps=fps, audio=audio, pixel_format="yuv420p", crf=QUALITY_CRF)


def _checked_scale(scale: int | None, side_px: int) -> int:
    largest = max(1, LARGEST_SIDE_PX // side_px)
    if scale is None:
        return max(1, round(USUAL_SIDE_PX / side_px))
    if not 1 <= scale <= largest:
        raise UvulaError(f"--scale must be from 1 to {largest}, not {scale}.")
    return scale


def _tracked_blocks(recording: Recording, tracks: xr.Dataset) -> Iterator[tuple[Array, Array]]:
    """Some tracked frames at a time, in video's levels of grey, with their shapes."""
    numbers, first = tracks.frame.values, 0
    evenly_spaced = np.linspace(0, len(numbers) - 1, SAMPLED_FRAMES, dtype=int)
    black, white = grey_range(recording.take(numbers[evenly_spaced].tolist()))
    for block, _ in recording.blocks():
        rows = slice(*np.searchsorted(numbers, [first, first + len(block)]))
        if rows.start < rows.stop:
            images = _video_levels(block[numbers[rows] - first], black, white)
            yield images, shapes_of(tracks.isel(frame=rows))
        first += len(block)
        if first > numbers[-1]:
            return


def _video_levels(images: Array, black: float, white: float) -> Array:
    if images.dtype == np.uint8:  # It is faster to convert each possible value once.
        table = _video_levels(np.arange(256), black, white)
        return cv2.LUT(images.reshape(len(images), -1), table).reshape(images.shape)
    brightness = np.nan_to_num((images.astype(np.float32) - black) / (white - black)).clip(0, 1)
    levels: Array = VIDEO_BLACK + brightness * (VIDEO_WHITE - VIDEO_BLACK)
    return levels.astype(np.uint8)


class _Painter:
    """Draws pictures as the encoder takes them. Converting from RGB would cost more than encoding.

    That format is YUV 4:2:0: the rows of brightness (luma), followed by two planes of colour
    (chroma) of half the width and half the height.
    """

    def __init__(self, recording: Recording, tracks: xr.Dataset, scale: int) -> None:
        self.scale = scale
        self.image_rows, self.image_columns = (side * scale for side in recording.image_shape)
        # The format needs an even size.
        self.rows = self.image_rows + self.image_rows % 2
        self.columns = self.image_columns + self.image_columns % 2
        self.line_px = max(1, round(self.image_columns / USUAL_SIDE_PX))
        layout = layout_of(tracks)
        self.contours = [layout.slices[name] for name in contour_colours(layout)]
        self.colours = [_as_yuv(colour) for colour in contour_colours(layout).values()]

    def paint(self, images: Array, shapes: Array) -> Iterator[Array]:
        """Each image, enlarged, with the contours of its shape (points, 2)."""
        # Points name pixel centres, so enlarging moves their origin by half a pixel.
        subpixels = ((shapes + 0.5) * self.scale - 0.5) * 2**SUBPIXEL_BITS
        is_whole = np.transpose([np.isfinite(shapes[:, own]).all((1, 2)) for own in self.contours])
        subpixels = np.nan_to_num(subpixels).round().astype(np.int32)
        for image, shape, drawn in zip(images, subpixels, is_whole, strict=True):
            picture = np.full((self.rows * 3 // 2, self.columns), NO_COLOUR, np.uint8)
            enlarged = picture[: self.image_rows, : self.image_columns]
            cv2.resize(image, (self.image_columns, self.image_rows), dst=enlarged)
            for contour in np.flatnonzero(drawn):
                self._draw_line(picture, shape[self.contours[contour]], self.colours[contour])
            yield picture

    def _draw_line(self, picture: Array, subpixels: Array, colour: tuple[int, ...]) -> None:
        luma = picture[: self.rows]
        blue, red = picture[self.rows :].reshape(2, self.rows // 2, self.columns // 2)
        # One more bit after the point halves the coordinates, for the smaller planes.
        planes = (luma, SUBPIXEL_BITS), (blue, SUBPIXEL_BITS + 1), (red, SUBPIXEL_BITS + 1)
        for (plane, bits), level in zip(planes, colour, strict=True):
            cv2.polylines(plane, [subpixels], False, level, self.line_px, cv2.LINE_AA, bits)

    def add_captions(self, picture: Array, phone: str, flag: str) -> None:
        """The phone at the top left, and the flag at the bottom right."""
        luma = picture[: self.rows]
        if phone.strip():
            caption = _caption(phone, self.rows // PHONE_LINES)[: self.rows, : self.columns]
            luma[: caption.shape[0], : caption.shape[1]] = caption
        if flag:
            caption = _caption(flag, self.rows // FLAG_LINES)[: self.rows, : self.columns]
            luma[-caption.shape[0] :, -caption.shape[1] :] = caption


def _as_yuv(colour: str) -> tuple[int, ...]:
    """The luma and the two chromas of a colour such as "#E69F00"."""
    square = np.full((2, 2, 3), list(bytes.fromhex(colour[1:])), np.uint8)
    *_, luma, blue, red = cv2.cvtColor(square, cv2.COLOR_RGB2YUV_I420).ravel()
    return int(luma), int(blue), int(red)


@lru_cache(256)
def _caption(text: str, height_px: int) -> Array:
    """White on black, in the font that comes with Matplotlib, which has the IPA."""
    from matplotlib import get_data_path
    from PIL import Image, ImageDraw, ImageFont

    height_px = max(height_px, SMALLEST_LETTER_PX)
    font = ImageFont.truetype(Path(get_data_path(), "fonts/ttf/DejaVuSans.ttf"), height_px)
    line, margin_px = " ".join(text.split())[:MAX_LETTERS], height_px // 4
    size = round(font.getlength(line)) + 2 * margin_px, height_px + 2 * margin_px
    caption = Image.new("L", size, VIDEO_BLACK)
    ImageDraw.Draw(caption).text((margin_px, margin_px // 2), line, VIDEO_WHITE, font)
    return np.asarray(caption)
