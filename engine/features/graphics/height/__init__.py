"""Top-down and isometric views, in which things have height."""
