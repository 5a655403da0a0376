"""Draws a `<landscape>`, and makes its sea and cliffs solid."""

from engine.features.graphics.height.hills.barriers import BarrierRemoval, BarrierUpdate
from engine.features.graphics.height.landscape import Landscape
from engine.render.on_demand import on_demand
from engine.schema.spec import Role

__all__ = ["BarrierRemoval", "BarrierUpdate", "load_landscape_painter"]


@on_demand(Role.DRAWABLE, Landscape)
def load_landscape_painter() -> type:
    from engine.features.graphics.height.hills.painter import LandscapePainter

    return LandscapePainter
