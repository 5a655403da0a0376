"""Fonts, and the layout of text in them. None of it needs OpenGL."""
