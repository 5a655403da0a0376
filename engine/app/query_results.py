"""What `Game`'s array queries return."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from engine.world.entities import Entity, Record

Floats: TypeAlias = NDArray[np.float64]
Indices: TypeAlias = NDArray[np.intp]


@dataclass(frozen=True, eq=False)
class _Results:
    _records: list[Record | None] = field(repr=False)  # a copy of the world's, as rows get reused
    _rows: Indices = field(repr=False)  # -1 for no entity

    @cached_property
    def entities(self) -> list[Entity | None]:
        """The entity of each result. None for a ray that hit nothing."""
        records = (self._records[row] if row >= 0 else None for row in self._rows.tolist())
        return [record and record.handle for record in records]

    def __len__(self) -> int:
        return len(self._rows)


@dataclass(frozen=True, eq=False)
class RayHits(_Results):
    """Arrays with an item for each ray."""

    hit: NDArray[np.bool_]
    point: Floats
    """(n, 2): where each ray stopped. For a miss, its far end."""
    normal: Floats
    """(n, 2): a unit vector out of the surface. For a miss, (0, 0)."""
    distance: Floats
    """For a miss, the ray's length."""


@dataclass(frozen=True, eq=False)
class Overlaps(_Results):
    """An item for each pair of an origin and an entity: by origin, and then oldest first."""

    origin: Indices
    """An index into the origins."""

    @cached_property
    def entities(self) -> list[Entity]:  # type: ignore[override]
        """The entity of each pair."""
        return [each.handle for row in self._rows.tolist() if (each := self._records[row])]


@dataclass(frozen=True, eq=False)
class Neighbours(Overlaps):
    """Pairs, with how each entity lies from its origin."""

    other: Indices
    """An index into the entities that were searched."""
    offset: Floats
    """(n, 2): from the origin to the entity."""
    distance: Floats
