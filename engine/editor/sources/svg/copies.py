"""Gives a copy of an SVG element ids and names of its own."""

import re
from pathlib import Path

from engine.document import Element
from engine.document.editing import Document
from engine.editor.sources.svg import labels
from engine.editor.sources.xml import free_name, with_attributes
from engine.features.importers.levels.placement import Words

CENTRE = "data-centre"  # only on the clipboard: the point that goes to the pointer
INHERITED_STYLE = ("fill", "fill-opacity", "fill-rule", "stroke", "stroke-opacity", "stroke-width")
_NAMESPACES = {
    "xlink": "http://www.w3.org/1999/xlink",
    "inkscape": "http://www.inkscape.org/namespaces/inkscape",
    "sodipodi": "http://sodipodi.sourceforge.net/DTD/sodipodi-0.dtd",
}


def renamed(xml: str, root: Element, taken_names: set[str], words: Words) -> str:
    """Links from one part of the copy to another follow the new ids."""
    document = Document(Path("clipboard"), xml.encode())
    taken_ids, nodes = {each.get("id") for each in root.walk()}, list(document.root.walk())
    taken_paths = {labels.settings_of(each, words).get("path", "") for each in root.walk()}
    ids = {each.get("id"): free_name(each.get("id"), taken_ids) for each in nodes if each.get("id")}
    for node in nodes:
        if node.get("id"):
            document.set_attribute(node, "id", ids[node.get("id")])
        settings = labels.settings_of(node, words)
        for key, taken in (("name", taken_names), ("path", taken_paths)):
            if key in settings:
                new = labels.setting_text(key, free_name(settings[key], taken), words)
                attribute = labels.attribute_for(node, root)
                label = labels.replaced(node.get(attribute), key.__eq__, new, words)
                document.set_attribute(node, attribute, label)
    link = r"""(href\s*=\s*["']#|url\(["']?#)([^"')]+)"""
    return re.sub(link, lambda match: match[1] + ids.get(match[2], match[2]), document.text)


def for_file(xml: str, root: Element) -> str:
    """Declares the prefixes that an element from another drawing needs in this one."""
    missing = (p for p in _NAMESPACES if f"{p}:" in xml and not labels.declares(root, p))
    return with_attributes(xml, {f"xmlns:{prefix}": _NAMESPACES[prefix] for prefix in missing})
