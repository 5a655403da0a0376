"""Places the palette's template in the scene."""

from imgui_bundle import imgui

from engine.editor import commands
from engine.editor.gui import overlay, theme
from engine.editor.gui.widgets import em, mouse
from engine.editor.pictures import CORNERS, Picture, Pictures, missing_outline, scaled
from engine.editor.sources.numbers import number_text
from engine.editor.sources.xml import element_text
from engine.editor.tools.tool import Gesture, Tool, ToolContext, while_dragging


def show_ghost(pictures: Pictures, picture: Picture, pixel: complex, zoom: float) -> None:
    """A translucent picture of what is not in the scene yet."""
    if picture.texture:
        corners = pixel + (picture.corner + scaled(CORNERS, picture.size)) * zoom
        overlay.image(pictures.reference(picture.texture), corners, picture.uv, "#ffffffc0")


class PlaceTool(Tool):
    name, icon, shortcut = "Place a template", "stamp", "T"
    hint = "Choose a template in the palette, and click to place it. Ctrl snaps; V selects again."

    def __init__(self, pictures: Pictures) -> None:
        self.pictures, self.template = pictures, ""
        self.is_dragged_in = False  # the button went down on the palette

    def update(self, context: ToolContext) -> Gesture | None:
        is_dragged_in, self.is_dragged_in = self.is_dragged_in, False
        if self.template not in context.editor.game.program.catalog.templates:
            return None
        if context.is_pressed or is_dragged_in:
            return self._place(context)
        if context.is_hovered:
            self._preview(context)
        return None

    def _preview(self, context: ToolContext) -> complex:
        """Returns where it would go."""
        viewport, picture = context.viewport, self.pictures.of_template(self.template)
        point = context.snapping.point(viewport.to_layer(mouse(), picture.layer), viewport)
        pixel = viewport.from_layer(point, picture.layer)
        zoom = abs(viewport.from_layer(point + 1, picture.layer) - pixel)
        show_ghost(
            self.pictures, picture, pixel, viewport.zoom if picture.layer.moves_with_world else zoom
        )
        overlay.dot(pixel, theme.ACCENT, 0.18)
        place = f"{self.template}  {number_text(point.real)}, {number_text(point.imag)}"
        overlay.label(pixel + em(2.5) * 1j, place)
        return point

    def _place(self, context: ToolContext) -> Gesture:
        for _ in while_dragging():
            point = self._preview(context)
            if imgui.is_mouse_down(0):
                yield
        if context.viewport.contains(mouse()):
            attributes = {"extends": self.template, **commands.position_texts(point)}
            outline = missing_outline(context.editor.game.program, self.template)
            parts = (element_text(tag, {field: text}) for tag, field, text in outline)
            with context.editor.editing(f"Place {self.template}") as edit:
                commands.add_to_scene(
                    context.editor, edit, element_text("entity", attributes, *parts)
                )
