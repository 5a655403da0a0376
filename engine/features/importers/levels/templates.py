"""Summarises templates for the level importer, which runs before inheritance is resolved."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from engine.compiler.elements import MAX_DEPTH
from engine.document import Element
from engine.features.graphics.outlines import OUTLINE_FIELDS

_WITH_OUTLINES = {"shape", "collider", "terrain"}
_MOTION_COMPONENTS = {"body", "mover", "route"}


@dataclass
class TemplateSummary:
    components: dict[str, set[str]] = field(default_factory=dict)  # by tag: the fields that are set
    variables: set[str] = field(default_factory=set)
    has_children: bool = False

    @property
    def takes_drawing(self) -> bool:
        """Whether an instance takes its outline and colours from the object that is drawn for it.

        It does not if the template has its own outline or sprite, or needs none, like a light.
        """
        fields = set[str]().union(*(self.components.get(tag, ()) for tag in _WITH_OUTLINES))
        if "sprite" in self.components or not fields.isdisjoint(OUTLINE_FIELDS):
            return False
        is_bare = not self.has_children and self.components.keys() <= _MOTION_COMPONENTS
        return is_bare or not _WITH_OUTLINES.isdisjoint(self.components)


def summarise(name: str, templates: Mapping[str, Element]) -> TemplateSummary:
    summary, seen = TemplateSummary(), set()

    def apply(name: str, depth: int) -> None:
        if name in seen or name not in templates or depth > MAX_DEPTH:
            return
        seen.add(name)
        for ancestor in templates[name].attributes.get("extends", "").replace(",", " ").split():
            apply(ancestor, depth + 1)
        for child in templates[name].children:
            removed = child.attributes.get("remove", "").strip().lower() == "true"
            if child.tag == "var":
                change = summary.variables.discard if removed else summary.variables.add
                change(child.attributes.get("name", "").strip())
            elif child.tag in ("entity", "repeat"):
                summary.has_children = True
            elif removed:
                summary.components.pop(child.tag, None)
            elif child.tag != "on":
                summary.components.setdefault(child.tag, set()).update(child.attributes)

    apply(name, 0)
    return summary
