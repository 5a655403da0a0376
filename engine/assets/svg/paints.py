"""Resolves an SVG `fill` or `stroke` to a flat colour or a gradient.

A *paint server* is SVG's term for a gradient or a pattern that a style refers to by `url(#id)`.
"""

import math
from collections import ChainMap
from dataclasses import replace
from typing import Any

import numpy as np
from PIL import Image

from engine.assets.images import read_image
from engine.assets.svg.coords import (
    Matrix,
    Viewport,
    fraction,
    parse_transform,
    pose_matrix,
    transform_points,
)
from engine.assets.svg.document import SvgFile
from engine.assets.svg.pictures import image_file
from engine.assets.svg.shapes import SHAPES
from engine.assets.svg.styles import Style, Styles
from engine.document import Element
from engine.errors import Invalid
from engine.schema.colors import pack_color

# Offsets, premultiplied colours, the matrix to gradient space, and the focus (-1 if linear).
GradientParts = tuple[Any, Any, Matrix, float]

_GREY = np.array([128.0, 128, 128, 255])
_MAX_LINKS = 16
_MAX_REPEATS = 32


class PaintServers:
    def __init__(self, document: SvgFile, styles: Styles) -> None:
        self.document, self.styles = document, styles

    def color(self, style: Style, role: str, opacity: float) -> str | None:
        """The `fill` or `stroke` as `#rrggbbaa`, or None if clear. A paint server is averaged."""
        paint = style[role]
        if not paint.startswith("url("):
            channels = _channels(paint, style)
        elif server := self.document.find(paint):
            channels = self._average_color(server)
        elif fallback := paint.partition(")")[2].strip():
            channels = _channels(fallback, style)
        else:
            raise Invalid(f"The {role} {paint} is not in this file. Choose another.")
        channels = np.rint(channels * [1, 1, 1, opacity * fraction(style[f"{role}-opacity"])])
        return "#" + bytes(channels.astype(np.uint8)).hex() if channels[3] else None

    def gradient(self, paint: str, points: Any, view: Viewport) -> GradientParts | None:
        """The gradient that `paint` refers to, if any, in the local space of a shape's `points`."""
        server = self.document.find(paint) if paint.startswith("url(") else None
        if server is None or server.tag not in ("linearGradient", "radialGradient"):
            return None
        links = self._href_chain(server)
        offsets, colors = self._stops(next((link for link in links if link.children), server))
        node = replace(server, attributes=dict(ChainMap(*(link.attributes for link in links))))
        to_shape = parse_transform(node.get("gradientTransform", "none"))
        if node.get("gradientUnits") != "userSpaceOnUse":
            box = pose_matrix(points.min(axis=0)) @ np.diag([*np.ptp(points, axis=0), 1])
            to_shape = box @ to_shape
            view = Viewport(1, 1)
        local, focus = _gradient_matrix(node, view)
        if len(offsets) < 2 or abs(np.linalg.det(to_shape @ local)) < 1e-18:
            return None
        matrix = np.linalg.inv(to_shape @ local)
        if (spread := node.get("spreadMethod")) in ("repeat", "reflect"):
            max_offset = np.hypot(*transform_points(points, matrix).T).max() / (1 - max(focus, 0))
            offsets, colors = _repeat_stops(offsets, colors, max_offset, spread == "reflect")
        # SVG interpolates colours without premultiplying them. Extra stops approximate that.
        if np.ptp(colors[:, 3]):
            known, subdivided = range(len(offsets)), np.arange(len(offsets) * 8 - 7) / 8
            offsets, *channels = (np.interp(subdivided, known, row) for row in (offsets, *colors.T))
            colors = np.transpose(channels)
        colors = colors / 255
        colors[:, :3] *= colors[:, 3:]
        return offsets, colors, matrix, focus

    def _href_chain(self, server: Element) -> list[Element]:
        """The server and those that it inherits from. Inkscape keeps the stops in a linked one."""
        links = [server]
        while len(links) < _MAX_LINKS and (linked := self.document.find(links[-1].get("href"))):
            links.append(linked)
        return links

    def _average_color(self, server: Element) -> Any:
        server = next((link for link in self._href_chain(server) if link.children), server)
        is_pattern = server.tag == "pattern"
        samples = self._pattern_samples(server) if is_pattern else self._gradient_samples(server)
        if not any(sample[3] for sample in samples):
            return np.zeros(4)
        colors, alphas = np.array(samples)[:, :3], np.array(samples)[:, 3]
        # A pattern counts as having no gaps, or solid ground could be almost invisible.
        alpha = alphas.max() if is_pattern else alphas.mean()
        return np.append(np.average(colors, axis=0, weights=alphas), alpha)

    def _stops(self, gradient: Element) -> tuple[Any, Any]:
        stops = [node for node in gradient.children if node.tag == "stop"]
        offsets = np.maximum.accumulate([fraction(stop.get("offset", "0")) for stop in stops])
        colors = [
            _channels(style["stop-color"], style) * [1, 1, 1, fraction(style["stop-opacity"])]
            for style in map(self.styles.of, stops)
        ]
        return offsets, np.array(colors)

    def _gradient_samples(self, gradient: Element) -> list[Any]:
        offsets, colors = self._stops(gradient)
        if not len(offsets):
            return [] if gradient.tag.endswith("Gradient") else [_GREY]
        along = np.linspace(0, 1, 33)
        return list(np.transpose([np.interp(along, offsets, c) for c in np.transpose(colors)]))

    def _pattern_samples(self, node: Element, *outer: Style) -> list[Any]:
        style = self.styles.of(node, *outer)
        try:
            if node.tag == "image":
                average = read_image(image_file(node)).resize((1, 1), Image.Resampling.BOX)
                return [np.asarray(average.convert("RGBA"), float)[0, 0]]
            if node.tag in SHAPES:
                return [_channels(style[role], style) for role in ("fill", "stroke")]
        except Invalid:
            return [_GREY]
        samples = [each for child in node.children for each in self._pattern_samples(child, style)]
        return samples if samples or outer else [_GREY]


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
        focus = min(abs(to_centre) / (radius or 1), 0.99)
    return np.array([[axis.real, -axis.imag, x], [axis.imag, axis.real, y], [0, 0, 1]]), focus


def _repeat_stops(offsets: Any, colors: Any, max_offset: float, reflects: bool) -> tuple[Any, Any]:
    """Implements `spreadMethod` by repeating the stops as far as `max_offset`, both ways."""
    offsets = np.pad(offsets, 1, constant_values=(0, 1))
    colors = colors[[0, *range(len(colors)), -1]]
    count = min(math.ceil(max_offset), _MAX_REPEATS)
    periods = [
        (n + 1 - offsets[::-1], colors[::-1]) if reflects and n % 2 else (n + offsets, colors)
        for n in range(-count, count)
    ]
    all_offsets, all_colors = zip(*periods, strict=True)
    return np.concatenate(all_offsets), np.concatenate(all_colors)


def _channels(color: str, style: Style) -> Any:
    """RGBA from 0 to 255, not premultiplied."""
    color = style["color"] if color.lower() == "currentcolor" else color
    packed = pack_color(color.partition(" icc-color")[0])
    return np.array(list(packed.to_bytes(4, "little")), float)
