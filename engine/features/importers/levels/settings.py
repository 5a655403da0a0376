"""What a label, or the properties in a map, do to an entity: its variables, fields and route."""

from collections.abc import Collection
from typing import Any

import numpy as np

from engine.features.importers.levels import attributes, labels
from engine.features.importers.levels.attributes import element, override
from engine.plugin import (
    OUTLINE_FIELDS,
    Element,
    Label,
    LabelValue,
    Origin,
    Report,
    Template,
    suggest,
)

WITH_OUTLINES = {"shape", "collider", "terrain"}
_MOTION_COMPONENTS = {"body", "mover", "route"}


def takes_drawing(template: Template) -> bool:
    """Whether an instance takes its outline and colours from the object that is drawn for it.

    It does not if the template has its own outline or sprite, or needs none, like a light.
    """
    components = template.components
    fields = set[str]().union(*(components.get(tag, ()) for tag in WITH_OUTLINES))
    if "sprite" in components or not fields.isdisjoint(OUTLINE_FIELDS):
        return False
    is_bare = not template.has_children and components.keys() <= _MOTION_COMPONENTS
    return is_bare or not WITH_OUTLINES.isdisjoint(components)


def apply_label(
    label: Label,
    entity: Element,
    template: Template,
    known_components: Collection[str],
    report: Report,
) -> None:
    """Sets what a label says. An inherited setting is skipped where it does not apply."""
    present = {*template.components, *(child.tag for child in entity.children)}
    for key, setting in label.items():
        tag, _, name = key.rpartition(".")
        if key in labels.ATTRIBUTES:
            override(entity, key, setting)
        elif key in template.variables and key not in labels.KEYS:
            variable = element("var", setting.origin, {"name": key, "value": setting.value})
            entity.children.append(variable)
        elif tag:
            if tag in present or not setting.inherited or tag not in known_components:
                _set_field(entity, tag, name, setting)
        elif key in labels.TERRAIN_KEYS:
            if "terrain" in template.components:
                _set_field(entity, "terrain", key, setting)
            elif "collider" in present and key in ("material", "oneway"):
                _set_field(entity, "collider", key, setting)
            elif not setting.inherited and "extends" in entity.attributes:
                is_decor = key == "solid" and setting.value == "false"
                if key in ("cut", "oneway") or (is_decor and "collider" in present):
                    message = "'cut', 'oneway' and 'decor' need a <terrain> in this template."
                    report.add(setting.origin, message)
        elif components := [c for c, f in labels.SHORT_FIELDS.items() if key in f and c in present]:
            _set_field(entity, components[0], key, setting)
        elif key not in labels.KEYS and not setting.inherited:
            hint = suggest(key, template.variables) or " Name a template that has."
            report.add(setting.origin, f"This object has no '{key}' to set.{hint}")


def from_nearest(points: Any, closed: bool, start: Any) -> Any:
    """A line's points, from the end that is nearest to `start`, or the nearest point of a loop."""
    distances = np.hypot(*(points - start).T)
    if closed:
        return np.roll(points, -int(distances.argmin()), axis=0)
    return points[::-1] if distances[-1] < distances[0] else points


def route_along(points: Any, closed: bool, origin: Origin, line_label: Label) -> Element:
    """A `<route>` with the shape of a line, and the speed and so on that are written on that."""
    route = element("route", origin, {"path": attributes.path_data(points - points[0], closed)})
    for key, setting in line_label.items():
        if key.removeprefix("route.") in labels.SHORT_FIELDS["route"]:
            override(route, key.removeprefix("route."), setting)
    return route


def _set_field(entity: Element, tag: str, name: str, setting: LabelValue) -> None:
    component = next((child for child in entity.children if child.tag == tag), None)
    if component is None:
        entity.children.append(component := element(tag, setting.origin, {}))
    if name in OUTLINE_FIELDS:
        component.attributes = {
            k: v for k, v in component.attributes.items() if k not in OUTLINE_FIELDS
        }
    override(component, name, setting)
