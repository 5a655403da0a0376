"""Children go where their parents really went, and riders where their floors did."""

import pytest
from helpers import LOG, note

DOWN = 'gravity="0 900"'
PRESSING = '<on event="tick"><set name="self.vx" to="600"/></on>'
WALL = '<entity x="101"><collider box="2 900"/></entity>'
HURTBOX = '<entity name="hurtbox"><collider box="20 20" sensor="true"/></entity>'


def trap(name, x, y=0):
    return f"""<entity name="{name}" x="{x}" y="{y}"><collider box="1 1" sensor="true"/>
    <on event="collide" with="hurtbox">{note("self.name")}</on></entity>"""


@pytest.mark.parametrize("driver", ["<mover/>", '<body rotate="false"/>', "<platformer/>"])
@pytest.mark.parametrize(
    "child", [HURTBOX, f'<entity x="9"><entity x="-9">{HURTBOX}</entity></entity>']
)
def test_a_child_does_not_reach_through_the_wall_that_stops_its_parent(load, driver, child):
    game = load(
        f"""{WALL}{trap("behind", 103)}{trap("before", 99)}<entity y="15"><terrain box="900 10"/></entity>
        <entity><collider box="20 20"/>{driver}{PRESSING}{child}</entity>""",
        LOG,
    )
    game.step(30)
    assert game.eval("game.log") == ["before"]


@pytest.mark.parametrize("driver", ['<mover response="bounce"/>', "<body/>"])
def test_a_child_goes_into_the_corner_of_a_bounce(load, driver):
    game = load(
        f"""{WALL}{trap("corner", 95, 90)}{trap("chord", 0, 90)}{trap("behind", 140, 140)}{trap("after", 30, 150)}
        <entity vx="10800" vy="10800"><collider circle="10" material="m"/>{driver}{HURTBOX}</entity>""",
        LOG + '<material name="m" restitution="1" friction="0"/>',
    )
    game.step()
    assert game.eval("game.log") == ["corner", "after"]


@pytest.mark.parametrize("driver", ["<mover/>", "<body/>"])
def test_a_solid_child_pushes_only_as_far_as_its_parent_gets(load, driver):
    game = load(
        f"""<entity x="101"><collider box="2 30"/></entity>
        <entity x="85"><collider box="20 20"/><mover/>{PRESSING}<entity y="50"><collider box="20 20"/></entity></entity>
        <entity name="it" x="108" y="50"><collider box="10 10"/>{driver}</entity>"""
    )
    game.step(20)
    assert game.eval("[it.x, it.vx]") == [108, 0]


def test_a_solid_child_pushes_on_the_way_back_from_a_bounce(load):
    game = load(
        """<entity x="101"><collider box="2 30"/></entity>
        <entity vx="24000"><collider box="20 20"/><mover response="bounce"/><entity y="50"><collider box="20 20"/></entity></entity>
        <entity name="it" x="-50" y="50"><collider box="10 10"/><mover/></entity>"""
    )
    game.step()
    assert game["it"].x == pytest.approx(-235)


@pytest.mark.parametrize("driver", ["<mover/>", "<body/>"])
def test_a_mover_or_body_is_not_dragged_back_when_its_parent_is_stopped(load, driver):
    game = load(
        f"""{WALL}<entity x="90"><collider box="20 20"/><mover/>{PRESSING}
        <entity name="it" y="-50"><collider box="20 20"/>{driver}</entity></entity>"""
    )
    game.step(20)
    assert game.eval("it.world_x") == pytest.approx(90)


@pytest.mark.parametrize("deck", ["", '<entity y="-15"><collider box="60 10"/></entity>'])
def test_a_rider_stops_with_the_mover_that_it_stands_on(load, deck):
    game = load(
        f"""<entity x="101" y="5"><collider box="2 10"/></entity>
        <entity name="cart"><collider box="60 20"/><mover/>{PRESSING}{deck}</entity>
        <entity name="hero" y="{-30 if deck else -20}"><collider box="10 20"/><platformer/></entity>"""
    )
    game.step(30)
    assert game.eval("[cart.x, hero.x]") == pytest.approx([70, 70])


def test_a_character_in_a_group_and_one_on_its_head_ride_a_lift(load):
    game = load(
        """<entity y="5" vx="120"><collider box="99 10"/></entity>
        <entity><entity name="low" y="-10"><collider box="20 20"/><platformer/></entity></entity>
        <entity name="high" y="-30"><collider box="20 20"/><platformer/></entity>"""
    )
    game.step(60)
    assert game.eval("[low.x, high.x]") == pytest.approx([120, 120])


def rider(driver):
    return f'<entity name="it" y="-10"><collider box="20 20" material="grip"/>{driver}</entity>'


GRIP = '<material name="grip" friction="9"/>'


@pytest.mark.parametrize("driver", ["<platformer/>", "<body/>"])
@pytest.mark.parametrize(("dx", "dy"), [(1, 0), (0, -2), (-0.5, 1)])
@pytest.mark.parametrize(
    "floor", ['<collider box="200 10" {}/>', '<entity><collider box="200 10" {}/></entity>']
)
@pytest.mark.parametrize("oneway", ["", 'oneway="true"'])
def test_a_floor_that_a_rule_moves_carries_as_one_with_a_speed_does(
    load, driver, dx, dy, floor, oneway
):
    ends = []
    for action in (
        f'<add name="self.x" by="{dx}"/><add name="self.y" by="{dy}"/>',
        f'<set name="self.vx" to="{dx * 60}"/><set name="self.vy" to="{dy * 60}"/>',
    ):
        rule = f'<on event="tick" if="tick gt 45">{action}</on>'
        game = load(
            f'<entity y="5">{floor.format(oneway)}{rule}</entity>{rider(driver)}',
            GRIP,
            settings=DOWN,
        )
        game.step(85)
        ends.append(game.eval("[it.x, it.y]"))
    assert ends[0] == pytest.approx(ends[1], abs=1.5 if "body" in driver else 1e-6)
    assert ends[0] == pytest.approx([dx * 40, dy * 40 - 10], abs=5)


@pytest.mark.parametrize("driver", ["<platformer/>", "<body/>"])
def test_a_floor_that_is_teleported_slips_from_under_its_rider(load, driver):
    game = load(
        f'<entity name="floor" y="5"><collider box="200 10"/></entity>{rider(driver)}',
        GRIP,
        settings=DOWN,
    )
    game.step(10)
    game["floor"].x = 60
    game.step(10)
    assert game.eval("[it.x, it.y]") == pytest.approx([0, -10], abs=0.3)


def test_a_floor_that_is_put_back_on_each_tick_is_a_conveyor_belt(load):
    belt = '<entity y="5" vx="60"><collider box="200 10"/><on event="tick"><set name="self.x" to="0"/></on></entity>'
    game = load(belt + rider("<platformer/>"), GRIP)
    game.step(30)
    assert game["it"].x == pytest.approx(30)


def test_a_rider_that_turns_round_keeps_its_place(load):
    flips = '<platformer/><on event="tick"><set name="self.flip_x" to="not self.flip_x"/></on>'
    game = load(
        f'<entity y="5" vx="120" vy="-60"><collider box="200 10"/></entity>{rider(flips)}', GRIP
    )
    game.step(60)
    assert game.eval("[it.x, it.y]") == pytest.approx([120, -70])


@pytest.mark.parametrize(("dx", "dy"), [(8, 0), (0, -8), (-5, 20)])
@pytest.mark.parametrize("every", [0.1, 0.7])
def test_a_step_now_and_then_carries_a_stack_and_does_not_throw_it(load, dx, dy, every):
    game = load(
        f"""<entity name="floor" y="5"><collider box="200 10"/>
        <on event="timer" every="{every}"><add name="self.x" by="{dx}"/><add name="self.y" by="{dy}"/></on></entity>
        <entity y="-10"><collider box="30 20"/><body/></entity><entity name="it" y="-30"><collider box="20 20"/><body/></entity>""",
        settings=DOWN,
    )
    for _ in range(90):
        game.step()
        assert game.eval("[it.x - floor.x, it.y - floor.y]") == pytest.approx([0, -35], abs=1)


ONE_STEP = '<on event="timer" after="1"><add name="self.x" by="16"/></on>'


def test_a_character_that_jumps_as_its_floor_takes_one_step_is_not_flung(load):
    game = load(
        f"""<entity x="400" y="500"><collider box="120 20"/>{ONE_STEP}</entity>
        <entity name="hero" x="400" y="474"><collider box="20 32"/><platformer/>
          <on event="timer" after="1.02"><jump/></on></entity>""",
        settings=DOWN,
    )
    game.step(75)
    assert game["hero"].y < 450 and game["hero"].x == pytest.approx(416)


@pytest.mark.parametrize("crates", [1, 3])
def test_one_step_of_a_block_pushes_crates_and_does_not_shoot_them(load, crates):
    game = load(
        f"""<entity x="400" y="520"><terrain box="3000 40"/></entity>
        <entity x="400" y="480"><collider box="40 40"/>{ONE_STEP}</entity>
        <repeat count="{crates}" as="i"><entity tags="crate" x="{{435 + i * 30}}" y="485"><collider box="30 30"/><body/></entity></repeat>""",
        settings=DOWN,
    )
    game.step(180)
    expected = [451 + 30 * at for at in range(crates)]
    assert [crate.x for crate in game.all("crate")] == pytest.approx(expected, abs=5)


@pytest.mark.parametrize("sleep", ["true", "false"])
def test_a_one_way_platform_that_is_turned_over_drops_its_crate(load, sleep):
    game = load(
        f"""<entity name="ledge" x="400" y="500"><collider box="120 20" oneway="true"/></entity>
        <entity name="crate" x="400" y="475"><collider box="30 30"/><body sleep="{sleep}"/></entity>""",
        settings=DOWN,
    )
    game.step(120)
    game["ledge"].angle = 180
    game.step(60)
    assert game["crate"].y > 600
