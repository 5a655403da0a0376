import numpy as np
import pytest
import shapely
from helpers import pixels
from PIL import Image

ROOT = 'size="400 300"'
Y, X = np.mgrid[:300, :400] + 0.5
HILL = [
    (-50, 130),
    (100, 130),
    (200, 100),
    (260, 100),
    (280, 200),
    (450, 200),
    (450, 400),
    (-50, 400),
]
BLAST = '<on event="timer" after="1"><carve x="{}" y="{}" circle="30"/></on>'


def terrain(points=HILL, fields='material="soil"'):
    return (
        f'<entity><terrain points="{" ".join(f"{x},{y}" for x, y in points)}" {fields}/></entity>'
    )


def soil(fields="", strips=""):
    return f'<material name="soil" fill="red" {fields}>{strips}</material>'


def assert_covers(picture, area):
    assert picture[shapely.contains_xy(area.buffer(-1), X, Y)].min() == 255
    assert not picture[~shapely.contains_xy(area.buffer(1.2), X, Y)].any()


def test_an_outline_follows_the_fused_edge_and_a_carve(load):
    block = [(20, 60), (60, 60), (60, 200), (20, 200)]
    game = load(
        terrain() + terrain(block) + BLAST.format(128, 250),
        soil('stroke="lime" stroke_width="6"'),
        ROOT,
    )
    area = shapely.Polygon(HILL) | shapely.Polygon(block)
    assert_covers(pixels(game)[..., 1], area - area.buffer(-6))
    game.step(60)
    area -= shapely.Point(128, 250).buffer(30)
    assert_covers(pixels(game)[..., 1], area - area.buffer(-6))


def band(points, above, below):
    return shapely.Polygon(
        [(x, y - above) for x, y in points] + [(x, y + below) for x, y in points[::-1]]
    )


def test_a_strip_lies_on_gentle_slopes_with_no_seam_and_follows_a_carve(load):
    game = load(
        terrain() + BLAST.format(60, 130),
        soil(strips='<strip fill="lime" depth="10" height="4"/>'),
        ROOT,
    )
    assert_covers(pixels(game)[..., 1], band(HILL[:4], 4, 10) | band(HILL[4:6], 4, 10))
    game.step(60)
    green = pixels(game)[..., 1]
    assert not green[:142, 32:88].any() and green[165, 60] == 255


@pytest.mark.parametrize(
    ("side", "box"),
    [
        ("top", (100, 97, 300, 108)),
        ("bottom", (100, 192, 300, 203)),
        ("left", (97, 100, 108, 200)),
        ("right", (292, 100, 303, 200)),
    ],
)
def test_each_side(load, side, box):
    scene = '<entity x="200" y="150"><terrain box="200 100" material="soil"/></entity>'
    game = load(
        scene, soil(strips=f'<strip side="{side}" fill="lime" depth="8" height="3"/>'), ROOT
    )
    assert_covers(pixels(game)[..., 1], shapely.box(*box))


def test_a_strip_keeps_to_its_own_material_and_inside_a_thin_ledge(load):
    ledge, rock = shapely.box(20, 100, 380, 104), shapely.box(200, 100, 250, 104)
    scene = terrain(shapely.box(0, 0, 400, 300).exterior.coords, 'solid="false" fill="navy"')
    scene += terrain(ledge.exterior.coords) + terrain(rock.exterior.coords, 'fill="blue"')
    assert_covers(
        pixels(load(scene, soil(strips='<strip fill="lime" depth="20"/>'), ROOT))[..., 1],
        ledge - rock,
    )


@pytest.mark.parametrize("shape", ["grass", "lumps"])
def test_a_shaped_strip_varies_within_its_bounds_and_has_no_seam(load, shape):
    game = load(
        terrain(), soil(strips=f'<strip shape="{shape}" fill="lime" depth="12" height="10"/>'), ROOT
    )
    green = pixels(game)[..., 1]
    assert green[shapely.contains_xy(band([*HILL[:3], (255, 100)], -1, 5), X, Y)].min() == 255
    assert not green[~shapely.contains_xy(band(HILL[:4], 11, 13).buffer(1), X, Y) & (X < 270)].any()
    assert len(set((green[:, :100] > 127).argmax(axis=0))) > 2


def test_an_image_strip_stays_upright_and_repeats(load, write):
    Image.fromarray(np.uint8(np.dstack([0 * X, X * 8, Y * 16])[:16, :32])).save("turf.png")
    picture = pixels(
        load(terrain(), soil(strips='<strip image="turf.png" height="6" depth="10"/>'), ROOT)
    )
    down = Y - np.interp(X, *np.transpose(HILL[:4])) + 6
    within = (down > 1) & (down < 15) & (X < 258) & (X % 32 > 1) & (X % 32 < 31)
    assert abs(picture - np.dstack([0 * X, X % 32 * 8, down * 16]))[within].max() < 2


def test_a_decal_is_clipped_to_the_ground_as_either_changes(load):
    scene = (
        terrain() + '<entity name="mark" x="130" y="130"><decal circle="50" fill="lime"/></entity>'
    )
    game = load(scene + BLAST.format(130, 160), soil(), ROOT)
    ground = shapely.Polygon(HILL)
    assert_covers(pixels(game)[..., 1], ground & shapely.Point(130, 130).buffer(50))
    game.step(60)
    ground -= shapely.Point(130, 160).buffer(30)
    assert_covers(pixels(game)[..., 1], ground & shapely.Point(130, 130).buffer(50))
    game["mark"].x = 250
    assert_covers(pixels(game)[..., 1], ground & shapely.Point(250, 130).buffer(50))
    game["mark"].y = -200
    assert not pixels(game)[..., 1].any()


def test_an_image_decal_looks_like_a_sprite_where_there_is_ground(load, write):
    Image.fromarray(np.uint8(np.dstack([X * 4, Y * 4, 0 * X])[:60, :60])).save("mark.png")
    scene = (
        terrain()
        + '<entity x="50" y="130" angle="90" flip_x="true"><{} image="mark.png"/></entity>'
    )
    decal, sprite = (pixels(load(scene.format(tag), soil(), ROOT)) for tag in ("decal", "sprite"))
    assert abs(decal - sprite)[131:159, 21:79].max() <= 1 and not decal[:129, :99].any()


@pytest.mark.parametrize(
    "content", ['<shape box="40 900" fill="lime"/>', '<terrain box="40 900" fill="lime"/>']
)
@pytest.mark.parametrize("camera", [200, 12_345, -777])
def test_a_layer_repeats_with_parallax_and_drifts(load, content, camera):
    top = '<layer name="main"/><layer name="front" parallax="2" repeat="150 0" drift="30 0"/>'
    game = load(
        f'<entity x="{camera}" y="150"><camera/></entity><entity layer="front" x="10">{content}</entity>',
        top,
        ROOT,
    )
    game.step(60)
    place = X[0] + (camera - 200) * 2 - 30
    assert np.array_equal(pixels(game)[150, :, 1], 255 * ((place + 10) % 150 < 40))


@pytest.mark.parametrize(
    ("scene", "top", "message"),
    [
        (
            "",
            soil(strips='\n<strip max_slope="90"/>'),
            "game.xml:2: Expected a number no more than 80",
        ),
        ("<entity><decal/></entity>", "", "needs an 'image', or"),
        ("", '<layer name="a" drift="5 0"/>', "has a 'repeat'"),
    ],
)
def test_mistakes(mistakes, scene, top, message):
    assert message in mistakes(scene, top)[0]


@pytest.mark.parametrize(
    ("own", "other"),
    [
        ('<mask box="20 900"/>', ""),
        ("", '<entity layer="hud" y="150"><mask box="900 20" layers="back"/></entity>'),
    ],
)
def test_masks_work_on_a_layer_that_repeats_and_drifts(load, own, other):
    scene = f'<entity layer="back" x="50"><shape box="{40 if own else 20} 900" fill="lime"/>{own}</entity>'
    game = load(scene + other, '<layer name="back" repeat="100 0" drift="30 0"/>', ROOT)
    game.step(60)
    assert np.array_equal(pixels(game)[150, :, 1], 255 * ((X[0] - 70) % 100 < 20))


def test_z_holds_between_copies(load):
    scene = '<entity layer="a" x="100" z="5"><shape box="40 900" fill="lime"/></entity><entity layer="a" x="50"><shape box="100 900" fill="red"/></entity>'
    assert pixels(load(scene, '<layer name="a" repeat="100 0"/>', ROOT))[
        150, [90, 110, 150], 1
    ].tolist() == [255, 255, 0]


@pytest.mark.parametrize("top", [255, 301])
def test_a_strip_is_over_the_stroke_and_shows_from_a_cell_out_of_view(load, top):
    material = soil('stroke="blue" stroke_width="6"', '<strip fill="lime" height="90" depth="20"/>')
    game = load(
        terrain(shapely.box(-50, top + 84 * (top > 300), 450, 600).exterior.coords), material, ROOT
    )
    assert pixels(game)[297 if top > 300 else 258, :, 1].min() == 255


def test_a_decal_goes_with_hidden_terrain(load):
    scene = (
        terrain().replace("<entity>", '<entity name="it">')
        + '<entity x="50" y="200"><decal circle="9"/></entity>'
    )
    game = load(scene, soil(), ROOT)
    assert pixels(game)[200, 50, 1] == 255
    game["it"].visible = False
    assert not pixels(game).any()


def piece(fill, own="", name="", box="100 100", fields=""):
    named = f'name="{name}"' * bool(name)
    return f'<entity {named} x="200" y="150" {own}><terrain box="{box}" fill="{fill}" {fields}/></entity>'


@pytest.mark.parametrize("fields", ["", 'height="5"'])
def test_a_hidden_piece_leaves_no_hole_in_an_older_one(load, fields):
    newer = f'<entity name="holder">{piece("blue", name="top", fields=fields)}</entity>'
    game = load(piece("red", fields=fields) + newer, root=ROOT, settings='view="topdown"')
    for name in ("top", "holder"):
        for is_visible, color in ((False, [255, 0, 0]), (True, [0, 0, 255])):
            game[name].visible = is_visible
            assert pixels(game)[150, 200].tolist() == color


def test_an_older_piece_with_a_higher_z_is_drawn_over_a_newer(load):
    game = load(piece("red", 'z="1"', "old") + piece("blue"), root=ROOT)
    for z, color in ((1, [255, 0, 0]), (0, [0, 0, 255]), (2, [255, 0, 0])):
        game["old"].z = z
        assert pixels(game)[150, 200].tolist() == color


def test_pieces_that_were_drawn_as_one_separate_when_their_z_differs(load):
    over = '<entity z="1" x="200" y="150"><shape box="300 200" fill="blue"/></entity>'
    game = load(piece("red", name="old") + piece("red", box="200 20") + over, root=ROOT)
    assert pixels(game)[150, [200, 280]].tolist() == [[0, 0, 255]] * 2
    game["old"].z = 2
    assert pixels(game)[150, [200, 280]].tolist() == [[255, 0, 0], [0, 0, 255]]


def test_decals_and_strips_follow_the_visibility_of_a_parent(load):
    mark = '<entity x="200" y="110"><decal circle="8" fill="blue"/></entity>'
    ground = '<entity x="200" y="200"><terrain box="300 100" material="soil"/></entity>'
    held = f'<entity name="holder">{piece("red")}</entity>'
    top = soil(strips='<strip fill="lime"/>')
    bare = pixels(load(ground, top, ROOT))
    game = load(ground + held + mark, top, ROOT)
    whole = pixels(game)
    assert whole[110, 200].tolist() == [0, 0, 255]
    for is_visible, picture in ((False, bare), (True, whole)):
        game["holder"].visible = is_visible
        assert (pixels(game) == picture).all()


@pytest.mark.parametrize(("fill", "around"), [("", [0, 0, 0]), ('fill="blue"', [0, 0, 255])])
def test_a_sprite_shows_in_place_of_its_entitys_terrain_or_over_it(load, write, fill, around):
    Image.new("RGB", (10, 10), "red").save("tile.png")
    tile = f'<entity x="{{20 + 20 * i}}" y="20"><sprite image="tile.png"/><terrain box="20 20" {fill}/></entity>'
    game = load(f'<repeat count="9" as="i">{tile}</repeat>', root=ROOT)
    picture = pixels(game)
    assert (picture[20, 20:200:20] == (255, 0, 0)).all() and (
        picture[12, 20:200:20] == around
    ).all()
    assert game.eval("solid(20, 12)")


@pytest.mark.parametrize("zoom", [0.5, 0.77, 1])
@pytest.mark.parametrize("top", [0, 0.2, 127.9])
def test_translucent_terrain_has_no_line_along_a_cells_border(load, zoom, top):
    ground = f'<terrain points="-150,{top} -20,{top - 40} 60,{top} 150,{top} 128.7,190 -150,190" fill="#ffffff80"/>'
    game = load(
        f'<entity>{ground}</entity><entity y="70.2" angle="17"><camera zoom="{zoom}" rotate="true"/></entity>',
        root=ROOT,
    )
    assert pixels(game).max() <= 130
