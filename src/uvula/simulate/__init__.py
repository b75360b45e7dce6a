"""Synthetic recordings and volumes with known truth."""
