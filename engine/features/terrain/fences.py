"""Turns where one cannot walk on a landscape into unseen terrain, which is then solid like any."""

from typing import Any

import esper
import numpy as np

from engine.features.graphics.height.landscape import Hills, Landscape, hills_in
from engine.geometry.outline import polygons, rings
from engine.world.components import Transform
from engine.world.entities import record
from engine.world.world import World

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


def fence(world: World) -> None:
    """Makes the newest landscape's barrier, unless it has one that fits."""
    if (hills := hills_in(world)) is None:
        return
    store = world.store(Landscape)
    landscape = store.views[store.group.rows[-1]]
    if landscape.fenced == hills.checksum:
        return
    for each in map(store.views.__getitem__, store.group.tolist()):
        if each.barrier:
            world.destroy([record(each.barrier)])
        each.fenced = None
    landscape.fenced = hills.checksum
    if hills.form.sea or hills.form.cliff_angle < 90:
        terrain = world.stores["terrain"].type(path=_barrier_path(hills), is_bedrock=True)
        made = esper.create_entity(Transform(visible=False), terrain)
        world.sync()
        landscape.barrier = world.by_id[made].handle
