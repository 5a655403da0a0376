"""What a save remembers of the definitions, so that it can tell later what the author has changed.

A *form* describes one blueprint: where it was declared, and a print of each value, rule and child.
"""

import hashlib
import itertools
import json
import math
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cache, cached_property
from typing import Any, NamedTuple

from engine.compiler import nodes
from engine.compiler.blueprints import Blueprint, RepeatBlueprint
from engine.compiler.codegen import NO_TRAITS, VARIABLE, Expression
from engine.compiler.inheritance import Definition, is_computed, words
from engine.compiler.rules import Rule
from engine.errors import GameError
from engine.runtime.runs import Run
from engine.runtime.scene import GameState
from engine.saving import wait_paths
from engine.schema.field_types import FieldType
from engine.world.codec import Packer

COMPUTED = "~"  # begins the print of a value that differs from one entity or moment to the next
_MOST_STARTS = 2000  # copies of one entity; more would make the first save slow


class Child(NamedTuple):
    blueprint: Blueprint
    loops: tuple[RepeatBlueprint, ...]  # the `<repeat>`s between it and its holder
    place: tuple[int, ...]  # among its holder's children, and then in each of those


def children_of(
    holder: Blueprint | RepeatBlueprint,
    loops: tuple[RepeatBlueprint, ...] = (),
    place: tuple[int, ...] = (),
) -> Iterator[Child]:
    for at, child in enumerate(holder.children):
        if isinstance(child, RepeatBlueprint):
            yield from children_of(child, (*loops, child), (*place, at))
        else:
            yield Child(child, loops, (*place, at))


def counted(child: Child, turns: tuple[int, ...]) -> dict[str, Any]:
    """The locals that the `<repeat>`s around a child give to one copy of it."""
    loops = zip(child.loops, turns, strict=False)
    return {loop.local: float(at) for loop, at in loops if loop.local}


def print_of(data: Any) -> str:
    text = json.dumps(data)
    return text if len(text) < 17 else hashlib.blake2b(text.encode(), digest_size=8).hexdigest()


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
    if isinstance(node, nodes.VariableDef):
        yield f"{node.name}={_texts(node.value)}"
        return
    tag = node.spec.name if hasattr(node, "spec") else ""
    yield from (f"{tag}.{name}={value.text}" for name, value in sorted(node.values.items()))
    for name in ("parts", "variables", "actions", "body", "otherwise"):
        inner = getattr(node, name, ())
        for each in inner.values() if isinstance(inner, dict) else inner:
            yield from _phrases(each)


def _written(node: Any) -> str:
    return " ".join(map(hashed, _phrases(node)))


def hashed(text: str) -> str:
    return f"{zlib.crc32(text.encode()):x}"


def position_hashes(blueprint: Blueprint) -> frozenset[str]:
    """The part of how an entity is written that gives its `x` and `y`."""
    phrases = _phrases(blueprint.definition.thing)
    return frozenset(hashed(each) for each in phrases if each.startswith((".x=", ".y=")))


def _identity(thing: nodes.EntityDef) -> list[str]:
    return [thing.name or " ".join(["", *words(thing.extends)]), _written(thing)]


def _actions(actions: list[nodes.ActionDef]) -> Iterator[tuple[int, str]]:
    """By the id of each action's origin: how it and the actions on either side are written."""
    for at, action in enumerate(actions):
        sides = {"<": actions[max(at - 1, 0) : at], ">": actions[at + 1 : at + 2]}
        around = (
            side + part for side in sides for a in sides[side] for part in _written(a).split()
        )
        yield id(action.origin), " ".join([_written(action), *around])
        yield from _actions(action.body)
        yield from _actions(action.otherwise)


def details_of(form: dict[str, Any], rules: Iterable[list[Any]]) -> Iterator[str]:
    """What an entity has after inheritance, apart from its position."""
    yield from (f"<{name}>" for name in form["components"] if name != "transform")
    yield from (f"#{tag}" for tag in form.get("tags", ()))
    for key, value in form["values"].items():
        if key not in ("x", "y"):
            yield from (key, f"{key}={value}")
    for what, written, *_ in (*rules, *form["children"]):
        yield from (f"/{what}", f"/{what}={print_of(written)}")


def _position(blueprint: Blueprint) -> list[float] | None:
    """In the world, if that is fixed and no entity around it is turned or scaled."""
    x = y = 0.0
    each: Blueprint | None = blueprint
    while each:
        if not {"x", "y"}.isdisjoint([*each.initial, *each.final]):
            return None
        x, y, each = x + each.constants["x"], y + each.constants["y"], each.holder
    is_placed = x or y or not {"x", "y"}.isdisjoint(blueprint.definition.values)
    return [round(x, 3), round(y, 3)] if is_placed else None


class GameDescriber:
    def __init__(self, game: GameState) -> None:
        self.game, self.program = game, game.program
        self.packer = Packer([], game.program.path.parent)
        self._nodes = {rule: node for node, rule in self.program.rules.items()}
        self.rule, self.form = cache(self._rule), cache(self._form)
        self.starts = cache(self._starts)
        self.identity, self._first = cache(_identity), cache(self._first_value)

    def _form(self, blueprint: Blueprint) -> dict[str, Any]:
        return {
            "templates": blueprint.definition.templates,
            "tags": list(blueprint.definition.tags),
            "components": list(blueprint.components),
            "position": _position(blueprint),
            "values": self._values(blueprint),
            "children": [
                [*self.identity(child.blueprint.definition.thing), self._counts(child)]
                for child in children_of(blueprint)
            ],
        }

    def _starts(self, child: Child) -> list[list[float]]:
        """For each copy that `<repeat>`s place by their counts alone: those counts, x and y."""
        blueprint, counts = child.blueprint, [loop.count.constant for loop in child.loops]
        computed = {
            k: v for k, v in (blueprint.initial | blueprint.final).items() if k in ("x", "y")
        }
        counters = {loop.local for loop in child.loops}
        is_fixed = all(
            replace(each.traits, locals=each.traits.locals - counters) == NO_TRAITS
            for each in computed.values()
        )
        if not (computed and is_fixed) or VARIABLE in counts or math.prod(counts) > _MOST_STARTS:
            return []
        starts, scene = [], self.game.top
        with suppress(GameError):  # a copy that cannot be placed was never made
            for turns in itertools.product(*map(range, counts)):
                run = Run(scene, scene.owner, local_values=counted(child, turns))
                place = {**blueprint.constants, **{k: run.evaluate(v) for k, v in computed.items()}}
                starts.append([*turns, place["x"], place["y"]])
        return starts

    def details(self, blueprint: Blueprint) -> Iterator[str]:
        return details_of(self.form(blueprint), map(self.rule, rules_of(blueprint)))

    @cached_property
    def templates(self) -> dict[str, list[str]]:
        """By name: enough to know each again if it is renamed."""
        draft = self.program.blueprints.draft
        return {
            name: list(map(hashed, self.details(draft(template))))
            for name, template in self.program.catalog.templates.items()
        }

    @cached_property
    def spawns(self) -> list[dict[str, Any]]:
        """Each `<spawn>` of the game."""
        return [
            {
                "key": thing.key,
                "name": thing.name or "",
                "extends": ["{}"] if is_computed(thing.extends) else words(thing.extends),
                "written": self.identity(thing)[1],
                "templates": definition.templates,
                "tags": words(thing.tags),
                "components": ["transform", *definition.parts],
            }
            for thing, definition in self.program.catalog.spawns.items()
        ]

    def origin(self, blueprint: Blueprint) -> dict[str, Any]:
        """Of one that is no child."""
        thing = blueprint.definition.thing
        if thing.tag != "spawn":
            return {thing.tag: thing.name}
        return {
            "spawn": [*self.identity(thing), thing.key],
            "chosen": blueprint.chosen and list(blueprint.chosen),
            "name": thing.name or "",
            "own_tags": words(thing.tags),
            "fields": [
                [component, name, value.text]
                for component, part in thing.parts.items()
                for name, value in part.values.items()
                if thing.key == "python"
            ],
        }

    def _counts(self, child: Child) -> list[Any]:
        return [
            COMPUTED + loop.source if loop.count.constant is VARIABLE else loop.count.constant
            for loop in child.loops
        ]

    def has_memory(self, rule: Rule) -> bool:
        """Whether what it does next depends on what it has done."""
        is_single_timer = rule.event == "timer" and not rule.every
        return bool(rule.id or is_single_timer or "when" in self._nodes[rule].values)

    def _rule(self, rule: Rule) -> list[Any]:
        node = self._nodes[rule]
        timing = [_texts(node.values.get(name)) for name in ("after", "every")]
        what = f"{node.state or ''}:{node.id or ''}:{node.event}"
        around = dict(_actions(node.actions)) if rule.waits else {}
        waits = [
            [kinds, around.get(id(step.origin), ""), path]
            for kinds, step, path in wait_paths.waits_of(rule)
        ]
        return [what, _written(node), print_of(timing), waits]

    def _values(self, blueprint: Blueprint) -> dict[str, str]:
        """By column, for those that are written."""
        columns, prints = self.game.top.world.columns, {}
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

    def value(self, kind: FieldType, stored: Any) -> str:
        return print_of(self.packer.stored(kind, stored))

    def _first_value(
        self, kind: FieldType, expression: Expression, source: nodes.Value | None
    ) -> str:
        if expression.traits == NO_TRAITS:
            try:
                return self.value(
                    kind, Run(self.game.top, self.game.top.owner).evaluate(expression)
                )
            except GameError:
                pass
        return COMPUTED + print_of(_texts(source))


def describer_of(game: GameState) -> GameDescriber:
    """It is kept for as long as the game has the same program."""
    kept = game.resources.get(GameDescriber)
    if kept is None or kept.program is not game.program:
        kept = game.resources[GameDescriber] = GameDescriber(game)
    return kept


def rules_of(blueprint: Any) -> list[Rule]:
    return sorted((r for rules in blueprint.rules.values() for r in rules), key=lambda r: r.order)
