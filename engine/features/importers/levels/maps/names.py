"""What the names in a map mean to the game: its templates, materials and layers, and solidity."""

import re
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from typing import Any

from engine.features.importers.levels.maps.model import Item, Layer, Map, MapObject, Tile
from engine.plugin import Label, LabelValue, Loader, Origin, suggest

_SOLID_WORDS = {"solid", "solids", "collision", "collisions", "collider", "colliders"}
_WALLS = ("wall", "walls")  # only as a whole name, since "wall shadows" are not solid
_SOLID_KEYS = ("solid", "collides", "collide", "collision", "collidable")
_FLAGS = {"true": "true", "yes": "true", "1": "true", "false": "false", "no": "false", "0": "false"}
_MEANINGS = {
    "solid": {"solid": "true"},
    "oneway": {"solid": "true", "oneway": "true"},
    "decor": {"solid": "false", "oneway": "false"},
    "ladder": {"solid": "true", "oneway": "true", "ladder": "true"},  # its top can be stood on
}


@lru_cache(maxsize=4096)
def plain(name: str) -> str:
    """`MovingPlatform`, `moving platform` and `moving_platform` are one name."""
    return re.sub(r"[\W_]+", "", name).casefold()


def find(name: str, known: Iterable[str]) -> str | None:
    """The known name that is the same, or else that differs only in case and spacing."""
    alike = [each for each in known if plain(each) == plain(name)]
    return name if name in alike else next(iter(alike), None)


def flag_of(name: str, value: Any) -> tuple[str, str] | None:
    """A property such as `collides: yes`, as a label's key and value."""
    key = "solid" if plain(name) in _SOLID_KEYS else plain(name)
    word = f"{value:g}" if isinstance(value, float) else str(value).lower()
    if key == "decor" and _FLAGS.get(word) == "true":
        return "solid", "false"
    if key not in ("solid", "oneway", "ladder", "cut", "drawn", "ignore"):
        return None
    return (key, _FLAGS[word]) if word in _FLAGS else None


class Names:
    def __init__(self, tile_map: Map, loader: Loader, lists: Mapping[str, str]) -> None:
        """`lists` are the attributes of `<level>` that name what is solid and what is not."""
        self.materials, self.layers = loader.declared("material"), loader.declared("layer")
        self.listed: dict[str, Label] = {}
        known = {name for item in tile_map.items() for name in _names_of(item)}
        for attribute, text in lists.items():
            origin = loader.origin.at(attribute)
            for part in filter(None, map(str.strip, text.split(","))):
                for name in [part] if find(part, known) else part.split():
                    if not find(name, known):
                        message = f"This map has no layer, class or value called '{name}'."
                        loader.report.add(origin, message + suggest(name, known))
                    self.listed[plain(name)] = _label(_MEANINGS[attribute], origin)

    def label_of(self, item: Item) -> Label:
        """What an item's name and class say, then its flags, then what `<level>` says of it."""
        label: Label = {}
        for name in _names_of(item):
            label |= _label(self._meaning(name, item), item.origin)
        for name, (value, origin) in item.properties.items():
            if flag := flag_of(name, value):
                label[flag[0]] = LabelValue(flag[1], origin)
                if flag[1] == "true":
                    label |= _label(_MEANINGS.get(flag[0], {}), origin)
            elif plain(name) == "material" and (material := find(str(value), self.materials)):
                label["material"] = LabelValue(material, origin)
        for name in _names_of(item):
            label |= self.listed.get(plain(name), {})
        return label

    def _meaning(self, name: str, item: Item) -> dict[str, str]:
        words = re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z0-9])", " ", name).casefold())
        meaning: dict[str, str] = {}
        if "oneway" in plain(name):
            meaning |= _MEANINGS["oneway"]
        elif _SOLID_WORDS.intersection(words) or plain(name) in _WALLS:
            meaning |= _MEANINGS["decor" if {"no", "non", "not"} & set(words) else "solid"]
        elif plain(name) in ("ladder", "ladders"):
            meaning |= _MEANINGS["ladder"]
        elif isinstance(item, Tile) and plain(name) == "water" and not item.shapes:
            meaning |= _MEANINGS["decor"]  # a grid of collisions often has such a value
        if material := next(filter(None, (find(w, self.materials) for w in [name, *words])), None):
            meaning["material"] = material
        if isinstance(item, Layer) and (layer := find(name, self.layers)):
            meaning["layer"] = layer
        return meaning


def _label(values: Mapping[str, str], origin: Origin) -> Label:
    return {key: LabelValue(value, origin) for key, value in values.items()}


def _names_of(item: Item) -> Iterator[str]:
    """From the most general to the most particular."""
    tags = item.tags if isinstance(item, Tile | MapObject) else []
    return filter(None, [*tags, item.class_name, item.name])
