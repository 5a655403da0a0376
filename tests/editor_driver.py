"""Drives the editor with no window, through the events that a window would send."""

from pathlib import Path

import numpy as np
from imgui_bundle import imgui
from PIL import Image

from engine.editor.state import Editor
from engine.editor.workbench import Workbench
from engine.render import context

# The calls that make something to click. Each takes its label first.
WIDGETS = (
    *("button", "small_button", "invisible_button", "color_button", "selectable", "checkbox"),
    *("input_text", "input_text_with_hint", "input_int", "menu_item", "begin_menu"),
    *("begin_combo", "text_link", "text_unformatted", "begin_tab_item"),
)


class EditorDriver:
    def __init__(self, path, monkeypatch, size=(1280, 720), density=1):
        self.path, self.size, self.items = Path(path), size, []
        self.editor = Editor(self.path)
        self.workbench = Workbench(self.editor, density)
        self.framebuffer = context.current().simple_framebuffer(size)
        self.io, self.clipboard = imgui.get_io(), ""
        platform = imgui.get_platform_io()
        platform.platform_get_clipboard_text_fn = lambda _: self.clipboard
        platform.platform_set_clipboard_text_fn = lambda _, text: setattr(self, "clipboard", text)
        for name in WIDGETS:
            monkeypatch.setattr(imgui, name, self._noting(getattr(imgui, name)))
        self.frames(4)

    def close(self):
        self.workbench.close()
        self.editor.close()

    def _noting(self, widget):
        def noted(label, *arguments, **options):
            result = widget(label, *arguments, **options)
            corners = complex(*imgui.get_item_rect_min()), complex(*imgui.get_item_rect_max())
            self.items.append((label, sum(corners) / 2))
            return result

        return noted

    def frames(self, count=2, seconds=1 / 60):
        for _ in range(count):
            self.items = []
            self.workbench.frame(seconds, self.framebuffer, self.size)

    @property
    def text(self):
        return self.path.read_bytes().decode()

    @property
    def selected(self):
        return [each.archetype.label for each in self.editor.selection]

    def shows(self, text):
        return any(text in label for label, _ in self.items)

    def find(self, *labels):
        """The middle of a widget: the first with the last label, after those with the others."""
        items = iter(self.items)
        for wanted in labels:
            found = next((at for label, at in items if _is_labelled(label, wanted)), None)
            assert found is not None, f"No '{wanted}' among {[label for label, _ in self.items]}"
        return found

    def pixel(self, x, y):
        """Where a point of the world is in the window."""
        return complex(self.workbench.view.viewport.to_pixels(complex(x, y)))

    def _resolve(self, target):
        """A pixel, a point `(x, y)` of the world, a label, or a list of labels for `find`."""
        if isinstance(target, complex):
            return target
        if isinstance(target, tuple):
            return self.pixel(*target)
        return self.find(*[target] if isinstance(target, str) else target)

    def move(self, target):
        at = self._resolve(target)
        self.io.add_mouse_pos_event(at.real, at.imag)
        self.frames(1)

    def button(self, down, button=0):
        self.io.add_mouse_button_event(button, down)
        self.frames(1)

    def hold(self, keys, down=True):
        for name in keys.lower().split("+") if keys else ():
            prefix = "mod_" if name in ("ctrl", "shift", "alt") else "_" * name.isdigit()
            self.io.add_key_event(imgui.Key[prefix + name], down)
            self.frames(1)

    def press(self, *shortcuts):
        for keys in shortcuts:
            self.hold(keys)
            self.hold(keys, False)
            self.frames(1)

    def click(self, target, keys="", button=0):
        self.frames(1, seconds=1 if not self.editor.playing else 1 / 60)  # so it is no double click
        self.move(target)
        self.frames(1)
        self.hold(keys)
        self.button(True, button)
        self.button(False, button)
        self.hold(keys, False)
        self.frames()

    def drag(self, start, end, keys="", button=0, lets_go=True):
        start, end = self._resolve(start), self._resolve(end)
        self.frames(1, seconds=1 if not self.editor.playing else 1 / 60)
        self.move(start)
        self.frames(1)
        self.hold(keys)
        self.button(True, button)
        for share in (0.5, 1, 1):
            self.move(start + (end - start) * share)
        if lets_go:
            self.button(False, button)
            self.hold(keys, False)
            self.frames()

    def type(self, text):
        self.io.add_input_characters_utf8(text)
        self.frames(1)
        self.press("enter")

    def set_field(self, *labels, to):
        self.click([*labels, "##value"])
        self.type(to)

    def screenshot(self):
        data = self.framebuffer.read(components=3)
        return Image.frombytes("RGB", self.size, data, "raw", "RGB", 0, -1)

    def color_at(self, x, y):
        at = self.pixel(x, y)
        return tuple(np.asarray(self.screenshot())[int(at.imag), int(at.real)].tolist())


def _is_labelled(label, wanted):
    """Icons do not count, and either side of `##` can be named."""
    plain = "".join(each for each in label if not "\ue000" <= each <= "\uf8ff")
    return wanted in (label, *(part.strip(" #+") for part in plain.split("##")))
