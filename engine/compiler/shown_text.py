"""Finds the text in a game that players may see, so that it needs no marking to be translated.

Text is *shown* if it is the value of a translatable field, such as a `<text>`'s, or can reach one
through variables, parameters, locals and tables. Those are followed by name alone. That can take
too much, which is harmless: to rules, a message is the same as its source text.
"""

import ast
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from engine.compiler import nodes
from engine.compiler.elements import EXPRESSION_ATTRIBUTES
from engine.compiler.message_templates import in_tags, placeholders_in
from engine.compiler.syntax import parse_expression, split_placeholders
from engine.errors import Invalid
from engine.schema.field_types import TranslatableText, non_optional
from engine.schema.spec import Role, Spec

_SCREEN = "the screen"  # the name that a translatable field's value flows to
# The functions that give back text from their arguments, with those arguments' positions.
_PASSED_THROUGH = dict.fromkeys(
    ("choice", "reversed", "shuffle", "sorted", "text", "translated", "values", "without"), (0,)
) | {"get": (0, 2), "join": (0, 1), "markup": (0, 1)}


class _Flow(NamedTuple):
    """An attribute whose value is stored under a name."""

    name: str
    value: nodes.Value
    is_bare: bool = False  # it is an expression with no braces


def _expressions(text: str, is_bare: bool = False) -> Iterator[ast.expr]:
    """Mistakes are left for the compiler to report."""
    with suppress(Invalid):
        if is_bare or text.lstrip().startswith("["):
            yield parse_expression(text)
    with suppress(Invalid):
        pieces = [] if is_bare else split_placeholders(text)
        for placeholder in set(placeholders_in(pieces)) - in_tags(pieces):
            yield parse_expression(placeholder.source)


class ShownText:
    def __init__(self, game_def: nodes.GameDef) -> None:
        self._components = game_def.registry[Role.COMPONENT]
        self.names = {_SCREEN}
        roots = game_def.game, *game_def.templates.values(), *game_def.scenes.values()
        flows = [*self._in_entities(roots)]
        for routine in game_def.routines.values():
            flows += self._in_actions(routine.actions)
        computed = [flow for flow in flows if flow.is_bare or {*"[{"} & {*flow.value.text}]
        known = 0
        while known < (known := len(self.names)):
            for name, value, is_bare in computed:
                for tree in _expressions(value.text, is_bare):
                    self.names.update(map(self._name_of, [*self._walk(tree, name in self.names)]))
                    self.names.discard("")
        self.origins = {flow.value.origin for flow in flows if flow.name in self.names}

    def literals_in(self, tree: ast.expr, is_shown: bool) -> set[ast.expr]:
        """The quoted texts in an expression that are shown. `is_shown` is about its result."""
        return {node for node in self._walk(tree, is_shown) if isinstance(node, ast.Constant)}

    def _walk(self, node: ast.AST, is_shown: bool) -> Iterator[ast.expr]:
        """The quoted texts that are shown, and the names and paths whose values are."""
        shown: list[ast.expr] = []  # the operands that become a part of the result
        match node:
            case ast.Call(ast.Name("get"), [table, ast.Constant(str()) as key, *shown]):
                yield from self._walk(ast.Subscript(table, key), is_shown)
                shown = shown if is_shown else []
            case ast.Constant(str()) | ast.Name() | ast.Attribute():
                yield from [node] * is_shown
            case ast.Subscript(_, ast.Constant(str())):
                yield from [node] * is_shown
            case ast.Dict(keys, values):
                shown = [
                    value
                    for key, value in zip(keys, values, strict=True)
                    if is_shown or (isinstance(key, ast.Constant) and key.value in self.names)
                ]
            case ast.comprehension(ast.Name(name), items) if name in self.names:
                shown = [items]
            case ast.Call(ast.Name("message" | "plural"), arguments):
                for text in (each.value for each in arguments if isinstance(each, ast.Constant)):
                    for tree in _expressions(str(text)):
                        yield from self._walk(tree, True)
            case _ if is_shown:
                shown = _results_of(node)
        for child in ast.iter_child_nodes(node):
            yield from self._walk(child, child in shown)

    def _name_of(self, path: ast.expr) -> str:
        """The last name in a path, or "" if it is not one to follow."""
        match path:
            case ast.Attribute(ast.Attribute(ast.Name("game" | "scene" | "event")), name):
                return name
            case ast.Attribute(ast.Attribute(_, component), name) if (
                component in self._components and name in self._components[component].fields
            ):
                return _target(self._components[component], name)
            case ast.Name(name) | ast.Attribute(_, name):
                return name
            case ast.Subscript(_, ast.Constant(str(name))):
                return name
            case ast.Subscript(items):
                return self._name_of(items)
        return ""

    def _in_entities(self, owners: Iterable[nodes.EntityDef | nodes.RepeatDef]) -> Iterator[_Flow]:
        for owner in owners:
            if isinstance(owner, nodes.EntityDef):
                yield from _in_variables(owner.variables)
                yield from _in_components(owner.components.values())
                for rule in owner.rules:
                    yield from self._in_actions(rule.actions)
            yield from self._in_entities(owner.children)

    def _in_actions(self, actions: list[nodes.ActionDef]) -> Iterator[_Flow]:
        for action in actions:
            for attribute, value in action.values.items():
                name = self._target_of(action, attribute)
                yield _Flow(name, value, attribute in EXPRESSION_ATTRIBUTES)
            yield from _in_variables(action.variables)
            yield from _in_components(action.components)
            yield from self._in_entities(filter(None, [action.spawned]))
            yield from self._in_actions([*action.body, *action.otherwise])

    def _target_of(self, action: nodes.ActionDef, attribute: str) -> str:
        match action.spec.name, attribute:
            case ("set" | "let", "to") | ("add", "by") if "name" in action.values:
                return "".join(map(self._name_of, _expressions(action.values["name"].text, True)))
            case "each", "of":
                return action.local or ""
        return _target(action.spec, attribute)


def _results_of(node: ast.AST) -> list[ast.expr]:
    """The operands whose text can end up in an operation's result."""
    match node:
        case ast.IfExp(_, yes, no) | ast.BinOp(yes, ast.Add(), no):
            return [yes, no]
        case ast.BoolOp(ast.Or(), items) | ast.List(items):
            return items
        case ast.BoolOp(_, [*_, one]) | ast.Subscript(one) | ast.ListComp(one):
            return [one]
        case ast.DictComp(_, one) | ast.BinOp(ast.List() as one, ast.Mult()):
            return [one]
        case ast.Call(ast.Name(name), arguments):
            return [arguments[at] for at in _PASSED_THROUGH.get(name, ()) if at < len(arguments)]
    return []


def _target(spec: Spec, attribute: str) -> str:
    if "bind" in spec.fields and attribute in ("bind", "value"):  # a slot shows what it is bound to
        return f"{spec.name}.value"
    field = spec.fields.get(attribute)
    return _SCREEN if field and isinstance(non_optional(field.field_type), TranslatableText) else ""


def _in_variables(variables: dict[str, nodes.VariableDef]) -> Iterator[_Flow]:
    for name, variable in variables.items():
        if variable.value:
            yield _Flow(_SCREEN if (variable.first or variable).is_markup else name, variable.value)


def _in_components(components: Iterable[nodes.ComponentDef]) -> Iterator[_Flow]:
    for component in components:
        for attribute, value in component.values.items():
            yield _Flow(_target(component.spec, attribute), value, attribute == "bind")
