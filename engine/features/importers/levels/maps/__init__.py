"""Maps from Tiled and LDtk. Each reader makes a `model.Map`, and `builder.py` makes the elements."""
