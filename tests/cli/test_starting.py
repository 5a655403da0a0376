import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import GAMES, ROOT, command
from lxml import etree

import engine
from engine.devtools.new_project import copy_game

SCHEMA = "{http://www.w3.org/2001/XMLSchema-instance}noNamespaceSchemaLocation"


def names_in(folder):
    return {p.relative_to(folder).as_posix() for p in Path(folder).rglob("*") if p.is_file()}


def obeys_its_schema(game):
    tree = etree.fromstring(game.read_bytes())
    etree.XMLSchema(etree.fromstring((game.parent / tree.get(SCHEMA)).read_bytes())).assertValid(
        tree
    )


@pytest.mark.parametrize("name", ['Zoë & "Al\'s" <{big}> $id', "deep/er/星", "!!!"])
def test_a_new_game_works_under_any_name(name, write):
    made = command("new", name)
    (change,) = [line for line in made.stdout.splitlines() if line.startswith("  cd ")]
    assert shlex.split(change) == ["cd", name]
    assert command("test", "game.xml", cwd=name).stdout.endswith("2 passed, 0 failed\n")
    obeys_its_schema(Path(name, "game.xml"))
    game = engine.load(Path(name, "game.xml"))
    assert game.program.settings.title == Path(name).name
    game.press("pause")
    game.step(2)
    assert game.scene == "pause"


def test_two_new_games_of_one_name_keep_their_saves_apart(write):
    for parent in "ab":
        command("new", f"{parent}/game")
    assert len({engine.load(f"{parent}/game/game.xml").program.identity for parent in "ab"}) == 2


def test_new_fills_an_empty_folder_and_keeps_its_hidden_files(write):
    write("mine", "Moon/.gitignore")
    assert command("new", ".", cwd="Moon").returncode == 0
    assert Path("Moon/.gitignore").read_text() == "mine"
    assert engine.load("Moon/game.xml").program.settings.title == "Moon"


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["new", "mine"], "mine is there already"),
        (["new", "mine/absent/.."], "is there already"),
        (["new", "mine/game.xml"], "is there already"),
        (["new", "mine/game.xml/inner"], "Cannot write"),
        (["new", "x" * 300], "Cannot write"),
        (["new", " "], "needs a name"),
        (["examples", "pong", "--copy", "mine"], "mine is there already"),
        (["examples", "--copy", "other"], "Say which one"),
        (["examples", "pnog"], "Did you mean 'pong'?"),
    ],
)
def test_a_refusal_is_clear_and_writes_nothing(words, message, write):
    write("mine", "mine/game.xml")
    result = command(*words)
    assert result.returncode == 1 and message in result.stderr and "Traceback" not in result.stderr
    assert sorted(Path().rglob("*")) == [Path("mine"), Path("mine/game.xml")]
    assert Path("mine/game.xml").read_text() == "mine"


def test_examples_lists_each_with_a_line():
    lines = [line.split() for line in command("examples").stdout.splitlines() if line[:1] == " "]
    assert sorted(words[0] for words in lines) == sorted(path.stem for path in GAMES)
    assert all(len(words) > 1 for words in lines)


@pytest.mark.parametrize("path", GAMES, ids=lambda path: path.name)
def test_a_copy_of_a_bundled_game_stands_alone(path, tmp_path):
    copy = copy_game(path, tmp_path / "copy")
    assert copy.name == path.name and copy.is_relative_to(tmp_path / "copy")
    obeys_its_schema(copy)
    engine.load(copy).step()


def test_a_wheel_built_from_the_sdist_has_the_examples_and_the_starter(write, tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "sdist", "-d", tmp_path]
    subprocess.run(build, cwd=ROOT, check=True)
    pip = [sys.executable, "-m", "pip", "-q", "install", "--no-deps", "--no-build-isolation"]
    subprocess.run([*pip, "--target", "site", *tmp_path.glob("*.tar.gz")], check=True)
    assert names_in("site/engine/devtools/games") >= {"pong.xml", "cave/level.svg"}
    env = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
    assert command("new", "fresh", env=env).returncode == 0
    assert command("examples", "flock_loop", "--copy", "birds", env=env).returncode == 0
    assert {name for name in names_in("birds") if name[0] != "."} == {
        *("flock_loop.xml", "flock_loop.py", "boid.py", "parts/birds.xml", "game.xsd")
    }
    env.pop("DISPLAY", None)
    assert str(tmp_path / "site") in command("examples", "pong", env=env).stderr
