"""A log of where and when particles were given off. Nothing in the game can read it."""

from collections import deque
from functools import lru_cache
from typing import Annotated, Any, NamedTuple

import esper
import numpy as np

from engine.features.graphics.outlines import FORMS, Outlined, given_outline, outline_of
from engine.features.graphics.particles.elements import (
    MOST_PARTICLES,
    Emitter,
    Particles,
    ParticlesName,
)
from engine.geometry.outline import Box, Outline, Polygon, triangles
from engine.geometry.pose import IDENTITY
from engine.render.stacking import Stacking
from engine.runtime.runs import Context
from engine.runtime.scene import SceneInstance
from engine.saving.validation import numbers
from engine.schema.colors import pack_color
from engine.schema.decorators import action, saved, system
from engine.schema.field_types import Color, Reference, WholeNumber
from engine.world.entities import Record, pose_of, record
from engine.world.hierarchy import poses

_SPOTS = 4096  # in a polygon, among which particles start


class Sources(NamedTuple):
    """An array for each, with an item for each emitter or burst."""

    time: Any
    kind: Any
    layer: Any
    z: Any
    amount: Any
    seconds: Any  # over which they came, up to that time
    x: Any
    y: Any
    step_x: Any  # how far it moved in that time
    step_y: Any
    angle: Any
    scale: Any  # negative if mirrored
    inherit: Any
    tint: Any
    elevation: Any
    width: Any  # negative for a circle
    height: Any


_KIND = Sources._fields.index("kind")


class Entry(NamedTuple):
    number: int
    expiry: float  # when the last of them dies
    sources: Any  # `Sources` as one array
    polygons: dict[int, Polygon]  # of those that have one, by position


@lru_cache(maxsize=64)
def spots_in(outline: Polygon) -> Any:
    """Spread evenly over its area, or along its lines if it has none. As complex numbers."""
    chance = np.random.default_rng(0)
    if outline.area.is_empty:
        lines = [np.array(points) @ (1, 1j) for points, _ in outline.lines] or [np.zeros(2)]
        starts, ways = (
            np.concatenate(each)
            for each in zip(*((p[:-1], np.diff(p)) for p in lines), strict=True)
        )
        weights, across, down = abs(ways), ways, 0 * ways
        u, v = chance.random((2, _SPOTS))
    else:
        starts, second, third = (triangles(outline.area) @ (1, 1j)).T
        across, down = second - starts, third - starts
        weights, (u, v) = abs((across.conj() * down).imag), chance.random((2, _SPOTS))
        u, v = np.where(u + v > 1, [1 - u, 1 - v], [u, v])
    at = chance.choice(len(starts), _SPOTS, p=(weights + 1e-12) / (weights + 1e-12).sum())
    return starts[at] + across[at] * u + down[at] * v


def _extents(outlines: list[Outline | None]) -> tuple[Any, dict[int, Polygon]]:
    sizes = [
        (-box.width if box.radius else box.width, box.height) if isinstance(box, Box) else (0, 0)
        for box in outlines
    ]
    polygons = {at: o for at, o in enumerate(outlines) if isinstance(o, Polygon)}
    return np.transpose(sizes), polygons


@saved
class Births:
    """The particles that may still be in flight."""

    is_cosmetic = True

    def __init__(self, scene: SceneInstance) -> None:
        self.world, self.layers = scene.world, scene.resource(Stacking).numbers
        self.kinds = list(scene.declared(Particles).values())
        self.numbers = {kind.name: number for number, kind in enumerate(self.kinds)}
        self.lives = np.array([max(kind.life) for kind in self.kinds])
        self._log: deque[Entry] = deque()
        self._scene = scene.world.scene_variables
        self._count = 0

    @property
    def log(self) -> deque[Entry]:
        """What may still be alive, oldest first."""
        world, log = self.world, self._log
        if self._scene is not world.scene_variables:
            self._scene, self._count = world.scene_variables, 0
            log.clear()
        while log and log[0].expiry < world.time - world.dt:
            log.popleft()
        return log

    def add(self, sources: Any, polygons: dict[int, Polygon]) -> None:
        log, kinds = self.log, set(sources[_KIND].tolist())
        self._count += 1
        expiry = self.world.time + max(self.lives.item(int(kind)) for kind in kinds)
        log.append(Entry(self._count, expiry, sources, polygons))

    @property
    def state(self) -> dict[str, Any] | None:
        log = [entry for entry in self.log if entry.expiry >= self.world.time - self.world.dt]
        if not self._count:
            return None
        sources = np.hstack([np.zeros((len(Sources._fields), 0)), *(e.sources for e in log)])
        return {
            "count": self._count,
            "kinds": list(self.numbers),
            "layers": list(self.layers),
            "sources": Sources(*sources)._asdict(),
            "entries": [
                (e.number, e.sources.shape[1], {at: o.lines for at, o in e.polygons.items()})
                for e in log
            ],
        }

    def restore(self, state: dict[str, Any]) -> None:
        self._scene, self._count = self.world.scene_variables, int(state["count"])
        if not state["entries"]:
            return
        table = numbers(
            np.transpose([state["sources"][n] for n in Sources._fields]), len(Sources._fields)
        ).T
        of = Sources(*table)
        for column, names, known in (
            (of.kind, state["kinds"], self.numbers),
            (of.layer, state["layers"], self.layers),
        ):
            now = np.array([known.get(name, -1) for name in names])[column.astype(int)]
            column[:], of.amount[(now < 0) | (of.amount < 0)] = np.maximum(now, 0), 0
        start = 0
        for number, size, outlines in state["entries"] if self.kinds else ():
            own, start = slice(start, start + size), start + size
            polygons = {at: Polygon(outlines[at]) for at in range(size) if at in outlines}
            expiry = (of.time[own] + self.lives[of.kind[own].astype(int)]).max()
            for polygon in polygons.values():
                spots_in(polygon)  # so that a damaged one is refused now, and not when drawn
            self._log.append(Entry(int(number), expiry, table[:, own], polygons))


@saved
class Emitters:
    """Turns rates into whole particles."""

    is_cosmetic = True

    def __init__(self, scene: SceneInstance) -> None:
        self.world, self.births = scene.world, scene.resource(Births)
        self.stacking = scene.resource(Stacking)
        self.store = scene.world.store(Emitter)
        inherited = (scene.world.columns[key] for key in ("layer", "z", "visible", "elevation"))
        self._deciding = [*self.store.columns, *inherited]
        self._version: object = None
        self._shapes: object = None
        self._newest = -1  # serial
        self._owed: Any = np.zeros(0)  # by row: a part of a particle

    def _settle(self) -> None:
        """Works out what changes only when an emitter is set."""
        store, stacking, rows = self.store, self.stacking, self.store.group.rows
        shapes = [store.group.version, *(store[name].version for name in FORMS)]
        if shapes != self._shapes:
            forms = zip(*(store[name].array[rows].tolist() for name in FORMS), strict=True)
            self._sizes, self._polygons = _extents([outline_of(*form) for form in forms])
            self._shapes = shapes
        self._table = np.zeros((len(Sources._fields), len(rows)))
        self._sources = of = Sources(*self._table)
        of.kind[:] = [self.births.numbers[name] for name in store["particles"].array[rows].tolist()]
        of.layer[:], of.z[:], visible = stacking.order(rows)
        of.inherit[:], of.tint[:] = store["inherit"].array[rows], store["tint"].array[rows]
        of.elevation[:], (of.width[:], of.height[:]) = stacking.lifts(rows, None), self._sizes
        self._rates = store["rate"].array[rows] * visible
        if len(self._owed) < store.capacity:
            self._owed = np.pad(self._owed, (0, store.capacity - len(self._owed)))

    def emit(self, seconds: float) -> None:
        world, group = self.world, self.store.group
        version = [group.version, *(column.version for column in self._deciding)]
        if version != self._version:
            self._version = version
            self._settle()
        index, of = group.index, self._sources
        of.seconds[:], is_warming = seconds, None
        if (serials := world.serials.array[index])[-1] > self._newest:
            is_new, self._newest = serials > self._newest, serials[-1]
            is_warming = self.store["warm"].array[index] & is_new
            of.seconds[is_warming] = self.births.lives[of.kind[is_warming].astype(int)]
            self._owed[group.rows[is_new]] = serials[is_new] * 0.618034 % 1  # slow ones take turns
        of.amount[:], self._owed[index] = np.divmod(self._owed[index] + self._rates * of.seconds, 1)
        if not len(at := of.amount.nonzero()[0]):
            return
        now, before = poses(world, index), poses(world, index, rewind=1)
        of.time[:], of.x[:], of.y[:], of.angle[:] = world.time, now.x, now.y, now.angle
        of.step_x[:], of.step_y[:] = now.x - before.x, now.y - before.y
        of.scale[:] = now.scale * now.mirror
        if is_warming is not None:
            of.step_x[is_warming] = of.step_y[is_warming] = 0
        polygons = {int(at.searchsorted(n)): o for n, o in self._polygons.items() if of.amount[n]}
        self.births.add(self._table.take(at, axis=1), polygons)

    @property
    def state(self) -> list[tuple[Record, float]]:
        """What each that has begun is owed."""
        records = (self.world.records[row] for row in self.store.group.tolist())
        begun = (each for each in records if each.serial <= self._newest)
        return [(each, self._owed.item(each.row)) for each in begun if each.row < len(self._owed)]

    def restore(self, state: list[tuple[Record | None, float]]) -> None:
        self._owed = np.zeros(self.store.capacity)
        for own, owed in state:
            if own and self.store.has(own.row):
                self._owed[own.row] = numbers(owed, 1).item() % 1
                self._newest = max(self._newest, own.serial)


@system(stage="opening", needs=Emitter)
class Warming(esper.Processor):
    def process(self, scene: SceneInstance) -> None:
        if not scene.world.is_restored:
            scene.resource(Emitters).emit(0)


@system(stage="late", needs=Emitter)
class Emitting(esper.Processor):
    def process(self, scene: SceneInstance) -> None:
        scene.resource(Emitters).emit(scene.dt)


@action
class Burst(Outlined):
    """Gives off particles all at once. It takes the place, angle, scale and layer of `self`."""

    particles: ParticlesName
    """Their kind."""
    count: Annotated[int, WholeNumber(0, MOST_PARTICLES)] = 20
    """How many."""
    x: float | None = None
    """Where, in the world."""
    y: float | None = None
    """The same, downwards."""
    angle: float | None = None
    """How far the spray is turned."""
    tint: Color = "white"
    """A colour to multiply them by."""
    layer: Annotated[str, Reference("layer")] | None = None
    """The layer to draw them on."""
    z: float | None = None
    """Their place within it."""

    def run(self, scene: SceneInstance, context: Context) -> None:
        births, stacking = scene.resource(Births), scene.resource(Stacking)
        pose, layer, depth, lift = IDENTITY, stacking.numbers["main"], 0, 0
        if context.entity is not None:
            own = record(context.entity)
            pose, rows = pose_of(own), slice(own.row, own.row + 1)
            (layer,), (depth,), _ = stacking.order(rows)
            (lift,) = stacking.lifts(rows, None)
        sizes, polygons = _extents([given_outline(self)])
        source = Sources(
            time=scene.time,
            kind=births.numbers[self.particles],
            layer=stacking.numbers.get(self.layer or "", layer),
            z=depth if self.z is None else self.z,
            amount=self.count,
            seconds=0,
            x=pose.x if self.x is None else self.x,
            y=pose.y if self.y is None else self.y,
            step_x=0,
            step_y=0,
            angle=pose.angle if self.angle is None else self.angle,
            scale=pose.scale * (pose.mirror if self.angle is None else 1),
            inherit=0,
            tint=pack_color(str(self.tint)),
            elevation=lift,
            width=sizes[0, 0],
            height=sizes[1, 0],
        )
        births.add(np.array(source, float)[:, None], polygons)
