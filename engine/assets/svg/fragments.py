"""Copies one object out of a drawing, with all that it refers to, for resvg to draw alone.

The copy has the CSS cascade written into it, and names only files that have been checked.
"""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

from lxml import etree

from engine.assets.svg import lettering
from engine.assets.svg.coords import Matrix, Viewport
from engine.assets.svg.document import SvgFile
from engine.assets.svg.pictures import image_for_resvg
from engine.assets.svg.rasters import Raster, matrix_text
from engine.assets.svg.styles import Styles
from engine.document import Element
from engine.errors import GameError, Invalid, Problem

EFFECTS = ("clip-path", "mask", "filter")
# An ancestor passes on its style, but the reader has applied these already.
_APPLIED = dict.fromkeys([*EFFECTS, "transform", "transform-origin", "opacity", "display"], "")
_APPLIED |= dict.fromkeys(["mix-blend-mode", "href", "systemLanguage", "requiredFeatures"], "")
_NOT_COPIED = ("style", "script", "metadata", "title", "desc", "foreignObject")
_NOT_IN_RESVG = {
    "meshgradient": "A mesh gradient cannot be imported. Use Edit > Make a Bitmap Copy.",
    "hatch": "A hatch cannot be imported. Use Extensions > Generate from Path, or a pattern.",
}
_MAX_ELEMENTS = 500_000
_CROPPED_LINK = "url(#cropped)"
_URL = re.compile(r"url\([^()]*\)")
_XML_SPACE = "{http://www.w3.org/XML/1998/namespace}space"


class Fragment:
    """Collects the copy. In a `changes` mapping, an empty value removes the property."""

    def __init__(
        self,
        document: SvgFile,
        styles: Styles,
        ignored: Collection[Element],
        force_visible: Collection[Element],
    ) -> None:
        self.document, self.styles = document, styles
        self.ignored, self.force_visible = ignored, force_visible
        self.root = self._innermost = etree.Element("g")
        # Referred-to elements are numbered afresh, so that equal art gives equal text.
        self._ids: dict[Element, str] = {}
        self._pending: list[Element] = []
        self._texts: list[Element] = []
        self._count = 0

    def enter(self, attributes: Mapping[str, str]) -> None:
        """Puts what follows in a group."""
        self._innermost = etree.SubElement(self._innermost, "g")
        for name, value in attributes.items():
            self._innermost.set(name, self._relinked(value))

    def add(self, nodes: Sequence[Element], changes: Mapping[str, str]) -> None:
        """Adds the last of `nodes`, which inherits its style from the others."""
        *ancestors, node = nodes
        added = self._copy(node, self._inside(self._innermost, ancestors), changes)
        if node is self.document.root:  # the reader has applied its viewport
            added.tag = "g"

    def add_cropped_filter(self, node: Element) -> str:
        """Adds a copy of a filter that starts as `rasters.CROPPED` says, and gives a link to it."""
        region = dict.fromkeys(["x", "y", "width", "height", "filterUnits"], "")
        added = self._copy(node, self._inside(self.root, self.document.ancestors(node)), region)
        attributes = dict(added.attrib)
        added.attrib.clear()
        added.attrib.update({"region": "crop", **attributes, "id": "cropped"})
        return _CROPPED_LINK

    def add_box(self, box: Sequence[float], attributes: Mapping[str, str]) -> None:
        left, top, right, bottom = box
        self.enter(attributes)
        etree.SubElement(self._innermost, "path", d=f"M{left} {top}H{right}V{bottom}H{left}z")

    def raster(self, node: Element, matrix: Matrix, view: Viewport) -> Raster:
        definitions = etree.SubElement(self.root, "defs")
        for target in self._pending:  # it grows as they are copied
            parent = self._inside(definitions, self.document.ancestors(target))
            self._copy(target, parent, {}).set("id", self._ids[target])
        content = etree.tostring(self.root, encoding="unicode")
        fonts = lettering.fonts_for(self._texts, content)
        has_filter = bool(re.search(r'[ ";]filter(="|:)(?!none)', content))
        size = view.width, view.height
        return Raster(content, matrix_text(matrix), size, fonts, has_filter, node.origin)

    def _inside(self, parent: Any, ancestors: Iterable[Element]) -> Any:
        for ancestor in ancestors:
            parent = etree.SubElement(parent, "g", self._attributes(ancestor, _APPLIED))
        return parent

    def _copy(self, node: Element, parent: Any, changes: Mapping[str, str]) -> Any:
        self._count += 1
        if self._count > _MAX_ELEMENTS:
            raise Invalid(f"This refers to over {_MAX_ELEMENTS:,} elements.")
        if node.tag in _NOT_IN_RESVG:
            raise GameError(Problem(_NOT_IN_RESVG[node.tag], node.origin))
        if node.tag == "use" and node.get("href")[:1] not in ("#", ""):
            message = "The original of this clone is in another file. Unlink it."
            raise GameError(Problem(message, node.origin))
        if node in self.force_visible:
            changes = {"display": "", "visibility": "visible", "opacity": "", **changes}
        source = self.document.source(node)
        added = etree.SubElement(parent, node.tag, self._attributes(node, changes))
        added.text = source.text if node.tag in lettering.TAGS else None
        if node.tag in lettering.TAGS:
            self._texts.append(node)
        if node.tag in ("image", "feImage") and not node.get("href").startswith("#"):
            self._link_image(node, added)
        elif "href" in added.attrib:
            added.set("href", self._link(node.get("href")))
        for child in node.children:
            if self._is_copied(child, node):
                self._copy(child, added, {})
            else:
                etree.SubElement(added, "desc")  # holds the text that follows it
            if node.tag in lettering.TAGS:
                added[-1].tail = self.document.source(child).tail
        if node.tag == "flowRoot":
            lettering.unflow(added, self.styles.in_place(node))
        elif node.tag == "clipPath":
            _ungroup(added)
        elif node.tag == "tref" and (original := self.document.find(node.get("href"))):
            added.tag, added.text = "tspan", "".join(self.document.source(original).itertext())
        return added

    def _is_copied(self, node: Element, parent: Element) -> bool:
        if ":" in node.tag or node.tag in _NOT_COPIED or node in self.ignored:
            return False
        # What is referred to is copied when it is found, and what is hidden may be faulty.
        is_hidden = parent.tag in ("svg", "g") and self.styles.of(node)["display"] == "none"
        is_unseen = node.tag in ("defs", "pattern", "mask", "marker", "filter", *_NOT_IN_RESVG)
        return node in self.force_visible or not (is_hidden or is_unseen)

    def _attributes(self, node: Element, changes: Mapping[str, str]) -> dict[str, str]:
        attributes = {
            name: value if name == "href" else self._relinked(value)
            for name, value in node.attributes.items()
            if ":" not in name and name not in ("id", "class", "style", *changes)
        }
        declared = {name: value for _, name, value in self.styles.declarations(node)}
        declared = {k: self._relinked(v) for k, v in (declared | dict(changes)).items() if v}
        if declared:
            attributes["style"] = ";".join(f"{name}:{value}" for name, value in declared.items())
        if "xml:space" in node.attributes:
            attributes[_XML_SPACE] = node.get("xml:space")
        return attributes

    def _relinked(self, value: str) -> str:
        if value is _CROPPED_LINK:
            return value
        return _URL.sub(lambda url: f"url({self._link(url[0])})", value)

    def _link(self, link: str) -> str:
        if (target := self.document.find(link)) is None or ":" in target.tag:
            return "#missing"
        if target not in self._ids:
            self._ids[target] = f"n{len(self._ids)}"
            self._pending.append(target)
        return f"#{self._ids[target]}"

    def _link_image(self, node: Element, added: Any) -> None:
        try:
            added.set("href", image_for_resvg(node) if node.get("href") else "")
        except Invalid as error:
            if not any(each.tag == "pattern" for each in self.document.ancestors(node)):
                raise error.at(node.origin) from None
            added.tag = "rect"  # so that ground whose texture has gone astray can still be seen
            added.set("style", "fill:grey;stroke:none")


def _ungroup(clip: Any) -> None:
    """Inkscape can clip with a group, which resvg would take for an empty clip."""
    while (group := clip.find("g")) is not None:
        for child in list(group):
            if transform := f"{group.get('transform', '')} {child.get('transform', '')}".strip():
                child.set("transform", transform)
            clip.append(child)
        clip.remove(group)
