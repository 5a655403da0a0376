"""Readers of the CSV and JSON files that a `<var>` can name."""
