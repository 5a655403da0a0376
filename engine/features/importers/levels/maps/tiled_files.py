"""Opens Tiled's files. XML is given the keys of the JSON format, so that one reader serves both."""

import base64
from pathlib import Path

from engine.features.importers.levels.maps.records import Record
from engine.plugin import Element, Invalid, embedded_image, read_xml

_LISTS = {
    **dict.fromkeys(["layer", "objectgroup", "imagelayer", "group"], "layers"),
    "tileset": "tilesets",
    "object": "objects",
    "tile": "tiles",
    "item": "value",
    "wangtile": "wangtiles",
    "wangcolor": "colors",
}
_KEY_OF_ROOT = {"map": "layers", "tileset": "tilewidth", "template": "object"}


def open_tiled(path: Path, kind: str) -> Record:
    """`kind` is the tag of the root: `map`, `tileset` or `template`."""
    if path.suffix.lower() in (".tmj", ".tsj", ".tj", ".json"):
        return Record.from_json(path, f"a Tiled {kind}", _KEY_OF_ROOT[kind])
    root = read_xml(path)
    if root.tag != kind:
        raise Invalid(f"The root of a Tiled {kind} is <{kind}>, not <{root.tag}>.").at(root.origin)
    return _from_xml(root)


def _from_xml(element: Element) -> Record:
    record = Record(dict(element.attributes), element.origin)
    values, lists = record.values, dict[str, list[Record]]()
    if element.tag in ("property", "item"):
        if element.get("type") not in ("list", "class"):
            values.setdefault("value", element.text)  # where it has several lines
    elif element.tag == "text":
        values["text"] = element.text
    elif _LISTS.get(element.tag) == "layers":
        values["type"] = "tilelayer" if element.tag == "layer" else element.tag
    for child in element.children:
        match child.tag:
            case "properties" | "animation" | "wangsets":
                values[child.tag] = list(map(_from_xml, child.children))
            case "image":
                _add_image(child, record)
            case "data":
                _add_data(child, record, child)
                chunks = [each for each in child.children if each.tag == "chunk"]
                lists["chunks"] = [_add_data(c, _from_xml_alone(c), child) for c in chunks]
            case "polygon" | "polyline":
                pairs = (pair.partition(",") for pair in child.get("points").split())
                values[child.tag] = [Record({"x": x, "y": y}, child.origin) for x, _, y in pairs]
            case "ellipse" | "capsule" | "point":
                values[child.tag] = True
            case tag if tag not in _LISTS or element.tag in ("template", "tile"):
                values[tag] = _from_xml(child)
            case tag:
                lists.setdefault(_LISTS[tag], []).append(_from_xml(child))
    values |= lists
    return record


def _from_xml_alone(element: Element) -> Record:
    return Record(dict(element.attributes), element.origin)


def _add_data(element: Element, record: Record, data: Element) -> Record:
    """`element` holds the tiles, and `data` says how they are written."""
    for key in ("encoding", "compression"):
        record.values[key], record.origins[key] = data.get(key), data.origin.at(key)
    tiles = [_from_xml_alone(each) for each in element.children if each.tag == "tile"]
    numbers = [tile.whole("gid", 0, 0, 2**32 - 1) for tile in tiles]
    record.values["data"] = element.text if data.get("encoding") else numbers
    record.origins["data"] = element.origin
    return record


def _add_image(image: Element, record: Record) -> None:
    for key, name in (("image", "source"), ("transparentcolor", "trans")):
        record.values[key], record.origins[key] = image.get(name), image.origin.at(name)
    for data in image.children:
        try:
            record.values["image"] = embedded_image(base64.b64decode(data.text))
        except (ValueError, Invalid):
            raise Invalid("This embedded image is damaged.").at(data.origin) from None
