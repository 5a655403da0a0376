"""One package a feature, each built on the doors that plugins use."""
