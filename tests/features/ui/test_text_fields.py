import shutil
from pathlib import Path

import numpy as np
import pytest
from helpers import pixels, tap

from engine.world.entities import pose_of, record

FONTS = Path(__file__).parents[3] / "games/examples/fonts"


@pytest.fixture
def field(load, tmp_path):
    shutil.copy(FONTS / "hebrew.ttf", tmp_path)

    def make(value, most=200):
        scene = f"""<entity extends="menu"><entity name="f" extends="field">
            <field bind="game.who" most="{most}"/></entity></entity>"""
        top = f'<include library="interface"/><var name="who" type="text" value="{value}"/>'
        game = load(scene, top, 'font="built-in, hebrew.ttf"')
        game.step()
        return game

    return make


def holding(game, modifiers, *keys):
    for down in (True, False):
        for modifier in modifiers.split():
            game.input.set_button(modifier, down)
        game.step()
        if down:
            tap(game, *keys)


def shortcut(game, *commands):
    for command in commands:
        for down in (True, False):
            game.input.set_button(("edit", command), down)
    game.step()


def pose(game, name):
    return pose_of(record(game[name]))


def typed(game, text):
    game.type(text)
    game.step()
    return game.eval("game.who")


def test_keys_select_and_typing_replaces(field):
    game = field("one two three")
    tap(game, "end")
    before = pixels(game)
    holding(game, "shift", "left", "left")
    assert (pixels(game) != before).any(axis=2).sum() > 300
    assert typed(game, "[b]") == "one two thr[b]"
    holding(game, "ctrl", "left")
    holding(game, "ctrl shift", "left")
    tap(game, "delete")
    assert typed(game, "2 ") == "one 2 thr[b]"
    holding(game, "shift", "home")
    tap(game, "right")
    assert typed(game, "!") == "one 2 !thr[b]"


def test_copy_cut_and_a_paste_that_is_too_long(field):
    game = field("abcd", most=4)
    shortcut(game, "select_all", "copy")
    assert (game.input.copied, game.eval("game.who")) == ("abcd", "abcd")
    assert typed(game, "wxye\u0301") == "wxy"
    holding(game, "shift", "left")
    shortcut(game, "cut")
    assert (game.input.copied, game.eval("game.who")) == ("y", "wx")


def test_the_pointer_places_the_caret_and_drags_a_selection(field):
    game = field("one two three")

    def point_at(index):
        x, y = game.eval(f"text_point(line, {index})")
        game.point(pose(game, "line").x + x + 1, pose(game, "line").y + y)

    for index, down in ((4, True), (7, True), (7, False)):
        point_at(index)
        game.input.set_button("mouse_left", down)
        game.step()
    snapshot = game.snapshot()
    assert typed(game, "2") == "one 2 three"
    game.restore(snapshot)
    assert typed(game, "II") == "one II three"


def test_keys_go_by_graphemes_and_follow_the_direction(field):
    game = field("ae\u0301")
    tap(game, "end", "backspace")
    assert game.eval("game.who") == "a"
    game = field("של")
    tap(game, "home")
    x = pose(game, "caret").x
    tap(game, "left")
    assert pose(game, "caret").x < x and typed(game, "ם") == "שםל"


def test_a_long_text_scrolls_to_keep_the_caret_in_view(field):
    game = field("word " * 30)
    xs = []
    for key in ("end", "left", "home"):
        tap(game, key)
        xs.append(pose(game, "caret").x - pose(game, "well").x)
    assert np.abs(xs).max() < game.eval("well.rect.actual_width") / 2
    assert xs[0] > xs[1] > 0 > xs[2]
