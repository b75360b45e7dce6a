"""The least that any program must do with the files of `benchmarks.inputs`, by bare libraries.

Each function imports its own libraries and nothing of uvula. Run in a new process, it is therefore
also the floor of a command.
"""

import json
import shutil
from pathlib import Path

ENLARGEMENT = 3  # As `uvula render` chooses for frames of 136 pixels.


def video():
    """Decode every frame."""
    import av

    with av.open("speech.avi") as container:
        return [frame.to_ndarray(format="gray").shape for frame in container.decode(video=0)]


def packets():
    """Go through the video without decoding it."""
    import av

    with av.open("speech.avi") as container:
        return [packet.pts for packet in container.demux(video=0)]


def sound():
    import av

    with av.open("speech.avi") as container:
        return [frame.to_ndarray() for frame in container.decode(audio=0)]


def tracks(path="speech.nc"):
    import xarray as xr

    return xr.load_dataset(path, engine="h5netcdf")


def rewritten_tracks():
    tracks().to_netcdf("out/floor.nc", engine="h5netcdf")


def corpus():
    """Read the tracks of every recording of a results folder."""
    return [tracks(path) for path in Path("results").rglob("*.nc")]


def table(path):
    import pandas as pd

    return pd.read_csv(path)


def labels():
    return table("speech.csv")


def trace():
    return table("trace.csv")


def sensors():
    return table("sensors.csv")


def rewritten_labels():
    labels().to_csv("out/floor.csv")


def rewritten_variables():
    table("variables.csv").to_csv("out/floor.csv")


def tidy_table():
    """Write a row for each point of each frame."""
    import pyarrow
    import pyarrow.csv

    rows = tracks()[["x_px", "y_px", "sd_px"]].to_dataframe().reset_index()
    pyarrow.csv.write_csv(pyarrow.table(rows), "out/floor.csv")


def matlab():
    from scipy.io import savemat

    savemat("out/floor.mat", {name: values.values for name, values in tracks().items()})


def textgrid():
    """Split the file into words."""
    return Path("speech.TextGrid").read_text("utf-8").split()


def landmarks():
    return json.loads(Path("landmarks.json").read_text("utf-8"))


def model():
    import h5py

    arrays = []
    with h5py.File("model.h5") as file:
        file.visititems(lambda _, item: arrays.append(item))
        return [item[()] for item in arrays if isinstance(item, h5py.Dataset)]


def copied_model():
    shutil.copy("model.h5", "out/floor.h5")


def volume():
    import SimpleITK

    return SimpleITK.ReadImage("head.nrrd")


def rewritten_volume():
    import SimpleITK

    SimpleITK.WriteImage(volume(), "out/floor.nii.gz")


def scan(path="scan.stl"):
    import trimesh

    return trimesh.load_mesh(path, process=False)


def rewritten_scan():
    scan().export("out/floor.ply")


def one_mesh():
    scan("fit.ply").export("out/floor.ply")


def meshes():
    return [scan(path) for path in Path("meshes").iterdir()]


def figure():
    """Save a line in each of five panels, on a page of the size and resolution of uvula's."""
    import numpy as np
    from matplotlib.figure import Figure

    page = Figure((7, 6))
    for axes in page.subplots(5):
        axes.plot(np.sin(np.arange(1000) / 10))
    page.savefig("out/floor.png", dpi=300)


def overlay():
    """Decode, enlarge and encode the video with uvula's settings, and draw nothing on it."""
    import av

    with av.open("speech.avi") as source, av.open("out/floor.mp4", "w") as output:
        pictures = source.streams.video[0]
        options = {"preset": "ultrafast", "crf": "23"}
        stream = output.add_stream("libx264", pictures.average_rate, options)
        stream.width, stream.height = pictures.width * ENLARGEMENT, pictures.height * ENLARGEMENT
        for frame in source.decode(pictures):
            output.mux(stream.encode(frame))
        output.mux(stream.encode())
