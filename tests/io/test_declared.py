"""What a file declares of its frames is honoured, or refused by name."""

import subprocess
import sys

import av
import nibabel
import numpy as np
import pydicom
import pytest
import SimpleITK as sitk
import tifffile
from PIL import Image, ImageOps

import uvula

DISC = (np.hypot(*np.mgrid[-20:20, -20:20] + 0.5) < 12) * np.uint8(200)


def pixels_of(path, **options):
    recording = uvula.read_recording(path, **options)
    streamed = np.concatenate([block.frames for block in recording.blocks()])
    assert np.array_equal(recording.take(range(recording.n_frames)), streamed)
    assert streamed.shape[1:] == recording.image_shape
    return streamed


def save_shown(path, frames, *, aspect=None, degrees=0, mirrored=False):
    with av.open(str(path), "w") as file:
        stream = file.add_stream("libx264", rate=25, options={"qp": "0"})
        codec = stream.codec_context
        codec.height, codec.width, codec.pix_fmt = *frames.shape[1:], "gray"
        if aspect:
            codec.sample_aspect_ratio = aspect
        stream.set_display_rotation(degrees, hflip=mirrored)
        for frame in frames:
            file.mux(stream.encode(av.VideoFrame.from_ndarray(frame, "gray")))
        file.mux(stream.encode())
    return path


def test_oblong_pixels_keep_a_disc_round(tmp_path, save_dicom):
    wide = np.stack([np.asarray(Image.fromarray(DISC).resize((60, 40)))] * 5)
    save_dicom(tmp_path / "spacing.dcm", wide, PixelSpacing=[3, 2])
    save_dicom(tmp_path / "aspect.dcm", wide, PixelSpacing=None, PixelAspectRatio=[3, 2])
    save_shown(tmp_path / "video.mp4", wide, aspect=av.AVRational(2, 3))
    Image.fromarray(wide[0]).save(tmp_path / "picture.png", dpi=(300, 200))
    notes = {"unit": "mm", "axes": "TYX"}
    tifffile.imwrite(tmp_path / "a.tif", wide, imagej=True, resolution=(0.5, 1 / 3), metadata=notes)
    nibabel.Nifti1Image(wide.T, np.diag([2, 3, 1, 1])).to_filename(tmp_path / "a.nii")
    for path in tmp_path.iterdir():
        side_mm = uvula.read_recording(path).pixel_mm
        assert side_mm == (2 if path.stem in ("a", "spacing") else None), path.name
        sizes_mm = np.ptp(np.argwhere(pixels_of(path)[0] > 100), axis=0) + 1
        assert np.allclose(sizes_mm * (side_mm or 3), 24 * 3, atol=0.5), path.name


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("quarters", range(4))
def test_a_video_is_turned_as_players_turn_it(tmp_path, frames, quarters, mirrored):
    path = save_shown(tmp_path / "v.mp4", frames[:3], degrees=90 * quarters, mirrored=mirrored)
    turned = np.rot90(frames[:3], quarters, (1, 2))
    assert np.array_equal(pixels_of(path), turned[..., ::-1] if mirrored else turned)


def test_a_slanted_video_is_refused(tmp_path, frames):
    with pytest.raises(uvula.UvulaError, match="rotation"):
        uvula.read_recording(save_shown(tmp_path / "v.mp4", frames[:3], degrees=30))


@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_picture_is_turned_as_viewers_turn_it(tmp_path, frames, orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    picture = Image.fromarray(frames[0])
    picture.save(tmp_path / "a.png", exif=exif)
    picture.save(tmp_path / "plain.tif", tiffinfo={0x0112: orientation})
    picture.save(tmp_path / "lzw.tif", tiffinfo={0x0112: orientation}, compression="tiff_lzw")
    with Image.open(tmp_path / "a.png") as saved:
        expected = np.asarray(ImageOps.exif_transpose(saved))
    for path in tmp_path.iterdir():
        assert np.array_equal(pixels_of(path)[0], expected), path.name


def test_the_lowest_value_may_be_white(tmp_path, frames, save_dicom):
    deep = frames[:5].astype(np.uint16) * 16
    white = {"PhotometricInterpretation": "MONOCHROME1", "BitsStored": 12, "HighBit": 11}
    packed = pydicom.dcmread(save_dicom(tmp_path / "a.dcm", 4095 - deep, **white))
    packed.compress(pydicom.uid.RLELossless)
    packed.save_as(tmp_path / "b.dcm")
    tifffile.imwrite(tmp_path / "c.tif", 65535 - deep, photometric="miniswhite")
    for path in tmp_path.iterdir():
        assert np.array_equal(pixels_of(path), deep), path.name


def test_each_dicom_frame_has_its_own_rescaling(tmp_path, frames, save_enhanced):
    groups = [
        {"PixelValueTransformation": {"RescaleSlope": 1 / k, "RescaleIntercept": -k}}
        for k in (1, 2, 4)
    ]
    stored = [(frames[0].astype(int) + k) * k for k in (1, 2, 4)]
    assert (pixels_of(save_enhanced(tmp_path / "a.dcm", stored, groups)) == frames[0]).all()


@pytest.mark.parametrize("how", ["RLE", "deflated", "bare", "JPEG", "JPEGLS", "JPEG2000"])
def test_dicom_opens_however_it_is_packed(tmp_path, frames, save_dicom, how):
    frames = frames[: 1 if how.startswith("JPEG") else 3]  # GDCM would write more as a volume.
    path = save_dicom(tmp_path / "a.dcm", frames.squeeze())
    file = pydicom.dcmread(path)
    if how == "RLE":
        file.compress(pydicom.uid.RLELossless)
    elif how == "deflated":
        file.file_meta.TransferSyntaxUID = pydicom.uid.DeflatedExplicitVRLittleEndian
    elif how == "bare":
        file, path = pydicom.Dataset(file), tmp_path / "IM0001"
    file.save_as(path, **{"implicit_vr": True} if how == "bare" else {})
    if how.startswith("JPEG"):
        import gdcm

        names = {"JPEG": "JPEGLosslessProcess14_1", "JPEGLS": "JPEGLSLossless"}
        syntax = getattr(gdcm.TransferSyntax, names.get(how, "JPEG2000Lossless"))
        reader, change = gdcm.ImageReader(), gdcm.ImageChangeTransferSyntax()
        reader.SetFileName(str(path))
        reader.Read()
        change.SetTransferSyntax(gdcm.TransferSyntax(syntax))
        change.SetInput(reader.GetImage())
        change.Change()
        writer = gdcm.ImageWriter()
        writer.SetFileName(str(path))
        writer.SetFile(reader.GetFile())
        writer.SetImage(change.GetOutput())
        assert writer.Write()
        assert pydicom.dcmread(path).file_meta.TransferSyntaxUID.is_compressed
    assert np.array_equal(pixels_of(path), frames)


@pytest.mark.parametrize("own_series", [False, True])
def test_phase_images_are_left_out_of_a_folder(tmp_path, frames, save_dicom, own_series):
    for k in range(4):
        for part in "MP":
            save_dicom(
                tmp_path / "scan" / f"{part}{k}.dcm",
                frames[k + 10 * (part == "P")],
                ImageType=["ORIGINAL", "PRIMARY", part, "ND"],
                AcquisitionTime=f"120000.0{2 * k}",
                SeriesNumber=4 + (own_series and part == "P"),
            )
    assert np.array_equal(pixels_of(tmp_path / "scan"), frames[:4])
    assert uvula.read_recording(tmp_path / "scan").fps == 50
    with pytest.raises(uvula.UvulaError, match="phase images"):
        uvula.read_recording(tmp_path / "scan" / "P0.dcm")


def test_phase_frames_are_left_out_of_a_file(tmp_path, frames, save_enhanced):
    groups = [
        {"MRImageFrameType": {"ComplexImageComponent": k}} for k in ("MAGNITUDE", "PHASE") * 3
    ]
    path = save_enhanced(tmp_path / "a.dcm", frames[:6], groups)
    assert np.array_equal(pixels_of(path), frames[:6:2])


def test_the_first_echo_is_taken_and_another_may_be_chosen(tmp_path, frames, save_dicom):
    for k in range(8):
        clock = f"120000.0{k // 2 * 2}"
        save_dicom(tmp_path / f"{k}.dcm", frames[k], EchoTime=1.5 + k % 2, AcquisitionTime=clock)
    with pytest.warns(uvula.UvulaWarning, match="--series 4e2"):
        assert np.array_equal(pixels_of(tmp_path), frames[:8:2])
    assert np.array_equal(pixels_of(tmp_path, series="4e2"), frames[1:8:2])


def test_one_of_several_planes_is_chosen(tmp_path, frames):
    stack = frames[:15].reshape(5, 3, 40, 48)
    tifffile.imwrite(tmp_path / "a.tif", stack, imagej=True, metadata={"axes": "TZYX"})
    tifffile.imwrite(tmp_path / "b.ome.tif", stack.swapaxes(0, 1), metadata={"axes": "ZTYX"})
    nibabel.Nifti1Image(stack.T, np.eye(4)).to_filename(tmp_path / "c.nii")
    nibabel.Nifti1Image(np.moveaxis(stack.T, 2, 0), np.eye(4)).to_filename(tmp_path / "d.nii")
    for path in tmp_path.iterdir():
        with pytest.raises(uvula.UvulaError, match="--series one of: 1, 2, 3"):
            uvula.read_recording(path)
        assert np.array_equal(pixels_of(path, series="3"), stack[:, 2]), path.name


def test_units_of_length_and_time_are_converted(tmp_path, frames):
    frames = frames[:5]
    for name, unit, side, tunit, interval in (
        ("a.tif", "cm", 0.15, "ms", 20),
        ("b.tif", "\\u00B5m", 1500, "min", 0.02 / 60),
    ):
        notes = {"unit": unit, "finterval": interval, "tunit": tunit, "axes": "TYX"}
        tifffile.imwrite(
            tmp_path / name, frames, imagej=True, resolution=(1 / side,) * 2, metadata=notes
        )
    notes = {"PhysicalSizeX": 1500, "PhysicalSizeY": 1500, "axes": "TYX"}
    tifffile.imwrite(
        tmp_path / "c.ome.tif",
        frames,
        metadata=notes | {"TimeIncrement": 20, "TimeIncrementUnit": "ms"},
    )
    tifffile.imwrite(
        tmp_path / "d.ome.tif",
        frames,
        metadata=notes | {"Plane": {"DeltaT": [1, 1.02, 1.04, 1.08, 1.1]}},
    )
    image = nibabel.Nifti2Image(frames.T[:, :, None], np.diag([0.0015, 0.0015, 1, 1]))
    image.header.set_xyzt_units("meter", "msec")
    image.header["pixdim"][4] = 20
    image.to_filename(tmp_path / "e.nii")
    header = "NRRD0004\ntype: uint8\ndimension: 3\nsizes: 48 40 5\nencoding: raw\n"
    header += 'spacings: 0.15 0.15 20\nunits: "cm" "cm" "ms"\nkinds: domain domain time\n\n'
    (tmp_path / "f.nrrd").write_bytes(header.encode() + frames.tobytes())
    for path in tmp_path.iterdir():
        facts = uvula.describe(path)
        assert (facts["pixel_mm"], facts["fps"]) == pytest.approx((1.5, 50), 1e-5), path.name
        assert np.array_equal(pixels_of(path), frames)


def test_an_unknown_unit_is_named_and_not_used(tmp_path, frames):
    notes = {"finterval": 2, "tunit": "beats", "axes": "TYX"}
    tifffile.imwrite(tmp_path / "a.tif", frames, imagej=True, metadata=notes)
    with pytest.warns(uvula.UvulaWarning, match="'beats', an unknown unit. Give --fps"):
        assert uvula.read_recording(tmp_path / "a.tif").fps is None


def test_volumes_come_in_millimetres_with_their_rescaling(tmp_path, frames):
    voxels, affine = (
        frames[:5].T,
        np.array([[2, 0, 0, 10], [0, 3, 0, 20], [0, 0, 4, 30], [0, 0, 0, 1]]),
    )
    in_um = np.diag([1000, 1000, 1000, 1]) @ affine
    for name, kind in (("a.nii.gz", nibabel.Nifti2Image), ("b.hdr", nibabel.Nifti1Pair)):
        image = kind(voxels * np.int16(2), in_um)
        image.header.set_xyzt_units("micron")
        image.header.set_slope_inter(0.5, 0)
        image.to_filename(tmp_path / name)
    in_cm = sitk.GetImageFromArray(voxels.T)
    in_cm.SetSpacing((0.2, 0.3, 0.4))
    in_cm.SetOrigin((-1, -2, 3))
    in_cm.SetDirection((-1, 0, 0, 0, -1, 0, 0, 0, 1))
    for name, before, line in (
        ("c.nrrd", b"kinds", b'space units: "cm" "cm" "cm"\n'),
        ("d.mha", b"DimSize", b"DistanceUnits = cm\n"),
    ):
        sitk.WriteImage(in_cm, tmp_path / name)
        (tmp_path / name).write_bytes((tmp_path / name).read_bytes().replace(before, line + before))
    for path in tmp_path.iterdir():
        volume = uvula.read_volume(path)
        assert np.allclose(volume.affine, affine), path.name
        assert np.array_equal(volume.voxels, voxels), path.name


def test_analyze_opens_by_either_half_and_names_a_missing_one(tmp_path, frames):
    nibabel.AnalyzeImage(frames[:5].T, np.diag([2, 3, 4, 1])).to_filename(tmp_path / "a.img")
    for name in ("a.hdr", "a.img"):
        assert uvula.describe(tmp_path / name)["voxel_mm"] == [2, 3, 4]
    (tmp_path / "a.img").unlink()
    with pytest.raises(uvula.UvulaError, match="half of a pair"):
        uvula.read_volume(tmp_path / "a.hdr")


@pytest.mark.parametrize("name", ["v.nii", "v.nii.gz", "v.nrrd", "v.mha"])
def test_an_exported_volume_stays_in_its_place(tmp_path, frames, command, name):
    affine = np.array([[0, -2, 0, 5], [3, 0, 0, 6], [0, 0, 4, 7], [0, 0, 0, 1]])
    nibabel.Nifti1Image(frames[:5], affine).to_filename(tmp_path / "a.nii")
    assert command("export", tmp_path / "a.nii", "-o", tmp_path / name)[0] == 0
    volume = uvula.read_volume(tmp_path / name)
    assert np.allclose(volume.affine, affine)
    assert np.array_equal(volume.voxels, frames[:5])


def test_a_gif_has_its_frames_and_its_rate(tmp_path, frames):
    first, *others = map(Image.fromarray, frames[:6])
    first.save(tmp_path / "a.gif", save_all=True, append_images=others, duration=40)
    assert np.array_equal(pixels_of(tmp_path / "a.gif"), frames[:6])
    assert uvula.read_recording(tmp_path / "a.gif").fps == 25


def test_the_list_of_formats_loads_no_library():
    code = "import sys, uvula.io.formats; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    heavy = "av cv2 h5py nibabel numba pandas pydicom scipy SimpleITK tifffile xarray"
    assert not set(heavy.split()) & set(loaded)
