"""Meshes: whatever is drawn, as quads around an entity's origin.

Sprites, glyphs, boxes and polygons are all quads for one shader, so any mix of them can share a
draw call. A quad is five texels of four floats: a header, and then its four corners. A triangle is
a quad that repeats its last corner.
"""

from collections.abc import Callable, Sequence
from enum import IntEnum, IntFlag, auto
from typing import Any, Literal, NamedTuple, get_args

import numpy as np

from engine.geometry.outline import Boundary, boundary_of, cleaned, polygons, triangles

Blend = Literal["normal", "add", "multiply", "erase", "replace"]
BLENDS: tuple[Any, ...] = (*get_args(Blend), "opaque")
OPAQUE_BLEND = len(BLENDS) - 1  # as "normal", but it also writes to the depth buffer
ANY_PAGE = -1  # for a quad with no image, which can join a draw call on any atlas page
NOT_RADIAL = -1
CORNERS = np.array([(0, 0), (1, 0), (1, 1), (0, 1)])
LONGEST_MITRE = 2  # in edge widths; a sharper corner is cut short
QUAD_TEXELS = 5
NO_TEXTURE = -1
USE_STROKE = -1  # as a polygon's tint: take the entry's stroke colour, and not its fill
TAKES_SILHOUETTE = 0.5  # added to an image's mode: the entry's stroke colour is laid over it


class QuadMode(IntEnum):
    """How the shader reads a quad. Each comment starts with its file in shaders/quads/."""

    SMOOTH = 0  # image: filtered
    PIXELS = 1  # image: pixel art
    GLYPH = 2  # glyph
    BOX = 3  # box: a rectangle or a circle
    SOLID = 4  # polygon: a triangle of its inside
    FRINGE = 5  # polygon: the antialiased strip along one edge
    GROUP = 6  # group: masked content that has been drawn offscreen
    MAPPED = 7  # polygon: a triangle with its own texture coordinates
    FRAMED = 8  # flipbook: a proxy for a sprite's current frame
    MORPH = 9  # morph: a proxy for a quad of a drawing
    PARTICLE = 10  # particle: a proxy for its picture
    FACE = 11  # face: its corners have height
    LINE = 12  # line: a proxy for one segment in the vertex table
    TRIANGLE = 13  # vertices: a proxy for one triangle there
    TILE = 14  # tile: a proxy for a picture in a tile layer


class ImageHeader(NamedTuple):
    mode: float  # a QuadMode, plus TAKES_SILHOUETTE for a sprite
    texels_per_unit: float
    last_mip_level: float = 0
    first_palette_color: float = 0


class BoxHeader(NamedTuple):
    mode: float
    corner_radius: float
    stroke_width: float
    unused: float = 0


class PolygonHeader(NamedTuple):
    mode: float  # a QuadMode, plus (1 - the tint's alpha) / 2 as the fractional part
    tint: float = 0  # see `packed_tints`; or USE_STROKE
    thickness: float = 0  # the polygon's mean width. A FACE has its `FaceMapping` here
    texture: float = NO_TEXTURE  # an image's quad, or what `MeshPool.add_paint` returns


class FlipbookHeader(NamedTuple):
    mode: float
    quads_per_frame: float
    last_frame: float
    skipped_quads: float = 0  # between the proxy and its first frame


class MorphHeader(NamedTuple):
    mode: float
    quad_index: float
    wobble_wavelength: float
    wobble_speed: float


class HeaderField:
    """The fields of those headers that code indexes, as in `quads[:, 0, HeaderField.MODE]`."""

    MODE, TINT, THICKNESS, TEXTURE = range(4)
    TEXELS_PER_UNIT, STROKE_WIDTH = 1, 2


class FaceMapping(IntEnum):
    """How a texture lies on a face."""

    TOP = 0  # from above
    WALL = 1  # along the wall, and up it
    PROJECTED = 2  # along the line of sight, which leaves no seams on any slope


class ShaderFeature(IntFlag):
    """The optional parts of the quad shader. Each is compiled in only if a draw call uses it.

    That matters to a software rasteriser, which runs every branch that is compiled.
    """

    IMAGES = auto()
    BOXES = auto()
    CORNERS = auto()
    STROKES = auto()
    POLYGONS = auto()
    GROUPS = auto()
    GRADIENTS = auto()
    GRADIENT_ROWS = auto()  # a gradient whose grid has more than one row
    FRAMES = auto()
    SILHOUETTES = auto()  # on sprites. MORPHS include those of drawings
    MORPHS = auto()
    PARTICLES = auto()
    FACES = auto()
    LINES = auto()
    TRIANGLES = auto()
    RICH_TEXT = auto()  # glyphs with their own colours, with motion, or that can be hidden
    TILES = auto()  # without IMAGES, their pictures are read with no filter, which is quicker
    RASTERS = auto()  # a gradient that is a `RasterPaint`


class Mesh(NamedTuple):
    quads: Any  # (n, QUAD_TEXELS, 4)
    pages: Sequence[int] | int = ANY_PAGE
    draw_count: int | None = None  # how many quads to draw, if the rest are frames or mip levels
    features: ShaderFeature = ShaderFeature(0)  # beyond those that its first quad's header implies
    is_opaque: bool = False  # in a view with height, it hides what is behind it


class Paint(NamedTuple):
    """A gradient: a grid of premultiplied colours, stretched over a polygon."""

    colors: Any  # (rows, columns, 4)
    matrix: Any  # (2, 3): from the polygon's coordinates to the grid's, which run from 0 to 1
    focus: float = NOT_RADIAL  # for a radial gradient, the x of its focus in the unit circle

    @property
    def features(self) -> ShaderFeature:
        return ShaderFeature(
            ShaderFeature.GRADIENTS | ShaderFeature.GRADIENT_ROWS * (len(self.colors) > 1)
        )


class RasterPaint(NamedTuple):
    """A paint that comes from the `RasterCache`. The shader treats it as a kind of gradient."""

    window: int
    matrix: Any  # (2, 3): from the polygon's coordinates to the raster's page

    @property
    def features(self) -> ShaderFeature:
        return ShaderFeature.GRADIENTS | ShaderFeature.RASTERS


def image_quads(header: Sequence[float], area: Any, texels: Any) -> Any:
    """A quad for each mip level. `area` and each row of `texels` are left, top, width, height."""
    quads = np.empty((len(texels), QUAD_TEXELS, 4))
    quads[:, 0], quads[:, 1:, :2] = header, area[:2] + CORNERS * area[2:]
    quads[:, 1:, 2:] = texels[:, None, :2] + CORNERS * texels[:, None, 2:]
    return quads


def proxy_quads(headers: Any, points: Any) -> Any:
    """Quads that the shader swaps for others. Their corners only give masks a bounding box."""
    quads = np.zeros((len(headers), QUAD_TEXELS, 4))
    low, high = points.reshape(-1, 2).min(axis=0), points.reshape(-1, 2).max(axis=0)
    quads[:, 0], quads[:, 1:, :2] = headers, np.where(CORNERS, high, low)
    return quads


def image_mesh(quads: Any, page: int) -> Mesh:
    """`quads` is an array by piece, frame and mip level. Only a nine-slice panel has many pieces.

    Unless there is just one piece and frame, a FRAMED proxy for each piece comes before them all.
    """
    pieces, frames, levels = quads.shape[:3]
    if pieces == frames == 1:
        return Mesh(quads[0, 0], page, draw_count=1)
    headers = [
        FlipbookHeader(QuadMode.FRAMED, levels, frames - 1, pieces - 1 + n * (frames * levels - 1))
        for n in range(pieces)
    ]
    proxies = proxy_quads(headers, quads[:, :, 0, 1:, :2])
    return Mesh(np.concatenate([proxies, quads.reshape(-1, QUAD_TEXELS, 4)]), page, pieces)


def packed_tints(colors: Any) -> tuple[Any, Any]:
    """From premultiplied colours to a header's tint: inverted RGB, and half the transparency."""
    rgb = np.rint(colors[..., :3] / np.maximum(colors[..., 3:], 1e-9) * 255).clip(0, 255)
    return (255 - rgb) @ (1, 1 << 8, 1 << 16), (1 - colors[..., 3]) / 2


def mapped_quads(area: Any, matrix: Any) -> Any:
    """Textured triangles with hard edges. `matrix` (2, 3) gives their texture coordinates."""
    corners = triangles(area)[:, [0, 1, 2, 2]]
    headers = np.tile(PolygonHeader(QuadMode.MAPPED), (len(corners), 1, 1))
    corners = np.concatenate([corners, corners @ matrix[:, :2].T + matrix[:, 2]], axis=2)
    return np.concatenate([headers, corners], axis=1)


def box_quads(width: float, height: float, radius: float, stroke: float) -> Any:
    corners = [(x, y, width / 2, height / 2) for x, y in ((-1, -1), (1, -1), (1, 1), (-1, 1))]
    return np.array([[BoxHeader(QuadMode.BOX, radius, stroke), *corners]], float)


def area_quads(
    area: Any,
    is_stroke: bool = False,
    is_seam: Callable[[Any, Any], Any] | None = None,
    thickness: float | None = None,
) -> Any:
    """Triangulates a shapely area, and adds a fringe that antialiases its edges at any zoom.

    `is_seam(starts, ends)` picks the edges at which another mesh continues the shape. Those get no
    fringe, and `thickness` should then be that of the whole shape.
    """
    import shapely

    # Parts are meshed separately, since a point that two share has a different mitre in each.
    parts = [area] if isinstance(area, shapely.Polygon) else shapely.get_parts(polygons(area))
    quads = [_polygon_quads(part, is_stroke, is_seam, thickness) for part in parts if part.area]
    return np.concatenate([np.empty((0, QUAD_TEXELS, 4)), *quads])


def _mitres(boundary: Boundary, has_fringe: Any) -> Any:
    """The outward mitre vector at the start of each edge, as a complex number."""
    along = (boundary.ends - boundary.starts).view(complex)[:, 0]
    after = along * -1j / abs(along)  # the normals of the edges after and before each point
    before, had_fringe = after[boundary.previous], has_fringe[boundary.previous]
    bend = after * before.conj()
    mitres = (before + after) / np.maximum(1 + bend.real, 1e-9)
    if not has_fringe.all():  # a point on a seam moves only along it, so that no gap opens there
        slides = (has_fringe != had_fringe) & (abs(bend.imag) > 1e-9)
        along_seam = np.where(has_fringe, before, -after) * 1j / np.where(slides, bend.imag, np.inf)
        mitres = np.where(has_fringe & had_fringe, mitres, along_seam)
    return mitres / np.maximum(abs(mitres) / LONGEST_MITRE, 1)


def _polygon_quads(
    area: Any, is_stroke: bool, is_seam: Callable[[Any, Any], Any] | None, thickness: float | None
) -> Any:
    starts, ends, _, following = boundary = boundary_of(area)
    has_fringe = ~is_seam(starts, ends) if is_seam else np.ones(len(starts), bool)
    # Looks up each triangle's corners among the outline's points, to give them their mitres.
    points = starts.view(complex)[:, 0]
    order, corners = points.argsort(), triangles(area).view(complex)[:, [0, 1, 2, 2], 0]
    inside = order.take(points.searchsorted(corners, sorter=order), mode="clip")
    if (points[inside] != corners).any():  # the triangulation had to clean the area
        return area_quads(cleaned(area), is_stroke, is_seam, thickness)
    edges = has_fringe.nonzero()[0]
    fringe = np.array([edges, following[edges], following[edges], edges]).T
    indices = np.concatenate([inside, fringe])
    thickness = thickness or 2 * area.area / area.length
    quads = np.empty((len(indices), QUAD_TEXELS, 4))
    quads[:, 0] = PolygonHeader(QuadMode.SOLID, USE_STROKE if is_stroke else 0, float(thickness))
    quads[len(inside) :, 0, HeaderField.MODE] = QuadMode.FRINGE
    vectors = quads.view(complex)[:, 1:]  # each corner is a point and its mitre
    vectors[..., 0], vectors[..., 1] = points[indices], _mitres(boundary, has_fringe)[indices]
    return quads
