"""The fields of what is selected, each with where its value came from."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial

from imgui_bundle import imgui

from engine.compiler.codegen import NOT_CONSTANT
from engine.compiler.inheritance import Definition
from engine.compiler.libraries import library_of
from engine.editor import structure
from engine.editor.field_rows import FieldRow, attribute_text, sections_of
from engine.editor.gui import theme
from engine.editor.gui.widgets import colored, em, icon, icon_button, text, tooltip
from engine.editor.panels.controls import NAME_WIDTH, Change, Controls, more_button, name_button
from engine.editor.panels.tree import title_of
from engine.editor.sources import source_of
from engine.editor.sources.source import VARIABLES, Field
from engine.editor.state import Editor
from engine.errors import GameError, Origin
from engine.features.terrain import TerrainMap
from engine.schema.field_types import non_optional
from engine.schema.values import is_same

_ALWAYS_SHOWN = {Field("", name) for name in ("name", "extends", "x", "y", "angle", "scale")}


class FieldsPanel:
    title, side = "Fields", "right"

    def __init__(self, editor: Editor, show_source: Callable[[Origin], None]) -> None:
        self.editor, self.show_source, self.controls = editor, show_source, Controls()
        self.wants_name = False  # the next frame puts the keyboard in the box for the name
        self._unfolded: set[str] = set()  # the sections that show their defaults too
        self._search = ""

    def update(self) -> None:
        editor, targets = self.editor, self.editor.targets
        if not targets:
            return text("Python made this entity, so it is in no file.", theme.DIM, wraps=True)
        first, catalog = targets[0], editor.game.program.catalog
        self._heading(targets)
        imgui.push_id(f"{first.node.origin.source.path} {first.node.origin.index}")
        for section, rows in sections_of(catalog, first).items():
            if section in ("", VARIABLES) or all(section in each.components for each in targets):
                imgui.push_id(section)
                self._section(targets, section, rows)
                imgui.pop_id()
        imgui.pop_id()
        imgui.separator()
        return self._adding(targets)

    def _heading(self, targets: list[Definition]) -> None:
        editor, first, catalog = self.editor, targets[0], self.editor.game.program.catalog
        kind = "" if first.node.tag in ("entity", "game") else f"{first.node.tag} "
        label = title_of(editor.selection[0]) if editor.selection else first.node.name or "game"
        text(f"{len(targets)} entities" if targets[1:] else kind + label, theme.ACCENT)
        imgui.same_line()
        if imgui.text_link(first.node.origin.brief):
            self.show_source(first.node.origin)
        copies = structure.copies_of(editor, first)
        if why := source_of(first).why_locked:
            text(why, theme.DIM, wraps=True)
        elif first.node.tag == "template":
            text(
                f"A change here reaches the {copies} outlined in this scene.", theme.OVERRIDE, True
            )
        elif copies > 1:
            text(f"Its element makes {copies} entities, which change together.", theme.DIM, True)
        templates = [name for name in first.templates if name != first.node.name or first.name]
        templates = [
            name for name in templates if not library_of(catalog.templates[name].node.origin)
        ]
        for name in templates:
            if imgui.small_button(f"{icon('shapes')} {name}"):
                editor.later(partial(structure.inspect_template, editor, name))
            tooltip(f"Edit the template '{name}', and see all that is made from it.")
            imgui.same_line()
        if templates:
            imgui.new_line()

    def _section(self, targets: list[Definition], section: str, rows: list[FieldRow]) -> None:
        editor, is_component = self.editor, section not in ("", VARIABLES)
        rows = [
            row
            for row in rows
            if section != VARIABLES or all(row.field.name in t.variables for t in targets)
        ]
        if section == VARIABLES and not rows:
            return
        if section:
            imgui.spacing()
            imgui.separator()
            imgui.align_text_to_frame_padding()
            text(f"<{section}>" if is_component else "Variables")
        if is_component:
            tooltip(targets[0].components[section].spec.doc)
            imgui.same_line(imgui.get_content_region_avail().x + imgui.get_cursor_pos_x() - em(1.9))
            if icon_button("xmark", f"Remove <{section}>"):
                editor.later(partial(structure.remove_component, editor, section))
        is_settings = targets[0].node.tag in ("game", "scene")
        written = [
            row
            for row in rows
            if row.field in _ALWAYS_SHOWN
            or section == VARIABLES
            or is_settings
            or any(row.field.value_in(each) for each in targets[:50])
            or self._value_in_play(row) is not None
        ]
        is_unfolded = section in self._unfolded
        for row in rows if is_unfolded else written:
            imgui.push_id(row.field.name)
            self._row(targets, row)
            imgui.pop_id()
        if more_button(len(rows) - len(written), is_unfolded):
            self._unfolded ^= {section}

    def _value_in_play(self, row: FieldRow) -> str | None:
        """What the game has made of a field, if that is not what the files give it."""
        if not (self.editor.playing and self.editor.selection):
            return None
        record = self.editor.selection[0]
        if row.field.name in ("name", "extends", "tags") and not row.field.component:
            return None
        if (column := record.column(row.field.path)) is None:
            return None
        stored, first = (
            column.cells[record.row],
            record.archetype.constants.get(column.key, NOT_CONSTANT),
        )
        if is_same(stored, first):
            return None
        return attribute_text(
            column.field_type, round(stored, 2) if isinstance(stored, float) else stored
        )

    def _row(self, targets: list[Definition], row: FieldRow) -> None:
        editor, field, first = self.editor, row.field, targets[0]
        values = [field.value_in(each) for each in targets[:200]]
        texts, value = {each.text if each else row.default for each in values}, values[0]
        shown, is_own = next(iter(texts)) if len(texts) == 1 else "", source_of(first).is_own(field)
        is_override = bool(value and is_own and value.base)
        field_type = non_optional(row.spec.field_type)
        name_button(
            field.name, theme.OVERRIDE if is_override else theme.INK if is_own else theme.DIM
        )
        change = self.controls.scrub(field_type, shown)
        where = (
            f"{'Written' if is_own else 'Inherited from'} {value.origin.brief}"
            if value
            else "The default"
        )
        tooltip(row.doc, f"{field_type.label}. {where}.")
        self._menu(row, first, is_own)
        imgui.same_line()
        if self.wants_name and field == Field("", "name"):
            imgui.set_keyboard_focus_here()
            self.wants_name = False
        context = editor.game.program.catalog.value_context(first.node.origin)
        with colored(imgui.Col_.text, theme.INK if value else theme.DIM):
            hint = "(differs)" if len(texts) > 1 else ""
            change = self.controls.edit(field_type, shown, hint, context) or change
        if change and change.is_final:
            editor.later(partial(structure.set_field, editor, targets, field, change.text or None))
        elif change:
            self._preview(row, change)
        if (now := self._value_in_play(row)) is not None:
            imgui.set_cursor_pos_x(imgui.get_cursor_pos_x() + em(NAME_WIDTH + 0.8))
            text(f"{icon('play')} {now}", theme.CHANGED_IN_PLAY)
            tooltip("Its value in play. That is not saved.")

    def _preview(self, row: FieldRow, change: Change) -> None:
        editor = self.editor
        context = editor.game.program.catalog.value_context(None)
        for record in editor.selection:
            if column := record.column(row.field.path):
                with suppress(GameError):  # it is refused, with the reason, when it is final
                    column.put_exclusive(record.row, column.field_type.parse(change.text, context))
        editor.game.resource(TerrainMap).detect_moves()
        editor.preview_change()

    def _menu(self, row: FieldRow, first: Definition, is_own: bool) -> None:
        if not imgui.begin_popup_context_item("menu"):
            return
        editor, value = self.editor, row.field.value_in(first)
        if imgui.menu_item("Revert", "", False, is_own)[0]:
            editor.later(partial(structure.set_field, editor, editor.targets, row.field, None))
        for name in (
            reversed(first.templates) if is_own and row.field not in structure.IDENTITY else ()
        ):
            template = editor.game.program.catalog.templates[name]
            label = f"Move to the template '{name}' ({structure.copies_of(editor, template)} here)"
            if template is not first and imgui.menu_item(label, "", False)[0]:
                editor.later(
                    partial(structure.move_to_template, editor, first, row.field, template)
                )
        if imgui.menu_item("Show its line", "", False, bool(value))[0] and value:
            self.show_source(value.origin)
        imgui.end_popup()

    def _adding(self, targets: list[Definition]) -> None:
        editor = self.editor
        takes_components = targets[0].node.tag not in ("game", "scene")
        for label in ("Component", "Variable")[not takes_components :]:
            if imgui.button(f"{icon('plus')} {label}"):
                imgui.open_popup(label)
                self._search = ""
            imgui.same_line()
        if imgui.begin_popup("Component"):
            is_entered = self._name_box("Search")
            imgui.begin_child("list", (em(14), em(18)))
            for spec in structure.addable_components(editor, self._search):
                if imgui.selectable(spec.name, False)[0] or is_entered:
                    editor.later(partial(structure.add_component, editor, spec))
                    imgui.close_current_popup()
                    break
                tooltip(spec.doc)
            imgui.end_child()
            imgui.end_popup()
        if imgui.begin_popup("Variable"):
            if self._name_box("hp = 3"):
                name, _, value = map(str.strip, self._search.partition("="))
                field = Field(VARIABLES, name)
                editor.later(partial(structure.set_field, editor, targets, field, value or "0"))
                imgui.close_current_popup()
            imgui.end_popup()

    def _name_box(self, hint: str) -> bool:
        """Returns whether Enter has been pressed in it."""
        if imgui.is_window_appearing():
            imgui.set_keyboard_focus_here()
        imgui.set_next_item_width(em(14))
        _, self._search = imgui.input_text_with_hint("##name", hint, self._search)
        return imgui.is_item_deactivated() and imgui.is_key_pressed(imgui.Key.enter)
