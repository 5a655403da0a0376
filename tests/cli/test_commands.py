import os
import re
import subprocess
import sys

import numpy as np
import pytest
from click.testing import CliRunner
from helpers import PONG, ROOT, command, pixels
from PIL import Image

import engine
from engine.cli import app

GAME = """<game>
  <var name="lives" value="3"/><var name="bag" value="[]"/>
  <template name="base" x="1"><shape circle="4" fill="red"/></template>
  <template name="heir" extends="base" x="{base + 1}">
    <shape fill="blue"/>
  </template>
  <scene name="a"/>
  <scene name="b"><on event="tick"><log text="{game.lives} {game.bag} {scene.name}"/><quit/></on></scene>
  <test name="good"><set name="game.lives" to="1"/><expect that="game.lives == 1"/></test>
  <test name="bad"><wait seconds="1"/>
    <expect that="game.lives + tick lt 5"/></test>
</game>"""
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="relies on X and Mesa")


def test_help_shows_no_python_types():
    for name in (
        "",
        "run",
        "explain",
        "check",
        "test",
        "playtest",
        "pack",
        "new",
        "examples",
        "schema",
    ):
        shown = CliRunner().invoke(app, [*name.split(), "--help"]).output
        assert "Usage" in shown and not re.search(r"<bool>|\{\w+\}", shown, re.I), shown


def test_check_reports_on_every_file(write):
    result = command(
        "check", write(GAME), write(GAME.replace("circle", "circl"), "bad.xml"), "no.xml"
    )
    assert result.returncode == 1
    assert result.stdout.splitlines() == [
        "game.xml: no mistakes",
        "bad.xml:3: <shape> has no field 'circl'. Did you mean 'circle'?",
        '    <template name="base" x="1"><shape circl="4" fill="red"/></template>',
        "no.xml: Cannot read the file: No such file or directory.",
        "2 mistakes",
    ]


def test_test_gives_each_a_fresh_game_and_shows_what_was_compared(write):
    result = command("test", write(GAME))
    assert result.returncode == 1
    assert "ok   game.xml: good" in result.stdout
    assert (
        "game.xml:11: Expected game.lives + tick lt 5, but game.lives + tick is 63."
        in result.stdout
    )
    assert result.stdout.endswith("1 passed, 1 failed\n")


def test_only_chooses_tests_by_name_and_refuses_to_choose_none(write):
    chosen = command("test", write(GAME), "--only", "GOO")
    assert chosen.stdout == "ok   game.xml: good\n1 passed, 0 failed\n"
    none = command("test", "game.xml", "-k", "ugly")
    assert (none.returncode, none.stderr) == (1, "No test has 'ugly' in its name.\n")


def test_a_mistake_that_also_stops_the_screenshot_is_told_once(write):
    write("""<game><var name="n" value="1"/>
      <scene name="a"><entity><text value="{1 / game.n}"/></entity></scene>
      <test name="t"><set name="game.n" to="0"/><wait seconds="1"/></test></game>""")
    assert command("test").stdout.count("Division by zero") == 1


@pytest.mark.parametrize(
    "words",
    [["check"], ["test", "-k", "good"], ["run", "--headless", "--ticks", "1"], ["pack", "--list"]],
)
def test_a_folder_stands_for_its_game(write, monkeypatch, words):
    write(GAME, "mine/game.xml")
    assert CliRunner().invoke(app, words).exit_code == 1
    assert CliRunner().invoke(app, [*words, "mine"]).exit_code == 0
    monkeypatch.chdir("mine")
    assert CliRunner().invoke(app, words).exit_code == 0


def test_explain_gives_each_value_its_origin(write):
    lines = [
        " ".join(line.split())
        for line in command("explain", write(GAME), "heir").stdout.splitlines()
    ]
    assert lines == [
        "template heir, from base game.xml:4",
        "x = {base + 1} game.xml:4",
        "base = 1 game.xml:3",
        "<shape> game.xml:5",
        "circle = 4 game.xml:3",
        "fill = blue game.xml:5",
    ]


def test_run_takes_a_scene_and_variables_and_ends_at_quit(write):
    options = ["--scene", "b", "--set", "lives=9", "--set", "bag=['key']"]
    assert command("run", write(GAME), "--headless", *options).stdout == "9 ['key'] b\n"


def test_a_headless_screenshot_is_the_games_picture(tmp_path):
    command(
        "run", PONG, "--headless", "--seed", 3, "--ticks", 90, "--screenshot", tmp_path / "a.png"
    )
    game = engine.load(PONG, seed=3)
    game.step(90)
    assert np.array_equal(Image.open(tmp_path / "a.png"), pixels(game))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["run", "--headless", "--scene", "c"], "There is no scene 'c'. Choose from: a, b."),
        (["run", "--headless", "--set", "live=1"], "Did you mean 'lives'?"),
        (["run", "--headless", "--set", "lives=many"], "Cannot set 'lives'. Expected a number"),
        (["run", "--headless", "--screenshot", "no/a.png"], "there is no folder no"),
        (["run", "--headless", "--screenshot", "game.xml"], "ends in .png"),
        (["explain", "hair"], "Did you mean 'heir'?"),
    ],
)
def test_wrong_arguments_get_a_message(write, arguments, message):
    result = command(arguments[0], write(GAME), *arguments[1:])
    assert result.returncode == 1
    assert message in result.stderr
    assert "Traceback" not in result.stderr


@linux_only
def test_with_no_display_it_names_a_command_that_works(write):
    environment = {name: value for name, value in os.environ.items() if name != "DISPLAY"}
    result = command("run", write(GAME), env=environment)
    assert result.stderr.startswith("There is no display")
    advised = result.stderr.partition(": engine ")[2].split()
    assert command(*advised, env=environment).returncode == 0
    assert Image.open("frame.png").size == (800, 600)


@linux_only
def test_with_no_opengl_only_drawing_fails(write):
    environment = os.environ | {"__EGL_VENDOR_LIBRARY_FILENAMES": "none.json"}
    result = command("run", write(GAME), "--headless", "--screenshot", "a.png", env=environment)
    assert result.stderr.startswith("Drawing needs OpenGL 3.3")
    assert command("run", "game.xml", "--headless", "--ticks", 9, env=environment).returncode == 0


def test_a_wheel_draws_a_game_outside_the_checkout(tmp_path):
    pip = [sys.executable, "-m", "pip", "-q", "install", "--no-deps", "--no-build-isolation"]
    subprocess.run([*pip, "--target", tmp_path / "site", ROOT], check=True)
    options = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(tmp_path / "site")}}
    where = [sys.executable, "-c", "import engine; print(engine.__file__)"]
    assert subprocess.check_output(where, text=True, **options).startswith(str(tmp_path))
    assert command("run", PONG, "--headless", "--screenshot", "a.png", **options).returncode == 0
    assert np.array_equal(Image.open(tmp_path / "a.png"), pixels(engine.load(PONG)))
