"""A simulated real-time MRI recording of speech, whose contours are known exactly."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import xarray as xr

from uvula.data.audio import Audio
from uvula.data.labels import Labels
from uvula.data.layout import VOCAL_TRACT
from uvula.data.recording import Recording
from uvula.data.textgrid import TextGrid
from uvula.data.tracks import make_tracks, shapes_of
from uvula.simulate.head import random_head, tract_shape
from uvula.simulate.scanner import random_scanner
from uvula.simulate.utterance import gestures_at, plan_utterance, synthesise


@dataclass(frozen=True)
class SimulatedSpeech:
    recording: Recording
    tracks: xr.Dataset
    """The true contours, in the layout `VOCAL_TRACT`."""
    textgrid: TextGrid
    """With the tiers `words` and `phones`."""
    audio: Audio

    def labels(self, frames: Iterable[int]) -> Labels:
        """The true contours of these frames."""
        shapes = shapes_of(self.tracks).astype(float)
        return Labels({int(frame): VOCAL_TRACT.split(shapes[frame]) for frame in sorted(frames)})


def simulate_speech(
    n_frames: int = 120,
    *,
    seed: int = 0,
    size_px: int = 68,
    pixel_mm: float = 2.94,
    fps: float = 23.18,
) -> SimulatedSpeech:
    """A made-up speaker, facing left, who says "pata kima nuka, mapi taku nita" over and over.

    The seed sets the anatomy, the timing and the noise. The head needs a field of view
    (`size_px` times `pixel_mm`) of about 200 mm.
    """
    anatomy, timing, noise = np.random.default_rng(seed).spawn(3)
    head = random_head(anatomy)
    pitch_hz = anatomy.uniform(100, 220)
    scanner = random_scanner(size_px, pixel_mm, anatomy)
    textgrid = plan_utterance(n_frames / fps, timing)
    phones = textgrid.tier("phones")
    time_s = np.arange(n_frames) / fps

    frames = np.empty((n_frames, size_px, size_px), np.uint8)
    shapes = np.empty((n_frames, len(VOCAL_TRACT), 2))
    for index, gestures in enumerate(gestures_at(phones, time_s)):
        controls = head.pose(gestures)
        shapes[index] = tract_shape(controls)
        frames[index] = scanner.scan(shapes[index], controls, noise)

    recording = Recording.from_array(frames, pixel_mm=pixel_mm, fps=fps)
    tracks = make_tracks(
        scanner.to_pixels(shapes),
        VOCAL_TRACT,
        recording,
        time_s=time_s,
        sd_px=np.zeros(shapes.shape[:2]),
        quality=np.ones(n_frames),
        flag=np.zeros(n_frames),
        settings={"method": "simulated", "seed": seed},
    )
    return SimulatedSpeech(recording, tracks, textgrid, synthesise(phones, pitch_hz))
