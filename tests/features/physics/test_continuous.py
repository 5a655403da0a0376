"""Nothing passes through anything, at any speed."""

import math
import random

import pytest
from helpers import LOG, note

DRIVERS = ['<mover response="bounce"/>', "<body/>"]
OUTLINES = ['circle="4"', 'box="8 8"']
RUBBER = '<material name="rubber" restitution="1" friction="0"/>'
COUNT = f'<on event="collide">{note("1")}</on>'


def shot(driver, outline, attributes, name="s", rules=COUNT):
    return f'<entity name="{name}" {attributes}><collider {outline} material="rubber"/>{driver}{rules}</entity>'


@pytest.mark.parametrize("driver", DRIVERS)
@pytest.mark.parametrize("outline", OUTLINES)
@pytest.mark.parametrize("speed", [700, 3000, 100_000])
@pytest.mark.parametrize("wall", ['<collider box="1 400"/>', '<terrain box="1 400"/>'])
def test_a_thin_wall_bounces_it_once_with_no_cap_on_speed(load, driver, outline, speed, wall):
    game = load(
        f'<entity x="203">{wall}</entity>' + shot(driver, outline, f'vx="{speed}"'), LOG + RUBBER
    )
    for _ in range(30):
        game.step()
        assert game["s"].x < 202.5
    assert game["s"].vx == pytest.approx(-speed, rel=0.01)
    assert game.eval("game.log") == [1]


@pytest.mark.parametrize("driver", DRIVERS)
@pytest.mark.parametrize("outline", OUTLINES)
@pytest.mark.parametrize("speed", [0, 100_000])
def test_a_fast_thin_paddle_never_passes_it(load, driver, outline, speed):
    paddle = '<entity name="p" x="300" vx="-20000"><collider box="1 400"/></entity>'
    game = load(paddle + shot(driver, outline, f'vx="{speed}"'), LOG + RUBBER)
    for _ in range(20):
        game.step()
        assert game["s"].x < game["p"].x - 4


@pytest.mark.parametrize("drivers", [(a, b) for a in DRIVERS for b in DRIVERS])
@pytest.mark.parametrize("outline", OUTLINES)
@pytest.mark.parametrize("speeds", [(100_000, -100_000), (5000, 0), (1000, -900)])
def test_two_fast_things_never_swap_sides(load, drivers, outline, speeds):
    first = shot(drivers[0], outline, f'vx="{speeds[0]}"')
    game = load(
        first + shot(drivers[1], outline, f'x="333" vx="{speeds[1]}"', "t", ""), LOG + RUBBER
    )
    for _ in range(30):
        game.step()
        assert game["s"].x < game["t"].x
    assert game.eval("game.log") == [1]


@pytest.mark.parametrize("driver", [*DRIVERS, ""])
def test_a_thin_sensor_fires(load, driver):
    sensor = f'<entity x="203"><collider box="1 400" sensor="true"/>{COUNT}</entity>'
    game = load(sensor + shot(driver, 'circle="1"', 'vx="100000"', rules=""), LOG + RUBBER)
    game.step(3)
    assert game.eval("game.log") == [1]


def test_a_fast_sensor_reports_thin_terrain_and_one_inside_terrain_does_too(load):
    sensor = '<entity {}><collider circle="1" sensor="true"/>' + COUNT + "</entity>"
    game = load(
        '<entity x="203"><terrain box="1 400"/></entity><entity y="900"><terrain box="600 600"/></entity>'
        + sensor.format('vx="100000"')
        + sensor.format('y="900"'),
        LOG,
    )
    game.step(5)
    assert game.eval("game.log") == [1, 1]


@pytest.mark.parametrize("seed", range(10))
def test_ten_thousand_random_shots_stay_in_their_rooms(load, seed):
    """Each seed fires 1,000, from inside a turned room whose walls are 1 px thick."""
    chance = random.Random(seed)
    kind = "terrain" if seed % 2 else "collider"
    ring = "M-101-101H101V101H-101Z M-100-100H100V100H-100Z"
    forms = [*OUTLINES, 'circle="0.5"', 'box="20 2"', 'points="-6,-6 6,-6 6,6 0,0 -6,6"']
    templates = "".join(
        f'<template name="t{i}{j}" tags="shot"><collider {form} group="shots" material="rubber"/>{driver}</template>'
        for i, form in enumerate(forms)
        for j, driver in enumerate([*DRIVERS, '<mover response="slide"/>', "<body/>"])
    )
    turn = chance.uniform(0, 90)
    game = load(
        f'<entity angle="{turn}"><{kind} path="{ring}"/></entity>',
        f'{RUBBER}{templates}<group name="shots" ignores="shots"/>',
        settings='gravity="0 900"',
    )
    cos, sin = math.cos(math.radians(turn)), math.sin(math.radians(turn))
    for _ in range(40):
        shots = []
        for _ in range(25):
            speed, heading = 10 ** chance.uniform(2.5, 5), chance.uniform(0, math.tau)
            shots.append(
                game.spawn(
                    f"t{chance.randrange(5)}{chance.randrange(4)}",
                    x=chance.uniform(-55, 55),
                    y=chance.uniform(-55, 55),
                    vx=speed * math.cos(heading),
                    vy=speed * math.sin(heading),
                    angle=chance.uniform(0, 360),
                    spin=chance.uniform(-720, 720),
                )
            )
        for _ in range(4):
            game.step()
            for s in shots:
                assert max(abs(s.x * cos + s.y * sin), abs(s.y * cos - s.x * sin)) < 103, s
        for fired in shots:
            game.destroy(fired)


@pytest.mark.parametrize("floor", ['<collider box="900 1"/>', '<terrain box="900 1"/>'])
def test_a_body_whose_speed_a_rule_sets_slides_and_does_not_sink(load, floor):
    drive = '<on event="tick"><set name="self.vx" to="300"/><set name="self.vy" to="300"/></on>'
    game = load(
        f'<entity y="10.5">{floor}</entity><entity name="b" x="-300"><collider box="20 20"/><body rotate="false"/>{drive}</entity>'
    )
    game.step(60)
    assert game.eval("[b.x, b.y]") == pytest.approx([0, 0], abs=0.3)


@pytest.mark.parametrize("kind", ["collider", "terrain"])
def test_a_deep_pile_and_a_heavy_block_press_nothing_through_a_thin_floor(load, kind):
    game = load(
        f"""<entity><{kind} path="M-21-1200V1H21V-1200H20V0H-20V-1200Z"/></entity>
        <repeat count="300" as="i"><entity tags="ball" x="{{i % 3 * 12 - 12 + random()}}" y="{{-6 - i // 3 * 10.5}}">
        <collider circle="5"/><body/></entity></repeat>
        <entity x="300" y="0.5"><{kind} box="200 1"/></entity>
        <entity tags="ball" x="300" y="-5"><collider box="10 10"/><body/></entity>
        <entity tags="ball" x="300" y="-400"><collider box="60 60"/><body mass="100"/></entity>""",
        settings='gravity="0 900"',
    )
    for _ in range(30):
        game.step(10)
        assert all(ball.y < 0 and (abs(ball.x) < 20 or ball.x > 200) for ball in game.all("ball"))


@pytest.mark.parametrize("driver", [*DRIVERS, "<platformer/>"])
@pytest.mark.parametrize("kind", ["collider", "terrain"])
def test_what_is_placed_deep_inside_a_solid_comes_out(load, driver, kind):
    game = load(
        f"""<entity><{kind} points="-900,0 900,0 900,600 0,500 -900,600"/></entity>
        <entity name="b" y="70"><collider circle="6"/>{driver}</entity>""",
        settings='gravity="0 900"',
    )
    game.step(20)
    assert game.eval("[b.x, b.y]") == pytest.approx([0, -6], abs=0.3)


@pytest.mark.parametrize("driver", [*DRIVERS, "<platformer/>"])
def test_what_is_filled_over_ends_up_on_top(load, driver):
    game = load(
        f"""<entity y="100"><terrain box="900 200"/></entity>
        <entity name="b" y="-6"><collider box="12 12"/>{driver}</entity>
        <on event="timer" after="1"><fill x="0" y="-20" box="300 60"/></on>""",
        settings='gravity="0 900"',
    )
    game.step(90)
    assert game.eval("[b.x, b.y]") == pytest.approx([0, -56], abs=0.3)


@pytest.mark.parametrize("angle", range(0, 360, 15))
@pytest.mark.parametrize("kind", ["collider", "terrain"])
def test_one_way_things_block_from_the_front_and_never_from_behind(load, angle, kind):
    ux, uy = math.sin(math.radians(angle)), -math.cos(math.radians(angle))
    cases = [
        (d, o, s, side) for d in DRIVERS for o in OUTLINES for s in (200, 9000) for side in (1, -1)
    ]
    shots = "".join(
        f"""<entity tags="s" x="{ux * 40 * side}" y="{uy * 40 * side}" vx="{-ux * speed * side}"
        vy="{-uy * speed * side}"><collider {outline} group="g"/>{driver}</entity>"""
        for driver, outline, speed, side in cases
    )
    platform = f'<entity angle="{angle}"><{kind} box="400 10" oneway="true"/></entity>'
    game = load(platform + shots, '<group name="g" ignores="g"/>')
    game.step(30)
    for (*_, speed, side), thing in zip(cases, game.all("s"), strict=True):
        height = thing.x * ux + thing.y * uy
        assert height > 8.5 if side == 1 else height == pytest.approx(speed / 2 - 40), (
            _,
            speed,
            side,
            height,
        )


@pytest.mark.parametrize("driver", ["<body/>", "<platformer/>", "<mover/>"])
def test_a_moving_one_way_floor_carries_until_dropped_through(load, driver):
    game = load(
        f"""<entity name="p" y="10" vy="-60"><collider box="99 8" oneway="true"/></entity>
        <entity name="b"><collider box="10 10"/>{driver}<on event="timer" after="1.01"><drop/></on></entity>""",
        settings='gravity="0 900"',
    )
    game.step(60)
    assert game["b"].y == pytest.approx(game["p"].y - 9, abs=0.3)
    game.step(40)
    assert game["b"].y > game["p"].y + 20


@pytest.mark.parametrize("driver", DRIVERS)
@pytest.mark.parametrize("outline", OUTLINES)
@pytest.mark.parametrize("spin", [900, 4000])
@pytest.mark.parametrize("degrees", [4, 22, 37])
def test_a_fast_thin_flipper_hits_what_lies_in_its_arc(load, driver, outline, spin, degrees):
    flipper = f"""<entity name="f" spin="{spin}"><collider points="0,-1 200,-1 200,1 0,1"/>
    <on event="tick" if="self.angle ge 60"><set name="self.spin" to="0"/></on></entity>"""
    x, y = 150 * math.cos(math.radians(degrees)), 150 * math.sin(math.radians(degrees))
    game = load(flipper + shot(driver, outline, f'x="{x}" y="{y}"'), LOG + RUBBER)
    for _ in range(8):
        game.step()
        assert game.eval("atan2(s.y, s.x) gt f.angle or hypot(s.x, s.y) gt 200")
    assert game.eval("game.log")
    assert "mover" in driver or game.eval("hypot(s.vx, s.vy)") > math.radians(spin) * 100


LOPSIDED = 'points="-6,-16 30,-16 30,16 -6,16"'
CHANGES = {
    "flip": ("", LOPSIDED, '<set name="self.flip_x" to="true"/>'),
    "half turn": ("", LOPSIDED, '<set name="self.angle" to="180"/>'),
    "scale": ("", 'points="-6,-2 1,-2 1,2 -6,2"', '<set name="self.scale" to="7"/>'),
    "outline": ("", LOPSIDED, '<set name="self.collider.points" to="\'-60,-9 -30,-9 -30,9\'"/>'),
    "parent's flip": ('x="40"', 'box="12 12"', '<set name="parent.flip_x" to="true"/>'),
    "parent's scale": ('x="-9"', 'box="12 12"', '<set name="parent.scale" to="5"/>'),
}


@pytest.mark.parametrize("driver", ["<mover/>", "<body/>", "<platformer/>"])
@pytest.mark.parametrize("kind", ["collider", "terrain"])
@pytest.mark.parametrize("thickness", [1, 80])
@pytest.mark.parametrize("change", CHANGES)
def test_a_change_of_form_beside_a_wall_stays_on_this_side(load, driver, kind, thickness, change):
    place, outline, action = CHANGES[change]
    game = load(
        f"""<entity x="{-thickness / 2}"><{kind} box="{thickness} 900"/></entity>
        <entity x="{15 if "scale" in change else 6}"><entity name="it" {place}><collider {outline}/>{driver}
        <on event="timer" after="0.05">{action}</on></entity></entity>"""
    )
    game.step(8)
    x, y = game.eval("[it.world_x, it.world_y]")
    assert game.eval(f"within(-1, {y}, 0.5) == within(-1, 400, 0.5)")  # only the wall is there
    assert game.eval(f"ray(900, {y}, 180, 2000)") < 899.9
    assert x > 0


@pytest.mark.parametrize("driver", ["<mover/>", "<body/>", "<topdown/>"])
@pytest.mark.parametrize("kind", ["collider", "terrain"])
@pytest.mark.parametrize("outline", ['box="10 10"', 'points="-3,-5 6,0 -3,5"'])
def test_what_grows_too_large_for_a_corridor_stays_in_it(load, driver, kind, outline):
    walls = "".join(f'<entity x="{x}"><{kind} box="1 900"/></entity>' for x in (-12, 12))
    rules = """<on event="timer" after="0.05"><set name="self.scale" to="9"/></on>
    <on event="tick"><set name="self.vx" to="300"/></on>"""
    game = load(f'{walls}<entity name="it"><collider {outline}/>{driver}{rules}</entity>')
    for _ in range(20):
        game.step()
        assert abs(game["it"].x) < 12


@pytest.mark.parametrize("driver", ["<body/>", "<platformer/>"])
@pytest.mark.parametrize("floor", ['terrain box="99 1"', 'collider box="99 1" oneway="true"'])
def test_what_grows_on_a_thin_floor_stands_on_it(load, driver, floor):
    game = load(
        f"""<entity y="0.5"><{floor}/></entity>
        <entity name="it" y="-5"><collider points="-5,-2 5,-2 5,5 -5,5"/>{driver}</entity>""",
        settings='gravity="0 900"',
    )
    game.step(10)
    game["it"].scale = 6
    game.step(20)
    assert game.eval("[it.x, it.y]") == pytest.approx([0, -30], abs=0.3)


def test_a_teleport_with_a_flip_is_still_a_teleport(load):
    game = load(
        f'<entity><terrain box="8 900"/></entity><entity name="it" x="50"><collider {LOPSIDED}/><mover/></entity>'
    )
    game.step()
    game["it"].x, game["it"].flip_x = -50, True
    game.step()
    assert game["it"].x == -50


@pytest.mark.parametrize("outline", OUTLINES)
@pytest.mark.parametrize("speed", [700, 3000, 11_000])
def test_a_fast_body_loses_no_time_at_a_bounce(load, outline, speed):
    walls = "".join(f'<entity x="{x}"><collider box="1 90000"/></entity>' for x in (-104.5, 104.5))
    driver = '<body rotate="false"/>'
    game = load(walls + shot(driver, outline, f'vx="{speed}" vy="600"'), LOG + RUBBER)
    game.step(31)
    bounces, along = divmod(speed * game.time + 100, 200)
    assert game["s"].x == pytest.approx((along - 100) * (-1) ** bounces, abs=0.1 * bounces + 0.1)
    assert game["s"].y == pytest.approx(310)
    assert len(game.eval("game.log")) == bounces


def test_a_perfect_bounce_at_speed_keeps_its_height(load):
    floor = '<entity y="14"><collider box="99 20"/></entity>'
    game = load(
        floor + shot("<body/>", 'circle="4"', 'y="-300"', rules=""),
        RUBBER,
        settings='gravity="0 900"',
    )
    game.step(500)
    heights = []
    for _ in range(100):
        game.step()
        heights.append(-game["s"].y)
    assert max(heights) == pytest.approx(300, abs=2)


@pytest.mark.parametrize("driver", ["<mover/>", "<body/>", "<topdown/>"])
@pytest.mark.parametrize("seconds", [0.01, 0.5])
def test_a_solid_that_is_scaled_pushes_things_but_not_through_a_wall(load, driver, seconds):
    scaling = '<on event="start"><tween name="self.scale" to="{}" seconds="{}"/></on>'
    game = load(
        f"""<entity><collider path="M-101-101H101V101H-101Z M-100-100H100V100H-100Z"/>{scaling.format(0.3, seconds)}</entity>
        <entity name="inside" x="80"><collider circle="4"/>{driver}</entity>
        <entity y="900"><collider circle="10"/>{scaling.format(9, seconds)}</entity>
        <entity name="beside" x="30" y="900"><collider circle="4"/>{driver}</entity>
        <entity x="50" y="900"><collider box="1 900"/></entity>"""
    )
    game.step(45)
    assert game["inside"].x == pytest.approx(26, abs=0.6)
    assert 40 < game["beside"].x < 50


def test_a_flip_in_the_first_tick_stays_on_this_side_too(load):
    game = load(
        f"""<entity x="-4"><terrain box="8 900"/></entity><entity name="it" x="6"><collider {LOPSIDED}/><mover/>
        <on event="tick"><set name="self.flip_x" to="true"/></on></entity>"""
    )
    game.step(2)
    assert game["it"].x == pytest.approx(30)
