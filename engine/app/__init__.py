"""Loading a game with its plugins, the loop and the window."""
