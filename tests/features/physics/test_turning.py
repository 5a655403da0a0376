"""Turning is swept, however it is written."""

import cmath
import math
import random

import pytest
from helpers import LOG, note

BLADE = 'points="0,-2 80,-2 80,2 0,2"'
DOWN = 'gravity="0 900"'


def stepped(degrees, total=180, start=0):
    to = f"min({start} + tick * {degrees}, {start + total})"
    return f'<on event="tick"><set name="self.angle" to="{to}"/></on>'


def tweened(total, seconds):
    return f'<on event="start"><tween name="self.angle" to="{total}" seconds="{seconds}"/></on>'


HALF_TURNS = {
    "tween": tweened(180, 0.15),
    "tween in one tick": tweened(180, 0.01),
    "spin": '<on event="tick"><set name="self.spin" to="3600 if tick le 3 else 0"/></on>',
    "face": '<face target="mark"/>',
    "oscillate": """<oscillate angle="180" seconds="0.4"/>
        <on event="tick" if="tick == 7"><set name="self.oscillate.seconds" to="1e9"/></on>""",
    "add": '<on event="tick" if="tick le 9"><add name="self.angle" by="20"/></on>',
    "set in large steps": stepped(90),
    "set and wrapped": '<on event="tick"><set name="self.angle" to="min(tick * 30, 180) - 360"/></on>',
}
SWORDS = {
    "sensor": f'<entity name="blade"><collider {BLADE} sensor="true"/>{{}}</entity>',
    "solid": f'<entity name="blade"><collider {BLADE}/>{{}}</entity>',
    "grandchild": '<entity>{}<entity x="30"><entity name="blade" x="40"><collider circle="2" sensor="true"/></entity></entity></entity>',
    "of a mover": '<entity><collider circle="5"/><mover/>{}<entity name="blade" x="60"><collider box="40 2"/></entity></entity>',
    "of a body": '<entity><collider circle="5"/><body/>{}<entity name="blade" x="60"><collider box="40 2" sensor="true"/></entity></entity>',
}


def ring(collider='box="0.3 0.3" sensor="true"'):
    """Targets every 10 degrees, from 5."""
    return f"""<entity name="mark" x="-100" y="0.01"/><repeat count="36" as="i">
    <entity x="{{70 * cos(5 + i * 10)}}" y="{{70 * sin(5 + i * 10)}}"><collider {collider}/>
    <on event="collide" with="blade">{note("i")}</on></entity></repeat>"""


@pytest.mark.parametrize("sword", SWORDS)
@pytest.mark.parametrize("swing", HALF_TURNS)
def test_a_sword_hits_all_in_its_arc_once_and_in_order(load, sword, swing):
    game = load(SWORDS[sword].format(HALF_TURNS[swing]) + ring(), LOG)
    game.step(12)
    assert game.eval("game.log") == list(range(18))


@pytest.mark.parametrize("rate", [30, 120])
@pytest.mark.parametrize("flip", [False, True])
def test_more_than_half_a_turn_in_a_tick_goes_the_long_way(load, rate, flip):
    sword = SWORDS["sensor"].format(tweened(300, 0.001))
    game = load(f'<entity flip_x="{flip}">{sword}</entity>{ring()}', LOG, f'rate="{rate}"')
    game.step(3)
    assert game.eval("game.log") == [(17 - i) % 36 if flip else i for i in range(30)]


def test_so_does_a_rule_that_adds_as_much_on_each_tick(load):
    rule = '<on event="tick" if="tick le 2"><add name="self.angle" by="200"/></on>'
    game = load(SWORDS["sensor"].format(rule) + ring(), LOG)
    game.step(4)
    assert set(game.eval("game.log")) == set(range(36))


def test_a_sword_that_is_put_back_hits_nothing_on_the_way(load):
    rule = '<on event="tick"><set name="self.angle" to="tick * 30 if tick le 4 else 0"/></on>'
    game = load(SWORDS["sensor"].format(rule) + ring(), LOG)
    game.step(9)
    assert game.eval("game.log") == list(range(12))


def test_an_angle_that_wraps_goes_the_short_way(load):
    rule = '<on event="tick"><set name="self.angle" to="(340 + min(tick, 3) * 20) % 360"/></on>'
    game = load(
        f'<entity name="blade" angle="340"><collider {BLADE} sensor="true"/>{rule}</entity>{ring()}',
        LOG,
    )
    game.step(5)
    assert game.eval("game.log") == [34, 35, 0, 1, 2, 3]


def test_a_spawned_sword_is_swept_from_its_first_tick(load):
    rule = '<on event="tick" if="self.angle lt 90"><add name="self.angle" by="30"/></on>'
    game = load(
        ring() + '<on event="timer" after="0.1"><spawn extends="blade"/></on>',
        f'{LOG}<template name="blade"><collider {BLADE} sensor="true"/>{rule}</template>',
    )
    game.step(15)
    assert game.eval("game.log") == list(range(9))


def test_a_sword_reports_thin_terrain(load):
    sword = SWORDS["sensor"].format(f'{tweened(90, 0.01)}<on event="collide">{note("1")}</on>')
    game = load(sword + '<entity x="50" y="50"><terrain box="1 1"/></entity>', LOG)
    game.step(2)
    assert game.eval("game.log") == [1]


@pytest.mark.parametrize("seed", range(8))
def test_a_chain_of_turning_parents_hits_what_fine_steps_would(load, seed):
    chance = random.Random(seed)
    links = [
        (
            complex(chance.uniform(0, 40), chance.uniform(-9, 9)),
            chance.uniform(-900, 900),
            chance.uniform(-9000, 9000),
        )
        for _ in range(3)
    ]
    opened = "".join(f'<entity x="{p.real}" y="{p.imag}" vx="{v}" spin="{s}">' for p, v, s in links)
    sword = '<entity name="blade" x="30"><collider circle="3" sensor="true"/></entity>'

    def tip(time):
        place = 30
        for start, speed, spin in reversed(links):
            place = start + speed * time + place * cmath.rect(1, math.radians(spin * time))
        return place

    path = [tip(step / 60_000) for step in range(1001)]
    spots = [chance.choice(path) + cmath.rect(chance.uniform(2, 7), n) for n in range(40)]
    targets = "".join(
        f"""<entity x="{spot.real}" y="{spot.imag}"><collider circle="1"/>
        <on event="collide" with="blade">{note(n)}</on></entity>"""
        for n, spot in enumerate(spots)
    )
    game = load(opened + sword + "</entity>" * 3 + targets, LOG)
    game.step()
    gaps = [min(abs(spot - place) for place in path) - 4 for spot in spots]
    sure, possible = ({n for n, gap in enumerate(gaps) if gap < most} for most in (-0.1, 0.05))
    assert sure
    assert sure <= set(game.eval("game.log")) <= possible


@pytest.mark.parametrize("driver", ["<mover/>", "<body/>"])
@pytest.mark.parametrize("other", ["", "<mover/>", "<body/>"])
@pytest.mark.parametrize(
    "swing", ['<on event="start"><set name="self.spin" to="3000"/></on>', stepped(40)]
)
def test_a_long_mover_or_body_does_not_turn_through_a_small_thing(load, driver, other, swing):
    game = load(
        f"""<entity name="bar"><collider box="200 4"/>{driver}{swing}</entity>
        <entity name="pea" x="85" y="30"><collider circle="2"/>{other}<on event="collide">{note("1")}</on></entity>""",
        LOG,
    )
    game.step()
    assert game.eval("game.log") == [1]
    assert game.eval("(pea.y - bar.y) * cos(bar.angle) - (pea.x - bar.x) * sin(bar.angle)") > 3.5


@pytest.mark.parametrize("swing", [tweened(90, 0.05), stepped(30, 90)])
@pytest.mark.parametrize("driver", ["<mover/>", "<body/>", "<topdown/>"])
def test_a_solid_that_a_parent_swings_knocks_things_along_its_arc(load, swing, driver):
    game = load(
        f"""<entity>{swing}<entity x="150"><collider box="60 2"/></entity></entity>
        <entity name="pea" x="145" y="39"><collider circle="3"/>{driver}<on event="collide">{note("1")}</on></entity>""",
        LOG,
    )
    game.step()
    assert game.eval("atan2(pea.y, pea.x)") > 30
    assert game.eval("game.log") == [1]


def test_a_body_that_flies_off_the_tip_within_a_tick_has_been_hit(load):
    game = load(
        f"""<entity><collider {BLADE}/>{tweened(170, 0.01)}</entity>
        <entity name="pea" x="75" y="20"><collider circle="3"/><body/><on event="collide">{note("1")}</on></entity>""",
        LOG,
    )
    game.step()
    assert game.eval("hypot(pea.vx, pea.vy)") > 5000
    assert game.eval("game.log") == [1]


@pytest.mark.parametrize("kind", ["collider", "terrain"])
@pytest.mark.parametrize("spin", [90, 5000])
def test_a_mover_with_no_room_to_turn_stops_turning(load, kind, spin):
    walls = "".join(f'<entity y="{y}"><{kind} box="900 1"/></entity>' for y in (-20.5, 20.5))
    game = load(
        f'{walls}<entity name="bar" spin="{spin}"><collider box="80 0.1"/><mover/></entity>'
    )
    game.step(60)
    assert game.eval("[bar.y, bar.angle]") == pytest.approx([0, 30], abs=0.5)


@pytest.mark.parametrize("driver", ["<body/>", "<mover/>", "<platformer/>"])
@pytest.mark.parametrize("kind", ["collider", "terrain"])
@pytest.mark.parametrize("spin", [60, 400, -3000])
def test_what_a_turning_solid_crushes_stays_on_its_side_of_the_floor(load, driver, kind, spin):
    things = "".join(
        f'<entity tags="t" x="{x}" y="-8"><collider {outline} group="g"/>{driver}</entity>'
        for x in (-37, 5, 60)
        for outline in ('circle="8"', 'box="16 16"')
    )
    game = load(
        f"""<entity y="0.5"><{kind} box="90000 1"/></entity>{things}
        <entity y="-50" spin="{spin}"><collider box="200 10"/></entity>""",
        '<group name="g" ignores="g"/>',
        settings=DOWN,
    )
    for _ in range(round(9000 / abs(spin)) + 10):
        game.step()
        assert all(thing.y < 0 for thing in game.all("t"))


def test_a_motor_bats_light_things_away_and_keeps_its_pace(load):
    game = load(
        f"""<entity name="mill"><collider box="200 4"/><body/><joint type="motor" speed="1800"/></entity>
        <repeat count="9" as="i"><entity x="{{90 * cos(45 + i * 10)}}" y="{{90 * sin(45 + i * 10)}}">
        <collider circle="2" group="g"/><body mass="0.01"/><on event="collide">{note("i")}</on></entity></repeat>""",
        LOG + '<group name="g" ignores="g"/>',
    )
    game.step(7)
    assert set(game.eval("game.log")) == set(range(9))
    assert game.eval("[mill.x, mill.y, mill.angle]") == pytest.approx([0, 0, 180], abs=1)
