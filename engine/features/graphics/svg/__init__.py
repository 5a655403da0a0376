"""Reads SVG files as a browser would show them. Levels and drawings are made from the result."""
