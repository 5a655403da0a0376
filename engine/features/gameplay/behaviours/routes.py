"""`<route>`, which moves entities along paths.

It sets their velocity, not their position, so that they carry riders and push things.
"""

from collections.abc import Mapping
from functools import lru_cache
from typing import Annotated, Any

import esper
import numpy as np

from engine.errors import Invalid
from engine.geometry import curves
from engine.render.outlines import SvgPathType
from engine.runtime.scene import SceneInstance
from engine.schema.decorators import system
from engine.schema.field_types import Amount
from engine.world.components import ComponentStore, Transform, component
from engine.world.world import World


@component
class Route:
    """Moves the entity along a path by setting `vx` and `vy`: a lift, a saw, a patrol."""

    path: Annotated[str, SvgPathType()]
    """The path to follow. Its first point stands for wherever the entity starts."""
    speed: Amount = 100
    """Pixels a second. 0 holds it where it is."""
    pause: Amount = 0
    """Seconds to wait at each end."""
    loop: bool = True
    """Whether it repeats: round a closed path, or there and back along an open one."""
    travelled: float = 0
    """Pixels travelled so far. The engine updates it."""
    waiting: float = 0
    """Seconds left of a pause. The engine updates it."""

    @staticmethod
    def check(fields: Mapping[str, Any], components: Mapping[str, Any]) -> None:
        if fields["path"] is not ...:
            _parse_route(fields["path"])


@lru_cache(maxsize=1024)
def _parse_route(path: str) -> tuple[Any, Any, bool]:
    """A path's points, the distance along it to each, and whether it is closed."""
    lines = curves.path(path)
    if len(lines) != 1 or len(set(lines[0][0])) < 2:
        raise Invalid("A route is one unbroken path, with some length.")
    ring, closed = lines[0]
    points = np.array(ring + ring[:1] * closed).T
    return points, np.cumsum([0, *np.hypot(*np.diff(points))]), closed


@system(stage="motion", needs=Route)
class FollowRoutes(esper.Processor):
    _version: object = None

    def _index_paths(self, store: ComponentStore, world: World) -> None:
        """Lays all the paths end to end, so that one `np.interp` call serves every entity."""
        path_indices: dict[str, int] = {}
        paths = store["path"].array[store.group.index]
        indices = [path_indices.setdefault(path, len(path_indices)) for path in paths]
        routes = []
        for path, index in path_indices.items():
            try:
                routes.append(_parse_route(path))
            except Invalid as error:
                raise world.records[store.group.rows[indices.index(index)]].located_error(
                    error
                ) from None
        points, distances, closed = zip(*routes, strict=True)
        lengths = np.array([each[-1] for each in distances])
        starts = np.cumsum(lengths + 1) - lengths - 1
        self._points = np.concatenate([(1, 1j) @ each for each in points])
        self._distances = np.concatenate([d + s for d, s in zip(distances, starts, strict=True)])
        self._starts, self._lengths = starts[indices], lengths[indices]
        self._are_open = ~np.array(closed)[indices]

    def _positions(self, travelled: Any, loops: Any) -> Any:
        laps, along = np.divmod(travelled, self._lengths)
        along = np.where((laps % 2 > 0) & self._are_open, self._lengths - along, along)
        along = np.where((laps > 0) & ~loops, self._lengths, along)
        return np.interp(self._starts + along, self._distances, self._points)

    def process(self, scene: SceneInstance) -> None:
        store = scene.world.store(Route)
        if (version := (store.group.version, store["path"].version)) != self._version:
            self._index_paths(store, scene.world)
            self._version = version
        with scene.columns(Route, Transform) as (route, transform):
            waited = np.minimum(route.waiting, scene.dt)
            end = ((route.travelled + 1e-9) // self._lengths + 1) * self._lengths
            travelled = route.travelled + route.speed * (scene.dt - waited)
            has_arrived = (route.pause > 0) & (travelled >= end - 1e-9)
            travelled = np.where(has_arrived, end, travelled)
            before, after = self._positions(np.array([route.travelled, travelled]), route.loop)
            route.travelled = travelled
            route.waiting = np.where(has_arrived, route.pause, route.waiting - waited)
            transform.vx = (after - before).real / scene.dt
            transform.vy = (after - before).imag / scene.dt
