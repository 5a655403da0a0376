"""Hashes a game's state. The hash does not depend on entities' rows or esper ids."""

import hashlib
from collections.abc import Iterator
from typing import Any

import numpy as np

from engine.compiler.catalog import core_settings
from engine.runtime.plain import canonical
from engine.runtime.scene import GameState
from engine.runtime.snapshots import Data, capture, scenes_in
from engine.schema.spec import Role


def state_hash(game: GameState) -> str:
    data, digest = capture(game), hashlib.blake2b(digest_size=16)
    specs = game.program.registry[Role.SAVED]
    cosmetic = {name for name in specs if getattr(specs[name].target, "is_cosmetic", False)}
    digest.update(_text(game.finished, *game.rooms))
    scenes = scenes_in(data)
    for name, field in core_settings().items():  # left out where unused, so that hashes last
        for scene in scenes if name in game.program.catalog.core_settings else ():
            if scene["variables"][name] == field.default:
                del scene["variables"][name]
    for section in (data, *scenes):
        states = sorted(item for item in section["resources"].items() if item[0] not in cosmetic)
        rest = {
            k: v for k, v in section.items() if k not in ("resources", "stack", "rooms", "world")
        }
        digest.update(_text(states, rest))
    for scene in scenes:
        for piece in _world_pieces(scene["world"]):
            digest.update(piece)
    return digest.hexdigest()


def _text(*values: Any) -> bytes:
    return repr(canonical(values)).encode(errors="backslashreplace")


def _world_pieces(world: Data) -> Iterator[bytes]:
    core, rows = world["own"], world["rows"]
    serial_of = np.full(len(rows) + len(world["free_rows"]) + 1, -1)  # parent -1 indexes the last
    serial_of[rows] = core["serial"]
    yield _text(world["tick"], world["scene_start"], world["next_serial"])
    yield from (
        each.tobytes() for each in (core["serial"], serial_of[core["parent"]], core["stream"])
    )
    names = {archetype: repr(sorted(archetype.selectors)) for archetype in set(world["archetypes"])}
    yield "".join(map(names.__getitem__, world["archetypes"])).encode()
    for section in ("captured", "silenced"):
        yield _text([(serial_of[row], value) for row, value in world[section]])
    for name, component_rows in sorted(world["holders"].items()):
        yield name.encode() + serial_of[component_rows].tobytes()
    for _, (_, values) in sorted(world["columns"].items()):
        if isinstance(values, dict):
            texts = list(map(_text, values["palette"]))
            yield b"".join(map(texts.__getitem__, values["picks"].tolist()))
        elif values.dtype == object:
            cells = values.tolist()
            distinct = {
                key: _text(v) for key, v in dict(zip(map(id, cells), cells, strict=True)).items()
            }
            yield b"".join(map(distinct.__getitem__, map(id, cells)))
        else:
            yield (values + 0.0 if values.dtype == float else values).tobytes()  # -0 becomes 0
