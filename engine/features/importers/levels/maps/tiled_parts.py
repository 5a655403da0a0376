"""Reads the parts of Tiled's format that need no map: properties, shapes and tile sets."""

import cmath
import math
import statistics
from bisect import bisect_right
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from engine.features.importers.levels.maps.model import (
    NUMBER_BITS,
    Frame,
    ObjectId,
    Property,
    Shape,
    Tile,
    TileSet,
)
from engine.features.importers.levels.maps.records import Record, as_record
from engine.features.importers.levels.maps.tiled_files import open_tiled
from engine.plugin import GameError, Invalid, linked_file

ALIGNMENTS = {
    "unspecified": None,
    "topleft": 0j,
    "top": 0.5 + 0j,
    "topright": 1 + 0j,
    "left": 0.5j,
    "center": 0.5 + 0.5j,
    "right": 1 + 0.5j,
    "bottomleft": 1j,
    "bottom": 0.5 + 1j,
    "bottomright": 1 + 1j,
}


@dataclass(eq=False, kw_only=True)
class TiledSet(TileSet):
    alignment: complex | None  # the point of a tile object that is at its x and y, in fractions
    keeps_proportions: bool
    failures: dict[int, GameError] = field(default_factory=dict)  # of tiles with their own images


class ClassValue(dict[str, Any]):
    """The members of a class property. JSON gives them no types, and is kept as `untyped`."""

    def __init__(self, members: dict[str, Any], class_name: str, untyped: Record | None) -> None:
        super().__init__(members)
        self.class_name, self.untyped = class_name, untyped


def item_fields(record: Record, class_key: str = "class") -> dict[str, Any]:
    """Those of an `Item`. An object's or tile's class is `type`, except in Tiled 1.9."""
    class_name = record.text("class") or record.text(class_key)
    named = {"origin": record.origin, "name": record.text("name"), "class_name": class_name}
    return named | {"properties": properties_of(record)}


def properties_of(record: Record) -> dict[str, Property]:
    if old := as_record(record.get("properties")):  # JSON from before Tiled 1.2
        return {key: Property(value, old.at(key)) for key, value in old.values.items()}
    return {
        each.text("name", None): Property(property_value(each), each.at("value"))
        for each in record.children("properties")
    }


def property_value(record: Record) -> Any:
    match record.text("type"):
        case "int" | "float":
            with suppress(TypeError, ValueError, OverflowError):
                if math.isfinite(number := float(record.get("value") or 0)):
                    return number
            raise record.wrong("value", "a number")
        case "bool":
            return record.get("value") != "" and record.flag("value")
        case "color":
            return record.color("value") or "none"
        case "file":
            return record.text("value") and record.link("value")
        case "object":
            return ObjectId(record.whole("value")) if record.get("value") else None
        case "list":
            return list(map(property_value, record.children("value")))
        case "class":
            untyped = as_record(record.get("value"))
            typed = {name: each.value for name, each in properties_of(record).items()}
            class_name = record.text("propertytype") or record.text("propertyType")  # in a project
            return ClassValue(untyped.values if untyped else typed, class_name, untyped)
    return record.get("value", "")


def turn(degrees: float) -> complex:
    """Multiplying a point by this turns it clockwise."""
    return cmath.rect(1, math.radians(degrees))


def isometric(points: Any, cell: complex) -> Any:
    """From the ground, where a square's side is the cell's height, to the screen."""
    return (points.real - points.imag) * cell.real / cell.imag / 2 + 0.5j * (
        points.real + points.imag
    )


def shape_of(record: Record) -> Shape | None:
    """An object's outline, from its x and y and before it is turned. None for a point."""
    size = record.point("width", "height")
    for key in ("polygon", "polyline"):
        if key in record:
            points = np.array([each.point("x", "y") for each in record.children(key)])
            is_loop = len(points) > 3 and points[0] == points[-1]
            is_closed = len(points) > 2 and (key == "polygon" or is_loop)
            return Shape(points[:-1] if is_loop else points, is_closed) if len(points) > 1 else None
    if record.flag("point") or not size:
        return None
    if not (size.real and size.imag):
        return Shape(np.array([0, size]), is_closed=False)
    if not (record.flag("ellipse") or record.flag("capsule")):
        return Shape.box(size)
    half = complex(abs(size.real), abs(size.imag)) / 2
    radii = half if record.flag("ellipse") else (1 + 1j) * min(half.real, half.imag)
    steps = min(math.ceil(2.5 * math.sqrt(max(radii.real, radii.imag))), 64)  # within 0.05 px
    arc = np.exp(1j * np.linspace(0, math.pi / 2, max(steps, 3) + 1))
    quarter = half - radii + arc.real * radii.real + 1j * arc.imag * radii.imag
    lower = np.concatenate([quarter, -quarter[::-1].conj()])
    ring = np.concatenate([lower, -lower]).round(6)
    return Shape(ring[ring != np.roll(ring, 1)] + size / 2)


class TileSets:
    """The tile sets of a map or template.

    Old maps often name sets and pictures that are lost. That is a mistake only where they are used.
    """

    def __init__(self, records: list[Record]) -> None:
        self.by_first_number: dict[int, TiledSet] = {}
        self._failures: dict[int, GameError] = {}
        for record in records:
            first = record.whole("firstgid", None, 1, NUMBER_BITS)
            try:
                if "source" in record:
                    record = open_tiled(linked_file(*record.link("source")).path, "tileset")
                self.by_first_number[first] = _tileset(record)
            except GameError as error:
                self._failures[first] = error
        if self._failures and not self.by_first_number:
            raise next(iter(self._failures.values()))
        self._firsts = sorted([*self.by_first_number, *self._failures])

    def find(self, number: int) -> tuple[TiledSet, int, Frame]:
        """A tile number's set, its id in that set, and its picture."""
        if not (at := bisect_right(self._firsts, number)):
            raise Invalid(f"No tile set has the tile number {number}. Is one missing from the map?")
        if (first := self._firsts[at - 1]) in self._failures:
            raise self._failures[first]
        tileset, tile_id = self.by_first_number[first], number - first
        if frame := tileset.frame(tile_id):
            return tileset, tile_id, frame
        raise tileset.failures.get(tile_id) or Invalid(
            f"The tile set '{tileset.name}' has no tile {tile_id}, which is what the number "
            f"{number} stands for. Paint over it in Tiled."
        )


def _tileset(record: Record) -> TiledSet:
    image = record.link("image") if record.text("image") else None
    width, height = (
        record.whole(key, None if image else 0, bool(image)) for key in ("tilewidth", "tileheight")
    )
    keeps_proportions = record.text("fillmode") == "preserve-aspect-fit"
    fit = "contain" if keeps_proportions else "stretch"
    tileset = TiledSet(
        **item_fields(record),
        image=image,
        size=(max(width, 1), max(height, 1)),
        margin=record.whole("margin"),
        spacing=record.whole("spacing"),
        offset=record.child("tileoffset").point("x", "y") if "tileoffset" in record else 0,
        fit=fit if record.text("tilerendersize") == "grid" else "none",
        transparent=record.color("transparentcolor"),
        alignment=ALIGNMENTS[record.choice("objectalignment", ALIGNMENTS)],
        keeps_proportions=keeps_proportions,
    )
    if image and not tileset.frame(0):
        raise Invalid(f"No tile of {width} by {height} fits in '{image.name}'.").at(image.origin)
    if old := as_record(record.get("tiles")):  # JSON from before Tiled 1.2 has them by id
        tiles = [Record({"id": key, **old.child(key).values}, old.at(key)) for key in old.values]
    else:
        tiles = record.children("tiles")
    for each in tiles:
        number = each.whole("id", None)
        try:
            tileset.tiles[number] = _tile(each, record)
        except GameError as error:
            if tileset.frame(number):
                raise
            tileset.failures[number] = error
    if old := as_record(record.get("tileproperties")):
        for key in old.values:
            holder = Record({"id": key, "properties": old.child(key)}, old.at(key))
            tile = tileset.tiles.setdefault(holder.whole("id"), Tile(origin=holder.origin))
            tile.properties |= properties_of(holder)
    for wang_set in record.children("wangsets"):
        _add_terrain_names(wang_set, tileset)
    # Tiled keeps the settings of tiles that were lost when their image shrank.
    tileset.tiles = {n: tile for n, tile in tileset.tiles.items() if tileset.frame(n)}
    for tile in tileset.tiles.values():
        tile.frames = [frame for frame in tile.frames if tileset.frame(frame[0])]
    return tileset


def _tile(record: Record, tileset: Record) -> Tile:
    tile, height = Tile(**item_fields(record, "type")), tileset.number("tileheight")
    if record.text("image"):
        tile.image = record.link("image")
        width, height = tile.image.image_size()
        size = record.whole("width") or width, record.whole("height") or height
        tile.crop, height = (record.whole("x"), record.whole("y"), *size), size[1]
    tile.frames = [
        (frame.whole("tileid", None), frame.number("duration", 0, 0) / 1000)
        for frame in record.children("animation")
    ]
    grid = tileset.child("grid") if "grid" in tileset else None
    for each in record.child("objectgroup").children("objects") if "objectgroup" in record else ():
        if shape := shape_of(each):
            points, corner = shape.points, each.point("x", "y")
            if grid and grid.text("orientation") == "isometric":
                cell = grid.point("width", "height", 1)
                points, corner = isometric(points, cell), isometric(corner, cell)
                corner += complex(cell.real / 2, height - cell.imag)
            points = corner + points * turn(each.number("rotation"))
            tile.shapes.append(Shape(points, shape.is_closed))
            for key, value in properties_of(each).items():  # such as `oneway`
                tile.properties.setdefault(key, value)
    return tile


def _add_terrain_names(wang_set: Record, tileset: TileSet) -> None:
    """Gives each tile of a Wang set the property `terrain`: the colour that it has most of."""
    names = {str(at): each.text("name") for at, each in enumerate(wang_set.children("colors"), 1)}
    for each in wang_set.children("wangtiles"):
        numbers = str(each.get("wangid")).strip("[]").replace(",", " ").split()
        if colors := [names[number] for number in numbers if names.get(number)]:
            tile = tileset.tiles.setdefault(each.whole("tileid", None), Tile(origin=each.origin))
            tile.properties.setdefault("terrain", Property(statistics.mode(colors), each.origin))
