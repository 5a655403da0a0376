"""Turns the elements in a rule into actions, and follows which locals each can see."""

from dataclasses import replace
from typing import TYPE_CHECKING

from engine.compiler import nodes
from engine.compiler.elements import DEEPEST, GLOBAL_NAMES
from engine.compiler.nodes import Scope
from engine.document import Element
from engine.schema.spec import Role
from engine.schema.values import ValueType

if TYPE_CHECKING:
    from engine.compiler.parser import Parser


class ActionParser:
    def __init__(self, parser: "Parser") -> None:
        self.parser = parser
        self._depth = 0

    def block(
        self, element: Element, key: str, scope: Scope
    ) -> tuple[list[nodes.ActionDef], Scope]:
        """The actions, and the scope after them: a local lasts until its rule ends."""
        parser, actions = self.parser, []
        if self._depth == DEEPEST:
            message = f"Actions and calls can be nested at most {DEEPEST} deep."
            parser.report.add(element.origin, message)
            return [], scope
        self._depth += 1
        for child in parser.children(element, parser.actions):
            action, scope = self.action(child, key, scope)
            actions.append(action)
        self._depth -= 1
        return actions, scope

    def action(self, element: Element, key: str, scope: Scope) -> tuple[nodes.ActionDef, Scope]:
        parser, spec = self.parser, self.parser.actions[element.tag]
        own_tag = element.tag if spec.role is Role.ELEMENT else None  # a plugin's may hide it
        parser.document.used.add(element.tag)
        if own_tag == "call":
            return parser.routines.call(element, key, scope), scope
        values = parser.values(element, spec, scope, ["if"])
        action = nodes.ActionDef(spec, element.origin, values, scope)
        local = parser.name(values, spec, "as", GLOBAL_NAMES) if own_tag else None
        if local and element.tag != "spawn":
            self.check_not_shadowed(element, local)
        match own_tag:
            case "let":
                name = parser.name(values, spec, "name", GLOBAL_NAMES)
                if name not in scope.locals:
                    scope = scope.with_local(name, values.get("to", ValueType.ANY))
            case "repeat":
                action.body, scope = self.block(
                    element, key, scope.with_local(local, ValueType.NUMBER)
                )
            case "while":
                action.body, scope = self.block(element, key, scope)
            case "each":
                item = (
                    ValueType.ANY if "{" in element.attributes.get("of", "") else ValueType.ENTITY
                )
                action.body, scope = self.block(element, key, scope.with_local(local, item))
            case "if":
                last = element.children[-1] if element.children else element
                body = element.children[:-1] if last.tag == "else" else element.children
                action.body, scope = self.block(replace(element, children=body), key, scope)
                if last.tag == "else":
                    parser.values(last, parser.elements["else"], scope)
                    action.otherwise, scope = self.block(last, key, scope)
            case "emit":
                for child in parser.children(element, ["var"]):
                    parser.variable(child, action.variables, scope)
                parser.document.emits.append(action)
            case "change":
                for child in parser.children(element, parser.components):
                    action.parts.append(part := parser.part(child, scope))
                    part.listed = parser.listed(child, part.spec)
                parser.document.given.update(p.spec.name for p in action.parts if not p.remove)
            case "switch":
                parser.children(element, [])
                parser.document.switched.add(element.attributes.get("rule", "").strip())
            case "spawn":
                new = Scope(has_self=True, scene=scope.scene, locals=scope.locals)
                own = replace(scope, spawning=True, new=new)
                action.thing = parser.thing(element, f"{key}/", own)
                parser.document.spawns.append(action.thing)
                scope = scope.with_local(local, ValueType.ENTITY)
            case _:
                parser.children(element, [])
        return action, scope

    def check_not_shadowed(self, loop: Element, local: str) -> None:
        for inner in loop.children:
            if inner.attributes.get("as", "").strip() == local:
                message = f"A loop around this already uses '{local}'. Choose another name."
                self.parser.report.add(inner.origin.at("as"), message)
            elif inner.tag != "spawn":
                self.check_not_shadowed(inner, local)
