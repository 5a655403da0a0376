"""Readers of the files that a game names."""
