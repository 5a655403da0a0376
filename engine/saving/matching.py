"""Finds the forms of a save among a game's blueprints, which may have changed since."""

from dataclasses import dataclass, field
from typing import Any

from engine.errors import Invalid
from engine.logic.blueprints import Blueprint
from engine.logic.rules import Rule
from engine.logic.simulation import Simulation
from engine.logic.stack import ONLOOKER
from engine.saving.forms import Child, Describer, children_of, in_common, paired, rules_of
from engine.world.entities import Archetype
from engine.world.world import PLAIN


@dataclass(eq=False)
class Match:
    archetype: Archetype
    components: list[str]  # that it had
    edited: dict[str, str | None] = field(default_factory=dict)  # by column: the old value's print
    rules: dict[int, Rule] = field(default_factory=dict)  # by their numbers in the save
    rewritten: set[Rule] = field(default_factory=set)  # or new
    new_timers: list[Rule] = field(default_factory=list)  # or those with new times
    children: dict[int, Blueprint] = field(default_factory=dict)  # by their old positions
    recounted: list[tuple[Child, list[Any] | None]] = field(default_factory=list)  # old counts
    is_reordered: bool = False


class Matcher:
    def __init__(self, game: Simulation, rules: list[list[str]]) -> None:
        self.game, self.program, self.old_rules = game, game.program, rules
        self.describer = game.resource(Describer)
        self.matches: list[Match | None] = []  # None for what is no longer in the game

    @property
    def finds_edits(self) -> bool:
        return any(not each or each.edited or each.recounted for each in self.matches)

    def add(self, form: dict[str, Any]) -> None:
        """A holder comes before its children."""
        found, is_same = self._find(form)
        match = Match(found, form["components"]) if found else None
        self.matches.append(match)
        if match and isinstance(found, Blueprint):
            self._pair_rules(match, form["rules"])
            self._pair_children(match, found, form["children"])
            old, new = form["values"], self.describer.values(found)
            if is_same and old != new:
                match.edited = {k: old.get(k) for k in old | new if old.get(k) != new.get(k)}
            elif not is_same:
                match.components = list(found.components)

    def _find(self, form: dict[str, Any]) -> tuple[Archetype | None, bool]:
        """The flag is false if its `<spawn>` has gone, and only its templates are left."""
        if "bare" in form:
            return ONLOOKER if form["bare"] == "game" else PLAIN, True
        if "in" in form:
            holder = self.matches[form["in"][0]]
            return holder.children.get(form["in"][1]) if holder else None, True
        if "game" in form:
            return self.program.game.blueprint, True
        if "scene" in form:
            return self.program.scenes[form["scene"]].blueprint, True
        is_from_python = form["spawn"][2] == "python"
        if not is_from_python and (spawned := self._spawned(form)):
            return spawned, True
        templates = tuple(t for t in form["templates"] if t in self.program.catalog.templates)
        if not templates and (form["templates"] or not is_from_python):
            return None, True
        fields = tuple(map(tuple, form["fields"]))
        tags = tuple(tag for tag in form["tags"] if not tag.startswith("-") or is_from_python)
        return self.game.requests.blueprint(templates, form["name"], tags, fields), is_from_python

    def _spawned(self, form: dict[str, Any]) -> Blueprint | None:
        what, written, key = form["spawn"]
        catalog, chosen = self.program.catalog, form["chosen"]
        likeness = {
            thing: (own[1] == written, in_common(own[1], written), thing.key == key)
            for thing in catalog.spawns
            if (own := self.describer.identity(thing))[0] == what
        }
        thing = max(likeness, key=likeness.__getitem__, default=None)
        if thing is None or not any(likeness[thing]):
            return None
        if chosen is None:
            definition = catalog.spawns[thing]
            return None if definition.incomplete else self.program.drafter.draft(definition)
        try:
            return self.program.blueprint_on_demand(thing, chosen)
        except Invalid:
            return None

    def _pair_rules(self, match: Match, numbers: list[int]) -> None:
        rules = rules_of(match.archetype)
        olds, news = [self.old_rules[n] for n in numbers], list(map(self.describer.rule, rules))
        pairs = paired(olds, news) if olds != news else dict(enumerate(range(len(olds))))
        match.rules = {numbers[old]: rules[new] for old, new in pairs.items()}
        same = {rules[new] for old, new in pairs.items() if olds[old] == news[new]}
        match.rewritten = set(rules) - same
        unchanged = {new for old, new in pairs.items() if olds[old][2] == news[new][2]}
        match.new_timers = [
            rule for at, rule in enumerate(rules) if rule.event == "timer" and at not in unchanged
        ]

    def _pair_children(self, match: Match, blueprint: Blueprint, olds: list[list[Any]]) -> None:
        children, news = list(children_of(blueprint)), self.describer.children(blueprint)
        pairs = paired(olds, news) if olds != news else dict(enumerate(range(len(olds))))
        match.children = {old: children[new].blueprint for old, new in pairs.items()}
        counts = {new: olds[old][2] for old, new in pairs.items()}
        match.recounted = [
            (child, counts.get(at))
            for at, child in enumerate(children)
            if counts.get(at) != news[at][2]
        ]
        order = [pairs[old] for old in sorted(pairs)]
        match.is_reordered = bool(match.recounted) or order != sorted(order)
