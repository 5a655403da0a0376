"""Draws the visible layers of an Aseprite file's frame into one picture."""

import zlib
from collections import defaultdict
from collections.abc import Iterator
from itertools import count
from typing import Any

import numpy as np

from engine.assets.aseprite.blending import BLEND_MODES, blended, times
from engine.assets.aseprite.reader import AsepriteFile, AsepriteFrame, Cel, Grid, Layer, TileBits
from engine.errors import Invalid

MAX_LAYER_PIXELS = 250_000_000  # in all the cels and groups that are drawn
_LEAST_PIXELS = 1000  # what even the smallest cel counts as
_BAND_PIXELS = 250_000  # blended at a time, to bound the memory that it takes
_MODE_NAMES = list(BLEND_MODES)


class Flattener:
    def __init__(self, file: AsepriteFile) -> None:
        self.file, self._pixel_count = file, 0
        # What a cel's z-index is added to: its layer's place among those that it is drawn with.
        counters: dict[int | None, Iterator[int]] = defaultdict(count)
        groups = (layer.parent if file.blends_groups else None for layer in file.layers)
        self._places = [next(counters[group]) for group in groups]

    def picture(self, number: int) -> Any:
        """A frame as (height, width, 4) bytes, not premultiplied."""
        frame, layers = self.file.frames[number], self.file.layers
        members: dict[int | None, set[int]] = defaultdict(set)  # by group; None is the top
        for index in frame.cels:
            if layers[index].is_shown and not layers[index].is_group:
                while self.file.blends_groups and (group := layers[index].parent) is not None:
                    members[group].add(index)
                    index = group
                members[None].add(index)
        try:
            return self._group(frame, members, None)
        except Invalid as error:
            raise Invalid(f"in frame {number}, {error}") from None

    def _group(self, frame: AsepriteFrame, members: dict[Any, set[int]], group: int | None) -> Any:
        def order(index: int) -> tuple[int, int]:
            z_index = frame.cels[index].z_index if index in frame.cels else 0
            return self._places[index] + z_index, z_index

        width, height = self.file.size
        self._count(width * height)
        canvas = np.zeros((height, width, 4), np.uint8)
        for index in sorted(members[group], key=order):
            layer = self.file.layers[index]
            mode = _MODE_NAMES[layer.blend_mode]
            if self.file.pixel_bytes == 2 and mode in ("hue", "saturation", "color", "luminosity"):
                mode = "normal"  # as Aseprite treats them in a grey sprite
            if layer.is_group:
                _draw(canvas, self._group(frame, members, index), 0, 0, mode, layer.opacity)
            else:
                cel = frame.cels[index]
                pixels = self._cel_pixels(cel, layer, frame.palette)
                _draw(canvas, pixels, cel.x, cel.y, mode, times(layer.opacity, cel.opacity))
        return canvas

    def _count(self, pixels: int) -> None:
        self._pixel_count += max(pixels, _LEAST_PIXELS)
        if self._pixel_count > MAX_LAYER_PIXELS:
            raise Invalid(f"its layers add up to over {MAX_LAYER_PIXELS:,} pixels")

    def _unpack(self, grid: Grid, item_bytes: int, layer: Layer) -> Any:
        self._count(grid.width * grid.height)
        length = grid.width * grid.height * item_bytes
        try:
            unzip = grid.is_compressed and length  # to zlib, a length of 0 is no limit
            data = zlib.decompressobj().decompress(grid.data, length + 1) if unzip else grid.data
            return np.frombuffer(data, np.uint8, length).reshape(
                grid.height, grid.width, item_bytes
            )
        except (zlib.error, ValueError):
            raise Invalid(f"the pixels of the layer '{layer.name}' are damaged") from None

    def _colors(self, grid: Grid, layer: Layer, palette: Any) -> Any:
        pixels = self._unpack(grid, self.file.pixel_bytes, layer)
        if self.file.pixel_bytes == 1:
            palette = palette.copy()
            if not layer.is_background:
                palette[self.file.transparent_index] = 0
            return palette[pixels[..., 0]]
        return pixels.take([0, 0, 0, 1], axis=2) if self.file.pixel_bytes == 2 else pixels

    def _cel_pixels(self, cel: Cel, layer: Layer, palette: Any) -> Any:
        if cel.tile_bits is None:
            return self._colors(cel.grid, layer, palette)
        return self._tilemap(cel.grid, cel.tile_bits, layer, palette)

    def _tilemap(self, grid: Grid, masks: TileBits, layer: Layer, palette: Any) -> Any:
        tileset = None if layer.tileset is None else self.file.tilesets.get(layer.tileset)
        if not (tileset and tileset.strip):
            raise Invalid(f"the tile set of the layer '{layer.name}' is not in the file")
        width, height = tileset.strip.width, tileset.tile_height
        if masks.bits not in (8, 16, 32) or not (width and height):
            raise Invalid(f"the tiles of the layer '{layer.name}' are damaged")
        self._count(grid.width * width * grid.height * height)
        tiles = self._colors(tileset.strip, layer, palette).reshape(-1, height, width, 4)
        codes = self._unpack(grid, masks.bits // 8, layer).view(f"<u{masks.bits // 8}")
        codes = codes.ravel().astype(np.uint32)
        numbers = codes & masks.number
        is_drawn = (numbers >= tileset.is_first_empty) & (numbers < len(tiles))
        placed = np.zeros((len(codes), height, width, 4), np.uint8)
        placed[is_drawn] = tiles[numbers[is_drawn]]
        at, side = codes & masks.flip_diagonal > 0, min(width, height)
        square, placed[at] = placed[at, :side, :side], 0
        placed[at, :side, :side] = square.swapaxes(1, 2)
        for mask, axis in ((masks.flip_x, 2), (masks.flip_y, 1)):
            at = codes & mask > 0
            placed[at] = np.flip(placed[at], axis)
        rows = placed.reshape(grid.height, grid.width, height, width, 4).swapaxes(1, 2)
        return rows.reshape(grid.height * height, grid.width * width, 4)


def _draw(canvas: Any, pixels: Any, x: int, y: int, mode: str, opacity: int) -> None:
    """Blends pixels onto the canvas. They may reach beyond it."""
    pixels = pixels[max(-y, 0) :, max(-x, 0) :]
    target = canvas[max(y, 0) :, max(x, 0) :][: pixels.shape[0], : pixels.shape[1]]
    pixels = pixels[: target.shape[0], : target.shape[1]]
    if not target.size:
        return
    step = _BAND_PIXELS // target.shape[1] + 1
    for top in range(0, len(target), step):
        back, front = target[top : top + step], pixels[top : top + step]
        is_mixed = front[..., 3] > 0
        if mode == "normal" and opacity == 255:  # most pixels then simply replace the backdrop
            replaces = (front[..., 3] == 255) | (back[..., 3] == 0)
            np.copyto(back, front, where=replaces[..., None])
            is_mixed &= ~replaces
        if is_mixed.any():
            back[is_mixed] = blended(back[is_mixed], front[is_mixed], mode, opacity)
