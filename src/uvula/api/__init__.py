"""The public functions, which join shipped models to the algorithms."""
