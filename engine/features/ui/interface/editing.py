"""Editing in a text field: its caret, its selection and the clipboard."""

import re

import numpy as np

from engine.assets.fonts.unicode import grapheme_beside, is_rtl
from engine.features.graphics.text import Text, index_at
from engine.features.ui.interface.hits import is_clipped, to_local
from engine.features.ui.interface.rects import get, try_get, update
from engine.features.ui.interface.values import ValueBinder
from engine.features.ui.interface.widgets import Field
from engine.runtime.scene import SceneInstance
from engine.world.entities import Record
from engine.world.input import ButtonEvent


class FieldEditor:
    """Makes one edit. The selection runs from the `anchor`, where it began, to the `caret`."""

    def __init__(self, scene: SceneInstance, record: Record) -> None:
        self.scene, self.record, self.field = scene, record, get(record, Field)
        self.value = str(self.field.value)
        # A rule may have shortened the text.
        self.caret = min(self.field.caret, len(self.value))
        self.anchor = min(max(self.field.caret + self.field.selected, 0), len(self.value))
        self.start, self.end = sorted((self.caret, self.anchor))

    def handle(self, event: ButtonEvent) -> None:
        """Takes typed text, or a shortcut."""
        if event.text:
            room = max(self.field.most - len(self.value) + self.end - self.start, 0)
            fitting = grapheme_beside(event.text[: room + 2], room + 1, -1)
            self._replace(self.start, self.end, event.text[:fitting])
        elif event.button == ("edit", "select_all"):
            self._select(0, len(self.value))
        elif event.button in (("edit", "copy"), ("edit", "cut")) and self.start < self.end:
            self.scene.world.input.copied = self.value[self.start : self.end]
            if event.button == ("edit", "cut"):
                self._replace(self.start, self.end)

    def press(self, key: str) -> None:
        extends, has_selection = self.scene.world.input.is_down("shift"), self.start < self.end
        if key in ("left", "right"):
            step = 1 if (key == "right") != is_rtl(self.value) else -1
            if has_selection and not extends:
                self._move(self.end if step > 0 else self.start, extends)
            else:
                self._move(self._beside(step), extends)
        elif key in ("home", "end"):
            self._move(len(self.value) * (key == "end"), extends)
        elif key in ("backspace", "delete"):
            other = self.anchor if has_selection else self._beside(1 if key == "delete" else -1)
            self._replace(min(self.caret, other), max(self.caret, other))

    def point(self, pixel: complex, extends: bool) -> None:
        """Moves the caret to the pointer."""
        lines = (self.record.named_descendants or {}).get("line", ())
        line = next((each for each in lines if try_get(each, Text)), None)
        if line and (extends or not is_clipped(self.scene, line, pixel)):  # as a caption is
            x = to_local(self.scene, np.array([line.row]), pixel)[0].real
            self._move(min(index_at(self.scene, line, x), len(self.value)), extends)

    def _beside(self, step: int) -> int:
        """The caret's next stop in a direction. With Ctrl, or a Mac's Option, it is a word away."""
        if not any(map(self.scene.world.input.is_down, ("ctrl", "alt"))):
            return grapheme_beside(self.value, self.caret, step)
        ahead = self.value[self.caret :] if step > 0 else self.value[: self.caret][::-1]
        word = re.match(r"\s*\S*", ahead)
        return self.caret + step * (word.end() if word else 0)

    def _move(self, caret: int, extends: bool) -> None:
        self._select(self.anchor if extends else caret, caret)

    def _select(self, anchor: int, caret: int) -> None:
        update(self.field, caret=caret, selected=anchor - caret)

    def _replace(self, start: int, end: int, text: str = "") -> None:
        """Replaces a range of the text, and puts the caret after the new text."""
        self._move(start + len(text), extends=False)
        value = self.value[:start] + text + self.value[end:]
        self.scene.resource(ValueBinder).set_value(self.record, Field, value)
