"""Pictures are compared with rays cast here, through the projections that docs/views.md gives."""

import numpy as np
import pytest
from helpers import pixels
from PIL import Image

ROOT = 'size="320 240"'
Y, X = np.mgrid[:240, :320] + 0.5
HALF = 0.5**0.5
RED, GREEN, BLUE = np.eye(3)


def camera(x=0, y=0, fields=""):
    return f'<entity name="eye" x="{x}" y="{y}"><camera {fields}/></entity>'


def isometric(z, focus=(0, 0)):
    """The place at height z that each pixel shows."""
    across, down = X - 160, (Y - 120 + z) * 2
    return focus[0] + (across + down) * HALF, focus[1] + (down - across) * HALF


def topdown(z, focus=(0, 0)):
    return focus[0] + (X - 160) * (1 - z / 300), focus[1] + (Y - 120) * (1 - z / 300)


def cast(project, prisms, cards=()):
    """The hue of the highest thing on each pixel's ray, and where that is sure."""
    hues, heights = np.zeros((*X.shape, 3)), np.full(X.shape, -1.0)
    for hue, (left, top, right, bottom), base, height in prisms:
        for z in np.arange(base, base + height + 0.01, 0.25):
            x, y = project(z)
            hit = (x > left) & (x < right) & (y > top) & (y < bottom) & (z > heights)
            hues[hit], heights[hit] = hue, z
    for hue, (x, y, base), (width, height) in cards:
        z = 120 + (x + y) * HALF / 2 - Y
        hit = (
            (abs(X - 160 - (x - y) * HALF) < width / 2)
            & (z > base)
            & (z < base + height)
            & (z > heights)
        )
        hues[hit], heights[hit] = hue, z[hit]
    shifted = [np.roll(hues, (i, j), (0, 1)) for i in (-2, 0, 2) for j in (-2, 0, 2)]
    return hues, (np.ptp(shifted, axis=0) == 0).all(axis=2)


def assert_shows(game, hues, sure):
    assert sure.mean() > 0.8 and np.array_equal((pixels(game) > 60)[sure], hues[sure] > 0)


def block(tag, hue, box, base, height):
    left, top, right, bottom = box
    fill = "#" + "".join(f"{int(part * 255):02x}" for part in hue)
    return f'<entity x="{(left + right) / 2}" y="{(top + bottom) / 2}" elevation="{base}"><{tag} box="{right - left} {bottom - top}" height="{height}" fill="{fill}"/></entity>'


# A 1 by 5 wall, a crate with another on it, and a bridge on two posts.
YARD = [
    (RED, (-100, -60, 0, -40), 0, 40),
    (BLUE, (40, -40, 70, -10), 0, 20),
    (RED + BLUE, (45, -35, 65, -15), 20, 15),
    (RED, (-40, 40, -30, 70), 0, 45),
    (RED, (40, 40, 50, 70), 0, 45),
    (BLUE, (-50, 40, 60, 70), 45, 8),
]
AROUND = [(x, y, 0) for y in (-70, -30) for x in (-110, -80, -50, -20, 10)] + [
    (-110, -50, 0),
    (10, -50, 0),
]
OVER = [(30, -25, 0), (55, -25, 35), (80, -25, 0), (55, -50, 0), (55, 0, 0)]
UNDER = [(5, y, 0) for y in (20, 40, 55, 70, 90)] + [(5, 55, 53)]


@pytest.mark.parametrize("tag", ["terrain", "block"])
@pytest.mark.parametrize("walk", [AROUND, OVER, UNDER], ids=["around", "over", "under"])
def test_the_order_is_that_of_true_depth(load, tag, walk):
    Image.new("RGB", (10, 30), "lime").save("walker.png")
    walker = '<entity name="it"><sprite image="walker.png" anchor="0.5 1"/></entity>'
    scene = "".join(block(tag, *prism) for prism in YARD[::-1])
    game = load(camera() + walker + scene, root=ROOT, settings='view="isometric"')
    for place in walk:
        game["it"].x, game["it"].y, game["it"].elevation = place
        assert_shows(game, *cast(isometric, YARD, [(GREEN, place, (10, 30))]))


def test_what_stands_is_drawn_from_far_to_near_and_over_what_lies(load):
    cards = [
        (RED, (12, 12, 0), (30, 40)),
        (GREEN, (0, 8, 0), (30, 40)),
        (BLUE, (0, -6, 0), (30, 40)),
    ]
    scene = "".join(
        f'<entity name="{fill}" x="{x}" y="{y}" angle="77"><shape points="-15,0 15,0 15,-40 -15,-40" upright="true" fill="{fill}"/></entity>'
        for fill, (_, (x, y, _), _) in zip(("red", "lime", "blue"), cards, strict=True)
    )
    game = load(
        camera() + scene + '<entity><shape box="120 80"/></entity>',
        root=ROOT,
        settings='view="isometric"',
    )
    floor = [(RED + GREEN + BLUE, (-60, -40, 60, 40), 0, 0)]
    assert_shows(game, *cast(isometric, floor, cards))
    game["red"].x = game["red"].y = -20
    assert_shows(game, *cast(isometric, floor, [(RED, (-20, -20, 0), (30, 40)), *cards[1:]]))


@pytest.mark.parametrize("tag", ["terrain", "block"])
@pytest.mark.parametrize("focus", [(0, 0), (90, -40), (50_000, 70_000)])
def test_raised_walls_lean_away_from_the_focus_anywhere_and_overlap_rightly(load, tag, focus):
    x, y = focus if focus[0] > 999 else (0, 0)
    boxes = [
        (RED, (20, -80, 40, 80), 100),
        (GREEN, (50, -20, 70, 20), 30),
        (BLUE, (-90, 30, -40, 60), 60),
    ]
    prisms = [(hue, np.add(box, (x, y, x, y)), 0, height) for hue, box, height in boxes]
    scene = "".join(block(tag, *prism) for prism in prisms)
    game = load(camera(*focus) + scene, root=ROOT, settings='view="topdown" eye_height="300"')
    assert_shows(game, *cast(lambda z: topdown(z, focus), prisms))


def test_a_flat_view_shows_tops_in_the_order_of_z_and_the_simulation_is_the_same(load):
    scene = (
        camera()
        + block("block", RED, (-50, -50, 50, 50), 0, 90)
        + '<entity vx="9"><shape circle="9" fill="lime"/></entity>'
    )
    games = [load(scene, root=ROOT, settings=f'view="{view}"') for view in ("flat", "isometric")]
    assert pixels(games[0])[120, [160, 200, 215]].tolist() == [[0, 255, 0], [255, 0, 0], [0, 0, 0]]
    for game in games:
        game.step(9)
        game.draw()
        game.set("scene.view", "topdown")
    assert games[0].state_hash() == games[1].state_hash()


def test_walls_have_a_top_and_an_upright_side_texture_and_follow_a_carve(load):
    Image.fromarray(np.uint8([[(255, 0, 0)] * 8] * 20 + [[(0, 255, 0)] * 8] * 20)).save("side.png")
    game = load(
        camera()
        + '<entity><terrain box="100 100" material="m"/></entity><on event="timer" after="1"><carve x="50" y="50" box="100 100"/></on>',
        '<material name="m" height="40" fill="blue" side_texture="side.png"/>',
        ROOT,
        'view="isometric"',
    )
    assert (
        abs(
            pixels(game)[[80, 115, 135, 135], [160, 140, 140, 180]]
            - [[0, 0, 255], [204, 0, 0], [0, 204, 0], [0, 163, 0]]
        ).max()
        <= 1
    )
    game.step(60)
    assert not pixels(game)[145, 160].any() and pixels(game)[115, 150, 1] > 150


@pytest.mark.parametrize(
    ("view", "near", "far"),
    [("isometric", (110, 145), (110, 175)), ("topdown", (120, 245), (205, 160))],
)
def test_a_wall_is_lit_on_the_side_that_faces_the_lamp(load, view, near, far):
    boxes = (
        [(-30, -30, 20, 20)] if view == "isometric" else [(80, -20, 120, 20), (-20, 80, 20, 120)]
    )
    lamp = {"isometric": 'x="-5" y="70"', "topdown": 'x="30" y="-30"'}[view]
    scene = "".join(block("terrain", RED + GREEN + BLUE, box, 0, 50) for box in boxes)
    game = load(
        camera()
        + scene
        + f'<entity {lamp}><light radius="{"300" if view == "isometric" else "105"}"/></entity>',
        root=ROOT,
        settings=f'view="{view}" eye_height="300" ambient="black"',
    )
    assert pixels(game)[near][0] > 60 and pixels(game)[far][0] < 12


def test_light_on_isometric_ground_is_what_light_at_says(load):
    scene = '<entity><shape box="999 999"/></entity><entity x="30" y="-20"><light radius="150"/></entity><entity x="70"><occluder box="10 40"/></entity>'
    game = load(camera() + scene, root=ROOT, settings='view="isometric" ambient="#333"')
    picture, (x, y) = pixels(game)[..., 0], isometric(0)
    for spot in [(120, 190), (100, 150), (140, 130), (158, 232), (20, 20)]:
        assert picture[spot] == pytest.approx(
            255 * game.eval(f"light_at({x[spot]}, {y[spot]})"), abs=4
        )


@pytest.mark.parametrize("upright", ["true", "false"])
@pytest.mark.parametrize(("lamp", "side"), [((60, -60), 1), ((-60, 60), -1)])
def test_a_normal_mapped_dome_faces_the_light(load, upright, lamp, side):
    down, across = (np.mgrid[:40, :40] - 19.5) / 28
    Image.new("RGB", (40, 40), "grey").save("dome.png")
    Image.fromarray(
        np.uint8(np.dstack([128 + 127 * across, 128 - 127 * down, 0 * down + 255]))
    ).save("normals.png")
    dome = (
        f'<entity><sprite image="dome.png" normal_map="normals.png" upright="{upright}"/></entity>'
    )
    game = load(
        camera() + dome + '<entity x="{}" y="{}"><light radius="900"/></entity>'.format(*lamp),
        root=ROOT,
        settings='view="isometric" ambient="black"',
    )
    towards, middle, away = pixels(game)[120, [160 + 15 * side, 160, 160 - 15 * side], 0]
    assert towards > middle + 5 > away + 25


@pytest.mark.parametrize(("view", "project"), [("isometric", isometric), ("topdown", topdown)])
def test_the_mouse_picks_the_ground_a_top_or_a_side(load, view, project):
    scene = block("terrain", RED, (20, -20, 80, 20), 0, 40) + block(
        "block", BLUE, (-90, -20, -40, 20), 10, 20
    ).replace("<entity", '<entity name="crate"')
    game = load(camera() + scene, root=ROOT, settings=f'view="{view}" eye_height="300"')
    for z, (x, y), crate in [
        (0, (0, 70), False),
        (40, (50, 0), False),
        (30, (-60, 5), True),
        (20, (80 if view == "isometric" else 20, 0), False),
    ]:
        spot = np.unravel_index(np.hypot(project(z)[0] - x, project(z)[1] - y).argmin(), X.shape)
        game.point(X[spot], Y[spot])
        assert game.eval("[mouse_x(), mouse_y()]") == pytest.approx([x, y], abs=1.5)
        assert game.eval("picked('crate') == crate") == crate


def test_picked_gives_the_nearest_that_no_wall_hides(load):
    Image.new("RGB", (20, 60), "lime").save("tree.png")
    trees = "".join(
        f'<entity name="{name}" tags="tree" x="{at}" y="{at}"><sprite image="tree.png" anchor="0.5 1"/></entity>'
        for name, at in [("near", 0), ("far", -30)]
    )
    game = load(
        camera() + trees + block("terrain", RED, (10, 10, 40, 40), 0, 30),
        root=ROOT,
        settings='view="isometric"',
    )
    found = [
        game.point(*spot) or game.eval("text(picked('tree'))")
        for spot in [(160, 80), (160, 50), (160, 110), (190, 80)]
    ]
    assert found == ["near", "far", "none", "none"]


AXES = '<axis name="across"/><axis name="down"/>'
WALKER = '<entity name="it"><collider circle="10"/><topdown across="across" down="down" speed="100"/></entity>'


@pytest.mark.parametrize(
    ("view", "way"), [("topdown", (0, -100)), ("isometric", (-100 * HALF, -100 * HALF))]
)
def test_up_on_the_stick_is_up_on_the_screen(load, view, way):
    game = load(WALKER, AXES, settings=f'view="{view}"')
    game.set_axis("down", -1)
    game.step(10)
    assert game.eval("[it.vx, it.vy]") == pytest.approx(way, abs=1e-9)
    game.set_axis("down", 0)
    game.step(6)
    assert game.eval("[it.vx, it.vy]") == [0, 0]


def test_a_topdown_character_slides_along_a_wall_and_is_no_faster_diagonally(load):
    game = load(WALKER + '<entity x="40"><terrain box="20 9000"/></entity>', AXES)
    game.set_axis("across", 1)
    game.set_axis("down", 1)
    game.step(120)
    assert game.eval("[it.x, it.vy]") == pytest.approx([20, 100 * HALF], abs=0.1)


MATERIALS = '<material name="grass" fill="lime"/><material name="rock" fill="red"/><material name="sand" fill="blue"/>'


@pytest.fixture
def ramp(load):
    def ramp(fields="", more="", settings=""):
        """Level at 0, then a slope of 45° from x = -20 to 60, then level at 80."""
        Image.fromarray(
            np.uint8(np.tile(np.clip((np.arange(41) - 19) / 4, 0, 1) * 255, (41, 1)))
        ).save("map.png")
        land = f'<entity><landscape size="800 800" cell="20" height="80" height_map="map.png" material="grass" {fields}/></entity>'
        return load(camera() + land + more, MATERIALS, ROOT, f'view="isometric" {settings}')

    return ramp


def at_ground(game, x, y):
    rise = game.eval(f"height_at({x}, {y}) - height_at(0, 0)")
    return round(120 + (x + y) * HALF / 2 - rise), round(160 + (x - y) * HALF)


def test_a_height_map_is_read_again_when_its_file_changes(load):
    for level, side in ((255, 4), (51, 40)):
        Image.new("L", (side, side), level).save("map.png")
        game = load('<entity><landscape size="100 100" height="50" height_map="map.png"/></entity>')
        assert game.eval("height_at(0, 0)") == pytest.approx(50 * level / 255)


def test_a_height_map_gives_heights_and_materials_by_slope(ramp):
    game = ramp('steep="rock" low="sand" low_height="20"')
    assert game.eval(
        "[height_at(-100, 0), height_at(30, 77), height_at(200, 0), slope_at(20, 0)]"
    ) == pytest.approx([0, 50, 80, 45], abs=0.5)
    game["eye"].camera.rotate, game["eye"].angle = True, 180  # so that the slope faces the eye
    rows = [
        round(120 - x * HALF / 2 - (game.eval(f"height_at({x}, 0)") - 20)) for x in (-90, 20, 120)
    ]
    columns = [round(160 - x * HALF) for x in (-90, 20, 120)]
    assert pixels(game)[rows, columns].argmax(axis=1).tolist() == [2, 0, 1]


def test_things_stand_on_hills_which_hide_them_and_the_mouse_finds_the_surface(ramp):
    game = ramp(
        more='<entity name="it" x="120" y="40"><shape points="-5,0 5,0 5,-12 -5,-12" upright="true"/></entity>'
    )
    row, column = at_ground(game, 120, 40)
    assert pixels(game)[[row - 6, row + 4], column, 0].tolist() == [255, 0]
    game.point(column, row)
    assert game.eval("[mouse_x(), mouse_y()]") == pytest.approx([120, 40], abs=1.5)
    game["it"].x = -20
    assert not pixels(game)[..., 0].any()


def test_a_slope_that_faces_the_sun_is_brighter(load):
    land = '<entity><landscape size="900 900" height="90" hill_size="200" seed="4"/></entity><entity name="sun"><sun shadows="false" intensity="0.5"/></entity>'
    game = load(camera() + land, root=ROOT, settings='view="isometric" ambient="black"')
    morning = pixels(game)[..., 0]
    game["sun"].angle = 180
    gain = morning - pixels(game)[..., 0]
    for x, y in [(-60, 30), (40, 40), (70, -50), (0, 90)]:
        rise = game.eval(f"(height_at({x + 8}, {y}) - height_at({x - 8}, {y})) / 16")
        assert abs(rise) < 0.06 or np.sign(gain[at_ground(game, x, y)]) == np.sign(rise)
    assert gain.max() > 10 and gain.min() < -10


@pytest.mark.parametrize("seed", [0, 1])
def test_generated_ground_and_rock_have_no_cracks_and_follow_their_seed(load, seed):
    def scene(seed):
        land = f'<entity><landscape size="1500 1500" seed="{seed}" hill_size="150" material="grass" steep="grass"/></entity>'
        return load(
            camera(3, 7, 'zoom="0.77"') + land,
            MATERIALS,
            ROOT + ' background="red"',
            'view="isometric"',
        )

    assert not pixels(scene(seed))[..., 0].any()
    assert np.array_equal(pixels(scene(seed)), pixels(scene(seed))) and not np.array_equal(
        pixels(scene(seed)), pixels(scene(9))
    )
    rock = load(
        camera(128, 128) + '<entity x="128" y="128"><terrain circle="90" material="m"/></entity>',
        f'<material name="m" height="{60 + seed * 7}" roughness="6"/>',
        ROOT,
        'view="isometric"',
    )
    picture = pixels(rock)[..., 0]
    assert picture[45:150, 110:210].min() > 0 and len(np.unique(picture[130:150, 110:210])) > 8


@pytest.mark.parametrize("scene", ["first", "later"])
def test_the_sea_is_solid_for_first_values_and_start_rules(load, scene):
    asked = (
        "[solid(-290, -290), solid(0, 0), path_length(0, 0, -290, -290), ray(0, 0, 0, 900) lt 300]"
    )
    island = f"""<entity><landscape size="600 600" island="1" sea="5" seed="1"/></entity>
        <entity name="it"><var name="first" value="{{solid(-290, -290)}}"/><var name="then" value="[]"/>
          <on event="start"><set name="self.then" to="{asked}"/></on></entity>"""
    game = load(island) if scene == "first" else load(top=f'<scene name="isle">{island}</scene>')
    if scene == "later":
        game.goto("isle")
        game.step()
    assert game.eval("[it.first, it.then]") == [True, [True, False, -1, True]]
    game.step(2)
    assert len(game.eval("within(-290, -290, 1)")) == 1


def test_sea_and_cliffs_are_solid_and_go_with_their_landscape(ramp):
    game = ramp('sea="10" cliff_angle="40"')
    assert game.eval("[solid(-100, 0), solid(20, 0), solid(100, 0), solid(450, 0)]") == [
        True,
        True,
        False,
        True,
    ]
    assert game.eval("[path_length(100, 0, 300, 0), path_length(100, 0, -200, 0)]") == [
        pytest.approx(200),
        -1,
    ]
    assert pixels(game)[at_ground(game, -150, 0)][2] > 100
    game.destroy(game.entity(2))
    assert not game.eval("solid(-100, 0)")


@pytest.mark.parametrize(("view", "project"), [("isometric", isometric), ("topdown", topdown)])
def test_a_layer_mask_keeps_depth(load, view, project):
    mask = '<entity layer="hud" x="160" y="120"><mask box="900 900" layers="main"/></entity>'
    game = load(
        camera() + "".join(block("block", *p) for p in YARD[::-1]) + mask,
        root=ROOT,
        settings=f'view="{view}" eye_height="300"',
    )
    assert_shows(game, *cast(project, YARD))


@pytest.mark.parametrize(
    "content",
    [
        '<text value=""/>',
        '<block box="9 9" height="0" material="m"/>',
        '<block circle="0" material="m"/>',
    ],
)
def test_what_has_no_size_is_no_trouble(load, content):
    game = load(
        f'<entity x="-999">{content}</entity>',
        '<material name="m" roughness="3"/>',
        ROOT,
        'view="isometric"',
    )
    assert not pixels(game).any()


def test_a_clear_block_is_drawn_over_what_stands_behind_it(load):
    card = '<entity x="-30" y="-30"><shape box="20 20" fill="red" upright="true"/></entity>'
    game = load(
        camera() + '<entity><block box="30 30" height="30" fill="#0000ff80"/></entity>' + card,
        root=ROOT,
        settings='view="isometric"',
    )
    assert abs(pixels(game)[92, 160] - (127, 0, 128)).max() <= 1


def test_picking_follows_the_layers_and_the_sea_cannot_be_carved(load, ramp):
    scene = '<entity z="1" tags="t"><block box="60 60" height="20"/></entity><entity name="coin" tags="t" elevation="20"><shape circle="9"/></entity>'
    scene += '<entity name="sunk" layer="over" elevation="-10" x="-42" y="-42"><shape circle="9"/></entity><entity layer="hud" x="0" y="0"><block box="999 999" height="99"/></entity>'
    game = load(
        camera() + scene, '<layer name="main"/><layer name="over"/>', ROOT, 'view="isometric"'
    )
    game.point(160, 100)
    assert game.eval("picked('t') == coin and picked('sunk') and abs(mouse_x()) lt 0.01")
    game = ramp('sea="10"', '<on event="tick"><carve x="-100" y="0" circle="50"/></on>')
    game.step(2)
    assert game.eval("solid(-100, 0)")


@pytest.mark.parametrize("view", ["flat", "topdown", "isometric"])
def test_a_child_is_picked_as_its_parent_where_screen_x_says_it_is(load, view):
    tower = """<entity name="tower" x="90" y="40"><entity name="top" x="60" elevation="50">
        <shape circle="4"/><oscillate elevation="20"/></entity>
        <entity layer="hud"><shape box="4000 4000"/></entity></entity><entity><camera zoom="1.5"/></entity>"""
    game = load(tower, settings=f'view="{view}"')
    game.step(15)
    assert game.eval("top.elevation") == pytest.approx(70)
    x, y = game.eval("[screen_x(top), screen_y(top)]")
    for miss in (0, 20):
        game.point(x + miss, y)
        game.step()
        assert game.eval("picked('tower') == tower") == (not miss)
