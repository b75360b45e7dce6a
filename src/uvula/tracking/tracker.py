"""The default tracker: it finds the tract, traces every frame, and holds the result to anatomy."""

from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import cv2
import numpy as np
import xarray as xr

from uvula.compiled import kernel
from uvula.data.layout import Layout
from uvula.data.recording import Progress, Recording
from uvula.data.tracks import CONFIDENT, Flag, make_tracks
from uvula.errors import UvulaError
from uvula.shape.arrays import Array
from uvula.threads import map_in_threads, one_blas_thread
from uvula.tracking.anatomy import impose_anatomy
from uvula.tracking.following import Sighting, sightings
from uvula.tracking.footage import Stretch, check_image_size, spread, stretches
from uvula.tracking.network import StripNetwork
from uvula.tracking.onnx_network import OnnxNetwork
from uvula.tracking.prediction import Prediction
from uvula.tracking.timeline import bridge, smooth
from uvula.tracking.tuning import Tuning

MAX_THREADS = 4
"""One thread decodes for them all, and each holds a stretch in memory."""
LEAST_QUALITY = 0.33
"""Other slices of a head, taken for a tract, mostly stay under this. Blurred scans pass 0.45."""
LEAST_SHOWN = 0.6
"""A frame that shows a smaller share of the points is doubtful, however clear those are."""


@dataclass(frozen=True)
class Calibration:
    """What a tracer's expected errors mean. Errors are in patch pixels."""

    sd_per_error: Array
    """(the tracer's points,): makes ±1.645 SD hold simulated truth 90% of the time"""
    unmodelled_sd: float
    """The further error that real images bring. Set it to 0 to judge SDs on simulated ones."""
    doubtful_errors: Array
    """(the tracer's points,): the error at which a point's quality falls to 0.5"""
    doubtful_mean_error: float
    """The mean error of the points that are seen at which a frame's quality falls to 0.5."""


class _Traces(NamedTuple):
    """The tracks of every frame, in the recording's own pixels."""

    shapes: Array
    sd_px: Array
    point_quality: Array
    quality: Array
    """0 for a frame that shows no tract"""


@dataclass(frozen=True)
class Tracker:
    """Tracks any speaker with no manual input."""

    layout: Layout
    finder: StripNetwork | OnnxNetwork
    tracer: StripNetwork | OnnxNetwork
    calibration: Calibration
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
        self, recording: Recording, *, smooth_s: float = 0.0, progress: Progress | None = None
    ) -> xr.Dataset:
        """Track every frame. `uvula.track` describes the options."""
        if not 0 <= smooth_s <= 1:
            raise UvulaError(f"--smooth-s must be between 0 and 1 second, not {smooth_s}.")
        check_image_size(recording)
        traces, done = _Traces(*Prediction.empty(recording.n_frames, len(self.layout))), 0
        time_s = np.empty(recording.n_frames)
        threads = min(cv2.getNumThreads(), MAX_THREADS)
        with one_blas_thread():
            for times in map_in_threads(
                partial(self._trace, traces), stretches(recording), threads
            ):
                if smooth_s and np.isnan(times).any():
                    raise UvulaError(
                        f"{recording.name} has no timing, which smoothing needs. Give --fps."
                    )
                time_s[done : done + len(times)] = times
                done += len(times)
                if progress:
                    progress(done, recording.n_frames)
        shapes, sd_px, point_quality, quality = traces
        good = quality > 0
        if not _shows_a_tract(quality[good]):
            raise no_tract(recording)

        if smooth_s:
            shapes = smooth(shapes, time_s, good, smooth_s)
        if not good.all():
            bridge(shapes, good)
            # A bridged frame could hold any of the recording's postures.
            sample = spread(np.flatnonzero(good), 512)
            moving_px = np.linalg.norm(shapes[sample].std(0), axis=1)
            sd_px[~good] = np.hypot(sd_px[sample].mean(0), moving_px)
        impose_anatomy(shapes, self.layout, good)
        return make_tracks(
            shapes,
            self.layout,
            recording,
            time_s=time_s,
            sd_px=sd_px,
            quality=quality,
            point_quality=point_quality,
            flag=np.select([~good, quality < CONFIDENT], [Flag.BAD_FRAME, Flag.DOUBTFUL], Flag.OK),
            settings={"method": "auto", "smooth_s": smooth_s, "model": self.provenance},
        )

    def tuned(self, patches: Array, shapes: Array) -> Array:
        """From the tracer's shapes in its patches to this model's contours."""
        for tuning in self.tunings:
            shapes = tuning(patches, shapes)
        return shapes

    def sd(self, errors: Array) -> Array:
        """From the tracer's expected errors to the SDs of this model's points."""
        calibration = self.calibration
        sd: Array = np.sqrt((errors * calibration.sd_per_error) ** 2 + calibration.unmodelled_sd**2)
        for tuning in self.tunings:
            sd = sd[:, tuning.sources] * tuning.error_ratios
        return sd

    def _trace(self, traces: _Traces, stretch: Stretch) -> Array:
        """Fills in the stretch's frames, and returns their times."""
        for sighting in sightings(stretch.frames, self.finder, self.tracer):
            self._enter(sighting._replace(numbers=stretch.first + sighting.numbers), traces)
        return stretch.time_s

    def _enter(self, sighting: Sighting, traces: _Traces) -> None:
        numbers, images, view, seen = sighting
        # Quality is the tracer's alone: tuning can move a contour, and cannot show what is hidden.
        limits = self.calibration
        point_quality, mean_error, shown = _judge(seen.errors, seen.hidden, limits.doubtful_errors)
        quality = np.tanh(seen.log_odds / 2) / (1 + (mean_error / limits.doubtful_mean_error) ** 4)
        quality = np.minimum(quality, CONFIDENT * (shown / LEAST_SHOWN) ** 2)
        traces.quality[numbers] = quality.clip(1e-6)
        shapes = seen.shapes
        if self.tunings:
            shapes = self.tuned(self.tracer.patches(images, [view]), shapes)
        for tuning in self.tunings:
            point_quality = point_quality[:, tuning.sources]
        traces.shapes[numbers], traces.point_quality[numbers] = view.to_image(shapes), point_quality
        traces.sd_px[numbers] = self.sd(seen.errors) * np.float32(view.scale)


@kernel
def _judge(errors: Array, hidden: Array, doubtful_errors: Array) -> tuple[Array, Array, Array]:
    """Each point's quality; each frame's mean error where it shows, and how much of it shows."""
    quality, one = np.empty_like(errors), np.float32(1)
    mean_errors, shares = np.empty(len(errors), np.float32), np.empty(len(errors), np.float32)
    for frame in range(len(errors)):
        total, count = np.float32(0), np.float32(1e-6)
        for point in range(errors.shape[1]):
            shown, doubt = one - hidden[frame, point], errors[frame, point] / doubtful_errors[point]
            quality[frame, point] = shown / (one + doubt * doubt * doubt * doubt)
            total, count = total + shown * errors[frame, point], count + shown
        mean_errors[frame], shares[frame] = total / count, count / errors.shape[1]
    return quality, mean_errors, shares


def _shows_a_tract(quality: Array) -> bool:
    """From the quality of the frames in which the networks saw something like one."""
    if not len(quality):
        return False
    return bool(np.median(quality) > LEAST_QUALITY or np.mean(quality >= CONFIDENT) > 0.1)


def no_tract(recording: Recording) -> UvulaError:
    return UvulaError(
        f"Found no vocal tract in {recording.name}. "
        "It must be a midsagittal MRI that shows the tract from the lips to the pharynx."
    )
