"""Axial and coronal slices of real heads, which the finder must not take for a vocal tract."""

import numpy as np

import uvula
from training.data import DATA

HEADS = sorted((DATA / "palate" / "head-mri").glob("*/*"))
LEFT_OUT = [head for head in HEADS if head.parent.name == "clear-gap"]
MARGIN = 8
"""Slices at each end of a volume, which hold little."""


def other_slices(heads=tuple(head for head in HEADS if head not in LEFT_OUT)):
    slices = []
    for volume in map(uvula.read_volume, heads):
        sideways = np.abs(volume.affine[0, :3]).argmax()
        for axis in {0, 1, 2} - {sideways}:
            slices += list(
                np.moveaxis(volume.voxels, axis, 0)[MARGIN:-MARGIN].astype(np.float32, order="C")
            )
    return slices
