"""The default tracker: it finds the tract, traces every frame, and holds the result to anatomy."""

from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import cv2
import numpy as np
import xarray as xr

from uvula.data.layout import Layout
from uvula.data.recording import Progress, Recording
from uvula.data.tracks import CONFIDENT, Flag, make_tracks
from uvula.errors import UvulaError
from uvula.shape.arrays import Array
from uvula.threads import map_in_threads, one_blas_thread
from uvula.tracking.anatomy import impose_anatomy
from uvula.tracking.chunks import Chunk, check_image_size, chunks, even_sample
from uvula.tracking.detection import Detection, detect_tracts
from uvula.tracking.network import StripNetwork
from uvula.tracking.onnx_network import OnnxNetwork
from uvula.tracking.quality import Calibration, shows_a_tract
from uvula.tracking.timeline import interpolate_bad_frames, smooth
from uvula.tracking.tuning import Tuning

MAX_THREADS = 4
"""One thread decodes for them all, and each holds a chunk of frames in memory."""
MAX_SMOOTH_S = 1.0
POSTURE_SAMPLE_FRAMES = 512
"""The SD of a bad frame's points is how much they move over this many good frames."""


class _Traces(NamedTuple):
    """The tracks of every frame, in the recording's own pixels."""

    shapes: Array
    sd_px: Array
    point_quality: Array
    quality: Array
    """0 for a frame that shows no tract"""

    @classmethod
    def empty(cls, n_frames: int, n_points: int) -> _Traces:
        per_point = (n_frames, n_points)
        sizes = ((*per_point, 2), per_point, per_point, n_frames)
        return cls(*(np.zeros(size, np.float32) for size in sizes))


@dataclass(frozen=True)
class Tracker:
    """A model that tracks any speaker with no manual input.

    `adapt`, `train` and `read_model` return one. Give it to `track` as `model`.

    Attributes
    ----------
    layout
        The contour and articulator of each of its points.
    provenance
        What it was trained on.
    """

    layout: Layout
    finder: StripNetwork | OnnxNetwork
    """Finds where the tract is in a picture."""
    tracer: StripNetwork | OnnxNetwork
    """Places the points in each frame."""
    calibration: Calibration
    tunings: tuple[Tuning, ...]
    """Applied in turn to the tracer's points."""
    provenance: dict[str, Any]

    def describe(self) -> dict[str, object]:
        """What `uvula info` prints about it."""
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
        if not 0 <= smooth_s <= MAX_SMOOTH_S:
            raise UvulaError(f"--smooth-s must be between 0 and 1 second, not {smooth_s}.")
        check_image_size(recording)
        traces, time_s = self._trace_all(recording, needs_times=smooth_s > 0, progress=progress)
        shapes, sd_px, point_quality, quality = traces
        good = quality > 0
        if not shows_a_tract(quality[good]):
            raise no_tract(recording)

        if smooth_s:
            shapes = smooth(shapes, time_s, good, smooth_s)
        if not good.all():
            interpolate_bad_frames(shapes, good)
            # Such a frame could hold any of the recording's postures.
            sample = even_sample(np.flatnonzero(good), POSTURE_SAMPLE_FRAMES)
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
        sd = self.calibration.sd(errors)
        for tuning in self.tunings:
            sd = sd[:, tuning.sources] * tuning.error_ratios
        return sd

    def _trace_all(
        self, recording: Recording, *, needs_times: bool, progress: Progress | None
    ) -> tuple[_Traces, Array]:
        """What the tracer finds in every frame, and the frames' times."""
        traces = _Traces.empty(recording.n_frames, len(self.layout))
        time_s, done = np.empty(recording.n_frames), 0
        trace, threads = partial(self._trace_chunk, traces), min(cv2.getNumThreads(), MAX_THREADS)
        with one_blas_thread():
            for times in map_in_threads(trace, chunks(recording), threads):
                if needs_times and np.isnan(times).any():
                    raise UvulaError(
                        f"{recording.name} has no timing, which smoothing needs. Give --fps."
                    )
                time_s[done : done + len(times)] = times
                done += len(times)
                if progress:
                    progress(done, recording.n_frames)
        return traces, time_s

    def _trace_chunk(self, traces: _Traces, chunk: Chunk) -> Array:
        """Fills in the chunk's frames, and returns their times."""
        for detection in detect_tracts(chunk.frames, self.finder, self.tracer):
            self._store(detection._replace(numbers=chunk.first + detection.numbers), traces)
        return chunk.time_s

    def _store(self, detection: Detection, traces: _Traces) -> None:
        numbers, images, view, prediction = detection
        # Quality is the tracer's alone: tuning can move a contour, and cannot show what is hidden.
        quality, point_quality = self.calibration.qualities(prediction)
        shapes = prediction.shapes
        if self.tunings:
            shapes = self.tuned(self.tracer.patches(images, [view]), shapes)
        for tuning in self.tunings:
            point_quality = point_quality[:, tuning.sources]
        traces.shapes[numbers] = view.to_image(shapes)
        traces.sd_px[numbers] = self.sd(prediction.errors) * np.float32(view.scale)
        traces.point_quality[numbers] = point_quality
        traces.quality[numbers] = quality


def no_tract(recording: Recording) -> UvulaError:
    return UvulaError(
        f"Found no vocal tract in {recording.name}. "
        "It must be a midsagittal MRI that shows the tract from the lips to the pharynx."
    )
