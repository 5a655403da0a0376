import gc
import math
import os
import subprocess
import sys
import weakref

import pytest
from helpers import PONG

import engine


def test_a_destroyed_entity_refuses_use_even_when_its_row_is_reused(load):
    game = load('<entity name="e"><shape circle="1"/><entity name="kid"/></entity>')
    entity, kid, shape = game["e"], game["kid"], game["e"].shape
    game.destroy(entity)
    for _ in range(2):
        game.spawn(x=5)
    assert not entity and not kid
    assert entity == None  # noqa: E711
    for use in (
        lambda: entity.x,
        lambda: kid.x,
        lambda: shape.fill,
        lambda: setattr(entity, "x", 1),
        lambda: setattr(shape, "opacity", 0),
        lambda: game.spawn(parent=entity),
    ):
        with pytest.raises(engine.GameError, match="destroyed"):
            use()


@pytest.mark.parametrize(
    ("name", "value"),
    [("x", math.nan), ("x", "1"), ("scale", -1), ("layer", "nowhere"), ("hp", [1]), ("hpp", 1)],
)
def test_values_from_python_are_checked_and_nothing_is_lost(load, name, value):
    game = load(top='<template name="t"><var name="hp" value="1"/></template>')
    entity = game.spawn("t")
    before = game.state_hash()
    with pytest.raises(engine.GameError):
        setattr(entity, name, value)
    with pytest.raises(engine.GameError):
        game.spawn("t", **{name: value})
    assert game.state_hash() == before


def test_any_name_is_free_for_a_variable(load):
    names = ["row", "alive", "get", "record", "serial", "shape"]
    variables = "".join(f'<var name="{name}" value="7"/>' for name in names)
    entity = load(f'<entity name="e">{variables}</entity>')["e"]
    assert [getattr(entity, name) for name in names] == [7] * len(names)


def test_children_are_placed_in_their_parents_terms(load):
    game = load(
        """<entity x="100" y="100" angle="90" scale="2">
        <entity x="10" flip_x="true"><entity name="e" x="5" vx="60" angle="30"/></entity></entity>"""
    )
    game.step()
    assert game.eval("[e.x, e.world_x, e.world_y, e.world_angle]") == pytest.approx(
        [6, 100, 108, 60]
    )


def test_entities_survive_the_growth_of_columns(load):
    game = load(
        '<entity name="e" x="3"><shape circle="2"/></entity>', '<template name="t" vx="60"/>'
    )
    shape = game["e"].shape
    for _ in range(500):
        game.spawn("t")
    game.step()
    assert (game["e"].x, shape.circle) == (3, 2)
    assert {entity.x for entity in game.all("t")} == {1}


def test_the_seed_decides_and_games_do_not_disturb_each_other():
    games = [engine.load(PONG, seed=seed) for seed in (1, 1, 2)]
    for _ in range(200):
        for game in games:
            game.step()
    alone = engine.load(PONG, seed=1)
    alone.step(200)
    assert alone.state_hash() == games[0].state_hash() == games[1].state_hash()
    assert alone.eval("ball.y") != games[2].eval("ball.y")


def test_a_run_is_the_same_in_another_process_drawn_or_not():
    code = f"""import engine, sys
game = engine.load({str(PONG)!r}, seed=5)
for _ in range(60):
    game.step(10)
    sys.argv[1] == "1" and game.draw(0.5)
print(game.state_hash())"""
    hashes = {
        subprocess.check_output(
            [sys.executable, "-c", code, seed], env=os.environ | {"PYTHONHASHSEED": seed}
        )
        for seed in "12"
    }
    assert len(hashes) == 1


def test_random_numbers_are_spread_evenly(load):
    game = load('<repeat count="6000"><entity tags="die" x="{randint(1, 6)}"/></repeat>')
    faces = [entity.x for entity in game.all("die")]
    assert all(900 < faces.count(face) < 1100 for face in range(1, 7))


def test_simulating_imports_no_graphics_sound_or_physics_library():
    code = f"import engine, sys; engine.load({str(PONG)!r}).step(200); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"moderngl", "pyglet", "pymunk", "shapely", "miniaudio"} & set(modules)


@pytest.mark.parametrize(
    "call",
    [
        lambda game: game[0],
        lambda game: game.eval(3),
        lambda game: game.spawn(tags=[1]),
        lambda game: game.destroy(game["west"].id),
        lambda game: game.destroy(engine.load(PONG)["west"]),
        lambda game: game.emit("serve", toward="left"),
        lambda game: game.screenshot("a.png"),
        lambda game: game.step(0.5),
        lambda game: game.columns("Transform").__enter__(),
        lambda game: setattr(game, "players", 2),
        lambda game: engine.load(PONG, seed=None),
    ],
)
def test_wrong_arguments_raise_game_errors(call):
    with pytest.raises(engine.GameError):
        call(engine.load(PONG))


def test_the_hash_tells_apart_games_that_will_go_on_differently(load):
    changes = [
        lambda game: None,
        lambda game: game.goto("main"),
        lambda game: game.press("go"),
        lambda game: game.spawn(tags="a"),
        lambda game: game.spawn(tags="b"),
        lambda game: game.destroy(game.spawn()),
        lambda game: game.emit("hit", n=1),
        lambda game: game.emit("hit", n=2),
        lambda game: game.random(),
        lambda game: game.set("e.text.value", "0"),
    ]
    hashes = set()
    for change in changes:
        game = load(
            """<entity name="e"><text value="{tick}"/></entity>
            <on event="hit"><wait seconds="1"/><emit event="hit"/></on>""",
            '<control name="go"/>',
        )
        change(game)
        hashes.add(game.state_hash())
    assert len(hashes) == len(changes)


def test_the_nearest_is_never_the_one_who_asks(load):
    game = load(
        """<entity name="a" tags="t lone"/><entity name="b" tags="t" x="50"/>
        <entity x="100"><entity name="c" tags="t" x="-80"/></entity>"""
    )
    assert game.eval("[nearest('t', a).name, nearest('t', b).name]") == ["c", "c"]
    assert game.eval("nearest('lone', a)") is None


@pytest.mark.parametrize("value", ["{a}", "{[a]}", "{['k': a]}"])
def test_an_entity_in_a_variable_keeps_no_world_alive(load, value):
    game = load(f'<entity name="a"/><entity><var name="held" value="{value}"/></entity>')
    worlds = [weakref.ref(game.world)]
    game.save("kept")
    game.restore("kept")
    worlds.append(weakref.ref(game.world))
    game = load()
    gc.collect()
    assert [world() for world in worlds] == [None, None]


@pytest.mark.parametrize("name", ["cave", "heist", "isle", "pong", "tetris"])
def test_a_bundled_game_that_is_dropped_is_freed(name):
    game = engine.load(PONG.with_stem(name))
    game.step(100)
    game.draw()
    world = weakref.ref(game.world)
    game = engine.load(PONG)
    gc.collect()
    assert world() is None


@pytest.mark.parametrize("holder", ["game", "esper.game", "sys.game"])
def test_python_ends_quietly_while_bodies_live(write, holder):
    ball = (
        '<repeat count="30" as="i"><entity x="{i}"><collider circle="5"/><body/></entity></repeat>'
    )
    write(f'<game><scene name="main">{ball}</scene></game>')
    code = f"import engine, esper, sys; {holder} = engine.load('game.xml'); {holder}.step(3)"
    ended = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert (ended.returncode, ended.stderr) == (0, "")
