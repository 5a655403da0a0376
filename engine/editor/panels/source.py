"""The game's mistakes, and the lines of a file around a place."""

from functools import partial
from pathlib import Path

import click
from imgui_bundle import imgui

from engine import file_cache
from engine.compiler.libraries import FOLDER as LIBRARIES
from engine.document import XmlFile
from engine.editor.gui import theme
from engine.editor.gui.widgets import em, icon_button, text, visible_rows
from engine.editor.state import Editor
from engine.errors import LINE_END, Invalid, Origin

_MOST_CHARACTERS = 400  # of a line


class SourcePanel:
    title, side = "Source", "bottom"

    def __init__(self, editor: Editor) -> None:
        self.editor = editor
        self.is_open = False
        self.path, self.line = editor.path, 1
        self._must_scroll = False
        self._problems: object = ()
        self._lines: tuple[object, list[str]] = None, []

    def show(self, origin: Origin) -> None:
        self.path, self.line = file_cache.full_path(origin.source.path), origin.line
        self.is_open = self._must_scroll = True

    def watch_problems(self) -> None:
        """New mistakes open the panel at the first."""
        if (problems := self.editor.problems) != self._problems:
            self._problems = problems
            self.is_open |= bool(problems)
            for origin in [each.origin for each in problems if each.origin][:1]:
                self.show(origin)

    def lines(self) -> list[str]:
        if self._lines[0] != (stamp := (self.path, file_cache.version_of(self.path))):
            data = file_cache.contents(self.path) if stamp[1] else b""
            self._lines = stamp, LINE_END.split(file_cache.decoded(data))
        return self._lines[1]

    def update(self) -> None:
        if problems := self.editor.problems:
            imgui.begin_child("problems", (imgui.get_content_region_avail().x * 0.4, 0))
            for at, problem in enumerate(problems):
                imgui.push_id(at)
                if problem.origin and imgui.text_link(problem.origin.brief):
                    self.show(problem.origin)
                text(problem.message, theme.ERROR, wraps=True)
                imgui.pop_id()
            imgui.end_child()
            imgui.same_line()
        imgui.begin_group()
        if icon_button("up_right_from_square", "Open it in another program"):
            click.launch(str(self.path))
        imgui.same_line()
        text(f"{self.path.name}. Click a line to change it, and press Enter.", theme.DIM)
        imgui.begin_child("lines", window_flags=imgui.WindowFlags_.horizontal_scrollbar)
        self._list_lines()
        imgui.end_child()
        imgui.end_group()

    def _list_lines(self) -> None:
        lines, height = self.lines(), imgui.get_text_line_height_with_spacing()
        if self._must_scroll and not imgui.is_window_appearing():
            imgui.set_scroll_y(self.line * height - imgui.get_window_height() / 2)
            self._must_scroll = False
        imgui.push_style_var(imgui.StyleVar_.frame_padding, imgui.ImVec2(0, 0))
        for at in visible_rows(len(lines)):
            is_current = at + 1 == self.line
            text(str(at + 1), theme.ACCENT if is_current else theme.DIM)
            imgui.same_line(em(3))
            if not is_current or len(lines[at]) > 10 * _MOST_CHARACTERS:
                text(lines[at][:_MOST_CHARACTERS], theme.ACCENT if is_current else theme.INK)
                self.line = at + 1 if imgui.is_item_clicked() else self.line
                continue
            imgui.set_next_item_width(-1)
            flags = imgui.InputTextFlags_.enter_returns_true
            is_entered, typed = imgui.input_text("##line", lines[at], flags)
            if is_entered:
                self.editor.later(
                    partial(_replace_line, self.editor, self.path, at, lines[at], typed)
                )
        imgui.pop_style_var()


def _replace_line(editor: Editor, path: Path, at: int, old: str, new: str) -> None:
    with editor.refusing():
        if path.parent == LIBRARIES:
            raise Invalid("The engine's own libraries cannot be changed.")
        file = XmlFile.decode(path, data := file_cache.contents(path))
        starts = [0, *(match.end() for match in LINE_END.finditer(file.text))]
        start = file.text.find(old, starts[min(at, len(starts) - 1)])
        if start < 0 or file.position(start)[0] != at + 1:
            raise Invalid(f"{path.name} has just been changed outside the editor. Try again.")
        changed = file.text[:start] + new + file.text[start + len(old) :]
        encoded = changed.encode(file.encoding, "xmlcharrefreplace")
        editor.commit(f"Change line {at + 1}", {path: (data, encoded)} if new != old else {})
