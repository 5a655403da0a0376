"""Edits the objects of a level that is drawn in SVG."""
