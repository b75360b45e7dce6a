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
from uvula.simulate.anatomy import random_head
from uvula.simulate.contrast import USUAL_CONTRAST
from uvula.simulate.scanner import Scanner
from uvula.simulate.speaker import Speaker
from uvula.simulate.utterance import plan_utterance, postures_at, synthesise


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
    rng = np.random.default_rng(seed)
    speaker = Speaker(
        random_head(rng, variety=0.7),
        USUAL_CONTRAST,
        seed,
        tilt=rng.normal(0, 0.05),
        shift_mm=(rng.normal(-5, 3), rng.normal(0, 3)),
    )
    return record_speech(speaker, Scanner(size_px, pixel_mm, seed), n_frames, fps)


def record_speech(speaker: Speaker, scanner: Scanner, n_frames: int, fps: float) -> SimulatedSpeech:
    """The same words from this speaker in this scanner. The speaker's seed sets the timing."""
    voice, timing, noise = np.random.default_rng(speaker.seed).spawn(3)
    textgrid = plan_utterance(n_frames / fps, timing)
    phones = textgrid.tier("phones")
    time_s = np.arange(n_frames) / fps
    scanned = [speaker.frame([posture], scanner, noise) for posture in postures_at(phones, time_s)]
    frames, shapes = map(np.array, zip(*scanned, strict=True))

    recording = Recording.from_array(frames, pixel_mm=scanner.pixel_mm, fps=fps)
    tracks = make_tracks(
        shapes,
        VOCAL_TRACT,
        recording,
        time_s=time_s,
        sd_px=np.zeros(shapes.shape[:2]),
        quality=np.ones(n_frames),
        flag=np.zeros(n_frames),
        settings={"method": "simulated", "seed": int(speaker.seed)},
    )
    return SimulatedSpeech(recording, tracks, textgrid, synthesise(phones, voice.uniform(100, 220)))
