"""The built-in actions that need compiling. Each has its element, checks and step together."""
