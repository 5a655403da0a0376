"""The painter of `<drawing>`.

The quads of every morph step stay in the pool. An entity's own mesh is only placeholders, which the
shader replaces with the quads of the step named in a table. Playing only rewrites that table.
"""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import partial
from itertools import compress
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np

from engine.compiler.scene_files import spawnable
from engine.errors import GameError, Invalid
from engine.features.graphics.animation.animation import Animation, resolve_clips
from engine.features.graphics.animation.playback import ClipLibrary, Timelines
from engine.features.graphics.drawings.drawing import Drawing
from engine.features.graphics.drawings.views import (
    EVERYTHING,
    is_near,
    seen_boxes,
)
from engine.render.atlas import Atlas
from engine.render.meshes import (
    Mesh,
    MorphHeader,
    Paint,
    QuadMode,
    RasterPaint,
    ShaderFeature,
    proxy_quads,
)
from engine.render.painters import EntityPainter
from engine.render.placement import Placement
from engine.render.pool import MeshPool
from engine.render.raster_cache import Window, levels_for
from engine.render.textures import DataTexture
from engine.render.view import View
from engine.runtime.scene import SceneInstance
from engine.world.columns import Rows

_MAX_DETAIL = 5  # enough for a zoom of 2,000
_FRAME_LIMIT = 1 << 16  # more frames than any drawing has
_WHOLE_PICTURE = _FRAME_LIMIT - 1  # the frame number of a drawing that is not split into frames


class _MorphCache:
    """The morphs of one file with one set of `MeshOptions`, each put in the pool on first use.

    `level` is that of its rasters, if it has any.
    """

    def __init__(
        self, pool: MeshPool, atlas: Atlas, number: int, path: Path, options: Any, level: int
    ) -> None:
        self.pool, self.atlas, self.number = pool, atlas, number
        self.path, self.options, self.level = path, options, level
        self.windows: dict[Window, None] = {}
        self.has_moves = False
        self._steps: dict[tuple[int, int], Any] = {}
        # What a placeholder mesh needs for any morph so far: quad count, shader features, bounds.
        self.extent: tuple[int, ShaderFeature, tuple[float, ...]] = 0, ShaderFeature(0), (0,) * 4
        self.meshed_extent = self.extent  # the extent that the current placeholders were built for

    def steps(self, start: int, end: int) -> Any:
        """A row for each step between two frames: first quad, quad count, whether it moves."""
        # Deferred, because shapely is slow to load.
        from engine.features.graphics.drawings.steps import MeshOptions, morph_steps, still_steps

        if (start, end) not in self._steps:
            options, frame = MeshOptions(*self.options), None if start == _WHOLE_PICTURE else start
            morph = (
                still_steps(self.path, frame, options)
                if start == end
                else morph_steps(self.path, start, end, options)
            )
            paints = list(map(self._paint, morph.paints))
            paint_indices = np.array([*map(self.pool.add_paint, paints), -1])
            self.has_moves |= start != end
            first = self.pool.add_data(object(), partial(_joined, morph.blocks, paint_indices))
            steps = self._steps[start, end] = np.add(morph.spans, (first, 0, 0))
            count, needs, box = self.extent
            points = np.reshape([box, morph.box], (-1, 2))
            self.extent = (
                max(count, int(steps[:, 1].max())),
                ShaderFeature(
                    needs
                    | ShaderFeature.GRADIENTS * bool(paints)
                    | ShaderFeature.RASTERS * bool(self.windows)
                ),
                (*points.min(axis=0), *points.max(axis=0)),
            )
        return self._steps[start, end]

    def _paint(self, paint: Any) -> Paint | RasterPaint:
        if isinstance(paint, Paint):
            return paint
        window = self.atlas.rasters.window(paint[0], self.level)
        self.windows[window] = None
        return RasterPaint(window.number, paint[1])

    def show_rasters(self, views: Any, share: float, camera: int | None) -> None:
        """`views` are the boxes on the page that are in view, one for each entity.

        `share` is the camera's zoom, as a fraction of the zoom that `level` was chosen for.
        """
        if not len(views := views[is_near(views, np.array(self.extent[2]))]):
            return
        box = np.append(views[:, :2].min(axis=0), views[:, 2:].max(axis=0))
        box = EVERYTHING if self.has_moves else box
        bounds = np.array([window.pyramid.raster.bounds for window in self.windows])
        for window in compress(self.windows, is_near(box, bounds)):
            self.atlas.rasters.show(window, self.level + int(np.log2(share)), box.tolist(), camera)


def _joined(blocks: list[Any], paint_indices: Any) -> Any:
    """Replaces each header's index into the morph's paints with the paint's index in the pool."""
    quads = np.concatenate(blocks)
    quads[..., 0, 3] = paint_indices[quads[..., 0, 3].astype(int)]
    return quads


def _details(zooms: Any, wobbles: Any, has_rasters: Any) -> Any:
    """Three rows: the level of detail, the margin for wobble in px, and the raster level."""
    margin = np.where(wobbles > 0, np.exp2(np.ceil(np.log2(np.maximum(wobbles, 8)))), 0)
    levels = np.minimum(np.log2(np.maximum(zooms, 1)) / 2 + 0.45, _MAX_DETAIL)
    raster_levels = levels_for(zooms) * has_rasters if has_rasters.any() else 0 * margin
    return np.array([levels, margin, raster_levels], int)


def _has_rasters(drawing: Any, is_animated: bool) -> bool:
    from engine.features.graphics.drawings.parts import has_rasters

    return has_rasters(drawing.file.path, is_animated or drawing.frame is not None)


def _page_transform(drawing: Any) -> tuple[float, ...]:
    """The scale and then the offset, each in x and y, that `size` and `anchor` ask for."""
    from engine.features.graphics.drawings.parts import page_size_of

    page = page_size_of(drawing.file.path)
    size = drawing.size or page
    return *np.divide(size, page), *np.subtract(0.5, drawing.anchor) * size


def _frame_number(drawing: Any) -> int:
    if drawing.frame is None:
        return _WHOLE_PICTURE
    return Drawing.frame_set(drawing.file).number(drawing.frame)


class DrawingPainter(EntityPainter):
    component = Drawing
    mesh_fields = ("file", "frame", "size", "anchor", "outline", "wobble_size", "wobble_speed")
    color_fields = ("tint", "silhouette")

    def __init__(self, scene: SceneInstance) -> None:
        super().__init__(scene)
        self.scene, self.animations = scene, scene.world.store(Animation)
        self.animations["clips"].watchers.append(self.stale)
        # These four are indexed by the entity's row.
        self._details: Any = np.zeros((3, 0), int)  # see `_details`
        self._has_rasters: Any = np.zeros(0, bool)
        self._selections: Any = np.zeros((2, 0), int)  # index into `_cache_list`, and frame
        self._transforms: Any = np.zeros((0, 4))  # scale x and y, offset x and y
        self._caches: dict[Any, _MorphCache] = {}
        self._cache_list: list[_MorphCache] = []
        self._prebuilt: set[Any] = set()
        # Field values and zoom of each drawing that rules can spawn. None until listed.
        self._spawns_to_prebuild: list[tuple[Mapping[str, Any], float]] | None = None

    def invalidate(self) -> None:
        super().invalidate()
        self._caches, self._cache_list, self._prebuilt = {}, [], set()
        self._spawns_to_prebuild = None

    def update_view(self, placement: Placement) -> None:
        """Chooses each drawing's level of detail from its size on screen."""
        rows, capacity, self._placement = self.store.group.rows, self.store.capacity, placement
        if self._spawns_to_prebuild is None:
            self._list_spawns(placement)
        if not len(rows):
            return
        if growth := capacity - len(self._transforms):
            self._details = np.pad(self._details, ((0, 0), (0, growth)))
            self._has_rasters = np.pad(self._has_rasters, (0, growth))
            self._selections = np.pad(self._selections, ((0, 0), (0, growth)))
            self._transforms = np.pad(self._transforms, ((0, growth), (0, 0)))
        for row in filter(self.store.has, self.stale):
            with self.world.records[row].locating_errors():
                drawing = self.store.views[row]
                self._transforms[row] = _page_transform(drawing)
                self._has_rasters[row] = _has_rasters(drawing, self.animations.has(row))
        stretches = self._transforms[rows, :2].max(axis=1)
        zooms = placement.magnifications(rows) * placement.pixel_ratio * stretches
        details = _details(zooms, self.store["wobble"].array[rows], self._has_rasters[rows])
        self.stale.update(rows[(details != self._details[:, rows]).any(axis=0)].tolist())
        self._details[:, rows] = details

    def _list_spawns(self, placement: Placement) -> None:
        """Lists the values of each drawing that rules can spawn, with its likely magnification."""
        zooms = {layer.name: placement.zoom_of(layer) for layer in placement.layers}
        self._spawns_to_prebuild = []
        for blueprint in spawnable(self.scene.program, self.scene.name):
            if (values := blueprint.constants).get("drawing.file"):
                zoom = zooms.get(values.get("layer", ""), zooms["main"])
                scale = abs(values.get("scale", 1))
                self._spawns_to_prebuild.append((values, zoom * scale * placement.pixel_ratio))

    def _prebuild(
        self, values: Mapping[str, Any], zoom: float, pool: MeshPool, atlas: Atlas
    ) -> None:
        """Meshes a drawing that has not been spawned yet."""
        fields = self.store.spec.fields.items()
        drawing = SimpleNamespace(**{n: values.get(f"drawing.{n}", f.default) for n, f in fields})
        stretches = np.array(_page_transform(drawing)[:2])
        has_rasters = np.array(_has_rasters(drawing, "animation.clips" in values))
        details = _details(zoom * stretches.max(), np.array(drawing.wobble), has_rasters)
        cache = self._cache_for(drawing, stretches, details, pool, atlas)
        pairs = [(_frame_number(drawing),) * 2]
        if "animation.clips" in values:
            frame_set = Drawing.frame_set(drawing.file)
            pairs = ClipLibrary(
                frame_set, resolve_clips(frame_set, values["animation.clips"])
            ).transitions()
        for pair in pairs:
            cache.steps(*pair)

    def _cache_for(
        self, drawing: Any, stretches: Any, details: Any, pool: MeshPool, atlas: Atlas
    ) -> _MorphCache:
        (detail, margin, level), stretch = details.tolist(), max(stretches.mean(), 1e-6)
        # Round these coarsely, since each distinct value has all the meshes built again.
        outline = drawing.outline and 2 ** (round(np.log2(drawing.outline / stretch) * 6) / 6)
        longest_edge = margin and 2 ** round(np.log2(drawing.wobble_size / 8 / stretch))
        key = drawing.file.path, (outline, longest_edge, detail), level
        if key not in self._caches:
            self._caches[key] = _MorphCache(pool, atlas, len(self._cache_list), *key)
            self._cache_list.append(self._caches[key])
        return self._caches[key]

    def _select_cache(self, row: int, pool: MeshPool, atlas: Atlas) -> None:
        drawing = self.store.views[row]
        cache = self._cache_for(
            drawing, self._transforms[row, :2], self._details[:, row], pool, atlas
        )
        self._selections[:, row] = cache.number, _frame_number(drawing)
        library = self.scene.resource(Timelines).libraries.get(row)
        # Build every morph that the clips can play now, so that none causes a hitch later.
        if library and library not in self._prebuilt:
            self._prebuilt.add(library)
            for pair in library.transitions():
                cache.steps(*pair)

    def mesh_keys(self, rows: Rows) -> Iterable[tuple[Any, ...]]:
        return [
            (
                self._cache_list[self._selections[0, row]].extent,
                *self._transforms[row],
                self._details[1, row],
                *key[-2:],
            )
            for row, key in zip(rows.tolist(), super().mesh_keys(rows), strict=True)
        ]

    def build_mesh(self, atlas: Atlas, *key: Any) -> Mesh:
        (count, needs, box), *transform, margin, wobble_size, wobble_speed = key
        headers = np.tile(MorphHeader(QuadMode.MORPH, 0, wobble_size, wobble_speed), (count, 1))
        headers[:, 1] = range(count)
        corners = np.reshape(box, (2, 2)) * transform[:2] + transform[2:] + [[-margin], [margin]]
        return Mesh(proxy_quads(headers, corners), features=needs)

    def colors(self, rows: Any) -> list[Any]:
        """`opacity` fades only the tint. The silhouette's alpha is its strength, and stays."""
        return [super().colors(rows)[0], self.store["silhouette"].array[rows]]

    def repaint(self, pool: MeshPool, atlas: Atlas) -> None:
        while self._spawns_to_prebuild:
            with suppress(GameError, Invalid):  # it is reported if it is ever spawned
                self._prebuild(*self._spawns_to_prebuild.pop(), pool, atlas)
        if len(rows := self.store.group.rows):
            self.scene.resource(Timelines).refresh()
            for row in filter(self.store.has, self.stale):
                with self.world.records[row].locating_errors():
                    self._select_cache(row, pool, atlas)
            if not self.uniforms:
                self.uniforms["steps"] = DataTexture(pool.context, np.float32)
            self._upload_steps(rows, self.uniforms["steps"])
            if len(with_rasters := rows[self._has_rasters[rows]]):
                for view in self._placement.views:
                    self._show_rasters(with_rasters, view)
        super().repaint(pool, atlas)

    def _show_rasters(self, rows: Rows, view: View) -> None:
        placement = self._placement
        is_shown, shares = placement.shown_in(view, rows)
        rows, shares = rows[is_shown], shares[is_shown]
        scales, offsets = np.maximum(self._transforms[rows, :2], 1e-9), self._transforms[rows, 2:]
        views = (
            seen_boxes(placement, view, rows, self.scene.size) - np.tile(offsets, 2)
        ) / np.tile(scales, 2)
        if placement.view.projection != "flat":  # it may stand up, or be raised
            views[:] = EVERYTHING
        numbers = self._selections[0, rows]
        for number in set(numbers.tolist()):
            if (cache := self._cache_list[number]).windows:
                at = numbers == number
                cache.show_rasters(views[at], shares[at].max(), view.camera)

    def _upload_steps(self, rows: Rows, table: DataTexture) -> None:
        """Writes each entity's current step to the `steps` table, as morph.glsl describes."""
        numbers, frames = self._selections[:, rows]
        key_frames = np.array([frames, frames, 0.0 * frames])  # frame, next frame, progress
        if (is_animated := self.animations.has_each(rows)).any():
            timelines = self.scene.resource(Timelines)
            key_frames[:, is_animated] = timelines.key_frames(rows[is_animated])
        start, end = key_frames[:2].astype(int)
        # Pack cache, start and end in one integer, to look each distinct morph up only once.
        packed = (numbers * _FRAME_LIMIT + start) * _FRAME_LIMIT + end
        morph_ids, inverse = np.unique(packed, return_inverse=True)
        steps = []
        for number, pair in (divmod(morph_id, _FRAME_LIMIT**2) for morph_id in morph_ids.tolist()):
            cache = self._cache_list[number]
            steps.append(cache.steps(*divmod(pair, _FRAME_LIMIT)))
            if cache.extent != cache.meshed_extent:
                cache.meshed_extent = cache.extent
                self.stale.update(rows[numbers == number].tolist())
        counts = np.array(list(map(len, steps)))
        step_index, progress = np.divmod(key_frames[2] * counts[inverse], 1)
        current = (np.cumsum(counts) - counts)[inverse] + step_index.astype(int)
        first, count, is_moving = np.concatenate(steps)[current].T
        table.reserve(2 * len(self.world.records))
        wobble = self.store["wobble"].array[rows]
        table.array[2 * rows] = np.transpose([first, count, progress * is_moving, wobble])
        table.array[2 * rows + 1] = self._transforms[rows]
        table.upload(2 * rows.min(), 2 * rows.max() + 2)
