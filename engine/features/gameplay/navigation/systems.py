"""The navigation systems, and the `path_length` function."""

from typing import Any

import esper

from engine.features.gameplay.behaviours.pursuit import FaceTargets
from engine.features.gameplay.grids.board import PlaceCells
from engine.features.gameplay.navigation.navigator import Navigator
from engine.features.physics.colliders import ALL_GROUPS
from engine.runtime.scene import SceneInstance
from engine.schema.decorators import function, saved, system
from engine.schema.field_types import Amount
from engine.world.hierarchy import complex_positions


@saved
class Navigation:
    """Stands for the planner in saves, so that a game with no navigator need not import it."""

    _saved_name = "planner"

    def __init__(self, scene: SceneInstance) -> None:
        from engine.features.gameplay.navigation.planner import Planner

        self.planner = scene.resource(Planner)

    @property
    def state(self) -> Any:
        return self.planner.state

    def restore(self, state: Any) -> None:
        self.planner.restore(state)


@system(stage="opening", needs=Navigator)
class PrebuildNavMeshes(esper.Processor):
    def process(self, scene: SceneInstance) -> None:
        if not (scene.world.is_restored or scene.game.is_preview):
            scene.resource(Navigation).planner.prebuild()


@system(stage="motion", needs=Navigator, before=[FaceTargets])
class MoveNavigators(esper.Processor):
    def process(self, scene: SceneInstance) -> None:
        from engine.features.gameplay.navigation.steering import steer

        rows = scene.world.store(Navigator).group.rows
        positions = complex_positions(scene.world, rows)
        planner = scene.resource(Navigation).planner
        planner.plan(rows, positions)
        steer(planner.agents, rows, positions)


@system(stage="late", needs=Navigator, before=[PlaceCells])
class RaiseNavigationEvents(esper.Processor):
    def process(self, scene: SceneInstance) -> None:
        from engine.features.gameplay.navigation.agents import Agents

        events = scene.resource(Agents).pending_events
        scene.world.events.extend(events)
        events.clear()


@function
def path_length(
    scene: SceneInstance, x: float, y: float, to_x: float, to_y: float, radius: Amount = 1
) -> float:
    """How far a `<navigator>` of this radius would go between two points, or -1 if it could not."""
    from engine.features.gameplay.navigation.search import Path, find_path, length_of

    planner = scene.resource(Navigation).planner
    planner.scan_obstacles()
    mesh, start = planner.obstacles.mesh(min(radius, 1000), ALL_GROUPS), complex(x, y)
    while mesh.stale:
        mesh.rebuild_stale_tile()
    search = find_path(mesh, start, complex(to_x, to_y), mesh.radius * 1.5 + 1)
    try:
        while True:
            next(search)
    except StopIteration as end:
        path: Path | None = end.value
    return -1 if path is None else length_of([start, *path])
