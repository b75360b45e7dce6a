"""Any label file, by its suffix and content, and the recording that it belongs to."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from uvula.data.labels import Example, Labels
from uvula.errors import UvulaError
from uvula.io.files import PathLike, existing, replacing
from uvula.io.guard import by_suffix, reading, suffix_of
from uvula.io.recording import RECORDING_FORMATS, read_recording

LABEL_FORMATS = {
    ".csv": "labels:_read_table",
    ".mat": "labels:_read_matlab",
}


def read_labels(path: PathLike, *, label_scale: float | None = None) -> Labels:
    """Open labels: our own CSV, IISc, SPAN, ImageJ, VIA, `.pts` or DeepLabCut."""
    path = existing(path)
    with reading(path, "labels"):
        labels: Labels = by_suffix(path, LABEL_FORMATS, "labels")(path)
    return replace(labels, path=path)


def write_labels(labels: Labels, path: PathLike) -> None:
    """Save as a tidy CSV. Of all the writers, only this one may replace a label file."""
    from uvula.io.tidy import tidy_labels

    if suffix_of(Path(path)) != ".csv":
        raise UvulaError(f"Labels are saved as .csv, not as {path}. For others, `uvula export`.")
    with replacing(path) as partial:
        partial.write_bytes(tidy_labels(labels))


def read_example(
    path: PathLike, *, label_scale: float | None = None, **recording_options: Any
) -> Example:
    """Labels with their recording, which lies beside them under the same stem."""
    labels = read_labels(path, label_scale=label_scale)
    recording = read_recording(recording_beside(Path(path)), **recording_options)
    labels.check_fit(recording.name, recording.n_frames, recording.image_shape)
    return labels, recording


def recording_beside(path: Path) -> Path:
    """For `s1.csv` or `s1.labels.csv`: `s1.avi`, or `s1` in another format, or the folder `s1`."""
    order = [*RECORDING_FORMATS, ""]
    for stem in (path.stem, Path(path.stem).stem):
        found = [
            other
            for other in path.parent.iterdir()
            if other != path
            and (rest := other.name.removeprefix(stem)) != other.name
            and rest.lower().removesuffix(".gz") in order
        ]
        if found:
            return min(
                found, key=lambda other: order.index(suffix_of(Path("_" + other.name[len(stem) :])))
            )
    raise UvulaError(
        f"{path} has no recording beside it. Put it in the same folder, as {path.stem}.avi, "
        f"{path.stem}.mp4 or the like."
    )


def _read_table(path: Path) -> Labels:
    from uvula.io.tidy import read_tidy_labels

    return read_tidy_labels(path)


def _read_matlab(path: Path) -> Labels:
    from scipy.io import whosmat

    from uvula.io import iisc

    names = [name for name, *_ in whosmat(path)]
    return iisc.read_masks(path) if "masks" in names else iisc.read_contours(path)
