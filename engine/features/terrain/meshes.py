"""Builds the quads that fill one terrain cell. Groups of fragments are given from front to back."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np

from engine.features.graphics.height.faces import prism
from engine.features.terrain.cells import Key, bounds_of, fused, on_border, union_of
from engine.geometry.caching import cache_by_geometry
from engine.geometry.outline import polygons
from engine.render.meshes import area_quads
from engine.render.view import HeightField

_UNDERLAP = 4  # px that a piece extends under those in front, so that no gap shows


class FlatGroup(NamedTuple):
    """Flat fragments that look alike, and are drawn as one mesh so that they have no seam."""

    fragments: tuple[Any, ...]
    is_opaque: bool
    thickness: float


class RaisedGroup(NamedTuple):
    """Fragments with height that look alike, and are drawn as one prism."""

    fragments: tuple[Any, ...]
    base: float
    height: float
    roughness: float


@cache_by_geometry
def flat_meshes(key: Key, *groups: FlatGroup) -> list[Any]:
    import shapely

    meshes, cover = [], shapely.Polygon()
    for number, (fragments, is_opaque, thickness) in enumerate(groups, 1):
        fragment = union_of(*fragments) if fragments[1:] else fragments[0]
        area = _visible_part(fragment, cover) if cover.dwithin(fragment, 0.01) else fragment
        if is_opaque and groups[number:]:
            cover = cover.union(fragment)
        quads = area_quads(area, is_seam=partial(on_border, key), thickness=thickness)
        if not is_opaque:
            # Anti-aliasing moves corners. Keep them in the cell, or translucent pixels blend twice.
            corners, (low, high) = quads[:, 1:, :2], np.reshape(bounds_of(key), (2, 2))
            quads[:, 1:, 2:] = quads[:, 1:, 2:].clip(corners - high, corners - low)
        meshes.append(quads.astype(np.float32))
    return meshes


def _visible_part(area: Any, cover: Any) -> Any:
    """The part of an area that `cover` leaves visible, and a small margin under `cover`.

    Drawing more would tint the anti-aliased edges of `cover`. Drawing less would let the background
    show through the join.
    """
    visible = polygons(area.difference(cover), 0.01)
    hidden = polygons(area.intersection(cover), 0.01)
    if hidden.is_empty:  # the two only touch, so extend the area beyond its own outline
        hidden = cover
    return polygons(
        visible.union(polygons(visible.buffer(_UNDERLAP, quad_segs=1).intersection(hidden)))
    )


@cache_by_geometry
def raised_meshes(
    key: Key, height_field: HeightField | None, *groups: RaisedGroup
) -> list[tuple[Any, Any]]:
    """Where pieces of the same height overlap, only the front one is drawn."""
    meshes, surface = [], height_field.surface if height_field else None
    covers: dict[tuple[float, float], Any] = {}
    for fragments, base, height, roughness in groups:
        area, extent = fused(list(fragments)), (base, height)
        visible = polygons(area - covers[extent], 1e-3) if extent in covers else area
        covers[extent] = covers.get(extent, area) | area
        meshes.append(prism(visible, *extent, roughness, partial(on_border, key), surface))
    return meshes
