"""The part of `engine.Game` that casts rays, finds neighbours and reaches pymunk."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from engine.app.controller import GameController
from engine.app.query_results import Neighbours, Overlaps, RayHits
from engine.errors import Invalid
from engine.features.physics.queries import RayHit, cast_ray
from engine.features.physics.world import PhysicsWorld
from engine.features.tiles import TileGrid, TileLayers
from engine.geometry.neighbours import nearest_indices, pairs_within
from engine.schema.field_types import MAX_NUMBER, NO_CONTEXT, SELECTOR, Number
from engine.schema.values import checked_copy
from engine.world.entities import Entity, pose_of, record
from engine.world.hierarchy import complex_positions, indices_in
from engine.world.operations import position_of

if TYPE_CHECKING:  # pymunk is imported only by games that have bodies
    import pymunk

# One or more entities. A selector or a component class stands for its entities, oldest first.
Entities: TypeAlias = str | type | Entity | Sequence[Entity]
# Entities, or points: one (x, y), or an (n, 2) array.
Origins: TypeAlias = Entities | NDArray[Any] | Sequence[float] | Sequence[Sequence[float]]


class GameQueries(GameController):
    """A query from an entity leaves that entity out. Positions are in the world."""

    def raycast(
        self,
        origin: Entity | Sequence[float],
        angle: float,
        length: float,
        selector: str | None = None,
        ignore: Entity | None = None,
    ) -> RayHit | None:
        """Casts the ray of `ray()`. It passes through `ignore` and its children."""
        with self.acting(after=False):
            if isinstance(origin, Entity):
                caster = record(origin, self.world)
                start, ignore = pose_of(caster), ignore or origin
            else:
                start = position_of(None, checked_copy(origin))
            x, y = (_number("origin", each) for each in (start.x, start.y))
            return cast_ray(
                self.scene_instance,
                (x, y),
                _number("angle", angle),
                _number("length", length, low=0),
                self._selector(selector),
                record(ignore, self.world) if ignore != None else None,  # noqa: E711
            )

    def raycast_many(
        self,
        origins: Origins,
        angles: ArrayLike,
        lengths: ArrayLike,
        selector: str | None = None,
        ignore: Entities | None = None,
    ) -> RayHits:
        """`raycast` for arrays. Each argument has one value, or one for each ray."""
        from engine.features.physics.batch_queries import BatchQueries

        with self.acting(after=False):
            points, casters = self._origins(origins)
            points, angles, lengths, ignored = _broadcast(
                origins=points,
                angles=_numbers("angles", angles),
                lengths=_numbers("lengths", lengths, low=0),
                ignore=casters if ignore is None else self._rows(ignore),
            )
            rows, distances, normals = self.resource(BatchQueries).cast_rays(
                points, angles, lengths, self._selector(selector), ignored
            )
            ends = _as_pairs(points + np.exp(1j * np.radians(angles)) * distances).round(6)
            found = rows >= 0, ends + 0.0, _as_pairs(normals) + 0.0, distances  # + 0.0 avoids -0.0
            return RayHits(self.world.records.copy(), rows, *found)

    def within_many(
        self, origins: Origins, radii: ArrayLike, selector: str | None = None
    ) -> Overlaps:
        """`within()` for arrays: the colliders and terrain that reach into each circle."""
        from engine.features.physics.batch_queries import BatchQueries

        with self.acting(after=False):
            points, askers = self._origins(origins)
            radii = _numbers("radii", radii, low=0)
            points, radii, askers = _broadcast(origins=points, radii=radii, ignore=askers)
            queries, selector = self.resource(BatchQueries), self._selector(selector)
            origin, rows = queries.within(points, radii, selector, askers)
            return Overlaps(self.world.records.copy(), rows, origin)

    def neighbours(self, origins: Origins, radii: ArrayLike, among: Entities) -> Neighbours:
        """The entities whose positions are within a radius of each origin."""
        with self.acting(after=False):
            (points, askers), rows = self._origins(origins), self._rows(among)
            radii = _numbers("radii", radii, low=0)
            points, radii, askers = _broadcast(origins=points, radii=radii, ignore=askers)
            others = complex_positions(self.world, rows)
            origin, other = pairs_within(points, radii, others)
            is_kept = askers[origin] != rows[other]
            return self._neighbours(points, others, rows, origin[is_kept], other[is_kept])

    def nearest_many(self, origins: Origins, among: Entities) -> Neighbours:
        """`nearest()` for arrays: a pair for each origin that has any other entity."""
        with self.acting(after=False):
            (points, askers), rows = self._origins(origins), self._rows(among)
            others = complex_positions(self.world, rows)
            other = nearest_indices(points, others, indices_in(self.world, rows, askers))
            origin = np.flatnonzero(other >= 0)
            return self._neighbours(points, others, rows, origin, other[origin])

    def _neighbours(
        self, points: Any, others: Any, rows: Any, origin: Any, other: Any
    ) -> Neighbours:
        offsets, records = others[other] - points[origin], self.world.records.copy()
        return Neighbours(records, rows[other], origin, other, _as_pairs(offsets), abs(offsets))

    def _selector(self, selector: str | None) -> str | None:
        return None if selector is None else self._checked(SELECTOR, selector)

    def _rows(self, entities: Any) -> Any:
        world = self.world
        if isinstance(entities, str):
            return world.groups[self._checked(SELECTOR, entities)].rows
        if isinstance(entities, type):
            return world.rows_with(self.program.registry.resolve_class(entities)).rows
        listed = entities if isinstance(entities, Sequence) else [entities]
        return np.array([record(each, world).row for each in listed], np.intp)

    def _origins(self, origins: Any) -> tuple[Any, Any]:
        """The origins' positions as complex numbers, and their entity rows (-1 for points)."""
        first = origins[0] if isinstance(origins, list | tuple) and origins else origins
        if isinstance(origins, str | type) or isinstance(first, Entity):
            rows = self._rows(origins)
            return complex_positions(self.world, rows), rows
        points = _numbers("origins", origins, dimensions=2)
        if points.size and points.shape[-1:] != (2,):
            raise Invalid(f"'origins' needs the shape (n, 2), and this has {points.shape}.")
        x, y = points.reshape(-1, 2).T
        return x + 1j * y, np.full(len(x), -1)

    def tile_grid(self, entity: Entity) -> TileGrid:
        """The squares of an entity's `<tiles>`, to read and set. Ask again after a restore."""
        with self.acting(after=False):
            return self.resource(TileLayers).layer_of(record(entity, self.world)).grid

    @property
    def space(self) -> "pymunk.Space":
        """The scene's pymunk space. Do not keep it: a snapshot or a save replaces it."""
        with self.acting(after=False):
            return self.resource(PhysicsWorld).shared_space().space()

    def body(self, entity: Entity) -> "pymunk.Body":
        """The pymunk body of an entity with a `<body>` or a solid collider. Do not keep it."""
        with self.acting(after=False):
            return self.resource(PhysicsWorld).shared_space().body(record(entity, self.world))

    def entity_of(self, part: "pymunk.Body | pymunk.Shape") -> Entity | None:
        """The entity of a pymunk body or shape. None for the space's `static_body`."""
        bodies = self.resource(PhysicsWorld).bodies  # no refresh, since a callback may be asking
        found = bodies and bodies.record_of(part)
        return found.handle if found else None


def _number(name: str, value: object, low: float = -MAX_NUMBER) -> float:
    try:
        return float(Number(low).accept(value, NO_CONTEXT))
    except Invalid as error:
        raise Invalid(f"In '{name}': {error}") from None


def _numbers(name: str, values: Any, low: float = -MAX_NUMBER, dimensions: int = 1) -> Any:
    try:
        array = np.asarray(values)
    except ValueError:
        raise Invalid(f"In '{name}': its rows are not all of one length.") from None
    if array.dtype.kind not in "fiu" or array.ndim > dimensions:
        wanted = "a number, or a flat array of numbers" if dimensions == 1 else "entities or points"
        raise Invalid(f"In '{name}': Expected {wanted}, not {str(values)[:60]!r}.")
    for extreme in (array.min(), array.max()) if array.size else ():
        _number(name, extreme, low)
    return np.atleast_1d(array.astype(float))


def _broadcast(**arrays: Any) -> Sequence[Any]:
    try:
        return np.broadcast_arrays(*arrays.values())
    except ValueError:
        sizes = ", ".join(f"'{k}' has {len(v)}" for k, v in arrays.items() if len(v) != 1)
        raise Invalid(f"Each argument needs one value, or one for each query: {sizes}.") from None


def _as_pairs(vectors: Any) -> Any:
    return np.column_stack([vectors.real, vectors.imag])
