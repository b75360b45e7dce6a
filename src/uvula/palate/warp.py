"""Pictures of the head on a grid in the palate's frame, and the warp that makes one fit a volume.

A warp (terms, 3) gives a place in the volume for each place in the palate's frame. Its first four
terms are affine. Each of the others moves what lies round one landmark.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.ndimage import gaussian_filter
from scipy.spatial.distance import cdist

from uvula.compiled import kernel
from uvula.data.spatial import Volume
from uvula.palate.voxels import local_contrast
from uvula.shape.arrays import Array

STEP_MM = 2.0
LOW_MM = np.array([-30.0, -22.0, -18.0])
SHAPE = (31, 36, 25)
"""The pictures' grid, whose first point is at `LOW_MM`."""
SURROUND = 9
"""The width over which contrast is taken, in grid steps."""

# Chosen with each head left out in turn.
STRETCH_SD = np.array([[0.1, 0.02, 0.02], [0.02, 0.1, 0.06], [0.02, 0.06, 0.15]])
"""Of each term of the symmetric stretch from a picture to a head."""
BUMP_WIDTH_MM = 11.0
BUMP_SD_MM = 2.0
CONTRAST_SD = 3.0
"""Of one grid point's contrast. Neighbours err alike, so this is far more than the real scatter."""
LEAST_GAIN = 0.3


def grid(low_mm: Array = LOW_MM, shape: tuple[int, ...] = SHAPE) -> Array:
    """The places (*shape, 3) of a grid."""
    places: Array = np.moveaxis(np.indices(shape, np.float32), 0, -1) * np.float32(STEP_MM)
    return places + low_mm.astype(np.float32)


def picture(volume: Volume, places: Array) -> tuple[Array, Array]:
    """The volume's local contrast at the places of a grid, and where that is known."""
    grey = _sample(volume.voxels, np.linalg.inv(volume.affine), places.reshape(-1, 3))
    known = np.isfinite(grey).reshape(places.shape[:-1])
    return local_contrast(grey.reshape(known.shape), known, 1, SURROUND), known


def terms(places: Array, landmarks: Array) -> Array:
    """What each term of a warp is worth (places, terms) at places (places, 3)."""
    bumps = np.exp(-0.5 * cdist(places, landmarks, "sqeuclidean") / BUMP_WIDTH_MM**2)
    return np.column_stack([places, np.ones(len(places)), bumps]).astype(np.float32)


@dataclass(frozen=True)
class Look:
    """How one kind of head looks on average."""

    contrast: Array
    """Of `SHAPE`"""
    landmarks: Array
    """(7, 3), in the order of `LANDMARKS`"""
    usual: float
    """Its correlation with a new head of its kind."""
    slide_mm: float = 7.5
    """How far forwards or back of the true landmarks it may come to lie."""

    @cached_property
    def grid_terms(self) -> Array:
        return terms(grid().reshape(-1, 3), self.landmarks)

    @cached_property
    def weights(self) -> Array:
        """Where the picture is faint, heads differ, so what is seen there counts for little."""
        blurred: Array = gaussian_filter(np.abs(self.contrast), 1.5)
        return blurred

    def seen(self, volume: Volume, warp: Array) -> tuple[Array, Array]:
        return picture(volume, (self.grid_terms @ warp.astype(np.float32)).reshape(*SHAPE, 3))

    def likeness(self, volume: Volume, warp: Array) -> float:
        """About 1 for a usual head. What lies outside the volume counts as unlike."""
        (seen, known), weights = self.seen(volume, warp), self.weights
        theirs = np.sum(weights * seen**2) / max(np.sum(weights * known), 1e-9) * weights.sum()
        ours = np.sum(weights * self.contrast**2)
        correlation = np.sum(weights * seen * self.contrast) / np.sqrt(ours * theirs + 1e-9)
        return float(correlation / self.usual)

    def align(self, volume: Volume, warp: Array, blurs: tuple[float, ...], *, bend: bool) -> Array:
        """One Gauss-Newton step for each blur, in grid steps. Slopes are this picture's."""
        used = self.weights > np.median(self.weights)
        count = len(warp) if bend else 4
        values, warp = self.grid_terms[used.ravel(), :count], warp.copy()
        # These combinations of a step's terms stretch or bend, and do not turn or move.
        each = np.eye(3 * count).reshape(count, 3, -1)
        stretches = (each[:3] + each[:3].transpose(1, 0, 2)) / 2 / STRETCH_SD[..., None]
        costs = np.concatenate([stretches, each[4:] / BUMP_SD_MM]).reshape(-1, 3 * count)
        for blur in blurs:
            expected = gaussian_filter(self.contrast, blur)
            seen, known = self.seen(volume, warp)
            seen, known = gaussian_filter(seen, blur)[used], known[used]
            slopes = np.column_stack(
                [axis[used] * known for axis in np.gradient(expected, STEP_MM)]
            )
            design = (values[:, :, None] * slopes[:, None]).reshape(len(values), -1) / CONTRAST_SD
            ours = expected[used] * known
            gain = max(seen @ ours / (ours @ ours + 1e-9), LEAST_GAIN)
            left, scales, right = np.linalg.svd(warp[:3])
            stretched = (left * scales @ left.T - np.eye(3)) / STRETCH_SD
            bent = warp[4:count] @ (left @ right).T / BUMP_SD_MM
            step = np.linalg.solve(
                design.T @ design + costs.T @ costs + 1e-3 * np.eye(3 * count),
                design.T @ (ours - seen / gain) / CONTRAST_SD
                - costs.T @ np.r_[stretched, bent].ravel(),
            )
            warp[:count] += step.reshape(count, 3) @ warp[:3]
        return warp


@kernel
def _sample(voxels: Array, to_voxels: Array, places: Array) -> Array:
    """Trilinear, and NaN past the outer voxels. It is five times as fast as SciPy's."""
    found, low, share = np.empty(len(places), np.float32), np.empty(3, np.int64), np.empty(3)
    for index in range(len(places)):
        x, y, z, is_inside = places[index, 0], places[index, 1], places[index, 2], True
        for axis in range(3):
            place = to_voxels[axis, 0] * x + to_voxels[axis, 1] * y + to_voxels[axis, 2] * z
            place, last = place + to_voxels[axis, 3], voxels.shape[axis] - 1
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
