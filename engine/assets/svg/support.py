"""Lists what meshes draw exactly. An object that has anything else is drawn by resvg."""

import re
from collections.abc import Iterable
from functools import lru_cache
from operator import itemgetter

from engine.assets.svg.styles import MARKERS, PROPERTIES, Style, Styles
from engine.document import Element
from engine.schema.values import NUMBER_PATTERN

_NUMBER = f"(?>{NUMBER_PATTERN})"
_LENGTH = f"(?!-){_NUMBER}[a-z%]*"
_COLOR = (
    r"([a-z]+|#[\da-f]+|rgba?\((\s*+[\d.]++\s*+,?){3,4}\)|rgb\((\s*+[\d.]+%\s*+,?){3}\)"
    r"|hsla?\([\d.]+(\s*,\s*[\d.]+%){2}(\s*,\s*[\d.]+)?\))( icc-color.*)?"
)
_PAINT = rf"{_COLOR}|url\([^)]*\)\s*({_COLOR})?"
_ANY_OBJECT = {
    **dict.fromkeys(["mask", "filter"], "none"),
    "mix-blend-mode": "normal",
    "clip": "auto",
    "clip-path": r"none|url\([^)]*\)",
}
_SHAPE = {
    **dict.fromkeys(MARKERS, "none"),
    **dict.fromkeys(["fill", "stroke"], _PAINT),
    **dict.fromkeys(["fill-rule", "clip-rule"], "nonzero|evenodd"),
    "stroke-width": _LENGTH,
    "stroke-linecap": "butt|round|square",
    "stroke-linejoin": "miter|miter-clip|round|bevel",
    "stroke-miterlimit": rf"(?![-0.]){_NUMBER}",
    "stroke-dasharray": rf"none|{_LENGTH}([\s,]+{_LENGTH})*",
    "paint-order": r"normal|(?!.*\b(\w+)\b.*\b\1\b)((fill|stroke|markers)\s*)+",
    "vector-effect": "none|non-scaling-stroke",
    "shape-rendering": "auto|geometricPrecision",
}
_DOT = re.compile(rf"[Mm]\s*{_NUMBER}[\s,]*{_NUMBER}\s*[Zz]")  # a subpath that is only its caps
_PATTERNS = _ANY_OBJECT | _SHAPE
_OBJECT_VALUES, _SHAPE_VALUES = itemgetter(*_ANY_OBJECT), itemgetter(*_PATTERNS)
_VIEWPORT = "x y width height viewBox preserveAspectRatio"
_GRADIENT = "href gradientUnits gradientTransform spreadMethod"
_ATTRIBUTES = {
    "svg": f"{_VIEWPORT} version baseProfile zoomAndPan contentScriptType contentStyleType",
    "symbol": _VIEWPORT,
    "g": "",
    "a": "href target",
    "switch": "",
    "use": "x y width height href",
    "path": "d",
    "rect": "x y width height rx ry",
    "circle": "cx cy r",
    "ellipse": "cx cy rx ry",
    "line": "x1 y1 x2 y2",
    "polyline": "points",
    "polygon": "points",
    "image": "x y width height preserveAspectRatio href",
    "clipPath": "clipPathUnits",
    "linearGradient": f"{_GRADIENT} x1 y1 x2 y2",
    "radialGradient": f"{_GRADIENT} cx cy r fx fy",
    "stop": "offset",
}
# Names that change nothing in a shape: those of editors, scripts, text and filters.
_HARMLESS = re.compile(
    r".*:.*|-.*|(data|aria|font|text|line|letter|word|solid|flood|lighting|shape|inline)-.*|on.*"
    r"|color-(rendering|profile|interpolation.*)|.*baseline.*|glyph-.*|writing-mode|white-space"
    r"|id|class|style|name|label|role|lang|tabindex|focusable|cursor|pointer-events|font|kerning"
    r"|direction|unicode-bidi|block-progression|.*background.*|systemLanguage|requiredExtensions"
)


def is_supported(node: Element, style: Style, styles: Styles, is_shape: bool = False) -> bool:
    """Whether the reader knows an element, and all that is written on it."""
    names = (*node.attributes, *(name for _, name, _ in styles.declarations(node)))
    values = (_SHAPE_VALUES if is_shape else _OBJECT_VALUES)(style)
    if node.tag == "symbol" and style["transform"] != "none":
        return False
    if is_shape and style["stroke-linecap"] != "butt" and _DOT.search(node.get("d")):
        return False
    return _knows(node.tag, names) and _are_plain(values)


def is_plain_color(text: str) -> bool:
    return _matches(_COLOR, text)


@lru_cache(maxsize=1024)
def _knows(tag: str, names: Iterable[str]) -> bool:
    others = set(names).difference(PROPERTIES, _ATTRIBUTES.get(tag, "").split())
    return tag in _ATTRIBUTES and all(map(_HARMLESS.fullmatch, others))


@lru_cache(maxsize=1024)
def _are_plain(values: tuple[str, ...]) -> bool:
    return all(map(_matches, _PATTERNS.values(), values))


@lru_cache(maxsize=4096)
def _matches(pattern: str, value: str) -> bool:
    return len(value) < 200 and bool(re.fullmatch(pattern, value, re.I))
