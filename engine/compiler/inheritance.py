"""Applies templates to what extends them, and scenes to the scenes that do."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from engine.compiler.elements import DEEPEST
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
from engine.document import MOST_ELEMENTS
from engine.errors import GameError, Origin, Problem, Report, suggest, unknown
from engine.schema.field_types import NO_CONTEXT, Identifier

MOST_IN_TEMPLATE = 10_000  # entities; templates that each hold two of the next would never load
Around = tuple[EntityDef | RepeatDef, ...]


@dataclass(slots=True, eq=False)
class Definition:
    """A template, entity, scene or game after inheritance."""

    thing: EntityDef
    name: str | None = None
    templates: list[str] = field(default_factory=list)
    scenes: list[str] = field(default_factory=list)  # of a scene: its ancestors, and then itself
    tags: dict[str, Origin] = field(default_factory=dict)
    values: Values = field(default_factory=dict)
    parts: dict[str, ComponentDef] = field(default_factory=dict)
    variables: dict[str, VariableDef] = field(default_factory=dict)
    states: dict[str, VariableDef] = field(default_factory=dict)
    rules: list[RuleDef] = field(default_factory=list)
    children: list["Definition | Repeated"] = field(default_factory=list)
    incomplete: bool = False  # a template is missing, so what it lacks is no further mistake

    @property
    def selectors(self) -> frozenset[str]:
        return frozenset([*self.templates, *self.tags, *filter(None, [self.name])])

    @property
    def label(self) -> str:
        return self.name or (self.templates[-1] if self.templates else self.thing.tag)

    def family(self) -> Iterator["Definition"]:
        """This and all its descendants."""
        yield self
        yield from _members(self.children)


@dataclass(slots=True, eq=False)
class Repeated:
    count: Value
    local: str | None
    children: list["Definition | Repeated"]
    rule: RuleDef | None


def _members(children: Iterable[Definition | Repeated]) -> Iterator[Definition]:
    for child in children:
        yield from child.family() if isinstance(child, Definition) else _members(child.children)


def words(value: Value | None) -> list[str]:
    return value.text.replace(",", " ").split() if value else []


def is_computed(value: Value | None) -> bool:
    return value is not None and "{" in value.text


class Resolver:
    def __init__(self, document: GameDef, report: Report) -> None:
        self.parents = {"template": document.templates, "scene": document.scenes}
        self.report = report
        self._merged = self._merged_before = 0

    def resolve(self, thing: EntityDef, extends: Sequence[str] | None = None) -> Definition:
        """`extends` gives the templates of a spawn that computes them."""
        self._merged_before = self._merged
        return self._merge([thing], (), extends)

    def _count(self, outermost: EntityDef | RepeatDef) -> None:
        assert isinstance(outermost, EntityDef)
        self._merged += 1
        if outermost.tag == "template" and self._merged - self._merged_before > MOST_IN_TEMPLATE:
            message = f"A template holds at most {MOST_IN_TEMPLATE:,} entities"
        elif self._merged > MOST_ELEMENTS:
            message = f"A game describes at most {MOST_ELEMENTS:,} entities"
        else:
            return
        self._merged = 0
        raise GameError(Problem(f"{message}, with those that it inherits.", outermost.origin))

    def _merge(
        self, layers: list[EntityDef], around: Around, extends: Sequence[str] | None = None
    ) -> Definition:
        """`layers` are the elements that describe one entity, and `around` those that hold it."""
        last = layers[-1]
        self._count(around[0] if around else last)
        definition = Definition(last, last.name if last.tag in ("entity", "spawn") else None)
        applied: list[EntityDef] = []
        for layer in layers:
            self._linearise(layer, applied, [], definition, extends)
        children: dict[object, list[EntityDef] | RepeatDef] = {}
        for thing in applied:
            # An ancestor's removals were checked against its own ancestors.
            self._apply(thing, definition, children, strict=thing is last)
        if definition.states:
            definition.variables.setdefault("state", next(iter(definition.states.values())))
        if last in around or len(around) > DEEPEST:
            cause = "itself" if last in around else f"entities over {DEEPEST} deep"
            self.report.add(last.origin, f"Through its templates, this entity contains {cause}.")
        else:
            definition.children = [self._child(c, (*around, last)) for c in children.values()]
        return definition

    def _child(self, child: list[EntityDef] | RepeatDef, around: Around) -> Definition | Repeated:
        if isinstance(child, list):
            return self._merge(child, around)
        around = (*around, child)
        content = [
            self._child([c] if isinstance(c, EntityDef) else c, around) for c in child.children
        ]
        return Repeated(child.count, child.local, content, child.rule)

    def _linearise(
        self,
        thing: EntityDef,
        applied: list[EntityDef],
        heirs: list[EntityDef],
        definition: Definition,
        extends: Sequence[str] | None = None,
    ) -> None:
        if thing in applied:
            return
        origin = thing.extends.origin if thing.extends else thing.origin
        if extends is None and is_computed(thing.extends):
            extends, definition.incomplete = [], True
            if thing.tag != "spawn":
                self.report.add(origin, "Only a <spawn> can compute its 'extends'.")
        line = [*heirs, thing]
        kind = "scene" if thing.tag == "scene" else "template"
        for name in words(thing.extends) if extends is None else extends:
            parent = self.parents[kind].get(name)
            if parent is None:
                self.report.add(origin, self._missing(kind, name))
            elif parent in line:
                ring = line[line.index(parent) :]
                first = min(ring, key=lambda link: link.key)  # so that each cycle is told once
                ring = ring[ring.index(first) :] + ring[: ring.index(first) + 1]
                cycle = " → ".join(str(link.name) for link in ring)
                self.report.add(first.origin, f"These {kind}s extend each other: {cycle}.")
            elif len(line) > DEEPEST:
                self.report.add(origin, f"{kind.title()}s can extend at most {DEEPEST} deep.")
            else:
                self._linearise(parent, applied, line, definition)
                continue
            definition.incomplete = True
        applied.append(thing)

    def _missing(self, kind: str, name: str) -> str:
        if kind == "scene" and name in self.parents["template"]:
            return f'A scene extends scenes. For a template, put <entity extends="{name}"/> in it.'
        return str(unknown(kind, name, self.parents[kind]))

    def _apply(
        self,
        thing: EntityDef,
        into: Definition,
        children: dict[object, list[EntityDef] | RepeatDef],
        strict: bool,
    ) -> None:
        def check_removal(origin: Origin, what: str, name: str, present: Iterable[object]) -> None:
            names = [key for key in present if isinstance(key, str)]
            if strict and not into.incomplete and name not in names:
                message = f"There is no inherited {what} '{name}' to remove."
                self.report.add(origin, message + suggest(name, names))

        if thing.tag in self.parents and thing.name:
            (into.scenes if thing.tag == "scene" else into.templates).append(thing.name)
        for tag in words(thing.tags):
            assert thing.tags
            if tag.startswith("-"):
                check_removal(thing.tags.origin, "tag", tag[1:], into.tags)
                into.tags.pop(tag[1:], None)
            else:
                with self.report.catching(thing.tags.origin):
                    into.tags[Identifier().accept(tag, NO_CONTEXT)] = thing.tags.origin
        for name, value in thing.values.items():
            into.values[name] = value.over(into.values.get(name))
        for name, part in thing.parts.items():
            if part.remove:
                check_removal(part.origin, "component", name, into.parts)
                into.parts.pop(name, None)
            else:
                into.parts[name] = _merged_part(into.parts.get(name), part)
        for name, variable in thing.variables.items():
            if variable.remove:
                check_removal(variable.origin, "variable", name, into.variables)
                into.variables.pop(name, None)
            else:
                into.variables[name] = _merged_variable(into.variables.get(name), variable)
        for name, state in thing.states.items():
            if state.remove:
                check_removal(state.origin, "state", name, into.states)
                into.states.pop(name, None)
                into.rules = [kept for kept in into.rules if kept.state != name]
            else:
                into.states.setdefault(name, state)
        for rule in thing.rules:
            if rule.remove:
                check_removal(rule.origin, "rule", str(rule.id), [r.id for r in into.rules])
            if rule.id:
                into.rules = [kept for kept in into.rules if kept.id != rule.id]
            if not rule.remove:
                into.rules.append(rule)
        for child in thing.children:
            if isinstance(child, RepeatDef):
                children[child] = child
            elif child.remove:
                check_removal(child.origin, "child", str(child.name), children)
                children.pop(child.name, None)
            else:
                layers = children.setdefault(child.name or child, [])
                assert isinstance(layers, list)
                layers.append(child)


def _merged_part(inherited: ComponentDef | None, part: ComponentDef) -> ComponentDef:
    if inherited is None:
        return part
    values = dict(inherited.values)
    for name, value in part.values.items():
        for rival in part.spec.exclusive_fields(name):
            values.pop(rival, None)
        values[name] = value.over(values.get(name))
    own = {name: _merged_part(inherited.listed.get(name), p) for name, p in part.listed.items()}
    return ComponentDef(part.spec, part.origin, values, listed=inherited.listed | own)


def _merged_variable(inherited: VariableDef | None, variable: VariableDef) -> VariableDef:
    if inherited is None:
        return variable
    value = variable.value.over(inherited.value) if variable.value else inherited.value
    first = None if variable.type else inherited.first or inherited
    return replace(variable, value=value, first=first)
