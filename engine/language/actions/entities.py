"""Actions that make and destroy entities, and change their state."""

from dataclasses import dataclass, replace
from typing import Annotated, Any

from engine.compiler.attributes import (
    TargetSelector,
)
from engine.compiler.catalog import STATE
from engine.compiler.codegen import NOT_CONSTANT, Expression
from engine.compiler.elements import GLOBAL_NAMES, Targets, Template
from engine.compiler.nodes import ActionDef, Scope
from engine.compiler.parser import Parser
from engine.compiler.spawns import SpawnSite
from engine.document import Element
from engine.errors import Invalid, Problem, suggest
from engine.language.rules import LanguageAction, RuleCompiler, read_attributes
from engine.language.steps import Step
from engine.runtime.batches import Batch
from engine.runtime.factory import Factory
from engine.runtime.runs import Run
from engine.runtime.selecting import only_parent, subjects, targets
from engine.runtime.transactions import ALIVE
from engine.schema.decorators import language_action
from engine.schema.field_types import Name, Reference
from engine.schema.values import ValueType
from engine.world.entities import Entity, Record, record

WORK_PER_SPAWN = 20  # one spawn takes about as long as this many loop iterations


@language_action
class Spawn(Template, LanguageAction):
    """Creates an entity. It takes the attributes and content of an `<entity>`."""

    name: Name | None = None  # type: ignore[assignment]
    """Its name in expressions and selectors. A name spawned again means the newest."""
    parent: Targets | None = None
    """The entity to become a child of."""
    as_: Name | None = None
    """A local that holds the new entity."""

    @staticmethod
    def parse(parser: Parser, element: Element, action: ActionDef, key: str) -> Scope:
        read_attributes(parser, element, action)
        scope, local = action.scope, parser.name(action.values, action.spec, "as", GLOBAL_NAMES)
        spawned_scope = Scope(has_self=True, scene=scope.scene, locals=scope.locals)
        action.spawned = parser.entity(
            element, f"{key}/", replace(scope, spawning=True, of_spawned=spawned_scope)
        )
        parser.game_def.spawns.append(action.spawned)
        return scope.with_local(local, ValueType.ENTITY)

    @staticmethod
    def compile(compiler: RuleCompiler, action: ActionDef) -> Step | None:
        assert action.spawned
        parent = compiler.selection(action.values.get("parent"))
        site = SpawnSite(action.spawned, compiler.rule, has_parent=parent is not None)
        if parent:
            compiler.rule.changes.add("children")
        compiler.program.spawns.sites.append(site)
        return SpawnStep(action.origin, site, parent, action.local)

    def perform(self, run: Run, /, **values: Any) -> Entity:
        parent = None if self.parent is None else only_parent(list(map(record, self.parent)))
        values |= {"name": self.name or "", "tags": self.tags}
        return run.scene.resource(Factory).spawn(" ".join(self.extends), values, parent).handle


@dataclass(eq=False)
class SpawnStep(Step):
    site: SpawnSite
    parent: TargetSelector | None
    local: str | None

    @property
    def can_batch(self) -> bool:
        """Whether a `<repeat>` can make all its copies in one call."""
        blueprint = self.site.blueprint
        return bool(blueprint and blueprint.can_batch and not (self.local or self.parent))

    def run(self, run: Run) -> None:
        run.game.count_work(WORK_PER_SPAWN)
        spawned = self.create(run, 1, None)
        if self.local:
            run.locals[self.local] = spawned.handle

    def create(self, run: Run, count: int, index_local: str | None) -> Record:
        """Spawns `count` entities, and returns the last. `index_local` numbers them from 0."""
        parent = only_parent(targets(run, self.parent)) if self.parent else None
        spawner_run = Run(
            run.scene, run.record, run.other, run.event, run.locals, spawner=run.record
        )
        if (blueprint := self.site.blueprint) is None:
            assert self.site.extends
            names = spawner_run.evaluate(self.site.extends)
            templates = names.split() if isinstance(names, str) else names
            blueprint = run.scene.program.spawns.on_demand(self.site.node, templates)
        factory = run.scene.resource(Factory)
        return factory.make(blueprint, spawner_run, parent, count, index_local)[-1]


@language_action
class Destroy(LanguageAction):
    """Destroys entities and their children."""

    target: Targets | None = None
    """The entities. `self` when absent."""

    @staticmethod
    def compile(compiler: RuleCompiler, action: ActionDef) -> Step | None:
        compiler.require_subject(action)
        compiler.rule.destroys = True
        compiler.self_is_destroyed |= not action.values
        return DestroyStep(action.origin, compiler.target(action))

    def perform(self, run: Run) -> None:
        run.world.destroy(list(map(record, run.context.subjects(self.target))))


@dataclass(eq=False)
class DestroyStep(Step):
    target: TargetSelector | None

    def run(self, run: Run) -> None:
        run.world.destroy(subjects(run, self.target))

    @property
    def batch_blocker(self) -> Problem | None:
        return Problem("<destroy> has a target", self.origin) if self.target else None

    def run_batch(self, batch: Batch) -> None:
        world = batch.world
        batch.defer(ALIVE, lambda rows, _: world.destroy([world.records[r] for r in rows.tolist()]))


@language_action
class Become(LanguageAction):
    """Changes an entity's `<state>`. Becoming the state that it is in does nothing."""

    state: Annotated[str, Reference("state")]
    """The new state."""
    target: Targets | None = None
    """The entities. `self` when absent."""

    @staticmethod
    def compile(compiler: RuleCompiler, action: ActionDef) -> Step | None:
        values, state = action.values, compiler.value(action.spec, action.values, "state")
        compiler.require_subject(action)
        if "target" not in values and state and state.constant is not NOT_CONSTANT:
            compiler.rule.becomes[state.constant] = action.origin
        target = compiler.target(action)
        return BecomeStep(action.origin, state, target) if state else None

    def perform(self, run: Run) -> None:
        _become(list(map(record, run.context.subjects(self.target))), self.state)


def _become(records: list[Record], state: str) -> None:
    for each in records:
        if state not in each.archetype.states:
            hint = suggest(state, each.archetype.states)
            raise Invalid(f"'{each.label}' has no state '{state}'.{hint}")
    for each in records:
        each.world.columns[STATE].put(each.row, state)


@dataclass(eq=False)
class BecomeStep(Step):
    state: Expression
    target: TargetSelector | None

    def run(self, run: Run) -> None:
        state = run.evaluate(self.state)
        _become(subjects(run, self.target), state)

    @property
    def batch_blocker(self) -> Problem | None:
        if self.target or self.state.constant is NOT_CONSTANT:
            return Problem("<become> has a target, or works out its state", self.origin)
        return None

    def run_batch(self, batch: Batch) -> None:
        batch.write(STATE, self.state.constant)
