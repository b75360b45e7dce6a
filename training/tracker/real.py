"""Shapes for real USC-TIMIT frames, which teach the tracer how real images look.

The IISc labels lie on the air's side of the tissue, by an amount that depends on the labeller, and
never touch at a closure. So each shape starts from a tracker that has seen only simulated images,
and moves towards the label once the clip's offset is taken out. The shapes are model-labelled.
"""

import numpy as np
from scipy.ndimage import gaussian_filter1d

from training.data import PIXEL_MM, example, speaker
from training.tracker.pool import Picture
from uvula.data.layout import AIRWAY, VOCAL_TRACT
from uvula.data.tracks import Flag, shapes_of
from uvula.shape.curves import nearest, points_at
from uvula.tracking.contact import carry_along
from uvula.tracking.tuning import point_normals

part = VOCAL_TRACT.indices
PALATE = part("hard_palate")
REGIONS = (
    ("lower", part("lower_lip")[:-1]),
    ("lower", part("tongue")[2:-5]),
    ("upper", part("upper_lip")[1:]),
    ("upper", part("hard_palate", "velum")[:-3]),
)
"""Stretches with one offset each. The labels' wall is a template, and their larynx is loose."""
LABEL_SHARE = 0.8
"""The share of the way to the label that a shape moves."""
MAX_OFFSET_PX = 2.0
NARROW_PX = 1.3
"""Where the label's gap is narrower than this, it says nothing of the true gap."""
UNLABELLED_WEIGHT = 0.3
"""Of a point that only the first tracker placed."""
CLOSURES = (
    (part("lower_lip"), part("upper_lip"), 0.06),
    (part("tongue")[5:], PALATE[:5], 0.08),
    (part("tongue")[5:], part("hard_palate", "velum")[8:20], 0.03),
    (part("velum")[8:], part("pharynx"), 0.5),
)
"""What closes on what, and in at least what share of the frames of read English.

About 7% of its phones are [p b m], 17% are [t d n] and 5% are [k g ŋ]. Each is shut for about half
of its time, and the lips also in some pauses. The velum is shut in all but nasals and pauses.
"""
OPEN_PX = 2.5
"""A gap this wide is left as it is when the narrower ones are closed."""


def real_pictures(tracker, clips):
    """For each label file, its frames by number, with their shapes and each point's weight."""
    pictures = {clip: _towards_labels(tracker, clip) for clip in clips}
    for name in {speaker(clip) for clip in clips}:
        own = [p.shape for clip in clips if speaker(clip) == name for p in pictures[clip].values()]
        for closure in CLOSURES:
            _close(own, *closure)
    return pictures


def label_offsets(tracker, clip):
    """A clip's labelled frames as this tracker sees them.

    Returns their numbers, shapes and normals, how far the label lies along each normal once the
    clip's offsets are taken out, and how far that can be trusted, from 0 to 1.
    """
    labels, recording = example(clip)
    tracks = tracker.track(recording)
    shown = tracks.flag.values != Flag.BAD_FRAME
    numbers = [n for n, contours in labels.frames.items() if shown[n] and len(contours) == 3]
    shapes, drawn = shapes_of(tracks)[numbers], [labels.frames[number] for number in numbers]
    normals = point_normals(shapes, VOCAL_TRACT)
    offsets, weights = np.zeros((2, *shapes.shape[:2]))
    for contour, points in REGIONS:
        frames = zip(shapes[:, points], normals[:, points], drawn, strict=True)
        own, gaps = np.array([_offsets(*frame, contour) for frame in frames]).swapaxes(0, 1)
        own -= np.median(own[gaps > NARROW_PX])
        offsets[:, points] = own
        weights[:, points] = (np.abs(own) < MAX_OFFSET_PX) * (gaps / NARROW_PX - 0.8).clip(0, 1)
    return numbers, shapes, normals, offsets, weights


def _towards_labels(tracker, clip):
    numbers, shapes, normals, offsets, weights = label_offsets(tracker, clip)
    moves = LABEL_SHARE * weights * offsets
    moves[:, PALATE] = moves[:, PALATE].sum(0) / (weights[:, PALATE].sum(0) + 1)  # It is bone.
    for points in AIRWAY.slices.values():
        moves[:, points] = gaussian_filter1d(moves[:, points], 0.7, axis=1)
    moves = (normals * moves[..., None]).astype(np.float32)
    roof = part("hard_palate", "velum")[:-7]
    moves[:, part("tongue")] *= _openness(shapes, part("tongue"), roof)
    moves[:, part("velum")] *= _openness(shapes, part("velum"), part("pharynx"))
    carry_along(shapes, roof[0], moves[:, roof].copy(), part("tongue"), 0.8)
    moves[:, roof] = 0
    weights = UNLABELLED_WEIGHT + (1 - UNLABELLED_WEIGHT) * weights
    frames = zip(example(clip)[1].take(numbers), shapes + moves, weights, strict=True)
    return dict(zip(numbers, (Picture(*frame) for frame in frames), strict=True))


def _offsets(points, normals, contours, name):
    """How far the label lies along each normal, and how wide the labels' gap is there."""
    curve = contours[name].points
    closest = points_at(curve, nearest(points, curve)[1])
    gaps = np.min(
        [nearest(closest, c.points)[0] for other, c in contours.items() if other != name], 0
    )
    return ((closest - points) * normals).sum(1), gaps


def _openness(shapes, points, other):
    """(frames, points, 1): 0 where the first tracker saw contact, and 1 from 3 mm."""
    gaps = np.array([nearest(shape[points], shape[other])[0] for shape in shapes])
    return (gaps * PIXEL_MM / 3).clip(0, 1)[..., None]


def _close(shapes, mover, target, share):
    """Narrows one speaker's gaps, in place, until this share of them are shut."""
    found = [nearest(shape[mover], shape[target]) for shape in shapes]
    seam = min(np.quantile([gaps.min() for gaps, _ in found], share), OPEN_PX / 3)
    for shape, (gaps, closest) in zip(shapes, found, strict=True):
        narrowing = np.interp(gaps, [0, seam + 1e-6, OPEN_PX], [0, seam, 0]) / gaps.clip(1e-6)
        shape[mover] += narrowing[:, None] * (points_at(shape[target], closest) - shape[mover])
