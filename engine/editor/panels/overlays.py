"""Chooses what is drawn over the game, and which render target replaces its picture."""

from typing import Any

from imgui_bundle import imgui

from engine.app.windowless import WindowlessGame
from engine.editor import gizmos
from engine.editor.gui.canvas import GizmoCanvas
from engine.editor.gui.widgets import above_note, colored, detail, heading
from engine.render.renderer import Renderer
from engine.render.view import Letterbox
from engine.world.entities import Record


class OverlaysPanel:
    title = "Overlays"

    def __init__(self) -> None:
        self.chosen: set[str] = set()

    def update(self, game: WindowlessGame) -> None:
        with above_note("A render target is black if this scene does not use it."):
            heading("Draw over the game")
            for name, (_, color, legend) in gizmos.GIZMOS.items():
                with colored(imgui.Col_.text, color):
                    if imgui.checkbox(name, name in self.chosen)[0]:
                        self.chosen ^= {name}
                detail(legend)
            heading("Render target")
            for target in (None, *game.targets):
                if imgui.selectable(target or "the picture", target == game.show)[0]:
                    game.show = target

    def draw(
        self,
        frame: Renderer,
        framebuffer: Any,
        size: tuple[int, int],
        area: Letterbox,
        selected: Record | None = None,
    ) -> None:
        """Draws over each view of a frame, which has been presented in an area of the window."""
        for view in frame.placement.screen_views() if self.chosen or selected else ():
            canvas = GizmoCanvas(frame, view)
            for name, (draw_gizmo, *_) in gizmos.GIZMOS.items():
                if name in self.chosen:
                    draw_gizmo(canvas)
            if selected:
                gizmos.draw_selection(canvas, selected)
            canvas.draw(framebuffer, size, area)
