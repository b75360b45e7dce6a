"""Random speakers in random scanners, far more varied than any one corpus."""

import numpy as np

from training.tracker.postures import random_posture
from uvula.data.recording import Recording
from uvula.simulate.anatomy import random_head, with_short_pharynx
from uvula.simulate.articulation import Posture
from uvula.simulate.contrast import random_contrast
from uvula.simulate.scanner import Scanner
from uvula.simulate.speaker import Speaker

USUAL_DARK_SHARE = 1 / 6


def random_speaker(rng, head=None, dark_share=USUAL_DARK_SHARE):
    """One in eight is a child, and `dark_share` of them are shown with dark muscle."""
    head = random_head(rng, variety=rng.uniform(0.7, 1.25)) if head is None else head
    is_child = rng.random() < 1 / 8
    return Speaker(
        with_short_pharynx(head, rng.uniform(0.72, 0.9)) if is_child else head,
        random_contrast(rng, dark_muscle=rng.random() < dark_share),
        seed=rng.integers(2**32),
        size=rng.uniform(0.68, 0.9) if is_child else rng.uniform(0.94, 1.06),
        tilt=rng.normal(0, 0.15),
        shift_mm=tuple(rng.normal([-5, 0], 9)),
    )


def random_scanner(rng, contrast, pixel_mm=None, field_mm=None):
    def sometimes(chance, low, high, otherwise=0.0):
        return rng.uniform(low, high) if rng.random() < chance else otherwise

    def between(low, high):
        return low * (high / low) ** rng.random()

    pixel_mm = pixel_mm or (rng.uniform(1, 1.6) if rng.random() < 0.2 else rng.uniform(1.5, 3.5))
    field_mm = field_mm or rng.uniform(170, 215)
    # Sharp images are also the clean ones; coarse ones are mostly spirals.
    coarseness = np.clip((pixel_mm - 1) / 1.5, 0.25, 1)
    return Scanner(
        size_px=4 * round(field_mm / pixel_mm / 4),
        pixel_mm=pixel_mm,
        seed=rng.integers(2**32),
        resolution=sometimes(0.35, max(pixel_mm / 3.6, 0.45), 1, rng.uniform(1, 1.35)),
        taper=sometimes(0.6, 0.1, 0.9),
        shading=sometimes(0.6, 0.8, 2.6, rng.uniform(0, 0.8)),
        texture=rng.uniform(0.02, 0.13),
        noise=between(0.015, 0.1) * max(1, abs(contrast.fat) / 2),
        streaks=sometimes(0.55, 0.03, 0.3) * coarseness,
        off_resonance=sometimes(0.5, -2.6, 2.6) * coarseness,
        haze=sometimes(0.5, 0, 0.25) * coarseness,
        gamma=between(0.7, 1.3),
        white=between(1.25, 3) * max(1, abs(contrast.fat) / 1.6),
        jpeg_quality=int(sometimes(0.25, 55, 95)) or None,
    )


def random_moment(rng, contrast):
    """A posture, or three in a row where the articulators move, or turn round, during the frame."""
    is_slow_scan = contrast.has_dark_muscle  # Such sequences are too slow for speech.
    posture, chance = random_posture(rng, 0.55 if is_slow_scan else 0.06), rng.random()
    if chance > 0.3:
        return [posture]
    step = (np.array(random_posture(rng)) - posture) * rng.uniform(0.04, 0.25)
    before = -step if chance < 0.15 else step * rng.random()
    return [Posture(*(posture + before)), posture, Posture(*(posture + step))]


def random_recording(rng, n_frames, head=None, pixel_mm=None):
    """One speaker in one scanner, in unrelated postures, with the true shapes in pixels."""
    speaker = random_speaker(rng, head)
    scanner = random_scanner(rng, speaker.contrast, pixel_mm, field_mm=210)
    scanned = [
        speaker.frame(random_moment(rng, speaker.contrast), scanner, rng) for _ in range(n_frames)
    ]
    frames, shapes = map(np.array, zip(*scanned, strict=True))
    return Recording.from_array(frames, pixel_mm=scanner.pixel_mm, fps=25), shapes
