"""A game's state as data, and the player's files that hold it."""
