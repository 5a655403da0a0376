"""What the menus and their shortcuts do to the selected entities."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from engine.app.game import Game
from engine.document.editing import Document
from engine.editor.edits import Edit
from engine.editor.keys import definition_of
from engine.editor.sources import EntitySource, Field, source_of
from engine.editor.sources.numbers import number_text
from engine.editor.sources.xml import renamed_copy, with_attributes
from engine.editor.state import Editor
from engine.errors import GameError, Invalid
from engine.features.graphics.camera import camera_setup, followed_by
from engine.world.entities import Record, pose_of

# By entity and field: a number as it was, and as it is to be.
Adjustments = Mapping[Record, dict[Field, tuple[float, float]]]
X, Y, ANGLE, SCALE = (Field("", name) for name in ("x", "y", "angle", "scale"))


def source_for(record: Record) -> EntitySource:
    if (definition := definition_of(record)) is None:
        raise Invalid(f"'{record.label}' was made by Python, so it is in no file.")
    return source_of(definition)


def outermost(records: Iterable[Record]) -> list[Record]:
    """Leaves out those that are inside others of them, and all but one from each element."""
    chosen = dict.fromkeys(records)
    roots = (
        r for r in chosen if not r.parent or chosen.keys().isdisjoint(r.parent.self_and_ancestors())
    )
    return list({getattr(definition_of(root), "node", root): root for root in roots}.values())


def described(records: list[Record]) -> str:
    return f"{len(records)} entities" if records[1:] else records[0].archetype.label


def number_of(record: Record, field: Field) -> float:
    column = record.column(field.path)
    assert column
    return float(column.cells[record.row])


def adjust(editor: Editor, verb: str, adjustments: Adjustments) -> None:
    with editor.editing(f"{verb} {described(list(adjustments))}") as edit:
        for record, changes in adjustments.items():
            source_for(record).adjust(edit, changes)


def moved_by(record: Record, offset: complex) -> dict[Field, tuple[float, float]]:
    """`offset` is in the world."""
    dx, dy = pose_of(record.parent).apply_inverse(offset.real, offset.imag)
    x, y = number_of(record, X), number_of(record, Y)
    return {X: (x, x + dx), Y: (y, y + dy)}


def delete(editor: Editor) -> None:
    if records := outermost(editor.selection):
        with editor.editing(f"Delete {described(records)}") as edit:
            for record in records:
                source_for(record).delete(edit)


def taken_names(editor: Editor) -> set[str]:
    catalog = editor.game.program.catalog
    return {*catalog.by_name, *catalog.templates}


def duplicate(editor: Editor) -> None:
    if records := outermost(editor.selection):
        taken = taken_names(editor)
        with editor.editing(f"Duplicate {described(records)}") as edit:
            for record in records:
                source_for(record).duplicate(edit, taken)


def copy(editor: Editor) -> str:
    """The selection's XML. Empty if some of it has none."""
    try:
        return "\n".join(source_for(record).xml() for record in outermost(editor.selection))
    except GameError as error:
        editor.say(error.problems[0].message, is_error=True)
        return ""


def add_to_scene(editor: Editor, edit: Edit, xml: str) -> None:
    """Puts an entity after the scene's last one, and so before any rules that end the scene."""
    scene = editor.scene.node.origin
    _, element = edit.find(scene)
    last = [each for each in element.children if each.tag not in ("on", "var")][-1:]
    edit.insert(scene, xml, element.children.index(last[0]) + 1 if last else None)


def paste(editor: Editor, text: str, at: complex | None) -> None:
    """With `at`, the first entity goes to that point, and the others keep their distances."""
    with editor.editing("Paste") as edit:
        try:
            document = Document(Path("clipboard"), f"<scene>{text}</scene>".encode())
        except GameError:
            raise Invalid("The clipboard holds no XML.") from None
        if not (elements := document.root.children):
            raise Invalid("The clipboard holds no XML.")
        taken, offset = set(editor.game.program.catalog.by_name), None
        for element in elements:
            xml = document.xml_of(element)
            if element.tag == "entity":
                xml, place = renamed_copy(xml, taken), _written_place(element.attributes)
                if at is not None and place is not None:
                    offset = at - place if offset is None else offset
                    xml = with_attributes(xml, position_texts(place + offset))
            add_to_scene(editor, edit, xml)


def _written_place(attributes: Mapping[str, str]) -> complex | None:
    try:
        return complex(float(attributes.get("x", 0)), float(attributes.get("y", 0)))
    except ValueError:  # an expression
        return None


def position_texts(point: complex) -> dict[str, str | None]:
    return {"x": number_text(point.real), "y": number_text(point.imag)}


def reparent(editor: Editor, parent: Record | None) -> None:
    """Moves the selection into an entity, or out to the scene. Nothing moves on the screen."""
    records = [each for each in outermost(editor.selection) if each.parent is not parent]
    if not records:
        return
    with editor.editing(f"Reparent {described(records)}") as edit:
        if parent and not set(parent.self_and_ancestors()).isdisjoint(records):
            raise Invalid("An entity cannot be put inside itself.")
        source = source_for(parent) if parent else source_of(editor.scene)
        if source.why_locked:
            raise Invalid(f"'{source.definition.label}' can take no children. {source.why_locked}")
        outer = pose_of(parent)
        for record in records:
            pose = pose_of(record)
            x, y = outer.apply_inverse(pose.x - outer.x, pose.y - outer.y)
            angle = (pose.angle - outer.angle) * outer.mirror
            local = {X: x, Y: y, ANGLE: angle, SCALE: pose.scale / (outer.scale or 1)}
            changed: dict[str, str | None] = {
                field.name: number_text(value)
                for field, value in local.items()
                if number_text(value) != number_text(number_of(record, field))
            }
            if outer.mirror != pose_of(record.parent).mirror:
                changed["flip_x"] = str(pose.mirror != outer.mirror).lower()
            source_for(record).reparent(edit, source.origin, changed)


def move_hero(game: Game, to: complex) -> None:
    """The hero is what the camera follows, or else the first character that a player steers."""
    scene, world = game.scene_instance, game.world
    heroes = [followed_by(scene, row) for row in camera_setup(scene).main if row is not None]
    for tag in ("platformer", "topdown"):
        heroes += [world.records[row] for row in world.stores[tag].group.tolist()]
    if not heroes:
        raise Invalid("This scene has no hero: no <camera>, <platformer> or <topdown>.")
    *_, root = heroes[0].self_and_ancestors()
    root.handle.x, root.handle.y = to.real, to.imag
