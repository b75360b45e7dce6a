"""What the page shows of a recording, as plain data. All times are on the frames' clock."""

import io
import os
import wave
from typing import Any

import numpy as np

import uvula
from uvula.api.road import ModelIdentity
from uvula.api.tables import Tables
from uvula.data.tracks import Flag, layout_of, shapes_of
from uvula.errors import UvulaError
from uvula.measure.spectrogram import spectrogram
from uvula.measure.variables import VARIABLES
from uvula.plot.style import contour_colours
from uvula.shape.arrays import Array
from uvula.studio.corrections import tag_of
from uvula.studio.session import Session

CHUNK_PIXELS = 2**17
"""Small enough to cross a slow tunnel quickly."""
HEADROOM = 1.5
"""Frames are sent with room above the usual white, for the page's contrast control."""
MIN_CHUNK_FRAMES = 4
PAGE_FRAMES = 1024
"""How many frames' tract variables are measured at once: a few screens of the timeline."""
UNTIMED_FPS = 10.0
"""The speed at which a recording without timing is played. No measure uses it."""
MAX_SPECTROGRAM_COLUMNS = 2000
"""About the width of a large screen."""


def status(session: Session) -> dict[str, Any]:
    """The versions of what the page shows."""
    entry, name = session.entry, session.corrections.labels.name
    if entry.given_labels:
        name += f", over {entry.given_labels.name}"
    elif entry.unused_labels:
        name += f"; {entry.unused_labels.name} is not used without --use-labels"
    return {"tracks": session.version, "labels": str(session.corrections.stamp), "labelsName": name}


def metadata(session: Session) -> dict[str, Any]:
    """Everything about a recording that is small, or has only one number per frame."""
    tracks, problems = session.predicted, list(session.problems)
    layout, time_s = layout_of(tracks), tracks.time_s.values.astype(float)
    timed = bool(np.isfinite(time_s).all() and (np.diff(time_s) > 0).all())
    start_s = _sound_start_s(session)
    has_audio, tiers, phone_tier = False, [], None
    try:
        has_audio = timed and session.audio is not None
        if timed and (textgrid := session.textgrid) and textgrid.tiers:
            tiers = [_shifted_tier(tier, start_s) for tier in textgrid.tiers]
            phone_tier = textgrid.tiers.index(textgrid.tier(session.entry.tier))
    except UvulaError as error:
        problems.append(str(error))
    if not os.access(folder := session.corrections.path.parent, os.W_OK):
        problems.append(
            f"{folder} is read-only, so corrections cannot be saved beside the recording. "
            "Copy or link the recording into a folder of your own."
        )
    colours, identity = contour_colours(layout), ModelIdentity.of_tracks(tracks)
    if not session.given.is_empty:
        tracks = uvula.with_corrections(tracks, session.given)
    return {
        "version": session.version,
        "size": session.recording.image_shape[::-1],
        "chunkFrames": _chunk_frames(session),
        "pageFrames": PAGE_FRAMES,
        "headroom": HEADROOM,
        "pixelMm": float(tracks.attrs.get("pixel_mm", 0)),
        "contours": [
            {"name": name, "start": at.start, "stop": at.stop, "colour": colours[name]}
            for name, at in layout.slices.items()
        ],
        "articulators": layout.articulators,
        "timed": timed,
        "times": time_s if timed else np.arange(len(time_s)) / UNTIMED_FPS,
        "quality": tracks.quality.values.astype(np.float32),
        "flags": tracks.flag.values.astype(np.uint8),
        "flagNames": [flag.name.lower() for flag in Flag],
        "soundStart": start_s if has_audio else None,
        "tiers": tiers,
        "phoneTier": phone_tier,
        "variables": VARIABLES,
        "adapted": bool(identity and identity.adapted_to_frames),
        "problems": problems,
    }


def chunk(session: Session, number: int) -> dict[str, Array]:
    """Pixels and predictions travel together, so that they cannot get out of step."""
    size = _chunk_frames(session)
    frames = range(session.recording.n_frames)[number * size : (number + 1) * size]
    black, white = session.greys
    greys = (session.recording.take(frames) - np.float32(black)) / (HEADROOM * (white - black))
    return {
        "pixels": as_bytes(greys),
        "shapes": shapes_of(session.uncorrected(frames)).astype(np.float32),
    }


def corrections(session: Session) -> dict[str, Any]:
    """Each corrected frame's drawing in the tracks' own points, which are NaN where not drawn."""
    labels, stamp = session.corrections.labels, session.corrections.stamp
    frames = sorted({*labels.frames, *labels.unusable})
    return {
        "stamp": str(stamp),
        "frames": frames,
        "tags": [tag_of(labels, frame) for frame in frames],
        "unusable": sorted(labels.unusable),
        "shapes": np.array([session.drawing(frame) for frame in frames], np.float32),
    }


def variables(session: Session, page: int) -> dict[str, Array]:
    """A page at a time, so that a long recording opens as fast as a short one."""
    tracks = session.corrected(page * PAGE_FRAMES, (page + 1) * PAGE_FRAMES)
    table = Tables(tracks, reference=session.reference()).frames
    return {name: table[name].to_numpy(np.float32) for name in VARIABLES}


def spectrum(session: Session, start: float, end: float, columns: int) -> dict[str, Any]:
    shift = _sound_start_s(session)
    found = spectrogram(
        _audio(session),
        start_s=start - shift,
        end_s=end - shift,
        max_columns=min(columns, MAX_SPECTROGRAM_COLUMNS),
    )
    size = found.level.shape[::-1]
    return {"levels": as_bytes(found.level[::-1]), "size": size, "topHz": found.top_hz}


def sound(session: Session) -> bytes:
    """As WAV, which every browser plays."""
    audio, buffer = _audio(session), io.BytesIO()
    with wave.open(buffer, "wb") as file:
        file.setnchannels(1)
        file.setsampwidth(2)
        file.setframerate(audio.rate_hz)
        file.writeframes(
            (audio.samples.clip(-1, 1) * np.iinfo(np.int16).max).astype(np.int16).tobytes()
        )
    return buffer.getvalue()


def as_bytes(levels: Array) -> Array:
    """From 0 to 1, as 0 to 255."""
    return np.asarray(np.nan_to_num(levels).clip(0, 1) * 255 + 0.5, np.uint8)


def _shifted_tier(tier: uvula.Tier, shift_s: float) -> dict[str, Any]:
    intervals = [(start + shift_s, end + shift_s, label) for start, end, label in tier.intervals]
    return {"name": tier.name, "intervals": intervals}


def _audio(session: Session) -> uvula.Audio:
    if session.audio is None:
        raise UvulaError(f"{session.entry.name} has no sound.")
    return session.audio


def _sound_start_s(session: Session) -> float:
    return float(session.predicted.attrs.get("audio_start_s", 0.0)) + session.entry.offset_s


def _chunk_frames(session: Session) -> int:
    rows, columns = session.recording.image_shape
    return max(MIN_CHUNK_FRAMES, CHUNK_PIXELS // (rows * columns))
