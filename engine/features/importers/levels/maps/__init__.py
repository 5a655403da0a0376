"""Maps from Tiled and LDtk. Each reader makes a `model.Map`, from which `builder` makes XML."""
