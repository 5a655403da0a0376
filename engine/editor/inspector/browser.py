"""The page of entities: the tree, the fields of what is chosen, and the changing of one."""

from collections.abc import Callable
from functools import partial
from typing import TypeAlias

from engine.app.windowless import WindowlessGame
from engine.compiler.codegen import VARIABLE
from engine.editor.inspector.fields import Fields, Slot
from engine.editor.inspector.panel import BAD, CHANGED, DIM, INK, Line, Panel, heading
from engine.editor.inspector.selection import Selection
from engine.editor.inspector.tree import Tree
from engine.errors import GameError
from engine.features.ui.interface.rects import update
from engine.world.entities import Record

# Sets a field from text, given its owner, its name and the text. It raises Invalid to refuse.
Amend: TypeAlias = Callable[[int | str, str, str], None]

_ADVICE = (
    "Click something in the game, and again for what is behind it. The arrow above gives the "
    "mouse back to the game. F6 pauses, F7 steps and F8 slows. Amber values have changed in play."
)


class Browser:
    def __init__(self, game: WindowlessGame, selection: Selection, amend: Amend) -> None:
        self.selection, self._amend = selection, amend
        self.tree, self.fields = Tree(game, selection), Fields(game)
        self._owner: Record | str | None = None
        self._name: str | None = None  # of the field in the editor
        self._refusal = ""
        self._unfolded: set[str] = set()  # sections
        self._notable: set[str] = set()  # fields

    def reveal(self, panel: Panel) -> None:
        if record := self.selection.record:
            panel["filter"].field.value = ""
            self.tree.refresh("")
            panel.sheets["tree"].reveal(self.tree.reveal(record))

    def show(self, panel: Panel) -> tuple[str, str]:
        """Gives the note, and its colour."""
        chosen = self.selection.chosen
        owner = chosen if isinstance(chosen, str) else self.selection.record
        if owner != self._owner:
            if str(getattr(owner, "label", owner)) != str(
                getattr(self._owner, "label", self._owner)
            ):
                panel.sheets["fields"].scroll_to(0)
                self._name, self._refusal, self._notable = None, "", set()
            self._owner = owner
        self.tree.refresh(panel["filter"].field.value)
        panel.sheets["tree"].show(self.tree)
        sections = self.fields.of(owner) if owner else {}
        lines = [self._title()]
        for section, slots in sections.items():
            lines += self._section(panel, section, slots)
        panel.sheets["fields"].show(lines)
        edited = next((s for own in sections.values() for s in own if s.name == self._name), None)
        editor = panel["editor"]
        update(editor.widget, enabled=edited is not None)
        update(
            editor.children[-1].children[-1].text,
            value="" if edited else "Click a field to change it",
        )
        if not (editor.widget.focused or self._refusal):
            update(editor.field, value=edited.spelled(edited.stored) if edited else "")
        if self._refusal:
            return self._refusal, BAD
        return self._story(edited) if edited else _ADVICE, DIM

    def _title(self) -> Line:
        chosen = self.selection.chosen
        if isinstance(chosen, str):
            return Line(f"The {chosen}")
        if self._owner is None:
            return Line(f"{chosen.label} is {'covered' if chosen.alive else 'gone'}", ink=BAD)
        origin = chosen.archetype.origin
        return Line(chosen.label, third=origin.brief if origin else "")

    def _section(self, panel: Panel, section: str, slots: list[Slot]) -> list[Line]:
        """Defaults are folded away. One that has changed stays out, or the lines would jump."""
        self._notable.update(s.name for s in slots if s.origin or self.fields.has_changed(s))
        is_open = section in self._unfolded
        shown = [slot for slot in slots if is_open or slot.name in self._notable]
        head = heading(section, f"{more} more" if (more := len(slots) - len(shown)) else "")
        if more or is_open:
            toggle = partial(self._unfolded.symmetric_difference_update, [section])
            head = head._replace(is_open=is_open, click=toggle)
        return [head._replace(depth=1), *(self._line(panel, slot) for slot in shown)]

    def _line(self, panel: Panel, slot: Slot) -> Line:
        return Line(
            slot.name.rpartition(".")[2],
            slot.brief,
            slot.origin.brief if slot.origin else slot.source,
            CHANGED if self.fields.has_changed(slot) else INK if slot.origin else DIM,
            depth=1,
            is_chosen=slot.name == self._name,
            swatch=slot.color,
            click=partial(self._edit, panel, slot),
        )

    def _story(self, slot: Slot) -> str:
        story = f"{slot.name}: {slot.kind.label}."
        if self.fields.has_changed(slot):
            was = (
                ""
                if slot.first is VARIABLE
                else f" from {slot.spelled(slot.first)[:30] or 'nothing'}"
            )
            story += f" Play has changed it{was}."
        if slot.origin:
            return f"{story}\n{slot.origin.brief}  {slot.origin.quote()}"
        return (
            f"{story}\n{'The engine keeps it' if slot.source == 'engine' else 'No file sets it'}."
        )

    def _edit(self, panel: Panel, slot: Slot) -> None:
        self._name, self._refusal, editor = slot.name, "", panel["editor"]
        editor.widget.enabled, editor.field.value = True, slot.spelled(slot.stored)
        panel.start_editing()

    def submit(self, panel: Panel) -> None:
        owner, self._refusal = self._owner, ""
        if owner is None or self._name is None:
            return
        try:
            address = owner if isinstance(owner, str) else owner.serial
            self._amend(address, self._name, panel["editor"].field.value)
        except GameError as error:
            self._refusal = str(error)
            panel.focus("editor")
