"""Turns LDtk's tile sets, tile lists and integer grids into tile sets and grids."""

import io
import itertools
import math
from collections import defaultdict
from dataclasses import dataclass, field

import numpy as np
from PIL import Image

from engine.features.importers.levels.maps.model import (
    FLIP_X,
    FLIP_Y,
    Budget,
    Grid,
    Link,
    Property,
    Tile,
    TileSet,
)
from engine.features.importers.levels.maps.records import Record
from engine.features.importers.levels.maps.tiled_data import checked_numbers
from engine.plugin import Invalid, Origin, embedded_image

_MAX_VALUE = 8192  # of an integer grid, whose colours are a row of pixels


def read_tileset(record: Record) -> TileSet:
    """A tile's enum values are its tags, the first of which is its name."""
    side = record.whole("tileGridSize", None, 1)
    tileset = TileSet(
        origin=record.origin,
        name=record.text("identifier"),
        image=record.link("relPath"),
        size=(side, side),
        margin=record.whole("padding"),
        spacing=record.whole("spacing"),
    )
    step, across = side + tileset.spacing, tileset.grid[0]

    def tile_of(number: float, origin: Origin) -> Tile:
        row, column = divmod(int(number), record.whole("__cWid", across) or 1)
        corner = tileset.margin + column * step, tileset.margin + row * step
        if (found := _id_at(tileset, *corner)) is None:  # its image has shrunk since
            return Tile(origin=origin)
        return tileset.tiles.setdefault(found, Tile(origin=origin))

    for tag in record.children("enumTags"):
        for number in tag.numbers("tileIds"):
            tile = tile_of(number, tag.origin)
            tile.tags.append(tag.text("enumValueId"))
            tile.class_name = tile.tags[0]
    for data in record.children("customData"):
        tile = tile_of(data.whole("tileId", None), data.origin)
        tile.properties["data"] = Property(data.text("data"), data.at("data"))
    return tileset


def _id_at(tileset: TileSet, left: int, top: int) -> int | None:
    """The tile with this corner in the image. One that is cut by the edge is added to the set."""
    assert tileset.image
    side, (across, down) = tileset.size[0], tileset.grid
    step = side + tileset.spacing
    (column, x), (row, y) = (divmod(each - tileset.margin, step) for each in (left, top))
    if not (x or y) and 0 <= column < across and 0 <= row < down:
        return row * across + column
    width, height = tileset.image.image_size()
    if not (0 <= left < width and 0 <= top < height):
        return None
    crop = left, top, min(side, width - left), min(side, height - top)
    for number, tile in tileset.tiles.items():
        if tile.crop == crop:
            return number
    number = max(across * down, max(tileset.tiles, default=0) + 1)
    tileset.tiles[number] = Tile(origin=tileset.origin, crop=crop)
    return number


@dataclass
class _Sheet:
    """Tiles that can be one grid, since they have one offset and opacity, and a square each."""

    index: int
    numbers: dict[tuple[int, int], int] = field(default_factory=dict)  # by row and column
    last: tuple[float, float] = (-math.inf, 0)  # the square that is drawn last


def stacked_grids(
    tiles: list[Record], layer: Record, tileset: TileSet, pivot: complex, budget: Budget
) -> list[Grid]:
    """Few grids which, drawn in turn, look like the tiles drawn in turn.

    LDtk's tiles can lie on top of each other and between squares, and each has its own opacity.
    """
    cell, side = layer.whole("__gridSize", None, 1, 8192), tileset.size[0]
    shift = pivot * (cell - side)
    sheets: dict[tuple[float, float, float], list[_Sheet]] = defaultdict(list)
    sheets[0, 0, 1].append(_Sheet(0))
    count, highest = 1, dict[tuple[int, int], int]()  # by square, the top sheet that touches it
    for tile in tiles:
        number = _id_at(tileset, *map(int, tile.numbers("src", 2)))
        if number is None:  # LDtk draws nothing for it either
            continue
        frame, flips = tileset.frame(number), tile.whole("f", 0, 0, 3)
        assert frame
        (x, y), (width, height) = tile.numbers("px", 2), frame.region[2:]
        x += shift.real + (side - width) * (flips & 1)
        y += shift.imag + (side - height) * (flips >> 1)
        # A grid puts a tile's bottom left at that of its square.
        (column, right), (row, down) = divmod(x, cell), divmod(y + height - cell, cell)
        square, reach = (int(row), int(column)), max(side, cell)
        touched = list(
            itertools.product(
                range(int(y // reach), math.ceil((y + height) / reach)),
                range(int(x // reach), math.ceil((x + width) / reach)),
            )
        )
        below = max(highest.get(each, -1) for each in touched)
        alike = sheets[right, down, tile.number("a", 1, 0, 1)]
        free = (s for s in alike if s.index > below or (s.index == below and square > s.last))
        if not (sheet := next(free, None)):
            budget.add_objects(1, tile.origin)
            alike.append(sheet := _Sheet(count))
            count += 1
        sheet.numbers[square] = number + 1 | FLIP_X * (flips & 1) | FLIP_Y * (flips >> 1)
        sheet.last = max(sheet.last, square)
        highest |= dict.fromkeys(touched, sheet.index)
    grids = {}
    for (right, down, opacity), alike in sheets.items():
        for sheet in alike:
            # The first is as large as the level, so that rules can set any of its squares.
            last = layer.whole("__cHei", 1) - 1, layer.whole("__cWid", 1) - 1
            squares = np.array([*sheet.numbers, *([(0, 0), last] if sheet.index == 0 else [])])
            first = squares.min(0)
            shape = (squares.max(0) - first + 1).tolist()
            budget.add_squares(math.prod(shape), layer.origin)
            numbers = np.zeros(shape, np.uint32)
            numbers[*(squares[: len(sheet.numbers)] - first).T] = list(sheet.numbers.values())
            fields = {"cell": cell, "first_square": f"{first[1]} {first[0]}"}
            grids[sheet.index] = Grid(numbers, {1: tileset}, fields, complex(right, down), opacity)
    return [grids[index] for index in range(count)]


def int_grid(layer: Record, definition: Record, budget: Budget) -> Grid:
    """Each value is a tile of its own name and colour, whose number is that value."""
    columns, rows = layer.whole("__cWid", None, 1), layer.whole("__cHei", None, 1)
    budget.add_squares(columns * rows, layer.origin)
    if "intGridCsv" in layer:
        numbers = checked_numbers(layer, "intGridCsv")
        if numbers.size != columns * rows:
            message = f"This should have {columns} by {rows} values, and it has {numbers.size:,}."
            raise layer.error("intGridCsv", message)
    else:  # before LDtk 0.8
        numbers = np.zeros(columns * rows, np.uint32)
        for each in layer.children("intGrid"):
            at = each.whole("coordId", None, 0, numbers.size - 1)
            numbers[at] = each.whole("v", None, -1, _MAX_VALUE) + 1
    if numbers.max() > _MAX_VALUE:
        raise Invalid(f"A grid's values are at most {_MAX_VALUE:,}.").at(layer.at("intGridCsv"))
    groups = {
        each.whole("uid"): each.text("identifier")
        for each in definition.children("intGridValuesGroups")
    }
    tiles, colors = {}, {}
    for at, each in enumerate(definition.children("intGridValues"), 1):
        value, group = each.whole("value", at, 1, _MAX_VALUE), groups.get(each.whole("groupUid"))
        colors[value - 1] = each.color("color") or "#808080"
        tiles[value - 1] = Tile(
            origin=each.origin,
            class_name=each.text("identifier"),
            tags=[group] if group else [],
            properties={"value": Property(value, each.origin)},
        )
    palette = Image.new("RGBA", (max(int(numbers.max()), max(tiles, default=0) + 1), 1))
    for x, color in colors.items():
        palette.paste(color, (x, 0, x + 1, 1))
    palette.save(png := io.BytesIO(), "PNG")
    tileset = TileSet(
        origin=definition.origin,
        name=f"{layer.text('__identifier')}_values",
        image=Link(embedded_image(png.getvalue()), definition.origin),
        size=(1, 1),
        fit="stretch",
        tiles=tiles,
    )
    cell = layer.whole("__gridSize", None, 1, 8192)
    return Grid(numbers.reshape(rows, columns), {1: tileset}, {"cell": cell})
