"""Compiles definitions into blueprints, from which the runtime makes entities."""

import graphlib
import re
from collections import UserDict, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from engine.compiler.attributes import (
    compile_binding,
    compile_value,
    compile_variable,
    variable_field,
)
from engine.compiler.catalog import STATE, Catalog, variable_key
from engine.compiler.codegen import NOT_CONSTANT, Expression, Traits
from engine.compiler.declarations import DeclarationBuilder
from engine.compiler.inheritance import Definition, RepeatDefinition
from engine.compiler.nodes import RuleDef, Value
from engine.compiler.paths import members_of
from engine.compiler.rules import Rule
from engine.compiler.syntax import is_plain_data
from engine.errors import Invalid, Origin, suggest
from engine.schema.field_types import Binding, LiveText
from engine.schema.spec import REQUIRED, FieldSpec, Role
from engine.world.entities import Archetype


@dataclass(eq=False)
class Blueprint(Archetype):
    """An archetype, with the expressions and children needed to make an entity of it."""

    definition: Definition = field(kw_only=True)
    parent: "Blueprint | None" = None  # the blueprint that declares this one as a child
    computed_templates: tuple[str, ...] | None = (
        None  # its templates, if they were computed at run time
    )
    # Computed values by column key. They are evaluated in this order: `initial` (sorted by
    # dependency), `live` (live text), and `final` (those that need the rest of `self` first).
    initial: dict[str, Expression] = field(default_factory=dict)
    live: dict[str, Expression] = field(default_factory=dict)
    final: dict[str, Expression] = field(default_factory=dict)
    # Keys of the variables that just name an entity of the scene, which may be made later.
    references: set[str] = field(default_factory=set)
    children: list["Blueprint | RepeatBlueprint"] = field(default_factory=list)
    traits: Traits = field(default_factory=Traits)
    on_create: list[Any] = field(default_factory=list)  # its components' `on_create` hooks
    captures: bool = False  # its rules or live text use locals from around the entity
    can_batch: bool = False  # making many at once gives the same result as making each in turn


@dataclass(eq=False)
class RepeatBlueprint:
    count: Expression
    source: str  # the count as it was written
    local: str | None
    children: list["Blueprint | RepeatBlueprint"]
    rule: Rule | None  # an action to run at this point; see `Parser.run_in_place`


class BlueprintCompiler:
    def __init__(
        self, catalog: Catalog, declarations: DeclarationBuilder, rules: Mapping[RuleDef, Rule]
    ) -> None:
        self.catalog, self.report = catalog, catalog.report
        self._declarations, self._rules = declarations, rules
        registry = self.catalog.registry
        self.transform = registry[Role.COMPONENT]["transform"]
        self.count_field = registry[Role.ELEMENT]["repeat"].fields["count"]
        self._templates = {
            d for template in self.catalog.templates.values() for d in template.subtree()
        }
        self.compiled: dict[Definition, Blueprint] = {}
        self._expressions: dict[tuple[Value, int], Expression] = {}
        self._literals: dict[object, Expression | None] = {}
        self._passed: set[object] = set()  # combinations of components that passed their checks
        self._written: dict[Definition, dict[str, dict[str, Expression | None]]] = {}

    def compile(self, definition: Definition) -> Blueprint:
        if definition in self.compiled:
            return self.compiled[definition]
        blueprint = self.compiled[definition] = Blueprint(
            definition.label, definition.node.origin, definition=definition
        )
        rules = sorted((self._rules[n] for n in definition.rules), key=lambda r: r.order)
        by_event = defaultdict(list)
        for rule in rules:
            by_event[rule.event].append(rule)
        blueprint.rules = dict(by_event)
        broadcast_rules = [r for r in rules if self.catalog.is_broadcast(r.event)]
        blueprint.groups = (*sorted(definition.selectors), *broadcast_rules)
        blueprint.constants = {name: f.default for name, f in self.transform.fields.items()}
        blueprint.captures = any(rule.captures for rule in rules)
        blueprint.children = self._children(definition.children, blueprint)
        if definition.node.tag not in ("game", "scene"):
            self._compile_entity(definition, blueprint)
        return blueprint

    def _children(
        self, children: list[Definition | RepeatDefinition], owner: Blueprint
    ) -> list[Blueprint | RepeatBlueprint]:
        compiled: list[Blueprint | RepeatBlueprint] = []
        for child in children:
            if isinstance(child, Definition):
                compiled.append(blueprint := self.compile(child))
                blueprint.parent = owner
                owner.traits.spawner_names |= blueprint.traits.spawner_names
                continue
            content = self._children(child.children, owner)
            if count := self.value(child.count, self.count_field):
                owner.traits.merge(count.traits)
                rule = self._rules[child.rule] if child.rule else None
                compiled.append(
                    RepeatBlueprint(count, child.count.text, child.local, content, rule)
                )
        return compiled

    def _compile_entity(self, definition: Definition, blueprint: Blueprint) -> None:
        blueprint.name, blueprint.selectors = definition.name, definition.selectors
        blueprint.states = definition.states.keys()
        blueprint.components = ("transform", *definition.components)
        hooks = (node.spec.options["on_create"] for node in definition.components.values())
        blueprint.on_create = list(filter(None, hooks))
        constants, variables = dict(blueprint.constants), {}
        computed: dict[str, Expression | None] = {}
        is_partial = definition.incomplete or definition in self._templates
        for name, variable in definition.variables.items():
            declared_variable = variable_field(self.catalog, variable)
            key = variables[name] = variable_key(name, declared_variable.field_type.type)
            constants[key] = _placeholder(declared_variable)
            if variable.value is None:
                computed[key] = compile_variable(self.catalog, variable)
            elif not (is_partial and _lacks_base(variable.value)):
                computed[key] = self._initial_value(variable.value, declared_variable)
        for name, value in definition.values.items():
            computed[name] = self._initial_value(value, self.transform.fields[name])
        written = self._written[definition] = {}
        for component, component_def in definition.components.items():
            written[component] = {}
            for name, declared in component_def.spec.fields.items():
                key, written_value = f"{component}.{name}", component_def.values.get(name)
                constants[key] = _placeholder(declared)
                if written_value is None:
                    continue
                is_live = isinstance(declared.field_type, LiveText)
                expression = written[component][name] = self._initial_value(
                    written_value, declared, is_live
                )
                if expression and isinstance(declared.field_type, Binding):
                    self._check_binding(written_value, expression, declared.field_type, blueprint)
                if expression and is_live and _can_change(expression):
                    blueprint.live[key] = expression
                    blueprint.captures |= bool(expression.traits.locals)
                else:
                    computed[key] = expression
            for name, expression in self._declarations.child_elements(component_def).items():
                written[component][name] = computed[f"{component}.{name}"] = expression
        initial = {}
        for key, expression in computed.items():
            if expression and expression.constant is not NOT_CONSTANT:
                constants[key] = expression.constant
            elif expression:
                initial[key] = expression
        blueprint.constants, blueprint.variables = constants, variables
        for key, expression in self._in_dependency_order(initial, variables).items():
            needs = {variables.get(name, name) for name in expression.traits.self_names}
            needs_later = not needs.isdisjoint([*blueprint.live, *blueprint.final])
            comes_last = expression.traits.uses_whole_self or needs_later
            (blueprint.final if comes_last else blueprint.initial)[key] = expression
        timers = [t for r in blueprint.rules.get("timer", ()) for t in (r.after, r.every) if t]
        for expression in (*initial.values(), *blueprint.live.values(), *timers):
            blueprint.traits.merge(expression.traits)
        traits = blueprint.traits
        may_read_copies = traits.queries_world or definition.name in traits.entity_names
        blueprint.can_batch = not (
            may_read_copies or traits.reads_others or definition.children or blueprint.final
        )

    def _check_binding(
        self, value: Value, text: Expression, field_type: Binding, blueprint: Blueprint
    ) -> None:
        with self.report.catching(value.origin):
            if text.constant not in (NOT_CONSTANT, ""):
                getter = compile_binding(self.catalog, text.constant, field_type, value)[0]
                blueprint.traits.self_names |= getter.traits.self_names

    def _in_dependency_order(
        self, initial: dict[str, Expression], variables: dict[str, str]
    ) -> dict[str, Expression]:
        if not any(expression.traits.self_names for expression in initial.values()):
            return initial
        needs = {
            key: [variables.get(name, name) for name in expression.traits.self_names]
            for key, expression in initial.items()
        }
        try:
            order = list(graphlib.TopologicalSorter(needs).static_order())
        except graphlib.CycleError as error:
            cycle = [key.partition(":")[0] for key in reversed(error.args[1])]
            hint = " For the inherited value, write 'base'." if len(cycle) == 2 else ""
            message = f"These values need each other: {' → '.join(cycle)}.{hint}"
            self.report.add(initial[error.args[1][0]].origin, message)
            return initial
        return {key: initial[key] for key in order if key in initial}

    def _initial_value(
        self, value: Value, declared: FieldSpec, is_live: bool = False
    ) -> Expression | None:
        """Compiles a field's value. Equal literals are shared, since long files repeat them."""
        if "{" in value.text or "[" in value.text or self.catalog.is_shown(value.origin):
            return self.value(value, declared, is_live)
        key = id(declared.field_type), value.text, value.origin.source
        if not self._literals.get(key):
            self._literals[key] = self.value(value, declared)
        return self._literals[key]

    def value(self, value: Value, declared: FieldSpec, is_live: bool = False) -> Expression | None:
        key = (value, id(declared.field_type))
        if key not in self._expressions:
            with self.report.catching(value.origin):
                scoped = _as_live(value) if is_live else value
                expression = compile_value(self.catalog, scoped, declared)
                if is_live and expression.traits.random:
                    raise Invalid(
                        "Live text is read on every tick. Put the random part in a <var>."
                    )
                self._expressions[key] = expression
        return self._expressions.get(key)

    def verify(self, definition: Definition) -> None:
        """Checks a definition that will be instantiated. A template alone may be incomplete."""
        for member in definition.subtree():
            if member.node.tag not in ("game", "scene") and not member.incomplete:
                self._verify_used_names(member)
                self._verify_components(member)
        is_scene = definition.node.tag == "scene"
        not_yet_made = {member.name for member in definition.subtree() if is_scene}
        for member in definition.subtree():
            not_yet_made.discard(member.name)
            if is_scene:
                self._find_references(member)
            self._verify_creation_order(member, not_yet_made)

    def _find_references(self, definition: Definition) -> None:
        """Notes each variable such as `{door}` or `[a, b]`, unless another is computed from it."""
        blueprint = self.compile(definition)
        needed = {name for each in blueprint.initial.values() for name in each.traits.self_names}
        for name, key in blueprint.variables.items():
            expression, value = blueprint.initial.get(key), definition.variables[name].value
            names_entities = expression and expression.traits.entity_names
            if names_entities and value and name not in needed and is_plain_data(value.text):
                blueprint.references.add(key)

    def _verify_creation_order(self, definition: Definition, not_yet_made: set[str | None]) -> None:
        """An initial value cannot be computed from an entity that is made later."""
        blueprint = self.compile(definition)
        for key, expression in (blueprint.initial | blueprint.final).items():
            if key in blueprint.references:
                continue
            for name in sorted(expression.traits.entity_names - {definition.name}):
                if name not in not_yet_made and all(m.name != name for m in definition.subtree()):
                    continue
                message = f"'{name}' does not exist yet when this is worked out."
                self.report.add(expression.origin, f"{message} Set it in a 'start' rule.")

    def _verify_used_names(self, definition: Definition) -> None:
        """Checks that an entity has each variable, component and state that its rules use."""
        blueprint, members = self.compile(definition), members_of(definition)

        def who() -> str:  # only for a message, since finding a line scans the whole file
            return f"'{definition.label}' ({definition.node.origin})"

        needs: list[tuple[str, Origin | None]] = list(blueprint.traits.self_names.items())
        registry, may_gain = self.catalog.registry, self.catalog.may_gain
        for rule in (rule for rules in blueprint.rules.values() for rule in rules):
            needs += rule.traits.self_names.items()
            if rule.component and rule.component not in members and not may_gain(rule.component):
                message = f"'{rule.event}' never comes to {who()}: it has no <{rule.component}>."
                self.report.add(rule.origin, message)
            for state, origin in rule.becomes.items():
                if state not in definition.states:
                    hint = suggest(state, definition.states)
                    self.report.add(origin, f"{who()} has no state '{state}'.{hint}")
        if definition.states:
            first, key = definition.variables["state"], blueprint.variables["state"]
            state = blueprint.constants[key]
            if key != STATE or (state is not None and state not in definition.states):
                hint = suggest(str(state), definition.states)
                self.report.add(first.origin, f"'state' must name a <state> of {who()}.{hint}")
        tested = {path for path, _ in needs}  # a bare component name tests for the component
        for path, origin in needs:
            name = path.partition(".")[0]
            may_lack = name in registry[Role.COMPONENT] and (name in tested or may_gain(name))
            if name not in members and name not in self.transform.fields and not may_lack:
                hint = suggest(name, members)
                self.report.add(origin, f"{who()} has no variable or component '{name}'.{hint}")

    def _verify_components(self, definition: Definition) -> None:
        blueprint = self.compile(definition)
        written: dict[str, Any] = self._written[definition]
        computed = blueprint.initial.keys() | blueprint.final.keys()
        variables = {
            name: ... if key in computed else blueprint.constants[key]
            for name, key in blueprint.variables.items()
        }
        content = [(name, *fields.items()) for name, fields in written.items()]
        key, watched = (*content, *variables), _WatchedValues(variables)
        with_values = *key, *map(id, variables.values())
        if key in self._passed or with_values in self._passed:
            return
        for component, component_def in definition.components.items():
            with self.report.catching(component_def.origin):
                for name, declared in component_def.spec.fields.items():
                    if declared.default is REQUIRED and name not in component_def.values:
                        raise Invalid(f"<{component}> needs '{name}'.")
                self._declarations.run_check(
                    component_def.spec, written[component], written, watched
                )
        if self.report.is_clean:
            self._passed.add(with_values if watched.was_read else key)


class _WatchedValues(UserDict[str, Any]):
    """Variables for checks. If none is read, the checks hold for any other values too."""

    was_read = False

    def __getitem__(self, name: str) -> Any:
        self.was_read = True
        return super().__getitem__(name)


def _placeholder(declared: FieldSpec) -> Any:
    """A cell's value until its expression has run. It hides the row's previous value."""
    if declared.default is not REQUIRED:
        return declared.default
    return None if declared.field_type.dtype is object else 0


def _lacks_base(value: Value) -> bool:
    """Whether a value uses `base` with nothing to inherit, as a mixin template may."""
    return bool(re.search(r"\{.*\bbase\b", value.text)) and (
        not value.base or _lacks_base(value.base)
    )


def _as_live(value: Value) -> Value:
    """In a `<spawn>`, live text's `self` is the new entity and not the spawner."""
    base = value.base and _as_live(value.base)
    scope = replace(value.scope.of_spawned or value.scope, event=value.scope.event)
    return replace(value, scope=scope, base=base)


def _can_change(text: Expression) -> bool:
    """An event ends with its rule, so a spawn's text that shows one is worked out only once."""
    return text.constant is NOT_CONSTANT and not text.traits.reads_event
