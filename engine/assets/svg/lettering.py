"""Finds the fonts for a drawing's text, and sets Inkscape's flowed text in lines."""

import re
from functools import cache
from pathlib import Path
from typing import Any

from lxml import etree

from engine.assets.extraction import extract
from engine.assets.fonts.layout import lay_out
from engine.assets.fonts.stack import BUILT_IN_FOLDER, face_at, font_stack
from engine.assets.svg.coords import length
from engine.assets.svg.styles import Style
from engine.document import Element
from engine.errors import GameError, Problem
from engine.file_cache import contents, file_reader

TAGS = ("text", "tspan", "textPath", "tref", "a", "flowRoot", "flowPara", "flowSpan")
_LINE_HEIGHT, _ASCENT = 1.25, 0.95  # in ems


def fonts_for(texts: list[Element], content: str) -> tuple[str, ...]:
    """Extracts the built-in font, and those beside the drawing whose family `content` names."""
    if not (texts := [node for node in texts if node.tag != "a" or node.text]):
        return _built_in() if '.svg"' in content else ()  # an image may have text
    folder = texts[0].origin.source.folder
    files = sorted([*folder.glob("*.[otOT][tT][fF]"), *folder.glob("fonts/*.[otOT][tT][fF]")])
    named = " ".join(re.findall(r'font(?:-family)?(?::[^;"]*|="[^"]*)', content)).lower()
    own = [path for path in files if (family := _family(path)) and family in named]
    faces = list(map(face_at, own))
    for node in texts:
        for character in font_stack().missing(node.text):
            if not any(face.covers(character) for face in faces):
                advice = (
                    "Put the text's font file beside the drawing, or use Path > Object to Path."
                )
                raise GameError(Problem(f"No font here has '{character}'. {advice}", node.origin))
    return (*map(_extracted, own), *_built_in())


@cache
def _built_in() -> tuple[str, ...]:
    paths = sorted(BUILT_IN_FOLDER.glob("*.ttf"))
    return tuple(extract(path.read_bytes()).name for path in paths)


def _family(path: Path) -> str:
    """Not a `file_reader`, or every font in the folder would go into a pack."""
    from PIL import ImageFont

    try:
        return str(ImageFont.truetype(path).getname()[0]).lower()
    except (OSError, ValueError):
        return ""


@file_reader
def _extracted(path: Path) -> str:
    return extract(contents(path)).name


def unflow(root: Any, style: Style) -> None:
    """Turns a `<flowRoot>`, which only Inkscape reads, into `<text>` that fills its rectangle."""
    frame = root.find("flowRegion/rect")
    sides = {} if frame is None else frame.attrib
    x, y, width = (length(sides.get(name, "0")) for name in ("x", "y", "width"))
    paragraphs = [
        (each.get("style", ""), "".join(each.itertext())) for each in root.iter("flowPara")
    ]
    root.tag, root.text, root[:] = "text", None, []
    for written, paragraph in paragraphs:
        own_size = re.search(r"font-size:([\d.]+)px", written)
        size = max(float(own_size[1] if own_size else style["font-size"]), 1e-3)
        anchor = re.findall(r"text-anchor:(\w+)", f"{root.get('style')};{written}")[-1:]
        start = x + width * {"middle": 0.5, "end": 1}.get("".join(anchor), 0)
        for line in lay_out(font_stack(), paragraph, width / size or None, 0):
            place = {"x": str(start), "y": str(y + size * _ASCENT), "style": written}
            etree.SubElement(root, "tspan", place).text = paragraph[line.start : line.end]
            y += size * _LINE_HEIGHT
