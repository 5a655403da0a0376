"""Generates the XSD that gives text editors completion. It checks less than `engine check`."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from lxml import etree

from engine.compiler import libraries
from engine.compiler.element_reader import TOP_LEVEL, actions_of, attributes_of, components_of
from engine.compiler.elements import EXPRESSION_ATTRIBUTES
from engine.compiler.includes import read_game_file
from engine.compiler.parser import CHILD_TAGS, SCENE_MEMBER_TAGS
from engine.document import Element
from engine.errors import Report
from engine.schema import field_types
from engine.schema.registry import Registry
from engine.schema.spec import REQUIRED, FieldSpec, Role, Spec
from engine.schema.values import NUMBER_PATTERN, to_text

_COMPUTED = r"[\s\S]*\{[\s\S]*\}[\s\S]*"

_XS = "http://www.w3.org/2001/XMLSchema"


def docs_of(spec: Spec, registry: Registry) -> dict[str, str]:
    """The description of each attribute that `attributes_of` returns."""
    sources = [registry[Role.COMPONENT]["transform"], *registry[Role.SETTINGS].values()]
    borrowed = attributes_of(spec, registry).keys() - spec.fields.keys()
    docs = {k: v for source in sources for k, v in source.field_docs.items() if k in borrowed}
    return docs | spec.field_docs


def default_of(field: FieldSpec) -> str:
    """A field's default as an author would write it. Empty if there is none."""
    if field.default is REQUIRED or isinstance(field.default, np.ndarray | None):
        return ""
    value = field.field_type.to_python(field.default)
    items = value if isinstance(value, tuple) else [value]
    return " ".join(map(to_text, items)).replace("#00000000", "none")


def xsd(registry: Registry, game: Element | None = None) -> str:
    """The routines of the engine's libraries, and of the `game`, are tags too."""
    roots = [read_game_file(path, Report()) for path in sorted(libraries.FOLDER.glob("*.xml"))]
    elements = (each for root in filter(None, [*roots, game]) for each in root.children)
    routines = {each.get("name"): each for each in elements if each.tag == "routine"}
    return _XsdWriter(registry).write({k: v for k, v in routines.items() if k.isidentifier()})


class _XsdWriter:
    def __init__(self, registry: Registry) -> None:
        self.registry = registry
        self.root = etree.Element(f"{{{_XS}}}schema", nsmap={"xs": _XS})
        self.elements = registry[Role.ELEMENT]

    def write(self, routines: Mapping[str, Element]) -> str:
        registry, elements = self.registry, self.elements
        components, actions = components_of(registry), actions_of(registry)
        declarations = registry[Role.DECLARATION]
        top = self._named(TOP_LEVEL) | {n: (f"declaration.{n}", s) for n, s in declarations.items()}
        in_scene = self._named(SCENE_MEMBER_TAGS)
        in_entity = in_scene | self._named(["state"])
        in_entity |= {name: (f"component.{name}", s) for name, s in components.items()}
        in_rule = {name: (f"action.{name}", spec) for name, spec in actions.items()}
        for name in (name for name in routines if name not in [*in_rule, "var", "else"]):
            in_rule[name] = f"routine.{name}", elements["call"]
            self._routine_type(name, routines[name])
        expansions = registry[Role.EXPANSION]
        in_scene |= {name: (f"expansion.{name}", spec) for name, spec in expansions.items()}
        self._group("members", in_entity)
        self._group("actions", in_rule)
        for name in ("game", "library"):
            self._element(self.root, name, name, elements[name])
            self._type(name, elements[name], top)
        contents: dict[str, Any] = {"template": "members", "entity": "members", "scene": in_scene}
        contents |= {"repeat": self._named(CHILD_TAGS), "state": self._named(["on"])}
        contents |= dict.fromkeys(["on", "test", "else"], "actions")
        contents["routine"] = self._named(["var"]) | in_rule
        for name in dict.fromkeys([*TOP_LEVEL, *SCENE_MEMBER_TAGS, "state", "else"]):
            self._type(name, elements[name], contents.get(name))
        for name, spec in declarations.items():
            self._type(f"declaration.{name}", spec, None)
        for name, spec in expansions.items():
            self._type(f"expansion.{name}", spec, None)
        for name, spec in components.items():
            children = self._named(CHILD_TAGS) if spec.options["holds"] else None
            self._type(f"component.{name}", spec, children)
        contents = dict.fromkeys(["if", "repeat", "each", "while", "call"], "actions")
        contents["change"] = {name: in_entity[name] for name in components}
        contents |= {"spawn": "members", "emit": self._named(["var"])}
        for name, spec in actions.items():
            self._type(f"action.{name}", spec, contents.get(name))
        etree.indent(self.root)
        return f'<?xml version="1.0"?>\n{etree.tostring(self.root).decode()}\n'

    def _routine_type(self, name: str, routine: Element) -> None:
        node = _add(self.root, "complexType", name=f"routine.{name}")
        _add(_add(node, "sequence"), "group", minOccurs="0", maxOccurs="unbounded", ref="actions")
        parameters = (each.get("name") for each in routine.children if each.tag == "var")
        for attribute in dict.fromkeys([*parameters, "if"]):
            _add(node, "attribute", name=attribute)

    def _named(self, names: Iterable[str]) -> dict[str, tuple[str, Spec]]:
        """For each built-in tag: the name of its XSD type, and its spec."""
        return {name: (name, self.elements[name]) for name in names}

    def _group(self, name: str, members: Mapping[str, tuple[str, Spec]]) -> None:
        self._choice(_add(self.root, "group", name=name), members)

    def _choice(
        self, parent: etree.Element, members: Mapping[str, tuple[str, Spec]], **count: Any
    ) -> None:
        choice = _add(parent, "choice", count)
        for name, (type_name, spec) in members.items():
            self._element(choice, name, type_name, spec)

    def _element(
        self, parent: etree.Element, name: str, type_name: str, spec: Spec, **more: Any
    ) -> None:
        _document(_add(parent, "element", more, name=name, type=type_name), spec.doc)

    def _type(self, name: str, spec: Spec, content: Any) -> None:
        """Adds a complex type. `content` is a group's name, a mapping from `_named`, or None."""
        node = _add(self.root, "complexType", name=name)
        sequence = _add(node, "sequence")
        many = {"minOccurs": "0", "maxOccurs": "unbounded"}
        if spec.child_elements:
            item = spec.child_elements[1]
            self._type(f"{name}.{item.name}", item, None)
            content = {item.name: (f"{name}.{item.name}", item)}
        if isinstance(content, str):
            _add(sequence, "group", many, ref=content)
        elif content:
            self._choice(sequence, content, **many)
        else:  # a type with no content would refuse even a line break between its tags
            node.set("mixed", "true")
        if name == "action.if":
            self._element(sequence, "else", "else", self.elements["else"], minOccurs="0")
        docs = docs_of(spec, self.registry)
        for field in attributes_of(spec, self.registry).values():
            attribute = _add(node, "attribute", name=field.name)
            if field.default is REQUIRED and spec.role is not Role.COMPONENT:
                attribute.set("use", "required")
            default = f" Default: {default_of(field)}." if default_of(field) else ""
            _document(attribute, docs.get(field.name, "") + default)
            if name == "on" and field.name == "event":
                _restrict(attribute, list(self.registry[Role.EVENT]), r"[\s\S]+")
            elif not (name.startswith("action.") and field.name in EXPRESSION_ATTRIBUTES):
                _restrict_to_type(attribute, field_types.non_optional(field.field_type))
        if name.startswith("action."):
            _document(_add(node, "attribute", name="if"), "Runs only when this is true.")
        if name == "action.call":
            _add(node, "anyAttribute", processContents="skip")
        if spec.role is Role.COMPONENT:
            attribute = _add(node, "attribute", name="remove")
            _document(attribute, "Drops the inherited component.")
            _restrict_to_type(attribute, field_types.BoolType())


def _add(parent: etree.Element, tag: str, /, *more: Any, **attributes: str) -> etree.Element:
    return etree.SubElement(parent, f"{{{_XS}}}{tag}", *more, **attributes)


def _document(node: etree.Element, text: str) -> None:
    _add(_add(node, "annotation"), "documentation").text = text.strip()


def _restrict_to_type(attribute: etree.Element, field_type: field_types.FieldType) -> None:
    if isinstance(field_type, field_types.BoolType):
        _restrict(attribute, ["true", "false"], _COMPUTED)
    elif isinstance(field_type, field_types.Choice):
        _restrict(attribute, field_type.options, _COMPUTED)
    elif isinstance(field_type, field_types.Number):
        _restrict(attribute, [], rf"\s*{NUMBER_PATTERN}\s*|{_COMPUTED}")


def _restrict(attribute: etree.Element, options: Iterable[str], pattern: str) -> None:
    """Limits an attribute to the options, which editors suggest, or to the pattern."""
    union = _add(_add(attribute, "simpleType"), "union")
    for facet, values in (("enumeration", list(options)), ("pattern", [pattern])):
        if values:
            member = _add(_add(union, "simpleType"), "restriction", base="xs:string")
            for value in values:
                _add(member, facet, value=value)
