"""A translucent group fades as one picture, so that what it covers does not show through."""

from collections.abc import Iterator

import shapely

from engine.features.graphics.svg.reader import Item, Paint
from engine.features.graphics.svg.space import Area, fraction
from engine.geometry.outline import cleaned, polygons


def cut_overlaps(group: Item, pixel: float = 1) -> None:
    """Takes from each paint in a translucent group or object what opaque ones over it cover.

    `pixel` is the size of one on screen.
    """
    if (opacity := _own_opacity(group)) == 1:
        return
    pairs = list(_paints(group, is_faded=False))
    tree = shapely.STRtree([paint.area if covers else None for paint, covers in pairs])
    # Two smoothed edges that only met would let some of the background through.
    underlap = pixel * opacity / (2 - opacity) / 2
    for at, (paint, _) in enumerate(pairs):
        near = tree.query(paint.area, "intersects")
        if covers := [pairs[number][0] for number in near[near > at]]:
            paint.covers += covers
            paint.uncovered = uncovered(paint.shown, [each.area for each in covers], underlap)


def uncovered(area: Area, covers: list[Area], underlap: float) -> Area:
    left = polygons(area - shapely.unary_union(covers), 1e-6)
    return cleaned(area & left.buffer(underlap, quad_segs=1))


def _own_opacity(item: Item) -> float:
    return fraction(item.context.style["opacity"])


def _paints(item: Item, is_faded: bool) -> Iterator[tuple[Paint, bool]]:
    """From back to front, and whether each hides the rest of the group behind it."""
    for paint in item.paints:
        yield paint, paint.is_opaque and not is_faded
    for child in item.children:
        yield from _paints(child, is_faded or _own_opacity(child) < 1)
