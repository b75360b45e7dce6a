import json
import re

import h5py
import numpy as np
import pydicom
import pytest
import SimpleITK as sitk
import tifffile
from PIL import Image
from scipy.io import savemat

import uvula
from uvula.simulate.speech import simulate_speech


def times(recording):
    return np.concatenate([block.time_s for block in recording.blocks()])


def test_every_format_gives_the_same_frames(tmp_path, frames, save_everywhere):
    for path in save_everywhere(tmp_path, frames):
        recording = uvula.read_recording(path)
        found = np.concatenate([block.frames for block in recording.blocks()])
        assert np.array_equal(found, frames), path.name
        assert np.array_equal(recording.take([9, 0, 9]), frames[[9, 0, 9]]), path.name
        if path.name in ("series", "multi.dcm"):
            assert (recording.pixel_mm, recording.fps) == (2.5, 25)
            assert np.allclose(times(recording), np.arange(30) / 25)
        elif path.suffix not in (".avi", ".mp4", ".mkv"):
            assert (recording.pixel_mm, recording.fps) == (None, None), "nothing is guessed"


def test_a_real_clip_gives_the_same_contours_in_every_format(tmp_path, real_data, save_everywhere):
    clip = uvula.read_recording(real_data / "rtmri/contours/test/F4_004.avi").take(range(20))
    first, *others = (
        uvula.track(uvula.read_recording(path, fps=23.18))
        for path in save_everywhere(tmp_path, clip)
    )
    for other in others:
        assert np.hypot(other.x_px - first.x_px, other.y_px - first.y_px).max() < 0.05


def test_dicom_runs_past_midnight_and_over_a_dropped_frame(tmp_path, frames, save_dicom):
    clocks = ["235959.90", "235959.95", "000000.00", "000000.10"]
    for k, clock in enumerate(clocks):
        save_dicom(
            tmp_path / f"{9 - k}.dcm", frames[k], AcquisitionTime=clock, AcquisitionDate=None
        )
    recording = uvula.read_recording(tmp_path)
    assert np.allclose(times(recording), [0, 0.05, 0.1, 0.2])
    assert recording.fps == 20
    assert np.array_equal(recording.take(range(4)), frames[:4])


def test_enhanced_dicom_is_ordered_by_each_frames_own_time(tmp_path, frames, save_dicom):
    groups = [pydicom.Dataset() for _ in range(3)]
    for group, second in zip(groups, ("02.2", "02.0", "02.1"), strict=True):
        group.FrameContentSequence = [pydicom.Dataset()]
        group.FrameContentSequence[0].FrameAcquisitionDateTime = f"199912311200{second}"
    path = save_dicom(tmp_path / "1.2.840.5", frames[:3], PerFrameFunctionalGroupsSequence=groups)
    recording = uvula.read_recording(path)
    assert recording.fps == 10
    assert np.array_equal(recording.take(range(3)), frames[[1, 2, 0]])


def test_dicom_series_are_listed_and_nothing_identifying_is(tmp_path, frames, save_dicom, command):
    for series in (4, 7):
        save_dicom(
            tmp_path / "scan" / f"{series}.dcm", frames[:series], SeriesNumber=series, FrameTime=40
        )
    with pytest.raises(uvula.UvulaError, match=r"--series one of: 4 \(4 images of 48×40\), 7"):
        uvula.read_recording(tmp_path / "scan")
    said = [*command("info", tmp_path / "scan"), *command("info", tmp_path / "scan", "--series", 9)]
    status, out, _ = command("info", tmp_path / "scan", "--series", 7, "--json")
    assert (status, json.loads(out)["frames"]) == (0, 7)
    said = f"{said} {out}".replace(str(tmp_path), "")
    assert "SECRET" not in said
    assert "1999" not in said


def test_nothing_identifying_reaches_tracks(tmp_path, save_dicom, command):
    for k, frame in enumerate(simulate_speech(3).recording.take(range(3))):
        save_dicom(tmp_path / "scan" / f"SECRET.{k}.IMA", frame, AcquisitionTime=f"12345{k}")
    for name in ("t.nc", "t.csv"):
        status, *said = command("track", tmp_path / "scan", "-o", tmp_path / name)
        written = (tmp_path / name).read_bytes() + str(said).encode()
        assert (status, re.findall(rb"SECRET|19991231|12345[012]|1\.2\.1999", written)) == (0, [])
        assert uvula.read_tracks(tmp_path / name).time_s.values.tolist() == [0, 1, 2]


def test_dicom_of_any_storage_gives_its_true_values(tmp_path, frames, save_dicom):
    save_dicom(
        tmp_path / "a.dcm",
        frames[0] + np.uint16(2**15),
        BitsStored=12,
        HighBit=11,
        RescaleSlope=2,
        RescaleIntercept=-5,
    )
    assert np.array_equal(
        uvula.read_recording(tmp_path / "a.dcm").take([0])[0], frames[0] * 2.0 - 5
    )
    packed = pydicom.dcmread(save_dicom(tmp_path / "b.dcm", frames[0]))
    packed.compress(pydicom.uid.RLELossless)
    packed.save_as(tmp_path / "b.dcm")
    assert np.array_equal(uvula.read_recording(tmp_path / "b.dcm").take([0]), frames[:1])


def test_signed_dicom_keeps_its_sign(tmp_path, frames, save_dicom):
    values = frames[:3].astype(np.int16) - 100
    fields = {"PixelRepresentation": 1, "BitsStored": 12, "HighBit": 11, "CineRate": 20}
    recording = uvula.read_recording(save_dicom(tmp_path / "a.dcm", values & 0xFFF, **fields))
    assert np.array_equal(recording.take(range(3)), values)
    assert recording.fps == 20


def test_a_copied_dicom_file_counts_once_and_a_shared_uid_loses_no_frame(
    tmp_path, frames, save_dicom
):
    for name, k in (("a", 0), ("b", 1), ("c", 2), ("c copy", 2)):
        save_dicom(tmp_path / name, frames[k], SOPInstanceUID="1.2", AcquisitionTime=f"12000{k}")
    assert uvula.read_recording(tmp_path).n_frames == 3


def test_less_usual_layouts_give_the_same_frames(tmp_path, frames):
    square = frames[:5, :, :40]
    with_alpha = np.stack([square, np.full_like(square, 255)], axis=-1)
    tifffile.imwrite(tmp_path / "a.tif", with_alpha, photometric="minisblack", extrasamples=[2])
    tifffile.imwrite(tmp_path / "white.tif", 255 - square, photometric="miniswhite")
    first, *others = map(Image.fromarray, square)
    first.save(tmp_path / "animated.png", save_all=True, append_images=others)
    savemat(tmp_path / "colour.mat", {"movie": np.stack([square] * 3).transpose(2, 3, 0, 1)})
    sitk.WriteImage(sitk.GetImageFromArray(square.T), tmp_path / "time-first.nii")
    for path in tmp_path.iterdir():
        assert np.array_equal(next(uvula.read_recording(path).blocks()).frames, square), path.name


def test_several_arrays_are_listed_and_chosen(tmp_path, frames):
    savemat(tmp_path / "two.mat", {"raw": frames.transpose(1, 2, 0), "mean": frames[0], "n": 3})
    with pytest.raises(uvula.UvulaError, match=r"--variable one of: raw \(40×48×30\), mean"):
        uvula.read_recording(tmp_path / "two.mat")
    assert np.array_equal(
        uvula.read_recording(tmp_path / "two.mat", variable="Mean").take([0]), frames[:1]
    )


def test_flat_matlab_frames_are_column_major(tmp_path, frames):
    square = frames[:, :, :40]
    savemat(tmp_path / "kim.mat", {"mri_data": [frame.ravel("F") for frame in square]})
    assert np.array_equal(uvula.read_recording(tmp_path / "kim.mat").take(range(30)), square)


def test_complex_hdf5_from_matlab_gives_magnitudes(tmp_path, frames):
    stored = np.zeros((30, 48, 40), [("real", "f4"), ("imag", "f4")])
    stored["imag"] = frames.transpose(0, 2, 1)
    with h5py.File(tmp_path / "c.h5", "w") as file:
        file["recon"] = stored
    assert np.array_equal(uvula.read_recording(tmp_path / "c.h5").take([3]), frames[[3]])


def test_nifti_and_imagej_state_size_and_rate(tmp_path, frames):
    planes = sitk.JoinSeries([sitk.GetImageFromArray(frame[None]) for frame in frames])
    planes.SetSpacing((1.5, 1.5, 6, 0.02))
    sitk.WriteImage(planes, tmp_path / "t.nii")
    notes = {"unit": "mm", "finterval": 0.02, "axes": "TYX"}
    tifffile.imwrite(
        tmp_path / "t.tif", frames, imagej=True, resolution=(1 / 1.5,) * 2, metadata=notes
    )
    for name in ("t.nii", "t.tif"):
        recording = uvula.read_recording(tmp_path / name)
        assert (recording.pixel_mm, recording.fps, recording.n_frames) == (1.5, 50, 30)
        assert times(recording)[1] == 0.02


def test_colour_gives_green_and_a_stray_picture_is_no_frame(tmp_path, frames):
    for k in range(3):
        Image.fromarray(np.dstack(frames[k : k + 3])).save(tmp_path / f"s1_{k + 9}.PNG")
    Image.fromarray(frames[0]).save(tmp_path / "overlay.png")
    assert np.array_equal(next(uvula.read_recording(tmp_path).blocks()).frames, frames[1:4])


def test_a_corpus_sets_size_and_rate_only_for_its_own_frames(tmp_path, frames):
    np.save(tmp_path / "a.npy", np.zeros((3, 68, 68)))
    np.save(tmp_path / "b.npy", frames)
    recording = uvula.read_recording(tmp_path / "a.npy", corpus="USC TIMIT")
    assert (recording.pixel_mm, times(recording)[1]) == (2.94, 1 / 23.18)
    with pytest.raises(uvula.UvulaError, match="--pixel-mm"):
        uvula.read_recording(tmp_path / "b.npy", corpus="usc-timit")


def test_a_turned_file_gives_the_same_contours_in_its_own_orientation(tmp_path, real_data):
    clip = uvula.read_recording(real_data / "rtmri/contours/test/F4_004.avi").take(range(20))
    np.save(tmp_path / "turned.npy", clip.transpose(0, 2, 1)[:, ::-1])
    upright = uvula.track(uvula.Recording.from_array(clip))
    turned = uvula.track(uvula.read_recording(tmp_path / "turned.npy"))
    assert np.hypot(67 - turned.y_px - upright.x_px, turned.x_px - upright.y_px).mean() < 0.08
