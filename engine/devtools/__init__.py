"""The author's tools, which a packed game goes without."""
