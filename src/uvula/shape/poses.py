"""The rigid pose of one plane shape in many frames at once.

Points are complex numbers here, so that a rotation is a product: `seen ≈ shape * rotation + shift`.
"""

from collections.abc import Sequence

import numpy as np

from uvula.shape.arrays import Array


def as_complex(points: Array) -> Array:
    """Points (..., 2) as complex numbers of the same precision."""
    points = np.ascontiguousarray(points)
    return np.asarray(points.view(np.result_type(points, np.complex64))[..., 0])


def as_points(numbers: Array) -> Array:
    """The reverse of `as_complex`."""
    return np.asarray(numbers[..., None].view(numbers.real.dtype))


def unit_tangents(curves: Sequence[Array]) -> Array:
    """The direction of each curve at each of its points, in one array."""
    return np.asarray(np.exp(1j * np.angle(np.concatenate([np.gradient(c) for c in curves]))))


def plain_poses(shape: Array, seen: Array) -> tuple[Array, Array]:
    """The least-squares rotation and shift (frames, 1) of a shape, in `seen` (frames, points)."""
    centres = seen.mean(1, keepdims=True)
    # The small number makes the rotation 1 where all points coincide.
    rotation = ((seen - centres) @ (shape - shape.mean()).conj())[:, None] + 1e-12
    rotation /= np.abs(rotation)
    return rotation, centres - rotation * shape.mean()


def weighted_poses(
    shape: Array, seen: Array, directions: Array, n_rigid: int | None = None
) -> tuple[Array, Array]:
    """Poses in which a point's error counts more in one direction than in another.

    A picture shows where a contour lies, but not where a point lies along it. So this takes the
    plain poses, and then one Gauss-Newton step towards the weighted ones.

    Parameters
    ----------
    shape
        (points,), centred on the mean of its rigid points.
    seen
        (frames, points)
    directions
        (2, points): across and along the contour at each point, each times its weight.
    n_rigid
        Only this many points, the first ones, set the plain poses. None is all of them.

    Returns
    -------
    The rotation and the shift, each (frames, 1).
    """
    shape = shape.astype(seen.dtype)
    rotation, shift = plain_poses(shape[:n_rigid], seen[:, :n_rigid])
    # How each point moves with a small shift in x, a small shift in y, and a small rotation.
    motions = np.stack([np.ones_like(shape), np.full_like(shape, 1j), 1j * shape])
    solver = np.linalg.pinv((motions[:, None] * directions.conj()).real.reshape(3, -1))
    gains = (solver.reshape(2, -1, 3) * directions.conj()[..., None]).sum(0)
    residuals = (seen - shift) * rotation.conj() - shape
    x, y, angle = (residuals @ gains.astype(seen.dtype)).real.T[..., None]
    rotation = rotation * np.exp(1j * angle)
    return rotation, shift + rotation * (x + 1j * y)


def rigid_misfits(shapes: Array, others: Array) -> Array:
    """(shapes, others): the RMS distance between each pair of shapes, in their plain pose."""
    shapes, others = (each - each.mean(1, keepdims=True) for each in (shapes, others))
    sums_of_squares = (abs(shapes) ** 2).sum(1)[:, None] + (abs(others) ** 2).sum(1)
    residual = sums_of_squares - 2 * abs(shapes @ others.conj().T)
    return np.asarray(np.sqrt(residual.clip(0) / shapes.shape[1]))
