"""The functions and the action by which rules read and set tiles."""

import math
from collections.abc import Mapping
from typing import Annotated, Any

import numpy as np

from engine.compiler.elements import Targets
from engine.errors import Invalid
from engine.features.tiles.layers import TileLayer, TileLayers
from engine.features.tiles.lookup import TileLookup
from engine.language.functions import EntityOrSelf
from engine.runtime.runs import Context
from engine.runtime.scene import SceneInstance
from engine.schema.decorators import action, function
from engine.schema.field_types import NO_CONTEXT, Number, TextType, WholeNumber
from engine.schema.values import ValueType, to_text, wrong_type
from engine.world.entities import Entity, pose_of, record

Table = dict[str, Any]
Count = Annotated[int, WholeNumber(0)]


@function
def tile_at(scene: SceneInstance, x: float, y: float, tiles: Entity | None = None) -> Table:
    """The tile at a point, as a table: of one entity's `<tiles>`, or else the frontmost."""
    lookup = scene.resource(TileLookup)
    if tiles is None:
        return lookup.at(x, y)
    layer = lookup.layers.layer_of(record(tiles))
    return lookup.describe(layer, *layer.square_at(x, y))


@function
def tile_in(scene: SceneInstance, tiles: Entity, column: float, row: float) -> Table:
    """The tile in a square of an entity's `<tiles>`, as a table."""
    lookup = scene.resource(TileLookup)
    layer = lookup.layers.layer_of(record(tiles))
    return lookup.describe(layer, math.floor(column), math.floor(row))


@function
def touches_tile(scene: SceneInstance, name: str, entity: EntityOrSelf) -> bool:
    """Whether an entity's collider is on a tile of this name, or against it if that is solid."""
    return any(scene.resource(TileLookup).touched(record(entity), name))


@function
def touched_tiles(scene: SceneInstance, name: str, entity: EntityOrSelf) -> list[Table]:
    """Those tiles, as tables. An empty name stands for any tile."""
    lookup = scene.resource(TileLookup)
    return [lookup.describe(*each) for each in lookup.touched(record(entity), name)]


class _TileType(TextType):
    label = "tile's name or id"
    also_takes = (ValueType.NUMBER,)

    def accept(self, value: Any, context: Any) -> Any:
        is_id = isinstance(value, int | float) and not isinstance(value, bool)
        return super().accept(to_text(value) if is_id else value, context)


@action
class SetTile:
    """Puts a tile in a square, or in a block of them. Squares beyond the layer are left out."""

    tile: Annotated[str, _TileType()]
    """Its name or id, as in a legend. `none` empties the square."""
    target: Targets | None = None
    """The entity with the `<tiles>`. When absent: that of `at`, or `self`, or the only one."""
    at: Table | None = None
    """The square, as a tile's table such as `{event.tile}`."""
    column: int | None = None
    """The square's column, in place of `at`."""
    row: int | None = None
    """Its row."""
    x: float | None = None
    """A point in the square, in place of those. At `self` when absent."""
    y: float | None = None
    """The y of that point."""
    columns: Count = 1
    """How many squares to set, from there to the right."""
    rows: Count = 1
    """How many downwards."""

    @staticmethod
    def check(fields: Mapping[str, Any], components: Mapping[str, Any]) -> None:
        ways = [{"at"}, {"column", "row"}, {"x", "y"}]
        if sum(not way.isdisjoint(fields) for way in ways) > 1:
            raise Invalid("Give the square in one way: 'at', 'column' and 'row', or 'x' and 'y'.")
        if ("column" in fields) != ("row" in fields):
            raise Invalid("'column' and 'row' go together.")

    def run(self, scene: SceneInstance, context: Context) -> None:
        for layer in self._layers(scene.resource(TileLayers), context):
            number = np.uint32(layer.grid.number(self.tile))
            corner = np.subtract(self._square(layer, context), layer.squares.first)
            left, top = corner.clip(0).tolist()
            ends = np.add(corner, (self.columns, self.rows)).clip(0, layer.squares.shape[::-1])
            rows, columns = np.indices((ends - (left, top)).clip(0)[::-1]).reshape(2, -1)
            scene.game.count_work(len(rows) // 100)
            layer.grid.put(rows + top, columns + left, number)

    def _layers(self, layers: TileLayers, context: Context) -> list[TileLayer]:
        if self.at is not None and not self.at.keys() >= {"entity", "column", "row", "x", "y"}:
            raise wrong_type("a tile's table, such as tile_at() gives", self.at)
        if self.at is not None and not self.at["entity"]:  # a collision with something else
            return []
        if self.target is not None or self.at:
            entities = [self.at["entity"]] if self.at and self.target is None else self.target
            return [layers.layer_of(record(each)) for each in entities or ()]
        if context.entity and (own := layers.update().get(record(context.entity).row)):
            return [own]
        if len(every := list(layers.in_order())) != 1:
            raise Invalid(f"The scene has {len(every)} tile layers. Name one in 'target'.")
        return every

    def _square(self, layer: TileLayer, context: Context) -> tuple[int, int]:
        if self.column is not None and self.row is not None:
            return self.column, self.row
        if self.at:
            x, y = (Number().accept(self.at[name], NO_CONTEXT) for name in "xy")
            return layer.square_at(x, y)
        if context.entity is None and None in (self.x, self.y):
            raise Invalid("This needs 'at', 'column' and 'row', or 'x' and 'y'.")
        x, y = pose_of(None if context.entity is None else record(context.entity))[:2]
        return layer.square_at(x if self.x is None else self.x, y if self.y is None else self.y)
