"""Draws the tiles that are in view, with an entry in the draw list for each.

The mesh pool holds nothing for a square. It has each picture once, and a TILE proxy for each way
in which a layer shows it. An entry names a proxy, and has its square's steps in place of a stroke.
"""

from bisect import bisect_right
from collections.abc import Hashable
from dataclasses import dataclass, field
from functools import partial
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np

from engine.assets.images import Frame
from engine.features.graphics.sprites.images import MAPS, AtlasImage, map_paths
from engine.features.terrain.cells import Bounds
from engine.features.tiles.layers import TileLayer, TileLayers
from engine.features.tiles.numbering import place_picture
from engine.features.tiles.solids import local_box
from engine.features.tiles.tiles import NUMBER_BITS
from engine.features.tiles.tileset import Tileset
from engine.render.atlas import Atlas
from engine.render.meshes import Mesh, QuadMode, proxy_quads
from engine.render.painters import EMISSIVE, DrawItems, EntryField, Painter, with_opacity
from engine.render.placement import Placement
from engine.render.pool import MeshPool, StateField
from engine.runtime.scene import SceneInstance
from engine.schema.colors import pack_color
from engine.world.entities import pose_of

_WINDOW_MULTIPLE = 4  # squares; a moving camera changes the list only this often
_MOST_SQUARES = 2**21  # drawn of one layer, round the middle of a view that takes in more


class _Animation(NamedTuple):
    """The proxy for each frame of a tile, and when each ends. A still tile has one frame."""

    proxies: list[int]
    ends: list[float]

    def at(self, time: float) -> int:
        if not self.ends[-1]:
            return self.proxies[0]
        return self.proxies[bisect_right(self.ends, (time + 1e-9) % self.ends[-1])]


@dataclass
class _ShownLayer:
    """What is drawn of one layer. A *look* is a square's number, and the number shown for it."""

    style: Hashable  # what its proxies depend on
    overhang: float
    window: tuple[slice, slice] = (slice(0, 0), slice(0, 0))
    listed: object = None  # what `steps` and `picks` were made from
    steps: Any = None  # for each tile in drawing order: packed as the shader reads it
    picks: Any = None  # for each tile: an index into `proxies`
    proxies: list[int] = field(default_factory=list)
    animated: list[tuple[int, _Animation]] = field(default_factory=list)  # by that index
    by_look: dict[int, _Animation | None] = field(default_factory=dict)


class TilePainter(Painter):
    draws_first = True

    def __init__(self, scene: SceneInstance) -> None:
        super().__init__(scene)
        self.scene, self.layers = scene, scene.resource(TileLayers)
        self.store = self.layers.store
        self._shown: dict[TileLayer, _ShownLayer] = {}
        self._version = 0

    @property
    def version(self) -> Hashable:
        return self._version, *(self.store[n].version for n in ("tint", "opacity", "emissive"))

    def invalidate(self) -> None:
        self._shown, self._version = {}, self._version + 1

    def update_view(self, placement: Placement) -> None:
        before, self._shown = self._shown, {}
        for layer in self.layers.in_order():
            tiles, rows = self.store.views[layer.record.row], np.array([layer.record.row])
            (number,), _, (is_visible,) = placement.order(rows)
            if not is_visible:
                continue
            style = layer.squares, layer.grid.numbering, tiles.smooth, tiles.blend
            if (shown := before.get(layer)) is None or shown.style != style:
                sets = layer.grid.numbering.sets
                shown = _ShownLayer(style, max(each.overhang(layer.squares) for _, each in sets))
            box = self._view_box(placement, number, rows)
            boxes = [local_box(box, pose_of(layer.record, at), shown.overhang) for at in (0, 1)]
            sides = np.nan_to_num(boxes).clip(-1e12, 1e12)
            both = *sides[:, :2].min(axis=0).tolist(), *sides[:, 2:].max(axis=0).tolist()
            shown.window = _limited(*layer.squares.window(both, _WINDOW_MULTIPLE))
            self._shown[layer] = shown
        self._version += before.keys() != self._shown.keys()

    def _view_box(self, placement: Placement, number: int, rows: Any) -> Bounds:
        view, layer = placement.view, placement.layers[number]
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
            if (listed := (shown.window, layer.grid.version, order)) != shown.listed:
                with layer.record.locating_errors():
                    self._list_tiles(layer, shown, order, pool, atlas)
                shown.listed, self._version = listed, self._version + 1
            for at, animation in shown.animated:
                if (proxy := animation.at(self.scene.time)) != shown.proxies[at]:
                    shown.proxies[at], self._version = proxy, self._version + 1

    def _list_tiles(
        self, layer: TileLayer, shown: _ShownLayer, order: str, pool: MeshPool, atlas: Atlas
    ) -> None:
        squares, window = layer.squares, shown.window
        numbers = layer.grid.array[window]
        rows, columns = at = numbers.nonzero()
        looks = numbers[at].astype(np.uint64) << 32
        looks |= layer.grid.numbering.shown(layer.grid.array, *window)[at]
        across, down = squares.steps(
            columns + (window[1].start + squares.first[0]),
            rows + (window[0].start + squares.first[1]),
        )
        steps = across - squares.step_bounds[0] | (down - squares.step_bounds[1]) << 16
        distinct, picks = np.unique(looks, return_inverse=True)
        for look in distinct.tolist():
            if look not in shown.by_look:
                shown.by_look[look] = self._animation(layer, look, pool, atlas)
        animations = [shown.by_look[look] for look in distinct.tolist()]
        drawn = np.array([each is not None for each in animations], bool)[picks].nonzero()[0]
        if squares.orientation != "orthogonal":
            drawn = drawn[steps[drawn].argsort()]
        elif order != "right-down":
            keys = -across if "left" in order else across, -down if "up" in order else down
            drawn = drawn[np.lexsort([key[drawn] for key in keys])]
        shown.steps, shown.picks = steps[drawn], picks[drawn]
        shown.proxies = [each.proxies[0] if each else 0 for each in animations]
        shown.animated = [(n, each) for n, each in enumerate(animations) if each and each.ends[1:]]

    def _animation(
        self, layer: TileLayer, look: int, pool: MeshPool, atlas: Atlas
    ) -> _Animation | None:
        number, shown = divmod(look, 1 << 32)
        if (found := layer.grid.numbering.find(number)) is None:
            return None
        shown_id = found.id + (shown & NUMBER_BITS) - (number & NUMBER_BITS)
        frames, durations = found.tileset.animation(shown_id, found.id)
        proxies = [
            self._proxy(layer, found.tileset, frame, shown & ~NUMBER_BITS, pool, atlas)
            for frame in frames or [shown_id]
        ]
        return _Animation(proxies, list(accumulate(durations or [0])))

    def _proxy(
        self,
        layer: TileLayer,
        tileset: Tileset,
        tile: int,
        flips: int,
        pool: MeshPool,
        atlas: Atlas,
    ) -> int:
        tiles, squares = self.store.views[layer.record.row], layer.squares
        path, region = tileset.picture(tile)
        scale, matrix, centre = place_picture(tileset, np.array(region[2:]), flips, squares)
        is_from_sheet = tileset.image and path == tileset.image.path
        maps = map_paths(getattr(tileset, name) for name in MAPS) if is_from_sheet else ()
        swaps = (pack_color(str(tileset.transparent)), 0) if tileset.transparent else ()
        image = AtlasImage(path, (Frame(region, region[2:]),), maps, swaps=swaps)
        settings = *scale.tolist(), tiles.smooth
        picture, _ = pool.add_mesh(
            (image, *settings), "normal", partial(image.figure, atlas, *settings)
        )

        def make() -> Mesh:
            """As quads/tile.vert reads it."""
            bounds = np.array(squares.bounds(self._shown[layer].overhang))
            quads = proxy_quads([(QuadMode.TILE, picture, *squares.step)], bounds)
            quads[0, 1:, 2:] = *matrix.T, centre, squares.step_bounds[:2]
            return Mesh(quads, int(pool.states[picture, StateField.PAGE]))

        key = picture, flips, squares, tileset.name, self._shown[layer].overhang, tiles.blend
        return pool.add_mesh(key, tiles.blend, make)[0]

    def items(self, placement: Placement) -> dict[int, DrawItems]:
        by_layer: dict[int, list[DrawItems]] = {}
        for layer, shown in self._shown.items():
            if count := len(shown.steps):
                rows, store = np.array([layer.record.row]), self.store
                (number,), depths, _ = placement.order(rows)
                entries = np.empty((count, 4), np.uint32)
                entries[:, EntryField.ROW] = rows + EMISSIVE * store["emissive"].array[rows]
                entries[:, EntryField.QUAD] = np.take(shown.proxies, shown.picks)
                entries[:, EntryField.FILL] = with_opacity(
                    [store["tint"].array[rows]], store["opacity"].array[rows]
                )[0]
                entries[:, EntryField.STEPS] = shown.steps
                each = np.ones(1, np.uint32), depths, self.world.serials.array[rows], rows
                items = DrawItems(entries, *(array.repeat(count) for array in each))
                by_layer.setdefault(int(number), []).append(items)
        return {number: DrawItems.joined(sources) for number, sources in by_layer.items()}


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
