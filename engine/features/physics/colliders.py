"""Each collider's geometry and role, rebuilt only when its entity changes them."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from engine.errors import Invalid
from engine.features.outlines import FORMS, outline_of
from engine.features.physics.components import (
    NEEDS_OUTLINE,
    NO_AREA,
    Body,
    Collider,
    Material,
    Mover,
)
from engine.features.shapes import OUTLINE_FIELDS, Shape
from engine.features.sprites import Sprite, size_of
from engine.geometry.convex import Piece, bounds
from engine.geometry.outline import Outline, Polygon
from engine.logic.simulation import Simulation
from engine.world.entities import Record
from engine.world.hierarchy import Pose, poses

_DEFAULT_MATERIAL = Material(name="")


@dataclass(eq=False, slots=True)
class Proxy:
    record: Record
    outline: Outline
    material: Material
    sensor: bool
    response: str | None  # of a mover
    is_body: bool
    listens: bool  # it has a rule for contacts
    family: int  # colliders under one collider ignore each other


@lru_cache(maxsize=4096)
def placed(outline: Outline, angle: float, scale: float, mirror: float) -> tuple[Piece, ...]:
    return tuple(piece.placed(angle, scale, mirror) for piece in outline.pieces) if scale else ()


class Colliders:
    """`rows` and the public arrays are in step with each other, oldest entity first."""

    def __init__(self, game: Simulation) -> None:
        world = self.world = game.world
        self.materials = game.declared(Material)
        self.store = world.store(Collider)
        self._own = self.store.watch(*Collider.__engine_spec__.fields)  # type: ignore[attr-defined]
        self._borrowed = [
            world.store(Mover).watch("response"),
            world.store(Body).watch("mass", "rotate"),
            world.store(Shape).watch(*OUTLINE_FIELDS),
            world.store(Sprite).watch("image", "region", "size"),
        ]
        self.by_row: dict[int, Proxy] = {}
        self._traits: Any = np.zeros((0, 8))  # by row: bounds, then the four flags below
        self._form_version: object = None
        self._arrange()

    def refresh(self) -> tuple[list[Proxy], list[Proxy]]:
        """The proxies that have gone and come."""
        changed = self._own
        for rows in self._borrowed:
            if rows:
                changed.update(self.by_row.keys() & rows)
                rows.clear()
        if not changed:
            return [], []
        gone = [self.by_row.pop(row) for row in sorted(changed) if row in self.by_row]
        records = [self.world.records[row] for row in changed if self.store.has(row)]
        come = [self._proxy(r) for r in sorted(records, key=lambda r: r.serial) if r.alive]
        changed.clear()
        self._traits = np.resize(self._traits, (len(self.store.views), 8))
        for proxy in come:
            self.by_row[proxy.record.row] = proxy
            flags = proxy.response is not None, proxy.is_body, proxy.sensor, proxy.listens
            self._traits[proxy.record.row] = (*bounds(proxy.outline.pieces), *flags)
        self._arrange()
        return gone, come

    def _arrange(self) -> None:
        self.rows = self.store.group.rows if self.by_row else np.empty(0, np.intp)
        traits = self._traits[self.rows].T
        self._bounds = traits[:4]
        self.is_mover, self.is_body, self.is_sensor, listens = traits[4:].astype(bool)
        # pymunk reports what solid bodies touch, except for sensors.
        reports = listens & ~(self.is_body & ~self.is_sensor.any())
        self.seekers = np.flatnonzero(self.is_mover | reports)
        self.is_pusher = ~(self.is_mover | self.is_body | self.is_sensor)
        self.pushers = np.flatnonzero(self.is_pusher)
        self.has_bodies = self.is_body.any()
        self._form_version = None

    def extents(self, pose: Pose) -> Any:
        """Left, top, right and bottom of each, from its position."""
        version = [self.world.columns[key].version for key in ("angle", "scale", "flip_x")]
        if version != self._form_version:
            left, top, right, bottom = self._bounds
            corners = np.array([pose.apply(x, y) for x in (left, right) for y in (top, bottom)])
            self._extents = np.concatenate([corners.min(axis=0), corners.max(axis=0)])
            self._form_version = version
        return self._extents

    def poses(self, rewind: float = 0) -> Pose:
        return poses(self.world, self.rows, rewind)

    def _proxy(self, record: Record) -> Proxy:
        world, row = self.world, record.row
        collider, movers = self.store.views[row], world.store(Mover)
        try:
            outline = self._outline(row)
        except Invalid as error:
            raise record.failure(error) from None
        rules = record.archetype.rules
        response = movers.views[row].response if movers.has(row) and not collider.sensor else None
        is_body = world.store(Body).has(row)
        return Proxy(
            record,
            outline,
            self.materials.get(collider.material, _DEFAULT_MATERIAL),
            collider.sensor,
            None if is_body else response,
            is_body,
            listens="collide" in rules or "separate" in rules,
            family=[r.serial for r in record.lineage() if self.store.has(r.row)][-1],
        )

    def _outline(self, row: int) -> Outline:
        shapes, sprites = self.world.store(Shape), self.world.store(Sprite)
        outline = outline_of(*(self.store[name].cells[row] for name in FORMS))
        if outline is None and shapes.has(row):
            outline = outline_of(*(shapes[name].cells[row] for name in OUTLINE_FIELDS))
        if outline is None and sprites.has(row):
            outline = outline_of(size_of(sprites.views[row]), None, None, None, None)
        if outline is None:
            raise Invalid(NEEDS_OUTLINE)
        if isinstance(outline, Polygon) and not outline.pieces:
            raise Invalid(NO_AREA)
        return outline
