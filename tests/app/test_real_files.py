"""Files as people really save, name and type them."""

import io

import numpy as np
import pytest
from helpers import pixels
from PIL import Image

import engine

SPRITE = '<entity x="4" y="4"><sprite image="{}" smooth="false"/></entity>'
DRAWING = """<svg xmlns="http://www.w3.org/2000/svg" width="8" height="8">
<title>Café</title>
<rect width="8" height="8" fill="#ff8800"/>{}
</svg>"""
SAVERS = {
    "mark": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "utf-16-be": lambda text: b"\xfe\xff" + text.encode("utf-16-be"),
    "windows": lambda text: text.replace("\n", "\r\n").encode(),
}


def encoded(image, form="PNG", **options):
    data = io.BytesIO()
    image.save(data, form, **options)
    return data.getvalue()


def middle(load, scene, **options):
    return pixels(load(scene, root='size="8 8" background="blue"', **options))[4, 4].tolist()


def flat(mode, color):
    return Image.new(mode, (8, 8), color)


ORANGE = flat("RGB", (255, 136, 0))
GREY_16 = Image.fromarray(np.full((8, 8), 0x8080, np.uint16))


@pytest.mark.parametrize(
    ("image", "options", "seen"),
    [
        (ORANGE.quantize(), {}, (255, 136, 0)),
        (ORANGE.quantize(), {"transparency": 0}, (0, 0, 255)),
        (ORANGE.quantize(), {"form": "GIF"}, (255, 136, 0)),
        (ORANGE, {"transparency": (255, 136, 0)}, (0, 0, 255)),
        (ORANGE.convert("CMYK"), {"form": "JPEG", "quality": 100}, (255, 136, 0)),
        (flat("1", 1), {}, (255, 255, 255)),
        (flat("L", 128), {}, (128, 128, 128)),
        (flat("LA", (255, 128)), {}, (128, 128, 255)),
        (GREY_16, {}, (128, 128, 128)),
        (GREY_16, {"transparency": 0x8080}, (0, 0, 255)),
    ],
)
def test_every_mode_of_image_shows_its_colour(load, write, image, options, seen):
    write(encoded(image, **options), "a.png")
    assert middle(load, SPRITE.format("a.png")) == pytest.approx(seen, abs=2)


@pytest.mark.parametrize(
    ("saved", "typed"),
    [
        ("my art/Zoë 1.PNG", "my art/Zoë 1.PNG"),
        ("art/a.png", r".\art\a.png"),
        ("art/Zoe\u0308.png", "art/Zo\u00eb.png"),  # as a Mac may store it
        ("Zo\u00eb/a.png", "Zoe\u0308/a.png"),
    ],
)
def test_paths_with_spaces_accents_and_backslashes(load, write, saved, typed):
    write(encoded(ORANGE), saved)
    assert middle(load, SPRITE.format(typed)) == [255, 136, 0]


@pytest.mark.parametrize(
    ("typed", "meant"), [("art/HERO.PNG", "Hero.png"), ("ART/Hero.png", "art")]
)
def test_a_name_in_the_wrong_case_is_told_the_right_one(mistakes, write, tmp_path, typed, meant):
    write(encoded(ORANGE), "art/Hero.png")
    if (tmp_path / typed).exists():
        pytest.skip("This file system ignores case.")
    assert f"Did you mean '{meant}'?" in mistakes(SPRITE.format(typed))[0]


@pytest.mark.parametrize("save", SAVERS.values(), ids=SAVERS)
def test_drawings_and_includes_in_every_encoding(load, mistakes, write, save):
    write(save(DRAWING.format("")), "a.svg")
    write(
        save('<library>\n<template name="é"><drawing file="a.svg"/></template>\n</library>'),
        "a.xml",
    )
    scene, top = '<entity extends="é" x="4" y="4"/>', '<include file="a.xml"/>'
    assert middle(load, scene, top=top) == [255, 136, 0]
    write(save(DRAWING.format('\n<rect width="wide"/>')), "b.svg")
    with pytest.raises(engine.GameError, match=r'b.svg:4: .*\n    <rect width="wide"/>$'):
        load('<level file="b.svg"/>')


@pytest.mark.parametrize("save", SAVERS.values(), ids=SAVERS)
def test_sheets_in_every_encoding(load, write, save):
    write(encoded(ORANGE), "é.png")
    frame = '{"frame": {"x": 0, "y": 0, "w": 8, "h": 8}}'
    write(save(f'{{"frames": {{"a": {frame}}},\n"meta": {{"image": "é.png"}}}}'), "a.json")
    assert middle(load, '<entity x="4" y="4"><sprite sheet="a.json"/></entity>') == [255, 136, 0]


@pytest.mark.parametrize("save", SAVERS.values(), ids=SAVERS)
def test_a_bare_sign_is_explained_in_every_encoding(write, save):
    text = '<game><scene name="a">\n<on event="tick" if="1 < 2"/></scene></game>'
    with pytest.raises(engine.GameError, match=r"game.xml:2: XML forbids a bare '<'"):
        engine.load(write(save(text)))


@pytest.mark.parametrize("save", SAVERS.values(), ids=SAVERS)
def test_shaders_in_every_encoding(load, write, save):
    write(save("// é\nvec4 effect(vec2 at) { return source(at).bgra; }"), "a.glsl")
    assert middle(load, '<entity><effect file="a.glsl"/></entity>') == [255, 0, 0]


def test_true_in_any_case(load):
    scene = """<entity name="a" visible="False" flip_x="TRUE"><var name="on" value="True"/>
        <on event="start" if="self.on == True"><set name="self.on" to="False"/></on></entity>"""
    a = load(scene)["a"]
    assert (a.visible, a.flip_x, a.on) == (False, True, False)


@pytest.mark.parametrize(
    "scene",
    [
        '<entity x="1,5"/>',
        '<entity x="{1,5}"/>',
        '<entity><shape box="1,5 2,5"/></entity>',
        '<entity><sprite image="a.png" anchor="0,5 1"/></entity>',
        '<entity><shape circle="1" fill="rgba(0, 0, 0, 0,5)"/></entity>',
        '<entity><var name="v" value="0,5"/></entity>',
        '<on event="timer" every="0,5"/>',
        '<entity><on event="tick"><set name="self.x" to="self.x * 0,5"/></on></entity>',
        '<level file="a.svg"/>',
    ],
)
def test_a_decimal_comma_is_named(mistakes, write, scene):
    write(encoded(ORANGE), "a.png")
    write(DRAWING.format('<rect width="1,5" height="2"/>'), "a.svg")
    (message,) = mistakes(scene)
    assert "decimal" in message
