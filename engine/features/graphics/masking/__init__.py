"""Masks. A mask and what it clips are drawn offscreen, and then multiplied into the frame."""

from engine.features.graphics.drawings import Drawing
from engine.features.graphics.masking.components import Mask, Matte
from engine.render.on_demand import on_demand
from engine.schema.spec import Role

__all__ = ["Mask", "Matte", "load_masking_pass"]


@on_demand(Role.PASS, Mask, Matte, Drawing)
def load_masking_pass() -> type:
    from engine.features.graphics.masking.mask_pass import Masking

    return Masking
