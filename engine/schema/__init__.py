"""The decorators that declare components, systems and actions, and the types of their fields."""
