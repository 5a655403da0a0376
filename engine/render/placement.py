"""Uploads each entity's world transform, for the quad shader."""

import math
from collections.abc import Hashable
from typing import Any

import numpy as np

from engine.compiler.elements import Layer
from engine.render.stacking import Stacking
from engine.render.textures import DataTexture
from engine.render.view import Subviews, View
from engine.runtime.scene import SceneInstance
from engine.world.change_log import ChangeLog
from engine.world.columns import Index, Rows, index_of
from engine.world.hierarchy import NestedPoses

_FEWEST_TO_SEARCH = 2000  # rows; with fewer, it is quicker to write all than to find the changed


class Placement:
    """Where everything is in a frame: entities' transforms, the camera, and the drawing order."""

    def __init__(self, context: Any, scene: SceneInstance) -> None:
        self.world = scene.world
        self.stacking = scene.resource(Stacking)
        self.layers, self.order = self.stacking.layers, self.stacking.order
        # `view` is the one that is being drawn, and at other times the whole screen's.
        self.view = self.screen_view = scene.resource(View)
        self.subviews = scene.resource(Subviews)
        # By layer: whether it is drawn at the frame's own resolution, and not at the world's.
        self.is_pixel_art = scene.program.settings.pixel_art
        self.is_sharp = np.array(
            [each.sharp if self.is_pixel_art else each.space == "screen" for each in self.layers]
        )
        # By entity row. Each holds the last tick's change too, so that frames can interpolate.
        self.positions = DataTexture(context, np.float32)  # x, y, change of x, change of y
        self.rotations_scales = DataTexture(context, np.float32)  # angle, its change, x, y scales
        self.heights = DataTexture(context, np.float32)  # height, its change
        self.pixel_ratio = 1.0  # frame pixels per game pixel
        self.resolution = 1.0  # world-layer pixels per frame pixel; below 1 on a slow machine
        self.is_still = False  # the frame is a screenshot, so quality matters more than speed
        self.version = 0  # goes up whenever a table changes
        self._nested_poses = NestedPoses(self.world)
        self._last_versions: dict[str, Hashable] = {}
        turning = *self.world.pose_columns[2:], self.world.pose_deltas[2]
        self._turn_log = ChangeLog([*turning, self.world.serials])
        self._next_serial = 0  # `world.next_serial` when the rotations were last written

    @property
    def views(self) -> list[View]:
        return [*self.subviews, self.screen_view]

    def views_showing(self, layer: Layer) -> list[View]:
        """The views in which a layer is drawn. They all share its draw list."""
        views = [each for each in self.subviews if layer.space == "world" or each.texture]
        return [view for view in (*views, self.screen_view) if view.shows(layer)]

    def screen_views(self) -> list[View]:
        """The views that show the world on the screen, from the lowest."""
        views = [self.screen_view, *(each for each in self.subviews if each.texture is None)]
        return [v for v in views if any(e.space == "world" and v.shows(e) for e in self.layers)]

    def zoom_of(self, layer: Layer) -> float:
        """The largest at which the layer is drawn."""
        if layer.space == "screen":
            return 1
        if not self.subviews:
            return self.view.zoom
        return max((view.zoom for view in self.views_showing(layer)), default=1)

    def _changed(self, name: str, *versions: Any) -> bool:
        """Whether these versions differ from those of the last call with this name."""
        before, self._last_versions[name] = self._last_versions.get(name), versions
        return before != versions

    def update(self) -> None:
        world, count = self.world, len(self.world.records)
        x, y, angle, scale, flip = world.pose_columns
        step_x, step_y, turn = world.pose_deltas
        turned = self._changed("rotations", *(c.version for c in (angle, turn, scale, flip)))
        moved = self._changed("positions", *(c.version for c in (x, y, step_x, step_y)))
        nested = world.nested.rows
        moved |= turned and len(nested) > 0  # turning a parent moves its children
        self._update_heights(moved)
        if not (moved or turned):
            return
        self.version += 1
        self.positions.reserve(count)
        self.rotations_scales.reserve(count)
        if moved:
            for at, column in enumerate((x, y, step_x, step_y)):
                self.positions.array[:count, at] = column.array[:count]
        first, stop = 0, 0  # the rotations to upload
        if turned:
            index, first, stop = self._turned_rows(count)
            mirror = 1 - 2 * flip.array[index].view(np.int8)
            self._set_rotations_scales(
                index, angle.array[index], turn.array[index], scale.array[index], mirror
            )
        if len(nested):  # a child's columns are relative to its parent
            now, before = self._nested_poses.poses(), self._nested_poses.poses(rewind=1)
            position = now.x, now.y, now.x - before.x, now.y - before.y
            self.positions.array[nested] = np.transpose(position)
            turn_of_nested = now.angle - before.angle
            self._set_rotations_scales(nested, now.angle, turn_of_nested, now.scale, now.mirror)
            first, stop = 0, count if turned else 0
        self.positions.upload(0, count if moved else 0)
        self.rotations_scales.upload(first, stop)

    def _turned_rows(self, count: int) -> tuple[Index, int, int]:
        """The rows that are new, or whose angle or scale may have changed; and their range."""
        written, first_new = self._turn_log.take(), self._next_serial
        self._next_serial = self.world.next_serial
        if written is None or count < _FEWEST_TO_SEARCH:
            return slice(count), 0, count
        is_turned = self.world.serials.array[:count] >= first_new
        if written:
            is_turned[list(written)] = True
        rows = is_turned.nonzero()[0]
        return (index_of(rows), int(rows[0]), int(rows[-1]) + 1) if len(rows) else (rows, 0, 0)

    def _update_heights(self, moved: bool) -> None:
        """Only a view with height needs them. On hills, moving changes an entity's height."""
        view, world = self.view, self.world
        is_changed = self._changed(
            "heights", world.columns["elevation"].version, view.projection, view.height_field
        )
        if view.projection != "flat" and (is_changed or (moved and view.height_field)):
            rows = self.world.transform.group.rows
            now, before = (
                self.stacking.heights(rows, view.height_field, rewind) for rewind in (0, 1)
            )
            self.heights.reserve(len(world.records))
            self.heights.array[rows, 0], self.heights.array[rows, 1] = now, now - before
            self.heights.upload(0, len(world.records))
            self.version += 1

    def height_sort_keys(self, rows: Rows, is_upright: Any) -> Any:
        """Sort keys for a view with height, to add to the entities' serials.

        Flat things come first, from low to high. Then come upright things, from far to near.
        """
        nearness = self.heights.array[rows, 0].astype(float)
        if self.view.projection == "isometric":
            angle = math.radians(self.view.angle + 45)
            towards_camera = self.positions.array[rows, :2] @ (math.cos(angle), math.sin(angle))
            nearness = np.where(is_upright, towards_camera + 2**22, nearness)
        # In sixteenths of a pixel, above the 32 bits that a serial takes.
        return (np.clip(nearness + 2**20, 0, 2**23) * 16).astype(np.int64) << 32

    def _set_rotations_scales(
        self, index: Index, angle: Any, turn: Any, scale: Any, mirror: Any
    ) -> None:
        table = self.rotations_scales.array
        table[index, 0] = angle - np.rint(angle / 360) * 360  # a large angle would lose precision
        table[index, 1] = turn
        table[index, 2] = scale * mirror
        table[index, 3] = scale

    @property
    def world_pixel_ratio(self) -> float:
        return self.pixel_ratio * self.resolution

    def pixel_ratios(self, rows: Rows) -> Any:
        """Rendered pixels per game pixel, on each entity's layer."""
        if self.resolution == 1:
            return self.pixel_ratio
        ratios = np.where(self.is_sharp, self.pixel_ratio, self.world_pixel_ratio)
        return ratios[self.order(rows)[0]]

    def shown_in(self, view: View, rows: Rows) -> tuple[Any, Any]:
        """Whether a view draws each entity; and how large, as a fraction of `magnifications`."""
        numbers, _, visible = self.order(rows)
        is_shown = [any(each is view for each in self.views_showing(e)) for e in self.layers]
        shares = [view.zoom / self.zoom_of(e) if e.space == "world" else 1 for e in self.layers]
        return visible & np.take(is_shown, numbers), np.take(shares, numbers)

    def magnifications(self, rows: Rows) -> Any:
        """How much each entity's scale and the camera's zoom enlarge it."""
        zooms = np.array(list(map(self.zoom_of, self.layers)))
        return self.rotations_scales.array[rows, 3] * zooms[self.order(rows)[0]]
