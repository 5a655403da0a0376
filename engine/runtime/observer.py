"""The hooks through which a profiler or a playtest watches a game."""

from contextlib import AbstractContextManager, nullcontext

from engine.compiler.rules import Rule
from engine.errors import Problem
from engine.world.entities import Record

_IGNORED = nullcontext()


class Observer:
    """Each method that gives a context manager surrounds the work that it names."""

    def tick(self) -> AbstractContextManager[None]:
        return _IGNORED

    def system(self, name: str) -> AbstractContextManager[None]:
        return _IGNORED

    def rule(self, rule: Rule, entities: int) -> AbstractContextManager[None]:
        return _IGNORED

    def unbatched(self, rule: Rule, entities: int, blocker: Problem | None) -> None:
        """Called for those that run one by one. `blocker` is None if they were too few."""

    def fired(self, rule: Rule, first: Record, entities: int) -> None:
        """Called when a rule's conditions have passed, before its actions."""

    def frame(self) -> AbstractContextManager[None]:
        return _IGNORED

    def render_step(self, name: str) -> AbstractContextManager[None]:
        """One render step may run inside another."""
        return _IGNORED
