"""Controls, and the keys that work them."""
