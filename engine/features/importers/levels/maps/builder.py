"""Turns a map into the elements of a scene: an entity for each layer and each object."""

import itertools
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from engine.features.importers.levels import attributes, labels
from engine.features.importers.levels.attributes import element, override
from engine.features.importers.levels.maps.art import Art, xy
from engine.features.importers.levels.maps.model import (
    Item,
    Layer,
    Map,
    MapObject,
    ObjectId,
    Property,
)
from engine.features.importers.levels.maps.names import Names, find
from engine.features.importers.levels.maps.properties import PropertyReader, references_in
from engine.features.importers.levels.settings import (
    WITH_OUTLINES,
    apply_label,
    from_nearest,
    route_along,
    takes_drawing,
)
from engine.plugin import Element, Invalid, Label, LabelValue, Loader, Template, value_of

_LOOKS = {"shape", "drawing", "text", "block"}  # a template with one of these shows no tile


class MapBuilder:
    def __init__(
        self,
        tile_map: Map,
        loader: Loader,
        corner: complex,
        scale: float,
        smooth: bool,
        lists: Mapping[str, str],
    ) -> None:
        """The arguments after `loader` are those of `<level>`."""
        self.map, self.loader, self.corner, self.scale = tile_map, loader, corner, scale
        self.names = Names(tile_map, loader, lists)
        self.labels: dict[
            Item, Label
        ] = {}  # what each item's names and flags say, with its layer's
        self.layers = [each for each in tile_map.layers if self._is_kept(each, each.groups)]
        self.objects = {
            each: layer
            for layer in self.layers
            for each in layer.objects or ()
            if self._is_kept(each, [layer])
        }
        self.by_id = {each.id: each for each in self.objects}
        self.templates = {item: self._template_of(item) for item in (*self.layers, *self.objects)}
        self.entity_names = self._entity_names()
        names_by_id = {o.id: self.entity_names[o] for o in self.objects if o in self.entity_names}
        self.properties = PropertyReader(loader, names_by_id, lambda at: corner + at * scale)
        self.art = Art(loader, self.names, self.properties, smooth)

    def elements(self) -> list[Element]:
        made = []
        for layer, game_layer in zip(self.layers, self._game_layers(), strict=True):
            if game_layer:
                self.labels[layer]["layer"] = LabelValue(game_layer, layer.origin)
            for item in [layer] if layer.objects is None else layer.objects:
                with self.loader.report.catching(item.origin):
                    if isinstance(item, Layer):
                        made.append(self._layer(item))
                    elif item in self.objects:
                        made.append(self._object(item, layer))
        return [*made, *self._scene()]

    def _scene(self) -> Iterator[Element]:
        size, origin = self.map.size * self.scale, self.map.origin
        sides = {
            "map_width": Property(size.real, origin),
            "map_height": Property(size.imag, origin),
        }
        scene = self.properties.scene_variables(sides | self.map.properties)
        if self.map.background:
            scene.attributes.setdefault("background", self.map.background)
        yield scene
        if actions := self.properties.start_actions:
            yield self.art.element("on", origin, *actions, event="start")

    def _is_kept(self, item: Item, around: Sequence[Item]) -> bool:
        """Works out the item's label, which may say to leave it out."""
        label: Label = {}
        for outer in around:
            outer_label = self.labels[outer] if outer in self.labels else self.names.label_of(outer)
            label |= {key: each._replace(inherited=True) for key, each in outer_label.items()}
        self.labels[item] = label = label | self.names.label_of(item)
        return value_of(label, "ignore") != "true"

    def _template_of(self, item: Item) -> str | None:
        """By its class. An object with none goes by its name, and then by its layer's."""
        words = [item.class_name]
        if isinstance(item, MapObject) and not item.class_name:
            layer = self.objects[item]
            outer = [layer, *reversed(layer.groups)]
            words = [item.name, *(word for each in outer for word in (each.class_name, each.name))]
        if "template" in item.properties:
            words.insert(0, str(item.properties["template"].value))
        return next(filter(None, (find(w, self.loader.templates) for w in words if w)), None)

    def _own_name(self, item: Item) -> str:
        """A selector for what the author called it. It must not select another template's."""
        given = next((p.value for k, p in item.properties.items() if k.lower() == "name"), None)
        if not (text := item.name or (given if isinstance(given, str) else "")):
            return ""
        name = self.loader.free_name(text, "entity")
        while name in self.loader.templates and name != self.templates[item]:
            name += "_"
        return name

    def _entity_names(self) -> dict[Item, str]:
        """A name that several have is a tag. An object that a property refers to needs a name."""
        items = [*(each for each in self.layers if each.objects is None), *self.objects]
        given = {item: self._own_name(item) for item in items}
        counts = Counter(given.values())
        names = {item: name for item, name in given.items() if name and counts[name] == 1}
        owners = [self.map, *self.layers, *(g for each in self.layers for g in each.groups), *items]
        for value, _ in (each for owner in owners for each in owner.properties.values()):
            for target in filter(None, map(self.by_id.get, references_in(value))):
                name = f"object_{target.id}"
                while target not in names:
                    name = self.loader.free_name(name, "entity")
                    if not counts[name]:
                        names[target], counts[name] = name, 1
                    name += "x"
        return names

    def _game_layers(self) -> list[str | None]:
        """For each layer, a `<layer>` with its parallax, or None for the game's `main`.

        That is the longest run of layers that move with the world. The rest stack around it.
        """
        unplaced = [each for each in self.layers if "layer" not in self.labels[each]]
        motions = itertools.groupby(unplaced, lambda each: (each.parallax, each.repeat))
        runs = [(*motion, list(layers)) for motion, layers in motions]
        still = [at for at, run in enumerate(runs) if run[:2] == ((1, 1), 0)]
        main: float = max(reversed(still), key=lambda at: len(runs[at][2]), default=-1)
        if not still:  # what scrolls faster than the world is in front of it
            main = next((at for at, run in enumerate(runs) if run[0][0] > 1), len(runs)) - 0.5
        names: dict[Layer, str] = {}
        for at, (parallax, repeat, layers) in enumerate(runs):
            if at == main:
                continue
            order = int(np.sign(at - main) * np.ceil(abs(at - main)))
            origin = self.corner + layers[0].parallax_origin * self.scale
            period = repeat * self.scale * layers[0].scale
            declaration = self.art.element(
                "layer",
                self.loader.origin,
                name=f"map_{'back' if order < 0 else 'front'}_{abs(order)}",
                order=order,
                parallax=parallax[0],
                parallax_y=parallax[1],
                parallax_origin=attributes.pair([origin.real, origin.imag]),
                repeat=attributes.pair([period.real, period.imag]),
            )
            names |= dict.fromkeys(layers, self.loader.declare(declaration))
        return [names.get(layer) for layer in self.layers]

    def _entity(self, item: Item, layer: Layer, position: complex) -> Element:
        """An entity with the item's place, name, tags and template."""
        place = self.corner + (layer.offset + position * layer.scale) * self.scale
        if (
            period := layer.repeat * self.scale
        ):  # a repeating layer's content is in its first period
            place = complex(
                place.real % period.real if period.real else place.real,
                place.imag % period.imag if period.imag else place.imag,
            )
        entity, template = element("entity", item.origin, xy(place)), self.templates[item]
        if template:
            entity.attributes["extends"] = template
        if (scale := self.scale * layer.scale) != 1:
            entity.attributes["scale"] = f"{{base * {scale}}}" if template else str(scale)
        if not (layer.visible and (not isinstance(item, MapObject) or item.visible)):
            entity.attributes["visible"] = "false"
        if item in self.entity_names:
            entity.attributes["name"] = self.entity_names[item]
        words = [] if find(item.class_name, [template or ""]) else [item.class_name]
        words += item.tags if isinstance(item, MapObject) else []
        for owner in dict.fromkeys([*layer.groups, layer, item]):
            given = owner.properties["tags"].value if "tags" in owner.properties else None
            words += given.replace(",", " ").split() if isinstance(given, str) else []
            words += [owner.name, owner.class_name] if owner is not item else []
        tags = [self.loader.free_name(word, "tag") for word in words if word]
        tags = [t for t in dict.fromkeys([*tags, self._own_name(item)]) if t]
        tags = [t for t in tags if t not in self.loader.templates and t != entity.get("name")]
        if tags:
            entity.attributes["tags"] = " ".join(tags)
        return entity

    def _layer(self, layer: Layer) -> Element:
        """A layer of tiles, or an image."""
        label, grids = self.labels[layer], layer.grids
        first = grids[0].offset if grids else 0
        entity = self._entity(layer, layer, first)
        for grid in grids:
            tiles = self.art.tiles(grid, layer, label)
            for key in ("solid", "material"):
                if key in label:
                    override(tiles, key, label[key])
            if layer.follows and (followed := self._own_name(layer.follows)):
                tiles.attributes["follows"] = followed
            if grid is not grids[0]:
                tiles = self.art.element("entity", layer.origin, tiles, **xy(grid.offset - first))
            entity.children.append(tiles)
        for picture in layer.pictures:
            entity.children.append(self.art.picture(picture, layer, 1, layer.origin))
        settings, variables = self._settings(layer, layer, entity)
        if self._sorts_by_y(layer) and (z := self._floor_or_roof(layer)):
            entity.attributes["z"] = str(z)
        self._apply({k: v for k, v in label.items() if k == "layer"} | settings, entity, layer)
        entity.children += variables
        return entity

    def _sorts_by_y(self, layer: Layer) -> bool:
        name = value_of(self.labels[layer], "layer") or "main"
        return self.names.layers.get(name, {}).get("sort", "").strip().lower() == "y"

    def _floor_or_roof(self, layer: Layer) -> int:
        """A `z` that keeps a layer out of the sorting, if it is under or over all the objects."""
        with_objects = [at for at, each in enumerate(self.layers) if each.objects is not None]
        at, count = self.layers.index(layer), len(self.layers)
        return min(at - min(with_objects, default=count), 0) + max(
            at - max(with_objects, default=count), 0
        )

    def _object(self, item: MapObject, layer: Layer) -> Element:
        form = item.standing() if item.pictures and self._sorts_by_y(layer) else item
        if item.is_polygon and self._needs_route(item):  # it is drawn as the way that it goes
            start = complex(item.outline.points[0])
            form = replace(item, centre=start, shapes=[], lines={"route": item.outline})
        entity = self._entity(item, layer, form.centre)
        if item.angle:
            entity.attributes["angle"] = attributes.number(item.angle)
        if item.flip_x:
            entity.attributes["flip_x"] = "true"
        label = self.labels[item]
        if self.templates[item] and value_of(label, "ladder") == "true":  # it says what a ladder is
            label = {key: label[key] for key in label.keys() - {"solid", "oneway"}}
        if "layer" in self.labels[layer]:
            label["layer"] = self.labels[layer]["layer"]
        template = self.loader.templates.get(self.templates[item] or "")
        drawn = value_of(label, "drawn")
        if not template or drawn == "true" or (not drawn and not _has_look(template)):
            self._add_look(entity, form, layer)
        self._add_route(entity, form, layer, self._needs_route(item))
        settings, variables = self._settings(item, layer, entity)
        if not template or drawn == "true" or (not drawn and takes_drawing(template)):
            self._add_outlines(entity, form, template, label | settings)
        # These pass over an entity that has no use for them, as a marker has none for `oneway`.
        keys = ("layer", *labels.TERRAIN_KEYS)
        passing = {key: label[key]._replace(inherited=True) for key in keys if key in label}
        self._apply(passing | settings, entity, item)
        entity.children += variables
        return entity

    def _add_look(self, entity: Element, item: MapObject, layer: Layer) -> None:
        parts = [self.art.picture(each, layer, item.opacity, item.origin) for each in item.pictures]
        if item.text:
            parts.append(self.art.text(item.text, item.size, layer, item.opacity, item.origin))
        entity.children += (
            parts[0].children if len(parts) == 1 and not parts[0].attributes else parts
        )

    def _add_outlines(
        self, entity: Element, item: MapObject, template: Template | None, label: Label
    ) -> None:
        """Gives the object's outline to the template's components, or makes it solid."""
        tags = sorted(WITH_OUTLINES.intersection(template.components)) if template else []
        said = value_of(label, "solid")
        is_solid = said == "true" or (not said and item.has_collision_shapes)
        if template and not {"collider", "terrain"}.intersection(tags):
            tags += ["collider"] if said == "true" and not label["solid"].inherited else []
        elif not template:
            has_route = any(child.tag == "route" for child in entity.children)
            moving = {key.split(".")[0] for key in label}.intersection(labels.MOTION_KEYS)
            if value_of(label, "ladder") == "true" and item.shapes:
                tags = ["collider"]
                entity.children.append(element("ladder", item.origin, {}))
            # Moving terrain would not carry or push what stands on it.
            elif moving - {"route", "vx", "vy", "spin"} or (is_solid and (moving or has_route)):
                tags = ["collider"]
            elif is_solid or value_of(label, "cut") == "true":
                tags = ["terrain"]
        if not tags:
            return
        if not (outline := self.art.outline(item.shapes)):
            if template and not WITH_OUTLINES.isdisjoint(template.components):
                name = entity.get("extends")
                advice = "Draw a rectangle or polygon, or give the template an outline of its own."
                raise Invalid(f"This has no area to give the template '{name}'. {advice}")
            return
        for tag in tags:
            unseen = {"fill": "none"} if tag == "terrain" and not template else {}
            entity.children.append(element(tag, item.origin, outline | unseen))

    def _needs_route(self, item: MapObject) -> bool:
        """Whether its template has a `<route>`, and neither that nor a property says where."""
        template = self.loader.templates.get(self.templates[item] or "", Template())
        given = (item.properties.get(name) for name in ("route", "route.path"))
        is_given = any(each and each.value for each in given)
        return "path" not in template.components.get("route", ["path"]) and not is_given

    def _add_route(self, entity: Element, item: MapObject, layer: Layer, is_needed: bool) -> None:
        """Adds a `<route>` along the line that the property `route` gives, or else its own."""
        value, origin = item.properties.get("route") or Property(None, item.origin)
        own_line = item.lines.get("route") or next(
            (e for e in item.lines.values() if is_needed), None
        )
        line, line_label = own_line, Label()
        if isinstance(value, ObjectId | str):
            named = (each for each in self.objects if value and each.name == value)
            target = self.by_id.get(value.id) if isinstance(value, ObjectId) else next(named, None)
            if target and target.shapes and not target.pictures:
                line = target.outline.moved(self.objects[target].offset - layer.offset)
                own = target.properties
                line_label, _ = self.properties.split(own, own, None, {"route"}, False)
        if line:
            points = np.column_stack([line.points.real, line.points.imag])
            if line is not own_line:
                points = from_nearest(points, line.is_closed, (item.centre.real, item.centre.imag))
            if np.ptp(points, axis=0).max() > 0.01:
                points = points * self.scale * layer.scale
                entity.children.append(route_along(points, line.is_closed, origin, line_label))
                return
        if is_needed:  # it has nowhere to go
            entity.children.append(element("route", origin, {"remove": "true"}))

    def _settings(self, item: Item, layer: Layer, entity: Element) -> tuple[Label, list[Element]]:
        """What the properties of an item, and of the layers around it, set."""
        template = self.loader.templates.get(self.templates[item] or "")
        properties = _measures(item, layer, template) if isinstance(item, MapObject) else {}
        for owner in (*layer.groups, layer, item):
            properties |= owner.properties
        components = set(self._components(item, entity))
        if isinstance(properties.get("tags", Property(None, item.origin)).value, str):
            del properties["tags"]
        if "route" in components:
            properties.pop("route", None)
        has_area = isinstance(item, MapObject) and bool(item.shapes)
        return self.properties.split(properties, item.properties, template, components, has_area)

    def _apply(self, label: Label, entity: Element, item: Item) -> None:
        apply_label(label, entity, Template(self._components(item, entity)), (), self.loader.report)

    def _components(self, item: Item, entity: Element) -> dict[str, dict[str, str]]:
        template = self.loader.templates.get(self.templates[item] or "", Template())
        own = {each.tag: each.attributes for each in entity.children if each.tag != "entity"}
        both = template.components | own
        return {tag: fields for tag, fields in both.items() if "remove" not in fields}


def _has_look(template: Template) -> bool:
    sprite = template.components.get("sprite", {})
    has_image = "image" in sprite or "sheet" in sprite
    return has_image or template.has_children or not _LOOKS.isdisjoint(template.components)


def _measures(item: MapObject, layer: Layer, template: Template | None) -> dict[str, Property]:
    """The variables that tell an object's extent. A template's `points` may well be a score."""
    values: dict[str, Any] = {}
    if item.size:
        values |= {"width": round(item.size.real, 4), "height": round(item.size.imag, 4)}
    if item.is_polygon and not template:
        values["points"] = item.outline.moved(layer.offset).points.round(4).tolist()
    return {name: Property(value, item.origin) for name, value in values.items()}
