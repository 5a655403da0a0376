"""The CSS cascade: each node's style, from its attributes, the style sheets and its parent."""

from contextlib import suppress
from functools import lru_cache
from operator import itemgetter
from typing import Any, TypeAlias

import tinycss2

from engine.assets.svg.coords import Viewport
from engine.assets.svg.document import SvgFile
from engine.document import Element
from engine.errors import Invalid

Style: TypeAlias = dict[str, str]

MARKERS = "marker", "marker-start", "marker-mid", "marker-end"
INITIAL: Style = {  # the defaults of the inherited properties
    "color": "black",
    "fill": "black",
    "fill-opacity": "1",
    "fill-rule": "nonzero",
    "clip-rule": "nonzero",
    "stroke": "none",
    "stroke-opacity": "1",
    "stroke-width": "1",
    "stroke-linecap": "butt",
    "stroke-linejoin": "miter",
    "stroke-miterlimit": "4",
    "stroke-dasharray": "none",
    "stroke-dashoffset": "0",
    "paint-order": "normal",
    "visibility": "visible",
    "image-rendering": "auto",
    "shape-rendering": "auto",
    "font-size": "16",  # always in pixels
    **dict.fromkeys(MARKERS, "none"),
}
_NOT_INHERITED: Style = {
    "display": "inline",
    "opacity": "1",
    "overflow": "hidden",
    "stop-color": "black",
    "stop-opacity": "1",
    "mix-blend-mode": "normal",
    "isolation": "auto",
    "clip": "auto",
    "transform-origin": "0 0",
    "transform-box": "view-box",
    **dict.fromkeys(["transform", "clip-path", "mask", "filter", "vector-effect"], "none"),
}
PROPERTIES = INITIAL.keys() | _NOT_INHERITED.keys()
_AS_ATTRIBUTES = PROPERTIES - {"isolation", "mix-blend-mode", "marker"}  # these are only CSS
_FONT_SIZES = {"xx-small": "9", "x-small": "10", "small": "13", "medium": "16", "large": "18"}
_FONT_SIZES |= {"x-large": "24", "xx-large": "32", "smaller": "83%", "larger": "120%"}
Declaration: TypeAlias = tuple[bool, str, str]  # whether it is `!important`, its name and value


class Styles:
    def __init__(self, svg: SvgFile) -> None:
        self.svg = svg
        self._from_sheets: dict[Element, list[Declaration]] = {}
        sheets = [node for node in svg.root.walk() if node.tag == "style"]
        if sheets := [sheet for sheet in sheets if sheet.get("type", "text/css") == "text/css"]:
            self._from_sheets = _match_style_sheets(svg, sheets)
        self._in_place: dict[Element, Style] = {}

    def declarations(self, node: Element) -> list[Declaration]:
        """The CSS that applies to a node. The last declaration of a property wins."""
        found = [*self._from_sheets.get(node, ()), *_inline(node.get("style"))]
        return sorted(found, key=itemgetter(0))

    def of(self, node: Element, parent: Style = INITIAL) -> Style:
        written = [
            (False, name, node.get(name)) for name in node.attributes.keys() & _AS_ATTRIBUTES
        ]
        style = parent | _NOT_INHERITED
        for _, name, value in [*written, *self.declarations(node)]:
            if name not in PROPERTIES:
                continue
            if value in ("inherit", "unset") or (name, value.lower()) == ("color", "currentcolor"):
                style[name] = parent.get(name, style[name])
            elif name == "font-size":
                size = float(parent[name])
                with suppress(Invalid):
                    style[name] = str(
                        Viewport(0, 0, size).length(_FONT_SIZES.get(value, value), size)
                    )
            elif value:
                style[name] = value
        return style

    def in_place(self, node: Element) -> Style:
        """The style of a gradient's stop or a clip, which inherits from where it is written."""
        if node not in self._in_place:
            parents = self.svg.ancestors(node)[-1:]
            self._in_place[node] = self.of(node, *map(self.in_place, parents))
        return self._in_place[node]


def _declarations(css: Any) -> list[Declaration]:
    """From CSS text or from tinycss2's tokens."""
    return [
        (each.important, each.lower_name, tinycss2.serialize(tokens).strip())
        for each in tinycss2.parse_blocks_contents(css)
        if each.type == "declaration"
        for tokens in [[token for token in each.value if token.type != "comment"]]
    ]


_inline = lru_cache(1024)(_declarations)  # a drawing repeats a few styles many times


def _match_style_sheets(svg: SvgFile, sheets: list[Element]) -> dict[Element, list[Declaration]]:
    """The declarations that the style sheets give each element, lowest priority first.

    As in Inkscape, a rule in `@media`, or one whose selector cannot be read, has no effect.
    """
    import cssselect2

    matcher = cssselect2.Matcher()
    for sheet in sheets:
        for rule in tinycss2.parse_stylesheet(sheet.text, skip_comments=True, skip_whitespace=True):
            if rule.type == "qualified-rule" and (declared := _declarations(rule.content)):
                with suppress(cssselect2.SelectorError):
                    for selector in cssselect2.compile_selector_list(rule.prelude):
                        matcher.add_selector(selector, declared)
    nodes = cssselect2.ElementWrapper.from_xml_root(svg.tree).iter_subtree()
    return {
        element: [each for *_, pseudo, rule in matcher.match(node) if not pseudo for each in rule]
        for element, node in zip(svg.root.walk(), nodes, strict=True)
    }
