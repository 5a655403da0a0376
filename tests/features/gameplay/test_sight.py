import math
import random

import numpy as np
import pytest
import shapely
from helpers import LOG, note, pixels

WALL = '<entity x="200" y="0"><terrain box="20 100"/></entity>'
EVENTS = "".join(
    f'<on event="{event}">{note(f"[{event!r}, other.name]")}</on>' for event in ("seen", "lost")
)


def guard(fields, attributes="", more=""):
    return f'<entity name="guard" {attributes}><vision target="thief" {fields}/>{EVENTS}{more}</entity>'


def thief(x, y, more=""):
    return f'<entity name="thief" x="{x}" y="{y}">{more}</entity>'


@pytest.mark.parametrize(
    ("x", "y", "attributes", "sees"),
    [
        (150, 0, "", True),
        (250, 0, "", False),
        (250, 70, "", True),
        (100, 62, "", False),
        (290, 100, "", False),
        (290, 100, 'scale="2"', True),
        (-100, 0, 'flip_x="true"', True),
        (0, 100, 'angle="450"', True),
        (-15, 0, "", True),
    ],
)
def test_range_angle_walls_and_nearness(load, x, y, attributes, sees):
    game = load(WALL + guard('cone="60" near="20"', attributes) + thief(x, y), LOG)
    game.step()
    assert game.eval("[can_see(guard, thief), len(game.log) == 1]") == [sees, sees]


def test_seen_and_lost_come_once_each_as_it_passes_a_wall_hides_and_is_destroyed(load):
    game = load(WALL + guard('range="900" cone="170"') + thief(400, -200), LOG)
    game["thief"].vy = 100
    game.step(240)
    for visible in (False, True):
        game["thief"].visible = visible
        game.step()
    game.destroy(game["thief"])
    game.step(2)
    assert game.eval("game.log") == [["seen", "thief"], ["lost", "thief"]] * 3


def test_occluders_block_but_not_ones_own_and_glass_and_carved_walls_do_not(load):
    own = '<occluder circle="12"/>'
    game = load(
        guard("", more=own)
        + thief(280, 0, f"<entity>{own}</entity>")
        + '<entity x="100"><terrain box="9 99" material="glass"/></entity>'
        '<entity name="door" x="50" y="90"><occluder box="9 99"/></entity>'
        + WALL
        + '<on event="timer" after="1"><carve x="200" circle="20"/></on>',
        LOG + '<material name="glass" shadows="false"/>',
    )
    assert not game.eval("can_see(guard, thief)")
    game.step(60)
    assert game.eval("can_see(guard, thief) and can_see(thief, guard)")
    game["door"].y = 0
    assert not game.eval("can_see(guard, thief) or clear_line(20, 0, 80, 0)")


def test_darkness_hides_until_a_torch_finds_it(load):
    game = load(
        guard('light="0.3"')
        + thief(100, 0)
        + '<entity name="torch" x="100" y="150"><light radius="120"/></entity>',
        LOG,
        settings='ambient="#222"',
    )
    game.step(2)
    assert not game.eval("game.log")
    game["torch"].y = 40
    game.step()
    assert game.eval("game.log") == [["seen", "thief"]]


def test_lines_agree_with_shapely_on_a_random_level(load):
    chance = random.Random(3)
    walls = [
        shapely.Point(chance.uniform(-900, 900), chance.uniform(-900, 900)).buffer(
            chance.uniform(10, 90), 1
        )
        for _ in range(40)
    ]
    scene = "".join(
        f'<entity><terrain points="{" ".join(f"{x},{y}" for x, y in w.exterior.coords[:-1])}"/></entity>'
        for w in walls
    )
    game, whole, results = load(scene), shapely.union_all(walls), []
    while len(results) < 300:
        x, y, u, v = (chance.uniform(-900, 900) for _ in range(4))
        if not whole.intersects(shapely.Point(x, y)):
            results.append(game.eval(f"clear_line({x}, {y}, {u}, {v})"))
            assert results[-1] != whole.intersects(shapely.LineString([(x, y), (u, v)]))
    assert 30 < sum(results) < 270


Y, X = np.mgrid[:300, :400] + 0.5
PILLAR = '<entity x="210" y="150"><occluder box="20 40"/></entity>'
SHADOW = shapely.Polygon([(200, 130), (1100, -50), (1100, 350), (200, 170)])


def assert_covers(picture, area):
    assert picture[shapely.contains_xy(area.buffer(-1), X, Y)].min() == 255
    assert not picture[~shapely.contains_xy(area.buffer(1.5), X, Y)].any()


@pytest.mark.parametrize("attributes", ["", 'angle="180" flip_x="true"'])
def test_the_cone_is_drawn_up_to_what_blocks_it(load, attributes):
    game = load(
        PILLAR
        + f'<entity name="it" x="100" y="150" {attributes}><vision range="200" cone="60" fill="red"/></entity>',
        root='size="400 300"',
    )
    reach = 900 * math.tan(math.pi / 6)
    cone = shapely.Point(100, 150).buffer(200, 64) & shapely.Polygon(
        [(100, 150), (1000, 150 - reach), (1000, 150 + reach)]
    )
    assert_covers(pixels(game)[..., 0], cone - SHADOW)
    game["it"].vision.fade = 1
    assert pixels(game)[190, 191, 0] == pytest.approx(128, abs=4)
    game["it"].vision.fill = "none"
    assert not pixels(game).any()


@pytest.mark.parametrize(
    ("things", "place", "fields"),
    [
        ('<entity x="240" y="190"><occluder points="0,-12 12,0 0,12 -12,0"/></entity>', (240, 60, 135), 'cone="90"'),
        ('<entity x="280" y="190"><terrain box="20 20" fill="black"/></entity>', (330, 200, 225), 'cone="90"'),
        ('<entity x="280" y="190"><occluder box="20 20"/></entity>', (330, 199.9, 135), 'cone="90"'),
        ('<entity x="200" y="140"><occluder box="20 20"/></entity><entity x="160" y="160.1"><occluder box="20 20"/></entity>', (300, 150, 0), 'cone="360"'),
        ('<entity x="200" y="140"><occluder box="20 20"/></entity>', (300, 150, 0), 'cone="360"'),
    ],
)  # fmt: skip
def test_a_cone_that_grazes_a_column_has_no_hairline(load, things, place, fields):
    eye = '<entity x="{}" y="{}" angle="{}">'.format(*place)
    game = load(f'{things}{eye}<vision {fields} fill="red"/></entity>', root='size="400 300"')
    lit = pixels(game)[..., 0] > 40
    is_thin_across = lit[:, 2:-2] & ~lit[:, :-4] & ~lit[:, 4:]
    is_thin_down = lit[2:-2] & ~lit[:-4] & ~lit[4:]
    assert lit.sum() > 10_000 and is_thin_across.sum() + is_thin_down.sum() < 20
    if "360" in fields:
        assert lit[152:, 175:299].mean() > 0.9


def test_as_a_mask_it_makes_fog_of_war(load):
    fog = '<entity name="it" x="100" y="150"><mask layers="main"><entity><vision range="140" cone="360" fill="white"/></entity></mask></entity>'
    game = load(
        f'<entity><shape box="999 999" fill="red"/></entity>{PILLAR}{fog}', root='size="400 300"'
    )
    assert_covers(pixels(game)[..., 0], shapely.Point(100, 150).buffer(140, 64) - SHADOW)
    game["it"].x = 320
    assert pixels(game)[150, [190, 230], 0].tolist() == [0, 255]


def test_an_occluder_that_it_carries_does_not_blind_it(load):
    shield = '<entity x="20"><occluder box="4 40"/></entity>'
    game = load(guard('fill="red"', 'y="150"', shield) + thief(200, 150), LOG, 'size="400 300"')
    assert game.eval("can_see(guard, thief)") and pixels(game)[150, 100, 0] == 255


def test_lost_tells_where_it_was_last_seen(load):
    tell = note("[event.x, event.y, other.x]")
    eye = f'<entity><vision target="prey"/><on event="lost">{tell}</on></entity>'
    game = load(eye + '<entity name="prey" x="100" y="5" vx="60"/>', LOG)
    game.step(10)
    game["prey"].x, game["prey"].vx = -500, 0
    game.step(2)
    assert game.eval("game.log")[0] == pytest.approx([110, 5, -500])
