"""The statistical model of the 3D palate."""
