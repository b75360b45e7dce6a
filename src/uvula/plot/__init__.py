"""Figures and overlay videos."""
