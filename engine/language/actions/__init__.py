"""The actions that are compiled. Each has its element, its checks and its step in one place."""
