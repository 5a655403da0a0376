"""The editor, worked by mouse and keys, and what it does to the files."""

import errno
import os
from pathlib import Path

import pytest

import engine

GAME = """<game size="800 600" background="black">
  <var name="best" value="0" persist="true"/>
  <template name="crate">
    <var name="hp" value="3"/>
    <shape box="40 40" fill="red"/>
  </template>
  <scene name="main">
    <!-- The yard -->
    <entity name="floor" x="400" y="560"><terrain box="800 40" fill="lime"/></entity>
    <entity extends="crate" x="200"   y='300'/>  <!-- the first -->
    <entity name="ball" x="600" y="300" vx="60"><shape circle="30" fill="blue"/></entity>
    <repeat count="3" as="i">
      <entity extends="crate" x="{100 + i * 60}" y="{i * i + i}"/>
    </repeat>
    <on event="timer" after="0.1"><set name="game.best" to="ball.x"/><save slot="one"/></on>
  </scene>
</game>
"""
RED, BLUE, BLACK = (255, 0, 0), (0, 0, 255), (0, 0, 0)


@pytest.fixture
def ui(edit):
    driver = edit(GAME)
    driver.workbench.view.cameras["main"].zoom = 0.8
    driver.frames()
    return driver


def outside_edit(ui, old, new):
    ui.path.write_bytes(ui.path.read_bytes().replace(old.encode(), new.encode()))
    while not ui.editor.poll():
        pass
    ui.frames(3)


def test_opening_and_selecting_change_no_byte(ui):
    assert (ui.color_at(210, 310), ui.color_at(590, 310), ui.color_at(400, 300)) == (
        RED,
        BLUE,
        BLACK,
    )
    for point, label in (((210, 310), "crate"), ((50, 560), "floor"), ((590, 310), "ball")):
        ui.click(point)
        assert ui.selected == [label]
    assert ui.text == GAME and list(Path().iterdir()) == [ui.path]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_drag_changes_two_numbers_and_undo_gives_back_every_byte(edit, encoding):
    text = GAME.replace("\n", "\r\n")
    ui = edit(text.encode(encoding))
    ui.press("g")
    ui.drag((210, 310), (330, 410), lets_go=False)
    assert ui.color_at(310, 410) == RED and ui.path.read_bytes() == text.encode(encoding)
    ui.button(False)
    moved = text.replace("""x="200"   y='300'""", """x="320"   y='400'""").encode(encoding)
    assert ui.path.read_bytes() == moved and ui.selected == ["crate"]
    ui.press("ctrl+z")
    assert ui.path.read_bytes() == text.encode(encoding) and ui.color_at(210, 310) == RED
    ui.press("ctrl+y")
    assert ui.path.read_bytes() == moved


def test_escape_cancels_a_drag(ui):
    ui.drag((210, 310), (330, 410), lets_go=False)
    ui.press("escape")
    ui.button(False)
    assert ui.text == GAME and ui.color_at(210, 310) == RED


def test_dragging_a_repeat_changes_its_constant_or_says_why_not(ui):
    ui.click((170, 10))
    ui.press("shift+right_arrow")
    assert ui.text == GAME.replace("{100 + i", "{110 + i")
    ui.drag((180, 10), (180, 100))
    assert "{i * i + i}" in ui.editor.message.text and ui.editor.message.is_error
    assert ui.text == GAME.replace("{100 + i", "{110 + i") and ui.color_at(180, 10) == RED


def test_the_handles_turn_and_scale(ui):
    ui.click((590, 310))
    middle = ui.pixel(600, 300)
    ui.drag(middle + 60, middle + 120)
    ui.drag(middle - 60j, middle + 60 + 0j)
    (line,) = set(ui.text.splitlines()) - set(GAME.splitlines())
    ball = engine.load("game.xml")["ball"]
    assert 'name="ball"' in line and ball.scale == pytest.approx(2, abs=0.05)
    assert ball.angle == pytest.approx(90, abs=2)


def test_a_box_selects_several_and_a_field_sets_them_all(ui):
    ui.drag((150, 250), (700, 350))
    assert ui.selected == ["crate", "ball"]
    ui.set_field("<shape>", "fill", to="white")
    assert """y='300'>\n      <shape fill="white"/>\n    </entity>""" in ui.text
    assert 'circle="30" fill="white"' in ui.text and ui.selected == ["crate", "ball"]
    ui.press("ctrl+z")
    assert ui.text == GAME


def test_another_click_selects_what_is_behind(edit):
    ui = edit(GAME.replace('x="600" y="300"', 'x="210" y="300"'))
    seen = []
    for _ in range(3):
        ui.click((195, 310))
        seen += ui.selected
    assert seen == ["ball", "crate", "ball"]


def test_an_override_is_reverted_or_moved_to_its_template(ui):
    ui.click((210, 310))
    ui.set_field("hp", to="9")
    assert '<var name="hp" value="9"/>' in ui.text and '<var name="hp" value="3"/>' in ui.text
    ui.click("hp", button=1)
    ui.click("Move to the template 'crate' (4 here)")
    assert [each.hp for each in engine.load("game.xml").all("crate")] == [9] * 4
    assert ui.text == GAME.replace('value="3"', 'value="9"')
    ui.set_field("<shape>", "fill", to="white")
    ui.click(["<shape>", "fill"], button=1)
    ui.click("Revert")
    assert ui.text == GAME.replace('value="3"', 'value="9"')


def test_a_value_that_does_not_fit_is_refused_with_the_reason(ui):
    ui.click((590, 310))
    ui.set_field("<shape>", "fill", to="bleu")
    assert "bleu" in ui.editor.message.text and ui.text == GAME
    ui.press("delete")
    assert "game.xml:" in ui.editor.message.text and "ball" in ui.editor.message.text
    assert ui.text == GAME and ui.color_at(590, 310) == BLUE


def test_components_are_added_and_removed(ui):
    ui.click((590, 310))
    ui.click("Component")
    ui.type("collid")
    assert 'fill="blue"/><collider/></entity>' in ui.text
    ui.click("Remove <collider>")
    assert ui.text == GAME


def test_copy_paste_duplicate_and_delete(ui):
    ui.click((590, 310))
    ui.press("ctrl+c", "g")
    assert ui.clipboard.startswith('<entity name="ball" x="600"')
    ui.move((400, 160))
    ui.press("ctrl+v")
    assert ui.selected == ["ball2"] and '<entity name="ball2" x="400" y="160" vx="60">' in ui.text
    ui.press("ctrl+d")
    assert ui.selected == ["ball3"]
    ui.click("search")
    ui.type("ball")
    ui.click("ball2", keys="ctrl")
    ui.press("delete")
    assert ui.text == GAME


def test_reparenting_moves_nothing(ui):
    ui.drag("ball", "floor")
    game = engine.load("game.xml")
    assert game["ball"].parent == game["floor"] and (game["ball"].x, game["ball"].y) == (200, -260)
    assert ui.selected == ["ball"] and ui.color_at(590, 310) == BLUE


def test_hidden_and_locked_entities_take_no_clicks_and_change_no_file(ui):
    ui.click((590, 310))
    ui.press("h", "escape")
    assert ui.color_at(590, 310) == BLACK
    ui.click((210, 310))
    ui.press("ctrl+l")
    ui.drag((150, 250), (700, 350))
    assert ui.selected == [] and ui.text == GAME
    ui.press("shift+h")
    assert ui.color_at(590, 310) == BLUE


def test_the_wheel_zooms_to_the_pointer_and_the_middle_button_pans(ui):
    at = ui.pixel(590, 310)
    ui.move(at)
    ui.io.add_mouse_wheel_event(0, 3)
    ui.frames()
    assert abs(ui.pixel(590, 310) - at) < 2 and abs(ui.pixel(600, 310) - at) > 12
    ui.drag(at, at - 100, button=2)
    assert abs(ui.pixel(590, 310) - (at - 100)) < 2 and ui.color_at(590, 310) == BLUE


def test_undo_keeps_what_a_text_editor_has_changed(ui):
    ui.click((590, 310))
    ui.press("up_arrow")
    outside_edit(ui, "<!-- The yard -->", '<entity x="9"/>\n    <!-- Mine -->')
    assert ui.selected == ["ball"]
    ui.press("ctrl+z")
    assert ui.text == GAME.replace("<!-- The yard -->", '<entity x="9"/>\n    <!-- Mine -->')
    ui.press("ctrl+y")
    outside_edit(ui, 'y="299"', 'y="250"')
    before = ui.text
    ui.press("ctrl+z")
    assert ui.text == before and "outside the editor" in ui.editor.message.text


def test_a_save_that_has_not_been_noticed_is_not_overwritten(ui):
    ui.click((590, 310))
    ui.path.write_text(theirs := GAME.replace("lime", "gold"))
    ui.press("up_arrow")
    assert ui.text == theirs and ui.editor.message.is_error


def test_a_full_disk_loses_nothing(ui, monkeypatch):
    def fail(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    ui.click((590, 310))
    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", fail)
        ui.press("up_arrow")
    assert (
        ui.text == GAME
        and list(Path().iterdir()) == [ui.path]
        and "No space" in ui.editor.message.text
    )
    ui.press("ctrl+y")
    assert ui.text == GAME.replace('y="300" vx', 'y="299" vx')


def test_a_game_with_mistakes_opens_and_is_mended_at_its_line(edit):
    ui = edit(GAME.replace('<var name="hp" value="3"/>', '<vra name="hp"/>'))
    assert ui.shows("game.xml:4") and ui.shows("Did you mean 'var'?")
    ui.click("line")
    ui.press("ctrl+a")
    ui.type('    <var name="hp" value="3"/>')
    assert ui.text == GAME and not ui.editor.problems and ui.color_at(210, 310) == RED
    ui.press("ctrl+z")
    assert "<vra" in ui.text and ui.shows("game.xml:4")


def test_an_edit_in_play_is_kept_and_the_players_saves_are_not_touched(ui, data_folder):
    ui.click((590, 310))
    ui.press("f5")
    ui.frames(30)
    ui.press("f6")
    x = ui.editor.game["ball"].x
    assert x > 620 and ui.shows(f"{x:.0f}") and ui.editor.game.vars.best > 0
    ui.set_field("<shape>", "fill", to="white")
    assert ui.editor.game["ball"].x == x and ui.color_at(x - 15, 310) == (255, 255, 255)
    ui.press("f5")
    assert ui.text == GAME.replace("blue", "white") and ui.editor.game["ball"].x == 600
    assert ui.selected == ["ball"] and not list(Path(data_folder).rglob("*"))


def test_play_starts_with_the_hero_at_the_pointer(edit):
    ui = edit(GAME.replace('<shape circle="30"', '<camera/><shape circle="30"'))
    ui.move((500, 200))
    ui.press("shift+f5")
    ball = ui.editor.game["ball"]
    assert ui.editor.playing and abs(ball.x - 503) < 4 and abs(ball.y - 200) < 2
