"""Pure functions on polygons."""
