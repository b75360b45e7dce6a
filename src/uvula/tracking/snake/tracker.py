"""The trained snake, and its run over a recording."""

import warnings
from dataclasses import asdict, dataclass, replace

import numpy as np
import xarray as xr

from uvula.data.labels import Labels
from uvula.data.layout import Layout
from uvula.data.recording import Progress, Recording
from uvula.data.tracks import CONFIDENT, Flag, make_tracks
from uvula.errors import UvulaError, UvulaWarning
from uvula.shape.arrays import Array
from uvula.shape.model import ShapeModel
from uvula.threads import one_blas_thread
from uvula.tracking.correspondence import evenly_spaced, shapes_from
from uvula.tracking.snake.appearance import Appearance, profiles_at
from uvula.tracking.snake.canvas import Canvas, likeness
from uvula.tracking.snake.follow import Fit, Snake
from uvula.tracking.snake.prior import speaker_prior
from uvula.tracking.snake.profiles import normals_of
from uvula.tracking.snake.settings import TRAINED, SnakeSettings, option
from uvula.tracking.snake.spline import stretches_of
from uvula.tracking.timeline import bridge

MIN_EXTENT_PX = 3
MIN_LIKENESS = 0.4
"""A frame that correlates less with the start frame is black or corrupt."""
DOUBTFUL = 1.3
"""The mismatch, as a multiple of the usual one, at which quality falls to 0.5."""


@dataclass(frozen=True)
class SnakeTracker:
    """Follows contours from one labelled frame, with shape and appearance priors."""

    layout: Layout
    articulation: ShapeModel
    """How shapes vary within a recording."""
    anatomy: ShapeModel
    """How the mean shape varies between recordings."""
    appearance: Appearance
    usual_mismatch: float
    """The mean Mahalanobis distance of labels that the appearance model has not seen."""
    settings: SnakeSettings
    """Those it was trained with, which are also its defaults for tracking."""
    n_frames: int
    n_recordings: int

    def describe(self) -> dict[str, object]:
        return {
            "method": "snake",
            "contours": ", ".join(self.layout.slices),
            "points": len(self.layout),
            "shape modes": len(self.articulation.sd),
            "profile samples": len(self.appearance.mean),
            "training frames": self.n_frames,
            "training recordings": self.n_recordings,
        }

    def track(
        self,
        recording: Recording,
        start: Labels,
        *,
        settings: SnakeSettings | None = None,
        progress: Progress | None = None,
    ) -> xr.Dataset:
        """Track every frame. Of `start`, only the first labelled frame is used.

        That frame gives the speaker's pose and anatomy, and need not be the recording's first.
        """
        settings = self._settings_for(settings or self.settings)
        number, label = self._first_label(start, recording)
        canvas = Canvas.around(label, self.articulation.mean)
        start_image = canvas.paint(recording.take([number])[0])
        if not likeness(start_image, start_image) > MIN_LIKENESS:
            raise _bad_start(number, recording)
        fit = Fit(None, canvas.points_on(label))
        snake = self._for_speaker(start_image, fit.shape, settings)

        shapes, mismatches, times = [], [], []
        with one_blas_thread():
            for frames, time_s in recording.blocks():
                found = np.empty((len(frames), *label.shape))
                for index, image in enumerate(map(canvas.paint, frames)):
                    is_good = likeness(image, start_image) > MIN_LIKENESS
                    fit = snake.follow(image, fit) if is_good else Fit(None, fit.shape, fit.head)
                    found[index] = fit.shape
                    mismatches.append(fit.mismatch)
                shapes.append(canvas.points_off(found).astype(np.float32))
                times.append(time_s)
                if progress:
                    progress(len(mismatches), recording.n_frames)

        tracked, bad = np.concatenate(shapes), np.isinf(mismatches)
        if (~bad).sum() == 1 < bad.sum():
            raise _bad_start(number, recording)
        bridge(tracked, ~bad)
        quality = 1 / (1 + (np.array(mismatches) / (DOUBTFUL * self.usual_mismatch + 1e-9)) ** 8)
        return make_tracks(
            tracked,
            self.layout,
            recording,
            time_s=np.concatenate(times),
            sd_px=np.full(tracked.shape[:2], np.nan, np.float32),
            quality=quality,
            flag=np.select([bad, quality < CONFIDENT], [Flag.BAD_FRAME, Flag.DOUBTFUL], Flag.OK),
            settings={"method": "snake", "start_frame": number, **asdict(settings)},
        )

    def _settings_for(self, asked: SnakeSettings) -> SnakeSettings:
        trained = {name: getattr(self.settings, name) for name in TRAINED}
        for name, value in trained.items():
            if getattr(asked, name) not in (value, getattr(SnakeSettings, name)):
                message = f"{option(name)} is set in training, so the model's {value} stands."
                warnings.warn(message, UvulaWarning, stacklevel=3)
        return replace(asked, **trained)

    def _first_label(self, start: Labels, recording: Recording) -> tuple[int, Array]:
        if not start.frames:
            raise UvulaError(f"{start.name} has no labelled frames. The snake starts from one.")
        number = min(start.frames)
        first = Labels({number: start.frames[number]}, path=start.path)
        first.check_fit(recording.name, recording.n_frames, recording.image_shape)
        label = evenly_spaced(shapes_from(first, self.layout)[1][0], self.layout)
        if np.ptp(label, axis=0).max() < MIN_EXTENT_PX:
            raise UvulaError(
                f"The contours in frame {number} of {start.name} are too small to track: under "
                f"{MIN_EXTENT_PX} pixels across. Check the label scale."
            )
        return number, label

    def _for_speaker(self, image: Array, shape: Array, settings: SnakeSettings) -> Snake:
        stretches = stretches_of(self.layout)
        own_profiles = profiles_at(image, shape, normals_of(shape, stretches), settings)
        appearance = self.appearance.towards(own_profiles, settings.start_appearance)
        prior = speaker_prior(self.articulation, self.anatomy, shape, settings)
        return Snake(prior, appearance, stretches, settings)


def _bad_start(number: int, recording: Recording) -> UvulaError:
    return UvulaError(
        f"Frame {number} of {recording.name} is black or corrupt, so the snake cannot start "
        "from it. Make another frame the first labelled one."
    )
