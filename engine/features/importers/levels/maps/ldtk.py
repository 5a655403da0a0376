"""Reads one level of an LDtk project."""

import os
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from engine.features.importers.levels.maps import ldtk_pictures
from engine.features.importers.levels.maps.ldtk_tiles import int_grid, read_tileset, stacked_grids
from engine.features.importers.levels.maps.model import (
    Budget,
    Frame,
    Layer,
    Link,
    Map,
    MapObject,
    ObjectId,
    Property,
    Shape,
    TileSet,
)
from engine.features.importers.levels.maps.records import Record, as_record
from engine.plugin import Invalid, file_reader, linked_file, unknown


@file_reader
def _open(path: Path, what: str, key: str) -> Record:
    return Record.from_json(path, f"an LDtk {what}", key)


@file_reader
def read_ldtk(path: Path, name: str | None, world: str | None) -> Map:
    project = _open(path, "project", "defs")
    worlds = {each.text("identifier"): each for each in project.children("worlds")}
    if world is not None and world not in worlds:
        raise unknown("world", world, worlds)
    everywhere = [each for at in (project, *worlds.values()) for each in at.children("levels")]
    levels = everywhere if world is None else worlds[world].children("levels")
    chosen = [each for each in levels if name in (None, each.get("identifier"), each.get("iid"))]
    if not chosen and name is not None:
        raise unknown("level", name, [each.text("identifier") for each in levels])
    if not chosen:
        raise Invalid("There is no level in this project.").at(project.at("levels"))
    level = chosen[0]
    if "layerInstances" not in level and "externalRelPath" in level:
        level = _open(linked_file(*level.link("externalRelPath")), "level", "layerInstances")
    names = {each.text("iid"): each.text("identifier") for each in everywhere}
    return _Reader(project, level, names).read()


class _Reader:
    def __init__(self, project: Record, level: Record, level_names: dict[str, str]) -> None:
        self.project, self.level, self.level_names = project, level, level_names
        self.size, self.budget = level.point("pxWid", "pxHei", 0), Budget()
        self.definitions = {
            kind: {each.whole("uid", None): each for each in project.child("defs").children(kind)}
            for kind in ("layers", "entities", "tilesets")
        }
        self.tilesets: dict[Record, TileSet] = {}

    def read(self) -> Map:
        level = self.level
        grid = self.project.number("defaultGridSize", 16)
        made = Map(
            origin=level.origin,
            properties=self._properties(level, grid, 0),
            size=self.size,
            background=level.color("__bgColor") or self.project.color("bgColor"),
        )
        for name, key in (("world_x", "worldX"), ("world_y", "worldY")):
            made.properties.setdefault(name, Property(level.number(key), level.at(key)))
        if level.text("bgRelPath") and "__bgPos" in level:
            # Paths are from the project's folder, even in a level that has a file of its own.
            image = self._link(level, "bgRelPath")
            pictures = ldtk_pictures.of_background(level, image, self.budget)
            made.layers.append(Layer(origin=level.at("bgRelPath"), pictures=pictures))
        for record in reversed(level.children("layerInstances")):
            made.layers += self._layers(record)
        return made

    def _link(self, record: Record, key: str) -> Link:
        link = record.link(key)
        if link.origin.source.path == self.project.origin.source.path:
            return link
        to_project = os.path.relpath(self.project.origin.source.folder, link.origin.source.folder)
        return link._replace(name=os.path.normpath(Path(to_project, link.name)).replace("\\", "/"))

    def _definition(self, kind: str, record: Record, key: str) -> Record:
        if (uid := record.whole(key, None)) not in self.definitions[kind]:
            raise record.error(key, f"None of the project's {kind} has the uid {uid}.")
        return self.definitions[kind][uid]

    def _layers(self, record: Record) -> Iterator[Layer]:
        """An integer grid with automatic tiles is two layers: its values, hidden, and its tiles."""
        self.budget.add_objects(1, record.origin)
        definition = self._definition("layers", record, "layerDefUid")
        shift = definition.point("parallaxFactorX", "parallaxFactorY")
        is_scaled = definition.flag("parallaxScaling", True)
        layer = Layer(
            origin=record.origin,
            name=record.text("__identifier"),
            scale=max(1 - shift.real, 0.01) if is_scaled else 1,
            visible=record.flag("visible", True),
            opacity=record.number("__opacity", 1, 0, 1),
            parallax=(1 - shift.real, 1 - shift.imag),
            parallax_origin=0 if is_scaled else self.size / 2,
        )
        layer.offset = record.point("__pxTotalOffsetX", "__pxTotalOffsetY") * layer.scale
        kind = record.choice("__type", ("Tiles", "AutoLayer", "IntGrid", "Entities"))
        if kind == "Entities":
            entities = record.children("entityInstances")
            self.budget.add_objects(len(entities), record.origin)
            yield replace(layer, objects=[self._entity(each, record) for each in entities])
            return
        tiles = record.children("gridTiles" if kind == "Tiles" else "autoLayerTiles")
        grids = []
        key = "__tilesetDefUid"
        holder, key = (record, key) if key in record else (definition, "tilesetDefUid")
        if key not in holder:  # before LDtk 0.6
            key = "autoTilesetDefUid"
        if key in holder and (tileset := self._tileset(self._definition("tilesets", holder, key))):
            pivot = definition.point("tilePivotX", "tilePivotY")
            grids = stacked_grids(tiles, record, tileset, pivot, self.budget)
        if kind != "IntGrid":
            yield replace(layer, grids=grids)
            return
        values = int_grid(record, definition, self.budget)
        has_art = bool(grids and (tiles or definition.get("autoRuleGroups")))
        source = replace(layer, grids=[values], visible=layer.visible and not has_art)
        yield source
        if has_art:
            name, art = f"{layer.name}_tiles", {"solid": Property(False, record.origin)}
            yield replace(layer, name=name, grids=grids, properties=art, follows=source)

    def _tileset(self, definition: Record) -> TileSet | None:
        """None for one with no file, such as LDtk's own icons."""
        if definition not in self.tilesets and definition.text("relPath"):
            self.tilesets[definition] = read_tileset(definition)
        return self.tilesets.get(definition)

    def _frame(self, rectangle: Record) -> Frame | None:
        definition = self._definition("tilesets", rectangle, "tilesetUid")
        if not definition.text("relPath"):
            return None
        if "srcRect" in rectangle:  # before LDtk 1.0
            left, top, width, height = map(int, rectangle.numbers("srcRect", 4))
        else:
            left, top, width, height = (rectangle.whole(key, None) for key in "xywh")
        return Frame(definition.link("relPath"), (left, top, width, height))

    def _entity(self, record: Record, layer: Record) -> MapObject:
        definition = self._definition("entities", record, "defUid")
        width, height = (record.number(k, definition.number(k), 0) for k in ("width", "height"))
        size, grid = complex(width, height), layer.number("__gridSize", None)
        pivot = definition.point("pivotX", "pivotY")
        corner = complex(*record.numbers("px", 2)) - complex(
            pivot.real * width, pivot.imag * height
        )
        tags = record.get("__tags", [])
        made = MapObject(
            origin=record.origin,
            class_name=record.text("__identifier"),
            properties=self._properties(
                record, grid, layer.point("__pxTotalOffsetX", "__pxTotalOffsetY")
            ),
            id=record.text("iid"),
            tags=list(map(str, tags)) if isinstance(tags, list) else [],
            centre=corner + size / 2,
            size=size,
            shapes=[Shape.box(size).moved(-size / 2)] if width and height else [],
        )
        if "__tile" in record and (frame := self._frame(record.child("__tile"))):
            made.pictures = ldtk_pictures.of_entity(definition, frame, size, self.budget)
            made.opacity = definition.number("tileOpacity", 1, 0, 1)
        for name, (value, _) in made.properties.items():
            points = value if isinstance(value, list) else [value]
            if points and all(type(p) is complex for p in points):
                start = (complex(*record.numbers("__grid", 2)) + 0.5 + 0.5j) * grid
                start += layer.point("__pxTotalOffsetX", "__pxTotalOffsetY")
                is_loop = len(points) > 2 and points[-1] == start
                line = np.array([start, *points[: -is_loop or None]])
                made.lines[name.lower()] = Shape(line, is_loop)
        if made.id:
            made.properties.setdefault("iid", Property(made.id, record.at("iid")))
        return made

    def _properties(self, owner: Record, grid: float, offset: complex) -> dict[str, Property]:
        properties = {}
        for field in owner.children("fieldInstances"):
            name, value, origin = (
                field.text("__identifier"),
                field.get("__value"),
                field.at("__value"),
            )
            items = value if isinstance(value, list) else [value]
            kind = field.text("__type").removeprefix("Array<").removesuffix(">")
            holders = [Record({"__value": each}, field.origin) for each in items]
            values = [self._value(holder, kind, grid, offset) for holder in holders]
            columns = {name: values}
            if kind == "EntityRef":  # one in another level cannot be an entity, so say where it is
                links = [as_record(each) or Record({}, origin) for each in items]
                levels = (self.level_names.get(each.text("levelIid"), "") for each in links)
                columns[f"{name}_level"] = list(levels)
                columns[f"{name}_iid"] = [each.text("entityIid") for each in links]
            for key, column in columns.items():
                properties[key] = Property(column if isinstance(value, list) else column[0], origin)
        return properties

    def _value(self, holder: Record, kind: str, grid: float, offset: complex) -> Any:
        if "__value" not in holder:
            return None
        match kind:
            case "Point":
                return (holder.child("__value").point("cx", "cy") + 0.5 + 0.5j) * grid + offset
            case "EntityRef":
                return ObjectId(holder.child("__value").text("entityIid"))
            case "FilePath":
                return self._link(holder, "__value")
            case "Tile":
                frame = self._frame(holder.child("__value"))
                return frame and {"image": frame.image, "region": list(frame.region)}
        return holder.get("__value")
