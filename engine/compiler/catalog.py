"""The symbol table: every name that a game declares, and what it stands for."""

from collections import defaultdict
from collections.abc import Collection, Mapping

from engine.compiler.codegen import Linker
from engine.compiler.elements import CoreSceneSettings
from engine.compiler.inheritance import Definition, Resolver
from engine.compiler.languages import has_languages
from engine.compiler.message_templates import SourceMessages
from engine.compiler.nodes import EntityDef, GameDef, Value, VariableDef
from engine.errors import Origin, Report, Source
from engine.schema import field_types, messages
from engine.schema.field_types import SELECTOR, FieldType, ValueContext
from engine.schema.spec import FieldSpec, Role, spec_of
from engine.schema.values import ValueType

VARIABLE_TYPES: dict[ValueType, FieldType] = {
    ValueType.NUMBER: field_types.Number(-1e300, 1e300),
    ValueType.BOOL: field_types.BoolType(),
    ValueType.TEXT: field_types.TextType(),
    ValueType.LIST: field_types.ListType(),
    ValueType.TABLE: field_types.TableType(),
    ValueType.ENTITY: field_types.EntityType(),
    ValueType.ANY: FieldType(),
}


def variable_key(name: str, value_type: ValueType) -> str:
    """A variable's column key. It has the type, since templates may use one name differently."""
    return f"{name}:{value_type}"


# The key of the column that holds the variable `state`.
STATE = variable_key("state", ValueType.TEXT)


def core_settings() -> Mapping[str, FieldSpec]:
    spec = spec_of(CoreSceneSettings)
    assert spec
    return spec.fields


class Catalog:
    def __init__(self, game_def: GameDef, report: Report, linker: Linker) -> None:
        self.game_def = game_def
        self.registry = game_def.registry
        self.report = report
        self.linker = linker
        self._value_contexts: dict[Source, ValueContext] = {}
        self.messages = SourceMessages()  # filled as expressions are compiled
        self.shown = None
        if has_languages(game_def):
            from engine.compiler.shown_text import ShownText

            self.shown = ShownText(game_def)
        self.resolver = Resolver(game_def, report)
        resolve = self.resolver.resolve
        self.game = resolve(game_def.game)
        self.templates = {name: resolve(node) for name, node in game_def.templates.items()}
        self.scenes = {name: resolve(scene) for name, scene in game_def.scenes.items()}
        # The scene settings, less the core's that the game has its own use for.
        self.scene_fields, self.core_settings = self.registry.scene_fields, set[str]()
        for name, field in core_settings().items():
            if self.scene_fields[name] is not field:
                continue
            if not any(name in scene.variables for scene in self.scenes.values()):
                self.core_settings.add(name)
                continue
            del self.scene_fields[name]
            for value in {s.values[name] for s in self.scenes.values() if name in s.values}:
                report.add(value.origin, f"A scene's <var> hides '{name}'. Rename that variable.")
        self.spawns: dict[EntityDef, Definition] = {node: resolve(node) for node in game_def.spawns}

        roots = [*self.templates.values(), *self.spawns.values(), *self.scenes.values()]
        self.entities = [d for root in roots for d in root.subtree() if d.node.tag != "scene"]
        # The names of the components, actions, functions and scene settings that the files use.
        # Expressions add to it as they are compiled.
        self.used = {*game_def.action_tags, *game_def.added_components}
        for definition in (self.game, *self.scenes.values(), *self.entities):
            self.used.update(definition.components)
        for scene in self.scenes.values():
            self.used.update(scene.values)
        self.by_name: dict[str, list[Definition]] = defaultdict(list)
        self.by_selector: dict[str, list[Definition]] = defaultdict(list)
        self.variables: dict[str, set[VariableDef]] = defaultdict(set)
        for definition in self.entities:
            if definition.name:
                self.by_name[definition.name].append(definition)
            for selector in definition.selectors:
                self.by_selector[selector].append(definition)
            for name, variable in definition.variables.items():
                self.variables[name].add(variable.first or variable)
        self.variable_types: dict[VariableDef, ValueType] = {}
        self.value_types: dict[Value, ValueType] = {}  # the type of each `<let>`'s value
        self.types_by_name: dict[str, set[ValueType]] = {}

        # By event and field: the `<var>`s with which `<emit>`s send it.
        self.emitted: dict[str, dict[str, list[VariableDef]]] = defaultdict(dict)
        for emit in game_def.emits:
            if event := emit.values.get("event"):
                self.registry.leave_event_to_game(event.text.strip())
                payload = self.emitted[event.text.strip()]
                for name, variable in emit.variables.items():
                    payload.setdefault(name, []).append(variable)

        self.names: dict[str, Collection[str]] = {**game_def.declarations}
        self.names["layer"] = {"main", "hud", *game_def.declarations["layer"]}
        states = dict.fromkeys(name for definition in self.entities for name in definition.states)
        self.states = self.names["state"] = {name: at for at, name in enumerate(states, 1)}
        self.names["rule"] = {rule.id for rule in game_def.rules if rule.id}
        self.names["scene"] = self.scenes
        self.names["template"] = self.templates
        self.names[SELECTOR] = self._selectors = set(self.by_selector)

    @property
    def events(self) -> set[str]:
        return {*self.registry[Role.EVENT], *self.emitted}

    def has_other(self, event: str) -> bool:
        spec = self.registry[Role.EVENT].get(event)
        return spec is None or bool(spec.options["has_other"])

    def is_broadcast(self, event: str) -> bool:
        spec = self.registry[Role.EVENT].get(event)
        return spec is None or bool(spec.options["is_broadcast"])

    def may_gain(self, component: str) -> bool:
        """Whether a component can be added at run time. A plugin could add any."""
        return self.registry.has_plugins or component in self.game_def.added_components

    def is_shown(self, origin: Origin | None) -> bool:
        """Whether the game has languages, and players may see the attribute at this place."""
        return self.shown is not None and origin in self.shown.origins

    def message(self, text: str, origin: Origin | None, reads_tags: bool) -> str:
        """Makes a literal translatable."""
        self.messages.add_text(message := messages.literal(text, reads_tags=reads_tags), origin)
        return message

    def may_be_key(self, name: str) -> bool:
        """Whether some table may have this key. A plugin could make any."""
        return self.registry.has_plugins or name in self.game_def.table_keys

    def value_context(self, origin: Origin | None) -> ValueContext:
        source = (origin or self.game.node.origin).source
        if source not in self._value_contexts:
            self._value_contexts[source] = ValueContext(source.folder, self.names)
        return self._value_contexts[source]

    def add_selectors(self, name: str | None, tags: list[str]) -> None:
        """Declares the name and tags of an entity that Python spawns."""
        self._selectors.update(filter(None, [name, *tags]))
        if name:
            self.by_name[name].append(Definition(self.game.node, name, incomplete=True))
