"""Resolves `extends`: merges templates into entities, and scenes into derived scenes."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from engine.compiler.elements import MAX_DEPTH
from engine.compiler.nodes import (
    ComponentDef,
    EntityDef,
    GameDef,
    RepeatDef,
    RuleDef,
    Value,
    Values,
    VariableDef,
)
from engine.document import MAX_ELEMENTS
from engine.errors import GameError, Origin, Problem, Report, suggest, unknown
from engine.schema.field_types import NO_CONTEXT, Identifier

MAX_TEMPLATE_ENTITIES = 10_000  # templates that each hold two of the next grow exponentially
Ancestors = tuple[EntityDef | RepeatDef, ...]


@dataclass(slots=True, eq=False)
class Definition:
    """A template, entity, scene or game after inheritance."""

    node: EntityDef
    name: str | None = None
    templates: list[str] = field(default_factory=list)
    scenes: list[str] = field(default_factory=list)  # for a scene: its bases, then itself
    tags: dict[str, Origin] = field(default_factory=dict)
    values: Values = field(default_factory=dict)
    components: dict[str, ComponentDef] = field(default_factory=dict)
    variables: dict[str, VariableDef] = field(default_factory=dict)
    states: dict[str, VariableDef] = field(default_factory=dict)
    rules: list[RuleDef] = field(default_factory=list)
    children: list["Definition | RepeatDefinition"] = field(default_factory=list)
    incomplete: bool = False  # a template is missing, so do not report missing members as well

    @property
    def selectors(self) -> frozenset[str]:
        return frozenset([*self.templates, *self.tags, *filter(None, [self.name])])

    @property
    def label(self) -> str:
        return self.name or (self.templates[-1] if self.templates else self.node.tag)

    def subtree(self) -> Iterator["Definition"]:
        """This definition and all its descendants."""
        yield self
        yield from _descendants(self.children)


@dataclass(slots=True, eq=False)
class RepeatDefinition:
    count: Value
    local: str | None
    children: list["Definition | RepeatDefinition"]
    rule: RuleDef | None


def _descendants(children: Iterable[Definition | RepeatDefinition]) -> Iterator[Definition]:
    for child in children:
        yield from (
            child.subtree() if isinstance(child, Definition) else _descendants(child.children)
        )


def words(value: Value | None) -> list[str]:
    return value.text.replace(",", " ").split() if value else []


def is_computed(value: Value | None) -> bool:
    return value is not None and "{" in value.text


class Resolver:
    def __init__(self, game_def: GameDef, report: Report) -> None:
        self.parents = {"template": game_def.templates, "scene": game_def.scenes}
        self.report = report
        self._merged = self._merged_before = 0  # entities so far, and before the current `resolve`

    def resolve(self, node: EntityDef, extends: Sequence[str] | None = None) -> Definition:
        """`extends` replaces the node's own, for a spawn whose templates are computed."""
        self._merged_before = self._merged
        return self._merge([node], (), extends)

    def _count(self, outermost: EntityDef | RepeatDef) -> None:
        """Counts one merged entity, and raises if the template or the game has too many."""
        assert isinstance(outermost, EntityDef)
        self._merged += 1
        in_this_root = self._merged - self._merged_before
        if outermost.tag == "template" and in_this_root > MAX_TEMPLATE_ENTITIES:
            message = f"A template holds at most {MAX_TEMPLATE_ENTITIES:,} entities"
        elif self._merged > MAX_ELEMENTS:
            message = f"A game describes at most {MAX_ELEMENTS:,} entities"
        else:
            return
        self._merged = 0
        raise GameError(Problem(f"{message}, with those that it inherits.", outermost.origin))

    def _merge(
        self, layers: list[EntityDef], ancestors: Ancestors, extends: Sequence[str] | None = None
    ) -> Definition:
        """`layers` are the elements that describe one entity, and `ancestors` those around it."""
        last = layers[-1]
        self._count(ancestors[0] if ancestors else last)
        definition = Definition(last, last.name if last.tag in ("entity", "spawn") else None)
        applied: list[EntityDef] = []
        for layer in layers:
            self._linearise(layer, applied, [], definition, extends)
        children: dict[object, list[EntityDef] | RepeatDef] = {}
        for node in applied:
            # A base template's removals were checked when that template was resolved.
            self._apply(node, definition, children, strict=node is last)
        if definition.states:
            definition.variables.setdefault("state", next(iter(definition.states.values())))
        if last in ancestors or len(ancestors) > MAX_DEPTH:
            cause = "itself" if last in ancestors else f"entities over {MAX_DEPTH} deep"
            self.report.add(last.origin, f"Through its templates, this entity contains {cause}.")
        else:
            definition.children = [self._child(c, (*ancestors, last)) for c in children.values()]
        return definition

    def _child(
        self, child: list[EntityDef] | RepeatDef, ancestors: Ancestors
    ) -> Definition | RepeatDefinition:
        if isinstance(child, list):
            return self._merge(child, ancestors)
        ancestors = (*ancestors, child)
        content = [
            self._child([c] if isinstance(c, EntityDef) else c, ancestors) for c in child.children
        ]
        return RepeatDefinition(child.count, child.local, content, child.rule)

    def _linearise(
        self,
        node: EntityDef,
        applied: list[EntityDef],
        derived: list[EntityDef],
        definition: Definition,
        extends: Sequence[str] | None = None,
    ) -> None:
        """Appends the node's templates to `applied`, bases first and each once, then the node."""
        if node in applied:
            return
        origin = node.extends.origin if node.extends else node.origin
        if extends is None and is_computed(node.extends):
            extends, definition.incomplete = [], True
            if node.tag != "spawn":
                self.report.add(origin, "Only a <spawn> can compute its 'extends'.")
        chain = [*derived, node]
        tag = "scene" if node.tag == "scene" else "template"
        for name in words(node.extends) if extends is None else extends:
            parent = self.parents[tag].get(name)
            if parent is None:
                self.report.add(origin, self._missing(tag, name))
            elif parent in chain:
                loop = chain[chain.index(parent) :]
                first = min(loop, key=lambda link: link.key)  # so that each cycle is reported once
                loop = loop[loop.index(first) :] + loop[: loop.index(first) + 1]
                cycle = " → ".join(str(link.name) for link in loop)
                self.report.add(first.origin, f"These {tag}s extend each other: {cycle}.")
            elif len(chain) > MAX_DEPTH:
                self.report.add(origin, f"{tag.title()}s can extend at most {MAX_DEPTH} deep.")
            else:
                self._linearise(parent, applied, chain, definition)
                continue
            definition.incomplete = True
        applied.append(node)

    def _missing(self, tag: str, name: str) -> str:
        if tag == "scene" and name in self.parents["template"]:
            return f'A scene extends scenes. For a template, put <entity extends="{name}"/> in it.'
        return str(unknown(tag, name, self.parents[tag]))

    def _apply(
        self,
        node: EntityDef,
        into: Definition,
        children: dict[object, list[EntityDef] | RepeatDef],
        strict: bool,
    ) -> None:
        """Merges one element into a definition. `strict` reports the removal of what is absent."""

        def check_removal(origin: Origin, what: str, name: str, present: Iterable[object]) -> None:
            names = [key for key in present if isinstance(key, str)]
            if strict and not into.incomplete and name not in names:
                message = f"There is no inherited {what} '{name}' to remove."
                self.report.add(origin, message + suggest(name, names))

        if node.tag in self.parents and node.name:
            (into.scenes if node.tag == "scene" else into.templates).append(node.name)
        for tag in words(node.tags):
            assert node.tags
            if tag.startswith("-"):
                check_removal(node.tags.origin, "tag", tag[1:], into.tags)
                into.tags.pop(tag[1:], None)
            else:
                with self.report.catching(node.tags.origin):
                    into.tags[Identifier().accept(tag, NO_CONTEXT)] = node.tags.origin
        into.values = node.defaults | into.values
        for name, value in node.values.items():
            into.values[name] = value.overriding(into.values.get(name))
        for name, component in node.components.items():
            if component.remove:
                check_removal(component.origin, "component", name, into.components)
                into.components.pop(name, None)
            else:
                into.components[name] = _merged_component(into.components.get(name), component)
        for name, variable in node.variables.items():
            if variable.remove:
                check_removal(variable.origin, "variable", name, into.variables)
                into.variables.pop(name, None)
            else:
                into.variables[name] = _merged_variable(into.variables.get(name), variable)
        for name, state in node.states.items():
            if state.remove:
                check_removal(state.origin, "state", name, into.states)
                into.states.pop(name, None)
                into.rules = [kept for kept in into.rules if kept.state != name]
            else:
                into.states.setdefault(name, state)
        for rule in node.rules:
            if rule.remove:
                check_removal(rule.origin, "rule", str(rule.id), [r.id for r in into.rules])
            if rule.id:
                into.rules = [kept for kept in into.rules if kept.id != rule.id]
            if not rule.remove:
                into.rules.append(rule)
        for child in node.children:
            if isinstance(child, RepeatDef):
                children[child] = child
            elif child.remove:
                check_removal(child.origin, "child", str(child.name), children)
                children.pop(child.name, None)
            else:
                layers = children.setdefault(child.name or child, [])
                assert isinstance(layers, list)
                layers.append(child)


def _merged_component(inherited: ComponentDef | None, component: ComponentDef) -> ComponentDef:
    if inherited is None:
        return component
    values = dict(inherited.values)
    for name, value in component.values.items():
        for exclusive in component.spec.exclusive_fields(name):
            values.pop(exclusive, None)
        values[name] = value.overriding(values.get(name))
    merged = {
        name: _merged_component(inherited.child_elements.get(name), p)
        for name, p in component.child_elements.items()
    }
    return ComponentDef(
        component.spec, component.origin, values, child_elements=inherited.child_elements | merged
    )


def _merged_variable(inherited: VariableDef | None, variable: VariableDef) -> VariableDef:
    if inherited is None or variable.data:
        return variable
    value = variable.value.overriding(inherited.value) if variable.value else inherited.value
    first = None if variable.type else inherited.first or inherited
    return replace(variable, value=value, first=first)
