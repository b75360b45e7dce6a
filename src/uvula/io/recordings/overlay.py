"""Tells a video that `uvula render` drew from a recording."""

from itertools import islice
from pathlib import Path

from uvula.io.guard import suffix_of
from uvula.io.recordings.video_frames import open_container
from uvula.io.recordings.video_writer import VIDEO_SUFFIXES

FRAMES_SEARCHED = 12
"""From the start. The very first may be unusable, and so have no contours."""
TINT = 24
"""How far from grey a drawn line lies, in levels of 255. Compression stays well under that."""
MIN_GREY_SHARE = 0.6
"""Of an overlay's pixels. A round figure, as is the next."""
SHORTEST_LINE = 0.05
"""The fewest samples of each colour that make a line, as a share of the frame's width."""
NEUTRAL = 128
"""The level of both colour planes in a grey pixel."""


def is_overlay(path: Path) -> bool:
    """Whether it is a grey picture with thin lines in the colours of the first two contours."""
    if suffix_of(path) not in VIDEO_SUFFIXES:
        return False
    with open_container(path) as container:
        for frame in islice(container.decode(video=0), FRAMES_SEARCHED):
            if frame.format.name != "yuv420p" or frame.height % 2 or frame.width % 2:
                return False
            # Below the brightness come the two colour planes.
            blue, red = frame.to_ndarray()[frame.height :].reshape(2, -1).astype(int) - NEUTRAL
            n_orange, n_blue = (red - blue > 2 * TINT).sum(), (blue - red > 2 * TINT).sum()
            is_grey = (abs(blue) + abs(red) < TINT).mean() > MIN_GREY_SHARE
            if is_grey and min(n_orange, n_blue) > SHORTEST_LINE * frame.width:
                return True
    return False
