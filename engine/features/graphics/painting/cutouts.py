"""Turns meshes and a `Canvas`'s parts into small images, without OpenGL.

`density` is pixels to a unit of the entity. Colours are premultiplied, and run from 0 to 1.
"""

import math
from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import partial
from itertools import groupby, pairwise
from typing import Any, NamedTuple

import numpy as np
from PIL import Image, ImageDraw

from engine.assets.images import premultiplied_image, read_image
from engine.geometry.outline import triangles
from engine.render.atlas import Atlas, AtlasPosition, Planes
from engine.render.canvas_inputs import Pixels
from engine.render.canvas_parts import LinePart, MeshPart, VertexField
from engine.render.meshes import HeaderField, Mesh, Paint, QuadMode, ShaderFeature

WHITE = 0xFFFFFFFF
_MOST_SAMPLES = 2048  # along the side of one picture; a larger one is drawn coarser


class Cutout(NamedTuple):
    """An image, and where it lies on its entity."""

    image: Image.Image  # in mode RGBa
    box: tuple[float, ...]  # left, top, right and bottom; it may be mirrored
    is_smooth: bool
    color: int = WHITE  # packed; it multiplies the image
    is_stroke: bool = False  # it takes its component's second colour, and not the first
    keeps_color: bool = False  # it takes only the alpha of its component's colour
    is_in_world: bool = False

    @classmethod
    def of(cls, pixels: Any, box: Sequence[float], is_smooth: bool) -> "Cutout":
        image = Image.frombytes("RGBa", pixels.shape[1::-1], pixels.astype(np.uint8).tobytes())
        return cls(image, tuple(box), is_smooth)


def unpacked(color: int) -> Any:
    rgba = np.frombuffer(int(color).to_bytes(4, "little"), np.uint8) / np.float32(255)
    rgba[:3] *= rgba[3]
    return rgba


def _header_tint(tint: float, mode: float) -> int:
    """A packed colour, from what `packed_tints` put in a quad's header."""
    return 0xFFFFFF - int(tint) | round((1 - mode % 1 * 2) * 255) << 24


class MemoryAtlas(Atlas):
    """Keeps each image as an array, on a page of its own."""

    def __init__(self) -> None:
        super().__init__(None)

    def get(
        self, key: Hashable, make: Callable[[], tuple[Planes, Any]]
    ) -> tuple[AtlasPosition, Any]:
        if key not in self._packed:
            planes, details = make()
            self._packed[key] = AtlasPosition(len(self.pages), 0, 0), details
            self.pages.append(dict(planes))
        return self._packed[key]  # type: ignore[no-any-return]


def image_cutouts(mesh: Mesh, atlas: Atlas, density: float, shown: float = -1) -> Iterator[Cutout]:
    """One for each quad of a sprite or a text. `shown` is a text's."""
    pages = np.broadcast_to(mesh.pages, len(mesh.quads))
    for at in range(len(mesh.quads) if mesh.draw_count is None else mesh.draw_count):
        quad = at
        if mesh.quads[at, 0, HeaderField.MODE] // 1 == QuadMode.FRAMED:  # a piece of a panel
            quad += 1 + int(mesh.quads[at, 0, -1])
        mode, texels_per_unit, last_level, flags = mesh.quads[quad, 0]
        style: dict[str, Any] = {}
        if mesh.features & ShaderFeature.RICH_TEXT:  # as in quads/glyph.vert
            if 0 <= shown < flags // 4:
                continue
            code = mesh.quads[quad, 0, 2]
            style = {"is_stroke": code < 0, "keeps_color": code > 0}
            style["color"] = _header_tint(code - 1, mode) if code > 0 else WHITE
        elif mode // 1 != QuadMode.GLYPH:  # as in quads/image.vert
            quad += int(min(max(math.log2(texels_per_unit / density) + 0.3, 0), last_level))
        first, opposite = mesh.quads[quad, [1, 3]]
        (left, top), (right, bottom) = np.rint([first[2:], opposite[2:]]).astype(int)
        pixels = atlas.pages[pages[at]]["colors"][top:bottom, left:right]
        if pixels.size:
            box, is_smooth = (*first[:2], *opposite[:2]), mode // 1 != QuadMode.PIXELS
            yield Cutout.of(pixels, box, is_smooth)._replace(**style)


class Picture:
    """Pixels that cover some points, on which to fill triangles."""

    def __init__(self, points: Any, density: float, is_smooth: bool) -> None:
        points = points.reshape(-1, 2)
        low, high = points.min(axis=0), points.max(axis=0)
        side = max((high - low).max(), 1e-9)
        self._density, self._is_smooth = min(density, _MOST_SAMPLES / side), is_smooth
        self._samples = int(min(max(_MOST_SAMPLES / (side * self._density), 1), 4))
        self._corner = np.floor(low * self._density) - 1  # a clear border, for edges to fade into
        width, height = (np.ceil(high * self._density) + 1 - self._corner).astype(int).clip(1)
        self.pixels = np.zeros((height, width, 4), np.float32)

    def _window(self, corners: Any) -> tuple[Any, Any, Any]:
        """The corners in pixels from a window that holds them; its corner; and its pixels."""
        corners = corners * self._density - self._corner
        flat = corners.reshape(-1, 2)
        x, y = corner = np.floor(flat.min(axis=0)).astype(int).clip(0)
        right, bottom = np.ceil(flat.max(axis=0)).astype(int)
        return corners - corner, corner, self.pixels[y:bottom, x:right]

    def _centres(self, corner: Any, window: Any) -> Any:
        """The entity's x and y at each pixel of a window."""
        steps = np.stack(np.meshgrid(*map(np.arange, window.shape[1::-1])), axis=-1)
        return (steps + corner + self._corner + 0.5) / self._density

    def fill(self, corners: Any, color: Any, shade: Callable[[Any], Any] | None = None) -> None:
        """Lays triangles over the picture. `shade` gives colours at points, to multiply by."""
        if not len(corners):
            return
        corners, corner, window = self._window(corners)
        if not window.size:
            return
        samples = self._samples
        mask = Image.new("L", (window.shape[1] * samples, window.shape[0] * samples))
        draw = ImageDraw.Draw(mask)
        # Pillow fills the samples on both ends, so a far edge must fall short of the next one.
        flat = corners.reshape(-1, 2) * samples
        low, span = flat.min(axis=0), np.maximum(np.ptp(flat, axis=0), 1)
        flat = low + 0.49 + (flat - low) * (span - 1) / span
        for triangle in flat.reshape(len(corners), -1).tolist():
            draw.polygon(triangle, 255)
        coverage = np.asarray(mask.reduce(samples))[..., None] / np.float32(255)
        color = color * (coverage if self._is_smooth else coverage >= 0.5)
        if shade:
            color = color * shade(self._centres(corner, window))
        window[:] = color + window * (1 - color[..., 3:])

    def fill_blended(self, corners: Any, values: Any, shade: Callable[[Any], Any]) -> None:
        """One triangle with hard edges. `shade` gets its corners' values, blended by pixel."""
        _, corner, window = self._window(corners)
        sides = corners[1:] - corners[0]
        if window.size and abs(np.linalg.det(sides)) > 1e-12:
            # Off the centres, so that two triangles never both have a pixel of their shared edge.
            centres = self._centres(corner, window) + np.array([1e-4, 3e-4])
            weights = (centres - corners[0]) @ np.linalg.inv(sides)
            is_inside = (weights >= 0).all(axis=-1) & (weights.sum(axis=-1) <= 1)
            color = shade(values[0] + weights[is_inside] @ (values[1:] - values[0]))
            window[is_inside] = color + window[is_inside] * (1 - color[..., 3:])

    def cutout(self) -> Cutout:
        box = np.append(self._corner, self._corner + self.pixels.shape[1::-1]) / self._density
        return Cutout.of(self.pixels.clip(0, 1) * 255 + 0.5, box.tolist(), self._is_smooth)


def shade_of(paint: Any, density: float) -> Callable[[Any], Any]:
    """A function from points to colours, for a gradient or for an SVG's raster and its matrix."""
    if isinstance(paint, Paint):
        return partial(_gradient_colors, paint)
    raster, matrix = paint
    low, high = np.reshape(raster.bounds, (2, 2))
    scale = min(density, _MOST_SAMPLES / max(high - low))
    corner = np.floor(low * scale)
    size = (np.ceil(high * scale) - corner).astype(int).clip(1)
    texels = raster.draw(corner / scale, scale, size).result()

    def colors(points: Any) -> Any:
        at = (points @ matrix[:2, :2].T + matrix[:2, 2]) * scale - corner
        at = at.astype(int).clip(0, size - 1)
        return texels[at[..., 1], at[..., 0]] / 255

    return colors


def _gradient_colors(paint: Paint, points: Any) -> Any:
    """As quads/gradient.frag does."""
    colors, matrix, focus = paint
    at = points @ matrix[:, :2].T + matrix[:, 2]
    if focus >= 0:
        b, a = focus * at[..., 0], 1 - focus**2
        at[..., 0] = (np.sqrt(b * b + a * (at * at).sum(axis=-1)) - b) / a
    last = np.array(colors.shape[1::-1]) - 1
    cell = np.nan_to_num(at).clip(0, 1) * last
    low, high, weight = cell.astype(int), np.ceil(cell).astype(int), cell[..., None] % 1
    upper, lower = (
        colors[row, low[..., 0]] * (1 - weight[..., 0, :])
        + colors[row, high[..., 0]] * weight[..., 0, :]
        for row in (low[..., 1], high[..., 1])
    )
    return upper + (lower - upper) * weight[..., 1, :]


def area_cutout(area: Any, shade: Any, density: float, is_smooth: bool) -> Cutout:
    picture = Picture(np.array(area.bounds), density, is_smooth)
    picture.fill(triangles(area), np.ones(4, np.float32), shade)
    return picture.cutout()


def polygon_cutout(quads: Any, shades: Sequence[Any], density: float, is_smooth: bool) -> Cutout:
    """For polygons' quads, whose headers' textures are indices into `shades`."""
    picture = Picture(quads[:, 1:, :2], density, is_smooth)
    fields = [HeaderField.MODE, HeaderField.TINT, HeaderField.TEXTURE]
    for (mode, tint, texture), run in groupby(quads, lambda quad: quad[0, fields].tolist()):
        if mode // 1 == QuadMode.SOLID:
            color = unpacked(_header_tint(max(tint, 0), mode))
            shade = shades[int(texture)] if texture >= 0 else None
            picture.fill(np.array(list(run))[:, 1:, :2], color, shade)
    return picture.cutout()


def _premultiplied(rgba: Any) -> Any:
    return np.concatenate([rgba[..., :3] * rgba[..., 3:], rgba[..., 3:]], axis=-1)


def line_cutout(part: LinePart, density: float, is_smooth: bool) -> Cutout:
    """A line whose width or colour varies is drawn segment by segment, with round ends."""
    import shapely

    vertices = part.vertices.astype(float)
    points, reach = vertices[..., VertexField.POSITION], vertices[..., VertexField.WIDTH].max() * 2
    picture = Picture(np.array([points - reach, points + reach]), density, is_smooth)
    cap: Any = {"butt": "flat"}.get(part.cap, part.cap)
    join: Any = {"miter": "mitre"}.get(part.join, part.join)
    for line in vertices:
        line = np.vstack([line, line[:1]]) if part.is_closed or len(line) == 1 else line
        points, radii = line[:, VertexField.POSITION], line[:, VertexField.WIDTH] / 2
        colors = _premultiplied(line[:, VertexField.COLOR])
        if (radii == radii[0]).all() and (colors == colors[0]).all():
            path = shapely.LineString(points)
            pieces = [(path.buffer(radii[0], cap_style=cap, join_style=join), colors[0])]
        else:
            discs = shapely.buffer(shapely.points(points), radii)
            hulls = [(a | b).convex_hull for a, b in pairwise(discs)]
            areas = [hulls[0], *(hull - before for before, hull in pairwise(hulls))]
            pieces = list(zip(areas, (colors[1:] + colors[:-1]) / 2, strict=True))
        for area, color in pieces:
            if area.area:
                picture.fill(triangles(area), color)
    return picture.cutout()


def _texels(pixels: Pixels) -> Any:
    if not isinstance(pixels.source, bytes):
        return np.asarray(read_image(pixels.source))
    mode = {1: "L", 3: "RGB", 4: "RGBA"}[pixels.channels]
    return np.asarray(premultiplied_image(Image.frombytes(mode, pixels.full_size, pixels.source)))


def mesh_cutout(part: MeshPart, density: float, is_smooth: bool) -> Cutout:
    vertices = part.vertices.astype(float)
    picture = Picture(vertices[:, VertexField.POSITION], density, is_smooth)
    texels = _texels(part.pixels) if part.pixels else np.full((1, 1, 4), 255)
    size = texels.shape[1::-1]

    def shade(values: Any) -> Any:
        x, y = (np.floor(values[:, VertexField.UV] * size).astype(int) % size).T
        return _premultiplied(values[:, VertexField.COLOR]) * texels[y, x] / 255

    for corners in vertices[part.triangles[:, :3]]:
        picture.fill_blended(corners[:, VertexField.POSITION], corners, shade)
    return picture.cutout()
