"""Painters, which turn drawable components into meshes and draw items."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar, TypeVar, get_type_hints

import numpy as np

from engine.errors import Invalid
from engine.render.atlas import Atlas
from engine.render.meshes import Blend, Mesh
from engine.render.placement import Placement
from engine.render.pool import MeshPool
from engine.runtime.scene import SceneInstance
from engine.schema.decorators import attach_spec, require_method, shared_fields
from engine.schema.field_types import Color, Fraction, Pair
from engine.schema.spec import Role, Spec
from engine.world.columns import Rows, copy_at, rows_of
from engine.world.components import ComponentView

EMISSIVE, UPRIGHT = 1 << 31, 1 << 30  # flags in the top bits of an entry's row
ROW_BITS = UPRIGHT - 1
_MOST_ROWS = 4096  # meshed at a time, to bound memory: a key is larger than its entity
P = TypeVar("P", bound=type["Painter"])


@shared_fields
class Drawable:
    """The fields that every drawable component has.

    A plugin's component that extends it has a method `draw(self, canvas: Canvas)`.
    """

    __slots__ = ()
    # Up to two colour fields. The first multiplies all that `draw` draws, except that a second
    # multiplies the strokes of shapes. Changing them needs no call of `draw`.
    tints: ClassVar[tuple[str, ...]] = ()
    opacity: Fraction = 1
    """From 0, invisible, to 1."""
    blend: Blend = "normal"
    """How it mixes with what is behind it. `erase` and `replace` cut through to the background."""
    emissive: bool = False
    """Keeps its own colours, whatever the light."""

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        is_plugins = issubclass(cls, ComponentView) and not cls.__module__.startswith("engine.")
        if is_plugins and Drawable in cls.__bases__:
            require_method(cls, "draw", "self", "canvas")
            hints = get_type_hints(cls, include_extras=True)
            are_colors = all(hints.get(name) == Color for name in cls.tints)
            if not are_colors or len(cls.tints) > 2:
                raise Invalid("'tints' is a tuple that names up to two engine.Color fields.")


@shared_fields
class UprightDrawable(Drawable):
    """The fields of a drawable that can stand up in an isometric view."""

    __slots__ = ()
    upright: bool = True
    """In an isometric view, it faces the camera. False lays it flat on the ground."""


@shared_fields
class AnchoredDrawable(UprightDrawable):
    """The fields of a drawable that can be placed by any of its points."""

    __slots__ = ()
    anchor: Pair = (0.5, 0.5)
    """Which of its points is on the entity, in fractions of its size. `0.5 1` is its foot."""


def has_draw_method(cls: type) -> bool:
    """Whether a component draws itself on a `Canvas`, and has no painter of its own."""
    return issubclass(cls, Drawable) and hasattr(cls, "draw")


def with_opacity(colors: list[Any], opacity: Any) -> list[Any]:
    """Multiplies the alpha of each array of packed colours by the opacities."""
    if opacity.min() == 1:
        return colors
    alphas = [((color >> 24) * opacity + 0.5).astype(np.uint32) for color in colors]
    return [color & 0xFFFFFF | alpha << 24 for color, alpha in zip(colors, alphas, strict=True)]


class EntryField:
    """The columns of `DrawItems.entries`. The shader reads them as its struct Entry."""

    ROW = 0  # of the entity whose transform applies, with the flags EMISSIVE and UPRIGHT
    QUAD = 1  # the mesh's first quad in the pool
    FILL, STROKE = 2, 3  # packed colours
    GROUP = FILL  # for a GROUP quad, the group's index


@dataclass(eq=False)
class DrawItems:
    """What one painter draws on one layer: arrays with an element per mesh, oldest first."""

    entries: Any  # (n, 4); see EntryField
    counts: Any  # of quads
    depths: Any  # each entity's z
    serials: Any  # the order of creation, which decides between equal depths
    rows: Any  # of the entities that own the meshes
    shader_ids: Any = None  # keys of `QuadRenderer.custom_shaders`, with 0 for none

    def take(self, at: Any) -> "DrawItems":
        return DrawItems(*(None if a is None else a.take(at, axis=0) for a in vars(self).values()))

    @staticmethod
    def joined(sources: Sequence["DrawItems"]) -> "DrawItems":
        """Concatenates them, unsorted."""
        *arrays, shader_ids = zip(*(vars(items).values() for items in sources), strict=True)
        if any(ids is not None for ids in shader_ids):
            filled = (
                np.zeros(len(i.rows), int) if i.shader_ids is None else i.shader_ids
                for i in sources
            )
            arrays.append(tuple(filled))
        return DrawItems(*map(np.concatenate, arrays))

    @staticmethod
    def merged(sources: Sequence["DrawItems"]) -> "DrawItems":
        """Concatenates them, and sorts them into drawing order."""
        items = DrawItems.joined(sources) if sources[1:] else sources[0]
        if sources[1:] or (len(items.rows) and items.depths.min() < items.depths.max()):
            return items.take(np.lexsort((items.serials, items.depths)))
        return items


def painter(cls: P) -> P:
    """Registers a Painter. An entity's drawables are drawn in the order of their painters."""
    attach_spec(cls, Spec(Role.DRAWABLE, cls.__name__, cls))
    return cls


class Painter:
    """Draws one kind of thing. Each frame calls `update_view`, `repaint`, and perhaps `items`."""

    draws_first: ClassVar[bool] = False  # it is drawn before its entity's other drawables

    def __init__(self, scene: SceneInstance) -> None:
        self.world = scene.world
        self.uniforms: dict[str, Any] = {}  # extra uniforms for the quad shader

    @property
    def name(self) -> str:
        """What the profiler calls it."""
        return type(self).__name__

    @property
    def version(self) -> Hashable:
        """Changes whenever `items` would return something new."""
        raise NotImplementedError

    def update_view(self, placement: Placement) -> None:
        """A chance to react to the camera, for instance by choosing a level of detail."""

    def invalidate(self) -> None:
        """The mesh pool has been cleared, so every mesh must be added again."""
        raise NotImplementedError

    def repaint(self, pool: MeshPool, atlas: Atlas) -> None:
        """Adds any new or changed meshes to the pool."""
        raise NotImplementedError

    def items(self, placement: Placement) -> dict[int, DrawItems]:
        """What to draw, by layer number."""
        raise NotImplementedError


class EntityPainter(Painter):
    """Draws one mesh for each entity that has a component."""

    component: type
    mesh_fields: tuple[str, ...]  # the component's fields that decide the mesh
    color_fields: tuple[str, ...]  # the fill, and perhaps the stroke

    def __init__(self, scene: SceneInstance) -> None:
        super().__init__(scene)
        self.store = scene.world.store(self.component)
        self._has_blend = issubclass(self.component, Drawable)  # otherwise it has no `blend`
        flags = {"emissive": EMISSIVE, "upright": UPRIGHT}
        self._flags = {name: flag for name, flag in flags.items() if name in self.store.by_name}
        self.stale = self.store.watch(*["blend"] * self._has_blend, *self.mesh_fields)
        self.spans: Any = np.zeros((0, 2), np.uint32)  # by row: the first quad, and the count
        self._repaint_count = 0

    def mesh_keys(self, rows: Rows) -> Iterable[tuple[Any, ...]]:
        """For each row, the arguments of `build_mesh`. Rows with equal keys share a mesh."""
        return zip(*(self.store[f].array[rows].tolist() for f in self.mesh_fields), strict=True)

    def build_mesh(self, atlas: Atlas, *key: Any) -> Mesh:
        raise NotImplementedError

    def invalidate(self) -> None:
        self.stale.update(self.store.group.tolist())

    @property
    def version(self) -> Hashable:
        if not self.store.group.count:
            return None
        fields = "opacity", *self._flags, *self.color_fields
        colors = (self.store[name].version for name in fields)
        return self._repaint_count, self.store.group.version, *colors

    def repaint(self, pool: MeshPool, atlas: Atlas) -> None:
        store, self.pool = self.store, pool
        if not self.stale:
            return
        stale = np.fromiter(self.stale, np.intp, len(self.stale))
        rows = stale[store.has_each(stale)]
        if len(self.spans) < store.capacity:
            self.spans = np.resize(self.spans, (store.capacity, 2))
        for start in range(0, len(rows), _MOST_ROWS):
            self._add_meshes(rows[start : start + _MOST_ROWS], pool, atlas)
        self.stale.clear()
        self._repaint_count += 1

    def _add_meshes(self, rows: Rows, pool: MeshPool, atlas: Atlas) -> None:
        store = self.store
        blends: list[Any] = (
            store["blend"].array[rows].tolist() if self._has_blend else ["normal"] * len(rows)
        )
        keys = list(zip(blends, self.mesh_keys(rows), strict=True))
        if keys.count(keys[0]) == len(keys):  # as after a spawn of many; comparing beats hashing
            del keys[1:]
        spans = {}
        for (blend, key), row in dict(zip(keys, rows.tolist(), strict=False)).items():
            try:
                make = partial(self.build_mesh, atlas, *key)
                spans[blend, key] = pool.add_mesh((self.component, blend, key), blend, make)
            except Invalid as error:
                raise self.world.records[row].located_error(error) from None
        self.spans[rows] = [spans[key] for key in keys] if len(spans) > 1 else spans[keys[0]]

    def items(self, placement: Placement) -> dict[int, DrawItems]:
        group = self.store.group
        if not group.count:
            return {}
        index = group.index
        layers, depths, visible = placement.order(index)
        serials = copy_at(self.world.serials.array, index)
        entries = np.zeros((group.count, 4), np.uint32)
        spans = copy_at(self.spans, index)
        flagged_rows = rows = rows_of(index)
        for name, flag in self._flags.items():
            flags = self.store[name].array
            if flags.any() and (is_set := copy_at(flags, index)).any():
                flagged_rows = flagged_rows | flag if is_set.all() else flagged_rows + is_set * flag
        for at, values in enumerate([flagged_rows, spans[:, 0], *self.colors(index)]):
            entries[:, at] = values
        items = DrawItems(entries, spans[:, 1].copy(), depths, serials, rows)
        if layers.min() == layers.max() and visible.all():
            return {int(layers[0]): items}
        chosen = {n: np.flatnonzero(visible & (layers == n)) for n in range(len(placement.layers))}
        return {number: items.take(at) for number, at in chosen.items() if len(at)}

    def colors(self, rows: Any) -> list[Any]:
        """An array of packed colours for the fill, and perhaps another for the stroke."""
        packed = [copy_at(self.store[name].array, rows) for name in self.color_fields]
        return with_opacity(packed, copy_at(self.store["opacity"].array, rows))
