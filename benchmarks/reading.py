"""Each reader and writer against the bare library call, and one input through every format.

Usage: python -m benchmarks.reading
"""

import runpy
import tempfile
import time
from pathlib import Path

import av
import h5py
import numpy as np
import pandas as pd
import pydicom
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
from uvula.data.textgrid import Interval, Tier

CLIP = DATA / "rtmri/contours/test/M3_406.avi"
PERSON = DATA / "palate/test/007"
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


def dicom_series(path):
    return [pydicom.dcmread(file).pixel_array for file in path.iterdir()]


def hdf5(path):
    with h5py.File(path) as file:
        return file["recon"][()].transpose(0, 2, 1).copy()


def readings(folder, tracks):
    """Rows of (name, path, ours, the library's)."""
    saving["save_everywhere"](folder, np.concatenate(frames_of(MP4))[:400])
    uvula.write_tracks(tracks, folder / "t.csv")
    uvula.write_tracks(tracks, folder / "t.nc")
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
        ("Palettised AVI", next(DATA.glob("rtmri/unlabelled/lac*")), frames_of, decode),
        ("DICOM series, beside pydicom", folder / "series", frames_of, dicom_series),
        ("DICOM series, beside ITK", folder / "series", frames_of, itk),
        ("Multi-frame DICOM", folder / "multi.dcm", frames_of, itk),
        ("NIfTI recording", folder / "stack.nii.gz", frames_of, itk),
        ("TIFF", folder / "packed.TIFF", frames_of, tifffile.imread),
        ("PNG folder", folder / "pictures", frames_of, pictures),
        ("MATLAB", DATA / "rtmri/unlabelled/utt_001.mat", frames_of, read_mat),
        ("HDF5", folder / "usc.h5", frames_of, hdf5),
        ("Sound of an MP4", MP4, uvula.read_audio, decode_sound),
        ("Volume", next(DATA.glob("palate/head-mri/*/*.gz")), uvula.read_volume, itk),
        ("PLY", PERSON / "scan.ply", uvula.read_mesh, mesh),
        ("STL", folder / "scan.stl", uvula.read_mesh, mesh),
        ("OBJ", folder / "scan.obj", uvula.read_mesh, mesh),
        ("IISc labels", CLIP.with_suffix(".mat"), uvula.read_labels, read_mat),
        ("ImageJ ROIs", next(DATA.glob("rtmri/artspeech/*.zip")), uvula.read_labels, roiread),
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
            "Write 100,000 rows, CSV",
            folder / "w.csv",
            lambda path: uvula.write_table(table.rename(columns={"frame": "k"}), path),
            lambda path: table.to_csv(path.with_stem("peer")),
        ),
        (
            "Write 3,000 rows, xlsx",
            folder / "w.xlsx",
            lambda path: uvula.write_table(table[:3000], path),
            lambda path: table[:3000].to_excel(path.with_stem("peer")),
        ),
        (
            "Write 100,000 rows, Parquet",
            folder / "w.parquet",
            lambda path: uvula.write_table(table, path),
            lambda path: table.to_parquet(path.with_stem("peer")),
        ),
    ]


def print_agreement(folder):
    """The largest difference of any point from the first format's."""
    (folder / "clip").mkdir()
    (folder / "volume").mkdir()
    clips = saving["save_everywhere"](folder / "clip", np.concatenate(frames_of(CLIP)))
    tracks = [uvula.track(uvula.read_recording(path, fps=23.18)) for path in clips]
    contours = np.array([np.dstack([each.x_px, each.y_px]) for each in tracks])
    image = sitk.Cast(sitk.Abs(sitk.ReadImage(PERSON / "mri-thin.nii.gz")), sitk.sitkUInt16)
    landmarks = uvula.read_landmarks(PERSON / "landmarks-clicked.json")
    palates = np.array(
        [
            uvula.fit_palate(uvula.read_volume(path), landmarks=landmarks).mesh.vertices
            for path in saving["save_volume_everywhere"](folder / "volume", image)
        ]
    )
    print("\n| Input | Files | Largest difference |\n|---|---|---|")
    for name, found, unit in (("A real clip", contours, "px"), ("A volume", palates, "mm")):
        largest = np.linalg.norm(found - found[0], axis=-1).max()
        print(f"| {name} | {len(found)} | {largest:.4f} {unit} |")


def main():
    tracks = uvula.track(uvula.read_recording(MP4))
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        print("| Job | uvula, ms | Library, ms | Ratio |\n|---|---|---|---|")
        for name, path, *calls in readings(folder, tracks) + writings(folder, tracks):
            jobs = {call: lambda call=call, path=path: call(path) for call in calls}
            ours, bare = best_times(jobs, repeats=3, clock=time.process_time).values()
            print(f"| {name} | {1000 * ours:.1f} | {1000 * bare:.1f} | {ours / bare:.2f} |")
        print_agreement(folder)


if __name__ == "__main__":
    main()
