"""A translucent group fades as one picture, so that what it covers does not show through."""

from collections.abc import Iterator

import shapely

from engine.features.graphics.svg.coords import Area, fraction
from engine.features.graphics.svg.reader import Item, PaintedArea
from engine.geometry.outline import cleaned, polygons


def cut_overlaps(group: Item, pixel: float = 1) -> None:
    """Takes from each paint in a translucent group or object what opaque ones over it cover.

    `pixel` is the size of one on screen.
    """
    if (opacity := _local_opacity(group)) == 1:
        return
    layered = list(_paints(group, is_faded=False))
    tree = shapely.STRtree([paint.area if is_opaque else None for paint, is_opaque in layered])
    # Two smoothed edges that only met would let some of the background through.
    underlap = pixel * opacity / (2 - opacity) / 2
    for index, (paint, _) in enumerate(layered):
        overlapping = tree.query(paint.area, "intersects")
        if occluders := [layered[other][0] for other in overlapping[overlapping > index]]:
            paint.occluders += occluders
            paint.unoccluded = subtract_occluders(
                paint.shown, [each.area for each in occluders], underlap
            )


def subtract_occluders(area: Area, occluders: list[Area], underlap: float) -> Area:
    remainder = polygons(area - shapely.unary_union(occluders), 1e-6)
    return cleaned(area & remainder.buffer(underlap, quad_segs=1))


def _local_opacity(item: Item) -> float:
    return fraction(item.state.style["opacity"])


def _paints(item: Item, is_faded: bool) -> Iterator[tuple[PaintedArea, bool]]:
    """From back to front, and whether each hides the rest of the group behind it."""
    for paint in item.paints:
        yield paint, paint.is_opaque and not is_faded
    for child in item.children:
        yield from _paints(child, is_faded or _local_opacity(child) < 1)
