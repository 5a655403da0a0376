"""The inspector's side panel: scrolling lists, and the commands that clicks on them produce."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from engine.assets.fonts.layout import lay_out
from engine.assets.fonts.stack import font_stack
from engine.devtools.overlay import HEIGHT, Overlay
from engine.features.ui.interface.focus import FocusManager
from engine.features.ui.interface.rects import update
from engine.world.entities import Entity, record

NORMAL, DIM, ACCENT, CHANGED, ERROR = "#eef1ff", "#9aa3c7", "#5cc8ff", "#ffc857", "#ff8a9a"
_HIGHLIGHTED, _UNHIGHLIGHTED = "#5cc8ff48", "#ffffff10"
_PLAY, _PAUSE = "M-4-6L6 0L-4 6Z", "M-5-6H-1.5V6H-5Z M1.5-6H5V6H1.5Z"
_PANEL_WIDTH = 350  # as in panel.xml
_ITEM_WIDTH, _MARGIN, _INDENT, _VALUE_COLUMN = 320, 6, 12, 112  # px, within a list item
_MIN_VALUE_WIDTH = 64  # px that a long label must leave for the value
_DESELECTING_KEYS = (
    *("left", "right", "up", "down", "home", "end", "backspace", "delete"),
    *("enter", "escape", "tab", "mouse_left"),
)
_ITEMS_PER_NOTCH = 3
_NOTE_LINES = 4


class ListItem(NamedTuple):
    label: str
    value: str = ""
    detail: str = ""
    color: str = NORMAL  # of the value, or of the label if there is no value
    depth: int = 0
    is_open: bool | None = None  # None if it has nothing to unfold
    is_selected: bool = False
    progress: float = 0
    swatch: str | None = None  # a colour, shown before the value
    click: Callable[[], None] | None = None


def with_panel(size: tuple[int, int]) -> tuple[int, int]:
    """The size of a game's view with the panel beside it."""
    return size[0] + round(_PANEL_WIDTH * size[1] / HEIGHT), size[1]


def heading(text: str, detail: str = "") -> ListItem:
    return ListItem(text, detail=detail, color=ACCENT)


@lru_cache(maxsize=4096)
def _truncate(text: str, max_width: float, size: float) -> tuple[str, float]:
    """The text, cut short with an ellipsis to fit, and its width in pixels."""
    characters = " ".join(text[:200].split())
    offsets = sorted(lay_out(font_stack(), characters, None, 0)[0].carets())
    if offsets[-1] * size <= max_width:
        return characters, offsets[-1] * size
    count = sum(offset * size <= max_width - size for offset in offsets[1:])
    return characters[:count] + "…", max_width


class ListView:
    """A virtual list: a fixed number of entities show whichever items are scrolled into view."""

    def __init__(self, entity: Entity) -> None:
        self.entity, (self._scroller, *self._entries) = entity, entity.children
        self._shown: list[ListItem | None] = [None] * len(self._entries)

    @property
    def top(self) -> int:
        return round(self._scroller.slider.value)

    def scroll_to(self, top: int) -> None:
        update(self._scroller.slider, value=max(top, 0))

    def reveal(self, at: int) -> None:
        if not self.top <= at < self.top + len(self._entries):
            self.scroll_to(at - len(self._entries) // 2)

    def click(self, at: int) -> None:
        if (item := self._shown[at]) and item.click:
            item.click()

    def show(self, items: Sequence[ListItem]) -> None:
        size, count = len(self._entries), len(items)
        max_top = max(count - size, 0)
        update(self._scroller.slider, high=max_top, value=min(self._scroller.slider.value, max_top))
        update(self._scroller, visible=max_top > 0)
        update(self._scroller.children[0].rect, cover=(0, max(size / max(count, size), 0.1)))
        for at, entry in enumerate(self._entries):
            item = items[self.top + at] if self.top + at < count else ListItem("")
            before, self._shown[at] = self._shown[at], item
            update(entry.widget, enabled=item.click is not None)
            if before is None or before[:-1] != item[:-1]:  # all but `click`, which is always new
                _show_item(entry, item)


def _show_item(entry: Entity, item: ListItem) -> None:
    """Lays out one entity of a list to show an item."""
    _, progress, arrow, swatch, label, value_cell, detail = entry.children
    left = _MARGIN + item.depth * _INDENT
    detail_text, detail_width = _truncate(item.detail, 120 if item.value else 170, detail.text.size)
    right = _ITEM_WIDTH - 2 * _MARGIN - detail_width
    update(entry.shape, fill=_HIGHLIGHTED if item.is_selected else "none")
    update(progress.rect, width=round(min(item.progress, 1) * _ITEM_WIDTH))
    update(arrow, visible=item.is_open is not None, angle=90 * bool(item.is_open))
    update(arrow, x=left - _INDENT / 2 - 1 - _ITEM_WIDTH / 2)
    update(label.rect, margin=(left, 0))
    max_width = (right - _MIN_VALUE_WIDTH if item.value else right) - left
    name, width = _truncate(item.label, max_width, label.text.size)
    column = max(_VALUE_COLUMN, round(left + width + _INDENT))
    update(label.text, value=name, fill=DIM if item.value else item.color)
    update(swatch, visible=bool(item.swatch), x=column + 5.5 - _ITEM_WIDTH / 2)
    if item.swatch:
        update(swatch.shape, fill=item.swatch)
        column += 16
    update(value_cell.rect, margin=(column, 0))
    value = _truncate(item.value, right - column, value_cell.text.size)[0]
    update(value_cell.text, value=value, fill=item.color)
    update(detail.text, value=detail_text)


class Panel(Overlay):
    def __init__(self, base_size: tuple[int, int]) -> None:
        super().__init__(Path(__file__).with_name("panel.xml"), base_size)
        self.base_size, self._is_text_selected = base_size, False
        self.lists = {name: ListView(self[name]) for name in ("tree", "fields", "page")}

    @property
    def is_hovered(self) -> bool:
        return self.input.pointer[0] >= self.size[0] - _PANEL_WIDTH

    @property
    def is_typing(self) -> bool:
        return self.resource(FocusManager).widget_with("focused") is not None

    def take_commands(self) -> list[list[Any]]:
        variables = self.state.variables.stored
        commands, variables["commands"] = variables["commands"], []
        return commands  # type: ignore[no-any-return]

    def focus(self, name: str | None) -> None:
        self._is_text_selected = False
        with self.acting():
            self.resource(FocusManager).set_focus(record(self[name]) if name else None)

    def start_editing(self) -> None:
        """Focuses the edit box with its text selected, so that typing replaces the text."""
        self.focus("editor")
        self._is_text_selected = True

    def write(self, text: str) -> None:
        if self._is_text_selected and text.isprintable():
            self["editor"].field.value, self._is_text_selected = "", False
        self.type(text)

    def press_button(self, button: str, down: bool) -> None:
        if down and self._is_text_selected and button in ("backspace", "delete"):
            self["editor"].field.value = ""
        self._is_text_selected &= not (down and button in _DESELECTING_KEYS)
        self.input.set_button(button, down)

    def scroll(self, notches: int) -> None:
        y = self.input.pointer[1]
        for name, view in self.lists.items():
            is_shown = self["page"].visible == (name == "page")
            if is_shown and 2 * abs(y - view.entity.world_y) <= (view.entity.rect.height or 0):
                view.scroll_to(view.top + notches * _ITEMS_PER_NOTCH)

    def show_clock(self, status: str, is_paused: bool, slowdown: int) -> None:
        update(self["status"].text, value=status)
        update(self["pause"].children[-1].shape, path=_PLAY if is_paused else _PAUSE)
        update(self["slow"].text, value=f"1/{slowdown}×" if slowdown > 1 else "1×")  # noqa: RUF001
        self.highlight(pause=is_paused, slow=slowdown > 1)

    def highlight(self, **buttons: bool) -> None:
        for name, is_highlighted in buttons.items():
            update(self[name].shape, fill=_HIGHLIGHTED if is_highlighted else _UNHIGHLIGHTED)

    def show_note(self, note: str, color: str = DIM) -> None:
        text = self["note"].text
        lines = lay_out(font_stack(), note[:600], (text.wrap or 0) / text.size, 0)
        shown = "\n".join(note[line.start : line.end] for line in lines[:_NOTE_LINES])
        update(text, value=shown, fill=color)
