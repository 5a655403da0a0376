"""Saves the damage done to terrain. A *crater* is one fragment, before and after carving.

That restores exactly, and its size does not grow with the number of carves. If the level has been
edited since, the difference between the two is carved out of the new level.
"""

from collections.abc import Callable, Iterable
from typing import Any
from weakref import WeakValueDictionary

from engine.features.terrain.cells import Key, TerrainPiece, key_at
from engine.geometry.outline import area_from_wkb, polygons

_MARGIN = 0.01  # px added round a hole, or slivers would be left along the old surface
_ROUNDING = 1e-6  # px

# A fragment before and after carving, as WKB (shapely's binary format). None if nothing is left.
Crater = tuple[bytes, bytes | None]

# Restoring reuses the saved fragment objects if they still exist, and so their cached meshes.
_saved_fragments: WeakValueDictionary[bytes, Any] = WeakValueDictionary()


def _to_wkb(area: Any) -> bytes:
    _saved_fragments[wkb := area.wkb] = area
    return bytes(wkb)


def save_craters(piece: TerrainPiece, fragment_in: Callable[[Key], Any]) -> list[Crater]:
    pairs = ((piece.before_carving[key], fragment_in(key)) for key in sorted(piece.before_carving))
    return [(before.wkb, None if after is None else _to_wkb(after)) for before, after in pairs]


def carved_area(piece: TerrainPiece, fragment_in: Callable[[Key], Any]) -> Any:
    """All that has been carved from a piece, as one area.

    A moving piece has this carved from it again on every tick, so the holes must not creep larger.
    The margin is therefore added only outside the piece, where holes open onto its surface.
    """
    import shapely

    pairs = ((before, fragment_in(key)) for key, before in sorted(piece.before_carving.items()))
    parts = [before if after is None else before - after for before, after in pairs]
    # Grow, shrink and grow again: this closes the seams between cells, and drops slivers.
    grown = shapely.unary_union(shapely.buffer(parts, _ROUNDING, join_style="mitre"))
    removed = grown.buffer(-2 * _ROUNDING, join_style="mitre").buffer(_ROUNDING, join_style="mitre")
    interior = piece.area.buffer(-_ROUNDING, join_style="mitre")
    openings = removed.buffer(_MARGIN, join_style="mitre") - interior
    return polygons(shapely.unary_union([removed, openings]).simplify(_ROUNDING))


def load_crater(crater: Crater) -> tuple[Key, Any, Any]:
    before = area_from_wkb(crater[0])
    after = (
        None if crater[1] is None else _saved_fragments.get(crater[1]) or area_from_wkb(crater[1])
    )
    left, top, right, bottom = before.bounds
    return key_at((left + right) / 2, (top + bottom) / 2), before, after


def crater_area(before: Any, after: Any, level_cuts: Iterable[Any]) -> Any:
    """The area that carves removed, less the level's `cut` pieces, which load by themselves."""
    removed = before if after is None else before - after
    for cut in filter(before.intersects, level_cuts):
        removed -= cut.buffer(_MARGIN, join_style="mitre")
    return polygons(removed, _MARGIN).buffer(_MARGIN, join_style="mitre")
