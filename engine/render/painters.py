"""Painters, which turn drawable components into meshes and draw items."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, ClassVar, NamedTuple, TypeVar, get_type_hints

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
from engine.world.columns import Column, Index, Rows, copy_at, distinct_rows, rows_of
from engine.world.components import ComponentView

EMISSIVE, UPRIGHT = 1 << 31, 1 << 30  # flags in the top bits of an entry's row
ROW_BITS = UPRIGHT - 1
_MOST_ROWS = 4096  # meshed at a time, to bound the memory that their mesh keys take
FEWEST_TO_PATCH = 1000  # entities or quads; with fewer, draw lists are quicker to make afresh
FEWEST_TO_GROUP = 16  # rows; with fewer, finding those that are alike saves nothing
_ARRAYS = ("entries", "counts", "depths", "serials", "rows")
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
    if not np.count_nonzero(opacity != 1):
        return colors
    alphas = [((color >> 24) * opacity + 0.5).astype(np.uint32) for color in colors]
    return [color & 0xFFFFFF | alpha << 24 for color, alpha in zip(colors, alphas, strict=True)]


def is_few(changed: int, total: int) -> bool:
    """Whether it is quicker to apply this many changes than to start again."""
    return changed <= total // 4


class EntryField:
    """The columns of `DrawItems.entries`. The shader reads them as its struct Entry."""

    ROW = 0  # of the entity whose transform applies, with the flags EMISSIVE and UPRIGHT
    QUAD = 1  # the mesh's first quad in the pool
    FILL, STROKE = 2, 3  # packed colours
    GROUP = FILL  # for a GROUP quad, the group's index
    STEPS = STROKE  # for a TILE quad, where its square is


class ItemChange(NamedTuple):
    """How a painter's items on a layer differ from those of the frame before."""

    before: "DrawItems"
    gone_depths: Any  # with an element for each entity whose items have gone
    gone_serials: Any
    added: "DrawItems | None"  # in any order


@dataclass(eq=False)
class DrawItems:
    """What one painter draws on one layer: arrays with an element per mesh, oldest first."""

    entries: Any  # (n, 4); see EntryField
    counts: Any  # of quads
    depths: Any  # each entity's z
    serials: Any  # the order of creation, which decides between equal depths
    rows: Any  # of the entities that own the meshes
    shader_ids: Any = None  # keys of `QuadRenderer.custom_shaders`, with 0 for none
    # For tiles on a layer that is sorted by y: the world y of each. `take` and `joined` drop it.
    ys: Any = None
    change: ItemChange | None = field(default=None, init=False, repr=False)
    make: Callable[[], "DrawItems"] | None = field(default=None, init=False, repr=False)

    @staticmethod
    def deferred(make: Callable[[], "DrawItems"], change: ItemChange) -> "DrawItems":
        """Items whose arrays are made only if they are read. A draw list needs only the change."""
        items = object.__new__(DrawItems)
        items.make, items.change = make, change
        change.before.change = None  # or each frame's items would keep all the earlier ones alive
        return items

    def __getattr__(self, name: str) -> Any:
        if name not in _ARRAYS or not self.make:
            raise AttributeError(name)
        vars(self).update(zip(_ARRAYS, self.make().arrays(), strict=False), make=None)
        return getattr(self, name)

    def arrays(self) -> tuple[Any, ...]:
        return self.entries, self.counts, self.depths, self.serials, self.rows, self.shader_ids

    def take(self, at: Any) -> "DrawItems":
        return DrawItems(*[None if a is None else a.take(at, axis=0) for a in self.arrays()])

    @staticmethod
    def joined(sources: Sequence["DrawItems"]) -> "DrawItems":
        """Concatenates them, unsorted."""
        if len(sources) == 1:
            return sources[0]
        *arrays, shader_ids = zip(*(items.arrays() for items in sources), strict=True)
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
        items = DrawItems.joined(sources)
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
        self.repainted: list[Rows] = []  # the rows that were stale; `ItemCache` takes them
        # The other columns that its items depend on.
        self.entry_columns = [
            self.store[name]
            for name in ("opacity", *self._flags, *self.color_fields)
            if name in self.store.by_name
        ]
        # If `mesh_keys` reads only columns, list them here. Equal rows then need only one key.
        self.key_columns: list[Column] = []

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
        colors = [column.version for column in self.entry_columns]
        return self._repaint_count, self.store.group.version, *colors

    def repaint(self, pool: MeshPool, atlas: Atlas) -> None:
        store, self.pool = self.store, pool
        if not self.stale:
            return
        stale = self._stale_rows()
        rows = stale[store.has_each(stale)]
        for start in range(0, len(rows), _MOST_ROWS):
            self._add_meshes(rows[start : start + _MOST_ROWS], pool, atlas)
        self.stale.clear()
        self._repaint_count += 1

    def _stale_rows(self) -> Rows:
        """Also notes that they are being repainted, and makes room for their spans."""
        stale = np.fromiter(self.stale, np.intp, len(self.stale))
        self.repainted.append(stale)
        if len(self.spans) < self.store.capacity:
            self.spans = np.resize(self.spans, (self.store.capacity, 2))
        return stale

    def _add_meshes(self, rows: Rows, pool: MeshPool, atlas: Atlas) -> None:
        if self.key_columns and len(rows) >= FEWEST_TO_GROUP:
            samples, alike = distinct_rows(self.key_columns, rows)
            self._add_each_mesh(samples, pool, atlas)
            self.spans[rows] = self.spans[samples].take(alike, axis=0)
        else:
            self._add_each_mesh(rows, pool, atlas)

    def _add_each_mesh(self, rows: Rows, pool: MeshPool, atlas: Atlas) -> None:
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
        return self.items_at(placement, group.index) if group.count else {}

    def items_at(self, placement: Placement, index: Index) -> dict[int, DrawItems]:
        """`items`, for some of the rows that have the component."""
        layers, depths, visible = placement.order(index)
        serials = copy_at(self.world.serials.array, index)
        entries = np.zeros((len(serials), 4), np.uint32)
        spans = copy_at(self.spans, index)
        flagged_rows = rows = rows_of(index)
        for name, flag in self._flags.items():
            is_set = copy_at(self.store[name].array, index)
            if set_count := np.count_nonzero(is_set):
                flagged_rows = flagged_rows + (flag if set_count == len(rows) else is_set * flag)
        for at, values in enumerate([flagged_rows, spans[:, 0], *self.colors(index)]):
            entries[:, at] = values
        items = DrawItems(entries, spans[:, 1].copy(), depths, serials, rows)
        if np.count_nonzero(visible & (layers == layers[0])) == len(rows):
            return {int(layers[0]): items}
        used = np.bincount(layers[visible]).nonzero()[0].tolist()
        return {n: items.take((visible & (layers == n)).nonzero()[0]) for n in used}

    def colors(self, rows: Any) -> list[Any]:
        """An array of packed colours for the fill, and perhaps another for the stroke."""
        packed = [copy_at(self.store[name].array, rows) for name in self.color_fields]
        return with_opacity(packed, copy_at(self.store["opacity"].array, rows))
