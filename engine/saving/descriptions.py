"""Describes a game's definitions, so that a later load can tell what the author has changed.

A *fingerprint* is a short hash of a value. A *schema* describes one blueprint: its templates, tags,
components and position, a fingerprint of each value, and an entry for each rule and child. An
entity's *identity* is its name. With no name, it is a space followed by the templates that the
entity extends. The space keeps it from clashing with a name.
"""

import hashlib
import itertools
import json
import math
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cache, cached_property, lru_cache
from typing import Any, NamedTuple

from engine.compiler import nodes
from engine.compiler.blueprints import Blueprint, RepeatBlueprint
from engine.compiler.codegen import NO_TRAITS, NOT_CONSTANT, Expression, Traits
from engine.compiler.inheritance import Definition, is_computed, words
from engine.compiler.rules import Rule
from engine.errors import GameError
from engine.runtime.runs import Run
from engine.runtime.scene import GameState
from engine.saving import wait_paths
from engine.schema.field_types import FieldType
from engine.schema.spec import REQUIRED, Role
from engine.world.codec import Packer, array_as_json

COMPUTED = "~"  # prefixes the fingerprint of a value that varies with the entity or the time
_MAX_START_POSITIONS = 2000  # per repeated entity; more would slow the first save
_as_json = json.JSONEncoder(default=array_as_json).encode


class Child(NamedTuple):
    """A child entity that a blueprint declares."""

    blueprint: Blueprint
    loops: tuple[RepeatBlueprint, ...]  # the `<repeat>`s between the child and its parent
    path: tuple[int, ...]  # its index among the parent's children, then within each `<repeat>`


def children_of(
    parent: Blueprint | RepeatBlueprint,
    loops: tuple[RepeatBlueprint, ...] = (),
    path: tuple[int, ...] = (),
) -> Iterator[Child]:
    """A blueprint's children, including those inside `<repeat>`s."""
    for at, child in enumerate(parent.children):
        if isinstance(child, RepeatBlueprint):
            yield from children_of(child, (*loops, child), (*path, at))
        else:
            yield Child(child, loops, (*path, at))


def loop_locals(child: Child, indices: tuple[int, ...]) -> dict[str, Any]:
    """The `as` variables of the `<repeat>`s around a child, for the copy at these indices."""
    loops = zip(child.loops, indices, strict=False)
    return {loop.local: float(at) for loop, at in loops if loop.local}


def fingerprint(data: Any) -> str:
    """A 16-character hash of the data's JSON, or the JSON itself if that is no longer."""
    text = _as_json(data)
    return text if len(text) < 17 else hashlib.blake2b(text.encode(), digest_size=8).hexdigest()


def value_nodes(blueprint: Blueprint) -> dict[str, nodes.Value]:
    """The XML attribute that sets each of a blueprint's columns, by column key."""
    definition = blueprint.definition
    sources = dict(definition.values)
    for component, component_def in definition.components.items():
        sources |= {f"{component}.{name}": value for name, value in component_def.values.items()}
    for name, key in blueprint.variables.items():
        if value := definition.variables[name].value:
            sources[key] = value
    return sources


def _source_texts(value: nodes.Value | None) -> list[str]:
    """An attribute's text, followed by the inherited texts that its `base` refers to."""
    return (
        [value.text, *(_source_texts(value.base) if "base" in value.text else ())] if value else []
    )


def _attribute_texts(node: Any) -> Iterator[str]:
    """`tag.name=text` for each attribute in an entity or a rule, leaving out child entities."""
    if isinstance(node, nodes.VariableDef):
        yield f"{node.name}={_source_texts(node.value)}"
        return
    tag = node.spec.name if hasattr(node, "spec") else ""
    yield from (f"{tag}.{name}={value.text}" for name, value in sorted(node.values.items()))
    for name in ("parts", "variables", "actions", "body", "otherwise"):
        inner = getattr(node, name, ())
        for each in inner.values() if isinstance(inner, dict) else inner:
            yield from _attribute_texts(each)


def _attribute_hashes(node: Any) -> str:
    return " ".join(map(short_hash, _attribute_texts(node)))


def short_hash(text: str) -> str:
    return f"{zlib.crc32(text.encode()):x}"


def position_hashes(blueprint: Blueprint) -> frozenset[str]:
    """The hashes of the entity's `x` and `y` attributes."""
    texts = _attribute_texts(blueprint.definition.node)
    return frozenset(short_hash(each) for each in texts if each.startswith((".x=", ".y=")))


def _identity_and_hashes(node: nodes.EntityDef) -> list[str]:
    return [node.name or " ".join(["", *words(node.extends)]), _attribute_hashes(node)]


def _action_contexts(
    actions: list[nodes.ActionDef], wanted: set[int], calls: tuple[str, ...] = ()
) -> Iterator[tuple[int, str]]:
    """For each action whose origin's id is `wanted`: that id, and hashes of it and its neighbours.

    In a routine, the `calls` that led there are added, since only they tell its copies apart.
    """
    for at, action in enumerate(actions):
        if not (action.body or action.otherwise or id(action.origin) in wanted):
            continue
        sides = {"<": actions[max(at - 1, 0) : at], ">": actions[at + 1 : at + 2]}
        if id(action.origin) in wanted:
            neighbours = (
                side + hashed
                for side in sides
                for a in sides[side]
                for hashed in _attribute_hashes(a).split()
            )
            yield id(action.origin), " ".join([*calls, _attribute_hashes(action), *neighbours])
        inner = calls[:-1] if action.spec.name == "yield" else calls
        if action.spec.name == "call":
            written = (
                side + short_hash(f"{name}={value.text}")
                for side, near in (sides | {"=": [action]}).items()
                for each in near
                for name, value in each.values.items()
            )
            inner = (*calls, " ".join(written))
        yield from _action_contexts(action.body, wanted, inner)
        yield from _action_contexts(action.otherwise, wanted, calls)


def features_of(schema: dict[str, Any], rules: Iterable[list[Any]]) -> Iterator[str]:
    """Strings by which two entities are compared: components, tags, values, rules and children."""
    yield from (f"<{name}>" for name in schema["components"] if name != "transform")
    yield from (f"#{tag}" for tag in schema.get("tags", ()))
    for key, value in schema["values"].items():
        if key not in ("x", "y"):
            yield from (key, f"{key}={value}")
    for identity, attribute_hashes, *_ in (*rules, *schema["children"]):
        yield from (f"/{identity}", f"/{identity}={fingerprint(attribute_hashes)}")


def _position(blueprint: Blueprint) -> list[float] | None:
    """The declared world position, ignoring rotation and scale. None if computed or never set."""
    x = y = 0.0
    each: Blueprint | None = blueprint
    while each:
        if not {"x", "y"}.isdisjoint([*each.initial, *each.final]):
            return None
        x, y, each = x + each.constants["x"], y + each.constants["y"], each.parent
    is_placed = x or y or not {"x", "y"}.isdisjoint(blueprint.definition.values)
    return [round(x, 3), round(y, 3)] if is_placed else None


class GameDescriber:
    """Makes the descriptions of one program, and caches each."""

    def __init__(self, game: GameState) -> None:
        self.game, self.program = game, game.program
        self.packer = Packer([], game.program.path.parent)
        self._nodes = {rule: node for node, rule in self.program.rules.items()}
        self.rule, self.schema = cache(self._rule), cache(self._schema)
        self._plain_fingerprint = lru_cache(maxsize=1024, typed=True)(self._value_fingerprint)
        self.start_positions = cache(self._start_positions)
        self._defaults = cache(self._defaults_of)
        self.identity_and_hashes = cache(_identity_and_hashes)
        self._cached_initial_fingerprint = cache(self._initial_fingerprint)

    def _schema(self, blueprint: Blueprint) -> dict[str, Any]:
        defaults = self._defaults(blueprint.components)
        return {
            **({"defaults": defaults} if defaults else {}),
            "templates": blueprint.definition.templates,
            "tags": list(blueprint.definition.tags),
            "components": list(blueprint.components),
            "position": _position(blueprint),
            "values": self._value_fingerprints(blueprint),
            "children": [
                [
                    *self.identity_and_hashes(child.blueprint.definition.node),
                    self.repeat_counts(child),
                ]
                for child in children_of(blueprint)
            ],
        }

    def _defaults_of(self, components: tuple[str, ...]) -> dict[str, str]:
        """A fingerprint of each default of plugins' components, which the author can edit too."""
        specs = map(self.program.registry[Role.COMPONENT].__getitem__, components)
        return {
            f"{spec.name}.{name}": self.value_fingerprint(field.field_type, field.default)
            for spec in specs
            if not spec.is_built_in
            for name, field in spec.fields.items()
            if field.default is not REQUIRED
        }

    def _start_positions(self, child: Child) -> list[list[float]]:
        """`[*indices, x, y]` for each copy, if its position depends only on its loop indices."""
        blueprint, counts = child.blueprint, [loop.count.constant for loop in child.loops]
        computed = {
            k: v for k, v in (blueprint.initial | blueprint.final).items() if k in ("x", "y")
        }
        loop_variables = {loop.local for loop in child.loops}
        is_fixed = all(
            replace(each.traits, locals=each.traits.locals - loop_variables) == NO_TRAITS
            for each in computed.values()
        )
        if (
            not (computed and is_fixed)
            or NOT_CONSTANT in counts
            or math.prod(counts) > _MAX_START_POSITIONS
        ):
            return []
        positions, scene = [], self.game.top
        with suppress(GameError):  # a copy whose position raises an error was never created
            for indices in itertools.product(*map(range, counts)):
                run = Run(scene, scene.owner, local_values=loop_locals(child, indices))
                values = {
                    **blueprint.constants,
                    **{k: run.evaluate(v) for k, v in computed.items()},
                }
                positions.append([*indices, values["x"], values["y"]])
        return positions

    def features(self, blueprint: Blueprint) -> Iterator[str]:
        return features_of(self.schema(blueprint), map(self.rule, rules_of(blueprint)))

    @cached_property
    def templates(self) -> dict[str, list[str]]:
        """Each template's hashed features, by which to recognise it after a rename."""
        blueprint_of = self.program.blueprints.compile
        return {
            name: list(map(short_hash, self.features(blueprint_of(template))))
            for name, template in self.program.catalog.templates.items()
        }

    @cached_property
    def spawns(self) -> list[dict[str, Any]]:
        """A description of each `<spawn>` in the game."""
        return [
            {
                "key": node.key,
                "name": node.name or "",
                "extends": ["{}"] if is_computed(node.extends) else words(node.extends),
                "written": self.identity_and_hashes(node)[1],  # hashes of its attributes
                "templates": definition.templates,
                "tags": words(node.tags),
                "components": ["transform", *definition.components],
            }
            for node, definition in self.program.catalog.spawns.items()
        ]

    def origin(self, blueprint: Blueprint) -> dict[str, Any]:
        """Where a root blueprint was declared: as the game, a scene or a `<spawn>`."""
        node = blueprint.definition.node
        if node.tag != "spawn":
            return {node.tag: node.name}
        return {
            "spawn": [*self.identity_and_hashes(node), node.key],
            # The templates that a computed `extends` chose.
            "chosen": blueprint.computed_templates and list(blueprint.computed_templates),
            "name": node.name or "",
            "own_tags": words(node.tags),
            "fields": [
                [component, name, value.text]
                for component, component_def in node.components.items()
                for name, value in component_def.values.items()
                if node.key == "python"
            ],
        }

    def repeat_counts(self, child: Child) -> list[Any]:
        """The count of each `<repeat>` around a child: a number, or the text of its expression."""
        return [
            self._computed_count(loop, child.blueprint)
            if loop.count.constant is NOT_CONSTANT
            else loop.count.constant
            for loop in child.loops
        ]

    def _computed_count(self, loop: RepeatBlueprint, blueprint: Blueprint) -> Any:
        """A count that reads only data files is as good as written, and changes when they do."""
        while blueprint.parent:
            blueprint = blueprint.parent
        scene = next((s for s in self.program.scenes.values() if s.blueprint is blueprint), None)
        data = {"game": self.program.game.data, "scene": scene.data if scene else {}}
        names = {f"{owner}.{name}" for owner in data for name in data[owner]}
        traits, top = loop.count.traits, self.game.top
        read = traits.global_variables & names  # any table counts as `reads_others`
        if not read or traits != Traits(global_variables=read, reads_others=traits.reads_others):
            return COMPUTED + loop.source
        # The scene may not be in play, and a restore has not given the game its variables yet.
        owners = top.world.variables_by_owner
        before = {owner: owners[owner].data for owner in data}
        try:
            for owner in data:
                owners[owner].data = data[owner]
            return Run(top, top.owner).evaluate(loop.count)
        except GameError:
            return COMPUTED + loop.source
        finally:
            for owner in data:
                owners[owner].data = before[owner]

    def is_stateful(self, rule: Rule) -> bool:
        """Whether a rule has state, such as having fired, that is lost if it goes unmatched."""
        is_single_timer = rule.event == "timer" and not rule.every
        return bool(rule.id or is_single_timer or "when" in self._nodes[rule].values)

    def _rule(self, rule: Rule) -> list[Any]:
        """Describes a rule as `["state:id:event", attribute hashes, timer's fingerprint, waits]`.

        Each wait is `[types of the steps around it, hashes of it and its neighbours, path]`.
        """
        node = self._nodes[rule]
        timing = [_source_texts(node.values.get(name)) for name in ("after", "every")]
        identity = f"{node.state or ''}:{node.id or ''}:{node.event}"
        steps = list(wait_paths.waits_of(rule))
        wanted = {id(step.origin) for _, step, _ in steps}
        contexts = dict(_action_contexts(node.actions, wanted)) if wanted else {}
        waits = [
            [step_types, contexts.get(id(step.origin), ""), path]
            for step_types, step, path in steps
        ]
        return [identity, _attribute_hashes(node), fingerprint(timing), waits]

    def _value_fingerprints(self, blueprint: Blueprint) -> dict[str, str]:
        """A fingerprint of each value that the XML sets, by column key."""
        columns, fingerprints = self.game.top.world.columns, {}
        computed = blueprint.initial | blueprint.final
        sources = value_nodes(blueprint)
        child_element_keys = [
            f"{name}.{component.spec.child_elements[0]}"
            for name, component in blueprint.definition.components.items()
            if component.spec.child_elements
        ]
        for key in (*sources, *child_element_keys):
            if key in blueprint.live:
                fingerprints[key] = COMPUTED + fingerprint(_source_texts(sources[key]))
            elif key in computed:
                fingerprints[key] = self._cached_initial_fingerprint(
                    columns[key].field_type, computed[key], sources[key]
                )
            elif key in blueprint.constants:
                fingerprints[key] = self.value_fingerprint(
                    columns[key].field_type, blueprint.constants[key]
                )
        return fingerprints

    def variables(self, definition: Definition, declared: dict[str, Any]) -> dict[str, str]:
        """The fingerprint of each declared value of the game's or a scene's variables."""
        sources = definition.values | {k: v.value for k, v in definition.variables.items()}
        return {
            name: self._cached_initial_fingerprint(*declared[name], sources.get(name))
            for name in declared
        }

    def value_fingerprint(self, field_type: FieldType, stored: Any) -> str:
        if stored is None or type(stored) in (bool, int, str):  # a level repeats these very often
            return self._plain_fingerprint(field_type, stored)
        return self._value_fingerprint(field_type, stored)

    def _value_fingerprint(self, field_type: FieldType, stored: Any) -> str:
        return fingerprint(self.packer.stored(field_type, stored))

    def _initial_fingerprint(
        self, field_type: FieldType, expression: Expression, source: nodes.Value | None
    ) -> str:
        """A fingerprint of the expression's value if constant, or else of its source text."""
        if expression.traits == NO_TRAITS:
            try:
                return self.value_fingerprint(
                    field_type, Run(self.game.top, self.game.top.owner).evaluate(expression)
                )
            except GameError:
                pass
        return COMPUTED + fingerprint(_source_texts(source))


def describer_of(game: GameState) -> GameDescriber:
    """The game's describer, which is cached until a live edit replaces the program."""
    describer = game.resources.get(GameDescriber)
    if describer is None or describer.program is not game.program:
        describer = game.resources[GameDescriber] = GameDescriber(game)
    return describer


def rules_of(blueprint: Any) -> list[Rule]:
    return sorted((r for rules in blueprint.rules.values() for r in rules), key=lambda r: r.order)
