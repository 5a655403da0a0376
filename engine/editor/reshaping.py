"""Previews and saves a change to an outline, a route or a reach."""

from collections.abc import Iterable, Mapping
from contextlib import suppress

from engine.editor.commands import Adjustments, source_for
from engine.editor.edits import Edit
from engine.editor.sources import Field
from engine.editor.state import Editor
from engine.errors import Invalid
from engine.features.terrain import TerrainMap
from engine.world.entities import Record


def show_terrain(editor: Editor) -> None:
    """Call after changing entities in memory. It fuses and cuts terrain as loading would."""
    terrain = editor.game.resource(TerrainMap)
    if not editor.playing:
        terrain.detect_moves()
        terrain.redo_cuts()
    elif not any(terrain.store["cut"].cells[row] for row in terrain.store.group.tolist()):
        terrain.detect_moves()  # in play, a cut would leave a hole wherever it was dragged
    editor.preview_change()


def preview(editor: Editor, record: Record, values: Mapping[Field, object]) -> None:
    """Shows values as Python would set them. A game in play is left alone, as it has no undo."""
    if editor.playing:
        return
    for field, value in values.items():
        with suppress(Invalid):  # on the way, a drag may pass through what cannot be saved
            if column := record.column(field.path):
                column.set(record.row, value)
    show_terrain(editor)


def refuse_expressions(record: Record, fields: Iterable[Field]) -> None:
    definition = source_for(record).definition
    for field in fields:
        if (value := field.value_in(definition)) and "{" in value.text:
            raise Invalid(
                f"'{field.name}' stays as it is. It is worked out by {value.text}. "
                f"To change it, type a new '{field.name}'."
            )


def write(edit: Edit, record: Record, texts: Mapping[Field, str]) -> None:
    refuse_expressions(record, texts)
    for field, text in texts.items():
        source_for(record).write(edit, field, text)


def write_numbers(edit: Edit, adjustments: Adjustments) -> None:
    """As `adjust`, but a component's field that is back at its default is taken out."""
    for record, changes in adjustments.items():
        source = source_for(record)
        for field, (old, new) in changes.items():
            value = field.value_in(source.definition)
            default = record.world.stores[field.component].spec.fields[field.name].default
            is_plain = value and not value.base and source.is_own(field) and "{" not in value.text
            if is_plain and old != new == default:
                source.write(edit, field, None)
            else:
                source.adjust(edit, {field: (old, new)})
