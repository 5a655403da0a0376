"""Random edits of each bundled game. Set EDIT_SEEDS for more of them."""

import os
import random
import shutil

import pytest
from helpers import ROOT

import engine
from engine.editor import commands, structure
from engine.editor.field_rows import sections_of
from engine.editor.keys import EntityIndex
from engine.editor.state import Editor
from engine.schema.field_types import BoolType, ColorType, Number, non_optional
from engine.world.entities import pose_of

GAMES = sorted(path.name for path in ROOT.glob("games/*.xml"))
SEEDS = range(int(os.environ.get("EDIT_SEEDS", 1)))
EDITS = 7
VALUES = {
    Number: ["1", "0.5", "40", "{2 + 1}", "-3"],
    ColorType: ["gold", "#123"],
    BoolType: ["false", "true"],
}


def move(editor, chance):
    offset = complex(chance.randint(-50, 50), chance.randint(-50, 50))
    records = commands.outermost(editor.selection)
    commands.adjust(editor, "Move", {each: commands.moved_by(each, offset) for each in records})


def turn(editor, chance):
    record, field = editor.selection[0], chance.choice([commands.ANGLE, commands.SCALE])
    old = commands.number_of(record, field)
    commands.adjust(editor, "Turn", {record: {field: (old, old + chance.choice([0.5, 1]))}})


def set_field(editor, chance):
    sections = sections_of(editor.game.program.catalog, editor.targets[0]).values()
    row = chance.choice([row for rows in sections for row in rows])
    values = VALUES.get(type(non_optional(row.spec.field_type)), ['a "b" <c> & d', "10 20"])
    structure.set_field(editor, editor.targets[:1], row.field, chance.choice([*values, None]))


def add_component(editor, chance):
    structure.add_component(editor, chance.choice(structure.addable_components(editor, "")))


def remove_component(editor, chance):
    structure.remove_component(editor, chance.choice([*editor.targets[0].components] or ["shape"]))


def reparent(editor, chance):
    commands.reparent(editor, chance.choice([None, chance.choice(list(editor.index.keys))]))


def paste(editor, chance):
    commands.paste(editor, commands.copy(editor), complex(chance.randint(0, 300), 100))


ACTIONS = [
    *(move, move, turn, set_field, set_field, add_component, remove_component, reparent, paste),
    lambda editor, _: commands.delete(editor),
    lambda editor, _: commands.duplicate(editor),
    lambda editor, _: editor.undo(),
]


def appearance(game):
    entities = [
        (each.label, pose_of(each), each.archetype.components)
        for each in EntityIndex(game.world).keys
    ]
    return entities, game.screenshot(scale=0.25).tobytes()


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("name", GAMES)
def test_the_files_equal_what_is_shown_and_undo_gives_back_every_byte(name, seed, tmp_path):
    def files():
        return {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}

    shutil.copy(ROOT / "games" / name, tmp_path)
    if (folder := ROOT / "games" / name.removesuffix(".xml")).is_dir():
        shutil.copytree(folder, tmp_path / folder.name)
    chance, before, editor = random.Random(f"{name} {seed}"), files(), Editor(tmp_path / name)
    try:
        for _ in range(4 * EDITS):
            records = list(editor.index.keys)
            open_ones = [r for r in records if not commands.source_for(r).why_locked]
            if not records or len(editor.undo_steps) == EDITS:
                break
            editor.select(chance.choices(open_ones or records, k=chance.choice([1, 1, 2])))
            unchanged = files()
            editor.say("")
            chance.choice(ACTIONS)(editor, chance)
            assert not (editor.message.is_error and files() != unchanged)
        assert editor.undo_steps and not editor.problems
        shown, scene = appearance(editor.game), editor.game.scene
        editor.close()
        assert appearance(engine.load(editor.path, scene=scene)) == shown
        edited = files()
        while editor.undo_steps:
            editor.undo()
            assert not editor.message.is_error
        assert files() == before != edited
    finally:
        editor.close()
