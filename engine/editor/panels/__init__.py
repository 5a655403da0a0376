"""The windows that are docked around the scene."""
