"""Compiles whole attributes: values, conditions, selections and places to store."""

import ast
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any

from engine.compiler.catalog import VARIABLE_TYPES, Catalog
from engine.compiler.codegen import NO_TRAITS, VARIABLE, Expression, Term, Traits, combine
from engine.compiler.expressions import ExpressionCompiler
from engine.compiler.nodes import Scope, Value, VariableDef
from engine.compiler.syntax import Hole, parse_expression, split_holes
from engine.errors import Invalid, Origin
from engine.schema.field_types import SELECTOR, Binding, FieldType, Reference, TextType, required
from engine.schema.spec import REQUIRED, FieldSpec
from engine.schema.values import ValueType


def compile_expression(
    catalog: Catalog, text: str, scope: Scope, origin: Origin | None, as_condition: bool = False
) -> Expression:
    compiler = ExpressionCompiler(catalog, scope, origin)
    return catalog.linker.expression(compiler.source(text, as_condition), compiler.traits, origin)


def compile_value(
    catalog: Catalog, value: Value, field: FieldSpec, bare: bool = False
) -> Expression:
    """A function that gives the value in stored form. `bare` is for `to` and the like.

    Its column form gives unchecked numbers, since a column checks them as it takes them.
    """
    kind, linker = field.kind, catalog.linker
    if not bare and _is_literal(value, kind):
        return fixed(kind.parse(value.text, catalog.place(value.origin)), kind, value.origin)
    traits = Traits()
    term = _value(catalog, value, field, traits, bare)
    if term.constant is not VARIABLE:
        return fixed(kind.accept(term.constant, catalog.place(value.origin)), kind, value.origin)
    expression = linker.expression(term, traits, value.origin)
    place = linker.name_for(catalog.place(value.origin))
    expression.one = linker.function(f"{linker.name_for(kind)}.accept({term.code}, {place})")
    return expression


def compile_literal(catalog: Catalog, value: Value, field: FieldSpec) -> Any:
    expression = compile_value(catalog, value, field)
    if expression.constant is VARIABLE:
        raise Invalid(f"'{field.name}' is fixed when the game loads, so it cannot be computed.")
    return expression.constant


def fixed(stored: Any, kind: FieldType, origin: Origin | None) -> Expression:
    def give(_: Any) -> Any:
        return stored

    return Expression(kind.type, give, give, NO_TRAITS, origin, stored)


def variable_field(catalog: Catalog, variable: VariableDef) -> FieldSpec:
    known = catalog.variable_types.get(variable.first or variable)
    return _field(
        variable.name,
        known or ExpressionCompiler(catalog, Scope(), None).type_of_variable(variable),
    )


@lru_cache(maxsize=4096)
def _field(name: str, held: ValueType) -> FieldSpec:
    return FieldSpec(name, name, VARIABLE_TYPES[held], REQUIRED)


def compile_variable(catalog: Catalog, variable: VariableDef) -> Expression:
    field = variable_field(catalog, variable)
    if variable.value is None:
        return fixed(field.kind.type.blank, field.kind, variable.origin)
    return compile_value(catalog, variable.value, field)


def _is_bracketed(value: Value, kind: FieldType) -> bool:
    return required(kind).type in (
        ValueType.LIST,
        ValueType.TABLE,
    ) and value.text.lstrip().startswith("[")


def _is_literal(value: Value, kind: FieldType) -> bool:
    return not (_is_bracketed(value, kind) or "{" in value.text or "}" in value.text)


def _value(
    catalog: Catalog, value: Value, field: FieldSpec, traits: Traits, bare: bool = False
) -> Term:
    kind = field.kind

    @cache
    def base() -> Term:
        if value.base:
            return _value(catalog, value.base, field, traits)
        if field.default is REQUIRED:
            raise Invalid(f"'{field.name}' has no inherited value for 'base' to stand for.")
        return catalog.linker.constant(kind.to_expression(field.default))

    text = value.text
    if not bare and _is_literal(value, kind):
        stored = kind.parse(text, catalog.place(value.origin))
        return catalog.linker.constant(kind.to_expression(stored))
    compiler = ExpressionCompiler(catalog, value.scope, value.origin, traits, base)
    if bare or _is_bracketed(value, kind):
        term = compiler.source(text)
    else:
        match split_holes(text if kind.type is ValueType.TEXT else text.strip()):
            case [Hole(source, "")]:
                term = compiler.source(source)
                if type(kind) is TextType:
                    term = combine(ValueType.TEXT, "to_text({})", term, columns=None)
            case pieces if all(isinstance(piece, str) for piece in pieces):
                term = catalog.linker.constant("".join(map(str, pieces)))
            case pieces:
                term = compiler.filled(pieces)
                if not kind.takes(ValueType.TEXT):
                    parser = catalog.linker.name_for(kind)
                    code = f"{parser}.parse({{}}, {compiler.place()})"
                    term = combine(kind.type, code, term, columns=None)
    check_type(kind, term.type, field.name)
    return term


def check_type(kind: FieldType, given: ValueType, name: str) -> None:
    if not kind.takes(given):
        hint = " An empty table is [:]." * ((kind.type, given) == (ValueType.TABLE, ValueType.LIST))
        raise Invalid(f"'{name}' holds {kind.type.phrase}, and this is {given.phrase}.{hint}")


@dataclass(slots=True)
class TargetSelector:
    """Either a selector, or an expression that gives entities."""

    selector: str | None = None
    expression: Expression | None = None


def compile_selection(catalog: Catalog, value: Value) -> TargetSelector:
    text = value.text.strip()
    match split_holes(text):
        case [Hole(source, "")]:
            text = source
        case _ if text not in ("self", "other", "parent") and text not in value.scope.locals:
            if "." in text:
                raise Invalid(f"An expression goes in braces: {{{text}}}.")
            return TargetSelector(
                selector=Reference(SELECTOR).accept(text, catalog.place(value.origin))
            )
    expression = compile_expression(catalog, text, value.scope, value.origin)
    if expression.type in (ValueType.NUMBER, ValueType.BOOL):
        raise Invalid(f"Expected entities, not {expression.type.phrase}.")
    return TargetSelector(expression=expression)


@dataclass(slots=True)
class Assignment:
    run: Callable[[Any], None]
    traits: Traits
    column: str | None  # of `self`, when that is all it changes
    result: Expression  # that column's new value
    holder: str | None  # code for the entity, game or scene, unless it sets a local or an item
    name: str


def compile_assignment(
    catalog: Catalog, name: Value, value: Value, add: bool, of_entity: bool = False
) -> Assignment:
    linker = catalog.linker
    compiler = ExpressionCompiler(catalog, name.scope, name.origin)
    node = parse_expression(name.text)
    is_path = isinstance(node, ast.Name | ast.Attribute | ast.Subscript)
    slot = compiler.paths.slot(node, of_entity) if is_path else None
    if slot is None or not (slot.holder or slot.may_reach_entity):
        hint = " No braces are needed here." if "{" in name.text else ""
        raise Invalid(f"'{name.text}' is not something that can be set.{hint}")
    try:
        term = ExpressionCompiler(catalog, value.scope, value.origin, compiler.traits).source(
            value.text
        )
        result = (
            compiler.arithmetic(ast.Add(), slot.reading, term) if add and not slot.path else term
        )
        if slot.kind:
            check_type(slot.kind, result.type, name.text)
            if result.constant is not VARIABLE:
                slot.kind.accept(result.constant, catalog.place(value.origin))
    except Invalid as error:
        raise error.at(value.origin) from None
    if slot.column and "." not in slot.column:
        code = f"r.columns[{slot.column!r}].set(r.record.row, {result.code})"
    elif slot.whole:
        start = f"({slot.holder}, {slot.name!r}, {slot.whole.code})"
        path = ", ".join(step.code for step in slot.path)
        code = f"store_at(r, {start}, [{path}], {term.code}, {add}, {compiler.place()})"
    else:
        code = f"store(r, {slot.holder}, {slot.name!r}, {term.code}, {add}, {compiler.place()})"
    column = slot.column if result.type is slot.reading.type else None
    outcome = linker.expression(result, compiler.traits, value.origin)
    holder = None if slot.path or slot.holder == "r" else slot.holder
    return Assignment(linker.function(code), compiler.traits, column, outcome, holder, slot.name)


def compile_binding(
    catalog: Catalog, text: str, kind: Binding, written: Value | None = None, has_self: bool = True
) -> tuple[Expression, Callable[[Any], None] | None]:
    """How an entity reads it, and how it stores the local `_` there."""
    origin = written.origin if written else catalog.game.thing.origin
    scope = Scope(has_self=has_self, scene=written.scope.scene if written else None)
    reading = compile_expression(catalog, text, scope, origin)
    if ValueType.ANY not in (kind.of, reading.type) and reading.type is not kind.of:
        verb = "binds to" if kind.is_set else "needs"
        raise Invalid(f"This {verb} {kind.of.phrase}, and '{text}' is {reading.type.phrase}.")
    if reading.traits.random:
        raise Invalid("What is bound is read on every tick. Put the random part in a <var>.")
    if not kind.is_set:
        return reading, None
    given = Value("_", origin, scope.with_local("_", kind.of))
    return reading, compile_assignment(catalog, Value(text, origin, scope), given, add=False).run
