"""Checks and compiles the expressions, spawns and events that Python code passes to a game."""

from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any

from engine.compiler.attributes import compile_assignment, compile_expression
from engine.compiler.blueprints import Blueprint
from engine.compiler.catalog import VARIABLE_TYPES
from engine.compiler.codegen import Expression
from engine.compiler.expressions import ExpressionCompiler
from engine.compiler.nodes import ComponentDef, EntityDef, Scope, Value
from engine.compiler.paths import common_type
from engine.compiler.program import Program
from engine.errors import Invalid, suggest, unknown
from engine.schema.field_types import NO_CONTEXT, FieldType, Identifier, ItemsType, TextType
from engine.schema.spec import Role
from engine.schema.values import ValueType
from engine.world.columns import Column

Fields = tuple[tuple[str, str, str], ...]  # component, field and value, as XML would write them


class PythonCalls:
    def __init__(self, program: Program) -> None:
        self.program = program
        self.catalog = program.catalog
        self.origin = program.catalog.game.node.origin
        self.expression = lru_cache(1024)(self._expression)
        self.assignment = lru_cache(1024)(self._assignment)
        self._nodes: dict[object, EntityDef] = {}

    def _expression(self, source: str) -> Expression:
        return compile_expression(self.catalog, source, Scope(), None)

    def _assignment(self, name: str) -> Callable[[Any], None]:
        """Compiles a setter that stores the local `_` at the path `name`."""
        scope = Scope(locals={"_": ValueType.ANY})
        target, value = Value(name, self.origin, scope), Value("_", self.origin, scope)
        return compile_assignment(self.catalog, target, value, add=False).run

    def variable(self, name: str, field_type: FieldType, given: Any) -> Any:
        """Converts a value given for a game variable at load. Text is parsed as in a `<var>`."""
        try:
            if isinstance(given, str) and field_type.type in (ValueType.LIST, ValueType.TABLE):
                return field_type.accept(self.expression(given).scalar(None), NO_CONTEXT)
            # Text is taken as it is: it keeps its styles, and brackets in it are not read as tags.
            is_written = isinstance(given, str) and field_type.type is not ValueType.TEXT
            convert = field_type.parse if is_written else field_type.accept
            return convert(given, NO_CONTEXT)
        except (Invalid, AttributeError, ArithmeticError) as error:
            cause = error if isinstance(error, Invalid) else f"Expected a plain {field_type.label}."
            raise Invalid(f"Cannot set '{name}'. {cause}") from None

    def blueprint_for(self, extends: Any, name: Any, tags: Any, fields: Fields) -> Blueprint:
        """Validates a plugin's arguments, then calls `blueprint`."""
        templates, tags = (
            ItemsType(TextType()).accept(each, NO_CONTEXT) for each in (extends, tags)
        )
        return self.blueprint(templates, TextType().accept(name, NO_CONTEXT), tags, fields)

    def blueprint(
        self, extends: tuple[str, ...], name: str, tags: tuple[str, ...], fields: Fields
    ) -> Blueprint:
        if (name, tags, fields) not in self._nodes:
            known = Identifier().accept(name, NO_CONTEXT) if name else None
            node = EntityDef("spawn", "python", self.origin, known)
            node.tags = Value(" ".join(tags), self.origin, Scope())
            for component, field, text in fields:
                spec = self.program.registry[Role.COMPONENT][component]
                node.components[component] = ComponentDef(
                    spec, self.origin, {field: Value(text, self.origin, Scope())}
                )
            self.catalog.add_selectors(known, list(tags))
            self._nodes[name, tags, fields] = node
        return self.program.spawns.on_demand(self._nodes[name, tags, fields], list(extends))

    def overrides(
        self, blueprint: Blueprint, values: Mapping[str, Any], columns: Mapping[str, Column]
    ) -> dict[str, Any]:
        """Validates the values given to `game.spawn`, and returns them by column key."""
        stored = {}
        attributes = self.program.blueprints.transform.fields
        for name, value in values.items():
            is_field = (
                "." in name and name in columns and name.split(".")[0] in blueprint.components
            )
            if not (is_field or name in blueprint.variables or name in attributes):
                hint = suggest(name, [*blueprint.variables, *attributes])
                if name in self.program.registry[Role.COMPONENT]:
                    hint = f" For a component, use game.actions.change(entity, {name}={{…}}) next."
                raise Invalid(f"'{blueprint.label}' has no attribute or variable '{name}'.{hint}")
            key = blueprint.variables.get(name, name)
            try:
                stored[key] = columns[key].field_type.accept(
                    value, self.catalog.value_context(None)
                )
            except Invalid as error:
                raise Invalid(f"Cannot set '{name}'. {error}") from None
        return stored

    def payload(self, event: str, data: Mapping[str, Any]) -> dict[str, Any]:
        """Validates an event's fields, and adds the defaults."""
        if event not in self.catalog.events:
            raise unknown("event", event, self.catalog.events)
        payload = self.program.event_defaults(event)
        declared = self.catalog.registry[Role.EVENT].get(event)
        for name, value in data.items():
            if declared and name not in declared.fields:
                raise Invalid(f"'{event}' carries no '{name}'.{suggest(name, declared.fields)}")
            field_type = (
                declared.fields[name].field_type if declared else self._emitted_type(event, name)
            )
            payload[name] = field_type.to_expression(
                field_type.accept(value, self.catalog.value_context(None))
            )
        return payload

    def _emitted_type(self, event: str, name: str) -> FieldType:
        """The type that the game's own `<emit>`s send, which its rules were compiled for."""
        compiler = ExpressionCompiler(self.catalog, Scope(), None)
        types = {
            compiler.type_of_variable(sent) for sent in self.catalog.emitted[event].get(name, ())
        }
        return VARIABLE_TYPES[common_type(types)]
