"""Pictures of the head on a grid in the palate's frame, and the warp that makes one fit a volume.

A warp (terms, 3) gives a place in the volume for each place in the palate's frame. Its first four
terms are affine. Each of the others is a *bump*, which moves what lies round one landmark.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.ndimage import gaussian_filter
from scipy.spatial.distance import cdist

from uvula.compiled import kernel
from uvula.data.spatial import Volume
from uvula.palate.voxels import local_contrast
from uvula.shape.arrays import Array

GRID_STEP_MM = 2.0
GRID_CORNER_MM = np.array([-30.0, -22.0, -18.0])
GRID_SHAPE = (31, 36, 25)
"""The grid reaches from the soft palate to the lips, and from the tongue into the nose."""
AFFINE_TERMS = 4

# Chosen on the real heads, with each left out in turn.
SURROUND_STEPS = 9
"""The width over which contrast is taken."""
WEIGHT_BLUR_STEPS = 1.5
STRETCH_SD = np.array([[0.1, 0.02, 0.02], [0.02, 0.1, 0.06], [0.02, 0.06, 0.15]])
"""Of each term of the symmetric stretch from a picture to a head."""
BUMP_WIDTH_MM = 11.0
BUMP_SD_MM = 2.0
CONTRAST_SD = 3.0
"""Of one grid point's contrast. Neighbours err alike, so this is far more than the real scatter."""
MIN_GAIN = 0.3
"""A head's contrast is taken to be at least this share of the picture's."""
DAMPING = 1e-3


def grid(corner_mm: Array = GRID_CORNER_MM, shape: tuple[int, ...] = GRID_SHAPE) -> Array:
    """The places (*shape, 3) of a grid."""
    steps: Array = np.moveaxis(np.indices(shape, np.float32), 0, -1) * np.float32(GRID_STEP_MM)
    return steps + corner_mm.astype(np.float32)


def contrast_at(volume: Volume, places: Array) -> tuple[Array, Array]:
    """The volume's local contrast at the places of a grid, and whether each is in the volume."""
    grey = _sample(volume.voxels, np.linalg.inv(volume.affine), places.reshape(-1, 3))
    grey = grey.reshape(places.shape[:-1])
    is_known = np.isfinite(grey)
    return local_contrast(grey, is_known, 1, SURROUND_STEPS), is_known


def warp_terms(places: Array, landmarks: Array) -> Array:
    """(places, terms): the value of each term of a warp at places (places, 3)"""
    bumps = np.exp(-0.5 * cdist(places, landmarks, "sqeuclidean") / BUMP_WIDTH_MM**2)
    return np.column_stack([places, np.ones(len(places)), bumps]).astype(np.float32)


@dataclass(frozen=True)
class AtlasPicture:
    """The average local contrast of one kind of head."""

    contrast: Array
    """Of `GRID_SHAPE`"""
    landmarks: Array
    """(7, 3), in the order of `LANDMARKS`"""
    usual_correlation: float
    """With a new head of its kind."""
    slide_mm: float = 7.5
    """How far forwards or back of the true landmarks it may come to lie."""

    @cached_property
    def grid_terms(self) -> Array:
        return warp_terms(grid().reshape(-1, 3), self.landmarks)

    @cached_property
    def weights(self) -> Array:
        """Where the picture is faint, heads differ, so what is seen there counts for little."""
        blurred: Array = gaussian_filter(np.abs(self.contrast), WEIGHT_BLUR_STEPS)
        return blurred

    def score(self, volume: Volume, warp: Array) -> float:
        """The correlation with the warped volume, as a share of the usual one.

        What lies outside the volume counts as uncorrelated.
        """
        seen, is_known = self._warped(volume, warp)
        weights = self.weights
        known_share = max(weights[is_known].sum(), 1e-9) / weights.sum()
        volume_power = np.sum(weights * seen**2) / known_share
        picture_power = np.sum(weights * self.contrast**2)
        product = np.sum(weights * seen * self.contrast)
        correlation = product / np.sqrt(picture_power * volume_power + 1e-9)
        return float(correlation / self.usual_correlation)

    def align(self, volume: Volume, warp: Array, blurs: Sequence[float], *, bumps: bool) -> Array:
        """A better warp, by one Gauss-Newton step for each blur, in grid steps.

        As in inverse compositional alignment, the gradients are the picture's and not the volume's.
        """
        is_used = self.weights > np.median(self.weights)
        n_terms = len(warp) if bumps else AFFINE_TERMS
        terms, warp = self.grid_terms[is_used.ravel(), :n_terms], warp.copy()
        penalties = _penalty_matrix(n_terms)
        for blur in blurs:
            blurred = gaussian_filter(self.contrast, blur)
            seen, is_known = self._warped(volume, warp)
            seen, is_outside = gaussian_filter(seen, blur)[is_used], ~is_known[is_used]
            expected = blurred[is_used]
            gradients = np.stack([each[is_used] for each in np.gradient(blurred, GRID_STEP_MM)], 1)
            expected[is_outside] = gradients[is_outside] = 0
            design = (terms[:, :, None] * gradients[:, None]).reshape(len(terms), -1) / CONTRAST_SD
            gain = max(seen @ expected / (expected @ expected + 1e-9), MIN_GAIN)
            residuals = (expected - seen / gain) / CONTRAST_SD
            step = np.linalg.solve(
                design.T @ design + penalties.T @ penalties + DAMPING * np.eye(3 * n_terms),
                design.T @ residuals - penalties.T @ _deformation_sd(warp[:n_terms]),
            )
            warp[:n_terms] += step.reshape(n_terms, 3) @ warp[:3]
        return warp

    def _warped(self, volume: Volume, warp: Array) -> tuple[Array, Array]:
        places = self.grid_terms @ warp.astype(np.float32)
        return contrast_at(volume, places.reshape(*GRID_SHAPE, 3))


def _deformation_sd(warp: Array) -> Array:
    """A warp's stretch and bumps, each in its own SD. Its turn and shift are free."""
    left, scales, right = np.linalg.svd(warp[:3])
    stretch, rotation = left * scales @ left.T, left @ right
    bumps = warp[AFFINE_TERMS:] @ rotation.T
    return np.concatenate([(stretch - np.eye(3)) / STRETCH_SD, bumps / BUMP_SD_MM]).ravel()


def _penalty_matrix(n_terms: int) -> Array:
    """How `_deformation_sd` changes with each number of a step."""
    unit_steps = np.eye(3 * n_terms).reshape(n_terms, 3, -1)
    linear = unit_steps[:3]
    stretches = (linear + linear.transpose(1, 0, 2)) / 2 / STRETCH_SD[..., None]
    bumps = unit_steps[AFFINE_TERMS:] / BUMP_SD_MM
    return np.concatenate([stretches, bumps]).reshape(-1, 3 * n_terms)


@kernel
def _sample(voxels: Array, to_voxels: Array, places: Array) -> Array:
    """Trilinear, and NaN past the outer voxels. It is five times as fast as SciPy's."""
    found = np.empty(len(places), np.float32)
    low, share = np.empty(3, np.int64), np.empty(3)
    for index in range(len(places)):
        x, y, z = places[index, 0], places[index, 1], places[index, 2]
        is_inside = True
        for axis in range(3):
            place = to_voxels[axis, 0] * x + to_voxels[axis, 1] * y + to_voxels[axis, 2] * z
            place += to_voxels[axis, 3]
            last = voxels.shape[axis] - 1
            is_inside &= -0.5 <= place <= last + 0.5
            low[axis] = min(max(int(place), 0), last - 1)
            share[axis] = min(max(place - low[axis], 0.0), 1.0)
        grey = 0.0
        for i in range(2):
            for j in range(2):
                weight = (share[0] if i else 1 - share[0]) * (share[1] if j else 1 - share[1])
                near = voxels[low[0] + i, low[1] + j, low[2]]
                far = voxels[low[0] + i, low[1] + j, low[2] + 1]
                grey += weight * (near + share[2] * (far - near))
        found[index] = grey if is_inside else np.nan
    return found
