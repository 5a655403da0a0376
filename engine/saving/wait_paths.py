"""Describes where a rule is waiting, in a way that survives edits to the rule's other actions.

A waiting rule's `Run.resume` has one entry for each step around its wait, innermost first: an index
for a block, a counter for a loop, and so on.
"""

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
    YieldStep,
)
from engine.language.actions.tween import TweenStep
from engine.language.steps import BlockStep, BranchStep, Step, SwitchableStep, WhenStep

WaitPath = list[int | str]  # outermost first: an index in a block, or the type of a step
_STEP_TYPES = {
    RepeatStep: "repeat",
    EachStep: "each",
    TweenStep: "tween",
    WhileStep: "while",
    CallStep: "call",
}


def _waits(step: object, path: WaitPath) -> Iterator[tuple[WaitPath, Step]]:
    match step:
        case BlockStep():
            for at, inner in enumerate(step.steps):
                yield from _waits(inner, [*path, at])
        case BranchStep():
            yield from _waits(step.yes, [*path, "if"])
            yield from _waits(step.no, [*path, "else"])
        case WhenStep() | SwitchableStep() | YieldStep():
            yield from _waits(step.body, path)
        case WaitStep():
            yield [*path, "until" if step.until else "wait"], step
        case TweenStep() if "wait" in step.options:
            yield [*path, "tween"], step
        case LoopStep() | WhileStep() | CallStep():
            yield from _waits(step.body, [*path, _STEP_TYPES[type(step)]])


def _paths(body: object) -> list[WaitPath]:
    return [path for path, _ in _waits(body, [])]


def waits_of(rule: Rule) -> list[tuple[list[str], Step, WaitPath]]:
    """Each step that can wait, with the types of the steps around it and its path."""
    return [(_step_types(path), step, path) for path, step in _waits(rule.body, [])]


def _step_types(path: WaitPath) -> list[str]:
    return [segment for segment in path if isinstance(segment, str)]


def _fits(segment: int | str, state: Any) -> bool:
    """Whether an entry of `Run.resume` is valid for this segment of a path."""
    match segment, state:
        case ("if", True) | ("else", False) | ("call", dict()) | ("while", (int(), int())):
            return True
        case ("repeat", (int(), int())) | ("each", (list(), int())):
            return bool(state[1] >= 0)
        case ("wait", int()) | ("until", int() | None) | ("tween", int() | float()):
            return True
    return type(state) is int and segment == state


def to_portable(paths: list[WaitPath], resume: list[Any]) -> tuple[list[str], int, list[Any]]:
    """Turns `Run.resume` into: the types of the steps around the wait, the wait's index among those
    with the same types, and the state of each of those steps."""
    state = resume[::-1]
    current = next(p for p in paths if len(p) == len(state) and all(map(_fits, p, state)))
    similar = [path for path in paths if _step_types(path) == _step_types(current)]
    step_states = [
        each for segment, each in zip(current, state, strict=True) if isinstance(segment, str)
    ]
    return _step_types(current), similar.index(current), step_states


def from_portable(
    rule: Rule, step_types: list[str], index: int | None, step_states: list[Any]
) -> list[Any] | None:
    """The reverse of `to_portable`. None if the rule no longer has that wait."""
    similar = [path for path in _paths(rule.body) if _step_types(path) == step_types]
    if index is None or index >= len(similar):
        return None
    if len(step_types) != len(step_states) or not all(map(_fits, step_types, step_states)):
        raise ValueError("a wait does not fit its rule")
    remaining = iter(step_states)
    state = [next(remaining) if isinstance(segment, str) else segment for segment in similar[index]]
    return state[::-1]
