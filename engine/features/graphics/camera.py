"""The `<camera>` component, and the `View` of a scene that follows from it."""

import cmath
import math
from typing import Annotated

import esper
import numpy as np

from engine.features.graphics.height.landscape import hills_of
from engine.geometry.curves import Point
from engine.geometry.pose import Pose
from engine.render.stacking import Stacking
from engine.render.view import CameraTarget, Projection, View, clamp_to_bounds
from engine.runtime.batches import Batch
from engine.runtime.scene import SceneInstance
from engine.runtime.transactions import ANY_FIELD
from engine.runtime.travel import Arrival
from engine.schema.decorators import scene_settings, system
from engine.schema.field_types import Amount, ItemsType, Number, Pair, Selector, Size
from engine.world.components import component
from engine.world.entities import Record, pose_of

Bounds = Annotated[tuple[float, ...], ItemsType(Number(), 4, "left, top, right and bottom")]
_SHAKE_HALF_LIFE = 0.08  # seconds


@scene_settings
class ViewSettings:
    view: Projection = "flat"
    """How the level is projected. It affects only drawing, picking and a `<topdown>`'s controls."""
    eye_height: Annotated[float, Number(10)] = 600
    """In a top-down view, how high the eye is. A lower one makes walls lean further."""


@component
class Camera:
    """Centres the view on its entity. If there are several cameras, the newest is used."""

    follow: Selector | None = None
    """Another entity to follow. The camera moves to it, and stays put if it is destroyed."""
    zoom: Annotated[float, Number(0.001, 1000)] = 1
    """How much larger the world is drawn."""
    offset: Pair = (0, 0)
    """Where to look, relative to the entity."""
    smoothing: Amount = 0
    """Seconds by which the view trails behind."""
    dead_zone: Size = (0, 0)
    """A box in the middle of the view, within which the entity moves without moving the view."""
    bounds: Bounds | None = None
    """A box that the view stays inside, even turned or shaken. In an isometric view, only the
    centre of the view stays inside."""
    rotate: bool = False
    """Turns the view with the camera's own entity."""
    shake: Amount = 0
    """Set it to jolt the view by that many pixels. It dies away by itself."""
    glide: bool = False
    """In pixel art, moves the view by the window's pixels, and not by the game's larger ones."""
    center: Pair | None = None
    """A trailing view's centre. The engine sets it; set it to `none` to cut to the entity."""
    moved: Pair = (0, 0)
    """How far `center` moved in the last tick. The engine sets it."""


def _followed(scene: SceneInstance, row: int) -> Record:
    """The newest entity that matches the camera's `follow`, or else the camera's own entity."""
    world = scene.world
    selector = world.store(Camera)["follow"].cells[row]
    group = world.groups[selector] if selector else None
    return world.records[group.rows[-1] if group and group.count else row]  # type: ignore[no-any-return]


def watch_view(batch: Batch) -> None:
    """Tells a batch what `view_of` reads besides the cameras and the landscape."""
    for name in ("view", "eye_height"):
        batch.variable("scene", name)
    cameras = batch.world.store(Camera)
    for row in cameras.group.tolist():
        batch.selector(cameras["follow"].cells[row])
        batch.transaction.see_with_ancestors(ANY_FIELD, np.array([_followed(batch.scene, row).row]))


def _angle(scene: SceneInstance, row: int, rewind: float = 0) -> float:
    """The view's rotation in degrees. Here and below, `rewind=1` asks about the previous tick."""
    rotates = scene.world.store(Camera)["rotate"].cells[row]
    return pose_of(scene.world.records[row], rewind).angle if rotates else 0.0


def _clamp_to_bounds(scene: SceneInstance, row: int, centre: Point, rewind: float = 0) -> Point:
    camera = scene.world.store(Camera).views[row]
    if not (bounds := camera.bounds):
        return centre
    clamps_edges = scene.world.scene_variables.stored["view"] != "isometric"
    size = complex(*scene.size) / camera.zoom * clamps_edges
    return clamp_to_bounds(centre, bounds, size, _angle(scene, row, rewind))


def _target_point(scene: SceneInstance, row: int, followed: Record, rewind: float = 0) -> Point:
    """Where the view would be centred with no smoothing and no dead zone."""
    pose, offset = pose_of(followed, rewind), scene.world.store(Camera).views[row].offset
    return _clamp_to_bounds(scene, row, (pose.x + offset[0], pose.y + offset[1]), rewind)


def _lags(camera: Camera) -> bool:
    """Whether the view can lag behind its target, so that `center` must be tracked."""
    return bool(camera.smoothing or any(camera.dead_zone))


def _shake_offset(scene: SceneInstance, amplitude: float, tick: int) -> tuple[float, float]:
    """Sines of unrelated frequencies look random, and use none of the game's random numbers."""
    time = tick * scene.dt
    return amplitude * math.sin(time * 91), amplitude * math.sin(time * 73 + 1)


def _target(followed: Record) -> CameraTarget:
    """What pixel art holds steady: the entity, or the outermost ancestor that carries it along."""
    if followed.parent and set(followed.archetype.components) <= {"transform", "camera"}:
        followed = followed.parent  # the camera is only attached to it
    targets = []
    for each in followed.self_and_ancestors():
        now, before = (complex(*pose_of(each, rewind)[:2]) for rewind in (0, 1))
        if now != before or each is followed:
            targets.append(CameraTarget(each.row, now, now - before))
    return targets[-1]


def view_of(scene: SceneInstance, shaken: bool = False) -> View:
    """The view through the newest camera, with its last tick's motion for interpolation."""
    cameras = scene.world.store(Camera)
    settings = scene.world.scene_variables.stored
    view = View(
        projection=settings["view"],
        camera_height=settings["eye_height"],
        height_field=hills_of(scene.world),
        subpixels=int(scene.program.settings.pixel_art),
    )
    if not cameras.group.count:
        return view
    row = int(cameras.group.rows[-1])
    camera, followed = cameras.views[row], _followed(scene, row)
    if _lags(camera) and camera.center:
        now, step = _clamp_to_bounds(scene, row, camera.center), camera.moved
    else:
        now, before = (_target_point(scene, row, followed, rewind) for rewind in (0, 1))
        step = now[0] - before[0], now[1] - before[1]
    if shaken and camera.shake:
        amplitude, tick = camera.shake / camera.zoom, scene.world.tick
        shake, last = (_shake_offset(scene, amplitude, tick - ago) for ago in (0, 1))
        before = now[0] - step[0] + last[0], now[1] - step[1] + last[1]
        before = _clamp_to_bounds(scene, row, before, rewind=1)
        now = _clamp_to_bounds(scene, row, (now[0] + shake[0], now[1] + shake[1]))
        step = now[0] - before[0], now[1] - before[1]
    view.centre, view.last_move, view.zoom = now, step, camera.zoom
    view.angle = _angle(scene, row)
    view.last_turn = view.angle - _angle(scene, row, rewind=1)
    view.bounds = None if view.projection == "isometric" else camera.bounds
    if view.subpixels:
        view.target, view.glides = _target(followed), camera.glide
    # A raised entity is drawn higher up the screen, so centre on the ground behind it.
    if view.projection == "isometric":
        rows, heights_of = np.array([followed.row]), scene.resource(Stacking).heights
        z, last_z = (heights_of(rows, view.height_field, rewind)[0] for rewind in (0, 1))
        # One unit of height shifts the picture as far as two along the ground's diagonal.
        back = cmath.rect(-2, math.radians(view.angle + 45))
        view.centre = now[0] + back.real * z, now[1] + back.imag * z
        view.last_move = step[0] + back.real * (z - last_z), step[1] + back.imag * (z - last_z)
    return view


@system(stage="late", needs=Camera)
class UpdateCameras(esper.Processor):
    """Moves each camera to the entity that it follows, decays its shake, and applies smoothing."""

    def process(self, scene: SceneInstance) -> None:
        world = scene.world
        for row in world.store(Camera).group.tolist():
            camera = world.store(Camera).views[row]
            entity = world.records[row]
            followed = _followed(scene, row)
            target = pose_of(followed)
            if followed is not entity:
                parent = pose_of(entity.parent)
                x, y = parent.apply_inverse(target.x - parent.x, target.y - parent.y)
                world.columns["x"].put(row, x)
                world.columns["y"].put(row, y)
            if camera.shake:
                decayed = camera.shake * 0.5 ** (scene.dt / _SHAKE_HALF_LIFE)
                camera.shake = decayed if decayed > 0.05 else 0
            if _lags(camera):
                self._move_center(scene, row, followed, target)
            elif camera.center:
                camera.center = None

    def _move_center(self, scene: SceneInstance, row: int, followed: Record, target: Pose) -> None:
        camera = scene.world.store(Camera).views[row]
        before = camera.center or _target_point(scene, row, followed, rewind=1)
        wanted = []
        for axis, position in enumerate(target[:2]):
            distance = position + camera.offset[axis] - before[axis]
            half_zone = camera.dead_zone[axis] / 2 / camera.zoom
            wanted.append(before[axis] + distance - min(max(distance, -half_zone), half_zone))
        x, y = _clamp_to_bounds(scene, row, (wanted[0], wanted[1]))
        # With this fraction, the view lags by `smoothing` seconds at any tick rate.
        fraction = scene.dt / (camera.smoothing + scene.dt)
        eased = before[0] + (x - before[0]) * fraction, before[1] + (y - before[1]) * fraction
        now = _clamp_to_bounds(scene, row, eased)
        camera.center, camera.moved = now, (now[0] - before[0], now[1] - before[1])


@system(stage="arrival", needs=Camera)
class CutToTravellers(esper.Processor):
    """A trailing camera must not pan across the room to the door."""

    def process(self, scene: SceneInstance) -> None:
        store, travellers = scene.world.store(Camera), scene.resource(Arrival).travellers
        for row in store.group.tolist():
            if _followed(scene, row) in travellers:
                store.views[row].center = None


@system(stage="frame")
class UpdateView(esper.Processor):
    def process(self, scene: SceneInstance) -> None:
        vars(scene.resource(View)).update(vars(view_of(scene, shaken=True)))


def screen_position(scene: SceneInstance, entity: Record) -> complex:
    """Where an entity is seen, in the game's pixels from the top left."""
    stacking, view, rows = scene.resource(Stacking), view_of(scene), np.array([entity.row])
    layer, z = (
        stacking.layers[stacking.order(rows)[0][0]],
        stacking.heights(rows, view.height_field)[0],
    )
    return complex(view.project(layer, scene.size, complex(*pose_of(entity)[:2]), z))
