"""Works out who sees whom, and raises the events."""

from collections import defaultdict
from typing import Any

import esper
import numpy as np

from engine.features.gameplay.sight.lines import Walls, boxes_around, boxes_of
from engine.features.gameplay.sight.vision import Vision
from engine.features.graphics.lighting import light_at
from engine.geometry.boxes import overlaps
from engine.render.stacking import Stacking
from engine.runtime.scene import SceneInstance
from engine.schema.decorators import function, system
from engine.world.columns import Rows
from engine.world.entities import Entity, record
from engine.world.hierarchy import places_of, poses
from engine.world.world import Event, World

Sighted = dict[Entity, list[float]]  # with where each is

_SCOUTED = 4096  # px around each viewer in which walls are made ready at load


def _see(scene: SceneInstance, viewers: Rows, targets: Rows) -> Any:
    """For pairs whose viewers all have a `<vision>`."""
    world, store = scene.world, scene.world.store(Vision)
    pose, there = poses(world, viewers), places_of(world, targets)
    reach, cone, least, near = (store[n].array[viewers] for n in ("range", "cone", "light", "near"))
    here = pose.x + 1j * pose.y
    ahead = (there - here) * np.exp(-1j * np.radians(pose.angle)) * pose.mirror
    is_near = abs(ahead) <= near * pose.scale
    sees = (abs(ahead) <= reach * pose.scale) & (abs(np.angle(ahead, deg=True)) <= cone / 2 + 1e-9)
    sees = (sees | is_near) & (viewers != targets)
    if len(at := np.flatnonzero(sees)):
        is_visible = scene.resource(Stacking).order(targets[at])[2]
        sees[at] = is_visible & scene.resource(Walls).are_clear(
            here[at], there[at], viewers[at], targets[at]
        )
    if len(at := np.flatnonzero(sees & (least > 0) & ~is_near)):
        spots, back = np.unique(there[at], return_inverse=True)
        sees[at] = (
            np.take([light_at(scene, p.real, p.imag) for p in spots.tolist()], back) >= least[at]
        )
    return sees


def _cone_boxes(scene: SceneInstance, rows: Rows) -> Any:
    store, pose = scene.world.store(Vision), poses(scene.world, rows)
    reaches = np.maximum(store["range"].array[rows], store["near"].array[rows]) * pose.scale
    return boxes_around(pose.x + 1j * pose.y, reaches)


@system(stage="opening", needs=Vision)
class Scouting(esper.Processor):
    """Builds at load what would otherwise hold up a tick."""

    def process(self, scene: SceneInstance) -> None:
        places = places_of(scene.world, scene.world.store(Vision).group.rows)
        scene.resource(Walls).around(boxes_around(places, _SCOUTED))


@system(stage="late", needs=Vision)
class Looking(esper.Processor):
    def __init__(self) -> None:
        self._version: object = None

    def process(self, scene: SceneInstance) -> None:
        world, store = scene.world, scene.world.store(Vision)
        if (version := (store.group.version, store["target"].version)) != self._version:
            seekers = defaultdict(list)
            for row in store.group.tolist():
                seekers[store["target"].cells[row]].append(row)
            self._seekers = {target: np.array(rows) for target, rows in seekers.items() if target}
            self._version = version
        now: dict[int, Sighted] = defaultdict(dict)
        for selector, rows in self._seekers.items():
            sought = world.groups[selector].rows
            places = places_of(world, sought)
            first, second = overlaps(_cone_boxes(scene, rows), boxes_of(places, places))
            if not len(first):
                continue
            order = second.argsort(kind="stable")
            viewers, targets = rows[first[order]], sought[second[order]]
            sees = _see(scene, viewers, targets)
            pairs = (each[sees].tolist() for each in (viewers, targets, places[second[order]]))
            for viewer, target, place in zip(*pairs, strict=True):
                now[viewer][world.records[target].handle] = [place.real, place.imag]
        for row in sorted({*_seeing(world), *now}, key=world.serials.cells.__getitem__):
            _notice(world, row, now.get(row, {}))


def _seeing(world: World) -> Any:
    """The rows of those that had anything in sight."""
    store = world.store(Vision)
    return store.group.rows[store["sees"].array[store.group.index].nonzero()[0]].tolist()


def _sighted(world: World, row: int) -> Sighted:
    store = world.store(Vision)
    return dict(zip(store["sees"].cells[row], store["spots"].cells[row], strict=True))


def _notice(world: World, row: int, after: Sighted) -> None:
    store = world.store(Vision)
    if store["sees"].cells[row] != list(after) or store["spots"].cells[row] != list(after.values()):
        before, viewer = _sighted(world, row), [world.records[row]]
        store["sees"].put(row, list(after))
        store["spots"].put(row, list(after.values()))
        for other, (x, y) in before.items():
            if other not in after:
                world.events.append(Event("lost", viewer, other._record, {"x": x, "y": y}))
        world.events.extend(Event("seen", viewer, o._record) for o in after if o not in before)


@system(stage="removal", needs=Vision)
class Forgetting(esper.Processor):
    """Raises `lost` while what was destroyed can still be read."""

    def process(self, scene: SceneInstance) -> None:
        for row in _seeing(scene.world):
            living = {each: spot for each, spot in _sighted(scene.world, row).items() if each}
            _notice(scene.world, row, living)


@function
def can_see(scene: SceneInstance, viewer: Entity, target: Entity | None) -> bool:
    """Whether no wall is between them, and the target is within any `<vision>` of the viewer."""
    if not target:
        return False
    rows = np.array([[record(viewer).row], [record(target).row]])
    if scene.world.store(Vision).has(rows[0, 0]):
        return bool(_see(scene, *rows)[0])
    starts, ends = (places_of(scene.world, each) for each in rows)
    return bool(scene.resource(Walls).are_clear(starts, ends, *rows)[0])


@function
def clear_line(scene: SceneInstance, x: float, y: float, to_x: float, to_y: float) -> bool:
    """Whether nothing that casts a shadow is between two points."""
    starts, ends = np.array([[complex(x, y)], [complex(to_x, to_y)]])
    return bool(scene.resource(Walls).are_clear(starts, ends, *np.full((2, 1), -1))[0])
