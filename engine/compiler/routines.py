"""Inlines routines. Each `<call>` gets its own copy of the actions, checked in its rule's scope.

A `<yield>` in turn gets a copy of the *block*: the actions that the call holds.
"""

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
_CHOOSING_TAGS = ("if", "else", "each", "repeat", "let")  # a `<yield only>` also takes these


@dataclass
class RoutineDef:
    origin: Origin
    parameters: dict[str, nodes.VariableDef]
    body: Element
    is_called: bool = False

    @property
    def yields(self) -> list[Element]:
        return [each for each in self.body.walk() if each.tag == "yield"]


@dataclass
class _Call:
    """A call whose routine is being parsed."""

    name: str
    block: Element
    key: str
    scope: Scope  # the caller's, to which the block adds its locals


def _called_from(call: Origin | None, element: Element) -> Element:
    """Copies an element tree, with the `<call>` recorded in each origin."""
    children = [_called_from(call, child) for child in element.children]
    return Element(element.tag, element.attributes, replace(element.origin, call=call), children)


class Routines:
    def __init__(self, parser: ElementReader, block: BlockParser) -> None:
        self.parser, self.report, self._block = parser, parser.report, block
        self._routines: dict[str, RoutineDef] = {}
        self._call_stack: list[_Call] = []
        self._holders: dict[str, str] = {}  # for a routine in a `<yield only>`: whose that is
        self._only: list[str] = []  # of the `<yield>` whose block is being parsed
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
            for each in routine.yields:
                self._holders |= dict.fromkeys(each.get("only").split(), name)

    @property
    def names(self) -> Iterable[str]:
        return self._routines

    @staticmethod
    def as_call(element: Element) -> Element:
        """The `<call>` that a routine's name stands for, when it is written as a tag."""
        attributes = element.attributes | {"routine": element.tag}
        return replace(element, attributes=attributes)

    def inline(self, action: nodes.ActionDef, element: Element, key: str) -> Scope:
        """Gives a `<call>` its arguments, and a copy of its routine's actions.

        Returns the scope for the actions that follow it.
        """
        scope = action.scope
        name = element.attributes.get("routine", "").strip()
        routine = self._routines.get(name)
        extra = routine.parameters if routine else element.attributes
        values = action.values = self.parser.values(element, action.spec, scope, ["if", *extra])
        callers = [call.name for call in self._call_stack]
        if routine and element.children and not routine.yields:
            message = f"The routine '{name}' has no <yield>, so a call of it cannot hold actions."
            self.report.add(element.children[0].origin, message)
        if name in self._holders and name not in self._only:
            self.report.add(element.origin, f"<{name}> goes inside <{self._holders[name]}>.")
        if routine is None:
            if "routine" in values:
                hint = suggest(name, self._routines) or " Declare it with <routine>."
                self.report.add(values["routine"].origin, f"There is no routine '{name}'.{hint}")
        elif name in callers:
            cycle = " calls ".join([*callers[callers.index(name) :], name])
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
                self.parser.check_template_name(action.variables[parameter])
            call = _Call(name, element, key, scope)
            action.body = self._actions(call, f"{key}/{name}", element.origin)
            return call.scope
        return scope

    def inline_block(self, action: nodes.ActionDef, element: Element) -> None:
        """Gives a `<yield>` a copy of the actions that its routine's call holds."""
        if not self._call_stack:
            self.report.add(element.origin, "<yield> goes inside a <routine>.")
            return
        if self._copied > MAX_INLINED:
            message = f"Calls can copy at most {MAX_INLINED:,} actions from routines, in all."
            self.report.add(element.origin, message)
            return
        call, outer_only = self._call_stack.pop(), self._only
        self._copied += sum(1 for _ in call.block.walk())
        self._only = element.get("only").split()
        if self._only:
            self._check_only(call.name, call.block)
        action.body, call.scope = self._block(call.block, call.key, call.scope)
        self._call_stack.append(call)
        self._only = outer_only

    def _check_only(self, holder: str, block: Element) -> None:
        for child in block.children:
            tag = child.get("routine") if child.tag == "call" else child.tag
            if tag in _CHOOSING_TAGS:
                self._check_only(holder, child)
            elif tag not in self._only:
                allowed = " or ".join(f"<{each}>" for each in self._only)
                message = f"<{holder}> cannot hold <{tag}>. Put it inside {allowed}, or outside."
                self.report.add(child.origin, message)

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
            call.body = self._actions(
                _Call(name, Element("call", {}, origin), key, call.scope), key
            )
            by_name[name] = nodes.RuleDef(key, len(rules), origin, "", {}, Scope(), actions=[call])
            rules.append(by_name[name])
        return by_name

    def _actions(self, call: _Call, key: str, site: Origin | None = None) -> list[nodes.ActionDef]:
        routine = self._routines[call.name]
        routine.is_called = True
        self._call_stack.append(call)
        body = _called_from(site, routine.body)
        actions, _ = self._block(body, key, replace(call.scope, locals=routine.parameters))
        self._call_stack.pop()
        return actions
