"""The `<camera>` component, and the `View`s of a scene that follow from it."""

import cmath
import math
from collections.abc import Mapping
from typing import Annotated, Any

import esper
import numpy as np

from engine.compiler.elements import Layer
from engine.errors import Invalid
from engine.features.graphics.height.landscape import hills_of
from engine.features.graphics.render_textures.texture import RenderTexture, texture_entity
from engine.geometry.curves import Point
from engine.geometry.pose import Pose
from engine.render.stacking import Stacking
from engine.render.view import CameraTarget, Projection, Subviews, View, Viewport, clamp_to_bounds
from engine.runtime.batches import Batch
from engine.runtime.clock import Clock
from engine.runtime.scene import SceneInstance
from engine.runtime.transactions import ANY_FIELD
from engine.runtime.travel import Arrival
from engine.schema.decorators import scene_settings, system
from engine.schema.field_types import (
    Amount,
    Color,
    EntityRef,
    ItemsType,
    Number,
    Pair,
    Reference,
    Selector,
    Size,
)
from engine.schema.spec import OneOf
from engine.world.components import component
from engine.world.entities import Record, pose_of

Bounds = Annotated[tuple[float, ...], ItemsType(Number(), 4, "left, top, right and bottom")]
Area = Annotated[tuple[float, ...], ItemsType(Number(), 4, "left, top, width and height")]
LayerNames = Annotated[tuple[str, ...], ItemsType(Reference("layer"), label="layers")]
_OUTPUT = OneOf("output")
_SHAKE_HALF_LIFE = 0.08  # seconds


@scene_settings
class ViewSettings:
    view: Projection = "flat"
    """How the level is projected. It affects only drawing, picking and a `<topdown>`'s controls."""
    eye_height: Annotated[float, Number(10)] = 600
    """In a top-down view, how high the eye is. A lower one makes walls lean further."""


@component
class Camera:
    """Centres the view on its entity. Of the cameras that fill the screen, the newest is used."""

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
    viewport: Annotated[Area | None, _OUTPUT] = None
    """The part of the screen that it fills, in pixels. A smaller one is drawn over a larger."""
    texture: Annotated[EntityRef, _OUTPUT] = None
    """An entity whose `<render_texture>` it draws into, in place of the screen."""
    layers: LayerNames = ()
    """The world layers that it shows, besides those whose `camera` it is. All when absent."""
    background: Color | None = None
    """The colour behind what it shows. The scene's when absent."""
    lit: bool = True
    """False makes it ignore lighting, as a map should."""
    enabled: bool = True
    """False turns it off. It still follows its entity."""

    @staticmethod
    def check(fields: Mapping[str, Any], components: Mapping[str, Any]) -> None:
        if (viewport := fields.get("viewport")) in (None, ...):
            return
        if min(viewport[2:]) < 0:
            raise Invalid("A viewport is left, top, width and height. Its size cannot be negative.")
        if min(viewport[2:]) > 0 and max(viewport) <= 1:
            raise Invalid("A viewport is in the game's pixels, and not in fractions of the screen.")


def followed_by(scene: SceneInstance, row: int) -> Record:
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
        batch.transaction.see_with_ancestors(
            ANY_FIELD, np.array([followed_by(batch.scene, row).row])
        )


def _angle(scene: SceneInstance, row: int, rewind: float = 0) -> float:
    """The view's rotation in degrees. Here and below, `rewind=1` asks about the previous tick."""
    rotates = scene.world.store(Camera)["rotate"].cells[row]
    return pose_of(scene.world.records[row], rewind).angle if rotates else 0.0


def _viewport(scene: SceneInstance, row: int) -> Viewport | None:
    """None for the whole screen. It is empty if the camera's render texture does not exist."""
    cameras, records = scene.world.store(Camera), scene.world.records
    if reference := cameras["texture"].cells[row]:
        if (found := texture_entity(records[row], reference)) is None:
            return Viewport(0, 0, 0, 0)
        return Viewport(0, 0, *scene.world.store(RenderTexture)["size"].cells[found.row])
    if area := cameras["viewport"].cells[row]:
        return Viewport.rounded(*area[:2], *map(min, area[2:], scene.size))
    return None


def _clamp_to_bounds(scene: SceneInstance, row: int, centre: Point, rewind: float = 0) -> Point:
    camera = scene.world.store(Camera).views[row]
    if not (bounds := camera.bounds):
        return centre
    clamps_edges = scene.world.scene_variables.stored["view"] != "isometric"
    viewport = _viewport(scene, row)
    size = complex(*(viewport.size if viewport else scene.size)) / camera.zoom * clamps_edges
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


class CameraSetup:
    """Which cameras draw where, and which layers. It is worked out again only when that changes."""

    def __init__(self, scene: SceneInstance) -> None:
        self._scene, self._cameras = scene, scene.world.store(Camera)
        self._owned = [layer for layer in scene.resource(Stacking).layers if layer.camera]
        textures = scene.world.store(RenderTexture)
        self._watched: list[Any] = [
            *(self._cameras[name] for name in ("viewport", "texture", "layers", "enabled")),
            self._cameras.group,
            *(textures.group, textures["size"]),
            *(scene.world.groups[layer.camera] for layer in self._owned),
        ]
        self._versions: object = None
        # Cameras are given by their rows.
        self.whole: int | None = None  # the one that fills the screen
        self.viewports: dict[int, Viewport] = {}  # in drawing order
        self.textures: dict[int, Record] = {}
        # Those that players look through: not a minimap, which lies on a larger view.
        self.main: list[int | None] = [None]
        self.hidden: dict[int | None, frozenset[str]] = {}  # names of layers
        self.huds: dict[str, Viewport] = {}  # see `View.huds`

    def refreshed(self) -> "CameraSetup":
        if (versions := [each.version for each in self._watched]) != self._versions:
            self._sort_cameras()
            self._assign_layers()
            self._versions = versions
        return self

    def _sort_cameras(self) -> None:
        scene, viewports, by_texture = self._scene, {}, {}
        self.whole = None
        for row in self._cameras.group.tolist():
            if not self._cameras["enabled"].cells[row]:
                continue
            if (viewport := _viewport(scene, row)) is None:
                self.whole = row
            elif reference := self._cameras["texture"].cells[row]:
                if found := texture_entity(scene.world.records[row], reference):
                    by_texture[found] = row
            elif min(viewport.size):
                viewports[row] = viewport
        self.textures = {row: found for found, row in by_texture.items()}
        self.viewports = dict(sorted(viewports.items(), key=lambda e: -math.prod(e[1].size)))
        self.main = [self.whole]
        if self.whole is None and viewports:
            self.main = [
                row
                for row, own in viewports.items()
                if not any(
                    math.prod(other.size) > math.prod(own.size) and other.contains(own.middle)
                    for other in viewports.values()
                )
            ]

    def _assign_layers(self) -> None:
        scene, layers = self._scene, self._scene.resource(Stacking).layers
        rows = [row for row in self._cameras.group.tolist() if self._is_used(row)]
        owners, self.huds = {}, {}
        for layer in self._owned:
            matching = set(scene.world.groups[layer.camera].tolist())
            owners[layer.name] = found = [row for row in rows if row in matching]
            if layer.space == "screen" and found:
                del found[:-1]  # it is laid out for one viewport
                self.huds[layer.name] = _viewport(scene, found[0]) or Viewport(0, 0, *scene.size)

        def shows(row: int | None, layer: Layer) -> bool:
            if layer.space == "screen" and row == self.whole:  # which draws every viewport's too
                return not layer.camera or bool(set(owners[layer.name]) - self.textures.keys())
            if layer.camera:
                return row in owners[layer.name]
            if layer.space == "screen":
                return row not in self.textures
            if row is None:
                return not self.viewports
            listed = self._cameras["layers"].cells[row]
            return not listed or layer.name in listed

        self.hidden = {
            row: frozenset(layer.name for layer in layers if not shows(row, layer))
            for row in (*rows, self.whole)
        }

    def _is_used(self, row: int) -> bool:
        return row == self.whole or row in self.viewports or row in self.textures


def camera_setup(scene: SceneInstance) -> CameraSetup:
    return scene.resource(CameraSetup).refreshed()


def view_of(scene: SceneInstance, row: int | None, shaken: bool = False) -> View:
    """The view through the camera in a row, or through none, with its last tick's motion."""
    setup = camera_setup(scene)
    cameras = scene.world.store(Camera)
    settings = scene.world.scene_variables.stored
    view = View(
        projection=settings["view"],
        camera_height=settings["eye_height"],
        height_field=hills_of(scene.world),
        subpixels=int(scene.program.settings.pixel_art),
        hidden=setup.hidden.get(row, frozenset()),
        huds=setup.huds,
    )
    if row is None:
        return view
    camera, followed = cameras.views[row], followed_by(scene, row)
    view.is_lit, view.background = camera.lit, cameras["background"].cells[row]
    if row != setup.whole:
        view.camera, view.viewport = scene.world.records[row].serial, _viewport(scene, row)
        view.texture = setup.textures[row].serial if row in setup.textures else None
    if _lags(camera) and camera.center:
        now, step = _clamp_to_bounds(scene, row, camera.center), camera.moved
    else:
        now, before = (_target_point(scene, row, followed, rewind) for rewind in (0, 1))
        step = now[0] - before[0], now[1] - before[1]
    if shaken and camera.shake:
        clock = scene.resource(Clock)
        amplitude, tick = camera.shake / camera.zoom, scene.world.tick + clock.skipped
        # It keeps real time, so it can share the scene's interpolation only at full speed.
        shake, last = (_shake_offset(scene, amplitude, tick - ago) for ago in (0, clock.pace == 1))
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
    """Moves each camera to the entity that it follows, and applies smoothing."""

    def process(self, scene: SceneInstance) -> None:
        world = scene.world
        for row in world.store(Camera).group.tolist():
            camera = world.store(Camera).views[row]
            entity = world.records[row]
            followed = followed_by(scene, row)
            target = pose_of(followed)
            if followed is not entity:
                parent = pose_of(entity.parent)
                x, y = parent.apply_inverse(target.x - parent.x, target.y - parent.y)
                world.columns["x"].put(row, x)
                world.columns["y"].put(row, y)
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


@system(stage="late", needs=Camera, clock="real")
class DecayShake(esper.Processor):
    def process(self, scene: SceneInstance) -> None:
        store = scene.world.store(Camera)
        for row in store.group.tolist():
            if shake := store["shake"].cells[row]:
                decayed = shake * 0.5 ** (scene.dt / _SHAKE_HALF_LIFE)
                store["shake"].put(row, decayed if decayed > 0.05 else 0.0)


@system(stage="arrival", needs=Camera)
class CutToTravellers(esper.Processor):
    """A trailing camera must not pan across the room to the door."""

    def process(self, scene: SceneInstance) -> None:
        store, travellers = scene.world.store(Camera), scene.resource(Arrival).travellers
        for row in store.group.tolist():
            if followed_by(scene, row) in travellers:
                store.views[row].center = None


@system(stage="frame")
class UpdateView(esper.Processor):
    def process(self, scene: SceneInstance) -> None:
        setup = camera_setup(scene)
        vars(scene.resource(View)).update(vars(view_of(scene, setup.whole, shaken=True)))
        rows = *setup.textures, *setup.viewports
        scene.resource(Subviews)[:] = [view_of(scene, row, shaken=True) for row in rows]
