"""Makes a landscape's sea and cliffs solid, by covering them with invisible terrain."""

from typing import Any

import esper
import numpy as np

from engine.features.graphics.height.landscape import Hills, Landscape, hills_of
from engine.geometry.outline import polygons, rings
from engine.world.components import Transform
from engine.world.entities import record
from engine.world.world import World

_BORDER = 200  # px of barrier around the outside of the landscape


def _walkable(hills: Hills) -> Any:
    """The area where the hills' walkability is above 0, found by marching triangles."""
    import shapely

    footing = np.pad(np.where(hills.walkability, hills.walkability, -1e-9), 1, constant_values=-1e9)
    points = np.pad(hills.points, 1, "reflect", reflect_type="odd")
    indices = np.arange(footing.size).reshape(footing.shape)
    triangles = [
        (indices[:-1, :-1], middle, indices[1:, 1:])
        for middle in (indices[:-1, 1:], indices[1:, :-1])
    ]
    corners = np.concatenate([np.stack(half, axis=-1).reshape(-1, 3) for half in triangles])
    # Two triangles list a shared side in the same order, so both get exactly the same crossing.
    sides = corners[:, [[0, 1], [1, 2], [0, 2]]]
    is_walkable = footing.flat[sides] > 0
    crossed = sides[is_walkable[..., 0] != is_walkable[..., 1]]
    (first, last), (start, end) = footing.flat[crossed].T, points.flat[crossed].T
    crossings = start + (end - start) * first / (first - last)
    lines = shapely.multilinestrings(crossings.view(float).reshape(-1, 2, 2))
    return shapely.build_area(lines).simplify(0.5) if len(crossings) else shapely.Polygon()


def _barrier_path(hills: Hills) -> str:
    """The area that cannot be walked on, as SVG path data."""
    import shapely

    first, last = hills.points[0, 0] - _BORDER * (1 + 1j), hills.points[-1, -1] + _BORDER * (1 + 1j)
    area = polygons(shapely.box(first.real, first.imag, last.real, last.imag) - _walkable(hills), 4)
    return " ".join(
        f"M{' '.join(map(str, ring.round(2).ravel().tolist()))}Z" for ring in rings(area)
    )


def update_barrier(world: World) -> None:
    """Creates the barrier of the newest landscape, unless it is already up to date."""
    if (hills := hills_of(world)) is None:
        return
    store = world.store(Landscape)
    landscape = store.views[store.group.rows[-1]]
    if landscape.fenced == hills.checksum:
        return
    for other in map(store.views.__getitem__, store.group.tolist()):
        if other.barrier:
            world.destroy([record(other.barrier)])
        other.fenced = None
    landscape.fenced = hills.checksum
    if hills.shape.sea or hills.shape.cliff_angle < 90:
        terrain = world.stores["terrain"].type(path=_barrier_path(hills), is_bedrock=True)
        entity = esper.create_entity(Transform(visible=False), terrain)
        world.sync()
        landscape.barrier = world.by_id[entity].handle
