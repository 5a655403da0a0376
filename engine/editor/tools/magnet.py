"""Pulls what is dragged to the grid, or to corners and edges, and shows what caught it."""

from collections.abc import Collection, Iterable
from functools import cached_property
from typing import Any

import numpy as np
from imgui_bundle import imgui

from engine.editor.edges import SceneEdges, corners_of
from engine.editor.figures import local
from engine.editor.gui import overlay, theme
from engine.editor.gui.widgets import em, mouse
from engine.editor.sources.numbers import rounded
from engine.editor.tools.tool import ToolContext
from engine.editor.viewport import world_outlines
from engine.features.graphics.screen import layer_of
from engine.geometry.pose import IDENTITY, Pose
from engine.world.entities import Record

_REACH = 0.5  # in heights of the font
_MOST_CORNERS = 32  # of what is moved


class Magnet:
    def __init__(
        self, context: ToolContext, on: Record | None = None, left_out: Collection[Record] = ()
    ) -> None:
        """It works at the layer and height of the entity `on`, or else on the ground."""
        self.context, self.on, self.scene = context, on, context.viewport.scene
        self._left_out = {each for record in left_out for each in record.subtree()}

    @cached_property
    def _edges(self) -> SceneEdges:
        return SceneEdges(self.scene, self._left_out)

    def pull(
        self, points: Any, along: complex = 0j, lines: Iterable[tuple[complex, complex]] = ()
    ) -> complex | None:
        """How far to move points of the world, as `SceneEdges.snap`. None if nothing is near."""
        snapping, viewport = self.context.snapping, self.context.viewport
        is_on = snapping.to_edges and not (snapping.uses_grid or imgui.get_io().key_alt)
        if not (is_on and len(points)):
            return None
        if self.on and not layer_of(self.scene, self.on).moves_with_world:
            return None
        snap = self._edges.snap(points, em(_REACH) / viewport.zoom, along, lines)
        for edge in snap.edges:
            overlay.line(viewport.to_pixels(np.array(edge), self.on), theme.GUIDE, width=1)
        for point in snap.points:
            pixel = viewport.to_pixels(point, self.on)
            diamond = pixel + em(0.35 if snap.edges else 0.6) * 1j ** np.arange(4)
            overlay.line(diamond, theme.GUIDE, is_closed=True)
        return complex(snap.offset) if snap.points else None

    def point(
        self,
        space: Pose = IDENTITY,
        level_with: Iterable[complex] = (),
        along: complex = 0j,
        grip: complex = 0j,
    ) -> complex:
        """Where the mouse, plus `grip` pixels, puts a point in some space.

        It also lines up, across or down, with the world's points `level_with`.
        """
        snapping, viewport = self.context.snapping, self.context.viewport
        point = snapping.point(viewport.to_world(mouse() + grip, self.on), viewport)
        beyond, lines = em(2) / viewport.zoom, []
        for other in level_with:
            way = point - other
            for side in filter(None, (way.real, 1j * way.imag)):
                lines.append((other, other + side * (1 + beyond / abs(side))))
        offset = self.pull(np.array([point]), along, lines)
        at = local(space, point + (offset or 0))
        if offset is not None or snapping.uses_grid:
            return complex(np.round(at, 2))
        pixel = 1 / (viewport.zoom * (space.scale or 1))
        return complex(rounded(at.real, pixel), rounded(at.imag, pixel))

    def corners(self, records: list[Record], near: complex) -> Any:
        """The points by which entities snap as they move: corners, or a round thing's extremes."""
        found = [np.zeros(0, complex)]
        for record in [each for root in records[:20] for each in root.subtree()[:5]]:
            for ring in world_outlines(self.scene, record):
                extremes = [(ring * 1j**quarter).real.argmax() for quarter in range(4)]
                found.append(corners if len(corners := corners_of(ring)) else ring[extremes])
        points = np.concatenate(found)
        return points[np.argsort(abs(points - near))[:_MOST_CORNERS]]
