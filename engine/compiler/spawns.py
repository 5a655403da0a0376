"""Finds the blueprint for each `<spawn>`, at load or, if `extends` is computed, at run time."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from engine.compiler import nodes
from engine.compiler.blueprints import Blueprint, BlueprintCompiler
from engine.compiler.codegen import Expression
from engine.compiler.inheritance import Definition, is_computed
from engine.compiler.rules import Rule
from engine.compiler.syntax import Placeholder, parse_expression, split_placeholders
from engine.errors import Invalid
from engine.schema.field_types import FieldType, Reference
from engine.schema.spec import REQUIRED, FieldSpec


@dataclass(eq=False)
class SpawnSite:
    """One `<spawn>`. Rules are compiled before blueprints, so `Spawns.link` completes it."""

    node: nodes.EntityDef
    rule: Rule
    has_parent: bool
    blueprint: Blueprint | None = None
    extends: Expression | None = None  # in place of the blueprint, if its templates are computed


class Spawns:
    def __init__(self, blueprints: BlueprintCompiler) -> None:
        self.blueprints, self.catalog = blueprints, blueprints.catalog
        self.sites: list[SpawnSite] = []
        self._on_demand: dict[tuple[nodes.EntityDef, tuple[str, ...]], Blueprint] = {}

    def link(self, site: SpawnSite) -> list[Definition]:
        """Sets a site's `blueprint` or `extends`. Returns the definitions it is known to make."""
        node, traits = site.node, site.rule.traits
        definition = self.catalog.spawns[node]
        blueprint = self.blueprints.compile(definition)
        traits.self_names = blueprint.traits.spawner_names | traits.self_names
        traits.calls_plugin |= blueprint.traits.calls_plugin
        traits.uses_self |= blueprint.traits.uses_spawner
        if not (node.extends and is_computed(node.extends)):
            site.blueprint = blueprint
            return [definition]
        field = FieldSpec("extends", "", FieldType(), REQUIRED)
        if extends := self.blueprints.value(node.extends, field):
            site.extends = extends
            traits.self_names = extends.traits.spawner_names | traits.self_names
            match split_placeholders(node.extends.text.strip()):
                case [Placeholder(source)]:
                    names = _possible_texts(parse_expression(source))
                    return [self.catalog.resolver.resolve(node, text.split()) for text in names]
        return []

    def on_demand(self, node: nodes.EntityDef, templates: Any) -> Blueprint:
        """Compiles and caches a blueprint whose templates were not known at load."""
        if not isinstance(templates, list) or not all(isinstance(t, str) for t in templates):
            raise Invalid("'extends' needs the names of templates, as text.")
        key = (node, tuple(templates))
        if key not in self._on_demand:
            for name in templates:
                Reference("template").accept(name, self.catalog.value_context(None))
            definition = self.catalog.resolver.resolve(node, templates)
            self.blueprints.verify(definition)
            self.catalog.report.raise_any()
            self._on_demand[key] = self.blueprints.compile(definition)
            self._on_demand[key].computed_templates = key[1]
        return self._on_demand[key]


def _possible_texts(node: ast.expr) -> Iterator[str]:
    """The literal texts that an expression may give as its result."""
    match node:
        case ast.Constant(str(text)):
            yield text
        case ast.IfExp(_, yes, no):
            yield from _possible_texts(yes)
            yield from _possible_texts(no)
        case ast.Call(ast.Name("choice"), [ast.List(items)]) | ast.Subscript(ast.List(items)):
            for item in items:
                yield from _possible_texts(item)
