"""Inlines routines. Each `<call>` gets its own copy of the actions, checked in its rule's scope."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import TypeAlias

from engine.compiler import nodes
from engine.compiler.element_reader import ElementReader
from engine.compiler.elements import GLOBAL_NAMES
from engine.compiler.nodes import Scope
from engine.document import Element
from engine.errors import Origin, suggest

BlockParser: TypeAlias = Callable[[Element, str, Scope], tuple[list[nodes.ActionDef], Scope]]

MAX_INLINED = 50_000  # elements; routines that each call the next twice grow exponentially
_GENERIC_SCOPE = Scope(has_self=True, event="call")


@dataclass
class RoutineDef:
    origin: Origin
    parameters: dict[str, nodes.VariableDef]
    body: Element
    is_called: bool = False


def _called_from(call: Origin | None, element: Element) -> Element:
    """Copies an element tree, with the `<call>` recorded in each origin."""
    children = [_called_from(call, child) for child in element.children]
    return Element(element.tag, element.attributes, replace(element.origin, call=call), children)


class Routines:
    def __init__(self, parser: ElementReader, block: BlockParser) -> None:
        self.parser, self.report, self._block = parser, parser.report, block
        self._routines: dict[str, RoutineDef] = {}
        self._call_stack: list[str] = []
        self._copied = 0

    def declare(self, elements: Iterable[Element]) -> None:
        parser, spec = self.parser, self.parser.elements["routine"]
        for element in elements:
            parameters: dict[str, nodes.VariableDef] = {}
            for child in element.children:
                if child.tag == "var":
                    parser.variable(child, parameters, _GENERIC_SCOPE, [*GLOBAL_NAMES, "routine"])
            actions = [child for child in element.children if child.tag != "var"]
            routine = RoutineDef(element.origin, parameters, replace(element, children=actions))
            name = parser.literal(parser.values(element, spec, Scope()), spec, "name")
            parser.declare(self._routines, name, routine, "routine")

    def inline(self, action: nodes.ActionDef, element: Element, key: str) -> None:
        """Gives a `<call>` its arguments, and a copy of its routine's actions."""
        scope = action.scope
        name = element.attributes.get("routine", "").strip()
        routine = self._routines.get(name)
        extra = routine.parameters if routine else element.attributes
        values = action.values = self.parser.leaf(element, action.spec, scope, ["if", *extra])
        if routine is None:
            if "routine" in values:
                hint = suggest(name, self._routines) or " Declare it with <routine>."
                self.report.add(values["routine"].origin, f"There is no routine '{name}'.{hint}")
        elif name in self._call_stack:
            cycle = " calls ".join([*self._call_stack[self._call_stack.index(name) :], name])
            self.report.add(element.origin, f"A routine cannot call itself: {cycle}. Use <while>.")
        elif self._copied > MAX_INLINED:
            message = f"Calls can copy at most {MAX_INLINED:,} actions from routines, in all."
            self.report.add(routine.origin, message)
        else:
            self._copied += sum(1 for _ in routine.body.walk())
            for parameter, declared in routine.parameters.items():
                default = declared.value and replace(
                    declared.value, scope=replace(scope, locals={})
                )
                if not (value := values.get(parameter, default)):
                    self.report.add(element.origin, f"The routine '{name}' needs '{parameter}'.")
                action.variables[parameter] = replace(declared, value=value, first=declared)
            action.body = self._actions(name, f"{key}/{name}", scope, element.origin)

    def as_rules(self, rules: list[nodes.RuleDef]) -> dict[str, nodes.RuleDef]:
        """Adds a rule for each routine, which has no event and only calls it.

        Python runs a routine by this rule, and one that nothing calls is still checked.
        """
        by_name, self._copied = {}, 0
        for name, routine in self._routines.items():
            if routine.is_called and not self.report.is_clean:
                continue  # or a cycle of calls would be reported from each routine in it
            key, origin = f"routine:{name}", routine.origin
            call = nodes.ActionDef(self.parser.elements["call"], origin, {}, _GENERIC_SCOPE)
            call.variables = routine.parameters
            call.body = self._actions(name, key, _GENERIC_SCOPE)
            by_name[name] = nodes.RuleDef(key, len(rules), origin, "", {}, Scope(), actions=[call])
            rules.append(by_name[name])
        return by_name

    def _actions(
        self, name: str, key: str, scope: Scope, call: Origin | None = None
    ) -> list[nodes.ActionDef]:
        routine = self._routines[name]
        routine.is_called = True
        self._call_stack.append(name)
        body = _called_from(call, routine.body)
        actions, _ = self._block(body, key, replace(scope, locals=routine.parameters))
        self._call_stack.pop()
        return actions
