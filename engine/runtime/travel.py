"""Moves entities, and the game's own rules, from one scene instance to another.

A traveller gets a new record in the new world, and takes its `Entity` handle along, so every
reference to it follows. Its old record ends as a destroyed one would, but with no event.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial

import esper

from engine.compiler.blueprints import Blueprint
from engine.compiler.codegen import Expression
from engine.errors import GameError, Invalid
from engine.geometry.pose import Pose
from engine.runtime.dispatcher import Dispatcher
from engine.runtime.factory import Factory
from engine.runtime.live_text import LiveTextUpdater
from engine.runtime.runs import Run
from engine.runtime.scene import SceneInstance
from engine.runtime.scheduler import Scheduler
from engine.runtime.systems import Systems
from engine.runtime.tweens import Tweens
from engine.schema.decorators import saved
from engine.schema.field_types import NO_CONTEXT, Number
from engine.world.entities import Entity, Record, pose_of
from engine.world.world import by_age


class Arrival:
    """For systems of the stage `arrival`: who has just come, children included, and where."""

    travellers: Sequence[Record] = ()
    entrance: Record | None = None
    origin: SceneInstance | None = None
    old_records: Sequence[Record] = ()  # those that the travellers had there


@saved
class Visitors:
    """The travellers that have come to a scene, and where each arrived, for a restart."""

    def __init__(self) -> None:
        self.arrived_at: dict[Record, Sequence[float]] = {}

    def send_back(self) -> tuple[Record, ...]:
        """Puts those that are still here where they arrived, and returns them."""
        for record, *point in self.state:
            _put_at(record, point)
        return tuple(record for record, *_ in self.state)

    @property
    def state(self) -> list[tuple[Record, float, float]]:
        return [(record, x, y) for record, (x, y) in self.arrived_at.items() if record.alive]

    def restore(self, state: list[tuple[Record | None, float, float]]) -> None:
        for record, *point in state:
            if isinstance(record, Record):
                self.arrived_at[record] = [Number().accept(each, NO_CONTEXT) for each in point]


class Travel:
    def __init__(
        self,
        origin: SceneInstance,
        wanted: Sequence[Record],
        entrance: str | None,
        replaces_namesakes: bool = True,
    ) -> None:
        """Without `replaces_namesakes`, a traveller that the new scene declares is left behind."""
        self.origin, self.entrance, self._replaces = origin, entrance, replaces_namesakes
        alive = dict.fromkeys(record for record in wanted if record.alive)
        self.roots = [
            r for r in alive if sum(each in alive for each in r.self_and_ancestors()) == 1
        ]
        self._members = {root: [r for r in root.subtree() if r.alive] for root in self.roots}
        self._poses = {root: pose_of(root) for root in self.roots}
        text = origin.resource(LiveTextUpdater)
        self._live_keys = {r: text.live_keys(r) for each in self._members.values() for r in each}
        self._scene_fields = {r: _scene_fields(origin, r) for r in self._live_keys}
        self._moved: dict[Record, Record] = {}  # from each old record to the new

    def stay(self) -> None:
        """For a door that leads to the room that it is in."""
        self._moved = {each: each for members in self._members.values() for each in members}
        self._place(self.origin)

    def leave(self, is_kept: bool) -> None:
        """A room that is kept hears `separate` and the like, so that its plates spring back."""
        self.origin.world.discard(self.roots)
        if is_kept:
            self.origin.resource(Systems).run_stage("removal")
            self.origin.resource(Dispatcher).flush()

    def move_game_rules(self, scene: SceneInstance) -> None:
        old, new, origin = self.origin.owner, scene.owner, self.origin
        scene.world.random_states.cells[new.row] = origin.world.random_states.cells[old.row]
        new.disabled_rules = old.disabled_rules
        scene.resource(Scheduler).drop(new)  # an edit may have started timers in a kept room
        origin.resource(Scheduler).hand_over(scene.resource(Scheduler), {old: new})
        variables = scene.game.variables
        origin.resource(Tweens).hand_over(scene.resource(Tweens), {variables: variables})

    @contextmanager
    def arriving(self, scene: SceneInstance) -> Iterator[None]:
        """Wraps the building of a scene, in which a traveller replaces its namesake."""
        factory = scene.resource(Factory)
        factory.substitute = partial(self._substitute, scene) if self.roots else None
        try:
            yield
        finally:
            factory.substitute = None
        self._finish(scene)

    def arrive(self, scene: SceneInstance) -> None:
        """Enters a kept room."""
        for root in self.roots:
            name = root.archetype.name
            named = scene.world.select(name) if name else ()
            scene.world.discard([r for r in named if r.archetype.name == name and not r.parent])
        self._finish(scene)

    def _substitute(
        self, scene: SceneInstance, blueprint: Blueprint, run: Run, parent: Record | None, copy: int
    ) -> bool:
        indices = self.origin.world.repeat_indices.cells
        for root in self.roots:
            is_namesake = blueprint.name and blueprint.name == root.archetype.name
            is_itself = blueprint is root.archetype and copy == indices[root.row]
            if root not in self._moved and (is_itself or (is_namesake and not copy)):
                if not self._replaces:
                    self.roots.remove(root)
                    return False
                new = self._copy_tree(scene, root)
                x, y = (
                    run.for_entity(new).evaluate(blueprint.initial[key])
                    if key in blueprint.initial
                    else blueprint.constants[key]
                    for key in "xy"
                )
                _put_at(new, pose_of(parent).compose(Pose(x, y, 0.0, 1.0, 1.0))[:2])
                return True
        return False

    def _finish(self, scene: SceneInstance) -> None:
        origin, moved = self.origin, self._moved
        scene.world.arrivals += 1
        for root in [root for root in self.roots if root not in moved]:
            self._copy_tree(scene, root)
        origin.resource(Scheduler).hand_over(scene.resource(Scheduler), moved)
        origin.resource(Tweens).hand_over(scene.resource(Tweens), moved)
        for old, new in moved.items():
            _drop_absent_references(new)
            for key, expression in self._scene_fields[old].items():
                with suppress(GameError):  # this scene may lack the variable
                    scene.world.columns[key].put(new.row, Run(scene, new).evaluate(expression))
        self._place(scene)

    def _copy_tree(self, scene: SceneInstance, root: Record) -> Record:
        # Oldest first keeps the drawing order, but a parent must come before its children.
        for member in sorted(self._members[root], key=by_age):
            for old in reversed(list(member.self_and_ancestors())):
                if old not in self._moved and old in self._members[root]:
                    parent = None if old is root or not old.parent else self._moved[old.parent]
                    self._moved[old] = self._copy(scene, old, parent)
        new, pose = self._moved[root], self._poses[root]
        if root.parent:  # which stays behind
            values = (*pose[:4], pose.mirror < 0)
            for column, value in zip(scene.world.pose_columns, values, strict=True):
                column.put(new.row, value)
        return new

    def _copy(self, scene: SceneInstance, old: Record, parent: Record | None) -> Record:
        world, source, archetype = scene.world, old.world, old.archetype
        new = world.create(archetype, 1, parent)[0]
        world.register([new])
        had = {store.spec.name: store for store in old.stores()}
        for name in archetype.components - had.keys():  # play has removed or added these
            esper.remove_component(new.id, world.stores[name].type)
        for name in [name for name in had if name not in archetype.components]:
            esper.add_component(new.id, had[name].views[old.row])
        world.sync()
        keys = [column.key for store in had.values() for column in store.columns]
        for key in (*keys, *archetype.variables.values()):
            world.columns[key].put(new.row, source.columns[key].cells[old.row])
        for name in ("random_states", "states", "repeat_indices"):
            getattr(world, name).put(new.row, getattr(source, name).cells[old.row])
        new.captured_locals, new.disabled_rules = old.captured_locals, old.disabled_rules
        old.pass_handle(new)
        if live := self._live_keys[old]:
            assert isinstance(archetype, Blueprint)
            scene.resource(LiveTextUpdater).bind(archetype, [new], live, refresh_now=False)
        return new

    def _place(self, scene: SceneInstance) -> None:
        """Puts the first traveller at the entrance, and the rest around it as they were."""
        arrival, travellers = scene.resource(Arrival), list(self._moved.values())
        found = scene.world.select(self.entrance) if self.entrance and self.roots else []
        if found:
            door, first = pose_of(found[0]), self._poses[self.roots[0]]
            for root, pose in self._poses.items():
                scene.resource(Tweens).stop(self._moved[root], "x", "y")
                _put_at(self._moved[root], (door.x + pose.x - first.x, door.y + pose.y - first.y))
        visitors = scene.resource(Visitors)
        visitors.arrived_at = {r: at for r, at in visitors.arrived_at.items() if r.alive}
        visitors.arrived_at |= {self._moved[r]: pose_of(self._moved[r])[:2] for r in self.roots}
        arrival.travellers, arrival.entrance = travellers, found[0] if found else None
        arrival.origin, arrival.old_records = self.origin, list(self._moved)
        scene.resource(Systems).run_stage("arrival")
        arrival.travellers, arrival.entrance = (), None
        arrival.origin, arrival.old_records = None, ()
        if self.entrance and self.roots and not found:
            error = Invalid(f"There is no '{self.entrance}' here now, for a <goto> to arrive at.")
            raise scene.located_error(error)


def _scene_fields(scene: SceneInstance, record: Record) -> dict[str, Expression]:
    """Components' fields that come from scene variables alone, and that play has left as they were.

    They describe the room, as a camera's `bounds` do.
    """
    found = {}
    initial = record.archetype.initial if isinstance(record.archetype, Blueprint) else {}
    columns = (
        c for store in record.stores() if store is not scene.world.transform for c in store.columns
    )
    for column in (each for each in columns if each.key in initial):
        traits = initial[column.key].traits
        owners = {name.partition(".")[0] for name in traits.global_variables}
        if owners == {"scene"} and not (traits.random or traits.locals or traits.uses_self):
            with suppress(GameError):
                if Run(scene, record).evaluate(initial[column.key]) == column.cells[record.row]:
                    found[column.key] = initial[column.key]
    return found


def _put_at(record: Record, point: Sequence[float]) -> None:
    """Teleports an entity to a point in the world."""
    parent, world = pose_of(record.parent), record.world
    local = parent.apply_inverse(point[0] - parent.x, point[1] - parent.y)
    for column, delta, value in zip(world.pose_columns, world.pose_deltas, local, strict=False):
        column.put(record.row, value)
        delta.put(record.row, 0.0)


def _drop_absent_references(record: Record) -> None:
    """Clears components' fields, such as a character's ground, that name what was left behind."""
    for column in (column for store in record.stores() for column in store.columns):
        value = column.cells[record.row]
        if isinstance(value, Entity) and not value:
            column.put(record.row, None)
