"""A plugin's fields and attributes, through restores and edits."""

from pathlib import Path

import pytest

import engine
from engine.devtools.live_editing import LiveEditor

PLUGIN = '<plugin file="own.py"/>'
SOURCE = """import random, engine, esper, pymunk, numpy as np
@engine.component
class Snake:
    speed: float = 1
    heights: np.ndarray = np.zeros(2)
    cells: list = []
    seen: dict | None = {}
"""
SNAKES = """<entity name="plain"><snake/></entity><entity name="played"><snake/></entity>
<entity name="written"><snake speed="1"/></entity>"""


@pytest.fixture(params=["snapshot", "save"])
def keep(request):
    """Gives what `restore` takes."""
    if request.param == "snapshot":
        return engine.Game.snapshot
    return lambda game: game.save("a.save") or "a.save"


@pytest.fixture
def snakes(write, load):
    def snakes(source=SOURCE):
        write(source, "own.py")
        return load(SNAKES, PLUGIN)

    return snakes


def speeds(game):
    return [game[name].snake.speed for name in ("plain", "played", "written")]


def test_a_live_edit_of_a_default_reaches_the_entities_that_have_it(snakes, write):
    game = snakes()
    editor, game["played"].snake.speed = LiveEditor(game), 5
    game["plain"].snake.heights[0] = 3
    assert editor.reload([Path(write(SOURCE + "# a comment", "own.py"))])
    assert speeds(game) == [1, 5, 1]
    assert editor.reload([Path(write(SOURCE.replace("= 1", "= 2"), "own.py"))])
    assert speeds(game) == [2, 2, 1] and game["plain"].snake.heights[0] == 3
    assert editor.reload([Path(write(SOURCE.replace("zeros(2)", "zeros(3)"), "own.py"))])
    game["plain"].snake.heights[0] = 4
    assert game["played"].snake.heights.tolist() == [0, 0, 0]


def test_a_save_takes_a_new_default_unless_play_had_changed_the_value(snakes):
    game = snakes()
    game["played"].snake.speed = 5
    game.save("a.save")
    game = snakes(SOURCE.replace("= 1", "= 2"))
    game.restore("a.save")
    assert speeds(game) == [2, 5, 1]


def test_what_python_put_in_a_list_or_dict_comes_back_as_it_was(snakes, keep):
    game = snakes()
    game["plain"].snake.cells.extend([1, (2, 3), [4.0]])
    game["plain"].snake.seen[5, 6] = 7
    kept, before = keep(game), game.state_hash()
    for _ in range(2):
        game.restore(kept)
        snake = game["plain"].snake
        assert repr((snake.cells, snake.seen)) == "([1, (2, 3), [4.0]], {(5, 6): 7})"
        assert game.state_hash() == before
        assert game.eval("plain.snake.cells[1][0] + plain.snake.cells[0]") == 3
        snake.cells[2].append(0)


def test_what_cannot_be_saved_is_named(snakes):
    game = snakes(SOURCE + "@engine.saved\nclass Diary:\n    def restore(self, state): pass")
    game["plain"].snake.cells.append(object())
    with pytest.raises(engine.GameError, match=r"In 'snake\.cells': .* this object"):
        game.snapshot()
    game["plain"].snake.cells.clear()
    game.resource(game.program.registry.plugin_modules[0].Diary)
    with pytest.raises(engine.GameError, match="Diary needs an attribute 'state'"):
        game.snapshot()


def test_a_systems_generators_and_vectors_carry_on(snakes, keep):
    system = """@engine.system
class Wander(esper.Processor):
    def __init__(self):
        self.dice, self.at = random.Random(1), pymunk.Vec2d(0, 0)
        self.noise = self.same = np.random.default_rng(1)
    def process(self, game):
        self.at += self.dice.gauss(), self.noise.random() + self.same.random()
        game["plain"].x = self.at.length
"""
    game = snakes(SOURCE + system)
    game.step(3)
    kept = keep(game)
    game.step(5)
    went_on = game["plain"].x, game.state_hash()
    game.restore(kept)
    game.step(5)
    assert (game["plain"].x, game.state_hash()) == went_on
