"""Tells a video that `uvula render` drew from a recording."""

from itertools import islice
from pathlib import Path

from uvula.io.guard import suffix_of
from uvula.io.recordings.video_frames import open_container
from uvula.io.recordings.video_writer import VIDEO_SUFFIXES

LOOKED_AT = 12
"""How many opening frames. The very first may be unusable, and so have no contours."""
TINT = 24
"""How far from grey a drawn line lies, in levels of 255. Compression stays well under that."""


def is_overlay(path: Path) -> bool:
    """Whether it is a grey picture with thin lines in the colours of the first two contours."""
    if suffix_of(path) not in VIDEO_SUFFIXES:
        return False
    with open_container(path) as container:
        for frame in islice(container.decode(video=0), LOOKED_AT):
            if frame.format.name != "yuv420p" or frame.height % 2 or frame.width % 2:
                return False
            blue, red = frame.to_ndarray()[frame.height :].reshape(2, -1).astype(int) - 128
            orange, sky = (red - blue > 2 * TINT).sum(), (blue - red > 2 * TINT).sum()
            is_grey = (abs(blue) + abs(red) < TINT).mean() > 0.6
            if is_grey and min(orange, sky) > frame.width / 20:
                return True
    return False
