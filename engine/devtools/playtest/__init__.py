"""`engine playtest`: plays a game many times, and reports what happened."""
