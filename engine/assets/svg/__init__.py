"""Reads SVG files as a browser would show them. `<level>` and `<drawing>` use the result."""
