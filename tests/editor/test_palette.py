"""The palette of templates, the Add menu and dropped images."""

from pathlib import Path

import numpy as np
import pytest
from PIL import Image

GAME = """<game size="400 300" background="black">
  <template name="crate"><shape box="40 40" fill="red"/></template>
  <template name="badge" layer="hud"><shape circle="20" fill="lime"/></template>
  <template name="wall"><terrain fill="lime"/></template>
  <template name="puff"><on event="start"><destroy/></on></template>
  <scene name="main">
    <entity name="ball" x="300" y="100" vx="5">
      <shape circle="20" fill="blue"/> <!-- round -->
    </entity>
    <entity extends="crate" x="300" y="200"/>
    <on event="timer" after="9"><goto scene="main"/></on>
  </scene>
</game>
"""
RED, GREEN, BLUE = (255, 0, 0), (0, 255, 0), (0, 0, 255)


@pytest.fixture
def ui(edit):
    driver = edit(GAME, size=(800, 480))
    driver.workbench.view.snapping.to_grid, driver.workbench.view.snapping.grid = True, 50
    return driver


def with_entity(xml):
    return GAME.replace('    <on event="timer"', f'    {xml}\n    <on event="timer"')


def color_of(ui, label):
    ui.frames(5)
    at = ui.find("##template", label)
    return tuple(np.asarray(ui.screenshot())[int(at.imag) - 8, int(at.real)].tolist())


def choose(ui, command, answer=None):
    ui.click("Add")
    ui.click(command)
    if answer:
        ui.frames()
        ui.type(answer)


def test_pictures_follow_their_templates(ui):
    assert [color_of(ui, f"template {name}") for name in ("crate", "badge")] == [RED, GREEN]
    ui.click("template crate", button=1)
    ui.click("Show its fields")
    ui.set_field("fill", to="blue")
    assert color_of(ui, "template crate") == BLUE
    assert ui.text == GAME.replace("red", "blue")


def test_click_a_template_and_then_the_scene(ui):
    ui.click("template crate")
    ui.move((104, 96))
    assert ui.color_at(110, 110)[0] > 150 and ui.text == GAME
    ui.click((104, 96))
    assert ui.text == with_entity('<entity extends="crate" x="100" y="100"/>')
    assert ui.selected == ["crate"]
    ui.click("template wall")
    ui.click((100, 200))
    assert '<entity extends="wall" x="100" y="200"><terrain box="40 40"/></entity>' in ui.text


def test_drag_a_template_in(ui):
    ui.drag("template badge", "Game")
    ui.drag("template badge", (100, 200), lets_go=False)
    ui.press("escape")
    ui.button(False)
    assert ui.text == GAME
    ui.drag("template badge", (100, 200))
    assert ui.text == with_entity('<entity extends="badge" x="100" y="200"/>')
    ui.click((310, 110))
    assert ui.selected == ["ball"]


def test_a_template_from_one_entity_and_from_several(ui):
    ui.click((310, 110))
    choose(ui, "Template from the selection…", "toy")
    template = """<template name="toy" vx="5">
    <shape circle="20" fill="blue"/> <!-- round -->
  </template>
  <scene name="main">
    <entity name="ball" extends="toy" x="300" y="100"/>
    <entity extends="crate" """
    assert template in ui.text and ui.selected == ["ball"]
    ui.press("ctrl+a")
    choose(ui, "Template from the selection…", "pair")
    parts = '<entity name="ball" extends="toy"/>\n    <entity extends="crate" y="100"/>'
    assert f'<template name="pair">\n    {parts}\n  </template>' in ui.text
    assert (ui.color_at(310, 110), ui.color_at(310, 210), ui.selected) == (BLUE, RED, ["pair"])
    ui.press("ctrl+z", "ctrl+z")
    assert ui.text == GAME


def test_scenes_templates_and_entities_come_and_go(ui):
    choose(ui, "Scene…", "shop")
    choose(ui, "Empty entity")
    assert '<scene name="shop">\n    <entity x="200" y="150"/>\n  </scene>\n</game>' in ui.text
    choose(ui, "Delete the scene shop")
    choose(ui, "Template…", "key")
    assert '</template>\n  <template name="key"/>\n  <scene' in ui.text
    choose(ui, "Delete the template key")
    assert ui.text == GAME and ui.editor.game.scene == "main"
    for command, name, why in (
        ("Delete the scene main", None, "at least one"),
        ("Template…", "crate", "already"),
        ("Scene…", "two words", "two words"),
    ):
        choose(ui, command, name)
        assert why in ui.editor.message.text and ui.text == GAME
    ui.click("template crate", button=1)
    ui.click("Delete the template")
    assert "crate" in ui.editor.message.text and ui.text == GAME


def test_dropped_images_are_copied_in_and_overwrite_nothing(ui, tmp_path_factory):
    outside = tmp_path_factory.mktemp("downloads")
    red, green = (Image.new("RGB", (30, 30), color) for color in (RED, GREEN))
    red.save("{a}.png")
    green.save(outside / "{a}.png")
    green.save(outside / "fire.gif", save_all=True, append_images=[red])
    for name in ("notes.png", "notes.svg"):
        (outside / name).write_text("hello")
    for name in ("{a}.png", "{a}.png", "fire.gif", "notes.png", "notes.svg"):
        ui.workbench.adding.drop([outside / name], ui.pixel(100, 100))
        ui.frames()
        assert ui.editor.message.is_error == name.startswith("notes")
    assert {p.name for p in Path().iterdir()} == {ui.path.name, "{a}.png", "{a}2.png", "fire.gif"}
    assert ui.text.count('<entity x="100" y="100"><sprite image="{{a}}2.png"/></entity>') == 2
    assert '<sprite image="fire.gif"/>\n      <animation/>' in ui.text
    choose(ui, "Image…")
    ui.click("{a}.png")
    assert (ui.color_at(108, 108), ui.color_at(208, 158)) == (GREEN, RED)


def test_a_minimap_s_markers_stay_out_and_a_new_entity_gets_its_own_line(edit):
    text = """<game size="400 300">
  <layer name="main"/><layer name="dots" camera="map"/>
  <template name="crate">
    <shape box="40 40" fill="red"/><entity layer="dots"><shape box="40 40" fill="blue"/></entity>
  </template>
  <scene name="main">
    <entity x="200" y="150"><camera/></entity>
    <entity name="map"><camera viewport="0 0 50 50"/></entity><var name="level" value="1"/>
  </scene>
</game>"""
    ui = edit(text, size=(800, 480))
    assert color_of(ui, "template crate") == RED
    ui.drag("template crate", (200, 150))
    assert '"1"/>\n    <entity extends="crate"' in ui.text and ui.color_at(210, 160) == RED
