"""Tables as people type and save them, and result tables."""
