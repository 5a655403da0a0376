"""Shapes. Pixels are compared with values computed here, never with earlier output."""

import math

import numpy as np
import pytest
import shapely
from helpers import pixels

from engine.render import context

SMALL = 'size="100 100"'


def at_centre(content, attributes=""):
    return f'<entity name="e" x="50" y="50" {attributes}>{content}</entity>'


def test_the_context_is_held_to_opengl_3_3():
    info = context.current().info
    assert context.current().version_code == 330 or "Mesa" not in info["GL_VERSION"]


@pytest.mark.parametrize("outline", ['box="20 10"', 'points="-10,-5 10,-5 10,5 -10,5"'])
def test_a_colour_reaches_the_screen_unchanged_on_exactly_its_pixels(load, outline):
    game = load(
        at_centre(f'<shape {outline} fill="#12c47b"/>'), root=f'{SMALL} background="#202122"'
    )
    expected = np.tile([0x20, 0x21, 0x22], (100, 100, 1))
    expected[45:55, 40:60] = 0x12, 0xC4, 0x7B
    assert (pixels(game) == expected).all()


STAR = [(0, -40), (10, -10), (40, -12), (14, 8), (25, 38), (0, 18), (-25, 38), (-14, 8), (-40, -12)]
STAR_POINTS = " ".join(f"{x},{y}" for x, y in STAR)
DISC = shapely.Point(0, 0).buffer(30, 64)
SQUARE = shapely.box(-20, -20, 20, 20)


@pytest.mark.parametrize("angle", [0, 23])
@pytest.mark.parametrize(
    ("attributes", "area"),
    [
        ('circle="30"', DISC),
        ('box="40 40"', SQUARE),
        ('box="60 60" corner="10"', SQUARE.buffer(10, 64)),
        (f'points="{STAR_POINTS}"', shapely.Polygon(STAR)),
        ('path="M-30 0A30 30 0 0 1 30 0A30 30 0 0 1-30 0ZM-20-20h40v40h-40z"', DISC - SQUARE),
        ('circle="30" fill="none" stroke="white" stroke_width="6"', DISC.exterior.buffer(3)),
        (
            'path="M-30 0H30" fill="none" stroke="white" stroke_width="4"',
            shapely.box(-30, -2, 30, 2),
        ),
    ],
)
def test_edges_are_as_bright_as_the_pixel_is_covered(load, attributes, area, angle):
    picture = pixels(load(at_centre(f"<shape {attributes}/>", f'angle="{angle}"'), root=SMALL))
    x, y = np.meshgrid(np.arange(100) - 50, np.arange(100) - 50)
    turned = shapely.affinity.rotate(area, angle, origin=(0, 0))
    covered = shapely.area(shapely.intersection(shapely.box(x, y, x + 1, y + 1), turned))
    error = np.abs(picture[..., 0] / 255 - covered)
    edge = (covered > 1e-6) & (covered < 1 - 1e-6)
    assert error[edge].sum() <= 0.05 * edge.sum()
    assert error.max() < 0.45
    assert picture[..., 0].sum() / 255 == pytest.approx(area.area, rel=0.006)


@pytest.mark.parametrize("outline", ['box="80 0.25"', 'points="-40,0 40,0 40,0.25 -40,0.25"'])
@pytest.mark.parametrize("y", [0, 0.3, 0.5])
def test_a_line_thinner_than_a_pixel_is_faint_and_steady(load, outline, y):
    game = load(f'<entity x="50" y="{50 + y}"><shape {outline}/></entity>', root=SMALL)
    assert pixels(game)[:, 50, 0].sum() == pytest.approx(64, abs=3)


def test_a_translucent_concave_shape_has_no_inner_seams(load):
    shape = '<shape spline="-45,-40 0,-20 40,-45 45,20 5,25 -30,45" opacity="0.5"/>'
    picture = pixels(load(at_centre(shape), root=SMALL))[..., 0]
    assert picture.max() == 128
    assert (picture[38:68, 25:85] == 128).all()


@pytest.mark.parametrize(
    ("blend", "expected"),
    [
        ("normal", (150, 100, 50)),
        ("add", (200, 150, 100)),
        ("multiply", (89, 70, 50)),
        ("erase", (50, 50, 177)),
        ("replace", (100, 50, 127)),
    ],
)
def test_blending(load, blend, expected):
    under = '<shape box="60 60" fill="rgb(100,100,100)"/>'
    over = (
        f'<entity><shape circle="20" fill="rgb(200,100,0)" opacity="0.5" blend="{blend}"/></entity>'
    )
    picture = pixels(load(at_centre(under + over), root=f'{SMALL} background="blue"'))
    assert picture[50, 50] == pytest.approx(expected, abs=1)
    assert picture[31, 31].tolist() == [100, 100, 100]


def test_order_is_by_layer_then_z_then_creation_with_children_following(load):
    def square(name, color, attributes="", inside=""):
        return (
            f'<entity name="{name}" {attributes}><shape box="9 9" fill="{color}"/>{inside}</entity>'
        )

    game = load(
        square("hud", "#000001", 'layer="hud"')
        + square("front", "#000002", 'layer="front"', square("kid", "#000003"))
        + square("high", "#000004", 'z="1"')
        + square("first", "#000005")
        + square("second", "#000006")
        + square("back", "#000007", 'layer="back" z="9"'),
        '<layer name="back"/><layer name="main"/><layer name="front"/>',
    )
    seen = []
    for name in ("hud", "kid", "front", "high", "second", "first", "back"):
        seen.append(pixels(game)[1, 1, 2])
        game[name].visible = False
    assert seen == [1, 3, 2, 4, 6, 5, 7]


def test_a_hidden_parent_hides_its_children_and_changes_show_at_once(load):
    game = load(at_centre('<entity name="kid" x="20"><shape circle="3"/></entity>'), root=SMALL)
    assert pixels(game)[50, 70, 0] == 255
    game["e"].angle, game["kid"].shape.fill, game["kid"].shape.circle = 90, "lime", 9
    assert pixels(game)[76, 50].tolist() == [0, 255, 0]
    game["e"].visible = False
    assert not pixels(game).any()


def test_ever_changing_shapes_and_text_do_not_fill_the_memory(load, monkeypatch):
    monkeypatch.setattr("engine.render.renderer._POOL_LIMIT", 100)
    game = load(
        at_centre(
            """<shape circle="1"/><entity y="40"><text value="{tick}" size="9"/></entity>
            <on event="tick"><set name="self.shape.circle" to="tick / 20"/></on>"""
        ),
        root=SMALL,
    )
    for _ in range(400):
        game.step()
        game.draw()
    assert game.renderer.pool.size <= 110
    assert pixels(game)[:80, :, 0].sum() / 255 == pytest.approx(math.pi * 400, rel=0.01)


def test_a_deep_hierarchy_is_drawn_where_its_world_pose_is(load):
    link = '<entity x="4" angle="9" scale="1.02" spin="20" flip_x="{}">'
    chain = "".join(link.format(at == 7) for at in range(20)).replace("True", "true")
    tip = '<entity name="tip"><shape circle="2"/></entity>'
    game = load(at_centre(chain.replace("False", "false") + tip + "</entity>" * 20), root=SMALL)
    game.step(5)
    lit = pixels(game)[..., 0]
    down, across = (np.average(grid + 0.5, weights=lit) for grid in np.indices(lit.shape))
    assert (across, down) == pytest.approx((game["tip"].world_x, game["tip"].world_y), abs=0.1)
