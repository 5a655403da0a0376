"""A map, whichever editor saved it. A point is a complex number, `x + y * 1j`, in pixels."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from engine.plugin import Invalid, Origin, image_size, linked_file

# The top bits of a tile number, in Tiled and in `<tiles>`.
FLIP_X, FLIP_Y, FLIP_DIAGONAL, TURN_120 = 1 << 31, 1 << 30, 1 << 29, 1 << 28
NUMBER_BITS = TURN_120 - 1
MAX_OBJECTS = 100_000
_MAX_SQUARES = 50_000_000  # in all of a map's layers

Region: TypeAlias = tuple[int, int, int, int]  # left, top, width and height


class Link(NamedTuple):
    """The name of a file, from the file in which it is written."""

    name: str
    origin: Origin

    def image_size(self) -> tuple[int, int]:
        try:
            return image_size(linked_file(*self).path)
        except Invalid as error:
            raise error.at(self.origin) from None


class ObjectId(NamedTuple):
    """A property's reference to another object."""

    id: int | str


class Property(NamedTuple):
    value: Any  # None, a bool, number, text, point, `Link` or `ObjectId`, or a list or dict of them
    origin: Origin


@dataclass(eq=False, kw_only=True)
class Item:
    """Anything to which the editor gives a name, a class and properties."""

    origin: Origin
    name: str = ""
    class_name: str = ""
    properties: dict[str, Property] = field(default_factory=dict)


class Shape(NamedTuple):
    points: Any  # an array
    is_closed: bool = True

    def moved(self, by: complex) -> "Shape":
        return Shape(self.points + by, self.is_closed)

    def stretched(self, across: float, down: float) -> "Shape":
        return Shape(self.points.real * across + 1j * self.points.imag * down, self.is_closed)

    @classmethod
    def box(cls, size: complex) -> "Shape":
        """With its top left at 0."""
        return cls(np.array([0, size.real, size, 1j * size.imag]))


class Frame(NamedTuple):
    image: Link
    region: Region
    seconds: float = 0


@dataclass(frozen=True)
class Picture:
    """Part of an image, stretched to `size`. With several frames, it is animated."""

    frames: tuple[Frame, ...]
    size: complex
    centre: complex = 0
    flip_y: bool = False
    transparent: str | None = None


@dataclass(eq=False, kw_only=True)
class Tile(Item):
    image: Link | None = None
    crop: Region | None = None
    shapes: list[Shape] = field(default_factory=list)  # what is solid, from its top left
    frames: list[tuple[int, float]] = field(default_factory=list)  # ids and seconds
    tags: list[str] = field(default_factory=list)


@dataclass(eq=False, kw_only=True)
class TileSet(Item):
    image: Link | None = None
    size: tuple[int, int]
    margin: int = 0
    spacing: int = 0
    offset: complex = 0
    fit: str = "none"
    transparent: str | None = None
    tiles: dict[int, Tile] = field(default_factory=dict)

    @cached_property
    def grid(self) -> tuple[int, int]:
        """How many whole tiles fit across and down the image."""
        sides = zip(self.image.image_size() if self.image else (0, 0), self.size, strict=True)
        across, down = (
            max(whole - self.margin + self.spacing, 0) // (side + self.spacing)
            for whole, side in sides
        )
        return across, down

    def frame(self, number: int) -> Frame | None:
        """Where a tile's picture is. None if there is no such tile."""
        tile, (across, down) = self.tiles.get(number), self.grid
        if tile and tile.crop and (image := tile.image or self.image):
            return Frame(image, tile.crop)
        if not (self.image and 0 <= number < across * down):
            return None
        (row, column), (width, height) = divmod(number, across), self.size
        left, top = column * (width + self.spacing), row * (height + self.spacing)
        return Frame(self.image, (self.margin + left, self.margin + top, width, height))


@dataclass(eq=False)
class Grid:
    """What one `<tiles>` holds."""

    numbers: Any  # an array of rows
    tilesets: dict[int, TileSet]  # by the number of each one's tile 0
    fields: dict[str, Any]  # its other attributes
    offset: complex = 0
    opacity: float = 1


@dataclass(eq=False, kw_only=True)
class MapObject(Item):
    id: int | str = 0
    tags: list[str] = field(default_factory=list)
    centre: complex = 0  # its shapes and pictures are measured from here, before it is turned
    angle: float = 0
    flip_x: bool = False
    size: complex = 0
    visible: bool = True
    opacity: float = 1
    shapes: list[Shape] = field(default_factory=list)
    is_polygon: bool = False  # or a polyline
    has_collision_shapes: bool = False  # `shapes` are those of its tile, and so are solid
    pictures: list[Picture] = field(default_factory=list)
    text: dict[str, Any] | None = None  # the attributes of a `<text>`
    lines: dict[str, Shape] = field(default_factory=dict)  # from it through each field of points

    def standing(self) -> "MapObject":
        """A copy whose `centre` is its foot: the middle of its bottom edge."""
        foot = 0.5j * self.size.imag
        return replace(
            self,
            centre=self.centre + foot * np.exp(1j * np.radians(self.angle)),
            shapes=[shape.moved(-foot) for shape in self.shapes],
            pictures=[replace(each, centre=each.centre - foot) for each in self.pictures],
        )

    @property
    def outline(self) -> Shape:
        """Its first shape, in its layer."""
        points, is_closed = self.shapes[0]
        return Shape(self.centre + points * np.exp(1j * np.radians(self.angle)), is_closed)


@dataclass(eq=False, kw_only=True)
class Layer(Item):
    """Its values include those of the groups around it."""

    groups: tuple[Item, ...] = ()  # outermost first
    offset: complex = 0
    scale: float = 1
    visible: bool = True
    opacity: float = 1
    tint: tuple[float, ...] = (1, 1, 1)
    blend: str | None = None
    parallax: tuple[float, float] = (1, 1)
    parallax_origin: complex = 0
    repeat: complex = 0
    grids: list[Grid] = field(default_factory=list)
    pictures: list[Picture] = field(default_factory=list)
    follows: "Layer | None" = None  # the grid of values from which its tiles were made
    objects: list[MapObject] | None = None  # None unless it is a layer of objects


@dataclass(eq=False, kw_only=True)
class Map(Item):
    size: complex
    background: str | None = None
    layers: list[Layer] = field(default_factory=list)  # from the back

    def items(self) -> Iterator[Item]:
        """Its layers, groups, objects, tile sets and tiles. A group comes once for each layer."""
        for layer in self.layers:
            yield from (layer, *layer.groups, *(layer.objects or ()))
        grids = (grid for layer in self.layers for grid in layer.grids)
        for tileset in dict.fromkeys(each for grid in grids for each in grid.tilesets.values()):
            yield from (tileset, *tileset.tiles.values())


class Budget:
    """Counts what a map holds as it is read, so that a bad one is refused before it is made."""

    def __init__(self) -> None:
        self.squares = self.objects = 0

    def add_squares(self, count: int, origin: Origin) -> None:
        self.squares += count
        if self.squares > _MAX_SQUARES:
            raise Invalid(f"A map's layers hold at most {_MAX_SQUARES:,} squares.").at(origin)

    def add_objects(self, count: int, origin: Origin) -> None:
        self.objects += count
        if self.objects > MAX_OBJECTS:
            message = f"A map holds at most {MAX_OBJECTS:,} layers, objects and pictures."
            raise Invalid(message).at(origin)
