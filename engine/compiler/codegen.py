"""Generates Python source from expressions, and turns the source into functions.

An expression has two forms: a *scalar* form for one entity, and a *column* form that uses NumPy for
many. Both read the game through `r`, which is a `Run` or a `Batch`.

A *record* is the engine's own object for an entity; expressions see its *handle*, an `Entity`.
A *metered* value adds its size to the tick's work, which has a limit.
"""

import math
from collections.abc import Callable, Iterable, Sized
from dataclasses import dataclass, field
from functools import lru_cache
from types import CodeType
from typing import TYPE_CHECKING, Any

import numpy as np

from engine.compiler import item_paths
from engine.compiler.syntax import TOO_DEEP
from engine.errors import Invalid, Origin, Problem
from engine.schema import markup, messages, values
from engine.schema.values import ValueType
from engine.world import operations

if TYPE_CHECKING:
    from engine.compiler.inheritance import Definition

NOT_CONSTANT: Any = object()  # the `constant` of a term whose value is known only at run time
COLUMN_TYPES = (ValueType.NUMBER, ValueType.BOOL)
COLLECTIONS = (ValueType.LIST, ValueType.TABLE, ValueType.ANY)  # may be a list or table
_MAX_CODE_LENGTH = 2 * values.MAX_LENGTH  # each `base` or `a lt b lt c` can double the code


@dataclass(slots=True)
class Term:
    """The generated code for one part of an expression."""

    type: ValueType
    code: str
    columns: str | None = None  # the column form, if it has one
    varies: bool = False  # it reads entities, variables or locals, so its two forms differ
    has_effects: bool = False  # it can raise or draw a random number, so must not run needlessly
    constant: Any = NOT_CONSTANT
    record: str | None = None  # for an entity: code for its record
    rows: str | None = None  # for an entity: the column form of its row
    pair: str | None = None  # for a list of two numbers: the column form of a `Position`
    candidates: "list[Definition] | None" = None  # for an entity: its possible definitions
    blocker: str = ""  # why it has no column form
    # If it only reads a variable or field, and so needs no check or copy: the names on its path.
    stored_in: frozenset[str] = frozenset()
    unmetered: "Term | None" = None  # the same value, not counted towards the work limit

    def __post_init__(self) -> None:
        if len(self.code) > _MAX_CODE_LENGTH:
            raise Invalid(TOO_DEEP)
        if not self.varies:
            self.columns = self.code
        elif len(self.columns or "") > _MAX_CODE_LENGTH:
            self.columns = None


def combine(
    result: ValueType, code: str, *terms: Term, columns: str | None = "", has_effects: bool = False
) -> Term:
    """Makes a term by filling the `{}` slots of the template `code` with the terms' code.

    `columns` is the template of the column form. "" means that `code` works on arrays too, and None
    that a batch runs `code` for each entity.
    """
    varies, on_columns = any(t.varies for t in terms), None
    if varies and all(t.columns for t in terms):
        if columns is None:
            columns = f"r.map({as_lambda(code, len(terms))}, {slots(terms)})"
        on_columns = (columns or code).format(*(t.columns for t in terms))
    has_effects = has_effects or any(t.has_effects for t in terms)
    blocker = next((t.blocker for t in terms if not t.columns), "")
    code = code.format(*(t.code for t in terms))
    return Term(result, code, on_columns, varies, has_effects, blocker=blocker)


def slots(terms: Sized) -> str:
    """A format template with one `{}` for each term."""
    return ", ".join(["{}"] * len(terms))


def as_lambda(template: str, count: int) -> str:
    """Code for a function that takes what a template's slots would hold."""
    names = [f"a{at}" for at in range(count)]
    return f"lambda {', '.join(names)}: {template.format(*names)}"


@dataclass(slots=True)
class Traits:
    """What an expression or a rule depends on."""

    # The variables and fields that it uses on `self`, each with the origin of its first use.
    self_names: dict[str, Origin | None] = field(default_factory=dict)
    spawner_names: dict[str, Origin | None] = field(default_factory=dict)
    other_names: set[str] = field(default_factory=set)  # those that it uses on other entities
    entity_names: set[str] = field(default_factory=set)  # entities that it refers to by name
    locals: set[str] = field(default_factory=set)
    global_variables: set[str] = field(default_factory=set)  # such as "game.score"
    uses_self: bool = False
    uses_spawner: bool = False  # it uses `self` in a `<spawn>`
    uses_whole_self: bool = False  # it uses `self` in a way that `self_names` cannot list
    reads_parent: bool = False
    reads_world_pose: bool = False  # it reads world positions, which depend on parents
    selectors: set[str] = field(default_factory=set)  # those that it gives to `all` or `count`
    reads_unlisted: bool = False  # it reads the clock, the input or more than these traits list
    reads_event: bool = False  # it uses `event` or `other`
    random: bool = False
    calls_plugin: bool = False  # it calls a plugin's function that is not marked `steady`
    reads_others: str = ""  # the text of the first path that may lead to another entity
    queries_world: str = ""  # the first function that reads other entities or the scene

    def merge(self, other: "Traits") -> None:
        self.self_names = other.self_names | self.self_names
        self.spawner_names = other.spawner_names | self.spawner_names
        self.entity_names |= other.entity_names
        self.locals |= other.locals
        self.uses_self |= other.uses_self
        self.uses_spawner |= other.uses_spawner
        self.reads_world_pose |= other.reads_world_pose
        self.random |= other.random
        self.calls_plugin |= other.calls_plugin
        self.reads_others = self.reads_others or other.reads_others
        self.queries_world = self.queries_world or other.queries_world


NO_TRAITS = Traits()  # shared by all constants, so never merge into it


@dataclass(slots=True, eq=False)
class Expression:
    """A compiled expression: `scalar` takes a `Run`, and `columns` takes a `Batch`."""

    type: ValueType
    scalar: Callable[[Any], Any]
    columns: Callable[[Any], Any] | None
    traits: Traits
    origin: Origin | None
    constant: Any = NOT_CONSTANT
    blocker: str = ""
    stored_in: frozenset[str] = frozenset()  # see `Term`
    borrowed: "Expression | None" = None  # the unmetered form, if it only reads a stored value

    @property
    def batch_blocker(self) -> Problem | None:
        """Why the expression has no column form. None if it has one."""
        if self.columns:
            return None
        return Problem(self.blocker or "the expression is too long", self.origin)


class Linker:
    """Evaluates generated code into functions, and holds the globals that the code uses."""

    def __init__(self, more_helpers: Iterable[Callable[..., Any]]) -> None:
        members = vars(operations) | vars(item_paths) | {f.__name__: f for f in more_helpers}
        helpers = {k: v for k, v in members.items() if callable(v) and k.islower()}
        self._globals: dict[str, Any] = helpers | {
            "__builtins__": {},
            "bool": bool,
            "to_text": values.to_text,
            "joined": messages.joined,
            "marked_up": markup.marked_up,
            "power": math.pow,
            "np": np,
            "Position": operations.Position,
        }

    def name_for(self, target: object) -> str:
        """A global name by which generated code can refer to an object."""
        name = f"_{id(target):x}"
        self._globals[name] = target
        return name

    def constant(self, value: Any) -> Term:
        value_type = values.type_of(value)
        if value_type in COLUMN_TYPES or value is None or type(value) is str:
            return Term(value_type, f"({value!r})", constant=value)
        return Term(value_type, self.name_for(value), constant=value)

    def function(self, code: str) -> Any:
        return eval(_compiled(f"lambda r: {code}"), self._globals)

    def lazy_function(self, code: str) -> Any:
        """Compiles at the first call, since most column forms are never used."""
        compiled = None

        def function(r: Any) -> Any:
            nonlocal compiled
            compiled = compiled or self.function(code)
            return compiled(r)

        return function

    def expression(self, term: Term, traits: Traits, origin: Origin | None) -> Expression:
        columns = self.lazy_function(term.columns) if term.columns else None
        expression = Expression(
            term.type, self.function(term.code), columns, traits, origin, blocker=term.blocker
        )
        if term.unmetered and term.unmetered.stored_in:
            expression.borrowed = self.expression(term.unmetered, traits, origin)
            expression.stored_in = term.unmetered.stored_in
        return expression


@lru_cache(maxsize=4096)
def _compiled(source: str) -> CodeType:
    try:
        return compile(source, "<expression>", "eval")
    except (SyntaxError, RecursionError, MemoryError):
        raise Invalid(TOO_DEEP) from None
