"""What version 1 wrote must open in every later engine. The values are those of the run that wrote it."""

from pathlib import Path

import pytest

import engine
from engine.app.game import Game
from engine.app.loading import compile_game
from engine.app.recording import Replay

KEPT = Path(__file__).parent / "kept"
YARD = KEPT / "yard.xml"


def test_a_version_1_save():
    game = engine.load(YARD)
    game.restore(KEPT / "version1.save")
    assert (game.scene, game.tick, game["pin"].y) == ("map", 71, 10)
    game.pop()
    game.step()
    seen = game.eval("[hero.x, hero.fuel.litres, guard.x, sign.z, crate.y]")
    assert seen == pytest.approx([70.389, 69.5, 81, 1.017, 250.103], abs=0.001)
    assert game.eval("[hero.state, sign.text.value, game.pet.bag, count('ant')]") == [
        "busy",
        "Beats: 2",
        {"seeds": 7},
        3,
    ]
    assert game.eval("[solid(200, 265), solid(200, 285)]") == [False, True]
    game.step(179)
    assert game.eval("[hero.x, guard.x, sign.z, scene.beats, random()]") == pytest.approx(
        [159.8889, 200, 4, 10, 0.7057654]
    )
    assert game.eval("game.log") == ["first", "second"]


def test_version_1_persistent_variables():
    game = Game(
        compile_game(YARD),
        scene="map",
        files={"variables.data": (KEPT / "version1.data").read_bytes()},
    )
    assert game.eval("[game.best, game.names]") == [42, {"Zoë": [1, 2]}]


def test_a_version_1_recording():
    replay = Replay(compile_game(YARD), KEPT / "version1.recording")
    while not replay.is_over:
        replay.step()
    assert (replay.game.tick, round(replay.game["hero"].x, 3)) == (60, 69.889)
    assert "parts" not in replay.divergence
