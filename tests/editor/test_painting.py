"""Painting `<tiles>` and `<lay>` art by mouse and keys."""

import json
from pathlib import Path

import pytest
from PIL import Image

import engine

RED, BLUE, GREEN, BLACK = (255, 0, 0), (0, 0, 255), (0, 255, 0), (0, 0, 0)
TILES = """<game size="320 240" background="black">
  <tileset name="set" image="set.png" size="20">
    <tile id="0" name="rock" solid="true"/>
    <tile id="2" name="bridge" edge_ids="3 2 1" edges="......... .#######. ........."/>
  </tileset>
  <scene name="main">
    <entity name="map" x="100" y="100">
      <tiles tileset="set" legend="&amp;=rock
                                   -=bridge"
             art="....
                  .&#38;..
                  &amp;&amp;&amp;."/>
    </entity>
  </scene>
</game>
"""
LAY = """<game size="320 240" background="black">
  <template name="wall"><terrain box="20 20" fill="red"/></template>
  <template name="coin"><shape circle="8" fill="blue"/></template>
  <scene name="main">
    <lay cell="20" x="100" y="100" legend="#=wall" art="#.. ###"/>
  </scene>
</game>
"""


@pytest.fixture
def paint(edit):
    def paint(text):
        sheet = Image.new("RGB", (80, 20), "red")
        for left, color in ((20, "blue"), (40, "yellow"), (60, "lime"), (30, "white")):
            sheet.paste(color, (left, 0, left + (10 if color == "white" else 20), 20))
        sheet.save("set.png")
        ui = edit(text, size=(800, 560))
        ui.press("b")
        return ui

    return paint


def square(column, row):
    return 106 + 20 * column, 110 + 20 * row


def test_a_stroke_shows_its_edges_at_once_and_changes_only_its_characters(paint):
    before = TILES.replace("\n", "\r\n")
    ui = paint(before.encode())
    ui.click("tile set:3")  # the left end of the bridge
    ui.drag(square(1, 0), square(2, 0), lets_go=False)
    assert (ui.color_at(*square(1, 0)), ui.color_at(*square(2, 0))) == (GREEN, BLUE)
    assert ui.text == before
    ui.button(False)
    assert ui.text == before.replace('art="....', 'art=".--.')
    ui.press("e")
    ui.drag(square(2, 2), square(6, 2))
    assert ui.text == before.replace('art="....', 'art=".--.').replace('&amp;."', '.."')
    ui.press("ctrl+z", "ctrl+z")
    assert ui.text == before


def test_escape_cancels_a_stroke(paint):
    ui = paint(TILES)
    ui.drag(square(0, 0), square(3, 0), lets_go=False)
    assert ui.color_at(*square(2, 0)) == RED
    ui.press("escape")
    ui.button(False)
    assert ui.text == TILES and ui.color_at(*square(2, 0)) == BLACK


def test_the_art_grows_and_nothing_moves(paint):
    ui = paint(TILES)
    ui.drag(square(-1, -1), square(0, 0), "shift")
    rows = "&amp;&amp;...", "&amp;&amp;...", "..&#38;..", ".&amp;&amp;&amp;."
    assert 'art="' + f"\n{' ' * 18}".join(rows) + '" first_square="-1 -1"/>' in ui.text
    assert [ui.color_at(*square(column, 2)) for column in (-1, 0, 2, 3)] == [BLACK, RED, RED, BLACK]


def test_an_isometric_layer_stays_still_as_it_gains_rows(paint):
    ui = paint(TILES.replace("<tiles ", '<tiles orientation="isometric" cell="40 20" '))
    top = engine.load(ui.path).raycast((160, 0), 90, 500).distance
    ui.drag((120, 150), (100, 160))
    game = engine.load(ui.path)
    assert game.raycast((160, 0), 90, 500).distance == top
    assert game.tile_grid(game["map"])[:, 1].tolist() == [0, 1, 1, 1, 1]


def test_fill_flip_and_pick(paint):
    ui = paint(TILES)
    ui.click("legend -")
    ui.click(square(0, 2), "alt")
    ui.press("z", "k")
    ui.click(square(3, 0))
    assert '-=bridge r=rock+flip_x+flip_diagonal"' in ui.text
    assert ui.text.split('art="')[1].split('"')[0].split() == [
        "rrrr",
        "r&#38;rr",
        "&amp;" * 3 + "r",
    ]


def test_a_new_layer_gets_art_and_a_legend(paint):
    head = TILES.replace("320 240", "60 40").split('<tile id="2"')[0]
    ui = paint(head + '</tileset>\n  <scene name="main"/>\n</game>')
    ui.click("Add")
    ui.click("Layer of set tiles")
    ui.click("tile set:1")
    ui.press("x")
    ui.click((30, 30))
    assert '<tiles tileset="set" legend="#=1+flip_x" art="\n      ...\n      .#."/>' in ui.text
    ui.move("Add")
    assert ui.color_at(35, 30) == BLUE


def test_painting_while_paused_keeps_the_game_going(paint):
    ui = paint(TILES)
    ui.press("f5", "f6")
    tick = ui.editor.game.tick
    for column in (0, 3):
        ui.click(square(column, 0))
    assert 'art="&amp;..&amp;\n' in ui.text and ui.color_at(*square(0, 0)) == RED
    assert ui.editor.game.tick == tick


def test_a_lay_is_painted_with_templates(paint):
    ui = paint(LAY)
    ui.click("template coin")
    ui.drag(square(-1, 0), square(1, 0), lets_go=False)
    assert ui.color_at(110, 110) == BLUE and ui.color_at(102, 102) == BLACK and ui.text == LAY
    ui.button(False)
    after = '<lay cell="20" x="80" y="100" legend="#=wall c=coin" art="ccc. .###"/>'
    assert after in ui.text and ui.color_at(110, 130) == RED
    ui.press("ctrl+z")
    assert ui.text == LAY


def test_a_lay_that_fills_a_grid(paint):
    board = """<entity x="100" y="100"><grid cell="20"/>
      <on event="start"><lay parent="self" legend="#=coin" art="#.. ###"/></on></entity>"""
    text = LAY.split("<lay")[0] + board + "</scene></game>"
    ui = paint(text)
    ui.drag(square(2, 0), square(4, 0))
    assert ui.text == text.replace("#.. ###", "#.# ###")


@pytest.mark.parametrize(
    ("content", "why"),
    [
        ('<level file="map.tmj"/>', "left to Tiled"),
        ('<entity><tiles tileset="set" data="{[[1]]}"/></entity>', "Only 'art'"),
        ("""<entity><tiles tileset="set" art="{'.' * 3}"/></entity>""", "an expression"),
        ("", "no <tiles> or <lay>"),
    ],
)
def test_what_cannot_be_painted_says_why(paint, content, why):
    size = {"width": 1, "height": 1, "tilewidth": 20, "tileheight": 20}
    tileset = {"firstgid": 1, "name": "own", "image": "set.png", "columns": 4, **size}
    layer = {"type": "tilelayer", "name": "ground", "data": [1], **size}
    tiled = {"orientation": "orthogonal", "tilesets": [tileset], "layers": [layer], **size}
    Path("map.tmj").write_text(json.dumps(tiled))
    text = TILES.split("<entity")[0] + content + "</scene></game>"
    ui = paint(text)
    ui.click((10, 10))
    assert why in ui.editor.message.text and ui.shows(why) and ui.text == text
