import pytest
from helpers import LOG, note

import engine


def log_after(game, ticks):
    game.step(ticks)
    return game.eval("game.log")


def test_the_order_of_a_tick(load):
    game = load(
        f"""<entity vx="600"><collider circle="1" sensor="true"/>
          <on event="collide">{note("'contact'")}<destroy/></on>
          <on event="destroy">{note("self.x")}</on>
          <on event="tick">{note("self.x")}</on>
          <on event="timer" after="0">{note("'timer'")}</on>
          <on event="press">{note("event.control")}</on>
          <on event="start">{note("count('wall')")}</on>
        </entity><entity name="wall" x="5"><collider box="1 9"/></entity>""",
        f'{LOG}<control name="go"/>',
    )
    game.press("go")
    assert log_after(game, 2) == [1, "go", "timer", 0, "contact", 10]


def test_rules_run_in_written_order_each_over_its_entities_oldest_first(load):
    game = load(
        '<entity name="a" extends="t"/><entity name="b" extends="t"/>',
        f"""{LOG}<template name="t"><on event="tick">{note("self.name + '1'")}</on>
        <on event="tick">{note("self.name + '2'")}</on></template>""",
    )
    game.destroy(game["a"])
    game.spawn("t", name="c")  # in a's old row
    assert log_after(game, 1) == ["b1", "c1", "b2", "c2"]


def test_events_come_in_order_once_the_rule_has_finished(load):
    game = load(
        f"""<entity name="old"><on event="destroy">{note("'destroy'")}</on></entity>
        <on event="timer" after="0"><emit event="ping"><var name="n" value="1"/></emit>
          <spawn><on event="start">{note("'start'")}</on></spawn><destroy target="old"/>
          <emit event="ping"><var name="n" value="2"/></emit>{note("count('old')")}</on>
        <on event="ping">{note("event.n")}</on><on event="tick">{note("'tick'")}</on>""",
        LOG,
    )
    assert log_after(game, 1) == [0, 1, "start", "destroy", 2, "tick"]


def test_emit_reaches_its_targets_with_the_sender_as_other(load):
    game = load(
        """<entity name="a" extends="ear"/><entity name="b" extends="ear"/>
        <entity name="boss"><on event="start"><emit event="call" target="b"/></on></entity>
        <entity name="child"><on event="start"><emit event="call"/></on></entity>""",
        f"""{LOG}<template name="ear">
        <on event="call" with="boss">{note("self.name + other.name")}</on></template>""",
    )
    assert game.eval("game.log") == ["bboss"]


def test_timers_count_from_creation_and_read_every_again(load):
    game = load(
        f"""<on event="timer" after="0.1"><spawn><var name="gap" value="0.1"/>
        <on event="timer" every="{{self.gap}}">{note("tick")}<add name="self.gap" by="0.1"/></on>
        </spawn></on>""",
        LOG,
    )
    assert log_after(game, 50) == [12, 24, 42]


def test_a_wait_keeps_locals_and_its_place_in_loops_and_branches(load):
    game = load(
        f"""<on event="start"><let name="n" to="10"/><repeat count="2" as="i">
          <each of="{{['a', 'b']}}" as="word"><if that="tick lt 2"><wait seconds="0.03"/>
            {note("[word, n + i, tick]")}<else><wait seconds="0"/>{note("tick")}</else></if></each>
        </repeat><wait until="tick == 9"/>{note("tick")}
        <wait until="false" seconds="0.1"/>{note("tick")}</on>""",
        LOG,
    )
    assert log_after(game, 20) == [["a", 10, 2], 3, 4, 5, 9, 15]


def test_a_waiting_tick_rule_does_not_restart_and_ends_with_its_entity(load):
    game = load(
        f"""<entity name="e"><on event="tick">{note("tick")}<wait seconds="0.05"/>{note("-tick")}</on>
        </entity>""",
        LOG,
    )
    game.step(5)
    game.destroy(game["e"])
    assert log_after(game, 10) == [1, -4, 4]


def test_goto_rebuilds_the_scene_and_keeps_only_the_games_own(load):
    game = load(
        f"""<var name="n" value="0"/>
        <entity name="e"><on event="destroy">{note("'destroy'")}</on></entity>
        <on event="start"><wait seconds="0.1"/>{note("'scene wait'")}</on>
        <on event="tick"><add name="scene.n" by="1"/><goto scene="main" if="tick == 3"/></on>""",
        f"""{LOG}<on event="start"><wait seconds="0.1"/>{note("[scene.n, time * 60]")}</on>""",
    )
    first = game["e"]
    assert log_after(game, 10) == [[2, 3], "scene wait"]
    assert not first and game["e"]


def test_a_spawns_own_values_see_the_spawner_and_its_rules_the_new_entity(load):
    game = load(
        """<entity x="5"><on event="start"><let name="k" to="2"/>
          <spawn name="shot" extends="t" x="{self.x * k}" y="{base + self.x}" parent="self" as="s">
            <text value="{self.x} {k}"/><on event="start"><set name="self.z" to="self.x"/></on>
          </spawn><set name="s.angle" to="9"/></on></entity>""",
        '<template name="t" y="{self.x}"/>',
    )
    seen = "[shot.x, shot.y, shot.z, shot.angle, shot.world_x, shot.text.value]"
    assert game.eval(seen) == [10, 15, 10, 9, 15, "10 2"]


def test_a_name_spawned_again_means_the_newest(load):
    game = load('<entity name="ball" x="1"/>')
    newest = game.spawn(name="ball", x=2)
    assert game.eval("ball.x") == 2
    game.destroy(newest)
    assert game.eval("ball.x") == 1


def test_live_text_follows_keeps_its_last_value_and_ends_when_set(load):
    game = load(
        """<entity name="ship"><var name="hp" value="2"/>
        <on event="tick"><add name="self.hp" by="-1"/><destroy if="self.hp == 0"/></on></entity>
        <entity name="a"><text value="hp {ship.hp}"/></entity>
        <entity name="b"><text value="{tick}"/></entity>"""
    )
    assert game["a"].text.value == "hp 2"
    game.step()
    game["b"].text.value = "fixed"
    game.step(3)
    assert game.eval("[a.text.value, b.text.value, ship == none]") == ["hp 0", "fixed", True]


def test_lists_are_copied_when_stored(load):
    game = load(
        """<on event="start"><let name="copy" to="game.a"/><set name="game.b" to="copy"/>
        <set name="copy[0]" to="7"/><add name="game.b[1]" by="10"/></on>""",
        '<var name="a" value="[1, 2]"/><var name="b" value="[]"/>',
    )
    assert game.eval("[game.a, game.b]") == [[1, 2], [1, 12]]


@pytest.mark.parametrize("count", [2, 200])
@pytest.mark.parametrize(
    ("to", "cause"), [("1 / self.n", "Division by zero"), ("1 if self.n else -1", "no less than 0")]
)
def test_a_failure_names_the_line_and_the_entity(load, count, to, cause):
    game = load(
        f'<repeat count="{count}"><entity extends="t"/></repeat><entity name="odd" extends="t"/>',
        f"""<template name="t"><var name="n" value="1"/><on event="tick">
        <set name="self.scale" to="{to}"/></on></template>""",
    )
    game["odd"].n = 0
    with pytest.raises(engine.GameError, match=rf"game.xml:2: In 'odd': .*{cause}.*\n    <set "):
        game.step()


@pytest.mark.parametrize(
    "scene",
    [
        '<on event="start"><emit event="a"/></on><on event="a"><emit event="a"/></on>',
        '<on event="start"><emit event="a"/></on><on event="a">'
        '<repeat count="1000000"><repeat count="1000000"/></repeat></on>',
    ],
)
def test_runaway_rules_are_stopped(mistakes, scene):
    (message,) = mistakes(scene)
    assert message.startswith("game.xml:1: ")
    assert "keep causing each other" in message or "at most 5,000,000" in message


def test_what_a_rule_raises_is_delivered_before_the_next_rule(load):
    game = load(
        f"""<on event="start"><spawn name="n"><on event="start"><set name="self.x" to="5"/></on></spawn></on>
        <on event="start">{note("n.x")}</on>""",
        LOG,
    )
    assert game.eval("game.log") == [5]


def test_a_long_chain_of_events_finishes_within_its_tick(load):
    game = load(
        '<on event="next" if="game.n lt 5000"><add name="game.n" by="1"/><emit event="next"/></on>',
        '<var name="n" value="0"/>',
    )
    game.emit("next")
    assert game.eval("game.n") == 5000


def test_timers_and_live_text_may_read_what_is_made_after_them(load):
    game = load(
        f"""<on event="timer" every="{{boss.delay}}">{note("[tick, sign.text.value]")}</on>
        <entity name="sign"><text value="{{1 / count('boss')}}"/></entity>
        <entity name="boss"><var name="delay" value="0.1"/></entity>""",
        LOG,
    )
    assert log_after(game, 6) == [[6, "1"]]


def test_with_matches_a_sender_that_has_just_been_destroyed(load):
    game = load(
        f"""<entity name="boss"><on event="destroy"><emit event="fell"/></on></entity>
        <on event="fell" with="boss">{note("1")}</on><on event="fell" with="{{boss}}">{note("2")}</on>""",
        LOG,
    )
    game.destroy(game["boss"])
    assert game.eval("game.log") == [1, 2]


def test_a_child_inside_a_spawn_has_the_new_entity_as_its_parent(load):
    game = load('<on event="start"><spawn x="3"><entity name="kid" y="{parent.x}"/></spawn></on>')
    assert game["kid"].y == 3
