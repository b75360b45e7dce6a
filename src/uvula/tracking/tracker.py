"""The default tracker: it finds the tract, traces it, and holds the result to anatomy."""

from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import cv2
import numpy as np
import xarray as xr

from uvula.data.layout import VOCAL_TRACT, Layout
from uvula.data.recording import Progress, Recording
from uvula.data.tracks import Flag, make_tracks
from uvula.errors import UvulaError
from uvula.shape.arrays import Array
from uvula.threads import map_in_threads, one_blas_thread
from uvula.tracking.anatomy import close_gaps, impose_anatomy
from uvula.tracking.finder import find_tract, follow_head
from uvula.tracking.footage import Footage, spread, stretches
from uvula.tracking.network import Network, Prediction
from uvula.tracking.timeline import bridge, smooth
from uvula.tracking.tracing import Traces, trace_stretch
from uvula.tracking.tuning import Tuning
from uvula.tracking.view import View, unpool

KEY_FRAMES = 80
SD_PER_ERROR = 1.6
"""Makes ±1.645 SD hold 90% of the labels of speakers that the network has not seen."""
WALL_DOUBT = np.where(np.equal(VOCAL_TRACT.articulators, "pharynx"), 1.6, 1).astype(np.float32)
"""The wall's labels are a template for each speaker, which the network takes for precision."""
DOUBTFUL_ERROR = 0.74
"""The mean expected error, in patch pixels, at which quality falls to 0.5."""
STRAYED = 4.5
"""How far the head may lie from its usual place, in patch pixels, before the view follows it."""
MAX_THREADS = 4
"""One thread decodes for them all, and each holds a stretch in memory."""


class _Part(NamedTuple):
    """The tracks of one stretch, in the recording's own pixels."""

    shapes: Array
    sd_px: Array
    quality: Array
    """0 for a bad frame"""
    time_s: Array


@dataclass(frozen=True)
class Tracker:
    """Tracks any speaker with no manual input."""

    layout: Layout
    finder: Network
    tracer: Network
    tunings: tuple[Tuning, ...]
    """Applied in turn to what the tracer sees."""
    provenance: dict[str, Any]
    """What it was trained on, and how."""

    def describe(self) -> dict[str, object]:
        contours = ", ".join(self.layout.slices)
        return {
            "method": "auto",
            "contours": contours,
            "points": len(self.layout),
            **self.provenance,
        }

    def track(
        self,
        recording: Recording,
        *,
        smooth_s: float = 0.0,
        key_frames: int = KEY_FRAMES,
        progress: Progress | None = None,
    ) -> xr.Dataset:
        """Track every frame. `uvula.track` describes the options."""
        if not 0 <= smooth_s <= 1:
            raise UvulaError(f"--smooth-s must be between 0 and 1 second, not {smooth_s}.")
        if key_frames < 48:
            raise UvulaError(f"--key-frames must be at least 48, not {key_frames}.")
        parts, done = [], 0
        track_stretch = partial(self._track_stretch, key_frames=key_frames)
        threads = min(cv2.getNumThreads(), MAX_THREADS)
        with one_blas_thread():
            for part in map_in_threads(track_stretch, stretches(recording), threads):
                if smooth_s and np.isnan(part.time_s).any():
                    raise UvulaError(
                        f"{recording.name} has no timing, which smoothing needs. Give --fps."
                    )
                parts.append(part)
                done += len(part.time_s)
                if progress:
                    progress(done, recording.n_frames)
        if not any(part.quality.any() for part in parts):
            raise no_tract(recording)
        shapes, sd_px, quality, time_s = map(np.concatenate, zip(*parts, strict=True))
        del parts

        good = quality > 0
        if smooth_s:
            shapes[~good] = 0
            shapes = smooth(shapes, time_s, good, smooth_s)
        bridge(shapes, good)
        # A bridged frame could hold any of the recording's postures.
        sample = spread(np.flatnonzero(good), 512)
        sd_px[~good] = np.hypot(
            sd_px[sample].mean(0), np.linalg.norm(shapes[sample].std(0), axis=1)
        )
        impose_anatomy(shapes, self.layout, good)
        return make_tracks(
            shapes,
            self.layout,
            recording,
            time_s=time_s,
            sd_px=sd_px,
            quality=quality,
            flag=np.select([~good, quality < 0.5], [Flag.BAD_FRAME, Flag.DOUBTFUL], Flag.OK),
            settings={
                "method": "auto",
                "smooth_s": smooth_s,
                "key_frames": key_frames,
                "model": self.provenance,
            },
        )

    def find(self, footage: Footage) -> View | None:
        """The tracer's view of the tract in the footage, if it shows one."""
        usable = np.flatnonzero(~footage.blank)
        if not len(usable):
            return None
        return find_tract(footage.images(spread(usable, 5)), self.finder, self.tracer)

    def refine(self, patches: Array, seen: Prediction) -> Prediction:
        """From what the tracer has `seen` in these patches to this model's contours."""
        seen = seen._replace(shapes=seen.shapes.copy(), errors=seen.errors * WALL_DOUBT)
        close_gaps(seen.shapes, patches, VOCAL_TRACT)
        for tuning in self.tunings:
            seen = tuning(patches, seen)
        return seen

    def _track_stretch(self, stretch: tuple[Footage, Array], key_frames: int) -> _Part:
        footage, time_s = stretch
        view = self.find(footage)
        if view is None:
            traces = Traces.empty(len(footage.frames), len(self.layout))
            return _Part(traces.shapes, traces.errors, np.zeros(len(time_s)), time_s)
        traces = trace_stretch(footage, view, partial(self._trace, footage, view), key_frames)
        unsure = traces.errors.mean(1) / (DOUBTFUL_ERROR * view.scale)
        quality = np.tanh(traces.log_odds.clip(0) / 2) / (1 + unsure**4)
        sd_px = traces.errors * np.float32(SD_PER_ERROR * footage.factor)
        shapes = unpool(traces.shapes, footage.factor)
        return _Part(shapes, sd_px, np.where(traces.good, quality, 0), time_s)

    def _trace(self, footage: Footage, view: View, frames: Array) -> Traces:
        traces = Traces.empty(len(frames), len(self.layout))
        for first in range(0, len(frames), 256):
            images = footage.images(frames[first : first + 256])
            rows = first + np.arange(len(images))
            strayed = self._trace_into(traces, rows, images, view)
            # Frames after a move of the head mostly share one new view.
            while len(strayed):
                moved, odds = follow_head(images[strayed[:1]], view, self.finder, self.tracer)
                if odds > 0:
                    still = self._trace_into(traces, rows[strayed[:8]], images[strayed[:8]], moved)
                    strayed = np.concatenate([strayed[still[still > 0]], strayed[8:]])
                else:
                    strayed = strayed[1:]
        return traces

    def _trace_into(self, traces: Traces, rows: Array, images: Array, view: View) -> Array:
        """Keeps each trace that is no worse than before. Returns the images that stray."""
        patches = view.cut(images, self.tracer.size)
        seen = self.tracer(patches)
        drift = np.linalg.norm((seen.shapes - self.tracer.standard).mean(1), axis=1)
        seen = self.refine(patches, seen)
        kept = seen.log_odds > traces.log_odds[rows].clip(max=0)
        traces.shapes[rows[kept]] = view.to_image(seen.shapes[kept])
        traces.errors[rows[kept]] = seen.errors[kept] * view.scale
        traces.log_odds[rows[kept]] = seen.log_odds[kept]
        return np.flatnonzero((drift > STRAYED) | (seen.log_odds < 0))


def no_tract(recording: Recording) -> UvulaError:
    return UvulaError(
        f"Found no vocal tract in {recording.name}. "
        "It must be a midsagittal MRI that shows the tract from the lips to the pharynx."
    )
