"""Saving a file changes the game that is running."""

import gc
import io
import time
import wave
import weakref
from pathlib import Path

import pytest
from fuzzing import aseprite as ase
from helpers import tap
from PIL import Image, ImageColor

import engine
from engine import file_cache
from engine.assets import waves
from engine.assets.fonts.stack import default_face
from engine.editor.session import AuthorSession
from engine.features.audio.sounds import Sound
from engine.features.audio.speaker import Speaker

GAME = """<game size="200 100">
  <var name="score" value="0"/><var name="pace" value="60"/><var name="best" value="0" persist="true"/>
  <control name="jump" keys="space"/>
  <template name="thing"><var name="color" value="red"/><shape box="20 20" fill="{self.color}"/></template>
  <scene name="main">
    <entity name="hero" extends="thing" y="50" vx="{game.pace}">
      <on event="timer" every="0.25"><add name="game.score" by="1"/></on>
    </entity>
  </scene>
</game>"""


class LiveGame:
    def __init__(self, session):
        self.session, self.game = session, session.game

    def frame(self):
        return self.session.draw(1, self.game.size).image()

    def save(self, content, name="game.xml"):
        """Saves as some editors do: writes another file, and renames it."""
        Path("draft").write_bytes(content if isinstance(content, bytes) else content.encode())
        Path("draft").replace(name)
        before, deadline = (self.game.program, self.session.editor.error), time.monotonic() + 20
        while before == (self.game.program, self.session.editor.error):
            assert time.monotonic() < deadline
            self.frame()
        return self.frame()

    def edit(self, old, new):
        text = Path("game.xml").read_text()
        assert old in text
        return self.save(text.replace(old, new))

    def step(self, ticks):
        for _ in range(ticks):
            self.session.step()


@pytest.fixture
def live_game(write):
    sessions = []

    def live_game(text=GAME):
        file_cache.tracked.clear()
        sessions.append(AuthorSession(engine.load(write(text))))
        made = LiveGame(sessions[-1])
        made.step(30)
        made.frame()
        return made

    yield live_game
    for session in sessions:
        session.__exit__(None)


def test_only_what_was_edited_changes(live_game):
    live = live_game()
    assert live.edit('"red"', '"lime"').getpixel((30, 50)) == (0, 255, 0)
    assert live.game.eval("[hero.x, game.score, time]") == [30, 2, 0.5]
    live.edit('"pace" value="60"', '"pace" value="120"')
    live.edit('by="1"', 'by="10"')
    live.step(15)
    assert live.game.eval("[hero.x, game.score]") == [60, 12]
    live.edit('"score" value="0"', '"score" value="500"')
    assert live.game.eval("game.score") == 500


def test_columns_follow_an_edit(live_game):
    live = live_game()
    with live.game.columns("thing") as before:
        before.color = "lime"
    live.edit("</scene>", '<entity extends="thing"/></scene>')
    with live.game.columns("thing") as things:
        assert things.color.tolist() == ["lime", "red"]


def test_a_backdrop_added_first_is_drawn_behind(live_game):
    picture = live_game().edit(
        "<entity ", '<entity x="100" y="50"><shape box="200 100" fill="blue"/></entity><entity '
    )
    assert (picture.getpixel((30, 50)), picture.getpixel((99, 50))) == ((255, 0, 0), (0, 0, 255))


def test_new_keys_work_and_old_ones_do_not(live_game):
    live = live_game()
    live.edit('keys="space"', 'keys="j"')
    for key, is_held in (("space", False), ("j", True)):
        live.session.send("set_button", key, True)
        assert live.game.eval("held('jump')") is is_held


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("<shape ", "<shap ", "game.xml:4: <template> cannot hold <shap>"),
        ("</game>", "", "still open"),
        ('y="50"', 'y="{1 / (game.pace - 60)}"', "game.xml:6: In 'hero': Division by zero"),
        ('name="main"', 'name="other"', "Its scene 'main' is not in this game"),
    ],
)
def test_a_broken_edit_is_shown_and_the_game_goes_on(live_game, old, new, cause):
    live = live_game()
    assert live.edit(old, new).getpixel((100, 3)) != (0, 0, 0)
    assert cause in str(live.session.editor.error)
    live.step(30)
    assert live.game.eval("[hero.x, game.score]") == [60, 4]
    assert live.save(GAME.replace("red", "blue")).getpixel((100, 3)) == (0, 0, 0)
    assert live.game.eval("hero.shape.fill == 'blue' and hero.x == 60")


def test_an_edit_that_fails_in_play_is_taken_back(live_game):
    live = live_game()
    live.edit('by="1"', 'by="1 / 0"')
    live.game.set("game.best", 7)
    live.step(45)
    assert "Division by zero" in str(live.session.editor.error)
    assert live.game.eval("[hero.x, game.score, game.best]") == [60, 4, 7]


def test_with_no_edit_a_failure_ends_the_game(live_game):
    live = live_game(GAME.replace('by="1"', 'by="1 / (2 - game.score) // 9 + 1"'))
    with pytest.raises(engine.GameError, match="Division by zero"):
        live.step(30)


def test_f5_starts_the_scene_again(live_game):
    live = live_game()
    live.session.send("set_button", "f5", True)
    live.step(1)
    assert live.game.eval("[hero.x, game.score]") == [0, 2]


def png(color):
    Image.new("RGB", (20, 20), color).save(data := io.BytesIO(), "PNG")
    return data.getvalue()


def aseprite(color):
    """The colour is in the second frame."""
    cel = ase.cel([[ImageColor.getcolor(color, "RGBA")] * 20] * 20)
    return ase.file((20, 20), [ase.layer(), ase.tags(("last", 1, 1, "forward", 0))], [cel])


def palette(color):
    image = Image.new("RGB", (20, 20), "white")
    image.paste(color, (0, 1, 20, 2))
    image.save(data := io.BytesIO(), "PNG")
    return data.getvalue()


def svg(color):
    return f'<svg xmlns="http://www.w3.org/2000/svg" width="200" height="100"><rect width="200" height="100" fill="{color}"/></svg>'


def glsl(color):
    return f"vec4 effect(vec2 at) {{ return vec4({'1, 0' if color == 'red' else '0, 1'}, 0, 1); }}"


def library(color):
    return f'<library><template name="own"><shape circle="9" fill="{color}"/></template></library>'


def plugin(color):
    return f"import engine\n@engine.function\ndef tint() -> str:\n    return '{color}'\n"


@pytest.mark.parametrize(
    ("name", "make", "content", "top"),
    [
        ("a.png", png, '<entity x="100" y="50"><sprite image="a.png"/></entity>', ""),
        (
            "a.ase",
            aseprite,
            '<entity x="100" y="50"><sprite image="a.ase"/><animation clip="last"/></entity>',
            "",
        ),
        (
            "a.png",
            palette,
            '<entity x="100" y="50"><sprite image="a.png" palette="a.png"/></entity>',
            "",
        ),
        ("a.svg", svg, '<entity x="100" y="50"><drawing file="a.svg"/></entity>', ""),
        ("a.svg", svg, '<level file="a.svg"/>', ""),
        ("a.glsl", glsl, '<entity><effect file="a.glsl"/></entity>', ""),
        ("a.xml", library, '<entity extends="own" x="100" y="50"/>', '<include file="a.xml"/>'),
        (
            "a.py",
            plugin,
            '<entity x="100" y="50"><shape circle="9"/><on event="tick"><set name="self.shape.fill" to="tint()"/></on></entity>',
            '<plugin file="a.py"/>',
        ),
    ],
)
def test_every_kind_of_file(live_game, write, name, make, content, top):
    write(make("red"), name)
    live = live_game(GAME.replace("</scene>", f"{content}</scene>{top}"))
    assert live.frame().getpixel((100, 55)) == (255, 0, 0)
    live.save("vec4 effect(vec2 at) { return oops; }", name)
    live.step(1)
    assert live.session.editor.error and live.frame().getpixel((100, 55)) == (255, 0, 0)
    live.save(make("lime"), name)
    live.step(1)
    assert live.frame().getpixel((100, 55)) == (0, 255, 0)
    assert live.game["hero"].x == pytest.approx(32, abs=1)


def test_a_font_and_a_file_that_comes_later(live_game):
    live = live_game()
    live.edit("</scene>", '<entity name="sign"><text value="Wide" font="a.ttf"/></entity></scene>')
    assert "There is no file 'a.ttf'" in str(live.session.editor.error)
    widths = []
    for weight in ("thin", "black"):
        live.save(default_face(weight, False).path.read_bytes(), "a.ttf")
        widths.append(live.game.eval("text_width(sign)"))
    assert widths[0] < widths[1]


def test_a_sound_and_its_file(live_game, write):
    def wav(frames):
        with wave.open(data := io.BytesIO(), "wb") as file:
            file.setparams((2, 2, waves.RATE, 0, "NONE", ""))
            file.writeframes(b"\1\1\1\1" * frames)
        return data.getvalue()

    def lengths():
        return [len(speaker.samples(sound, 0)) // 4 for sound in live.game.declared(Sound).values()]

    write(wav(100), "a.wav")
    live = live_game(
        GAME.replace(
            "<control", '<sound name="a" file="a.wav"/><sound name="b" seconds="1"/><control'
        )
    )
    speaker = Speaker(live.game.state)
    assert lengths() == [100, waves.RATE]
    live.save(wav(200), "a.wav")
    live.edit('seconds="1"', 'seconds="2"')
    assert lengths() == [200, 2 * waves.RATE]


def test_a_failure_that_the_last_good_game_has_too_can_be_mended(live_game):
    live = live_game(
        GAME.replace("</entity>", '<text value="{[1, 2][floor(hero.x / 20)]}"/></entity>')
    )
    live.edit("red", "blue")
    live.step(40)
    assert "outside a list" in str(live.session.editor.error)
    live.edit("/ 20)", "/ 20) % 2")
    live.step(40)
    assert live.session.editor.error is None


def test_a_persistent_variable_that_comes_back_has_the_players_value(live_game):
    live = live_game()
    live.game.set("game.best", 500)
    live.edit('name="best"', 'name="bset"')
    live.step(60)
    live.edit('name="bset"', 'name="best"')
    assert live.game.eval("game.best") == 500


def test_what_was_worked_out_from_the_size_follows_it(live_game):
    live = live_game(GAME.replace('y="50"', 'y="{game.height / 2}"'))
    live.edit("200 100", "200 160")
    assert live.game.eval("[hero.x, hero.y]") == [30, 80]


@pytest.mark.parametrize("broken", ["N = (", "N = 1 / 0"])
def test_the_files_that_a_plugin_imports(live_game, write, broken):
    write(
        "from . import sums\nimport engine\n@engine.function\ndef n() -> float:\n  return sums.N",
        "own.py",
    )
    write("N = 1", "sums.py")
    live = live_game(GAME.replace("</game>", '<plugin file="own.py"/></game>'))
    write(broken, "more.py")
    live.save("from .more import N", "sums.py")
    assert "more.py" in str(live.session.editor.error)
    live.save("N = 22", "more.py")
    assert live.game.eval("n()") == 22


def test_what_an_edit_has_replaced_is_freed(live_game):
    live = live_game(GAME.replace("<shape ", "<collider/><shape "))
    first = weakref.ref(live.game["hero"]._record.archetype)
    for old, new in (("red", "blue"), ("blue", "lime")):
        live.edit(old, new)
        live.step(1)
    gc.collect()
    assert first() is None


@pytest.mark.parametrize(("old", "new"), [("navy", "teal"), (' background="#0008"', "")])
def test_an_overlay_stays_clear_when_a_background_is_edited(live_game, old, new):
    overlays = '<scene name="dim" background="#0008"/><scene name="map"/></game>'
    live = live_game(GAME.replace("<game", '<game background="navy"').replace("</game>", overlays))
    live.game.push("dim"), live.game.push("map")
    live.step(1)
    assert live.edit(old, new).getpixel((30, 50))[0] > 100


def test_a_save_that_is_waiting_outlasts_an_edit(live_game):
    live = live_game(
        GAME.replace("</scene>", '<on event="start"><save slot="at {tick}"/></on></scene>')
    )
    live.game.goto("main")
    live.step(1)
    live.edit("red", "blue")
    live.step(1)
    assert live.game.eval("slots()") == ["at 0", "at 31"]


def test_a_later_failure_keeps_the_play_and_waits_to_be_mended(live_game):
    live = live_game(GAME.replace('by="1"', 'by="1 + 0 / (40 - game.score)"'))
    live.edit('size="200 100"', 'size="200 100" background="navy"')
    live.step(700)
    assert "Division by zero" in str(live.session.halted_by)
    assert live.game.eval("[game.score, tick]") == [40, 615]
    live.edit("40 -", "0.5 -")
    live.step(16)
    assert live.game.eval("[game.score, tick]") == [42, 631]


def test_f5_restarts_a_game_that_waits_to_be_mended(live_game):
    live = live_game(GAME.replace('by="1"', 'by="1 + 0 / (10 - time)"'))
    live.edit('size="200 100"', 'size="200 100" background="navy"')
    live.step(700)
    live.session.send("set_button", "f5", True)
    live.step(30)
    assert live.game.eval("[hero.x, game.score]") == [30, 41]


@pytest.mark.parametrize(("best", "expected"), [(900, 900), (0, 10)])
def test_editing_a_persistent_variable_spares_the_players_value(live_game, best, expected):
    live = live_game()
    live.game.set("game.best", best)
    live.edit('value="0" persist', 'value="10" persist')
    live.step(120)
    assert live.game.eval("game.best") == expected
    assert live.game.store.read_variables(live.game.program) == ({"best": 900} if best else {})


def test_a_talk_goes_on_through_an_edit_of_its_script(live_game):
    live = live_game("""<game><include library="dialogue"/><scene name="main"><on event="start">
        <say text="This line is long enough to be half typed."/><say text="Bye"/></on></scene></game>""")
    shown = live.game["dialogue_words"].text.shown
    live.edit('<say text="This', '<say text="Hi"/><say text="This')
    live.edit("Bye", "Farewell")
    assert 0 < shown == live.game["dialogue_words"].text.shown
    tap(live.game, "enter", "enter")
    assert live.game.eval("dialogue.line") == "Farewell"
