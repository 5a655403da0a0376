"""Reads a map that Tiled saved, as XML or as JSON."""

import math
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from engine.features.importers.levels.maps.model import (
    FLIP_DIAGONAL,
    FLIP_X,
    FLIP_Y,
    NUMBER_BITS,
    TURN_120,
    Budget,
    Frame,
    Grid,
    Layer,
    Map,
    MapObject,
    Picture,
    Property,
    Shape,
)
from engine.features.importers.levels.maps.records import Record
from engine.features.importers.levels.maps.tiled_classes import Classes
from engine.features.importers.levels.maps.tiled_data import place_of_tile, tile_numbers
from engine.features.importers.levels.maps.tiled_files import open_tiled
from engine.features.importers.levels.maps.tiled_parts import (
    TileSets,
    isometric,
    item_fields,
    properties_of,
    shape_of,
    turn,
)
from engine.plugin import Invalid, file_reader, linked_file

_ORIENTATIONS = ("orthogonal", "isometric", "staggered", "hexagonal", "oblique")
_RENDER_ORDERS = ("right-down", "right-up", "left-down", "left-up")
_LAYER_TYPES = ("tilelayer", "objectgroup", "imagelayer", "group")
_SHAPE_KEYS = {"polygon", "polyline", "ellipse", "capsule", "point"}
_MAX_GROUP_DEPTH = 60
_MAX_CELL = 8192  # px


@file_reader
def read_tiled(path: Path, projects: tuple[Path, ...]) -> Map:
    made = _Reader(open_tiled(path, "map")).read()
    if projects:
        classes = Classes(projects)
        for item in dict.fromkeys([made, *made.items()]):
            classes.fill(item)
    return made


@file_reader
def _read_template(path: Path) -> tuple[Record, TileSets]:
    """A template's object, and the tile set to which its `gid` refers."""
    root = open_tiled(path, "template")
    return root.child("object"), TileSets([root.child("tileset")] if "tileset" in root else [])


class _Reader:
    def __init__(self, root: Record) -> None:
        self.root, self.budget = root, Budget()
        self.orientation = root.choice("orientation", _ORIENTATIONS)
        self.columns, self.rows = root.whole("width", None), root.whole("height", None)
        width, height = (root.whole(k, None, 1, _MAX_CELL) for k in ("tilewidth", "tileheight"))
        self.cell = complex(width, height)
        self.skew = root.point("skewx", "skewy") if self.orientation == "oblique" else 0j
        self.tilesets = TileSets(root.children("tilesets"))
        self.fields: dict[str, Any] = {"cell": f"{width} {height}"}  # of every `<tiles>`
        if self.orientation in ("orthogonal", "oblique"):
            self.fields["render_order"] = root.choice("renderorder", _RENDER_ORDERS)
        else:
            self.fields["orientation"] = self.orientation
        if self.orientation in ("staggered", "hexagonal"):
            self._stagger()

    def _stagger(self) -> None:
        """Tiled steps by whole pixels, so it makes a square smaller where its halves are odd."""
        root, is_hexagonal = self.root, self.orientation == "hexagonal"
        axis = root.choice("staggeraxis", ("y", "x"))
        side = root.whole("hexsidelength", 0, 0, _MAX_CELL) if is_hexagonal else 0
        sides = zip((self.cell.real, self.cell.imag), (axis == "x", axis == "y"), strict=True)
        width, height = (int(max(whole - (whole - side * along) % 2, 2)) for whole, along in sides)
        self.cell = complex(width, height)
        self.fields |= {
            "cell": f"{width} {height}",
            "stagger_axis": axis,
            "stagger_index": root.choice("staggerindex", ("odd", "even")),
            "side_length": side if is_hexagonal else None,
        }

    def read(self) -> Map:
        root = self.root
        top = Layer(
            origin=root.origin, parallax_origin=root.point("parallaxoriginx", "parallaxoriginy")
        )
        return Map(
            origin=root.origin,
            class_name=root.text("class"),
            properties=properties_of(root),
            size=self._size(),
            background=root.color("backgroundcolor"),
            layers=list(self._layers(root, top)),
        )

    def _size(self) -> complex:
        columns, rows, cell = self.columns, self.rows, self.cell
        if self.orientation == "isometric":
            return (columns + rows) * cell / 2
        if "stagger_axis" not in self.fields:
            slant = complex(rows * abs(self.skew.real), columns * abs(self.skew.imag))
            return complex(columns * cell.real, rows * cell.imag) + slant
        side = self.fields["side_length"] or 0
        if self.fields["stagger_axis"] == "x":
            width = (columns + 1) * (cell.real + side) / 2 - side
            return complex(width, (rows + (columns > 1) / 2) * cell.imag)
        height = (rows + 1) * (cell.imag + side) / 2 - side
        return complex((columns + (rows > 1) / 2) * cell.real, height)

    def _layers(self, parent: Record, outer: Layer) -> Iterator[Layer]:
        """`outer` is the group that `parent` describes."""
        for record in parent.children("layers"):
            self.budget.add_objects(1, record.origin)
            is_tinted = record.text("tintcolor").startswith("#")  # Tiled ignores any other
            tint = bytes.fromhex(f"{record.color('tintcolor')}ff"[1:] if is_tinted else "ffffffff")
            blend, (across, down) = record.text("mode"), outer.parallax
            layer = Layer(
                **item_fields(record),
                groups=(*outer.groups, outer),
                offset=outer.offset + record.point("offsetx", "offsety"),
                visible=outer.visible and record.flag("visible", True),
                opacity=outer.opacity * record.number("opacity", 1, 0, 1) * tint[3] / 255,
                tint=tuple(a * b / 255 for a, b in zip(outer.tint, tint, strict=False)),
                blend=blend if blend in ("add", "multiply") else outer.blend,
                parallax=(
                    across * record.number("parallaxx", 1),
                    down * record.number("parallaxy", 1),
                ),
                parallax_origin=outer.parallax_origin,
            )
            match record.choice("type", _LAYER_TYPES):
                case "group":
                    if len(layer.groups) > _MAX_GROUP_DEPTH:
                        message = f"Groups can be nested at most {_MAX_GROUP_DEPTH} deep."
                        raise Invalid(message).at(record.origin)
                    yield from self._layers(record, layer)
                    continue
                case "tilelayer":
                    layer.grids = self._grids(record)
                case "objectgroup":
                    layer.objects = self._objects(record)
                case "imagelayer" if record.text("image"):
                    _add_image(layer, record)
            yield layer

    def _grids(self, layer: Record) -> list[Grid]:
        """The chunks of an infinite map are joined into one grid."""
        chunks = [
            (each, each.whole("x", 0, -1e6, 1e6), each.whole("y", 0, -1e6, 1e6))
            for each in layer.children("chunks")
        ]
        if not chunks and (layer.get("data") or not self.root.flag("infinite")):
            chunks = [(layer, 0, 0)]
        boxes = [
            (x, y, x + each.whole("width", self.columns), y + each.whole("height", self.rows))
            for each, x, y in chunks
        ] or [(0, 0, 1, 1)]
        (left, top), (right, bottom) = np.min(boxes, 0)[:2].tolist(), np.max(boxes, 0)[2:].tolist()
        areas = sum((box[2] - box[0]) * (box[3] - box[1]) for box in boxes)
        self.budget.add_squares(max((right - left) * (bottom - top), areas), layer.origin)
        numbers = np.zeros((bottom - top, right - left), np.uint32)
        for (holder, *_), (x, y, end_x, end_y) in zip(chunks, boxes, strict=False):
            part = tile_numbers(holder, layer, end_x - x, end_y - y)
            self._check_tiles(part, holder, layer, x, y)
            numbers[y - top : end_y - top, x - left : end_x - left] = part
        if not (self.tilesets.by_first_number and numbers.size):
            return []
        fields = self.fields | {"first_square": f"{left} {top}"}
        grid = Grid(numbers, dict(self.tilesets.by_first_number), fields)
        if self.orientation == "isometric":  # the left corner is that of the map, not of the data
            grid.offset = (self.rows - len(numbers)) * self.cell.real / 2
        return self._slanted(grid, left, top) if self.skew else [grid]

    def _slanted(self, grid: Grid, left: int, top: int) -> list[Grid]:
        """An oblique layer, as a grid for each row or column. Only the places are slanted."""
        if self.skew.real and self.skew.imag:
            raise self.root.error("skewy", "A map can be skewed in x or in y, but not in both.")
        lines = grid.numbers[:, None] if self.skew.real else grid.numbers.T[..., None]
        self.budget.add_objects(len(lines), self.root.at("orientation"))
        grids = []
        for at, line in enumerate(lines, top if self.skew.real else left):
            first = {"first_square": f"{left} {at}" if self.skew.real else f"{at} {top}"}
            grids.append(Grid(line, grid.tilesets, grid.fields | first, at * self.skew))
        is_reversed = ("up" if self.skew.real else "left") in self.fields["render_order"]
        return grids[::-1] if is_reversed else grids

    def _check_tiles(self, part: Any, holder: Record, layer: Record, x: int, y: int) -> None:
        numbers = part.ravel() & NUMBER_BITS
        is_used = np.zeros(int(numbers.max(initial=0)) + 1, bool)
        is_used[numbers] = True
        for number in (np.flatnonzero(is_used[1:]) + 1).tolist():
            try:
                self.tilesets.find(number)
            except Invalid as error:
                index = int((numbers == number).argmax())
                row, column = divmod(index, part.shape[1])
                where = f"In column {x + column} of row {y + row}: "
                raise error.at(place_of_tile(holder, layer, index), where) from None

    def _objects(self, layer: Record) -> list[MapObject]:
        records = layer.children("objects")
        self.budget.add_objects(len(records), layer.origin)
        if layer.text("draworder") != "index":
            records.sort(key=lambda record: self._on_screen(record.point("x", "y")).imag)
        return list(map(self._object, records))

    def _on_screen(self, points: Any) -> Any:
        """Where an offset in the map's own measure is drawn."""
        if self.orientation == "isometric":
            return isometric(points, self.cell)
        rows, columns = points.imag / self.cell.imag, points.real / self.cell.real
        return points + rows * self.skew.real + 1j * columns * self.skew.imag

    def _object(self, record: Record) -> MapObject:
        tilesets, inherited = self.tilesets, {}
        if "template" in record:
            base, base_tilesets = _read_template(linked_file(*record.link("template")))
            tilesets = tilesets if "gid" in record else base_tilesets
            record, inherited = _instance_of(base, record), properties_of(base)
        made = MapObject(
            **item_fields(record, "type"),
            id=record.whole("id"),
            angle=record.number("rotation"),
            size=record.point("width", "height"),
            visible=record.flag("visible", True),
            opacity=record.number("opacity", 1, 0, 1),
        )
        made.properties = inherited | made.properties
        if made.id:  # by which a save also knows an object that has been moved
            made.properties.setdefault("iid", Property(str(made.id), record.at("id")))
        pivot = self._on_screen(record.point("x", "y"))
        if self.orientation == "isometric":
            pivot += self.rows * self.cell.real / 2
        rotation = turn(made.angle)
        if gid := record.whole("gid", 0, 0, 2**32 - 1):
            try:
                made.centre = self._add_tile(made, gid, tilesets)
            except Invalid as error:
                raise error.at(record.at("gid")) from None
        elif "text" in record:
            made.centre, made.text = made.size / 2, _text(record.child("text"), made.size.real)
        elif shape := shape_of(record):
            points = self._on_screen(shape.points)
            low = complex(points.real.min(), points.imag.min())
            high = complex(points.real.max(), points.imag.max())
            made.centre, made.size = (low + high) / 2, high - low
            made.shapes = [Shape(points - made.centre, shape.is_closed)]
            made.is_polygon = "polygon" in record or "polyline" in record
        made.centre = pivot + made.centre * rotation
        return made

    def _add_tile(self, made: MapObject, gid: int, tilesets: TileSets) -> complex:
        """Makes it a tile object. Returns its centre, from its pivot and before it is turned."""
        tileset, number, frame = tilesets.find(gid & NUMBER_BITS)
        width, height = frame.region[2:]
        box = complex(made.size.real or width, made.size.imag or height)
        across, down = box.real / width, box.imag / height
        if tileset.keeps_proportions:
            across = down = min(across, down)
        made.size = complex(abs(width * across), abs(height * down))
        anchor = tileset.alignment
        if anchor is None:
            anchor = 0.5 + 1j if self.orientation == "isometric" else 1j
        centre = box / 2 - complex(anchor.real * box.real, anchor.imag * box.imag)
        centre += complex(tileset.offset.real * across, tileset.offset.imag * down)
        flip_x, flip_y = bool(gid & FLIP_X), bool(gid & FLIP_Y)
        if self.orientation == "hexagonal":
            made.angle += 60 * bool(gid & FLIP_DIAGONAL) + 120 * bool(gid & TURN_120)
        elif gid & FLIP_DIAGONAL:
            made.angle, flip_x, flip_y = made.angle + 90, flip_y, not flip_x
            centre += (1 + 1j) * (box.imag - box.real) / 2
        made.flip_x, flip_y = flip_x != (across < 0), flip_y != (down < 0)
        frames, made.shapes = [frame], [Shape.box(made.size).moved(-made.size / 2)]
        if tile := tileset.tiles.get(number):
            made.class_name = made.class_name or tile.class_name
            made.properties = tile.properties | made.properties
            shown = ((tileset.frame(each), seconds) for each, seconds in tile.frames)
            frames = [each._replace(seconds=seconds) for each, seconds in shown if each] or frames
            if tile.shapes:
                stretch = abs(across), math.copysign(down, -flip_y or 1)
                middle = complex(width, height) / 2
                made.shapes = [shape.moved(-middle).stretched(*stretch) for shape in tile.shapes]
                made.has_collision_shapes = True
        made.pictures = [Picture(tuple(frames), made.size, 0, flip_y, tileset.transparent)]
        return centre


def _instance_of(base: Record, instance: Record) -> Record:
    """An object with its template's values, wherever it has none of its own."""
    own = {key: value for key, value in instance.values.items() if value != ""}
    inherited = (
        base.values.keys() - own.keys() - (_SHAPE_KEYS if own.keys() & _SHAPE_KEYS else set())
    )
    if "type" in own:
        inherited.discard("class")
    record = Record({key: base.values[key] for key in inherited} | own, instance.origin)
    record.origins = {key: base.at(key) for key in inherited}
    return record


def _add_image(layer: Layer, record: Record) -> None:
    image = record.link("image")
    width, height = image.image_size()
    size = complex(width, height)
    if "offsetx" not in record and "offsety" not in record:  # before Tiled 0.15
        layer.offset += record.point("x", "y")
    picture = Picture((Frame(image, (0, 0, width, height)),), size, size / 2)
    layer.pictures = [replace(picture, transparent=record.color("transparentcolor"))]
    layer.repeat = complex(width * record.flag("repeatx"), height * record.flag("repeaty"))


def _text(record: Record, width: float) -> dict[str, Any]:
    align = record.choice("halign", ("left", "center", "right", "justify"))
    across = {"center": 0.5, "right": 1}.get(align, 0)
    down = ("top", "center", "bottom").index(record.choice("valign", ("top", "center", "bottom")))
    return {
        "value": record.text("text"),
        "size": record.number("pixelsize", 16, 0, 10_000),
        "fill": record.color("color") or "black",
        "align": align.replace("justify", "left"),
        "anchor": (across, down / 2),
        "wrap": abs(width) if record.flag("wrap") else None,
        "weight": "bold" if record.flag("bold") else None,
        "italic": record.flag("italic") or None,
    }
