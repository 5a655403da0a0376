"""Names that a game or its plugin shares with something built in."""

import pytest
from helpers import LOG, note

PLUGIN = '<plugin file="own.py"/>'
CRASH = """<entity name="a" vx="600"><collider circle="5"/><mover/>{}</entity>
    <entity x="30"><collider circle="5"/></entity>"""


def test_a_game_cannot_emit_a_features_event(mistakes):
    assert "Only the engine sends" in mistakes('<on event="start"><emit event="collide"/></on>')[0]


@pytest.mark.parametrize("event", ["tick", "press", "jumped", "moved", "click"])
def test_a_built_in_event_has_no_other_unless_it_says_so(mistakes, event):
    found = mistakes(f'<entity><on event="{event}"><destroy target="other"/></on></entity>')
    assert any(f"A '{event}' event has no 'other'" in message for message in found)


def test_a_plugins_names_come_first(load, write):
    write(
        """import engine
@engine.function
def keys(count: float) -> float:
    return count + 1
@engine.event
class Bump:
    force: float = 7
@engine.component
class Change:
    coins: float = 3
@engine.action
class Switch:
    lever: str
    def run(self, game, context):
        game.set("game.log", [self.lever])
@engine.action
class Move:
    def run(self, game, context):
        game.emit("bump", other=context.entity)
""",
        "own.py",
    )
    rules = f"""<change/><on event="start"><switch lever="up"/><move/></on>
        <on event="bump">{note("keys(event.force), other.change.coins")}</on>"""
    game = load(CRASH.format(rules), LOG + PLUGIN)
    game.step(10)
    assert game.eval("game.log") == ["up", 8, 3]


@pytest.mark.parametrize(
    "declared", ["component\nclass Transform", "component\nclass On", "event\nclass Tick"]
)
def test_what_cannot_be_hidden_is_refused(mistakes, write, declared):
    write(f"import engine\n@engine.{declared}:\n    pass\n", "own.py")
    assert "Rename it" in mistakes(top=PLUGIN)[0]
