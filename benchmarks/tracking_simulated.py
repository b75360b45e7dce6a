"""The default tracker against exact truth, on simulated speakers whose anatomy it never saw.

The shipped SDs also allow for what real images add, and so are too wide here. Coverage is therefore
counted without that allowance, unless it says otherwise.
"""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
from scipy.stats import spearmanr

import uvula
from benchmarks.pages import run_parts, show
from training.anatomy import left_out_heads
from training.tracker.calibrate import errors_px
from training.tracker.damage import damaged
from training.tracker.scenes import random_recording
from uvula.data.layout import VOCAL_TRACT
from uvula.data.tracks import Flag, shapes_of
from uvula.io.own.model import shipped_model
from uvula.measure.variables import GAPS, VARIABLES, sd_name
from uvula.simulate.contrast import USUAL_CONTRAST
from uvula.simulate.scanner import Scanner
from uvula.simulate.speaker import Speaker
from uvula.simulate.speech import record_speech

ARTICULATORS = {name: VOCAL_TRACT.indices(name) for name in dict.fromkeys(VOCAL_TRACT.articulators)}
SCANNERS_PER_HEAD = 6
FRAMES = 20
CLOSED_MM = 0.5
_SHIPPED = shipped_model("tracker")
WITHOUT_ALLOWANCE = replace(_SHIPPED, calibration=replace(_SHIPPED.calibration, unmodelled_sd=0.0))


@cache
def recordings(pixel_mm):
    """Children, dark muscle and every artefact included."""
    rng = np.random.default_rng(round(100 * pixel_mm))
    return [
        random_recording(rng, FRAMES, head, pixel_mm)
        for head in left_out_heads() * SCANNERS_PER_HEAD
    ]


@cache
def tracked(pixel_mm, bare):
    """(tracks, the same with the true shapes) for each recording."""
    pairs = []
    for recording, truth in recordings(pixel_mm):
        tracks = uvula.track(recording, model=WITHOUT_ALLOWANCE if bare else None)
        true = tracks.copy(deep=True)
        true.x_px[:], true.y_px[:], true.point_quality[:] = truth[..., 0], truth[..., 1], 1
        pairs.append((tracks, true))
    return pairs


def variables(pixel_mm):
    """Tables from the tracks and from the truth."""
    sides = zip(*tracked(pixel_mm, True), strict=True)
    return [pd.concat(map(uvula.tract_variables, side), ignore_index=True) for side in sides]


def contours():
    table = {}
    for pixel_mm in (1.6, 2.9):
        errors = np.concatenate(
            [errors_px(t, shapes_of(true)) for t, true in tracked(pixel_mm, True)]
        )
        parts = {"all points": slice(None)} | ARTICULATORS
        table[f"Error at {pixel_mm} mm"] = {
            name: errors[:, points].mean() * pixel_mm for name, points in parts.items()
        }
        for bare, title in ((True, "Coverage"), (False, "As shipped")):
            sd_px = np.concatenate([tracks.sd_px for tracks, _ in tracked(pixel_mm, bare)])
            inside = errors <= 1.645 * sd_px
            table[f"{title} at {pixel_mm} mm"] = {
                name: inside[:, points].mean() for name, points in parts.items()
            }
    show(pd.DataFrame(table))


def measures():
    """A measure that was left empty is not counted, and `Given` says how many are left."""
    for pixel_mm in (1.6, 2.9):
        ours, true = variables(pixel_mm)
        rows = {}
        for name in VARIABLES:
            given = ours[name].notna() & true[name].notna()
            found, right = ours[name][given], true[name][given]
            rows[name] = {
                "Mean error": (found - right).abs().mean(),
                "Bias": (found - right).mean(),
                "Slope": np.polyfit(right, found, 1)[0],
                "Coverage": ((found - right).abs() <= 1.645 * ours[sd_name(name)][given]).mean(),
                "Closures found": (found[right < 0.1] <= CLOSED_MM).mean()
                if name in GAPS
                else np.nan,
                "Given": given.mean(),
            }
        show(pd.DataFrame(rows).T.rename_axis(f"Pixels of {pixel_mm} mm"))


def damage():
    """How SD ranks with the error, when a third of the frames have a void or are cropped."""
    rng, errors, sds = np.random.default_rng(0), [], []
    for recording, truth in recordings(1.6) + recordings(2.9):
        for frame, shape in zip(recording.take(range(6)), truth, strict=False):
            image, shape, _ = damaged(
                rng, frame.astype(np.float32), shape, recording.pixel_mm, rate=1.3
            )
            try:
                tracks = uvula.track(uvula.Recording.from_array(image))
            except uvula.UvulaError:
                continue
            errors.append(errors_px(tracks, shape[None])[0] * recording.pixel_mm)
            sds.append(tracks.sd_px.values[0] * recording.pixel_mm)
    errors, sds = np.array(errors), np.array(sds)
    ranks = {
        name: {
            "Means per frame": spearmanr(errors[:, at].mean(1), sds[:, at].mean(1)).statistic,
            "Single points": spearmanr(errors[:, at].ravel(), sds[:, at].ravel()).statistic,
        }
        for name, at in ARTICULATORS.items()
    }
    show(pd.DataFrame(ranks))


def speech(head, seed, n_frames):
    scanner = Scanner(84, 2.38, seed, shading=1.5, noise=0.05, streaks=0.1, off_resonance=1)
    return record_speech(Speaker(head, USUAL_CONTRAST, seed), scanner, n_frames, 83)


def velocities():
    """Each gesture's peak velocity at 83 frames/s, as a share of the true one."""
    gestures = {
        "lip_aperture": "pm",
        "tongue_tip_degree": "tn",
        "tongue_body_degree": "k",
        "velic_opening": "mn",
    }
    ratios = {name: [] for name in gestures}
    for seed, head in enumerate(left_out_heads()):
        simulated = speech(head, seed, 380)
        tables = [
            uvula.tract_variables(t) for t in (uvula.track(simulated.recording), simulated.tracks)
        ]
        for name, phones in gestures.items():
            options = {"variable": name, "labels": list(phones), "tier": "phones"}
            ours, true = (
                uvula.gestures(t, simulated.textgrid, **options).peak_velocity_mm_s for t in tables
            )
            ratios[name] += list((ours / true).dropna())
    rows = {
        name: {
            "Median ratio to the truth": np.median(own),
            "Share of gestures within 10%": np.mean(np.abs(np.subtract(own, 1)) <= 0.1),
        }
        for name, own in ratios.items()
    }
    show(pd.DataFrame(rows))


def lone_closures():
    """Single frames of shut lips among 4,000 open ones."""
    apertures, places = [], np.arange(400, 4000, 800)
    for seed, head in enumerate(left_out_heads()):
        simulated = speech(head, seed, 120)
        true = uvula.tract_variables(simulated.tracks).lip_aperture_mm
        numbers = np.resize(np.flatnonzero(true > 4), 4000)
        numbers[places] = np.flatnonzero(true < 0.05)[:5]
        source = uvula.Recording.from_array(simulated.recording.take(numbers)).source
        tracks = uvula.track(replace(simulated.recording, source=source))
        assert (tracks.flag == Flag.OK).all()
        apertures += list(uvula.tract_variables(tracks.isel(frame=places)).lip_aperture_mm)
    closed = np.sum(np.array(apertures) <= CLOSED_MM)
    row = {"Lip closures of one frame": len(apertures), "Found": closed}
    show(pd.DataFrame([row], ["Count"]))


PARTS = (contours, measures, damage, velocities, lone_closures)

if __name__ == "__main__":
    run_parts(PARTS, needs=["palate/traces"])
