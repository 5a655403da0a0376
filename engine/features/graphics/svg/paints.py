"""SVG's paints: the one flat colour that stands for each, and gradients as they are."""

import math
from collections import ChainMap
from dataclasses import replace
from typing import Any

import numpy as np
from PIL import Image

from engine.document import Element
from engine.errors import Invalid
from engine.features.graphics.paints.gradients import Gradient
from engine.features.graphics.sprites.images import read_image
from engine.features.graphics.svg.areas import SHAPES
from engine.features.graphics.svg.document import SvgFile
from engine.features.graphics.svg.pictures import image_file
from engine.features.graphics.svg.space import Matrix, Viewport, fraction, moved, placing, transform
from engine.features.graphics.svg.styles import Style, Styles
from engine.schema.colors import pack_color

_GREY = np.array([128.0, 128, 128, 255])
_MOST_LINKS = 16
_MOST_REPEATS = 32


class Paints:
    def __init__(self, document: SvgFile, styles: Styles) -> None:
        self.document, self.styles = document, styles

    def color(self, style: Style, part: str, opacity: float) -> str | None:
        """Of the `fill` or the `stroke`. None if it cannot be seen."""
        paint = style[part]
        if not paint.startswith("url("):
            channels = _channels(paint, style)
        elif server := self.document.find(paint):
            channels = self._average(server)
        elif fallback := paint.partition(")")[2].strip():
            channels = _channels(fallback, style)
        else:
            raise Invalid(f"The {part} {paint} is not in this file. Choose another.")
        channels = np.rint(channels * [1, 1, 1, opacity * fraction(style[f"{part}-opacity"])])
        return "#" + bytes(channels.astype(np.uint8)).hex() if channels[3] else None

    def gradient(self, paint: str, points: Any, view: Viewport) -> Gradient | None:
        """For the shape that has these points, in its own terms."""
        server = self.document.find(paint) if paint.startswith("url(") else None
        if server is None or server.tag not in ("linearGradient", "radialGradient"):
            return None
        links = self._links(server)
        offsets, colors = self._stops(next((link for link in links if link.children), server))
        node = replace(server, attributes=dict(ChainMap(*(link.attributes for link in links))))
        frame = transform(node.get("gradientTransform", "none"))
        if node.get("gradientUnits") != "userSpaceOnUse":
            frame = placing(points.min(axis=0)) @ np.diag([*np.ptp(points, axis=0), 1]) @ frame
            view = Viewport(1, 1)
        own, focus = _gradient_frame(node, view)
        if len(offsets) < 2 or abs(np.linalg.det(frame @ own)) < 1e-18:
            return None
        matrix = np.linalg.inv(frame @ own)
        if (spread := node.get("spreadMethod")) in ("repeat", "reflect"):
            reach = np.hypot(*moved(points, matrix).T).max() / (1 - max(focus, 0))
            offsets, colors = _unrolled(offsets, colors, reach, spread == "reflect")
        if np.ptp(colors[:, 3]):  # SVG blends alpha apart from colour, so this takes more stops
            known, places = range(len(offsets)), np.arange(len(offsets) * 8 - 7) / 8
            offsets, *channels = (np.interp(places, known, row) for row in (offsets, *colors.T))
            colors = np.transpose(channels)
        colors = colors / 255
        colors[:, :3] *= colors[:, 3:]
        return Gradient(offsets, colors, matrix, focus)

    def _links(self, server: Element) -> list[Element]:
        """Inkscape keeps the stops in a gradient that this links to."""
        links = [server]
        while len(links) < _MOST_LINKS and (linked := self.document.find(links[-1].get("href"))):
            links.append(linked)
        return links

    def _average(self, server: Element) -> Any:
        server = next((link for link in self._links(server) if link.children), server)
        samples = self._tile(server) if server.tag == "pattern" else self._ramp(server)
        if not any(sample[3] for sample in samples):
            return np.zeros(4)
        colors, alphas = np.array(samples)[:, :3], np.array(samples)[:, 3]
        # A pattern's gaps are filled, or solid ground could be all but unseen.
        alpha = alphas.max() if server.tag == "pattern" else alphas.mean()
        return np.append(np.average(colors, axis=0, weights=alphas), alpha)

    def _stops(self, gradient: Element) -> tuple[Any, Any]:
        stops = [node for node in gradient.children if node.tag == "stop"]
        offsets = np.maximum.accumulate([fraction(stop.get("offset", "0")) for stop in stops])
        colors = [
            _channels(style["stop-color"], style) * [1, 1, 1, fraction(style["stop-opacity"])]
            for style in map(self.styles.of, stops)
        ]
        return offsets, np.array(colors)

    def _ramp(self, gradient: Element) -> list[Any]:
        offsets, colors = self._stops(gradient)
        if not len(offsets):
            return [] if gradient.tag.endswith("Gradient") else [_GREY]
        along = np.linspace(0, 1, 33)
        return list(np.transpose([np.interp(along, offsets, c) for c in np.transpose(colors)]))

    def _tile(self, node: Element, *outer: Style) -> list[Any]:
        style = self.styles.of(node, *outer)
        try:
            if node.tag == "image":
                dot = read_image(image_file(node)).resize((1, 1), Image.Resampling.BOX)
                return [np.asarray(dot.convert("RGBA"), float)[0, 0]]
            if node.tag in SHAPES:
                return [_channels(style[part], style) for part in ("fill", "stroke")]
        except Invalid:
            return [_GREY]
        samples = [sample for child in node.children for sample in self._tile(child, style)]
        return samples if samples or outer else [_GREY]


def _gradient_frame(node: Element, view: Viewport) -> tuple[Matrix, float]:
    """From where it runs from 0 to 1; and its focus."""
    if node.tag == "linearGradient":
        x, y, bottom = view.read(node, "x1", "y1", "y2")
        along = complex(view.read(node, "x2", default="100%")[0], bottom) - complex(x, y)
        focus = -1.0
    else:
        *centre, radius = view.read(node, "cx", "cy", "r", default="50%")
        x, y = (
            view.read(node, name)[0] if node.get(name) else middle
            for name, middle in zip(("fx", "fy"), centre, strict=True)
        )
        lean = complex(*centre) - complex(x, y)
        along = radius * (lean / abs(lean) if lean else 1)
        focus = min(abs(lean) / (radius or 1), 0.99)
    return np.array([[along.real, -along.imag, x], [along.imag, along.real, y], [0, 0, 1]]), focus


def _unrolled(offsets: Any, colors: Any, reach: float, reflects: bool) -> tuple[Any, Any]:
    offsets = np.pad(offsets, 1, constant_values=(0, 1))
    colors = colors[[0, *range(len(colors)), -1]]
    most = min(math.ceil(reach), _MOST_REPEATS)
    laps = [
        (lap + 1 - offsets[::-1], colors[::-1]) if reflects and lap % 2 else (lap + offsets, colors)
        for lap in range(-most, most)
    ]
    return np.concatenate([lap[0] for lap in laps]), np.concatenate([lap[1] for lap in laps])


def _channels(color: str, style: Style) -> Any:
    color = style["color"] if color.lower() == "currentcolor" else color
    packed = pack_color(color.partition(" icc-color")[0])
    return np.array(list(packed.to_bytes(4, "little")), float)
