"""Compiles whole attributes: values, conditions, target selectors and assignments."""

import ast
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from typing import Any

from engine.compiler.catalog import VARIABLE_TYPES, Catalog
from engine.compiler.codegen import (
    COLLECTIONS,
    NO_TRAITS,
    NOT_CONSTANT,
    Expression,
    Term,
    Traits,
    combine,
)
from engine.compiler.expressions import ExpressionCompiler
from engine.compiler.item_paths import DotStep
from engine.compiler.nodes import Scope, Value, VariableDef
from engine.compiler.syntax import (
    Placeholder,
    is_plain_data,
    parse_expression,
    plain_value,
    split_placeholders,
)
from engine.errors import Invalid, Origin
from engine.schema.field_types import (
    SELECTOR,
    Binding,
    ColorType,
    FieldType,
    MarkupText,
    Reference,
    TextType,
    TranslatableText,
    non_optional,
)
from engine.schema.frozen_arrays import FrozenArray
from engine.schema.spec import REQUIRED, FieldSpec
from engine.schema.values import ValueType
from engine.world.variables import read_only

_MARKUP = MarkupText()
_GLOBAL_HOLDERS = {f"r.world.{owner}_variables": owner for owner in ("game", "scene")}


def compile_expression(
    catalog: Catalog, text: str, scope: Scope, origin: Origin | None, as_condition: bool = False
) -> Expression:
    compiler = ExpressionCompiler(catalog, scope, origin)
    return catalog.linker.expression(compiler.source(text, as_condition), compiler.traits, origin)


def compile_value(
    catalog: Catalog, value: Value, field: FieldSpec, bare: bool = False
) -> Expression:
    """Compiles an attribute to an expression that returns the value in stored form.

    `bare` is for attributes such as `to`, which hold an expression without braces. The column form
    returns unchecked numbers, since a batch checks them in bulk.
    """
    field_type, linker, context = (
        field.field_type,
        catalog.linker,
        catalog.value_context(value.origin),
    )
    if not bare and _is_literal(value, field_type):
        return constant_expression(_parse(catalog, value, field_type), field_type, value.origin)
    traits = Traits()
    term = _value_term(catalog, value, field, traits, bare)
    if term.constant is not NOT_CONSTANT:
        stored = field_type.accept(term.constant, context)
        return constant_expression(stored, field_type, value.origin)
    expression = linker.expression(term, traits, value.origin)
    code = f"{linker.name_for(field_type)}.accept({term.code}, {linker.name_for(context)})"
    expression.scalar = linker.function(code)
    return expression


def compile_literal(catalog: Catalog, value: Value, field: FieldSpec) -> Any:
    expression = compile_value(catalog, value, field)
    if expression.constant is NOT_CONSTANT:
        if expression.traits == NO_TRAITS and is_plain_data(value.text):  # a list or a table
            with suppress(KeyError):
                context = catalog.value_context(value.origin)
                return field.field_type.accept(plain_value(value.text), context)
        raise Invalid(f"'{field.name}' is fixed when the game loads, so it cannot be computed.")
    return expression.constant


def constant_expression(stored: Any, field_type: FieldType, origin: Origin | None) -> Expression:
    def constant(_: Any) -> Any:
        return stored

    return Expression(field_type.type, constant, constant, NO_TRAITS, origin, stored)


def variable_field(catalog: Catalog, variable: VariableDef) -> FieldSpec:
    """A variable's name and type, as a field."""
    cached = catalog.variable_types.get(variable.first or variable)
    value_type = cached or ExpressionCompiler(catalog, Scope(), None).type_of_variable(variable)
    return _field(variable.name, value_type, (variable.first or variable).is_markup)


@lru_cache(maxsize=4096)
def _field(name: str, value_type: ValueType, is_markup: bool) -> FieldSpec:
    return FieldSpec(name, name, _MARKUP if is_markup else VARIABLE_TYPES[value_type], REQUIRED)


def compile_variable(catalog: Catalog, variable: VariableDef) -> Expression:
    field = variable_field(catalog, variable)
    if variable.value is None:
        return constant_expression(field.field_type.type.default, field.field_type, variable.origin)
    return compile_value(catalog, variable.value, field)


def _is_bracketed(value: Value, field_type: FieldType) -> bool:
    is_collection = non_optional(field_type).type in (ValueType.LIST, ValueType.TABLE)
    return is_collection and value.text.lstrip().startswith("[")


def _is_literal(value: Value, field_type: FieldType) -> bool:
    return not (_is_bracketed(value, field_type) or "{" in value.text or "}" in value.text)


def _is_shown(catalog: Catalog, value: Value, field_type: FieldType) -> bool:
    if not catalog.is_shown(value.origin):
        return False
    inner = non_optional(field_type)
    return type(inner) in (TextType, FieldType) or isinstance(inner, TranslatableText)


def _parse(catalog: Catalog, value: Value, field_type: FieldType) -> Any:
    context = catalog.value_context(value.origin)
    if isinstance(value.text, FrozenArray):
        return field_type.accept(value.text.array, context)
    stored = field_type.parse(value.text, context)
    if not _is_shown(catalog, value, field_type):
        return stored
    return catalog.message(value.text, value.origin, isinstance(field_type, MarkupText))


def _value_term(
    catalog: Catalog, value: Value, field: FieldSpec, traits: Traits, bare: bool = False
) -> Term:
    field_type = field.field_type

    @cache
    def base() -> Term:
        if value.base:
            return _value_term(catalog, value.base, field, traits)
        if field.default is REQUIRED:
            raise Invalid(f"'{field.name}' has no inherited value for 'base' to stand for.")
        return catalog.linker.constant(field_type.to_expression(field.default))

    text = value.text
    if not bare and _is_literal(value, field_type):
        return catalog.linker.constant(field_type.to_expression(_parse(catalog, value, field_type)))
    compiler = ExpressionCompiler(catalog, value.scope, value.origin, traits, base)
    is_markup = isinstance(field_type, MarkupText)
    if bare or _is_bracketed(value, field_type):
        term = compiler.source(text, as_markup=is_markup)
    else:
        match split_placeholders(text if field_type.type is ValueType.TEXT else text.strip()):
            case [Placeholder(source, "")]:
                term = compiler.source(source)
                if type(field_type) in (TextType, TranslatableText, MarkupText):
                    term = combine(ValueType.TEXT, "to_text({})", term, columns=None)
            case pieces if all(isinstance(piece, str) for piece in pieces):
                literal = "".join(map(str, pieces))
                term = compiler.text(literal, _is_shown(catalog, value, field_type), is_markup)
            case pieces:
                term = compiler.interpolated(pieces, is_markup)
                if not field_type.takes(ValueType.TEXT):
                    parser = catalog.linker.name_for(field_type)
                    code = f"{parser}.parse({{}}, {compiler.context_code()})"
                    term = combine(field_type.type, code, term, columns=None)
    check_type(field_type, term.type, field.name)
    return term


def check_type(field_type: FieldType, given: ValueType, name: str) -> None:
    if not field_type.takes(given):
        is_list_for_table = field_type.type is ValueType.TABLE and given is ValueType.LIST
        hint = " An empty table is [:]." * is_list_for_table
        if isinstance(non_optional(field_type), ColorType):
            hint = " A colour is CSS text, such as 'gold' or 'rgb(255, 215, 0)'."
        raise Invalid(f"'{name}' holds {field_type.type.phrase}, and this is {given.phrase}.{hint}")


@dataclass(slots=True)
class TargetSelector:
    """Either a selector, or an expression that gives entities."""

    selector: str | None = None
    expression: Expression | None = None


def compile_selection(catalog: Catalog, value: Value) -> TargetSelector:
    text = value.text.strip()
    match split_placeholders(text):
        case [Placeholder(source, "")]:
            text = source
        case _ if text not in ("self", "other", "parent") and text not in value.scope.locals:
            if "." in text:
                raise Invalid(f"An expression goes in braces: {{{text}}}.")
            return TargetSelector(
                selector=Reference(SELECTOR).accept(text, catalog.value_context(value.origin))
            )
    expression = compile_expression(catalog, text, value.scope, value.origin)
    if expression.type in (ValueType.NUMBER, ValueType.BOOL):
        raise Invalid(f"Expected entities, not {expression.type.phrase}.")
    return TargetSelector(expression=expression)


@dataclass(slots=True)
class Assignment:
    """A compiled `<set>` or `<add>`, or the target of a `<tween>`."""

    run: Callable[[Any], None]
    traits: Traits
    column: str | None  # the column key, if it sets a value of `self` that is no list or table
    result: Expression  # the new value
    holder_code: str | None  # code for the entity, game or scene; None for a local or an item
    name: str
    amount: Expression | None  # what it adds, if that is to a number of the game or the scene
    changes: set[str]  # see `Rule.changes`
    edits: set[str]  # see `Rule.edits`


def compile_assignment(
    catalog: Catalog, name: Value, value: Value, add: bool, of_entity: bool = False
) -> Assignment:
    linker = catalog.linker
    compiler = ExpressionCompiler(catalog, name.scope, name.origin)
    node = parse_expression(name.text)
    is_path = isinstance(node, ast.Name | ast.Attribute | ast.Subscript)
    location = compiler.paths.location(node, of_entity) if is_path else None
    if location is None or not (location.holder_code or location.may_reach_entity):
        hint = " No braces are needed here." if "{" in name.text else ""
        raise Invalid(f"'{name.text}' is not something that can be set.{hint}")
    if location.file_keys is not None:
        raise read_only(location.name)
    try:
        value_compiler = ExpressionCompiler(catalog, value.scope, value.origin, compiler.traits)
        is_markup = isinstance(location.field_type, MarkupText)
        result = term = value_compiler.source(value.text, as_markup=is_markup)
        if add and not location.path:
            result = compiler.arithmetic(ast.Add(), location.read, term)
        if location.field_type:
            check_type(location.field_type, result.type, name.text)
            if result.constant is not NOT_CONSTANT:
                location.field_type.accept(result.constant, catalog.value_context(value.origin))
    except Invalid as error:
        raise error.at(value.origin) from None
    if location.column and "." not in location.column:
        code = f"r.columns[{location.column!r}].set(r.record.row, {result.code})"
    elif location.root:
        start = f"({location.holder_code}, {location.name!r}, {location.root.code})"
        path = ", ".join(step.code for step in location.path)
        code = f"store_at(r, {start}, [{path}], {term.code}, {add}, {compiler.context_code()})"
    else:
        target = f"{location.holder_code}, {location.name!r}"
        code = f"store(r, {target}, {term.code}, {add}, {compiler.context_code()})"
    field_type = location.field_type
    holds_collections = field_type is None or non_optional(field_type).type in COLLECTIONS
    column = None if holds_collections else location.own_key
    new_value = linker.expression(result, compiler.traits, value.origin)
    holder = None if location.path or location.holder_code == "r" else location.holder_code
    owner, amount = _GLOBAL_HOLDERS.get(location.holder_code or ""), None
    if owner and add and field_type is VARIABLE_TYPES[ValueType.NUMBER]:
        amount = linker.expression(term, compiler.traits, value.origin)
    keys = {step.constant for step in location.path if isinstance(step.constant, DotStep)}
    names = set(location.name.split("."))
    if owner:
        changes = {f"{owner}.{location.name}"}
    else:
        changes = set() if location.own_key or location.holder_code == "r" else names
    is_in_place = location.path or (add and holds_collections)
    return Assignment(
        linker.function(code),
        compiler.traits,
        column,
        new_value,
        holder,
        location.name,
        amount,
        changes=changes | keys,
        edits=names | keys if is_in_place else set(),
    )


def compile_binding(
    catalog: Catalog,
    text: str,
    field_type: Binding,
    written: Value | None = None,
    has_self: bool = True,
) -> tuple[Expression, Callable[[Any], None] | None]:
    """The getter and setter of a field tied to an expression, such as a slider's variable.

    The setter takes its value from the local `_`. It is None if the binding is read-only.
    """
    origin = written.origin if written else catalog.game.node.origin
    scope = Scope(has_self=has_self, scene=written.scope.scene if written else None)
    scope = replace(scope, event=field_type.event).with_local(field_type.local, ValueType.ANY)
    getter = compile_expression(catalog, text, scope, origin)
    wanted = field_type.value_type
    if ValueType.ANY not in (wanted, getter.type) and getter.type is not wanted:
        verb = "binds to" if field_type.is_writable else "needs"
        raise Invalid(f"This {verb} {wanted.phrase}, and '{text}' is {getter.type.phrase}.")
    if getter.traits.random:
        raise Invalid("What is bound is read on every tick. Put the random part in a <var>.")
    if not field_type.is_writable:
        return getter, None
    given = Value("_", origin, scope.with_local("_", field_type.value_type))
    return getter, compile_assignment(catalog, Value(text, origin, scope), given, add=False).run
