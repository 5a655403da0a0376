"""Draws a world with OpenGL 3.3. It only reads the simulation."""
