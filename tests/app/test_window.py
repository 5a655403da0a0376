"""The real window on a virtual screen, driven by real key presses and clicks."""

import ctypes
import ctypes.util
import os
import re
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
from helpers import PONG, command, pixels
from PIL import ImageGrab

import engine

pytestmark = pytest.mark.skipif(
    not (shutil.which("Xvfb") and shutil.which("xdotool")), reason="needs Xvfb and xdotool"
)
BOARD = """<game title="Board" size="200 100" background="blue">
  <control name="click" keys="mouse_left"/><control name="go" keys="space"/>
  <control name="stop" keys="q"/><sound name="beep"/>
  <scene name="main">
    <entity x="160" y="20"><shape box="80 40" fill="red"/></entity>
    <entity x="60" y="70"><text value="Sharp"/></entity>
    <on event="press" control="click"><log text="{mouse_x():.0f} {mouse_y():.0f}"/></on>
    <on event="press" control="go"><log text="press"/><repeat count="50"><play sound="beep"/></repeat></on>
    <on event="release" control="go"><log text="release"/></on>
    <on event="press" control="stop"><quit/></on>
  </scene>
</game>"""


def eventually(condition):
    deadline = time.monotonic() + 30
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return result


class Screen:
    def __init__(self, display):
        self.display = display
        self.environment = os.environ | {"DISPLAY": display}

    def xdotool(self, *words):
        words = ["xdotool", *map(str, words)]
        return subprocess.run(words, env=self.environment, capture_output=True, text=True).stdout

    def grab(self):
        return np.asarray(ImageGrab.grab(xdisplay=self.display))

    def shows(self, expected):
        return np.array_equal(self.grab()[: expected.shape[0], : expected.shape[1]], expected)

    def set_dpi(self, dpi):
        """As a desktop does, in the root window's resources."""
        x11, text = ctypes.CDLL(ctypes.util.find_library("X11")), f"Xft.dpi: {dpi}\n".encode()
        x11.XOpenDisplay.restype = ctypes.c_void_p
        display = ctypes.c_void_p(x11.XOpenDisplay(self.display.encode()))
        root, resources, string = map(ctypes.c_ulong, (x11.XDefaultRootWindow(display), 23, 31))
        x11.XChangeProperty(display, root, resources, string, 8, 0, text, len(text))
        x11.XCloseDisplay(display)

    @contextmanager
    def running(self, title, *arguments, quality="medium", verb="run"):
        words = [sys.executable, "-m", "engine", verb, *map(str, arguments)]
        words += ["--quality", quality] * (verb == "run")
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        with subprocess.Popen(words, env=self.environment, **pipes) as process:
            try:
                self.window = eventually(lambda: self.xdotool("search", "--name", title)).split()[0]
                eventually(lambda: self.grab().any())
                self.xdotool("windowmove", self.window, 0, 0, "windowfocus", "--sync", self.window)
                yield process
            finally:
                process.kill()


@pytest.fixture
def screen():
    words = [
        "Xvfb",
        "-displayfd",
        "1",
        "-noreset",
        "-nolisten",
        "tcp",
        "-screen",
        "0",
        "1280x720x24",
    ]
    with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        yield Screen(f":{int(server.stdout.readline())}")
        server.terminate()


def test_being_terminated_is_no_crash_and_keeps_the_score(screen, write, data_folder):
    top = '<var name="best" value="0" persist="true"/>'
    rule = '<on event="press"><set name="game.best" to="7"/><log text="scored"/></on>'
    game = write(BOARD.replace('<scene name="main">', f'{top}<scene name="main">{rule}'))
    with screen.running("Board", game) as process:
        screen.xdotool("key", "space")
        assert process.stdout.readline() == "scored\n"
        process.terminate()
        assert process.wait(30) == 143
    assert not list(data_folder.rglob("*.recording"))
    assert engine.load(game, keep=True).eval("game.best") == 7


def test_the_editor_drags_undoes_follows_a_save_and_plays(screen, write):
    def middle_of(color):
        rows, columns = np.nonzero((screen.grab()[60:, 240:840] == color).all(axis=2))
        return (round(columns.mean()) + 240, round(rows.mean()) + 60) if len(rows) > 500 else None

    game = Path(write(BOARD))
    with screen.running("Foldlight editor", game, verb="edit") as process:
        x, y = eventually(lambda: middle_of((255, 0, 0)))
        screen.xdotool("mousemove", x, y, "mousedown", 1)
        eventually(
            lambda: screen.xdotool("mousemove_relative", 0, 9) or middle_of((255, 0, 0))[1] > y
        )
        assert game.read_text() == BOARD
        screen.xdotool("mouseup", 1)
        eventually(lambda: game.read_text() != BOARD)
        assert re.sub(r'x="160" y="[\d.]+"', 'x="160" y="20"', game.read_text()) == BOARD
        screen.xdotool("key", "ctrl+z")
        eventually(lambda: game.read_text() == BOARD)
        game.write_text(BOARD.replace("red", "lime"))
        eventually(lambda: middle_of((0, 255, 0)))
        before = middle_of((0, 255, 0))
        screen.xdotool("key", "F5")
        eventually(lambda: middle_of((0, 255, 0)) not in (before, None))
        screen.xdotool("key", "space")
        assert process.stdout.readline() == "press\n"
        screen.xdotool("key", "ctrl+q")
        assert process.wait(30) == 0


def test_keys_start_pong_move_a_paddle_and_quit(screen):
    def paddle_y():
        rows = np.flatnonzero((screen.grab()[:600, 48, 1:] >= (0xC9, 0xF0)).all(axis=1))
        return round(rows.mean() + 0.5) if len(rows) > 80 else None

    def shows_the_title():
        return (screen.grab()[90:210, 260:700].min(axis=2) > 150).sum() > 2000

    with screen.running("Pong", PONG, "--seed", 1) as process:
        assert shows_the_title()
        screen.xdotool("key", "space")
        eventually(lambda: not shows_the_title() and paddle_y() == 300)
        screen.xdotool("keydown", "w")
        eventually(lambda: paddle_y() == 60)
        screen.xdotool("keyup", "w", "keydown", "Down")
        eventually(lambda: paddle_y() == 540)
        screen.xdotool("keyup", "Down", "key", "Escape")
        eventually(lambda: paddle_y() is None)  # dimmed by the pause menu
        screen.xdotool("key", "Up", "Up", "Return")
        eventually(shows_the_title)
        screen.xdotool("mousemove", 480, 440, "click", 1)
        assert process.wait(30) == 0
        assert process.stdout.read() == ""


@pytest.mark.parametrize("ratio", [1, 1.25, 2])
def test_a_dense_display_gets_the_headless_picture_at_its_own_resolution(screen, write, ratio):
    screen.set_dpi(round(96 * ratio))
    expected = pixels(engine.load(write(BOARD)), scale=ratio)
    with screen.running("Board", "game.xml") as process:
        eventually(lambda: screen.shows(expected))
        screen.xdotool("mousemove", round(120 * ratio), round(40 * ratio), "click", 1)
        assert process.stdout.readline() == "120 40\n"


def test_resizing_and_full_screen_keep_the_whole_picture_between_black_bars(screen, write):
    game = engine.load(write(BOARD))

    def check(width, height, scale):
        picture = pixels(game, scale=scale)
        top, left = (height - picture.shape[0]) // 2, (width - picture.shape[1]) // 2
        eventually(lambda: screen.shows(np.pad(picture, ((top, top), (left, left), (0, 0)))))
        screen.xdotool("mousemove", left + round(120 * scale), top + round(40 * scale), "click", 1)
        assert process.stdout.readline() == "120 40\n"

    with screen.running("Board", "game.xml") as process:
        for width, height, scale in [(1000, 300, 3), (400, 600, 2)]:
            screen.xdotool("windowsize", screen.window, width, height)
            check(width, height, scale)
        screen.xdotool("key", "F11")
        check(1280, 720, 6.4)


@pytest.mark.parametrize("dpi", [96, 120])
def test_pixel_art_is_enlarged_by_whole_numbers_in_any_window(screen, write, dpi):
    screen.set_dpi(dpi)
    picture = pixels(engine.load(write(BOARD.replace("<game", '<game pixel_art="true"'))))

    def check(width, height, scale):
        top, left = (height - 100 * scale) // 2, (width - 200 * scale) // 2
        enlarged = picture.repeat(scale, axis=0).repeat(scale, axis=1)
        eventually(lambda: screen.shows(np.pad(enlarged, ((top, top), (left, left), (0, 0)))))
        screen.xdotool("mousemove", left + 120 * scale, top + 40 * scale, "click", 1)
        assert process.stdout.readline() == "120 40\n"

    with screen.running("Board", "game.xml", quality="auto") as process:
        check(1000, 500, 5)
        screen.xdotool("windowsize", screen.window, 790, 400)
        check(790, 400, 3)
        screen.xdotool("key", "F11")
        check(1280, 720, 6)


def test_holding_a_key_and_then_losing_focus_is_one_press_and_one_release(screen, write):
    with screen.running("Board", write(BOARD)) as process:
        screen.xdotool("keydown", "space", "sleep", 1)  # long enough for the key to repeat
        root = screen.xdotool("search", "--maxdepth", 0, "--name", "").split()[0]
        screen.xdotool("mousemove", 900, 600, "windowfocus", root)
        assert [process.stdout.readline() for _ in range(2)] == ["press\n", "release\n"]
        screen.xdotool("keyup", "space", "windowfocus", "--sync", screen.window, "key", "q")
        assert process.wait(30) == 0
        assert process.stdout.read() == ""


def test_a_window_can_open_and_close_between_headless_frames(screen, write):
    code = f"""import engine
game = engine.load({write(BOARD)!r})
before = game.screenshot()
game.play(ticks=5)
assert game.tick == 5 and game.screenshot() == before"""
    assert subprocess.run([sys.executable, "-c", code], env=screen.environment).returncode == 0


def test_a_window_without_opengl_3_3_says_what_works(screen):
    result = command("run", PONG, env=screen.environment | {"MESA_GL_VERSION_OVERRIDE": "2.1"})
    assert result.returncode == 1
    assert result.stderr.startswith("Drawing needs OpenGL 3.3")
    assert "engine test" in result.stderr


def test_a_failure_ends_the_game_where_the_event_loop_drops_exceptions(screen, write):
    """As pyglet's loop does on an M1 Mac, where each frame is a callback from C."""
    failing = BOARD.replace("</scene>", '<on event="tick"><expect that="tick lt 3"/></on></scene>')
    code = f"""import ctypes, engine, engine.app.window, pyglet
loop = pyglet.app.event_loop
idle = loop.idle
loop.idle = ctypes.CFUNCTYPE(ctypes.c_int)(lambda: idle() and 0 or 0)
game = engine.load({write(failing)!r})
try:
    game.play(ticks=30)
except engine.GameError:
    print(game.tick)"""
    words = [sys.executable, "-c", code]
    assert subprocess.run(words, env=screen.environment, capture_output=True).stdout == b"3\n"


def test_the_window_grows_for_the_inspector_which_takes_clicks_and_keys(screen, write):
    def has_size(size):
        return size in screen.xdotool("getwindowgeometry", screen.window)

    with screen.running("Board", write(BOARD)) as process:
        screen.xdotool("key", "F12")
        eventually(lambda: has_size("1280x600"))
        eventually(lambda: tuple(screen.grab()[100, 890]) == (255, 0, 0))
        eventually(lambda: screen.grab()[:600, 900:].std() > 10)
        screen.xdotool("sleep", 0.5, "mousemove", 1100, 74)  # the search box
        before = screen.grab()[66:86, 900:]
        screen.xdotool("click", 1)
        eventually(lambda: (screen.grab()[66:86, 900:] != before).any())  # its caret
        screen.xdotool("sleep", 0.5, "key", "q", "F12")  # in the game, q would quit
        eventually(lambda: has_size("200x100"))
        screen.xdotool("mousemove", 50, 40, "click", 1)
        assert process.stdout.readline() == "50 40\n"


def test_a_game_that_is_slow_to_draw_lowers_its_world_and_keeps_its_hud(screen, write):
    write(
        "vec4 effect(vec2 at) { vec4 sum = vec4(0.0);"
        " for (int i = 0; i < 400; i++) sum += source(at + 1e-6 * sin(float(i) * at));"
        " return sum / 400.0; }",
        "slow.glsl",
    )
    name = write("""<game title="Slow" size="400 300"><scene name="main">
      <entity><effect file="slow.glsl"/></entity><entity x="200" y="220"><text value="Soft"/></entity>
      <entity layer="hud" x="200" y="50"><text value="Sharp"/></entity></scene></game>""")
    sharp = pixels(engine.load(name))
    with screen.running("Slow", name, quality="auto"):
        eventually(
            lambda: screen.shows(sharp[:100]) and abs(screen.grab()[:300, :400] - sharp).max() > 60
        )


def test_a_field_copies_and_pastes_and_the_replay_needs_no_clipboard(screen, write, tmp_path):
    field = """<entity extends="menu"><entity extends="field"><field value="ab"/>
      <on event="changed"><log text="({event.value})"/></on><on event="submit"><quit/></on>
    </entity></entity>"""
    top = '<include library="interface"/>'
    game = write(BOARD.replace('<scene name="main">', f'{top}<scene name="main">{field}'))
    recording = tmp_path / "typed.recording"
    with screen.running("Board", game, "--record", recording) as process:
        screen.xdotool("key", "ctrl+a", "ctrl+x")
        assert process.stdout.readline() == "()\n"
        screen.xdotool("key", "ctrl+v", "ctrl+v", "Return")
        assert process.wait(30) == 0
        assert process.stdout.read() == "(ab)\n(abab)\n"
    replayed = command("run", game, "--headless", "--replay", recording)
    assert replayed.returncode == 0 and "(abab)" in replayed.stdout
