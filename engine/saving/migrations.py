"""Brings a save that an earlier engine wrote up to the current version."""

from typing import Any

import numpy as np

from engine.errors import Invalid
from engine.world.codec import Unpacker

_RESOURCES_OF_VERSION_1 = {  # from each built-in resource's old name to its current one
    "births": "engine.births",
    "board": "engine.board",
    "desk": "engine.mixer",
    "emitters": "engine.emitters",
    "ground": "engine.terrain_map",
    "keymap": "engine.keymap",
    "planner": "engine.planner",
    "playlist": "engine.playlist",
    "pointer": "engine.pointer",
    "solids": "engine.physics_world",
}
_WORLD_KEYS = (
    *("seed", "tick", "scene_start", "next_serial", "next_id", "rows", "free_rows", "forms"),
    *("ids", "own", "captured", "silenced", "holders"),
)


def migrate(saved: dict[str, Any], version: int) -> dict[str, Any]:
    try:
        if version < 2:
            _from_version_1(saved)
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        raise Invalid("It is damaged.") from error
    return saved


def _from_version_1(saved: dict[str, Any]) -> None:
    """Version 1 described only live entities, and rounded timers and waits to whole ticks."""
    saved["input"]["table"].extend([["used", []], ["polled", []]])
    saved |= {"rate": None, "scene_changes": saved["moves"]}
    saved["rules"] = {str(number): [*rule, None] for number, rule in enumerate(saved["rules"])}
    for owner in (saved, *saved["stack"]):
        states = owner["resources"].items()
        owner["resources"] = {_RESOURCES_OF_VERSION_1.get(name, name): s for name, s in states}
    for level, scene in enumerate(saved["stack"]):
        scene["world"] = {key: scene[key] for key in _WORLD_KEYS}
        scene["world"]["columns"] = {key: values for key, (_, values) in scene["columns"].items()}
        scene["resources"] |= _core_resources(scene, level)
    _infer_catalog(saved)


def _core_resources(scene: dict[str, Any], stack_level: int) -> dict[str, Any]:
    """Version 1 stored timers, waits, live text and tweens in the scene, with entities as rows."""
    rows, serials = (
        Unpacker().value(each).tolist() for each in (scene["rows"], scene["own"]["serial"])
    )
    serial_of = dict(zip(rows, serials, strict=True))

    def records(rows: list[int]) -> dict[str, Any]:
        return {"records": [stack_level, np.array([serial_of[row] for row in rows], int)]}

    timers = [
        [tick, rule, records(rows), np.zeros(len(rows))] for tick, rule, rows in scene["timers"]
    ]
    waits = [
        [tick, rule, {"record": [stack_level, serial_of[row]]}, [*run_state, 0]]
        for tick, rule, row, run_state in scene["waits"]
    ]
    met = [[rule, records(rows)] for rule, rows in scene["met"]]
    return {
        "engine.scheduler": {"table": [["timers", timers], ["waits", waits], ["met", met]]},
        "engine.live_text_updater": {"table": [[k, records(v)] for k, v in scene["live"].items()]},
        "engine.tweens": scene["tweens"],
    }


def _infer_catalog(saved: dict[str, Any]) -> None:
    """Version 1 lacks the game's lists of spawns and selectors, so they come from the schemas."""
    spawns, selectors = {}, set()
    for schema in saved["forms"]:
        for identity, *_ in schema.get("children", ()):
            selectors.update(identity.split())
        if "spawn" in schema:
            identity, attribute_hashes, key = schema["spawn"]
            selectors.update(schema["templates"])
            schema["own_tags"] = schema["tags"]
            extends = schema["templates"][-1:] if schema["name"] else identity.split()
            spawns[key] = {
                "key": key,
                "name": schema["name"],
                "extends": extends if schema["chosen"] is None else ["{}"],
                "written": attribute_hashes,
                **{name: schema[name] for name in ("templates", "tags", "components")},
            }
    spawns.pop("python", None)
    saved |= {"spawns": list(spawns.values()), "selectors": sorted(selectors), "templates": None}
