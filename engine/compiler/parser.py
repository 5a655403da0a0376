"""Turns elements into nodes, checking what may stand where and which attributes it takes."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from typing import Any

from engine.compiler import nodes
from engine.compiler.action_parser import ActionParser
from engine.compiler.elements import ACTIONS, GLOBAL_NAMES
from engine.compiler.libraries import library_of
from engine.compiler.nodes import Scope, Value, Values
from engine.compiler.routines import Routines
from engine.compiler.syntax import keys_in
from engine.document import Element
from engine.errors import Origin, Report, suggest
from engine.schema.field_types import NO_CONTEXT, BoolType, ValueContext
from engine.schema.registry import Registry
from engine.schema.spec import REQUIRED, FieldSpec, Role, Spec
from engine.schema.values import ValueType

# The names that an expression gives a meaning to after an entity.
READ_ONLY = {
    "name": ValueType.TEXT,
    "id": ValueType.NUMBER,
    "parent": ValueType.ENTITY,
    "children": ValueType.LIST,
}
READ_ONLY |= dict.fromkeys(["world_x", "world_y", "world_angle"], ValueType.NUMBER)

TOP_LEVEL = ("var", "template", "scene", "on", "routine", "test", "include", "plugin")
HELD = ("entity", "repeat")
IN_SCENE = ("var", "on", *HELD)


def attributes_of(spec: Spec, registry: Registry) -> Mapping[str, FieldSpec]:
    """An element's own fields, and those that it takes from elsewhere."""
    if spec.role is Role.ELEMENT and spec.name in ("template", "entity", "spawn"):
        return spec.fields | registry[Role.COMPONENT]["transform"].fields
    if spec.role is Role.ELEMENT and spec.name == "scene":
        return spec.fields | registry.scene_fields
    return spec.attributes


def components_of(registry: Registry) -> dict[str, Spec]:
    return {name: spec for name, spec in registry[Role.COMPONENT].items() if name != "transform"}


def actions_of(registry: Registry) -> dict[str, Spec]:
    return {name: registry[Role.ELEMENT][name] for name in ACTIONS} | registry[Role.ACTION]


class Parser:
    def __init__(self, registry: Registry, report: Report) -> None:
        self.registry = registry
        self.report = report
        self.elements = registry[Role.ELEMENT]
        self.components = components_of(registry)
        self.actions = actions_of(registry)
        self.attributes = registry[Role.COMPONENT]["transform"].fields
        self.top_level: dict[str, dict[str, Element]] = defaultdict(dict)
        self.keys: Counter[str] = Counter()
        self.routines = Routines(self)
        self.block = ActionParser(self).block

    def parse(self, root: Element) -> nodes.GameDef:
        scope = Scope()
        game = nodes.EntityDef("game", "game", root.origin)
        document = self.document = nodes.GameDef(self.registry, game)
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
                if hasattr(part.spec.target, "holds"):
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

    def part(self, element: Element, scope: Scope) -> nodes.ComponentDef:
        spec = self.components[element.tag]
        values = self.values(element, spec, scope, ["remove"])
        part = nodes.ComponentDef(spec, element.origin, values, self.removal(element, values))
        values.pop("remove", None)
        return part

    def listed(self, element: Element, holder: Spec) -> dict[str, nodes.ComponentDef]:
        parts: dict[str, nodes.ComponentDef] = {}
        spec = holder.listed[1] if holder.listed else None
        for at, child in enumerate(self.children(element, [spec.name] if spec else [])):
            assert spec
            part = nodes.ComponentDef(spec, child.origin, self.leaf(child, spec, Scope()))
            self.declare(parts, child.attributes.get("name", str(at)).strip(), part, spec.name)
        return parts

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
        marker = spec.target.holds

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

    def variable(
        self,
        element: Element,
        into: dict[str, nodes.VariableDef],
        scope: Scope,
        taken: Collection[str] = (),
    ) -> None:
        spec = self.elements["var"]
        values = self.leaf(element, spec, scope)
        name, written = self.name(values, spec, "name", taken), self.literal(values, spec, "type")
        remove = self.removal(element, values, "name")
        if not (remove or "value" in values or "type" in values):
            self.report.add(element.origin, "<var> needs a 'value' or a 'type'.")
        variable = nodes.VariableDef(
            name, element.origin, values.get("value"), written and ValueType(written), remove
        )
        variable.persists = bool(self.literal(values, spec, "persist"))
        if variable.persists and into is not self.document.game.variables:
            self.report.add(element.origin, "Only a variable of the game can persist.")
        self.declare(into, name, variable, "variable")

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

    def children(self, element: Element, allowed: Collection[str]) -> list[Element]:
        for child in element.children:
            if child.tag not in allowed:
                hint = self.home_of(child.tag) or suggest(child.tag, allowed)
                self.report.add(child.origin, f"<{element.tag}> cannot hold <{child.tag}>.{hint}")
        return [child for child in element.children if child.tag in allowed]

    def home_of(self, tag: str) -> str:
        if tag == "else":
            return " It must be the last child of an <if>."
        if tag in self.components:
            return " A component goes inside an <entity>, <template>, <spawn> or <change>."
        if tag == "state":
            return " It goes directly inside an <entity>, <template> or <spawn>."
        holders = [*self.components.values(), *self.registry[Role.DECLARATION].values()]
        for holder in holders:
            if holder.listed and holder.listed[1].name == tag:
                return f" It goes inside <{holder.name}>."
        if tag == "entity":
            return " It goes inside a <scene> or another entity. In a rule, use <spawn>."
        if tag in self.registry[Role.EXPANSION] and tag in self.actions:
            return " It goes directly inside a <scene>, or in a rule."
        if tag in self.registry[Role.EXPANSION]:
            return " It goes directly inside a <scene>."
        if tag in ("var", "on"):
            return " It goes directly inside the game, a scene or an entity."
        if tag in self.actions:
            return " An action goes inside an <on>, a <routine> or a <test>."
        if tag in TOP_LEVEL or tag in self.registry[Role.DECLARATION]:
            return " It goes directly inside <game>."
        return ""

    def hint_for_component(self, field: str, nearest: str) -> str:
        """A field that a component lacks may be another element's."""
        if field in self.attributes:
            return " It belongs on the <entity>."
        specs = [*self.components.values(), *self.registry[Role.DECLARATION].values()]
        homes = [f"<{spec.name}>" for spec in specs if field in spec.attributes]
        if "Did you" in nearest or not 0 < len(homes) <= 2:
            return nearest
        return f" There is one on {' and '.join(homes)}.{nearest}"

    def leaf(self, element: Element, spec: Spec, scope: Scope, extra: Iterable[str] = ()) -> Values:
        self.children(element, [])
        return self.values(element, spec, scope, extra)

    def values(
        self, element: Element, spec: Spec, scope: Scope, extra: Iterable[str] = ()
    ) -> Values:
        fields = attributes_of(spec, self.registry)
        values: Values = {}
        meant = []
        for name, text in element.attributes.items():
            origin = element.origin.at(name)
            if name not in fields and name not in extra:
                hint = suggest(name, [*fields, *extra])
                if element.tag in ("entity", "template", "spawn") and "Did you" not in hint:
                    hint = f' For a variable, put <var name="{name}" value="…"/> inside it.'
                elif spec.role is Role.COMPONENT:
                    hint = self.hint_for_component(name, hint)
                meant.append(hint)
                self.report.add(origin, f"<{element.tag}> has no field '{name}'.{hint}")
            elif name in spec.fields and (
                exclusive_fields := values.keys() & spec.exclusive_fields(name)
            ):
                self.report.add(
                    origin, f"Write one of '{exclusive_fields.pop()}' and '{name}', not both."
                )
            else:
                values[name] = Value(text, origin, scope)
                self.document.table_keys.update(keys_in(text))
        if spec.role is not Role.COMPONENT:  # a component's fields may come by inheritance
            for name, field in spec.fields.items():
                misspelt = f" Did you mean '{name}'?" in meant
                if field.default is REQUIRED and name not in values and not misspelt:
                    self.report.add(element.origin, f"<{element.tag}> needs '{name}'.")
        return values

    def literal(self, values: Values, spec: Spec, name: str) -> Any:
        if value := values.get(name):
            with self.report.catching(value.origin):
                return spec.fields[name].kind.parse(value.text, NO_CONTEXT)
        return None

    def name(self, values: Values, spec: Spec, attribute: str, taken: Collection[str]) -> Any:
        name = self.literal(values, spec, attribute)
        if name in taken:
            message = f"'{name}' already means something here. Choose another name."
            self.report.add(values[attribute].origin, message)
            return None
        return name

    def removal(self, element: Element, values: Values, by: str | None = None) -> bool:
        remove = False
        if value := values.get("remove"):
            with self.report.catching(value.origin):
                remove = BoolType().parse(value.text, NO_CONTEXT)
        if remove and by and by not in values:
            self.report.add(
                element.origin, f"To remove an inherited <{element.tag}>, give its {by}."
            )
            return False
        if remove and (element.children or values.keys() - {"remove", by, "event"}):
            self.report.add(element.origin, f"A removed <{element.tag}> takes nothing else.")
        return remove

    def declare(self, table: dict[str, Any], name: str | None, node: Any, what: str) -> None:
        if name in table:
            self.duplicate(node.origin, what, name, table[name].origin)
        elif name:
            table[name] = node

    def check_siblings(self, owner: nodes.EntityDef) -> None:
        seen: dict[str, nodes.EntityDef] = {}
        for child in owner.children:
            if isinstance(child, nodes.EntityDef):
                self.declare(seen, child.name, child, "entity")

    def duplicate(self, origin: Origin, what: str, name: str | None, first: Origin) -> None:
        self.report.add(origin, f"The {what} '{name}' is already declared, at {first}.")

    def key(self, stem: str) -> str:
        self.keys[stem] += 1
        return stem if self.keys[stem] == 1 else f"{stem}#{self.keys[stem]}"
