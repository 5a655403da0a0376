"""Silhouettes, palette swaps and nine-slice panels."""

import numpy as np
import pytest
from fuzzing import aseprite as ase
from helpers import pixels
from PIL import Image

import engine

ROOT = 'size="120 90" background="black"'
ART = np.random.default_rng(1).integers(1, 256, (2, 9, 12, 3), np.uint8)
FLAG = np.uint8([[(255, 0, 0, 255), (0, 255, 0, 255), (255, 0, 0, 102), (0, 0, 0, 0)]] * 2)


@pytest.fixture
def art(write):
    Image.fromarray(ART[0]).save("art.png")
    Image.fromarray(np.hstack(ART)).save("sheet.png")
    Image.fromarray(FLAG).save("flag.png")
    teams = [(255, 0, 0), (0, 255, 0)], [(0, 0, 255), (255, 255, 255)], [(0, 255, 0), (255, 0, 0)]
    Image.fromarray(np.uint8(teams)).save("teams.png")


def flag(fields="", rest="", y=1, name="e"):
    return f'<entity name="{name}" x="2" y="{y}"><sprite image="flag.png" {fields}/>{rest}</entity>'


def row(game, y=0, count=4):
    return list(map(tuple, pixels(game)[y, :count].tolist()))


PLAIN = [(255, 0, 0), (0, 255, 0), (102, 0, 0), (0, 0, 0)]


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ('silhouette="white" tint="blue"', [(255,) * 3, (255,) * 3, (102,) * 3]),
        ('silhouette="#0000ff33"', [(204, 0, 51), (0, 204, 51), (82, 0, 20)]),
        ('silhouette="blue" opacity="0.2"', [(0, 0, 51), (0, 0, 51), (0, 0, 20)]),
        ('swap="red=blue"', [(0, 0, 255), (0, 255, 0), (0, 0, 102)]),
        ('swap="red lime, rgb(0, 255, 0) red"', [(0, 255, 0), (255, 0, 0), (0, 102, 0)]),
        ('swap="red=none black=white"', [(0, 0, 0), (0, 255, 0), (0, 0, 0)]),
        ('palette="teams.png"', [(0, 0, 255), (255, 255, 255), (0, 0, 102)]),
        ('palette="teams.png" palette_row="0"', PLAIN[:3]),
        ('palette="teams.png" swap="lime=yellow"', [(0, 0, 255), (255, 255, 0), (0, 0, 102)]),
    ],
)
def test_one_sprite_is_recoloured_and_its_twin_is_not(load, art, fields, expected):
    game = load(flag(fields) + flag(y=5, name="twin"), root=ROOT)
    assert (row(game), row(game, 4)) == ([*expected, (0, 0, 0)], PLAIN)


def test_a_few_of_many_sprites_flash_in_one_draw_call_with_other_things(load, art, write):
    write(
        '<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"><rect width="9" height="9" fill="red"/></svg>',
        "a.svg",
    )
    others = '<entity x="30" y="30"><shape box="9 9" fill="red" stroke="lime"/></entity><entity x="50" y="30"><drawing file="a.svg"/></entity>'
    crowd = '<repeat count="1500"><entity x="2" y="5"><sprite image="flag.png" region="0 0 2 2" anchor="1 0.5"/></entity></repeat>'
    flash = '<on event="timer" after="0.1"><set name="self.sprite.silhouette" to="\'white\'"/><tween name="self.sprite.silhouette" to="\'none\'" seconds="0.5"/></on>'
    game = load(crowd + flag('grid="4 2"', f"<animation/>{flash}") + others, root=ROOT)
    before = pixels(game)
    game.step(21)
    assert row(game)[0][0] == 255 and 100 < row(game)[0][2] < 150
    assert np.array_equal(pixels(game)[2:], before[2:])
    game.step(30)
    assert np.array_equal(pixels(game), before)


def test_palettes_change_in_play_on_an_animation_and_are_saved(load, art):
    fields = 'grid="1 2" anchor="2 0.5" palette="teams.png"'
    rule = '<on event="timer" after="0.05"><set name="self.sprite.palette_row" to="2"/><set name="self.sprite.swap" to="\'lime=navy\'"/></on>'
    game = load(flag(fields, f"<animation/>{rule}"), root=ROOT)
    assert row(game)[0] == (0, 0, 255)
    game.step(4)
    assert row(game)[0] == (0, 255, 0) and game["e"].sprite.swap == ("lime", "navy")
    game.save("a.save")
    game.step(3)
    again = engine.load("game.xml")
    again.restore("a.save")
    again.step(3)
    assert row(again)[0] == (0, 0, 128) and again.state_hash() == game.state_hash()
    again["e"].sprite.swap, again["e"].sprite.palette = (), None
    assert row(again)[0] == (0, 255, 0)


def test_a_swap_reaches_a_lit_image_that_is_stored_as_indexes(load, art):
    Image.fromarray(FLAG[:, [0, 1, 0, 1], :3]).quantize(2).save("flag.png")
    Image.new("RGB", (4, 2), (128, 128, 255)).save("flat.png")
    game = load(flag('normal_map="flat.png" swap="red=blue"'), root=ROOT)
    assert row(game, count=2) == [(0, 0, 255), (0, 255, 0)]


def panel_of(art, size, border, tiled, scale=1):
    """The panel, worked out for each pixel."""
    for axis, length in zip((1, 0), size, strict=True):
        near, far, whole = border[1 - axis], border[3 - axis], art.shape[axis]
        at, end = (np.arange(length) + 0.5) / scale, length / scale
        middle = whole - near - far
        inner = (at - near) % middle if tiled else (at - near) * middle / (end - near - far)
        texels = np.select([at < near, at > end - far], [at, at - end + whole], near + inner)
        art = art.take(texels.astype(int), axis)
    return art


def assert_shows(game, expected):
    frame, (height, width) = np.zeros((90, 120, 3)), expected.shape[:2]
    frame[:height, :width] = expected
    assert np.array_equal(pixels(game), frame)


def panel(fields, rest=""):
    return f'<entity name="e"><sprite anchor="0 0" smooth="false" {fields}/>{rest}</entity>'


@pytest.mark.parametrize(
    ("written", "border", "size", "tiled", "scale"),
    [
        ("3", (3, 3, 3, 3), (42, 21), False, 1),
        ("4 0", (4, 0, 4, 0), (48, 9), False, 1),
        ("1 2 3 4", (1, 2, 3, 4), (72, 36), False, 2),
        ("1 2 3 4", (1, 2, 3, 4), (117, 83), True, 1),
        ("2", (2, 2, 2, 2), (99, 60), True, 3),
        ("0", (0, 0, 0, 0), (101, 85), True, 1),
    ],
)
def test_a_panel_keeps_its_corners(load, art, written, border, size, tiled, scale):
    fields = f'border="{written}" size="{size[0]} {size[1]}" tiled="{tiled}" border_scale="{scale}"'
    game = load(panel(f'image="sheet.png" grid="12 9" {fields}', "<animation/>"), root=ROOT)
    for frame in ART:
        assert_shows(game, panel_of(frame, size, border, tiled, scale))
        game.step(6)
    game = load(panel(f'image="art.png" flip_y="true" {fields}'), root=ROOT)
    assert_shows(game, panel_of(ART[0], size, border, tiled, scale)[::-1])


def test_a_smooth_panel_has_no_cracks_and_its_patches_do_not_bleed(load, write):
    frame = np.full((9, 9, 3), (200, 0, 0), np.uint8)
    frame[3:6, 3:6] = 0, 200, 0
    Image.fromarray(frame).save("a.png")
    game = load(
        '<entity name="e" x="60.3" y="45.6"><sprite image="a.png" border="3" size="90 60" opacity="0.6"/></entity>',
        root=ROOT,
    )
    for game["e"].angle in (0, 10):
        assert set(map(tuple, pixels(game).reshape(-1, 3).tolist())) == {
            (0, 0, 0),
            (120, 0, 0),
            (0, 120, 0),
        }
    game["e"].sprite.size, game["e"].angle = (4, 30), 0  # too narrow for its borders, which shrink
    assert pixels(game).any(axis=2).sum() == 4 * 30


def test_a_panel_takes_its_borders_from_a_slice(load, write):
    opaque = np.dstack([ART[0], np.full((9, 12), 255)])
    chunks = [
        ase.layer(),
        ase.cel(opaque, x=2),
        ase.slice_keys("box", {0: (2, 0, 12, 9)}, (1, 2, 8, 3)),
    ]
    write(ase.file((16, 9), chunks), "a.aseprite")
    game = load(panel('image="a.aseprite" size="36 18"'), root=ROOT)
    assert_shows(game, panel_of(ART[0], (36, 18), (1, 2, 3, 4), False))
    game["e"].sprite.border = 0
    assert_shows(game, ART[0].repeat(2, 0).repeat(3, 1))


def test_layout_fits_a_panel_round_its_contents_and_padding(load, art):
    child = '<entity name="child"><rect width="14" height="5"/></entity>'
    box = f'<entity><rect anchor="top_left" padding="5"/><layout/><sprite image="art.png" border="3" smooth="false"/>{child}</entity>'
    game = load(box, root=ROOT)
    assert_shows(game, panel_of(ART[0], (24, 15), (3,) * 4, False))
    game["child"].rect.width = 50
    game.step()
    assert_shows(game, panel_of(ART[0], (60, 15), (3,) * 4, False))


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ('border="2 0"', "leaves no middle in a frame that is 4 by 2"),
        ('border="1 2 3"', "left, top, right and bottom"),
        ('swap="red blue lime"', "not 3 colours"),
        ('swap="red=bleu"', "Did you mean 'blue'?"),
        ('palette="teams.png" palette_row="3"', "'teams.png' has the rows 0 to 2"),
    ],
)
def test_mistakes(mistakes, art, fields, words):
    [message] = mistakes(flag(fields))
    assert message.startswith("game.xml:1") and words in message


def test_too_many_tiles_are_refused(load, art):
    with pytest.raises(engine.GameError, match="too many tiles"):
        pixels(load(flag('tiled="true" size="1e6 1e6"')))
