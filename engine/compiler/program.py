"""A whole game, checked and compiled. One program can be played any number of times."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, TypeAlias

from engine.assets.fonts.stack import BUILT_IN, listed
from engine.compiler import nodes
from engine.compiler.attributes import (
    compile_literal,
    compile_variable,
    constant_expression,
    variable_field,
)
from engine.compiler.blueprints import Blueprint, BlueprintCompiler
from engine.compiler.catalog import VARIABLE_TYPES, Catalog, variable_key
from engine.compiler.codegen import NOT_CONSTANT, Expression, Linker
from engine.compiler.declarations import DeclarationBuilder
from engine.compiler.elements import GameElement, Language, Layer
from engine.compiler.expressions import ExpressionCompiler
from engine.compiler.inheritance import Definition
from engine.compiler.languages import load_translations
from engine.compiler.nesting import verify_nesting
from engine.compiler.rules import Rule
from engine.compiler.spawns import Spawns
from engine.errors import Invalid, Report
from engine.schema.field_types import Choice, FieldType
from engine.schema.messages import LANGUAGE_VARIABLE
from engine.schema.spec import REQUIRED, FieldSpec, Role
from engine.schema.values import ValueType
from engine.world.world import WorldLayout


@dataclass(eq=False)
class CompiledScene:
    """The rules and variables of a scene, or of the game itself."""

    blueprint: Blueprint
    variables: dict[str, tuple[FieldType, Expression]]
    data: dict[str, Any]  # the variables that are read from files, which are no part of the state


@dataclass(eq=False)
class CompiledTest:
    name: str
    scene: str | None
    rule: Rule


RuleHook: TypeAlias = Callable[["Program", Rule, nodes.RuleDef], None]


class Program:
    def __init__(
        self,
        game_def: nodes.GameDef,
        report: Report,
        compile_rule: RuleHook,
        *helpers: Callable[..., Any],
    ) -> None:
        """`compile_rule`, and `helpers` for generated code, are passed in since they need the
        runtime, which this cannot import."""
        self.registry = game_def.registry
        self.path = game_def.game.origin.source.path
        self.catalog = catalog = Catalog(game_def, report, Linker(helpers))
        self.declarations = DeclarationBuilder(catalog)
        self.rules = {n: Rule(n.key, n.order, n.origin, n.event) for n in game_def.rules}
        self.blueprints = BlueprintCompiler(catalog, self.declarations, self.rules)
        self.spawns = Spawns(self.blueprints)
        self.scene_files: dict[str, set[Path]] = {}  # the cache of `files_of`

        build, game = self.declarations.build, self.registry[Role.ELEMENT]["game"]
        self.settings: GameElement = build(
            nodes.ComponentDef(game, game_def.game.origin, game_def.game.values)
        )
        self.declared = {
            spec.target: {name: build(node) for name, node in game_def.declarations[tag].items()}
            for tag, spec in self.registry[Role.DECLARATION].items()
        }
        self.languages: dict[str, Language] = self.declared[Language] if catalog.shown else {}
        self.translations = load_translations(self.languages, report)
        self.listeners: dict[str, list[Rule]] = defaultdict(list)
        for node, rule in self.rules.items():
            compile_rule(self, rule, node)
            self.listeners[rule.event].append(rule)
        self.tests = [self._compile_test(test, compile_rule) for test in game_def.tests]
        self.routines = {name: self.rules[node] for name, node in game_def.routines.items()}
        self.game = self._compile_scene(catalog.game, {})
        if self.translations and LANGUAGE_VARIABLE in self.game.variables:
            first = self.game.variables[LANGUAGE_VARIABLE][1]
            self.game.variables[LANGUAGE_VARIABLE] = Choice(*self.translations), first
        self.persistent = [
            name for name, variable in catalog.game.variables.items() if variable.persists
        ]
        for name in self.persistent:
            field_type, _ = self.game.variables.get(name, (None, None))
            if field_type and field_type.type is ValueType.ENTITY:
                message = "An entity does not outlive the game, so it cannot persist."
                report.add(catalog.game.variables[name].origin, message)
        fields = catalog.scene_fields
        self.scenes = {name: self._compile_scene(d, fields) for name, d in catalog.scenes.items()}
        for template in catalog.templates.values():
            self.blueprints.compile(template)
        # Each rule, with each definition that it is known to spawn.
        self.spawned = [
            (s.rule, spawned) for s in self.spawns.sites for spawned in self.spawns.link(s)
        ]
        self.spawned += [
            (rule, catalog.templates[name])
            for rule in self.rules.values()
            for field_type, value in rule.arguments
            if value is not NOT_CONSTANT
            for name in field_type.templates_in(value)
        ]
        for definition in (*catalog.scenes.values(), *(spawned for _, spawned in self.spawned)):
            self.blueprints.verify(definition)
        verify_nesting(catalog, self.spawns.sites, [spawned for _, spawned in self.spawned])
        report.raise_any()

    @property
    def identity(self) -> str:
        """The name that separates this game's saves from other games'."""
        path = self.path.absolute()
        return self.settings.id or self.settings.title or f"{path.parent.name}-{path.stem}"

    @property
    def layers(self) -> list[Layer]:
        """In drawing order."""
        declared: dict[str, Layer] = self.declared[Layer]
        layers = [Layer(name="main")] * ("main" not in declared) + list(declared.values())
        layers += [Layer(name="hud", space="screen")] * ("hud" not in declared)
        for layer in layers:
            layer.space = "screen" if layer.sharp else layer.space
        places = {layer.name: at for at, layer in enumerate(layers)}

        def key(layer: Layer) -> tuple[bool, bool, int, int]:
            place = places["main" if layer.order else layer.name]
            return layer.space == "screen", layer.sharp, place, layer.order

        return sorted(layers, key=key)

    def fonts_for(self, language: str) -> tuple[str, ...]:
        """The fonts behind each text's own. Other languages' come last, for a menu of them."""
        fonts = {name: listed(each.font) for name, each in self.languages.items()}
        others = (file for files in fonts.values() for file in files)
        return (*fonts.get(language, ()), *listed(self.settings.font), BUILT_IN, *others)

    @cached_property
    def world_layout(self) -> WorldLayout:
        compiler = ExpressionCompiler(self.catalog, nodes.Scope(), None)
        variables = {
            variable_key(name, value_type): VARIABLE_TYPES[value_type]
            for name in self.catalog.variables
            for value_type in sorted(compiler.types_of_variables(name))
        }
        return WorldLayout(self.registry, variables, self.catalog.value_context(None))

    def event_defaults(self, event: str) -> dict[str, Any]:
        """The default fields of an event that a game may emit. Raises for a built-in event."""
        spec = self.catalog.registry[Role.EVENT].get(event)
        if spec and spec.is_built_in:
            raise Invalid(f"Only the engine sends '{event}'. Choose another name.")
        fields = spec.fields.values() if spec else ()
        return {
            f.name: f.field_type.to_expression(f.default)
            for f in fields
            if f.default is not REQUIRED
        }

    def _compile_test(self, test: nodes.TestDef, compile_rule: RuleHook) -> CompiledTest:
        """A test is compiled as a rule with no event."""
        node = nodes.RuleDef(f"test:{test.name}", -1, test.origin, "", {}, nodes.Scope())
        node.actions, rule = test.actions, Rule(node.key, node.order, node.origin, node.event)
        compile_rule(self, rule, node)
        scene = None
        if test.scene:
            with self.catalog.report.catching(test.scene.origin):
                field = self.registry[Role.ELEMENT]["test"].fields["scene"]
                scene = compile_literal(self.catalog, test.scene, field)
        return CompiledTest(test.name, scene, rule)

    def _compile_scene(
        self, definition: Definition, fields: Mapping[str, FieldSpec]
    ) -> CompiledScene:
        variables = {}
        for name, declared in fields.items():
            default = declared.default
            if name == "background":
                default = declared.field_type.accept(
                    self.settings.background, self.catalog.value_context(None)
                )
            value = definition.values.get(name)
            expression = self.blueprints.value(value, declared) if value else None
            expression = expression or constant_expression(default, declared.field_type, None)
            variables[name] = declared.field_type, expression
        data = {name: each.data.value for name, each in definition.variables.items() if each.data}
        for name, variable in definition.variables.items():
            if name in data:
                continue
            with self.catalog.report.catching((variable.value or variable).origin):
                field_type = variable_field(self.catalog, variable).field_type
                variables[name] = field_type, compile_variable(self.catalog, variable)
        # Variables are set in order, the game's before a scene's, and before any entity is made.
        owner = definition.node.tag
        unset = {f"{owner}.{name}" for name in variables}
        for name, (_, expression) in variables.items():
            traits = expression.traits
            later = {
                u
                for u in traits.global_variables
                if u in unset or not u.startswith(("game.", owner))
            }
            for used in sorted(later | traits.entity_names):
                message = f"'{used}' does not exist yet when this is worked out."
                self.catalog.report.add(expression.origin, f"{message} Set it in a 'start' rule.")
            unset.discard(f"{owner}.{name}")
        return CompiledScene(self.blueprints.compile(definition), variables, data)
