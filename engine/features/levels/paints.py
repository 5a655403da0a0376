"""The one flat colour that stands for each of SVG's paints."""

from typing import Any

import numpy as np
from PIL import Image

from engine.declare.kinds import pack_color
from engine.errors import Invalid
from engine.features.levels.areas import SHAPES
from engine.features.levels.document import Document, Node
from engine.features.levels.pictures import image_file
from engine.features.levels.space import fraction
from engine.features.levels.styles import Style, Styles
from engine.features.sprites.images import read_image

_GREY = np.array([128.0, 128, 128, 255])
_MOST_LINKS = 16


class Paints:
    def __init__(self, document: Document, styles: Styles) -> None:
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

    def _average(self, server: Node) -> Any:
        for _ in range(_MOST_LINKS):  # Inkscape keeps the stops in a gradient that this links to
            if server.children or not (linked := self.document.find(server.get("href"))):
                break
            server = linked
        samples = self._tile(server) if server.tag == "pattern" else self._ramp(server)
        if not any(sample[3] for sample in samples):
            return np.zeros(4)
        colors, alphas = np.array(samples)[:, :3], np.array(samples)[:, 3]
        # A pattern's gaps are filled, or solid ground could be all but unseen.
        alpha = alphas.max() if server.tag == "pattern" else alphas.mean()
        return np.append(np.average(colors, axis=0, weights=alphas), alpha)

    def _ramp(self, gradient: Node) -> list[Any]:
        stops = [node for node in gradient.children if node.tag == "stop"]
        if not stops:
            return [] if gradient.tag.endswith("Gradient") else [_GREY]
        offsets = np.maximum.accumulate([fraction(stop.get("offset", "0")) for stop in stops])
        colors = [
            _channels(style["stop-color"], style) * [1, 1, 1, fraction(style["stop-opacity"])]
            for style in map(self.styles.of, stops)
        ]
        along = np.linspace(0, 1, 33)
        return list(np.transpose([np.interp(along, offsets, c) for c in np.transpose(colors)]))

    def _tile(self, node: Node, *outer: Style) -> list[Any]:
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


def _channels(color: str, style: Style) -> Any:
    color = style["color"] if color.lower() == "currentcolor" else color
    packed = pack_color(color.partition(" icc-color")[0])
    return np.array(list(packed.to_bytes(4, "little")), float)
