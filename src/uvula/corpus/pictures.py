"""The job that makes the report's pictures."""

import base64
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

import uvula
from uvula.corpus.results import Entry

LONGEST_SIDE_PX = 256
"""The width of a picture on the page. Larger frames are shrunk, to keep the report small."""


def picture_frames(*, entry: Entry, tracks: Path, frames: Sequence[int]) -> list[dict[str, Any]]:
    """Each frame as a PNG, and its contours as SVG points, which stay sharp at any size."""
    import cv2

    from uvula.data.tracks import layout_of, shapes_of
    from uvula.plot.style import contour_colours, grey_range

    chosen = uvula.read_tracks(tracks, corrected=False).sel(frame=list(frames))
    layout, pictures = layout_of(chosen), []
    for place, image in enumerate(entry.read().take(frames)):
        rows, columns = image.shape
        grey = np.interp(np.nan_to_num(image), grey_range(image[None]), (0, 255)).astype(np.uint8)
        scale = min(1, LONGEST_SIDE_PX / max(rows, columns))
        small = cv2.resize(grey, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        shape = shapes_of(chosen)[place] + 0.5  # SVG counts from the corner of a pixel.
        curves = {
            colour: " ".join(f"{x:.2f},{y:.2f}" for x, y in shape[layout.slices[name]])
            for name, colour in contour_colours(layout).items()
        }
        pictures.append(
            {
                "recording": entry.name,
                "frame": frames[place],
                "quality": float(chosen.quality[place]),
                "size": [columns, rows],
                "png": base64.b64encode(cv2.imencode(".png", small)[1].tobytes()).decode(),
                "curves": list(curves.items()),
            }
        )
    return pictures
