"""Named controls and axes, and the keys that are bound to them."""
