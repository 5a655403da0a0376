"""Turns a game's XML into a checked `Program`: templates resolved and expressions compiled."""
