"""Colours that vary over a shape: gradients, and blends between points."""
