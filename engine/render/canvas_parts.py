"""What each call on a `Canvas` records. It needs no OpenGL, so picking uses it too.

The `contains` methods take a `Pointer`. Points there are complex numbers, x + yj.
"""

from collections.abc import Callable
from typing import Any, Literal, NamedTuple, get_args

import numpy as np

from engine.geometry.outline import Box, Outline
from engine.render.canvas_inputs import Pixels
from engine.render.meshes import HeaderField, Mesh, Paint, QuadMode, area_quads, box_quads
from engine.render.paints.color_points import blend_color_points, parse_color_points
from engine.render.paints.gradients import css_gradient
from engine.render.pool import MeshPool

Cap = Literal["round", "butt", "square"]
Join = Literal["round", "miter", "bevel"]
LINE_ENDS = tuple(dict.fromkeys((*get_args(Cap), *get_args(Join))))  # as in quads/varyings.glsl
# (heights, is_in_world) -> the point under the mouse at each height, in world or entity space.
Pointer = Callable[[Any, bool], Any]


class VertexField:
    """The twelve floats of a vertex, as quads/vertices.vert reads them."""

    COUNT = 12
    HEIGHT, WIDTH = 2, 3
    POSITION, LAST_MOVE, UV, COLOR = slice(0, 2), slice(4, 6), slice(6, 8), slice(8, 12)


def _from_pointer(vertices: Any, is_in_world: bool, pointer: Pointer) -> Any:
    """Each vertex's position relative to the mouse."""
    x, y, height = np.moveaxis(vertices[..., :3].astype(float), -1, 0)
    return x + 1j * y - pointer(height, is_in_world)


def outline_mesh(outline: Outline, stroke: float, paint: int = -1) -> Mesh:
    """`stroke` is a width. `paint` is the fill's index in the pool, or -1 for a flat colour."""
    if isinstance(outline, Box) and paint == -1:
        return Mesh(box_quads(outline.width, outline.height, outline.radius, stroke))
    quads = area_quads(outline.area, is_stroke=False)
    quads[:, 0, HeaderField.TEXTURE] = paint
    if stroke:
        quads = np.concatenate([quads, area_quads(outline.stroke(stroke), is_stroke=True)])
    return Mesh(quads)


class ShapePart(NamedTuple):
    outline: Outline
    gradient: str | None
    colors: str | None
    corners: Any  # the points that take `colors` in order
    stroke_width: float
    fill: int  # packed colours, which the mesh does not depend on
    stroke: int

    def paint(self) -> Paint | None:
        """What multiplies its fill."""
        if not (self.gradient or self.colors) or (area := self.outline.area).is_empty:
            return None
        if self.colors:
            return blend_color_points(area, *parse_color_points(self.colors, self.corners))
        return css_gradient(self.gradient or "", area.bounds).paint()

    def mesh(self, pool: MeshPool) -> Mesh:
        if (paint := self.paint()) is None:
            return outline_mesh(self.outline, self.stroke_width)
        mesh = outline_mesh(self.outline, self.stroke_width, pool.add_paint(paint))
        return mesh._replace(features=paint.features)

    def contains(self, pointer: Pointer) -> bool:
        import shapely

        point = pointer(0, False)
        return bool(shapely.intersects_xy(self.outline.area, point.real, point.imag))


class LinePart(NamedTuple):
    vertices: Any  # (lines, points, VertexField.COUNT)
    is_in_world: bool
    cap: Cap
    join: Join
    is_closed: bool
    pixels: None = None

    @property
    def mode(self) -> QuadMode:
        return QuadMode.LINE

    @property
    def quad_count(self) -> int:
        """One for each segment. A lone point is a segment of no length."""
        lines, points, _ = self.vertices.shape
        return int(lines * max(points - (not self.is_closed), 1))

    def data(self) -> list[Any]:
        """The header and the vertices, as quads/vertices.vert reads them."""
        header = self.quad_count, self.is_in_world, self.vertices.shape[1], self.is_closed
        ends = LINE_ENDS.index(self.cap), LINE_ENDS.index(self.join), 0, 0
        return [(*header, *ends), self.vertices.ravel()]

    def contains(self, pointer: Pointer) -> bool:
        """Joins and square caps count as round."""
        points = _from_pointer(self.vertices, self.is_in_world, pointer)
        radii = self.vertices[..., VertexField.WIDTH] / 2
        rounded = slice(1, -1) if self.cap == "butt" and not self.is_closed else slice(None)
        along, growth = (np.roll(each, -1, axis=1) - each for each in (points, radii))
        share = -(points * along.conj()).real / (abs(along) ** 2 + 1e-18)
        is_hit = (share > 0) & (share < 1) & (abs(points + along * share) <= radii + growth * share)
        is_hit[:, -1] &= self.is_closed
        return bool(is_hit.any() or (abs(points) <= radii)[:, rounded].any())


class MeshPart(NamedTuple):
    vertices: Any  # (points, VertexField.COUNT)
    is_in_world: bool
    triangles: Any  # (n, 4): three indices, padded to a texel
    pixels: Pixels | None

    @property
    def mode(self) -> QuadMode:
        return QuadMode.TRIANGLE

    @property
    def quad_count(self) -> int:
        return len(self.triangles)

    def data(self) -> list[Any]:
        """The header, the vertices and the triangles, as quads/vertices.vert reads them."""
        header = self.quad_count, self.is_in_world, len(self.vertices), bool(self.pixels)
        return [(*header, 0, 0, 0, 0), self.vertices.ravel(), self.triangles.ravel()]

    def contains(self, pointer: Pointer) -> bool:
        corners = _from_pointer(self.vertices, self.is_in_world, pointer)[self.triangles[:, :3]]
        sides = (corners.conj() * np.roll(corners, 1, axis=1)).imag
        is_inside = (sides >= 0).all(axis=1) | (sides <= 0).all(axis=1)
        return bool((is_inside & sides.any(axis=1)).any())


Part = ShapePart | LinePart | MeshPart
