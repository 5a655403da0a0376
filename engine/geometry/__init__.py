"""2D geometry that knows nothing of entities: curves, outlines, strokes and shape casts."""
