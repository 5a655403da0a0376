"""Enough sliding movers to be moved together, in place of being swept one by one."""

import math
import random

import numpy as np
import pytest
from helpers import LOG, note

from engine.features.physics.crowd_members import FEWEST_MEMBERS

CIRCLE, BOX, TRIANGLE = 'circle="7"', 'box="14 14"', 'points="-6,-6 7,0 -6,6"'
FOLLOW = '<mover/><follow target="hero" speed="{speed}"/>'
TOPDOWN = """<topdown speed="{speed}"/><on event="tick">
  <set name="self.topdown.move_x" to="cos(direction(self, hero))"/>
  <set name="self.topdown.move_y" to="sin(direction(self, hero))"/></on>"""
NAVIGATOR = '<mover/><navigator chase="hero" speed="{speed}"/>'
# Far from everything, and enough of them to make any other mover one of a crowd.
EXTRAS = f"""<repeat count="{FEWEST_MEMBERS}" as="i">
  <entity x="{{i * 50}}" y="-5000"><collider circle="5"/><mover/></entity></repeat>"""


def foe(outline=CIRCLE, driver=FOLLOW, speed=120, more=""):
    return f"""<template name="foe"><collider {outline}/>{driver.replace("{speed}", str(speed))}
    {more}</template>"""


def block(count, x=0, y=0, across=10, apart=21):
    return f"""<repeat count="{count}" as="i"><entity extends="foe"
    x="{{{x} + i % {across} * {apart} + random(0, 1)}}"
    y="{{{y} + i // {across} * {apart} + random(0, 1)}}"/></repeat>"""


def hero(x, y, parts="", more=""):
    return f'<entity name="hero" x="{x}" y="{y}" {more}>{parts}</entity>'


def wall(x, y, box, kind="collider", more=""):
    return f'<entity x="{x}" y="{y}" {more}><{kind} box="{box}"/></entity>'


def places(game):
    return np.array([complex(each.world_x, each.world_y) for each in game.all("foe")])


def nearest(points):
    return (abs(points[:, None] - points) + np.eye(len(points)) * 1e9).min(axis=1)


@pytest.mark.parametrize("outline", [CIRCLE, BOX])
@pytest.mark.parametrize("driver", [FOLLOW, TOPDOWN], ids=["follow", "topdown"])
def test_a_horde_packs_without_overlap_and_comes_to_rest(load, outline, driver):
    solid = '<collider circle="10"/><topdown/>'
    game = load(hero(95, -40, solid) + block(100), foe(outline, driver))
    game.step(240)
    before = places(game)
    assert nearest(before).min() > 14 - 1e-4
    assert np.median(abs(before - complex(95, -40))) < 110
    assert game.eval("[hero.x, hero.y]") == [95, -40]  # they never push him
    path = 0
    for _ in range(20):
        game.step()
        path, before = path + abs(places(game) - before), places(game)
    assert np.median(path) < 0.05


def test_a_horde_in_a_dead_end_does_not_jitter(load):
    funnel = '<entity><terrain points="-300,-400 0,-100 300,-400 300,0 -300,0"/></entity>'
    game = load(hero(0, 50) + funnel + block(100, -95, -480), foe())
    game.step(420)
    before = places(game)
    for _ in range(10):
        game.step()
        assert abs(places(game) - before).max() < 0.05
    assert nearest(before).min() > 13
    assert before.imag.max() == pytest.approx(-100 - 7 * math.sqrt(2), abs=0.01)


@pytest.mark.parametrize("seed", range(12))
def test_no_pressure_takes_anyone_through_a_thin_wall(load, seed):
    """A room of five walls, with the hero running round outside it and more foes dropped in."""
    chance = random.Random(seed)
    kind, turn = ("collider", "terrain")[seed % 2], chance.choice([0, 18, 40])
    normals = [np.exp(1j * math.radians(turn + 72 * i)) for i in range(5)]
    room = "".join(
        wall(n.real * 90, n.imag * 90, "0.5 140", kind, f'angle="{np.angle(n, deg=True)}"')
        for n in normals
    )
    outline = [CIRCLE, BOX, TRIANGLE, 'circle="{random(2, 9)}"', 'box="18 6"', CIRCLE][seed // 2]
    driver = chance.choice([FOLLOW, FOLLOW, TOPDOWN])
    face = '<face target="hero"/>' * (seed % 3 == 0)
    rules = """<on event="timer" every="0.5"><let name="a" to="random(0, 360)"/>
      <set name="self.x" to="cos(a) * 130"/><set name="self.y" to="sin(a) * 130"/>
      <repeat count="5"><spawn extends="foe" x="0" y="0"/></repeat></on>"""
    piston = wall(-150, 0, "10 40", more='vx="150"') * (seed % 4 < 2)
    scene = hero(130, 0, rules) + room + piston + block(36, -50, -50, 6, 20)
    game = load(scene, foe(outline, driver, chance.choice([60, 200, 400]), face), seed=seed)
    for _ in range(120):
        game.step()
        assert (places(game)[:, None] / normals).real.max() < 90


@pytest.mark.parametrize("driver", [FOLLOW, NAVIGATOR], ids=["follow", "navigator"])
def test_a_horde_does_not_lock_in_a_door(load, driver):
    jambs = wall(0, -312, "10 600", "terrain") + wall(0, 312, "10 600", "terrain")
    game = load(hero(120, 0) + jambs + block(30, -120, -50, 5), foe(driver=driver, speed=150))
    for _ in range(40):
        game.step(30)
        if places(game).real.min() > 0:
            break
    assert places(game).real.min() > 0


@pytest.mark.parametrize("outline", [CIRCLE, BOX])
@pytest.mark.parametrize("speed", [0, 120])
def test_those_spawned_at_one_point_spread_out(load, outline, speed):
    heap = '<repeat count="60"><entity extends="foe"/></repeat>'
    game = load(hero(0, 0) + heap, foe(outline, speed=speed))
    game.step(180)
    assert nearest(places(game)).min() > 13.5


@pytest.mark.parametrize("outline", ['circle="5"', 'box="10 10"'])
@pytest.mark.parametrize("kind", ["collider", "terrain"])
def test_a_member_slides_over_seams_as_a_lone_mover_does(load, outline, kind):
    floor = "".join(wall(x, 10, "20 20", kind, f'name="f{x}"') for x in range(0, 400, 20))
    scene = f"""{floor}{wall(300, -20, "2 40", kind, 'name="end"')}
    <entity name="m" y="-9" vx="120"><collider {outline}/><mover/>
    <on event="tick"><add name="self.vy" by="60"/></on>
    <on event="collide">{note("[other.name, event.nx, event.ny]")}</on></entity>"""
    lone, member = load(scene, LOG), load(scene + EXTRAS, LOG)
    for _ in range(160):
        lone.step(), member.step()
        motion = "[m.x, m.y, m.vx, m.vy]"
        assert member.eval(motion) == pytest.approx(lone.eval(motion), abs=1e-5)
    assert member.eval("game.log")[-1] == ["end", -1, 0]
    assert [hit[0] for hit in member.eval("game.log")] == [hit[0] for hit in lone.eval("game.log")]


def test_a_near_miss_of_a_corner_is_no_hit(load):
    rules = f'<on event="collide">{note("1")}</on>'
    mover = f'<entity name="m" vx="140"><collider box="10 10"/><mover/>{rules}</entity>'
    game = load(mover + wall(50, 15.01, "20 20") + EXTRAS, LOG)
    game.step(60)
    assert game.eval("[m.x, m.y, m.vx, game.log]") == [pytest.approx(140), 0, 140, []]


def test_a_file_of_movers_keeps_its_speed(load):
    game = load(
        block(30, across=30, apart=15), foe(driver="<mover/>").replace(">", ' vx="180">', 1)
    )
    game.step(60)
    assert {each.vx for each in game.all("foe")} == {180}


@pytest.mark.parametrize("driver", ["", "<mover/>", "<topdown/>", '<body mass="5"/>'])
def test_each_foe_that_reaches_the_hero_collides_once_and_separates(load, driver):
    rules = f"""<on event="collide" with="foe">{note("1")}</on>
    <on event="separate" with="foe">{note("0")}</on>"""
    ring = """<repeat count="16" as="i">
    <entity extends="foe" x="{cos(i * 22.5) * 90}" y="{sin(i * 22.5) * 90}"/></repeat>"""
    game = load(hero(0, 0, f'<collider circle="40"/>{driver}{rules}') + ring, foe() + LOG)
    game.step(60)
    assert game.eval("game.log") == [1] * 16
    assert abs(places(game)) == pytest.approx(47)
    game["hero"].x = 1000
    game.step()
    assert game.eval("game.log") == [1] * 16 + [0] * 16


def test_a_wall_between_them_keeps_the_hero_from_harm(load):
    parts = f"""<collider circle="7"/><mover/><on event="collide" with="foe">{note("1")}</on>
    <on event="tick"><set name="self.vx" to="-200"/></on>"""
    game = load(hero(20, 0, parts) + wall(0, 0, "0.5 900") + block(30, -150, -50, 5), foe() + LOG)
    game.step(120)
    assert places(game).real.max() == pytest.approx(-7.25)
    assert game.eval("game.log") == []


@pytest.mark.parametrize(
    "shot",
    ['<collider circle="1" sensor="true"/>', '<collider circle="1"/><mover response="stop"/>'],
)
@pytest.mark.parametrize("listener", ["shot", "foe"])
def test_a_fast_shot_hits_the_first_foe_in_its_way(load, shot, listener):
    rules = {"shot": "", "foe": ""}
    rules[listener] = f"""<on event="collide" with="{"foe" if listener == "shot" else "shot"}">
    {note("round(self.x + other.x - shot.x)")}</on>"""
    row = '<repeat count="20" as="i"><entity extends="foe" x="{i * 20}"/></repeat>'
    scene = f'<entity name="shot" x="-900" vx="90000">{shot}{rules["shot"]}</entity>{row}'
    game = load(scene + hero(0, 900), foe(speed=10, more=rules["foe"]) + LOG)
    game.step()
    assert game.eval("game.log") == list(range(0, 400 if "sensor" in shot else 1, 20))


def test_a_moving_solid_pushes_a_crowd_aside(load):
    game = load(hero(-40, 100, '<collider circle="20"/>', 'vx="150"') + block(100), foe(speed=30))
    for _ in range(120):
        game.step()
        assert abs(places(game) - complex(game["hero"].x, 100)).min() > 27 - 1e-4


@pytest.mark.parametrize("speed", [60, 200, 600])
@pytest.mark.parametrize("outline", [CIRCLE, BOX])
def test_a_crowd_that_is_crushed_stays_on_its_side_of_the_wall(load, outline, speed):
    piston = wall(-20, 0, "1 999", more=f'vx="{speed}"')
    game = load(piston + wall(60, 0, "1 999") + block(12, across=3), foe(outline, "<mover/>"))
    for _ in range(100):
        game.step()
        assert places(game).real.max() <= 52.5 + 1e-6


def test_a_long_member_does_not_turn_through_a_small_thing(load):
    rules = f'<on event="collide">{note("1")}</on>'
    stick = f'<entity spin="3000"><collider box="160 4"/><mover/>{rules}</entity>'
    game = load(stick + wall(60, 25, "2 2") + EXTRAS, LOG)
    game.step()
    assert game.eval("game.log") == [1]


@pytest.mark.parametrize("kind", ["collider", "terrain"])
def test_a_one_way_floor_blocks_a_crowd_from_above_only(load, kind):
    floor = f'<entity><{kind} box="2000 4" oneway="true"/></entity>'
    game = load(hero(100, -300) + floor + block(20, y=30), foe(speed=200))
    game.step(60)
    assert places(game).imag.max() < -50
    game["hero"].y = 300
    game.step(120)
    assert places(game).imag.max() == pytest.approx(-9)


def test_groups_pass_through_what_they_ignore(load):
    groups = '<group name="ghosts" ignores="ghosts fences"/><group name="fences"/>'
    fence = '<entity x="300"><collider box="4 900" group="fences"/></entity>'
    scene = hero(600, 0) + fence + wall(400, 0, "4 900") + block(20)
    game = load(scene, foe(f'{CIRCLE} group="ghosts"', speed=200) + groups)
    game.step(300)
    assert places(game).real == pytest.approx(391)
    assert nearest(places(game)).max() < 5


def test_a_crowd_in_a_turned_and_scaled_parent_carries_its_sensors(load):
    feeler = f"""<entity><collider circle="8" sensor="true"/>
    <on event="collide" with="far">{note("1")}</on></entity>"""
    scene = hero(900, 0) + wall(200, 0, "2 2000") + wall(210, 0, "2 2000", more='name="far"')
    scene += f'<entity angle="90" scale="2">{block(20)}</entity>'
    game = load(scene, foe(more=feeler) + LOG)
    game.step(180)
    assert places(game).real.max() == pytest.approx(185)
    assert nearest(places(game)).min() > 22
    assert game.eval("game.log") == []


def test_a_crowd_carried_into_a_wall_gains_no_speed_of_its_own(load):
    scene = wall(100, 0, "2 900") + f'<entity vx="60">{block(20, across=2)}</entity>'
    game = load(scene, foe(driver="<mover/>"))
    game.step(120)
    assert places(game).real.max() == pytest.approx(92)
    assert {(each.vx, each.vy) for each in game.all("foe")} == {(0, 0)}


def test_a_body_is_stopped_by_a_crowd_that_was_far_from_it(load):
    ball = '<entity name="ball" x="-400" y="90" vx="300"><collider box="40 40"/><body rotate="false"/></entity>'
    game = load(hero(0, 900) + ball + block(20, across=2), foe(speed=0))
    game.step(120)
    assert game.eval("[ball.x, ball.vx]") == pytest.approx([-27, 0], abs=1.5)


@pytest.mark.parametrize("parts", ["<topdown/>", "<body/>"])
def test_a_restored_crowd_goes_on_exactly(load, parts):
    rules = """<var name="hurt" value="0"/><on event="collide"><add name="self.hurt" by="1"/></on>
    <on event="timer" every="0.1"><spawn extends="foe" x="0" y="0"/>
    <destroy target="{nearest('foe')}"/></on>"""
    scene = hero(215, 90, f'<collider circle="9"/>{parts}{rules}') + block(60)
    game = load(scene + wall(220, 40, "6 70", "terrain", 'angle="20"'), foe())
    game.step(40)
    snapshot = game.snapshot()
    game.step(40)
    expected = game.state_hash()
    game.restore(snapshot)
    game.step(40)
    assert game.state_hash() == expected
    assert game["hero"].hurt > 0
