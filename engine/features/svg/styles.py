"""Works out each node's style from its attributes, the style sheets and its parent."""

import re
from typing import TypeAlias

from engine.errors import Report
from engine.features.svg.document import Document, Node

Style: TypeAlias = dict[str, str]

INITIAL: Style = {  # these are inherited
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
    **dict.fromkeys(["marker", "marker-start", "marker-mid", "marker-end"], "none"),
}
_OWN: Style = {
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
_KNOWN = INITIAL.keys() | _OWN.keys()
_COMMENT = re.compile(r"/\*.*?\*/", re.DOTALL)
_RULE = re.compile(r"([^{}]*)\{((?:[^{}]|\{[^{}]*\})*)\}")
_SELECTOR = re.compile(r"[\w\s.#*-]+(>[\w\s.#*-]+)*")


class Styles:
    def __init__(self, document: Document, report: Report) -> None:
        self._rules: list[tuple[list[str], Style]] = []
        for sheet in (node for node in document.root.family() if node.tag == "style"):
            for selectors, body in _RULE.findall(_COMMENT.sub("", sheet.text)):
                declared = _declarations(body.rpartition("{")[2].rstrip("} \n"))
                for selector in selectors.rpartition(";")[2].split(",") if declared else ():
                    if _SELECTOR.fullmatch(selector.strip()):
                        self._rules.append((re.findall(r">|[^\s>]+", selector), declared))
                    elif not re.search(r":(hover|focus|active)|@keyframes", selector):
                        message = f"The CSS selector '{selector.strip()}' cannot be imported."
                        report.add(sheet.origin, f"{message} Select by tag, class or id.")
        self._rules.sort(key=lambda rule: _specificity(rule[0]))

    def of(self, node: Node, parent: Style = INITIAL) -> Style:
        layers = [{name: node.get(name) for name in node.attributes.keys() & _KNOWN}]
        layers += [declared for steps, declared in self._rules if _matches(node, steps)]
        layers.append(_declarations(node.get("style")))
        written = [pair for layer in layers for pair in layer.items()]
        style = parent | _OWN
        for name, value in sorted(written, key=lambda pair: "!important" in pair[1]):
            value = value.replace("!important", "").strip()
            if value in ("inherit", "unset"):
                style[name] = parent.get(name, style[name])
            elif value:
                style[name] = value
        return style


def _declarations(text: str) -> Style:
    pairs = (part.partition(":") for part in _COMMENT.sub("", text).split(";"))
    return {name.strip(): value.strip() for name, _, value in pairs if name.strip() in _KNOWN}


def _specificity(steps: list[str]) -> tuple[int, int, int]:
    text = "".join(steps)
    return text.count("#"), text.count("."), sum(step[0].isalpha() for step in steps)


def _matches(node: Node | None, steps: list[str]) -> bool:
    if node is None or not steps:
        return False
    *outer, last = steps
    names = {node.tag, "*", f"#{node.get('id')}", *(f".{c}" for c in node.get("class").split())}
    if not names.issuperset(re.findall(r"[.#]?[^.#]+", last)):
        return False
    if not outer or outer[-1] == ">":
        return not outer or _matches(node.parent, outer[:-1])
    while node := node.parent:
        if _matches(node, outer):
            return True
    return False
