"""Statistical shape models for any dimension. A shape is an array (points, dimensions)."""
