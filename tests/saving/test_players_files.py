"""Which folder a game's saves are in, and when its persistent variables are written."""

import shutil
from pathlib import Path

import pytest

import engine

GAME = """<game title="Platformer"><var name="gold" value="0"/><var name="best" value="0" persist="true"/>
  <control name="save"/><control name="load"/>
  <on event="press" control="save"><set name="game.best" to="game.gold"/><save/></on>
  <on event="press" control="load"><load/></on>
  <scene name="main"><entity name="hero"/>{}</scene></game>"""
OTHER = "".join(f'<entity name="{name}"/>' for name in ("frog", "pond", "fly", "lily"))


@pytest.fixture
def start(write):
    return lambda folder, scene="": engine.load(
        write(GAME.format(scene), f"{folder}/game.xml"), keep=True
    )


def save(game, gold):
    game.set("game.gold", gold)
    game.press("save")
    game.step()
    game.save_persistent()


def saved_gold(game):
    game.press("load")
    game.step()
    return game.eval("[game.gold, game.best]")


def test_two_games_with_one_title_keep_their_own(start):
    first, second = start("one", OTHER), start("two")
    save(first, 7)
    assert not second.eval("saved()")
    save(second, 9)
    assert [saved_gold(start("one", OTHER)), saved_gold(start("two"))] == [[7, 7], [9, 9]]


def test_a_game_keeps_its_saves_when_it_is_edited_moved_or_both(start):
    save(start("one"), 7)
    assert saved_gold(start("one", OTHER)) == [7, 7]
    shutil.rmtree("one")
    assert saved_gold(start("two", OTHER)) == [7, 7]
    shutil.rmtree("two")
    assert saved_gold(start("three", '<entity name="moth"/>')) == [7, 7]


def test_a_copy_shares_saves_until_it_is_edited(start):
    save(start("one"), 7)
    save(start("copy"), 8)
    assert saved_gold(start("one")) == saved_gold(start("copy", OTHER)) == [8, 8]
    save(start("copy", OTHER), 9)
    assert [saved_gold(start("one")), saved_gold(start("copy", OTHER))] == [[8, 8], [9, 9]]


def test_saves_that_have_no_owner_are_found_whichever_game_runs_first(start, data_folder):
    save(start("one"), 7)
    (owner,) = data_folder.rglob(".owner")
    owner.unlink()
    assert saved_gold(start("one")) == [7, 7]
    save(start("two", OTHER), 9)
    assert [saved_gold(start("one")), saved_gold(start("two", OTHER))] == [[7, 7], [9, 9]]


def test_a_save_clears_away_what_a_killed_one_left(start, data_folder):
    game = start("one")
    save(game, 1)
    (slot,) = data_folder.rglob("*.save")
    litter = [slot.with_name(".k3j_x9ab.part"), Path(".foldlight-k3j_x9ab.part")]
    for path in (*litter, others := Path(".download.part")):
        path.write_text("half")
    save(start("one"), 2)
    game.save("elsewhere.save")
    assert others.exists() and not any(path.exists() for path in litter)


def test_a_computed_first_value_persists_and_a_plain_one_follows_the_file(load):
    top = '<var name="world" value="{{randint(1, 1000000)}}" persist="true"/><var name="lives" value="{}" persist="true"/>'
    seen = [
        load(top=top.format(n), seed=n, keep=True).eval("[game.world, game.lives]")
        for n in (1, 2, 3)
    ]
    assert seen == [[seen[0][0], n] for n in (1, 2, 3)]
    assert load(top=top.format(1), variables={"world": 5}, keep=True).eval("game.world") == 5
    assert load(top=top.format(1), keep=True).eval("game.world") == seen[0][0]


def test_games_that_differ_only_in_what_they_include_keep_their_own(write):
    def start(folder, part):
        write(f'<library><template name="t">{part}</template></library>', f"{folder}/parts.xml")
        text = GAME.format("").replace("<scene", '<include file="parts.xml"/><scene')
        return engine.load(write(text, f"{folder}/game.xml"), keep=True)

    save(start("one", "<shape circle='1'/>"), 7)
    save(start("two", ""), 9)
    assert saved_gold(start("one", "<shape circle='1'/>")) == [7, 7]


def test_a_game_that_takes_its_title_as_its_id_keeps_its_newest_saves(start, write):
    save(start("one"), 7)
    shutil.rmtree("one")
    save(start("two", "<entity/>"), 8)
    for folder, scene in (("two", ""), ("three", OTHER)):
        text = GAME.format(scene).replace("<game ", '<game id="Platformer" ')
        assert saved_gold(engine.load(write(text, f"{folder}/game.xml"), keep=True)) == [8, 8]


def test_a_variable_that_has_become_persistent_takes_its_saved_value(start, write):
    save(start("one"), 7)
    text = GAME.format("").replace('"gold" value="0"', '"gold" value="0" persist="true"')
    assert saved_gold(engine.load(write(text, "one/game.xml"), keep=True)) == [7, 7]
