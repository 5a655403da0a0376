"""Many small, fast bodies at once obey the same laws as one."""

import pytest

OUTLINES = ['circle="3"', 'box="6 6"', 'points="0,-6 5,3 -5,3"']
MATERIALS = (
    '<material name="rubber" restitution="1" friction="0"/><material name="ice" friction="0"/>'
)
COUNTED = '<var name="hits" value="0"/><on event="collide"><add name="self.hits" by="1"/></on>'


def bodies(attributes, outline='circle="3"', tag="chip", material="rubber", count=30):
    body = f'<collider {outline} material="{material}"/><body/>{COUNTED}'
    return (
        f'<repeat count="{count}" as="i"><entity tags="{tag}" {attributes}>{body}</entity></repeat>'
    )


@pytest.mark.parametrize("outline", OUTLINES)
@pytest.mark.parametrize("kind", ["collider", "terrain"])
def test_none_leaves_a_room_with_thin_walls(load, kind, outline):
    sides = [(0, 200, "1 401"), (400, 200, "1 401"), (200, 0, "401 1"), (200, 400, "401 1")]
    room = "".join(f'<entity x="{x}" y="{y}"><{kind} box="{b}"/></entity>' for x, y, b in sides)
    speeds = 'vx="{random(-9000, 9000)}" vy="{random(-9000, 9000)}"'
    game = load(room + bodies('x="{20 + i * 12}" y="200" ' + speeds, outline), MATERIALS)
    for _ in range(60):
        game.step()
        assert all(0 < chip.x < 400 and 0 < chip.y < 400 for chip in game.all("chip"))
    assert min(chip.hits for chip in game.all("chip")) > 3


@pytest.mark.parametrize("speed", [600, 3000, 100_000])
def test_each_bounces_once_off_a_wall_at_full_speed(load, speed):
    wall = '<entity x="203" y="300"><collider box="1 800"/></entity>'
    game = load(wall + bodies(f'x="{{-i}}" y="{{i * 20}}" vx="{speed}"'), MATERIALS)
    game.step(30)
    assert {(round(chip.vx), chip.hits) for chip in game.all("chip")} == {(-speed, 1)}


@pytest.mark.parametrize("outline", [*OUTLINES[:2], 'box="4 16"'])
@pytest.mark.parametrize("speed", [-5000, 0, 3000])
def test_pairs_never_swap_sides_even_when_the_leader_stops_at_a_wall(load, outline, speed):
    wall = '<entity x="600" y="450"><collider box="1 1000"/></entity>'
    behind = bodies('y="{i * 30}" x="{i}" vx="3000"')
    ahead = bodies(f'y="{{i * 30}}" x="{{i + 20}}" vx="{speed}"', outline, "leader")
    game = load(wall + behind + ahead, MATERIALS)
    for _ in range(25):
        game.step()
        pairs = zip(game.all("chip"), game.all("leader"), strict=True)
        assert all(chip.x < leader.x < 600 for chip, leader in pairs)


def test_those_that_ignore_each_other_fly_through_each_other(load):
    scene = bodies('y="{i * 30}" vx="3000"') + bodies('y="{i * 30}" x="333" vx="-3000"', tag="foe")
    group = '<group name="ghosts" ignores="ghosts"/>'
    game = load(scene.replace("<collider", '<collider group="ghosts"'), MATERIALS + group)
    game.step(12)
    assert {round(chip.x) for chip in game.all("chip")} == {600}


def test_rubber_balls_come_back_to_their_height(load):
    floor = '<entity x="300" y="500"><collider box="900 10"/></entity>'
    game = load(floor + bodies('x="{i * 20}"'), MATERIALS, settings='gravity="0 2000"')
    game.step(450)
    heights = []
    for _ in range(90):
        game.step()
        heights.append(game.all("chip")[0].y)
    assert abs(min(heights)) < 3


@pytest.mark.parametrize("outline", OUTLINES[:2])
def test_they_slide_over_seams_at_full_speed(load, outline):
    tile = '<entity x="{i * 50}" y="28"><collider box="50 50" material="ice"/></entity>'
    sliders = bodies('x="{i * 20}" y="0.3" vx="1500"', outline, material="ice")
    scene = f'<repeat count="40" as="i">{tile}</repeat>{sliders}'
    game = load(scene, MATERIALS, settings='gravity="0 900"')
    game.step(40)
    assert [chip.x for chip in game.all("chip")] == pytest.approx(
        [1000 + i * 20 for i in range(30)], abs=2
    )


def test_they_rise_through_a_oneway_floor_and_land_on_it(load):
    floor = '<entity x="300" y="-100"><collider box="900 2" oneway="true"/></entity>'
    scene = floor + bodies('x="{i * 20}" vy="-1500"', material="ice")
    game = load(scene, MATERIALS, settings='gravity="0 4000"')
    game.step(70)
    assert {round(chip.y) for chip in game.all("chip")} == {-104}


def test_a_fountain_from_one_point_spreads_out(load):
    chip = '<spawn tags="chip" vx="{random(-300, 300)}" vy="{random(-500, -100)}"><collider circle="3"/><body/></spawn>'
    game = load(f'<on event="tick"><repeat count="20">{chip}</repeat></on>')
    game.step(30)
    assert sum(abs(chip.x + 1j * chip.y) < 15 for chip in game.all("chip")) < 80


def test_a_fountain_goes_on_alike_from_a_snapshot(load):
    chip = '<spawn vx="{random(-300, 300)}" vy="{random(-200, 600)}"><collider circle="3"/><body/><lifetime seconds="0.5"/></spawn>'
    scene = f'<entity y="150"><collider box="900 2"/></entity><on event="tick"><repeat count="12">{chip}</repeat></on>'
    game = load(scene, settings='gravity="0 900"')
    game.step(40)
    snapshot = game.snapshot()
    game.step(20)
    expected = game.state_hash()
    game.restore(snapshot)
    game.step(20)
    assert game.state_hash() == expected
