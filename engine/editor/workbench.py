"""Lays out the editor's window: menus, toolbar, panels and the scene. It needs no pyglet."""

from functools import partial
from typing import Any, Protocol

from imgui_bundle import imgui

from engine.editor import commands
from engine.editor.gui import theme
from engine.editor.gui.context import create_context
from engine.editor.gui.renderer import GuiRenderer
from engine.editor.gui.widgets import begin_bar, em, icon, icon_button, text, tooltip
from engine.editor.menus import Command, Menus, arrange_menu, edit_menu, show_menus, view_menu
from engine.editor.panels.adding import Adding
from engine.editor.panels.debugging import DebugPanels
from engine.editor.panels.fields import FieldsPanel
from engine.editor.panels.palette import PalettePanel
from engine.editor.panels.scene_view import SceneView
from engine.editor.panels.source import SourcePanel
from engine.editor.panels.tree import TreePanel
from engine.editor.playback import Playback
from engine.editor.sources.svg.adding import drawings_of
from engine.editor.state import Editor
from engine.errors import GameError
from engine.render import context
from engine.render.view import Letterbox

# Each side of the window: its direction, and its first size in heights of the font.
_SIDES = {
    "left": (imgui.Dir.left, 15),
    "right": (imgui.Dir.right, 21),
    "bottom": (imgui.Dir.down, 13),
}


class Panel(Protocol):
    title: str
    side: str  # one of `_SIDES`, or "lower left"

    def update(self) -> None:
        """Makes its ImGui calls. A change to the game goes through `Editor.later`."""


class Workbench:
    def __init__(self, editor: Editor, density: float = 1) -> None:
        self.editor, self.wants_to_quit = editor, False
        self._context = create_context(density)
        imgui.get_io().config_flags |= imgui.ConfigFlags_.docking_enable
        self.gui = GuiRenderer(context.current())
        self.view, self.playback = SceneView(editor), Playback(editor)
        self.tree, self.source = TreePanel(editor), SourcePanel(editor)
        self.fields = FieldsPanel(editor, self.source.show)
        self.panels: list[Panel] = [self.fields, self.tree]  # typing ends before a click selects
        self.palette = PalettePanel(editor, self.view, self.gui.reference)
        self.adding = Adding(editor, self.view)
        self.panels.append(self.palette)
        self.debugging = DebugPanels(editor)
        self._has_layout = False

    def close(self) -> None:
        imgui.destroy_context(self._context)

    @property
    def is_running(self) -> bool:
        """Whether the game is being played, and is not paused."""
        return bool(self.editor.playing) and not self.view.is_paused

    @property
    def _is_settled(self) -> bool:
        """The bars and panels take two frames to find their sizes."""
        return imgui.get_frame_count() > 2

    def frame(self, seconds: float, framebuffer: Any, size: tuple[int, int]) -> None:
        editor, io = self.editor, imgui.get_io()
        self.debugging.watch()
        if self.is_running:
            self.view.is_paused = not self.playback.advance(seconds)
        io.display_size, io.delta_time = imgui.ImVec2(*size), max(seconds, 1e-4)
        imgui.new_frame()
        show_menus(editor, self.menus(), not self.is_running and not self.view.gesture)
        self._toolbar()
        self._status_bar()
        area = self._dock_space()
        self.source.watch_problems()
        if editor.preview and self._is_settled:
            if not self.view.gesture:  # a picture takes longer than a frame of a drag
                self.palette.pictures.draw_next()
            self.adding.update()
        for panel in self.panels if editor.preview else ():
            if imgui.begin(panel.title)[0]:
                panel.update()
            imgui.end()
        if editor.preview:
            self.debugging.update()
        if self.source.is_open:
            is_visible, self.source.is_open = map(bool, imgui.begin(self.source.title, True))
            if is_visible:
                self.source.update()
            imgui.end()
        editor.run_pending()
        if editor.preview and self._is_settled:
            self.view.update(area)
        editor.run_pending()
        imgui.render()
        self._draw(framebuffer, size)

    def _draw(self, framebuffer: Any, size: tuple[int, int]) -> None:
        try:
            if self.editor.preview and self._is_settled:
                progress = self.playback.timestep.progress if self.is_running else 1
                renderer, area = self.view.picture(progress)
                renderer.present(framebuffer, size, area)
                self.debugging.overlays.draw(renderer, framebuffer, size, area)
                return
        except GameError as error:  # such as a shader that does not compile
            self.editor.problems = error.problems
            self.editor.stop()
        else:
            framebuffer.scissor = framebuffer.viewport = 0, 0, *size
            framebuffer.clear(*theme.rgba(theme.SUNKEN))
        finally:
            self.gui.draw(framebuffer, size)

    def menus(self) -> Menus:
        editor, view, source = self.editor, self.view, self.source
        is_saved = partial(editor.say, "Every change is saved as you make it.")
        menus: Menus = {
            "File": [
                Command("Save", "Ctrl+S", is_saved),
                Command("Source", "Ctrl+U", self._toggle_source, True, source.is_open),
                None,
                Command("Quit", "Ctrl+Q", partial(setattr, self, "wants_to_quit", True)),
            ],
            "Edit": edit_menu(editor, view),
        }
        if not editor.preview:
            return menus
        menus["Edit"] += [
            Command("Find", "Ctrl+F", partial(setattr, self.tree, "wants_focus", True)),
            Command("Rename", "F2", partial(setattr, self.fields, "wants_name", True)),
        ]
        is_playing = bool(editor.playing)
        return menus | {
            "View": [*view_menu(editor, view), None, *self.debugging.commands()],
            "Add": self.adding.menu(),
            "Arrange": arrange_menu(editor),
            "Tools": [
                Command(
                    each.name, each.shortcut, partial(view.choose, each), True, each is view.tool
                )
                for each in view.tools
            ],
            "Paint": self.palette.paint_menu(),
            "Play": [
                Command("Stop" if is_playing else "Play", "F5", self._toggle_play),
                Command("Play with the hero at the pointer", "Shift+F5", self._play_here),
                Command(
                    "Pause", "F6", self._toggle_pause, is_playing, is_playing and view.is_paused
                ),
                Command("One tick", "F7", self._step, is_playing),
            ],
        }

    def _toggle_source(self) -> None:
        if self.source.is_open or not self.editor.preview:
            self.source.is_open = not self.source.is_open
        else:
            self.source.show((self.editor.targets or [self.editor.scene])[0].node.origin)

    def _toggle_play(self) -> None:
        self.view.cancel()
        self.view.is_paused = False
        self.editor.stop() if self.editor.playing else self.editor.play()

    def _play_here(self) -> None:
        view = self.view
        middle = view.viewport.to_world(view.viewport.corner + complex(*view.viewport.size) / 2)
        at, view.is_paused = middle if view.pointer is None else view.pointer, False
        self.editor.play(partial(commands.move_hero, to=at))

    def _toggle_pause(self) -> None:
        self.view.is_paused = not self.view.is_paused
        self.editor.game.input.release_all()

    def _step(self) -> None:
        self.view.is_paused = True
        self.playback.step(1)

    def _toolbar(self) -> None:
        editor, view = self.editor, self.view
        begin_bar("##toolbar", imgui.Dir.up, imgui.get_frame_height())
        if editor.preview:
            imgui.set_next_item_width(em(10))
            if imgui.begin_combo("##scene", editor.game.scene):
                for name in editor.game.program.scenes:
                    if imgui.selectable(name, name == editor.game.scene)[0]:
                        editor.later(partial(editor.open_scene, name))
                imgui.end_combo()
            imgui.same_line()
            is_playing = bool(editor.playing)
            if icon_button(
                *(("stop", "Stop") if is_playing else ("play", "Play")), is_playing, "F5"
            ):
                editor.later(self._toggle_play)
            imgui.same_line()
            imgui.begin_disabled(not is_playing)
            if icon_button("pause", "Pause", is_playing and view.is_paused, "F6"):
                editor.later(self._toggle_pause)
            imgui.end_disabled()
            for at, tool in enumerate(view.tools):
                imgui.same_line(0, em(0.2 if at else 1.2))
                if icon_button(tool.icon, tool.name, tool is view.tool, tool.shortcut):
                    editor.later(partial(view.choose, tool))
            imgui.same_line(0, em(1.2))
            self._snapping()
            self._file_choice()
            if hasattr(view, "context"):
                imgui.same_line(0, em(1.2))
                view.tool.options(view.context)
        imgui.end()

    def _file_choice(self) -> None:
        editor = self.editor
        if not (drawings := drawings_of(editor.scene, editor.game.program.catalog)):
            return
        names = [*(each.name for each in drawings), editor.scene.node.origin.source.path.name]
        chosen = drawing.name if (drawing := commands.chosen_drawing(editor)) else names[-1]
        imgui.same_line(0, em(1.2))
        imgui.set_next_item_width(em(9))
        if imgui.begin_combo(
            "##adds to", f"{icon('file_circle_plus')}  {chosen.rpartition('/')[2]}"
        ):
            for name in names:
                if imgui.selectable(name, name == chosen)[0]:
                    editor.adds_to = name
            imgui.end_combo()
        tooltip("The file that new things go into", "What a drawing cannot hold goes into the XML.")

    def _snapping(self) -> None:
        snapping = self.view.snapping
        if icon_button("magnet", "Snap to corners and edges", snapping.to_edges, "Shift+G"):
            snapping.to_edges = not snapping.to_edges
        imgui.same_line(0, em(0.2))
        if icon_button("border_all", "Snap to the grid", snapping.to_grid, "G"):
            snapping.to_grid = not snapping.to_grid
        imgui.same_line(0, em(0.2))
        imgui.set_next_item_width(em(2.8))
        snapping.grid = max(imgui.input_int("##grid", snapping.grid, 0)[1], 1)
        tooltip("The size of the grid")

    def _status_bar(self) -> None:
        editor, view = self.editor, self.view
        message, is_error = editor.message
        if editor.problems and not is_error:
            count = len(editor.problems)
            message, is_error = f"The game has {count} mistake{'s' * (count > 1)}.", True
        width = imgui.get_io().display_size.x - em(1)
        lines = imgui.calc_text_size(message or " ", wrap_width=width).y
        begin_bar("##status", imgui.Dir.down, min(lines, em(4)))
        text(message, theme.ERROR if is_error else theme.INK, wraps=is_error)
        if editor.preview and hasattr(view, "context") and not is_error:
            imgui.same_line(0, em(bool(message)))
            text("" if self.is_running else view.tool.hint, theme.DIM)
            at = view.pointer
            place = "" if at is None else f"{at.real:.0f}, {at.imag:.0f}     "
            figures = f"{place}{view.viewport.zoom:.0%}"
            imgui.same_line(width - imgui.calc_text_size(figures).x)
            text(figures, theme.DIM)
        imgui.end()

    def _dock_space(self) -> Letterbox:
        """Returns the area that the panels leave for the scene."""
        options = imgui.DockNodeFlags_
        flags = options.passthru_central_node | options.no_docking_over_central_node
        root = imgui.get_id("docks")
        if not self._has_layout:
            self._has_layout = True
            self._lay_out(root)
        imgui.dock_space_over_viewport(root, None, flags)
        middle = imgui.internal.dock_builder_get_central_node(root)
        return Letterbox(*map(round, middle.pos), *(max(round(side), 1) for side in middle.size))

    def _lay_out(self, root: int) -> None:
        builder, room = imgui.internal, list(imgui.get_main_viewport().work_size)
        builder.dock_builder_add_node(root, builder.DockNodeFlagsPrivate_.dock_space)
        builder.dock_builder_set_node_size(root, (room[0], room[1]))
        nodes, middle = {}, root
        for side, (direction, size) in _SIDES.items():
            axis = side == "bottom"
            share = min(em(size) / room[axis], 0.4)
            _, nodes[side], middle = builder.dock_builder_split_node_py(middle, direction, share)
            room[axis] *= 1 - share
        split = builder.dock_builder_split_node_py(nodes["left"], imgui.Dir.down, 0.45)
        _, nodes["lower left"], nodes["left"] = split
        for panel in (*self.panels, self.source):
            builder.dock_builder_dock_window(panel.title, nodes[panel.side])
        for title in self.debugging.titles:
            builder.dock_builder_dock_window(title, nodes[self.debugging.side])
        builder.dock_builder_finish(root)
