"""Blends the `colors` of a `<shape>` over its area. Points are complex numbers, x + yj.

Each colour is weighted by the inverse square of the distance to its point. Distance is measured
along the shortest path *within* the shape, so that colour does not leak across a gap.
"""

import re
from functools import lru_cache
from typing import Annotated, Any

import numpy as np

from engine.errors import Invalid
from engine.geometry.curves import Ring
from engine.geometry.outline import rings
from engine.render.meshes import Paint
from engine.render.paints.gradients import premultiplied
from engine.schema.field_types import TextType, ValueContext, split_outside_brackets
from engine.schema.values import NUMBER_PATTERN

_TEXELS = 96  # along each side of the grid in which the blend is computed
_MAX_POINTS = 256
_POINT_AND_COLOR = re.compile(
    rf"(?P<x>{NUMBER_PATTERN})[\s,]+(?P<y>{NUMBER_PATTERN})[\s:]+(?P<color>.+)"
)


@lru_cache(maxsize=256)
def _entries(text: str) -> list[tuple[complex | None, Any]]:
    """Parses `colors` into pairs of a position, or None, and a premultiplied colour."""
    entries: list[tuple[complex | None, Any]] = []
    for entry in split_outside_brackets(";", text):
        if match := _POINT_AND_COLOR.fullmatch(entry):
            point = complex(float(match["x"]), float(match["y"]))
            entries.append((point, premultiplied(match["color"])))
        elif re.search(r"(^|\s)[+\-.\d]+[,\s]", re.sub(r"\(.*?\)", "", entry)):
            raise Invalid(
                f"Put ; between colour points, as in '0,0 red; 40,0 blue', not '{entry}'."
            )
        else:
            entries += [
                (None, premultiplied(word)) for word in split_outside_brackets(r"[\s,]+", entry)
            ]
    if not 0 < len(entries) <= _MAX_POINTS:
        raise Invalid(f"'colors' takes from 1 to {_MAX_POINTS} colours.")
    return entries


class ColorPointsType(TextType):
    label = "colour points"

    def accept(self, value: Any, context: ValueContext) -> Any:
        _entries(super().accept(value, context))
        return value


ColorPoints = Annotated[str, ColorPointsType()]


def parse_color_points(text: str, corners: Ring) -> tuple[Any, Any]:
    """Arrays of positions and colours. Colours with no position go to the corners, in order."""
    entries, unused = _entries(text), [complex(*corner) for corner in corners]
    if (unplaced := sum(point is None for point, _ in entries)) not in (0, len(unused)):
        raise Invalid(
            f"'colors' has {unplaced} with no place, and the outline has {len(unused)} points to "
            "take them. Give one for each, or write places, as in '0,0 red; 40,0 blue'."
        )
    points = [unused.pop(0) if point is None else point for point, _ in entries]
    return np.array(points), np.array([color for _, color in entries])


def _is_visible(source: complex, targets: Any, starts: Any, ends: Any) -> Any:
    """For each target, whether the line from `source` crosses none of the edges."""
    rays, starts, ends = (targets - source)[:, None].conj(), starts - source, ends - source
    # `(a.conj() * b).imag` is the cross product of a and b.
    start_side, end_side = (rays * starts).imag, (rays * ends).imag
    edge_cross = (starts.conj() * ends).imag
    crosses = (start_side * end_side < 0) & (edge_cross * (end_side - start_side - edge_cross) > 0)
    return ~crosses.any(axis=1)


def _distances(area: Any, points: Any, texels: Any, texel_size: float) -> Any:
    """From each point to each texel, by the shortest path in the area's visibility graph."""
    import shapely

    straight = abs(points[:, None] - texels)
    # Pad the area to include the texels just outside, which its edge is filtered with.
    padded = area.buffer(2 * texel_size, join_style="mitre", mitre_limit=2).simplify(texel_size / 2)
    loops = [ring @ (1, 1j) for ring in rings(padded)]
    starts, ends, previous = (np.concatenate([np.roll(p, n) for p in loops]) for n in (0, -1, 1))
    incoming, outgoing = (step / abs(step) for step in (starts - previous, ends - starts))
    reflex_corners = (starts + (incoming - outgoing) * 1e-3)[(incoming.conj() * outgoing).imag < 0]
    nodes = np.concatenate([points, reflex_corners])
    is_linked = [_is_visible(node, nodes, starts, ends) for node in nodes]
    shortest = np.where(is_linked, abs(nodes[:, None] - nodes), np.inf)
    # Floyd-Warshall, with only the reflex corners as waypoints.
    for index in range(len(points), len(nodes)):
        shortest = np.minimum(shortest, shortest[:, index, None] + shortest[index])
    inside = np.flatnonzero(shapely.contains_xy(padded, texels.real, texels.imag))
    distances = np.full(straight.shape, np.inf)
    for index, node in enumerate(nodes):
        visible = inside[_is_visible(node, texels[inside], starts, ends)]
        lengths = shortest[: len(points), index, None] + abs(texels[visible] - node)
        distances[:, visible] = np.minimum(distances[:, visible], lengths)
    # Fall back on straight distance for a point outside, or a texel that no path reaches.
    is_outside = ~shapely.contains_xy(padded, points.real, points.imag)
    return np.where(is_outside[:, None] | np.isinf(distances).all(axis=0), straight, distances)


def blend_color_points(area: Any, points: Any, colors: Any) -> Paint:
    left, top, right, bottom = area.bounds
    step = np.array([right - left, bottom - top]) / (_TEXELS - 1)
    row, column = np.mgrid[:_TEXELS, :_TEXELS]
    texels = (left + column * step[0] + 1j * (top + row * step[1])).ravel()
    weights = 1 / (_distances(area, points, texels, step.max()) ** 2 + 1e-12)
    grid = (weights.T @ colors / weights.sum(axis=0)[:, None]).reshape(_TEXELS, _TEXELS, 4)
    # Set the four texels around each point, so that its colour shows exactly.
    for point, color in zip(points, colors, strict=True):
        x, y = (point.real - left) / step[0], (point.imag - top) / step[1]
        grid[(abs(column - x) < 1) & (abs(row - y) < 1)] = color
    matrix = np.array([[1, 0, -left], [0, 1, -top]]) / (step * (_TEXELS - 1))[:, None]
    return Paint(grid, matrix)
