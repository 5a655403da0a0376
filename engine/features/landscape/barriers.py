"""Turns where one cannot walk into unseen terrain, which collision and navigation then respect."""

from typing import Any

import esper
import numpy as np

from engine.declare.marks import system
from engine.features.relief import Hills, Landscape, hills_of
from engine.features.terrain import Terrain
from engine.geometry.outline import polygons, rings
from engine.logic.simulation import Simulation
from engine.world.components import Transform

_BEYOND = 200  # px of solid around the landscape


def _walkable(hills: Hills) -> Any:
    """The contour of its footing, found triangle by triangle."""
    import shapely

    footing = np.pad(np.where(hills.footing, hills.footing, -1e-9), 1, constant_values=-1e9)
    points = np.pad(hills.points, 1, "reflect", reflect_type="odd")
    at = np.arange(footing.size).reshape(footing.shape)
    halves = [(at[:-1, :-1], between, at[1:, 1:]) for between in (at[:-1, 1:], at[1:, :-1])]
    corners = np.concatenate([np.stack(half, axis=-1).reshape(-1, 3) for half in halves])
    sides = corners[:, [[0, 1], [1, 2], [0, 2]]]  # each in the same order from both its triangles
    is_dry = footing.flat[sides] > 0
    crossed = sides[is_dry[..., 0] != is_dry[..., 1]]
    (first, last), (start, end) = footing.flat[crossed].T, points.flat[crossed].T
    found = start + (end - start) * first / (first - last)
    lines = shapely.multilinestrings(found.view(float).reshape(-1, 2, 2))
    return shapely.build_area(lines).simplify(0.5) if len(found) else shapely.Polygon()


def _barrier_path(hills: Hills) -> str:
    import shapely

    first, last = hills.points[0, 0] - _BEYOND * (1 + 1j), hills.points[-1, -1] + _BEYOND * (1 + 1j)
    area = polygons(shapely.box(first.real, first.imag, last.real, last.imag) - _walkable(hills), 4)
    return " ".join(
        f"M{' '.join(map(str, ring.round(2).ravel().tolist()))}Z" for ring in rings(area)
    )


@system(stage="update", needs=Landscape)
class Fencing(esper.Processor):
    def process(self, game: Simulation) -> None:
        store = game.world.store(Landscape)
        hills, landscape = hills_of(game), store.views[store.group.rows[-1]]
        if hills is None or landscape.fenced == hills.checksum:
            return
        for each in map(store.views.__getitem__, store.group.tolist()):
            game.destroy(each.barrier)
            each.fenced = None
        landscape.fenced = hills.checksum
        if hills.form.sea or hills.form.cliff_angle < 90:
            outline: Any = {"path": _barrier_path(hills), "is_bedrock": True}
            made = esper.create_entity(Transform(visible=False), Terrain(**outline))
            landscape.barrier = game.entity(made)


@system(stage="opening", needs=Landscape)
class Surveying(Fencing):
    def process(self, game: Simulation) -> None:
        if not game.world.is_restored:
            super().process(game)


@system(stage="removal")
class Unfencing(esper.Processor):
    def process(self, game: Simulation) -> None:
        store = game.world.store(Landscape)
        for record in list(game.world.dying) if store.capacity else ():
            if store.has(record.row):
                game.destroy(store["barrier"].cells[record.row])
