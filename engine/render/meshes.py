"""Figures: whatever is drawn, as quads around an entity's origin.

Sprites, glyphs, boxes and polygons are all quads of one shader, so any mix of them is one draw
call. A quad is five texels: a header, then a corner in each. quads.vert gives their meanings.
"""

from collections.abc import Callable, Sequence
from enum import IntEnum, IntFlag, auto
from typing import Any, Literal, NamedTuple, get_args

import numpy as np

from engine.geometry.outline import cleaned, polygons, rings, triangles

Blend = Literal["normal", "add", "multiply", "erase", "replace"]
BLENDS: tuple[Any, ...] = (*get_args(Blend), "solid")
SOLID_BLEND = len(BLENDS) - 1  # normal, but it hides what is behind it and is drawn later
ANY_PAGE = NOT_RADIAL = -1
CORNERS = np.array([(0, 0), (1, 0), (1, 1), (0, 1)])
LONGEST_MITRE = 2


class Mode(IntEnum):
    SMOOTH = 0
    PIXELS = 1
    GLYPH = 2
    BOX = 3
    SOLID = 4
    FRINGE = 5
    GROUP = 6  # what has been drawn on a sheet, seen through its mask
    MAPPED = 7  # a polygon with its own places in a texture
    # These three stand for another quad.
    FRAMED = 8
    MORPH = 9
    PARTICLE = 10
    FACE = 11  # its corners have height


class Draping(IntEnum):
    """How a texture lies on a face."""

    TOP = 0
    WALL = 1
    SEEN = 2  # as if thrown from the eye, which has no seams on any slope


class ShaderFeature(IntFlag):
    """The parts of the shader that a quad uses. A software rasteriser runs all that is compiled."""

    IMAGES = auto()
    BOXES = auto()
    CORNERS = auto()
    STROKES = auto()
    POLYGONS = auto()
    GROUPS = auto()
    GRADIENTS = auto()
    BLENDS = auto()  # of colour points
    FRAMES = auto()
    MORPHS = auto()
    PARTICLES = auto()
    FACES = auto()


class Mesh(NamedTuple):
    quads: Any  # (n, 5, 4)
    pages: Sequence[int] | int = ANY_PAGE
    shown: int | None = None  # the quads after these are an image's smaller levels
    needs: ShaderFeature = ShaderFeature(0)  # beyond those of its first quad
    is_solid: bool = False


class Paint(NamedTuple):
    """A grid of premultiplied colours, stretched over a polygon."""

    colors: Any  # (down, across, 4)
    matrix: Any  # (2, 3): from the polygon's points to the grid's, which run from 0 to 1
    focus: float = NOT_RADIAL  # or else it has one row, which runs outwards

    @property
    def needs(self) -> ShaderFeature:
        return ShaderFeature(
            ShaderFeature.GRADIENTS | ShaderFeature.BLENDS * (len(self.colors) > 1)
        )


def image_quads(header: Sequence[float], area: Any, texels: Any) -> Any:
    """`area` is a left, top, width and height, and so is each level of `texels`."""
    quads = np.empty((len(texels), 5, 4))
    quads[:, 0], quads[:, 1:, :2] = header, area[:2] + CORNERS * area[2:]
    quads[:, 1:, 2:] = texels[:, None, :2] + CORNERS * texels[:, None, 2:]
    return quads


def stand_ins(headers: Any, points: Any) -> Any:
    """Quads that stand for others. Their corners only tell masks that those are around `points`."""
    quads = np.zeros((len(headers), 5, 4))
    low, high = points.reshape(-1, 2).min(axis=0), points.reshape(-1, 2).max(axis=0)
    quads[:, 0], quads[:, 1:, :2] = headers, np.where(CORNERS, high, low)
    return quads


def framed(frames: Any) -> Any:
    """From quads by frame and level."""
    first = stand_ins([(Mode.FRAMED, frames.shape[1], len(frames) - 1, 0)], frames[:, 0, 1:, :2])
    return np.concatenate([first, *frames])


def packed_colors(colors: Any) -> tuple[Any, Any]:
    """As headers hold premultiplied colours: what each takes from white, and half its clearness."""
    levels = np.rint(colors[..., :3] / np.maximum(colors[..., 3:], 1e-9) * 255).clip(0, 255)
    return (255 - levels) @ (1, 1 << 8, 1 << 16), (1 - colors[..., 3]) / 2


def mapped_quads(area: Any, matrix: Any) -> Any:
    """With hard edges. `matrix` is (2, 3), and leads to the places in a texture."""
    corners = triangles(area)[:, [0, 1, 2, 2]]
    headers = np.tile((Mode.MAPPED, 0, 0, -1.0), (len(corners), 1, 1))
    corners = np.concatenate([corners, corners @ matrix[:, :2].T + matrix[:, 2]], axis=2)
    return np.concatenate([headers, corners], axis=1)


def box_quads(width: float, height: float, radius: float, stroke: float) -> Any:
    corners = np.hstack([CORNERS * 2 - 1, np.tile((width / 2, height / 2), (4, 1))])
    return np.vstack([(Mode.BOX, radius, stroke, 0), corners])[None]


def area_quads(
    area: Any,
    is_stroke: bool = False,
    is_seam: Callable[[Any, Any], Any] | None = None,
    thickness: float | None = None,
) -> Any:
    """Triangles, and a fringe that the shader makes one screen pixel wide at any zoom.

    `is_seam` picks, by their starts and ends, the edges along which another figure goes on. These
    stay hard, and `thickness` is then that of the whole.
    """
    area = polygons(area)
    # Each part is done apart, since a point that two share has a mitre in each.
    parts = [area] if area.geom_type == "Polygon" else area.geoms
    quads = [_polygon_quads(part, is_stroke, is_seam, thickness) for part in parts if part.area]
    return np.concatenate([np.empty((0, 5, 4)), *quads])


def _polygon_quads(
    area: Any, is_stroke: bool, is_seam: Callable[[Any, Any], Any] | None, thickness: float | None
) -> Any:
    edges, points = [], []
    for ring in rings(area):
        ring = ring[(ring != np.roll(ring, 1, axis=0)).any(axis=1)]
        along = np.roll(ring, -1, axis=0) - ring
        after = along[:, ::-1] * (1, -1) / np.hypot(*along.T)[:, None]
        before = np.roll(after, 1, axis=0)
        soft = ~is_seam(ring, np.roll(ring, -1, axis=0)) if is_seam else np.ones(len(ring), bool)
        mitre = (before + after) / np.maximum(1 + (before * after).sum(1), 1e-9)[:, None]
        for at in np.flatnonzero(~(soft & np.roll(soft, 1))):  # these slide along their seam
            edge, seam = (after[at], before[at]) if soft[at] else (before[at], after[at])
            slide = seam[::-1] * (1, -1)
            share = slide @ edge if soft[at] or soft[at - 1] else 0
            mitre[at] = slide / share if abs(share) > 1e-9 else 0
        mitre /= np.maximum(np.hypot(*mitre.T) / LONGEST_MITRE, 1)[:, None]
        start = np.hstack([ring, mitre])
        end = np.roll(start, -1, axis=0)
        edges.append(np.stack([start, end, end, start], axis=1)[soft])
        points.append(start)
    table = np.concatenate(points)
    keys = table[:, 0] + 1j * table[:, 1]
    order, corners = np.argsort(keys), triangles(area)[:, [0, 1, 2, 2]]
    wanted = corners[..., 0] + 1j * corners[..., 1]
    found = order.take(np.searchsorted(keys, wanted, sorter=order), mode="clip")
    if (keys[found] != wanted).any():  # it could be triangulated only once it was cleaned
        return area_quads(cleaned(area), is_stroke, is_seam, thickness)
    inside = table[found]
    fringe = np.concatenate(edges)
    corners = np.concatenate([inside, fringe])
    thickness = thickness or 2 * area.area / area.length
    headers = np.tile((Mode.SOLID, -is_stroke, thickness, -1.0), (len(corners), 1))
    headers[len(inside) :, 0] = Mode.FRINGE
    return np.concatenate([headers[:, None], corners], axis=1)
