"""The hooks through which a profiler watches a game."""

from contextlib import AbstractContextManager
from typing import Protocol

from engine.compiler.rules import Rule
from engine.errors import Problem
from engine.world.entities import Record


class Observer(Protocol):
    """Each method that gives a context manager surrounds the work that it names."""

    def tick(self) -> AbstractContextManager[None]: ...

    def system(self, name: str) -> AbstractContextManager[None]: ...

    def rule(
        self, rule: Rule, entities: int, on_columns: bool = False, obstacle: Problem | None = None
    ) -> AbstractContextManager[None]:
        """`obstacle` says why so many entities are run one by one."""

    def fired(self, rule: Rule, first: Record, entities: int) -> None:
        """The rule's conditions hold, and its actions begin."""

    def frame(self) -> AbstractContextManager[None]: ...

    def render_step(self, name: str) -> AbstractContextManager[None]:
        """One of these may run inside another."""
