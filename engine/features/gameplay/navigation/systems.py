"""Navigation's part in a tick, and in expressions."""

import esper

from engine.features.gameplay.navigation.agents import Agents
from engine.features.gameplay.navigation.navigator import Navigator
from engine.features.gameplay.navigation.planner import Planner
from engine.features.gameplay.navigation.search import Path, length_of, shortest
from engine.features.gameplay.navigation.steering import steer
from engine.features.physics.colliders import ALL
from engine.runtime.simulation import Simulation
from engine.schema.decorators import function, system
from engine.schema.field_types import Amount
from engine.world.hierarchy import places_of


@system(stage="opening", needs=Navigator)
class Charting(esper.Processor):
    def process(self, game: Simulation) -> None:
        if not game.world.is_restored:
            game.resource(Planner).prepare()


@system(stage="motion", needs=Navigator)
class Navigating(esper.Processor):
    priority = 2  # before anything reads the speeds

    def process(self, game: Simulation) -> None:
        rows = game.world.store(Navigator).group.rows
        here = places_of(game.world, rows)
        game.resource(Planner).plan(rows, here)
        steer(game.resource(Agents), rows, here)


@system(stage="late", needs=Navigator)
class Reporting(esper.Processor):
    priority = 2  # before the camera and animations, which its rules may change

    def process(self, game: Simulation) -> None:
        news = game.resource(Agents).news
        game.world.events.extend(news)
        news.clear()


@function
def path_length(
    game: Simulation, x: float, y: float, to_x: float, to_y: float, radius: Amount = 1
) -> float:
    """How far a `<navigator>` of this radius would go between two points, or -1 if it could not."""
    planner = game.resource(Planner)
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
