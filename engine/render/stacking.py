"""The stacking order: each entity's layer, z and visibility. Rules use it too, without OpenGL."""

from collections.abc import Hashable
from itertools import repeat
from typing import Any

import numpy as np

from engine.render.view import HeightField
from engine.runtime.scene import SceneInstance
from engine.world.columns import Index, IndexCache, copy_at
from engine.world.entities import Record
from engine.world.hierarchy import ancestors, poses

_INHERITED = -1


def layer_name(record: Record) -> str:
    """One entity's layer: its own, or else the one that it inherits."""
    return next(filter(None, (each.get("layer") for each in record.self_and_ancestors())), "main")


class Stacking:
    def __init__(self, scene: SceneInstance) -> None:
        self.world = scene.world
        self.layers = scene.program.layers
        self.numbers = {layer.name: number for number, layer in enumerate(self.layers)}
        self.is_level = np.array([layer.moves_with_world for layer in self.layers])
        self.is_screen = np.array([layer.space == "screen" for layer in self.layers])
        self._layer_numbers: Any = np.zeros(0, np.int16)
        self._cache = IndexCache()
        self.order_columns = [self.world.columns[key] for key in ("layer", "z", "visible")]
        self._changed_layer_rows = self.world.transform.watch("layer")

    @property
    def version(self) -> Hashable:
        return sum([column.version for column in self.order_columns])

    def heights(self, rows: Index, height_field: HeightField | None, rewind: float = 0) -> Any:
        """Each entity's height: its elevation, plus its ancestors', plus that of the hills."""
        elevations = self.world.columns["elevation"].array
        heights = np.array(elevations[rows])
        for nested, parents in ancestors(self.world, rows):
            heights[nested] += elevations[parents]
        if height_field:
            pose = poses(self.world, rows, rewind)
            heights += height_field.surface(pose.x + 1j * pose.y)
        return heights

    def order(self, index: Index) -> tuple[Any, Any, Any]:
        """Each row's layer number, z and visibility, with its ancestors' applied.

        The arrays are cached, so do not write to them.
        """
        return self._cache.get(index, self.version, self._order)

    def _order(self, index: Index) -> tuple[Any, Any, Any]:
        columns = self.world.columns
        if self._changed_layer_rows:
            if len(self._layer_numbers) < (capacity := len(columns["layer"].array)):
                self._layer_numbers = np.resize(self._layer_numbers, capacity)
            rows = np.fromiter(self._changed_layer_rows, np.intp, len(self._changed_layer_rows))
            names = columns["layer"].array[rows].tolist()
            if names.count(names[0]) == len(names):  # as after a spawn of many
                del names[1:]
            self._layer_numbers[rows] = list(map(self.numbers.get, names, repeat(_INHERITED)))
            self._changed_layer_rows.clear()
        sources = self._layer_numbers, columns["z"].array, columns["visible"].array
        layer, z, visible = (copy_at(source, index) for source in sources)
        for nested, parents in ancestors(self.world, index):
            own = layer[nested]
            layer[nested] = np.where(own == _INHERITED, sources[0][parents], own)
            z[nested] += sources[1][parents]
            visible[nested] &= sources[2][parents]
        layer[layer == _INHERITED] = self.numbers["main"]
        return layer, z, visible
