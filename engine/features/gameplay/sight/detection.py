"""Works out which targets each `<vision>` sees, and raises `seen` and `lost`."""

from collections import defaultdict
from typing import Any

import esper
import numpy as np

from engine.features.gameplay.sight.vision import Vision
from engine.features.graphics.lighting import light_at
from engine.geometry.boxes import overlaps
from engine.render.stacking import Stacking
from engine.runtime.scene import SceneInstance
from engine.schema.decorators import function, system
from engine.world.columns import Rows
from engine.world.entities import Entity, record
from engine.world.hierarchy import complex_positions, poses
from engine.world.world import Event, World

Sightings = dict[Entity, list[float]]  # the [x, y] of each target in sight

_PRELOAD_DISTANCE = 4096  # px around each viewer


def _can_see_pairs(scene: SceneInstance, viewers: Rows, targets: Rows) -> Any:
    """Whether each viewer sees the target at the same index. All viewers have a `<vision>`."""
    from engine.features.gameplay.sight.raycasts import SightBlockers

    world, store = scene.world, scene.world.store(Vision)
    pose, destinations = poses(world, viewers), complex_positions(world, targets)
    max_range, cone, min_light, near = (
        store[name].array[viewers] for name in ("range", "cone", "light", "near")
    )
    origins = pose.x + 1j * pose.y
    local = (destinations - origins) * np.exp(-1j * np.radians(pose.angle)) * pose.mirror
    is_near = abs(local) <= near * pose.scale
    is_in_cone = abs(np.angle(local, deg=True)) <= cone / 2 + 1e-9
    sees = (abs(local) <= max_range * pose.scale) & is_in_cone
    sees = (sees | is_near) & (viewers != targets)
    if len(indices := np.flatnonzero(sees)):
        is_visible = scene.resource(Stacking).order(targets[indices])[2]
        sees[indices] = is_visible & scene.resource(SightBlockers).are_clear(
            origins[indices], destinations[indices], viewers[indices], targets[indices]
        )
    if len(indices := np.flatnonzero(sees & (min_light > 0) & ~is_near)):
        points, inverse = np.unique(destinations[indices], return_inverse=True)
        lights = np.take([light_at(scene, p.real, p.imag) for p in points.tolist()], inverse)
        sees[indices] = lights >= min_light[indices]
    return sees


def _cone_boxes(scene: SceneInstance, rows: Rows) -> Any:
    from engine.features.gameplay.sight.raycasts import boxes_around

    store, pose = scene.world.store(Vision), poses(scene.world, rows)
    ranges = np.maximum(store["range"].array[rows], store["near"].array[rows]) * pose.scale
    return boxes_around(pose.x + 1j * pose.y, ranges)


@system(stage="opening", needs=Vision)
class PreloadOccluders(esper.Processor):
    """Caches nearby terrain edges at load, so that the first ticks do not stutter."""

    def process(self, scene: SceneInstance) -> None:
        from engine.features.gameplay.sight.raycasts import SightBlockers, boxes_around

        positions = complex_positions(scene.world, scene.world.store(Vision).group.rows)
        scene.resource(SightBlockers).edges_near(boxes_around(positions, _PRELOAD_DISTANCE))


@system(stage="late", needs=Vision)
class DetectTargets(esper.Processor):
    def __init__(self) -> None:
        self._version: object = None

    def process(self, scene: SceneInstance) -> None:
        from engine.features.gameplay.sight.raycasts import segment_boxes

        world, store = scene.world, scene.world.store(Vision)
        if (version := (store.group.version, store["target"].version)) != self._version:
            viewers_by_selector = defaultdict(list)
            for row in store.group.tolist():
                viewers_by_selector[store["target"].cells[row]].append(row)
            self._viewers = {
                target: np.array(rows) for target, rows in viewers_by_selector.items() if target
            }
            self._version = version
        now: dict[int, Sightings] = defaultdict(dict)
        for selector, rows in self._viewers.items():
            candidates = world.groups[selector].rows
            positions = complex_positions(world, candidates)
            first, second = overlaps(_cone_boxes(scene, rows), segment_boxes(positions, positions))
            if not len(first):
                continue
            order = second.argsort(kind="stable")
            viewers, targets = rows[first[order]], candidates[second[order]]
            sees = _can_see_pairs(scene, viewers, targets)
            pairs = (each[sees].tolist() for each in (viewers, targets, positions[second[order]]))
            for viewer, target, place in zip(*pairs, strict=True):
                now[viewer][world.records[target].handle] = [place.real, place.imag]
        affected = {*_rows_with_sightings(world), *now}
        for row in sorted(affected, key=world.serials.cells.__getitem__):
            _set_sightings(world, row, now.get(row, {}))


def _rows_with_sightings(world: World) -> Any:
    store = world.store(Vision)
    return store.group.rows[store["sees"].array[store.group.index].nonzero()[0]].tolist()


def _sightings(world: World, row: int) -> Sightings:
    store = world.store(Vision)
    return dict(zip(store["sees"].cells[row], store["spots"].cells[row], strict=True))


def _set_sightings(world: World, row: int, after: Sightings) -> None:
    """Stores what a viewer sees now, and raises events for the differences."""
    store = world.store(Vision)
    if store["sees"].cells[row] != list(after) or store["spots"].cells[row] != list(after.values()):
        before, viewer = _sightings(world, row), [world.records[row]]
        store["sees"].put(row, list(after))
        store["spots"].put(row, list(after.values()))
        for other, (x, y) in before.items():
            if other not in after:
                world.events.append(Event("lost", viewer, other._record, {"x": x, "y": y}))
        world.events.extend(Event("seen", viewer, o._record) for o in after if o not in before)


@system(stage="removal", needs=Vision)
class LoseDestroyedTargets(esper.Processor):
    """Raises `lost` for a destroyed target while rules can still read its values."""

    def process(self, scene: SceneInstance) -> None:
        for row in _rows_with_sightings(scene.world):
            living = {target: xy for target, xy in _sightings(scene.world, row).items() if target}
            _set_sightings(scene.world, row, living)


@function
def can_see(scene: SceneInstance, viewer: Entity, target: Entity | None) -> bool:
    """Whether no wall is between them, and the target is in the viewer's `<vision>`, if any."""
    from engine.features.gameplay.sight.raycasts import SightBlockers

    if not target:
        return False
    rows = np.array([[record(viewer).row], [record(target).row]])
    if scene.world.store(Vision).has(rows[0, 0]):
        return bool(_can_see_pairs(scene, *rows)[0])
    starts, ends = (complex_positions(scene.world, each) for each in rows)
    return bool(scene.resource(SightBlockers).are_clear(starts, ends, *rows)[0])


@function
def clear_line(scene: SceneInstance, x: float, y: float, to_x: float, to_y: float) -> bool:
    """Whether nothing that casts a shadow is between two points."""
    from engine.features.gameplay.sight.raycasts import SightBlockers

    starts, ends = np.array([[complex(x, y)], [complex(to_x, to_y)]])
    return bool(scene.resource(SightBlockers).are_clear(starts, ends, *np.full((2, 1), -1))[0])
