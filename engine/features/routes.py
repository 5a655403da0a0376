"""Moves entities along paths, by their speed, so that they carry riders and push things."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Annotated, Any

import esper
import numpy as np

from engine.declare.kinds import Amount
from engine.declare.marks import system
from engine.errors import Invalid
from engine.features.outlines import PathKind
from engine.geometry import curves
from engine.logic.simulation import Simulation
from engine.world.components import Transform, component


@component
class Route:
    """Moves the entity along a path by setting `vx` and `vy`: a lift, a saw, a patrol."""

    path: Annotated[str, PathKind()]
    """The way to go. The entity is taken to be at its first point when it starts."""
    speed: Amount = 100
    """Pixels a second. 0 holds it where it is."""
    pause: Amount = 0
    """Seconds to wait at each end."""
    loop: bool = True
    """Whether it goes on: round a closed path, and there and back along an open one."""
    travelled: float = 0
    """Pixels gone so far. The engine keeps it."""
    waiting: float = 0
    """Seconds left of a pause. The engine keeps it."""

    @staticmethod
    def check(fields: Mapping[str, Any], components: Mapping[str, Any]) -> None:
        if fields["path"] is not ...:
            _way(fields["path"])


@lru_cache(maxsize=1024)
def _way(path: str) -> tuple[Any, Any, bool]:
    """Its points, the distance to each, and whether it is closed."""
    lines = curves.path(path)
    if len(lines) != 1 or len(set(lines[0][0])) < 2:
        raise Invalid("A route is one unbroken path, with some length.")
    ring, closed = lines[0]
    points = np.array(ring + ring[:1] * closed).T
    return points, np.cumsum([0, *np.hypot(*np.diff(points))]), closed


def _point(route: Route) -> Any:
    points, distances, closed = _way(route.path)
    leg, along = divmod(route.travelled, distances[-1])
    if leg and not route.loop:
        along = distances[-1]
    elif leg % 2 and not closed:
        along = distances[-1] - along
    return np.array([np.interp(along, distances, values) for values in points])


def _advance(route: Route, seconds: float) -> None:
    length = float(_way(route.path)[1][-1])
    waited = min(route.waiting, seconds)
    route.waiting -= waited
    end = ((route.travelled + 1e-9) // length + 1) * length
    route.travelled += route.speed * (seconds - waited)
    if route.pause and route.travelled >= end - 1e-9:
        route.travelled, route.waiting = end, route.pause


@system(stage="motion", needs=Route)
class Routes(esper.Processor):
    priority = 2  # before anything reads the speeds

    def process(self, game: Simulation) -> None:
        routes, transforms = game.world.store(Route), game.world.store(Transform)
        for row in routes.group.tolist():
            route, transform = routes.views[row], transforms.views[row]
            try:
                before = _point(route)
                _advance(route, game.dt)
                step = _point(route) - before
            except Invalid as error:
                raise game.world.records[row].failure(error) from None
            transform.vx, transform.vy = step / game.dt
