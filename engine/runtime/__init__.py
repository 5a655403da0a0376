"""Plays a compiled game: scenes, events, timers, tweens and snapshots."""
