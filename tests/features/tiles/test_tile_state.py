"""Reading and setting tiles, saves, live edits and mistakes."""

import inspect
from pathlib import Path

import numpy as np
import pytest

import engine
from engine.devtools.live_editing import LiveEditor

PLAIN = '<tileset name="t" image="t.png"/>'


def names(game, row=0):
    count = game.tile_grid(game["map"]).shape[1]
    return game.eval(f"[tile_in(map, i, {row}).name for i in range({count})]")


def edit(game, old, new):
    editor, path = LiveEditor(game), Path("game.xml").absolute()
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))
    assert editor.reload([path]), editor.error


def test_a_tiles_table(tiled):
    game = tiled(r".^ \.", entity='x="100"')
    assert game.eval("tile_at(120, 3)") == {
        "name": "spikes",
        "id": 4,
        "tileset": "t",
        "solid": False,
        "damage": 2,
        "column": 1,
        "row": 0,
        "x": 124,
        "y": 8,
        "entity": game["map"],
        "flip_x": False,
        "flip_y": False,
        "flip_diagonal": False,
    }
    assert game.eval("tile_in(map, 0, 1).flip_x and tile_in(map, 0, 1).solid")
    assert game.eval("[tile_at(0, 0).id, tile_at(0, 0).column, tile_at(0, 0).damage]") == [
        -1,
        -7,
        0,
    ]


def test_tile_at_takes_the_frontmost_tile(tiled):
    back = '<entity name="back" z="-1"><tiles tileset="t" art="~~" legend="~=water"/></entity>'
    game = tiled("#.", back)
    assert game.eval("[tile_at(8, 8).name, tile_at(24, 8).name, tile_at(8, 8, back).name]") == [
        "wall",
        "water",
        "water",
    ]


def test_the_ways_to_set_a_tile(tiled):
    rules = """<entity x="56" y="8"><on event="start">
        <set_tile tile="wall" column="-2" row="0" columns="3" rows="9"/>
        <set_tile tile="{1 + 1}" x="20" y="3"/>
        <set_tile tile="slope+flip_y" at="{tile_in(map, 2, 0)}"/>
        <set_tile tile="t:water" target="map"/>
        <set_tile tile="wall" column="99" row="0"/>
      </on></entity>"""
    game = tiled(".....", rules)
    assert np.array(game.tile_grid(game["map"])).tolist() == [[1, 3, 1 << 30 | 2, 8, 0]]


def test_python_sets_tiles_as_in_an_array(tiled):
    game = tiled("", tiles='size="3 2"')
    grid = game.tile_grid(game["map"])
    grid[0] = "wall"
    grid[1, -1] = grid.number("water")
    grid[grid[:] == 0] = [2, 3]
    assert grid[:].tolist() == [[1, 1, 1], [2, 3, 8]]
    for wrong in (49, -1, 1.5, "wal"):
        with pytest.raises(engine.GameError):
            grid[0, 0] = wrong
    with pytest.raises(ValueError, match="read-only"):
        grid[0][0] = 2
    game["map"].tiles.cell = 20
    assert grid[0, 0] == 1
    game["map"].tiles.data = np.array([[4]])
    assert grid[:].tolist() == [[4]]


def test_entities_of_one_template_have_their_own_tiles(tiled):
    game = tiled(".", top='<template name="raft"><tiles tileset="t" data="[[1, 1]]"/></template>')
    first, second = game.spawn("raft"), game.spawn("raft")
    game.tile_grid(first)[0, 0] = 0
    assert game.tile_grid(second)[0, 0] == 1
    game.destroy(first)
    game.step()
    assert game.tile_grid(game.spawn("raft"))[0, 0] == 1


def test_going_to_a_scene_starts_its_tiles_afresh(tiled):
    game = tiled("#", top='<scene name="menu"/>')
    game.tile_grid(game["map"])[0, 0] = 0
    game.push("menu")
    game.step()
    game.restore(game.snapshot())
    game.pop()
    game.step()
    assert names(game) == [""]
    game.goto("main")
    game.step()
    assert names(game) == ["wall"]
    assert game.functions.ray(8, -10, 90, 99) == 10


@engine.expansion
class Cave:
    side: int = 40

    def expand(self, loader):
        data = np.random.default_rng(1).choice([0] * 9 + [1, 1, 2, 3], (self.side, self.side))
        yield loader.element("entity", loader.element("tiles", tileset="t", data=data), name="map")


CHAOS = """<cave/><entity x="300" y="330"><terrain circle="40"/></entity>
  <entity name="raft" x="100" y="300" vx="20"><tiles tileset="t" art="###" legend="#=wall"/></entity>
  <entity name="goal" x="600" y="600"><light radius="200"/><camera/></entity>
  <entity x="20" y="20"><collider circle="3"/><navigator chase="goal"/></entity>
  <repeat count="12" as="i"><entity x="{i * 50}" y="{i * 20}" vx="{random(-300, 300)}"><collider circle="5"/><body/>
    <on event="collide" if="event.speed gt 90"><set_tile at="{event.tile}" tile="none"/></on></entity></repeat>
  <on event="timer" every="0.05"><set_tile target="map" tile="wall" x="{random(0, 640)}" y="{random(0, 640)}"/></on>"""


@pytest.mark.parametrize("by_file", [False, True])
def test_a_restored_game_goes_on_the_same_whatever_was_drawn(tiled, load, by_file):
    tiled("#")
    sets = Path("game.xml").read_text().partition("</scene>")[2].removesuffix("</game>")
    game = load(CHAOS, sets, 'size="320 200"', 'gravity="0 500" ambient="gray"', plugins=[Cave])
    game.step(33)
    saved = game.save("slot") or "slot" if by_file else game.snapshot()
    start, hashes = game.state_hash(), []
    for _ in range(8):
        game.step(5)
        hashes.append(game.state_hash())
    game.restore(saved)
    assert game.state_hash() == start
    for wanted in hashes:
        game.functions.within(320, 320, 900)  # makes every cell
        game.draw()
        game.step(5)
        assert game.state_hash() == wanted


def test_the_hash_goes_by_the_tiles_and_not_by_how_they_came(tiled):
    game = tiled("~.")
    before, grid = game.state_hash(), game.tile_grid(game["map"])
    grid[0, 1] = "water"
    assert game.state_hash() != before
    grid[0, 1] = 0
    assert game.state_hash() == before


def test_a_save_keeps_a_map_that_python_gave(tiled):
    game, data = tiled("#"), np.random.default_rng(0).integers(0, 9, (300, 200))
    game["map"].tiles.data = data
    game.tile_grid(game["map"])[299, 199] = data[299, 199] = 20
    game.save("slot")
    (game := tiled("#")).restore("slot")
    assert (game.tile_grid(game["map"])[:] == data).all()


def test_a_live_edit_keeps_what_play_changed(tiled):
    game = tiled("###.")
    game.actions.set_tile(tile="none", column=0, row=0)
    game.actions.set_tile(tile="water", column=3, row=0)
    edit(game, 'art="###."', 'art="#^#.H ....."')
    assert names(game) == ["", "spikes", "wall", "water", "ladder"]
    edit(game, '<tiles tileset="t"', '<tiles tileset="t" first_ids="100" first_square="-1 0"')
    assert names(game) == ["", "wall", "", "water", ""]
    edit(game, 'art="#^#.H ....."', 'art="#"')
    assert game.tile_grid(game["map"])[:].tolist() == [[100]]


def test_a_live_edit_of_a_generated_map_shows(load, write, sheet):
    write(f"import engine\nimport numpy as np\n{inspect.getsource(Cave)}", "cave.py")
    game = load("<cave/>", PLAIN + '<plugin file="cave.py"/>')
    game.tile_grid(game["map"])[3, 4] = 30
    edit(game, "<cave/>", '<cave side="50"/>')
    grid = game.tile_grid(game["map"])
    assert (grid.shape, grid[3, 4]) == ((50, 50), 30)


@pytest.mark.parametrize("other", ["", '<entity x="99"><terrain circle="4"/></entity>'])
def test_a_tile_that_an_edit_makes_solid_frees_what_is_in_it(tiled, other):
    game = tiled(
        "~", other + '<entity name="b" x="8" y="6"><collider circle="2"/><mover/></entity>'
    )
    game.step()
    edit(game, 'name="water"', 'name="water" solid="true"')
    game.step()
    assert game["b"].y < 0


@pytest.mark.parametrize(
    ("tiles", "tile", "message"),
    [
        ('art="ab" legend="a=0"', "", "The legend lacks 'b'"),
        ('art="a" legend="a=wal"', '<tile id="0" name="wall"/>', "Did you mean 'wall'?"),
        ('art="a" legend="a=48"', "", "no picture for tile 48. Its image has 0 to 47."),
        ('art="a" legend="a=0+flip"', "", "'flip' is not a way to flip"),
        ('art="a" legend="a=u:0"', "", "'u'"),
        ("", "", "needs one of 'art', 'data' and 'size'"),
        ('size="9999 9999"', "", "A tile layer has at most"),
        ('data="[[1], [1, 2]]"', "", "rows of equal length"),
        ('data="[1, 2]"', "", "Expected rows of tiles"),
        ('size="1 1" first_ids="1 9"', "", "1 tile sets, and 2 'first_ids'"),
        ('size="1 1" orientation="hexagonal" side_length="99"', "", "'side_length' is at most"),
        ('size="1 1"', '<tile id="0" frames="1 99"/>', "no picture for tile 99"),
        ('size="1 1"', '<tile id="0" frames="1-3" durations="1 2"/>', "3 frames, and 2 durations"),
        ('size="1 1"', '<tile id="0-3"/><tile id="2"/>', "The tile 2 is described twice"),
        ('size="1 1"', '<tile id="10" edges="3x3"/>', "do not fit to the right of tile 10"),
        ('size="1 1"', '<tile id="0" edges="5x5"/>', "Edges are one of 3x3"),
        ('size="1 1"', '<tile id="0" edges="3x3" edge_ids="1 2"/>', "The layout has 9 tiles"),
        ('size="1 1"', '<tile id="0" edges="3x3" joins="wal"/>', "no tile called 'wal'"),
        ('size="1 1"', '<tile id="0"><var name="a" type="number" value="x"/></tile>', "a number"),
        ('size="1 1"', '<tile name="a"/>', "<tile> needs 'id'"),
    ],
)
def test_mistakes(mistakes, sheet, tiles, tile, message):
    sets = f'<tileset name="t" image="t.png">{tile}</tileset>'
    [found] = mistakes(f'<entity><tiles tileset="t" {tiles}/></entity>', sets)
    assert found.startswith("game.xml:1")
    assert message in found


def test_mistakes_in_rules(tiled):
    game = tiled("#", '<entity name="b"><tiles tileset="t" size="1 1"/></entity><entity name="c"/>')
    with pytest.raises(engine.GameError, match=r"2 tile layers\. Name one in 'target'"):
        game.actions.set_tile(tile="wall", x=0, y=0)
    with pytest.raises(engine.GameError, match="Did you mean 'spikes'"):
        game.eval("touches_tile('spike', c)")
    with pytest.raises(engine.GameError, match="'c' has no <tiles>"):
        game.eval("tile_in(c, 0, 0)")
