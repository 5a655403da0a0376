import pytest
from helpers import LOG, note, pixels

import engine


def moved(load, scene, *moves, **options):
    """A game in which each press of `go` makes the next move."""
    rules = "".join(
        f'<if that="len(game.log) == {at}">{move}</if>' for at, move in enumerate(moves)
    )
    scene += f'<on event="press">{rules}{note("1")}</on>'
    return load(scene, LOG + '<control name="go"/>', **options)


def go(game, ticks=1):
    game.press("go")
    game.release("go")
    game.step(ticks)


IN, OUT = '<reparent target="it" parent="b"/>', '<reparent target="it"/>'


def test_it_keeps_its_place_and_its_picture(load):
    scene = """<entity name="a" x="100" y="90" angle="30" scale="2">
          <entity name="it" x="20" angle="10"><shape points="0,0 30,0 0,15"/><entity name="tip" x="30"><shape circle="4"/></entity></entity>
        </entity><entity name="b" x="300" y="40" angle="-70" scale="0.5" flip_x="true"/>"""
    game = moved(load, scene, IN, OUT)
    place, picture = game.eval("[tip.world_x, tip.world_y]"), pixels(game)
    for parent in (game["b"], None):
        go(game)
        assert game["it"].parent == parent and not game["a"].children
        assert game.eval("[tip.world_x, tip.world_y]") == pytest.approx(place)
        assert abs(pixels(game) - picture).max() <= 2


def test_it_takes_after_its_new_parent_and_dies_with_that_alone(load):
    scene = """<entity name="a"><entity name="it" x="50" y="50"><shape box="20 20"/></entity></entity>
        <entity name="b" visible="false" vx="60"/>"""
    game = moved(load, scene, IN)
    assert pixels(game).any()
    go(game, 10)
    assert not pixels(game).any() and game["it"].world_x == pytest.approx(60)
    game.destroy(game["a"])
    assert "it" in game
    game.destroy(game["b"])
    assert "it" not in game


def test_names_are_found_from_both_families(load):
    watcher = '<text value="{tip.world_x}"/>'
    scene = f"""<entity name="a">{watcher}<entity name="it"><entity name="tip" x="1"/></entity></entity>
        <entity name="b">{watcher}</entity><entity><entity name="tip" x="2"/></entity>"""
    game = moved(load, scene, IN)
    assert game.eval("[a.text.value, b.text.value]") == ["1", "2"]
    go(game)
    assert game.eval("[a.text.value, b.text.value]") == ["2", "1"]


def test_a_collider_joins_and_leaves_a_body(load):
    scene = """<entity name="it" y="50"><collider box="20 20"/></entity>
        <entity name="b"><collider box="20 20"/><body rotate="false"/></entity>
        <entity y="210"><collider box="500 20"/></entity>"""
    game = moved(load, scene, IN, OUT + '<set name="it.x" to="200"/>', settings='gravity="0 900"')
    go(game, 120)
    assert game["b"].y == pytest.approx(140, abs=1)
    go(game, 120)
    assert game["b"].y == pytest.approx(190, abs=1)


def test_a_cell_changes_grid(load):
    scene = """<entity><grid/><entity name="it" tags="c"><cell column="1"/></entity></entity>
        <entity name="b" x="100"><grid cell="10"/></entity>"""
    game = moved(load, scene, IN)
    go(game)
    assert game.eval("[it.world_x, occupant(b, 1, 0, 'c') == it]") == [115, True]


def test_it_cannot_become_its_own_descendant(load):
    with pytest.raises(engine.GameError, match="'it' cannot be a child of itself"):
        go(moved(load, '<entity name="it"><entity name="b"/></entity>', IN))


def test_a_tween_does_not_make_it_jump(load):
    scene = """<entity name="b" x="500"/>
        <entity name="it"><on event="start"><tween name="self.x" to="60" seconds="1"/></on></entity>"""
    game = moved(load, scene, IN)
    game.step(10)
    go(game, 60)
    assert game["it"].world_x == pytest.approx(10)


def test_terrain_takes_its_new_parents_layer(load):
    scene = '<entity name="b" layer="far"/><entity name="it"><terrain box="20 20"/></entity>'
    game = load(
        f'{scene}<on event="press">{IN}</on>',
        '<layer name="far" parallax="0.5"/><control name="go"/>',
    )
    assert game.eval("solid(0, 0)")
    go(game)
    assert not game.eval("solid(0, 0)")
    game["b"].layer = "main"
    game.step()
    assert game.eval("solid(0, 0)")
