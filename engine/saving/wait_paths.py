"""Where in a rule a run is waiting, in terms that outlast edits to the rule's other actions."""

from collections.abc import Iterator
from typing import Any

from engine.compiler.rules import Rule
from engine.language.actions.flow import (
    CallStep,
    EachStep,
    LoopStep,
    RepeatStep,
    WaitStep,
    WhileStep,
)
from engine.language.actions.tween import TweenStep
from engine.language.steps import Block, Branch, OnceStep, Step, SwitchableStep

Route = list[int | str]  # outermost first: a place in a block, or the kind of step that is there
_KINDS = {
    RepeatStep: "repeat",
    EachStep: "each",
    TweenStep: "tween",
    WhileStep: "while",
    CallStep: "call",
}


def _waits(step: object, route: Route) -> Iterator[tuple[Route, Step]]:
    match step:
        case Block():
            for at, inner in enumerate(step.steps):
                yield from _waits(inner, [*route, at])
        case Branch():
            yield from _waits(step.yes, [*route, "if"])
            yield from _waits(step.no, [*route, "else"])
        case OnceStep() | SwitchableStep():
            yield from _waits(step.body, route)
        case WaitStep():
            yield [*route, "until" if step.until else "wait"], step
        case TweenStep() if "wait" in step.options:
            yield [*route, "tween"], step
        case LoopStep() | WhileStep() | CallStep():
            yield from _waits(step.body, [*route, _KINDS[type(step)]])


def _routes(body: object) -> list[Route]:
    return [route for route, _ in _waits(body, [])]


def waits_of(rule: Rule) -> list[tuple[list[str], Step, Route]]:
    """Each step that can wait, with the kinds of step around it."""
    return [(_kinds(route), step, route) for route, step in _waits(rule.body, [])]


def _kinds(route: Route) -> list[str]:
    return [part for part in route if isinstance(part, str)]


def _agrees(part: int | str, held: Any) -> bool:
    match part, held:
        case ("if", True) | ("else", False) | ("call", dict()) | ("while", (int(), int())):
            return True
        case ("repeat", (int(), int())) | ("each", (list(), int())):
            return bool(held[1] >= 0)
        case ("wait", int()) | ("until", int() | None) | ("tween", int() | float()):
            return True
    return type(held) is int and part == held


def describe(routes: list[Route], resume: list[Any]) -> tuple[list[str], int, list[Any]]:
    """The kinds of step around the wait, which of such waits it is, and what those steps hold."""
    held = resume[::-1]
    own = next(r for r in routes if len(r) == len(held) and all(map(_agrees, r, held)))
    alike = [route for route in routes if _kinds(route) == _kinds(own)]
    kept = [each for part, each in zip(own, held, strict=True) if isinstance(part, str)]
    return _kinds(own), alike.index(own), kept


def resume_of(rule: Rule, kinds: list[str], which: int | None, kept: list[Any]) -> list[Any] | None:
    """None if the rule no longer has that wait."""
    alike = [route for route in _routes(rule.body) if _kinds(route) == kinds]
    if which is None or which >= len(alike):
        return None
    if len(kinds) != len(kept) or not all(map(_agrees, kinds, kept)):
        raise ValueError("a wait does not fit its rule")
    remaining = iter(kept)
    return [next(remaining) if isinstance(part, str) else part for part in alike[which]][::-1]
