import math

import numpy as np
import pytest
from helpers import pixels
from PIL import Image

Y, X = np.mgrid[:200, :200] + 0.5
ROOT = 'size="200 200"'


@pytest.fixture
def burst(load):
    def burst(kind, fields='count="1"', attributes='x="100" y="100"', more=""):
        scene = (
            f'<entity {attributes}><on event="start"><burst particles="p" {fields}/></on></entity>'
        )
        return load(scene + more, f'<particles name="p" {kind}/>', ROOT)

    return burst


def centre(picture):
    weights = picture.sum(axis=2)
    return pytest.approx(
        [(weights * X).sum() / weights.sum(), (weights * Y).sum() / weights.sum()], abs=0.15
    )


def test_a_particle_flies_by_speed_gravity_and_drag_and_between_ticks(burst):
    game = burst('speed="60" direction="0" spread="0" gravity="0 200"')
    game.step(30)
    assert centre(pixels(game)) == [130, 125]
    assert centre(pixels(game, progress=0)) == [129, 100 + 100 * (29 / 60) ** 2]
    game = burst('speed="60" direction="0" spread="0" gravity="0 200" damping="2"')
    game.step(30)
    glide = (1 - math.exp(-1)) / 2
    assert centre(pixels(game)) == [100 + 60 * glide, 100 + 100 * (0.5 - glide)]


def test_colour_and_size_change_over_life_and_then_it_is_gone(burst):
    game = burst(
        'speed="0" shape="square" size="10 50 10" color="red rgb(0, 0, 255)"',
        'count="1" tint="#ffffff80"',
    )
    game.step(15)
    picture = pixels(game)
    assert abs(picture[100, 100] - (96, 0, 32)).max() <= 1 and (picture[..., 0] > 48).sum() == 900
    game.step(48)
    assert not pixels(game).any() and not game.renderer.draw_lists[0].size


def test_a_spray_turns_flips_and_scales_with_its_entity(burst):
    game = burst(
        'speed="20 40" direction="0" spread="90" color="white" size="1"',
        'count="2000"',
        'x="100" y="100" flip_x="true" angle="90" scale="2"',
    )
    game.step(59)
    offsets = (X - 100 + 1j * (Y - 100))[pixels(game)[..., 0] > 0]
    assert (abs(offsets).min(), abs(offsets).max()) == pytest.approx((38.5, 80), abs=1.5)
    assert np.degrees([np.angle(offsets).min(), np.angle(offsets).max()]) == pytest.approx(
        [-135, -45], abs=2.5
    )


@pytest.mark.parametrize(
    ("outline", "inside"),
    [
        ('box="120 40"', lambda slack: (abs(X - 100) < 60 + slack) & (abs(Y - 100) < 20 + slack)),
        ('circle="40"', lambda slack: np.hypot(X - 100, Y - 100) < 40 + slack),
        (
            'points="0,0 60,0 0,60"',
            lambda slack: (np.minimum(X, Y) > 100 - slack) & (260 + slack > X + Y),
        ),
        (
            'path="M-50 0 H50"',
            lambda slack: (abs(X - 100) < 50 + slack) & (abs(Y - 100) < max(slack, 1)),
        ),
    ],
)
def test_particles_start_anywhere_in_an_outline(burst, outline, inside):
    picture = pixels(burst('speed="0" size="4"', f'count="9000" {outline}'))[..., 0]
    assert picture[inside(0)].min() > 0 and not picture[~inside(4)].any()


def particle_count(game):
    """Counts `COUNTABLE` particles: each adds 16 to the red of 16 pixels."""
    return pixels(game)[..., 0].sum() / 16 / 16


COUNTABLE = (
    '<particles name="p" speed="0" shape="square" size="4" color="#100000" blend="add" life="2"/>'
)


@pytest.mark.parametrize(
    ("fields", "expected"), [("", [0, 50, 100, 200, 200]), ('warm="true"', [200] * 5)]
)
def test_a_stream_keeps_its_rate(load, fields, expected):
    game = load(
        f'<entity name="it" x="100" y="100"><emitter particles="p" rate="100" box="190 190" {fields}/></entity>',
        COUNTABLE,
        ROOT,
    )
    assert [
        game.step(ticks) or particle_count(game) for ticks in (0, 30, 30, 60, 500)
    ] == pytest.approx(expected, abs=2.5, rel=0.05)
    game["it"].visible = False
    game.step(30)
    game.destroy(game["it"])
    game.step(30)
    assert particle_count(game) == pytest.approx(100, abs=4)
    game.goto("main")
    game.step()
    assert particle_count(game) == pytest.approx(expected[0], abs=2.5, rel=0.05)


def test_a_fast_emitter_leaves_an_even_trail_and_can_pass_on_its_velocity(load):
    scene = '<entity y="{}" vx="3000"><emitter particles="p" rate="9000" inherit="{}"/></entity>'
    game = load(scene.format(50, 0) + scene.format(150, 1), COUNTABLE, ROOT)
    game.step(3)
    picture = pixels(game)[..., 0]
    assert picture[50, :150].min() > 0 and np.flatnonzero(picture[150]).tolist() == [
        148,
        149,
        150,
        151,
    ]


def test_particles_leave_the_hash_alone_and_look_the_same_however_often_they_are_drawn(load):
    scene = '<entity x="100" y="100"><emitter particles="p" rate="500"/><on event="tick">{}<set name="self.z" to="0 * random()"/></on></entity>'
    top = '<particles name="p" life="0.2 0.6" blend="add" color="#111"/>'
    drawn, undrawn, plain = (
        load(scene.format(more), top, ROOT) for more in ['<burst particles="p"/>'] * 2 + [""]
    )
    for _ in range(90):
        drawn.step()
        drawn.draw()
    undrawn.step(90)
    plain.step(90)
    assert drawn.state_hash() == undrawn.state_hash() == plain.state_hash()
    assert np.array_equal(pixels(drawn), pixels(undrawn)) and pixels(drawn).any()


def test_images_sparks_glows_and_tints(burst):
    Image.new("RGB", (8, 4), "lime").save("bit.png")
    assert (pixels(burst('image="bit.png" size="40" speed="0"'))[..., 1] == 255).sum() == 800
    spark = pixels(burst('shape="spark" size="50" spread="0"'))[..., 0] > 127
    assert (spark.any(axis=1).sum(), spark.any(axis=0).sum()) == (50, 8)
    glow = pixels(burst('shape="glow" size="80"'))[100, 100:, 0]
    assert glow[0] > 250 and (np.diff(glow) <= 0).all() and not glow[40:].any()
    confetti = pixels(burst('tints="red lime blue" shape="square"', 'count="99" box="190 190"'))
    assert (confetti == 255).sum(axis=(0, 1)).min() > 300


@pytest.mark.parametrize(
    ("kind", "z", "expected"), [("", 0, 128), ('emissive="true"', 0, 255), ("", -1, 0)]
)
def test_particles_take_their_depth_and_the_light(load, kind, z, expected):
    scene = f'<on event="start"><burst particles="p" x="100" y="100" z="{z}"/></on><entity><shape box="900 900" fill="black"/></entity>'
    assert (
        pixels(load(scene, f'<particles name="p" {kind}/>', ROOT, 'ambient="grey"'))[100, 100, 0]
        == expected
    )


@pytest.mark.parametrize(
    ("kind", "message"),
    [
        ('life="1 2 3"', "the least and the most"),
        ('color="red blu"', "Did you mean 'blue'"),
        ('size=""', "up to 64 numbers"),
    ],
)
def test_mistakes(mistakes, kind, message):
    assert message in mistakes("", f'<particles name="p" {kind}/>')[0]


def test_one_kind_keeps_its_order_at_many_depths(load):
    scene = """<repeat count="30" as="i"><entity x="{5 + i * 6}" y="100" z="{i}">
      <shape box="6 20" fill="red"/><on event="start"><burst particles="dot" count="1"/></on>
      <entity y="4" z="0.5"><shape box="6 8" fill="blue"/></entity>
    </entity></repeat>"""
    kind = '<particles name="dot" shape="square" size="4" speed="0" life="9" color="lime"/>'
    picture = pixels(load(scene, kind, ROOT))
    assert (picture[99, 5:185:6] == (0, 255, 0)).all() and (
        picture[100, 5:185:6] == (0, 0, 255)
    ).all()
