"""A scene's collision world plus its pymunk bodies, and their state in snapshots and saves."""

import atexit
import gc
from typing import TYPE_CHECKING, Any, Self
from weakref import WeakSet

from engine.errors import Invalid
from engine.features.physics.clearance import Clearance
from engine.features.physics.colliders import Pieces, Proxy
from engine.features.physics.collision_world import CollisionWorld
from engine.features.physics.components import DRIVERS
from engine.geometry.convex import Piece
from engine.runtime.scene import SceneInstance
from engine.saving.validation import entities_with, numbers, rows_in
from engine.schema.decorators import saved
from engine.world.entities import Record
from engine.world.world import by_age

if TYPE_CHECKING:  # pymunk is imported only by games that have bodies
    from engine.features.physics.bodies import Bodies
    from engine.features.physics.shared_space import SharedSpace


@saved
class PhysicsWorld(CollisionWorld):
    """Its saved state is what components do not hold: contacts, sleep, joints, recent poses."""

    def __init__(self, scene: SceneInstance) -> None:
        super().__init__(scene)
        self.bodies: Bodies | None = None
        self.clearance = Clearance(self)
        self.restored_constraints: set[object] = set()  # Python's; only while a scene opens
        # The previous outline of each mover or body whose proxy was rebuilt since physics last ran.
        # None marks a new collider.
        self.old_outlines: dict[Record, Pieces | None] = {}

    def refresh(self) -> Self:
        """Catches up with changes to entities and terrain. Call it before any query."""
        removed, added = self.colliders.refresh()
        self.terrain_map.refresh()
        if added:
            old = {proxy.record: proxy for proxy in removed}
            for proxy in added:
                if proxy.is_driven:
                    pieces = _driven_pieces(old.get(proxy.record))
                    self.old_outlines.setdefault(proxy.record, pieces)
        if self.bodies:
            self.bodies.sync_proxies(removed, added)
        elif len(self.colliders.bodies):
            from engine.features.physics.bodies import Bodies

            self.bodies = Bodies(self)
            _worlds_with_bodies.add(self)
        return self

    def shared_space(self) -> "SharedSpace":
        if not (self.bodies and self.bodies.is_stepping):
            self.refresh()
        if not (self.bodies and len(self.colliders.bodies)):
            raise Invalid("A scene has a pymunk space only while some entity has a <body>.")
        return self.bodies.share()

    def remember_poses(self) -> None:
        """Records how physics leaves the colliders, so the next tick can see what rules changed."""
        self.teleports.remember()
        self.old_outlines.clear()

    def _pending_outlines(self) -> dict[Record, Pieces | None]:
        """`old_outlines`, plus the entries that the next `refresh` will add."""
        colliders, stores = self.colliders, [self.world.stores[name] for name in DRIVERS]
        found = {}
        for record in entities_with(colliders.store, colliders.dirty_rows, self.world.records):
            if any(store.has(record.row) for store in stores):
                old = colliders.by_row.get(record.row)
                found[record] = _driven_pieces(old if old and old.record is record else None)
        found |= self.old_outlines
        return {record: found[record] for record in sorted(found, key=by_age) if record.alive}

    @property
    def state(self) -> dict[str, Any] | None:
        """Must not call `refresh`, which would change the order in which pymunk gets its shapes."""
        if not (self.colliders.store.group.count or self.contacts.touching):
            return None
        pending = self._pending_outlines()
        new = [(record, None) for record, pieces in pending.items() if pieces is None]
        outlines = [
            (record, [(piece.corners, piece.radius) for piece in pieces])
            for record, pieces in pending.items()
            if pieces is not None
        ]
        turning = sorted(self.teleports.turning(), key=_by_serial)
        extras: dict[str, Any] = {
            "outlines": outlines,
            "turning": turning,
            "stepping": self.teleports.stepping(),
        }
        extras["silent"] = self.contacts.silent
        return {
            "touching": self.contacts.saved,
            "displaced": sorted([*new, *self.teleports.displaced()], key=_by_serial),
            "bodies": self.bodies.state if self.bodies else {},
        } | {name: part for name, part in extras.items() if part}

    def restore(self, state: dict[str, Any]) -> None:
        self.refresh().old_outlines.clear()
        displaced = [(record, pose) for record, pose in state["displaced"] if pose is not None]
        self.teleports.restore(displaced, state.get("turning", []), state.get("stepping", []))
        new = [(record, None) for record, pose in state["displaced"] if pose is None]
        for record, pieces in [*state.get("outlines", ()), *new]:
            if rows_in(self.colliders.store, [record]):
                self.old_outlines[record] = pieces and tuple(_load_piece(*each) for each in pieces)
        if self.bodies:
            self.bodies.restore(state["bodies"])
        self.contacts.restore(state["touching"])
        for pair in state.get("silent", ()):
            if len(rows_in(self.colliders.store, pair)) == 2:
                self.contacts.silence(*pair)

    def rebuild(self) -> None:
        """Swaps in a new pymunk space, so the live game continues exactly as a restored one."""
        if self.bodies:
            state = self.state
            self.bodies.close()
            self.bodies = None
            self.contacts.touching.clear()
            if state:
                self.restore(state)


_worlds_with_bodies: WeakSet[PhysicsWorld] = WeakSet()


@atexit.register
def _free_bodies() -> None:
    """Freeing a pymunk space calls into Python, which crashes late in interpreter shutdown."""
    if _worlds_with_bodies:
        for physics in _worlds_with_bodies:
            physics.bodies = None
        gc.collect()


def _driven_pieces(proxy: Proxy | None) -> Pieces | None:
    return proxy.pieces if proxy and proxy.is_driven and proxy.pieces else None


def _load_piece(corners: Any, radius: Any) -> Piece:
    points = dict.fromkeys(map(tuple, numbers(corners, 2).tolist()))
    return Piece(tuple(points), numbers(radius, 1).item())


def _by_serial(entry: tuple[Any, ...]) -> int:
    return int(entry[0].serial)
