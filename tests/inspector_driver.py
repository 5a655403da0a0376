"""Drives the inspector with no window. Like a window, it gives each event to ImGui and the game."""

from pathlib import Path

import numpy as np
import pytest
from editor_driver import WIDGETS, EditorDriver
from imgui_bundle import imgui

from engine.editor.inspector import Inspector
from engine.render import context


class InspectorDriver(EditorDriver):
    """It takes the editor's ways to find a widget. The game is at the top left, at its own size."""

    def __init__(self, session, monkeypatch, height=None):
        self.session, self.game, self.input = session, session.game, session.input_proxy
        self.size = self.game.size[0] + Inspector.width, height or self.game.size[1]
        self.framebuffer = context.current().simple_framebuffer(self.size)
        self.items, self.texts = [], []
        for name in WIDGETS:
            widget = self._noting(getattr(imgui, name))
            is_read = name not in ("invisible_button", "begin_tab_item")
            monkeypatch.setattr(imgui, name, self._reading(widget) if is_read else widget)
        self.frames(1)

    @property
    def io(self):
        return imgui.get_io()

    def _reading(self, widget):
        def read(label, *arguments, **options):
            result = widget(label, *arguments, **options)
            is_box = len(arguments) > 1 and isinstance(arguments[1], str)
            shown = arguments[1] if is_box else label.partition("##")[0]
            shown = "".join(each for each in shown if not "\ue000" <= each <= "\uf8ff").strip()
            color = imgui.color_convert_float4_to_u32(imgui.get_style_color_vec4(imgui.Col_.text))
            self.texts += [(shown, self.items[-1][1], color)] * bool(shown)
            return result

        return read

    @property
    def lines(self):
        """The text of the panel, with a bar between the parts of each line."""
        lines, last = [], -100j
        for text, at, _ in self.texts:
            lines.append(f"{lines.pop()} | {text}" if abs((at - last).imag) < 5 else text)
            last = at
        return lines

    def colors_of(self, text):
        return {color for shown, _, color in self.texts if shown == text}

    def frames(self, count=2, seconds=1 / 60):
        session = self.session
        for _ in range(count):
            self.items, self.texts, box = [], [], session.letterbox(self.size)
            session.draw(1, box[2:]).present(self.framebuffer, self.size, box)
            session.draw_tools(seconds, self.framebuffer, self.size)

    def picture(self):
        """The game's part of the window."""
        left, top, width, height = self.session.letterbox(self.size)
        return np.asarray(self.screenshot())[top : top + height, left : left + width]

    def step(self, ticks=1):
        for _ in range(ticks):
            self.session.step()
        self.frames(1)

    def pixel(self, x, y):
        """From the game's pixels."""
        box = self.session.letterbox(self.size)
        return complex(box.left, box.top) + complex(x, y) * box.width / self.game.size[0]

    def move(self, target):
        at = self._resolve(target)
        self.input.point(
            *self.session.letterbox(self.size).to_view(at.real, at.imag, self.game.size)
        )
        super().move(at)

    def click(self, target):
        self.move(target)
        self.frames(1, seconds=1)  # so that it is no double click
        for down in (True, False):
            self.input.set_button("mouse_left", down)
            self.button(down)
        self.frames()

    def hold(self, key, down=True):
        if self.session.inspector and key in ("enter", "escape", "backspace", "tab"):
            self.io.add_key_event(imgui.Key[key], down)
        self.input.set_button(key, down)
        self.frames(1)

    def type(self, text):
        self.input.type(text)
        super().type(text)

    def change(self, field, text):
        self.click([field, "##0" if field == "box" else "##value"])
        self.press("backspace")
        self.type(text)

    def edit(self, old, new):
        path, before = Path("game.xml"), self.game.program
        path.write_text(path.read_text().replace(old, new))
        for _ in range(10_000):
            self.frames(1)
            if self.game.program is not before:
                return self.frames()
        return pytest.fail("The edit was not taken.")
