"""The `<sprite>` component, which draws an image or one frame of a sprite sheet."""

from engine.features.graphics.sprites.sprite import (
    Sprite,
    SpritePainter,
    border_size,
    frame_size,
    sprite_anchor,
    sprite_size,
)

__all__ = ["Sprite", "SpritePainter", "border_size", "frame_size", "sprite_anchor", "sprite_size"]
