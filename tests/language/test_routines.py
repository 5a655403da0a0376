import pytest
from helpers import LOG, note

import engine

COUNT = f"""<routine name="count"><var name="to_" type="number"/><var name="label" value="n"/>
    <repeat count="{{to_}}" as="i">{note("label + text(i)")}<wait seconds="0.05"/></repeat></routine>"""


def on_start(actions):
    return f'<on event="start">{actions}</on>'


def test_a_routine_takes_parameters_waits_and_keeps_its_locals_to_itself(load):
    calls = f"""<repeat count="2" as="i"><call routine="count" to_="{{i + 1}}" label="{{i}}:"/>{note("i")}</repeat>
        <call routine="count" to_="1"/><call routine="count" to_="9" if="false"/>"""
    game = load(on_start(calls), LOG + COUNT)
    game.step(60)
    assert game.eval("game.log") == ["0:0", 0, "1:0", "1:1", 1, "n0"]


def test_a_routine_sees_the_rule_that_calls_it_and_can_call_another(load):
    routines = f"""<routine name="outer"><call routine="inner" items="[self.x, other.x, event.n]"/></routine>
        <routine name="inner"><var name="items" value="[]"/><add name="items" by="[0]"/>{note("items")}
        <spawn name="made"><text value="{{items[0]}}"/></spawn></routine>"""
    scene = """<entity x="1"><on event="ping"><call routine="outer"/><call routine="inner"/><call routine="inner"/></on></entity>
        <entity x="2"><on event="start"><emit event="ping"><var name="n" value="3"/></emit></on></entity>"""
    game = load(scene, LOG + routines)
    assert game.eval("game.log") == [[1, 2, 3, 0], [0], [0]]
    assert [each.text.value for each in game.all("made")] == ["1", "0", "0"]


def test_a_waiting_routines_locals_are_part_of_the_state(load):
    routine = '<routine name="r"><var name="n" value="0"/><wait seconds="1"/></routine>'
    games = [load(on_start(f'<call routine="r" n="{n}"/>'), routine) for n in (1, 1, 2)]
    assert len({game.state_hash() for game in games}) == 2


@pytest.mark.parametrize(
    ("actions", "more", "message"),
    [
        ('<call routine="cont"/>', "", "There is no routine 'cont'. Did you mean 'count'?"),
        ('<call routine="count"/>', "", "The routine 'count' needs 'to_'."),
        ('<call routine="count" to_="1" lable="a"/>', "", "Did you mean 'label'?"),
        ('<call routine="count" to_="many"/>', "", "number"),
        (f'<call routine="count" to_="1"/>{note("label")}', "", "There is no name 'label'"),
        (
            '<let name="k" to="1"/><call routine="a"/>',
            f'<routine name="a">{note("k")}</routine>',
            "There is no name 'k'",
        ),
        ('<call routine="a"/>', '<routine name="a"><destroy/></routine>', "no 'self' here"),
        ("", '<routine name="unused"><set name="game.lg" to="1"/></routine>', "'lg'"),
        ("", '<routine name="count"/>', "already declared"),
        (
            '<call routine="a"/>',
            '<routine name="a"><call routine="b"/></routine><routine name="b"><call routine="a"/></routine>',
            "a calls b calls a",
        ),
    ],
)
def test_mistakes_with_routines(mistakes, actions, more, message):
    (found,) = mistakes(on_start(actions), LOG + COUNT + more)
    assert message in found


def test_what_a_routine_needs_of_self_is_checked_for_each_caller(mistakes):
    routine = '<routine name="hurt"><add name="self.hp" by="-1"/></routine>'
    call = on_start('<call routine="hurt"/>')
    scene = f'<entity><var name="hp" value="1"/>{call}</entity><entity name="rock">{call}</entity>'
    (found,) = mistakes(scene, routine)
    assert "rock" in found and "hp" in found


def test_routines_that_multiply_are_refused(mistakes):
    doubling = '<routine name="r{0}"><call routine="r{1}"/><call routine="r{1}"/></routine>'
    routines = "".join(doubling.format(n, n + 1) for n in range(40)) + '<routine name="r40"/>'
    assert "at most" in mistakes(on_start('<call routine="r0"/>'), routines)[0]


@pytest.mark.parametrize("wait", ["", '<wait seconds="0.02"/>'])
def test_while_runs_as_long_as_its_condition_and_no_longer_than_its_most(load, wait):
    loop = '<while that="len(game.log) lt 4" most="{}">' + note("1") + wait + "</while>"
    game = load(on_start(loop.format(4) + note("2")), LOG)
    game.step(10)
    assert game.eval("game.log") == [1, 1, 1, 1, 2]
    with pytest.raises(engine.GameError, match=":1: This is still true after 3 turns"):
        load(on_start(loop.format(3)), LOG).step(10)


def test_when_fires_once_each_time_that_it_turns_true_for_each_entity(load):
    rule = f'<on when="self.x gt 0" if="self.y != 1">{note("self.y")}</on>'
    game = load(
        f'<repeat count="30" as="i"><entity tags="e" y="{{i}}">{rule}</entity></repeat>', LOG
    )
    for x, expected in [(0, []), (1, [0, 2]), (2, [0, 2]), (0, [0, 2]), (5, [0, 2, 0, 2])]:
        for entity in game.all("e")[:3]:
            entity.x = x
        game.step(3)
        assert game.eval("game.log") == expected


def test_when_can_wait_destroy_and_start_afresh_in_a_state(load, mistakes):
    scene = f"""<entity name="it"><state name="a"><on when="true">{note("1")}<wait seconds="0.05"/>{note("2")}</on></state>
        <state name="b"/><on when="self.x"><destroy/></on></entity>"""
    game = load(scene, LOG)
    for state in "aba":
        game["it"].state = state
        game.step(10)
    game["it"].x = 1
    game.step(3)
    assert game.eval("[game.log, it]") == [[1, 2, 1, 2], None]
    assert "not both" in mistakes('<on event="tick" when="true"/>')[0]


@pytest.mark.parametrize("count", [1, 30])
def test_when_looks_once_a_tick_at_its_own_place_among_the_rules(load, count):
    entity = """<entity tags="e"><on event="tick"><set name="self.x" to="1 * (tick != 3)"/></on>
        <on when="self.x"><add name="self.y" by="tick"/></on><on event="tick"><set name="self.x" to="tick % 2"/></on></entity>"""
    game = load(f'<repeat count="{count}">{entity}</repeat>')
    game.step(9)
    assert {each.y for each in game.all("e")} == {1 + 4}


@pytest.mark.parametrize(
    "actions",
    [
        '<destroy/><call routine="count" to_="1"/>',
        '<call routine="end"/><wait seconds="1"/>',
        '<destroy/><if that="true"><wait seconds="1"/></if>',
    ],
)
def test_a_wait_after_a_destroy_is_found_across_calls(load, mistakes, actions):
    top = LOG + COUNT + '<routine name="end"><destroy/></routine>'
    assert "A wait ends with" in mistakes(f"<entity>{on_start(actions)}</entity>", top)[0]
    fine = '<call routine="end" if="false"/><if that="true"><destroy/><else><wait seconds="1"/></else></if><wait seconds="1"/>'
    load(f"<entity>{on_start(fine)}</entity>", top)


@pytest.mark.parametrize("owner", ["{}", "<entity>{}</entity>"])
def test_a_mistake_in_a_routine_names_the_calls_that_led_to_it(load, owner):
    top = """\n<routine name="outer"><call routine="heal"/></routine>
        <routine name="heal"><add name="self.hp" by="1"/></routine>"""
    call = on_start('<call routine="outer"/>')
    with pytest.raises(engine.GameError) as caught:
        load(f'<entity><var name="hp" value="1"/>{call}</entity>\n{owner.format(call * 2)}', top)
    mistake, _, inner, outer = str(caught.value).splitlines()
    assert mistake.startswith("game.xml:4: ")
    assert "called from game.xml:3" in inner and "called from game.xml:2" in outer


def test_a_default_sees_the_self_of_the_rule_that_calls(load):
    routine = f'<routine name="tell"><var name="n" value="{{self.x}}"/>{note("n")}</routine>'
    calls = on_start('<call routine="tell"/><call routine="tell" n="1"/>')
    assert load(f'<entity x="7">{calls}</entity>', LOG + routine).eval("game.log") == [7, 1]
    with pytest.raises(engine.GameError, match="no 'self' here"):
        load(calls, LOG + routine)


def test_a_routine_is_a_tag_and_runs_its_calls_actions_with_the_callers_locals(load):
    routines = f"""<routine name="twice"><var name="n" value="9"/><yield/>{note("n")}<yield/></routine>
        <routine name="wrapped"><let name="n" to="8"/><twice n="{{n}}"><yield/></twice></routine>
        <routine name="destroy">{note("'shadowed'")}</routine>"""
    actions = f"""<let name="n" to="0"/><wrapped><wait seconds="0.05"/><add name="n" by="1"/><let name="last" to="n"/>
        <twice if="n == 2">{note("n")}</twice></wrapped>{note("last")}<destroy/>"""
    game = load(f'<entity name="a">{on_start(actions)}</entity>', LOG + routines)
    game.step(4)
    game.restore(game.snapshot())
    game.step(10)
    assert game.eval("[game.log, not a]") == [[8, 2, 9, 2, 2], True]
