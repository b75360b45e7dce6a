"""Whole corpora: manifests, one job per recording, and the report."""
