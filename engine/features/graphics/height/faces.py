"""Builds the FACE quads of things that have height: tops, sides and hillsides."""

import itertools
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from engine.features.graphics.materials import Material
from engine.features.graphics.sprites.images import MAPS, AtlasImage, map_paths
from engine.geometry.noise import noise
from engine.geometry.outline import edges_of, polygons, rings, triangles
from engine.render.atlas import Atlas
from engine.render.meshes import (
    ANY_PAGE,
    NO_TEXTURE,
    QUAD_TEXELS,
    USE_STROKE,
    FaceMapping,
    HeaderField,
    Mesh,
    PolygonHeader,
    QuadMode,
    ShaderFeature,
)
from engine.render.pool import MeshPool
from engine.schema.colors import pack_color

_VERTEX_SPACING = 16  # pixels between the vertices of a rough surface
_BUMP_SIZE = 26  # pixels across a rough surface's bumps
_SINK_DEPTH = 12  # pixels by which a wall is sunk into hills, so that it never floats over a dip
GREY, WHITE = pack_color("grey"), pack_color("white")


def color_of(material: Material, fill: int | None = None) -> int:
    """The packed colour of terrain or of a block's top. `fill` overrides the material."""
    if fill is None and material.fill is None:
        return WHITE if material.texture else GREY
    return pack_color(str(material.fill)) if fill is None else int(fill)


def side_color_of(material: Material, top: int, fill: int | None = None) -> int:
    if fill is None and material.side_fill is None:
        return WHITE if material.side_texture else top
    return pack_color(str(material.side_fill)) if fill is None else int(fill)


def texture_of(
    material: Material, pool: MeshPool, atlas: Atlas, side: bool = False
) -> tuple[int, int]:
    """The `texture` for a face's header, and its atlas page."""
    file, scale = material.texture, material.texture_scale
    maps = () if side else map_paths(getattr(material, name) for name in MAPS)
    if side and material.side_texture:
        file = material.side_texture
    if file is None:
        return NO_TEXTURE, ANY_PAGE
    return AtlasImage.whole(file.path, maps, repeats=True).texture(pool, atlas, scale, scale)


def face_quads(corners: Any, normals: Any, mapping: FaceMapping, opacity: Any = 1) -> Any:
    """`corners` is (n, 4, 3). `normals` has only their x and y, as complex numbers."""
    quads = np.empty((len(corners), QUAD_TEXELS, 4), np.float32)
    quads[:, 0], quads[:, 1:, :3] = PolygonHeader(QuadMode.FACE, thickness=mapping), corners
    x, y, alpha = (
        np.rint(p) for p in (normals.real * 127 + 127, normals.imag * 127 + 127, opacity * 255)
    )
    quads[:, 1:, 3] = x + y * 256 + alpha * 65536  # three bytes, which a float holds exactly
    return quads


def _flat_normals(corners: Any) -> Any:
    normals = np.cross(corners[:, 2] - corners[:, 0], corners[:, 3] - corners[:, 1])
    return (normals[:, :2] @ (1, 1j) / (np.linalg.norm(normals, axis=1) + 1e-12))[:, None]


def _diced(area: Any) -> Any:
    """Cuts an area into squares, which gives a rough top some vertices to displace."""
    import shapely

    # The grid is shifted a little, so that it does not run along edges at round coordinates.
    left, top, right, bottom = np.divide(area.bounds, _VERTEX_SPACING) - 0.01
    x, y = np.mgrid[math.floor(left) : right, math.floor(top) : bottom].reshape(2, -1) + 0.01
    squares = shapely.box(*np.array([x, y, x + 1, y + 1]) * _VERTEX_SPACING)
    return polygons(shapely.GeometryCollection(list(shapely.intersection(squares, area))), 1e-6)


def prism(
    area: Any,
    base: float,
    height: float,
    roughness: float,
    is_seam: Callable[[Any, Any], Any] | None = None,
    ground: Callable[[Any], Any] | None = None,
) -> tuple[Any, Any]:
    """Extrudes an area. Returns the quads of its top, and those of its sides.

    An edge that `is_seam` picks gets no side. `ground` gives the height of hills at points.
    """
    import shapely

    if area.area < 1e-3:
        return np.empty((0, QUAD_TEXELS, 4)), np.empty((0, QUAD_TEXELS, 4))
    parts = shapely.get_parts(_diced(area) if roughness else area)
    loops = [ring for part in parts for ring in rings(part)]
    starts, ends = edges_of(loops)
    outwards = (ends - starts)[:, ::-1] * (1, -1) / (np.hypot(*(ends - starts).T)[:, None] + 1e-12)
    # Only the outer edges get sides, and not the cuts between a rough top's squares.
    is_outer = ~shapely.contains_xy(area, *((starts + ends) / 2 + outwards * 1e-3).T)
    is_outer &= ~is_seam(starts, ends) if is_seam else True
    edges = np.stack([starts, ends, ends, starts], axis=1)[is_outer]
    band_count = max(math.ceil(height / _VERTEX_SPACING), 1) if roughness else 1  # up each side
    fractions = np.linspace(0, 1, band_count + 1)  # of the height

    def to_3d(points: Any, fractions: Any) -> Any:
        z = base + fractions * height + np.zeros(points.shape[:-1])
        corners = np.concatenate([points, z[..., None]], axis=-1)
        if roughness:  # the noise depends only on position, so shared corners stay together
            scaled = np.moveaxis(corners, -1, 0) / _BUMP_SIZE
            shifts = [noise(scaled, 1), noise(scaled, 2), noise(scaled, 3) * fractions]
            corners += np.stack(shifts, axis=-1) * roughness
        if ground:
            corners[..., 2] += ground(points @ (1, 1j)) - _SINK_DEPTH * (z == 0)
        return corners

    tops = to_3d(np.concatenate([triangles(part) for part in parts])[:, [0, 1, 2, 2]], 1)
    bands = np.array([[low, low, high, high] for low, high in itertools.pairwise(fractions)])
    sides = to_3d(np.tile(edges, (len(bands), 1, 1)), bands.repeat(len(edges), axis=0))
    top_quads = face_quads(tops, _flat_normals(tops), FaceMapping.TOP)
    mapping = FaceMapping.PROJECTED if roughness else FaceMapping.WALL
    side_quads = face_quads(sides, _flat_normals(sides), mapping)
    side_quads[:, 0, HeaderField.TINT] = USE_STROKE  # an entry's stroke holds the sides' colour
    return top_quads, side_quads


def prism_mesh(
    faces: tuple[Any, Any], material: Material, is_opaque: bool, pool: MeshPool, atlas: Atlas
) -> Mesh:
    pages = []
    for quads, is_side in zip(faces, (False, True), strict=True):
        quads[:, 0, HeaderField.TEXTURE], page = texture_of(material, pool, atlas, is_side)
        pages += [page] * len(quads)
    has_image = material.texture or material.side_texture
    features = ShaderFeature.IMAGES if has_image else ShaderFeature(0)
    return Mesh(np.concatenate(faces[::-1]), pages[::-1], features=features, is_opaque=is_opaque)
