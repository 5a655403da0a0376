"""Crops a filter's region to the part that is being drawn.

resvg works a filter out over 25 times the area that it is asked for, which makes one that spans a
level slow. Cropping is safe when each pixel depends only on those within a known reach.
"""

from typing import Any, NamedTuple

import numpy as np
import shapely

from engine.assets.svg.coords import Matrix, Viewport, max_scale, numbers, transform_area
from engine.document import Element

# For each primitive, how far one unit of each of these attributes reaches.
_REACHES: dict[str, dict[str, float]] = {
    **{f"fe{name}": {} for name in ("Blend", "ColorMatrix", "ComponentTransfer", "Composite")},
    **{f"fe{name}": {} for name in ("Flood", "Merge")},
    "feGaussianBlur": {"stdDeviation": 3},
    "feOffset": {"dx": 1, "dy": 1},
    "feDropShadow": {"stdDeviation": 3, "dx": 1, "dy": 1},
    "feMorphology": {"radius": 1},
}
_REGION = {"x": "-10%", "y": "-10%", "width": "120%", "height": "120%"}


class FilterCrop(NamedTuple):
    region: tuple[float, ...]  # left, top, right and bottom, in the filtered object's space
    reach: float  # on the page
    from_page: tuple[float, ...]  # the matrix to that space, row by row

    def attributes(self, box: Any) -> str:
        """The attributes of the region that is needed to draw a box on the page."""
        needed = shapely.box(*np.add(box, np.multiply(self.reach, (-1, -1, 1, 1))))
        bounds = transform_area(needed, np.reshape(self.from_page, (3, 3))).bounds
        low, high = np.maximum(bounds[:2], self.region[:2]), np.minimum(bounds[2:], self.region[2:])
        values = zip(_REGION, (*low, *np.maximum(high - low, 0)), strict=True)
        return 'filterUnits="userSpaceOnUse" ' + " ".join(f'{k}="{v}"' for k, v in values)


def crop_of(node: Element, points: Any, matrix: Matrix, view: Viewport) -> FilterCrop | None:
    """For a `<filter>` on an object with these local points. None if it cannot be cropped."""
    reach = 0.0
    if node.tag != "filter" or node.get("href") or node.get("primitiveUnits")[:1] == "o":
        return None
    for primitive in node.children:
        if primitive.tag not in _REACHES:
            return None
        for name, factor in _REACHES[primitive.tag].items():
            reach += factor * max(map(abs, numbers(primitive.get(name))), default=2)
    if node.get("filterUnits") != "userSpaceOnUse":
        view, corner, size = Viewport(1, 1), points.min(axis=0), np.ptp(points, axis=0)
    else:
        corner, size = np.zeros(2), np.ones(2)
    sides = np.reshape([view.read(node, k, default=v) for k, v in _REGION.items()], (2, 2)) * size
    region = np.append(corner + sides[0], corner + sides.sum(axis=0))
    from_page = np.linalg.inv(matrix).ravel()
    return FilterCrop(tuple(region.tolist()), reach * max_scale(matrix), tuple(from_page.tolist()))
