"""Recordings and their sound: videos, pictures, DICOM and bare arrays."""
