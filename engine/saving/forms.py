"""What a save remembers of the definitions, so that it can tell later what the author has changed.

A *form* describes one blueprint: where it was declared, and a print of each value, rule and child.
"""

import hashlib
import itertools
import json
import zlib
from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any, NamedTuple

from engine.declare.kinds import Kind
from engine.errors import GameError
from engine.language import nodes
from engine.language.inheritance import Definition, words
from engine.language.terms import NO_TRAITS, VARIABLE, Expression
from engine.logic.blueprints import Blueprint, Copies
from engine.logic.rules import Rule
from engine.logic.runs import Run
from engine.logic.simulation import Simulation
from engine.saving.codec import Packer

COMPUTED = "~"  # begins the print of a value that differs from one entity or moment to the next
_MOST_COMPARED = 16


class Child(NamedTuple):
    blueprint: Blueprint
    loops: tuple[Copies, ...]  # the `<repeat>`s between it and its holder
    place: tuple[int, ...]  # among its holder's children, and then in each of those


def children_of(
    holder: Blueprint | Copies, loops: tuple[Copies, ...] = (), place: tuple[int, ...] = ()
) -> Iterator[Child]:
    for at, child in enumerate(holder.children):
        if isinstance(child, Copies):
            yield from children_of(child, (*loops, child), (*place, at))
        else:
            yield Child(child, loops, (*place, at))


def print_of(data: Any) -> str:
    text = json.dumps(data)
    return text if len(text) < 17 else hashlib.blake2b(text.encode(), digest_size=8).hexdigest()


def paired(olds: Sequence[Sequence[Any]], news: Sequence[Sequence[Any]]) -> dict[int, int]:
    """Which old one is which new one. Each begins with what it is and a print of how it is written.

    Those that are written alike pair off first, so an insertion does not shift the others. Then
    come those that have most in common.
    """
    pairs: dict[int, int] = {}
    for width in (2, 1):
        free: dict[Any, deque[int]] = defaultdict(deque)
        for at in sorted(set(range(len(news))) - set(pairs.values())):
            free[tuple(news[at][:width])].append(at)
        for at, old in enumerate(olds):
            if at not in pairs and (alike := free[tuple(old[:width])]):
                nearby = itertools.islice(alike, _MOST_COMPARED if width == 1 else 1)
                pairs[at] = max(nearby, key=lambda new: in_common(old[1], news[new][1]))
                alike.remove(pairs[at])
    return pairs


def in_common(written: str, other: str) -> int:
    return len(set(written.split()) & set(other.split()))


def sources_of(blueprint: Blueprint) -> dict[str, nodes.Value]:
    """By column: the attribute that sets it."""
    definition = blueprint.definition
    sources = dict(definition.values)
    for component, part in definition.parts.items():
        sources |= {f"{component}.{name}": value for name, value in part.values.items()}
    for name, key in blueprint.variables.items():
        if value := definition.variables[name].value:
            sources[key] = value
    return sources


def _texts(value: nodes.Value | None) -> list[str]:
    return [value.text, *(_texts(value.base) if "base" in value.text else ())] if value else []


def _phrases(node: Any) -> Iterator[str]:
    """Each attribute that an entity or a rule has itself, with what it holds but for children."""
    if isinstance(node, nodes.Variable):
        yield f"{node.name}={_texts(node.value)}"
        return
    tag = node.spec.name if hasattr(node, "spec") else ""
    yield from (f"{tag}.{name}={value.text}" for name, value in sorted(node.values.items()))
    for name in ("parts", "variables", "actions", "body", "otherwise"):
        inner = getattr(node, name, ())
        for each in inner.values() if isinstance(inner, dict) else inner:
            yield from _phrases(each)


def _written(node: Any) -> str:
    return " ".join(f"{zlib.crc32(phrase.encode()):x}" for phrase in _phrases(node))


def _identity(thing: nodes.Thing) -> list[str]:
    return [thing.name or " ".join(["", *words(thing.extends)]), _written(thing)]


class Describer:
    lasts = True

    def __init__(self, game: Simulation) -> None:
        self.game, self.program = game, game.program
        self.packer = Packer([], game.program.path.parent)
        self._nodes = {rule: node for node, rule in self.program.rules.items()}
        self.rule, self.values = cache(self._rule), cache(self._values)
        self.identity, self._first = cache(_identity), cache(self._first_value)

    def origin(self, blueprint: Blueprint) -> dict[str, Any]:
        """Of one that is no child."""
        thing, templates = blueprint.definition.thing, blueprint.definition.templates
        if thing.tag != "spawn":
            return {thing.tag: thing.name}
        return {
            "spawn": [*self.identity(thing), thing.key],
            "chosen": blueprint.chosen and list(blueprint.chosen),
            "name": thing.name or "",
            "tags": words(thing.tags),
            "templates": templates,
            "fields": [
                [component, name, value.text]
                for component, part in thing.parts.items()
                for name, value in part.values.items()
                if thing.key == "python"
            ],
        }

    def children(self, blueprint: Blueprint) -> list[list[Any]]:
        return [
            [*self.identity(child.blueprint.definition.thing), self._counts(child)]
            for child in children_of(blueprint)
        ]

    def _counts(self, child: Child) -> list[Any]:
        return [
            COMPUTED + loop.source if loop.count.constant is VARIABLE else loop.count.constant
            for loop in child.loops
        ]

    def _rule(self, rule: Rule) -> list[str]:
        node = self._nodes[rule]
        timing = [_texts(node.values.get(name)) for name in ("after", "every")]
        what = f"{node.state or ''}:{node.id or ''}:{node.event}"
        return [what, _written(node), print_of(timing)]

    def _values(self, blueprint: Blueprint) -> dict[str, str]:
        """By column, for those that are written."""
        columns, prints = self.game.world.columns, {}
        computed = blueprint.initial | blueprint.final
        sources = sources_of(blueprint)
        listed = [
            f"{name}.{part.spec.listed[0]}"
            for name, part in blueprint.definition.parts.items()
            if part.spec.listed
        ]
        for key in (*sources, *listed):
            if key in blueprint.live:
                prints[key] = COMPUTED + print_of(_texts(sources[key]))
            elif key in computed:
                prints[key] = self._first(columns[key].kind, computed[key], sources[key])
            elif key in blueprint.constants:
                prints[key] = self.value(columns[key].kind, blueprint.constants[key])
        return prints

    def variables(self, definition: Definition, declared: dict[str, Any]) -> dict[str, str]:
        """The same for the game or a scene."""
        sources = definition.values | {k: v.value for k, v in definition.variables.items()}
        return {name: self._first(*declared[name], sources.get(name)) for name in declared}

    def value(self, kind: Kind, stored: Any) -> str:
        return print_of(self.packer.stored(kind, stored))

    def _first_value(self, kind: Kind, expression: Expression, source: nodes.Value | None) -> str:
        if expression.traits == NO_TRAITS:
            try:
                return self.value(kind, Run(self.game, self.game.owner).evaluate(expression))
            except GameError:
                pass
        return COMPUTED + print_of(_texts(source))


def rules_of(blueprint: Any) -> list[Rule]:
    return sorted((r for rules in blueprint.rules.values() for r in rules), key=lambda r: r.order)
