"""Ready-made behaviour for entities."""
