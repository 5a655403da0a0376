"""Writes each particle's quad once, as it is born. particles.glsl does the rest."""

import itertools
import math
from collections import deque
from collections.abc import Hashable
from typing import Any

import numpy as np

from engine.features.graphics.paints.gradients import css_gradient, premultiplied
from engine.features.graphics.particles.births import Births, Entry, Sources, spots_in
from engine.features.graphics.particles.elements import MOST_PARTICLES, Particles
from engine.features.graphics.sprites.images import Cutting, Frame, checked_region
from engine.geometry.boxes import spread
from engine.render.atlas import Atlas
from engine.render.meshes import CORNERS, Mesh, Mode, ShaderFeature, box_quads
from engine.render.painters import EMISSIVE, UPRIGHT, Items, Painter, painter
from engine.render.placement import Placement
from engine.render.pool import Pool
from engine.render.view import Relief, View
from engine.runtime.scene import SceneInstance
from engine.world import random_streams

_LAST = 2**62  # a serial, so that they are drawn over entities of the same z
_BOXES = {"circle": (1, 1, 0.5), "square": (1, 1, 0), "spark": (1, 0.16, 0.08)}
_RAMPS = {
    "glow": "white, #ffffffd8 20%, #ffffff78 45%, #ffffff24 70%, none",
    "ring": "none 72%, white 80%, white 92%, none",
}
_UNBORN = -1e9
MOST_BORN = 4 * MOST_PARTICLES  # between two frames; beyond that, all sources are thinned alike
_MOST_DEPTHS = 1000  # of one kind on one layer; any more take the nearest of those


def _picture(kind: Particles, pool: Pool, atlas: Atlas) -> Mesh:
    """One quad, 1 wide."""
    if kind.image:
        region = checked_region(kind.image.path, kind.region)
        cutting = Cutting(kind.image.path, (Frame(region, region[2:]),))
        return cutting.figure(atlas, 1 / region[2], 1 / region[2], kind.smooth)
    if kind.shape in _BOXES:
        return Mesh(box_quads(*_BOXES[kind.shape], 0))
    text = f"radial-gradient(closest-side, {_RAMPS[kind.shape]})"
    paint = css_gradient(text, (-0.5, -0.5, 0.5, 0.5)).paint()
    quad = np.vstack(
        [(Mode.SOLID, 0, 1e9, pool.paint(paint)), np.pad(CORNERS - 0.5, ((0, 0), (0, 2)))]
    )
    return Mesh(quad[None], needs=paint.needs)


def _style(kind: Particles, picture: int) -> Any:
    is_aligned = kind.align or (kind.shape == "spark" and not kind.image)
    return np.array(
        [
            (kind.life[0], kind.life[-1], kind.speed[0], kind.speed[-1]),
            (math.radians(kind.direction), math.radians(kind.spread), *kind.gravity),
            (kind.damping, kind.spin[0], kind.spin[-1], kind.size_variety),
            (picture, is_aligned, 360 * any(kind.spin), len(kind.tints)),
            (len(kind.color), len(kind.size), 0, 0),
            *(premultiplied(str(color)) for color in kind.color),
            *((size, 0, 0, 0) for size in kind.size),
            *(premultiplied(str(color)) for color in kind.tints),
        ]
    )


def _born(entries: list[Entry], seed: int, dt: float, relief: Relief | None) -> tuple[Any, Sources]:
    """The quads, and the source of each. How entries are batched makes no difference."""
    sources = np.hstack([entry.sources for entry in entries])
    sizes = np.array([entry.sources.shape[1] for entry in entries])
    counts = np.minimum(Sources(*sources).amount, MOST_PARTICLES).astype(np.intp)
    if (total := counts.sum()) > MOST_BORN:
        counts = counts * MOST_BORN // total
    (entry_of, position), (owners, within) = spread(sizes), spread(counts)
    numbers = np.array([entry.number for entry in entries])[entry_of] << 21 | position
    bits = random_streams.stream(seed, (numbers[owners] << 19 ^ within).astype(np.uint64))
    u, v, seeds = ((bits >> np.uint64(n) & np.uint64(2**21 - 1)) / 2**21 for n in (0, 21, 42))
    of = Sources(*np.repeat(sources, counts, axis=1))
    ago = 1 - (within + 1) / counts[owners]
    spots = (u - 0.5) * of.width + 1j * (v - 0.5) * of.height
    if (of.width < 0).any():
        spots = np.where(of.width < 0, np.sqrt(u) * of.height / 2 * np.exp(2j * np.pi * v), spots)
    starts = np.cumsum(counts) - counts
    for entry, first in zip(entries, np.cumsum(sizes) - sizes, strict=True):
        for at, outline in entry.polygons.items():
            own = slice(starts[first + at], starts[first + at] + counts[first + at])
            known = spots_in(outline)
            spots[own] = known[(u[own] * len(known)).astype(int)]
    spots = spots.real * of.scale + 1j * spots.imag * abs(of.scale)
    spots *= np.exp(1j * np.radians(of.angle))
    tints = of.tint.astype(np.uint32)
    quads = np.zeros((len(ago), 20), np.float32)
    columns = (
        *(of.time - ago * of.seconds, np.floor(seeds * 2**24)),
        *(of.x - ago * of.step_x + spots.real, of.y - ago * of.step_y + spots.imag),
        *(np.radians(of.angle % 360), of.scale),
        *(of.step_x * of.inherit / dt, of.step_y * of.inherit / dt),
        *(~tints & 0xFFFFFF, (~tints >> 24) / 510),
        of.elevation + (relief.surface(of.x + 1j * of.y + spots) if relief else 0),
    )
    for at, values in enumerate(columns, 2):
        quads[:, at] = values
    return quads, of


class _Ring:
    """The quads of one kind at one depth. New ones take the places of the oldest."""

    def __init__(self, kind: Particles, pool: Pool, atlas: Atlas) -> None:
        self.kind, self.pool = kind, pool
        self._picture, _ = pool.span((kind, Mesh), "normal", lambda: _picture(kind, pool, atlas))
        self._header = Mode.PARTICLE, 5 * pool.data(kind, lambda: _style(kind, self._picture))
        self.first = self.capacity = self.next = self.used = self.alive = 0
        self._deaths: deque[tuple[float, int]] = deque()

    @property
    def shown(self) -> int:
        """In a few steps, since each change makes the layer's list again."""
        return min(self.used and 4 << (self.used >> 2).bit_length(), self.capacity)

    def age(self, time: float) -> None:
        while self._deaths and self._deaths[0][0] < time:
            self.alive -= self._deaths.popleft()[1]
        if not self.alive:
            self.next = self.used = 0

    def add(self, quads: Any, time: float) -> None:
        quads = quads[-MOST_PARTICLES:]
        self._deaths.append((time + max(self.kind.life), len(quads)))
        self.alive += len(quads)
        if self.capacity < min(self.alive, MOST_PARTICLES):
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
        capacity = min(max(self.alive * 5 // 4, self.capacity * 2, 16), MOST_PARTICLES)
        quads = np.zeros((capacity, 5, 4), np.float32)
        quads[:, 0, :3] = *self._header, _UNBORN
        old = pool.table.array[self.first * 5 : (self.first + self.used) * 5].reshape(-1, 5, 4)
        quads[: self.used] = np.roll(old, -self.next, axis=0)
        page, _, needs = pool.states[self._picture].tolist()
        figure = Mesh(quads, page, needs=ShaderFeature(needs))
        self.first, self.capacity = pool.span(object(), self.kind.blend, lambda: figure)
        self.next = self.used


@painter
class ParticlePainter(Painter):
    def __init__(self, scene: SceneInstance) -> None:
        super().__init__(scene)
        self.origin, self.births = scene.owner.row, scene.resource(Births)
        self._scene = self.world.scene_variables
        self._generation, self.view = 0, scene.resource(View)
        self.forget()

    def forget(self) -> None:
        self._rings: dict[tuple[float, ...], _Ring] = {}  # by kind, layer and z
        self._seen, self._generation = 0, self._generation + 1

    @property
    def version(self) -> Hashable:
        return self._generation, *(
            (key, ring.first, ring.shown) for key, ring in self._rings.items()
        )

    def repaint(self, pool: Pool, atlas: Atlas) -> None:
        world, log = self.world, self.births.log
        if self._scene is not world.scene_variables:
            self._scene = world.scene_variables
            self.forget()
        for ring in self._rings.values():
            ring.age(world.time - world.dt)
        unseen = list(itertools.takewhile(lambda entry: entry.number > self._seen, reversed(log)))
        self._seen = unseen[0].number if unseen else self._seen
        if fresh := [entry for entry in reversed(unseen) if entry.expiry >= world.time - world.dt]:
            quads, of = _born(fresh, world.seed, world.dt, self.view.relief)
            keys = (of.kind * 1024 + of.layer) + 1j * of.z
            for key in np.unique(keys) if (keys != keys[:1]).any() else keys[:1]:
                ring = self._ring(*divmod(int(key.real), 1024), float(key.imag), pool, atlas)
                ring.add(quads[keys == key], fresh[-1].sources[0, 0])

    def _ring(self, kind: int, layer: int, depth: float, pool: Pool, atlas: Atlas) -> _Ring:
        rings = self._rings
        if (kind, layer, depth) not in rings:
            alike = [key for key in rings if key[:2] == (kind, layer)]
            if idle := next((key for key in alike if not rings[key].alive), None):
                rings[kind, layer, depth] = rings.pop(idle)
            elif len(alike) == _MOST_DEPTHS:
                return rings[min(alike, key=lambda key: abs(key[2] - depth))]
            else:
                rings[kind, layer, depth] = _Ring(self.births.kinds[kind], pool, atlas)
        return rings[kind, layer, depth]

    def items(self, placement: Placement) -> dict[int, Items]:
        found: dict[int, list[tuple[Any, ...]]] = {}
        for (kind, layer, depth), ring in self._rings.items():
            if ring.shown:
                placing = self.origin + UPRIGHT + ring.kind.emissive * EMISSIVE
                entry = placing, ring.first, 0xFFFFFFFF, 0
                item = entry, ring.shown, depth, _LAST + int(kind), self.origin
                found.setdefault(int(layer), []).append(item)
        return {layer: _in_order(items) for layer, items in found.items()}


def _in_order(items: list[tuple[Any, ...]]) -> Items:
    entries, *rest = zip(*sorted(items, key=lambda item: item[2:4]), strict=True)
    return Items(np.array(entries, np.uint32), *map(np.array, rest))
