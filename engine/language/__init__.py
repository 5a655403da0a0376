"""The actions, events and functions that every game has."""
