"""Each reader and writer against the bare library call, and one input through every format."""

import runpy
import tempfile
import time
from functools import partial
from pathlib import Path

import av
import h5py
import numpy as np
import pandas as pd
import SimpleITK as sitk
import tifffile
import trimesh
import xarray as xr
from PIL import Image
from praatio import textgrid
from pymatreader import read_mat
from roifile import roiread

import uvula
from benchmarks.common import DATA, MP4, best_times
from benchmarks.pages import run_parts, show
from training.data import FPS
from uvula.data.textgrid import Interval, Tier

CLIP = DATA / "rtmri/contours/test/M3_406.avi"
ROIS = DATA / "rtmri/artspeech/1612_P1_S16_F0952.zip"
PERSON = DATA / "palate/test/007"
NEEDS = (
    "rtmri/contours/test",
    "rtmri/unlabelled",
    "rtmri/artspeech",
    "rtmri/label-formats",
    "palate/test",
    "palate/head-mri",
    "palate/traces",
)
saving = runpy.run_path(str(Path(__file__).parents[1] / "tests/io/saving.py"))


def frames_of(path):
    return [block.frames for block in uvula.read_recording(path).blocks()]


def decode(path):
    with av.open(str(path)) as file:
        return [frame.to_ndarray(format="gray") for frame in file.decode(video=0)]


def decode_sound(path):
    with av.open(str(path)) as file:
        return np.concatenate([frame.to_ndarray() for frame in file.decode(audio=0)], axis=1)


def itk(path):
    if path.is_dir():
        return sitk.GetArrayFromImage(
            sitk.ReadImage(sitk.ImageSeriesReader.GetGDCMSeriesFileNames(str(path)))
        )
    return sitk.GetArrayFromImage(sitk.ReadImage(path))


def hdf5(path):
    with h5py.File(path) as file:
        return file["recon"][()].transpose(0, 2, 1).copy()


def readings(folder, tracks):
    """Rows of (name, path, ours, the library's)."""
    saving["save_everywhere"](folder, np.concatenate(frames_of(MP4))[:400])
    uvula.write_tracks(tracks, folder / "t.csv")
    uvula.write_tracks(tracks, folder / "t.nc")
    uvula.write_tracks(tracks.isel(frame=slice(100)), folder / "short.nc")
    uvula.export(folder / "short.nc", folder / "rois.zip")
    phones = Tier("phones", tuple(Interval(k / 10, (k + 1) / 10, "ʃ") for k in range(5000)))
    uvula.write_textgrid(uvula.TextGrid((phones,), 0, 500), folder / "g.TextGrid")
    scan = uvula.read_mesh(PERSON / "scan.ply")
    for kind in ("stl", "obj"):
        uvula.write_mesh(scan, folder / f"scan.{kind}")

    def mesh(path):
        return trimesh.load(path, process=path.suffix == ".stl")  # STL's corners need joining.

    def pictures(path):
        return [np.asarray(Image.open(file)) for file in path.iterdir()]

    return [
        ("MP4", MP4, frames_of, decode),
        ("Raw AVI", folder / "raw.avi", frames_of, decode),
        ("DICOM series", folder / "series", frames_of, itk),
        ("Multi-frame DICOM", folder / "multi.dcm", frames_of, itk),
        ("NIfTI recording", folder / "stack.nii.gz", frames_of, itk),
        ("TIFF", folder / "packed.TIFF", frames_of, tifffile.imread),
        ("PNG folder", folder / "pictures", frames_of, pictures),
        ("MATLAB", DATA / "rtmri/unlabelled/utt_001.mat", frames_of, read_mat),
        ("HDF5", folder / "usc.h5", frames_of, hdf5),
        ("Sound of an MP4", MP4, uvula.read_audio, decode_sound),
        ("NIfTI volume", next(DATA.glob("palate/head-mri/*/*.gz")), uvula.read_volume, itk),
        ("PLY", PERSON / "scan.ply", uvula.read_mesh, mesh),
        ("STL", folder / "scan.stl", uvula.read_mesh, mesh),
        ("OBJ", folder / "scan.obj", uvula.read_mesh, mesh),
        ("IISc labels", CLIP.with_suffix(".mat"), uvula.read_labels, read_mat),
        ("ImageJ ROIs of one picture", ROIS, uvula.read_labels, roiread),
        ("ImageJ ROIs of 100 frames", folder / "rois.zip", uvula.read_labels, roiread),
        ("SPAN track", DATA / "rtmri/label-formats/cs_aba_track.mat", uvula.read_labels, read_mat),
        ("Tracks, netCDF", folder / "t.nc", uvula.read_tracks, xr.load_dataset),
        (
            "Tracks, CSV",
            folder / "t.csv",
            uvula.read_tracks,
            lambda path: pd.read_csv(path, dtype={"about": str}),
        ),
        (
            "Carstens text",
            DATA / "palate/traces/sf2_palate.txt",
            lambda path: uvula.read_trace(path, channel=15),
            pd.read_table,
        ),
        ("Midline CSV", PERSON / "midline.csv", uvula.read_trace, pd.read_csv),
        (
            "TextGrid",
            folder / "g.TextGrid",
            uvula.read_textgrid,
            lambda path: textgrid.openTextgrid(str(path), True),
        ),
    ]


def writings(folder, tracks):
    table = tracks.to_dataframe().reset_index()[:100_000]
    return [
        (
            "Writing 100,000 rows as CSV",
            folder / "w.csv",
            lambda path: uvula.write_table(table.rename(columns={"frame": "k"}), path),
            lambda path: table.to_csv(path.with_stem("peer")),
        ),
        (
            "Writing 3,000 rows as xlsx",
            folder / "w.xlsx",
            lambda path: uvula.write_table(table[:3000], path),
            lambda path: table[:3000].to_excel(path.with_stem("peer")),
        ),
        (
            "Writing 100,000 rows as Parquet",
            folder / "w.parquet",
            lambda path: uvula.write_table(table, path),
            lambda path: table.to_parquet(path.with_stem("peer")),
        ),
    ]


def speed():
    """CPU time, so that other work on the machine matters little."""
    tracks = uvula.track(uvula.read_recording(MP4))
    rows = {}
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for name, path, ours, library in readings(folder, tracks) + writings(folder, tracks):
            jobs = {"ours": partial(ours, path), "library": partial(library, path)}
            ours_s, library_s = best_times(jobs, repeats=3, clock=time.process_time).values()
            rows[name] = 1000 * ours_s, 1000 * library_s, ours_s / library_s
    table = pd.DataFrame(rows, ["uvula, ms", "Library alone, ms", "uvula ÷ library"]).T
    show(table.rename_axis("File"), digits=1)


def agreement():
    """The largest distance of any point from its place in the first format."""
    with tempfile.TemporaryDirectory() as scratch:
        results = {
            "Contours of a real clip, px": contours_from_each_format(Path(scratch) / "clip"),
            "Palate from a simulated MRI, mm": palates_from_each_format(Path(scratch) / "volume"),
        }
    rows = {
        name: {
            "Formats": str(len(found)),
            "Largest difference": np.linalg.norm(found - found[0], axis=-1).max(),
        }
        for name, found in results.items()
    }
    show(pd.DataFrame(rows).T.rename_axis("Result"), digits=4)


def contours_from_each_format(folder):
    folder.mkdir()
    clips = saving["save_everywhere"](folder, np.concatenate(frames_of(CLIP)))
    tracks = [uvula.track(uvula.read_recording(path, fps=FPS)) for path in clips]
    return np.array([np.dstack([each.x_px, each.y_px]) for each in tracks], float)


def palates_from_each_format(folder):
    folder.mkdir()
    image = sitk.Cast(sitk.Abs(sitk.ReadImage(PERSON / "mri-thin.nii.gz")), sitk.sitkUInt16)
    landmarks = uvula.read_landmarks(PERSON / "landmarks-clicked.json")
    volumes = map(uvula.read_volume, saving["save_volume_everywhere"](folder, image))
    return np.array([uvula.fit_palate(each, landmarks=landmarks).mesh.vertices for each in volumes])


if __name__ == "__main__":
    run_parts([speed, agreement], needs=NEEDS)
