"""A field that names a target, and where that is. Points here are complex numbers."""

from operator import is_
from typing import Annotated, Any

import numpy as np

from engine.features.graphics.picking import Ray
from engine.render.stacking import Stacking
from engine.runtime.scene import SceneInstance
from engine.schema.field_types import SELECTOR, Reference, ValueContext
from engine.schema.values import Handle, ValueType
from engine.world.components import Store
from engine.world.hierarchy import places_of

_POINTER = "pointer"


class AimKind(Reference):
    type = ValueType.ANY

    def __init__(self) -> None:
        super().__init__(SELECTOR)
        self.label = "selector, {entity} or pointer"

    def parse(self, text: str, place: ValueContext) -> Any:
        return None if text.strip() == "none" else self.accept(text, place)

    def accept(self, value: Any, place: ValueContext) -> Any:
        return (
            value
            if isinstance(value, Handle) or value == _POINTER
            else super().accept(value, place)
        )


Aim = Annotated[Any, AimKind()]


class Aims:
    """Finds the targets of one component's entities."""

    def __init__(self, scene: SceneInstance, store: Store, field: str = "target") -> None:
        self.scene, self.store, self.column = scene, store, store[field]
        self._version: object = None
        self._targets: list[Any] = []

    def _sort(self) -> None:
        targets = self.column.array[self.store.group.index].tolist()
        if targets and len(targets) == len(self._targets) and all(map(is_, targets, self._targets)):
            return  # they were set to what they were
        self._targets = targets
        self.is_aimed = np.array([target is not None for target in targets])
        self._selecting: dict[str, Any] = {}
        held = []
        for at, target in enumerate(targets):
            if isinstance(target, str):
                self._selecting.setdefault(target, []).append(at)
            elif target:
                held.append((at, target._record.row, target._record.serial))
        self._selecting = {selector: np.array(at) for selector, at in self._selecting.items()}
        self._held = np.array(held, int).reshape(-1, 3).T

    def ways(self) -> Any:
        """From each entity to its target, in the world; 0 for one that has none."""
        scene, world, rows = self.scene, self.scene.world, self.store.group.rows
        if (version := (self.store.group.version, self.column.version)) != self._version:
            self._version = version
            self._sort()
        self.is_found: Any = np.zeros(len(rows), bool)
        self.rows: Any = np.full(len(rows), -1)  # of those targets that are entities
        if not self.is_aimed.any():
            return np.zeros(len(rows), complex)
        here = places_of(world, rows)
        there, (at, targets, serials) = here.copy(), self._held
        if len(at):
            lives = world.transform.having(targets) & (world.serials.array[targets] == serials)
            there[at[lives]] = places_of(world, targets[lives])
            self.is_found[at[lives]], self.rows[at[lives]] = True, targets[lives]
        for selector, at in self._selecting.items():
            if selector == _POINTER and selector not in scene.program.catalog.selected:
                stacking = scene.resource(Stacking)
                numbers, ray = stacking.order(rows[at])[0], Ray(scene)
                z, self.is_found[at] = ray.first_hit().z, True
                there[at] = np.take([ray.at(z, layer) for layer in stacking.layers], numbers)
            elif len(targets := world.groups[selector].rows):
                places = places_of(world, targets)
                many = max(100_000 // len(targets), 1)
                for part in (at[start : start + many] for start in range(0, len(at), many)):
                    gaps = np.where(
                        targets == rows[part, None], np.inf, abs(places - here[part, None])
                    )
                    nearest = gaps.argmin(axis=1)
                    there[part], self.rows[part] = places[nearest], targets[nearest]
                    self.is_found[part] = gaps.min(axis=1) < np.inf
        return there - here
