import numpy as np
import pytest
from helpers import pixels
from PIL import Image

from engine.features.tiles.edges import best_tiles, patterns_of

SMALL = 'size="128 96"'
PLAIN = '<tileset name="t" image="t.png"/>'
X, Y, DIAGONAL = 1 << 31, 1 << 30, 1 << 29


def ids(game, columns, rows, **options):
    """The id that is drawn in each square, or -1."""
    return (pixels(game, **options)[8::16, 8::16, 0][:rows, :columns] // 5 - 1).tolist()


@pytest.mark.parametrize("flips", range(8))
def test_flips_are_as_in_tiled(tiled, sheet, flips):
    game = tiled("", tiles=f'data="[[{flips << 29 | 2}]]"', root=SMALL)
    wanted = sheet[:16, 16:32]
    wanted = wanted.transpose(1, 0, 2) if flips & 1 else wanted
    wanted = wanted[:: -1 if flips & 2 else 1, :: -1 if flips & 4 else 1]
    assert (pixels(game)[:16, :16, :3] == wanted).all()


@pytest.mark.parametrize("smooth", ["true", "false"])
@pytest.mark.parametrize(("zoom", "angle"), [(0.13, 0), (0.77, 0), (1.5, 0), (2.37, 31)])
def test_no_zoom_shows_a_seam(load, zoom, angle, smooth):
    image = np.full((16, 48, 3), (255, 0, 0), np.uint8)
    image[:, 16:32] = 0, 255, 0
    Image.fromarray(image).save("t.png")
    game = load(
        f"""<entity name="map"><tiles tileset="t" size="200 200" cell="17.3" smooth="{smooth}"/></entity>
        <entity name="eye" x="1700" y="1700" angle="{angle}"><camera zoom="{zoom}" rotate="true"/></entity>""",
        '<tileset name="t" image="t.png" fit="stretch"/>',
        SMALL,
    )
    game.tile_grid(game["map"])[:] = 2
    for _ in range(8):
        game["eye"].x += 5.125
        game["eye"].y += 3.5
        assert (pixels(game)[..., :3] == (0, 255, 0)).all()


def test_only_what_is_in_view_is_drawn(tiled):
    game = tiled("", '<entity name="eye"><camera/></entity>', tiles='size="1000 1000"', root=SMALL)
    grid = game.tile_grid(game["map"])
    grid[:] = 11
    grid[900, 701] = "slope"
    game["eye"].x, game["eye"].y = 700 * 16 + 64, 900 * 16 + 48
    assert ids(game, 3, 1) == [[10, 1, 10]]
    assert game.renderer.draw_lists[0].size < 300


def test_animation_follows_the_scenes_time_and_keeps_flips(tiled):
    game, seen = tiled("", tiles=f'data="[[8, {X | 8}]]"', root=SMALL), []
    for _ in range(5):
        seen += ids(game, 1, 1)[0]
        image = pixels(game)
        assert (image[:16, :16] == image[:16, 31:15:-1]).all()
        game.step(6)
    assert seen == [7, 8, 8, 9, 7]


def test_it_obeys_its_entity(tiled, sheet):
    game = tiled("#", entity='x="64" y="32" scale="2" flip_x="true"', root=SMALL)
    assert (pixels(game)[32:64:2, 62:31:-2, :3] == sheet[:16, :16]).all()
    game["map"].tiles.tint, game["map"].tiles.opacity = "lime", 0.5
    assert pixels(game)[40, 32, :3] == pytest.approx([0, 120, 0], abs=1)
    game["map"].visible = False
    assert not pixels(game)[..., :3].any()
    game["map"].visible = True
    game.destroy(game["map"])
    assert not pixels(game)[..., :3].any()


def test_z_masks_light_and_repeating_layers(tiled):
    box = '<entity x="8" y="8" z="-1"><shape box="64 16" fill="white"/></entity>'
    assert ids(tiled("#.", box, root=SMALL), 2, 1) == [[0, 50]]
    masked = """<entity x="16" y="16"><mask box="32 32"/>
      <entity x="-160" y="-16"><tiles tileset="t" art="############ ############" legend="#=3"/></entity></entity>
      <entity x="64" y="0"><mask box="32 32"/><tiles tileset="t" art="## ##" legend="#=2"/></entity>"""
    assert ids(tiled(".", masked, root=SMALL), 6, 2) == [
        [3, 3, -1, -1, 2, -1],
        [3, 3, -1, -1, -1, -1],
    ]
    dark = tiled("#", root=SMALL, settings='ambient="black"')
    assert not pixels(dark)[..., :3].any()
    dark["map"].tiles.emissive = True
    assert ids(dark, 1, 1) == [[0]]
    sky = tiled("#/", top='<layer name="sky" repeat="48 0"/>', entity='layer="sky"', root=SMALL)
    assert ids(sky, 6, 1) == [[0, 1, -1, 0, 1, -1]]


@pytest.mark.parametrize(("order", "front"), [("right-down", 3), ("left-down", 2), ("right-up", 1)])
def test_large_tiles_overlap_in_the_render_order(tiled, order, front):
    tiles = f'data="[[1, 2], [3, 4]]" cell="4" render_order="{order}"'
    game = tiled("", tiles=tiles, entity='y="12"', root=SMALL)
    assert ids(game, 1, 1) == [[front]]


def test_a_tall_tile_shows_while_its_square_is_out_of_view(load, sheet):
    tall = '<tileset name="t"><tile id="7" image="t.png" crop="0 0 16 64"/></tileset>'
    game = load('<entity y="140"><tiles tileset="t" cell="4" data="[[8]]"/></entity>', tall, SMALL)
    assert (pixels(game)[80:96, :16, :3] == sheet[:16, :16]).all()


@pytest.mark.parametrize(
    ("layout", "corner"),
    [
        ('orientation="isometric" cell="32 16"', (32, 24)),
        ('orientation="staggered" cell="32 16"', (80, 8)),
        ('orientation="staggered" cell="32 16" stagger_index="even"', (64, 8)),
        ('orientation="hexagonal" cell="20 16" side_length="6"', (50, 11)),
        ('orientation="hexagonal" cell="20 16" side_length="6" stagger_axis="x"', (26, 16)),
        ('first_square="-1 2"', (16, 48)),
    ],
)
def test_where_a_square_is(tiled, sheet, layout, corner):
    game, (x, y) = tiled("... ..#", tiles=layout, root=SMALL), corner
    assert (pixels(game)[y : y + 16, x : x + 16, :3] == sheet[:16, :16]).all()


def test_margin_spacing_colour_key_and_several_sets(load, sheet):
    sets = (
        PLAIN
        + '<tileset name="u" image="t.png" size="8" margin="2" spacing="3" transparent="#05d020"/>'
    )
    game = load(
        '<entity><tiles tileset="t u" cell="8" art="a" legend="a=u:1"/></entity>', sets, SMALL
    )
    wanted = sheet[2:10, 13:21].copy()
    wanted[0, 0] = 0
    assert (pixels(game)[:8, :8, :3] == wanted).all()


def test_edges_suit_the_neighbours_and_follow_changes(load, sheet):
    sets = '<tileset name="t" image="t.png"><tile id="1" name="a" edges="4x4" joins="b"/><tile id="9" name="b"/></tileset>'
    art = "....... .###.#. .###.#b .###... ......."
    game = load(
        f'<entity name="map"><tiles tileset="t" art="{art}" legend="#=a b=b"/></entity>',
        sets,
        SMALL,
    )
    assert [row[1:6] for row in ids(game, 7, 4)[1:]] == [
        [1, 2, 3, -1, 4],
        [13, 14, 15, -1, 25],
        [25, 26, 27, -1, -1],
    ]
    game.actions.set_tile(tile="none", column=2, row=2)
    assert [row[1:4] for row in ids(game, 7, 4)[1:]] == [[1, 38, 3], [16, -1, 16], [25, 38, 27]]
    assert game.functions.tile_in(game["map"], 3, 3)["name"] == "a"


def test_edges_from_scattered_tiles_and_from_art(load, sheet):
    tile = '<tile id="0" name="a" edges="......... .#######. ........." edge_ids="30 5 17"/>'
    layer = '<entity><tiles tileset="t" art="...... .####. ......" legend="#=a"/></entity>'
    game = load(layer, f'<tileset name="t" image="t.png">{tile}</tileset>', SMALL)
    assert ids(game, 5, 2)[1] == [-1, 30, 5, 5, 17]


@pytest.mark.parametrize(("layout", "count"), [("3x3", 9), ("4x4", 16), ("12x4", 47)])
def test_each_tile_of_a_layout_is_used(layout, count):
    assert len(patterns_of(layout)) == len(set(best_tiles(layout).tolist())) == count


def test_normal_maps_turn_with_the_tile(load):
    Image.new("RGB", (16, 16), "white").save("t.png")
    Image.new("RGB", (16, 16), (255, 128, 128)).save("n.png")  # it faces right
    game = load(
        f"""<entity><tiles tileset="t" data="[[1, {X | 1}, {DIAGONAL | 1}]]"/></entity>
        <entity name="lamp" x="500" y="8"><light radius="3000"/></entity>""",
        '<tileset name="t" image="t.png" normal_map="n.png"/>',
        SMALL,
        'ambient="black"',
    )
    assert pixels(game)[8, 8:48:16, 0].argsort().tolist() == [1, 2, 0]
    game["lamp"].x, game["lamp"].y = 24, 500
    assert pixels(game)[8, 8:48:16, 0].argmax() == 2


def test_tiles_under_opaque_ones_are_left_out_until_they_could_show(tiled):
    game = tiled(
        "###", '<entity name="top"><tiles tileset="t" data="[[21, 21, 0]]"/></entity>', root=SMALL
    )
    assert ids(game, 3, 1) == [[20, 20, 0]]
    assert game.renderer.draw_lists[0].size == 3
    game["top"].tiles.opacity = 0
    assert ids(game, 3, 1) == [[0, 0, 0]]
    game["top"].tiles.opacity, game["top"].x = 1, 16
    assert ids(game, 3, 1) == [[0, 20, 20]]
    game["top"].x = 0
    game.actions.change(target="top", mask={"box": (32, 32)})
    assert ids(game, 3, 1) == [[20, 0, 0]]


def test_a_tile_with_a_hole_hides_nothing(load, sheet):
    image = np.dstack([sheet, np.full(sheet.shape[:2], 255)]).astype(np.uint8)
    image[8, 24, 3] = 0
    Image.fromarray(image).save("t.png")
    layers = "".join(f'<entity><tiles tileset="t" data="[[{n}]]"/></entity>' for n in (1, 2))
    assert pixels(load(layers, PLAIN, SMALL))[8, 7:10, 0].tolist() == [10, 5, 10]


def test_rows_sort_with_sprites_by_y(tiled):
    hero = '<entity name="b" x="8"><shape box="16 200" fill="white"/></entity>'
    game = tiled("# # #", hero, '<layer name="main" sort="y"/>', root=SMALL)
    for y, column in ((10, [0, 0, 0]), (16, [50, 0, 0]), (40, [50, 50, 0]), (60, [50, 50, 50])):
        game["b"].y = y
        assert ids(game, 1, 3) == [[each] for each in column]
    game["map"].y = 16
    assert ids(game, 1, 4) == [[50], [50], [50], [0]]


def test_a_shrunken_layer_is_filtered(load):
    Image.fromarray((np.indices((16, 16)).sum(0) % 2 * 255).astype(np.uint8)).save("t.png")
    game = load('<entity name="map"><tiles tileset="t" data="[[1]]"/></entity>', PLAIN, SMALL)
    assert set(pixels(game)[:16, :16, 0].ravel()) == {0, 255}
    game["map"].scale = 0.5
    assert pixels(game)[:8, :8, 0] == pytest.approx(128, abs=2)


@pytest.mark.parametrize("glide", ["true", "false"])
def test_pixel_art_keeps_tiles_whole_under_a_moving_camera(tiled, sheet, glide):
    eye = f'<entity name="eye" x="80.3" y="64.6"><camera glide="{glide}"/></entity>'
    game = tiled(("#" * 12 + " ") * 9, eye, root=SMALL + ' pixel_art="true"')
    for _ in range(4):
        game["eye"].x += 0.27
        image = pixels(game, scale=4)[..., :3]
        assert (image[..., 0] == 5).all()
        for line in (image[9, :, 1], image[:, 9, 2]):
            changes = np.flatnonzero(np.diff(line))
            assert set(np.diff(changes)) == {4}
            assert set(np.diff(line)[changes]) == {16, -240}
