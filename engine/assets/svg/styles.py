"""The CSS cascade: each node's style, from its attributes, the style sheets and its parent."""

from functools import lru_cache
from operator import itemgetter
from typing import Any, TypeAlias

import tinycss2

from engine.assets.svg.document import SvgFile
from engine.document import Element
from engine.errors import Report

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
    **dict.fromkeys(MARKERS, "none"),
}
_NOT_INHERITED: Style = {
    "display": "inline",
    "opacity": "1",
    "overflow": "hidden",
    "stop-color": "black",
    "stop-opacity": "1",
    "mix-blend-mode": "normal",
    "transform-origin": "0 0",
    "transform-box": "view-box",
    **dict.fromkeys(["transform", "clip-path", "mask", "filter", "vector-effect"], "none"),
}
_KNOWN = INITIAL.keys() | _NOT_INHERITED.keys()
Declaration: TypeAlias = tuple[bool, str, str]  # whether it is `!important`, its name and value


class Styles:
    def __init__(self, svg: SvgFile, report: Report) -> None:
        self._from_sheets: dict[Element, list[Declaration]] = {}
        if sheets := [node for node in svg.root.walk() if node.tag == "style"]:
            self._from_sheets = _match_style_sheets(svg, sheets, report)

    def of(self, node: Element, parent: Style = INITIAL) -> Style:
        declarations = [(False, name, node.get(name)) for name in node.attributes.keys() & _KNOWN]
        declarations += [*self._from_sheets.get(node, ()), *_inline(node.get("style"))]
        style = parent | _NOT_INHERITED
        # The last declaration wins, and the stable sort moves `!important` ones to the end.
        for _, name, value in sorted(declarations, key=itemgetter(0)):
            if value in ("inherit", "unset"):
                style[name] = parent.get(name, style[name])
            elif value:
                style[name] = value
        return style


def _declarations(css: Any) -> list[Declaration]:
    """The declarations of supported properties, from CSS text or from tinycss2's tokens."""
    return [
        (each.important, each.lower_name, tinycss2.serialize(tokens).strip())
        for each in tinycss2.parse_blocks_contents(css)
        if each.type == "declaration" and each.lower_name in _KNOWN
        for tokens in [[token for token in each.value if token.type != "comment"]]
    ]


_inline = lru_cache(1024)(_declarations)  # a drawing repeats a few styles many times


def _match_style_sheets(
    svg: SvgFile, sheets: list[Element], report: Report
) -> dict[Element, list[Declaration]]:
    """The declarations that the style sheets give each element, lowest priority first."""
    import cssselect2

    matcher = cssselect2.Matcher()
    for sheet in sheets:
        for rule in tinycss2.parse_stylesheet(sheet.text, skip_comments=True, skip_whitespace=True):
            if rule.type == "qualified-rule" and (declared := _declarations(rule.content)):
                try:
                    for selector in cssselect2.compile_selector_list(rule.prelude):
                        matcher.add_selector(selector, declared)
                except cssselect2.SelectorError:
                    text = tinycss2.serialize(rule.prelude).strip()
                    report.add(sheet.origin, f"The CSS selector '{text}' cannot be read.")
            elif rule.type == "at-rule" and rule.lower_at_keyword in ("media", "supports"):
                inner = tinycss2.parse_rule_list(rule.content or [])
                if any(_declarations(getattr(each, "content", None) or []) for each in inner):
                    message = f"CSS inside @{rule.lower_at_keyword} cannot be imported."
                    report.add(sheet.origin, f"{message} Move it out, or delete it.")
    nodes = cssselect2.ElementWrapper.from_xml_root(svg.tree).iter_subtree()
    return {
        element: [each for *_, pseudo, rule in matcher.match(node) if not pseudo for each in rule]
        for element, node in zip(svg.root.walk(), nodes, strict=True)
    }
