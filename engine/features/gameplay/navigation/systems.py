"""Navigation's part in a tick, and in expressions."""

import esper

from engine.features.gameplay.behaviours.pursuit import Facing
from engine.features.gameplay.grids.board import Placing
from engine.features.gameplay.navigation.agents import Agents
from engine.features.gameplay.navigation.navigator import Navigator
from engine.features.gameplay.navigation.planner import Planner
from engine.features.gameplay.navigation.search import Path, length_of, shortest
from engine.features.gameplay.navigation.steering import steer
from engine.features.physics.colliders import ALL
from engine.runtime.scene import SceneInstance
from engine.schema.decorators import function, system
from engine.schema.field_types import Amount
from engine.world.hierarchy import places_of


@system(stage="opening", needs=Navigator)
class Charting(esper.Processor):
    def process(self, scene: SceneInstance) -> None:
        if not scene.world.is_restored:
            scene.resource(Planner).prepare()


@system(stage="motion", needs=Navigator, before=[Facing])
class Navigating(esper.Processor):
    def process(self, scene: SceneInstance) -> None:
        rows = scene.world.store(Navigator).group.rows
        here = places_of(scene.world, rows)
        scene.resource(Planner).plan(rows, here)
        steer(scene.resource(Agents), rows, here)


@system(stage="late", needs=Navigator, before=[Placing])
class Reporting(esper.Processor):
    def process(self, scene: SceneInstance) -> None:
        news = scene.resource(Agents).news
        scene.world.events.extend(news)
        news.clear()


@function
def path_length(
    scene: SceneInstance, x: float, y: float, to_x: float, to_y: float, radius: Amount = 1
) -> float:
    """How far a `<navigator>` of this radius would go between two points, or -1 if it could not."""
    planner = scene.resource(Planner)
    planner.survey()
    mesh, start = planner.chart.mesh(min(radius, 1000), ALL), complex(x, y)
    while mesh.stale:
        mesh.mend_one()
    search = shortest(mesh, start, complex(to_x, to_y), mesh.radius * 1.5 + 1)
    try:
        while True:
            next(search)
    except StopIteration as end:
        path: Path | None = end.value
    return -1 if path is None else length_of([start, *path])
