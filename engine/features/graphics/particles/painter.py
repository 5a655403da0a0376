"""Writes each particle's quad once, at its birth. particles.glsl animates it from its age."""

import math
from collections import deque
from collections.abc import Hashable
from itertools import takewhile
from typing import Any

import numpy as np

from engine.assets.images import Frame, checked_region
from engine.features.graphics.particles.births import Births, LogEntry, Sources, spawn_points
from engine.features.graphics.particles.elements import MAX_PARTICLES, Particles
from engine.features.graphics.sprites.images import AtlasImage
from engine.geometry.boxes import run_indices
from engine.render.atlas import Atlas
from engine.render.meshes import CORNERS, Mesh, PolygonHeader, QuadMode, ShaderFeature, box_quads
from engine.render.painters import EMISSIVE, UPRIGHT, DrawItems, Painter, painter
from engine.render.paints.gradients import css_gradient, premultiplied
from engine.render.placement import Placement
from engine.render.pool import MeshPool
from engine.render.view import HeightField, View
from engine.runtime.scene import SceneInstance
from engine.world import random_streams
from engine.world.columns import distinct

_AFTER_ENTITIES = 2**62  # a serial that sorts particles over entities of the same z
_BOXES = {"circle": (1, 1, 0.5), "square": (1, 1, 0), "spark": (1, 0.16, 0.08)}
_RAMPS = {
    "glow": "white, #ffffffd8 20%, #ffffff78 45%, #ffffff24 70%, none",
    "ring": "none 72%, white 80%, white 92%, none",
}
_UNBORN = -1e9  # the birth time of an unused quad, which the shader takes for long dead
MAX_BIRTHS = 4 * MAX_PARTICLES  # between two frames; beyond this, all sources are scaled down
_MAX_DEPTHS = 1000  # z values for one kind on one layer; further ones use the nearest


def _particle_mesh(kind: Particles, pool: MeshPool, atlas: Atlas) -> Mesh:
    """What one particle looks like, as a quad of width 1."""
    if kind.image:
        region = checked_region(kind.image.path, kind.region)
        atlas_image = AtlasImage(kind.image.path, (Frame(region, region[2:]),))
        return atlas_image.figure(atlas, 1 / region[2], 1 / region[2], kind.smooth)
    if kind.shape in _BOXES:
        return Mesh(box_quads(*_BOXES[kind.shape], 0))
    text = f"radial-gradient(closest-side, {_RAMPS[kind.shape]})"
    paint = css_gradient(text, (-0.5, -0.5, 0.5, 0.5)).paint()
    quad = np.vstack(
        [
            PolygonHeader(QuadMode.SOLID, 0, 1e9, pool.add_paint(paint)),
            np.pad(CORNERS - 0.5, ((0, 0), (0, 2))),
        ]
    )
    return Mesh(quad[None], features=paint.features)


def _style_texels(kind: Particles, mesh_quad: int) -> Any:
    """The settings of a kind of particle, in the layout that particles.glsl describes."""
    is_aligned = kind.align or (kind.shape == "spark" and not kind.image)
    return np.array(
        [
            (kind.life[0], kind.life[-1], kind.speed[0], kind.speed[-1]),
            (math.radians(kind.direction), math.radians(kind.spread), *kind.gravity),
            (kind.damping, kind.spin[0], kind.spin[-1], kind.size_variety),
            (mesh_quad, is_aligned, 360 * any(kind.spin), len(kind.tints)),
            (len(kind.color), len(kind.size), 0, 0),
            *(premultiplied(str(color)) for color in kind.color),
            *((size, 0, 0, 0) for size in kind.size),
            *(premultiplied(str(color)) for color in kind.tints),
        ]
    )


def _birth_quads(
    entries: list[LogEntry], seed: int, dt: float, height_field: HeightField | None
) -> tuple[Any, Sources]:
    """A quad for each particle, laid out as particles.glsl describes, and each one's source.

    A particle's random numbers come from its entry's number and its index, so the result is the
    same however the entries are split between frames.
    """
    table = np.hstack([entry.sources for entry in entries])
    sizes = np.array([entry.sources.shape[1] for entry in entries])
    counts = np.minimum(Sources(*table).amount, MAX_PARTICLES).astype(np.intp)
    if (total := counts.sum()) > MAX_BIRTHS:
        counts = counts * MAX_BIRTHS // total
    (entry_of, position), (source_of, nth) = run_indices(sizes), run_indices(counts)
    numbers = np.array([entry.number for entry in entries])[entry_of] << 21 | position
    bits = random_streams.stream(seed, (numbers[source_of] << 19 ^ nth).astype(np.uint64))
    u, v, seeds = ((bits >> np.uint64(n) & np.uint64(2**21 - 1)) / 2**21 for n in (0, 21, 42))
    sources = Sources(*np.repeat(table, counts, axis=1))
    # How long before the source's `time` each particle was born, as a fraction of its `seconds`.
    ago = 1 - (nth + 1) / counts[source_of]
    offsets = (u - 0.5) * sources.width + 1j * (v - 0.5) * sources.height
    if (sources.width < 0).any():
        in_circle = np.sqrt(u) * sources.height / 2 * np.exp(2j * np.pi * v)
        offsets = np.where(sources.width < 0, in_circle, offsets)
    starts = np.cumsum(counts) - counts
    for entry, first in zip(entries, np.cumsum(sizes) - sizes, strict=True):
        for index, outline in entry.polygons.items():
            span = slice(starts[first + index], starts[first + index] + counts[first + index])
            points = spawn_points(outline)
            offsets[span] = points[(u[span] * len(points)).astype(int)]
    offsets = offsets.real * sources.scale + 1j * offsets.imag * abs(sources.scale)
    offsets *= np.exp(1j * np.radians(sources.angle))
    tints = sources.tint.astype(np.uint32)
    quads = np.zeros((len(ago), 20), np.float32)
    columns = (
        *(sources.time - ago * sources.seconds, np.floor(seeds * 2**24)),
        sources.x - ago * sources.step_x + offsets.real,
        sources.y - ago * sources.step_y + offsets.imag,
        *(np.radians(sources.angle % 360), sources.scale),
        *(sources.step_x * sources.inherit / dt, sources.step_y * sources.inherit / dt),
        *(~tints & 0xFFFFFF, (~tints >> 24) / 510),
        sources.elevation
        + (height_field.surface(sources.x + 1j * sources.y + offsets) if height_field else 0),
    )
    # `_RingBuffer.add` fills in the first two values, which are the mode and the style.
    for index, values in enumerate(columns, 2):
        quads[:, index] = values
    return quads, sources


class _RingBuffer:
    """The quads of one kind of particle on one layer and z. New ones overwrite the oldest."""

    def __init__(self, kind: Particles, pool: MeshPool, atlas: Atlas) -> None:
        self.kind, self.pool = kind, pool
        self._quad, _ = pool.add_mesh(
            (kind, Mesh), "normal", lambda: _particle_mesh(kind, pool, atlas)
        )
        self._header = (
            QuadMode.PARTICLE,
            5 * pool.add_data(kind, lambda: _style_texels(kind, self._quad)),
        )
        self.first = self.capacity = self.next = self.used = self.alive = 0
        self._deaths: deque[tuple[float, int]] = deque()  # when, and how many

    @property
    def draw_count(self) -> int:
        """`used`, rounded up to a power of two, since each change rebuilds the draw list."""
        return min(self.used and 4 << (self.used >> 2).bit_length(), self.capacity)

    def expire(self, time: float) -> None:
        while self._deaths and self._deaths[0][0] < time:
            self.alive -= self._deaths.popleft()[1]
        if not self.alive:
            self.next = self.used = 0

    def add(self, quads: Any, time: float) -> None:
        quads = quads[-MAX_PARTICLES:]
        self._deaths.append((time + max(self.kind.life), len(quads)))
        self.alive += len(quads)
        if self.capacity < min(self.alive, MAX_PARTICLES):
            self._grow()
        quads[:, :2] = self._header
        room = self.capacity - self.next
        self.pool.rewrite(self.first + self.next, quads[:room])
        if len(quads) > room:
            self.pool.rewrite(self.first, quads[room:])
        self.used = min(self.used + len(quads), self.capacity)
        self.next = (self.next + len(quads)) % self.capacity

    def _grow(self) -> None:
        pool = self.pool
        capacity = min(max(self.alive * 5 // 4, self.capacity * 2, 16), MAX_PARTICLES)
        quads = np.zeros((capacity, 5, 4), np.float32)
        quads[:, 0, :3] = *self._header, _UNBORN
        old = pool.table.array[self.first * 5 : (self.first + self.used) * 5].reshape(-1, 5, 4)
        quads[: self.used] = np.roll(old, -self.next, axis=0)
        page, _, needs = pool.states[self._quad].tolist()
        mesh = Mesh(quads, page, features=ShaderFeature(needs))
        self.first, self.capacity = pool.add_mesh(object(), self.kind.blend, lambda: mesh)
        self.next = self.used


@painter
class ParticlePainter(Painter):
    def __init__(self, scene: SceneInstance) -> None:
        super().__init__(scene)
        self.origin, self.births = scene.owner.row, scene.resource(Births)
        self._scene_variables = self.world.scene_variables
        self._generation, self.view = 0, scene.resource(View)
        self.invalidate()

    def invalidate(self) -> None:
        self._rings: dict[tuple[float, ...], _RingBuffer] = {}  # by kind, layer and z
        self._last_entries, self._generation = [0, 0], self._generation + 1  # by clock

    @property
    def version(self) -> Hashable:
        rings = ((key, ring.first, ring.draw_count) for key, ring in self._rings.items())
        return self._generation, *rings

    def repaint(self, pool: MeshPool, atlas: Atlas) -> None:
        world, times = self.world, [self.births.now(clock) for clock in (0, 1)]
        if self._scene_variables is not world.scene_variables:
            self._scene_variables = world.scene_variables
            self.invalidate()
        for (_, layer, _), ring in self._rings.items():
            ring.expire(times[self.births.clock_of[int(layer)]] - world.dt)
        for clock, now in enumerate(times):
            self._add_births(clock, now, pool, atlas)

    def _add_births(self, clock: int, now: float, pool: MeshPool, atlas: Atlas) -> None:
        world, log, last = self.world, self.births.log(clock), self._last_entries[clock]
        unseen = list(takewhile(lambda entry: entry.number > last, reversed(log)))
        self._last_entries[clock] = unseen[0].number if unseen else last
        if live := [entry for entry in reversed(unseen) if entry.expiry >= now - world.dt]:
            quads, sources = _birth_quads(live, world.seed, world.dt, self.view.height_field)
            # Kind, layer and z are packed in one complex number, for `distinct` to group by.
            keys = (sources.kind * 1024 + sources.layer) + 1j * sources.z
            for key in distinct(keys) if (keys != keys[:1]).any() else keys[:1]:
                ring = self._ring(*divmod(int(key.real), 1024), float(key.imag), pool, atlas)
                ring.add(quads[keys == key], live[-1].sources[0, 0])

    def _ring(
        self, kind: int, layer: int, depth: float, pool: MeshPool, atlas: Atlas
    ) -> _RingBuffer:
        """The buffer for these particles. An empty buffer at another z is reused first."""
        rings = self._rings
        if (kind, layer, depth) not in rings:
            same_kind = [key for key in rings if key[:2] == (kind, layer)]
            if idle := next((key for key in same_kind if not rings[key].alive), None):
                rings[kind, layer, depth] = rings.pop(idle)
            elif len(same_kind) == _MAX_DEPTHS:
                return rings[min(same_kind, key=lambda key: abs(key[2] - depth))]
            else:
                rings[kind, layer, depth] = _RingBuffer(self.births.kinds[kind], pool, atlas)
        return rings[kind, layer, depth]

    def items(self, placement: Placement) -> dict[int, DrawItems]:
        by_layer: dict[int, list[tuple[Any, ...]]] = {}
        for (kind, layer, depth), ring in self._rings.items():
            if ring.draw_count:
                flagged_row = self.origin + UPRIGHT + ring.kind.emissive * EMISSIVE
                entry = flagged_row, ring.first, 0xFFFFFFFF, 0
                item = entry, ring.draw_count, depth, _AFTER_ENTITIES + int(kind), self.origin
                by_layer.setdefault(int(layer), []).append(item)
        return {layer: _sorted_items(items) for layer, items in by_layer.items()}


def _sorted_items(items: list[tuple[Any, ...]]) -> DrawItems:
    entries, *rest = zip(*sorted(items, key=lambda item: item[2:4]), strict=True)
    return DrawItems(np.array(entries, np.uint32), *map(np.array, rest))
