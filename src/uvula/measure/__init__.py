"""From contours to millimetres."""
