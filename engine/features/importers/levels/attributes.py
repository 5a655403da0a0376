"""Writes areas, lines and poses as the attributes of game elements."""

import math
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
import shapely

from engine.plugin import Element, LabelValue, Origin

if TYPE_CHECKING:  # `engine.svg` is slow to import, and a map needs none of it
    from engine.svg import Area, Matrix

_MAX_POINTS = 40_000  # in one path, so that its data fits in a text of 1,000,000 characters
_MIN_THICKNESS = 0.001  # px; rounding would leave nothing of a thinner sliver


@dataclass(frozen=True, slots=True)
class DrawingOrigin(Origin):
    """The origin of an element made from a drawing or map, and of attributes that labels set."""

    labelled: dict[str, Origin] = field(default_factory=dict, compare=False)

    def at(self, attribute: str) -> Origin:
        return self.labelled.get(attribute, self)


def element(tag: str, origin: Origin, attributes: dict[str, str]) -> Element:
    drawing_origin = DrawingOrigin(origin.source, origin.index, origin.attribute)
    return Element(tag, attributes, drawing_origin)


def override(target: Element, name: str, setting: LabelValue) -> None:
    """Sets an attribute from a label, so that an error in it points to the label."""
    target.attributes[name] = setting.value
    if isinstance(target.origin, DrawingOrigin):
        target.origin.labelled[name] = setting.origin


def number(value: float) -> str:
    """Adding 0.0 turns -0.0 into 0."""
    return f"{round(value, 4) + 0.0:.12g}"


def pair(values: Any) -> str:
    return " ".join(map(number, values))


def pose(matrix: "Matrix") -> dict[str, str]:
    from engine.svg import decompose

    angle, scale, flip = decompose(matrix)
    position = {"x": number(matrix[0, 2]), "y": number(matrix[1, 2])}
    others = {"angle": number(angle), "scale": number(scale), "flip_x": "true" if flip else "0"}
    return position | {k: v for k, v in others.items() if v != ("1" if k == "scale" else "0")}


def path_data(points: Any, closed: bool) -> str:
    first, *rest = [f"{x} {y}" for x, y in np.round(points, 3).tolist()]
    return f"M{first} L{' '.join(rest)}{' Z' * closed}"


def path(area: "Area") -> dict[str, str]:
    rings = shapely.get_rings(shapely.get_parts(area))
    return {"path": " ".join(path_data(shapely.get_coordinates(r)[:-1], True) for r in rings)}


def outline(area: "Area") -> dict[str, str]:
    """Attributes for a box or a circle if the area is one, or else for a path.

    A circle must be recognised, since a polygon would not roll smoothly.
    """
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


def split_to_fit(area: "Area") -> list["Area"]:
    """Halves an area until each piece has few enough points for one attribute."""
    from engine.svg import polygons

    points = shapely.get_coordinates(area)
    if len(points) <= _MAX_POINTS:
        return [area] if area.area > area.length * _MIN_THICKNESS else []
    axis = int(np.ptp(points, axis=0).argmax())
    low, high = list(area.bounds), list(area.bounds)
    low[axis + 2] = high[axis] = (low[axis] + low[axis + 2]) / 2
    valid = shapely.make_valid(area)
    return [
        piece for box in (low, high) for piece in split_to_fit(polygons(valid & shapely.box(*box)))
    ]
