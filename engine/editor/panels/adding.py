"""The Add menu, the questions that it asks, and files that are dropped on the window."""

from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

from imgui_bundle import imgui

from engine.assets.images import IMAGE_FILE
from engine.editor import adding
from engine.editor.field_rows import choices_for
from engine.editor.gui import theme
from engine.editor.gui.widgets import em, text
from engine.editor.menus import Command
from engine.editor.panels.scene_view import SceneView
from engine.editor.state import Editor
from engine.features.tiles.tileset import Tileset


class Adding:
    def __init__(self, editor: Editor, view: SceneView) -> None:
        self.editor, self.view = editor, view
        self._question, self._answer, self._is_new = "", "", False
        self._choices: list[str] = []
        self._act: Callable[[str], None] = editor.say

    def menu(self) -> list[Command | None]:
        editor, shown = self.editor, self.editor.inspected.removeprefix("template ")
        program = editor.game.program
        is_template = (
            editor.inspected.startswith("template ") and shown in program.catalog.templates
        )

        def named(kind: str, add: Callable[[Editor, str], None]) -> Callable[[], None]:
            return partial(self._ask, f"A name for the {kind}", partial(add, editor))

        return [
            Command(
                "Empty entity", "Ctrl+Shift+A", lambda: adding.add_empty(editor, self._point())
            ),
            Command("Image…", "Ctrl+I", self._ask_for_image),
            *(
                Command(
                    f"Layer of {name} tiles", "", partial(adding.add_tile_layer, editor, tileset)
                )
                for name, tileset in program.declared[Tileset].items()
            ),
            None,
            Command("Template…", "", named("template", adding.add_template)),
            Command(
                "Template from the selection…",
                "Ctrl+T",
                named("template", adding.make_template),
                bool(editor.selection),
            ),
            Command("Scene…", "Ctrl+N", named("scene", adding.add_scene)),
            None,
            Command(
                f"Delete the template {shown}" if is_template else "Delete the template",
                "",
                partial(adding.delete_template, editor, shown),
                is_template and not editor.selection,
            ),
            Command(
                f"Delete the scene {editor.game.scene}", "", partial(adding.delete_scene, editor)
            ),
        ]

    def _point(self, pixel: complex | None = None) -> complex:
        """Under a pixel or the pointer, if that is over the scene, or else in the middle."""
        view, viewport = self.view, self.view.viewport
        if pixel is None and hasattr(view, "context") and view.context.is_hovered:
            pixel = complex(*imgui.get_mouse_pos())
        if pixel is None or not viewport.contains(pixel):
            pixel = viewport.corner + complex(*viewport.size) / 2
        view.snapping.is_inverted = False  # Ctrl is part of the shortcut
        return view.snapping.point(viewport.to_world(pixel), viewport)

    def drop(self, paths: list[Path], pixel: complex) -> None:
        """Several images are fanned out, so that each can be seen."""

        def add(path: Path, at: complex) -> None:
            adding.add_image(self.editor, path, self._point(pixel) + at)

        for at, path in enumerate(paths if self.editor.preview else ()):
            self.editor.later(partial(add, path, at * (32 + 32j)))

    def _ask_for_image(self) -> None:
        editor, point, catalog = self.editor, self._point(), self.editor.game.program.catalog

        def add(name: str) -> None:
            path = Path(name.strip("\"'"))  # file managers copy a path with quotes
            path = path.expanduser() if path.parts[:1] == ("~",) else path
            adding.add_image(editor, editor.path.parent / path, point)

        images = choices_for(IMAGE_FILE, catalog.value_context(catalog.game.node.origin))
        self._ask("Choose an image, or type the path of one", add, images or ())

    def _ask(self, question: str, act: Callable[[str], None], choices: Iterable[str] = ()) -> None:
        self._question, self._act, self._choices = question, act, sorted(choices)
        self._answer, self._is_new = "", True

    def update(self) -> None:
        if self._is_new:
            imgui.open_popup("question")
            self._is_new = False
        area = self.view.area
        imgui.set_next_window_pos((area.left + area.width / 2, area.top + em(3)), 0, (0.5, 0))
        if not imgui.begin_popup("question"):
            return
        text(self._question, theme.ACCENT)
        if imgui.is_window_appearing():
            imgui.set_keyboard_focus_here()
        imgui.set_next_item_width(em(22))
        _, self._answer = imgui.input_text("##answer", self._answer)
        is_entered = imgui.is_item_deactivated() and imgui.is_key_pressed(imgui.Key.enter)
        answer = self._answer.strip() if is_entered else ""
        if found := [each for each in self._choices if self._answer.lower() in each.lower()]:
            height = min(len(found), 12) * imgui.get_text_line_height_with_spacing()
            imgui.begin_child("choices", (em(22), height))
            for each in found:
                if imgui.selectable(each, False)[0]:
                    answer = each
            imgui.end_child()
        if answer:
            self.editor.later(partial(self._act, answer))
        if answer or is_entered or imgui.is_key_pressed(imgui.Key.escape):
            imgui.close_current_popup()
        imgui.end_popup()
