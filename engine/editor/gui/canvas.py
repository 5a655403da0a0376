"""Projects world points onto a drawn frame, and draws lines over it. Points are complex numbers."""

from typing import Any

import numpy as np

from engine.geometry.pose import Pose
from engine.render.programs import glsl, program, run
from engine.render.renderer import Renderer
from engine.render.textures import DataTexture
from engine.render.view import LEVEL_LAYER, Letterbox, View
from engine.schema.colors import pack_color
from engine.world.columns import Rows
from engine.world.hierarchy import poses


class GizmoCanvas:
    def __init__(self, frame: Renderer, view: View) -> None:
        self.scene, self.world, self.rewind = frame.scene, frame.scene.world, frame.rewind
        self.view, self.stacking = view, frame.placement.stacking
        self._frame = frame
        self._lines: list[Any] = []

    def poses(self, rows: Rows) -> Pose:
        return poses(self.world, rows, self.rewind)

    def origins(self, rows: Rows) -> Any:
        """Each entity's origin, in the game's pixels."""
        pose = self.poses(rows)
        return self.project(rows, np.arange(len(rows)), pose.x + 1j * pose.y)

    def project(self, rows: Rows, owners: Any, points: Any) -> Any:
        """Projects each point at the layer and height of its entity, `rows[owners[i]]`."""
        numbers = self.stacking.order(rows)[0][owners]
        heights = self.stacking.heights(rows, self.view.height_field, self.rewind)[owners]
        pixels = np.zeros(len(points), complex)
        for number in np.flatnonzero(np.bincount(numbers)).tolist():
            at, layer = numbers == number, self.stacking.layers[number]
            pixels[at] = self.view.project(
                layer, self.scene.size, points[at], heights[at], self.rewind
            )
        return pixels

    def on_ground(self, points: Any) -> Any:
        heights = self.view.height_field.surface(points) if self.view.height_field else 0
        return self.view.project(LEVEL_LAYER, self.scene.size, points, heights, self.rewind)

    def nearest(self, rows: Rows, count: int) -> Rows:
        """The `count` rows that are nearest to the middle of the view."""
        if len(rows) <= count:
            return rows
        distances = abs(self.origins(rows) - self.view.middle(self.scene.size))
        return rows[np.argpartition(distances, count)[:count]]

    def stroke(self, starts: Any, ends: Any, color: str, width: float = 1.5) -> None:
        """Queues lines between pixels. A line of no length is drawn as a dot."""
        starts, ends = np.atleast_1d(starts, ends)
        texels = np.empty((len(starts), 2, 4), np.float32)
        texels[:, 0] = np.transpose([starts.real, starts.imag, ends.real, ends.imag])
        texels[:, 1] = *(byte / 255 for byte in pack_color(color).to_bytes(4, "little")[:3]), width
        self._lines.append(texels)

    def draw(self, framebuffer: Any, size: tuple[int, int], area: Letterbox) -> None:
        """Draws the queued lines in a window of this size, whose `area` has the frame."""
        if not sum(map(len, self._lines)):
            return
        frame, lines, pixels = self._frame, np.concatenate(self._lines), area[2:]
        context, texture = frame.context, frame.resource(_LineTexture)
        texture.write(lines)
        corner = area.left, size[1] - area.top - area.height
        left, bottom, width, height = self.view.area(frame.size).in_frame(frame.size, pixels)
        x, y, right, top = np.clip(
            [left, bottom, left + width, bottom + height], 0, pixels * 2
        ).tolist()
        framebuffer.viewport = *corner, *pixels
        framebuffer.scissor = corner[0] + x, corner[1] + y, right - x, top - y
        framebuffer.use()
        context.enable_only(context.BLEND)
        context.blend_func = context.ONE, context.ONE_MINUS_SRC_ALPHA
        shader = program(context, *(glsl(f"lines.{end}", __package__) for end in ("vert", "frag")))
        run(
            shader,
            6 * len(lines),
            {"lines": texture, "game_size": frame.size, "frame_size": pixels},
        )


class _LineTexture(DataTexture):
    def __init__(self, context: Any) -> None:
        super().__init__(context, np.float32)
