"""A plugin or a bot imports the files beside it."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import ROOT, command

import engine
from engine.devtools.dependencies import find_dependencies
from engine.devtools.live_editing import LiveEditor

GAME = '<game><plugin file="main.py"/><scene name="main"><entity name="e"><box/></entity></scene></game>'
MAIN = """import engine
from parts import Box
@engine.function
def n() -> float:
    import deep.sums
    return deep.sums.N
"""
PARTS = "import engine\n@engine.component\nclass Box:\n    size: float = 2"


@pytest.fixture
def folder(write):
    def folder(name, n=1):
        write(MAIN, f"{name}/main.py")
        write(PARTS, f"{name}/parts.py")
        write("from number import N", f"{name}/deep/sums.py")
        write(f"N = {n}", f"{name}/number.py")
        return write(GAME, f"{name}/game.xml")

    return folder


def test_two_games_have_their_own_files_of_one_name(folder):
    games = [engine.load(folder(name, n)) for name, n in (("a", 1), ("b", 2))]
    assert [game.eval("n() + e.box.size") for game in games] == [3, 4]
    assert sys.modules.keys().isdisjoint(["parts", "deep", "number"])


def test_both_ways_of_importing_give_one_module_and_an_installed_one_comes_first(folder, write):
    game = folder("a")
    write("raise SystemExit", "a/colorsys.py")
    write(MAIN + "from . import parts\nimport colorsys\nassert parts.Box is Box", "a/main.py")
    assert engine.load(game)["e"].box.size == 2


def test_an_edit_within_the_same_second_is_seen(folder, write, monkeypatch):
    monkeypatch.setattr(sys, "dont_write_bytecode", False)
    game, parts = engine.load(folder("a")), Path("a/parts.py")
    before = parts.stat().st_mtime_ns
    write(PARTS.replace("2", "7"), "a/parts.py")
    os.utime(parts, ns=(before, before))
    assert LiveEditor(game).reload([parts]) and game["e"].box.size == 7


def test_a_pack_takes_them_even_before_they_have_run(folder, write):
    write("", "a/unused.py")
    names = {path.name for path in find_dependencies(Path(folder("a"))).files}
    assert names == {"game.xml", "main.py", "parts.py", "sums.py", "number.py"}


def test_a_script_imports_the_plugin_and_shares_its_classes(folder):
    folder("Star Catcher")
    code = "import engine, main; assert engine.load('game.xml')['e'][main.Box].size == 2"
    paths = os.environ | {"PYTHONPATH": str(ROOT)}
    subprocess.run([sys.executable, "-c", code], cwd="Star Catcher", env=paths, check=True)


@pytest.mark.parametrize("dot", ["", "."])
def test_a_bot_imports_the_plugin_and_starts_each_run_afresh(folder, write, dot):
    write("runs = []", "a/notes.py")
    bot = f"""from {dot}parts import Box
from {dot}notes import runs
def play(game):
    runs.append(game["e"][Box].size)
    assert runs == [2]
    yield 1
"""
    options = "--bot", write(bot, "a/bot.py"), "--runs", 3, "--jobs", 1
    assert "3 runs passed" in command("playtest", folder("a"), *options).stdout
