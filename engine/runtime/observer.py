"""The hooks through which a profiler watches a game."""

from contextlib import AbstractContextManager
from typing import Protocol

from engine.compiler.rules import Rule
from engine.errors import Problem
from engine.world.entities import Record


class Observer(Protocol):
    """A method that returns a context manager is entered around the work that it names."""

    def tick(self) -> AbstractContextManager[None]: ...

    def system(self, name: str) -> AbstractContextManager[None]: ...

    def rule(
        self, rule: Rule, entities: int, on_columns: bool = False, obstacle: Problem | None = None
    ) -> AbstractContextManager[None]:
        """`obstacle` says why the entities could not run as a batch."""

    def fired(self, rule: Rule, first: Record, entities: int) -> None:
        """Called when a rule's conditions have passed, before its actions."""

    def frame(self) -> AbstractContextManager[None]: ...

    def render_step(self, name: str) -> AbstractContextManager[None]:
        """Render steps may nest."""
