"""Remembers what touches what, and turns changes into `collide` and `separate` events."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from engine.features.physics.colliders import Proxy
from engine.logic.dispatcher import Dispatcher
from engine.logic.runs import NO_DATA
from engine.world.entities import Archetype, Record

_SAME_FACE = 0.9  # the cosine between two normals

Pair = tuple[Record, Record]  # the older first


@dataclass(slots=True)
class Touch:
    faces: list[tuple[float, float]] = field(default_factory=list)  # hit in this tick
    old_faces: list[tuple[float, float]] = field(default_factory=list)
    held: int = 0  # how many pairs of shapes pymunk says are touching
    was_told: bool = False  # with no `collide`, there is no `separate`


def pair_of(a: Proxy, b: Proxy) -> Pair:
    return (a.record, b.record) if a.record.serial < b.record.serial else (b.record, a.record)


def _listens(archetype: Archetype, to: Archetype) -> bool:
    rules = [*archetype.rules.get("collide", ()), *archetype.rules.get("separate", ())]
    return any(
        not (r.other and r.other.selector) or r.other.selector in to.selectors for r in rules
    )


class Contacts:
    def __init__(self) -> None:
        self.touching: dict[Pair, Touch] = {}
        self._hits: list[tuple[float, Proxy, Proxy, float, float, float]] = []
        self._interest: dict[tuple[Archetype, Archetype], bool] = {}

    def matter(self, a: Proxy, b: Proxy) -> bool:
        """Whether any rule could hear of these two."""
        if not (a.listens or b.listens):
            return False
        first, second = key = a.record.archetype, b.record.archetype
        if key not in self._interest:
            self._interest[key] = _listens(first, second) or _listens(second, first)
        return self._interest[key]

    def hit(
        self, time: float, a: Proxy, b: Proxy, nx: float, ny: float, speed: float, bounced: bool
    ) -> Touch | None:
        """The normal is from `b` towards `a`."""
        if not self.matter(a, b):
            return None
        if a.record.serial > b.record.serial:
            a, b, nx, ny = b, a, -nx, -ny
        touch = self.touching.setdefault((a.record, b.record), Touch())
        is_known = any(x * nx + y * ny > _SAME_FACE for x, y in touch.faces + touch.old_faces)
        is_repeat = any(h[:3] == (time, a, b) and is_known for h in self._hits[-4:])
        if (bounced or not is_known) and not is_repeat:
            self._hits.append((time, a, b, nx, ny, speed))
        if not any(x * nx + y * ny > 0.999 for x, y in touch.faces):
            touch.faces.append((nx, ny))
        return touch

    def deliver(
        self, dispatcher: Dispatcher, still_touch: Callable[[Record, Record], bool]
    ) -> None:
        if not self.touching:
            return
        ended = []
        for pair, touch in self.touching.items():
            if touch.faces:
                touch.faces, touch.old_faces = [], touch.faces
            if pair[0].alive and pair[1].alive and not (touch.held or still_touch(*pair)):
                ended.append(pair)
        hits, self._hits = self._hits, []
        hits.sort(key=lambda hit: (hit[0], hit[1].record.serial, hit[2].record.serial))
        for _, a, b, nx, ny, speed in hits:
            if a.record.alive and b.record.alive:
                for_a: dict[str, Any] = {"nx": nx + 0.0, "ny": ny + 0.0, "speed": speed}
                for_b: dict[str, Any] = {"nx": 0.0 - nx, "ny": 0.0 - ny, "speed": speed}
                for_a["material"], for_b["material"] = b.material.name, a.material.name
                dispatcher.meet("collide", (a.record, b.record, for_a), (b.record, a.record, for_b))
            elif not self.touching.get(pair_of(a, b), Touch()).was_told:
                self.touching.pop(pair_of(a, b), None)
                continue
            self.touching[pair_of(a, b)].was_told = True
        while ended := ended + [p for p in self.touching if not (p[0].alive and p[1].alive)]:
            for first, second in sorted(ended, key=lambda pair: (pair[0].serial, pair[1].serial)):
                if self.touching.pop((first, second), None):
                    dispatcher.meet("separate", (first, second, NO_DATA), (second, first, NO_DATA))
            ended = []
