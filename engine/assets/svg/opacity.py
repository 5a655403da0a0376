"""Group opacity without an offscreen buffer.

In SVG a translucent group fades as one picture, so its shapes do not show through each other.
Cutting away the hidden parts gives the same result when each shape is faded separately.
"""

from collections.abc import Iterator

import shapely

from engine.assets.svg.coords import Area, fraction
from engine.assets.svg.reader import PaintedArea, SvgObject
from engine.geometry.outline import cleaned, polygons


def cut_overlaps(group: SvgObject, pixel: float = 1) -> None:
    """In a translucent group or object, cuts from each fill or stroke what opaque ones hide.

    `pixel` is the size of a screen pixel, in the drawing's units.
    """
    if (opacity := _local_opacity(group)) == 1:
        return
    layered = list(_paints(group, is_faded=False))
    tree = shapely.STRtree([paint.area if is_opaque else None for paint, is_opaque in layered])
    # Shapes overlap slightly: antialiased edges that only met would let the background through.
    underlap = pixel * opacity / (2 - opacity) / 2
    for index, (paint, _) in enumerate(layered):
        overlapping = tree.query(paint.area, "intersects")
        if occluders := [layered[other][0] for other in overlapping[overlapping > index]]:
            paint.occluders += occluders
            areas = [each.area for each in occluders]
            paint.unoccluded = subtract_occluders(paint.visible_area, areas, underlap)


def fades_exactly(group: SvgObject) -> bool:
    """Whether `cut_overlaps` is enough: nothing translucent in the group lies over another part."""
    layered = list(_paints(group, is_faded=False)) if _local_opacity(group) < 1 else []
    tree = shapely.STRtree([paint.area for paint, _ in layered])
    return not any(
        (layered[other][0].area & paint.area).area > 1e-3 * paint.area.area
        for index, (paint, is_opaque) in enumerate(layered)
        if not is_opaque
        for other in tree.query(paint.area, "intersects")
        if other < index
    )


def subtract_occluders(area: Area, occluders: list[Area], underlap: float) -> Area:
    """The area minus the occluders, but still reaching `underlap` beneath their edges."""
    remainder = polygons(area - shapely.unary_union(occluders), 1e-6)
    return cleaned(area & remainder.buffer(underlap, quad_segs=1))


def _local_opacity(item: SvgObject) -> float:
    return fraction(item.state.style["opacity"]) if item.is_placed else 1


def _paints(item: SvgObject, is_faded: bool) -> Iterator[tuple[PaintedArea, bool]]:
    """The fills and strokes from back to front, and whether each is opaque within the group."""
    for paint in item.paints:
        yield paint, paint.is_opaque and not is_faded
    for child in item.children:
        yield from _paints(child, is_faded or _local_opacity(child) < 1)
