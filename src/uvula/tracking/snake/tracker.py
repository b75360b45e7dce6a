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
from uvula.tracking.correspondence import shapes_from, with_even_steps
from uvula.tracking.snake.appearance import Appearance, profiles_at
from uvula.tracking.snake.canvas import Canvas, correlation
from uvula.tracking.snake.follow import Fit, Snake
from uvula.tracking.snake.prior import speaker_prior
from uvula.tracking.snake.profiles import normals_of
from uvula.tracking.snake.settings import TRAINED, SnakeSettings, option
from uvula.tracking.snake.spline import stretches_of
from uvula.tracking.timeline import interpolate_bad_frames

MIN_EXTENT_PX = 3
MIN_CORRELATION = 0.4
"""A frame that correlates less with the start frame is black or corrupt."""
DOUBTFUL_MISMATCH = 1.3
"""The mismatch, as a multiple of the usual one, at which quality falls to 0.5."""
RETRY_FRAMES = 10
"""For this many frames after a doubtful one, the snake also starts from the neutral shape."""


@dataclass(frozen=True)
class SnakeTracker:
    """Follows contours from one labelled frame, with shape and appearance priors.

    `train` with `method="snake"` and `read_model` return one. Give it to `track` as `model`.

    Attributes
    ----------
    layout
        The contour and articulator of each of its points.
    settings
        Those it was trained with, which are also its defaults for tracking.
    """

    layout: Layout
    articulation: ShapeModel
    """How shapes vary within a recording."""
    anatomy: ShapeModel
    """How the mean shape varies between recordings."""
    appearance: Appearance
    usual_mismatch: float
    """The mean Mahalanobis distance of labels that the appearance model has not seen."""
    settings: SnakeSettings
    n_frames: int
    n_recordings: int

    def describe(self) -> dict[str, object]:
        """What `uvula info` prints about it."""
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
        start_image = canvas.resample(recording.take([number])[0])
        if not correlation(start_image, start_image) > MIN_CORRELATION:
            raise _bad_start(number, recording)
        fit = Fit(None, canvas.points_on(label))
        doubtful = DOUBTFUL_MISMATCH * self.usual_mismatch + 1e-9
        snake = self._for_speaker(start_image, fit.shape, settings)
        neutral = Fit(None, snake.prior.centre)

        shapes, times = [], []
        mismatches: list[float] = []
        with one_blas_thread():
            for frames, time_s in recording.blocks():
                found = np.empty((len(frames), *label.shape))
                for index, image in enumerate(map(canvas.resample, frames)):
                    if correlation(image, start_image) <= MIN_CORRELATION:
                        fit = Fit(None, fit.shape, fit.head)
                    elif max(mismatches[-RETRY_FRAMES:], default=0) < doubtful:
                        fit = snake.follow(image, fit)
                    else:  # A lost contour may stick to a wrong edge, so it also starts afresh.
                        tried = (snake.follow(image, before) for before in (fit, neutral))
                        fit = min(tried, key=lambda result: result.mismatch)
                    found[index] = fit.shape
                    mismatches.append(fit.mismatch)
                shapes.append(canvas.points_off(found).astype(np.float32))
                times.append(time_s)
                if progress:
                    progress(len(mismatches), recording.n_frames)

        tracked, bad = np.concatenate(shapes), np.isinf(mismatches)
        only_start_is_good = (~bad).sum() == 1 and bad.sum() > 1
        if only_start_is_good:  # Then the start frame is the odd one out.
            raise _bad_start(number, recording)
        interpolate_bad_frames(tracked, ~bad)
        quality = 1 / (1 + (np.array(mismatches) / doubtful) ** 8)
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
        label = with_even_steps(shapes_from(first, self.layout)[1][0], self.layout)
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
