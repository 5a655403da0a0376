"""Paints and erases text art: by hand, in boxes and by filling."""

from collections.abc import Iterable
from functools import partial
from itertools import islice

import numpy as np
from imgui_bundle import imgui

from engine.editor.gui import overlay, theme
from engine.editor.gui.widgets import em, icon, icon_button, mouse
from engine.editor.painting.art import Art, Ink
from engine.editor.painting.brush import Brush
from engine.editor.painting.text import Square, box_between, line_between
from engine.editor.pictures import Pictures
from engine.editor.tools.place import show_ghost
from engine.editor.tools.tool import Gesture, Tool, ToolContext, while_dragging
from engine.errors import Invalid
from engine.world.entities import pose_of

# By name: an icon and a shortcut.
MODES = {
    "Freehand": ("pencil", "Shift+B"),
    "Box of squares": ("table_cells", "U"),
    "Fill": ("fill_drip", "K"),
    "Pick": ("eye_dropper", "I"),
}
FLIPS = {
    "x": ("Flip across", "left_right", "X"),
    "y": ("Flip down", "up_down", "Y"),
    "turn": ("Turn", "rotate_right", "Z"),
}
NO_ART = "This scene has no <tiles> or <lay> to paint. The Add menu can make a layer of tiles."
_MOST_GHOSTS = 1000


class BrushTool(Tool):
    name, icon, shortcut = "Paint tiles", "paintbrush", "B"
    hint = "Drag to paint, past the edge too. Shift paints a box, Alt picks, and X, Y and Z flip."

    def __init__(self, brush: Brush, pictures: Pictures) -> None:
        self.brush, self.pictures = brush, pictures

    @property
    def ink(self) -> Ink:
        return self.brush.ink

    def options(self, context: ToolContext) -> None:
        brush = self.brush
        for mode, (picture, shortcut) in MODES.items():
            if icon_button(picture, mode, mode == brush.mode, shortcut):
                brush.mode = mode
            imgui.same_line(0, em(0.2))
        imgui.begin_disabled(not (brush.art and brush.art.can_flip and self.ink.meaning))
        for axis, (label, picture, shortcut) in FLIPS.items():
            if icon_button(picture, label, False, shortcut):
                context.editor.later(partial(brush.flip, axis))
            imgui.same_line(0, em(0.2))
        imgui.end_disabled()
        imgui.new_line()

    def update(self, context: ToolContext) -> Gesture | None:
        art, io = self.brush.art, imgui.get_io()
        if not art or art.why_locked:
            if context.is_pressed:
                raise Invalid(art.why_locked if art else NO_ART)
            return None
        self._show_art(context, art)
        if not context.is_hovered:
            return None
        square = art.square_at(context.viewport, mouse())
        mode = "Pick" if io.key_alt else "Box of squares" if io.key_shift else self.brush.mode
        if not context.is_pressed:
            if mode == "Pick":
                overlay.label(mouse() + em(1.2) * (1 - 1j), icon("eye_dropper"))
            else:
                self._show_ghosts(context, art, [square], self.ink.meaning)
            self._outline(context, art, square, square, theme.ACCENT)
        elif mode == "Pick":
            if (ink := art.ink_at(square)).meaning:
                self.brush.ink = ink
                self.brush.mode = self.brush.mode.replace("Pick", "Freehand")
        elif not self.ink.meaning and not isinstance(self, EraseTool):
            raise Invalid("Choose what to paint in the palette.")
        else:
            return self._paint(context, art, square, mode)
        return None

    def _paint(self, context: ToolContext, art: Art, start: Square, mode: str) -> Gesture:
        editor, ink, last = context.editor, self.ink, None
        self.brush.choose(art)  # so that it stays chosen if another becomes the largest
        squares = art.text.region(start) if mode == "Fill" else set()
        # A paused game is left alone until the stroke is saved, since it could not be put back.
        is_previewed = art.is_in_scene and not editor.playing
        for _ in while_dragging():
            square = start if mode == "Fill" else art.square_at(context.viewport, mouse())
            if square != last:
                if mode == "Freehand":
                    squares.update(line_between(last or start, square))
                elif mode != "Fill":
                    squares = box_between(start, square)
                stroke, last = art.stroke(squares, ink), square
                if is_previewed:
                    editor.preview_change()
                    art.preview(editor, stroke)
            if not is_previewed:
                self._show_art(context, art, set(stroke.squares))
                self._show_ghosts(context, art, stroke.squares, ink.meaning)
            self._outline(
                context, art, square if mode == "Freehand" else start, square, theme.ACCENT
            )
            if imgui.is_mouse_down(0):
                yield
        with editor.editing(f"Paint {ink.meaning}" if ink.meaning else "Erase") as edit:
            art.save(edit, stroke)

    def _show_art(self, context: ToolContext, art: Art, covered: Iterable[Square] = ()) -> None:
        """Its border, and its pictures too if the scene has none until a rule runs."""
        width, height = art.text.size
        if width:
            self._outline(context, art, (0, 0), (width - 1, height - 1), theme.GUIDE + "a0")
        if not (art.is_shown or context.editor.playing):
            squares = sorted(box_between((0, 0), (width, height)).difference(covered))
            for symbol, meaning in art.legend.items():
                found = (s for s in squares if art.text.has(s) and art.text[s] == symbol)
                self._show_ghosts(context, art, found, meaning)

    def _show_ghosts(
        self, context: ToolContext, art: Art, squares: Iterable[Square], meaning: str
    ) -> None:
        viewport = context.viewport
        pictures = art.pictures(self.pictures, meaning) if meaning else []
        zoom = viewport.zoom * pose_of(art.record).scale
        for square in islice(squares, _MOST_GHOSTS):
            pixels = art.to_pixels(viewport, art.local_outline(square))
            for picture in pictures:
                show_ghost(self.pictures, picture, complex(pixels.mean()), zoom)
            if not any(each.texture for each in pictures):
                overlay.line(pixels, theme.ACCENT if meaning else theme.ERROR, is_closed=True)

    def _outline(
        self, context: ToolContext, art: Art, start: Square, end: Square, color: str
    ) -> None:
        """Round a box of squares."""
        import shapely

        corners = [(column, row) for column in (start[0], end[0]) for row in (start[1], end[1])]
        points = np.concatenate([art.local_outline(each) for each in corners])
        hull = shapely.MultiPoint(np.transpose([points.real, points.imag])).convex_hull
        points = shapely.get_coordinates(hull)[:-1] @ (1, 1j)
        overlay.line(art.to_pixels(context.viewport, points), color, is_closed=True)


class EraseTool(BrushTool):
    name, icon, shortcut = "Erase tiles", "eraser", "E"
    hint = "Drag to erase. Shift erases a box."

    @property
    def ink(self) -> Ink:
        return Ink()
