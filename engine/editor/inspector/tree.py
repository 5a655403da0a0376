"""The tree of a running game, which may have many thousands of entities."""

from imgui_bundle import imgui

from engine.app.windowless import WindowlessGame
from engine.editor.gui import theme
from engine.editor.gui.widgets import detail, visible_rows
from engine.editor.inspector.selection import Selection
from engine.editor.inspector.tree_rows import TreeRow, TreeRows
from engine.editor.panels import tree_parts
from engine.world.entities import Record


class LiveTree:
    def __init__(self, game: WindowlessGame, selection: Selection) -> None:
        self.game, self.selection, self.rows = game, selection, TreeRows(game)
        self.search = ""
        self._must_reveal = False

    def reveal(self, record: Record) -> None:
        """Selects an entity, and brings its line into view."""
        self.selection.select(record)
        self.search, self._must_reveal = "", True

    def update(self) -> None:
        game, selection = self.game, self.selection
        self.search = tree_parts.search_box(self.search)
        if owner := tree_parts.owner_rows(game.scene, selection.selected):
            selection.select(owner)
        imgui.same_line(1)
        detail(f"{game.world.transform.group.count:,} entities")
        imgui.begin_child("rows")
        self.rows.refresh(self.search)
        if self._must_reveal and (record := selection.record):
            tree_parts.scroll_to_row(self.rows.reveal(record))
        self._must_reveal = False
        for at in visible_rows(len(self.rows)):
            imgui.push_id(at)
            self._row(self.rows[at])
            imgui.pop_id()
        imgui.end_child()

    def _row(self, row: TreeRow) -> None:
        record, flags = row.record, imgui.SelectableFlags_.allow_overlap
        is_clicked = imgui.selectable("##row", record is self.selection.selected, flags)[0]
        color = theme.INK if record and record.archetype.name else theme.DIM
        is_open = row.key in self.rows.unfolded if row.key is not None else None
        if tree_parts.row_title(row.title, color, row.depth, is_open) or (
            is_clicked and not record
        ):
            self.rows.unfolded ^= {row.key}
        if record and record.archetype.origin:
            detail(record.archetype.origin.brief)
        if record and is_clicked:
            self.selection.select(record)
