"""Parses an Aseprite file into layers, cels, tags and slices. Pixels stay compressed.

A *cel* is what one layer holds in one frame.
"""

import struct
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from engine.assets.aseprite.blending import BLEND_MODES
from engine.errors import Invalid

MAX_PARTS = 500_000  # chunks, tags, slice keys and palette colours
MAX_NESTING = 64
_DIRECTIONS = "forward", "reverse", "pingpong", "pingpong_reverse"
_RAW_CEL, _LINKED_CEL, _IMAGE_CEL, _TILEMAP_CEL = range(4)


@dataclass
class Layer:
    name: str
    parent: int | None  # the index of its group
    depth: int
    is_group: bool
    is_shown: bool  # it and its groups are visible, and it is no reference layer
    is_background: bool
    blend_mode: int
    opacity: int
    tileset: int | None


class Grid(NamedTuple):
    """Rows of pixels or tiles, as the file stores them."""

    width: int
    height: int
    data: memoryview
    is_compressed: bool = True


class TileBits(NamedTuple):
    """How many bits a tile has, and the masks that say what they mean."""

    bits: int
    number: int
    flip_x: int
    flip_y: int
    flip_diagonal: int


class Cel(NamedTuple):
    x: int
    y: int
    opacity: int
    z_index: int
    grid: Grid
    tile_bits: TileBits | None = None


class Tileset(NamedTuple):
    tile_height: int
    strip: Grid | None  # the tiles one below another. None if they are in another file
    is_first_empty: bool


class AsepriteFrame(NamedTuple):
    milliseconds: int
    cels: dict[int, Cel]  # by layer index
    palette: Any  # (256, 4)


@dataclass
class AsepriteFile:
    size: tuple[int, int]
    pixel_bytes: int  # 4 for RGBA, 2 for grey and 1 for indexed
    transparent_index: int
    blends_groups: bool  # a group is drawn as one picture, with its own opacity and blend mode
    layers: list[Layer] = field(default_factory=list)
    frames: list[AsepriteFrame] = field(default_factory=list)
    tilesets: dict[int, Tileset] = field(default_factory=dict)
    # As in the JSON that Aseprite exports:
    tags: list[dict[str, Any]] = field(default_factory=list)
    slices: list[dict[str, Any]] = field(default_factory=list)


class _Bytes:
    def __init__(self, data: memoryview) -> None:
        self.rest = data

    def take(self, count: int) -> memoryview:
        if not 0 <= count <= len(self.rest):
            raise Invalid("it is cut short or damaged")
        taken, self.rest = self.rest[:count], self.rest[count:]
        return taken

    def unpack(self, layout: str) -> tuple[Any, ...]:
        return struct.unpack(f"<{layout}", self.take(struct.calcsize(f"<{layout}")))

    def text(self) -> str:
        return str(self.take(*self.unpack("H")), "utf-8", "replace")

    def block(self) -> "_Bytes":
        """A frame or a chunk. Each starts with its length, which includes those four bytes."""
        return _Bytes(self.take(self.unpack("I")[0] - 4))


def parse(data: bytes) -> AsepriteFile:
    """Raises Invalid with a clause that says what is wrong, and where."""
    if data[4:6] != b"\xe0\xa5":
        raise Invalid("it is not an Aseprite file")
    return _Parser(_Bytes(memoryview(data))).file


class _Parser:
    def __init__(self, data: _Bytes) -> None:
        count, width, height, bits, flags, speed, transparent = data.unpack("6x4HIH8xB99x")
        if bits not in (8, 16, 32) or not (count and width and height):
            raise Invalid("its header is damaged")
        self.file = AsepriteFile((width, height), bits // 8, transparent, bool(flags & 2))
        self._has_opacity, self._usual_milliseconds = bool(flags & 1), speed or 100
        self._palette: Any = np.tile(np.uint8([0, 0, 0, 255]), (256, 1))  # type: ignore[arg-type]
        self._has_new_palette, self._parts = False, 0
        for number in range(count):
            try:
                self._frame(data.block())
            except Invalid as error:
                raise Invalid(f"in frame {number}, {error}") from None

    def _count(self, parts: int) -> range:
        self._parts += parts
        if self._parts > MAX_PARTS:
            raise Invalid(f"it has over {MAX_PARTS:,} layers, cels, tags, keys and colours")
        return range(parts)

    def _frame(self, data: _Bytes) -> None:
        magic, old_count, milliseconds, count = data.unpack("3H2xI")
        if magic != 0xF1FA:
            raise Invalid("the header is damaged")
        self._cels: dict[int, Cel] = {}
        readers = {
            0x0004: lambda chunk: self._old_palette(chunk, 255),
            0x0011: lambda chunk: self._old_palette(chunk, 63),
            0x2004: self._layer,
            0x2005: self._cel,
            0x2018: self._tags,
            0x2019: self._new_palette,
            0x2022: self._slice,
            0x2023: self._tileset,
        }
        for _ in self._count(count if old_count == 0xFFFF and count else old_count or count):
            chunk = data.block()
            if read := readers.get(chunk.unpack("H")[0]):
                read(chunk)
        milliseconds = milliseconds or self._usual_milliseconds
        self.file.frames.append(AsepriteFrame(milliseconds, self._cels, self._palette))

    def _old_palette(self, data: _Bytes, brightest: int) -> None:
        if self._has_new_palette:  # then this is only a copy for old programs, with no alpha
            return
        self._palette, at = self._palette.copy(), 0
        for _ in self._count(*data.unpack("H")):
            skipped, count = data.unpack("BB")
            at, count = at + skipped, count or 256
            colors = np.frombuffer(data.take(3 * count), np.uint8).reshape(-1, 3)
            target = self._palette[at : at + count, :3]
            target[:] = np.rint(colors[: len(target)].clip(0, brightest) * (255 / brightest))
            at += count

    def _new_palette(self, data: _Bytes) -> None:
        self._palette, self._has_new_palette = self._palette.copy(), True
        first, last = data.unpack("4xII8x")
        # Only the first 256 colours can be used by an indexed image.
        for offset in self._count(max(min(last, 255) + 1 - first, 0)):
            flags, *self._palette[first + offset] = data.unpack("H4B")
            if flags & 1:
                data.text()

    def _layer(self, data: _Bytes) -> None:
        flags, kind, depth, blend_mode, opacity = data.unpack("3H4xHB3x")
        name, layers = data.text(), self.file.layers
        if kind > 2 or blend_mode >= len(BLEND_MODES):
            raise Invalid(f"the layer '{name}' is of an unknown kind or blend mode")
        if depth > MAX_NESTING:
            raise Invalid(f"groups are nested over {MAX_NESTING} deep")
        parent = len(layers) - 1 if layers else None
        while parent is not None and layers[parent].depth >= depth:
            parent = layers[parent].parent
        if depth and not (parent is not None and layers[parent].is_group):
            raise Invalid(f"the layer '{name}' is in no group, though it is nested")
        is_visible, is_background, is_reference = (bool(flags & bit) for bit in (1, 8, 64))
        is_shown = is_visible and not is_reference and (parent is None or layers[parent].is_shown)
        if is_background or not self._has_opacity:
            blend_mode, opacity = 0 if is_background else blend_mode, 255
        tileset = data.unpack("I")[0] if kind == 2 else None
        layers.append(
            Layer(
                name,
                parent,
                depth,
                kind == 1,
                is_shown,
                is_background,
                blend_mode,
                opacity,
                tileset,
            )
        )

    def _cel(self, data: _Bytes) -> None:
        layer, x, y, opacity, kind, z_index = data.unpack("HhhBHh5x")
        if layer >= len(self.file.layers):
            raise Invalid(f"a cel is on layer {layer}, which does not exist")
        name, tile_bits = self.file.layers[layer].name, None
        if kind == _LINKED_CEL:
            (number,), frames = data.unpack("H"), self.file.frames
            if number >= len(frames) or layer not in frames[number].cels:
                raise Invalid(f"the cel of '{name}' is linked to frame {number}, which has none")
            *_, grid, tile_bits = frames[number].cels[layer]
        elif kind in (_RAW_CEL, _IMAGE_CEL, _TILEMAP_CEL):
            width, height = data.unpack("HH")
            if kind == _TILEMAP_CEL:
                tile_bits = TileBits(*data.unpack("H4I10x"))
            grid = Grid(width, height, data.rest, kind != _RAW_CEL)
        else:
            raise Invalid(f"the cel of '{name}' is of an unknown kind")
        self._cels[layer] = Cel(x, y, opacity, z_index, grid, tile_bits)

    def _tags(self, data: _Bytes) -> None:
        for _ in self._count(*data.unpack("H8x")):
            first, last, direction, repeat = data.unpack("HHBH10x")
            tag = {"name": data.text(), "from": first, "to": last, "repeat": repeat}
            self.file.tags.append(tag | {"direction": _DIRECTIONS[direction * (direction < 4)]})

    def _slice(self, data: _Bytes) -> None:
        count, flags = data.unpack("II4x")
        name, keys = data.text(), []
        for _ in self._count(count):
            key = {"frame": data.unpack("I")[0]}
            for part, layout, bit in (
                ("bounds", "iiII", 0),
                ("center", "iiII", 1),
                ("pivot", "ii", 2),
            ):
                if flags & bit == bit:
                    key[part] = dict(zip("xywh", data.unpack(layout), strict=False))
            keys.append(key)
        self.file.slices.append({"name": name, "keys": keys})

    def _tileset(self, data: _Bytes) -> None:
        number, flags, count, width, height = data.unpack("3I2H16x")
        data.text()
        data.take(8 * (flags & 1))  # the link to another file
        strip = Grid(width, height * count, data.take(*data.unpack("I"))) if flags & 2 else None
        self.file.tilesets[number] = Tileset(height, strip, bool(flags & 4))
