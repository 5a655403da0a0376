"""Draws the squares of a landscape that are in view, once for each material that shows on them."""

from collections.abc import Hashable
from functools import partial
from typing import Any

import numpy as np

from engine.features.graphics.height.faces import WHITE, color_of, face_quads, texture_of
from engine.features.graphics.height.landscape import Hills, Landscape
from engine.features.graphics.materials import PLAIN, Material
from engine.geometry.noise import noise
from engine.render.atlas import Atlas
from engine.render.meshes import CORNERS, Draping, HeaderField, Mesh, ShaderFeature
from engine.render.painters import EntryField, Items, Painter, painter
from engine.render.placement import Placement
from engine.render.pool import Pool
from engine.runtime.scene import SceneInstance
from engine.schema.easing import smoothstep

_PATCH = 8  # squares along the side of a patch, the unit of meshing and culling
_DEEP = 14  # the depth of water, in pixels, that hides the bottom
_HORIZON = 30_000  # pixels of open sea drawn around the landscape


def _ramp(values: Any, width: float) -> Any:
    """Rises smoothly from 0 to 1 over `width`, and is a half at 0."""
    return smoothstep(values / width + 0.5)


def _squares(grid: Any, patch: tuple[int, int]) -> Any:
    """A grid's values at the four corners of each square in a patch."""
    i, j = (number * _PATCH for number in patch)
    part = grid[j : j + _PATCH + 1, i : i + _PATCH + 1]
    return np.stack([part[:-1, :-1], part[:-1, 1:], part[1:, 1:], part[1:, :-1]], -1).reshape(-1, 4)


def _corners(points: Any, z: Any) -> Any:
    return np.stack(np.broadcast_arrays(points.real, points.imag, z), axis=-1)


def _colored(quads: Any, color: int) -> Any:
    """Sets the quads' tint from a packed colour."""
    quads[:, 0, HeaderField.MODE] += (255 - (color >> 24)) / 510
    quads[:, 0, HeaderField.TINT] = ~color & 0xFFFFFF
    return quads


@painter
class LandscapePainter(Painter):
    def __init__(self, scene: SceneInstance) -> None:
        super().__init__(scene)
        # The meshes are in world coordinates, so they use the scene's own identity transform.
        self.size, self.origin = scene.size, scene.owner.row
        self.store, self.materials = scene.world.store(Landscape), scene.declared(Material)
        self._look: Any = None  # all that decides the meshes, or None with no landscape
        self._clearings = 0
        self._patches: list[tuple[int, int]] = []  # the column and row of each that is in view
        self._spans: list[tuple[int, int]] = []

    @property
    def version(self) -> Hashable:
        return self._look, self._clearings, tuple(self._spans)

    def forget(self) -> None:
        self._clearings += 1  # the same spans may now be on other atlas pages

    def look(self, placement: Placement) -> None:
        hills, self._patches = placement.view.relief, []
        if isinstance(hills, Hills):
            self._row = self.store.group.rows[-1:]
            fields = [column.cells[self._row[0]] for column in self.store.columns[:-1]]
            self._look, self._hills = (hills.corner, *fields), hills
            layer = placement.layers[placement.order(self._row)[0][0]]
            box = placement.view.reach(layer, self.size, hills.tallest).reshape(2, 2)
            low, high = (box - (hills.corner.real, hills.corner.imag)) // (hills.step * _PATCH)
            last = (hills.counts - 1) // _PATCH
            low = np.clip(low, 0, last + 1).astype(int)
            high = np.clip(high, low - 1, last)  # it may be far out of view
            i, j = np.mgrid[low[0] : int(high[0]) + 1, low[1] : int(high[1]) + 1].reshape(2, -1)
            self._patches = self._in_view(
                i, j, hills, partial(placement.view.project, layer, self.size)
            )
            self._landscape = self.store.views[self._row[0]]
        else:
            self._look = None

    def _in_view(self, i: Any, j: Any, hills: Hills, project: Any) -> list[tuple[int, int]]:
        """Culls the patches one by one, since a rotated view covers far less than its bounding
        box."""
        corners = (np.transpose([i, j])[:, None] + CORNERS * 1.2 - 0.1) * hills.step * _PATCH
        seen = np.array([project(corners @ (1, 1j) + hills.corner, z) for z in (0, hills.tallest)])
        shows = np.ones(len(i), bool)
        for part, side in zip((seen.real, seen.imag), self.size, strict=True):
            shows &= (part.max(axis=(0, 2)) > 0) & (part.min(axis=(0, 2)) < side)
        return list(zip(i[shows].tolist(), j[shows].tolist(), strict=True))

    def repaint(self, pool: Pool, atlas: Atlas) -> None:
        self._spans = []
        for patch in self._patches:
            self._spans.append(
                pool.span((self._look, patch), "normal", partial(self._land, patch, pool, atlas))
            )
        if self._look and self._hills.form.sea:
            for wet in [*self._patches, None]:
                self._spans.append(
                    pool.span((self._look, wet, "sea"), "normal", partial(self._water, wet))
                )

    def _land(self, patch: tuple[int, int], pool: Pool, atlas: Atlas) -> Mesh:
        hills, own = self._hills, self._landscape
        points, heights, gradients, slopes = (
            _squares(grid, patch)
            for grid in (hills.points, hills.heights, hills.gradients, hills.slopes)
        )
        ragged = noise(np.array([points.real, points.imag]) / (2.5 * own.cell), own.seed)
        # From the bottom up: each material, its alpha at each corner, and its mapping.
        coats = [
            (own.material or "", np.ones_like(heights), Draping.TOP),
            (own.low, _ramp(own.low_height - heights + 3 * ragged, 8), Draping.TOP),
            (own.steep, _ramp(slopes - own.steep_angle + 3 * ragged, 10), Draping.PROJECTED),
        ]
        tilts, corners = -gradients / np.hypot(abs(gradients), 1), _corners(points, heights)
        # Goes from the top coat down, skipping squares that deep water or a higher coat hides.
        is_bare = (heights > own.sea - _DEEP).any(axis=1) | (not own.sea)
        made: list[Any] = []
        pages: list[int] = []
        needs = ShaderFeature(0)
        for name, shown, mapping in (coat for coat in reversed(coats) if coat[0] is not None):
            material, at = self.materials.get(name, PLAIN), is_bare & shown.any(axis=1)
            quads = _colored(
                face_quads(corners[at], tilts[at], mapping, shown[at]), color_of(material)
            )
            quads[:, 0, HeaderField.TEXTURE], page = texture_of(material, pool, atlas)
            needs |= ShaderFeature.IMAGES if material.texture else 0
            made, pages = [quads, *made], [page] * len(quads) + pages
            is_bare &= (shown < 1).any(axis=1)
        return Mesh(np.concatenate(made), pages, needs=needs, is_solid=True)

    def _water(self, patch: tuple[int, int] | None) -> Mesh:
        """The water over a patch; or with None, the open sea around the landscape."""
        hills, color = self._hills, self.store["sea_fill"].cells[self._row[0]]
        if patch:
            points = _squares(hills.points, patch)
            depths = hills.form.sea - _squares(hills.heights, patch)
            points, depths = points[depths.max(axis=1) > 0], depths[depths.max(axis=1) > 0]
        else:
            inner = hills.points[[0, 0, -1, -1], [0, -1, -1, 0]]
            outer = inner + (CORNERS * 2 - 1) @ (1, 1j) * _HORIZON
            points = np.transpose([inner, outer, np.roll(outer, -1), np.roll(inner, -1)])
            depths = np.full((4, 4), _DEEP)
        shown = np.clip(0.35 + 0.65 * depths / min(_DEEP, hills.form.sea), 0, 1)
        quads = face_quads(_corners(points, hills.form.sea), 0 * points, Draping.TOP, shown)
        return Mesh(_colored(quads, color))

    def items(self, placement: Placement) -> dict[int, Items]:
        spans = np.array([span for span in self._spans if span[1]], np.uint32).reshape(-1, 2)
        if not len(spans):
            return {}
        rows = np.repeat(self._row, len(spans))
        layers, depths, visible = placement.order(rows)
        entries = np.tile(np.array([self.origin, 0, WHITE, 0], np.uint32), (len(spans), 1))
        entries[:, EntryField.QUAD] = spans[:, 0]
        serials = self.world.serials.array[rows]
        return {int(layers[0]): Items(entries, spans[:, 1] * visible, depths, serials, rows)}
