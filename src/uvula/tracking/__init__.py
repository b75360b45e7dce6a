"""Contour trackers for real-time MRI."""
