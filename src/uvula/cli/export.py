"""`uvula export`"""

from dataclasses import asdict
from pathlib import Path

import uvula
from uvula.cli.options import Output
from uvula.cli.reading import AnyOptions


def export(
    file: Path, /, *, output: Output, to: str | None = None, reading: AnyOptions | None = None
) -> None:
    """Write tracks or palates for other programs.

    Parameters
    ----------
    file
        Tracks, labels, a table of measures, a volume, a mesh, a trace, landmarks, a table of
        intervals, or a recording with sound.
    output
        Its suffix picks the format. Tracks: .csv, .nc, .mat (MATLAB), .zip (ImageJ ROIs) or .tif
        (masks). Labels: .csv or .zip. Meshes: .ply, .stl or .obj. Traces: .csv or .ply.
        Landmarks: .json, .csv, .mrk.json or .fcsv. Volumes: .nii, .nii.gz, .nrrd or .mha.
        Tables: .csv, .xlsx or .parquet. Intervals: .TextGrid. Sound: .wav.
    to
        Give `span` to write a .mat in the layout of USC's SPAN group. Otherwise leave it out.
    """
    uvula.export(file, output, to=to, **asdict(reading or AnyOptions()))
    print(f"Wrote {output}.")
