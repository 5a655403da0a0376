import math
import random

import numpy as np
import pytest
import shapely
from helpers import LOG, note, pixels
from PIL import Image

from engine.features.terrain import TerrainMap
from engine.geometry.outline import triangles

DOWN = 'gravity="0 900"'
MATERIALS = '<material name="a" friction="0.02"/><material name="b" friction="0.02"/><material name="rough" friction="0.5"/>'
SLAB = '<entity x="490" y="20"><terrain box="1000 40" material="a"/></entity>'
BLOCKS = """<repeat count="50" as="i"><entity x="{i * 20}" y="20">
<terrain box="20 40" material="{'a' if i % 2 else 'b'}"/></entity></repeat>"""


def path_of(load, floor, thing, angle=0):
    game = load(
        f'<entity angle="{angle}">{floor}{thing}</entity>',
        MATERIALS + '<material name="ball" restitution="0.7"/>',
        settings=DOWN,
    )
    path = []
    for _ in range(120):
        game.step()
        path += game.eval("[b.x, b.y, b.angle]")
    return path


@pytest.mark.parametrize("angle", [0, 7])
@pytest.mark.parametrize(
    "thing",
    [
        '<entity name="b" x="110" y="-80"><collider circle="8" material="ball"/><body/></entity>',
        '<entity name="b" x="20" y="-10" vx="400"><collider box="20 20"/><body/></entity>',
        '<entity name="b" x="20" y="-30" vx="300" vy="100"><collider box="20 20"/><mover/></entity>',
    ],
)
def test_fifty_blocks_give_the_same_path_as_one_long_block(load, thing, angle):
    assert path_of(load, BLOCKS, thing, angle) == pytest.approx(
        path_of(load, SLAB, thing, angle), abs=0.05
    )


def test_friction_changes_at_the_border_and_rules_hear_of_it(load):
    game = load(
        f"""<entity x="200" y="20"><terrain box="400 40" material="a"/></entity>
        <entity x="900" y="20"><terrain box="1000 40" material="rough"/></entity>
        <entity name="b" x="20" y="-5" vx="500"><collider box="20 10"/><body rotate="false"/>
        <on event="collide">{note("event.material")}</on></entity>""",
        MATERIALS + LOG,
        settings=DOWN,
    )
    losses = {}
    for _ in range(80):
        x, before = game.eval("[b.x, b.vx]")
        game.step()
        losses[x] = (before - game["b"].vx) * 60
    assert [loss for x, loss in losses.items() if 60 < x < 385] == pytest.approx(
        [90] * sum(60 < x < 385 for x in losses), abs=2
    )
    assert all(loss == pytest.approx(450, abs=5) for x, loss in losses.items() if x > 405)
    assert game.eval("game.log") == ["a", "rough"]


def test_cuts_take_from_earlier_pieces_and_backgrounds_do_not_collide(load):
    game = load(
        """<entity><terrain box="100 100" material="a"/></entity><entity><terrain circle="30" cut="true"/></entity>
        <entity><terrain circle="5" material="b"/></entity>
        <entity x="200"><terrain box="50 50" solid="false"/></entity>
        <entity x="300" layer="far"><terrain box="50 50"/></entity>""",
        MATERIALS + '<layer name="far" parallax="0.5"/>',
    )
    assert [game.eval(f"solid({x}, 0)") for x in (0, 20, 40, 60, 200, 300)] == [
        True,
        False,
        True,
        False,
        False,
        False,
    ]
    assert game.eval("[material_at(0, 0), material_at(40, 0), material_at(20, 0)]") == [
        "b",
        "a",
        "",
    ]


def test_a_piece_that_is_moved_or_destroyed_takes_its_ground_with_it(load):
    game = load(
        '<entity name="t" y="20"><terrain box="99 20"/></entity><entity name="b"><collider circle="10"/><body/></entity>',
        settings=DOWN,
    )
    game.step(90)
    assert game.eval("sleeping(b)")
    game["t"].y = 60
    game.step(90)
    assert game["b"].y == pytest.approx(40, abs=0.3)
    game.destroy(game["t"])
    game.step(30)
    assert game["b"].y > 100
    assert not game.resource(TerrainMap).cells


def test_a_thousand_carves_keep_picture_and_collision_true_to_the_polygon(load):
    game = load(
        """<entity x="400" y="350"><terrain box="700 400" fill="white"/></entity>
        <on event="round"><carve x="{event.x}" y="{event.y}" circle="{event.size}"/></on>
        <on event="square"><carve x="{event.x}" y="{event.y}" box="{event.size * 2} {event.size * 2}"/></on>""",
        """<test name="declares the events"><emit event="round"><var name="x" value="0"/><var name="y" value="0"/>
        <var name="size" value="0"/></emit><emit event="square"><var name="x" value="0"/><var name="y" value="0"/>
        <var name="size" value="0"/></emit></test>""",
    )
    chance, expected = random.Random(0), shapely.box(50, 150, 750, 550)
    for number in range(1000):
        size, x = chance.randint(2, 12), chance.randrange(40, 760, 4)
        y = chance.choice(
            [chance.randrange(150, 550, 4)] * 4 + [150 - size, 150, 150 + size, 256 + 95 / 256]
        )
        is_round = number % 2
        game.emit("round" if is_round else "square", x=x, y=y, size=size)
        expected -= (
            shapely.Point(x, y).buffer(size, 64)
            if is_round
            else shapely.box(x - size, y - size, x + size, y + size)
        )
        if number % 50 == 0:
            game.step()
            game.draw()
    terrain_map = game.resource(TerrainMap)
    terrain_map.refresh()
    fragments = [
        fragment for cell in terrain_map.cells.values() for fragment in cell.fragments.values()
    ]
    in_triangles = sum(shapely.area(shapely.polygons(triangles(f))).sum() for f in fragments)
    assert in_triangles == pytest.approx(sum(f.area for f in fragments), rel=1e-9)
    assert in_triangles == pytest.approx(expected.area, rel=0.003)
    assert sum(
        math.dist(e.start, e.end) for c in terrain_map.cells.values() for e in c.edges
    ) == pytest.approx(expected.length, rel=0.01)
    picture, boundary = pixels(game)[..., 0], expected.boundary
    assert picture.sum() / 255 == pytest.approx(expected.area, rel=0.005)
    for _ in range(400):
        x, y = chance.randrange(800) + 0.5, chance.randrange(600) + 0.5
        if boundary.distance(shapely.Point(x, y)) > 1.1:
            inside = bool(shapely.contains_xy(expected, x, y))
            assert game.eval(f"solid({x}, {y})") == inside
            assert picture[int(y), int(x)] == 255 * inside
            below = shapely.LineString([(x, y), (x, 700)]).intersection(expected)
            if not inside and below.length > 1 and shapely.get_parts(below)[0].length > 4:
                assert game.eval(f"ray({x}, {y}, 90, 700)") == pytest.approx(
                    below.bounds[1] - y, abs=0.5
                )


@pytest.mark.parametrize("driver", ["<body/>", "<platformer/>"])
def test_what_rested_on_carved_ground_falls_and_bedrock_stays(load, driver):
    game = load(
        f"""<entity y="50"><terrain box="900 100"/></entity><entity y="120"><terrain box="900 40" material="rock"/></entity>
        <entity name="b" y="-10"><collider box="20 20"/>{driver}</entity>
        <on event="timer" after="2"><carve x="0" y="60" box="80 300"/></on>""",
        '<material name="rock" carvable="false"/>',
        settings=DOWN,
    )
    game.step(180)
    assert game["b"].y == pytest.approx(90, abs=0.3)


@pytest.mark.parametrize("zoom", [0.37, 1, 2.3])
@pytest.mark.parametrize("angle", [0, 20])
def test_no_seam_shows_between_pieces_or_cells(load, zoom, angle):
    game = load(
        f"""<entity angle="{angle}"><repeat count="400" as="i"><entity x="{{i % 20 * 60 - 600}}" y="{{i // 20 * 60 - 600}}">
        <terrain box="60 60" fill="lime"/></entity></repeat></entity><entity x="0.3" y="0.6"><camera zoom="{zoom}"/></entity>""",
        root='size="240 240" background="red"',
    )
    assert np.abs(pixels(game) - [0, 255, 0]).max() <= (1 if zoom >= 1 else 20)


def test_a_texture_repeats_in_world_space_and_is_tinted(load, write):
    art = np.random.default_rng(0).integers(0, 256, (8, 8, 3), np.uint8)
    Image.fromarray(art).save("art.png")
    game = load(
        '<entity x="403" y="300"><terrain box="900 900" material="m"/></entity>',
        '<material name="m" texture="art.png" fill="#ff80ff"/>',
    )
    assert np.abs(pixels(game) - np.tile(art * [1, 128 / 255, 1], (75, 100, 1))).max() <= 2


def test_only_the_cells_in_view_are_drawn(load):
    sizes = []
    for width in (2000, 200_000):
        game = load(f'<entity><terrain box="{width} 300"/></entity>')
        game.draw()
        sizes.append(game.renderer.draw_lists[0].size)
    assert sizes[1] <= sizes[0]


@pytest.mark.parametrize("kind", ["collider", "terrain"])
@pytest.mark.parametrize(
    ("points", "inside", "outside"),
    [
        ("0,0 0,0 90,0 90,90 90,90 0,90 0,0", (45, 45), (95, 45)),
        ("0,0 90,90 90,0 0,90", (80, 45), (45, 10)),
        ("0,0 900,0 900,0.02", (899, 0.01), (450, 1)),
        ("0,0 90,0 90,90 45,10 0,90", (45, 5), (45, 60)),
        ("1e7,1e7 10000000.5,1e7 1e7,10000000.5", (1e7 + 0.1, 1e7 + 0.1), (1e7 + 0.4, 1e7 + 0.4)),
    ],
)
def test_awkward_outlines_are_repaired_and_never_become_their_hull(
    load, kind, points, inside, outside
):
    game = load(
        f'<entity><{kind} points="{points}"/></entity><entity y="-50"><collider circle="3"/><body/></entity>',
        settings=DOWN,
    )
    game.step(30)
    assert game.eval(f"[solid{inside}, solid{outside}]") == [True, False]


def test_terrain_with_no_area_or_no_end_is_refused(mistakes):
    assert (
        "game.xml:1: This outline encloses no area"
        in mistakes('<entity><terrain points="0,0 1,1 2,2"/></entity>')[0]
    )
    assert "too large" in mistakes('<entity><terrain box="1e9 1e9"/></entity>')[0]


def test_an_initial_value_can_ask_where_the_ground_is(load):
    game = load(
        """<entity y="350"><terrain box="900 100"/></entity><repeat count="3" as="i">
        <entity tags="t" y="{ray(0, 0, 90, 999) - 5}"><collider box="10 10"/><body/></entity></repeat>"""
    )
    assert [thing.y for thing in game.all("t")] == [295, 285, 275]


@pytest.mark.parametrize("count", [2, 30])
def test_setting_a_flag_to_what_it_is_heals_no_crater_however_many_pieces_do(load, count):
    game = load(
        f"""<repeat count="{count}" as="i"><entity x="{{i * 50}}"><terrain box="40 40"/>
        <on event="tick"><set name="self.terrain.solid" to="true"/></on></entity></repeat>
        <on event="start"><carve x="0" y="0" circle="5"/></on>"""
    )
    game.step(3)
    assert game.eval("[solid(0, 0), solid(10, 10)]") == [False, True]


def test_an_entity_can_take_the_row_of_a_piece_before_the_next_tick(load):
    rock = '<entity name="rock" y="-90"><terrain box="40 40"/></entity>'
    game = load(SLAB + rock, MATERIALS + '<template name="moth"/>')
    game.step()
    game.destroy(game["rock"])
    game.spawn("moth")
    game.step()
    assert not game.eval("solid(0, -90)")


def area_of_terrain(game):
    cells = game.resource(TerrainMap).cells.values()
    return sum(fragment.area for cell in cells for fragment in cell.fragments.values())


@pytest.mark.parametrize(
    ("name", "value", "crater"),
    [
        ("x", 30, (70, -45)),
        ("angle", 90, (45, 40)),
        ("scale", 2, (80, -90)),
        ("flip_x", True, (-40, -45)),
        ("terrain.material", "b", (40, -45)),
        ("terrain.box", [400, 100], (40, -45)),
    ],
)
def test_a_piece_that_is_moved_or_changed_keeps_its_holes(load, name, value, crater):
    game = load(
        """<entity name="t"><terrain box="300 100" material="a"/></entity>
        <on event="start"><carve x="40" y="-50" circle="20"/></on>""",
        MATERIALS,
    )
    game.set(f"t.{name}", value)
    game.step()
    assert game.eval(f"[solid{crater}, solid(0, 0)]") == [False, True]


def test_holes_keep_their_size_in_a_piece_that_moves_on_every_tick(load):
    game = load(
        """<entity vx="37" spin="23"><terrain box="300 100"/></entity>
        <on event="start"><carve x="0" y="-50" circle="30"/><carve x="99" y="0" box="10 200"/></on>"""
    )
    before = area_of_terrain(game)
    game.step(100)
    assert before < 28_000
    assert area_of_terrain(game) == pytest.approx(before, abs=0.01)


def test_a_moved_piece_stays_under_newer_ones(load):
    game = load(
        """<entity name="old" x="90" y="90"><terrain box="99 99" material="a" fill="red"/></entity>
        <entity x="90" y="90"><terrain box="40 40" material="b" fill="blue"/></entity>""",
        MATERIALS,
    )
    game.draw()
    game["old"].x += 5
    game.step()
    assert game.eval("material_at(90, 90)") == "b"
    assert pixels(game)[90, [90, 130]].tolist() == [[0, 0, 255], [255, 0, 0]]
