"""Turns elements into nodes, checking what may stand where and which attributes it takes."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import replace
from typing import Any

from engine.compiler import nodes
from engine.compiler.element_reader import TOP_LEVEL, ElementReader
from engine.compiler.elements import DEEPEST, GLOBAL_NAMES
from engine.compiler.libraries import library_of
from engine.compiler.nodes import Scope, Value
from engine.compiler.routines import Routines
from engine.document import Element
from engine.errors import Report
from engine.schema.field_types import ValueContext
from engine.schema.registry import Registry
from engine.schema.spec import REQUIRED, Role, Spec
from engine.schema.values import ValueType
from engine.world.entities import READ_ONLY

HELD = ("entity", "repeat")
IN_SCENE = ("var", "on", *HELD)


class Parser(ElementReader):
    def __init__(self, root: Element, registry: Registry, report: Report) -> None:
        super().__init__(
            nodes.GameDef(registry, nodes.EntityDef("game", "game", root.origin)), report
        )
        self.root = root
        self.top_level: dict[str, dict[str, Element]] = defaultdict(dict)
        self.routines = Routines(self, self.block)
        self._depth = 0  # of actions within each other

    def parse(self) -> nodes.GameDef:
        root, document, game, scope = self.root, self.document, self.document.game, Scope()
        game.values = self.values(root, self.elements["game"], scope)
        declarations = self.registry[Role.DECLARATION]
        for child in root.children:
            if not library_of(child.origin):  # or a level's "column" would become the interface's
                self.top_level[child.tag][child.attributes.get("name", "").strip()] = child
        document.declarations = {name: {} for name in declarations}
        self.routines.declare(child for child in root.children if child.tag == "routine")
        for child in self.children(root, [*TOP_LEVEL, *declarations]):
            match child.tag:
                case "var" | "on":
                    self.member(child, game, scope)
                case "template":
                    template = self.thing(child, "", Scope(has_self=True))
                    self.declare(document.templates, template.name, template, "template")
                case "scene":
                    scene = self.scene(child)
                    self.declare(document.scenes, scene.name, scene, "scene")
                case "test":
                    document.tests.append(self.test(child))
                case "routine":
                    pass
                case "include" | "plugin":
                    self.leaf(child, self.elements[child.tag], scope)
                case tag:
                    spec = declarations[tag]
                    part = nodes.ComponentDef(spec, child.origin, self.values(child, spec, scope))
                    part.listed = self.listed(child, spec)
                    name = self.literal(part.values, spec, "name")
                    if "name" not in part.values and spec.fields["name"].default is not REQUIRED:
                        name = spec.fields["name"].default
                    self.declare(document.declarations[tag], name, part, tag)
        document.uncalled = self.routines.uncalled()
        if not document.scenes:
            self.report.add(root.origin, 'A game needs a scene. Add <scene name="main">.')
        return document

    def scene(self, element: Element) -> nodes.EntityDef:
        spec = self.elements["scene"]
        name = element.attributes.get("name", "").strip()
        scope = Scope(scene=name)
        scene = nodes.EntityDef("scene", f"scene:{name}", element.origin)
        scene.values = self.values(element, spec, scope)
        scene.name = self.literal(scene.values, spec, "name")
        scene.values.pop("name", None)
        scene.extends = scene.values.pop("extends", None)
        expansions = self.registry[Role.EXPANSION]
        for child in self.children(element, [*IN_SCENE, *expansions]):
            is_computed = any("{" in text for text in child.attributes.values())
            if child.tag not in expansions:
                self.member(child, scene, scope)
            elif is_computed and child.tag in self.actions:
                scene.children.append(self.run_in_place(child, scene, scope))
            else:
                for member in self.expanded(child):
                    self.member(member, scene, scope)
        self.check_siblings(scene)
        return scene

    def run_in_place(
        self, action: Element, scene: nodes.EntityDef, scope: Scope
    ) -> nodes.RepeatDef:
        """Computed values are not known at load, so the action runs as the scene is built."""
        holder = nodes.EntityDef("scene", scene.key, scene.origin)
        self.rule(Element("on", {"event": "start"}, action.origin, [action]), holder, scope)
        return nodes.RepeatDef(Value("1", action.origin, scope), None, [], holder.rules[0])

    def expanded(self, element: Element) -> list[Element]:
        spec = self.registry[Role.EXPANSION][element.tag]
        values, place = (
            self.leaf(element, spec, Scope()),
            ValueContext(element.origin.source.path.parent),
        )
        stored = {}
        for name, value in values.items():
            with self.report.catching(value.origin):
                stored[name] = spec.fields[name].kind.parse(value.text, place)
        if all(name in stored or f.default is not REQUIRED for name, f in spec.fields.items()):
            with self.report.catching(element.origin):
                built = spec.build(stored)
                built._origin = element.origin
                return list(built.expand(self.top_level, self.report))
        return []

    def test(self, element: Element) -> nodes.TestDef:
        values = self.values(element, self.elements["test"], Scope())
        actions, _ = self.block(element, self.key("test"), Scope())
        name = element.attributes.get("name", "")
        return nodes.TestDef(name, element.origin, values.get("scene"), actions)

    def thing(self, element: Element, within: str, scope: Scope) -> nodes.EntityDef:
        tag: Any = element.tag
        spec = self.elements[tag]
        values = self.values(element, spec, scope, ["if"] if tag == "spawn" else [])
        # A template's name stands only where a selector does.
        taken = ("self", "other", "parent") if tag == "template" else GLOBAL_NAMES
        name = self.name(values, spec, "name", taken)
        thing = nodes.EntityDef(tag, self.key(f"{within}{tag}:{name or ''}"), element.origin, name)
        thing.extends, thing.tags = values.get("extends"), values.get("tags")
        thing.remove = self.removal(element, values, "name")
        thing.values = {key: value for key, value in values.items() if key in self.attributes}
        for child in self.children(element, [*IN_SCENE, "state", *self.components]):
            self.member(child, thing, scope)
        self.check_siblings(thing)
        return thing

    def member(self, element: Element, owner: nodes.EntityDef, scope: Scope) -> None:
        match element.tag:
            case "var":
                is_entity = owner.tag not in ("game", "scene")
                taken: Collection[str] = [*READ_ONLY, *self.attributes] if is_entity else ()
                if owner.tag == "scene":
                    taken = self.registry.scene_fields
                self.variable(element, owner.variables, scope, taken)
            case "on":
                self.rule(element, owner, scope.new or scope)
            case "state":
                self.state(element, owner, scope.new or scope)
            case "entity" | "repeat":
                owner.children += self.child(element, owner.key, scope)
            case tag:
                part = self.part(element, scope)
                if part.spec.options["holds"]:
                    self.held(element, part.spec, owner, scope)
                else:
                    part.listed = self.listed(element, part.spec)
                if earlier := owner.parts.get(tag):
                    self.report.add(
                        element.origin,
                        f"This entity already has a <{tag}>, on line {earlier.origin.line}. "
                        "For another, give it a child <entity>.",
                    )
                owner.parts.setdefault(tag, part)

    def state(self, element: Element, owner: nodes.EntityDef, scope: Scope) -> None:
        values = self.values(element, self.elements["state"], scope)
        name = self.literal(values, self.elements["state"], "name")
        if name:
            first = nodes.VariableDef("state", element.origin, values["name"], ValueType.TEXT)
            first.remove = self.removal(element, values, "name")
            self.declare(owner.states, name, first, "state")
        for child in self.children(element, ["on"]):
            self.rule(child, owner, scope, name)

    def held(self, element: Element, spec: Spec, owner: nodes.EntityDef, scope: Scope) -> None:
        """Entities in a component are its entity's children, and gain the one that it `holds`."""
        marker = spec.options["holds"]

        def marked(child: Element) -> Element:
            if child.tag == "repeat":
                return replace(child, children=list(map(marked, child.children)))
            if "remove" in child.attributes or any(part.tag == marker for part in child.children):
                return child
            return replace(child, children=[*child.children, Element(marker, {}, child.origin)])

        for child in self.children(element, HELD):
            self.member(marked(child), owner, scope)

    def child(
        self, element: Element, key: str, scope: Scope
    ) -> list[nodes.EntityDef | nodes.RepeatDef]:
        if element.tag == "entity":
            return [self.thing(element, f"{key}/", scope.of_child)]
        spec = self.elements["repeat"]
        values = self.values(element, spec, scope)
        local = self.name(values, spec, "as", GLOBAL_NAMES)
        inner = scope.with_local(local, ValueType.NUMBER)
        if inner.new:
            inner = replace(inner, new=inner.new.with_local(local, ValueType.NUMBER))
        children = []
        for content in self.children(element, HELD):
            children += self.child(content, key, inner)
            if name := content.attributes.get("name"):
                message = f"Repeated entities cannot share the name '{name}'. Give them tags."
                self.report.add(content.origin, message)
        return [nodes.RepeatDef(values["count"], local, children)] if "count" in values else []

    def rule(
        self, element: Element, owner: nodes.EntityDef, outer: Scope, state: str | None = None
    ) -> None:
        spec = self.elements["on"]
        is_watching = "when" in element.attributes
        event = element.attributes.get("event", "tick" * is_watching).strip()
        scope = replace(outer, event=event, other=element.attributes.get("with", "").strip())
        values = self.values(element, spec, scope)
        rule_id, remove = self.literal(values, spec, "id"), self.removal(element, values, "id")
        key = self.key(f"{owner.key}/{state or 'on'}:{rule_id or event}")
        order = len(self.document.rules)
        rule = nodes.RuleDef(key, order, element.origin, event, values, scope, rule_id, remove)
        rule.state = state
        if rule_id and any(earlier.id == rule_id for earlier in owner.rules):
            self.report.add(element.origin, f"Another rule here has the id '{rule_id}'.")
        if not remove:
            if ("event" in values) == is_watching:
                advice = "takes 'event' or 'when', not both" if is_watching else "needs 'event'"
                self.report.add(element.origin, f"<on> {advice}.")
                return
            if not (is_watching or self.literal(values, spec, "event")):
                return
            self.document.rules.append(rule)
            rule.actions, _ = self.block(element, key, scope)
        owner.rules.append(rule)

    def check_siblings(self, owner: nodes.EntityDef) -> None:
        seen: dict[str, nodes.EntityDef] = {}
        for child in owner.children:
            if isinstance(child, nodes.EntityDef):
                self.declare(seen, child.name, child, "entity")

    def block(
        self, element: Element, key: str, scope: Scope
    ) -> tuple[list[nodes.ActionDef], Scope]:
        """An element's actions, and the scope after them: a local lasts until its rule ends."""
        if self._depth == DEEPEST:
            message = f"Actions and calls can be nested at most {DEEPEST} deep."
            self.report.add(element.origin, message)
            return [], scope
        self._depth += 1
        actions = []
        for child in self.children(element, self.actions):
            spec = self.actions[child.tag]
            self.document.used.add(child.tag)
            actions.append(action := nodes.ActionDef(spec, child.origin, {}, scope))
            if spec.role is Role.ACTION:
                action.values = self.leaf(child, spec, scope, ["if"])
            else:
                scope = spec.target.parse(self, child, action, key)
        self._depth -= 1
        return actions, scope
