"""Copies a world's entities and values into plain data, and restores them from it."""

from collections import defaultdict
from typing import Any

import numpy as np

from engine.errors import Invalid
from engine.schema.values import copy_if_mutable
from engine.world.codec import Packer, Unpacker
from engine.world.columns import Column, Rows
from engine.world.entities import Record, rows_by_variable
from engine.world.world import World, by_age


def capture_world(world: World, packer: Packer) -> dict[str, Any]:
    """Lists entities oldest first.

    "own" holds the core columns, "holders" the rows that have each component or variable,
    "captured" each entity's captured locals, and "silenced" its disabled rules.
    """
    records = sorted(filter(None, world.records), key=by_age)
    rows = np.array([record.row for record in records])
    rows_by_key: dict[str, Rows] = {}
    columns: dict[str, tuple[Rows, Any]] = {}
    for store in world.used_stores:
        if store.group.count:
            key_rows = rows_by_key[store.spec.name] = store.group.rows
            columns |= {
                c.key: (key_rows, _capture_column(c, key_rows, packer)) for c in store.columns
            }
    for key, key_rows in rows_by_variable(records).items():
        rows_by_key[key] = key_rows
        columns[key] = key_rows, _capture_column(world.columns[key], key_rows, packer)
    return {
        "seed": world.seed,
        "tick": world.tick,
        "scene_start": world.scene_start,
        "next_serial": world.next_serial,
        "next_id": world.ecs.next_id,
        "rows": rows,
        "free_rows": np.array(world.free_rows, np.int64),
        "archetypes": [record.archetype for record in records],
        "ids": np.array([record.id for record in records]),
        "own": {column.key: column.array[rows] for column in world.core_columns},
        "captured": [
            [r.row, packer.value(r.captured_locals)]
            for r in records
            if r.captured_locals is not None
        ],
        "silenced": [[r.row, list(r.disabled_rules)] for r in records if r.disabled_rules],
        "holders": rows_by_key,
        "columns": columns,
    }


def _capture_column(column: Column, rows: Rows, packer: Packer) -> Any:
    """Only lists, tables and entities need packing. Other values are immutable."""
    values = column.array[rows]
    try:
        return packer.palette(column.field_type, values) if column.holds_mutables else values
    except Invalid as error:
        raise Invalid(f"In '{column.key}': {error}") from None


def restore_entities(world: World, state: dict[str, Any]) -> dict[int, Record]:
    """Recreates the entities in an empty world, without values. Returns them by serial."""
    rows, core = state["rows"], state["own"]
    world.tick, world.scene_start = state["tick"], state["scene_start"]
    world.next_serial, world.ecs.next_id = state["next_serial"], state["next_id"]
    world.time, world.is_restored = (world.tick - world.scene_start) / world.rate, True
    world.restore_rows(len(rows) + len(state["free_rows"]), state["free_rows"].tolist())
    for column in world.core_columns:
        column.array[rows] = core[column.key]
    entries = state["archetypes"], rows.tolist(), core["serial"].tolist(), state["ids"].tolist()
    records, by_archetype = {}, defaultdict(list)
    for archetype, row, serial, esper_id in zip(*entries, strict=True):
        record = records[serial] = world.records[row] = Record(world, archetype, row, serial, None)
        record.id = esper_id
        by_archetype[archetype].append(record)
    is_child = core["parent"] >= 0
    for row, parent in zip(rows[is_child].tolist(), core["parent"][is_child].tolist(), strict=True):
        world.records[row].parent = world.records[parent]
    components = {
        name: component_rows
        for name, component_rows in state["holders"].items()
        if name in world.stores
    }
    world.register_restored(list(records.values()), by_archetype, components)
    return records


def restore_values(world: World, state: dict[str, Any], unpacker: Unpacker) -> None:
    """Call this once every world has its entities: a value can refer to another world's."""
    for row, captured in state["captured"]:
        world.records[row].captured_locals = dict(unpacker.value(captured))
    for row, rule_ids in state["silenced"]:
        world.records[row].disabled_rules = tuple(rule_ids)
    for key, (rows, values) in state["columns"].items():
        column = world.columns[key]
        if isinstance(values, dict):
            palette = [unpacker.stored(column.field_type, packed) for packed in values["palette"]]
            for row, pick in zip(rows.tolist(), values["picks"].tolist(), strict=True):
                column.cells[row] = copy_if_mutable(palette[pick])
        else:
            column.array[rows] = values
        column.changed(rows)
