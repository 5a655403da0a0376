"""Reads AngelCode BMFont's `.fnt` files, in their text, XML and binary forms."""

import html
import re
import struct
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np

from engine.assets.fonts.bitmap import BitmapFace, BitmapGlyph
from engine.assets.fonts.faces import Bitmap, white
from engine.assets.images import IMAGE_FILE, MAX_IMAGE_SIDE, read_image
from engine.errors import Invalid
from engine.file_cache import contents, decoded
from engine.schema.field_types import ValueContext

Records = dict[str, list[dict[str, Any]]]  # by kind: "info", "common", "page", "char", "kerning"

_RECORD = re.compile(r'\b(info|common|page|char|kerning)((?:\s+\w+=(?:"[^"\n]*"|[^\s"]+))+)')
_FIELD = re.compile(r'(\w+)=(?:"([^"]*)"|([^\s"]+))')
_BLOCKS = {  # of the binary form
    1: ("info", "<hB", "size flags"),
    2: ("common", "<HH", "lineHeight base"),
    4: ("char", "<IHHHHhhhBB", "id x y width height xoffset yoffset xadvance page chnl"),
    5: ("kerning", "<IIh", "first second amount"),
}
_PAGES_BLOCK = 3
_CHANNELS = {1: 2, 2: 1, 4: 0, 8: 3}  # for a glyph that is packed in one channel: its index in RGBA


def _from_text(text: str) -> Records:
    """The XML form has the same words as the text form, with brackets round them."""
    records: Records = defaultdict(list)
    for kind, fields in _RECORD.findall(text):
        pairs = _FIELD.findall(fields)
        records[kind].append({name: html.unescape(quoted or bare) for name, quoted, bare in pairs})
    return records


def _from_binary(data: bytes) -> Records:
    records: Records = defaultdict(list)
    at = 4
    while at < len(data):
        number, length = struct.unpack_from("<BI", data, at)
        block, at = data[at + 5 : at + 5 + length], at + 5 + length
        if number == _PAGES_BLOCK:
            files = block.rstrip(b"\0").decode().split("\0")
            records["page"] = [{"id": page, "file": file} for page, file in enumerate(files)]
            continue
        kind, layout, names = _BLOCKS[number]
        is_list = number > _PAGES_BLOCK
        rows = struct.iter_unpack(layout, block) if is_list else [struct.unpack_from(layout, block)]
        records[kind] = [dict(zip(names.split(), row, strict=True)) for row in rows]
    records["info"][0]["smooth"] = records["info"][0]["flags"] >> 7
    return records


def _numbers(record: dict[str, Any], names: str) -> list[int]:
    numbers = [round(float(record[name])) for name in names.split()]
    if max(map(abs, numbers)) > MAX_IMAGE_SIDE:
        raise ValueError
    return numbers


def _face(records: Records, folder: Path) -> BitmapFace:
    info, (line_height, base) = (
        records["info"][0],
        _numbers(records["common"][0], "lineHeight base"),
    )
    pages = {}
    for page in records["page"]:
        pixels = np.asarray(read_image(IMAGE_FILE.accept(page["file"], ValueContext(folder))))
        is_opaque = pixels[..., 3].min() == 255  # white on black
        pages[int(page["id"])] = pixels, white(pixels[..., :3].max(axis=2)) if is_opaque else pixels
    glyphs = {}
    for char in records["char"]:
        if int(char["id"]) < 0:  # the picture for missing characters
            continue
        x, y, width, height = _numbers(char, "x y width height")
        left, top, advance = _numbers(char, "xoffset yoffset xadvance")
        channels, pixels = pages[int(char.get("page", 0))]
        area, channel = (
            np.s_[y : y + height, x : x + width],
            _CHANNELS.get(int(char.get("chnl", 0))),
        )
        picture = pixels[area] if channel is None else white(channels[area][..., channel])
        glyphs[chr(int(char["id"]))] = BitmapGlyph(Bitmap(picture, left, top - base), advance)
    kerning = {
        chr(int(pair["first"])) + chr(int(pair["second"])): _numbers(pair, "amount")[0]
        for pair in records["kerning"]
    }
    em = abs(_numbers(info, "size")[0]) or line_height
    if not glyphs or em <= 0:
        raise ValueError
    # Twice the height of a capital's middle, which holds even if the glyph is padded.
    capital = (glyphs.get("H") or glyphs.get("0") or next(iter(glyphs.values()))).bitmap
    cap_height = -2 * capital.top - len(capital.pixels)
    return BitmapFace(glyphs.get, em, cap_height, bool(int(info.get("smooth", 0))), kerning)


def read_bmfont(path: Path) -> BitmapFace:
    data = contents(path)
    try:
        records = _from_binary(data) if data.startswith(b"BMF\3") else _from_text(decoded(data))
        return _face(records, path.parent)
    except Invalid as error:
        raise Invalid(f"'{path.name}' cannot be read. {error}") from None
    except (LookupError, ValueError, OverflowError, struct.error):
        raise Invalid(f"'{path.name}' is damaged, or is not a BMFont file.") from None
