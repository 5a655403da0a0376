"""Rounds the camera and the entities of a pixel art game to whole pixels, for each frame.

Only the picture is rounded, and never the simulation. Points here are complex numbers.
"""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from engine.render.placement import Placement
from engine.render.textures import DataTexture
from engine.render.view import LEVEL_LAYER, View, whole
from engine.world.columns import Index
from engine.world.hierarchy import ancestors

_STILL = 1e-6  # pixels; a smaller move is rounding error
_AT_REST = 0.01  # pixels in a tick
_LONGEST_PAUSE = 12  # ticks between two frames, beyond which they are not seen as one motion


class _Follow(NamedTuple):
    """A camera and the entity that it follows, along one axis, in steps of the picture."""

    camera: float
    target: float
    drawn_camera: float
    drawn_target: float

    def after(self, before: "_Follow", slack: float) -> "_Follow":
        """Redraws the camera so that nothing steps against its true motion since the last frame.

        Rounded separately, the two would step in different frames, and the target would shake.
        """
        camera_move = self.camera - before.camera
        move_on_screen = self.target - before.target - camera_move
        step = self.drawn_camera - before.drawn_camera
        target_step = self.drawn_target - before.drawn_target
        step = target_step - _in_direction(target_step - step, move_on_screen)
        drawn = before.drawn_camera + _in_direction(step, camera_move)
        return self._replace(drawn_camera=drawn) if abs(drawn - self.camera) <= slack else self


def _in_direction(step: float, move: float) -> float:
    """The step if it goes the same way as the move, and otherwise 0."""
    return step if abs(move) > _STILL and step * move > 0 else 0


class PixelGrid:
    def __init__(self, context: Any, placement: Placement, size: tuple[int, int]) -> None:
        self._placement, self._size = placement, size
        # By row: x, y, and 1 for an entity that moves with the camera's target.
        self.positions = DataTexture(context, np.float32)
        self._last_settings: object = None
        self._last_tick = 0
        self._last_follow: tuple[_Follow, ...] = ()  # across and down

    @np.errstate(all="ignore")  # things too far away to see may overflow
    def snap(self, rewind: float, subpixels: int) -> View:
        """Writes this frame's `positions`, and returns its view. Neither has motion left to rewind.

        A gliding camera moves in `subpixels` steps for each pixel.
        """
        moving = self._placement.view
        view = replace(moving.at(rewind), subpixels=subpixels if moving.glides else 1)
        placement, world = self._placement, self._placement.world
        positions, moves = placement.positions.array.view(np.complex64)[: len(world.records)].T
        exact, tops = positions - moves.astype(complex) * rewind, self._topmost_ancestors()
        # A child is rounded relative to its topmost ancestor, so that they step as one.
        offsets = whole(exact - exact[tops]) if world.nested.count else np.zeros_like(exact)
        drawn, is_followed = whole(exact[tops]) + offsets, np.zeros(len(exact), bool)
        # The axes of an isometric level are not the picture's, so the shader rounds there.
        is_exact = placement.is_sharp | (placement.stacking.is_level & view.is_isometric)
        if is_exact.any():
            rows = world.transform.group.rows
            rows = rows[is_exact[placement.order(rows)[0]]]
            drawn[rows] = exact[rows]
        if target := moving.target:
            view, drawn_target = self._follow(view, target.last_move)
            family = [each.row for each in world.records[target.row].subtree()]
            placed = drawn[family] + drawn_target - drawn[target.row]
            if abs(target.last_move) > _AT_REST and not view.is_isometric:
                # What keeps pace with the target, as a lift that it rides does, steps with it.
                is_followed = abs(moves - target.last_move)[tops] < _AT_REST
                gaps = whole(exact[target.row] - exact[tops][is_followed])
                drawn[is_followed] = drawn_target - gaps + offsets[is_followed]
            drawn[family], is_followed[family] = placed, True
        self.positions.reserve(len(drawn))
        table = self.positions.array.view(np.complex64)[: len(drawn)]
        table[:, 0], table[:, 1] = drawn, is_followed
        self.positions.upload(0, len(drawn))
        return view

    def _topmost_ancestors(self) -> Index:
        """By row. An entity with no parent is its own."""
        world = self._placement.world
        if not len(nested := world.nested.rows):
            return slice(None)
        tops = np.arange(len(world.records))
        for at, parents in ancestors(world, nested):
            tops[nested[at]] = parents
        return tops

    def _follow(self, view: View, target_move: complex) -> tuple[View, complex]:
        """The view, and where to draw the entity that it follows, so that neither shakes."""
        assert view.centre and view.target
        world, steps, position = self._placement.world, view.subpixels, view.target.position
        # Under a gliding camera the target glides too, and goes back to the grid when it stops.
        placed = position if view.is_isometric else whole(position)
        if steps > 1:
            position = placed = complex(
                (position if abs(target_move.real) > _AT_REST else placed).real,
                (position if abs(target_move.imag) > _AT_REST else placed).imag,
            )
        camera, target, placed = (
            view.to_picture(LEVEL_LAYER, point) * steps
            for point in (complex(*view.centre), position, placed)
        )
        # With an odd size, the centre is inside a pixel.
        half = complex(*view.extent(self._size)) / 2 * steps
        points = np.array([camera, target, whole(camera - half) + half, whole(placed)])
        across, down = _Follow(*points.real.tolist()), _Follow(*points.imag.tolist())
        settings = view.zoom, view.angle, steps, view.viewport
        if settings == self._last_settings and 0 <= world.tick - self._last_tick <= _LONGEST_PAUSE:
            slack = 1 + max(view.zoom, 1)
            across, down = map(_Follow.after, (across, down), self._last_follow, (slack, slack))
        self._last_settings, self._last_tick = settings, world.tick
        self._last_follow = across, down

        drawn = complex(across.drawn_target, down.drawn_target)
        centre = view.from_picture(
            LEVEL_LAYER, complex(across.drawn_camera, down.drawn_camera) / steps
        )
        view = replace(view, centre=(centre.real, centre.imag))
        return view, view.from_picture(LEVEL_LAYER, drawn / steps)
