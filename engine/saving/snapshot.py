"""Writes down all that decides how a game goes on, between two ticks."""

from typing import Any

import numpy as np

from engine.compiler.blueprints import Blueprint
from engine.compiler.program import CompiledScene
from engine.errors import Invalid
from engine.language.rules import Rule
from engine.runtime.simulation import Simulation
from engine.runtime.stack import OVERLAY_OWNER, SceneChange, SceneInstance
from engine.saving import wait_paths
from engine.saving.codec import Packer
from engine.saving.descriptions import GameDescriber, children_of, rules_of
from engine.saving.store import SaveStore
from engine.schema.field_types import SELECTOR
from engine.schema.spec import Role, spec_of
from engine.world.collector import collector_paused
from engine.world.columns import Column, Rows
from engine.world.entities import Archetype, Record, variable_holders
from engine.world.variables import Variables
from engine.world.world import by_age


@collector_paused()
def snapshot(game: Simulation) -> dict[str, Any]:
    return _Writer(game).whole()


class _Writer:
    def __init__(self, game: Simulation) -> None:
        self.game, self.describer = game, game.resource(GameDescriber)
        self.packer = Packer([a.world for a in game.stack.arenas], game.program.path.parent)
        self.pack = self.packer.value
        self.forms: list[dict[str, Any]] = []
        self._numbers: dict[Archetype, int] = {}
        self._rules: dict[Rule, int] = {}

    def whole(self) -> dict[str, Any]:
        game = self.game
        arenas = list(map(self.arena, game.stack.arenas))
        return {
            "game": game.program.identity,
            "size": list(game.size),
            "rate": game.world.rate,
            "tick": game.tick,
            "variables": self.variables(game.variables, game.program.game),
            "input": self.pack(game.input.saved),
            "moves": [
                list(command) for command in game.commands if isinstance(command, SceneChange)
            ],
            "resources": self.resources(game.lasting),
            "forms": self.forms,
            "rules": list(map(self.describer.rule, self._rules)),
            "selectors": sorted(game.program.catalog.names[SELECTOR]),
            "templates": self.describer.templates,
            "spawns": self.describer.spawns,
            "stack": arenas,
        }

    def variables(self, variables: Variables, setting: CompiledScene) -> dict[str, Any]:
        prints = self.describer.variables(setting.blueprint.definition, setting.variables)
        return {
            name: [self.packer.stored(variables.kinds[name], stored), prints[name]]
            for name, stored in variables.stored.items()
        }

    def resources(self, resources: dict[type, Any]) -> dict[str, Any]:
        """A built-in one is left out while it is empty, since that is how each begins."""
        packed: dict[str, Any] = {}
        for cls, resource in resources.items():
            spec = spec_of(cls)
            if spec and spec.role is Role.SAVED:
                with self.game.program.registry.blaming():
                    state = resource.state
                try:
                    if not spec.is_built_in or state:
                        packed[spec.name] = self.pack(state)
                except Invalid as error:
                    raise Invalid(f"In the state of {cls.__name__}: {error}") from None
        return packed

    def systems(self, arena: SceneInstance) -> dict[str, Any]:
        if trouble := arena.systems.unsaveable(arena.resources):
            self.game.resource(SaveStore).warn_once(trouble)
            return {}
        return arena.systems.state

    def form(self, archetype: Archetype) -> int:
        if archetype not in self._numbers:
            if not isinstance(archetype, Blueprint):
                bare = "game" if archetype is OVERLAY_OWNER else "entity"
                self._add(archetype, {"bare": bare, "components": list(archetype.components)})
            elif archetype.holder:
                self.form(archetype.holder)
            else:
                self._add_family(archetype, self.describer.origin(archetype))
        return self._numbers[archetype]

    def _add_family(self, blueprint: Blueprint, origin: dict[str, Any]) -> None:
        """Those that have been destroyed too, so that they are known again after an edit."""
        rules = list(map(self.rule, rules_of(blueprint)))
        self._add(blueprint, {**origin, **self.describer.form(blueprint), "rules": rules})
        for at, child in enumerate(children_of(blueprint)):
            self._add_family(child.blueprint, {"in": (self._numbers[blueprint], at)})

    def _add(self, archetype: Archetype, form: dict[str, Any]) -> None:
        self._numbers[archetype] = len(self.forms)
        self.forms.append(form)

    def rule(self, rule: Rule) -> int:
        return self._rules.setdefault(rule, len(self._rules))

    def arena(self, arena: SceneInstance) -> dict[str, Any]:
        world, pack = arena.world, self.pack
        records: list[Record] = sorted(filter(None, world.records), key=by_age)
        rows = np.array([record.row for record in records])
        own = (world.serials, world.parents, world.streams, world.turns, *world.steps)
        setting = self.game.program.scenes[arena.scene]
        return {
            "scene": arena.scene,
            "seed": world.seed,
            "tick": world.tick,
            "scene_start": world.scene_start,
            "next_serial": world.next_serial,
            "next_id": world.ecs.next_id,
            "held": arena.held,
            "variables": self.variables(world.scene_variables, setting),
            "rows": pack(rows),
            "free_rows": pack(np.array(world.free_rows, np.int64)),
            "forms": pack(np.array([self.form(record.archetype) for record in records])),
            "ids": pack(np.array([record.id for record in records])),
            "own": {column.key: pack(column.array[rows]) for column in own},
            "captured": [[r.row, pack(r.captured)] for r in records if r.captured is not None],
            "silenced": [[r.row, list(r.silenced)] for r in records if r.silenced],
            "live": arena.live.rows,
            **self.columns(arena, records),
            **self.scheduler(arena, records),
            "tweens": pack(arena.tweens.state),
            "resources": self.resources(arena.resources),
            "systems": pack(self.systems(arena)),
        }

    def columns(self, arena: SceneInstance, records: list[Record]) -> dict[str, Any]:
        world, holders = arena.world, {}
        columns: dict[str, Any] = {}
        for name, store in world.stores.items():
            if store.group.count:
                holders[name] = rows = store.group.rows
                columns |= {c.key: [name, self.column(c, rows)] for c in store.columns}
        for key, rows in variable_holders(records).items():
            holders[key], columns[key] = rows, [key, self.column(world.columns[key], rows)]
        return {"holders": {k: self.pack(rows) for k, rows in holders.items()}, "columns": columns}

    def column(self, column: Column, rows: Rows) -> dict[str, Any]:
        """One value stands for them all if they are the same."""
        values = column.array[rows]
        if values.dtype != object:
            return {"numbers": self.pack(values[:1] if (values == values[0]).all() else values)}
        cells = values.tolist()
        addresses = np.fromiter(map(id, cells), np.int64, len(cells))
        _, firsts, picks = np.unique(addresses, return_index=True, return_inverse=True)
        order = np.argsort(firsts)  # so that equal games give equal saves
        palette = [self.packer.stored(column.kind, cells[at]) for at in firsts[order].tolist()]
        picks = np.argsort(order)[picks if palette[1:] else picks[:1]]
        return {"palette": palette, "picks": self.pack(picks.astype(np.int32))}

    def scheduler(self, arena: SceneInstance, records: list[Record]) -> dict[str, Any]:
        scheduler, serials = arena.scheduler, arena.world.serials.array
        by_key = {rule.key: rule for rule in self.game.program.rules.values()}
        living = np.array([record.row for record in records])
        return {
            "timers": [
                [tick, self.rule(rule), [r.row for r in alive], [owners[r] for r in alive]]
                for tick, timers in scheduler.timers.items()
                for rule, owners in timers.items()
                if (alive := [record for record in owners if record.alive])
            ],
            "waits": [
                [tick, self.rule(rule), run.record.row, self.pack(held), run.remainder]
                for tick, waits in scheduler.waits.items()
                for rule, runs in waits.items()
                for run in runs
                if run.record.alive
                for held in [
                    [run.other, run.event, run.locals, wait_paths.describe(rule, run.resume)]
                ]
            ],
            "met": [
                [self.rule(by_key[key]), rows.tolist()]
                for key in list(scheduler.met)
                if len(rows := living[scheduler.met_by(key)[living] == serials[living]])
            ],
        }
