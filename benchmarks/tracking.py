"""The shipped tracker on real people whom it never saw."""

import json
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

import cv2
import numpy as np
import pandas as pd

import uvula
from benchmarks.clips import contour_errors, score_tracks
from benchmarks.common import MP4, SCORERS, score
from benchmarks.pages import run_parts, show
from training.data import DATA, FPS, PIXEL_MM, TEST, TRAIN, example, speaker
from uvula.data.tracks import layout_of, shapes_of
from uvula.shape.curves import arc_length, nearest
from uvula.tracking.chunks import even_sample

ARTSPEECH = sorted((DATA / "rtmri" / "artspeech").glob("*.zip"))
ARTSPEECH_VERSIONS = {"1.6 mm": ("artspeech", 480), "2.9 mm": ("artspeech-coarse", 75)}
"""By the size of the scanner's pixels: the folder, and the side of its pictures."""
Z_90 = 1.645
"""A 90% interval reaches this many SDs each way."""
VOID_RADIUS_MM = 15
HIDEABLE = (
    "lip_aperture_mm",
    "tongue_tip_degree_mm",
    "tongue_body_degree_mm",
    "velic_opening_mm",
    "larynx_height_mm",
    "tract_length_mm",
)


def another_scanner():
    rows = {}
    for pixels, (name, side) in ARTSPEECH_VERSIONS.items():
        pictures = DATA / "rtmri" / name
        all_tracks = {curves: uvula.track(pictures / f"{curves.stem}.png") for curves in ARTSPEECH}
        with tempfile.TemporaryDirectory() as folder:
            for curves, tracks in all_tracks.items():
                uvula.write_tracks(tracks, Path(folder) / f"{curves.stem}.csv")
            result = score("artspeech", folder, *ARTSPEECH, "--side", str(side))
        rows[f"Pixels of {pixels}: error, mm"] = {"headline": result["headline"], **result["error"]}
        rows[f"Pixels of {pixels}: bias, mm"] = result["bias"]
        rows[f"Pixels of {pixels}: coverage"] = coverage_on_artspeech(all_tracks, side)
    show(pd.DataFrame(rows).T.rename(columns=str.capitalize))


def coverage_on_artspeech(all_tracks, side):
    """The share of the scorer's stretches that lie within the 90% interval of the tracks."""
    sys.path.append(str(SCORERS))
    import artspeech

    inside, pixel_mm = defaultdict(list), artspeech.MM * artspeech.SIDE / side
    for curves, tracks in all_tracks.items():
        shape = (shapes_of(tracks)[0] + 0.5) * pixel_mm - artspeech.MM / 2
        for part, contour, drawn in artspeech.parts(artspeech.read_curves(curves)):
            points = layout_of(tracks).slices[contour]
            distances, places = nearest(drawn, shape[points])
            sd = np.interp(places, arc_length(shape[points]), tracks.sd_px[0, points]) * pixel_mm
            inside[part] += list(distances <= Z_90 * sd)
    shares = {part: np.mean(own) for part, own in inside.items()}
    return {"headline": np.mean([shares[part] for part in artspeech.HEADLINE]), **shares}


def stops():
    tracks = uvula.track(uvula.read_recording(MP4, corpus="usc-75"))
    with tempfile.TemporaryDirectory() as folder:
        uvula.write_table(uvula.tract_variables(tracks), Path(folder) / "frames.csv")
        counts = score("stops", Path(folder) / "frames.csv")
    titles = {
        "stops": "Stops",
        "closed": "Closed to 0.5 mm or less",
        "open": "Open by 1.5 mm or more in the vowel before",
        "velum_shut": "Velum shut",
    }
    show(pd.DataFrame([{title: counts[key] for key, title in titles.items()}], ["Count"]))


def track_all(clips, model=None):
    return {clip: uvula.track(example(clip)[1], model=model) for clip in clips}


def usc_timit():
    tracks = track_all(TEST)
    rows = {
        "Offsets forgiven": contour_errors(score_tracks(tracks, "--offsets")),
        "As drawn": contour_errors(score_tracks(tracks)),
        "As drawn, after `train`": contour_errors(score_tracks(track_all(TEST, own_contours()))),
    }
    show(pd.DataFrame(rows).T.rename_axis("Error, px"), 3)


def adapted(clips=TEST, counts=(1, 3, 10, 30)):
    """A few evenly spaced frames of one clip are given, and not scored."""
    rows = {}
    for count in counts:
        same, others, given = {}, [], {}
        for clip in clips:
            labels, recording = example(clip)
            given[clip.stem] = even_sample(np.array(list(labels.frames)), count).tolist()
            model = uvula.adapt(
                uvula.Labels({n: labels.frames[n] for n in given[clip.stem]}), recording
            )
            same[clip] = uvula.track(recording, model=model)
            rest = [other for other in clips if other != clip and speaker(other) == speaker(clip)]
            others.append(
                [score_tracks(track_all(rest, m), "--offsets")["headline"] for m in (None, model)]
            )
        with tempfile.TemporaryDirectory() as folder:
            (skip := Path(folder) / "skip.json").write_text(json.dumps(given))
            result = score_tracks(same, "--skip", skip)
        before, after = np.transpose(others)
        rows[count] = {
            "The rest of that clip, px": result["headline"],
            "Other clips before, px": before.mean(),
            "Other clips after, px": after.mean(),
            "Their best change": (after - before).min(),
            "Their worst change": (after - before).max(),
        }
    show(pd.DataFrame(rows).T.rename_axis("Frames given"), 3)


def own_contours():
    """A tracker from `train` on the training speakers' labels, without their articulators."""

    def bare(labels):
        frames = {
            number: {n: uvula.Contour(c.points, (n,) * len(c.points)) for n, c in contours.items()}
            for number, contours in labels.frames.items()
        }
        return uvula.Labels(frames)

    return uvula.train([(bare(example(clip)[0]), example(clip)[1]) for clip in TRAIN])


def frames_of(clip):
    recording = example(clip)[1]
    return recording.take(range(recording.n_frames))


def moved():
    """The test clips transformed, and their tracks carried back."""
    shade, headlines = np.linspace(0.25, 1, 68), {}
    changes = {
        "As it is": (np.eye(2, 3), 68, 1),
        "Mirrored": (np.array([[-1.0, 0, 67], [0, 1, 0]]), 68, 1),
        "Quarter turn": (np.array([[0.0, -1, 67], [1, 0, 0]]), 68, 1),
        "Tilted 15°": (cv2.getRotationMatrix2D((33.5, 33.5), 15, 1), 68, 1),
        "Tilted -25°": (cv2.getRotationMatrix2D((33.5, 33.5), -25, 1), 68, 1),
        "2× in a wider field": (np.array([[2.0, 0, 70], [0, 2, 24]]), 224, 1),
        "Dark in front": (np.eye(2, 3), 68, shade),
        "Dark behind": (np.eye(2, 3), 68, shade[::-1]),
    }
    for name, (matrix, size, gain) in changes.items():
        scored, back = {}, cv2.invertAffineTransform(matrix)
        for clip in TEST:
            frames = (frames_of(clip) * gain).astype(np.uint8)
            frames = [
                cv2.warpAffine(f, matrix, (size, size), flags=cv2.INTER_CUBIC) for f in frames
            ]
            tracks = scored[clip] = uvula.track(
                uvula.Recording.from_array(np.array(frames), fps=FPS)
            )
            points = shapes_of(tracks) @ back[:, :2].T + back[:, 2]
            tracks.x_px.values, tracks.y_px.values = points[..., 0], points[..., 1]
        headlines[name] = {"Headline, px": score_tracks(scored, "--offsets")["headline"]}
    show(pd.DataFrame(headlines), 3)


def hidden_parts():
    """The share of frames in which a measure is given as ok, when part of the picture is lost."""
    rows = defaultdict(list)
    for clip in TEST:
        frames, tracks = frames_of(clip), uvula.track(example(clip)[1])
        shape, part = np.median(shapes_of(tracks), axis=0), layout_of(tracks).indices
        y, x = np.indices(frames.shape[1:])
        lips = shape[part("lower_lip", "upper_lip")]
        voids = {"ridge": shape[part("hard_palate")[2]], "lips": lips.mean(0)}
        changes = {"Whole": frames}
        for name, (column, row) in voids.items():
            in_void = np.hypot(x - column, y - row) * PIXEL_MM <= VOID_RADIUS_MM
            changes[f"Void at the {name}"] = np.where(in_void, 0, frames)
        changes["Lips cut off"] = frames[:, :, round(lips[:, 0].max()) :]
        changes["Larynx cut off"] = frames[:, : round(shape[part("larynx")[0], 1])]
        for name, changed in changes.items():
            recording = uvula.Recording.from_array(changed, pixel_mm=PIXEL_MM)
            table = uvula.tract_variables(uvula.track(recording))
            is_given = table[list(HIDEABLE)].notna()
            is_given[table.flag != "ok"] = False
            rows[name].append(is_given.mean())
    show(pd.DataFrame({name: pd.concat(own, axis=1).mean(axis=1) for name, own in rows.items()}))


PARTS = (another_scanner, stops, usc_timit, adapted, moved, hidden_parts)

if __name__ == "__main__":
    run_parts(PARTS, needs=["rtmri"])
