"""The drawing order on a `<layer sort="y">`. Picking uses it too, without OpenGL.

An entity and its descendants are a *family*, which is sorted as one by the z and then the y of its
*head*. A child that names a layer, and a piece on a grid, heads a family of its own.
"""

from typing import TYPE_CHECKING, Any

import numpy as np

from engine.features.gameplay.grids import Grid
from engine.geometry.boxes import stable_order
from engine.render.on_demand import on_demand
from engine.render.painters import ROW_BITS, DrawItems, EntryField
from engine.render.passes import Pass
from engine.render.stacking import Stacking
from engine.runtime.scene import SceneInstance
from engine.schema.spec import Role
from engine.world.columns import NO_ROWS, Rows
from engine.world.hierarchy import ancestors, positions_of

if TYPE_CHECKING:
    from engine.render.renderer import Renderer

_FIRST_RANK = 2**40  # above any serial, so that terrain lies beneath the entities of its z


class YOrder:
    def __init__(self, scene: SceneInstance) -> None:
        self.world, self.stacking = scene.world, scene.resource(Stacking)
        self._sorts_by_y = np.array([layer.sort == "y" for layer in self.stacking.layers])
        self._rows = self._heads = NO_ROWS  # of the entities on such layers, family by family
        self._head_depths: Any = None
        self._structure: object = None
        self._poses: object = None
        # By row: what takes the place of z, and of the serial. They are replaced, never changed.
        self._keys: tuple[Any, Any] = None, None
        self.ys: Any = None  # the heads' y, in order of rank

    def by_row(self) -> tuple[Any, Any]:
        """Each row's depth and rank. Only those of entities on layers sorted by y mean anything."""
        world = self.world
        watched = world.transform.group, world.parents, world.store(Grid).group, self.stacking
        if (structure := [each.version for each in watched]) != self._structure:
            self._find_families()
            self._structure, self._poses, self._keys = structure, None, (None, None)
        if (poses := [column.version for column in world.pose_columns]) != self._poses:
            self._poses, count = poses, len(world.records)
            ys = positions_of(world, self._heads)[1]
            self.ys = ys[order := stable_order(ys)]
            depths, ranks = np.zeros(count), np.zeros(count, np.int64)
            ranks[self._rows[order]] = (
                _FIRST_RANK + 1 + 2 * np.arange(len(order))
            )  # tiles go between
            if not np.array_equal(ranks, self._keys[1]):
                depths[self._rows] = self._head_depths
                self._keys = depths, ranks
        return self._keys

    def keys(self, rows: Rows) -> tuple[Any, Any]:
        """The depths and then the serials by which entities are drawn within their layers."""
        layers, depths, _ = self.stacking.order(rows)
        serials = self.world.serials.array[rows]
        if not (is_sorted := self._sorts_by_y[layers]).any():
            return depths, serials
        head_depths, ranks = (keys[rows] for keys in self.by_row())
        return np.where(is_sorted, head_depths, depths), np.where(is_sorted, ranks, serials)

    def _find_families(self) -> None:
        world, serials = self.world, self.world.serials.array
        rows = world.transform.group.rows
        layers, depths, _ = self.stacking.order(world.transform.group.index)
        is_sorted = self._sorts_by_y[layers]
        depth_by_row = np.empty(len(world.records))
        depth_by_row[rows] = depths
        rows = heads = rows[is_sorted]
        if levels := ancestors(world, rows):
            heads, is_found = rows.copy(), np.zeros(len(rows), bool)
            for nested, parents in levels:
                names_layer = world.columns["layer"].array[heads[nested]].astype(bool)
                is_found[nested] |= names_layer | world.store(Grid).has_each(parents)
                heads[nested] = np.where(is_found[nested], heads[nested], parents)
            order = np.lexsort((depth_by_row[rows], serials[heads]))  # `rows` were oldest first
            rows, heads = rows[order], heads[order]
        self._rows, self._heads, self._head_depths = rows, heads, depth_by_row[heads]


class YSorting(Pass):
    """Joins each such layer's items into one sorted source, with `YOrder`'s keys."""

    def __init__(self, scene: SceneInstance, renderer: "Renderer") -> None:
        super().__init__(scene, renderer)
        self._order = scene.resource(YOrder)
        self._last: dict[int, tuple[list[DrawItems], Any, DrawItems]] = {}  # by layer

    def arrange(self, layers: list[list[DrawItems]]) -> list[list[DrawItems]]:
        placement, layers = self.renderer.placement, list(layers)
        for number, (layer, sources) in enumerate(zip(placement.layers, layers, strict=True)):
            if sources and layer.sort == "y" and not placement.view.shows_height(layer):
                keys, last = self._order.by_row(), self._last.get(number)
                # Passing a row of tiles changes the order, though it changes no entity's rank.
                version = self._order.ys if any(each.ys is not None for each in sources) else keys
                if not (last and last[0] == sources and last[1] is version):
                    last = sources, version, self._sorted(sources, *keys)
                self._last[number], layers[number] = last, [last[2]]
        return layers

    def _sorted(self, sources: list[DrawItems], depths: Any, ranks: Any) -> DrawItems:
        items = DrawItems.joined(sources)
        # Terrain and particles are placed by the scene, and keep their own order.
        is_entity = items.entries[:, EntryField.ROW] & ROW_BITS != self.scene.owner.row
        depths = np.where(is_entity, depths[items.rows], items.depths)
        ranks = np.where(is_entity, ranks[items.rows], items.serials)
        keyed = DrawItems(items.entries, items.counts, depths, ranks, items.rows, items.shader_ids)
        if all(each.ys is None for each in sources):
            order = stable_order(ranks)
            return keyed.take(order[depths[order].argsort(kind="stable")])
        ys = np.concatenate(
            [np.full(len(e.rows), np.inf) if e.ys is None else e.ys for e in sources]
        )
        is_tile = np.isfinite(ys)
        ranks[is_tile] = _FIRST_RANK + 2 * self._order.ys.searchsorted(ys[is_tile])
        return keyed.take(np.lexsort((ys, ranks, depths)))


@on_demand(
    Role.PASS, also=lambda scene, _: any(e.sort == "y" for e in scene.resource(Stacking).layers)
)
def y_sorting() -> type:
    return YSorting
