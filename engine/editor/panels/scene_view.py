"""The middle of the window: the scene, with the marks and the tool that are drawn over it."""

import math
from typing import Any

import numpy as np
from imgui_bundle import imgui

from engine.editor.camera import EditorCamera
from engine.editor.gui import overlay, theme
from engine.editor.gui.widgets import em, icon, mouse
from engine.editor.joint_marks import draw_joints
from engine.editor.keys import definition_of
from engine.editor.snapping import Snapping
from engine.editor.state import Editor
from engine.editor.tools import TOOLS
from engine.editor.tools.tool import Gesture, Tool, ToolContext
from engine.editor.viewport import Viewport, is_drawn
from engine.errors import GameError
from engine.render.passes import Detail
from engine.render.renderer import Renderer
from engine.render.view import Letterbox
from engine.runtime.simulation import prepare_frame
from engine.world.entities import Record

_Flags = imgui.WindowFlags_
_WINDOW = (
    _Flags.no_decoration
    | _Flags.no_background
    | _Flags.no_docking
    | _Flags.no_move
    | _Flags.no_bring_to_front_on_focus
    | _Flags.no_saved_settings
    | _Flags.no_scroll_with_mouse
)
_Buttons = imgui.ButtonFlags_
_ANY_BUTTON = (
    _Buttons.mouse_button_left | _Buttons.mouse_button_right | _Buttons.mouse_button_middle
)
_MOST_OUTLINES, _MOST_MARKERS = 200, 300  # in one frame
_MARKERS = {  # the icon of an entity that draws nothing, by its first component that has one
    "light": "lightbulb",
    "sun": "sun",
    "camera": "video",
    "joint": "link",
    "emitter": "fire",
    "audio": "volume_high",
    "collider": "vector_square",
    "terrain": "scissors",  # a cut
}
_WHEEL_ZOOM = 1.2


def icon_of(record: Record) -> str:
    names = (name for tag, name in _MARKERS.items() if tag in record.archetype.components)
    return icon(next(names, "location_dot"))


class SceneView:
    context: ToolContext  # exists once a frame has been drawn

    def __init__(self, editor: Editor) -> None:
        self.editor, self.snapping = editor, Snapping()
        self.tools = [tool() for tool in TOOLS]
        self.tool: Tool = self.tools[0]
        self.gesture: Gesture | None = None
        self.is_paused = False  # while playing; the tools work only then
        self.shows_markers = True
        self.cameras: dict[str, EditorCamera] = {}  # by scene
        self.area = Letterbox(0, 0, 1, 1)
        self._gesture_game: object = None
        self._is_held = False  # a button that went down on the scene was still down last frame
        self._drawn: object = None  # all that the last picture of the scene depended on
        self._markers: tuple[object, Any] = None, None

    @property
    def viewport(self) -> Viewport:
        game, area = self.editor.game, self.area
        if self.editor.playing:
            box = Letterbox.fit(game.size, area[2:], game.program.settings.pixel_art)
            box = box._replace(left=box.left + area.left, top=box.top + area.top)
            return Viewport(game.scene_instance, box, None)
        if game.scene not in self.cameras:
            self.cameras[game.scene] = EditorCamera(0j, 1)
            self.viewport.frame(self.viewport.game_corners())
        return Viewport(game.scene_instance, area, self.cameras[game.scene])

    @property
    def pointer(self) -> complex | None:
        """The point of the world under the mouse. None if that is not over the scene."""
        return self.viewport.to_world(mouse()) if self.context.is_hovered else None

    def frame_selection(self) -> None:
        """With no selection, it frames the whole scene."""
        viewport, world = self.viewport, self.editor.game.world
        records = self.editor.selection or list(self.editor.index.keys)
        family = [each for record in records for each in record.subtree()]
        rows = np.array([each.row for each in family], int)
        is_terrain = world.stores["terrain"].has_each(rows).tolist()
        outlined = [r for r, wanted in zip(family, is_terrain, strict=True) if wanted]
        lines = (viewport.outlines(r) for r in (outlined + family)[: 10 * _MOST_OUTLINES])
        pixels = [viewport.origins(rows), *(line for each in lines for line in each)]
        viewport.frame(np.concatenate(pixels))

    def update(self, area: Letterbox) -> None:
        self.area, editor = area, self.editor
        imgui.set_next_window_pos(area[:2])
        imgui.set_next_window_size(area[2:])
        imgui.push_style_var(imgui.StyleVar_.window_padding, imgui.ImVec2(0, 0))
        imgui.begin("##scene", None, _WINDOW)
        imgui.pop_style_var()
        imgui.invisible_button("scene", area[2:], _ANY_BUTTON)
        if not hasattr(self, "context"):
            self.context = ToolContext(editor, self.snapping, self.viewport)
        context = self.context
        context.viewport, context.is_hovered = self.viewport, imgui.is_item_hovered()
        self.snapping.is_inverted = imgui.get_io().key_ctrl
        if not editor.playing or self.is_paused:
            is_panning = self._move_camera()
            context.viewport = self.viewport
            self._draw_marks(context.viewport)
            if not is_panning:
                self._run_tool()
        imgui.end()

    def _move_camera(self) -> bool:
        io, viewport, is_hovered = imgui.get_io(), self.context.viewport, self.context.is_hovered
        if is_hovered and io.mouse_wheel:
            viewport.zoom_at(mouse(), _WHEEL_ZOOM**io.mouse_wheel)
        has_space = imgui.is_key_down(imgui.Key.space) and not self.gesture
        if self._is_held and any(map(imgui.is_mouse_down, (0, 1, 2) if has_space else (1, 2))):
            viewport.pan(complex(*io.mouse_delta))
        self._is_held = imgui.is_item_active()
        return has_space

    def _run_tool(self) -> None:
        editor = self.editor
        is_stale = self._gesture_game is not editor.game.world  # a file was saved meanwhile
        if self.gesture and (is_stale or imgui.is_key_pressed(imgui.Key.escape)):
            self.cancel()
            return
        try:
            if not self.gesture:
                self.gesture = self.tool.update(self.context)
                self._gesture_game = editor.game.world
            if self.gesture:
                next(self.gesture)
        except StopIteration:
            self.gesture = None
        except GameError as error:
            self.cancel()
            editor.say(error.problems[0].message, is_error=True)

    def cancel(self) -> None:
        if self.gesture:
            self.gesture.close()
            self.gesture = None
            self.editor.discard_preview()

    def choose(self, tool: Tool) -> None:
        self.cancel()
        self.tool = tool

    def _draw_marks(self, viewport: Viewport) -> None:
        editor = self.editor
        if self.snapping.to_grid:
            self._draw_grid(viewport)
        if not editor.playing:
            overlay.line(viewport.game_corners(), "#ffffff50", is_closed=True, width=1)
        if self.shows_markers:
            self._draw_markers(viewport)
            draw_joints(viewport)
        followers = self.followers()
        color = theme.OVERRIDE if followers else theme.ACCENT
        for record in (followers or editor.selection)[:_MOST_OUTLINES]:
            for member in record.subtree()[:20]:
                for line in viewport.outlines(member):
                    overlay.line(line, color if member is record else color + "70", is_closed=True)
        if rows := [each.row for each in (followers or editor.selection)[: 10 * _MOST_OUTLINES]]:
            for pixel in viewport.origins(np.array(rows)).tolist():
                overlay.dot(pixel, color, 0.18)

    def followers(self) -> list[Record]:
        """While a template's fields are on show: the entities that are made from it."""
        editor = self.editor
        if editor.selection or not editor.inspected.startswith("template "):
            return []
        name = editor.inspected.removeprefix("template ")
        return [r for r in editor.index.keys if name in getattr(definition_of(r), "templates", ())]

    def _draw_markers(self, viewport: Viewport) -> None:
        index, world = self.editor.index, self.editor.game.world
        if self._markers[0] is not index:
            bare = (r for r in index.keys if not (r.parent or r.children or is_drawn(r)))
            self._markers = index, np.array([record.row for record in bare], int)
        if not len(rows := self._markers[1]):
            return
        pixels, (left, top, width, height) = viewport.origins(rows), self.area
        offsets = pixels - complex(left + width / 2, top + height / 2)
        in_view = np.flatnonzero((abs(offsets.real) < width / 2) & (abs(offsets.imag) < height / 2))
        for at in in_view[:_MOST_MARKERS].tolist():
            record = world.records[rows[at]]
            if record not in self.editor.hidden and "joint" not in record.archetype.components:
                overlay.label(pixels[at], icon_of(record), "#ffffffb0")

    def _draw_grid(self, viewport: Viewport) -> None:
        left, top, width, height = self.area
        corners = [complex(x, y) for x in (left, left + width) for y in (top, top + height)]
        points = np.array([viewport.to_world(corner) for corner in corners])
        step = self.snapping.grid
        step *= 2 ** max(0, math.ceil(math.log2(em(0.8) / (step * viewport.zoom))))
        for along, across, turn in ((points.real, points.imag, 1), (points.imag, -points.real, 1j)):
            places = np.arange(along.min() // step, along.max() // step + 1)[:400] * step
            ends = (
                viewport.to_pixels((places + 1j * end) * turn)
                for end in (across.min(), across.max())
            )
            for place, start, end in zip(places, *ends, strict=True):
                overlay.hairline(start, end, "#ffffff1c" if place else "#ffffff60")

    def picture(self, progress: float) -> tuple[Renderer, Letterbox]:
        """The scene, and where it goes. It is drawn again only if it may have changed."""
        editor, viewport = self.editor, self.viewport
        game = editor.game
        if editor.playing:
            game.draw(progress, viewport.size)
        elif self._drawn != (
            drawn := (editor.version, viewport.size, repr(viewport.camera), game.show)
        ):
            self._drawn, game.renderer.show = drawn, game.show
            prepare_frame(game.scene_instance)
            viewport.aim(game.renderer)
            game.renderer.prepare(viewport.size, Detail(), is_still=False)
            game.renderer.draw(1)
            game.renderer.finished_frame()
        return game.renderer, viewport.area
