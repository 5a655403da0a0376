"""The parsed game, before inheritance: each node holds only what its own element says."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Literal

from engine.errors import Origin
from engine.schema.registry import Registry
from engine.schema.spec import Spec
from engine.schema.values import ValueType

if TYPE_CHECKING:
    from engine.assets.data.tables import DataFile


@dataclass(frozen=True, eq=False)
class Scope:
    """What the expressions at some point of a file can see."""

    has_self: bool = False
    scene: str | None = None
    # Each local's type, or what to infer it from: a `<let>`'s value or a routine's parameter.
    locals: Mapping[str, "ValueType | Value | VariableDef"] = field(default_factory=dict)
    event: str | None = None
    other: str | None = None  # the selector that `other` is known to match
    spawning: bool = False  # `self` is the spawner and not the entity being made
    spawns_child: bool = False  # what is being made is a child inside a spawn
    of_spawned: "Scope | None" = None  # in a spawn: the scope of its live text

    @cached_property
    def of_child(self) -> "Scope":
        return replace(self, spawns_child=True) if self.spawning else replace(self, has_self=True)

    def with_local(self, name: str | None, source: "ValueType | Value") -> "Scope":
        return replace(self, locals={**self.locals, name: source}) if name else self


@dataclass(frozen=True, slots=True, eq=False)
class Value:
    """An attribute's text. After inheritance, `base` is the value that it replaced."""

    text: str
    origin: Origin
    scope: Scope
    base: "Value | None" = None

    def overriding(self, base: "Value | None") -> "Value":
        return Value(self.text, self.origin, self.scope, base) if base else self


Values = dict[str, Value]


@dataclass(slots=True, eq=False)
class ComponentDef:
    """A component, or a declaration such as `<material>`."""

    spec: Spec
    origin: Origin
    values: Values
    remove: bool = False
    child_elements: dict[str, "ComponentDef"] = field(default_factory=dict)


@dataclass(slots=True, eq=False)
class VariableDef:
    name: str
    origin: Origin
    value: Value | None
    type: ValueType | None
    remove: bool = False
    first: "VariableDef | None" = None  # the inherited declaration, which fixes the type
    persists: bool = False
    data: "DataFile | None" = None  # its file, which makes it read-only
    is_markup: bool = False  # it is text, and the tags in the values written for it are read
    template: str | None = None  # it is the name of a template that extends this one


@dataclass(slots=True, eq=False)
class ActionDef:
    spec: Spec
    origin: Origin
    values: Values
    scope: Scope
    body: list["ActionDef"] = field(default_factory=list)
    otherwise: list["ActionDef"] = field(default_factory=list)
    variables: dict[str, VariableDef] = field(default_factory=dict)  # of <emit> and <call>
    spawned: "EntityDef | None" = None  # of <spawn>
    components: list[ComponentDef] = field(default_factory=list)  # of <change>

    @property
    def local(self) -> str | None:
        return self.values["as"].text.strip() if "as" in self.values else None


@dataclass(slots=True, eq=False)
class RuleDef:
    key: str  # an identifier for saves, which survives edits that move lines
    order: int
    origin: Origin
    event: str
    values: Values
    scope: Scope
    id: str | None = None
    remove: bool = False
    actions: list[ActionDef] = field(default_factory=list)
    state: str | None = None


@dataclass(slots=True, eq=False)
class EntityDef:
    """A `<template>`, `<entity>`, `<spawn>`, `<scene>` or `<game>`."""

    tag: Literal["template", "entity", "spawn", "scene", "game"]
    key: str
    origin: Origin
    name: str | None = None
    extends: Value | None = None
    tags: Value | None = None
    remove: bool = False
    values: Values = field(default_factory=dict)
    defaults: Values = field(default_factory=dict)  # from an expansion; inherited values come first
    components: dict[str, ComponentDef] = field(default_factory=dict)
    variables: dict[str, VariableDef] = field(default_factory=dict)
    # Each state is held as a declaration of the variable `state`, since the first becomes its
    # default.
    states: dict[str, VariableDef] = field(default_factory=dict)
    rules: list[RuleDef] = field(default_factory=list)
    children: list["EntityDef | RepeatDef"] = field(default_factory=list)


@dataclass(slots=True, eq=False)
class RepeatDef:
    count: Value
    local: str | None
    children: list["EntityDef | RepeatDef"]
    rule: RuleDef | None = None  # an action to run at this point; see `Parser.run_in_place`


@dataclass(slots=True, eq=False)
class TestDef:
    name: str
    origin: Origin
    scene: Value | None
    actions: list[ActionDef]


@dataclass(eq=False)
class GameDef:
    """A game file and all that it includes."""

    registry: Registry
    game: EntityDef
    templates: dict[str, EntityDef] = field(default_factory=dict)
    scenes: dict[str, EntityDef] = field(default_factory=dict)
    declarations: dict[str, dict[str, ComponentDef]] = field(default_factory=dict)
    tests: list[TestDef] = field(default_factory=list)
    routines: dict[str, RuleDef] = field(default_factory=dict)  # the rules that only call them
    rules: list[RuleDef] = field(default_factory=list)
    spawns: list[EntityDef] = field(default_factory=list)
    emits: list[ActionDef] = field(default_factory=list)
    added_components: set[str] = field(default_factory=set)  # those that any <change> adds
    action_tags: set[str] = field(default_factory=set)  # of every action that is used
    table_keys: set[str] = field(default_factory=set)  # every word that may be a table's key
    switched_rules: set[str] = field(default_factory=set)  # the `rule` of every <switch>
