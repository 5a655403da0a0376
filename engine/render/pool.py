"""The mesh pool: one table on the GPU that holds the quads of every mesh."""

from collections.abc import Callable, Hashable
from functools import lru_cache
from typing import Any

import numpy as np

from engine.geometry.boxes import run_indices
from engine.render.meshes import (
    BLENDS,
    QUAD_TEXELS,
    Blend,
    BoxHeader,
    HeaderField,
    Mesh,
    Paint,
    PolygonHeader,
    QuadMode,
    RasterPaint,
    ShaderFeature,
)
from engine.render.textures import DataTexture
from engine.render.vertex_table import VertexTable

_MOST_SPARE_QUADS = 200_000
_MODE_FEATURES: dict[float, ShaderFeature] = {
    QuadMode.GROUP: ShaderFeature.GROUPS,
    QuadMode.FRAMED: ShaderFeature.IMAGES | ShaderFeature.FRAMES,
    QuadMode.MORPH: ShaderFeature.POLYGONS | ShaderFeature.MORPHS,
    QuadMode.PARTICLE: ShaderFeature.PARTICLES,
    QuadMode.FACE: ShaderFeature.POLYGONS | ShaderFeature.FACES,
    QuadMode.LINE: ShaderFeature.LINES,
    QuadMode.TRIANGLE: ShaderFeature.TRIANGLES,
    QuadMode.TILE: ShaderFeature.TILES,
}


@lru_cache(maxsize=1024)
def _header_features(*header: float) -> int:
    """The shader features that a quad with this header uses."""
    mode = header[HeaderField.MODE] // 1
    if mode == QuadMode.BOX:
        box = BoxHeader(*header)
        return int(
            ShaderFeature.BOXES
            | ShaderFeature.CORNERS * (box.corner_radius > 0)
            | ShaderFeature.STROKES * (box.stroke_width > 0)
        )
    if mode in (QuadMode.SOLID, QuadMode.FRINGE, QuadMode.MAPPED):
        has_image = PolygonHeader(*header).texture >= 0
        return int(ShaderFeature.POLYGONS | ShaderFeature.IMAGES * has_image)
    return int(_MODE_FEATURES.get(mode, ShaderFeature.IMAGES))


def _grown(array: Any, length: int) -> Any:
    """A longer copy. The new part is not written, so it takes no memory until it is used."""
    grown = np.zeros((length, *array.shape[1:]), array.dtype)
    grown[: len(array)] = array
    return grown


class StateField:
    """The columns of `MeshPool.states`: what decides whether two quads can share a draw call."""

    PAGE, BLEND, FEATURES = range(3)


class MeshPool:
    """The quads of every mesh in use, with a mesh stored once for each key. It only grows."""

    def __init__(self, context: Any) -> None:
        self.context = context
        self.table = DataTexture(context, np.float32)
        self.vertices = VertexTable(context)  # what LINE and TRIANGLE quads stand for
        self.size = 0
        self.states: Any = np.zeros((0, 3), np.int32)  # by quad; see StateField
        self.starts_page: Any = np.zeros(0, bool)  # by quad: the quad before has another page
        self._spans: dict[Hashable, tuple[int, int]] = {}
        self._uploaded_size = 0

    def add_mesh(self, key: Hashable, blend: Blend, make: Callable[[], Mesh]) -> tuple[int, int]:
        """Stores a mesh, unless its key is known. Returns its first quad, and how many to draw."""
        if key not in self._spans:
            quads, pages, draw_count, features, is_opaque = make()
            start, self.size = self.size, self.size + len(quads)
            if self.size > len(self.states):
                self._reserve(self.size * 2)
            self.table.used = self.size * QUAD_TEXELS
            self.table.array[start * QUAD_TEXELS : self.size * QUAD_TEXELS] = quads.reshape(-1, 4)
            if len(quads):  # all the quads of a mesh use the same shader features
                blend_index = BLENDS.index("opaque" if is_opaque and blend == "normal" else blend)
                all_features = _header_features(*quads[0, 0].tolist()) | int(features)
                page = pages if isinstance(pages, int) else None
                self.states[start : self.size] = page or 0, blend_index, all_features
                if page is None:
                    quad_pages = self.states[start : self.size, StateField.PAGE]
                    quad_pages[:] = pages
                    self.starts_page[start + 1 : self.size] = quad_pages[1:] != quad_pages[:-1]
            self._spans[key] = start, len(quads) if draw_count is None else draw_count
        return self._spans[key]

    def _reserve(self, count: int) -> None:
        if count > len(self.states):
            self.table.reserve(count * QUAD_TEXELS)
            self.states = _grown(self.states, count)
            self.starts_page = _grown(self.starts_page, count)

    def add_data(self, key: Hashable, make: Callable[[], Any]) -> int:
        """Stores texels for the shader to read, padded to whole quads. Returns the first quad."""

        def padded() -> Mesh:
            texels = make().reshape(-1, 4)
            if padding := -len(texels) % QUAD_TEXELS:
                texels = np.pad(texels, ((0, padding), (0, 0)))
            return Mesh(texels.reshape(-1, QUAD_TEXELS, 4))

        return self.add_mesh(key, "normal", padded)[0]

    def add_paint(self, paint: Paint | RasterPaint) -> int:
        """Stores a gradient. Returns the code for the `texture` of a polygon's header."""
        # As quads/gradient.vert reads it.
        if isinstance(paint, RasterPaint):
            grid: tuple[float, ...] = paint.window, -1, 0, 0
        else:
            colors = paint.colors
            first_texel = self.add_data((Paint, colors.tobytes()), lambda: colors) * QUAD_TEXELS
            grid = first_texel, colors.shape[1], len(colors), paint.focus
        record = np.vstack([grid, np.pad(paint.matrix, ((0, 0), (0, 1)))])
        # -1 is NO_TEXTURE and images count up from 0, so gradients count down from -2.
        return -2 - self.add_data((Paint, record.tobytes()), lambda: record)

    def rewrite(self, first: int, quads: Any) -> None:
        """Overwrites stored quads in place. Their page, blend and features stay as they were."""
        start, stop = first * QUAD_TEXELS, (first + len(quads)) * QUAD_TEXELS
        self.table.array[start:stop] = quads.reshape(-1, 4)
        self.table.upload(start, stop)

    def bounds(self, firsts: Any, counts: Any) -> Any:
        """The left, top, right and bottom of meshes, given their first quads and counts above 0."""
        firsts, at, inverse = np.unique(firsts, return_index=True, return_inverse=True)
        mesh_indices, quad_offsets = run_indices(counts[at].astype(np.intp))
        all_quads = self.table.array[: self.size * QUAD_TEXELS].reshape(-1, QUAD_TEXELS, 4)
        quads = all_quads[firsts[mesh_indices] + quad_offsets]
        points, header = quads[:, 1:, :2], quads[:, :1, None]
        # A box's corner holds two signs and the half size, and not a point.
        box_corners = points * (quads[:, 1:, 2:] + header[..., HeaderField.STROKE_WIDTH] / 2)
        points = np.where(header[..., HeaderField.MODE] == QuadMode.BOX, box_corners, points)
        starts = np.flatnonzero(quad_offsets == 0)
        low, high = np.minimum.reduceat(points.min(1), starts), points.max(1)
        return np.hstack([low, np.maximum.reduceat(high, starts)])[inverse].T

    def upload(self) -> None:
        if not self._uploaded_size:  # growing a large pool in play would stall a frame
            self._reserve(self.size + min(self.size + 1000, _MOST_SPARE_QUADS))
        self.vertices.upload()
        if self._uploaded_size < self.size:
            self.table.upload(self._uploaded_size * QUAD_TEXELS, self.size * QUAD_TEXELS)
            self._uploaded_size = self.size
