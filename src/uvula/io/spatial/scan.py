"""The volumes that mri-shape-tools saves as JSON."""

from pathlib import Path

import numpy as np

from uvula.data.spatial import Volume
from uvula.io.guard import read_bytes
from uvula.io.recordings.stack import intensities
from uvula.io.text import read_json


def read_scan(path: Path) -> Volume:
    scan = read_json(path)
    origin, (nx, ny, nz), spacing = (
        [scan[key][axis] for axis in "xyz"] for key in ("origin", "dimensions", "spacings")
    )
    affine = np.diag([*spacing, 1.0])
    affine[:3, 3] = origin
    voxels = np.array(scan["data"], np.float32).reshape(int(nz), int(nx), int(ny))
    return Volume(intensities(voxels).transpose(1, 2, 0), affine)


def holds_scan(path: Path) -> bool:
    return b'"spacings"' in read_bytes(path)
