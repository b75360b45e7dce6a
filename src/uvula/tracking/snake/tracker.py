"""The trained snake, and its run over a recording."""

from dataclasses import asdict, dataclass, replace

import numpy as np
import xarray as xr

from uvula.data.labels import Labels
from uvula.data.layout import Layout
from uvula.data.recording import Progress, Recording
from uvula.data.tracks import Flag, make_tracks
from uvula.errors import UvulaError
from uvula.shape.arrays import Array
from uvula.shape.model import ShapeModel
from uvula.tracking.correspondence import shapes_from
from uvula.tracking.snake.appearance import Appearance, profiles_at
from uvula.tracking.snake.canvas import Canvas
from uvula.tracking.snake.follow import Snake
from uvula.tracking.snake.prior import speaker_prior
from uvula.tracking.snake.profiles import normals_of
from uvula.tracking.snake.settings import TRAINED, SnakeSettings
from uvula.tracking.snake.spline import stretches_of

HALF_QUALITY = 1.5
"""The mismatch at which quality is 0.5, and a frame becomes doubtful."""


@dataclass(frozen=True)
class SnakeTracker:
    """Follows contours from one labelled frame, with shape and appearance priors."""

    layout: Layout
    shape: ShapeModel
    appearance: Appearance
    settings: SnakeSettings
    """Those it was trained with, which are also its defaults for tracking."""
    n_frames: int
    n_recordings: int

    def describe(self) -> dict[str, object]:
        return {
            "method": "snake",
            "contours": ", ".join(self.layout.slices),
            "points": len(self.layout),
            "shape modes": len(self.shape.sd),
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
        trained = {name: getattr(self.settings, name) for name in TRAINED}
        settings = replace(settings or self.settings, **trained)
        number, label = self._first_label(start, recording)
        canvas = Canvas.around(label, self.shape.mean)
        shape, first_image = canvas.points_on(label), canvas.paint(recording.take([number])[0])
        snake = self._for_speaker(first_image, shape, settings)

        shapes, mismatches, times, fit = [], [], [], None
        for frames, time_s in recording.blocks():
            found = np.full((len(frames), *shape.shape), np.nan, np.float32)
            for index, frame in enumerate(frames):
                image = canvas.paint(frame)
                if not np.corrcoef(image.ravel(), first_image.ravel())[0, 1] > 0.4:
                    fit = None
                    mismatches.append(np.inf)
                    continue
                fit = snake.follow(image, fit) if fit else snake.begin(image, shape)
                found[index] = shape = fit.shape
                mismatches.append(fit.mismatch)
            shapes.append(canvas.points_off(found).astype(np.float32))
            times.append(time_s)
            if progress:
                progress(len(mismatches), recording.n_frames)

        tracked, bad = np.concatenate(shapes), np.isinf(mismatches)
        quality = 1 / (1 + (np.array(mismatches) / HALF_QUALITY) ** 4)
        return make_tracks(
            tracked,
            self.layout,
            recording,
            time_s=np.concatenate(times),
            sd_px=np.full(tracked.shape[:2], np.nan, np.float32),
            quality=quality,
            flag=np.select([bad, quality < 0.5], [Flag.BAD_FRAME, Flag.DOUBTFUL], Flag.OK),
            settings={"method": "snake", "start_frame": number, **asdict(settings)},
        )

    def _first_label(self, start: Labels, recording: Recording) -> tuple[int, Array]:
        if not start.frames:
            raise UvulaError(f"{start.name} has no labelled frames. The snake starts from one.")
        number = min(start.frames)
        first = Labels({number: start.frames[number]}, path=start.path)
        first.check_fit(recording.name, recording.n_frames, recording.image_shape)
        return number, shapes_from(first, self.layout)[1][0]

    def _for_speaker(self, image: Array, shape: Array, settings: SnakeSettings) -> Snake:
        stretches = stretches_of(self.layout)
        own_profiles = profiles_at(image, shape, normals_of(shape, stretches), settings)
        appearance = self.appearance.towards(own_profiles, settings.start_appearance)
        return Snake(speaker_prior(self.shape, shape, settings), appearance, stretches, settings)
