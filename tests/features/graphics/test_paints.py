"""Gradients and colour points. Expected values are computed here from CSS's definitions."""

import numpy as np
import pytest
from helpers import pixels

Y, X = np.mgrid[:100, :200] + 0.5


@pytest.fixture
def render_shape(load):
    def render_shape(fields, attributes='x="100" y="50"', **options):
        return pixels(
            load(f"<entity {attributes}><shape {fields}/></entity>", root='size="200 100"'),
            **options,
        )

    return render_shape


@pytest.mark.parametrize(
    ("gradient", "expected"),
    [
        ("linear-gradient(black, white)", Y / 100),
        ("linear-gradient(to left, black, white)", 1 - X / 200),
        ("linear(0.25turn, black 25%, white 150px)", (X - 50) / 100),
        ("linear-gradient(to bottom right, black, white)", (X / 200 + Y / 100) / 2),
        ("linear-gradient(45deg, black, white)", (X + 100 - Y) / 300),
        ("linear-gradient(90deg, black, rgb(255, 255, 255), black)", 1 - abs(X - 100) / 100),
        ("linear-gradient(90deg, black 0 30%, white 30%)", X > 60),
        ("linear-gradient(white, transparent)", 1 - Y / 100),
        ("radial-gradient(black, white)", np.hypot(X / 100 - 1, Y / 50 - 1) / 2**0.5),
        (
            "radial-gradient(circle closest-side, black 50%, white)",
            np.hypot(X - 100, Y - 50) / 25 - 1,
        ),
        ("radial-gradient(80px 40px at top left, black, white)", np.hypot(X / 80, Y / 40)),
    ],
)
def test_gradients(render_shape, gradient, expected):
    assert (
        abs(
            render_shape(f'box="200 100" gradient="{gradient}"')[..., 0]
            - 255 * np.clip(expected, 0, 1)
        ).max()
        < 1.5
    )


def test_a_gradient_turns_with_its_shape_is_tinted_and_spares_the_stroke(render_shape):
    picture = render_shape(
        'circle="40" gradient="linear(black, white)" fill="lime" stroke="red" stroke_width="4"',
        'x="100" y="50" angle="90"',
    )
    assert abs(picture[50, 80] - (0, 255 * 59.5 / 80, 0)).max() < 1.5
    assert picture[50, 140].tolist() == [255, 0, 0]


U = "-90,-40 -10,-40 -10,20 10,20 10,-40 90,-40 90,40 -90,40"


@pytest.mark.parametrize("outline", [f'points="{U}"', f'spline="{U}"', 'box="190 90"'])
def test_each_colour_point_shows_exactly_its_colour_and_the_blend_is_smooth(render_shape, outline):
    points = {
        (-70, -20): (255, 0, 0),
        (-40, 10): (0, 128, 255),
        (60, 0): (250, 250, 10),
        (20, 30): (0, 0, 0),
    }
    colors = "; ".join(f"{x + 0.5},{y + 0.5} rgb{color}" for (x, y), color in points.items())
    picture = render_shape(f'{outline} colors="{colors}"')
    assert {(x, y): tuple(picture[y + 50, x + 100]) for x, y in points} == points
    assert abs(np.diff(picture[78, 20:180], axis=0)).max() < 12


def test_colour_goes_round_a_gap_and_not_across_it(render_shape):
    picture = render_shape(f'points="{U}" colors="-15,-35 red; 85,-35 blue"')
    red, _, blue = picture[15, 115]  # 30 px from red across the gap, but 130 round it; 70 from blue
    assert blue / 255 == pytest.approx(130**2 / (130**2 + 70**2), abs=0.04) and red + blue in (
        254,
        255,
        256,
    )


def test_colours_with_no_position_go_to_the_outlines_points(render_shape):
    picture = render_shape('box="200 100" colors="red lime blue rgb(255, 255, 0)"')
    assert picture[[0, 0, -1, -1], [0, -1, -1, 0]].tolist() == [
        [255, 0, 0],
        [0, 255, 0],
        [0, 0, 255],
        [255, 255, 0],
    ]


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ('gradient="red blue"', "written as in CSS"),
        ('gradient="linear(red)"', "two colours or more"),
        ('gradient="linear(to there, red, blue)"', "not a direction"),
        ('gradient="radial(red, blu)"', "Did you mean 'blue'"),
        ('colors="red blue"', "has 2 with no place, and the outline has 4"),
        ('colors="red 0,0 blue 1,1"', "Put ; between"),
    ],
)
def test_mistakes(mistakes, fields, message):
    assert message in mistakes(f'<entity><shape box="9 9" {fields}/></entity>')[0]
