"""The Entities tab: the tree, the fields of the selection, and the box that edits a field."""

from collections.abc import Callable
from functools import partial
from typing import TypeAlias

from engine.app.windowless import WindowlessGame
from engine.compiler.codegen import NOT_CONSTANT
from engine.editor.inspector.fields import FieldReader, FieldValue
from engine.editor.inspector.panel import CHANGED, DIM, ERROR, NORMAL, ListItem, Panel, heading
from engine.editor.inspector.selection import Selection
from engine.editor.inspector.tree import EntityTree
from engine.errors import GameError
from engine.features.ui.interface.rects import update
from engine.world.entities import Record

# Sets a field, given its owner, its name and the new value as text. Raises Invalid to refuse.
SetValue: TypeAlias = Callable[[int | str, str, str], None]

_HELP = (
    "Click something in the game, and again for what is behind it. The arrow above gives the "
    "mouse back to the game. F6 pauses, F7 steps and F8 slows. Amber values have changed in play."
)


class EntityBrowser:
    def __init__(self, game: WindowlessGame, selection: Selection, set_value: SetValue) -> None:
        self.selection, self._set_value = selection, set_value
        self.tree, self.reader = EntityTree(game, selection), FieldReader(game)
        self._owner: Record | str | None = None
        self._edited_field: str | None = None
        self._error = ""
        self._unfolded: set[str] = set()  # names of sections
        self._always_shown: set[str] = set()  # names of fields shown even in a folded section

    def reveal(self, panel: Panel) -> None:
        """Scrolls the tree to the selected entity, and unfolds what hides it."""
        if record := self.selection.record:
            panel["filter"].field.value = ""
            self.tree.refresh("")
            panel.lists["tree"].reveal(self.tree.reveal(record))

    def show(self, panel: Panel) -> tuple[str, str]:
        """Fills the panel, and returns the note to show under it, with the note's colour."""
        selected = self.selection.selected
        owner = selected if isinstance(selected, str) else self.selection.record
        if owner != self._owner:
            # A live edit replaces the entity with another of the same label, so compare labels.
            old, new = (str(getattr(each, "label", each)) for each in (self._owner, owner))
            if old != new:
                panel.lists["fields"].scroll_to(0)
                self._edited_field, self._error, self._always_shown = None, "", set()
            self._owner = owner
        self.tree.refresh(panel["filter"].field.value)
        panel.lists["tree"].show(self.tree)
        sections = self.reader.by_section(owner) if owner else {}
        items = [self._title()]
        for section, fields in sections.items():
            items += self._section(panel, section, fields)
        panel.lists["fields"].show(items)
        edited = next(
            (
                field
                for group in sections.values()
                for field in group
                if field.name == self._edited_field
            ),
            None,
        )
        editor = panel["editor"]
        update(editor.widget, enabled=edited is not None)
        update(
            editor.children[-1].children[-1].text,
            value="" if edited else "Click a field to change it",
        )
        if not (editor.widget.focused or self._error):
            update(editor.field, value=edited.as_xml(edited.stored) if edited else "")
        if self._error:
            return self._error, ERROR
        return self._describe(edited) if edited else _HELP, DIM

    def _title(self) -> ListItem:
        selected = self.selection.selected
        if isinstance(selected, str):
            return ListItem(f"The {selected}")
        if self._owner is None:
            return ListItem(
                f"{selected.label} is {'covered' if selected.alive else 'gone'}", color=ERROR
            )
        origin = selected.archetype.origin
        return ListItem(selected.label, detail=origin.brief if origin else "")

    def _section(self, panel: Panel, section: str, fields: list[FieldValue]) -> list[ListItem]:
        """Fields at their defaults are folded away. Once shown, a field stays, so nothing jumps."""
        self._always_shown.update(
            field.name for field in fields if field.origin or self.reader.has_changed(field)
        )
        is_open = section in self._unfolded
        shown = [field for field in fields if is_open or field.name in self._always_shown]
        header = heading(section, f"{more} more" if (more := len(fields) - len(shown)) else "")
        if more or is_open:
            toggle = partial(self._unfolded.symmetric_difference_update, [section])
            header = header._replace(is_open=is_open, click=toggle)
        return [header._replace(depth=1), *(self._item(panel, field) for field in shown)]

    def _item(self, panel: Panel, field: FieldValue) -> ListItem:
        return ListItem(
            field.name.rpartition(".")[2],
            field.brief,
            field.origin.brief if field.origin else field.source,
            CHANGED if self.reader.has_changed(field) else NORMAL if field.origin else DIM,
            depth=1,
            is_selected=field.name == self._edited_field,
            swatch=field.color,
            click=partial(self._edit, panel, field),
        )

    def _describe(self, field: FieldValue) -> str:
        text = f"{field.name}: {field.field_type.label}."
        if self.reader.has_changed(field):
            was = (
                ""
                if field.initial is NOT_CONSTANT
                else f" from {field.as_xml(field.initial)[:30] or 'nothing'}"
            )
            text += f" Play has changed it{was}."
        if field.origin:
            return f"{text}\n{field.origin.brief}  {field.origin.quote()}"
        source = "The engine keeps it" if field.source == "engine" else "No file sets it"
        return f"{text}\n{source}."

    def _edit(self, panel: Panel, field: FieldValue) -> None:
        self._edited_field, self._error, editor = field.name, "", panel["editor"]
        editor.widget.enabled, editor.field.value = True, field.as_xml(field.stored)
        panel.start_editing()

    def submit(self, panel: Panel) -> None:
        owner, self._error = self._owner, ""
        if owner is None or self._edited_field is None:
            return
        try:
            address = owner if isinstance(owner, str) else owner.serial
            self._set_value(address, self._edited_field, panel["editor"].field.value)
        except GameError as error:
            self._error = str(error)
            panel.focus("editor")
