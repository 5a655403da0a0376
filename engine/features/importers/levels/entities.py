"""Turns the items of a drawing into `<entity>` elements, as their labels say."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from engine.assets.svg.coords import Matrix, moved, placing, turn_of
from engine.assets.svg.labels import Label, Setting, combined, value_of
from engine.assets.svg.opacity import cut_overlaps
from engine.assets.svg.reader import Item, as_mistakes
from engine.document import Element
from engine.errors import GameError, Invalid, Report, suggest
from engine.features.graphics.outlines import FORMS
from engine.features.importers.levels import forms, labels
from engine.features.importers.levels.forms import element, override
from engine.features.importers.levels.labels import Vocabulary
from engine.features.importers.levels.pieces import OF_TERRAIN, gather, give_drawing, terrain_pieces
from engine.features.importers.levels.templates import Contents

_OF_A_WHOLE = ("template", "name", "route")  # on a group, these make it one entity
_OF_PLAIN_GROUND = {"material", "cut", "solid", "layer", "z"}
_OF_MOVING_THINGS = ("route", "vx", "vy", "spin", "body", "mover", "collider")
_OF_DRAWINGS = ("terrain", "shape", "sprite", "joint", "route")


class Builder:
    """Each `into` is the matrix from the level's pixels to the terms of an entity's parent."""

    def __init__(self, page: Item, vocabulary: Vocabulary, unit: float, report: Report) -> None:
        self.page, self.vocabulary, self.unit, self.report = page, vocabulary, unit, report
        self.known = set(_OF_DRAWINGS).union(*(t.components for t in vocabulary.templates.values()))
        self.paths: dict[str, Item] = {}
        for item in page.family():
            if name := item.label.get("path"):
                if name.value in self.paths:
                    report.add(name.origin, f"Another path is already called '{name.value}'.")
                self.paths.setdefault(name.value, item)

    def entities(self) -> list[Element]:
        return self._build(self.page, {}, np.eye(3))

    def _build(self, item: Item, outer: Label, into: Matrix) -> list[Element]:
        label = combined(outer, item.label)
        with self.report.catching(item.node.origin), as_mistakes():
            if "path" in label:
                return []
            is_whole = not item.is_layer and any(key in label for key in _OF_A_WHOLE)
            if item.is_layer and "name" in label:
                message = "A layer cannot have a name. Group its objects, and label the group."
                self.report.add(label.pop("name").origin, message)
            if item.opacity < 1 and _is_one_picture(item, label):
                cut_overlaps(item)
            if is_whole or not (item.children or item.is_layer):
                if not _points(item).size:
                    return []
                if "joint" in label:
                    return [self._joint(item, label, into)]
                if label.keys() <= _OF_PLAIN_GROUND:
                    return self._ground(item, label, into)
                return [self._object(item, label, into)]
            self._report_flaws(item)
            label = _handed_down(label)
            return [made for child in item.children for made in self._build(child, label, into)]
        return []

    def _ground(self, item: Item, label: Label, into: Matrix) -> list[Element]:
        """A fill and its stroke need no parent unless something can select or move them."""
        self._report_flaws(item)
        materials = self.vocabulary.materials
        return list(terrain_pieces(item, label, materials, Contents(), into, is_one=False))

    def _object(self, item: Item, label: Label, into: Matrix) -> Element:
        template = value_of(label, "template")
        contents = self.vocabulary.templates.get(template, Contents())
        drawn = value_of(label, "drawn") if template else ""
        is_drawn = drawn == "true" if drawn else contents.takes_drawing
        # Terrain can be moved, but it would not carry or push what stands on it.
        is_moving = not template and any(key.split(".")[0] in _OF_MOVING_THINGS for key in label)
        if is_moving and value_of(label, "solid") != "false":
            contents = Contents({"collider": set()})
        angle, scale, flip = turn_of(item.matrix)
        if not template and value_of(label, "oneway") != "true":
            angle, flip = 0, False
        frame = placing(_centre(item), angle, 1 if is_drawn else scale / self.unit, flip)
        entity = element("entity", item.node.origin, forms.pose(into @ frame))
        inside = np.linalg.inv(frame)
        members = list(_members(item, _handed_down(label, (*labels.ATTRIBUTES, "drawn"))))
        own = [(member, inner) for member, inner in members if not _stands_alone(member, item)]
        if template:
            override(entity, "extends", label["template"])
            if is_drawn:
                entity.attributes.setdefault("scale", "1")
            elif "scale" in entity.attributes:
                entity.attributes["scale"] = f"{{base * {entity.attributes['scale']}}}"
        if is_drawn:
            for member, _ in own:
                self._report_flaws(member)
            if (template or is_moving) and "terrain" not in contents.components:
                give_drawing(entity, contents, own, inside)
            else:
                self._give_terrain(entity, contents, own, inside, value_of(label, "tags"))
        for member, inner in members:
            if _stands_alone(member, item):
                entity.children += self._build(member, inner, inside)
        if "route" in label:
            self._route(entity, label, frame, into)
        self._apply(label if len(own) == len(members) else _handed_down(label), entity, contents)
        return entity

    def _give_terrain(
        self,
        entity: Element,
        contents: Contents,
        members: list[tuple[Item, Label]],
        into: Matrix,
        tags: str,
    ) -> None:
        materials = self.vocabulary.materials
        pieces = [
            p
            for m, label in members
            for p in terrain_pieces(m, label, materials, contents, into, is_one=True)
        ]
        gather(entity, pieces)
        shared = [tag for tag in tags.replace(",", " ").split() if not tag.startswith("-")]
        for piece in pieces:  # rules meet these children, and not their group
            part = piece.children[0]
            if shared and part.tag == "terrain" and part.attributes.get("solid") != "false":
                piece.attributes["tags"] = " ".join([*shared, piece.attributes.get("tags", "")])

    def _joint(self, item: Item, label: Label, into: Matrix) -> Element:
        kind = label["joint"]
        joint = element("joint", kind.origin, {"type": kind.value})
        start = moved(_centre(item), into)
        if kind.value not in labels.JOINTS_AT_POINTS:
            points, closed = _line(item)
            if closed:
                message = f"A {kind.value} joint is a line from one end to the other."
                advice = "For a hinge, write 'pivot'. If this is no joint, put # before the word."
                raise Invalid(f"{message} {advice}").at(kind.origin)
            start, end = moved(points[[0, -1]], into)
            joint.attributes["end"] = forms.pair(end - start)
        entity = element("entity", item.node.origin, forms.pose(placing(start)))
        entity.children.append(joint)
        if "template" in label:
            override(entity, "extends", label["template"])
        contents = self.vocabulary.templates.get(value_of(label, "template"), Contents())
        self._apply(label, entity, contents)
        return entity

    def _route(self, entity: Element, label: Label, frame: Matrix, into: Matrix) -> None:
        name = label["route"]
        if name.value not in self.paths:
            hint = suggest(name.value, self.paths)
            message = f"No visible line is labelled 'path={name.value}'.{hint}"
            raise Invalid(message).at(name.origin)
        guide = self.paths[name.value]
        points, closed = _line(guide)
        distances = np.hypot(*(points - frame[:2, 2]).T)
        if closed:
            points = np.roll(points, -int(distances.argmin()), axis=0)
        elif distances[-1] < distances[0]:
            points = points[::-1]
        points = moved(points, into)
        route = element("route", name.origin, {"path": forms.line_data(points - points[0], closed)})
        for key, setting in guide.label.items():
            if key.removeprefix("route.") in labels.SHORT_FIELDS["route"]:
                override(route, key.removeprefix("route."), setting)
        entity.children.append(route)

    def _apply(self, label: Label, entity: Element, contents: Contents) -> None:
        """The label's overrides. An inherited one passes over what it does not fit."""
        present = {*contents.components, *(child.tag for child in entity.children)}
        for key, setting in label.items():
            tag, _, name = key.rpartition(".")
            if key in labels.ATTRIBUTES:
                override(entity, key, setting)
            elif key in contents.variables and key not in labels.KEYS:
                variable = element("var", setting.origin, {"name": key, "value": setting.value})
                entity.children.append(variable)
            elif tag:
                if tag in present or not setting.inherited or tag not in self.known:
                    _set_field(entity, tag, name, setting)
            elif key in OF_TERRAIN:
                if "terrain" in contents.components:
                    _set_field(entity, "terrain", key, setting)
                elif "collider" in present and key in ("material", "oneway"):
                    _set_field(entity, "collider", key, setting)
                elif not setting.inherited and "extends" in entity.attributes:
                    is_decor = key == "solid" and setting.value == "false"
                    if key in ("cut", "oneway") or (is_decor and "collider" in present):
                        message = "'cut', 'oneway' and 'decor' need a <terrain> in this template."
                        self.report.add(setting.origin, message)
            elif owners := [c for c, f in labels.SHORT_FIELDS.items() if key in f and c in present]:
                _set_field(entity, owners[0], key, setting)
            elif key not in labels.KEYS and not setting.inherited:
                hint = suggest(key, contents.variables) or " Name a template that has."
                self.report.add(setting.origin, f"This object has no '{key}' to set.{hint}")

    def _report_flaws(self, item: Item) -> None:
        with self.report.catching(None):
            raise GameError(*item.flaws)


def _handed_down(label: Label, without: tuple[str, ...] = ()) -> Label:
    return {k: s._replace(inherited=True) for k, s in label.items() if k not in without}


def _is_one_picture(item: Item, label: Label) -> bool:
    """Whether it is all terrain of one kind, in its drawn colours. Other things can come apart."""
    inside = (member for child in item.children for member in child.family())
    return label.keys() <= {"solid", "layer", "z"} and not any(member.label for member in inside)


def _stands_alone(member: Item, whole: Item) -> bool:
    return member is not whole and bool(member.label.keys() & {*_OF_A_WHOLE, "joint", "path"})


def _members(item: Item, label: Label) -> Iterator[tuple[Item, Label]]:
    """What a group holds, each with its label; one that stands alone, with what it inherits."""
    yield item, label
    label = _handed_down(label, _OF_A_WHOLE)
    for child in item.children:
        if _stands_alone(child, item):
            yield child, label
        else:
            yield from _members(child, combined(label, child.label))


def _points(item: Item) -> Any:
    lines = [points for member in item.family() for points, _ in member.lines]
    return np.concatenate(lines or [np.empty((0, 2))])


def _centre(item: Item) -> Any:
    """Of its bounds along its own axes, so that turning it does not move the centre."""
    own = [m for m, _ in _members(item, {}) if not _stands_alone(m, item)]
    lines = [points for member in own for points, _ in member.lines] or [_points(item)]
    points = moved(np.concatenate(lines), np.linalg.inv(item.matrix))
    return moved((points.min(0) + points.max(0)) / 2, item.matrix).round(3)


def _line(item: Item) -> tuple[Any, bool]:
    lines = [line for member in item.family() for line in member.lines]
    if len(lines) != 1:
        message = "This must be one unbroken line. Use Path > Break Apart, and label one part."
        raise Invalid(message).at(item.node.origin)
    return lines[0]


def _set_field(entity: Element, tag: str, name: str, setting: Setting) -> None:
    component = next((child for child in entity.children if child.tag == tag), None)
    if component is None:
        entity.children.append(component := element(tag, setting.origin, {}))
    if name in FORMS:
        component.attributes = {k: v for k, v in component.attributes.items() if k not in FORMS}
    override(component, name, setting)
