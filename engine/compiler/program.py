"""A whole game, checked and compiled. It never changes, and can be played any number of times."""

import ast
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

from engine.compiler import nodes
from engine.compiler.attributes import (
    compile_literal,
    compile_variable,
    fixed,
    variable_field,
)
from engine.compiler.blueprints import Blueprint, BlueprintCompiler
from engine.compiler.catalog import VARIABLE_TYPES, Catalog, variable_key
from engine.compiler.codegen import VARIABLE, Expression
from engine.compiler.elements import Game, Layer
from engine.compiler.expressions import ExpressionCompiler
from engine.compiler.inheritance import Definition, is_computed
from engine.compiler.nesting import verify_nesting
from engine.compiler.scene_files import files_of
from engine.compiler.syntax import Hole, parse_expression, split_holes
from engine.errors import GameError, Invalid, Report
from engine.language.rules import Rule, RuleCompiler
from engine.language.steps import Block, Spawn
from engine.runtime.runs import Run
from engine.schema.field_types import FieldType, Reference
from engine.schema.spec import REQUIRED, FieldSpec, Role, Spec
from engine.schema.values import ValueType


@dataclass(eq=False)
class CompiledScene:
    """The game or a scene: an owner of rules and variables."""

    blueprint: Blueprint
    variables: dict[str, tuple[FieldType, Expression]]


@dataclass(eq=False)
class CompiledTest:
    name: str
    scene: str | None
    rule: Rule


class Program:
    def __init__(self, document: nodes.GameDef, report: Report) -> None:
        self.registry = document.registry
        self.path = document.game.origin.source.path
        self.catalog = catalog = Catalog(document, report)
        self.blueprints = BlueprintCompiler(self)
        self.spawns: list[tuple[Spawn, nodes.EntityDef, Rule]] = []
        self._computed_extends: dict[nodes.EntityDef, Expression] = {}
        self._on_demand: dict[tuple[nodes.EntityDef, tuple[str, ...]], Blueprint] = {}

        elements = self.registry[Role.ELEMENT]
        self._built: dict[nodes.ComponentDef, Any] = {}
        root = nodes.ComponentDef(elements["game"], document.game.origin, document.game.values)
        self.settings: Game = self._build(root)
        self.declared = {
            spec.target: {
                name: self._build(part) for name, part in document.declarations[tag].items()
            }
            for tag, spec in self.registry[Role.DECLARATION].items()
        }
        self.rules = {node: self._rule(node) for node in document.rules}
        self.listeners: dict[str, list[Rule]] = defaultdict(list)
        for rule in self.rules.values():
            self.listeners[rule.event].append(rule)
        self.tests = [self._test(test) for test in document.tests]
        for call in document.uncalled:
            self._test(nodes.TestDef("", call.origin, None, [call]))
        self.game = self._setting(catalog.game, {})
        self.persistent = [name for name, own in catalog.game.variables.items() if own.persists]
        for name in self.persistent:
            if (
                name in self.game.variables
                and self.game.variables[name][0].type is ValueType.ENTITY
            ):
                message = "An entity does not outlive the game, so it cannot persist."
                report.add(catalog.game.variables[name].origin, message)
        fields = self.registry.scene_fields
        self.scenes = {name: self._setting(d, fields) for name, d in catalog.scenes.items()}
        for template in catalog.templates.values():
            self.blueprints.draft(template)
        self.spawned = [(entry[2], made) for entry in self.spawns for made in self._link(*entry)]
        self.spawned += [
            (rule, catalog.templates[name])
            for rule in self.rules.values()
            for kind, value in rule.arguments
            if value is not VARIABLE
            for name in kind.templates_in(value)
        ]
        for definition in (*catalog.scenes.values(), *(made for _, made in self.spawned)):
            self.blueprints.verify(definition)
        verify_nesting(self)
        report.raise_any()
        self.files_of = cache(partial(files_of, self))

    @property
    def identity(self) -> str:
        """What tells this game's saves from another's."""
        path = self.path.absolute()
        return self.settings.id or self.settings.title or f"{path.parent.name}-{path.stem}"

    @property
    def layers(self) -> list[Layer]:
        """In drawing order."""
        declared: dict[str, Layer] = self.declared[Layer]
        layers = [Layer(name="main")] * ("main" not in declared) + list(declared.values())
        layers += [Layer(name="hud", space="screen")] * ("hud" not in declared)
        return sorted(layers, key=lambda layer: layer.space == "screen")

    @property
    def variable_columns(self) -> dict[str, FieldType]:
        """The columns that entities' variables need."""
        compiler = ExpressionCompiler(self.catalog, nodes.Scope(), None)
        return {
            variable_key(name, held): VARIABLE_TYPES[held]
            for name in self.catalog.variables
            for held in sorted(compiler.types_of_variables(name))
        }

    def _build(self, part: nodes.ComponentDef) -> Any:
        """An element whose values are fixed at load. `origin_of` says where it was written."""
        if part not in self._built:
            spec, written = part.spec, self.listed(part)
            for name, value in part.values.items():
                written[name] = None
                with self.catalog.report.catching(value.origin):
                    stored = compile_literal(self.catalog, value, spec.fields[name])
                    written[name] = fixed(stored, spec.fields[name].kind, value.origin)
            with self.catalog.report.catching(part.origin):
                self.run_check(spec, written, {})
            self._built[part] = spec.build({k: v.constant for k, v in written.items() if v})
            self._built[part]._origin = part.origin
        return self._built[part]

    def listed(self, part: nodes.ComponentDef) -> dict[str, Expression | None]:
        """Its child elements, as the value of their field."""
        if not (part.listed and part.spec.listed):
            return {}
        name, fields = part.spec.listed[0], part.spec.listed[1].fields.values()
        built = map(self._build, part.listed.values())
        # One that lacks a field has been reported, and would only trip up the holder's check.
        items = tuple(item for item in built if all(hasattr(item, f.python_name) for f in fields))
        return {name: fixed(items, part.spec.fields[name].kind, part.origin)}

    def run_check(
        self,
        spec: Spec,
        written: Mapping[str, Expression | None],
        siblings: Mapping[str, Mapping[str, Expression | None]],
        variables: Mapping[str, Any] | None = None,
    ) -> None:
        """Calls a declaration's own `check`, if it has one."""

        def plain(of: Spec, values: Mapping[str, Expression | None]) -> dict[str, Any]:
            return {
                name: of.fields[name].kind.to_python(value.constant)
                if value and value.constant is not VARIABLE
                else ...
                for name, value in values.items()
            }

        if check := getattr(spec.target, "check", None):
            specs = self.registry[Role.COMPONENT]
            others = {name: plain(specs[name], values) for name, values in siblings.items()}
            try:
                check(plain(spec, written), others | {"var": variables or {}})
            except GameError:
                raise
            except Exception as error:
                raise self.registry.blame(error) or error from error

    def event_defaults(self, event: str) -> dict[str, Any]:
        """What an event that a game may send carries unless told otherwise."""
        spec = self.catalog.registry[Role.EVENT].get(event)
        if spec and spec.is_built_in:
            raise Invalid(f"Only the engine sends '{event}'. Choose another name.")
        fields = spec.fields.values() if spec else ()
        return {
            f.name: f.kind.to_expression(f.default) for f in fields if f.default is not REQUIRED
        }

    def _rule(self, node: nodes.RuleDef) -> Rule:
        rule = Rule(node.key, node.order, node.origin, node.event, Block(node.origin, []))
        RuleCompiler(self, rule).compile(node)
        return rule

    def _test(self, test: nodes.TestDef) -> CompiledTest:
        rule = Rule(f"test:{test.name}", -1, test.origin, "", Block(test.origin, []))
        rule.body = RuleCompiler(self, rule).block(test.origin, test.actions)
        scene = None
        if test.scene:
            with self.catalog.report.catching(test.scene.origin):
                field = self.registry[Role.ELEMENT]["test"].fields["scene"]
                scene = compile_literal(self.catalog, test.scene, field)
        return CompiledTest(test.name, scene, rule)

    def _setting(self, definition: Definition, fields: Mapping[str, FieldSpec]) -> CompiledScene:
        variables = {}
        for name, declared in fields.items():
            default = declared.default
            if name == "background":
                default = declared.kind.accept(self.settings.background, self.catalog.place(None))
            value = definition.values.get(name)
            expression = self.blueprints.value(value, declared) if value else None
            variables[name] = declared.kind, expression or fixed(default, declared.kind, None)
        for name, variable in definition.variables.items():
            with self.catalog.report.catching((variable.value or variable).origin):
                kind = variable_field(self.catalog, variable).kind
                variables[name] = kind, compile_variable(self.catalog, variable)
        owner = definition.thing.tag
        unset = {f"{owner}.{name}" for name in variables}
        for name, (_, expression) in variables.items():
            traits = expression.traits
            later = {u for u in traits.shared if u in unset or not u.startswith(("game.", owner))}
            for used in sorted(later | traits.names):
                message = f"'{used}' does not exist yet when this is worked out."
                self.catalog.report.add(expression.origin, f"{message} Set it in a 'start' rule.")
            unset.discard(f"{owner}.{name}")
        return CompiledScene(self.blueprints.draft(definition), variables)

    def _link(self, spawn: Spawn, thing: nodes.EntityDef, rule: Rule) -> list[Definition]:
        """Ties a spawn to its blueprint, and gives the definitions that it is known to make."""
        definition = self.catalog.spawns[thing]
        blueprint = self.blueprints.draft(definition)
        rule.traits.needs = blueprint.traits.spawner_needs | rule.traits.needs
        if not (thing.extends and is_computed(thing.extends)):
            spawn.at_once = blueprint.at_once and not (spawn.local or spawn.parent)
            return [definition]
        if extends := self.blueprints.value(
            thing.extends, FieldSpec("extends", "", FieldType(), REQUIRED)
        ):
            self._computed_extends[thing] = extends
            rule.traits.needs = extends.traits.spawner_needs | rule.traits.needs
            match split_holes(thing.extends.text.strip()):
                case [Hole(source)]:
                    names = _possible_texts(parse_expression(source))
                    return [self.catalog.resolver.resolve(thing, text.split()) for text in names]
        return []

    def blueprint_of_spawn(self, thing: nodes.EntityDef, run: Run) -> Blueprint:
        extends = self._computed_extends.get(thing)
        if extends is None:
            return self.blueprints.compiled[self.catalog.spawns[thing]]
        names = run.evaluate(extends)
        return self.blueprint_on_demand(thing, names.split() if isinstance(names, str) else names)

    def blueprint_on_demand(self, thing: nodes.EntityDef, templates: Any) -> Blueprint:
        """A blueprint whose templates were not known at load."""
        if not isinstance(templates, list) or not all(isinstance(t, str) for t in templates):
            raise Invalid("'extends' needs the names of templates, as text.")
        key = (thing, tuple(templates))
        if key not in self._on_demand:
            for name in templates:
                Reference("template").accept(name, self.catalog.place(None))
            definition = self.catalog.resolver.resolve(thing, templates)
            self.blueprints.verify(definition)
            self.catalog.report.raise_any()
            self._on_demand[key] = self.blueprints.draft(definition)
            self._on_demand[key].chosen = key[1]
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
