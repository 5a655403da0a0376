"""The `<tiles>` component. Its fields say how a layer starts; `TileGrid` has it as it is now."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Annotated, Any, Literal

import numpy as np

from engine.errors import Invalid
from engine.features.gameplay.grids.text_art import ArtType, parse_legend
from engine.features.graphics.materials import MaterialName
from engine.render.painters import Drawable
from engine.schema.field_types import (
    BoundedItemsType,
    Color,
    FieldType,
    ItemsType,
    Number,
    Reference,
    Selector,
    TextType,
    ValueContext,
    WholeNumber,
)
from engine.schema.frozen_arrays import FrozenArray
from engine.schema.spec import REQUIRED, OneOf
from engine.schema.values import ValueType
from engine.world.components import component

MAX_SIDE, MAX_SQUARES = 16_384, 4096**2
# A square holds a *tile number*, as in Tiled: 0 for none, or its set's first id plus its own id.
# The top four bits flip it. On hexagons, the last two turn it by 60 and 120 degrees.
FLIP_X, FLIP_Y, FLIP_DIAGONAL, TURN_120 = 1 << 31, 1 << 30, 1 << 29, 1 << 28
NUMBER_BITS = TURN_120 - 1
_CONTENT = OneOf("content")


def check_size(columns: int, rows: int) -> None:
    if max(columns, rows) > MAX_SIDE or columns * rows > MAX_SQUARES:
        limits = f"{MAX_SIDE:,} squares a side, and {MAX_SQUARES:,} in all"
        raise Invalid(f"A tile layer has at most {limits}. This is {columns:,} by {rows:,}.")


def tile_numbers(value: Any) -> Any:
    """Numbers, or an array or lists of them, as an array of uint32."""
    with suppress(ValueError), np.errstate(invalid="ignore"):
        if (given := np.asarray(value)).dtype.kind in "biuf":
            numbers = given.astype(np.uint32, copy=False)
            if numbers is given or np.array_equal(numbers, given):
                return numbers
    raise Invalid("Tiles are whole numbers from 0, in rows of equal length.")


class _DataType(FieldType):
    type = ValueType.LIST
    label = "rows of tile numbers"

    def parse(self, text: str, context: ValueContext) -> Any:
        raise Invalid(f"Expected rows such as [[1, 2], [0, 3]], not '{text[:60]}'.")

    def accept(self, value: Any, context: ValueContext) -> FrozenArray:
        numbers = tile_numbers(value.array if isinstance(value, FrozenArray) else value)
        if numbers.ndim != 2:
            raise Invalid("Expected rows of tiles, such as [[1, 2], [0, 3]].")
        check_size(*numbers.shape[::-1])
        is_frozen = isinstance(value, FrozenArray) and value.array is numbers
        return value if is_frozen else FrozenArray.of(numbers)

    def to_python(self, stored: FrozenArray) -> Any:
        return stored.array

    def to_expression(self, stored: FrozenArray) -> Any:
        return stored.array.astype(float).tolist()


class _LegendType(TextType):
    label = "legend"

    def accept(self, value: Any, context: ValueContext) -> Any:
        parse_legend(super().accept(value, context))
        return value


@component
class Tiles(Drawable):
    """A layer of tiles, with its top left at the entity. Its solid tiles are terrain."""

    tileset: Annotated[
        tuple[str, ...], BoundedItemsType(Reference("tileset"), None, "tile sets' names", 4096)
    ] = REQUIRED
    """One tile set, or several."""
    art: Annotated[Annotated[str, ArtType()] | None, _CONTENT] = None
    """Rows of characters, split by spaces or line breaks. A `.` is an empty square."""
    legend: Annotated[str, _LegendType()] = ""
    """The names or ids that the characters stand for, such as `#=wall ~=12 ]=slope+flip_x`."""
    data: Annotated[Annotated[Any, _DataType()] | None, _CONTENT] = None
    """In place of art: rows of numbers as Tiled has them. 0 is empty, and the top bits flip."""
    size: Annotated[
        Annotated[tuple[int, int], ItemsType(WholeNumber(0), 2, "columns and rows")] | None,
        _CONTENT,
    ] = None
    """In place of art: this many empty squares."""
    first_ids: Annotated[tuple[int, ...], ItemsType(WholeNumber(1, NUMBER_BITS), None, "ids")] = ()
    """The number in `data` of each set's tile 0. When absent, they follow each other from 1."""
    first_square: Annotated[
        tuple[int, int], ItemsType(WholeNumber(-(10**6), 10**6), 2, "column and row")
    ] = (0, 0)
    """The column and row at which the art or data starts. Square `0 0` stays where it is."""
    cell: (
        Annotated[
            tuple[float, ...],
            BoundedItemsType(Number(1, 8192), None, "one size, or width and height", 2),
        ]
        | None
    ) = None
    """The size of a square. When absent, the `size` of the first tile set."""
    orientation: Literal["orthogonal", "isometric", "staggered", "hexagonal"] = "orthogonal"
    """The shape of the squares. `staggered` is isometric, with a zigzag of rows or columns."""
    stagger_axis: Literal["x", "y"] = "y"
    """`y` shifts every other row to the right, and `x` every other column down."""
    stagger_index: Literal["odd", "even"] = "odd"
    """Which rows or columns are shifted."""
    side_length: Annotated[float, Number(0, 8192)] | None = None
    """The length of a hexagon's two sides along that axis. When absent, half of the cell."""
    render_order: Literal["right-down", "right-up", "left-down", "left-up"] = "right-down"
    """The order in which orthogonal tiles are drawn, which shows where they overlap."""
    solid: bool | None = None
    """True makes tiles solid unless they say otherwise, and false makes none solid."""
    material: MaterialName | None = None
    """The material of the solid tiles that have none."""
    follows: Selector | None = None
    """Another layer. A square that play empties there is emptied here, until it is filled again."""
    tint: Color = "white"
    """A colour to multiply it by."""
    smooth: bool = False
    """True blends the pixels within each tile when it is enlarged, for painted art."""

    @staticmethod
    def check(fields: Mapping[str, Any], components: Mapping[str, Any]) -> None:
        if fields.keys().isdisjoint(["art", "data", "size"]):
            raise Invalid("<tiles> needs one of 'art', 'data' and 'size'.")
        if "collider" in components:
            raise Invalid("Solid tiles are terrain already, so <tiles> takes no <collider>.")
        if fields.get("size", ...) is not ...:
            check_size(*fields["size"])
        art, legend = fields.get("art", ...), fields.get("legend", "")
        if ... not in (art, legend):
            check_art(art, legend)


def check_art(art: str, legend: str) -> None:
    known = {".", *parse_legend(legend)}
    for number, row in enumerate(art.split(), 1):
        if not known.issuperset(row):
            symbol = next(each for each in row if each not in known)
            raise Invalid(f"The legend lacks '{symbol}', which is in row {number} of the art.")
