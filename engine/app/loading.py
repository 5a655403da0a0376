"""From a file to a checked program."""

import importlib
from os import PathLike
from pathlib import Path

from engine.declare.registry import Registry
from engine.errors import GameError, Report
from engine.language.files import read_game
from engine.language.parser import Parser
from engine.logic.program import Program
from engine.world.collector import collector_paused
from engine.world.ecs import Ecs

CORE = (
    *("language.elements", "world.components"),
    *("logic.stages", "logic.actions", "logic.functions", "logic.lists"),
    "saving.slots",
)
FEATURES = (
    "controls",
    "keymap",
    "motion",
    "relief",
    "landscape",  # before physics, which takes in the terrain that it makes
    "blocks",
    "shapes",
    "sprites",
    "drawings",
    "text",
    "animation",
    "particles",
    "grids",
    "camera",
    "materials",
    "terrain",
    "picking",
    "pointing",
    "behaviours",
    "physics",
    "sight",
    "navigation",
    "depth",
    "effects",  # before masks, which take apart the lists that it marks
    "masking",
    "lighting",
    "audio",
    "interface",
    "levels",
)


def built_in_registry() -> Registry:
    registry = Registry()
    for name in (*CORE, *(f"features.{feature}" for feature in FEATURES)):
        registry.collect(importlib.import_module(f"engine.{name}"))
    return registry


@collector_paused()
def compile_game(path: str | PathLike[str]) -> Program:
    """Raises one GameError that holds every mistake found."""
    registry, report = built_in_registry(), Report()
    with report.catching(None):
        scratch = Ecs()  # or a plugin's import-time calls to esper would reach another game
        root = read_game(Path(path), registry, report)
        if not scratch.is_unused:
            message = "A plugin uses esper as it is imported, before there is a game."
            plugin = [element for element in root.children if element.tag == "plugin"][-1]
            advice = "Use @engine.system, and set handlers in the system's __init__."
            report.add(plugin.origin, f"{message} {advice}")
        return Program(Parser(registry, report).parse(root), report)
    raise GameError(*report.problems)
