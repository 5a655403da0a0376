"""Save files, the player's folder, and loading an old save into a game that has been edited."""
