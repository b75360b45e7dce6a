"""The few types that readers, algorithms and writers share."""
