"""Makes the elements that draw a map: tile sets, tile layers and pictures."""

from typing import Any

import numpy as np
import shapely

from engine.features.importers.levels import attributes
from engine.features.importers.levels.attributes import element, override
from engine.features.importers.levels.maps.model import (
    FLIP_Y,
    Grid,
    Layer,
    Link,
    Picture,
    Shape,
    Tile,
    TileSet,
)
from engine.features.importers.levels.maps.names import Names, flag_of, plain
from engine.features.importers.levels.maps.properties import PropertyReader, escaped
from engine.plugin import Element, File, Label, LabelValue, Loader, Origin, value_of

_LINE_WIDTH = 1  # px, of a solid polyline
# What `tile_at` says of every tile, which would hide a variable.
_TILE_KEYS = {"name", "id", "tileset", "solid", "entity", "column", "row", "x", "y"}
_TILE_KEYS |= {"flip_x", "flip_y", "flip_diagonal"}


def area_of(shapes: list[Shape]) -> Any:
    """What some shapes cover, as one shapely geometry."""
    areas = []
    for points, is_closed in shapes:
        pairs = np.column_stack([points.real, points.imag])
        if is_closed:
            area = shapely.Polygon(pairs)
            areas.append(shapely.make_valid(area, method="structure", keep_collapsed=False))
        else:
            line = shapely.LineString(pairs)
            areas.append(line.buffer(_LINE_WIDTH / 2, cap_style="flat", join_style="mitre"))
    return areas[0] if len(areas) == 1 else shapely.union_all(areas)


def xy(point: complex) -> dict[str, str]:
    return {"x": attributes.number(point.real), "y": attributes.number(point.imag)}


class Art:
    def __init__(
        self, loader: Loader, names: Names, properties: PropertyReader, smooth: bool
    ) -> None:
        self.loader, self.names, self.properties, self.smooth = loader, names, properties, smooth
        self._declared: dict[tuple[TileSet, tuple[str, ...]], str] = {}
        self._outlines: dict[object, dict[str, str]] = {}

    def outline(self, shapes: list[Shape]) -> dict[str, str]:
        """The attributes for what some shapes cover, if anything. Most objects share theirs."""
        key = tuple((points.tobytes(), is_closed) for points, is_closed in shapes)
        if key not in self._outlines:
            area = area_of(shapes)
            self._outlines[key] = attributes.outline(area) if area.area > 0.01 else {}
        return self._outlines[key]

    def element(self, tag: str, origin: Origin, /, *children: Element, **values: Any) -> Element:
        """As `loader.element`, but at a place in the map. A `Link` keeps its own place."""
        links = {name: value for name, value in values.items() if isinstance(value, Link)}
        with self.loader.report.catching(origin):
            written = self.loader.element(tag, **values | dict.fromkeys(links))
            made = element(tag, origin, written.attributes)
            made.children += children
            for name, link in links.items():
                text = link.name if isinstance(link.name, File) else escaped(link.name)
                override(made, name, LabelValue(text, link.origin))
            return made
        return element(tag, origin, {})

    def look(self, layer: Layer, opacity: float) -> dict[str, Any]:
        """The fields by which a layer changes how things are drawn."""
        tint = "#" + bytes(round(255 * each) for each in layer.tint).hex()
        opacity *= layer.opacity
        look = {"tint": None if tint == "#ffffff" else tint, "blend": layer.blend}
        return look | {"opacity": round(opacity, 6) if opacity < 1 else None}

    def tiles(self, grid: Grid, layer: Layer, label: Label) -> Element:
        """Only tiles can be one-way or ladders, so a layer of those has sets of its own."""
        flags = tuple(key for key in ("oneway", "ladder") if value_of(label, key) == "true")
        names = [self._tileset(each, flags) for each in grid.tilesets.values()]
        return self.element(
            "tiles",
            layer.origin,
            tileset=" ".join(names),
            first_ids=" ".join(map(str, grid.tilesets)),
            data=grid.numbers,
            smooth=self.smooth or None,
            **grid.fields | self.look(layer, grid.opacity),
        )

    def _tileset(self, tileset: TileSet, flags: tuple[str, ...]) -> str:
        if (tileset, flags) not in self._declared:
            made = self.element(
                "tileset",
                tileset.origin,
                *(self._tile(number, tileset, flags) for number in tileset.tiles),
                name=self.loader.free_name(" ".join([tileset.name or "tiles", *flags]), "tag"),
                image=tileset.image,
                size=attributes.pair(tileset.size) if tileset.image else None,
                margin=tileset.margin,
                spacing=tileset.spacing,
                offset=attributes.pair([tileset.offset.real, tileset.offset.imag]),
                fit=tileset.fit,
                transparent=tileset.transparent,
            )
            others = set(range(tileset.grid[0] * tileset.grid[1])) - tileset.tiles.keys()
            shared = self._solidity(Tile(origin=tileset.origin), tileset, flags)
            if others and shared:
                ids = " ".join(map(str, sorted(others)))
                made.children.append(self.element("tile", tileset.origin, id=ids, **shared))
            self._declared[tileset, flags] = self.loader.declare(made)
        return self._declared[tileset, flags]

    def _solidity(self, tile: Tile, tileset: TileSet, flags: tuple[str, ...]) -> dict[str, str]:
        whole = self.names.label_of(tileset)
        label = whole | self.names.label_of(tile)
        fields: dict[str, str] = {
            k: value_of(label, k) for k in ("solid", "oneway", "ladder", "material") if k in label
        }
        return dict.fromkeys(flags, "true") | fields

    def _tile(self, number: int, tileset: TileSet, flags: tuple[str, ...]) -> Element:
        tile = tileset.tiles[number]
        made = self.element(
            "tile",
            tile.origin,
            id=number,
            name=self.loader.free_name(tile.class_name, "tag") if tile.class_name else None,
            image=tile.image,
            crop=tile.crop and attributes.pair(tile.crop),
            frames=" ".join(str(frame) for frame, _ in tile.frames) or None,
            durations=" ".join(str(seconds) for _, seconds in tile.frames) or None,
            **self._solidity(tile, tileset, flags),
        )
        if tile.shapes and (area := area_of(tile.shapes)).area > 0.01:
            made.attributes |= attributes.path(area)
        variables = {"tags": tile.tags} if tile.tags else {}
        for name, (value, _) in tile.properties.items():
            if not (flag_of(name, value) and plain(name) in ("solid", "oneway")):
                name = self.loader.free_name(name, "tag")
                while name in variables or name in _TILE_KEYS:
                    name += "_"
                variables[name] = self.properties.constant(value)
        for name, value in variables.items():
            made.children.append(self.element("var", tile.origin, name=name, value=value))
        return made

    def picture(self, picture: Picture, layer: Layer, opacity: float, origin: Origin) -> Element:
        """An entity that shows a picture. It has no attributes if a sprite alone will do."""
        (first, *others), size = picture.frames, picture.size
        look = self.look(layer, opacity)
        if not (others or picture.transparent):
            is_on_foot = picture.centre == -0.5j * size.imag and not picture.flip_y
            sprite = self.element(
                "sprite",
                origin,
                image=first.image,
                region=attributes.pair(first.region),
                size=attributes.pair([size.real, size.imag]),
                anchor="0.5 1" if is_on_foot else None,
                flip_y=picture.flip_y or None,
                smooth=self.smooth,
                **look,
            )
            place = xy(picture.centre) if picture.centre and not is_on_foot else {}
            return self.element("entity", origin, sprite, **place)
        # Only a tile can have a colour key, and frames from several images.
        frames = [
            self.element("tile", at, id=number, image=Link(name, at), crop=attributes.pair(region))
            for number, ((name, at), region, _) in enumerate(picture.frames)
        ]
        if others:
            frames[0].attributes["frames"] = f"0-{len(others)}"
            frames[0].attributes["durations"] = " ".join(str(f.seconds) for f in picture.frames)
        tileset = self.element(
            "tileset",
            first.image.origin,
            *frames,
            name="picture",
            fit="stretch",
            transparent=picture.transparent,
        )
        tiles = self.element(
            "tiles",
            origin,
            tileset=self.loader.declare(tileset),
            data=np.array([[1 | FLIP_Y * picture.flip_y]], np.uint32),
            cell=attributes.pair([max(size.real, 1), max(size.imag, 1)]),
            smooth=self.smooth,
            **look,
        )
        return self.element("entity", origin, tiles, **xy(picture.centre - size / 2))

    def text(
        self, fields: dict[str, Any], size: complex, layer: Layer, opacity: float, origin: Origin
    ) -> Element:
        """An entity at the corner, side or middle of a box, whichever the text is aligned to."""
        across, down = fields["anchor"]
        look = self.look(layer, opacity) | {"tint": None, "anchor": f"{across} {down}"}
        place = complex((across - 0.5) * size.real, (down - 0.5) * size.imag)
        text = self.element("text", origin, **fields | look)
        # As a variable, a character that the font lacks is drawn as a box, and is no mistake.
        text.attributes["value"] = "{self.words}"
        words = self.element("var", origin, name="words", value=fields["value"])
        return self.element("entity", origin, words, text, **xy(place))
