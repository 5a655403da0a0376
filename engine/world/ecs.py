"""A game's esper world. This is the only module that touches esper's own tables.

esper has no hooks, so the engine would miss a plugin's `create_entity` or `add_component`. To see
them, esper's set of entities for each declared component is replaced by one that logs its changes.
"""

import atexit
import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, ClassVar, TypeVar

import esper

from engine.errors import Invalid

_world_numbers = itertools.count(1)
T = TypeVar("T")


class _JournaledSet(set[int]):
    """Logs each entity that is added or discarded."""

    def __init__(self, journal: dict[int, None]) -> None:
        super().__init__()
        self.journal = journal

    def add(self, entity: int) -> None:
        super().add(entity)
        self.journal[entity] = None

    def discard(self, entity: Any) -> None:
        super().discard(entity)
        self.journal[entity] = None

    def __bool__(self) -> bool:
        return True  # esper would replace an empty set with a plain one


class _LazyComponents(dict[int, dict[type, Any]]):
    """esper's table of each entity's components. Entries are built on first use."""

    def __init__(self, make: Callable[[int], dict[type, Any]]) -> None:
        self._make = make
        self.lazy_ids: set[int] = set()

    def __missing__(self, entity: int) -> dict[type, Any]:
        self.lazy_ids.remove(entity)
        table = self[entity] = self._make(entity)
        return table

    def get(self, entity: int, default: Any = None) -> Any:
        return self[entity] if entity in self else default  # noqa: SIM401

    def __contains__(self, entity: object) -> bool:
        return entity in self.lazy_ids or super().__contains__(entity)

    def __iter__(self) -> Iterator[int]:
        return iter(sorted({*self.lazy_ids, *self.keys()}))


class Ecs:
    """One esper world. esper's functions are global, and act on the world last activated."""

    _active: ClassVar["Ecs | None"] = None

    def __init__(self, component_types: Iterable[type] = (), make_table: Any = None) -> None:
        self.name = f"engine-{next(_world_numbers)}"
        self._context: Any = None
        self.activate()
        self.journal: dict[int, None] = {}  # the entities that esper's functions have changed
        self.entities = self._replace_table("_entities", _LazyComponents(make_table))
        self.pending_deletes = esper._dead_entities
        self.processors = esper._processors
        self._members = esper._components
        self._handlers = esper.event_registry
        self._members.update({cls: _JournaledSet(self.journal) for cls in component_types})

    def _replace_table(self, name: str, value: T) -> T:
        """Swaps one of esper's private globals, and its copy in this world's context tuple."""
        old, context = getattr(esper, name), esper._context_map[self.name]
        esper._context_map[self.name] = tuple(value if each is old else each for each in context)  # type: ignore[assignment]
        setattr(esper, name, value)
        return value

    @property
    def is_unused(self) -> bool:
        return not (self.entities or self.processors or self._handlers)

    @property
    def types_in_use(self) -> list[type]:
        return [cls for cls, entities in self._members.items() if len(entities)]

    def activate(self) -> None:
        if Ecs._active is not self or esper.current_world != self.name:
            Ecs._stash_active()
            if self._context:
                esper._context_map[self.name] = self._context
            esper.switch_world(self.name)
            Ecs._active = self

    def deactivate(self) -> None:
        if Ecs._active is self:
            Ecs._stash_active()

    @staticmethod
    def _stash_active() -> None:
        """Removes the active world from esper's globals, which would keep it alive for ever."""
        if last := Ecs._active:
            Ecs._active = None
            if esper.current_world == last.name:
                esper.switch_world("default")
            last._context = esper._context_map.pop(last.name)

    def add_processors(self, processors: Iterable[Any]) -> None:
        """`esper.add_processor` for many, which are already sorted and have a `priority`."""
        self.activate()
        self.processors += processors
        esper._processors_dict.update({type(each): each for each in self.processors})

    def take_ids(self, count: int) -> list[int]:
        self.activate()
        return list(itertools.islice(esper._entity_count, count))

    @property
    def next_id(self) -> int:
        self.next_id = first_free = self.take_ids(1)[0]
        return first_free

    @next_id.setter
    def next_id(self, number: int) -> None:
        self.activate()
        self._replace_table("_entity_count", itertools.count(number))

    def create(self, ids: Sequence[int], types: Iterable[type]) -> None:
        """`esper.create_entity` for many at once, with no entry in the journal."""
        self.activate()
        self.entities.lazy_ids.update(ids)
        for cls in types:
            self._members[cls].update(ids)
        esper.clear_cache()

    def is_untouched(self) -> bool:
        """Whether it is still active, and esper's functions have left nothing to see to."""
        members = self._members
        if self.journal or self.pending_deletes or not members or type in members:
            return False
        return Ecs._active is self and esper.current_world == self.name

    def check_misuse(self) -> None:
        """Raises for misuses of esper that esper itself accepts silently."""
        if not self._members:
            raise Invalid("esper.clear_database() breaks a game. To start afresh, use game.goto().")
        if type in self._members:
            for entity in self._members.pop(type):
                del self.entities[entity][type]
            raise Invalid("esper was given a component's class. Give it an instance: Drift().")
        if self.pending_deletes and not all(
            isinstance(entity, int) for entity in self.pending_deletes
        ):
            self.pending_deletes.clear()
            raise Invalid("esper's functions take an entity's number: entity.id.")

    def add_component(self, entity: int, view: Any) -> None:
        """`esper.add_component`, with no entry in the journal."""
        self.activate()
        esper.add_component(entity, view)
        self.journal.pop(entity, None)

    def delete(self, ids: Sequence[int], types: Iterable[type] = ()) -> None:
        """An immediate `esper.delete_entity` for many at once, with no entry in the journal.

        `types` must cover the components of any entity whose entry is still lazy.
        """
        self.activate()
        tables, members, discard = self.entities, self._members, set.discard
        tables.lazy_ids.difference_update(ids)
        for cls in types:
            members[cls].difference_update(ids)
        for entity in tables.keys() & ids if tables else ():
            for cls in tables.pop(entity):
                discard(members[cls], entity)
        esper.clear_cache()


atexit.register(Ecs._stash_active)  # frees the last game before the interpreter shuts down
