"""Saves test data with other libraries than ours. The reading benchmark uses these too."""

from fractions import Fraction

import av
import h5py
import numpy as np
import pydicom
import SimpleITK as sitk
import tifffile
from PIL import Image
from pydicom.uid import ExplicitVRLittleEndian, MRImageStorage, generate_uid
from scipy.io import savemat


def save_video(path, frames, codec, pixels, *, stamps=None, sound_at=None, muxer=None, **options):
    """25 frames/s. `sound_at` starts a second of sound then, with a click half way."""
    with av.open(str(path), "w", options=muxer or {}) as file:
        video = file.add_stream(codec, rate=25, options=options)
        codec = video.codec_context
        codec.height, codec.width, codec.pix_fmt = *frames.shape[1:], pixels
        if sound_at is not None:
            sound = file.add_stream("pcm_s16le", rate=8000, layout="mono")
            samples = np.where(np.arange(8000) == 4000, 30000, 0).astype(np.int16)
            piece = av.AudioFrame.from_ndarray(samples[None], "s16", "mono")
            piece.sample_rate, piece.time_base = 8000, Fraction(1, 8000)
            piece.pts = round(sound_at * 8000)
            file.mux(sound.encode(piece))
        for stamp, grey in zip(stamps or range(len(frames)), frames, strict=True):
            frame = av.VideoFrame.from_ndarray(np.dstack([grey] * 3), "rgb24")
            frame.pts, frame.time_base = stamp, Fraction(1, 25)
            file.mux(video.encode(frame))
        file.mux(video.encode())
    return path


def save_dicom(path, pixels, **fields):
    """Every identifying field holds SECRET or 1999."""
    item = pydicom.Dataset()
    item.file_meta = pydicom.FileMetaDataset()
    item.file_meta.TransferSyntaxUID = ExplicitVRLittleEndian
    item.SOPClassUID, item.SOPInstanceUID = MRImageStorage, generate_uid()
    item.set_pixel_data(np.ascontiguousarray(pixels, np.uint16), "MONOCHROME2", 16)
    usual = {
        "Modality": "MR",
        "PatientName": "SECRET^SECRET",
        "PatientID": "SECRET",
        "SeriesDescription": "SECRET",
        "AcquisitionDate": "19991231",
        "SeriesNumber": 4,
        "SeriesInstanceUID": f"1.2.1999.{fields.get('SeriesNumber', 4)}",
        "RepetitionTime": 6.5,
        "PixelSpacing": [2.5, 2.5],
        "ImagePositionPatient": [0, 0, 0],
        "ImageOrientationPatient": [0, 1, 0, 0, 0, -1],
    }
    for name, value in (usual | fields).items():
        if value is not None:
            setattr(item, name, value)
    path.parent.mkdir(exist_ok=True)
    item.save_as(path, enforce_file_format=True)
    return path


def save_enhanced(path, pixels, groups):
    """`groups` has, for each frame, the fields of each functional group by its name."""
    frames = [pydicom.Dataset() for _ in groups]
    for frame, group in zip(frames, groups, strict=True):
        for name, fields in group.items():
            item = pydicom.Dataset()
            item.update(fields)
            setattr(frame, f"{name}Sequence", [item])
    return save_dicom(path, pixels, PerFrameFunctionalGroupsSequence=frames)


def save_everywhere(folder, frames):
    """The same frames in every format of recording, by name."""

    save_video(folder / "raw.avi", frames, "rawvideo", "bgr24")
    save_video(folder / "lossless.mp4", frames, "libx264rgb", "rgb24", qp="0")
    save_video(folder / "grey.mp4", frames, "libx264", "gray", qp="0")
    save_video(folder / "lossless.mkv", frames, "ffv1", "gray")
    (folder / "pictures").mkdir()
    for k, name in enumerate(np.random.default_rng(0).permutation(len(frames))):
        Image.fromarray(frames[k]).save(folder / "pictures" / f"frame{k}.png")
        clock = f"1200{k * 0.04:09.6f}"
        path = folder / "series" / f"IM{name}"
        save_dicom(path, frames[k], AcquisitionTime=clock, InstanceNumber=int(name))
    save_dicom(folder / "multi.dcm", frames, FrameTime=40)
    sitk.WriteImage(sitk.GetImageFromArray(frames), folder / "stack.nii.gz")
    tifffile.imwrite(folder / "stack.tif", frames)
    tifffile.imwrite(folder / "packed.TIFF", frames, compression="zlib")
    first, *others = map(Image.fromarray, frames)
    first.save(folder / "lzw.tif", save_all=True, append_images=others, compression="tiff_lzw")
    np.save(folder / "stack.npy", frames)
    np.save(folder / "colour.npy", np.stack([frames] * 3, axis=-1))
    savemat(folder / "stack.mat", {"movie": frames.transpose(1, 2, 0), "rate": 25})
    with h5py.File(folder / "usc.h5", "w") as file:
        file["recon"] = frames.transpose(0, 2, 1).astype(np.float32)
    with h5py.File(folder / "plain.h5", "w") as file:
        file["scan/frames"] = frames
    return sorted(folder.iterdir())


def save_volume_everywhere(folder, image):
    """One SimpleITK volume in every format, each with its axes in another order."""

    for name, axes in (("a.nii.gz", "RAS"), ("b.nrrd", "PIL"), ("c.mha", "SLA")):
        sitk.WriteImage(sitk.DICOMOrient(image, axes), folder / name)
    image = sitk.DICOMOrient(image, "AIR")
    directions = np.reshape(image.GetDirection(), (3, 3)).T
    for k, pixels in enumerate(sitk.GetArrayFromImage(image)):
        save_dicom(
            folder / "dicom" / f"{k * 7919 % 1000}.dcm",
            pixels,
            PixelSpacing=np.round(image.GetSpacing()[1::-1], 8).tolist(),
            ImagePositionPatient=np.round(
                image.TransformIndexToPhysicalPoint((0, 0, k)), 6
            ).tolist(),
            ImageOrientationPatient=directions[:2].ravel().round(8).tolist(),
        )
    return sorted(folder.iterdir())
