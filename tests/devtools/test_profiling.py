"""`engine run --profile`."""

import re

import pytest
from helpers import command

import engine
from engine.devtools.profiler import Profiler

CROWD = """<game size="80 60"><var name="total" value="0"/><scene name="main">
  <repeat count="30"><entity><shape circle="2"/>
    <on event="tick"><add name="self.x" by="1"/></on>
    <on event="tick">
      <set name="game.total" to="self.x"/>
    </on>
  </entity></repeat>
  <on event="tick"><add name="game.total" by="1"/></on>
</scene></game>"""


def test_it_prints_systems_passes_and_why_a_rule_runs_one_by_one(write):
    result = command("run", write(CROWD), "--headless", "--ticks", 10, "--profile")
    lines = [
        " ".join(re.sub(r"\d+\.\d+", "T", line).split()) for line in result.stdout.splitlines()
    ]
    assert (result.returncode, result.stderr) == (0, "")
    assert {
        "Systems, over 10 ticks ms a tick",
        "TickRules T",
        "Layers T T",
        "game.xml:3 tick T 10 300 on columns",
        "game.xml:8 tick T 10 10 one by one: fewer than 24 entities",
    } < {*lines}
    assert lines[lines.index("game.xml:4 tick T 10 300 one by one") + 1] == (
        "because at game.xml:5, it sets 'game.total', which does not belong to self"
    )


@pytest.mark.parametrize(
    ("actions", "reason"),
    [
        (
            '<add name="self.x" by="all(\'ant\')[0].x + 1"/>',
            "one entity sets its 'x', which another",
        ),
        ("<destroy if=\"count('ant') gt 25\"/>", "it destroys an entity that another looks at"),
        ('<set name="self.x" to="light_at(0, 0)"/>', "light_at() takes one entity at a time"),
        ('<set name="self.y" to="solid(random(), 0) * 1"/>', "an argument of solid() differs"),
        ('<wait seconds="1"/>', "<wait> takes one entity at a time"),
    ],
)
def test_the_reason_names_the_cause(load, actions, reason):
    game = load(
        f'<repeat count="30"><entity tags="ant"><on event="tick">{actions}</on></entity></repeat>'
    )
    profiler = Profiler(game)
    game.step(2)
    (cost,) = profiler.timings.rule_costs()
    assert cost.reason.startswith(reason)


def test_timing_a_game_does_not_change_it(write):
    timed, plain = engine.load(write(CROWD)), engine.load("game.xml")
    profiler = Profiler(timed, waits_for_gpu=True, draws=True)
    for game in (timed, plain):
        game.step(5)
    assert profiler.timings.overall["ticks"] == 5 and timed.state_hash() == plain.state_hash()
