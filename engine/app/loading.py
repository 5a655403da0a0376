"""Compiles a game file into a checked `Program`, and lists the built-in modules in order."""

import importlib
from collections.abc import Iterable
from os import PathLike
from pathlib import Path

from engine.compiler.includes import read_game
from engine.compiler.parser import Parser
from engine.compiler.plugins import add_plugins
from engine.compiler.program import Program
from engine.errors import GameError, Report
from engine.language.rules import compile_rule
from engine.runtime.comprehensions import comprehend_entities
from engine.schema.registry import Registry
from engine.world.collector import gc_paused
from engine.world.ecs import Ecs

# Systems in one stage run in the order of these modules, unless they say `before` or `after`.
CORE = (
    *("compiler.elements", "world.components"),
    *("language.stages", "language.scenes", "language.functions", "language.lists"),
    "language.translating",
    *(
        f"language.actions.{name}"
        for name in ("variables", "flow", "tween", "entities", "changes", "events")
    ),
    *("runtime.live_text", "runtime.scheduler", "runtime.tweens", "runtime.systems"),
    *("runtime.clock", "runtime.travel", "saving.slots"),
)
FEATURES = (
    "input.controls",
    "input.keymap",
    "input.gym",
    "motion",
    "graphics.height.landscape",
    "graphics.height.hills",  # before physics, which uses the terrain that hills generate
    "graphics.height.blocks",
    "graphics.render_textures",
    "graphics.shapes.trail",  # first, so that it is drawn behind its entity's other drawables
    "graphics.shapes",
    "graphics.sprites",
    "graphics.drawings",
    "graphics.text",
    "gameplay.grids",  # before systems that read positions, which grids set from cells
    "graphics.animation",
    "graphics.particles",
    "graphics.camera",
    "graphics.materials",
    "terrain",
    "tiles",
    "graphics.picking",
    "ui.pointing",
    "gameplay.behaviours",
    "physics",
    "gameplay.sight",
    "gameplay.navigation",
    "graphics.height.depth",
    "graphics.sorting",
    "graphics.effects",  # before masking, which splits the draw lists that effects mark
    "graphics.masking",
    "graphics.lighting",
    "graphics.painting",
    "audio",
    "ui.interface",
    "importers.levels",
)


def built_in_registry() -> Registry:
    registry = Registry()
    for name in (*CORE, *(f"features.{feature}" for feature in FEATURES)):
        registry.collect(vars(importlib.import_module(f"engine.{name}")).values())
    return registry


@gc_paused()
def compile_game(
    path: str | PathLike[str], plugins: Iterable[object] = (), text: str | None = None
) -> Program:
    """Raises one GameError that holds every mistake found. `text` stands in for the file."""
    registry, report = built_in_registry(), Report()
    with report.catching(None):
        # A throwaway esper world, so that a plugin's import-time calls cannot reach another game.
        scratch = Ecs()
        add_plugins(plugins, registry)
        root = read_game(Path(path), registry, report, text)
        if not scratch.is_unused:
            message = "A plugin uses esper as it is imported, before there is a game."
            # One that was given as `plugins` has no element.
            plugin = [root, *(each for each in root.children if each.tag == "plugin")][-1]
            advice = "Use @engine.system, and set handlers in the system's __init__."
            report.add(plugin.origin, f"{message} {advice}")
        with registry.locating_plugin_errors():  # a plugin's file readers and checks run here
            game_def = Parser(root, registry, report).parse()
            return Program(game_def, report, compile_rule, comprehend_entities)
    raise GameError(*report.problems)
