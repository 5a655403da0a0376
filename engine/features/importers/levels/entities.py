"""Turns the items of an SVG drawing into `<entity>` elements, as their labels say.

An *item* is an SVG shape, group or layer. Its *label* is the settings that the author wrote on it,
such as `template=crate`, with those that it inherits from the groups around it. An item's
*members* are itself and its descendants.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from engine.features.importers.levels import attributes, labels
from engine.features.importers.levels.artwork import place_overlays
from engine.features.importers.levels.attributes import element, override
from engine.features.importers.levels.labels import Vocabulary
from engine.features.importers.levels.pieces import (
    apply_drawing,
    attach_pieces,
    terrain_pieces,
)
from engine.features.importers.levels.settings import (
    apply_label,
    from_nearest,
    route_along,
    takes_drawing,
)
from engine.plugin import Element, GameError, Invalid, Report, Template, suggest
from engine.svg import (
    Label,
    Matrix,
    SvgObject,
    cut_overlaps,
    decompose,
    geometry_errors,
    merge_labels,
    pose_matrix,
    transform_points,
    value_of,
)

_ENTITY_KEYS = ("template", "name", "route")  # on a group, these make it one entity
_PLAIN_TERRAIN_KEYS = {"material", "cut", "solid", "layer", "z"}


class EntityBuilder:
    """In every method, `to_parent` maps the level's pixels to the space of the entity's parent."""

    def __init__(
        self, page: SvgObject, vocabulary: Vocabulary, unit: float, report: Report
    ) -> None:
        self.page, self.vocabulary, self.unit, self.report = page, vocabulary, unit, report
        self.paths: dict[str, SvgObject] = {}
        for item in page.walk():
            if name := item.label.get("path"):
                if name.value in self.paths:
                    report.add(name.origin, f"Another path is already called '{name.value}'.")
                self.paths.setdefault(name.value, item)

    def entities(self) -> list[Element]:
        place_overlays(self.page, {})
        return self._build(self.page, {}, np.eye(3))

    def _build(self, item: SvgObject, inherited: Label, to_parent: Matrix) -> list[Element]:
        label = merge_labels(inherited, item.label)
        with self.report.catching(item.node.origin), geometry_errors():
            if "path" in label:
                return []
            is_entity = not item.is_layer and any(key in label for key in _ENTITY_KEYS)
            if item.is_layer and "name" in label:
                message = "A layer cannot have a name. Group its objects, and label the group."
                self.report.add(label.pop("name").origin, message)
            if item.opacity < 1 and _is_one_picture(item, label):
                cut_overlaps(item)
            if is_entity or not (item.children or item.is_layer):
                if not _points(item).size:  # it has no place, but resvg may still draw it
                    members = item.walk()
                    return [e for m in members for e in self._plain_terrain(m, label, to_parent)]
                if "joint" in label:
                    return [self._joint(item, label, to_parent)]
                if label.keys() <= _PLAIN_TERRAIN_KEYS:
                    return self._plain_terrain(item, label, to_parent)
                return [self._object(item, label, to_parent)]
            self._report_problems(item)
            label = _as_inherited(label)
            return [
                built for child in item.children for built in self._build(child, label, to_parent)
            ]
        return []

    def _plain_terrain(self, item: SvgObject, label: Label, to_parent: Matrix) -> list[Element]:
        """Terrain with no name, tags or motion. Its fill and stroke need no common parent."""
        self._report_problems(item)
        materials = self.vocabulary.materials
        return list(
            terrain_pieces(item, label, materials, Template(), to_parent, single_solid=False)
        )

    def _object(self, item: SvgObject, label: Label, to_parent: Matrix) -> Element:
        """One entity for an item: an instance of a template, a moving shape, or named terrain."""
        template_name = value_of(label, "template")
        template = self.vocabulary.templates.get(template_name, Template())
        # A *drawn* entity takes its outline and colours from the item, and not just its pose.
        drawn = value_of(label, "drawn") if template_name else ""
        is_drawn = drawn == "true" if drawn else takes_drawing(template)
        # What moves gets a collider: moving terrain would not carry or push what stands on it.
        is_moving = not template_name and any(
            key.split(".")[0] in labels.MOTION_KEYS for key in label
        )
        if is_moving and value_of(label, "solid") != "false":
            template = Template({"collider": {}})
        angle, scale, flip = decompose(item.matrix)
        if not template_name and value_of(label, "oneway") != "true":
            angle, flip = 0, False
        to_level = pose_matrix(_centre(item), angle, 1 if is_drawn else scale / self.unit, flip)
        entity = element("entity", item.node.origin, attributes.pose(to_parent @ to_level))
        to_local = np.linalg.inv(to_level)
        members = list(_members(item, _as_inherited(label, (*labels.ATTRIBUTES, "drawn"))))
        own_members = [
            (member, member_label)
            for member, member_label in members
            if not _is_own_entity(member, item)
        ]
        if template_name:
            override(entity, "extends", label["template"])
            if is_drawn:
                entity.attributes.setdefault("scale", "1")
            elif "scale" in entity.attributes:
                entity.attributes["scale"] = f"{{base * {entity.attributes['scale']}}}"
        if is_drawn:
            for member, _ in own_members:
                self._report_problems(member)
            if (template_name or is_moving) and "terrain" not in template.components:
                apply_drawing(entity, template, own_members, to_local)
            else:
                self._add_terrain(entity, template, own_members, to_local, value_of(label, "tags"))
        for member, member_label in members:
            if _is_own_entity(member, item):
                entity.children += self._build(member, member_label, to_local)
        if "route" in label:
            self._route(entity, label, to_level, to_parent)
        self._apply_label(
            label if len(own_members) == len(members) else _as_inherited(label), entity, template
        )
        return entity

    def _add_terrain(
        self,
        entity: Element,
        template: Template,
        members: list[tuple[SvgObject, Label]],
        to_parent: Matrix,
        tags: str,
    ) -> None:
        materials = self.vocabulary.materials
        pieces = [
            p
            for m, label in members
            for p in terrain_pieces(m, label, materials, template, to_parent, single_solid=True)
        ]
        attach_pieces(entity, pieces)
        piece_tags = [tag for tag in tags.replace(",", " ").split() if not tag.startswith("-")]
        # Collision rules see the pieces and not their group, so solid pieces get the group's tags.
        for piece in pieces:
            component = piece.children[0]
            if (
                piece_tags
                and component.tag == "terrain"
                and component.attributes.get("solid") != "false"
            ):
                piece.attributes["tags"] = " ".join([*piece_tags, piece.attributes.get("tags", "")])

    def _joint(self, item: SvgObject, label: Label, to_parent: Matrix) -> Element:
        joint_type = label["joint"]
        joint = element("joint", joint_type.origin, {"type": joint_type.value})
        start = transform_points(_centre(item), to_parent)
        if joint_type.value not in labels.JOINTS_AT_POINTS:
            points, closed = _single_line(item)
            if closed:
                message = f"A {joint_type.value} joint is a line from one end to the other."
                advice = "For a hinge, write 'pivot'. If this is no joint, put # before the word."
                raise Invalid(f"{message} {advice}").at(joint_type.origin)
            start, end = transform_points(points[[0, -1]], to_parent)
            joint.attributes["end"] = attributes.pair(end - start)
        entity = element("entity", item.node.origin, attributes.pose(pose_matrix(start)))
        entity.children.append(joint)
        if "template" in label:
            override(entity, "extends", label["template"])
        template = self.vocabulary.templates.get(value_of(label, "template"), Template())
        self._apply_label(label, entity, template)
        return entity

    def _route(self, entity: Element, label: Label, to_level: Matrix, to_parent: Matrix) -> None:
        """Adds a `<route>` along a labelled path, starting from the point nearest to the entity."""
        name = label["route"]
        if name.value not in self.paths:
            hint = suggest(name.value, self.paths)
            message = f"No visible line is labelled 'path={name.value}'.{hint}"
            raise Invalid(message).at(name.origin)
        path_item = self.paths[name.value]
        points, closed = _single_line(path_item)
        points = transform_points(from_nearest(points, closed, to_level[:2, 2]), to_parent)
        entity.children.append(route_along(points, closed, name.origin, path_item.label))

    def _apply_label(self, label: Label, entity: Element, template: Template) -> None:
        apply_label(label, entity, template, self.vocabulary.components, self.report)

    def _report_problems(self, item: SvgObject) -> None:
        with self.report.catching(None):
            raise GameError(*item.problems)


def _as_inherited(label: Label, without: tuple[str, ...] = ()) -> Label:
    return {k: s._replace(inherited=True) for k, s in label.items() if k not in without}


def _is_one_picture(item: SvgObject, label: Label) -> bool:
    """Whether a group is only static terrain with no labels inside, so can be flattened."""
    members = (member for child in item.children for member in child.walk())
    return label.keys() <= {"solid", "layer", "z"} and not any(member.label for member in members)


def _is_own_entity(member: SvgObject, group: SvgObject) -> bool:
    """Whether a member of a group is labelled so that it becomes a separate entity."""
    return member is not group and bool(member.label.keys() & {*_ENTITY_KEYS, "joint", "path"})


def _members(item: SvgObject, label: Label) -> Iterator[tuple[SvgObject, Label]]:
    """An item and its descendants, each with its full label. A descendant that is an entity of its
    own comes with only the label that it inherits, and is not entered."""
    yield item, label
    label = _as_inherited(label, _ENTITY_KEYS)
    for child in item.children:
        if _is_own_entity(child, item):
            yield child, label
        else:
            yield from _members(child, merge_labels(label, child.label))


def _points(item: SvgObject) -> Any:
    lines = [points for member in item.walk() for points, _ in member.lines]
    return np.concatenate(lines or [np.empty((0, 2))])


def _centre(item: SvgObject) -> Any:
    """The centre of an item's bounds along its own axes, so that rotation does not move it."""
    own_members = [m for m, _ in _members(item, {}) if not _is_own_entity(m, item)]
    lines = [points for member in own_members for points, _ in member.lines] or [_points(item)]
    points = transform_points(np.concatenate(lines), np.linalg.inv(item.matrix))
    return transform_points((points.min(0) + points.max(0)) / 2, item.matrix).round(3)


def _single_line(item: SvgObject) -> tuple[Any, bool]:
    """The points of an item's only line, and whether the line is closed."""
    lines = [line for member in item.walk() for line in member.lines]
    if len(lines) != 1:
        message = "This must be one unbroken line. Use Path > Break Apart, and label one part."
        raise Invalid(message).at(item.node.origin)
    return lines[0]
