"""Resolves an SVG `fill` or `stroke` to a flat colour or a gradient.

A *paint server* is SVG's term for a gradient or a pattern that a style refers to by `url(#id)`.
"""

import math
from collections import ChainMap
from dataclasses import replace
from typing import Any

import numpy as np

from engine.assets.svg.coords import (
    Matrix,
    Viewport,
    fraction,
    max_scale,
    parse_transform,
    pose_matrix,
    transform_points,
)
from engine.assets.svg.document import SvgFile
from engine.assets.svg.styles import Style, Styles
from engine.assets.svg.support import is_plain_color, is_supported
from engine.document import Element
from engine.errors import Invalid
from engine.schema.colors import pack_color

# Offsets, premultiplied colours, the matrix to gradient space, and the focus (-1 if linear).
GradientParts = tuple[Any, Any, Matrix, float]

_GRADIENTS = ("linearGradient", "radialGradient")
_SERVERS = (*_GRADIENTS, "pattern", "meshgradient", "hatch")
_MAX_LINKS = 16
_MAX_REPEATS = 8  # with more, a mesh's row of colours would be too coarse


class PaintServers:
    def __init__(self, document: SvgFile, styles: Styles) -> None:
        self.document, self.styles = document, styles

    def server(self, paint: str) -> Element | None:
        found = self.document.find(paint) if paint.startswith("url(") else None
        return found if found and found.tag in _SERVERS else None

    def is_in_user_space(self, server: Element) -> bool:
        """Whether a server paints the same, whatever the bounds of the shape."""
        node = _merged(self._href_chain(server))
        units = node.get("patternUnits" if server.tag == "pattern" else "gradientUnits")
        return units == "userSpaceOnUse" and node.get("patternContentUnits") != "objectBoundingBox"

    def period(
        self, server: Element, points: Any, matrix: Matrix, view: Viewport
    ) -> tuple[float, float] | None:
        """The size of a pattern's tile on the page, measured as resvg does. None if it has none."""
        node = _merged(self._href_chain(server))
        try:
            to_page = matrix @ parse_transform(node.get("patternTransform", "none"))
            if node.get("patternUnits") == "userSpaceOnUse":
                size = view.read(node, "width", "height")
            else:
                size = Viewport(1, 1).read(node, "width", "height") * np.ptp(points, axis=0)
        except Invalid:
            return None
        width, height = (np.hypot(*to_page[:2, :2].T) * size).tolist()
        return (width, height) if min(width, height) > 1e-6 else None

    def gradient(
        self, server: Element, points: Any, view: Viewport, reach: float
    ) -> GradientParts | None:
        """A gradient in the local space of a shape's `points`. None if a mesh cannot show it.

        `reach` is how far the paint can lie beyond those points.
        """
        try:
            return self._gradient(self._href_chain(server), points, view, reach)
        except Invalid:
            return None

    def _gradient(
        self, links: list[Element], points: Any, view: Viewport, reach: float
    ) -> GradientParts | None:
        stops = next((link.children for link in links if link.children), [])
        for each in (*links, *stops):
            style = self.styles.in_place(each)
            is_plain = is_plain_color(style["stop-color"]) and style["transform-origin"] == "0 0"
            is_in_place = each.tag in (_GRADIENTS if each in links else ["stop"])
            if not (is_plain and is_in_place and is_supported(each, style, self.styles)):
                return None
        if not stops or len(links) == _MAX_LINKS:
            return None
        offsets, colors = self._stops(stops * 2 if len(stops) == 1 else stops)
        node = _merged(links)
        to_shape = parse_transform(node.get("gradientTransform", "none"))
        if node.get("gradientUnits") != "userSpaceOnUse":
            box = pose_matrix(points.min(axis=0)) @ np.diag([*np.ptp(points, axis=0), 1])
            to_shape = box @ to_shape
            view = Viewport(1, 1)
        local, focus = _gradient_matrix(node, view)
        if focus > 0.99 or not abs(np.linalg.det(to_shape @ local)) > 1e-18:
            return None
        matrix = np.linalg.inv(to_shape @ local)
        if (spread := node.get("spreadMethod")) in ("repeat", "reflect"):
            reached = transform_points(points, matrix) * (1, focus >= 0)
            max_offset = (np.hypot(*reached.T).max() + reach * max_scale(matrix)) / (
                1 - max(focus, 0)
            )
            if not max_offset < _MAX_REPEATS:
                return None
            offsets, colors = _repeat_stops(offsets, colors, max_offset, spread == "reflect")
        # SVG interpolates colours without premultiplying them. Extra stops approximate that.
        if np.ptp(colors[:, 3]):
            known, subdivided = range(len(offsets)), np.arange(len(offsets) * 8 - 7) / 8
            offsets, *rows = (np.interp(subdivided, known, row) for row in (offsets, *colors.T))
            colors = np.transpose(rows)
        colors = colors / 255
        colors[:, :3] *= colors[:, 3:]
        return offsets, colors, matrix, focus

    def _href_chain(self, server: Element) -> list[Element]:
        """The server and those that it inherits from. Inkscape keeps the stops in a linked one."""
        links = [server]
        while len(links) < _MAX_LINKS and (linked := self.document.find(links[-1].get("href"))):
            links.append(linked)
        return links

    def _stops(self, stops: list[Element]) -> tuple[Any, Any]:
        offsets = np.maximum.accumulate([fraction(stop.get("offset", "0")) for stop in stops])
        colors = [
            channels(style["stop-color"], style) * [1, 1, 1, fraction(style["stop-opacity"])]
            for style in map(self.styles.in_place, stops)
        ]
        return offsets, np.array(colors)


def _merged(links: list[Element]) -> Element:
    return replace(links[0], attributes=dict(ChainMap(*(link.attributes for link in links))))


def flat_color(style: Style, role: str) -> Any:
    """The channels of a `fill` or `stroke` that is a colour, or that falls back on one."""
    paint = style[role]
    if paint.startswith("context-"):  # resvg draws it, so only its area matters
        paint = "grey"
    if paint.startswith("url(") and not (paint := paint.partition(")")[2].strip()):
        raise Invalid(f"The {role} {style[role]} is not in this file. Choose another.")
    return channels(paint, style)


def average_color(gradient: GradientParts) -> Any:
    offsets, colors, *_ = gradient
    along = np.linspace(0, 1, 33)
    *rgb, alpha = (np.interp(along, offsets, channel).mean() for channel in colors.T)
    return np.array([*np.divide(rgb, alpha or 1), alpha]) * 255


def _gradient_matrix(node: Element, view: Viewport) -> tuple[Matrix, float]:
    """The matrix from gradient space, where offsets run from 0 to 1; and the focus."""
    if node.tag == "linearGradient":
        x, y, y2 = view.read(node, "x1", "y1", "y2")
        axis = complex(view.read(node, "x2", default="100%")[0], y2) - complex(x, y)
        focus = -1.0
    else:
        *centre, radius = view.read(node, "cx", "cy", "r", default="50%")
        x, y = (
            view.read(node, name)[0] if node.get(name) else middle
            for name, middle in zip(("fx", "fy"), centre, strict=True)
        )
        to_centre = complex(*centre) - complex(x, y)
        axis = radius * (to_centre / abs(to_centre) if to_centre else 1)
        focus = abs(to_centre) / radius if radius > 0 else math.inf
    return np.array([[axis.real, -axis.imag, x], [axis.imag, axis.real, y], [0, 0, 1]]), focus


def _repeat_stops(offsets: Any, colors: Any, max_offset: float, reflects: bool) -> tuple[Any, Any]:
    """Implements `spreadMethod` by repeating the stops as far as `max_offset`, both ways."""
    offsets = np.pad(offsets, 1, constant_values=(0, 1))
    colors = colors[[0, *range(len(colors)), -1]]
    count = math.ceil(max_offset)
    periods = [
        (n + 1 - offsets[::-1], colors[::-1]) if reflects and n % 2 else (n + offsets, colors)
        for n in range(-count, count)
    ]
    all_offsets, all_colors = zip(*periods, strict=True)
    return np.concatenate(all_offsets), np.concatenate(all_colors)


def channels(color: str, style: Style) -> Any:
    """RGBA from 0 to 255, not premultiplied."""
    color = style["color"] if color.lower() == "currentcolor" else color
    packed = pack_color(color.partition(" icc-color")[0])
    return np.array(list(packed.to_bytes(4, "little")), float)
