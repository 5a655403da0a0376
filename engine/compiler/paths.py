"""Compiles names and dotted paths: `ball`, `self.hp`, `other.shape.fill`, `game.score`."""

import ast
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from engine.compiler.catalog import VARIABLE_TYPES, variable_key
from engine.compiler.codegen import COLUMN_TYPES, Term, combine
from engine.compiler.element_reader import components_of
from engine.compiler.elements import GLOBAL_NAMES
from engine.compiler.inheritance import Definition
from engine.compiler.item_paths import DotStep
from engine.compiler.syntax import as_written
from engine.errors import Invalid, suggest
from engine.schema.field_types import FieldType, Number, WholeNumber
from engine.schema.spec import Role
from engine.schema.values import ValueType
from engine.world.entities import READ_ONLY

if TYPE_CHECKING:
    from engine.compiler.expressions import ExpressionCompiler

_CLOCK = {"time": "r.world.time", "dt": "r.world.dt", "tick": "number(r.game.tick)"}
_BUILT_IN_VARIABLES = {  # unless a variable hides them
    "scene.name": (ValueType.TEXT, "r.scene.name"),
    "game.width": (ValueType.NUMBER, "number(r.game.size[0])"),
    "game.height": (ValueType.NUMBER, "number(r.game.size[1])"),
}
_KEYWORD_VALUES = {"true": True, "false": False, "none": None}


@dataclass(slots=True)
class Location:
    """What a path refers to: how to read it and, if it can be set, where to write."""

    read: Term
    holder_code: str | None = None  # code for its `Holder`; None if it is read-only
    name: str = ""
    field_type: FieldType | None = None
    column: str | None = None  # the column key, for a number or bool of `self`
    own_key: str | None = None  # the column key, for a value of `self` of any type
    root: Term | None = None  # for an item of a list or table: the value of `name`
    path: tuple[Term, ...] = ()  # the indices and keys from `root` to the item
    file_keys: set[str] | None = None  # for a variable from a file, or an item of one: its keys

    @property
    def may_reach_entity(self) -> bool:
        return any(isinstance(step.constant, DotStep) for step in self.path)

    def item(self, step: Term) -> "Location":
        key = step.constant
        if self.file_keys and isinstance(key, str) and key not in self.file_keys:
            hint = suggest(key, self.file_keys)
            raise Invalid(f"The file of '{self.name}' has no column or key '{key}'.{hint}")
        root, path = self.root or self.read, (*self.path, step)
        code, terms = "item({}, {})", [self.read, step]
        # The last two steps may be `component.field`, so follow the whole path at once.
        if isinstance(step.constant, DotStep):
            code, terms = f"follow({{}}, [{', '.join(['{}'] * len(path))}])", [root, *path]
        read = combine(ValueType.ANY, code, *terms, columns=None, has_effects=True)
        if isinstance(step.constant, DotStep) and self.read.columns:
            read.columns, read.varies = f"r.dot({self.read.columns}, {step.code})", True
        return replace(self, read=read, field_type=None, column=None, root=root, path=path)


def members_of(definition: Definition) -> set[str]:
    return {*definition.variables, *definition.components}


class Paths:
    """The part of `ExpressionCompiler` that resolves names."""

    def __init__(self, compiler: "ExpressionCompiler") -> None:
        self.compiler = compiler
        self.catalog = compiler.catalog
        self.scope = compiler.scope
        self.traits = compiler.traits
        self.attributes = self.catalog.registry[Role.COMPONENT]["transform"].fields

    def location(self, node: ast.expr, of_entity: bool = False) -> Location:
        """`of_entity` says that what precedes the last dot is an entity, and never a table."""
        match node:
            case ast.Name(name):
                location = self._name(name)
            case ast.Attribute():
                location = self._attribute(node, of_entity)
            case ast.Subscript(items, index) if not isinstance(index, ast.Slice):
                location = self.location(items)
                self.compiler.check_collection(location.read, items)
                return location.item(self.compiler.index(location.read, index))
            case _:
                return Location(self.compiler.term(node))
        is_named_entity = isinstance(node, ast.Name) and location.read.record
        may_hold_entity = location.read.type not in (*COLUMN_TYPES, ValueType.TEXT)
        if may_hold_entity and not is_named_entity:
            self.traits.reads_others = self.traits.reads_others or as_written(node)
        return location

    def _name(self, name: str) -> Location:
        if name in _KEYWORD_VALUES:
            return Location(self.catalog.linker.constant(_KEYWORD_VALUES[name]))
        if name in self.scope.locals:
            return self._local(name)
        if name in _CLOCK:
            self.traits.reads_unlisted = True
            return Location(Term(ValueType.NUMBER, _CLOCK[name]))
        if name == "base":
            return Location(self.compiler.base())
        if name in ("game", "scene", "event"):
            raise Invalid(f"'{name}' needs a name after it, as in {name}.score.")
        self.traits.uses_whole_self |= name == "self" and not self.scope.spawning
        return Location(self.entity(name))

    def _local(self, name: str) -> Location:
        self.traits.locals.add(name)
        value_type = self.compiler.type_of_local(name)
        code = f"r.get({name!r})"
        term = Term(value_type, code, code, varies=True)
        return Location(term, "r", name, VARIABLE_TYPES[value_type])

    def entity(self, name: str) -> Term:
        self_code = "r.spawner" if self.scope.spawning else "r.record"
        if name == "parent" and self.scope.spawns_child:
            record = "r.record.parent"
            return Term(ValueType.ENTITY, f"{record}.handle", varies=True, record=record)
        if name in ("self", "parent"):
            if not self.scope.has_self:
                raise Invalid(f"There is no '{name}' here, in what belongs to a scene or the game.")
            record = self_code if name == "self" else f"{self_code}.parent"
            checked = record if name == "self" else f"require_record({record}, 'parent')"
            self.traits.uses_self |= not self.scope.spawning
            self.traits.uses_spawner |= self.scope.spawning
            self.traits.reads_parent |= name == "parent"
            on_columns = (
                ("r.entities(r.index)", "r.index")
                if name == "self"
                else ("r.parents()", "r.parent_rows()")
            )
            return self._entity_term(record, checked, *on_columns)
        if name == "other":
            if self.scope.event is None or not self.catalog.has_other(self.scope.event):
                where = f"A '{self.scope.event}' event has" if self.scope.event else "Here there is"
                raise Invalid(f"{where} no 'other'.")
            self.traits.reads_others, self.traits.reads_event = name, True
            candidates = self.catalog.by_selector.get(self.scope.other or "")
            checked, columns = "require_record(r.other, 'other')", "r.watched(handle_of(r.other))"
            return replace(self._entity_term("r.other", checked, columns), candidates=candidates)
        if name not in self.catalog.by_name:
            raise Invalid(f"There is no name '{name}'.{self._hint(name)}")
        self.traits.entity_names.add(name)
        found = f"r.world.find({name!r}, {self_code})"
        term = self._entity_term(found, f"require_record({found}, {name!r})", f"r.find({name!r})")
        term.candidates = self.catalog.by_name[name]
        return term

    def _entity_term(self, record: str, checked: str, columns: str, rows: str = "") -> Term:
        """`record` is code that may give None, and `checked` is code that raises instead.

        In a `<spawn>` the entity is the same for every copy, so the term does not vary.
        """
        term = Term(ValueType.ENTITY, f"handle_of({record})", record=checked)
        if not self.scope.spawning:
            term.varies, term.columns, term.rows = True, columns, rows or f"r.rows_of({columns})"
        return term

    def _hint(self, name: str) -> str:
        catalog = self.catalog
        owners = {
            "game": name in catalog.game.variables,
            "scene": any(name in scene.variables for scene in catalog.scenes.values()),
            "self": name in catalog.variables or name in self.attributes,
        }
        if owner := next((owner for owner, has in owners.items() if has), None):
            return f" Did you mean '{owner}.{name}'?"
        if name in catalog.registry[Role.FUNCTION]:
            return f" It is a function: write {name}()."
        if name == "pointer":
            return " For where it is, write mouse()."
        if name in catalog.by_selector:
            return f" It is a tag or template: functions take it quoted, as in count('{name}')."
        hint = suggest(
            name, [*catalog.by_name, *self.scope.locals, *GLOBAL_NAMES, *_KEYWORD_VALUES]
        )
        return hint if "Did you" in hint else f" If it is text, quote it: '{name}'."

    def _attribute(self, node: ast.Attribute, of_entity: bool) -> Location:
        components = components_of(self.catalog.registry)
        owner, dots = node.value, [node]
        match owner:
            case ast.Name("game" | "scene" as owner_name):
                return self._global_variable(owner_name, node.attr)
            case ast.Name("event"):
                return Location(self._event_field(node.attr))
            case ast.Attribute(ast.Name("game" | "scene" | "event")):
                pass
            case ast.Attribute(subject, component) as inner if component in components:
                owner, dots = subject, [inner, node]
        is_self = isinstance(owner, ast.Name) and owner.id == "self"
        location = Location(self.entity("self")) if is_self else self.location(owner)
        if self._may_be_table(location, [dot.attr for dot in dots], of_entity):
            self.traits.uses_whole_self |= is_self
            for dot in dots:
                self.traits.other_names.add(dot.attr)
                step = DotStep(dot.attr)
                step.source = as_written(dot.value)
                location = location.item(self.catalog.linker.constant(step))
            return location
        entity = self._subject(location.read, as_written(owner))
        if len(dots) == 2:
            return self._field(entity, dots[0].attr, node.attr)
        return self._member(entity, node.attr)

    def _may_be_table(self, owner: Location, names: list[str], of_entity: bool) -> bool:
        """Whether `owner.name` may be a table lookup. If not, the name is checked at load."""
        if owner.read.type is ValueType.TABLE or (owner.file_keys and owner.root):
            return True
        if of_entity or owner.read.type not in (ValueType.ENTITY, ValueType.ANY):
            return False
        if len(names) == 2 and ValueType.TABLE in self.compiler.types_of_variables(names[0]):
            return True  # a table variable with the name of a component
        is_in_table = owner.root is not None and owner.root.type is ValueType.TABLE
        return owner.read.type is ValueType.ANY and (
            is_in_table or self.catalog.may_be_key(names[0])
        )

    def _subject(self, term: Term, source: str) -> Term:
        """Checks that a term may be an entity, and gives it the code for its record."""
        if term.type not in (ValueType.ENTITY, ValueType.ANY):
            raise Invalid(f"'{source}' is {term.type.phrase}, which has no fields.")
        if term.record is None:
            self.traits.reads_others = self.traits.reads_others or source
            term.record = f"record_of({term.code}, {source!r})"
            term.rows = term.columns and f"r.rows_of({term.columns})"
        return term

    def _global_variable(self, owner: str, name: str) -> Location:
        catalog = self.catalog
        holder = f"r.world.{owner}_variables"
        self.traits.global_variables.add(f"{owner}.{name}")
        settings = catalog.scene_fields if owner == "scene" else {}
        file_keys = None
        if name in settings:
            field_type = settings[name].field_type
            catalog.used.add(name)
        else:
            current_scene = catalog.scenes.get(self.scope.scene or "")
            scenes = [current_scene] if current_scene else catalog.scenes.values()
            tables = [d.variables for d in ([catalog.game] if owner == "game" else scenes)]
            if not any(name in table for table in tables):
                if built_in := _BUILT_IN_VARIABLES.get(f"{owner}.{name}"):
                    return Location(Term(*built_in))
                known = [*settings, *(known for table in tables for known in table)]
                hint = suggest(name, known) or " Declare it with <var>."
                raise Invalid(f"The {owner} has no variable '{name}'.{hint}")
            if current_scene and owner == "scene":  # this scene's rules also run in derived scenes
                derived = (d for d in catalog.scenes.values() if self.scope.scene in d.scenes)
                tables = [each.variables for each in derived] or tables
            types = {self.compiler.type_of_variable(t[name]) for t in tables if name in t}
            field_type = VARIABLE_TYPES[common_type(types)]
            files = [table[name].data for table in tables if name in table]
            if all(files):
                file_keys = set[str]().union(*(file.keys for file in files if file))
        columns = _watched(f"r.variable({owner!r}, {name!r})", field_type.type)
        read = Term(field_type.type, f"{holder}.get({name!r})", columns, True, has_effects=True)
        return Location(read, holder, name, field_type, file_keys=file_keys)

    def _event_field(self, name: str) -> Term:
        event = self.scope.event
        if event is None:
            raise Invalid("There is no 'event' outside a rule.")
        self.traits.reads_event = True
        declared = self.catalog.registry[Role.EVENT].get(event)
        fields = declared.fields if declared else {}
        sent = self.catalog.emitted.get(event, {})
        types = {self.compiler.type_of_variable(variable) for variable in sent.get(name, [])}
        if name in fields:
            types.add(fields[name].field_type.type)
        if not types and event in self.catalog.events:
            hint = suggest(name, [*fields, *sent])
            raise Invalid(f"A '{event}' event carries no '{name}'.{hint}")
        code, value_type = f"event_field(r.event, {name!r})", common_type(types)
        return Term(value_type, code, _watched(code, value_type), True, has_effects=True)

    def _member(self, subject: Term, name: str) -> Location:
        """`entity.name`: a built-in property, an attribute, a variable or a component test."""
        if name in READ_ONLY:
            term = self._getter(subject, name, READ_ONLY[name])
            self.traits.uses_whole_self |= subject.record == "r.record"
            self.traits.reads_world_pose |= name.startswith("world_")
            self.traits.reads_unlisted |= name in ("parent", "children")
            if name.startswith("world_") and subject.record == "r.record":
                term.columns = f"r.poses().{name.removeprefix('world_')}"
            return Location(term)
        if name in self.attributes:
            self._track_use(subject, name)
            return self._stored(subject, name, self.attributes[name].field_type, name)
        self._check_exists(subject, name, only_tested=True)
        self._track_use(subject, name)
        types = self.compiler.types_of_variables(name)
        if name in self.catalog.registry[Role.COMPONENT]:  # a bare component name is a bool
            value_type = ValueType.ANY if types else ValueType.BOOL
            return Location(
                self._getter(subject, name, value_type), subject.record if types else None, name
            )
        value_type = common_type(types)
        key = variable_key(name, value_type) if subject.record == "r.record" else None
        location = self._stored(subject, name, VARIABLE_TYPES[value_type], key)
        if key and len(types) == 1:
            location.read.columns = _watched(f"r.read({key!r})", value_type)
        return location

    def _field(self, subject: Term, component: str, name: str) -> Location:
        """`entity.component.name`."""
        path = f"{component}.{name}"
        self._check_exists(subject, component)
        self._track_use(subject, path)
        # A variable on some entities, a component on others.
        if component in self.catalog.variables:
            location = self._stored(subject, path, FieldType(), None)
            if location.read.varies:
                location.read.columns = None
                location.read.blocker = f"'{component}' is both a variable and a component"
            return location
        fields = self.catalog.registry[Role.COMPONENT][component].fields
        if name not in fields:
            raise Invalid(f"<{component}> has no field '{name}'.{suggest(name, fields)}")
        location = self._stored(subject, path, fields[name].field_type, None)
        if not fields[name].is_attribute:  # only the engine sets it
            location.holder_code = None
        if subject.record == "r.record":
            location.own_key = path
        if subject.record == "r.record" and _is_float_or_bool(fields[name].field_type):
            location.column, location.read.columns = path, f"r.read({path!r})"
        return location

    def _stored(self, subject: Term, name: str, field_type: FieldType, key: str | None) -> Location:
        """`key` is the column key, if the subject is certain to have that column."""
        location = Location(
            self._getter(subject, name, field_type.type), subject.record, name, field_type
        )
        if key and _is_float_or_bool(field_type):
            location.read.code = f"r.columns[{key!r}].cells[{subject.record}.row]"
        if key and subject.record == "r.record":
            location.own_key = key
            if _is_float_or_bool(field_type):
                location.column, location.read.has_effects = key, False
                location.read.columns = f"r.read({key!r})"
        return location

    def _getter(self, subject: Term, name: str, value_type: ValueType) -> Term:
        columns = subject.rows and f"r.field({subject.rows}, {name!r})"
        if subject.record == "r.record":
            columns = f"r.own({name!r})"
        code, varies = f"{subject.record}.get({name!r})", subject.varies
        return Term(value_type, code, columns, varies, has_effects=True, blocker=subject.blocker)

    def _track_use(self, subject: Term, name: str) -> None:
        if subject.record == "r.record":
            self.traits.self_names.setdefault(name, self.compiler.origin)
        elif subject.record == "r.spawner":
            self.traits.spawner_names.setdefault(name, self.compiler.origin)
        else:
            self.traits.other_names.add(name)

    def _check_exists(self, subject: Term, name: str, only_tested: bool = False) -> None:
        """Rejects a name unless some entity that the subject could be has it."""
        catalog = self.catalog
        candidates = subject.candidates
        if name in catalog.registry[Role.COMPONENT] and (only_tested or catalog.may_gain(name)):
            return
        if candidates and not any(d.incomplete for d in candidates):
            if any(name in d.variables or name in d.components for d in candidates):
                return
            known = set().union(*map(members_of, candidates))
            who = f"'{candidates[0].label}' has no"
        else:
            known, who = {*catalog.variables, *components_of(catalog.registry)}, "No entity has a"
            if name in known:
                return
        hint = suggest(name, [*known, *self.attributes, *READ_ONLY])
        if subject.type is ValueType.ANY:
            hint = suggest(name, [*known, *self.attributes, *catalog.game_def.table_keys])
            hint = hint or f" For a table's key, write ['{name}']."
        if name in ("speed", "velocity"):
            hint = " It moves by 'vx' and 'vy', and hypot() of those is its speed."
        raise Invalid(f"{who} variable or component '{name}'.{hint or ' Declare it with <var>.'}")


def _watched(columns: str, value_type: ValueType) -> str:
    """Makes a batch note the entities in a value, since destroying one makes it false."""
    return columns if value_type in (*COLUMN_TYPES, ValueType.TEXT) else f"r.watched({columns})"


def _is_float_or_bool(field_type: FieldType) -> bool:
    """Such a field's stored form is what expressions use, so its cells can be read directly."""
    return field_type.type is ValueType.BOOL or (
        isinstance(field_type, Number) and not isinstance(field_type, WholeNumber)
    )


def common_type(types: Iterable[ValueType]) -> ValueType:
    distinct = set(types)
    return distinct.pop() if len(distinct) == 1 else ValueType.ANY
