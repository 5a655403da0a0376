"""What has been taken out of terrain, as a save holds it: each such fragment, before and after.

That is exact, costs by the area and not the number of carves, and tells what to take out of a
level that has since been edited.
"""

from collections.abc import Callable, Iterable
from typing import Any
from weakref import WeakValueDictionary

from engine.features.terrain.cells import Key, Slab, key_at
from engine.geometry.outline import area_from, polygons

_MARGIN = 0.01  # px, or hairs would be left along the old surface
_ROUNDING = 1e-6  # px

Crater = tuple[bytes, bytes | None]  # as WKB

# Restoring gets the very fragments that were saved while they live, and so what is `remembered`.
_saved: WeakValueDictionary[bytes, Any] = WeakValueDictionary()


def _written(area: Any) -> bytes:
    _saved[wkb := area.wkb] = area
    return bytes(wkb)


def craters_of(slab: Slab, fragment_in: Callable[[Key], Any]) -> list[Crater]:
    pairs = ((slab.uncut[key], fragment_in(key)) for key in sorted(slab.uncut))
    return [(before.wkb, None if after is None else _written(after)) for before, after in pairs]


def holes_in(slab: Slab, fragment_in: Callable[[Key], Any]) -> Any:
    """All that it has lost, as one area. A piece may move on every tick, so this must not grow."""
    import shapely

    pairs = ((before, fragment_in(key)) for key, before in sorted(slab.uncut.items()))
    parts = [before if after is None else before - after for before, after in pairs]
    grown = shapely.unary_union(shapely.buffer(parts, _ROUNDING, join_style="mitre"))
    taken = grown.buffer(-2 * _ROUNDING, join_style="mitre").buffer(_ROUNDING, join_style="mitre")
    mouths = taken.buffer(_MARGIN, join_style="mitre") - slab.area.buffer(
        -_ROUNDING, join_style="mitre"
    )
    return polygons(shapely.unary_union([taken, mouths]).simplify(_ROUNDING))


def read(crater: Crater) -> tuple[Key, Any, Any]:
    before = area_from(crater[0])
    after = None if crater[1] is None else _saved.get(crater[1]) or area_from(crater[1])
    left, top, right, bottom = before.bounds
    return key_at((left + right) / 2, (top + bottom) / 2), before, after


def hole(before: Any, after: Any, cuts: Iterable[Any]) -> Any:
    """What carves took. The level's own cuts have been made again, wherever they now are."""
    taken = before if after is None else before - after
    for cut in filter(before.intersects, cuts):
        taken -= cut.buffer(_MARGIN, join_style="mitre")
    return polygons(taken, _MARGIN).buffer(_MARGIN, join_style="mitre")
