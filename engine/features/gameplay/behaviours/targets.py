"""The type of a field that names a target, and the search for that target's position.

Points are complex numbers.
"""

from typing import Annotated, Any

import numpy as np

from engine.features.graphics.picking import PointerRay
from engine.geometry.neighbours import nearest_indices
from engine.render.stacking import Stacking
from engine.runtime.scene import SceneInstance
from engine.schema.field_types import EntityRefType, ValueContext
from engine.world.components import ComponentStore
from engine.world.hierarchy import complex_positions, indices_in

_POINTER = "pointer"
_NO_TARGET, _ENTITY, _GONE = -1, -2, -3  # `_GONE` is an entity that has been destroyed


class TargetType(EntityRefType):
    def __init__(self) -> None:
        super().__init__()
        self.label = "selector, {entity} or pointer"

    def accept(self, value: Any, context: ValueContext) -> Any:
        return value if value == _POINTER else super().accept(value, context)


TargetRef = Annotated[Any, TargetType()]


class TargetFinder:
    """Finds the target of every entity with one component. Arrays follow the component's rows."""

    def __init__(self, scene: SceneInstance, store: ComponentStore, field: str = "target") -> None:
        self.scene, self.store, self.column = scene, store, store[field]
        self._changed_rows = store.watch(field)
        # By row: the number of its selector, or its kind of target; an entity's row and serial.
        self._table: Any = np.zeros((3, 0), np.int64)
        self._selectors: dict[str, int] = {}
        self._version: object = None
        self._arrivals = scene.world.arrivals

    def _read_changed_targets(self) -> None:
        """A horde's members come and go in every tick, so only the changed rows are read."""
        if (growth := self.store.capacity - self._table.shape[1]) > 0:
            self._table = np.pad(self._table, ((0, 0), (0, growth)))
        for row in self._changed_rows:
            target = self.column.cells[row] if self.store.has(row) else None
            if isinstance(target, str):
                self._table[0, row] = self._selectors.setdefault(target, len(self._selectors))
            elif target:
                self._table[:, row] = _ENTITY, target._record.row, target._record.serial
            else:
                self._table[0, row] = _NO_TARGET if target is None else _GONE
        self._changed_rows.clear()

    def _group_by_target(self) -> None:
        self._read_changed_targets()
        rows = self.store.group.rows
        kinds = self._table[0, rows]
        self.has_target = kinds != _NO_TARGET
        by_selector = {name: (kinds == at).nonzero()[0] for name, at in self._selectors.items()}
        self._by_selector = {name: each for name, each in by_selector.items() if len(each)}
        indices = (kinds == _ENTITY).nonzero()[0]
        self._entity_targets = indices, *self._table[1:, rows[indices]]

    def offsets(self) -> Any:
        """The vector from each entity to its target, or 0. Also sets `is_found` and `rows`."""
        scene, world, rows = self.scene, self.scene.world, self.store.group.rows
        if self._arrivals != world.arrivals:  # a target that has come back has another row
            self._arrivals, self._version = world.arrivals, None
            self._changed_rows.update(rows.tolist())
        if (version := (self.store.group.version, self.column.version)) != self._version:
            self._version = version
            self._group_by_target()
        self.is_found: Any = np.zeros(len(rows), bool)
        self.rows: Any = np.full(len(rows), -1)  # each target's row, or -1 if it is no entity
        if not self.has_target.any():
            return np.zeros(len(rows), complex)
        positions = complex_positions(world, self.store.group.index)
        target_positions, (indices, targets, serials) = positions.copy(), self._entity_targets
        if len(indices):
            is_alive = world.transform.has_each(targets) & (world.serials.array[targets] == serials)
            target_positions[indices[is_alive]] = complex_positions(world, targets[is_alive])
            self.is_found[indices[is_alive]], self.rows[indices[is_alive]] = True, targets[is_alive]
        for selector, indices in self._by_selector.items():
            if selector == _POINTER and selector not in scene.program.catalog.by_selector:
                stacking = scene.resource(Stacking)
                layers, ray = stacking.order(rows[indices])[0], PointerRay(scene)
                z, self.is_found[indices] = ray.first_hit().z, True
                pointer_by_layer = [ray.at(z, layer) for layer in stacking.layers]
                target_positions[indices] = np.take(pointer_by_layer, layers)
            elif len(targets := world.groups[selector].rows) == 1:
                target_positions[indices] = complex_positions(world, targets)
                self.rows[indices], self.is_found[indices] = targets, rows[indices] != targets
            elif len(targets):
                candidates = complex_positions(world, targets)
                itself = indices_in(world, targets, rows[indices])  # which it never picks
                nearest = nearest_indices(positions[indices], candidates, itself)
                target_positions[indices], self.rows[indices] = (
                    candidates[nearest],
                    targets[nearest],
                )
                self.is_found[indices] = nearest >= 0
        return target_positions - positions
