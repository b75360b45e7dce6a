"""The formats that uvula defines: tracks, label tables and models."""
