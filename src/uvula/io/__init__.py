"""Readers and writers, one file per format. `formats.py` lists them all."""
