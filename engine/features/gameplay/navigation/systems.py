"""The navigation systems, and the `path_length` function."""

import esper

from engine.features.gameplay.behaviours.pursuit import FaceTargets
from engine.features.gameplay.grids.board import PlaceCells
from engine.features.gameplay.navigation.agents import Agents
from engine.features.gameplay.navigation.navigator import Navigator
from engine.features.gameplay.navigation.planner import Planner
from engine.features.gameplay.navigation.search import Path, find_path, length_of
from engine.features.gameplay.navigation.steering import steer
from engine.features.physics.colliders import ALL_GROUPS
from engine.runtime.scene import SceneInstance
from engine.schema.decorators import function, system
from engine.schema.field_types import Amount
from engine.world.hierarchy import complex_positions


@system(stage="opening", needs=Navigator)
class PrebuildNavMeshes(esper.Processor):
    def process(self, scene: SceneInstance) -> None:
        if not scene.world.is_restored:
            scene.resource(Planner).prebuild()


@system(stage="motion", needs=Navigator, before=[FaceTargets])
class MoveNavigators(esper.Processor):
    def process(self, scene: SceneInstance) -> None:
        rows = scene.world.store(Navigator).group.rows
        positions = complex_positions(scene.world, rows)
        scene.resource(Planner).plan(rows, positions)
        steer(scene.resource(Agents), rows, positions)


@system(stage="late", needs=Navigator, before=[PlaceCells])
class RaiseNavigationEvents(esper.Processor):
    def process(self, scene: SceneInstance) -> None:
        events = scene.resource(Agents).pending_events
        scene.world.events.extend(events)
        events.clear()


@function
def path_length(
    scene: SceneInstance, x: float, y: float, to_x: float, to_y: float, radius: Amount = 1
) -> float:
    """How far a `<navigator>` of this radius would go between two points, or -1 if it could not."""
    planner = scene.resource(Planner)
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
