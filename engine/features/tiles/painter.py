"""Draws the tiles that are in view, with an entry in the draw list for each.

The mesh pool holds nothing for a square. An entry names the proxy for its tile's picture, and has
its square's steps in place of a stroke colour.
"""

import math
from collections import defaultdict
from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from engine.features.graphics.effects.custom import Shader
from engine.features.graphics.masking import Mask
from engine.features.terrain.cells import Bounds
from engine.features.tiles.layers import TileLayer, TileLayers
from engine.features.tiles.pictures import Look, Looks, TileStyle
from engine.features.tiles.solids import local_box
from engine.geometry.pose import Pose
from engine.render.atlas import Atlas
from engine.render.painters import EMISSIVE, DrawItems, EntryField, Painter, with_opacity
from engine.render.placement import Placement
from engine.render.pool import MeshPool
from engine.render.view import View
from engine.runtime.scene import SceneInstance
from engine.world.entities import pose_of

_WINDOW_MULTIPLE = 4  # squares; a moving camera changes the list only this often
_MOST_SQUARES = 2**21  # drawn of one layer, round the middle of a view that takes in more
_MIPMAPS_BELOW = 0.82  # pixels to a texel, as in quads/image.vert
Window = tuple[slice, slice]  # rows and columns


@dataclass(eq=False)
class _ShownLayer:
    """What is drawn of one layer."""

    layer: TileLayer
    made: Looks
    poses: tuple[Pose, ...] = ()  # now, and a tick ago
    windows: list[Window] = field(default_factory=list)  # those of the views
    listed: object = None  # what the rest were made from
    steps: Any = None  # for each tile in drawing order: packed as the shader reads it
    picks: Any = None  # for each tile: an index into `looks` and `proxies`
    looks: list[Look] = field(default_factory=list)
    proxies: list[int] = field(default_factory=list)  # of the current frames
    animated: list[int] = field(default_factory=list)  # the indices of the looks with frames

    def _tiles_in(self, window: Window) -> tuple[Any, Any, Any]:
        """The row and column of each tile, and the key of its look."""
        grid = self.layer.grid
        numbers = grid.array[window]
        rows, columns = at = numbers.nonzero()
        keys = numbers[at].astype(np.uint64) << 32 | grid.numbering.shown(grid.array, *window)[at]
        return rows + window[0].start, columns + window[1].start, keys

    def list_tiles(self, order: str, pool: MeshPool, atlas: Atlas) -> None:
        squares, found = self.layer.squares, list(map(self._tiles_in, self.windows))
        rows, columns, keys = found[0]
        if found[1:]:  # each tile once, in the order of the array
            rows, columns, keys = map(np.concatenate, zip(*found, strict=True))
            _, at = np.unique(rows * squares.shape[1] + columns, return_index=True)
            rows, columns, keys = rows[at], columns[at], keys[at]
        across, down = squares.steps(columns + squares.first[0], rows + squares.first[1])
        steps = across - squares.step_bounds[0] | (down - squares.step_bounds[1]) << 16
        distinct, picks = np.unique(keys, return_inverse=True)
        looks = [self.made.get(key, pool, atlas) for key in distinct.tolist()]
        is_known = np.array([each is not None for each in looks], bool)
        drawn = is_known[picks].nonzero()[0]
        if squares.orientation != "orthogonal":
            drawn = drawn[steps[drawn].argsort()]
        elif order != "right-down":
            ranks = -across if "left" in order else across, -down if "up" in order else down
            drawn = drawn[np.lexsort([each[drawn] for each in ranks])]
        self.steps, self.picks = steps[drawn], (is_known.cumsum() - 1)[picks[drawn]]
        self.looks = list(filter(None, looks))
        self.proxies = [each.proxies[0] for each in self.looks]
        self.animated = [at for at, each in enumerate(self.looks) if each.proxies[1:]]

    def ys(self, steps: Any) -> Any:
        """What tiles are sorted by: the foot of a rectangle, or the middle of any other square."""
        squares, pose = self.layer.squares, self.poses[0]
        x = ((steps & 0xFFFF) + squares.step_bounds[0]) * squares.step[0] + squares.width / 2
        y = ((steps >> 16) + squares.step_bounds[1]) * squares.step[1]
        foot = squares.height if squares.orientation == "orthogonal" else squares.height / 2
        return pose.y + pose.apply(x, y + foot)[1]


class TilePainter(Painter):
    draws_first = True

    def __init__(self, scene: SceneInstance) -> None:
        super().__init__(scene)
        self.scene, self.layers = scene, scene.resource(TileLayers)
        self.store = self.layers.store
        self._shown: dict[TileLayer, _ShownLayer] = {}
        self._version = 0
        self._can_hide = False  # tiles can be left out where those of another layer cover them

    @property
    def version(self) -> Hashable:
        colors = (self.store[name].version for name in ("tint", "opacity", "emissive"))
        return self._version, self._can_hide, *colors

    def invalidate(self) -> None:
        self._shown, self._version = {}, self._version + 1

    def update_view(self, placement: Placement) -> None:
        before, self._shown = self._shown, {}
        for layer in self.layers.in_order():
            tiles, rows = self.store.views[layer.record.row], np.array([layer.record.row])
            (number,), _, (is_visible,) = placement.order(rows)
            views = placement.views_showing(placement.layers[number])
            if not (is_visible and views):
                continue
            zoom = (placement.magnifications(rows) * placement.pixel_ratios(rows)).item()
            if views[1:]:  # the smallest view decides whether there are mipmaps
                zoom *= min(placement.shown_in(view, rows)[1].item() for view in views)
            detail = 2.0 ** math.floor(math.log2(min(max(zoom / _MIPMAPS_BELOW, 1e-3), 16)))
            style = TileStyle(
                layer.squares, layer.grid.numbering, tiles.smooth, tiles.blend, detail
            )
            if (shown := before.get(layer)) is None or shown.made.style != style:
                shown = _ShownLayer(layer, Looks(style))
            poses = pose_of(layer.record), pose_of(layer.record, 1)
            shown.poses, self._version = poses, self._version + (poses != shown.poses)
            windows = []
            for view in views:
                box = self._view_box(placement, view, number, rows)
                boxes = [local_box(box, pose, shown.made.overhang) for pose in poses]
                sides = np.nan_to_num(boxes).clip(-1e12, 1e12)
                both = *sides[:, :2].min(axis=0).tolist(), *sides[:, 2:].max(axis=0).tolist()
                windows.append(_limited(*layer.squares.window(both, _WINDOW_MULTIPLE)))
            shown.windows = _outermost(windows)
            self._shown[layer] = shown
        self._version += before.keys() != self._shown.keys()
        has_holes = any(self.world.rows_with(each).count for each in (Mask, Shader))
        self._can_hide = placement.view.projection == "flat" and not has_holes

    def _view_box(self, placement: Placement, view: View, number: int, rows: Any) -> Bounds:
        layer = placement.layers[number]
        height = 0.0
        if view.shows_height(layer):
            height = placement.stacking.heights(rows, view.height_field).item()
        box = view.visible_bounds(layer, self.scene.size, height).tolist()
        for axis, period in enumerate(layer.repeat):
            if period:
                box[axis::2] = -period / 2, period * 1.5
        return box[0], box[1], box[2], box[3]

    def repaint(self, pool: MeshPool, atlas: Atlas) -> None:
        for layer, shown in self._shown.items():
            order = self.store["render_order"].cells[layer.record.row]
            if (listed := (shown.windows, layer.grid.version, order)) != shown.listed:
                with layer.record.locating_errors():
                    shown.list_tiles(order, pool, atlas)
                shown.listed, self._version = listed, self._version + 1
            for at in shown.animated:
                if (proxy := shown.looks[at].proxy_at(self.scene.time)) != shown.proxies[at]:
                    shown.proxies[at], self._version = proxy, self._version + 1

    def items(self, placement: Placement) -> dict[int, DrawItems]:
        if not (shown := [each for each in self._shown.values() if each.looks]):
            return {}
        store, rows = self.store, np.array([each.layer.record.row for each in shown])
        (numbers, depths, _), serials = placement.order(rows), self.world.serials.array[rows]
        [tints] = with_opacity([store["tint"].array[rows]], store["opacity"].array[rows])
        flagged_rows = rows + EMISSIVE * store["emissive"].array[rows]
        by_layer: dict[int, list[DrawItems]] = defaultdict(list)
        covered: dict[Hashable, Any] = {}  # for layers whose squares coincide: the hidden ones
        for at in np.lexsort((serials, depths))[::-1].tolist():  # from the front
            each, number = shown[at], int(numbers[at])
            steps, picks, sorts_by_y = each.steps, each.picks, placement.layers[number].sort == "y"
            if self._can_hide and not sorts_by_y:
                key = number, each.layer.squares, each.poses
                if (hidden := covered.get(key)) is not None:
                    is_inside = np.array([look.is_inside for look in each.looks])[picks]
                    is_seen = ~(is_inside & np.isin(steps, hidden, kind="sort"))
                    steps, picks = steps[is_seen], picks[is_seen]
                if tints[at] >> 24 == 255 and each.made.style.blend == "normal":
                    covers = steps[np.array([look.is_cover for look in each.looks])[picks]]
                    covered[key] = covers if hidden is None else np.append(hidden, covers)
            entries = np.empty((len(steps), 4), np.uint32)
            entries[:, EntryField.ROW], entries[:, EntryField.FILL] = flagged_rows[at], tints[at]
            entries[:, EntryField.QUAD] = np.take(each.proxies, picks)
            entries[:, EntryField.STEPS] = steps
            alike = np.uint32(1), depths[at], serials[at], rows[at]
            items = DrawItems(entries, *(np.full(len(steps), value) for value in alike))
            items.ys = each.ys(steps) if sorts_by_y else None
            by_layer[number].insert(0, items)
        return {number: _joined(sources) for number, sources in by_layer.items()}


def _joined(sources: list[DrawItems]) -> DrawItems:
    items = DrawItems.joined(sources)
    if sources[0].ys is not None:
        items.ys = np.concatenate([each.ys for each in sources])
    return items


def _outermost(windows: list[Window]) -> list[Window]:
    """Leaves out any that is inside another, so that moving within a minimap changes no list."""

    def holds(outer: Window, inner: Window) -> bool:
        return all(
            a.start <= b.start and b.stop <= a.stop for a, b in zip(outer, inner, strict=True)
        )

    kept: list[Window] = []
    for window in windows:
        if not any(holds(each, window) for each in kept):
            kept = [*(each for each in kept if not holds(window, each)), window]
    return kept


def _limited(rows: slice, columns: slice) -> tuple[slice, slice]:
    height, width = rows.stop - rows.start, columns.stop - columns.start
    if height * width <= _MOST_SQUARES:
        return rows, columns
    share = (1 - (_MOST_SQUARES / (height * width)) ** 0.5) / 2
    down, across = int(height * share), int(width * share)
    return (
        slice(rows.start + down, rows.stop - down),
        slice(columns.start + across, columns.stop - across),
    )
