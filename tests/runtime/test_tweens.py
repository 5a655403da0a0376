from itertools import pairwise

import pytest
from helpers import LOG, note

import engine
from engine.runtime.tweens import Tweens
from engine.schema.easing import EASINGS


def starting(actions, content="", attributes=""):
    return f'<entity name="it" {attributes}>{content}<on event="start">{actions}</on></entity>'


def trace(game, expression, ticks):
    return [game.step() or game.eval(expression) for _ in range(ticks)]


@pytest.mark.parametrize(
    "name", ["self.x", "self.angle", "self.hp", "game.score", "scene.mood", "self.shape.circle"]
)
def test_any_number_goes_evenly_and_ends_exactly(load, name):
    content = '<var name="hp" value="0"/><shape circle="0"/>'
    scene = starting(f'<tween name="{name}" to="0.7" seconds="0.1"/>', content)
    game = load(scene + '<var name="mood" value="0"/>', '<var name="score" value="0"/>')
    values = trace(game, name.replace("self", "it"), 8)
    assert values[:5] == pytest.approx([0.7 * n / 6 for n in range(1, 6)])
    assert values[5:] == [0.7] * 3
    assert game.eval("[it.vx, it.spin]") == [0, 0]


@pytest.mark.parametrize("name", ["self.shape.fill", "scene.background", "self.paint"])
def test_any_colour_blends_and_fading_out_does_not_darken(load, name):
    tweens = f"""<tween name="{name}" to="'blue'" seconds="1" wait="true"/>
        <tween name="{name}" to="'none'" seconds="1"/>"""
    content = '<var name="paint" value="#fe0000"/><shape circle="9" fill="#fe0000"/>'
    game = load(starting(tweens, content), root='background="#fe0000"')
    values = trace(game, name.replace("self", "it"), 121)
    assert [values[29], values[89], values[119]] == ["#7f0080", "#0000ff80", "none"]


def test_a_pair_and_by(load):
    tweens = '<tween name="self.shape.box" to="[30, 0]" seconds="1"/><tween name="self.y" by="-60" seconds="1"/>'
    game = load(starting(tweens, '<shape box="10 20"/>', 'y="100"'))
    game.step(30)
    assert game.eval("it.shape.box + [it.y, it.vy]") == pytest.approx([20, 10, 70, -60])


@pytest.mark.parametrize("name", EASINGS)
def test_every_easing_runs_from_0_to_1_without_a_jump(load, name):
    game = load(starting(f'<tween name="self.z" to="1" seconds="10" ease="{name}"/>'))
    values = [game.eval(f"ease('{name}', 0)"), *trace(game, "it.z", 600)]
    assert (values[0], values[-1]) == pytest.approx((0, 1))
    assert max(abs(b - a) for a, b in pairwise(values)) < 0.03
    assert values[150] == pytest.approx(game.eval(f"ease('{name}', 0.25)"))


def test_easings_have_their_usual_values(load):
    names = ["in", "out", "in_out", "in_out_cubic", "out_sine", "in_back", "out_bounce"]
    expected = [0.0625, 0.4375, 0.125, 0.0625, 0.3826834, -0.0641366, 0.4726563]
    assert [load().eval(f"ease('{name}', 0.25)") for name in names] == pytest.approx(
        expected, abs=1e-6
    )


def test_an_overshoot_stops_at_the_fields_range(load):
    tween = '<tween name="self.shape.opacity" to="1" seconds="1" ease="out_back"/>'
    game = load(starting(tween, '<shape circle="9" opacity="0"/>'))
    assert max(trace(game, "it.shape.opacity", 60)) == 1


@pytest.mark.parametrize("name", ["x", "z"])
@pytest.mark.parametrize(
    ("manner", "expected"),
    [
        ('times="2"', [1, 2, 3, 1, 2, 3, 3, 3]),
        ('loop="true"', [1, 2, 3, 1, 2, 3, 1, 2]),
        ('pingpong="true"', [1, 2, 3, 2, 1, 0, 0, 0]),
        ('pingpong="true" loop="true"', [1, 2, 3, 2, 1, 0, 1, 2]),
    ],
)
def test_loops_and_ping_pong(load, name, manner, expected):
    game = load(starting(f'<tween name="self.{name}" to="3" seconds="0.05" {manner}/>'))
    assert trace(game, f"it.{name}", 8) == pytest.approx(expected)


def test_waiting_makes_a_sequence_and_a_tick_rule_loops_it_with_no_pause(load):
    game = load(
        """<entity name="it"><on event="tick"><tween name="self.x" by="2" seconds="0.034" wait="true"/>
        <tween name="self.x" by="-9" seconds="0.05" wait="true"/></on></entity>"""
    )
    assert trace(game, "it.x", 8) == pytest.approx([1, 2, -1, -4, -7, -6, -5, -8])


def test_a_wait_outlasts_a_tween_that_a_contact_began(load):
    game = load(
        f"""<entity><collider circle="5"/></entity><entity name="it"><collider circle="5" sensor="true"/>
        <on event="collide"><tween name="self.z" to="3" seconds="0.05" wait="true"/>{note("self.z")}</on></entity>""",
        LOG,
    )
    game.step(9)
    assert game.eval("game.log") == [3]


def test_a_new_tween_replaces_the_old_and_one_of_no_length_stops_it(load):
    game = load(
        starting(
            """<tween name="self.x" to="600" seconds="10"/><wait seconds="0.5"/>
            <tween name="self.x" to="0" seconds="1" ease="in"/><wait seconds="0.5"/>
            <tween name="self.x" to="self.x" seconds="0"/>"""
        )
    )
    game.step(200)
    assert game["it"].x == pytest.approx(29 * 0.75)


def test_tweens_end_with_their_entity_and_scene_and_spare_whoever_takes_its_row(load):
    game = load(
        '<var name="mood" value="0"/><on event="start" if="tick == 0"><tween name="scene.mood" to="9" seconds="9"/></on>',
        '<template name="t"><on event="start"><tween name="self.x" to="99" seconds="9"/></on></template>',
    )
    first, second = game.spawn("t"), game.spawn("t")
    game.step(6)
    game.destroy(first)
    plain = game.spawn()
    game.step(54)
    assert (plain.x, second.x) == (0, pytest.approx(11))
    game.goto("main")
    game.step(5)
    assert game.eval("scene.mood") == 0 and not game.resource(Tweens).groups


def test_a_tweened_lift_carries_its_rider_and_a_wall_stops_a_tweened_mover(load):
    game = load(
        starting(
            '<tween name="self.x" by="200" seconds="1" ease="in_out"/>',
            '<collider box="100 10"/>',
            'y="100"',
        )
        + """<entity name="rider" y="85"><collider box="10 20"/><platformer/></entity>
        <entity x="100" y="300"><collider box="2 50"/></entity>
        <entity name="ball" y="300"><collider circle="5"/><mover response="stop"/>
        <on event="start"><tween name="self.x" to="500" seconds="0.1"/></on></entity>"""
    )
    game.step(70)
    assert game.eval("[it.x, rider.x, ball.x]") == pytest.approx([200, 200, 94], abs=0.3)


def test_templates_combine_and_a_tween_is_part_of_the_state(load):
    top = """<var name="far" value="1"/>
    <template name="pulse"><on event="start"><tween name="self.scale" to="2" seconds="1"/></on></template>
    <template name="slide"><on event="start"><tween name="self.x" by="game.far" seconds="1"/></on></template>"""
    game = load('<entity name="it" extends="pulse slide"/>', top)
    other = load('<entity name="it" extends="pulse slide"/>', top, variables={"far": 2})
    other.set("game.far", 1)
    assert game.state_hash() != other.state_hash()
    game.step(30)
    assert game.eval("[it.scale, it.x]") == pytest.approx([1.5, 0.5])


@pytest.mark.parametrize(
    ("tween", "message"),
    [
        ('name="self.x" seconds="1"', "needs 'to' or 'by'"),
        ('name="self.x" to="1"', "needs 'seconds'"),
        ('name="self.visible" to="true" seconds="1"', "moves a number, a colour"),
        ('name="self.scale" to="-1" seconds="1"', "no less than 0"),
        ('name="self.x" to="1" seconds="1" ease="out_bak"', "Did you mean 'out_back'"),
        ('name="self.x" to="1" seconds="1" loop="true" wait="true"', "wait for ever"),
    ],
)
def test_mistakes(mistakes, tween, message):
    assert message in mistakes(starting(f"<tween {tween}/>"))[0]


def test_a_field_with_no_value_cannot_start(load):
    with pytest.raises(engine.GameError, match=r"game.xml:1: In 'it': 'shape.box' has no value"):
        load(
            starting(
                '<tween name="self.shape.box" to="[1, 1]" seconds="1"/>', '<shape circle="1"/>'
            )
        )
