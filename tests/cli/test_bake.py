import re
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from helpers import pixels
from PIL import Image

import engine
from engine.cli import app

Y, X = np.mgrid[-31.5:32, -31.5:32]
DISC = np.hypot(X, Y) < 30


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def save(name, grey=128, is_inside=True):
    channels = np.broadcast_arrays(grey, grey, grey, 255 * np.asarray(is_inside))
    Image.fromarray(np.dstack(channels).astype(np.uint8)).save(name)


def bake(*words):
    result = CliRunner().invoke(app, ["bake", *map(str, words)], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.output


def read(name):
    return np.asarray(Image.open(name)).astype(int)


def normals(name):
    return (read(name)[..., :2] - 128) / 127


def files():
    return {path.name: path.read_bytes() for path in Path().iterdir()}


def test_a_disc_becomes_a_ball():
    save("ball.png", is_inside=DISC)
    bake("ball.png", "--roundness", 1)
    error = normals("ball_normals.png") - np.dstack([X, -Y]) / 30
    assert abs(error)[np.hypot(X, Y) < 27].max() < 0.04
    assert read("ball_occlusion.png")[np.hypot(X, Y) < 27].min() == 255
    shadow = read("ball_shadow.png")
    assert shadow[52, 52] == 0 and shadow[12, 12] == shadow[32, 32] == 255


def test_a_shape_that_fills_its_image_bulges_evenly():
    save("slab.png", is_inside=np.minimum(abs(X), abs(Y)) < 31)
    bake("slab.png")
    across = normals("slab_normals.png")[32, :, 0]
    assert (np.diff(across) >= 0).all() and abs(across + across[::-1]).max() < 0.02


@pytest.mark.parametrize("name", ["ball.png", 'Tom & {Co}\'s "ball".png'])
def test_the_printed_sprite_is_lit_from_the_lamps_side(name):
    save(name, is_inside=DISC)
    sprite = re.search(r"<sprite.*/>", bake(name, "--palette", "--to", "art/lit"), re.DOTALL)[0]
    game = engine.loads(
        f'<game size="200 200"><scene name="a" ambient="#222"><entity x="100" y="100">{sprite}</entity>'
        '<entity x="100" y="0"><light radius="600" height="30"/></entity></scene></game>'
    )
    picture = pixels(game)[..., 0]
    assert picture[80, 100] > picture[120, 100] + 80


def test_a_wall_in_a_height_map_casts_a_shadow_as_long_as_it_is_tall():
    save("floor.png", np.full((64, 64), 90))
    Image.fromarray((65535 * (abs(X + 10) < 4)).astype(np.uint16)).save("heights.png")
    bake("floor.png", "--height-map", "heights.png", "--depth", 12, "--sun-angle", 0)
    shadow, occlusion = read("floor_shadow.png")[30], read("floor_occlusion.png")[30]
    assert shadow[26:32].max() == 0 and shadow[:26].min() == shadow[39:].min() == 255
    assert occlusion[26] < 150 and occlusion[22] == occlusion[50] == 255


def test_a_textures_maps_repeat_with_no_seam():
    grey = np.random.default_rng(0).integers(0, 255, (32, 32))
    save("a.png", grey)
    save("b.png", np.roll(grey, (9, 13), (0, 1)))
    bake("a.png", "--sun-tilt", 10)
    bake("b.png", "--sun-tilt", 10)
    for name in ("normals", "occlusion", "shadow"):
        first, second = read(f"a_{name}.png"), read(f"b_{name}.png")
        assert first.std() > 5 and abs(np.roll(first, (9, 13), (0, 1)) - second).max() <= 1


def test_frames_that_touch_are_baked_apart():
    save("one.png", is_inside=(shape := np.hypot(X, Y) < 40))
    save("sheet.png", is_inside=np.hstack([shape, shape, ~shape & shape]))
    bake("one.png")
    assert 'grid="64 64"' in bake("sheet.png", "--grid", 64, 64)
    for name in ("normals", "occlusion", "shadow"):
        assert (read(f"sheet_{name}.png")[:, 64:128] == read(f"one_{name}.png")).all()


def test_an_animation_gets_maps_for_each_frame():
    for number, (grey, radius) in enumerate([(100, 30), (200, 30), (200, 12)]):
        save(f"{number}.png", grey, np.hypot(X, Y) < radius)
        bake(f"{number}.png")
    first, *later = (Image.open(f"{number}.png") for number in range(3))
    first.save("pulse.png", save_all=True, append_images=later, duration=100)
    bake("pulse.png")

    def shown(name, frame):
        maps = f'normal_map="{name}_normals.png" shadow_map="{name}_shadow.png"'
        sprite = (
            f'<entity x="32" y="32"><sprite image="{name}.png" frame="{frame}" {maps}/></entity>'
        )
        scene = f'<scene name="a" ambient="#222">{sprite}<entity><sun/></entity></scene>'
        return pixels(engine.loads(f'<game size="64 64">{scene}</game>'))

    assert all((shown("pulse", number) == shown(number, 0)).all() for number in range(3))


def test_a_palette_keeps_few_colours_exactly_and_many_closely():
    save("few.png", (X + 32) * 3, DISC * np.where(Y > 0, 1, 0.8))
    alpha = np.clip((30 - np.hypot(X, Y)) * 90, 0, 255)
    many = np.dstack([(X + 32) * 4, (Y + 32) * 4, abs(X + Y) * 2, alpha])
    Image.fromarray(many.astype(np.uint8)).save("many.png")
    for name, tolerance in (("few", 0), ("many", 3)):
        bake(f"{name}.png", "--palette")
        before, after = (Image.open(f"{name}{suffix}.png") for suffix in ("", "_palette"))
        assert after.mode == "P"
        before, after = (
            np.asarray(each.convert("RGBA").convert("RGBa")) for each in (before, after)
        )
        assert abs(before.astype(int) - after).mean() <= tolerance
        assert (after[before[..., 3] == 0] == 0).all()
        assert (after[before[..., 3] == 255, 3] == 255).all()


@pytest.mark.parametrize("size", [(1, 1), (1, 9), (3, 2)])
@pytest.mark.parametrize("color", ["#0000", "#fff", "#fff4"])
def test_tiny_and_empty_pictures_come_out_flat(size, color):
    Image.new("RGBA", size, color).save("dot.png")
    bake("dot.png", "--palette")
    assert not normals("dot_normals.png").any() and read("dot_shadow.png").min() == 255


def test_nothing_is_overwritten_unasked():
    save("hero.png", is_inside=DISC)
    Path("hero_shadow.png").write_text("my own")
    before = files()
    with pytest.raises(engine.Invalid, match=r"hero_shadow\.png is there already.*--force"):
        bake("hero.png")
    assert files() == before
    bake("hero.png", "--force")
    assert read("hero_shadow.png").shape == (64, 64) and files()["hero.png"] == before["hero.png"]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("nothing.png", "There is no file nothing.png"),
        ("notes.png", "'notes.png' is damaged"),
        ("hero.png --height-map small.png", "must have the size of 'hero.png'"),
        ("hero.png --grid 100 100", "cuts into 0 frames"),
        ("hero.png --height-map hero_normals.png", "which it reads"),
        ("hero.png --to notes.png", "Cannot write"),
    ],
)
def test_a_mistake_is_named_and_writes_nothing(words, message):
    save("hero.png", is_inside=DISC)
    save("hero_normals.png", is_inside=DISC)
    save("small.png")
    Path("notes.png").write_text("no picture")
    before = files()
    with pytest.raises(engine.Invalid, match=message):
        bake(*words.split(), "--force")
    assert files() == before
