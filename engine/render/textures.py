"""Textures: tables of data for the vertex shader, the atlas of images, and render targets."""

from collections.abc import Callable, Hashable
from typing import Any, NamedTuple

import numpy as np

from engine.errors import Invalid

TABLE_WIDTH = 1024  # texels; quads.vert has the same number
PAGE = 2048


class Table:
    """An array of four-component texels, with a copy on the GPU that shaders index."""

    def __init__(self, context: Any, dtype: type) -> None:
        self._context = context
        self.array: Any = np.zeros((0, 4), dtype)
        self.texture: Any = None
        self.reserve(1)

    def reserve(self, count: int) -> None:
        if count > len(self.array):
            height = -(-max(count, len(self.array) * 3 // 2) // TABLE_WIDTH)
            grown = np.zeros((height * TABLE_WIDTH, 4), self.array.dtype)
            grown[: len(self.array)] = self.array
            self.array, dtype = grown, f"{grown.dtype.kind}4"
            self.texture = self._context.texture((TABLE_WIDTH, height), 4, grown, dtype=dtype)
            self.texture.filter = self._context.NEAREST, self._context.NEAREST

    def upload(self, start: int, stop: int) -> None:
        first, last = start // TABLE_WIDTH, -(-stop // TABLE_WIDTH)
        if last > first:
            lines = self.array[first * TABLE_WIDTH : last * TABLE_WIDTH]
            self.texture.write(lines, viewport=(0, first, TABLE_WIDTH, last - first))


class Spot(NamedTuple):
    page: int
    x: int
    y: int


class Atlas:
    """Premultiplied images, packed on shelves so that many are drawn in one call."""

    def __init__(self, context: Any) -> None:
        self._context = context
        self.pages: list[Any] = []
        self._shelves: list[list[int]] = []  # page, y, height, width used
        self._open: tuple[int, int] | None = None  # the page with room, and the height used
        self._spots: dict[Hashable, Any] = {}

    def get(self, key: Hashable, make: Callable[[], tuple[Any, Any]]) -> tuple[Spot, Any]:
        """`make` gives an (h, w, 4) array of bytes, and anything to be kept with it."""
        if key not in self._spots:
            pixels, details = make()
            height, width = pixels.shape[:2]
            spot = self._allot(width, height)
            self.pages[spot.page].write(pixels.tobytes(), viewport=(spot.x, spot.y, width, height))
            self._spots[key] = spot, details
        return self._spots[key]  # type: ignore[no-any-return]

    def _allot(self, width: int, height: int) -> Spot:
        if max(width, height) > PAGE:
            return Spot(self._add_page(width, height), 0, 0)
        for shelf in self._shelves:
            page, y, room, used = shelf
            if height <= room <= height * 1.5 + 4 and used + width <= PAGE:
                shelf[3] += width
                return Spot(page, used, y)
        if self._open is None or self._open[1] + height > PAGE:
            self._open = self._add_page(PAGE, PAGE), 0
        page, y = self._open
        self._open = page, y + height
        self._shelves.append([page, y, height, width])
        return Spot(page, 0, y)

    def _add_page(self, width: int, height: int) -> int:
        if max(width, height) > self._context.info["GL_MAX_TEXTURE_SIZE"]:
            raise Invalid("The image is too large for this graphics driver. Split it up.")
        self.pages.append(self._context.texture((width, height), 4))
        return len(self.pages) - 1


class Target:
    """Somewhere to draw, holding premultiplied colour."""

    def __init__(self, context: Any, size: tuple[int, int]) -> None:
        self.size = size
        self.texture = context.texture(size, 4)
        self.texture.filter = context.NEAREST, context.NEAREST
        self.framebuffer = context.framebuffer(self.texture)
