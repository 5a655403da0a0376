"""Masks. A mask and what it clips are drawn offscreen, and then multiplied into the frame."""

from engine.features.graphics.masking.components import Mask, Matte
from engine.features.graphics.masking.mask_pass import Masking

__all__ = ["Mask", "Masking", "Matte"]
