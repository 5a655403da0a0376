"""The scene as the editor shows it: drawing it, and going between its points and the window's.

Points are complex numbers. A *pixel* is one of the window's, from its top left.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from engine.compiler.elements import Layer
from engine.editor.camera import MAX_ZOOM, MIN_ZOOM, EditorCamera, game_view
from engine.features.graphics.picking import PointerRay, drawables_of
from engine.features.graphics.screen import layer_of
from engine.features.graphics.sorting import YOrder
from engine.features.terrain import TerrainMap
from engine.geometry.outline import rings
from engine.render.outlines import OUTLINE_FIELDS, stored_outline
from engine.render.renderer import Renderer
from engine.render.stacking import Stacking
from engine.render.view import LEVEL_LAYER, Letterbox, Subviews, View
from engine.runtime.scene import SceneInstance
from engine.world.columns import Rows
from engine.world.entities import Record, pose_of
from engine.world.hierarchy import poses

_PICK_RADIUS = 8  # px from its origin within which a click finds an entity


class Viewport:
    def __init__(self, scene: SceneInstance, area: Letterbox, camera: EditorCamera | None) -> None:
        """With no camera it looks through the game's, whose whole picture fills the area."""
        self.scene, self.area, self.camera = scene, area, camera
        self.corner, self.size = complex(area.left, area.top), (area.width, area.height)
        self.view: View = camera.view(scene, self.size) if camera else game_view(scene)
        self._scale = 1 if camera else area.width / scene.size[0]
        self._stacking = scene.resource(Stacking)

    @property
    def zoom(self) -> float:
        """Pixels to one of the world's."""
        return self.view.zoom * self._scale

    def aim(self, renderer: Renderer) -> None:
        """Makes the renderer draw through the editor's camera. Call it before each `prepare`."""
        self.scene.resource(Subviews).clear()
        renderer.size = self.size
        renderer.view = renderer.placement.view = renderer.placement.screen_view = self.view

    def _plane(self, on: Record | None) -> tuple[Layer, float]:
        if on is None:
            return LEVEL_LAYER, 0
        heights = self._stacking.heights(np.array([on.row]), self.view.height_field)
        return layer_of(self.scene, on), heights.item()

    def to_pixels(self, points: Any, on: Record | None = None) -> Any:
        """From world points, on the ground or at the layer and height of an entity."""
        layer, z = self._plane(on)
        if on is None and self.view.height_field:
            z = self.view.height_field.surface(np.asarray(points, complex))
        return self.corner + self._scale * self.view.project(layer, self.scene.size, points, z)

    def to_world(self, pixel: complex, on: Record | None = None) -> complex:
        """The inverse of `to_pixels`."""
        layer, z = self._plane(on)
        ray = self._ray(pixel)
        return complex(ray.at(ray.hill_height() if on is None else z, layer))

    def _ray(self, pixel: complex) -> PointerRay:
        ray = PointerRay(self.scene)
        ray.pixel, ray.view = (pixel - self.corner) / self._scale, self.view
        return ray

    def origins(self, rows: Rows) -> Any:
        """The pixel at which each entity has its position."""
        pose, numbers = poses(self.scene.world, rows), self._stacking.order(rows)[0]
        points, heights = pose.x + 1j * pose.y, self._stacking.heights(rows, self.view.height_field)
        for number in np.unique(numbers).tolist():
            at, layer = numbers == number, self._stacking.layers[number]
            points[at] = self.view.project(layer, self.scene.size, points[at], heights[at])
        return self.corner + self._scale * points

    def outlines(self, record: Record) -> list[Any]:
        """The closed lines, in pixels, of all that an entity draws or collides with."""
        return [self.to_pixels(line, record) for line in world_outlines(self.scene, record)]

    def entities_at(self, pixel: complex) -> list[Record]:
        """All that is drawn at a pixel or has its position there, from the front."""
        world, ray = self.scene.world, self._ray(pixel)
        if not len(rows := world.transform.group.rows):
            return []
        self.scene.resource(TerrainMap).place_pieces()
        numbers, _, is_visible = self._stacking.order(rows)
        depths, ranks = self.scene.resource(YOrder).keys(rows)
        heights, wall = self._stacking.heights(rows, self.view.height_field), ray.first_hit()
        is_near = abs(self.origins(rows) - pixel) < _PICK_RADIUS
        may_hit = is_visible & ray.may_hit(rows, numbers, heights)
        hits = []
        for at in np.flatnonzero(is_near | may_hit | (rows == getattr(wall.record, "row", -1))):
            record, layer = world.records[rows[at]], self._stacking.layers[numbers[at]]
            z = ray.hit_height(record, layer, heights[at]) if may_hit[at] else None
            z = wall.z if record is wall.record else z
            # One that draws nothing has only its marker, which is over everything.
            is_marker = is_near[at] and not is_drawn(record)
            if z is not None or is_marker:
                z = z if z and self.view.shows_height(layer) else 0
                hits.append((is_marker, numbers[at], z, depths[at], ranks[at], at))
        return [world.records[rows[hit[-1]]] for hit in sorted(hits, reverse=True)]

    def pan(self, pixels: complex) -> None:
        if self.camera:
            self.camera.centre -= self.view.from_picture(LEVEL_LAYER, pixels)

    def zoom_at(self, pixel: complex, factor: float) -> None:
        """What is under the pixel stays there."""
        if camera := self.camera:
            offset = self.view.from_picture(
                LEVEL_LAYER, pixel - self.corner - complex(*self.size) / 2
            )
            zoom = min(max(camera.zoom * factor, MIN_ZOOM), MAX_ZOOM)
            camera.centre += offset * (1 - camera.zoom / zoom)
            camera.zoom = zoom

    def frame(self, pixels: Any) -> None:
        """Moves and zooms so that what is now at these pixels fills most of the view."""
        if self.camera and len(pixels):
            low = complex(pixels.real.min(), pixels.imag.min())
            high = complex(pixels.real.max(), pixels.imag.max())
            middle, least = self.corner + complex(*self.size) / 2, 100 * self.zoom
            self.pan(middle - (low + high) / 2)
            sides = max(high.real - low.real, least), max(high.imag - low.imag, least)
            self.zoom_at(middle, 0.92 * min(np.divide(self.size, sides)))

    def game_corners(self) -> Any:
        """The corners of what the player sees, in pixels."""
        game, size = replace(game_view(self.scene), subpixels=0), self.scene.size
        left, top, width, height = game.area(size)
        corners = complex(left, top) + np.array([0, width, width + 1j * height, 1j * height])
        points = game.unproject(LEVEL_LAYER, size, corners)
        return self.corner + self._scale * self.view.project(LEVEL_LAYER, size, points, 0)


def world_outlines(scene: SceneInstance, record: Record) -> list[Any]:
    """`Viewport.outlines`, in the world."""
    found = {outline: centre for _, outline, centre in drawables_of(scene, record)}
    for store in record.stores():
        if store.spec.fields.keys() >= set(OUTLINE_FIELDS) and store.spec.name != "shape":
            found.setdefault(stored_outline(store, record.row), 0j)
    pose, lines = pose_of(record), []
    for outline, centre in found.items():
        for ring in rings(outline.area) if outline else ():
            x, y = pose.apply(ring[:, 0] + centre.real, ring[:, 1] + centre.imag)
            lines.append(pose.x + x + 1j * (pose.y + y))
    return lines


def is_drawn(record: Record) -> bool:
    """Whether it has a picture or terrain of its own, by which it can be clicked."""
    return any(
        hasattr(store.type, "opacity")
        or (store.spec.name == "terrain" and not store["cut"].cells[record.row])
        for store in record.stores()
    )
