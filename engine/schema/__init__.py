"""The marks that declare components, systems and the rest, and the types of their fields."""
