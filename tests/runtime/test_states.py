import pytest
from helpers import LOG, note

import engine

TOP = LOG + '<control name="go" keys="space"/>'
DOOR = f"""<template name="door">
  <on event="enter">{note("event.previous + '>' + event.state")}</on>
  <state name="shut">
    <on event="press"><become state="open"/></on>
    <on event="exit">{note("'left for ' + event.next")}</on>
  </state>
  <state name="open">
    <on event="press"><become state="shut"/></on>
    <on event="timer" after="1"><become state="shut"/></on>
    <on event="tick"><add name="self.x" by="1"/></on>
    <on event="enter"><wait seconds="0.5"/>{note("'creak'")}</on>
  </state>
</template>"""


def tap(game, ticks):
    game.press("go")
    game.release("go")
    game.step(ticks)


def test_one_press_makes_one_change_with_exit_then_enter(load):
    game = load('<entity name="it" extends="door"/>', TOP + DOOR)
    assert game.eval("[it.state, game.log]") == ["shut", [">shut"]]
    tap(game, 10)
    assert game.eval("game.log") == [">shut", "left for open", "shut>open"]
    assert game.eval("[it.state, it.x]") == ["open", 10]


def test_timers_count_from_entering_and_they_and_waits_end_on_leaving(load):
    game = load('<entity name="it" extends="door"/>', TOP + DOOR)
    game.step(100)
    tap(game, 20)
    tap(game, 5)
    tap(game, 60)
    assert game["it"].state == "open" and game.eval("game.log").count("creak") == 1
    game.step()
    assert game["it"].state == "shut"


@pytest.mark.parametrize("count", [4, 60])
def test_a_crowd_keeps_each_ones_state_on_columns_too(load, count):
    game = load(
        f'<repeat count="{count}" as="i"><entity extends="walker" x="{{i % 2 * 5}}"/></repeat>',
        """<template name="walker">
        <state name="out"><on event="tick"><add name="self.x" by="1"/><become state="home" if="self.x ge 10"/></on></state>
        <state name="home"><on event="tick"><add name="self.y" by="1"/></on></state></template>""",
    )
    game.step(12)
    assert [(e.x, e.y) for e in game.all("walker")] == [(10, 2), (10, 7)] * (count // 2)


def test_heirs_add_drop_and_choose_states_and_python_can_set_one(load):
    game = load(
        f"""<entity name="it" extends="door"><var name="state" value="locked"/><state name="open" remove="true"/>
        <state name="shut" remove="true"/><state name="locked"/><state name="gone"><on event="enter"><destroy/></on>
        <on event="destroy">{note("'bye'")}</on></state></entity>""",
        TOP + DOOR,
    )
    tap(game, 1)
    game["it"].state = "gone"
    assert game.eval("game.log") == [">locked", "bye"] and "it" not in game


def test_contacts_reach_only_the_current_states_rules_and_a_reused_row_starts_afresh(load):
    game = load(
        '<entity><collider circle="9"/></entity>',
        f"""{LOG}<template name="t"><collider circle="9" sensor="true"/>
        <state name="a"><on event="collide">{note("'a'")}<become state="b"/></on></state>
        <state name="b"><on event="collide">{note("'b'")}</on><on event="tick"><destroy/></on></state></template>""",
    )
    for _ in range(2):
        game.spawn("t")
        game.step(3)
    assert game.eval("[game.log, count('t')]") == [["a", "a"], 0]


def test_states_that_chase_each_other_are_stopped(load):
    with pytest.raises(engine.GameError, match="keep causing each other"):
        load(
            """<entity><state name="a"><on event="enter"><become state="b"/></on></state>
            <state name="b"><on event="enter"><become state="a"/></on></state></entity>"""
        )


@pytest.mark.parametrize(
    ("scene", "message"),
    [
        (
            '<entity><state name="idle"><on event="tick"><become state="idel"/></on></state></entity>',
            "Did you mean 'idle'",
        ),
        (
            '<entity><state name="a"/></entity><entity><on event="tick"><become state="a"/></on></entity>',
            "has no state 'a'",
        ),
        (
            '<entity><state name="a"/><var name="state" value="b"/></entity>',
            "'state' must name a <state>",
        ),
        ('<entity><state name="a"><on event="start"/></state></entity>', "Use the event 'enter'"),
        ('<entity><state name="a"/><state name="a"/></entity>', "already declared"),
        ('<state name="a"/>', "It goes directly inside an <entity>"),
    ],
)
def test_mistakes(mistakes, scene, message):
    assert message in mistakes(scene)[0]
