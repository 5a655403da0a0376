"""Draws new boxes, circles, polygons and curves: as terrain, a cut, a shape or a body."""

from collections.abc import Callable, Generator
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np
from imgui_bundle import imgui

from engine.editor import commands, reshaping
from engine.editor.chains import Chain, points_text, sample
from engine.editor.commands import X, Y
from engine.editor.gui import overlay, theme
from engine.editor.gui.widgets import colored, em, icon_button, mouse, tooltip
from engine.editor.sources import Field
from engine.editor.sources.numbers import number_text
from engine.editor.sources.xml import element_text
from engine.editor.tools.handles import BOX_CORNERS, arc, show_figures, size_text, stretched
from engine.editor.tools.magnet import Magnet
from engine.editor.tools.tool import Gesture, Tool, ToolContext, while_dragging
from engine.features.graphics.materials import Material
from engine.runtime.factory import Factory
from engine.world.entities import Record

_KINDS = {  # what can be made, with its icon and its tooltip
    "terrain": ("mountain", "Terrain"),
    "cut": ("scissors", "A cut in terrain"),
    "shape": ("shapes", "A shape that is only drawn"),
    "body": ("weight_hanging", "A physics body"),
}


@dataclass
class DrawOptions:
    kind: str = "terrain"
    material: str | None = None
    is_oneway: bool = False

    def components(self) -> dict[str, dict[str, str | None]]:
        """By tag, with their attributes. The first takes the outline."""
        match self.kind:
            case "terrain":
                oneway = "true" if self.is_oneway else None
                return {"terrain": {"material": self.material, "oneway": oneway}}
            case "cut":
                return {"terrain": {"cut": "true"}}
            case "body":
                return {"shape": {}, "collider": {"material": self.material}, "body": {}}
        return {"shape": {}}


class Draft:
    """The entity that is being drawn. It is only in memory until it is saved."""

    def __init__(self, context: ToolContext, options: DrawOptions, outline: str) -> None:
        self.editor, self.options, self.outline = context.editor, options, outline
        self._record: Record | None = None
        self._made_with = replace(options)
        self._shown: tuple[complex, str] | None = None

    def show(self, at: complex, text: str) -> None:
        """`text` is the outline, as XML has it."""
        if self._made_with != self.options:
            self.hide()
        if self.editor.playing or self._shown == (at, text):
            return
        tag, attributes = next(iter(self.options.components().items()))
        values: dict[Field, object] = {X: at.real, Y: at.imag}
        if not self._record:
            factory = self.editor.game.scene_instance.resource(Factory)
            self._record = factory.spawn("", {}, None, ((tag, "circle", "0.1"),))
            self._made_with = replace(self.options)
            for name, value in attributes.items():
                if value:
                    values[Field(tag, name)] = value if name == "material" else True
        numbers = [float(each) for each in text.replace(",", " ").split()]
        values[Field(tag, self.outline)] = numbers if numbers[1:] else numbers[0]
        reshaping.preview(self.editor, self._record, values)
        self._shown = at, text

    def hide(self) -> None:
        if self._record:
            self._record.world.discard([self._record])
            self._record = self._shown = None
            reshaping.show_terrain(self.editor)

    def save(self, label: str, at: complex, text: str) -> None:
        (tag, attributes), *others = self.options.components().items()
        first = element_text(tag, {self.outline: text, **attributes})
        inside = first + "".join(element_text(*each) for each in others)
        place = {name: n for name, n in commands.position_texts(at).items() if n != "0"}
        with self.editor.editing(label) as edit:
            commands.add_to_scene(self.editor, edit, element_text("entity", place, inside))


def trace(
    magnet: Magnet, first: complex, fewest: int, show: Callable[[list[complex]], None]
) -> Generator[None, None, Chain | None]:
    """Collects clicked points of the world. It is closed if the last click was on the first."""
    context, points, keys = magnet.context, [first], imgui.Key
    while points:
        yield
        pixels = context.viewport.to_pixels(np.array(points), magnet.on)
        for pixel in pixels[1:].tolist():
            overlay.dot(pixel, theme.ACCENT)
        closes = overlay.handle(pixels[0]) and len(points) > 2
        is_on_last = abs(mouse() - pixels[-1]) < em(0.55)  # as in a double click
        is_adding = context.is_hovered and not (closes or is_on_last)
        more = [magnet.point(level_with=[points[-1], points[0]])] if is_adding else []
        more = [each for each in more if each not in points]
        show(points + more)
        is_entered = imgui.is_key_pressed(keys.enter) or imgui.is_key_pressed(keys.keypad_enter)
        if (is_entered or (context.is_pressed and not is_adding)) and len(points) >= fewest:
            return Chain.through(points, bool(closes) and not is_entered)
        if context.is_pressed:
            points += more
        elif imgui.is_key_pressed(keys.backspace) or imgui.is_key_pressed(keys.delete):
            points.pop()
    return None


class DrawTool(Tool):
    outline: ClassVar[str]  # the field that it writes

    def __init__(self) -> None:
        self._magnet: tuple[object, Magnet] | None = None

    def options(self, context: ToolContext) -> None:
        options = context.shared(DrawOptions)
        for kind, (icon, hint) in _KINDS.items():
            if icon_button(icon, hint, kind == options.kind):
                options.kind = kind
            imgui.same_line(0, em(0.2))
        materials = context.editor.game.scene_instance.declared(Material)
        options.material = options.material if options.material in materials else None
        imgui.same_line(0, em(0.8))
        if materials and options.kind in ("terrain", "body"):
            imgui.set_next_item_width(em(8))
            if imgui.begin_combo("##material", options.material or "No material"):
                for name in (None, *materials):
                    if imgui.selectable(name or "No material", name == options.material)[0]:
                        options.material = name
                imgui.end_combo()
            imgui.same_line()
        if options.kind == "terrain":
            with colored(imgui.Col_.frame_bg, theme.RAISED):
                options.is_oneway = imgui.checkbox("One-way", options.is_oneway)[1]
            tooltip("Solid only from above")
        else:
            imgui.new_line()

    def update(self, context: ToolContext) -> Gesture | None:
        if not context.is_hovered:
            return None
        world = context.editor.game.world
        if not self._magnet or self._magnet[0] != (world, world.tick):
            self._magnet = (world, world.tick), Magnet(context)
        point = self._magnet[1].point()
        overlay.dot(context.viewport.to_pixels(point), theme.ACCENT, 0.2)
        if not context.is_pressed:
            return None
        context.editor.select([])
        draft = Draft(context, context.shared(DrawOptions), self.outline)
        return self.draw(self._magnet[1], draft, point)

    def draw(self, magnet: Magnet, draft: Draft, start: complex) -> Gesture:
        raise NotImplementedError


class BoxTool(DrawTool):
    name, icon, shortcut, outline = "Box", "square", "R", "box"
    hint = "Drag from corner to corner. Shift makes a square. Alt ignores corners and edges."

    def measure(self, start: complex, end: complex) -> tuple[complex, complex]:
        """Its centre and its size."""
        way = end - start
        if imgui.get_io().key_shift:
            way = complex(*np.copysign(max(abs(way.real), abs(way.imag)), [way.real, way.imag]))
        return start + way / 2, complex(abs(way.real), abs(way.imag))

    def draw(self, magnet: Magnet, draft: Draft, start: complex) -> Gesture:
        context = magnet.context
        if not (yield from context.wait_for_drag()):
            return
        for _ in while_dragging():
            centre, size = self.measure(start, magnet.point())
            text, line = size_text(size), stretched(BOX_CORNERS, size / 2)
            if self.outline == "circle":
                radius = context.snapping.length(abs(size), context.viewport)
                text, line, size = number_text(radius), arc(radius), radius * (1 + 1j)
            draft.show(centre, text)
            overlay.line(context.viewport.to_pixels(centre + line), theme.ACCENT, is_closed=True)
            show_figures(text.replace(" ", " x "))
            if imgui.is_mouse_down(0):
                yield
        if size.real and size.imag:
            draft.save(f"Draw a {self.name.lower()}", centre, text)
        else:
            context.editor.discard_preview()


class CircleTool(BoxTool):
    name, icon, shortcut, outline = "Circle", "circle", "O", "circle"
    hint = "Drag from the centre to the rim. Alt ignores corners and edges."

    def measure(self, start: complex, end: complex) -> tuple[complex, complex]:
        return start, end - start


class PolygonTool(DrawTool):
    name, icon, shortcut, outline = "Polygon", "draw_polygon", "P", "points"
    hint = "Click each point, and then the first again or Enter. Backspace takes one back."

    def draw(self, magnet: Magnet, draft: Draft, start: complex) -> Gesture:
        context = magnet.context

        def centred(points: list[complex]) -> tuple[complex, str]:
            mean = complex(np.mean(points))
            centre = context.snapping.point(complex(np.round(mean)), context.viewport)
            return centre, points_text(each - centre for each in points)

        def show(points: list[complex]) -> None:
            line = np.array(points)
            if points[2:]:
                draft.show(*centred(points))
            else:
                draft.hide()
            if points[2:] and self.outline == "spline":
                line = sample(Chain.through(points, True).smoothed().cubics(), 16).ravel()
            overlay.line(context.viewport.to_pixels(line), theme.ACCENT, is_closed=True)

        if chain := (yield from trace(magnet, start, 3, show)):
            draft.save(f"Draw a {self.name.lower()}", *centred(chain.points.tolist()))
        else:
            context.editor.discard_preview()


class CurveTool(PolygonTool):
    name, icon, shortcut, outline = "Curve", "bezier_curve", "C", "spline"
