"""Aseprite files, and animated GIF, PNG and WebP."""

import json

import numpy as np
import pytest
from fuzzing import aseprite as ase
from helpers import pixels
from PIL import Image, ImageChops

from engine.assets.animated import read_animated
from engine.assets.aseprite.blending import BLEND_MODES
from engine.devtools.dependencies import find_dependencies

RED, GREEN, BLUE, CLEAR = (255, 0, 0, 255), (0, 255, 0, 255), (0, 0, 255, 255), (0, 0, 0, 0)
NOISE = np.random.default_rng(0).integers(0, 256, (2, 16, 16, 4), np.uint8)
OPAQUE = NOISE | np.uint8([0, 0, 0, 255])


@pytest.fixture
def flattened(write):
    def flattened(*frames, size=(1, 1), **options):
        name = write(ase.file(size, *frames, **options), f"art{len(names)}.aseprite")
        names.append(name)
        return np.array([each.convert("RGBA") for each in read_animated(name).pictures], int)

    names = []
    return flattened


def dot(color, **options):
    return ase.cel([[color]], **options)


def traffic_light(*chunks, **options):
    first, *rest = ([ase.cel(np.full((4, 4, 4), color))] for color in (RED, GREEN, BLUE))
    return ase.file((4, 4), [ase.layer(), *chunks, *first], *rest, **options)


def show(load, sprite, rest=""):
    return load(
        f'<entity name="e" x="10" y="10"><sprite {sprite}/>{rest}</entity>',
        root='size="20 20" background="black"',
    )


def colors_over(game, ticks, step):
    seen = ""
    for _ in range(ticks // step):
        seen += "RGB"[pixels(game)[10, 10].argmax()]
        game.step(step)
    return seen


@pytest.mark.parametrize("field", ['image="a.aseprite"', 'image="a.ASE"', 'sheet="a.aseprite"'])
def test_an_aseprite_file_plays_with_each_frames_own_time(load, write, field):
    write(traffic_light(milliseconds=[100, 200, 300]), field.split('"')[1])
    assert colors_over(show(load, field, "<animation/>"), 42, 6) == "RGGBBBR"
    assert colors_over(show(load, f'{field} frame="2"'), 12, 6) == "BB"


@pytest.mark.parametrize(
    ("direction", "repeat", "expected"),
    [
        ("forward", 0, "RGBRGBRG"),
        ("reverse", 2, "BGRBGRRR"),
        ("pingpong", 0, "RGBGRGBG"),
        ("pingpong_reverse", 2, "BGRGBBBB"),
    ],
)
def test_tags_are_clips(load, write, direction, repeat, expected):
    write(traffic_light(ase.tags(("geh é", 0, 9, direction, repeat))), "a.aseprite")
    game = show(load, 'image="a.aseprite"', '<animation clip="geh é"/>')
    assert colors_over(game, 48, 6) == expected


@pytest.mark.parametrize("suffix", ["gif", "png", "webp"])
def test_other_animations_play_with_each_frames_own_time(load, write, suffix):
    first, *rest = (Image.new("RGBA", (4, 4), color) for color in (RED, GREEN, BLUE))
    first.save(
        f"a.{suffix}", save_all=True, append_images=rest, duration=[200, 100, 300], lossless=True
    )
    assert colors_over(show(load, f'image="a.{suffix}"', "<animation/>"), 42, 6) == "RRGBBBR"
    assert colors_over(show(load, f'image="a.{suffix}"'), 24, 12) == "RR"


def test_a_pngs_still_picture_is_no_frame_and_a_frame_with_no_time_lasts_100_ms(load, write):
    first, *rest = (Image.new("RGBA", (4, 4), color) for color in (RED, GREEN, BLUE))
    first.save("a.png", save_all=True, append_images=rest, default_image=True)
    assert colors_over(show(load, 'image="a.png"', "<animation/>"), 24, 6) == "GBGB"


def test_a_gifs_frames_are_cleared_as_it_says(write):
    frames = np.zeros((3, 1, 3, 4), np.uint8)
    frames[[0, 1, 2], 0, [0, 1, 2]] = RED
    first, *rest = map(Image.fromarray, frames)
    first.save("a.gif", save_all=True, append_images=rest, disposal=2)
    assert np.array_equal(read_animated("a.gif").pictures, frames)


def test_any_image_field_takes_the_first_frame_and_a_grid_cuts_that(load, write):
    write(traffic_light(), "a.aseprite")
    terrain = '<entity><terrain box="90 90" material="m"/></entity>'
    game = load(terrain, '<material name="m" texture="a.aseprite"/>', 'size="20 20"')
    assert (pixels(game) == RED[:3]).all()
    write(ase.file((8, 4), [ase.layer(), ase.cel([[RED] * 4 + [BLUE] * 4] * 4)]), "b.aseprite")
    assert colors_over(show(load, 'image="b.aseprite" grid="4 4"', "<animation/>"), 18, 6) == "RBR"


def test_grey_and_indexed_pixels(flattened):
    assert flattened([ase.layer(), dot((90, 255), raw=True)], bits=16).tolist() == [
        [[[90, 90, 90, 255]]]
    ]
    colors, options = [RED, GREEN, BLUE], {"size": (3, 1), "bits": 8, "transparent": 1}
    indexes, relit = ase.cel([[0, 1, 2]]), [ase.palette([GREEN], first=2), ase.linked_cel(0)]
    both = [ase.palette(colors), ase.old_palette([BLUE] * 3)]
    frames = flattened([*both, ase.layer(), indexes], relit, **options)
    assert np.array_equal(frames[:, 0], [[RED, CLEAR, BLUE], [RED, CLEAR, GREEN]])
    background = flattened([ase.old_palette(colors), ase.layer(flags=9), indexes], **options)
    assert np.array_equal(background[0, 0], colors)


def test_cels_are_placed_linked_and_clipped(flattened):
    first = [ase.layer(), ase.cel([[RED, GREEN, BLUE]], x=-1)]
    frames = flattened(first, [], [ase.linked_cel(0, x=1)], [dot(RED, y=-5)], size=(2, 1))
    assert np.array_equal(frames[:, 0], [[GREEN, BLUE], [CLEAR] * 2, [CLEAR, RED], [CLEAR] * 2])


@pytest.mark.parametrize(
    ("layers", "cel", "flags", "expected"),
    [
        ([ase.layer()], {}, 1, BLUE),
        ([ase.layer(flags=0)], {}, 1, RED),
        ([ase.layer(flags=65)], {}, 1, RED),
        ([ase.layer()], {"z": -1}, 1, RED),
        ([ase.layer(group=True), ase.layer(depth=1)], {"z": -1}, 1, BLUE),
        (
            [ase.layer(group=True, flags=0), ase.layer(group=True, depth=1), ase.layer(depth=2)],
            {},
            1,
            RED,
        ),
        ([ase.layer(group=True, flags=0), ase.layer(depth=1), ase.layer()], {}, 1, BLUE),
        ([ase.layer(opacity=128)], {"opacity": 128}, 1, (191, 0, 64, 255)),
        ([ase.layer(group=True), ase.layer(depth=1), ase.layer()], {"z": -2}, 1, BLUE),
        ([ase.layer(group=True), ase.layer(depth=1), ase.layer()], {"z": -2}, 3, RED),
        ([ase.layer(opacity=0)], {}, 0, BLUE),
        ([ase.layer(group=True, opacity=0), ase.layer(depth=1)], {}, 1, BLUE),
        (
            [ase.layer(group=True, opacity=51, blend=2), ase.layer(depth=1)],
            {},
            3,
            (255, 0, 51, 255),
        ),
    ],
)
def test_which_layers_show(flattened, layers, cel, flags, expected):
    chunks = [ase.layer(), *layers, dot(BLUE, layer=len(layers), **cel), dot(RED)]
    assert tuple(flattened(chunks, flags=flags)[0, 0, 0]) == expected


def blend(flattened, mode, back, front):
    layers = ase.layer(), ase.layer(blend=list(BLEND_MODES).index(mode))
    chunks = [*layers, ase.cel(back), ase.cel(front, layer=1)]
    return flattened(chunks, size=np.shape(back)[1::-1])[0]


@pytest.mark.parametrize(
    ("mode", "chop"),
    [
        (mode, mode)
        for mode in ("multiply", "screen", "overlay", "hard_light", "difference", "subtract")
    ]
    + [("darken", "darker"), ("lighten", "lighter"), ("addition", "add")],
)
def test_blend_modes_agree_with_pillow(flattened, mode, chop):
    expected = getattr(ImageChops, chop)(*(Image.fromarray(each[..., :3]) for each in OPAQUE))
    assert np.abs(blend(flattened, mode, *OPAQUE)[..., :3] - expected).max() <= 2


@pytest.mark.parametrize(
    ("mode", "expected"),
    [
        ("color_dodge", (255, 164, 255)),
        ("color_burn", (115, 0, 17)),
        ("soft_light", (191, 87, 96)),
        ("exclusion", (144, 122, 184)),
        ("divide", (255, 255, 58)),
        ("hue", (108, 108, 255)),
        ("saturation", (185, 105, 65)),
        ("color", (111, 111, 231)),
        ("luminosity", (188, 88, 38)),
    ],
)
def test_other_blend_modes(flattened, mode, expected):
    mixed = blend(flattened, mode, [[(200, 100, 50, 255)]], [[(100, 100, 220, 255)]])
    assert np.abs(mixed[0, 0, :3] - expected).max() <= 1


def test_translucent_layers_mix_and_a_mode_needs_a_backdrop(flattened):
    expected = np.asarray(Image.alpha_composite(*map(Image.fromarray, NOISE)), int)
    is_solid = expected[..., 3] > 128  # the pictures are premultiplied, which rounds the others
    assert np.abs(blend(flattened, "normal", *NOISE) - expected)[is_solid].max() <= 4
    assert np.array_equal(blend(flattened, "multiply", 0 * NOISE[0], OPAQUE[1]), OPAQUE[1])


def test_tilemap_layers_with_flipped_tiles(flattened):
    tile = OPAQUE[0, :2, :2]
    codes = [
        [0, 1, 1 | ase.FLIP_X],
        [1 | ase.FLIP_Y, 1 | ase.FLIP_DIAGONAL, 1 | ase.FLIP_DIAGONAL | ase.FLIP_X],
    ]
    chunks = [ase.tileset([tile, tile], 3), ase.layer(tileset=3), ase.tilemap_cel(codes)]
    rows = [0 * tile, tile, tile[:, ::-1]], [tile[::-1], tile.swapaxes(0, 1), np.rot90(tile, -1)]
    assert np.array_equal(flattened(chunks, size=(6, 4))[0], np.vstack([*map(np.hstack, rows)]))


def sliced(write, *slices):
    first = [ase.layer(), ase.cel(OPAQUE[0]), *slices]
    write(ase.file((16, 16), first, *[[ase.linked_cel(0)]] * 2), "a.aseprite")
    return OPAQUE[0, ..., :3]


def test_a_slice_follows_its_keys_and_stands_on_its_pivot(load, write):
    keys = {0: (2, 3, 4, 6), 1: (0, 0, 0, 0), 2: (8, 8, 6, 2)}
    art = sliced(write, ase.slice_keys("head", keys, pivot=(1, 2)))
    game = show(load, 'image="a.aseprite" slice="head"', "<animation/>")
    for left, top, width, height in keys.values():
        expected = np.zeros((20, 20, 3))
        expected[8 : 8 + height, 9 : 9 + width] = art[top : top + height, left : left + width]
        assert np.array_equal(pixels(game), expected)
        game.step(6)


@pytest.mark.parametrize(
    ("fields", "left", "top"),
    [("", 10, 10), ('pivot="false"', 8, 7), ('anchor="1 1"', 6, 4), ('flip_y="true"', 10, 4)],
)
def test_a_pivot_places_the_picture_and_the_pointer(load, write, fields, left, top):
    sliced(write, ase.slice_keys("head", {0: (2, 3, 4, 6)}, pivot=(0, 0)))
    game = show(
        load,
        f'image="a.aseprite" slice="head" {fields}',
        '<var name="hit" value="0"/><on event="click"><add name="self.hit" by="1"/></on>',
    )
    assert np.argwhere(pixels(game).any(axis=2)).min(axis=0).tolist() == [top, left]
    for x, y in [(left - 1, top - 1), (left + 0.5, top + 0.5), (left + 3.5, top + 5.5)]:
        game.input.point(x, y)
        for is_down in (True, False):
            game.input.set_button("mouse_left", is_down)
            game.step()
    assert game["e"].hit == 2


def test_a_json_sheets_slices_are_measured_before_trimming(load, write):
    Image.fromarray(OPAQUE[0]).save("a.png")
    frame = {
        "frame": {"x": 4, "y": 4, "w": 6, "h": 6},
        "spriteSourceSize": {"x": 2, "y": 2},
        "sourceSize": {"w": 10, "h": 10},
    }
    slices = [{"name": "top", "keys": [{"frame": 0, "bounds": {"x": 0, "y": 0, "w": 4, "h": 4}}]}]
    write(json.dumps({"frames": {"a": frame}, "meta": {"slices": slices}}), "a.json")
    expected = np.zeros((20, 20, 3))
    expected[10:12, 10:12] = OPAQUE[0, 4:6, 4:6, :3]
    assert np.array_equal(pixels(show(load, 'sheet="a.json" slice="top"')), expected)


def test_an_animated_normal_map_goes_frame_by_frame(load, write):
    def animation(*colors):
        first, *rest = ([ase.cel(np.full((4, 4, 4), color))] for color in colors)
        return ase.file((4, 4), [ase.layer(), *first], *rest)

    write(animation(RED, RED), "a.aseprite")
    write(animation((255, 128, 128, 255), (0, 128, 128, 255)), "n.aseprite")
    sprite = '<entity x="10" y="10"><sprite image="a.aseprite" normal_map="n.aseprite"/><animation/></entity>'
    game = load(
        f'{sprite}<entity x="60" y="10"><light radius="300"/></entity>',
        root='size="20 20"',
        settings='ambient="black"',
    )
    facing = pixels(game)[10, 10, 0]
    game.step(6)
    assert facing > pixels(game)[10, 10, 0] + 50


@pytest.mark.parametrize(
    ("data", "fields", "words"),
    [
        (b"ASEF" + bytes(200), "", "'a.ase' cannot be read: it is not an Aseprite file."),
        (traffic_light()[:-9], "", "in frame 2, it is cut short"),
        (ase.file((9000, 1), []), "", "over 8192 pixels"),
        (ase.file((1, 1), *[[]] * 10_001), "", "over 10,000 frames"),
        (ase.file((2048, 2048), *[[]] * 17), "", "more than the largest image"),
        (ase.file((1, 1), [dot(RED)]), "", "layer 0, which does not exist"),
        (ase.file((1, 1), [ase.layer(), ase.linked_cel(0)]), "", "'art' is linked to frame 0"),
        (
            ase.file((1, 1), [ase.layer()], [ase.cel([[1]])]),
            "",
            "in frame 1, the pixels of the layer 'art'",
        ),
        (
            ase.file((1, 1), [ase.layer(tileset=0), ase.tilemap_cel([[1]])]),
            "",
            "tile set of the layer 'art'",
        ),
        (
            ase.file(
                (1, 1),
                [
                    ase.tileset(np.zeros((1, 200, 200, 4))),
                    ase.layer(tileset=0),
                    ase.tilemap_cel(np.zeros((200, 200))),
                ],
            ),
            "",
            "250,000,000 pixels",
        ),
        (traffic_light(ase.tags(("run", 0, 2, "forward", 5000))), "", "the tag 'run'"),
        (
            traffic_light(ase.slice_keys("head", {0: (0, 0, 1, 1)})),
            'slice="haed"',
            "Did you mean 'head'?",
        ),
        (
            traffic_light(ase.slice_keys("s", {0: (0, 0, 10**6, 1)})),
            'slice="s"',
            "'s' of 'a.ase' reaches over",
        ),
        (
            traffic_light(ase.slice_keys("s", {0: (0, 0, 1, 1)}, pivot=(0, 0))),
            'slice="s" anchor="0.5 0.5"',
            'pivot="false"',
        ),
        (traffic_light(), 'slice="s" grid="1 1"', "no 'region' or 'grid'"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_files_are_refused_with_the_place(mistakes, write, data, fields, words):
    write(data, "a.ase")
    [message] = mistakes(f'\n<entity><sprite image="a.ase" {fields}/></entity>')
    assert message.startswith("game.xml:2") and words in message


def test_a_clip_with_hours_of_uneven_frames_is_refused(mistakes, write):
    write(ase.file((1, 1), *[[]] * 100, milliseconds=[65_535] * 99 + [1]), "a.ase")
    [message] = mistakes('<entity><sprite image="a.ase"/><animation/></entity>')
    assert "at most 3,600 seconds" in message


def test_packs_include_the_files(write, tmp_path):
    write(traffic_light(), "art/a.aseprite")
    Image.new("RGB", (2, 2)).save("art/teams.png")
    write(
        '<game><scene name="main"><entity><sprite image="art/a.aseprite" palette="art/teams.png"/></entity></scene></game>'
    )
    assert {path.name for path in find_dependencies(tmp_path / "game.xml").files} == {
        "game.xml",
        "a.aseprite",
        "teams.png",
    }
