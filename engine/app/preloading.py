"""Imports the slow modules that a game may need, as the game starts.

Every feature's declarations are always imported, but its solvers and planners are imported by the
functions that call them. Importing them here first avoids a hitch during play. Painters and passes
do the same through `render/on_demand.py`.
"""

from importlib import import_module

from engine.compiler.program import Program

_FEATURES = "engine.features"

# Each module, with the components, actions and functions that need it.
MACHINERY = {
    f"{_FEATURES}.gameplay.navigation.planner": ("navigator", "path_length"),
    f"{_FEATURES}.gameplay.navigation.steering": ("navigator", "path_length"),
    f"{_FEATURES}.gameplay.sight.raycasts": ("vision", "can_see", "clear_line"),
    f"{_FEATURES}.graphics.lighting.light_level": ("vision", "can_see", "light_at"),
    f"{_FEATURES}.graphics.painting.brush": ("paint",),
    "shapely": ("paint",),
    f"{_FEATURES}.physics.bodies": ("body",),
    "engine.saving.restoring": ("load",),
    "engine.saving.writing": ("save",),
    # `np.unique` and the set operations import this when they are first called.
    "numpy.ma": (
        *("body", "terrain", "tiles", "landscape", "navigator", "vision", "grid", "drawing"),
        *("ray", "ray_hit", "load"),
    ),
}


def preload(program: Program) -> None:
    for module, users in MACHINERY.items():
        if not program.catalog.used.isdisjoint(users):
            import_module(module)
