"""Writes areas, lines and poses as the attributes of game elements."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import shapely

from engine.assets.svg.coords import Area, Matrix, turn_of
from engine.assets.svg.labels import Setting
from engine.document import Element
from engine.errors import Origin
from engine.geometry.outline import polygons
from engine.schema.values import LONGEST

_MOST_POINTS = LONGEST // 25  # whose path data fits in a text
_THINNEST = 0.001  # px; rounding would leave nothing of a thinner sliver


@dataclass(frozen=True, slots=True)
class Drawn(Origin):
    """An object in a drawing. Its element's attributes are not in the file, but labels set some."""

    labelled: dict[str, Origin] = field(default_factory=dict, compare=False)

    def at(self, attribute: str) -> Origin:
        return self.labelled.get(attribute, self)


def element(tag: str, origin: Origin, attributes: dict[str, str]) -> Element:
    drawn = Drawn(origin.source, origin.place, origin.attribute)
    return Element(tag, attributes, drawn)


def override(target: Element, name: str, setting: Setting) -> None:
    target.attributes[name] = setting.value
    if isinstance(target.origin, Drawn):
        target.origin.labelled[name] = setting.origin


def number(value: float) -> str:
    return f"{round(value, 4) + 0.0:.12g}"


def pair(values: Any) -> str:
    return " ".join(map(number, values))


def pose(matrix: Matrix) -> dict[str, str]:
    angle, scale, flip = turn_of(matrix)
    written = {"x": number(matrix[0, 2]), "y": number(matrix[1, 2])}
    others = {"angle": number(angle), "scale": number(scale), "flip_x": "true" if flip else "0"}
    return written | {k: v for k, v in others.items() if v != ("1" if k == "scale" else "0")}


def line_data(points: Any, closed: bool) -> str:
    first, *rest = [f"{x} {y}" for x, y in np.round(points, 3).tolist()]
    return f"M{first} L{' '.join(rest)}{' Z' * closed}"


def path(area: Area) -> dict[str, str]:
    rings = shapely.get_rings(shapely.get_parts(area))
    return {"path": " ".join(line_data(shapely.get_coordinates(r)[:-1], True) for r in rings)}


def outline(area: Area) -> dict[str, str]:
    """A box or a circle where it is one, since a polygon would not roll smoothly."""
    left, top, right, bottom = area.bounds
    if math.hypot(left + right, top + bottom) < 0.2:
        if math.isclose(area.area, area.envelope.area, rel_tol=1e-5):
            return {"box": pair([right - left, bottom - top])}
        radii = np.hypot(*shapely.get_coordinates(area).T)
        radius = float(radii.max())
        is_full = area.area > math.pi * (radius - 0.15) ** 2
        if len(radii) > 8 and is_full and np.ptp(radii) < 0.15:
            return {"circle": number(round(radius, 2))}
    return path(area)


def portions(area: Area) -> list[Area]:
    """The area, halved until each part is short enough to write."""
    points = shapely.get_coordinates(area)
    if len(points) <= _MOST_POINTS:
        return [area] if area.area > area.length * _THINNEST else []
    axis = int(np.ptp(points, axis=0).argmax())
    low, high = list(area.bounds), list(area.bounds)
    low[axis + 2] = high[axis] = (low[axis] + low[axis + 2]) / 2
    whole = shapely.make_valid(area)
    return [part for box in (low, high) for part in portions(polygons(whole & shapely.box(*box)))]
