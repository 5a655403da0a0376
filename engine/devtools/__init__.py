"""Tools for a game's author. A packed game does not include them."""
