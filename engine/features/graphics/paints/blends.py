"""Colour points, blended over a shape. Points here are complex numbers.

Each colour counts by the inverse square of the way to its point *within* the shape, so that none
crosses a gap.
"""

import re
from functools import lru_cache
from typing import Any

import numpy as np

from engine.errors import Invalid
from engine.features.graphics.paints.gradients import premultiplied
from engine.geometry.curves import Ring
from engine.geometry.outline import rings
from engine.render.meshes import Paint
from engine.schema.field_types import TextType, ValueContext, outside_brackets
from engine.schema.values import NUMBER_PATTERN

_TEXELS = 96  # along each side
_MOST_POINTS = 256
_PLACED = re.compile(rf"(?P<x>{NUMBER_PATTERN})[\s,]+(?P<y>{NUMBER_PATTERN})[\s:]+(?P<color>.+)")


@lru_cache(maxsize=256)
def _entries(text: str) -> list[tuple[complex | None, Any]]:
    entries: list[tuple[complex | None, Any]] = []
    for part in outside_brackets(";", text):
        if placed := _PLACED.fullmatch(part):
            point = complex(float(placed["x"]), float(placed["y"]))
            entries.append((point, premultiplied(placed["color"])))
        elif re.search(r"(^|\s)[+\-.\d]+[,\s]", re.sub(r"\(.*?\)", "", part)):
            raise Invalid(f"Put ; between colour points, as in '0,0 red; 40,0 blue', not '{part}'.")
        else:
            entries += [(None, premultiplied(word)) for word in outside_brackets(r"[\s,]+", part)]
    if not 0 < len(entries) <= _MOST_POINTS:
        raise Invalid(f"'colors' takes from 1 to {_MOST_POINTS} colours.")
    return entries


class ColorPointsKind(TextType):
    label = "colour points"

    def accept(self, value: Any, place: ValueContext) -> Any:
        _entries(super().accept(value, place))
        return value


def color_points(text: str, corners: Ring) -> tuple[Any, Any]:
    """Colours that have no place of their own go to the corners, in order."""
    entries, free = _entries(text), [complex(*corner) for corner in corners]
    if (unplaced := sum(point is None for point, _ in entries)) not in (0, len(free)):
        raise Invalid(
            f"'colors' has {unplaced} with no place, and the outline has {len(free)} points to "
            "take them. Give one for each, or write places, as in '0,0 red; 40,0 blue'."
        )
    points = [free.pop(0) if point is None else point for point, _ in entries]
    return np.array(points), np.array([color for _, color in entries])


def _in_sight(source: complex, targets: Any, starts: Any, ends: Any) -> Any:
    rays, starts, ends = (targets - source)[:, None].conj(), starts - source, ends - source
    before, after = (rays * starts).imag, (rays * ends).imag
    reach = (starts.conj() * ends).imag
    return ~((before * after < 0) & (reach * (after - before - reach) > 0)).any(axis=1)


def _distances(area: Any, points: Any, texels: Any, grain: float) -> Any:
    """From each point to each texel, by the shortest way round the inward corners."""
    import shapely

    straight = abs(points[:, None] - texels)
    # The room takes in the texels just outside, which the edge of the shape blends with.
    room = area.buffer(2 * grain, join_style="mitre", mitre_limit=2).simplify(grain / 2)
    loops = [ring @ (1, 1j) for ring in rings(room)]
    starts, ends, befores = (np.concatenate([np.roll(p, n) for p in loops]) for n in (0, -1, 1))
    coming, going = (step / abs(step) for step in (starts - befores, ends - starts))
    bends = (starts + (coming - going) * 1e-3)[(coming.conj() * going).imag < 0]
    nodes = np.concatenate([points, bends])
    between = np.where(
        [_in_sight(node, nodes, starts, ends) for node in nodes],
        abs(nodes[:, None] - nodes),
        np.inf,
    )
    for at in range(len(points), len(nodes)):
        between = np.minimum(between, between[:, at, None] + between[at])
    inside = np.flatnonzero(shapely.contains_xy(room, texels.real, texels.imag))
    found = np.full(straight.shape, np.inf)
    for at, node in enumerate(nodes):
        seen = inside[_in_sight(node, texels[inside], starts, ends)]
        ways = between[: len(points), at, None] + abs(texels[seen] - node)
        found[:, seen] = np.minimum(found[:, seen], ways)
    beyond = ~shapely.contains_xy(room, points.real, points.imag)
    return np.where(beyond[:, None] | np.isinf(found).all(axis=0), straight, found)


def blend(area: Any, points: Any, colors: Any) -> Paint:
    left, top, right, bottom = area.bounds
    step = np.array([right - left, bottom - top]) / (_TEXELS - 1)
    down, across = np.mgrid[:_TEXELS, :_TEXELS]
    texels = (left + across * step[0] + 1j * (top + down * step[1])).ravel()
    weights = 1 / (_distances(area, points, texels, step.max()) ** 2 + 1e-12)
    field = (weights.T @ colors / weights.sum(axis=0)[:, None]).reshape(_TEXELS, _TEXELS, 4)
    for point, color in zip(points, colors, strict=True):  # so that each shows exactly
        x, y = (point.real - left) / step[0], (point.imag - top) / step[1]
        field[(abs(across - x) < 1) & (abs(down - y) < 1)] = color
    matrix = np.array([[1, 0, -left], [0, 1, -top]]) / (step * (_TEXELS - 1))[:, None]
    return Paint(field, matrix)
