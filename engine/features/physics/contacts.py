"""Tracks which pairs touch, and turns the changes into `collide` and `separate` events."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain, compress
from typing import Any

import numpy as np

from engine.features.physics.colliders import Proxy, inscribed_radius
from engine.geometry.curves import Point
from engine.runtime.dispatcher import Dispatcher
from engine.runtime.runs import NO_DATA
from engine.saving.validation import numbers
from engine.world.entities import Archetype, Record
from engine.world.hierarchy import poses

CONTACT_MARGIN = 0.01  # px; colliders this close have not separated
_BODY_CONTACT_MARGIN = 0.5  # px; larger, because a resting body jitters
_SAME_FACE = 0.9  # two normals whose dot product is above this belong to one face
_SAME_INSTANT = 1e-9  # seconds
_MIN_PAIRS_FOR_ARRAYS = 12

RecordPair = tuple[Record, Record]  # the older entity first


@dataclass(slots=True)
class Contact:
    """What is known of one touching pair. It lasts from `collide` to `separate`."""

    normals: list[tuple[float, float]] = field(default_factory=list)  # of faces hit in this tick
    old_normals: list[tuple[float, float]] = field(default_factory=list)  # from the last hit's tick
    time: float = -1  # seconds into this tick of its last `collide`, or -1
    slid: bool = False  # in this tick; keeps the contact, as sliding on a curve leaves a small gap
    margin: float = CONTACT_MARGIN
    shape_pairs: int = 0  # how many pairs of shapes pymunk says are touching
    was_reported: bool = False  # `separate` fires only after a `collide`
    is_silent: bool = False  # a traveller in the door that it came by, which would send it back


def pair_of(a: Proxy, b: Proxy) -> RecordPair:
    return (a.record, b.record) if a.record.serial < b.record.serial else (b.record, a.record)


def _listens(archetype: Archetype, to: Archetype) -> bool:
    rules = [*archetype.rules.get("collide", ()), *archetype.rules.get("separate", ())]
    return any(rule.may_run_with(to.selectors) for rule in rules)


class Contacts:
    def __init__(self) -> None:
        self.touching: dict[RecordPair, Contact] = {}
        self._hits: list[tuple[float, Proxy, Proxy, float, float, float, Point | None]] = []
        # Gives `event.tile`, in a game with tiles: from a collider, where it was if that is known,
        # what it hit, and the normal.
        self.find_tile: Callable[[Proxy, Point | None, Proxy, Point], Any] | None = None
        self._has_listener: dict[tuple[Archetype, Archetype], bool] = {}

    def has_listener(self, a: Proxy, b: Proxy) -> bool:
        """Whether either collider has a `collide` or `separate` rule that matches the other."""
        if not (a.has_contact_rules or b.has_contact_rules):
            return False
        first, second = key = a.record.archetype, b.record.archetype
        if key not in self._has_listener:
            self._has_listener[key] = _listens(first, second) or _listens(second, first)
        return self._has_listener[key]

    def add_hit(
        self,
        time: float,
        a: Proxy,
        b: Proxy,
        nx: float,
        ny: float,
        speed: float,
        bounced: bool,
        position_at: Callable[[float], Sequence[float]] | None = None,
    ) -> Contact | None:
        """Queues `collide` for a new face or a bounce. The normal points from `b` towards `a`.

        For a hit on terrain, `position_at` gives where the collider was, if it may yet move on.
        """
        if not self.has_listener(a, b):
            return None
        if a.record.serial > b.record.serial:
            a, b, nx, ny = b, a, -nx, -ny
        contact = self.touching.setdefault((a.record, b.record), Contact())
        known = contact.normals + contact.old_normals
        is_known = any(x * nx + y * ny > _SAME_FACE for x, y in known)
        if not is_known or (bounced and time - contact.time > _SAME_INSTANT):
            contact.time = time
            at: Any = position_at(time)[:2] if self.find_tile and position_at else None
            self._hits.append((time, a, b, nx, ny, speed, at))
        if not any(x * nx + y * ny > 0.999 for x, y in contact.normals):
            contact.normals.append((nx, ny))
        if (a.is_body or b.is_body) and not (a.sensor or b.sensor):
            contact.margin = _BODY_CONTACT_MARGIN
        contact.slid = not (bounced or a.sensor or b.sensor) and bool(a.response or b.response)
        return contact

    def dispatch(
        self,
        dispatcher: Dispatcher,
        proxies: Mapping[int, Proxy],
        are_touching: Callable[[Record, Record, float], bool],
    ) -> None:
        """Fires this tick's `collide` events in order of time, then its `separate` events."""
        to_recheck = []
        for pair, contact in self.touching.items():
            if contact.normals:
                contact.normals, contact.old_normals = [], contact.normals
            if not (contact.shape_pairs or contact.slid) and _both_alive(pair):
                to_recheck.append(pair)
            contact.slid, contact.time = False, -1
        if len(to_recheck) >= _MIN_PAIRS_FOR_ARRAYS:
            to_recheck = list(compress(to_recheck, ~_cores_overlap(to_recheck, proxies)))
        ended = [pair for pair in to_recheck if not are_touching(*pair, self.touching[pair].margin)]
        hits, self._hits = self._hits, []
        hits.sort(key=lambda hit: (hit[0], hit[1].record.serial, hit[2].record.serial))
        for _, a, b, nx, ny, speed, at in hits:
            if _both_alive(pair := (a.record, b.record)) and not self.touching[pair].is_silent:
                self.touching[pair].was_reported = True
                for_a, for_b = _event_data(nx, ny, speed, b), _event_data(-nx, -ny, speed, a)
                if self.find_tile:
                    hit = (a, at, b, (nx, ny)) if a.pieces else (b, at, a, (-nx, -ny))
                    for_a["tile"] = for_b["tile"] = self.find_tile(*hit)
                dispatcher.deliver_pair(
                    "collide", (a.record, b.record, for_a), (b.record, a.record, for_b)
                )
        self._end(dispatcher, ended)

    def end_destroyed(self, dispatcher: Dispatcher) -> None:
        while ended := [pair for pair in self.touching if not _both_alive(pair)]:
            self._end(dispatcher, ended)

    @property
    def saved(self) -> list[tuple[Record, Record, float, list[tuple[float, float]]]]:
        contacts = self.touching.items()
        reported = [(*pair, c.margin, c.old_normals) for pair, c in contacts if c.was_reported]
        return sorted(reported, key=lambda contact: (contact[0].serial, contact[1].serial))

    @property
    def silent(self) -> list[RecordPair]:
        pairs = (pair for pair, contact in self.touching.items() if contact.is_silent)
        return sorted(pairs, key=lambda pair: (pair[0].serial, pair[1].serial))

    def silence(self, first: Record, second: Record) -> None:
        """Fires no event for these two until they have been apart."""
        pair = (first, second) if first.serial < second.serial else (second, first)
        self.touching.setdefault(pair, Contact()).is_silent = True

    def restore(self, state: list[Any]) -> None:
        """Also drops the queued hits that pymunk has just rediscovered for the saved contacts."""
        for first, second, margin, faces in state:
            if first and second and first is not second:
                pair = (first, second) if first.serial < second.serial else (second, first)
                contact = self.touching.setdefault(pair, Contact())
                contact.normals = []
                contact.old_normals = list(map(tuple, numbers(faces, 2).tolist()))
                contact.margin, contact.time = numbers(margin, 1).item(), -1
                contact.slid, contact.was_reported = False, True
        self._hits = [h for h in self._hits if not self.touching[pair_of(h[1], h[2])].was_reported]

    def _end(self, dispatcher: Dispatcher, pairs: list[RecordPair]) -> None:
        for first, second in sorted(pairs, key=lambda pair: (pair[0].serial, pair[1].serial)):
            if self.touching.pop((first, second)).was_reported:
                dispatcher.deliver_pair(
                    "separate", (first, second, NO_DATA), (second, first, NO_DATA)
                )


def _cores_overlap(pairs: list[RecordPair], proxies: Mapping[int, Proxy]) -> Any:
    """For each pair, whether the discs inside its colliders overlap, so that they surely touch."""
    each_row = np.array([record.row for record in chain.from_iterable(pairs)])
    rows, places = np.unique(each_row, return_inverse=True)
    cores = np.array(
        [inscribed_radius(p.pieces) if (p := proxies.get(r)) else 0 for r in rows.tolist()]
    )
    pose, (a, b) = poses(pairs[0][0].world, rows), places.reshape(-1, 2).T
    radii = np.where((cores > 0) & (pose.scale > 0), cores * pose.scale, -np.inf)
    return np.hypot(pose.x[a] - pose.x[b], pose.y[a] - pose.y[b]) < radii[a] + radii[b]


def _event_data(nx: float, ny: float, speed: float, other: Proxy) -> dict[str, Any]:
    """Adding 0.0 turns -0.0 into 0.0."""
    return {"nx": nx + 0.0, "ny": ny + 0.0, "speed": speed, "material": other.material.name}


def _both_alive(pair: RecordPair) -> bool:
    return pair[0].alive and pair[1].alive
