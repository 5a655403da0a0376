"""What a game leaves behind, and what a forked process can do with it."""

import ctypes
import gc
import os
import subprocess
import sys
import weakref
from pathlib import Path

import pytest
from helpers import pixels

PLUGIN = """import esper, engine
class Keeper:
    def __init__(self, game): self.game = game
@engine.system
class Keeping(esper.Processor):
    "Doc."
    def process(self, game): self.kept = game, game.resource(Keeper)
"""
SCENE = """<entity><bloom/><light/><text value="{tick}"/><mask circle="9"/></entity>
<repeat count="CROWD" as="i"><entity x="{i * 20}"><shape circle="5"/><collider/><body/></entity></repeat>"""
TOP = '<plugin file="keeper.py"/><scene name="menu"/><template name="shot"><text value="{tick}"/></template>'


@pytest.fixture
def played(load, write):
    def played(crowd=3):
        game = load(SCENE.replace("CROWD", str(crowd)), TOP)
        game.spawn("shot"), game.eval("tick"), game.step(2), game.draw()
        game.save("kept"), game.restore("kept"), game.push("menu"), game.step(), game.draw()
        return game

    write(PLUGIN, "keeper.py")
    gc.disable()
    yield played
    gc.enable()


def test_a_dropped_game_gives_back_its_textures_at_once(played):
    for _ in range(3):
        game = played()
        held = weakref.ref(game), weakref.ref(game.renderer.pool.table.texture)
        del game
        assert [each() for each in held] == [None, None]


def test_a_large_world_goes_with_its_game(played):
    for _ in range(2):
        game = played(1100)
        world = weakref.ref(game.state.scenes[0].world)
        del game
        assert world() is None


@pytest.mark.skipif(sys.platform != "linux", reason="It reads /proc.")
def test_many_dropped_games_take_little_memory(played):
    def megabytes():
        ctypes.CDLL(None).malloc_trim(0)  # glibc may hold on to hundreds of MB that are free
        return (
            int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE") / 1e6
        )

    for _ in range(5):
        played()
    before = megabytes()
    for _ in range(20):
        played()
    assert megabytes() - before < 150  # each game takes over 30 MB


def test_an_entity_outlives_its_game_and_another_game_draws_on(load):
    other = load('<entity><shape box="9 9"/></entity>')
    before = pixels(other)
    game = load('<entity name="hero" x="5"/>')
    hero = game["hero"]
    game.draw()
    del game
    hero.x += 1
    assert hero.x == 6 and (pixels(other) == before).all()


@pytest.mark.skipif(sys.platform != "linux", reason="It forks.")
def test_a_fork_of_a_process_that_has_drawn_is_told_that_it_cannot(load):
    load()
    code = """import os, engine
game = engine.load("game.xml")
game.draw()
if os.fork():
    os.wait(), game.screenshot()
else:
    game.step(), game.screenshot()"""
    ended = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, timeout=60)
    assert ended.returncode == 0 and "Fork before the first draw" in ended.stderr
