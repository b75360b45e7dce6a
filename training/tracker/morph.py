"""Blends frames of two speakers into one of a speaker who does not exist.

With few speakers a network learns to recognise each, and repeats their labellers' habits. A blend
has neither's face, and the mean of two labels is less noisy than either.
"""

import cv2
import numpy as np

from uvula.shape.procrustes import align

GRID, REACH_PX, SLACK = 18, 5.0, 0.15


def partners(samples, count=40):
    """For each sample, the samples of other speakers whose postures are most like its own."""
    speakers = np.array([sample.speaker for sample in samples])
    postures = np.array([sample.to_frame.inverse()(sample.shape).ravel() for sample in samples])
    for speaker in set(speakers):
        postures[speakers == speaker] -= postures[speakers == speaker].mean(0)
    lengths = (postures**2).sum(1)
    distances = lengths[:, None] - 2 * postures @ postures.T + lengths
    distances[speakers[:, None] == speakers] = np.inf
    return distances.argsort(1)[:, :count]


def morph(rng, first, second):
    """A frame and shape between two samples, in the first one's place."""
    size = len(first.frame)
    to_second = align(first.shape, second.shape)
    difference = to_second.inverse()(second.shape) - first.shape
    share = rng.uniform(0, 1)
    centres = (first.shape + share * difference)[::2]
    nodes = (np.indices((GRID, GRID))[::-1].reshape(2, -1).T + 0.5) * size / GRID - 0.5
    gains = np.linalg.solve(
        _kernel(centres, centres) + SLACK * np.eye(len(centres)), difference[::2]
    )
    flow = (_kernel(nodes, centres) @ gains).reshape(GRID, GRID, 2).astype(np.float32)
    flow = cv2.resize(flow, (size, size), interpolation=cv2.INTER_CUBIC)
    pixels = np.indices((size, size), np.float32)[::-1].transpose(1, 2, 0)
    sources = (pixels - share * flow, to_second(pixels + (1 - share) * flow))
    frames = [
        cv2.remap(sample.frame, source.astype(np.float32), None, cv2.INTER_CUBIC)
        for sample, source in zip((first, second), sources, strict=True)
    ]
    # Each label is carried by its own warp, and they are mixed as the images are.
    smooth = _kernel(first.shape + share * difference, centres) @ gains
    mix = rng.uniform(0, 1)
    shape = first.shape + share * smooth + mix * (difference - smooth)
    return np.maximum((1 - mix) * frames[0] + mix * frames[1], 0), shape


def _kernel(first, second):
    squared = (first**2).sum(1)[:, None] - 2 * first @ second.T + (second**2).sum(1)
    return np.exp(-0.5 * squared / REACH_PX**2) + 2 * np.exp(-0.5 * squared / (3 * REACH_PX) ** 2)
