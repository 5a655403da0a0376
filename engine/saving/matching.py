"""Finds the forms of a save among a game's blueprints, which may have changed since."""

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
    details_of,
    hashed,
    position_hashes,
    rules_of,
)
from engine.saving.pairing import DiffItem, Pairing, overlap
from engine.schema.field_types import SELECTOR
from engine.world.entities import Archetype
from engine.world.world import PLAIN

_SURE = 0.7  # the share of its details that a renamed template keeps, below which that is a guess


@dataclass(eq=False)
class Match:
    archetype: Archetype
    components: list[str]  # that it had
    values: dict[str, str] = field(default_factory=dict)  # by column: the old values' prints
    # By the counts of the `<repeat>`s around it: where each copy was declared.
    starts: dict[tuple[int, ...], tuple[float, float]] = field(default_factory=dict)
    edited: set[str] = field(default_factory=set)  # columns
    rules: dict[int, Rule] = field(default_factory=dict)  # by their numbers in the save
    rule_ids: dict[str, str] = field(default_factory=dict)  # what each `id` is now
    rewritten: set[Rule] = field(default_factory=set)  # or new
    retimed: list[Rule] = field(default_factory=list)  # timers that are new, or have new times
    recounted: list[tuple[Child, list[Any] | None]] = field(default_factory=list)  # old counts
    is_reordered: bool = False


class _Declared(NamedTuple):
    """What an item of a tree stands for. A version 1 save has no form for a destroyed entity."""

    form: Any  # its number in the save, or the blueprint
    counts: list[Any]  # of the `<repeat>`s around it


class Matcher:
    def __init__(self, game: GameState, saved: dict[str, Any], in_play: set[int]) -> None:
        """`in_play` has the forms of which the save holds an entity."""
        self.game, self.program, self.saved, self.in_play = game, game.program, saved, in_play
        self.forms: list[dict[str, Any]] = saved["forms"]
        self.describer = describer_of(game)
        self.matches: list[Match | None] = [None] * len(self.forms)  # None for what has gone
        self.moved: set[Blueprint] = set()  # declared inside another entity than they were
        self.notes: dict[str, None] = {}  # what was dropped or guessed, for the author
        self._gone_rules: set[tuple[str, ...]] = set()  # how each was written
        self._new_rules: list[Rule] = []
        self._is_version_1 = saved["templates"] is None
        self._numbers = {
            tuple(form["in"]): at for at, form in enumerate(self.forms) if "in" in form
        }

    def match_all(self) -> None:
        for number, form in enumerate(self.forms):
            if "bare" in form:
                bare = OVERLAY_OWNER if form["bare"] == "game" else PLAIN
                self.matches[number] = Match(bare, form["components"])
            elif "in" not in form:
                self._match_root(number, form)
        for rule in sorted(self._new_rules, key=lambda rule: rule.order):
            is_moved = tuple(self.describer.rule(rule)[:2]) in self._gone_rules
            if is_moved and self.describer.has_memory(rule):
                self.note("This rule has been moved, so it starts afresh.", rule.origin)

    @property
    def finds_edits(self) -> bool:
        return any(not each or each.edited or each.recounted for each in self.matches)

    def note(self, text: str, origin: Origin | None = None) -> None:
        self.notes[f"{origin}: {text}" if origin else text] = None

    def old_rule(self, number: int) -> list[Any]:
        return self.saved["rules"][str(number)]  # type: ignore[no-any-return]

    def label(self, number: int) -> str:
        """What the entities of a form were called."""
        form = self.forms[number]
        words = [form.get("name"), *form.get("templates", ())[::-1], *form.get("tags", ())]
        if "in" in form:
            words += self.forms[form["in"][0]]["children"][form["in"][1]][0].split()
        return next(filter(None, words), "entity")

    def _match_root(self, number: int, form: dict[str, Any]) -> None:
        is_spawn_gone = False
        if "game" in form:
            found: Blueprint | None = self.program.game.blueprint
        elif "scene" in form:
            found = self.program.scenes[form["scene"]].blueprint
        elif not (found := self._from_spawn(number, form)):
            found, is_spawn_gone = self._from_templates(number, form), form["spawn"][2] != "python"
        if found is None:
            return
        old, new = self._saved_tree(_Declared(number, [])), self._tree(_Declared(found, []))
        if self._is_version_1:
            _fill_in_from_attributes(old, new)
        pairing = Pairing(self._renamed)
        pairing.pair_trees(old, new)
        for was, now in pairing.new_of.items():
            self._compare(was, now, pairing)
        if is_spawn_gone and (match := self.matches[number]):  # so what that wrote stays
            match.components, match.edited = list(found.components), set()

    def _compare(self, old: DiffItem, new: DiffItem, pairing: Pairing) -> None:
        number, blueprint = old.target.form, new.target.form
        if old.holder and pairing.new_of.get(old.holder) is not new.holder:
            self.moved.add(blueprint)
        if old in pairing.doubtful or (old in pairing.inferred and number not in self.in_play):
            self._note_guess(old, new)
        if number is None:
            return
        form = self.forms[number]
        match = self.matches[number] = Match(blueprint, form["components"], form["values"])
        match.starts = {tuple(turns): (x, y) for *turns, x, y in form.get("starts", ())}
        if (was := form["values"]) != (now := self.describer.form(blueprint)["values"]):
            match.edited = {key for key in was | now if was.get(key) != now.get(key)}
        if (
            old.target.counts != new.target.counts
            and old.target.counts
            and {"x", "y"} & match.edited
        ):
            text = f"Each copy of '{blueprint.label}' is taken to be the one that had its number."
            self.note(text, blueprint.origin)
        self._pair_rules(match, form["rules"])
        for child, item in zip(children_of(blueprint), new.children, strict=True):
            counts = pairing.old_of[item].target.counts if item in pairing.old_of else None
            if counts != item.target.counts:
                match.recounted.append((child, counts))
        order = [pairing.new_of[child] for child in old.children if child in pairing.new_of]
        match.is_reordered = bool(match.recounted) or order != new.children

    def _note_guess(self, old: DiffItem, new: DiffItem) -> None:
        if old.position is None or old.position != new.position:
            where = " at {:g}, {:g}".format(*old.position) if old.position else ""
            fate = "" if old.target.form in self.in_play else ", which has been destroyed"
            blueprint = new.target.form
            text = f"This is taken to be the saved '{blueprint.label}'{where}{fate}."
            self.note(f"{text} A 'name' would tell them apart.", blueprint.origin)

    def _saved_tree(self, declared: _Declared, what: str = "", written: str = "") -> DiffItem:
        form = {} if declared.form is None else self.forms[declared.form]
        item = _item(declared, what, written, form)
        if form:
            rules = [self.old_rule(number) for number in form["rules"]]
            item.list_details = partial(details_of, form, rules)
        for at, (what, written, counts) in enumerate(form.get("children", ())):
            child = _Declared(self._numbers.get((declared.form, at)), counts)
            item.children.append(self._saved_tree(child, what, written))
            item.children[-1].holder = item
        return item

    def _tree(self, declared: _Declared, what: str = "", written: str = "") -> DiffItem:
        blueprint = declared.form
        form = self.describer.form(blueprint)
        item = _item(declared, what, written, form)
        item.list_details = partial(self.describer.details, blueprint)
        for child, entry in zip(children_of(blueprint), form["children"], strict=True):
            item.children.append(self._tree(_Declared(child.blueprint, entry[2]), *entry[:2]))
            item.children[-1].holder = item
        return item

    @cached_property
    def _renamed(self) -> dict[str, frozenset[str]]:
        """For each template or tag that has gone, the new ones that it may have become."""
        catalog, before = self.program.catalog, self.saved["templates"]
        were, are = set(self.saved["selectors"]), set(catalog.names[SELECTOR])
        if self._is_version_1:  # which does not describe its templates
            return dict.fromkeys(were - are, frozenset(catalog.templates.keys() - were))
        renamed = dict.fromkeys(were - are, frozenset(are - were - catalog.templates.keys()))
        for name in before.keys() - catalog.templates.keys():
            likeness = {
                new: overlap(frozenset(before[name]), frozenset(self.describer.templates[new]))
                for new in catalog.templates.keys() - before.keys()
                if not self._has_other_tags(before[name], catalog.templates[new].tags)
            }
            least = max([0.5, *likeness.values()])
            renamed[name] = frozenset(new for new in likeness if likeness[new] >= least)
            if least < _SURE and any(
                name in self.forms[n].get("templates", ()) for n in self.in_play
            ):
                for new in sorted(renamed[name]):
                    origin = catalog.templates[new].thing.origin
                    self.note(f"This is taken to be the template that was '{name}'.", origin)
        return renamed

    def _has_other_tags(self, old_details: list[str], tags: Collection[str]) -> bool:
        """Whether two templates both have tags, and share none: a friend and a foe."""
        old_tags = {tag for tag in self.saved["selectors"] if hashed(f"#{tag}") in old_details}
        return bool(old_tags and tags) and old_tags.isdisjoint(tags)

    @cached_property
    def _spawns(self) -> tuple[dict[str, DiffItem], Pairing]:
        olds = {spawn["key"]: _spawn_item(spawn, None) for spawn in self.saved["spawns"]}
        news = map(_spawn_item, self.describer.spawns, self.program.catalog.spawns)
        pairing = Pairing(self._renamed)
        pairing.pair_lists(list(olds.values()), list(news))
        return olds, pairing

    def _from_spawn(self, number: int, form: dict[str, Any]) -> Blueprint | None:
        olds, pairing = self._spawns
        old = olds.get(form["spawn"][2])
        if old is None or old not in pairing.new_of:
            return None
        new = pairing.new_of[old]
        is_inferred = old in pairing.inferred and self._is_version_1
        is_retagged = old.tags and new.tags and old.tags.isdisjoint(new.tags)
        if is_inferred or is_retagged or old in pairing.doubtful:
            text = f"This is taken to be the <spawn> that made each '{self.label(number)}'."
            self.note(text, new.target.origin)
        if form["chosen"] is None:
            definition = self.program.catalog.spawns[new.target]
            return None if definition.incomplete else self.program.blueprints.draft(definition)
        try:
            return self.program.spawns.on_demand(new.target, self._templates(form["chosen"]))
        except Invalid:
            return None

    def _templates(self, names: list[str]) -> list[str]:
        """What they are called now, where that is clear."""
        choices = (self._renamed.get(name, ()) for name in names)
        return [min(now) if len(now) == 1 else n for n, now in zip(names, choices, strict=True)]

    def _from_templates(self, number: int, form: dict[str, Any]) -> Blueprint | None:
        """For what Python made, or a `<spawn>` that has gone."""
        is_from_python, label = form["spawn"][2] == "python", self.label(number)
        wanted = self._templates(form["templates"])
        templates = tuple(name for name in wanted if name in self.program.catalog.templates)
        if not templates and (wanted or not is_from_python):
            return None
        if not is_from_python:
            self.note(f"The <spawn> that made each '{label}' has gone, and any rules in it.")
        for name in sorted(set(wanted) - set(templates)):
            self.note(f"Each '{label}' has lost the template '{name}'.")
        tags = tuple(tag for tag in form["own_tags"] if not tag.startswith("-") or is_from_python)
        fields = tuple(map(tuple, form["fields"]))
        return self.game.python_calls.blueprint(templates, form["name"], tags, fields)

    def _pair_rules(self, match: Match, numbers: list[int]) -> None:
        olds = {number: self.old_rule(number) for number in numbers}
        news = {rule: self.describer.rule(rule) for rule in rules_of(match.archetype)}
        if list(olds.values()) == list(news.values()):
            match.rules = dict(zip(olds, news, strict=True))
            return
        pairing = Pairing({})
        pairing.pair_lists(list(_rule_items(olds)), list(_rule_items(news)))
        pairs = [(old, new) for old, new in pairing.new_of.items() if not _is_replaced(old, new)]
        match.rules = {old.target: new.target for old, new in pairs}
        match.rule_ids = {old.name: new.name for old, new in pairs if old.name and new.name}
        self._gone_rules |= {tuple(olds[n][:2]) for n in olds.keys() - match.rules.keys()}
        self._new_rules += news.keys() - match.rules.values()
        before = {rule: olds[number] for number, rule in match.rules.items()}
        for rule, now in news.items():
            if rule not in before or before[rule][:3] != now[:3]:
                match.rewritten.add(rule)
            if rule.event == "timer" and (rule not in before or before[rule][2] != now[2]):
                match.retimed.append(rule)

    def which_wait(self, number: int, rule: Rule, kinds: list[str], which: int) -> int | None:
        """Among a rule's waits in the same kinds of loop and branch: where a saved one is now."""
        before, now = self.old_rule(number)[3], self.describer.rule(rule)[3]
        is_rewritten = self.old_rule(number)[1] != self.describer.rule(rule)[1]
        if before is None and is_rewritten and [each[0] for each in now].count(kinds) > 1:
            self.note(f"This rule is taken to be at its <wait> number {which + 1}.", rule.origin)
        if before in (None, now):
            return which
        olds, news = (
            [_text_item(at, text) for at, text in enumerate(t for k, t, _ in waits if k == kinds)]
            for waits in (before, now)
        )
        pairing = Pairing({})
        pairing.pair_lists(olds, news)
        return pairing.new_of[olds[which]].target if olds[which] in pairing.new_of else None


def _item(declared: _Declared, what: str, written: str, form: dict[str, Any]) -> DiffItem:
    """`what` is a name, or a space and then the templates that it extends."""
    name, _, extends = what.partition(" ")
    templates = frozenset(form.get("templates", extends.split()))
    position = form.get("position")
    return DiffItem(
        declared,
        name,
        frozenset(extends.split()) or templates,
        templates,
        frozenset(form.get("tags", ())),
        frozenset(form.get("components", ())),
        written,
        position and tuple(position),
    )


def _fill_in_from_attributes(old: DiffItem, new: DiffItem) -> None:
    """A version 1 save has no positions, and of the destroyed only hashes of their attributes."""
    positions: dict[frozenset[str], Any] = {}
    for item in new.family():
        hashes = position_hashes(item.target.form)
        positions[hashes] = None if hashes in positions else item.position
    known = frozenset().union(*positions)
    for item in old.family():
        item.position = positions.get(known.intersection(item.written.split()))
    for item in (*old.family(), *new.family()):
        item.list_details = partial(chain, item.list_details(), set(item.written.split()) - known)


def _spawn_item(spawn: dict[str, Any], target: Any) -> DiffItem:
    sets = (frozenset(spawn[part]) for part in ("extends", "templates", "tags", "components"))
    item = DiffItem(target, "", *sets, written=f"{spawn['name']}: {spawn['written']}")  # type: ignore[misc, arg-type]
    item.templates |= item.extends
    item.owner, item.list_details = re.sub(r"#\d+|[^:]*$", "", spawn["key"]), item.written.split
    return item


def _text_item(target: Any, written: str) -> DiffItem:
    return DiffItem(target, written=written, list_details=written.split)


def _is_replaced(old: DiffItem, new: DiffItem) -> bool:
    """Whether two rules share nothing but their event, and their place in the file."""
    shared = (old.details & new.details) - {hashed(f".event={new.target.event}")}
    return not (shared or (old.name and old.name == new.name))


def _rule_items(rules: dict[Any, list[Any]]) -> Iterator[DiffItem]:
    for target, (what, written, *_) in rules.items():
        item, (state, name, event) = _text_item(target, written), what.split(":")
        item.name, item.extends = name, frozenset([f"{state}:{event}"])
        item.templates = item.extends
        yield item
