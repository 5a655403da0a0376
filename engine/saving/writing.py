"""Makes a save from a snapshot, by adding a description of the game's definitions.

The key "forms" has the list of schemas (see `descriptions`), and in a scene, each entity's index in
that list. One key of a schema says where it comes from: "game", "scene" or "spawn" for a root, "in"
for a child (its parent's number and its own index), and "bare" if it has no blueprint.
"""

from typing import Any

import numpy as np

from engine.compiler.blueprints import Blueprint
from engine.compiler.program import CompiledScene
from engine.runtime.scene import GameState
from engine.runtime.snapshots import Data
from engine.runtime.stack import OVERLAY_OWNER
from engine.saving.descriptions import children_of, describer_of, rules_of
from engine.schema.field_types import SELECTOR
from engine.world.codec import Packer
from engine.world.collector import gc_paused
from engine.world.entities import Archetype


@gc_paused()
def to_save(game: GameState, snapshot: Data) -> Data:
    """The snapshot must have been taken with the game's current program."""
    return _Writer(game).write(snapshot)


class _Writer:
    def __init__(self, game: GameState) -> None:
        self.game, self.program, self.describer = game, game.program, describer_of(game)
        self.packer = Packer([], game.program.path.parent)
        self.schemas: list[Data] = []  # one for each blueprint
        self.rules: dict[str, list[Any]] = {}  # by `Rule.order`
        self._numbers: dict[Archetype, int] = {}

    def write(self, snapshot: Data) -> Data:
        program = self.program
        waiting = {name: rule for name, rule in program.routines.items() if rule.waits}
        self.rules |= {str(rule.order): self.describer.rule(rule) for rule in waiting.values()}
        return snapshot | {
            "variables": self._variables(snapshot["variables"], program.game),
            "stack": list(map(self._scene, snapshot["stack"])),
            "rooms": list(map(self._scene, snapshot["rooms"])),
            "game": program.identity,
            "size": list(self.game.size),
            "persistent": sorted(program.persistent),
            "rate": program.settings.rate,
            "forms": self.schemas,
            "rules": self.rules,
            "routines": {name: rule.order for name, rule in waiting.items()},
            "selectors": sorted(program.catalog.names[SELECTOR]),
            "templates": self.describer.templates,
            "spawns": self.describer.spawns,
        }

    def _variables(self, values: Data, owner: CompiledScene) -> Data:
        """Pairs each value with a fingerprint of the variable's declared value."""
        declared = self.describer.variables(owner.blueprint.definition, owner.variables)
        return {name: [packed, declared[name]] for name, packed in values.items()}

    def _scene(self, scene: Data) -> Data:
        world = dict(scene["world"])
        world["forms"] = np.array(list(map(self._schema_number, world.pop("archetypes"))))
        world["columns"] = {key: self._column(key, v) for key, (_, v) in world["columns"].items()}
        variables = self._variables(scene["variables"], self.program.scenes[scene["scene"]])
        return scene | {"variables": variables, "world": world}

    def _column(self, key: str, values: Any) -> Any:
        """A column whose cells are all equal is stored as one value."""
        if not isinstance(values, dict):
            if values.dtype != object:
                return {"numbers": values[:1] if (values == values[0]).all() else values}
            values = self.packer.palette(self.game.top.world.columns[key].field_type, values)
        return values if values["palette"][1:] else values | {"picks": values["picks"][:1]}

    def _schema_number(self, archetype: Archetype) -> int:
        if archetype not in self._numbers:
            if not isinstance(archetype, Blueprint):
                bare = "game" if archetype is OVERLAY_OWNER else "entity"
                self._add(archetype, {"bare": bare, "components": list(archetype.components)})
            elif archetype.parent:
                self._schema_number(archetype.parent)
            else:
                self._add_tree(archetype, self.describer.origin(archetype))
        return self._numbers[archetype]

    def _add_tree(self, blueprint: Blueprint, origin: Data) -> None:
        """Adds the schemas of a blueprint and all its descendants, even those with no live entity.
        Otherwise a load would take a child that play has destroyed for a new one, and create it."""
        rules = rules_of(blueprint) if blueprint.rules else []
        self.rules |= {str(rule.order): self.describer.rule(rule) for rule in rules}
        numbers = [rule.order for rule in rules]
        self._add(blueprint, {**origin, **self.describer.schema(blueprint), "rules": numbers})
        for at, child in enumerate(children_of(blueprint) if blueprint.children else ()):
            positions = {"starts": self.describer.start_positions(child)} if child.loops else {}
            self._add_tree(child.blueprint, {"in": (self._numbers[blueprint], at), **positions})

    def _add(self, archetype: Archetype, schema: Data) -> None:
        self._numbers[archetype] = len(self.schemas)
        self.schemas.append(schema)
