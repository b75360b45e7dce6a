"""Data in three dimensions: volumes, meshes, landmarks and probe traces."""
