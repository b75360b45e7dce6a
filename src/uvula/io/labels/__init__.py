"""What people draw and annotate in other programs: contours and TextGrids."""
