"""Packs game values into copies that can be written as JSON, and unpacks them.

A type that JSON lacks becomes an object with one key that names the type, as in `{"set": [1, 2]}`.
Numeric arrays stay arrays until a file is written.
"""

import base64
import random
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib.format import descr_to_dtype, dtype_to_descr

from engine.errors import Invalid
from engine.schema import messages
from engine.schema.colors import ColorText
from engine.schema.field_types import NO_CONTEXT, FieldType, File, ValueContext
from engine.schema.frozen_arrays import FrozenArray
from engine.schema.markup import Markup, checked_tag
from engine.schema.packages import from_portable_path, portable_path
from engine.schema.spec import ChildElements
from engine.world.components import REMOVED_ROW
from engine.world.entities import Entity, Record
from engine.world.variables import Variables
from engine.world.world import DEFAULT_ARCHETYPE, World

FACTORIES = {cls.__name__: cls for cls in (int, float, str, bool, list, dict, set)}
_JSON_SCALARS = {type(None), bool, int, float, str}


class Records(list[Record]):
    """Living entities of one world. This packs far faster than a plain list of them."""


def is_vector(value: object) -> bool:
    """Whether it is pymunk's `Vec2d`. The test is by name, since pymunk is slow to import."""
    return type(value).__module__ == "pymunk.vec2d"


def is_generator(value: object) -> bool:
    """Whether it is a `random.Random`, or NumPy's `Generator` (by name, to avoid a slow import)."""
    return type(value) is random.Random or type(value).__module__ == "numpy.random._generator"


def array_as_json(array: Any) -> dict[str, Any]:
    data = base64.b64encode(array.tobytes()).decode()
    return {"array": [Packer([], Path()).value(dtype_to_descr(array.dtype)), array.shape, data]}


class Packer:
    """An entity is packed as `[level, serial]`. The level is its scene's index on the stack."""

    def __init__(self, worlds: Sequence[World], folder: Path) -> None:
        self.levels = {world: level for level, world in enumerate(worlds)}
        self.folder = folder
        self._paths: dict[str, str] = {}  # a cache of `portable_path`, which is slow

    def value(self, value: Any) -> Any:
        if type(value) in _JSON_SCALARS:
            return value
        match value:
            case Records() if value:
                serials = np.array([record.serial for record in value])
                return {"records": [self.levels[value[0].world], serials]}
            case list():
                return list(map(self.value, value))
            case tuple() if is_vector(value):
                return {"vector": list(map(float, value))}
            case tuple():
                return {"tuple": list(map(self.value, value))}
            case set() | frozenset():
                return {"set": sorted(map(self.value, value), key=repr)}
            case deque():
                return {"deque": [self.value(list(value)), value.maxlen]}
            case Counter():
                return {"counter": self._items(value)}
            case OrderedDict():
                return {"ordered": self._items(value)}
            case defaultdict(default_factory=factory) if factory in FACTORIES.values():
                return {"defaultdict": [factory.__name__, self._items(value)]}  # type: ignore[union-attr]
            case Mapping():
                return {"table": self._items(value)}
            case Entity():
                return self._entity("entity", value._record)
            case Record():
                return self._entity("record", value) if value.alive else None
            case File():
                if value.path_text not in self._paths:
                    self._paths[value.path_text] = portable_path(self.folder, value.path)
                return {"file": [str(value), self._paths[value.path_text]]}
            case messages.Message():
                return {"message": self.value(list(value.recipe))}
            case Markup():
                return {"markup": [str(value), list(map(list, value.tags))]}
            case ColorText():
                return {"color": str(value)}
            case np.generic():
                return self.value(value.item())
            case np.ndarray() if value.dtype == object:
                return {"objects": [list(value.shape), self.value(value.ravel().tolist())]}
            case np.ndarray() if not value.dtype.hasobject:
                return value.copy()
            case bytes() | bytearray():
                return {type(value).__name__: base64.b64encode(value).decode()}
            case complex():
                return {"complex": [value.real, value.imag]}
            case random.Random() if is_generator(value):
                return {"random": self.value(value.getstate())}
            case _ if is_generator(value):
                return {"generator": self.value(value.bit_generator.state)}
        raise Invalid(f"A save holds only plain data, and cannot take this {type(value).__name__}.")

    def _items(self, table: Mapping[Any, Any]) -> list[list[Any]]:
        return [[self.value(key), self.value(item)] for key, item in table.items()]

    def variables(self, variables: Variables) -> dict[str, Any]:
        return {
            k: self.stored(variables.field_types[k], value) for k, value in variables.stored.items()
        }

    def palette(self, field_type: FieldType, values: Any) -> dict[str, Any]:
        """Packs a column of objects as its distinct values, and each cell's index into them."""
        cells = values.tolist()
        distinct = dict(zip(map(id, cells), cells, strict=True))
        index_of_id = {address: at for at, address in enumerate(distinct)}
        picks = np.fromiter(map(index_of_id.__getitem__, map(id, cells)), np.int32, len(cells))
        return {
            "palette": [self.stored(field_type, each) for each in distinct.values()],
            "picks": picks,
        }

    def _entity(self, tag: str, record: Record) -> Any:
        exists = record.alive and record.world in self.levels
        return {tag: [self.levels[record.world], record.serial] if exists else []}

    def stored(self, field_type: FieldType, stored: Any) -> Any:
        """Packs a column's cell or a variable, given in stored form."""
        if isinstance(stored, np.ndarray):
            return stored.copy()
        if isinstance(stored, FrozenArray):
            return {"frozen": self.value(stored.packed)}
        if not isinstance(field_type, ChildElements):
            return None if stored is None else self.value(field_type.to_expression(stored))
        return [
            {
                f.name: self.value(getattr(item, f.python_name))
                for f in field_type.spec.fields.values()
            }
            for item in stored
        ]


class Unpacker:
    def __init__(self, context: ValueContext = NO_CONTEXT) -> None:
        self.value_context = context
        self.records: dict[int, dict[int, Record]] = defaultdict(dict)  # by level and serial

    @cached_property
    def destroyed(self) -> Entity | None:
        """A stand-in for any destroyed entity, since a reference to one differs from None."""
        if not self.records[0]:
            return None
        removed = Record(
            next(iter(self.records[0].values())).world, DEFAULT_ARCHETYPE, REMOVED_ROW, -1, None
        )
        removed.alive = False
        return removed.handle

    def _record(self, reference: list[int]) -> Record | None:
        return self.records[reference[0]].get(reference[1]) if reference else None

    def value(self, packed: Any) -> Any:
        if type(packed) is list:
            return list(map(self.value, packed))
        if type(packed) is not dict:
            return packed.copy() if type(packed) is np.ndarray else packed
        ((tag, content),) = packed.items()
        match tag:
            case "tuple":
                return tuple(self.value(content))
            case "set":
                return set(self.value(content))
            case "table":
                return dict(self.value(content))
            case "deque":
                return deque(*self.value(content))
            case "counter":
                return Counter(dict(self.value(content)))
            case "ordered":
                return OrderedDict(self.value(content))
            case "defaultdict":
                return defaultdict(FACTORIES[content[0]], self.value(content[1]))
            case "objects":
                return np.fromiter(self.value(content[1]), object).reshape(content[0])
            case "bytearray":
                return bytearray(base64.b64decode(content))
            case "record":
                return self._record(content)
            case "records":
                return list(map(self.records[content[0]].get, self.value(content[1]).tolist()))
            case "entity":
                record = self._record(content)
                return record.handle if record else None if content else self.destroyed
            case "file":
                file = File(content[0])
                file.path = from_portable_path(self.value_context.folder, content[1])
                if not file.path.is_file():
                    raise Invalid(f"There is no file '{file}'.")
                return file
            case "message":
                return messages.restored(self.value(content))
            case "markup":
                tags = (checked_tag(int(at), name, str(value)) for at, name, value in content[1])
                return Markup(content[0], tags)
            case "color":
                return ColorText(content)
            case "array":
                description, shape, data = content
                dtype = descr_to_dtype(self.value(description))
                return np.frombuffer(base64.b64decode(data), dtype).reshape(shape).copy()
            case "frozen":
                return FrozenArray.unpack(*self.value(content))
            case "bytes":
                return base64.b64decode(content)
            case "complex":
                return complex(*content)
            case "vector":
                from pymunk import Vec2d

                return Vec2d(*content)
            case "random":
                (generator := random.Random()).setstate(self.value(content))
                return generator
            case "generator":
                state = self.value(content)
                kinds = {cls.__name__: cls for cls in np.random.BitGenerator.__subclasses__()}
                bits = kinds[state["bit_generator"]]()
                bits.state = state
                return np.random.Generator(bits)
        raise ValueError(f"'{tag}' is no kind of value")

    def stored(self, field_type: FieldType, packed: Any) -> Any:
        """Unpacks to stored form. Raises Invalid if the field no longer accepts the value."""
        if not isinstance(field_type, ChildElements):
            return field_type.restore(self.value(packed), self.value_context)
        fields = field_type.spec.fields
        return tuple(
            field_type.spec.build(
                {k: self.stored(fields[k].field_type, item[k]) for k in fields.keys() & item}
            )
            for item in packed
        )
