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
from engine.compiler.item_paths import Dotted
from engine.compiler.syntax import as_written
from engine.errors import Invalid, suggest
from engine.schema.field_types import FieldType, Number, WholeNumber
from engine.schema.spec import Role
from engine.schema.values import ValueType
from engine.world.entities import READ_ONLY

if TYPE_CHECKING:
    from engine.compiler.expressions import ExpressionCompiler

_CLOCK = {"time": "r.world.time", "dt": "r.world.dt", "tick": "number(r.game.tick)"}
_FACTS = {  # unless a variable hides them
    "scene.name": (ValueType.TEXT, "r.scene.name"),
    "game.width": (ValueType.NUMBER, "number(r.game.size[0])"),
    "game.height": (ValueType.NUMBER, "number(r.game.size[1])"),
}
_WORDS = {"true": True, "false": False, "none": None}


@dataclass(slots=True)
class Location:
    """Somewhere that holds a value."""

    reading: Term
    holder: str | None = None  # code for what has `get` and `set`; None if it cannot be set
    name: str = ""
    kind: FieldType | None = None
    column: str | None = None  # set for a number or bool of `self`
    whole: Term | None = None  # for an item: what `name` stands for
    path: tuple[Term, ...] = ()  # the indexes and keys that lead from that to it

    @property
    def may_reach_entity(self) -> bool:
        return any(isinstance(step.constant, Dotted) for step in self.path)

    def within(self, step: Term) -> "Location":
        whole, path = self.whole or self.reading, (*self.path, step)
        code, terms = "item({}, {})", [self.reading, step]
        if isinstance(step.constant, Dotted):  # with the step before, it may be a component's field
            code, terms = f"follow({{}}, [{', '.join(['{}'] * len(path))}])", [whole, *path]
        reading = combine(ValueType.ANY, code, *terms, columns=None, fragile=True)
        return replace(self, reading=reading, kind=None, column=None, whole=whole, path=path)


def members_of(definition: Definition) -> set[str]:
    return {*definition.variables, *definition.parts}


class Paths:
    def __init__(self, compiler: "ExpressionCompiler") -> None:
        self.compiler = compiler
        self.catalog = compiler.catalog
        self.scope = compiler.scope
        self.traits = compiler.traits
        self.attributes = self.catalog.registry[Role.COMPONENT]["transform"].fields

    def slot(self, node: ast.expr, of_entity: bool = False) -> Location:
        """`of_entity` settles whether the last dot follows an entity or a table, if in doubt."""
        match node:
            case ast.Name(name):
                slot = self._name(name)
            case ast.Attribute():
                slot = self._attribute(node, of_entity)
            case ast.Subscript(items, index) if not isinstance(index, ast.Slice):
                slot = self.slot(items)
                self.compiler.check_collection(slot.reading, items)
                return slot.within(self.compiler.index(slot.reading, index))
            case _:
                return Location(self.compiler.term(node))
        is_named = isinstance(node, ast.Name) and slot.reading.record
        if (
            slot.reading.type in (ValueType.ENTITY, ValueType.LIST, ValueType.TABLE, ValueType.ANY)
            and not is_named
        ):
            self.traits.reads_others = self.traits.reads_others or as_written(node)
        return slot

    def _name(self, name: str) -> Location:
        if name in _WORDS:
            return Location(self.catalog.linker.constant(_WORDS[name]))
        if name in self.scope.locals:
            return self._local(name)
        if name in _CLOCK:
            self.traits.reads_time = True
            return Location(Term(ValueType.NUMBER, _CLOCK[name]))
        if name == "base":
            return Location(self.compiler.base())
        if name in ("game", "scene", "event"):
            raise Invalid(f"'{name}' needs a name after it, as in {name}.score.")
        self.traits.uses_whole_self |= name == "self" and not self.scope.spawning
        return Location(self.entity(name))

    def _local(self, name: str) -> Location:
        self.traits.locals.add(name)
        held = self.compiler.type_of_local(name)
        code = f"r.get({name!r})"
        term = Term(held, code, code, varies=held in COLUMN_TYPES)
        return Location(term, "r", name, VARIABLE_TYPES[held])

    def entity(self, name: str) -> Term:
        me = "r.spawner" if self.scope.spawning else "r.record"
        if name == "parent" and self.scope.spawns_child:
            return Term(
                ValueType.ENTITY, "r.record.parent.handle", varies=True, record="r.record.parent"
            )
        if name in ("self", "parent"):
            if not self.scope.has_self:
                raise Invalid(f"There is no '{name}' here, in what belongs to a scene or the game.")
            record = me if name == "self" else f"{me}.parent"
            sure = record if name == "self" else f"present({record}, 'parent')"
            varies = not self.scope.spawning
            self.traits.reads_time |= name == "parent"
            return Term(ValueType.ENTITY, f"handle_of({record})", varies=varies, record=sure)
        if name == "other":
            if self.scope.event is None or not self.catalog.has_other(self.scope.event):
                where = f"A '{self.scope.event}' event has" if self.scope.event else "Here there is"
                raise Invalid(f"{where} no 'other'.")
            self.traits.reads_others = name
            candidates = self.catalog.selected.get(self.scope.other or "")
            record = "present(r.other, 'other')"
            return Term(
                ValueType.ENTITY, "handle_of(r.other)", record=record, candidates=candidates
            )
        if name not in self.catalog.named:
            raise Invalid(f"There is no name '{name}'.{self._advice(name)}")
        self.traits.names.add(name)
        found = f"r.world.find({name!r}, {me})"
        return Term(
            ValueType.ENTITY,
            f"handle_of({found})",
            record=f"present({found}, {name!r})",
            candidates=self.catalog.named[name],
        )

    def _advice(self, name: str) -> str:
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
        if name in catalog.selected:
            return f" It is a tag or template: functions take it quoted, as in count('{name}')."
        hint = suggest(name, [*catalog.named, *self.scope.locals, *GLOBAL_NAMES, *_WORDS])
        return hint if "Did you" in hint else f" If it is text, quote it: '{name}'."

    def _attribute(self, node: ast.Attribute, of_entity: bool) -> Location:
        components = components_of(self.catalog.registry)
        owner, dots = node.value, [node]
        match owner:
            case ast.Name("game" | "scene" as shared):
                return self._shared(shared, node.attr)
            case ast.Name("event"):
                return Location(self._carried(node.attr))
            case ast.Attribute(ast.Name("game" | "scene" | "event")):
                pass
            case ast.Attribute(subject, component) as inner if component in components:
                owner, dots = subject, [inner, node]
        is_self = isinstance(owner, ast.Name) and owner.id == "self"
        slot = Location(self.entity("self")) if is_self else self.slot(owner)
        if self._may_meet_table(slot, [dot.attr for dot in dots], of_entity):
            self.traits.uses_whole_self |= is_self
            for dot in dots:
                step = Dotted(dot.attr)
                step.source = as_written(dot.value)
                slot = slot.within(self.catalog.linker.constant(step))
            return slot
        entity = self._subject(slot.reading, as_written(owner))
        if len(dots) == 2:
            return self._field(entity, dots[0].attr, node.attr)
        return self._member(entity, node.attr)

    def _may_meet_table(self, owner: Location, names: list[str], of_entity: bool) -> bool:
        """If not, the names are an entity's, and are checked and typed at load."""
        if owner.reading.type is ValueType.TABLE:
            return True
        if of_entity or owner.reading.type not in (ValueType.ENTITY, ValueType.ANY):
            return False
        if len(names) == 2 and ValueType.TABLE in self.compiler.types_of_variables(names[0]):
            return True  # a variable that hides a component
        is_in_table = owner.whole is not None and owner.whole.type is ValueType.TABLE
        return owner.reading.type is ValueType.ANY and (
            is_in_table or self.catalog.may_be_key(names[0])
        )

    def _subject(self, term: Term, source: str) -> Term:
        if term.type not in (ValueType.ENTITY, ValueType.ANY):
            raise Invalid(f"'{source}' is {term.type.phrase}, which has no fields.")
        if term.record is None:
            self.traits.reads_others = self.traits.reads_others or source
            term.record = f"record_of({term.code}, {source!r})"
        return term

    def _shared(self, owner: str, name: str) -> Location:
        catalog = self.catalog
        holder = f"r.world.{owner}_variables"
        self.traits.shared.add(f"{owner}.{name}")
        settings = catalog.registry.scene_fields if owner == "scene" else {}
        if name in settings:
            kind = settings[name].kind
        else:
            here = catalog.scenes.get(self.scope.scene or "")
            owners = [catalog.game] if owner == "game" else [here] if here else None
            tables = [definition.variables for definition in owners or catalog.scenes.values()]
            if not any(name in table for table in tables):
                if fact := _FACTS.get(f"{owner}.{name}"):
                    return Location(Term(*fact))
                known = [*settings, *(known for table in tables for known in table)]
                hint = suggest(name, known) or " Declare it with <var>."
                raise Invalid(f"The {owner} has no variable '{name}'.{hint}")
            if here and owner == "scene":  # what it says also runs in its heirs
                heirs = (d for d in catalog.scenes.values() if self.scope.scene in d.scenes)
                tables = [heir.variables for heir in heirs] or tables
            types = {self.compiler.type_of_variable(t[name]) for t in tables if name in t}
            kind = VARIABLE_TYPES[_common(types)]
        return Location(
            Term(kind.type, f"{holder}.get({name!r})", fragile=True), holder, name, kind
        )

    def _carried(self, name: str) -> Term:
        event = self.scope.event
        if event is None:
            raise Invalid("There is no 'event' outside a rule.")
        declared = self.catalog.registry[Role.EVENT].get(event)
        fields = declared.fields if declared else {}
        sent = self.catalog.sent.get(event, {})
        types = {self.compiler.type_of_variable(variable) for variable in sent.get(name, [])}
        if name in fields:
            types.add(fields[name].kind.type)
        if not types and event in self.catalog.events:
            hint = suggest(name, [*fields, *sent])
            raise Invalid(f"A '{event}' event carries no '{name}'.{hint}")
        return Term(_common(types), f"carried(r.event, {name!r})", fragile=True)

    def _member(self, subject: Term, name: str) -> Location:
        if name in READ_ONLY:
            term = self._getter(subject, name, READ_ONLY[name])
            self.traits.uses_whole_self |= subject.record == "r.record"
            self.traits.reads_world_pose |= name.startswith("world_")
            if name.startswith("world_") and subject.record == "r.record":
                term.columns = f"r.poses().{name.removeprefix('world_')}"
            return Location(term)
        if name in self.attributes:
            self._need(subject, name)
            return self._stored(subject, name, self.attributes[name].kind, name)
        self._require(subject, name, only_tested=True)
        self._need(subject, name)
        types = self.compiler.types_of_variables(name)
        if name in self.catalog.registry[Role.COMPONENT]:  # alone, it says whether there is one
            held = ValueType.ANY if types else ValueType.BOOL
            return Location(
                self._getter(subject, name, held), subject.record if types else None, name
            )
        held = _common(types)
        key = variable_key(name, held) if subject.record == "r.record" else None
        return self._stored(subject, name, VARIABLE_TYPES[held], key)

    def _field(self, subject: Term, component: str, name: str) -> Location:
        path = f"{component}.{name}"
        self._require(subject, component)
        self._need(subject, path)
        if component in self.catalog.variables:  # which it means depends on the entity
            return self._stored(subject, path, FieldType(), None)
        fields = self.catalog.registry[Role.COMPONENT][component].fields
        if name not in fields:
            raise Invalid(f"<{component}> has no field '{name}'.{suggest(name, fields)}")
        slot = self._stored(subject, path, fields[name].kind, None)
        if not fields[name].is_attribute:  # the engine keeps it
            slot.holder = None
        if subject.record == "r.record" and _is_plain(fields[name].kind):
            slot.column, slot.reading.columns = path, f"r.read({path!r})"
        return slot

    def _stored(self, subject: Term, name: str, kind: FieldType, key: str | None) -> Location:
        """`key` is the column, if the subject is sure to have it."""
        slot = Location(self._getter(subject, name, kind.type), subject.record, name, kind)
        if key and _is_plain(kind):
            code = f"r.columns[{key!r}].cells[{subject.record}.row]"
            if subject.record == "r.record":
                slot.column = key
                slot.reading = Term(kind.type, code, f"r.read({key!r})", varies=True)
            else:
                slot.reading = Term(kind.type, code, varies=subject.varies, fragile=True)
        return slot

    def _getter(self, subject: Term, name: str, held: ValueType) -> Term:
        return Term(held, f"{subject.record}.get({name!r})", varies=subject.varies, fragile=True)

    def _need(self, subject: Term, name: str) -> None:
        if subject.record == "r.record":
            self.traits.needs.setdefault(name, self.compiler.origin)
        elif subject.record == "r.spawner":
            self.traits.spawner_needs.setdefault(name, self.compiler.origin)

    def _require(self, subject: Term, name: str, only_tested: bool = False) -> None:
        """Refuses a name that no entity, or none that the subject may be, has."""
        catalog = self.catalog
        candidates = subject.candidates
        if name in catalog.registry[Role.COMPONENT] and (only_tested or catalog.may_gain(name)):
            return
        if candidates and not any(d.incomplete for d in candidates):
            if any(name in d.variables or name in d.parts for d in candidates):
                return
            known = set().union(*map(members_of, candidates))
            who = f"'{candidates[0].label}' has no"
        else:
            known, who = {*catalog.variables, *components_of(catalog.registry)}, "No entity has a"
            if name in known:
                return
        hint = suggest(name, [*known, *self.attributes, *READ_ONLY])
        if subject.type is ValueType.ANY:
            hint = suggest(name, [*known, *self.attributes, *catalog.document.table_keys])
            hint = hint or f" For a table's key, write ['{name}']."
        if name in ("speed", "velocity"):
            hint = " It moves by 'vx' and 'vy', and hypot() of those is its speed."
        raise Invalid(f"{who} variable or component '{name}'.{hint or ' Declare it with <var>.'}")


def _is_plain(kind: FieldType) -> bool:
    """Whether its cells hold just what expressions see."""
    return kind.type is ValueType.BOOL or (
        isinstance(kind, Number) and not isinstance(kind, WholeNumber)
    )


def _common(types: Iterable[ValueType]) -> ValueType:
    distinct = set(types)
    return distinct.pop() if len(distinct) == 1 else ValueType.ANY
