"""Looking inside a running game, and changing it."""
