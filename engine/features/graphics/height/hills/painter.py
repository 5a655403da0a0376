"""Draws the squares of a landscape that are in view, once for each material that shows on them."""

from collections.abc import Hashable
from functools import partial
from typing import Any

import numpy as np

from engine.compiler.elements import Layer
from engine.features.graphics.height.faces import WHITE, color_of, face_quads, texture_of
from engine.features.graphics.height.landscape import Hills, Landscape
from engine.features.graphics.materials import DEFAULT_MATERIAL, Material
from engine.geometry.noise import noise
from engine.render.atlas import Atlas
from engine.render.meshes import CORNERS, FaceMapping, HeaderField, Mesh, ShaderFeature
from engine.render.painters import DrawItems, EntryField, Painter
from engine.render.placement import Placement
from engine.render.pool import MeshPool
from engine.render.view import View
from engine.runtime.scene import SceneInstance
from engine.schema.easing import smoothstep

_PATCH_SIDE = 8  # squares along the side of a patch, the unit of meshing and culling
_OPAQUE_DEPTH = 14  # the depth of water, in pixels, that hides the bottom
_HORIZON = 30_000  # pixels of open sea drawn around the landscape


def _ramp(values: Any, width: float) -> Any:
    """Rises smoothly from 0 to 1 over `width`, and is a half at 0."""
    return smoothstep(values / width + 0.5)


def _squares(grid: Any, patch: tuple[int, int]) -> Any:
    """A grid's values at the four corners of each square in a patch."""
    i, j = (number * _PATCH_SIDE for number in patch)
    part = grid[j : j + _PATCH_SIDE + 1, i : i + _PATCH_SIDE + 1]
    return np.stack([part[:-1, :-1], part[:-1, 1:], part[1:, 1:], part[1:, :-1]], -1).reshape(-1, 4)


def _corners(points: Any, z: Any) -> Any:
    return np.stack(np.broadcast_arrays(points.real, points.imag, z), axis=-1)


def _tinted(quads: Any, color: int) -> Any:
    """Sets the quads' tint from a packed colour."""
    quads[:, 0, HeaderField.MODE] += (255 - (color >> 24)) / 510
    quads[:, 0, HeaderField.TINT] = ~color & 0xFFFFFF
    return quads


class LandscapePainter(Painter):
    def __init__(self, scene: SceneInstance) -> None:
        super().__init__(scene)
        # The meshes are in world coordinates, so they use the scene's own identity transform.
        self.size, self.scene_row = scene.size, scene.owner.row
        self.store, self.materials = scene.world.store(Landscape), scene.declared(Material)
        self._mesh_key: Any = None  # all that decides the meshes, or None with no landscape
        self._invalidations = 0
        self._patches: list[tuple[int, int]] = []  # the column and row of each that is in view
        self._spans: list[tuple[int, int]] = []

    @property
    def version(self) -> Hashable:
        return self._mesh_key, self._invalidations, tuple(self._spans)

    def invalidate(self) -> None:
        self._invalidations += 1  # the same spans may now be on other atlas pages

    def update_view(self, placement: Placement) -> None:
        hills, self._patches = placement.view.height_field, []
        if isinstance(hills, Hills):
            self._row = self.store.group.rows[-1:]  # the newest landscape's, as an array
            fields = [column.cells[self._row[0]] for column in self.store.columns[:-1]]
            self._mesh_key, self._hills = (hills.corner, *fields), hills
            layer = placement.layers[placement.order(self._row)[0][0]]
            seen = (self._in_view(view, layer, hills) for view in placement.views_showing(layer))
            self._patches = sorted(set().union(*seen))
            self._landscape = self.store.views[self._row[0]]
        else:
            self._mesh_key = None

    def _in_view(self, view: View, layer: Layer, hills: Hills) -> list[tuple[int, int]]:
        box = view.visible_bounds(layer, self.size, hills.tallest).reshape(2, 2)
        # The range of patches that the view's bounding box touches.
        patch_size = hills.cell_size * _PATCH_SIDE
        low, high = (box - (hills.corner.real, hills.corner.imag)) // patch_size
        last = (hills.counts - 1) // _PATCH_SIDE
        low = np.clip(low, 0, last + 1).astype(int)
        high = np.clip(high, low - 1, last)  # the landscape may be far out of view
        i, j = np.mgrid[low[0] : int(high[0]) + 1, low[1] : int(high[1]) + 1].reshape(2, -1)
        # Then one by one: a rotated view covers far less than its bounding box.
        in_patches = np.transpose([i, j])[:, None] + CORNERS * 1.2 - 0.1  # with a margin
        corners = (in_patches * hills.cell_size * _PATCH_SIDE) @ (1, 1j) + hills.corner
        area = view.area(self.size)
        pixels = np.array([view.project(layer, self.size, corners, z) for z in (0, hills.tallest)])
        pixels -= area.corner
        is_visible = np.ones(len(i), bool)
        for coordinates, side in zip((pixels.real, pixels.imag), area.size, strict=True):
            is_visible &= (coordinates.max(axis=(0, 2)) > 0) & (coordinates.min(axis=(0, 2)) < side)
        return list(zip(i[is_visible].tolist(), j[is_visible].tolist(), strict=True))

    def repaint(self, pool: MeshPool, atlas: Atlas) -> None:
        self._spans = []
        for patch in self._patches:
            make = partial(self._land_mesh, patch, pool, atlas)
            self._spans.append(pool.add_mesh((self._mesh_key, patch), "normal", make))
        if self._mesh_key and self._hills.shape.sea:
            for area in [*self._patches, None]:
                make = partial(self._water_mesh, area)
                self._spans.append(pool.add_mesh((self._mesh_key, area, "sea"), "normal", make))

    def _land_mesh(self, patch: tuple[int, int], pool: MeshPool, atlas: Atlas) -> Mesh:
        hills, landscape = self._hills, self._landscape
        points, heights, gradients, slopes = (
            _squares(grid, patch)
            for grid in (hills.points, hills.heights, hills.gradients, hills.slopes)
        )
        noise_points = np.array([points.real, points.imag]) / (2.5 * landscape.cell)
        jitter = 3 * noise(noise_points, landscape.seed)  # roughens the borders between materials
        lowness = _ramp(landscape.low_height - heights + jitter, 8)
        steepness = _ramp(slopes - landscape.steep_angle + jitter, 10)
        coats = [  # from the bottom up: a material, its opacity at each corner, and its mapping
            (landscape.material or "", np.ones_like(heights), FaceMapping.TOP),
            (landscape.low, lowness, FaceMapping.TOP),
            (landscape.steep, steepness, FaceMapping.PROJECTED),
        ]
        normals, corners = -gradients / np.hypot(abs(gradients), 1), _corners(points, heights)
        # Goes from the top coat down, skipping squares that deep water or a higher coat hides.
        is_uncovered = (heights > landscape.sea - _OPAQUE_DEPTH).any(axis=1) | (not landscape.sea)
        meshes: list[Any] = []
        pages: list[int] = []
        features = ShaderFeature(0)
        for name, opacity, mapping in (coat for coat in reversed(coats) if coat[0] is not None):
            material, at = (
                self.materials.get(name, DEFAULT_MATERIAL),
                is_uncovered & opacity.any(axis=1),
            )
            quads = face_quads(corners[at], normals[at], mapping, opacity[at])
            quads = _tinted(quads, color_of(material))
            quads[:, 0, HeaderField.TEXTURE], page = texture_of(material, pool, atlas)
            features |= ShaderFeature.IMAGES if material.texture else 0
            meshes, pages = [quads, *meshes], [page] * len(quads) + pages
            is_uncovered &= (opacity < 1).any(axis=1)
        return Mesh(np.concatenate(meshes), pages, features=features, is_opaque=True)

    def _water_mesh(self, patch: tuple[int, int] | None) -> Mesh:
        """The water over a patch; or with None, the open sea around the landscape."""
        hills, color = self._hills, self.store["sea_fill"].cells[self._row[0]]
        if patch:
            points = _squares(hills.points, patch)
            depths = hills.shape.sea - _squares(hills.heights, patch)
            points, depths = points[depths.max(axis=1) > 0], depths[depths.max(axis=1) > 0]
        else:
            inner = hills.points[[0, 0, -1, -1], [0, -1, -1, 0]]
            outer = inner + (CORNERS * 2 - 1) @ (1, 1j) * _HORIZON
            points = np.transpose([inner, outer, np.roll(outer, -1), np.roll(inner, -1)])
            depths = np.full((4, 4), _OPAQUE_DEPTH)
        opacity = np.clip(0.35 + 0.65 * depths / min(_OPAQUE_DEPTH, hills.shape.sea), 0, 1)
        quads = face_quads(_corners(points, hills.shape.sea), 0 * points, FaceMapping.TOP, opacity)
        return Mesh(_tinted(quads, color))

    def items(self, placement: Placement) -> dict[int, DrawItems]:
        spans = np.array([span for span in self._spans if span[1]], np.uint32).reshape(-1, 2)
        if not len(spans):
            return {}
        rows = np.repeat(self._row, len(spans))
        layers, depths, visible = placement.order(rows)
        entries = np.tile(np.array([self.scene_row, 0, WHITE, 0], np.uint32), (len(spans), 1))
        entries[:, EntryField.QUAD] = spans[:, 0]
        serials = self.world.serials.array[rows]
        return {int(layers[0]): DrawItems(entries, spans[:, 1] * visible, depths, serials, rows)}
