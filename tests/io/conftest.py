import runpy
from pathlib import Path

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter

import uvula
from uvula.data.layout import AIRWAY
from uvula.data.tracks import Flag, make_tracks

SAVING = runpy.run_path(str(Path(__file__).with_name("saving.py")))


@pytest.fixture(scope="session")
def frames():
    """Smooth noise that moves, in frames that are not square."""
    noise = gaussian_filter(np.random.default_rng(0).random((30, 40, 48)), 1.5)
    return np.interp(noise, (noise.min(), noise.max()), (0, 255)).astype(np.uint8)


@pytest.fixture(scope="session")
def tracks(frames):
    """Straight contours that drift, round a rectangular airway; frame 3 is unusable."""
    ends = {
        "lower": [(5, 30), (35, 30)],
        "upper": [(5, 10), (35, 10)],
        "wall": [(40, 10), (40, 30)],
    }
    shape = np.concatenate(
        [np.linspace(*ends[k], place.stop - place.start) for k, place in AIRWAY.slices.items()]
    )
    shapes = shape + 0.31 + 0.1 * np.arange(5)[:, None, None]
    shapes[3] = np.nan
    return make_tracks(
        shapes,
        AIRWAY,
        uvula.Recording.from_array(frames, pixel_mm=2.5, fps=20),
        time_s=np.array([0, 0.05, 0.15, 0.2, 0.25]),
        sd_px=np.full(shapes.shape[:2], 0.25),
        quality=np.linspace(0.5, 1, 5),
        flag=np.array([Flag.OK, Flag.DOUBTFUL, Flag.CORRECTED, Flag.UNUSABLE, Flag.BAD_FRAME]),
        settings={"method": "auto"},
    )


@pytest.fixture(scope="session")
def save_video():
    return SAVING["save_video"]


@pytest.fixture(scope="session")
def save_dicom():
    return SAVING["save_dicom"]


@pytest.fixture(scope="session")
def save_enhanced():
    return SAVING["save_enhanced"]


@pytest.fixture(scope="session")
def save_everywhere():
    return SAVING["save_everywhere"]


@pytest.fixture(scope="session")
def save_volume_everywhere():
    return SAVING["save_volume_everywhere"]
