"""The `<tileset>` declaration: the pictures, collision shapes and variables of tiles."""

import re
from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Literal

from engine.assets.images import ImageFile, ImageRegion, Region, checked_region, read_image
from engine.errors import Invalid, suggest
from engine.features.graphics.materials import MaterialName
from engine.features.graphics.sprites.images import MAPS, LightingMaps, check_maps
from engine.features.tiles.edges import EdgesType, patterns_of
from engine.features.tiles.squares import Squares
from engine.render.outlines import Points, SvgPathType, outline_of
from engine.schema.decorators import declaration, element, origin_of
from engine.schema.field_types import (
    NO_CONTEXT,
    BoolType,
    BoundedItemsType,
    Color,
    ItemsType,
    Name,
    Number,
    Pair,
    TextType,
    ValueContext,
    WholeNumber,
)
from engine.schema.spec import ChildElements, OneOf
from engine.schema.values import ValueType, checked_copy, type_of, wrong_type

MAX_ID = 2**20 - 1
_OUTLINE = OneOf("outline")
Pixels = Annotated[int, WholeNumber(0, 8192)]
TileSize = Annotated[
    tuple[int, ...],
    BoundedItemsType(WholeNumber(1, 8192), None, "one size, or width and height", 2),
]


class _IdsType(ItemsType):
    """Tile ids, in which `4-7` stands for 4, 5, 6 and 7."""

    also_takes: Any = (ValueType.TEXT, ValueType.NUMBER)

    def accept(self, value: Any, context: ValueContext) -> tuple[int, ...]:
        if not isinstance(value, str):
            return super().accept([value] if type_of(value) is ValueType.NUMBER else value, context)
        ids: list[int] = []
        for word in value.replace(",", " ").split():
            ends = word.split("-") if re.fullmatch(r"\d+-\d+", word) else [word] * 2
            first, last = (self.item.parse(end, context) for end in ends)
            ids += range(first, last + 1) if first <= last else range(first, last - 1, -1)
            if len(ids) > MAX_ID:
                raise Invalid(f"These are over {MAX_ID:,} ids.")
        return tuple(ids)


Ids = Annotated[tuple[int, ...], _IdsType(WholeNumber(0, MAX_ID), None, "ids, such as 1 4-7")]


def _typed(value: Any, wanted: str | None) -> Any:
    """A variable's value. Text that reads as a number or a bool is one, unless its type is text."""
    if value is None:
        return ValueType(wanted or "text").default
    if isinstance(value, str):
        for field_type in (Number(), BoolType()):
            if wanted == field_type.type:
                return field_type.parse(value, NO_CONTEXT)
            with suppress(Invalid):
                if wanted is None:
                    return field_type.parse(value, NO_CONTEXT)
    if wanted not in (None, type_of(value)):
        raise wrong_type(ValueType(wanted).phrase, value)
    return checked_copy(value)


@element
class TileVariable:
    """A fixed value of a tile, which rules read as in `tile_at(x, y).damage`."""

    _xml_name = "var"

    name: str
    """Its key in the tile's table."""
    value: Any = None
    """A number, `true`, `false`, text, a `{[list]}` or a `{['key': value]}` table."""
    type: Literal["number", "bool", "text", "list", "table"] | None = None
    """Its type, where the value alone would suggest another."""

    @staticmethod
    def check(fields: Mapping[str, Any], components: Mapping[str, Any]) -> None:
        if ... not in (fields.get("value"), fields.get("type")):
            _typed(fields.get("value"), fields.get("type"))


@element
class Tile:
    """What is special about one tile of a set, or several. Other tiles are only pictures."""

    _shares_names = True

    id: Ids
    """Its number in the set's image, from 0, along each row in turn. `4-7 9` is five tiles."""
    name: str = ""
    """Its name in legends and rules. Tiles can share a name, and setting it gives the first."""
    image: ImageFile | None = None
    """Its own picture, of any size."""
    crop: ImageRegion | None = None
    """The part of its own image, or of the set's, to use."""
    solid: bool | None = None
    """Makes it terrain. When absent, it is solid if it has an outline or is `oneway`."""
    oneway: bool = False
    """Makes it solid only from above, however it is flipped."""
    ladder: bool = False
    """A `<platformer>` can climb it. With `oneway`, it can also stand on the top of the ladder."""
    material: MaterialName | None = None
    """Its friction, and whether it casts shadows and can be carved."""
    box: Annotated[
        Annotated[tuple[float, ...], ItemsType(Number(), 4, "left, top, width and height")] | None,
        _OUTLINE,
    ] = None
    """Its solid part, in its pixels from its top left. With no outline, it fills its square."""
    points: Annotated[Points | None, _OUTLINE] = None
    """Its solid part, as a polygon: for a slope."""
    path: Annotated[Annotated[str, SvgPathType()] | None, _OUTLINE] = None
    """Its solid part, as curves and lines."""
    paths: Annotated[
        Annotated[tuple[str, ...], ItemsType(SvgPathType(), None, "list of paths")] | None, _OUTLINE
    ] = None
    """Several solid parts, which may overlap."""
    frames: Ids = ()
    """Animates it: the tiles whose pictures it shows in turn."""
    durations: Annotated[tuple[float, ...], ItemsType(Number(0), None, "seconds")] = (0.15,)
    """How long each frame lasts, or one time for all."""
    edges: Annotated[str, EdgesType()] | None = None
    """Draws it with edges that suit its neighbours, from a block of tiles with `id` at its top
    left. The block's layout is `3x3`, `4x4`, `12x4`, or text art with 3 by 3 characters a tile."""
    edge_ids: Ids = ()
    """The tiles of that layout, row by row, if they are not in one block."""
    joins: Annotated[tuple[str, ...], ItemsType(TextType())] = ()
    """The names of other tiles towards which it shows no edge. `set:name` is in another set."""
    variables: Annotated[tuple[TileVariable, ...], ChildElements(TileVariable)] = ()

    @staticmethod
    def check(fields: Mapping[str, Any], components: Mapping[str, Any]) -> None:
        if ... in fields.values():
            return
        if fields.get("id") == ():
            raise Invalid("<tile> needs an 'id'.")
        frames, durations = fields.get("frames", ()), fields.get("durations", (1,))
        if len(durations) not in (1, len(frames)):
            raise Invalid(f"There are {len(frames)} frames, and {len(durations)} durations.")
        if "image" in fields:
            checked_region(fields["image"].path, fields.get("crop"))
        if "box" in fields and min(fields["box"][2:]) <= 0:
            raise Invalid("A box is left, top, width and height, and needs some area.")
        if "edges" not in fields and (extras := fields.keys() & {"edge_ids", "joins"}):
            raise Invalid(f"'{min(extras)}' goes with 'edges'.")
        if "edge_ids" in fields:
            given, wanted = len(fields["edge_ids"]), len(patterns_of(fields["edges"]))
            if given != wanted:
                raise Invalid(f"The layout has {wanted} tiles, and 'edge_ids' has {given}.")

    @property
    def has_outline(self) -> bool:
        return bool(self.box or self.points or self.path or self.paths)

    @cached_property
    def area(self) -> Any:
        """Its outline as a shapely area, or None."""
        import shapely

        if self.box:
            left, top, width, height = self.box
            return shapely.box(left, top, left + width, top + height)
        outlines = [outline_of(None, None, None, path, None) for path in self.paths or ()]
        outlines.append(outline_of(None, None, self.points, self.path, None))
        areas = [outline.area for outline in outlines if outline]
        return shapely.union_all(areas) if areas else None

    @cached_property
    def values(self) -> dict[str, Any]:
        return {each.name: _typed(each.value, each.type) for each in self.variables}


PLAIN_TILE = Tile(id=())
# The table that rules get where there is no layer. A tile's variables are added to these keys.
NO_TILE = {
    "name": "",
    "id": -1.0,
    "tileset": "",
    "solid": False,
    "entity": None,
    **dict.fromkeys(["column", "row", "x", "y"], 0.0),
    **dict.fromkeys(["flip_x", "flip_y", "flip_diagonal"], False),
}


@declaration
class Tileset(LightingMaps):
    """Tiles for `<tiles>` to draw: an image cut into a grid, or a `<tile>` for each picture."""

    _table_keys = tuple(NO_TILE)

    name: Name
    """Its name in `<tiles tileset>`."""
    image: ImageFile | None = None
    """The picture to cut up."""
    size: TileSize = (16,)
    """The size of one tile in it."""
    margin: Pixels = 0
    """Pixels above and to the left of the first tile."""
    spacing: Pixels = 0
    """Pixels between tiles."""
    offset: Pair = (0, 0)
    """Moves each tile. With none, its bottom left is at that of its square."""
    fit: Literal["none", "stretch", "contain"] = "none"
    """Resizes each tile to the layer's `cell`. `contain` keeps its proportions."""
    transparent: Color | None = None
    """A colour in the image that is not drawn."""
    tiles: Annotated[tuple[Tile, ...], ChildElements(Tile)] = ()

    @staticmethod
    def check(fields: Mapping[str, Any], components: Mapping[str, Any]) -> None:
        if ... in fields.values():
            return
        tileset = Tileset(**fields)
        if tileset.image:
            check_maps(fields, tileset.image.path)
            if not all(tileset.grid):
                width, height = read_image(tileset.image.path).size
                raise Invalid(f"No tile fits in '{tileset.image}', which is {width} by {height}.")
        elif maps := MAPS.keys() & fields.keys():
            raise Invalid(f"'{min(maps)}' goes with an 'image'.")
        for tile in tileset.tiles:
            try:
                tileset._check_tile(tile)
            except Invalid as error:
                raise error.at(origin_of(tile)) from None

    def _check_tile(self, tile: Tile) -> None:
        for name in (name for name in tile.joins if ":" not in name):
            if name not in (names := {each.name for each in self.tiles}):
                hint = suggest(name, names - {""})
                raise Invalid(f"This set has no tile called '{name}'.{hint}")
        for number in tile.id:
            if self.by_id[number] is not tile:
                raise Invalid(f"The tile {number} is described twice. Use one <tile> for it.")
            for shown in self.edge_ids(number) if tile.edges else [number]:
                for frame in (shown, *self.animation(shown, number)[0]):
                    self.picture(frame)

    @cached_property
    def by_id(self) -> dict[int, Tile]:
        return {number: tile for tile in reversed(self.tiles) for number in tile.id}

    @cached_property
    def grid(self) -> tuple[int, int]:
        """How many tiles fit across and down the image."""
        if not self.image:
            return 0, 0
        sides = zip(read_image(self.image.path).size, (self.size * 2)[:2], strict=True)
        across, down = (
            max(whole - self.margin + self.spacing, 0) // (side + self.spacing)
            for whole, side in sides
        )
        return across, down

    @cached_property
    def count(self) -> int:
        """One more than the highest id."""
        return max(self.grid[0] * self.grid[1], max(self.by_id, default=-1) + 1)

    def has(self, number: int) -> bool:
        return 0 <= number < self.grid[0] * self.grid[1] or number in self.by_id

    def picture(self, number: int) -> tuple[Path, Region]:
        """The file that holds a tile's picture, and where in it that is."""
        tile, (across, down) = self.by_id.get(number, PLAIN_TILE), self.grid
        if (file := tile.image or self.image) and (tile.image or tile.crop):
            return file.path, checked_region(file.path, tile.crop)
        if not (file and 0 <= number < across * down):
            hint = f"Its image has 0 to {across * down - 1}." if file else "Give it an 'image'."
            raise Invalid(f"The tile set '{self.name}' has no picture for tile {number}. {hint}")
        (row, column), (width, height) = divmod(number, across), (self.size * 2)[:2]
        left, top = column * (width + self.spacing), row * (height + self.spacing)
        return file.path, (self.margin + left, self.margin + top, width, height)

    @cached_property
    def outline_reach(self) -> float | None:
        """How far any tile's outline goes outside its picture. None if no tile has one."""
        reaches = [
            max(0, -left, -top, right - width, bottom - height)
            for tile in self.tiles
            if tile.has_outline and not tile.area.is_empty
            for left, top, right, bottom in [tile.area.bounds]
            for *_, width, height in [self.picture(tile.id[0])[1]]
        ]
        return max(reaches, default=None)

    @cached_property
    def _sizes(self) -> set[tuple[int, ...]]:
        own = (tile.id[0] for tile in self.tiles if tile.image or tile.crop)
        return {(self.size * 2)[:2], *(self.picture(number)[1][2:] for number in own)}

    def overhang(self, squares: Squares, reach: float | None = None) -> float:
        """How far a picture, grown by `reach`, can stick out of its square, however flipped."""
        cell, sides = (squares.width, squares.height), [s for size in self._sizes for s in size]
        scale, longest = (
            (1, max(sides)) if self.fit == "none" else (max(cell) / min(sides), max(cell))
        )
        turning = longest / 2 if squares.orientation == "hexagonal" else 0
        shift = max(map(abs, self.offset)) + 1.5 * (reach or 0)
        return max(longest - min(cell), 0) + turning + shift * scale

    def edge_ids(self, number: int) -> list[int]:
        """The tiles of the layout of a tile that has `edges`."""
        tile, across = self.by_id[number], self.grid[0]
        if tile.edge_ids:
            return list(tile.edge_ids)
        places = patterns_of(tile.edges)
        if not across or number % across + max(column for column, _ in places) >= across:
            raise Invalid(
                f"These edges do not fit to the right of tile {number}. 'id' is the top left of "
                "their block. If they are in no block, list them in 'edge_ids'."
            )
        return [number + row * across + column for column, row in places]

    def animation(self, shown: int, number: int) -> tuple[list[int], list[float]]:
        """The frames and durations of the tile `number`, where its edges make it `shown`.

        Each frame of a tile with edges is the top left of another block.
        """
        tile = self.by_id.get(number, PLAIN_TILE)
        if not tile.frames:
            tile, number = self.by_id.get(shown, PLAIN_TILE), shown
        frames = [frame + shown - number for frame in tile.frames]
        return frames, list(tile.durations * len(frames))[: len(frames)]
