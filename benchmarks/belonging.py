"""How well uvula tells whose fingerprint, labels and palate it has, on real recordings.

Usage: python -m benchmarks.belonging
"""

import tempfile
from itertools import combinations, permutations
from pathlib import Path

import numpy as np

import uvula
from benchmarks.common import DATA
from training.data import ALL, FPS, PIXEL_MM, speaker
from uvula.api.inputs import check_labels
from uvula.api.speaker import MOST_MISFIT_MM, head_of, matching_groups, misfits_mm
from uvula.data.fingerprint import fingerprint_of, is_same_recording
from uvula.data.tracks import layout_of
from uvula.io.labels.read import read_example
from uvula.io.recordings.video_writer import write_video

VIDEOS = {path.stem: path for path in sorted((DATA / "rtmri").glob("[cm]*/**/*.avi"))}
"""Every USC-TIMIT clip: eight speakers, most of them in several sessions."""
MOST_PAIRS = 200


def show(what, verdicts):
    print(f"{what}: {sum(verdicts)} of {len(verdicts)}")


def fingerprints(recordings):
    """Clips are cut to one length, so that only their pictures can tell them apart."""
    length = min(recording.n_frames for recording in recordings.values())
    frames = [recording.take(range(length)) for recording in recordings.values()]
    prints = [fingerprint_of(uvula.Recording.from_array(own)) for own in frames]
    show("Clips told apart", [not is_same_recording(*pair) for pair in combinations(prints, 2)])
    with tempfile.TemporaryDirectory() as folder:
        path, kept = Path(folder) / "lossy.mp4", []
        for own, before in zip(frames, prints, strict=True):
            write_video(zip(own, np.arange(length) / FPS, strict=True), path, fps=FPS, crf=23)
            kept.append(is_same_recording(before, fingerprint_of(uvula.read_recording(path))))
    show("Known again after H.264 at its usual quality", kept)


def labels(name, paths, count):
    examples = {path: read_example(path) for path in paths}

    def accepted(labelled, filmed):
        drawn, recording = examples[labelled][0], examples[filmed][1]
        numbers = [number for number in drawn.frames if number < recording.n_frames]
        try:
            check_labels(drawn.only(numbers[len(numbers) // 4 :: 6][:count]), recording)
        except uvula.UvulaError:
            return False
        return True

    others = [(a, b) for a, b in permutations(paths, 2) if speaker(a) != speaker(b)]
    refused = [not accepted(*pair) for pair in others[:: len(others) // MOST_PAIRS + 1]]
    show(f"{name}, {count} frames: accepted on their own clip", [accepted(p, p) for p in paths])
    show(f"{name}, {count} frames: refused on another speaker's", refused)


def palates(recordings):
    heads = {}
    for name, recording in recordings.items():
        tracks = uvula.track(recording)
        heads[name], layout = head_of(tracks), layout_of(tracks)
    for is_same, whose in ((True, "one speaker"), (False, "two speakers")):
        pairs = [(a, b) for a, b in combinations(heads, 2) if (a[:2] == b[:2]) == is_same]
        pooled = [len(matching_groups([heads[a], heads[b]], layout)) == 1 for a, b in pairs]
        show(f"Pairs of clips of {whose} pooled", pooled)
        for parts, most in MOST_MISFIT_MM.items():
            points = layout.indices(*parts)
            misfits = [
                misfits_mm(heads[a].typical_mm[None], heads[b].typical_mm[None], points).item()
                for a, b in pairs
            ]
            spread = np.percentile(misfits, [0, 5, 50, 95, 100]).round(2)
            print(f"  {' and '.join(parts)}, limit {most} mm; 0, 5, 50, 95, 100%: {spread}")


if __name__ == "__main__":
    opened = {name: uvula.read_recording(path, pixel_mm=PIXEL_MM) for name, path in VIDEOS.items()}
    fingerprints(opened)
    labels("IISc contours", ALL, 1)
    labels("IISc contours", ALL, 5)
    labels("IISc masks", sorted((DATA / "rtmri" / "masks").glob("*.mat"))[::2], 5)
    labels("ArtSpeech", sorted((DATA / "rtmri" / "artspeech").glob("*.zip")), 1)
    palates(opened)
