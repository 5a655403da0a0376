"""Parses XML elements into nodes, checking each element's position and attributes."""

import itertools
from collections import defaultdict
from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import Any

from engine.compiler import nodes
from engine.compiler.catalog import core_settings
from engine.compiler.element_reader import TOP_LEVEL, ElementReader
from engine.compiler.elements import GLOBAL_NAMES, MAX_DEPTH
from engine.compiler.expansions import Loader, Template, expand
from engine.compiler.inheritance import Resolver
from engine.compiler.languages import declare_languages, has_languages
from engine.compiler.libraries import library_of
from engine.compiler.nodes import Scope, Value
from engine.compiler.routines import Routines
from engine.document import Element
from engine.errors import GameError, Report, unknown
from engine.schema.registry import Registry
from engine.schema.spec import REQUIRED, Role, Spec
from engine.schema.values import ValueType
from engine.world.entities import READ_ONLY

CHILD_TAGS = ("entity", "repeat")
SCENE_MEMBER_TAGS = ("var", "on", *CHILD_TAGS)


class Parser(ElementReader):
    def __init__(self, root: Element, registry: Registry, report: Report) -> None:
        super().__init__(
            nodes.GameDef(registry, nodes.EntityDef("game", "game", root.origin)), report
        )
        self.root = root
        self.top_level: dict[str, dict[str, Element]] = defaultdict(dict)
        self.routines = Routines(self, self.block)
        self._generated: dict[object, str] = {}  # expansions' declarations: the name for a content
        self._depth = 0  # how deeply the current action is nested

    def parse(self) -> nodes.GameDef:
        root, game_def, game, scope = self.root, self.game_def, self.game_def.game, Scope()
        game.values = self.values(root, self.elements["game"], scope)
        declarations = self.registry[Role.DECLARATION]
        for child in root.children:
            # Hide the engine's libraries from expansions. Otherwise an object labelled "column" in
            # a level would get the interface template of that name.
            if not library_of(child.origin):
                self.top_level[child.tag][child.attributes.get("name", "").strip()] = child
        game_def.declarations = {name: {} for name in declarations}
        self.template_bases = {
            child.get("name"): child.get("extends").split()
            for child in root.children
            if child.tag == "template"
        }
        self.routines.declare(child for child in root.children if child.tag == "routine")
        for child in self.children(root, [*TOP_LEVEL, *declarations]):
            match child.tag:
                case "var" | "on":
                    self.member(child, game, scope)
                case "template":
                    template = self.entity(child, "", Scope(has_self=True))
                    self.declare(game_def.templates, template.name, template, "template")
                case "scene":
                    scene = self.scene(child)
                    self.declare(game_def.scenes, scene.name, scene, "scene")
                case "test":
                    game_def.tests.append(self.test(child))
                case "routine":
                    pass
                case "include" | "plugin":
                    self.leaf(child, self.elements[child.tag], scope)
                case _:
                    self.declaration(child)
        game_def.routines = self.routines.as_rules(game_def.rules)
        if has_languages(game_def):
            declare_languages(game_def, self.report)
        if not game_def.scenes:
            self.report.add(root.origin, 'A game needs a scene. Add <scene name="main">.')
        return game_def

    def declaration(self, element: Element) -> None:
        spec = self.registry[Role.DECLARATION][element.tag]
        node = nodes.ComponentDef(spec, element.origin, self.values(element, spec, Scope()))
        node.child_elements = self.child_elements(element, spec)
        name = self.literal(node.values, spec, "name")
        if not (name or spec.fields["name"].default is REQUIRED):
            name = spec.fields["name"].default
        self.declare(self.game_def.declarations[element.tag], name, node, element.tag)

    def generated_declaration(self, element: Element) -> str:
        """See `Loader.declare`. The folders count as content, since files are found from them."""
        if element.tag not in self.registry[Role.DECLARATION]:
            raise unknown("declaration", element.tag, self.registry[Role.DECLARATION])
        content = tuple(
            (each.tag, len(each.children), each.origin.source.folder, *each.attributes.items())
            for each in element.walk()
        )
        if content not in self._generated:
            name = stem = element.get("name")
            taken = {*self.top_level[element.tag], *self.game_def.declarations[element.tag]}
            numbers = itertools.count(2)
            while name in taken:
                name = f"{stem}_{next(numbers)}"
            self._generated[content] = name
            self.declaration(replace(element, attributes=element.attributes | {"name": name}))
        return self._generated[content]

    def scene(self, element: Element) -> nodes.EntityDef:
        spec = self.elements["scene"]
        name = element.attributes.get("name", "").strip()
        scope = Scope(scene=name)
        scene = nodes.EntityDef("scene", f"scene:{name}", element.origin)
        scene.values = self.values(element, spec, scope)
        scene.name = self.literal(scene.values, spec, "name")
        scene.values.pop("name", None)
        scene.extends = scene.values.pop("extends", None)
        expansions, additions = self.registry[Role.EXPANSION], []
        for child in self.children(element, [*SCENE_MEMBER_TAGS, *expansions]):
            is_computed = any("{" in text for text in child.attributes.values())
            if child.tag not in expansions:
                self.member(child, scene, scope)
            elif is_computed and child.tag in self.actions:
                scene.children.append(self.run_in_place(child, scene, scope))
            else:
                for member in self.expanded(child, self.entity_names(element, scene)):
                    if member.tag == "scene":
                        additions.append(member)
                    else:
                        self.member(member, scene, scope)
        for addition in additions:
            self.add_to_scene(addition, scene, scope)
        self.check_siblings(scene)
        return scene

    def entity_names(self, element: Element, scene: nodes.EntityDef) -> set[str]:
        """Those that a scene has so far, and those written in it and in the scenes it extends."""
        names = {each.name or "" for each in scene.children if isinstance(each, nodes.EntityDef)}
        scenes = [element]
        for each in scenes:
            names.update(e.get("name") for e in each.walk() if e.tag in ("entity", "spawn"))
            bases = map(self.top_level["scene"].get, each.get("extends").replace(",", " ").split())
            scenes += [base for base in bases if base and base not in scenes]
        return names

    def add_to_scene(self, addition: Element, scene: nodes.EntityDef, scope: Scope) -> None:
        """An expansion's `<scene>` has defaults for the settings, and new values for variables."""
        addition = replace(addition, attributes=addition.attributes | {"name": scene.name or ""})
        for name, value in self.values(addition, self.elements["scene"], scope).items():
            if name in self.registry.scene_fields and name not in self.game_def.game.values:
                scene.defaults[name] = value
        added = nodes.EntityDef("scene", scene.key, addition.origin)
        for child in self.children(addition, ["var"]):
            self.member(child, added, scope)
        for name, variable in added.variables.items():
            if written := scene.variables.get(name):
                scene.variables[name] = replace(variable, type=None, first=written.first or written)
        scene.variables = added.variables | scene.variables

    def run_in_place(
        self, action: Element, scene: nodes.EntityDef, scope: Scope
    ) -> nodes.RepeatDef:
        """Runs an expansion with computed attributes as an action, while the scene is being built.

        It is held as an empty `<repeat>` with a rule, to keep its place among the scene's entities.
        """
        rule_owner = nodes.EntityDef("scene", scene.key, scene.origin)
        self.rule(Element("on", {"event": "start"}, action.origin, [action]), rule_owner, scope)
        return nodes.RepeatDef(Value("1", action.origin, scope), None, [], rule_owner.rules[0])

    def expanded(self, element: Element, entity_names: set[str]) -> list[Element]:
        """The elements that an expansion such as `<level>` stands for."""
        spec = self.registry[Role.EXPANSION][element.tag]
        loader = Loader(
            element.origin,
            self.report,
            self.top_level,
            lambda: self.resolved_templates,
            self.registry,
            entity_names,
            self.generated_declaration,
        )
        members = expand(spec, self.leaf(element, spec, Scope()), loader, self.registry)
        holder = Element("scene", {}, element.origin, members)
        return self.children(holder, [*SCENE_MEMBER_TAGS, "scene"])

    @cached_property
    def resolved_templates(self) -> dict[str, Template]:
        """For expansions, which run before the templates that follow their scene are parsed."""
        scratch = _ParserWithoutRules(self.root, self.registry, Report())
        templates, resolved = scratch.game_def.templates, {}
        with suppress(GameError):  # the main parse reports every mistake
            for child in self.root.children:
                if child.tag == "template":
                    template = scratch.entity(child, "", Scope(has_self=True))
                    templates.setdefault(child.get("name"), template)
            resolver = Resolver(scratch.game_def, scratch.report)
            for name in self.top_level["template"]:
                resolved[name] = Template.of(resolver.resolve(templates[name]))
        return resolved

    def test(self, element: Element) -> nodes.TestDef:
        values = self.values(element, self.elements["test"], Scope())
        actions, _ = self.block(element, self.unique_key("test"), Scope())
        name = element.attributes.get("name", "")
        return nodes.TestDef(name, element.origin, values.get("scene"), actions)

    def entity(self, element: Element, key_prefix: str, scope: Scope) -> nodes.EntityDef:
        tag: Any = element.tag
        spec = self.elements[tag]
        values = self.values(element, spec, scope, ["if"] if tag == "spawn" else [])
        # A template's name is used only as a selector, so fewer names are reserved.
        taken = ("self", "other", "parent") if tag == "template" else GLOBAL_NAMES
        name = self.name(values, spec, "name", taken)
        node = nodes.EntityDef(
            tag, self.unique_key(f"{key_prefix}{tag}:{name or ''}"), element.origin, name
        )
        node.extends, node.tags = values.get("extends"), values.get("tags")
        node.remove = self.is_removal(element, values, "name")
        node.values = {key: value for key, value in values.items() if key in self.attributes}
        for child in self.children(element, [*SCENE_MEMBER_TAGS, "state", *self.components]):
            self.member(child, node, scope)
        self.check_siblings(node)
        return node

    def member(self, element: Element, owner: nodes.EntityDef, scope: Scope) -> None:
        """Parses one child of the game, a scene or an entity into its owner."""
        match element.tag:
            case "var":
                is_entity = owner.tag not in ("game", "scene")
                taken: Collection[str] = [*READ_ONLY, *self.attributes] if is_entity else ()
                if owner.tag == "scene":
                    settings, may_hide = self.registry.scene_fields, core_settings()
                    taken = [name for name in settings if settings[name] is not may_hide.get(name)]
                self.variable(element, owner.variables, scope, taken, not is_entity)
            case "on":
                self.rule(element, owner, scope.of_spawned or scope)
            case "state":
                self.state(element, owner, scope.of_spawned or scope)
            case "entity" | "repeat":
                owner.children += self.child(element, owner.key, scope)
            case tag:
                component = self.component(element, scope)
                if component.spec.options["holds"]:
                    self.component_children(element, component.spec, owner, scope)
                else:
                    component.child_elements = self.child_elements(element, component.spec)
                if earlier := owner.components.get(tag):
                    self.report.add(
                        element.origin,
                        f"This entity already has a <{tag}>, on line {earlier.origin.line}. "
                        "For another, give it a child <entity>.",
                    )
                owner.components.setdefault(tag, component)

    def state(self, element: Element, owner: nodes.EntityDef, scope: Scope) -> None:
        values = self.values(element, self.elements["state"], scope)
        name = self.literal(values, self.elements["state"], "name")
        if name:
            first = nodes.VariableDef("state", element.origin, values["name"], ValueType.TEXT)
            first.remove = self.is_removal(element, values, "name")
            self.declare(owner.states, name, first, "state")
        for child in self.children(element, ["on"]):
            self.rule(child, owner, scope, name)

    def component_children(
        self, element: Element, spec: Spec, owner: nodes.EntityDef, scope: Scope
    ) -> None:
        """Makes entities written inside a component into children of the component's entity.

        Each gets the component that the spec's `holds` names, as those in a `<mask>` get `<matte>`.
        """
        added_tag = spec.options["holds"]

        def with_added_tag(child: Element) -> Element:
            if child.tag == "repeat":
                return replace(child, children=list(map(with_added_tag, child.children)))
            if "remove" in child.attributes or any(
                each.tag == added_tag for each in child.children
            ):
                return child
            return replace(child, children=[*child.children, Element(added_tag, {}, child.origin)])

        for child in self.children(element, CHILD_TAGS):
            self.member(with_added_tag(child), owner, scope)

    def child(
        self, element: Element, key: str, scope: Scope
    ) -> list[nodes.EntityDef | nodes.RepeatDef]:
        if element.tag == "entity":
            return [self.entity(element, f"{key}/", scope.of_child)]
        spec = self.elements["repeat"]
        values = self.values(element, spec, scope)
        local = self.name(values, spec, "as", GLOBAL_NAMES)
        inner = scope.with_local(local, ValueType.NUMBER)
        if inner.of_spawned:
            inner = replace(inner, of_spawned=inner.of_spawned.with_local(local, ValueType.NUMBER))
        children = []
        for content in self.children(element, CHILD_TAGS):
            children += self.child(content, key, inner)
            if name := content.attributes.get("name"):
                message = f"Repeated entities cannot share the name '{name}'. Give them tags."
                self.report.add(content.origin, message)
        return [nodes.RepeatDef(values["count"], local, children)] if "count" in values else []

    def rule(
        self, element: Element, owner: nodes.EntityDef, outer: Scope, state: str | None = None
    ) -> None:
        spec = self.elements["on"]
        has_when = "when" in element.attributes
        event = element.attributes.get("event", "tick" * has_when).strip()
        scope = replace(outer, event=event, other=element.attributes.get("with", "").strip())
        values = self.values(element, spec, scope)
        rule_id, remove = self.literal(values, spec, "id"), self.is_removal(element, values, "id")
        key = self.unique_key(f"{owner.key}/{state or 'on'}:{rule_id or event}")
        order = len(self.game_def.rules)
        rule = nodes.RuleDef(key, order, element.origin, event, values, scope, rule_id, remove)
        rule.state = state
        if rule_id and any(earlier.id == rule_id for earlier in owner.rules):
            self.report.add(element.origin, f"Another rule here has the id '{rule_id}'.")
        if not remove:
            if ("event" in values) == has_when:
                advice = "takes 'event' or 'when', not both" if has_when else "needs 'event'"
                self.report.add(element.origin, f"<on> {advice}.")
                return
            if not (has_when or self.literal(values, spec, "event")):
                return
            self.game_def.rules.append(rule)
            rule.actions, _ = self.block(element, key, scope)
        owner.rules.append(rule)

    def check_siblings(self, owner: nodes.EntityDef) -> None:
        seen: dict[str, nodes.EntityDef] = {}
        for child in owner.children:
            if isinstance(child, nodes.EntityDef):
                self.declare(seen, child.name, child, "entity")

    @cached_property
    def _action_tags(self) -> Collection[str]:
        return dict.fromkeys([*self.actions, *self.routines.names])

    def placement_hint(self, tag: str) -> str:
        hint = " A call of a routine goes inside an <on>, a <routine> or a <test>."
        return super().placement_hint(tag) or hint * (tag in self.routines.names)

    def block(
        self, element: Element, key: str, scope: Scope
    ) -> tuple[list[nodes.ActionDef], Scope]:
        """An element's actions, and the scope after them. A local lasts until its rule ends."""
        if self._depth == MAX_DEPTH:
            message = f"Actions and calls can be nested at most {MAX_DEPTH} deep."
            self.report.add(element.origin, message)
            return [], scope
        self._depth += 1
        actions = []
        for written in self.children(element, self._action_tags):
            child = written if written.tag in self.actions else self.routines.as_call(written)
            spec = self.actions[child.tag] if child is written else self.elements["call"]
            if library_of(child.origin):
                spec = self.registry.hidden(Role.ACTION, child.tag) or spec
            self.game_def.action_tags.add(child.tag)
            actions.append(action := nodes.ActionDef(spec, child.origin, {}, scope))
            if spec.role is Role.ACTION:
                action.values = self.leaf(child, spec, scope, ["if"])
            else:
                scope = spec.target.parse(self, child, action, key)
        self._depth -= 1
        return actions, scope


class _ParserWithoutRules(Parser):
    def rule(
        self, element: Element, owner: nodes.EntityDef, outer: Scope, state: str | None = None
    ) -> None:
        pass
