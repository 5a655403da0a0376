"""The inspector's side panel: it shows lines, and says what was clicked."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from engine.assets.fonts import default_face
from engine.devtools.overlay import HEIGHT, Overlay
from engine.features.ui.interface.focus import Focuser
from engine.features.ui.interface.rects import update
from engine.world.entities import Entity, record

INK, DIM, ACCENT, CHANGED, BAD = "#eef1ff", "#9aa3c7", "#5cc8ff", "#ffc857", "#ff8a9a"
_LIT, _UNLIT = "#5cc8ff48", "#ffffff10"
_PLAY, _PAUSE = "M-4-6L6 0L-4 6Z", "M-5-6H-1.5V6H-5Z M1.5-6H5V6H1.5Z"
_PANEL_WIDTH = 350  # as in panel.xml
_WIDTH, _MARGIN, _INDENT, _COLUMN = 320, 6, 12, 112  # of a line
_LEAST_VALUE = 64  # px that a long name leaves
_SETTLING = (
    *("left", "right", "up", "down", "home", "end", "backspace", "delete"),
    *("enter", "escape", "tab", "mouse_left"),
)
_NOTCH = 3  # lines
_NOTE_LINES = 4


class Line(NamedTuple):
    first: str
    second: str = ""
    third: str = ""
    ink: str = INK  # of the second, or of the first if that is alone
    depth: int = 0
    is_open: bool | None = None  # None if it holds nothing
    is_chosen: bool = False
    gauge: float = 0
    swatch: str | None = None  # a colour, shown before the second
    click: Callable[[], None] | None = None


def with_panel(size: tuple[int, int]) -> tuple[int, int]:
    return size[0] + round(_PANEL_WIDTH * size[1] / HEIGHT), size[1]


def heading(text: str, third: str = "") -> Line:
    return Line(text, third=third, ink=ACCENT)


@lru_cache(maxsize=4096)
def _fitted(text: str, room: float, size: float) -> tuple[str, float]:
    """As much of it as there is room for, and how wide that is."""
    characters, offsets = default_face("regular", False).line(" ".join(text[:200].split()), 0)
    if offsets[-1] * size <= room:
        return characters, offsets[-1] * size
    count = sum(offset * size <= room - size for offset in offsets[1:])
    return characters[:count] + "…", room


class Sheet:
    """Shows those of some lines that are scrolled to."""

    def __init__(self, entity: Entity) -> None:
        self.entity, (self._bar, *self._entries) = entity, entity.children
        self._shown: list[Line | None] = [None] * len(self._entries)

    @property
    def top(self) -> int:
        return round(self._bar.slider.value)  # type: ignore[no-any-return]

    def scroll_to(self, top: int) -> None:
        update(self._bar.slider, value=max(top, 0))

    def reveal(self, at: int) -> None:
        if not self.top <= at < self.top + len(self._entries):
            self.scroll_to(at - len(self._entries) // 2)

    def click(self, at: int) -> None:
        if (line := self._shown[at]) and line.click:
            line.click()

    def show(self, lines: Sequence[Line]) -> None:
        size, count = len(self._entries), len(lines)
        most = max(count - size, 0)
        update(self._bar.slider, high=most, value=min(self._bar.slider.value, most))
        update(self._bar, visible=most > 0)
        update(self._bar.children[0].rect, cover=(0, max(size / max(count, size), 0.1)))
        for at, entry in enumerate(self._entries):
            line = lines[self.top + at] if self.top + at < count else Line("")
            before, self._shown[at] = self._shown[at], line
            update(entry.widget, enabled=line.click is not None)
            if before is None or before[:-1] != line[:-1]:
                _fill(entry, line)


def _fill(entry: Entity, line: Line) -> None:
    _, gauge, arrow, swatch, first, second, third = entry.children
    left = _MARGIN + line.depth * _INDENT
    aside, taken = _fitted(line.third, 120 if line.second else 170, third.text.size)
    right = _WIDTH - 2 * _MARGIN - taken
    update(entry.shape, fill=_LIT if line.is_chosen else "none")
    update(gauge.rect, width=round(min(line.gauge, 1) * _WIDTH))
    update(arrow, visible=line.is_open is not None, angle=90 * bool(line.is_open))
    update(arrow, x=left - _INDENT / 2 - 1 - _WIDTH / 2)
    update(first.rect, margin=(left, 0))
    room = (right - _LEAST_VALUE if line.second else right) - left
    name, width = _fitted(line.first, room, first.text.size)
    column = max(_COLUMN, round(left + width + _INDENT))
    update(first.text, value=name, fill=DIM if line.second else line.ink)
    update(swatch, visible=bool(line.swatch), x=column + 5.5 - _WIDTH / 2)
    if line.swatch:
        update(swatch.shape, fill=line.swatch)
        column += 16
    update(second.rect, margin=(column, 0))
    value = _fitted(line.second, right - column, second.text.size)[0]
    update(second.text, value=value, fill=line.ink)
    update(third.text, value=aside)


class Panel(Overlay):
    def __init__(self, over: tuple[int, int]) -> None:
        super().__init__(Path(__file__).with_name("panel.xml"), over)
        self.over, self._replaces = over, False
        self.sheets = {name: Sheet(self[name]) for name in ("tree", "fields", "page")}

    @property
    def is_pointed_at(self) -> bool:
        return self.input.pointer[0] >= self.size[0] - _PANEL_WIDTH

    @property
    def is_typing(self) -> bool:
        return self.resource(Focuser).flagged("focused") is not None

    def take_orders(self) -> list[list[Any]]:
        orders, self.state.variables.stored["orders"] = self.state.variables.stored["orders"], []
        return orders  # type: ignore[no-any-return]

    def focus(self, name: str | None) -> None:
        self._replaces = False
        with self.acting():
            self.resource(Focuser).give(record(self[name]) if name else None)

    def start_editing(self) -> None:
        """What is typed next replaces the editor's text, unless a key moves the caret first."""
        self.focus("editor")
        self._replaces = True

    def write(self, text: str) -> None:
        if self._replaces and text.isprintable():
            self["editor"].field.value, self._replaces = "", False
        self.type(text)

    def press_button(self, button: str, down: bool) -> None:
        if down and self._replaces and button in ("backspace", "delete"):
            self["editor"].field.value = ""
        self._replaces &= not (down and button in _SETTLING)
        self.input.set_button(button, down)

    def scroll(self, notches: int) -> None:
        y = self.input.pointer[1]
        for name, sheet in self.sheets.items():
            is_shown = self["page"].visible == (name == "page")
            if is_shown and 2 * abs(y - sheet.entity.world_y) <= sheet.entity.rect.height:
                sheet.scroll_to(sheet.top + notches * _NOTCH)

    def show_clock(self, status: str, is_paused: bool, slowness: int) -> None:
        update(self["status"].text, value=status)
        update(self["pause"].children[-1].shape, path=_PLAY if is_paused else _PAUSE)
        update(self["slow"].text, value=f"1/{slowness}×" if slowness > 1 else "1×")  # noqa: RUF001
        self.light(pause=is_paused, slow=slowness > 1)

    def light(self, **keys: bool) -> None:
        for name, is_lit in keys.items():
            update(self[name].shape, fill=_LIT if is_lit else _UNLIT)

    def say(self, note: str, ink: str = DIM) -> None:
        text = self["note"].text
        lines = default_face("regular", False).lay_out(note[:600], text.wrap / text.size, 0)
        shown = "\n".join(characters for characters, _ in lines[:_NOTE_LINES])
        update(text, value=shown, fill=ink)
