"""Entities and their components, stored in NumPy columns."""
