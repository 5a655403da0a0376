import math
import random

import pytest
from helpers import LOG, note
from PIL import Image

from engine.features.physics.world import PhysicsWorld

HITS = f'<on event="collide">{note("[other.name, event.nx, event.ny]")}</on>'
OUTLINES = ['circle="5"', 'box="10 10"']


def mover(attributes, response="bounce", outline='circle="5"', rules="", name="m"):
    return f"""<entity name="{name}" {attributes}><collider {outline}/>
    <mover response="{response}"/>{rules}</entity>"""


def wall(x, y, box, more=""):
    return f'<entity x="{x}" y="{y}" {more}><collider box="{box}"/></entity>'


def room(width, height):
    """Walls 1 px thick, whose inner faces are at 0 and at the width and height."""
    floors = [wall(width / 2, y, f"{width + 2} 1") for y in (-0.5, height + 0.5)]
    return "".join(floors + [wall(x, height / 2, f"1 {height + 2}") for x in (-0.5, width + 0.5)])


def folded(position, low, high):
    """Where endless mirroring puts a straight flight."""
    phase = (position - low) % (2 * (high - low))
    return low + min(phase, 2 * (high - low) - phase)


@pytest.mark.parametrize("outline", OUTLINES)
@pytest.mark.parametrize("degrees", [1, 5, 45])
@pytest.mark.parametrize("speed", [900, 100_000])
def test_a_thousand_bounces_keep_mirror_angles_and_speed(load, outline, degrees, speed):
    vx, vy = speed * math.cos(math.radians(degrees)), speed * math.sin(math.radians(degrees))
    counter = '<on event="collide"><add name="game.hits" by="1"/></on>'
    ball = mover(f'x="20" y="13" vx="{vx}" vy="{vy}"', outline=outline, rules=counter)
    game = load(room(40, 33) + ball, '<var name="hits" value="0"/>')
    while game.eval("game.hits") < 1000:
        game.step(10)
    m, x, y = game["m"], 20 + vx * game.time, 13 + vy * game.time
    assert (abs(m.vx), abs(m.vy)) == pytest.approx((vx, vy), rel=1e-9)
    assert (m.x, m.y) == pytest.approx((folded(x, 5, 35), folded(y, 5, 28)), abs=1e-4)
    assert game.eval("game.hits") == pytest.approx((x - 5) // 30 + (y - 5) // 23, abs=1)


@pytest.mark.parametrize("outline", OUTLINES)
@pytest.mark.parametrize("speed", [60, 1000])
def test_an_exact_corner_sends_it_straight_back(load, outline, speed):
    game = load(
        room(500, 500) + mover(f'x="485" y="485" vx="{speed}" vy="{speed}"', outline=outline)
    )
    game.step(20)
    m = game["m"]
    assert (m.vx, m.vy) == (-speed, -speed)
    assert m.x == m.y == pytest.approx(495 - (speed / 3 - 10))


@pytest.mark.parametrize("outline", OUTLINES)
@pytest.mark.parametrize("gap", [0, 2])
@pytest.mark.parametrize("vx", [0, 120])
def test_two_bricks_hit_at_once_reflect_it_once(load, outline, gap, vx):
    bricks = wall(-20 - gap / 2, -10, "40 20", 'name="a"') + wall(
        20 + gap / 2, -10, "40 20", 'name="b"'
    )
    touch = math.sqrt(25 - (gap / 2) ** 2) if "circle" in outline else 5
    start = f'x="{-vx * 0.11}" y="{touch + 33}" vx="{vx}" vy="-300"'
    game = load(bricks + mover(start, outline=outline, rules=HITS), LOG)
    game.step(12)
    assert game.eval("[m.vx, m.vy]") == pytest.approx([vx, 300])
    assert [hit[0] for hit in game.eval("game.log")] == ["a", "b"]


def test_two_bullets_in_one_tick_split_a_rock_once(load):
    game = load(
        """<entity extends="rock"><on event="destroy">
          <repeat count="2" as="i"><spawn extends="rock" y="{100 + i * 100}"/></repeat></on></entity>
        <entity extends="bullet" x="-30" vx="3000"/><entity extends="bullet" x="31" vx="-3000"/>""",
        """<template name="rock"><collider circle="10"/><body/>
          <on event="collide" with="bullet"><destroy/></on></template>
        <template name="bullet"><collider circle="1"/><mover response="stop"/>
          <on event="collide" with="rock"><destroy/></on></template>""",
    )
    game.step()
    assert [rock.y for rock in game.all("rock")] == [100, 200]
    (survivor,) = game.all("bullet")
    survivor.vx = -600
    game.step(6)
    assert survivor.x == pytest.approx(11 - 60)  # through where the rock was
    assert len(game.resource(PhysicsWorld).bodies.space.shapes) == 3


@pytest.mark.parametrize("outline", [*OUTLINES, 'points="-5,5 5,5 0,-5"'])
def test_sliding_over_seams_never_snags(load, outline):
    floor = "".join(wall(x, 10, "20 20") for x in range(0, 1000, 20))
    push = '<on event="tick"><add name="self.vy" by="400"/></on>'
    game = load(floor + mover('y="-5" vx="300"', "slide", outline, push))
    game.step(180)
    assert game.eval("[m.x, m.y, m.vx, m.vy]") == pytest.approx([900, -5, 300, 0], abs=1e-6)


def test_collide_fires_for_a_new_face_and_separate_when_the_touch_ends(load):
    corner = '<entity name="l"><collider points="-200,0 50,0 50,-50 60,-50 60,9 -200,9"/></entity>'
    rules = f"""{HITS}<on event="separate">{note("tick")}</on>
    <on event="tick"><set name="self.vx" to="100"/><set name="self.vy" to="50"/>
    <if that="tick gt 60"><set name="self.vx" to="-9"/><set name="self.vy" to="-9"/></if></on>"""
    game = load(corner + mover('y="-9"', "slide", rules=rules), LOG)
    game.step(70)
    assert game.eval("game.log") == [["l", 0, -1], ["l", -1, 0], 61]


def test_stop_and_the_contacts_payload(load):
    rules = f'<on event="collide">{note("[event.speed, event.material, self.x, self.vy]")}</on>'
    block = '<entity x="100"><collider box="10 900" material="ice"/></entity>'
    game = load(
        block + mover('vx="700" vy="50"', "stop", rules=rules), f'{LOG}<material name="ice"/>'
    )
    game.step(30)
    assert game.eval("game.log") == [[700, "ice", pytest.approx(90), 0]]


def test_movers_block_each_other_and_never_push(load):
    game = load(mover('vx="50000"', "slide") + mover('x="100"', "slide", name="still"))
    game.step(2)
    assert game.eval("[m.x, still.x, still.vx]") == pytest.approx([90, 100, 0])
    game = load(mover('vx="6000"') + mover('x="110" vx="-6000"', name="n"))
    game.step()
    assert game.eval("[m.x, n.x, m.vx, n.vx]") == pytest.approx([0, 110, -6000, 6000])


def test_a_moving_solid_pushes_a_mover_but_never_through_a_wall(load):
    game = load(wall(-30, 0, "1 99", 'vx="600"') + mover("", "slide") + wall(100, 0, "1 999"))
    game.step(6)
    assert game.eval("[m.x, m.vx]") == pytest.approx([35.5, 0])
    for _ in range(20):
        game.step()
        assert game["m"].x <= 94.5 + 1e-6


def test_a_mover_that_starts_inside_a_solid_is_moved_out(load):
    game = load(wall(0, 0, "100 20") + mover('y="-8"', "slide"))
    game.step()
    assert game["m"].y == pytest.approx(-15)


def test_a_thin_sensor_crossed_within_a_tick_fires_also_after_a_bounce(load):
    sensors = "".join(
        f'<entity name="s{x}" x="{x + 50}"><collider box="1 99" sensor="true"/></entity>'
        for x in (0, 70, 200)
    )
    game = load(
        sensors + wall(200, 0, "1 99", 'name="w"') + mover('x="90" vx="18000"', rules=HITS), LOG
    )
    game.step()
    assert [hit[0] for hit in game.eval("game.log")] == ["s70", "w", "s0"]


def test_teleporting_hits_nothing_on_the_way(load):
    game = load(wall(50, 0, "1 99") + mover("", rules=HITS), LOG)
    game.step()
    game["m"].x = 100
    game.step()
    assert game.eval("[m.x, game.log]") == [100, []]


def test_plain_colliders_report_and_separate_comes_when_the_other_is_destroyed(load):
    rules = f'{HITS}<on event="separate">{note("other.x")}</on>'
    game = load(
        f'<entity><collider box="9 9"/>{rules}</entity>' + wall(20, 0, "9 9", 'name="w" vx="-60"'),
        LOG,
    )
    game.step(15)
    game.destroy(game["w"])
    game.step(2)
    assert game.eval("game.log") == [["w", -1, 0], 5]


def test_a_collider_follows_its_shape_scale_and_parent(load):
    game = load(
        f"""<entity x="100" angle="90">{mover('vx="600"', "stop")}
        <entity name="w" x="100"><shape box="10 10"/><collider/></entity></entity>"""
    )
    game["w"].shape.box = 20, 20
    game["w"].scale = 2
    game.step(20)
    assert game.eval("[m.x, m.y, m.world_x, m.world_y]") == pytest.approx([75, 0, 100, 75])


def test_an_entitys_own_children_do_not_block_it(load):
    game = load(mover('vx="60"', "stop", rules=HITS + wall(3, 0, "9 9")), LOG)
    game.step(10)
    assert game.eval("[m.x, game.log]") == [10, []]


@pytest.mark.parametrize("seed", range(6))
def test_nothing_leaves_a_room_full_of_fast_things(load, seed):
    chance = random.Random(seed)
    forms = [*OUTLINES, 'points="-6,-6 6,-6 6,6 0,0 -6,6"', 'box="14 2"']
    things = [
        mover(
            f'tags="t" x="{30 + i % 5 * 35}" y="{30 + i // 5 * 35}" angle="{chance.choice([0, 31])}" '
            f'vx="{chance.uniform(-3000, 3000)}" vy="{chance.uniform(-3000, 3000)}"',
            chance.choice(["bounce", "bounce", "slide"]),
            chance.choice(forms),
            name=f"m{i}",
        )
        for i in range(10)
    ]
    paddle = wall(100, 150, "60 4", f'spin="{seed * 40}" vy="{-seed * 20}"')
    game = load(room(200, 200) + paddle + "".join(things))
    for _ in range(90):
        game.step()
        assert all(0 < thing.x < 200 and 0 < thing.y < 200 for thing in game.all("t"))


def test_thousands_of_movers_find_their_walls(load):
    game = load(
        """<repeat count="1500" as="i"><entity y="{i * 30}" x="50"><collider box="1 9"/></entity></repeat>
        <repeat count="1500" as="i"><entity tags="t" y="{i * 30}" vx="600">
        <collider circle="2"/><mover/></entity></repeat>"""
    )
    game.step(6)
    assert {round(thing.x, 6) for thing in game.all("t")} == {47.5}


@pytest.mark.parametrize("outline", ['circle="14"', 'box="28 28"'])
def test_sliding_round_a_curve_is_one_touch(load, outline):
    rules = f"""<on event="collide">{note("1")}</on><on event="separate">{note("0")}</on>
    <on event="tick"><set name="self.vx" to="-60"/><set name="self.vy" to="0"/></on>"""
    post = f"<entity><collider {outline}/></entity>"
    game = load(post + mover('x="50" y="18"', "slide", 'circle="14"', rules), LOG)
    game.step(150)
    assert game.eval("game.log") == [1, 0]


@pytest.mark.parametrize(
    "picture", ['sprite image="post.png"', 'drawing file="post.svg" size="20 40"']
)
@pytest.mark.parametrize(("view", "top"), [("flat", 60), ("topdown", 60), ("isometric", 80)])
def test_a_collider_covers_an_anchored_picture_unless_that_stands_up(
    load, write, picture, view, top
):
    Image.new("RGB", (20, 40)).save("post.png")
    write('<svg xmlns="http://www.w3.org/2000/svg" width="20" height="40"/>', "post.svg")
    post = f'<entity y="100"><{picture} anchor="0.5 1"/><collider/></entity>'
    game = load(post, settings=f'view="{view}"')
    game.step()
    assert game.eval("ray(0, 0, 90, 200)") == pytest.approx(top)
