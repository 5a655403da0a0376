"""Logs when and where particles are born. Only the painter reads the log, never a rule."""

from collections import deque
from collections.abc import Sequence
from functools import lru_cache
from typing import Annotated, Any, NamedTuple

import esper
import numpy as np

from engine.features.graphics.particles.elements import (
    MAX_PARTICLES,
    Emitter,
    Particles,
    ParticlesName,
)
from engine.geometry.outline import Box, Outline, Polygon, triangles
from engine.geometry.pose import IDENTITY
from engine.render.outlines import OUTLINE_FIELDS, Outlined, given_outline, outline_of
from engine.render.stacking import Stacking, layer_name
from engine.runtime.clock import Clock
from engine.runtime.runs import Context
from engine.runtime.scene import SceneInstance
from engine.saving.validation import numbers
from engine.schema.colors import pack_color
from engine.schema.decorators import action, saved, system
from engine.schema.field_types import Color, Reference, WholeNumber
from engine.world.entities import Record, pose_of, pose_tuple, record
from engine.world.hierarchy import LOOP_LIMIT, poses

_SPAWN_POINTS = 4096  # random points kept for each polygon, at which its particles start


class Sources(NamedTuple):
    """The emitters or bursts that gave off particles. Each field has a value for each source."""

    time: Any
    kind: Any  # index into `Births.kinds`
    layer: Any
    z: Any
    amount: Any  # how many particles
    seconds: Any  # the births are spread over this long, ending at `time`
    x: Any
    y: Any
    step_x: Any  # how far the source moved meanwhile
    step_y: Any
    angle: Any
    scale: Any  # negative if mirrored
    inherit: Any  # the share of the source's velocity that its particles take
    tint: Any
    elevation: Any
    width: Any  # of the area in which particles start; negative for a circle
    height: Any


_KIND, _LAYER = map(Sources._fields.index, ("kind", "layer"))
_MOTION = slice(Sources._fields.index("x"), Sources._fields.index("scale") + 1)


def _motion(now: Sequence[Any], before: Sequence[Any]) -> tuple[Any, ...]:
    """The fields of `Sources` from `x` to `scale`, given two poses of numbers or of arrays."""
    x, y, angle, scale, mirror = now
    return x, y, x - before[0], y - before[1], angle, scale * mirror


class LogEntry(NamedTuple):
    """The births of one burst, or of all emitters in one tick that keep one clock."""

    number: int
    expiry: float  # the time at which its last particle dies
    sources: Any  # `Sources` as one array, with a row for each field
    polygons: dict[int, Polygon]  # by index, for the sources whose outline is a polygon


@lru_cache(maxsize=64)
def spawn_points(outline: Polygon) -> Any:
    """Random complex points, uniform over a polygon's area, or along its lines if it has none."""
    rng = np.random.default_rng(0)
    if outline.area.is_empty:
        lines = [np.array(points) @ (1, 1j) for points, _ in outline.lines] or [np.zeros(2)]
        starts, segments = (
            np.concatenate(each)
            for each in zip(*((p[:-1], np.diff(p)) for p in lines), strict=True)
        )
        weights, edge_u, edge_v = abs(segments), segments, 0 * segments
        u, v = rng.random((2, _SPAWN_POINTS))
    else:
        starts, second, third = (triangles(outline.area) @ (1, 1j)).T
        edge_u, edge_v = second - starts, third - starts
        weights, (u, v) = abs((edge_u.conj() * edge_v).imag), rng.random((2, _SPAWN_POINTS))
        u, v = np.where(u + v > 1, [1 - u, 1 - v], [u, v])
    chosen = rng.choice(len(starts), _SPAWN_POINTS, p=(weights + 1e-12) / (weights + 1e-12).sum())
    return starts[chosen] + edge_u[chosen] * u + edge_v[chosen] * v


def _extents(outlines: list[Outline | None]) -> tuple[Any, dict[int, Polygon]]:
    """The `width` and `height` rows of `Sources`, and the outlines that are polygons, by index."""
    sizes = [
        (-box.width if box.radius else box.width, box.height) if isinstance(box, Box) else (0, 0)
        for box in outlines
    ]
    polygons = {index: each for index, each in enumerate(outlines) if isinstance(each, Polygon)}
    return np.transpose(sizes), polygons


@saved
class Births:
    """The births of particles that may still be alive.

    There is a log for each clock: the scene's, and then real time, which screen layers keep.
    """

    is_cosmetic = True

    def __init__(self, scene: SceneInstance) -> None:
        self.world, self.layers = scene.world, scene.resource(Stacking).numbers
        self._clock = scene.resource(Clock)
        self.clock_of: list[bool] = scene.resource(Stacking).is_screen.tolist()  # by layer
        self.kinds = list(scene.declared(Particles).values())
        self.kind_indices = {kind.name: number for number, kind in enumerate(self.kinds)}
        self.lifetimes = np.array([max(kind.life) for kind in self.kinds])
        self._lifetime_of: dict[float, float] = dict(enumerate(self.lifetimes.tolist()))
        self._logs = deque[LogEntry](), deque[LogEntry]()
        self._scene_variables = scene.world.scene_variables
        self._count = 0

    def now(self, clock: int) -> float:
        return self._clock.real_time if clock else self.world.time

    def log(self, clock: int) -> deque[LogEntry]:
        """The unexpired entries, oldest first. Entering a scene clears them."""
        if self._scene_variables is not self.world.scene_variables:
            self._scene_variables, self._count = self.world.scene_variables, 0
            self._logs = deque(), deque()
        log, earliest = self._logs[clock], self.now(clock) - self.world.dt
        while log and log[0].expiry < earliest:
            log.popleft()
        return log

    def add(self, sources: Any, polygons: dict[int, Polygon]) -> None:
        """Logs sources that keep one clock, and sets their `time`."""
        clock = self.clock_of[int(sources.item(_LAYER, 0))]
        log, now = self.log(clock), self.now(clock)
        sources[0].fill(now)
        lifetime = max(map(self._lifetime_of.__getitem__, sources[_KIND].tolist()))
        self._count += 1
        log.append(LogEntry(self._count, now + lifetime, sources, polygons))

    @property
    def state(self) -> dict[str, Any] | None:
        log = [
            entry
            for clock in (0, 1)
            for entry in self.log(clock)
            if entry.expiry >= self.now(clock) - self.world.dt
        ]
        if not self._count:
            return None
        sources = np.hstack([np.zeros((len(Sources._fields), 0)), *(e.sources for e in log)])
        return {
            "count": self._count,
            "kinds": list(self.kind_indices),
            "layers": list(self.layers),
            "sources": Sources(*sources)._asdict(),
            "entries": [
                (e.number, e.sources.shape[1], {at: o.lines for at, o in e.polygons.items()})
                for e in log
            ],
        }

    def restore(self, state: dict[str, Any]) -> None:
        self._scene_variables, self._count = self.world.scene_variables, int(state["count"])
        if not state["entries"]:
            return
        saved_fields = [state["sources"][name] for name in Sources._fields]
        table = numbers(np.transpose(saved_fields), len(saved_fields)).T
        sources = Sources(*table)
        # The game may have been edited since the save. Renumber kinds and layers by name, and drop
        # the particles of any that are gone.
        for column, names, known in (
            (sources.kind, state["kinds"], self.kind_indices),
            (sources.layer, state["layers"], self.layers),
        ):
            renumbered = np.array([known.get(name, -1) for name in names])[column.astype(int)]
            column[:] = np.maximum(renumbered, 0)
            sources.amount[(renumbered < 0) | (sources.amount < 0)] = 0
        start = 0
        for number, size, outlines in state["entries"] if self.kinds else ():
            span, start = slice(start, start + size), start + size
            polygons = {i: Polygon(outlines[i]) for i in range(size) if i in outlines}
            expiry = (sources.time[span] + self.lifetimes[sources.kind[span].astype(int)]).max()
            for polygon in polygons.values():
                spawn_points(polygon)  # raises now if the polygon is damaged, not when drawn
            log = self._logs[self.clock_of[int(sources.layer[span][0])]]
            log.append(LogEntry(int(number), expiry, table[:, span], polygons))


@saved
class Emitters:
    """Turns each emitter's rate into a whole number of births in each tick."""

    is_cosmetic = True

    def __init__(self, scene: SceneInstance) -> None:
        self.world, self.births = scene.world, scene.resource(Births)
        self.stacking = scene.resource(Stacking)
        self.store = scene.world.store(Emitter)
        inherited = (scene.world.columns[key] for key in ("layer", "z", "visible", "elevation"))
        self._watched = [*self.store.columns, *inherited]
        self._version: object = None
        self._planned_seconds: float | None = None  # for which `_births_per_tick` holds
        self._outline_versions: object = None
        self._newest_serial = -1  # of the emitters that have started
        self._remainders: Any = np.zeros(0)  # by row: the fraction of a particle carried over

    def _rebuild_sources(self) -> None:
        """Fills in the fields of `Sources` that change only when an emitter's settings do."""
        store, stacking, rows = self.store, self.stacking, self.store.group.rows
        outline_versions = [store.group.version, *(store[name].version for name in OUTLINE_FIELDS)]
        if outline_versions != self._outline_versions:
            outlines = zip(
                *(store[name].array[rows].tolist() for name in OUTLINE_FIELDS), strict=True
            )
            self._sizes, self._polygons = _extents([outline_of(*values) for values in outlines])
            self._outline_versions = outline_versions
        self._table = np.zeros((len(Sources._fields), len(rows)))
        self._sources = sources = Sources(*self._table)
        names = store["particles"].array[rows].tolist()
        sources.kind[:] = [self.births.kind_indices[name] for name in names]
        sources.layer[:], sources.z[:], visible = stacking.order(rows)
        sources.inherit[:] = store["inherit"].array[rows]
        sources.tint[:] = store["tint"].array[rows]
        sources.elevation[:] = stacking.heights(rows, None)
        sources.width[:], sources.height[:] = self._sizes
        self._is_real = stacking.is_screen[sources.layer.astype(int)]
        self._has_both_clocks = len(set(self._is_real.tolist())) > 1
        self._rates = store["rate"].array[rows] * visible
        if len(self._remainders) < store.capacity:
            self._remainders = np.pad(self._remainders, (0, store.capacity - len(self._remainders)))

    def _plan(self, seconds: float) -> Any:
        """Sets how many particles each emitter owes. Returns a mask of those to prewarm.

        The mask is None if no emitter is new.
        """
        group, sources = self.store.group, self._sources
        sources.seconds[:], is_prewarming = seconds, None
        if (serials := self.world.serials.array[group.index])[-1] > self._newest_serial:
            is_new, self._newest_serial = serials > self._newest_serial, serials[-1]
            is_prewarming = self.store["warm"].array[group.index] & is_new
            kinds = sources.kind[is_prewarming].astype(int)
            sources.seconds[is_prewarming] = self.births.lifetimes[kinds]
            # Stagger new emitters by the golden ratio, so that slow ones do not fire together.
            self._remainders[group.rows[is_new]] = serials[is_new] * 0.618034 % 1
        self._births_per_tick = self._rates * sources.seconds
        self._planned_seconds = seconds if is_prewarming is None else None
        return is_prewarming

    def emit(self, seconds: float) -> None:
        world, group = self.world, self.store.group
        version = group.version, [each.version - each.spawn_count for each in self._watched]
        if version != self._version:
            self._version, self._planned_seconds = version, None
            self._rebuild_sources()
        is_prewarming = None if seconds == self._planned_seconds else self._plan(seconds)
        index, sources, table = group.index, self._sources, self._table
        births = self._births_per_tick
        if world.clock != "both":
            is_running = self._is_real == (world.clock == "real")
            births = births * (is_running if is_prewarming is None else is_running | is_prewarming)
        due = self._remainders[index] + births
        self._remainders[index] = due - np.floor(due, sources.amount)
        if not len(emitting := sources.amount.nonzero()[0]):
            return
        if group.count <= LOOP_LIMIT // 2:
            for at, row in enumerate(group.tolist()):
                each = world.records[row]
                table[_MOTION, at] = _motion(pose_tuple(each, 0), pose_tuple(each, 1))
        else:
            table[_MOTION] = _motion(poses(world, index), poses(world, index, rewind=1))
        if is_prewarming is not None:
            sources.step_x[is_prewarming] = sources.step_y[is_prewarming] = 0
        if self._has_both_clocks:
            self._log(emitting[~self._is_real[emitting]])
            emitting = emitting[self._is_real[emitting]]
        self._log(emitting)

    def _log(self, emitting: Any) -> None:
        if len(emitting):
            polygons = self._polygons and {
                at: self._polygons[n]
                for at, n in enumerate(emitting.tolist())
                if n in self._polygons
            }
            self.births.add(self._table.take(emitting, axis=1), polygons)

    @property
    def state(self) -> list[tuple[Record, float]]:
        """Each emitter that has started, with its remainder."""
        records = (self.world.records[row] for row in self.store.group.tolist())
        remainders = self._remainders
        started = (
            r for r in records if r.serial <= self._newest_serial and r.row < len(remainders)
        )
        return [(each, remainders.item(each.row)) for each in started]

    def restore(self, state: list[tuple[Record | None, float]]) -> None:
        self._remainders = np.zeros(self.store.capacity)
        for entity, remainder in state:
            if entity and self.store.has(entity.row):
                self._remainders[entity.row] = numbers(remainder, 1).item() % 1
                self._newest_serial = max(self._newest_serial, entity.serial)


@system(stage="opening", needs=Emitter)
class PrewarmEmitters(esper.Processor):
    """Gives each `warm` emitter a lifetime's worth of particles when its scene starts."""

    def process(self, scene: SceneInstance) -> None:
        if not scene.world.is_restored:
            scene.resource(Emitters).emit(0)


@system(stage="late", needs=Emitter, clock="both")
class EmitParticles(esper.Processor):
    def process(self, scene: SceneInstance) -> None:
        scene.resource(Emitters).emit(scene.dt)


@action(changes_entities=False)
class Burst(Outlined):
    """Gives off particles all at once. It takes the position, angle, scale and layer of `self`."""

    particles: ParticlesName
    """The name of the `<particles>` to give off."""
    count: Annotated[int, WholeNumber(0, MAX_PARTICLES)] = 20
    """How many."""
    x: float | None = None
    """The x at which they start, in the world."""
    y: float | None = None
    """The y at which they start, in the world."""
    angle: float | None = None
    """How far the spray is turned."""
    tint: Color = "white"
    """A colour to multiply them by."""
    layer: Annotated[str, Reference("layer")] | None = None
    """The layer to draw them on."""
    z: float | None = None
    """Their drawing order within the layer."""

    def run(self, scene: SceneInstance, context: Context) -> None:
        births, stacking = scene.resource(Births), scene.resource(Stacking)
        pose, layer, depth, elevation = IDENTITY, stacking.numbers["main"], 0, 0
        if context.entity is not None:
            entity = record(context.entity)
            pose, layer = pose_of(entity), stacking.numbers[layer_name(entity)]
            for each in entity.self_and_ancestors():
                depth, elevation = depth + each.get("z"), elevation + each.get("elevation")
        sizes, polygons = _extents([given_outline(self)])
        source = Sources(
            time=0,
            kind=births.kind_indices[self.particles],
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
            elevation=elevation,
            width=sizes[0, 0],
            height=sizes[1, 0],
        )
        births.add(np.array(source, float)[:, None], polygons)
