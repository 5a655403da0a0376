"""Matches the schemas in a save to the game's blueprints, which may have been edited since.

A *schema* is a save's description of one blueprint; a save file lists them under "forms". Its
*features* are strings for its components, tags, values and rules, which are compared for
similarity. descriptions.py makes both, and writing.py explains the keys that say where a schema
comes from. A rule's *description* is `[identity, attribute hashes, timer's fingerprint, waits]`.
"""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import chain
from typing import Any, NamedTuple

from engine.compiler.blueprints import Blueprint
from engine.compiler.rules import Rule
from engine.errors import Invalid, Origin
from engine.runtime.scene import GameState
from engine.runtime.stack import OVERLAY_OWNER
from engine.saving.descriptions import (
    Child,
    children_of,
    describer_of,
    features_of,
    position_hashes,
    rules_of,
    short_hash,
)
from engine.saving.pairing import DiffItem, Pairing, overlap
from engine.schema.field_types import SELECTOR
from engine.world.entities import Archetype
from engine.world.world import DEFAULT_ARCHETYPE

_SURE_RENAME = 0.7  # a renamed template that keeps less of its features than this gets a warning


@dataclass(eq=False)
class Match:
    """The archetype that a saved schema has become, and what differs between the two."""

    archetype: Archetype
    components: list[str]  # as they were declared at the time of the save
    values: dict[str, str] = field(default_factory=dict)  # the saved fingerprints, by column key
    # The declared position of each repeated copy, by its loop indices.
    start_positions: dict[tuple[int, ...], tuple[float, float]] = field(default_factory=dict)
    edited: set[str] = field(default_factory=set)  # keys of the columns whose declaration changed
    rules: dict[int, Rule] = field(default_factory=dict)  # by the rule's number in the save
    rule_ids: dict[str, str] = field(default_factory=dict)  # from a rule's old `id` to its new one
    rewritten: set[Rule] = field(default_factory=set)  # rules that are new or edited
    retimed: list[Rule] = field(default_factory=list)  # timers that are new, or have new times
    # Children that are new (None), or whose `<repeat>` counts have changed (the old counts).
    new_counts: list[tuple[Child, list[Any] | None]] = field(default_factory=list)
    is_reordered: bool = False


class _TreeTarget(NamedTuple):
    """What a `DiffItem` stands for. A version 1 save has no schema for a destroyed entity."""

    number_or_blueprint: Any  # the schema's number in the saved tree, or the current blueprint
    counts: list[Any]  # of the `<repeat>`s around the entity


def _declared_values(old: dict[str, Any], new: dict[str, Any]) -> list[dict[str, str]]:
    """The old and the new value fingerprints, each including any default that was edited."""
    was, now = old.get("defaults", {}), new.get("defaults", {})
    edited = [key for key in was if was[key] != now.get(key, was[key])]
    return [{key: each["defaults"][key] for key in edited} | each["values"] for each in (old, new)]


class Matcher:
    """`match_all` fills `matches`, which is indexed by a schema's number: its index in the save."""

    def __init__(self, game: GameState, saved: dict[str, Any], live_schemas: set[int]) -> None:
        """`live_schemas` are the numbers of the schemas that have an entity in the save."""
        self.game, self.program = game, game.program
        self.saved, self.live_schemas = saved, live_schemas
        self.schemas: list[dict[str, Any]] = saved["forms"]
        self.describer = describer_of(game)
        self.matches: list[Match | None] = [None] * len(self.schemas)  # None: removed from the game
        self.moved: set[Blueprint] = set()  # now declared under another parent
        self.warnings: dict[str, None] = {}  # an ordered set: what was dropped or guessed
        self._removed_rules: set[tuple[str, ...]] = set()  # (identity, attribute hashes)
        self._new_rules: list[Rule] = []
        self._is_version_1 = saved["templates"] is None
        self._child_numbers = {  # by the parent's number and the child's index
            tuple(schema["in"]): at for at, schema in enumerate(self.schemas) if "in" in schema
        }

    def match_all(self) -> None:
        for number, schema in enumerate(self.schemas):
            if "bare" in schema:
                bare = OVERLAY_OWNER if schema["bare"] == "game" else DEFAULT_ARCHETYPE
                self.matches[number] = Match(bare, schema["components"])
            elif "in" not in schema:
                self._match_root(number, schema)
        for rule in sorted(self._new_rules, key=lambda rule: rule.order):
            is_moved = tuple(self.describer.rule(rule)[:2]) in self._removed_rules
            if is_moved and self.describer.is_stateful(rule):
                self.warn("This rule has been moved, so it starts afresh.", rule.origin)

    @property
    def has_edits(self) -> bool:
        return any(not each or each.edited or each.new_counts for each in self.matches)

    def warn(self, text: str, origin: Origin | None = None) -> None:
        self.warnings[f"{origin}: {text}" if origin else text] = None

    def saved_rule(self, number: int) -> list[Any]:
        """A rule's description in the save. `GameDescriber._rule` gives the format."""
        return self.saved["rules"][str(number)]  # type: ignore[no-any-return]

    def routine(self, number: int) -> Rule | None:
        """The current routine for a saved rule number: one that Python called and was waiting."""
        names = (name for name, saved in self.saved.get("routines", {}).items() if saved == number)
        return self.program.routines.get(next(names, ""))

    def label(self, number: int) -> str:
        """What to call a schema's entities in a warning."""
        schema = self.schemas[number]
        words = [schema.get("name"), *schema.get("templates", ())[::-1], *schema.get("tags", ())]
        if "in" in schema:
            words += self.schemas[schema["in"][0]]["children"][schema["in"][1]][0].split()
        return next(filter(None, words), "entity")

    def _match_root(self, number: int, schema: dict[str, Any]) -> None:
        """Matches the schema of the game, a scene or a spawn, and those of all its descendants."""
        is_spawn_removed = False
        if "game" in schema:
            found: Blueprint | None = self.program.game.blueprint
        elif "scene" in schema:
            scene = self.program.scenes.get(schema["scene"])  # a kept room's, or a traveller's
            found = scene.blueprint if scene else None
        elif not (found := self._from_spawn(number, schema)):
            found = self._from_templates(number, schema)
            is_spawn_removed = schema["spawn"][2] != "python"
        if found is None:
            return
        old = self._saved_tree(_TreeTarget(number, []))
        new = self._current_tree(_TreeTarget(found, []))
        if self._is_version_1:
            _fill_in_from_attributes(old, new)
        pairing = Pairing(self._renamed)
        pairing.pair_trees(old, new)
        for old_item, new_item in pairing.new_of.items():
            self._compare(old_item, new_item, pairing)
        # Entities keep the values that a removed <spawn> gave them.
        if is_spawn_removed and (match := self.matches[number]):
            match.components, match.edited = list(found.components), set()

    def _compare(self, old: DiffItem, new: DiffItem, pairing: Pairing) -> None:
        """Makes the `Match` for a paired schema and blueprint, and warns if the pair is a guess."""
        number, blueprint = old.target.number_or_blueprint, new.target.number_or_blueprint
        if old.parent and pairing.new_of.get(old.parent) is not new.parent:
            self.moved.add(blueprint)
        if old in pairing.ambiguous or (
            old in pairing.inferred and number not in self.live_schemas
        ):
            self._warn_of_guess(old, new)
        if number is None:
            return
        schema = self.schemas[number]
        was, now = _declared_values(schema, self.describer.schema(blueprint))
        match = self.matches[number] = Match(blueprint, schema["components"], was)
        match.start_positions = {
            tuple(indices): (x, y) for *indices, x, y in schema.get("starts", ())
        }
        if was != now:
            match.edited = {key for key in was | now if was.get(key) != now.get(key)}
        if (
            old.target.counts != new.target.counts
            and old.target.counts
            and {"x", "y"} & match.edited
        ):
            text = f"The count has changed, so copies of '{blueprint.label}' are matched by index."
            self.warn(text, blueprint.origin)
        self._pair_rules(match, schema["rules"])
        for child, item in zip(children_of(blueprint), new.children, strict=True):
            counts = pairing.old_of[item].target.counts if item in pairing.old_of else None
            if counts != item.target.counts:
                match.new_counts.append((child, counts))
        order = [pairing.new_of[child] for child in old.children if child in pairing.new_of]
        match.is_reordered = bool(match.new_counts) or order != new.children

    def _warn_of_guess(self, old: DiffItem, new: DiffItem) -> None:
        if old.position is None or old.position != new.position:
            where = " at {:g}, {:g}".format(*old.position) if old.position else ""
            destroyed = (
                ""
                if old.target.number_or_blueprint in self.live_schemas
                else ", which has been destroyed"
            )
            blueprint = new.target.number_or_blueprint
            text = f"This is taken to be the saved '{blueprint.label}'{where}{destroyed}."
            self.warn(f"{text} A 'name' would tell them apart.", blueprint.origin)

    def _saved_tree(
        self, target: _TreeTarget, identity: str = "", attribute_hashes: str = ""
    ) -> DiffItem:
        schema = (
            {} if target.number_or_blueprint is None else self.schemas[target.number_or_blueprint]
        )
        item = _item(target, identity, attribute_hashes, schema)
        if schema:
            rules = [self.saved_rule(number) for number in schema["rules"]]
            item.list_features = partial(features_of, schema, rules)
        for at, (identity, attribute_hashes, counts) in enumerate(schema.get("children", ())):
            child = _TreeTarget(self._child_numbers.get((target.number_or_blueprint, at)), counts)
            item.children.append(self._saved_tree(child, identity, attribute_hashes))
            item.children[-1].parent = item
        return item

    def _current_tree(
        self, target: _TreeTarget, identity: str = "", attribute_hashes: str = ""
    ) -> DiffItem:
        blueprint = target.number_or_blueprint
        schema = self.describer.schema(blueprint)
        item = _item(target, identity, attribute_hashes, schema)
        item.list_features = partial(self.describer.features, blueprint)
        for child, entry in zip(children_of(blueprint), schema["children"], strict=True):
            item.children.append(
                self._current_tree(_TreeTarget(child.blueprint, entry[2]), *entry[:2])
            )
            item.children[-1].parent = item
        return item

    @cached_property
    def _renamed(self) -> dict[str, frozenset[str]]:
        """For each template or tag that no longer exists, the new names that it may have now."""
        catalog, saved = self.program.catalog, self.saved["templates"]
        old_selectors, new_selectors = set(self.saved["selectors"]), set(catalog.names[SELECTOR])
        if self._is_version_1:  # version 1 does not describe its templates
            return dict.fromkeys(
                old_selectors - new_selectors, frozenset(catalog.templates.keys() - old_selectors)
            )
        renamed = dict.fromkeys(
            old_selectors - new_selectors,
            frozenset(new_selectors - old_selectors - catalog.templates.keys()),
        )
        for name in saved.keys() - catalog.templates.keys():
            similarity = {
                new: overlap(frozenset(saved[name]), frozenset(self.describer.templates[new]))
                for new in catalog.templates.keys() - saved.keys()
                if not self._has_disjoint_tags(saved[name], catalog.templates[new].tags)
            }
            threshold = max([0.5, *similarity.values()])
            renamed[name] = frozenset(new for new in similarity if similarity[new] >= threshold)
            if threshold < _SURE_RENAME and any(
                name in self.schemas[n].get("templates", ()) for n in self.live_schemas
            ):
                for new in sorted(renamed[name]):
                    origin = catalog.templates[new].node.origin
                    self.warn(f"This is taken to be the template that was '{name}'.", origin)
        return renamed

    def _has_disjoint_tags(self, old_features: list[str], tags: Collection[str]) -> bool:
        """Whether two templates both have tags but share none, like a friend and a foe."""
        old_tags = {tag for tag in self.saved["selectors"] if short_hash(f"#{tag}") in old_features}
        return bool(old_tags and tags) and old_tags.isdisjoint(tags)

    @cached_property
    def _spawns(self) -> tuple[dict[str, DiffItem], Pairing]:
        """The saved `<spawn>`s by key, and their pairing with those in the game now."""
        olds = {spawn["key"]: _spawn_item(spawn, None) for spawn in self.saved["spawns"]}
        news = map(_spawn_item, self.describer.spawns, self.program.catalog.spawns)
        pairing = Pairing(self._renamed)
        pairing.pair_lists(list(olds.values()), list(news))
        return olds, pairing

    def _from_spawn(self, number: int, schema: dict[str, Any]) -> Blueprint | None:
        """The blueprint that a schema's `<spawn>` makes now. None if there is no such spawn."""
        olds, pairing = self._spawns
        old = olds.get(schema["spawn"][2])
        if old is None or old not in pairing.new_of:
            return None
        new = pairing.new_of[old]
        is_inferred = old in pairing.inferred and self._is_version_1
        is_retagged = old.tags and new.tags and old.tags.isdisjoint(new.tags)
        if is_inferred or is_retagged or old in pairing.ambiguous:
            text = f"This is taken to be the <spawn> that made each '{self.label(number)}'."
            self.warn(text, new.target.origin)
        if schema["chosen"] is None:
            definition = self.program.catalog.spawns[new.target]
            return None if definition.incomplete else self.program.blueprints.compile(definition)
        try:
            return self.program.spawns.on_demand(new.target, self._current_names(schema["chosen"]))
        except Invalid:
            return None

    def _current_names(self, names: list[str]) -> list[str]:
        """Replaces the name of each template that has clearly been renamed."""
        choices = (self._renamed.get(name, ()) for name in names)
        return [min(now) if len(now) == 1 else n for n, now in zip(names, choices, strict=True)]

    def _from_templates(self, number: int, schema: dict[str, Any]) -> Blueprint | None:
        """A blueprint for entities that Python spawned, or whose `<spawn>` has been removed."""
        is_from_python, label = schema["spawn"][2] == "python", self.label(number)
        wanted = self._current_names(schema["templates"])
        templates = tuple(name for name in wanted if name in self.program.catalog.templates)
        if not templates and (wanted or not is_from_python):
            return None
        if not is_from_python:
            self.warn(f"The <spawn> that made each '{label}' has gone, and any rules in it.")
        for name in sorted(set(wanted) - set(templates)):
            self.warn(f"Each '{label}' has lost the template '{name}'.")
        tags = tuple(tag for tag in schema["own_tags"] if not tag.startswith("-") or is_from_python)
        fields = tuple(map(tuple, schema["fields"]))
        return self.game.python_calls.blueprint(templates, schema["name"], tags, fields)

    def _pair_rules(self, match: Match, numbers: list[int]) -> None:
        """Fills in the fields of a match that concern rules. `numbers` lists its saved rules."""
        olds = {number: self.saved_rule(number) for number in numbers}
        news = {rule: self.describer.rule(rule) for rule in rules_of(match.archetype)}
        if list(olds.values()) == list(news.values()):
            match.rules = dict(zip(olds, news, strict=True))
            return
        pairing = Pairing({})
        pairing.pair_lists(list(_rule_items(olds)), list(_rule_items(news)))
        pairs = [(old, new) for old, new in pairing.new_of.items() if not _is_replaced(old, new)]
        match.rules = {old.target: new.target for old, new in pairs}
        match.rule_ids = {old.name: new.name for old, new in pairs if old.name and new.name}
        self._removed_rules |= {tuple(olds[n][:2]) for n in olds.keys() - match.rules.keys()}
        self._new_rules += news.keys() - match.rules.values()
        old_descriptions = {rule: olds[number] for number, rule in match.rules.items()}
        for rule, description in news.items():
            if rule not in old_descriptions or old_descriptions[rule][:3] != description[:3]:
                match.rewritten.add(rule)
            if rule.event == "timer" and (
                rule not in old_descriptions or old_descriptions[rule][2] != description[2]
            ):
                match.retimed.append(rule)

    def match_wait(self, number: int, rule: Rule, step_types: list[str], index: int) -> int | None:
        """A saved wait's new index among the rule's waits that have the same `step_types`.

        Those are the kinds of action that enclose the wait, such as "repeat", and then its own.
        """
        old_waits, new_waits = self.saved_rule(number)[3], self.describer.rule(rule)[3]
        is_rewritten = self.saved_rule(number)[1] != self.describer.rule(rule)[1]
        if (
            old_waits is None
            and is_rewritten
            and [each[0] for each in new_waits].count(step_types) > 1
        ):
            self.warn(f"This rule is taken to be at its <wait> number {index + 1}.", rule.origin)
        if old_waits in (None, new_waits):
            return index
        olds, news = (
            [
                _item_from_hashes(at, text)
                for at, text in enumerate(t for k, t, _ in waits if k == step_types)
            ]
            for waits in (old_waits, new_waits)
        )
        pairing = Pairing({})
        pairing.pair_lists(olds, news)
        return pairing.new_of[olds[index]].target if olds[index] in pairing.new_of else None


def _item(
    target: _TreeTarget, identity: str, attribute_hashes: str, schema: dict[str, Any]
) -> DiffItem:
    name, _, extends = identity.partition(" ")
    templates = frozenset(schema.get("templates", extends.split()))
    position = schema.get("position")
    return DiffItem(
        target,
        name,
        frozenset(extends.split()) or templates,
        templates,
        frozenset(schema.get("tags", ())),
        frozenset(schema.get("components", ())),
        attribute_hashes,
        position and tuple(position),
    )


def _fill_in_from_attributes(old: DiffItem, new: DiffItem) -> None:
    """Infers positions and features, which a version 1 save lacks, from its attribute hashes."""
    positions: dict[frozenset[str], Any] = {}
    for item in new.subtree():
        hashes = position_hashes(item.target.number_or_blueprint)
        positions[hashes] = None if hashes in positions else item.position
    known = frozenset().union(*positions)
    for item in old.subtree():
        item.position = positions.get(known.intersection(item.attribute_hashes.split()))
    for item in (*old.subtree(), *new.subtree()):
        item.list_features = partial(
            chain, item.list_features(), set(item.attribute_hashes.split()) - known
        )


def _spawn_item(spawn: dict[str, Any], target: Any) -> DiffItem:
    sets = (frozenset(spawn[key]) for key in ("extends", "templates", "tags", "components"))
    item = DiffItem(target, "", *sets, attribute_hashes=f"{spawn['name']}: {spawn['written']}")  # type: ignore[misc, arg-type]
    item.templates |= item.extends
    # A spawn's key is a path through the rule that holds it. `#2` there tells duplicates apart.
    item.owner = re.sub(r"#\d+|[^:]*$", "", spawn["key"])
    item.list_features = item.attribute_hashes.split
    return item


def _item_from_hashes(target: Any, attribute_hashes: str) -> DiffItem:
    return DiffItem(target, attribute_hashes=attribute_hashes, list_features=attribute_hashes.split)


def _is_replaced(old: DiffItem, new: DiffItem) -> bool:
    """Whether two paired rules share only their event, and so are really different rules."""
    shared = (old.features & new.features) - {short_hash(f".event={new.target.event}")}
    return not (shared or (old.name and old.name == new.name))


def _rule_items(rules: dict[Any, list[Any]]) -> Iterator[DiffItem]:
    for target, (identity, attribute_hashes, *_) in rules.items():
        item = _item_from_hashes(target, attribute_hashes)
        state, name, event = identity.split(":")
        item.name, item.extends = name, frozenset([f"{state}:{event}"])
        item.templates = item.extends
        yield item
