"""What a plugin keeps in Python comes back from a save."""

import importlib.util
from collections import Counter, OrderedDict, defaultdict, deque

import numpy as np
import pytest

PLUGIN = """
import random

import esper
import engine

@engine.saved
class Kept:
    "Doc."
    def __init__(self): self.state = 3
    def restore(self, state): self.state = state

@engine.component
class Drift:
    "Doc."
    speed: float = 1

class Unmarked: pass

@engine.system
class Waves(esper.Processor):
    def __init__(self):
        self.count, self.step, self.seen, self.dice = 0, 1, [], random.Random(1)
    def process(self, game):
        self.count += self.step
        self.seen.append(game["ball"])
        game["ball"].x = self.count + 100 * sum(each is game["ball"] for each in self.seen)
        MORE
"""


@pytest.fixture
def start(load, write):
    """Gives the game, and the plugin as a test would import it."""

    def start(more="pass", step=1):
        write(PLUGIN.replace("MORE", more).replace("0, 1, []", f"0, {step}, []"), "kept.py")
        spec = importlib.util.spec_from_file_location("kept", "kept.py")
        spec.loader.exec_module(module := importlib.util.module_from_spec(spec))
        return load('<entity name="ball"><drift/></entity>', '<plugin file="kept.py"/>'), module

    return start


@pytest.mark.parametrize(
    "value",
    [
        *(0, 0.0, False, None, "", [], (), {}, set(), b"", bytearray(b"a"), 10**30),
        *(deque([1], 5), Counter("aab"), OrderedDict(a=1), defaultdict(list, a=[1])),
        *(np.ones((2, 2)), np.zeros(0), np.zeros((0, 3), "u1"), np.array(5), np.eye(3).T[::2]),
        *(np.array(["a", "bc"]), np.array([[1, "a"], [None, 2.5]], object)),
        np.array([(1, (2, 3))], [("hp", "i4"), ("at", "f4", 2)]),
        {"map": np.ones(2, bool), (1, 2): [0]},
    ],
    ids=repr,
)
def test_any_plain_state_is_saved(start, value):
    game, module = start()
    game.resource(module.Kept).state = value
    game.save("slot")
    before = game.state_hash()
    game.resource(module.Kept).state = 8
    assert game.state_hash() != before
    game.restore("slot")
    assert repr(game.resource(module.Kept).state) == repr(value)
    assert game.state_hash() == before


def test_an_imported_class_stands_for_the_games_own(start):
    game, module = start("game['ball'].y = game.resource(Kept).state")
    game.resource(module.Kept).state = 40
    game.step()
    with game.columns(module.Drift) as drift:
        drift.speed += 1
    assert game.eval("[ball.y, ball.drift.speed]") == [40, 2]


def test_a_system_keeps_what_play_has_changed_and_takes_the_rest_from_its_code(start, capsys):
    game, _ = start()
    game.step(3)
    game.save("slot")
    before = game.state_hash()
    game.step(2)
    game.restore("slot")
    assert game.state_hash() == before
    game.step()
    assert game["ball"].x == 404
    game, _ = start(step=10)
    game.restore("slot")
    game.step()
    assert (game["ball"].x, capsys.readouterr().err) == (413, "")


@pytest.mark.parametrize(
    ("more", "cause"),
    [
        ("self.dice = iter(())", "Waves.dice holds a tuple_iterator, which is not plain data"),
        ("esper.add_component(game['ball'].id, Unmarked())", "Unmarked is not marked"),
        ("game.resource(Unmarked)", "Unmarked is not marked"),
    ],
)
def test_a_system_that_cannot_be_kept_whole_starts_afresh_and_says_so(start, capsys, more, cause):
    game, _ = start(more)
    game.step(3)
    game.save("slot")
    game.save("slot")
    game.restore("slot")
    game.step()
    (said,) = capsys.readouterr().err.splitlines()
    assert game["ball"].x == 101
    assert "A restore will reset Waves.count" in said and cause in said and "@engine.saved" in said


SHARING = """
import esper, engine
import numpy as np

@engine.system
class Tally(esper.Processor):
    log = []
    def __init__(self):
        self.routes, self.grid = {"north": [[]]}, np.zeros((2, 2))
        self.route, self.row = self.routes["north"][0], self.grid[0]
    def process(self, game):
        self.log.append(1)
        self.route.append(1)
        self.row += 1
        game["it"].x, game["it"].y = len(self.routes["north"][0]), self.grid[0, 0]
        game["it"].z = len(self.log)
"""


def test_attributes_that_share_a_list_or_an_array_still_do_after_a_restore(load, write, capsys):
    def start(name):
        write(SHARING.replace("Tally", name), "tally.py")
        return load('<entity name="it"/>', '<plugin file="tally.py"/>')

    game = start("Tally")
    game.step(3)
    game.save("slot")
    game = start("Tally")
    game.restore("slot")
    game.step(2)
    assert game.eval("[it.x, it.y, it.z]") == [5, 5, 5]
    start("Renamed").restore("slot")
    assert "Dropped the state of the system Tally" in capsys.readouterr().err
