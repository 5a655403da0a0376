"""Where in a rule a run is waiting, in terms that outlast edits to the rule's other actions."""

from collections.abc import Iterator
from typing import Any

from engine.language import changes, flow, steps
from engine.language.rules import Rule

Route = list[int | str]  # outermost first: a place in a block, or the kind of step that is there
_KINDS = {
    steps.Repeat: "repeat",
    steps.Each: "each",
    steps.Tween: "tween",
    flow.While: "while",
    flow.Call: "call",
}


def _waits(step: steps.Step | None, route: Route) -> Iterator[tuple[Route, steps.Step]]:
    match step:
        case steps.Block():
            for at, inner in enumerate(step.steps):
                yield from _waits(inner, [*route, at])
        case steps.Branch():
            yield from _waits(step.yes, [*route, "if"])
            yield from _waits(step.no, [*route, "else"])
        case flow.Once() | changes.SwitchableStep():
            yield from _waits(step.body, route)
        case steps.Wait():
            yield [*route, "until" if step.until else "wait"], step
        case steps.Tween() if "wait" in step.options:
            yield [*route, "tween"], step
        case steps.Loop() | flow.While() | flow.Call():
            yield from _waits(step.body, [*route, _KINDS[type(step)]])


def _routes(body: steps.Block) -> list[Route]:
    return [route for route, _ in _waits(body, [])]


def waits_of(rule: Rule) -> list[tuple[list[str], steps.Step]]:
    """Each step that can wait, with the kinds of step around it."""
    return [(_kinds(route), step) for route, step in _waits(rule.body, [])]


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


def describe(rule: Rule, resume: list[Any]) -> tuple[list[str], int, list[Any]]:
    """The kinds of step around the wait, which of such waits it is, and what those steps hold."""
    held, routes = resume[::-1], _routes(rule.body)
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
