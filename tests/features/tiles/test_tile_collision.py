import numpy as np
import pytest
from helpers import LOG, note, pixels

import engine
from engine.features.terrain import TerrainMap

DOWN = 'gravity="0 900"'
HERO = '<entity name="b" x="{}" y="{}"><collider box="10 14"/><platformer step="2" speed="100"/>{}</entity>'


def ray(game, x, y, angle):
    return game.functions.ray(x, y, angle, 1000)


@pytest.mark.parametrize("angle", [0, 7])
@pytest.mark.parametrize(
    "thing",
    [
        '<entity name="b" x="110" y="-60" vx="200"><collider circle="8"/><body/></entity>',
        '<entity name="b" x="20" y="-10" vx="500"><collider box="20 20"/><body/></entity>',
        '<entity name="b" x="20" y="-30" vx="300" vy="100"><collider box="20 20"/><mover/></entity>',
    ],
)
def test_a_row_of_tiles_gives_the_same_path_as_one_block(tiled, thing, angle):
    def path(floor):
        game, found = (
            tiled(".", f'<entity angle="{angle}">{floor}{thing}</entity>', settings=DOWN),
            [],
        )
        for _ in range(90):
            game.step()
            found += game.eval("[b.x, b.y, b.angle]")
        return found

    row = f'<entity><tiles tileset="t" art="{"#" * 100}" legend="#=wall"/></entity>'
    assert path(row) == pytest.approx(
        path('<entity x="800" y="8"><terrain box="1600 16"/></entity>'), abs=0.3
    )


def test_outlines_flip_with_their_tiles(tiled):
    game = tiled(
        "", tiles=f'data="[[2, {1 << 31 | 2}, {1 << 30 | 2}, {1 << 29 | 5}]]" solid="true"'
    )
    assert [ray(game, x, -10, 90) for x in (4, 20, 36, 52)] == [22, 14, 10, 1000]
    assert ray(game, 36, 26, -90) == 22


def test_tiles_fuse_with_terrain_and_with_other_layers(tiled):
    more = """<entity x="40" y="8"><terrain box="16 16"/></entity>
      <entity x="48"><tiles tileset="t" art="##" legend="#=10" solid="true"/></entity>"""
    terrain = (game := tiled("##", more)).resource(TerrainMap)
    upright = {e.start[0] for e in terrain.edges_over((-9, -9, 99, 99)) if e.start[0] == e.end[0]}
    assert upright == {0, 80}
    assert game.functions.ray_hit(4, -9, 90, 99) == game["map"]


def test_solid_on_the_layer_and_parallax(tiled):
    assert ray(tiled("#", tiles='solid="false"'), 8, -10, 90) == 1000
    assert ray(tiled("~", tiles='solid="true"'), 8, -10, 90) == 10
    far = '<layer name="far" parallax="0.5"/>'
    assert ray(tiled("#", top=far, entity='layer="far"'), 8, -10, 90) == 1000


@pytest.mark.parametrize("orientation", ["isometric", "staggered", "hexagonal"])
@pytest.mark.parametrize("axis", "xy")
def test_solid_squares_are_where_tile_at_finds_them(tiled, orientation, axis):
    layout = f'orientation="{orientation}" stagger_axis="{axis}" cell="40 24" first_square="-2 -1"'
    game = tiled("#.##.# .##..# #..#.# ##.#..", tiles=layout, entity='x="100" y="90" angle="20"')
    points = np.random.default_rng(0).uniform(0, 280, (400, 2)).tolist()
    solid = [bool(game.functions.within(x, y, 0)) for x, y in points]
    assert solid == [game.functions.tile_at(x, y)["solid"] for x, y in points]
    assert sum(solid) > 15


def test_a_platformer_runs_over_a_hill_without_leaving_the_ground(tiled):
    game = tiled(
        r"......./\...... ....../##\..... ###############", HERO.format(20, 25, ""), settings=DOWN
    )
    game["b"].platformer.walk, heights = 1, []
    for _ in range(140):
        game.step()
        heights.append(game["b"].y)
        assert game["b"].platformer.grounded
    assert (min(heights), heights[-1]) == pytest.approx((-7, 25), abs=0.5)


def test_one_way_tiles_and_ladders(tiled):
    game = tiled(". _ . . #", HERO.format(8, 57, ""), settings=DOWN)
    game.actions.jump(game["b"])
    game.step(90)
    assert game["b"].y == pytest.approx(9, abs=0.1)
    game = tiled(". H H H #", HERO.format(8, 57, ""), settings=DOWN)
    for way, y in ((-1, 9), (0, 9), (1, 57)):
        game["b"].platformer.descend = way
        game.step(60)
        assert game["b"].y == pytest.approx(y, abs=0.1)


@pytest.mark.parametrize("driver", ['<mover response="bounce"/>', "<body/>"])
def test_a_fast_ball_breaks_the_brick_that_it_hit(tiled, driver):
    rule = f'<on event="collide">{note("event.tile.column")}<set_tile at="{{event.tile}}" tile="none"/></on>'
    ball = f'<entity x="8" y="50" vx="3000" vy="-3000"><collider circle="2" material="m"/>{driver}{rule}</entity>'
    game = tiled("########", ball, LOG + '<material name="m" restitution="1"/>')
    game.step(3)
    assert game.vars.log == [2]
    assert game.tile_grid(game["map"])[0].tolist() == [1, 1, 0, 1, 1, 1, 1, 1]


@pytest.mark.parametrize(
    ("art", "x", "column"), [("## .. ..", 14, 0), ("## .. ..", 18, 1), (".# .. ..", 12, 1)]
)
def test_a_head_hits_the_tile_nearest_to_its_middle(tiled, art, x, column):
    rule = f'<on event="collide" if="event.ny gt 0">{note("event.tile.column")}</on>'
    game = tiled(art + " ##", HERO.format(x, 41, rule), LOG, settings=DOWN)
    game.actions.jump(game["b"])
    game.step(30)
    assert game.vars.log == [column]


def test_a_collision_with_something_else_has_an_empty_tile(tiled):
    rule = f'<on event="collide">{note("[event.tile.id, event.tile.damage]")}<set_tile at="{{event.tile}}" tile="none"/></on>'
    scene = f'<entity x="99" vx="99"><collider circle="2"/><mover/>{rule}</entity><entity x="105"><collider circle="2"/></entity>'
    game = tiled("#", scene, LOG)
    game.step(9)
    assert game.vars.log == [[-1, 0]]


def test_touching_goes_by_a_tiles_outline(tiled):
    game = tiled(".^. ###", HERO.format(11, 9, ""), settings=DOWN)
    game.step(3)
    assert game.eval("[touches_tile('spikes', b), touches_tile('wall', b)]") == [False, True]
    game["b"].x = 12
    assert game.eval("[t.damage for t in touched_tiles('spikes', b)]") == [2]
    game["b"].y = 0
    assert game.eval("touched_tiles('', b)") == []


def test_carve_takes_whole_tiles(tiled):
    game = tiled("#####S~ #######", root='size="128 64"')
    game.actions.carve(x=80, y=0, box=(70, 20))
    assert game.tile_grid(game["map"])[0].tolist() == [1, 1, 1, 0, 0, 7, 8]
    assert [ray(game, x, -10, 90) for x in (46, 50)] == [10, 26]
    assert pixels(game)[8, [46, 50], 0].tolist() == [5, 0]


def test_a_new_tile_pushes_out_what_it_buries_and_a_lost_one_drops_a_sleeper(tiled):
    box = '<entity name="c" x="56" y="10"><collider box="10 10"/><body/></entity>'
    game = tiled(".... ####", HERO.format(8, 9, "") + box, settings=DOWN)
    game.step(120)
    assert game.eval("sleeping(c)")
    game.actions.set_tile(tile="wall", column=0, row=0)
    game.actions.set_tile(tile="none", column=3, row=1)
    game.step(30)
    assert game.eval("tile_at(b.x, b.y).name == '' and c.y gt 50")


def test_a_layer_that_moves_takes_its_collision_along(tiled):
    game = tiled("###", entity='vx="30"')
    assert ray(game, -10, 8, 0) == 10
    game.step(120)
    assert ray(game, -10, 8, 0) == 70


def test_a_spawned_layer_is_solid_at_once(tiled):
    game = tiled(
        ".", top='<template name="raft"><tiles tileset="t" art="#" legend="#=wall"/></template>'
    )
    raft = game.spawn("raft", x=500)
    assert ray(game, 508, -10, 90) == 10
    game.destroy(raft)
    assert ray(game, 508, -10, 90) == 1000


def test_tiles_are_solid_to_first_values_and_start_rules(tiled):
    rule = f'<on event="start">{note("ray(8, -10, 90, 99)")}</on>'
    game = tiled("#", f'<entity name="b" y="{{ray(8, -10, 90, 99)}}">{rule}</entity>', LOG)
    assert [game["b"].y, *game.vars.log] == [10, 10]


def test_a_query_over_a_vast_layer_is_refused(tiled):
    game = tiled("#", entity='scale="10000"')
    assert ray(game, 8, -10, 90) == 10
    with pytest.raises(engine.GameError, match="a square of 25,000 pixels"):
        game.functions.within(0, 0, 1e6)


WALLED = "....#.... " * 5 + "......... " * 3


def test_tiles_block_sight_and_light_until_they_go(tiled):
    scene = """<entity name="eye" x="24" y="24"><vision range="300"/><light radius="300"/></entity>
      <entity name="prey" x="120" y="24" z="-1"><shape box="20 20" fill="white"/></entity>"""
    game = tiled(WALLED, scene, root='size="144 128"', settings='ambient="black"')
    game.step()
    assert not game.eval("can_see(eye, prey) or light_at(120, 24)")
    assert pixels(game)[24, 120, 0] < 5
    game.actions.set_tile(tile="none", column=4, row=0, rows=3)
    game.step()
    assert game.eval("can_see(eye, prey) and light_at(120, 24) gt 0")
    assert pixels(game)[24, 120, 0] > 50


def test_tiles_shade_the_ground_from_a_sun(tiled):
    scene = '<entity angle="90"><sun depth="4"/></entity><entity z="-1"><shape box="400 400" fill="white"/></entity>'
    game = tiled("##..", scene, root='size="64 64"', settings='ambient="black"')
    assert (pixels(game)[40, [16, 56], 0] > 50).tolist() == [False, True]
    game["map"].visible = False
    assert pixels(game)[40, 16, 0] > 50


def test_a_navigator_goes_round_tiles_and_then_through_a_new_gap(tiled):
    scene = """<entity name="goal" x="120" y="24"/>
      <entity name="b" x="24" y="24"><collider circle="5"/><navigator chase="goal" speed="100"/></entity>"""
    game, lowest = tiled(WALLED, scene), 0
    around = game.eval("path_length(24, 24, 120, 24)")
    assert around > 110
    game.actions.set_tile(tile="none", column=4, row=1)
    for _ in range(70):
        game.step()
        lowest = max(lowest, abs(game["b"].y - 24))
    assert lowest < 3
    assert game["b"].x > 110


def test_terrain_is_made_only_near_what_needs_it(tiled):
    ball = '<entity name="b" x="8008" y="8008"><collider circle="4"/><body/></entity>'
    game = tiled("", ball, tiles='size="1000 1000"', settings=DOWN)
    cave = np.random.default_rng(0).random((1000, 1000)) < 0.4
    cave[500:503, 500], cave[503, 499:502] = False, True
    game.tile_grid(game["map"])[:] = cave
    game.step(60)
    assert game["b"].y == pytest.approx(503 * 16 - 4, abs=0.5)
    assert len(game.resource(TerrainMap).cells) < 10


def test_a_far_roof_in_a_vast_layer_keeps_the_sun_out(tiled):
    scene = """<entity angle="90"><sun softness="0"/></entity>
      <entity x="8000" y="15000" z="-1"><camera/><shape box="400 400" fill="white"/></entity>"""
    game = tiled(
        "", scene, tiles='size="1000 1000"', root='size="64 64"', settings='ambient="black"'
    )
    grid = game.tile_grid(game["map"])
    grid[750, :500] = "wall"
    game.step()
    assert game.eval("[light_at(7980, 15000), light_at(8020, 15000)]") == [0, 1]
    assert pixels(game)[32, [10, 54], 0].tolist() == [0, 255]
    grid[:920] = "wall"
    game.step()
    assert pixels(game)[32, [10, 54], 0].tolist() == [0, 0]
    assert game.eval("light_at(8020, 15000)") == 0
    assert (
        min(row for _, row in game.resource(TerrainMap).cells) > 100
    )  # none from deep in the rock


def test_a_path_through_a_large_layer_is_found_a_little_in_each_tick(tiled):
    scene = """<entity name="goal" x="2600" y="1000"/>
      <entity name="a" x="100" y="1000"><collider circle="5"/><navigator chase="goal"/></entity>"""
    game = tiled("", scene, tiles='size="1000 200"')
    grid = game.tile_grid(game["map"])
    grid[50] = grid[75] = grid[55:70, 150] = grid[:, 170] = grid[:, 0] = "wall"
    counts, snapshots, hashes = [], [], []
    while game["a"].x == 100:
        counts.append(len(game.resource(TerrainMap).cells))
        snapshots.append(game.snapshot())
        game.step()
        hashes.append(game.state_hash())
    assert len(counts) > 5 and np.diff(counts).max() < 50
    for at in range(0, len(snapshots), 3):
        game.restore(snapshots[at])
        game.step(len(hashes) - at)
        assert game.state_hash() == hashes[-1]
