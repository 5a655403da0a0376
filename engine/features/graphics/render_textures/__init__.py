"""Images that are made in play: by a camera, or by `<paint>`."""

from engine.features.graphics.render_textures.pixels import CarryPaint, PaintedTextures
from engine.features.graphics.render_textures.texture import RenderTexture, texture_entity
from engine.render.on_demand import on_demand
from engine.schema.spec import Role

__all__ = [
    "CarryPaint",
    "Paint",
    "PaintedTextures",
    "RenderTexture",
    "Wipe",
    "load_texture_painter",
    "texture_entity",
]


@on_demand(Role.DRAWABLE, RenderTexture)
def load_texture_painter() -> type:
    from engine.features.graphics.render_textures.painter import RenderTexturePainter

    return RenderTexturePainter
