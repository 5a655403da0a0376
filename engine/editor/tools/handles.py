"""Handles for the sides of a box, the rim of a circle, and the reach of a light or an eye."""

import cmath
import math
from typing import Any, NamedTuple

import numpy as np
from imgui_bundle import imgui

from engine.editor import reshaping
from engine.editor.chains import Chain, sample
from engine.editor.commands import described, moved_by, source_for
from engine.editor.figures import Figure, figures_of, local, placed, value_of
from engine.editor.gui import overlay, theme
from engine.editor.gui.widgets import em, mouse
from engine.editor.sources import Field
from engine.editor.sources.numbers import number_text
from engine.editor.tools.magnet import Magnet
from engine.editor.tools.tool import Gesture, ToolContext, while_dragging
from engine.editor.viewport import Viewport
from engine.world.entities import Record, pose_of


class Reach(NamedTuple):
    """A component's fields for a distance from the entity, and for an angle about its +x."""

    component: str
    radius: str
    cone: str | None
    color: str


REACHES = [
    Reach("light", "radius", "cone", "#ffe28a"),
    Reach("vision", "range", "cone", theme.OVERRIDE),
    Reach("vision", "near", None, theme.OVERRIDE),
]
BOX_CORNERS = np.array([-1 - 1j, 1 - 1j, 1 + 1j, -1 + 1j])
_SIDES = [*BOX_CORNERS.tolist(), -1j, 1 + 0j, 1j, -1 + 0j]
CURVE_STEPS = 16  # in which a curved segment is drawn
_CONE_STEP = 10  # degrees, with the grid on


def stretched(points: Any, size: complex) -> Any:
    return points.real * size.real + 1j * points.imag * size.imag


def arc(radius: float, degrees: float = 360) -> Any:
    return radius * np.exp(1j * np.radians(np.linspace(-degrees, degrees, 64) / 2))


def size_text(size: complex, between: str = " ") -> str:
    return number_text(size.real) + between + number_text(size.imag)


def show_figures(text: str) -> None:
    """Writes a drag's numbers beside the mouse."""
    overlay.label(mouse() + em(2.5) * (1 + 0.7j), text)


def pixels_of(viewport: Viewport, figure: Figure, points: Any) -> Any:
    return viewport.to_pixels(placed(figure.space, points), figure.record)


def color_of(figure: Figure) -> str:
    return theme.ACCENT if figure.is_area else theme.OVERRIDE


def draw_chain(viewport: Viewport, figure: Figure, chain: Chain) -> Any:
    """Returns the pixels along each segment."""
    cubics = figure.shown(chain).cubics()
    is_straight = (cubics[:, ::3] == cubics[:, 1:3]).all()
    pixels = pixels_of(viewport, figure, sample(cubics, 1 if is_straight else CURVE_STEPS))
    overlay.line(pixels.ravel(), color_of(figure))
    return pixels


class Handles:
    """Draws one entity's handles, for one frame. `gesture` is that of the one under the mouse."""

    def __init__(self, context: ToolContext, record: Record, clearance: float = 0) -> None:
        """No handle is within `clearance` pixels of the origin, so that it can still be moved."""
        self.context, self.record, self.pose = context, record, pose_of(record)
        self.gesture: Gesture | None = None
        self._clearance, self._origin = clearance, self._pixels(0j)
        for reach in REACHES:
            self._reach_handles(reach)
        for figure in figures_of(record):
            if figure.kind == "box":
                self._box_handles(figure)
            elif not figure.is_area:
                for chain in figure.chains:
                    draw_chain(context.viewport, figure, chain)
            elif figure.kind == "circle":
                for way in (BOX_CORNERS / math.sqrt(2)).tolist():
                    if self._handle(figure.value * way, theme.ACCENT, "radius"):
                        self.gesture = self._drag_radius(figure.fields, 360, theme.ACCENT)

    def _pixels(self, points: Any) -> Any:
        return self.context.viewport.to_pixels(placed(self.pose, points), self.record)

    def _handle(self, point: complex, color: str, name: str = "") -> bool:
        pixel = self._pixels(point)
        if abs(pixel - self._origin) < self._clearance or not overlay.handle(pixel, color):
            return False
        overlay.label(pixel - 1j * em(), name)
        return True

    def _box_handles(self, figure: Figure) -> None:
        for side in _SIDES:
            if self._handle(stretched(side, complex(*figure.value) / 2), theme.ACCENT):
                self.gesture = self._drag_side(figure, side)

    def _reach_handles(self, reach: Reach) -> None:
        tag, color = reach.component, reach.color
        if not (radius := value_of(self.record, Field(tag, reach.radius))):
            return
        cone = value_of(self.record, Field(tag, reach.cone)) if reach.cone else 360
        self._draw_reach(radius, cone, color + "90")
        if self._handle(complex(radius), color, f"{tag} {reach.radius}"):
            self.gesture = self._drag_radius([Field(tag, reach.radius)], cone, color)
        # Those of a narrow cone are on its sides, and so clear of the one for the radius.
        for end in arc(radius * (0.7 if cone < 20 else 1), cone)[[0, -1]] if reach.cone else ():
            if self._handle(end, color, f"{tag} {reach.cone}"):
                self.gesture = self._drag_cone(Field(tag, str(reach.cone)), radius, color)

    def _draw_reach(self, radius: float, cone: float, color: str) -> None:
        points = np.append(arc(radius, cone), [0j] * (cone < 360))
        overlay.line(self._pixels(points), color, is_closed=True, width=1)

    def _mouse(self) -> complex:
        return local(self.pose, self.context.viewport.to_world(mouse(), self.record))

    def _drag_radius(self, fields: list[Field], cone: float, color: str) -> Gesture:
        context, old = self.context, value_of(self.record, fields[0])
        grip = old - abs(self._mouse())
        if not (yield from context.wait_for_drag()):
            return
        for _ in while_dragging():
            least = context.snapping.grid if context.snapping.uses_grid else 1
            new = max(context.snapping.length(abs(self._mouse()) + grip, context.viewport), least)
            self._draw_reach(new, cone, color)
            yield from self._show(fields, new)
        self._save(fields, old, new)

    def _drag_cone(self, field: Field, radius: float, color: str) -> Gesture:
        old = value_of(self.record, field)
        if not (yield from self.context.wait_for_drag()):
            return
        for _ in while_dragging():
            step = _CONE_STEP if self.context.snapping.uses_grid else 1
            new = round(2 * abs(math.degrees(cmath.phase(self._mouse()))) / step) * step
            new = 360 if new > 355 else max(new, step)
            self._draw_reach(radius, new, color)
            yield from self._show([field], new)
        self._save([field], old, new)

    def _show(self, fields: list[Field], value: float) -> Gesture:
        reshaping.preview(self.context.editor, self.record, dict.fromkeys(fields, value))
        show_figures(number_text(value))
        if imgui.is_mouse_down(0):
            yield

    def _save(self, fields: list[Field], old: float, new: float) -> None:
        label = f"Change the {fields[0].name} of {described([self.record])}"
        with self.context.editor.editing(label) as edit:
            reshaping.write_numbers(edit, {self.record: dict.fromkeys(fields, (old, new))})

    def _drag_side(self, figure: Figure, side: complex) -> Gesture:
        """A box is centred, so the entity moves too, to keep the far side still."""
        context, record, old = self.context, self.record, complex(*figure.value)
        near, magnet = stretched(side, old / 2), Magnet(context, record, [record])
        grip, start = self._pixels(near) - mouse(), moved_by(record, 0j)
        along = 0j if side.real and side.imag else complex(*self.pose.apply(side.real, side.imag))
        if not (yield from context.wait_for_drag()):
            return
        reshaping.refuse_expressions(record, figure.fields)
        for _ in while_dragging():
            grown = old + stretched(magnet.point(self.pose, along=along, grip=grip) - near, side)
            size = complex(max(grown.real, min(old.real, 1)), max(grown.imag, min(old.imag, 1)))
            centre = stretched(side, (size - old) / 2)
            shift = moved_by(record, placed(self.pose, centre) - placed(self.pose, 0j))
            moves = {f: (start[f][0], start[f][0] + round(b - a, 3)) for f, (a, b) in shift.items()}
            values: dict[Field, object] = dict.fromkeys(figure.fields, (size.real, size.imag))
            reshaping.preview(
                context.editor, record, values | {f: b for f, (_, b) in moves.items()}
            )
            corners = centre + stretched(BOX_CORNERS, size / 2)
            overlay.line(self._pixels(corners), theme.ACCENT, is_closed=True)
            show_figures(size_text(size, " x "))
            if imgui.is_mouse_down(0):
                yield
        with context.editor.editing(f"Resize {described([record])}") as edit:
            if size != old:
                reshaping.write(edit, record, dict.fromkeys(figure.fields, size_text(size)))
                source_for(record).adjust(edit, moves)
