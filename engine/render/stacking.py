"""The stacking order: each entity's layer, z and visibility. It needs no OpenGL, so rules use it
too."""

from collections.abc import Hashable
from itertools import repeat
from typing import Any

import numpy as np

from engine.render.view import Relief
from engine.runtime.scene import SceneInstance
from engine.world.columns import Index, IndexCache, copy_at
from engine.world.hierarchy import ancestors, poses

_INHERITED = -1


class Stacking:
    def __init__(self, scene: SceneInstance) -> None:
        self.world = scene.world
        self.layers = scene.program.layers
        self.numbers = {layer.name: number for number, layer in enumerate(self.layers)}
        self.is_level = np.array([layer.is_level for layer in self.layers])
        self._layer_of: Any = np.zeros(0, np.int16)
        self._orders = IndexCache()
        self._deciding = [self.world.columns[key] for key in ("layer", "z", "visible")]
        self._relayered = self.world.transform.watch("layer")

    @property
    def version(self) -> Hashable:
        return sum([column.version for column in self._deciding])

    def lifts(self, rows: Index, relief: Relief | None, rewind: float = 0) -> Any:
        """Each entity's height: its elevation, plus its ancestors', plus that of the hills."""
        elevations = self.world.columns["elevation"].array
        lifts = np.array(elevations[rows])
        for nested, parents in ancestors(self.world, rows):
            lifts[nested] += elevations[parents]
        if relief:
            pose = poses(self.world, rows, rewind)
            lifts += relief.surface(pose.x + 1j * pose.y)
        return lifts

    def order(self, index: Index) -> tuple[Any, Any, Any]:
        """Each row's layer number, z and visibility, with its ancestors' applied.

        The arrays are cached, so do not write to them.
        """
        return self._orders.get(index, self.version, self._order)

    def _order(self, index: Index) -> tuple[Any, Any, Any]:
        columns = self.world.columns
        if self._relayered:
            if len(self._layer_of) < (capacity := len(columns["layer"].array)):
                self._layer_of = np.resize(self._layer_of, capacity)
            rows = np.fromiter(self._relayered, np.intp, len(self._relayered))
            names = columns["layer"].array[rows].tolist()
            self._layer_of[rows] = list(map(self.numbers.get, names, repeat(_INHERITED)))
            self._relayered.clear()
        sources = self._layer_of, columns["z"].array, columns["visible"].array
        layer, z, visible = (copy_at(source, index) for source in sources)
        for nested, parents in ancestors(self.world, index):
            own = layer[nested]
            layer[nested] = np.where(own == _INHERITED, sources[0][parents], own)
            z[nested] += sources[1][parents]
            visible[nested] &= sources[2][parents]
        layer[layer == _INHERITED] = self.numbers["main"]
        return layer, z, visible
