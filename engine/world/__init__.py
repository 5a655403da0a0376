"""Entities over NumPy columns: what a system sees of a game."""
