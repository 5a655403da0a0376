import math

import pytest
from helpers import LOG, note

DOWN = 'gravity="0 900"'


def ball(inside, attributes='x="100"', name="b", body="<body/>"):
    return f'<entity name="{name}" {attributes}><collider circle="5"/>{body}{inside}</entity>'


def trace(game, ticks, what="[b.x, b.y]"):
    return [game.step() or game.eval(what) for _ in range(ticks)]


def test_a_pin_keeps_its_length_and_a_rope_only_its_most(load):
    pin = trace(
        load(ball('<joint type="pin" end="0 100"/>', 'y="-100" vx="5"'), settings=DOWN), 200
    )
    assert all(math.hypot(*place) == pytest.approx(100, abs=3) for place in pin)
    rope = trace(load(ball('<joint type="rope" end="0 100"/>', 'y="-100"'), settings=DOWN), 200)
    assert min(abs(y) for _, y in rope) < 5
    assert rope[-1] == pytest.approx([0, 100], abs=0.5)


def test_a_spring_stretches_by_its_load(load):
    game = load(
        ball('<joint type="spring" end="0 -50" stiffness="30" damping="8"/>', ""), settings=DOWN
    )
    assert trace(game, 300)[-1] == pytest.approx([0, 30], abs=2.5)


def test_a_slide_runs_along_its_rail_without_turning(load):
    game = load(ball('<joint type="slide" end="60 60"/>', 'spin="500"'), settings=DOWN)
    assert all(x == pytest.approx(y, abs=0.1) for x, y in trace(game, 90))
    assert game.eval("[b.x, b.angle]") == pytest.approx([60, 0], abs=0.5)


def test_a_weld_makes_two_bodies_one(load):
    game = load(
        ball("", 'angle="30"', "a") + ball('<joint type="weld" to="{a}"/>', 'x="8" vy="100"')
    )
    game.step(90)
    assert game.eval("[distance(a, b), a.angle - b.angle, a.vy + b.vy]") == pytest.approx(
        [8, 30, 100], abs=0.5
    )


def test_a_motor_turns_clockwise_at_a_speed_that_rules_can_change(load):
    game = load(ball('<joint type="motor" speed="90"/>'), settings=DOWN)
    game.step(60)
    assert game.eval("[b.x, b.y, b.spin]") == pytest.approx([100, 0, 90], abs=0.01)
    game["b"].joint.speed = -30
    game.step(2)
    assert game["b"].spin == pytest.approx(-30)


def test_pivots_find_their_own_bodies_and_make_a_bridge(load):
    game = load(
        """<repeat count="10" as="i"><entity tags="plank" x="{i * 20 + 10}"><collider box="22 6"/><body damping="2"/></entity></repeat>
        <repeat count="11" as="i"><entity tags="pin" x="{i * 20}"><joint/></entity></repeat>""",
        settings=DOWN,
    )
    game.step(240)
    assert 2 < game.all("plank")[5].y < 25
    game.destroy(game.all("plank")[5])
    game.step(300)
    assert [round(plank.x / 20) for plank in game.all("plank")] == [0] * 5 + [10] * 4
    assert [pin.joint.broken for pin in game.all("pin")].count(True) == 2


@pytest.mark.parametrize("kind", ["pin", "pivot", "rope", "spring", "slide", "weld", "motor"])
@pytest.mark.parametrize(("strength", "breaks"), [(600, True), (3000, False)])
def test_each_kind_breaks_above_its_strength(load, kind, strength, breaks):
    end = 'end="0 -50"' * (kind in ("pin", "rope", "spring", "slide"))
    joint = f'<joint type="{kind}" {end} strength="{strength}"/><on event="snap">{note("event.force gt 600")}</on>'
    game = load(ball(joint), LOG, settings=DOWN)
    game.step(60)
    assert game.eval("[b.y gt 100, b.joint.broken, game.log]") == [breaks, breaks, [True] * breaks]


def test_a_joint_survives_a_change_to_its_body_and_follows_a_moving_solid(load):
    game = load(
        '<entity name="crane" y="-50" vx="60"><collider box="9 9"/></entity>'
        + ball('<joint type="rope" to="{crane}"/>', "", body='<body damping="3"/>'),
        settings=DOWN,
    )
    game.step(60)
    game["b"].body.mass = 5
    game.step(240)
    assert game.eval("distance(b, crane)") == pytest.approx(50, abs=1)


def test_a_joint_with_nothing_to_hold_names_its_line(mistakes):
    assert mistakes(ball("") + "\n<entity><joint/></entity>")[0].startswith(
        "game.xml:2: In 'entity"
    )


def test_many_stiff_springs_stay_calm(load):
    springs = "".join(
        f'<entity x="{x}" y="{y}"><joint type="spring" end="{x / 2} -60" stiffness="9000"/></entity>'
        for x in (-50, 50)
        for y in (-5, 0, 5)
    )
    game = load(
        f'<entity name="b" spin="30"><collider box="100 10"/><body/>{springs}</entity>',
        settings=DOWN,
    )
    assert max(trace(game, 200, "abs(b.spin) + abs(b.y)")) < 100


def test_a_welded_body_can_shrink_to_nothing(load):
    game = load(ball('<joint type="weld"/>'), settings=DOWN)
    game["b"].scale = 0
    assert trace(game, 20)[-1] == pytest.approx([100, 0], abs=0.1)


def test_an_undamped_bridge_comes_to_rest(load):
    def on_arc(degrees):
        return f'x="{{700 * sin({degrees})}}" y="{{700 * cos({degrees})}}"'

    game = load(
        f"""<repeat count="10" as="i"><entity tags="plank" {on_arc("i * 3 - 13.5")} angle="{{13.5 - i * 3}}">
        <collider box="42 10"/><body/></entity></repeat>
        <repeat count="11" as="i"><entity {on_arc("i * 3 - 15")}><joint/></entity></repeat>""",
        settings=DOWN,
    )
    game.step(480)
    assert max(abs(plank.vy) for plank in game.all("plank")) < 5
