"""Reads one element at a time, checking which attributes and children it may have."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from typing import Any, get_type_hints

import __main__
from engine.compiler import nodes
from engine.compiler.elements import GLOBAL_NAMES
from engine.compiler.nodes import Scope, Value, Values
from engine.compiler.syntax import keys_in
from engine.document import Element
from engine.errors import Invalid, Origin, Report, suggest
from engine.schema.field_types import NO_CONTEXT, BoolType, FileType, ValueContext
from engine.schema.registry import Registry
from engine.schema.spec import FIELD_HINT, REQUIRED, FieldSpec, Role, Spec, snake_case, spec_of
from engine.schema.values import ValueType, type_of
from engine.world.entities import READ_ONLY

TOP_LEVEL = ("var", "template", "scene", "on", "routine", "test", "include", "plugin")
_FILE_OPTIONS = ("key", "types", "decimal", "encoding", "translate")  # of a `<var>`


def attributes_of(spec: Spec, registry: Registry) -> Mapping[str, FieldSpec]:
    """An element's own fields, plus the transform's for an entity or the settings for a scene."""
    if spec.role is Role.ELEMENT and spec.name in ("template", "entity", "spawn"):
        return spec.fields | registry[Role.COMPONENT]["transform"].fields
    if spec.role is Role.ELEMENT and spec.name == "scene":
        return spec.fields | registry.scene_fields
    return spec.attributes


def components_of(registry: Registry) -> dict[str, Spec]:
    return {name: spec for name, spec in registry[Role.COMPONENT].items() if name != "transform"}


def actions_of(registry: Registry) -> dict[str, Spec]:
    """All actions by tag. A plugin's action overrides a built-in one."""
    built_in = {name: s for name, s in registry[Role.ELEMENT].items() if s.options.get("is_action")}
    return built_in | registry[Role.ACTION]


def _is_untyped(cls: type, name: str) -> bool:
    """Whether a class has `name = 1` where a field needs `name: float = 1`."""
    is_value = isinstance(getattr(cls, name, None), float | int | str | list | dict | tuple)
    return is_value and name not in get_type_hints(cls)


class ElementReader:
    def __init__(self, game_def: nodes.GameDef, report: Report) -> None:
        self.game_def, self.registry, self.report = game_def, game_def.registry, report
        self.elements = self.registry[Role.ELEMENT]
        self.components = components_of(self.registry)
        self.actions = actions_of(self.registry)
        self.attributes = self.registry[Role.COMPONENT]["transform"].fields
        self._key_counts: Counter[str] = Counter()
        self.template_bases: dict[str, list[str]] = {}  # what each template directly extends

    def component(self, element: Element, scope: Scope) -> nodes.ComponentDef:
        spec = self.components[element.tag]
        values = self.values(element, spec, scope, ["remove"])
        node = nodes.ComponentDef(spec, element.origin, values, self.is_removal(element, values))
        values.pop("remove", None)
        return node

    def child_elements(self, element: Element, parent: Spec) -> dict[str, nodes.ComponentDef]:
        nodes_by_name: dict[str, nodes.ComponentDef] = {}
        spec = parent.child_elements[1] if parent.child_elements else None
        self.game_def.table_keys.update(getattr(parent.target, "_table_keys", ()))
        for at, child in enumerate(self.children(element, [spec.name] if spec else [])):
            assert spec
            if child.tag == "var":  # rules read it from a table
                self.game_def.table_keys.add(child.get("name"))
            node = nodes.ComponentDef(spec, child.origin, self.values(child, spec, Scope()))
            node.child_elements = self.child_elements(child, spec)
            name = None if hasattr(spec.target, "_shares_names") else child.attributes.get("name")
            self.declare(nodes_by_name, str(at) if name is None else name.strip(), node, spec.name)
        return nodes_by_name

    def variable(
        self,
        element: Element,
        into: dict[str, nodes.VariableDef],
        scope: Scope,
        taken: Collection[str] = (),
        takes_file: bool = False,
    ) -> None:
        spec = self.elements["var"]
        values = self.leaf(element, spec, scope)
        name, written = self.name(values, spec, "name", taken), self.literal(values, spec, "type")
        remove = self.is_removal(element, values, "name")
        if not (remove or values.keys() & {"value", "type", "file", "template"}):
            self.report.add(element.origin, "<var> needs a 'value' or a 'type'.")
        value_type = ValueType.TEXT if written == "markup" else written and ValueType(written)
        variable = nodes.VariableDef(name, element.origin, values.get("value"), value_type, remove)
        variable.is_markup = written == "markup"
        if template := self.literal(values, spec, "template"):
            variable.type, variable.template = ValueType.TEXT, template
            self.check_template_name(variable)
        variable.persists = bool(self.literal(values, spec, "persist"))
        if variable.persists and into is not self.game_def.game.variables:
            self.report.add(element.origin, "Only a variable of the game can persist.")
        if "file" in values and not takes_file:
            message = "Only a variable of the game or a scene is read from a file."
            self.report.add(element.origin, f'{message} Copy from one: value="{{game.{name}}}".')
        elif "file" in values:
            self._read_file(variable, values)
        else:
            for option in values.keys() & _FILE_OPTIONS:
                self.report.add(values[option].origin, f"'{option}' goes only with 'file'.")
        self.declare(into, name, variable, "variable")

    def check_template_name(self, variable: nodes.VariableDef) -> None:
        """Checks the value of a `<var template>`, unless it is empty or computed."""
        value, base = variable.value, variable.template
        if not (base and value and value.text and self.template_bases) or "{" in value.text:
            return
        heirs = [base]
        for each in heirs:
            heirs += [k for k, v in self.template_bases.items() if each in v and k not in heirs]
        if value.text not in heirs:
            message = f"'{value.text}' is not a template that extends '{base}'."
            self.report.add(value.origin, message + suggest(value.text, heirs[1:]))

    def _read_file(self, variable: nodes.VariableDef, values: Values) -> None:
        from engine.assets.data.tables import DataFile, read_data

        spec, file = self.elements["var"], values["file"]
        wanted, variable.type, variable.data = variable.type, ValueType.ANY, DataFile()
        options = {k: self.literal(values, spec, k) for k in _FILE_OPTIONS if k in values}
        with self.report.catching(file.origin):
            if variable.value or variable.persists:
                raise Invalid("A variable from a file takes no 'value' or 'persist'.")
            path = FileType().accept(file.text, ValueContext(file.origin.source.folder)).path
            variable.data = read_data(path, **options)
            variable.type = type_of(variable.data.value)
            self.game_def.table_keys.update(variable.data.keys)
            if wanted not in (None, variable.type):
                raise Invalid(f"The file holds {variable.type.phrase}. Leave 'type' out.")

    def children(self, element: Element, allowed: Collection[str]) -> list[Element]:
        """The children whose tags are allowed. The others are reported."""
        for child in element.children:
            if child.tag not in allowed:
                hint = self.placement_hint(child.tag) or suggest(child.tag, allowed)
                self.report.add(child.origin, f"<{element.tag}> cannot hold <{child.tag}>.{hint}")
        return [child for child in element.children if child.tag in allowed]

    def placement_hint(self, tag: str) -> str:
        """Says where a misplaced tag belongs."""
        if tag == "else":
            return " It must be the last child of an <if>."
        if tag in self.components:
            return " A component goes inside an <entity>, <template>, <spawn> or <change>."
        if tag == "state":
            return " It goes directly inside an <entity>, <template> or <spawn>."
        parents = [*self.components.values(), *self.registry[Role.DECLARATION].values()]
        for parent in parents:
            if parent.child_elements and parent.child_elements[1].name == tag:
                return f" It goes inside <{parent.name}>."
        if tag == "entity":
            return " It goes inside a <scene> or another entity. In a rule, use <spawn>."
        if tag in self.registry[Role.EXPANSION] and tag in self.actions:
            return " It goes directly inside a <scene>, or in a rule."
        if tag in self.registry[Role.EXPANSION]:
            return " It goes directly inside a <scene>."
        if tag in ("var", "on"):
            return " It goes directly inside the game, a scene or an entity."
        if tag in self.actions:
            return " An action goes inside an <on>, a <routine> or a <test>."
        if tag in TOP_LEVEL or tag in self.registry[Role.DECLARATION]:
            return " It goes directly inside <game>."
        if any(spec and spec.name == tag for spec in map(spec_of, vars(__main__).values())):
            return " This script declares it: give plugins=[__name__] when you load the game."
        for module in self.registry.plugin_modules:
            for name, member in vars(module).items():
                if isinstance(member, type) and snake_case(name) == tag and not spec_of(member):
                    return f" The class {name} needs a mark, such as @engine.component."
        return ""

    def hint_for_component(self, field: str, nearest: str) -> str:
        """Says which element has a field that a component lacks. `nearest` is the fallback hint."""
        if field in self.attributes:
            return " It belongs on the <entity>."
        specs = [*self.components.values(), *self.registry[Role.DECLARATION].values()]
        owners = [f"<{spec.name}>" for spec in specs if field in spec.attributes]
        if "Did you" in nearest or not 0 < len(owners) <= 2:
            return nearest
        return f" There is one on {' and '.join(owners)}.{nearest}"

    def leaf(self, element: Element, spec: Spec, scope: Scope, extra: Iterable[str] = ()) -> Values:
        """The attributes of an element that can have no children."""
        self.children(element, [])
        return self.values(element, spec, scope, extra)

    def values(
        self, element: Element, spec: Spec, scope: Scope, extra: Iterable[str] = ()
    ) -> Values:
        """An element's attributes. Unknown, conflicting and missing ones are reported."""
        fields = attributes_of(spec, self.registry)
        values: Values = {}
        hints = []
        for name, text in element.attributes.items():
            origin = element.origin.at(name)
            if name not in fields and name not in extra:
                hint = suggest(name, [*fields, *extra])
                if element.tag in ("entity", "template", "spawn") and "Did you" not in hint:
                    hint = f' For a variable, put <var name="{name}" value="…"/> inside it.'
                elif not spec.is_built_in and _is_untyped(spec.target, name):
                    hint = f" {spec.target.__name__}.{name} has no type. {FIELD_HINT}"
                elif spec.role is Role.COMPONENT:
                    hint = self.hint_for_component(name, hint)
                hints.append(hint)
                self.report.add(origin, f"<{element.tag}> has no field '{name}'.{hint}")
            elif name in spec.fields and (clashes := values.keys() & spec.exclusive_fields(name)):
                self.report.add(origin, f"Write one of '{clashes.pop()}' and '{name}', not both.")
            elif tag := self.registry.hidden_referent(spec, name):
                message = f"'{name}' needs the built-in <{tag}>, and a plugin's hides it."
                self.report.add(origin, f"{message} Rename the plugin's class.")
            else:
                values[name] = Value(text, origin, scope)
                self.game_def.table_keys.update(keys_in(text))
        if spec.role is not Role.COMPONENT:  # a component may inherit its required fields
            for name, field in spec.fields.items():
                misspelt = f" Did you mean '{name}'?" in hints
                if field.default is REQUIRED and name not in values and not misspelt:
                    self.report.add(element.origin, f"<{element.tag}> needs '{name}'.")
        return values

    def literal(self, values: Values, spec: Spec, name: str) -> Any:
        """Parses an attribute that cannot be computed. None if it is absent or invalid."""
        if value := values.get(name):
            with self.report.catching(value.origin):
                return spec.fields[name].field_type.parse(value.text, NO_CONTEXT)
        return None

    def name(self, values: Values, spec: Spec, attribute: str, taken: Collection[str]) -> Any:
        """Parses an attribute that declares a name, which must not be in `taken`."""
        name = self.literal(values, spec, attribute)
        if name in taken:
            meaning = "is built in"
            if name in GLOBAL_NAMES:
                meaning = "is a name that expressions have"
            elif name in READ_ONLY or name in self.attributes:
                meaning = f"is every entity's own, as in self.{name}"
            message = f"'{name}' already means something here: it {meaning}. Choose another name."
            self.report.add(values[attribute].origin, message)
            return None
        return name

    def is_removal(self, element: Element, values: Values, id_attribute: str | None = None) -> bool:
        """Whether an element has `remove="true"`. `id_attribute` identifies what it removes."""
        remove = False
        if value := values.get("remove"):
            with self.report.catching(value.origin):
                remove = BoolType().parse(value.text, NO_CONTEXT)
        if remove and id_attribute and id_attribute not in values:
            self.report.add(
                element.origin, f"To remove an inherited <{element.tag}>, give its {id_attribute}."
            )
            return False
        if remove and (element.children or values.keys() - {"remove", id_attribute, "event"}):
            self.report.add(element.origin, f"A removed <{element.tag}> takes nothing else.")
        return remove

    def declare(self, table: dict[str, Any], name: str | None, node: Any, what: str) -> None:
        if name in table:
            self.report_duplicate(node.origin, what, name, table[name].origin)
        elif name:
            table[name] = node

    def report_duplicate(self, origin: Origin, what: str, name: str | None, first: Origin) -> None:
        self.report.add(origin, f"The {what} '{name}' is already declared, at {first}.")

    def unique_key(self, stem: str) -> str:
        self._key_counts[stem] += 1
        return stem if self._key_counts[stem] == 1 else f"{stem}#{self._key_counts[stem]}"
