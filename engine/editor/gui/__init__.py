"""Dear ImGui on pyglet and moderngl, and the look of the editor."""
