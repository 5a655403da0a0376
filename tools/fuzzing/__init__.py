"""Fuzz tests of the engine. `tools/fuzz` runs many seeds, and the test suite the first few."""
