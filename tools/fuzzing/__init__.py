"""Random trials of the engine. `tools/fuzz` runs many, and the tests run the first few."""
