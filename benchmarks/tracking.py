"""The default tracker's accuracy on unseen speakers.

python -m benchmarks.tracking [PART...], where a part is one of the functions in PARTS.
`speakers` trains eight trackers, so it runs only when named.
"""

import json
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

import cv2
import numpy as np
from scipy.stats import spearmanr

import uvula
from benchmarks.clips import ALL, FPS, TEST, example, score_tracks, speaker
from benchmarks.common import DATA
from benchmarks.unseen import SPEAKERS, tracker_without, unseen_tracker
from uvula.data.tracks import layout_of, shapes_of
from uvula.shape.curves import nearest, resample
from uvula.tracking.footage import spread

REGIONS = {
    "lips": ("lower_lip", "upper_lip"),
    "tongue": ("tongue",),
    "palate": ("hard_palate", "velum"),
    "wall": ("pharynx",),
}
ARTSPEECH_MM = 0.459


def frames_of(clip):
    recording = example(clip)[1]
    return recording.take(range(recording.n_frames))


def track_all(clips, model, **options):
    return {clip: uvula.track(example(clip)[1], model=model, **options) for clip in clips}


def headline():
    tracks = track_all(TEST, unseen_tracker())
    print("no input", score_tracks(tracks))
    print("90% intervals", intervals(tracks))


def intervals(tracks_by_clip):
    """Per region: the share of labels within ±1.645 SD, and how SD ranks with the error."""
    errors, sds = defaultdict(list), defaultdict(list)
    for clip, tracks in tracks_by_clip.items():
        layout, shapes = layout_of(tracks), shapes_of(tracks)
        for number, contours in example(clip)[0].frames.items():
            distances = np.concatenate(
                [
                    nearest(shapes[number, at], contours[n].points)[0]
                    for n, at in layout.slices.items()
                ]
            )
            for region, articulators in REGIONS.items():
                points = layout.indices(*articulators)
                errors[region].extend(distances[points])
                sds[region].extend(tracks.sd_px.values[number, points])
    return {
        region: {
            "held": round(float(np.mean(errors[region] <= 1.645 * np.array(sds[region]))), 3),
            "rank r": round(float(spearmanr(errors[region], sds[region]).statistic), 2),
        }
        for region in REGIONS
    }


def scored_without(tracks, given):
    with tempfile.TemporaryDirectory() as folder:
        skip = Path(folder) / "skip.json"
        skip.write_text(json.dumps({clip.stem: numbers for clip, numbers in given.items()}))
        return score_tracks(tracks, "--skip", skip)


def adapted():
    """The adapted protocol: a few evenly spaced frames of each clip are given, and not scored."""
    for count in (1, 3, 10, 30):
        tracks, given = {}, {}
        for clip in TEST:
            labels, recording = example(clip)
            given[clip] = spread(np.array(list(labels.frames)), count).tolist()
            few = uvula.Labels({number: labels.frames[number] for number in given[clip]})
            model = uvula.adapt(few, recording, model=unseen_tracker())
            tracks[clip] = uvula.track(recording, model=model)
        print(f"adapted on {count}", scored_without(tracks, given))


def moved():
    """The test clips transformed, and their tracks carried back."""
    shade = np.linspace(0.25, 1, 68)
    changes = {
        "mirrored": (np.array([[-1.0, 0, 67], [0, 1, 0]]), 68, 1),
        "quarter turn": (np.array([[0.0, -1, 67], [1, 0, 0]]), 68, 1),
        "tilted 15°": (cv2.getRotationMatrix2D((33.5, 33.5), 15, 1), 68, 1),
        "tilted -25°": (cv2.getRotationMatrix2D((33.5, 33.5), -25, 1), 68, 1),
        "2× in a wider field": (np.array([[2.0, 0, 70], [0, 2, 24]]), 224, 1),
        "dark in front": (np.eye(2, 3), 68, shade),
        "dark behind": (np.eye(2, 3), 68, shade[::-1]),
    }
    for name, (matrix, size, gain) in changes.items():
        scored, back = {}, cv2.invertAffineTransform(matrix)
        for clip in TEST:
            frames = (frames_of(clip) * gain).astype(np.uint8)
            frames = [
                cv2.warpAffine(f, matrix, (size, size), flags=cv2.INTER_CUBIC) for f in frames
            ]
            recording = uvula.Recording.from_array(np.array(frames), fps=FPS)
            tracks = scored[clip] = uvula.track(recording, model=unseen_tracker())
            points = shapes_of(tracks) @ back[:, :2].T + back[:, 2]
            tracks.x_px.values, tracks.y_px.values = points[..., 0], points[..., 1]
        result = score_tracks(scored)
        print(name, result["headline"], "lost", result["lost"])


def long_recordings():
    """Short clips are all key frames. Here each speaker's clips, with the mask-labelled ones,
    are joined into one recording, so that most frames are placed by likeness."""
    scored = {}
    for name in sorted({speaker(clip) for clip in TEST}):
        clips = [clip for clip in TEST if speaker(clip) == name]
        videos = [*clips, *sorted((DATA / "rtmri" / "masks").glob(f"{name}_*.avi"))]
        recordings = [uvula.read_recording(path.with_suffix(".avi")) for path in videos]
        parts = [np.concatenate([block.frames for block in r.blocks()]) for r in recordings]
        joined = uvula.Recording.from_array(np.concatenate(parts), fps=FPS)
        tracks, first = uvula.track(joined, model=unseen_tracker()), 0
        for clip, part in zip(clips, parts, strict=False):
            own = tracks.isel(frame=slice(first, first + len(part)))
            scored[clip], first = own.assign_coords(frame=range(len(part))), first + len(part)
        print(name, joined.n_frames, "frames")
    print("joined", score_tracks(scored))


def own_contours():
    """`train` on the training speakers' labels, renamed and without their anchors."""
    from benchmarks.clips import TRAIN
    from uvula.tracking.correspondence import layout_for
    from uvula.tracking.learn import learn

    def bare(labels):
        frames = {
            number: {n: uvula.Contour(c.points, (n,) * len(c.points)) for n, c in contours.items()}
            for number, contours in labels.frames.items()
        }
        return uvula.Labels(frames)

    examples = [(bare(example(clip)[0]), example(clip)[1]) for clip in TRAIN]
    model = learn(unseen_tracker(), examples, layout_for([labels for labels, _ in examples]))
    print("own contours", score_tracks(track_all(TEST, model)))


def another_scanner():
    """The shipped model on ArtSpeech, whose tongue curve goes on under the tongue to the hyoid."""
    for path in sorted((DATA / "rtmri" / "artspeech").glob("*.png")):
        tracks = uvula.track(uvula.Recording.from_array(cv2.imread(str(path))[..., 1]))
        (contours,) = uvula.read_labels(path.with_suffix(".zip")).frames.values()
        given = contours["lower"].points[np.equal(contours["lower"].articulators, "tongue")]
        tongue = shapes_of(tracks)[0, layout_of(tracks).indices("tongue")]
        there = nearest(tongue, given)[0].mean() * ARTSPEECH_MM
        back = nearest(resample(given, 200), tongue)[0].mean() * ARTSPEECH_MM
        print(f"{path.stem}: tracked to given {there:.2f} mm, given to tracked {back:.2f} mm")


def speakers():
    """Leave one speaker out."""
    everyone = {}
    for name in SPEAKERS:
        tracks = track_all([clip for clip in ALL if speaker(clip) == name], tracker_without(name))
        print(name, score_tracks(tracks))
        everyone |= tracks
    print("all", score_tracks(everyone), intervals(everyone))


PARTS = (headline, adapted, moved, long_recordings, own_contours, another_scanner, speakers)

if __name__ == "__main__":
    for part in PARTS:
        if part.__name__ in sys.argv[1:] or (len(sys.argv) == 1 and part is not speakers):
            part()
