"""Images, or parts of them."""

from engine.features.sprites.sprite import Sprite, SpritePainter, size_of

__all__ = ["Sprite", "SpritePainter", "size_of"]
