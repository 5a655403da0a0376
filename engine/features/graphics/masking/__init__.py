"""Masks. What a mask clips is drawn apart, on a sheet, and then placed through the mask."""

from engine.features.graphics.masking.components import Mask, Matte
from engine.features.graphics.masking.sheets import Masking

__all__ = ["Mask", "Masking", "Matte"]
