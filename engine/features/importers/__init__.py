"""Levels that are made in other programs."""
