"""The scene's entities as a tree, to search, select, hide, lock and reparent."""

from collections.abc import Iterable, Iterator
from functools import partial

from imgui_bundle import imgui

from engine.editor import commands
from engine.editor.gui import theme
from engine.editor.gui.widgets import em, text, visible_rows
from engine.editor.keys import definition_of
from engine.editor.panels import tree_parts
from engine.editor.state import Editor
from engine.world.entities import Record

_DRAGGED = "entities"  # the type of the drag's payload


def title_of(record: Record) -> str:
    return tree_parts.archetype_title(record.archetype)


class TreePanel:
    title, side = "Entities", "left"

    def __init__(self, editor: Editor) -> None:
        self.editor, self.search = editor, ""
        self.wants_focus = False
        self._rows: tuple[object, list[tuple[Record, int]]] = None, []
        self._revealed: list[Record] = []  # the selection, when the tree last scrolled to it

    def rows(self) -> list[tuple[Record, int]]:
        """Each entity on show, and its depth."""
        editor, words = self.editor, self.search.lower().split()
        if self._rows[0] != (stamp := (editor.index, words, frozenset(editor.expanded))):
            if words:
                rows = [
                    (each, 0)
                    for each in editor.index.keys
                    if tree_parts.matches(each.archetype, words)
                ]
            else:
                rows = list(self._walk((r for r in editor.index.keys if not r.parent), 0))
            self._rows = stamp, rows
        return self._rows[1]

    def _walk(self, records: Iterable[Record], depth: int) -> Iterator[tuple[Record, int]]:
        for record in records:
            yield record, depth
            if record in self.editor.expanded:
                yield from self._walk(filter(definition_of, record.children or ()), depth + 1)

    def update(self) -> None:
        editor = self.editor
        if self.wants_focus:
            imgui.set_keyboard_focus_here()
            self.wants_focus = False
        self.search = tree_parts.search_box(self.search)
        if owner := tree_parts.owner_rows(editor.game.scene, editor.selection or editor.inspected):
            editor.select([])
            editor.inspected = owner
        is_dropped, parent = self._accepts_drop(), None
        imgui.begin_child("rows")
        self._reveal_selection()
        rows, selection = self.rows(), set(editor.selection)
        for at in visible_rows(len(rows)):
            imgui.push_id(at)
            if self._row(*rows[at], rows[at][0] in selection):
                is_dropped, parent = True, rows[at][0]
            imgui.pop_id()
        imgui.end_child()
        if is_dropped:
            editor.later(partial(commands.reparent, editor, parent))

    def _reveal_selection(self) -> None:
        editor = self.editor
        if self._revealed == editor.selection:
            return
        self._revealed = editor.selection
        for record in editor.selection[-1:]:
            editor.expanded.update(list(record.self_and_ancestors())[1:])
            at = next((at for at, row in enumerate(self.rows()) if row[0] is record), 0)
            tree_parts.scroll_to_row(at)

    def _row(self, record: Record, depth: int, is_selected: bool) -> bool:
        """Returns whether the selection has been dropped on it."""
        editor, flags = self.editor, imgui.SelectableFlags_.allow_overlap
        if imgui.selectable("##row", is_selected, flags)[0]:
            self._click(record, is_selected)
        is_hovered = imgui.is_mouse_hovering_rect(
            imgui.get_item_rect_min(), imgui.get_item_rect_max()
        )
        if imgui.begin_drag_drop_source():
            if not is_selected:
                editor.select([record])
            imgui.set_drag_drop_payload_py_id(_DRAGGED, 0)
            text(f"Drop on its new parent, or on the scene: {commands.described(editor.selection)}")
            imgui.end_drag_drop_source()
        is_dropped, right = self._accepts_drop(), imgui.get_item_rect_size().x
        is_open = record in editor.expanded if record.children and not self.search else None
        is_hidden, is_locked = record in editor.hidden, record in editor.locked
        color = theme.INK if record.archetype.name and not is_hidden else theme.DIM
        if tree_parts.row_title(title_of(record), color, depth, is_open):
            editor.expanded ^= {record}
        if is_hovered or is_locked:
            imgui.same_line(right - em(2.8))
            if tree_parts.small_icon("lock" if is_locked else "lock_open", "Lock against clicks"):
                editor.locked ^= {record}
        if (is_hovered or is_hidden) and not editor.playing:
            imgui.same_line(right - em(1.5))
            if tree_parts.small_icon("eye_slash" if is_hidden else "eye", "Hide in the editor"):
                editor.later(partial(editor.set_hidden, [record], not is_hidden))
        return is_dropped

    def _click(self, record: Record, is_selected: bool) -> None:
        editor, io, records = self.editor, imgui.get_io(), [row[0] for row in self.rows()]
        if io.key_shift and editor.selection and editor.selection[-1] in records:
            first, last = sorted(map(records.index, (editor.selection[-1], record)))
            editor.select([*editor.selection, *records[first : last + 1]])
        elif io.key_ctrl:
            others = [each for each in editor.selection if each is not record]
            editor.select(others if is_selected else [*others, record])
        else:
            editor.select([record])
        self._revealed = editor.selection

    def _accepts_drop(self) -> bool:
        if not imgui.begin_drag_drop_target():
            return False
        is_dropped = imgui.accept_drag_drop_payload_py_id(_DRAGGED) is not None
        imgui.end_drag_drop_target()
        return is_dropped
