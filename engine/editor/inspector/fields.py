"""The values that the selection has now, each with its line and a control that changes it."""

from collections.abc import Callable
from typing import TypeAlias

from imgui_bundle import imgui

from engine.app.windowless import WindowlessGame
from engine.compiler.codegen import NOT_CONSTANT
from engine.editor.field_rows import attribute_text
from engine.editor.gui import theme
from engine.editor.gui.widgets import colored, detail, em, text, tooltip
from engine.editor.inspector.selection import Selection
from engine.editor.inspector.values import FieldReader, FieldValue
from engine.editor.panels.controls import Controls, more_button, name_button
from engine.errors import GameError
from engine.schema.field_types import non_optional
from engine.world.entities import Record

# Sets a field, given its owner, its name and the new value as text. Raises Invalid to refuse.
SetValue: TypeAlias = Callable[[int | str, str, str], None]


class LiveFields:
    def __init__(self, game: WindowlessGame, selection: Selection, set_value: SetValue) -> None:
        self.game, self.selection, self._set_value = game, selection, set_value
        self.reader, self.controls = FieldReader(game), Controls()
        self.error = ""  # why the last change was refused
        self._label = ""  # of the owner. A live edit replaces an entity, and keeps its label.
        self._unfolded: set[str] = set()  # the sections that show their defaults too
        self._always_shown: set[str] = set()  # the fields that are shown in a folded section

    def update(self) -> None:
        record, selected = self.selection.record, self.selection.selected
        label = f"The {selected}" if isinstance(selected, str) else selected.label
        if label != self._label:
            self._label, self.error, self._always_shown = label, "", set()
            imgui.set_scroll_y(0)
        if not (record or isinstance(selected, str)):
            text(f"{label} is {'covered' if selected.alive else 'gone'}", theme.ERROR)
            return
        text(label)
        if record and record.archetype.origin:
            detail(record.archetype.origin.brief)
        imgui.push_id(label)
        imgui.push_style_var_y(imgui.StyleVar_.frame_padding, em(0.1))
        imgui.push_style_var_y(imgui.StyleVar_.item_spacing, em(0.2))
        for section, fields in self.reader.by_section(selected).items():
            imgui.push_id(section)
            self._section(selected, section, fields)
            imgui.pop_id()
        imgui.pop_style_var(2)
        imgui.pop_id()

    def _section(self, owner: Record | str, section: str, fields: list[FieldValue]) -> None:
        """Fields at their defaults are folded away. Once shown, a field stays, so nothing jumps."""
        self._always_shown.update(
            field.name for field in fields if field.origin or self.reader.has_changed(field)
        )
        written = [field for field in fields if field.name in self._always_shown]
        is_unfolded = section in self._unfolded
        imgui.separator()
        text(section.capitalize(), theme.OVERRIDE)
        if imgui.begin_table("fields", 3):
            imgui.table_setup_column("name", imgui.TableColumnFlags_.width_fixed)
            imgui.table_setup_column("value", imgui.TableColumnFlags_.width_stretch)
            imgui.table_setup_column("line", imgui.TableColumnFlags_.width_fixed, em(6.4))
            for field in fields if is_unfolded else written:
                imgui.push_id(field.name)
                self._row(owner, field)
                imgui.pop_id()
            imgui.end_table()
        if more_button(len(fields) - len(written), is_unfolded):
            self._unfolded ^= {section}

    def _row(self, owner: Record | str, field: FieldValue) -> None:
        field_type, shown, change = non_optional(field.field_type), field.text, None
        color = theme.INK if field.origin else theme.DIM
        color = theme.ACCENT if self.reader.has_changed(field) else color
        imgui.table_next_column()
        name_button(field.name.rpartition(".")[2], color)
        if field.source != "engine":
            change = self.controls.scrub(field_type, shown)
        self._explain(field)
        imgui.table_next_column()
        if field.source == "engine":
            text(shown, color)
        else:
            context = self.game.program.catalog.value_context(None)
            with colored(imgui.Col_.text, color), colored(imgui.Col_.check_mark, color):
                change = self.controls.edit(field_type, shown, "", context) or change
        imgui.table_next_column()
        text(field.origin.brief if field.origin else field.source, theme.DIM)
        self._explain(field)
        if change:
            self._set(owner, field, change.text)

    def _explain(self, field: FieldValue) -> None:
        if not imgui.is_item_hovered():
            return
        about = f"{field.name}: {field.field_type.label}."
        if self.reader.has_changed(field):
            about += " Play has changed it"
            if field.initial is not NOT_CONSTANT:
                about += (
                    f" from {attribute_text(field.field_type, field.initial)[:30] or 'nothing'}"
                )
            about += "."
        if field.origin:
            tooltip(about, f"{field.origin.brief}  {field.origin.quote()}")
        else:
            tooltip(
                about, "The engine keeps it." if field.source == "engine" else "No file sets it."
            )

    def _set(self, owner: Record | str, field: FieldValue, value: str) -> None:
        self.error = ""
        try:
            self._set_value(owner if isinstance(owner, str) else owner.serial, field.name, value)
        except GameError as error:
            self.error = str(error)
