"""`uvula evaluate`"""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

import uvula
from uvula.cli.measuring import CalibrationOptions
from uvula.cli.reading import LabelOptions

TITLES = {
    "grid_rmse": "RMS distance along the grid's lines",
    "mean_distance": "Mean distance per articulator",
    "airway_distance": "Mean distance from the drawn curves, where they face the airway",
}


def evaluate(
    tracks: Path,
    labels: Path,
    /,
    *,
    json: Annotated[bool, Parameter(negative=())] = False,
    reading: LabelOptions | None = None,
    calibration: CalibrationOptions | None = None,
) -> None:
    """Compare tracks with labels, on the frames that are labelled.

    Parameters
    ----------
    tracks
        A file from `uvula track`, or a folder of them.
    labels
        Contours drawn on the same recording, or a folder of them with the stems of the tracks.
    json
        Print the rows as JSON.
    """
    calibration = calibration or CalibrationOptions()
    errors = uvula.evaluate_files(
        tracks,
        labels,
        pixel_mm=calibration.pixel_mm,
        corpus=calibration.corpus,
        corrected=not calibration.uncorrected,
        **asdict(reading or LabelOptions()),
    )
    if json:
        print(errors.to_json(orient="records", double_precision=4, indent=2))
        return
    for metric, rows in errors.groupby("metric", sort=False):
        text = rows.drop(columns="metric").to_string(index=False, float_format="{:.2f}".format)
        print(f"{TITLES[metric]}\n{text}\n")
    if "error_mm" not in errors:
        print("Give --pixel-mm or --corpus for millimetres, and for the distance along the airway.")
