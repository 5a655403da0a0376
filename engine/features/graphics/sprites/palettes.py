"""Palette swaps. A recoloured copy of the image goes into the atlas, so drawing costs no more."""

from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any

import numpy as np

from engine.assets.images import premultiplied_image, read_image
from engine.errors import Invalid
from engine.file_cache import file_reader
from engine.schema.field_types import (
    ColorType,
    ItemsType,
    ValueContext,
    split_outside_brackets,
)

MAX_SWAPS = 1024
Swaps = tuple[int, ...]  # packed colours: each old one, followed by its new one


class SwapsType(ItemsType):
    def accept(self, value: Any, context: ValueContext) -> Swaps:
        if isinstance(value, str):
            value = split_outside_brackets(r"[\s,;=]+", value)
        colors = super().accept(value, context)
        if len(colors) % 2 or len(colors) > 2 * MAX_SWAPS:
            raise Invalid(
                f"Expected up to {MAX_SWAPS:,} pairs of colours, such as 'red=blue white=gold', "
                f"not {len(colors):,} {'colour' if len(colors) == 1 else 'colours'}."
            )
        return colors

    def to_python(self, stored: Swaps) -> Any:
        return tuple(map(self.item.to_python, stored))


ColorPairs = Annotated[tuple[str, ...], SwapsType(ColorType(), label="pairs of colours")]


@file_reader
def read_palette(path: Path, row: int) -> Swaps:
    """Pairs each colour in an image's top row with the one below it in another row."""
    image = read_image(path)
    if image.height < 2 or image.width > MAX_SWAPS:
        raise Invalid(
            f"'{path.name}' is {image.width} by {image.height}. A palette has up to {MAX_SWAPS:,} "
            "of the sprite's colours in its top row, and new ones in the rows below."
        )
    if row >= image.height:
        raise Invalid(f"'{path.name}' has the rows 0 to {image.height - 1}, and no row {row}.")
    colors = np.asarray(image.convert("RGBA")).view("<u4")[[0, row], :, 0]
    return tuple(colors.T.ravel().tolist())


@lru_cache(maxsize=8)
def _table(swaps: Swaps) -> tuple[Any, Any]:
    """The old colours at every alpha, premultiplied and sorted; and what each becomes."""
    # Later pairs win. Transparent pixels have no colour to match.
    pairs = {
        old | 0xFF000000: new for old, new in zip(swaps[::2], swaps[1::2], strict=True) if old >> 24
    }
    if not pairs:
        return np.zeros(1, "<u4"), np.zeros(1, "<u4")
    ends = []
    for colors in (pairs.keys(), pairs.values()):
        faded = np.tile(np.array([*colors], "<u4").view(np.uint8).reshape(-1, 4), (255, 1, 1))
        faded[..., 3] = np.rint(faded[..., 3] * np.arange(1, 256)[:, None] / 255)
        ends.append(np.asarray(premultiplied_image(faded)).view("<u4").ravel())
    order = ends[0].argsort(kind="stable")
    return ends[0][order], ends[1][order]


def swapped(pixels: Any, swaps: Swaps) -> Any:
    """Recolours premultiplied RGBA bytes. A translucent pixel stays as translucent."""
    if not swaps:
        return pixels
    (old, new), packed = _table(swaps), np.ascontiguousarray(pixels).view("<u4")
    at = old.searchsorted(packed).clip(max=len(old) - 1)
    return np.where(old[at] == packed, new[at], packed).view(np.uint8)
