"""Infers a contact rule's `with` filter from what its conditions require of `other`.

Physics tracks only the pairs that some rule can run for, so `if="other == hero"` then costs as
little as `with="hero"`.
"""

import ast
from collections.abc import Iterable
from typing import TypeAlias

from engine.compiler.catalog import Catalog
from engine.compiler.nodes import ActionDef, RuleDef, Value
from engine.compiler.syntax import parse_expression
from engine.errors import Invalid
from engine.schema.spec import Role

Selectors: TypeAlias = frozenset[str] | None  # None if `other` may be anything


def required_selectors(catalog: Catalog, rule: RuleDef) -> Selectors:
    """Selectors of which `other` must match one, or else the rule does nothing at all."""
    if (named := rule.values.get("with")) and (name := named.text.strip()).startswith("{"):
        return _Filters(catalog, named).entity(ast.Name(name[1:-1].strip()))
    return (
        None if "when" in rule.values else _guarded(catalog, [rule.values.get("if")], rule.actions)
    )


def _guarded(
    catalog: Catalog, guards: list[Value | None], body: list[ActionDef] | None
) -> Selectors:
    """The selectors required by the conditions `guards`, or else by the `body` that they guard.

    `body` is None for an action that is not an `<if>`.
    """
    for guard in filter(None, guards):
        try:
            condition = parse_expression(guard.text)
        except Invalid:  # it is reported when it is compiled
            return None
        filters = _Filters(catalog, guard)
        if (found := filters.condition(condition)) or filters.has_effects(condition):
            return found
    return _union(_of_action(catalog, action) for action in body) if body else None


def _of_action(catalog: Catalog, action: ActionDef) -> Selectors:
    if action.spec.name == "if" and not action.otherwise:
        return _guarded(catalog, [action.values.get("if"), action.values.get("that")], action.body)
    return _guarded(catalog, [action.values.get("if")], None)


def _union(parts: Iterable[Selectors]) -> Selectors:
    found: frozenset[str] = frozenset()
    for part in parts:
        if part is None:
            return None
        found |= part
    return found or None


class _Filters:
    """Each of `condition`, `equality` and `entity` gives the selectors that `other` must match."""

    def __init__(self, catalog: Catalog, written: Value) -> None:
        self.catalog, self.locals = catalog, written.scope.locals

    def condition(self, node: ast.expr) -> Selectors:
        match node:
            case ast.BoolOp(ast.Or(), operands):
                return _union(map(self.condition, operands))
            case ast.BoolOp(ast.And(), operands):
                for operand in operands:
                    if (found := self.condition(operand)) or self.has_effects(operand):
                        return found
            case ast.Call(ast.Name("matches"), [ast.Name("other"), ast.Constant(str(selector))]):
                return frozenset([selector.strip()])
            case ast.Compare(left, [ast.Eq() | ast.Is()], [right]):
                return self.equality(left, right) or self.equality(right, left)
            case ast.Compare(left, [ast.In()], [ast.List(items)]):
                return _union(self.equality(left, item) for item in items)
            case ast.Compare(
                ast.Name("other"), [ast.In()], [ast.Call(ast.Name("all"), [ast.Constant(str(tag))])]
            ):
                return frozenset([tag.strip()])
        return None

    def equality(self, left: ast.expr, right: ast.expr) -> Selectors:
        match left, right:
            case ast.Name("other"), _:
                return self.entity(right)
            case ast.Attribute(ast.Name("other"), "name"), ast.Constant(str(name)) if name:
                return frozenset([name])
        return None

    def entity(self, node: ast.expr) -> Selectors:
        match node:
            case ast.Name(name) if name in self.catalog.by_name and name not in self.locals:
                return frozenset([name])
        return None

    def has_effects(self, node: ast.expr) -> bool:
        """Whether it may draw a random number or call a plugin, so that it must not be skipped."""
        functions = self.catalog.registry[Role.FUNCTION]
        calls = (each.func for each in ast.walk(node) if isinstance(each, ast.Call))
        specs = (functions.get(name.id) for name in calls if isinstance(name, ast.Name))
        return any(not s or not s.is_built_in or "roll" in s.options["supplied"] for s in specs)
