import cv2
import numpy as np
import pytest

import uvula
from uvula.data.tracks import Flag, shapes_of
from uvula.tracking import chunks


def track(frames, **options):
    return uvula.track(uvula.Recording.from_array(np.array(frames)), **options)


def test_a_simulated_speaker_is_tracked_with_no_input(speech, tracks, distance):
    assert distance(shapes_of(speech.tracks), tracks) < 0.2
    assert (tracks.flag == Flag.OK).all()


@pytest.mark.parametrize(
    ("matrix", "size"),
    [
        ([[-1, 0, 67], [0, 1, 0]], (68, 68)),
        ([[0, 1, 0], [1, 0, 0]], (68, 68)),
        ([[0, -1, 67], [1, 0, 0]], (68, 68)),
        ([[-1, 0, 67], [0, -1, 67]], (68, 68)),
        (cv2.getRotationMatrix2D((34, 34), 25, 1), (68, 68)),
        ([[7.5, 0, 0], [0, 7.5, 0]], (512, 512)),
        ([[-2, 0, 300], [0, 2, 90]], (320, 240)),
    ],
)
def test_contours_follow_the_image(frames, tracks, distance, matrix, size):
    matrix = np.array(matrix, float)
    moved = track([cv2.warpAffine(f, matrix, size, flags=cv2.INTER_CUBIC) for f in frames[::4]])
    back = cv2.invertAffineTransform(matrix)
    shapes = shapes_of(moved) @ back[:, :2].T + back[:, 2]
    assert distance(shapes, tracks.isel(frame=slice(0, None, 4))) < 0.3


@pytest.mark.parametrize(
    "convert",
    [lambda f: f.astype(np.uint16) * 16, lambda f: f * 1e-9, lambda f: f.astype(np.int16) - 1000],
)
def test_units_of_brightness_do_not_matter(frames, tracks, convert):
    assert np.abs(shapes_of(track(convert(frames))) - shapes_of(tracks)).max() < 1e-4


def test_a_single_image_is_tracked(frames, tracks, distance):
    assert distance(shapes_of(track(frames[5])), tracks.isel(frame=[5])) < 0.25


@pytest.mark.parametrize(
    "kind", ["black", "grey", "noise", "blobs", "stripes", "disc", "tiny", "long"]
)
def test_a_video_with_no_tract_is_refused(kind):
    rng = np.random.default_rng(0)
    y, x = np.indices((68, 68))
    frames = {
        "black": np.zeros((5, 68, 68)),
        "grey": np.full((5, 68, 68), 90),
        "noise": rng.integers(0, 255, (5, 68, 68)),
        "blobs": [cv2.resize(rng.random((7, 7)), (68, 68), interpolation=cv2.INTER_CUBIC)] * 3,
        "stripes": [x // 6 % 2 * 200] * 3,
        "disc": [(np.hypot(x - 34, y - 34) < 22) * 150 + rng.random((68, 68)) * 20] * 3,
        "long": rng.integers(0, 255, (1, 64, 8000)),
        "tiny": rng.random((5, 8, 8)),
    }
    with pytest.raises(uvula.UvulaError, match="vocal tract"):
        track(frames[kind])


def test_bad_frames_are_flagged_and_leave_their_neighbours_alone(frames, distance):
    broken, bad = frames.copy(), [0, 11, 20, 21]
    broken[0] = broken[11] = 0
    broken[20:22] = np.random.default_rng(0).integers(0, 255, (2, 68, 68))
    broken[30, 30:] = 0
    clean, tracks = track(frames), track(broken)
    assert np.flatnonzero(tracks.flag == Flag.BAD_FRAME).tolist() == bad
    assert tracks.flag[30] != Flag.OK
    assert (tracks.quality[bad] == 0).all()
    assert np.isfinite(shapes_of(tracks)).all()
    assert tracks.sd_px[11].mean() > 1.3 * tracks.sd_px[12].mean()
    beside = [1, 10, 12, 19, 22, 29, 31]
    assert distance(shapes_of(tracks)[beside], clean.isel(frame=beside)) < 0.15


@pytest.mark.parametrize(("before", "after"), [(120, 0), (0, 250), (700, 30)])
@pytest.mark.parametrize("card", ["title", "noise"])
def test_frames_of_something_else_do_not_cost_the_others(
    frames, tracks, distance, card, before, after
):
    cards = np.random.default_rng(0).integers(0, 255, (700, 68, 68), np.uint8)
    if card == "title":
        cards[:] = cv2.putText(np.full((68, 68), 255, np.uint8), "Take 1", (4, 38), 0, 0.6, 0)
    joined = track([*cards[:before], *frames, *cards[:after]])
    shown = np.flatnonzero(joined.flag != Flag.BAD_FRAME)
    assert shown.tolist() == list(range(before, before + 48))
    assert (joined.flag[shown] == Flag.OK).all()
    assert distance(shapes_of(joined)[shown], tracks) < 0.05


def test_a_head_that_moves_is_followed(frames, tracks, distance):
    padded = np.pad(frames, ((0, 0), (8, 8), (8, 8)))
    moved = np.roll(padded, (5, -6), axis=(1, 2))
    shapes = shapes_of(track([*padded, *moved[:16]]))
    assert distance(shapes[48:] - [2, 13], tracks.isel(frame=slice(16))) < 0.3


def test_stretches_join_up_and_one_without_a_tract_is_flagged(
    frames, tracks, distance, monkeypatch
):
    monkeypatch.setattr(chunks, "MAX_CHUNK_FRAMES", 16)
    done = []
    joined = track([*frames, *frames[:16] * 0], progress=lambda *state: done.append(state))
    assert done == [(16, 64), (32, 64), (48, 64), (64, 64)]
    assert distance(shapes_of(joined)[:48], tracks) < 0.15
    assert (joined.flag[48:] == Flag.BAD_FRAME).all()


@pytest.mark.parametrize(
    ("video", "black"),
    [
        ("masks/F3_392.avi", [11]),
        ("masks/F3_394.avi", [2, 3]),
        ("unlabelled/lac12112011_13_29_46.avi", [117]),
        ("unlabelled/sub001_2drt_01_vcv1_r1_video.mp4", []),
    ],
)
def test_real_black_frames_are_the_only_bad_ones(real_data, video, black):
    tracks = uvula.track(uvula.read_recording(real_data / "rtmri" / video))
    assert np.flatnonzero(tracks.flag == Flag.BAD_FRAME).tolist() == black


@pytest.mark.parametrize("axis", [0, 1])  # In these files, the last axis runs sideways.
def test_axial_and_coronal_slices_of_a_real_head_are_refused(real_data, axis):
    for path in (real_data / "palate" / "head-mri" / "clear-gap").iterdir():
        with pytest.raises(uvula.UvulaError, match="midsagittal"):
            track(np.moveaxis(uvula.read_volume(path).voxels, axis, 0)[15:-15])
