import re
import shlex
from pathlib import Path

import numpy as np
import pytest
from helpers import command
from PIL import Image

GAME = """<game size="400 200" background="black">
  <include library="pause"/><var name="steps" value="0"/><var name="limit" value="1000"/>
  <axis name="walk" negative="left" positive="right"/><control name="fire" keys="space"/>
  <scene name="title" pausable="false"><entity extends="menu">
    <entity extends="button"><text value="Play"/><on event="click"><goto scene="play"/></on></entity>
    <entity extends="quit_button"/>
  </entity></scene>
  <scene name="play">
    <entity name="hero" x="200" y="50">
      <on event="start"><set name="game.steps" to="0"/></on>
      <on event="tick"><set name="self.x" to="clamp(self.x + axis('walk') * 3, 100, 300)"/></on>
      <on event="press" control="fire"><add name="game.steps" by="1"/><expect that="game.steps lt game.limit or self.x == 0"/></on>
      <on when="self.x gt 900"><goto scene="secret"/></on>
    </entity>
  </scene>
  <scene name="secret"/>
</game>"""


def playtest(*options):
    return command("playtest", "--runs", 4, "--seconds", 8, *options)


def without_times(report):
    return re.sub(r" in \d+ s\n", "", report)


def test_random_play_finds_its_way_in_and_reports_what_never_happened(write):
    write(GAME)
    options = "--measure", "hero.y", "--measure", "hero.y gt 9", "--track", "hero"
    result = playtest(*options)
    assert result.returncode == 0, result.stderr
    assert "Scenes never reached: secret\n" in result.stdout
    assert re.search(r"never ran, 1 of 5:\n  game.xml:13: <on when", result.stdout)
    assert re.search(r"4 of 4 runs\n.*\n  at the end( +50){6}\n", result.stdout)
    assert "at the end: true 100%" in result.stdout
    assert "4 runs passed, 0 failed: 0.5 minutes" in result.stdout
    y, x = np.asarray(Image.open("playtest/game-hero-in-play.png")).any(axis=2).nonzero()
    assert y.min() > 190 and y.max() < 210 and 390 < x.min() < 700 and 900 < x.max() < 1215
    assert without_times(playtest(*options, "--jobs", 1).stdout) == without_times(result.stdout)


def test_each_error_is_told_once_with_a_recording_that_replays_it(write):
    write(GAME)
    result = playtest("--set", "limit=2")
    assert result.returncode == 1 and result.stdout.count("Error ") == 1
    assert "does not fail" not in result.stdout
    message = re.search(r"Error 1, in [34] of 4 runs.*\n  (game.xml:12: .*)", result.stdout)[1]
    words = shlex.split(re.search(r": engine (run .*)", result.stdout)[1])
    replayed = command(*words, "--headless")
    assert replayed.returncode == 1 and message in replayed.stderr


def test_an_error_as_the_game_starts_is_reported(write):
    write(GAME.replace('to="0"', 'to="1 / game.steps"'))
    result = playtest("--scene", "play")
    assert "in 4 of 4 runs" in result.stdout and "game.xml:10: In 'hero': Division" in result.stdout
    assert "does not fail" not in result.stdout


CLICKER = """def play(game):
    game.click("Play")
    yield 2
    for _ in range(3):
        game.press("fire")
        yield
        game.release("fire")
        yield
"""


def test_a_bots_input_is_recorded(write):
    write(GAME)
    write(CLICKER, "bot.py")
    assert re.search(r"end( +3){6}", playtest("--bot", "bot.py", "--measure", "game.steps").stdout)
    report = playtest("--bot", "bot.py", "--set", "limit=3").stdout
    assert "in 4 of 4 runs" in report and "does not fail" not in report


def test_a_plain_bot_is_called_every_tick_and_is_caught_cheating(write):
    write(GAME)
    write(
        'def play(game):\n game.set("game.limit", 0)\n if game.tick == 30: game.press("fire")',
        "b.py",
    )
    report = playtest("--bot", "b.py", "--scene", "play").stdout
    assert "after 0.5 s" in report and "The replay does not fail" in report


@pytest.mark.parametrize(
    ("bot", "options", "message"),
    [
        ("def play(game):\n game.press('fier')", [], "bot.py:2: There is no control 'fier'"),
        ("def play(game):\n\n yield 0.5", [], "bot.py:3: A bot yields a whole number"),
        ("\ndef play(game:", [], "bot.py:2: SyntaxError"),
        ("def plya(game): pass", [], "defines a function play(game)"),
        ("", ["--measure", "game.stpes"], "Did you mean 'steps'"),
        ("", ["--measure", "random()"], "change the play"),
        ("", ["--track", "heor"], "Did you mean 'hero'"),
        ("", ["--scene", "paly"], "Did you mean 'play'"),
        ("", ["--set", "limit=many"], "Cannot set 'limit'"),
        ("", ["--to", "bot.py"], "is a file"),
    ],
)
def test_mistakes_in_the_bot_or_the_options_are_not_blamed_on_the_game(
    write, bot, options, message
):
    write(GAME)
    result = playtest("--bot", write(bot, "bot.py"), *options)
    assert (result.returncode, result.stdout) == (1, "")
    assert message in result.stderr and "Traceback" not in result.stderr


DYING_BOT = """import os
def play(game):
    try:
        os.remove({fuse!r})
    except OSError:
        yield from clicker(game)
    else:
        os._exit(1)
""" + CLICKER.replace("def play", "def clicker")


def test_the_runs_of_a_process_that_dies_are_played_again(write):
    write(GAME)
    write(DYING_BOT.format(fuse=str(Path(write("", "fuse")).absolute())), "bot.py")
    assert "4 runs passed" in playtest("--bot", "bot.py").stdout and not Path("fuse").exists()
    write("import os\nos._exit(1)", "bot.py")
    assert (
        "in 2 of 2 runs (seed 0):\n  The run kills"
        in playtest("--bot", "bot.py", "--runs", 2).stdout
    )


def test_a_cluster_gives_the_same_report_and_survives_a_lost_worker(write, tmp_path, monkeypatch):
    from distributed import LocalCluster

    (tmp_path / "elsewhere").mkdir()
    monkeypatch.chdir(
        tmp_path / "elsewhere"
    )  # so that the workers have only the files they are sent
    with LocalCluster(
        n_workers=2,
        threads_per_worker=2,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        local_directory=tmp_path,
    ) as cluster:
        monkeypatch.chdir(tmp_path)
        write("<library><plugin file='../code/two.py'/></library>", "parts/more.xml")
        write("import engine\n@engine.function\ndef two() -> float: return 2", "code/two.py")
        write(GAME.replace("<include ", '<include file="parts/more.xml"/><include '))
        options = "--set", "limit=2", "--measure", "game.steps * two()", "--track", "hero"
        there = playtest(*options, "--cluster", cluster.scheduler_address)
        assert "game.xml:12: " in there.stdout, there.stderr
        assert without_times(there.stdout) == without_times(playtest(*options).stdout)

        write(DYING_BOT.format(fuse=str(tmp_path / write("", "fuse"))), "bot.py")
        there = playtest("--bot", "bot.py", "--runs", 12, "--cluster", cluster.scheduler_address)
        assert "12 runs passed, 0 failed" in there.stdout and not Path("fuse").exists()
