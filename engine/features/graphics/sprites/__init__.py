"""Images, or parts of them."""

from engine.features.graphics.sprites.sprite import Sprite, SpritePainter, frame_size, sprite_size

__all__ = ["Sprite", "SpritePainter", "frame_size", "sprite_size"]
