"""Edits an entity, a template or a scene that is written in a game's XML."""

import itertools
import re
from collections.abc import Mapping
from pathlib import Path

from engine.document.editing import Document
from engine.document.formatting import quoted
from engine.editor.edits import Edit
from engine.editor.sources.numbers import number_text, shifted
from engine.editor.sources.source import VARIABLES, EntitySource, Field
from engine.errors import Invalid, Origin

_DEFAULTS = {Field("", name): 0 for name in ("x", "y", "angle", "elevation")} | {
    Field("", "scale"): 1
}


def element_text(tag: str, attributes: Mapping[str, str | None], *children: str) -> str:
    """An element as a person would write it: on one line if it has at most one child."""
    written = ((name, text) for name, text in attributes.items() if text is not None)
    start = tag + "".join(f" {name}={quoted(text, chr(34))}" for name, text in written)
    if not children:
        return f"<{start}/>"
    if len(children) == 1 and "\n" not in children[0]:
        return f"<{start}>{children[0]}</{tag}>"
    lines = "".join(f"\n  {line}" for child in children for line in child.split("\n"))
    return f"<{start}>{lines}\n</{tag}>"


def with_attributes(xml: str, attributes: Mapping[str, str | None]) -> str:
    """The text of one element, with some attributes set or, for None, removed."""
    document = Document(Path("clipboard"), xml.encode())
    for name, text in attributes.items():
        if text is None:
            document.remove_attribute(document.root, name)
        else:
            document.set_attribute(document.root, name, text)
    return document.text


def free_name(name: str, taken: set[str]) -> str:
    """`name`, or else it with a higher number at its end. The result is added to `taken`."""
    stem = re.sub(r"\d+$", "", name)
    names = itertools.chain([name], (f"{stem}{number}" for number in itertools.count(2)))
    taken.add(name := next(each for each in names if each not in taken))
    return name


def renamed_copy(xml: str, taken: set[str]) -> str:
    name = Document(Path("clipboard"), xml.encode()).root.get("name")
    return with_attributes(xml, {"name": free_name(name, taken)}) if name else xml


class XmlSource(EntitySource):
    def _element_of(self, field: Field) -> Origin | None:
        """The element of this entity's own on which the field belongs, if it has one."""
        node = self.definition.node
        if not field.component:
            return node.origin
        is_variable = field.component == VARIABLES
        own = node.variables.get(field.name) if is_variable else node.components.get(field[0])
        return own.origin if own else None

    def is_own(self, field: Field) -> bool:
        value, element = field.value_in(self.definition), self._element_of(field)
        if not (value and element):
            return False
        return (value.origin.source, value.origin.index) == (element.source, element.index)

    def write(self, edit: Edit, field: Field, text: str | None) -> None:
        self.write_all(edit, field.component, {field.name: text})

    def write_all(self, edit: Edit, component: str, texts: Mapping[str, str | None]) -> None:
        """Several fields of one component, which may have no element here yet."""
        if component == VARIABLES:
            for name, text in texts.items():
                self._write_variable(edit, name, text)
            return
        element = self._element_of(Field(component, ""))
        if element is None:
            if any(text is not None for text in texts.values()):
                self._insert(edit, element_text(component, texts))
            return
        if component and self._would_be_empty(component, texts):
            edit.remove(element)
            return
        for name, text in texts.items():
            edit.set(element, name, text)
            if component and text is not None:
                for other in self.definition.components[component].spec.exclusive_fields(name):
                    edit.set(element, other, None)

    def _would_be_empty(self, component: str, texts: Mapping[str, str | None]) -> bool:
        """Whether this reverts all that an element says of a component that is inherited."""
        own = self.definition.node.components[component]
        is_inherited = self.definition.components[component] is not own
        is_reverted = not any(texts.values()) and own.values.keys() <= texts.keys()
        return is_inherited and is_reverted and not own.child_elements

    def _write_variable(self, edit: Edit, name: str, text: str | None) -> None:
        element = self._element_of(Field(VARIABLES, name))
        if element and text is None:
            edit.remove(element)
        elif element:
            edit.set(element, "value", text)
        elif text is not None:
            self._insert(edit, element_text("var", {"name": name, "value": text}))

    def _insert(self, edit: Edit, xml: str) -> None:
        """Puts a component or a variable before the rules and the children."""
        document, element = edit.find(self.origin)
        is_later = [each.tag in ("on", "state", "entity", "repeat") for each in element.children]
        document.insert(element, xml, [*is_later, True].index(True))

    def adjust(self, edit: Edit, changes: dict[Field, tuple[float, float]]) -> None:
        for field, (old, new) in changes.items():
            if number_text(old) == number_text(new):
                continue
            value, text = field.value_in(self.definition), number_text(new)
            if value and "{" in value.text:
                try:
                    text = shifted(value.text, new - old)
                except Invalid as error:
                    advice = f"To change it, type a new '{field.name}'."
                    raise Invalid(f"'{field.name}' stays as it is. {error} {advice}") from None
            is_inherited = value and (value.base or not self.is_own(field))
            is_default = not is_inherited and "{" not in text and new == _DEFAULTS.get(field)
            self.write(edit, field, None if is_default else text)

    def add_component(self, edit: Edit, tag: str, fields: dict[str, str]) -> None:
        if removal := self.definition.node.components.get(tag):
            edit.remove(removal.origin)  # so the template's comes back
        else:
            self._insert(edit, element_text(tag, fields))

    def remove_component(self, edit: Edit, tag: str, is_inherited: bool) -> None:
        if own := self.definition.node.components.get(tag):
            edit.remove(own.origin)
        if is_inherited:
            self._insert(edit, element_text(tag, {"remove": "true"}))

    def delete(self, edit: Edit) -> None:
        edit.remove(self.origin)

    def duplicate(self, edit: Edit, taken_names: set[str]) -> None:
        copy = renamed_copy(edit.xml_of(self.origin), taken_names)
        edit.insert_after(self.origin, copy)

    def xml(self) -> str:
        return Edit().xml_of(self.origin)

    def reparent(self, edit: Edit, parent: Origin, attributes: dict[str, str | None]) -> None:
        for name in attributes:
            if (value := self.definition.values.get(name)) and "{" in value.text:
                raise Invalid(f"Its '{name}' is worked out by {value.text}, so it would move.")
        xml = with_attributes(edit.xml_of(self.origin), attributes)
        edit.remove(self.origin)
        edit.insert(parent, xml)
