"""The quads of one cell. The pieces in it are given from front to back."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np

from engine.features.graphics.height.faces import prism
from engine.features.terrain.cells import Key, bounds_of, fused, on_border
from engine.geometry.caching import remembered
from engine.geometry.outline import polygons
from engine.render.meshes import area_quads
from engine.render.view import Relief

_UNDERLAP = 4  # px that a piece reaches under later ones, so that no background shows between them


class Coat(NamedTuple):
    """Flat fragments that look alike. Drawn as one, they have no seam."""

    fragments: tuple[Any, ...]
    is_opaque: bool
    thickness: float


class Wall(NamedTuple):
    """The same for raised ones."""

    fragments: tuple[Any, ...]
    base: float
    height: float
    roughness: float


@remembered
def flat_meshes(key: Key, *coats: Coat) -> list[Any]:
    import shapely

    made, cover = [], shapely.Polygon()
    for parts, is_opaque, thickness in coats:
        fragment = fused(list(parts)) if parts[1:] else parts[0]
        area = _showing(fragment, cover) if cover.dwithin(fragment, 0.01) else fragment
        if is_opaque:
            cover = cover.union(fragment)
        quads = area_quads(area, is_seam=partial(on_border, key), thickness=thickness)
        if not is_opaque:
            # Smoothing draws corners inwards, and one that crossed the border would be drawn twice.
            corners, (low, high) = quads[:, 1:, :2], np.reshape(bounds_of(key), (2, 2))
            quads[:, 1:, 2:] = quads[:, 1:, 2:].clip(corners - high, corners - low)
        made.append(quads.astype(np.float32))
    return made


def _showing(area: Any, cover: Any) -> Any:
    """What later pieces leave in sight, and a little under them.

    Any more would tint their edges, and any less would let the background through the join.
    """
    seen, hidden = polygons(area.difference(cover), 0.01), polygons(area.intersection(cover), 0.01)
    if hidden.is_empty:  # they only abut, so it must reach beyond itself
        hidden = cover
    return polygons(seen.union(polygons(seen.buffer(_UNDERLAP, quad_segs=1).intersection(hidden))))


@remembered
def raised_meshes(key: Key, relief: Relief | None, *walls: Wall) -> list[tuple[Any, Any]]:
    """Where pieces of one height overlap, the later shows."""
    made, ground = [], relief.surface if relief else None
    covers: dict[tuple[float, float], Any] = {}
    for parts, base, height, roughness in walls:
        area, span = fused(list(parts)), (base, height)
        shown = polygons(area - covers[span], 1e-3) if span in covers else area
        covers[span] = covers.get(span, area) | area
        made.append(prism(shown, *span, roughness, partial(on_border, key), ground))
    return made
