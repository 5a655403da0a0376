"""Each game is saved, restored and edited at random moments, with overlays open.

SAVE_SEEDS=20 makes it a long search.
"""

import os
import random
import shutil

import pytest
from helpers import ROOT

import engine
from engine.devtools.live_editing import LiveEditor

SEEDS = range(int(os.environ.get("SAVE_SEEDS", 1)))
OVERLAYS = """<scene name="note"><entity name="pin" vx="9"/><on when="time gt 0.05"><wait seconds="9"/></on></scene>
    <scene name="map"><on event="timer" every="0.07"><spawn/></on></scene></game>"""


def random_input(game, chance):
    controls, axes = list(game.input.controls), list(game.input.axes)
    orders = []
    for _ in range(chance.randrange(40)):
        if controls and chance.random() < 0.3:
            orders.append((chance.choice(["press", "release"]), chance.choice(controls)))
        if axes and chance.random() < 0.2:
            orders.append(("set_axis", chance.choice(axes), chance.choice([-1, 0, 1])))
        orders.append(("step",))
    overlay = chance.choice(["note", "map", *{"pause"} & game.program.scenes.keys()])
    return [*orders, ("push", overlay) if chance.random() < 0.6 else ("pop",), ("step", 5)]


def follow(orders, *games):
    for game in games:
        for name, *arguments in orders:
            getattr(game, name)(*arguments)
        game.finished = False


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("name", sorted(path.name for path in ROOT.glob("games/*.xml")))
def test_a_bundled_game(name, seed, tmp_path, capsys):
    path = shutil.copytree(ROOT / "games", tmp_path / "games") / name
    text = path.read_text(encoding="utf-8").replace("</game>", OVERLAYS)
    path.write_text(text, encoding="utf-8")
    chance, game = random.Random(f"{name} {seed}"), engine.load(path, seed)
    editor, copy = LiveEditor(game), engine.Game(game.program)
    if "play" in game.program.scenes:
        game.goto("play")
    for turn in range(12 if seed else 6):
        follow(random_input(game, chance), game)
        before = game.state_hash()
        game.save(tmp_path / "slot")
        copy.restore(tmp_path / "slot")
        assert game.state_hash() == copy.state_hash() == before
        if turn % 3 == 2:
            path.write_text(text.replace("<scene ", "\n" * turn + "<scene "), encoding="utf-8")
            assert editor.reload([path]), editor.error
            follow(random_input(game, chance), game, copy)
            assert game.state_hash() == copy.state_hash()
    assert not capsys.readouterr().err
