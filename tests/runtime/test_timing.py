"""Whatever repeats keeps its rate, though ticks are whole."""

import pytest
from helpers import LOG, note

import engine

COUNT = '<var name="n" value="0"/>'
ADD = '<add name="game.n" by="1"/>'


@pytest.mark.parametrize("rate", [30, 60, 144])
@pytest.mark.parametrize("each_second", [140 / 60, 25, 100, 1000])
@pytest.mark.parametrize("every", ["{{1 / {}}}", "{{1 / {} + 0 * time}}"])
def test_a_timer_keeps_its_rate(load, rate, each_second, every):
    game = load(
        f'<on event="timer" every="{every.format(each_second)}">{ADD}</on>', COUNT, f'rate="{rate}"'
    )
    game.step(6 * rate)
    assert game.eval("game.n") == round(6 * each_second)


def test_states_that_lead_to_each_other_by_timers_keep_time(load):
    state = '<state name="{}"><on event="timer" after="0.04">{}<become state="{}"/></on></state>'
    game = load(
        f"<entity>{state.format('a', ADD, 'b')}{state.format('b', ADD, 'a')}</entity>", COUNT
    )
    game.step(301)
    game.restore(game.snapshot())
    game.step(299)
    assert game.eval("game.n") == 250


def test_timers_of_a_crowd_keep_their_own_phases_through_a_save(load):
    scene = """<on event="tick" if="tick le 30"><spawn tags="gun"><var name="shots" value="0"/>
        <on event="timer" after="0.03" every="0.007"><add name="self.shots" by="1"/></on></spawn></on>"""
    game = load(scene)
    game.step(41)
    game.save("slot")
    game.restore("slot")
    game.step(259)
    expected = [int(((300 - born) / 60 - 0.03) / 0.007 + 1 + 1e-9) for born in range(1, 31)]
    assert [gun.shots for gun in game.all("gun")] == expected


@pytest.mark.parametrize(
    "stop", ['<destroy if="game.n == 3"/>', '<become state="done" if="game.n == 3"/>']
)
def test_a_timer_stops_between_two_firings_of_one_tick(load, stop):
    rule = f'<on event="timer" every="0.001">{ADD}{stop}</on>'
    game = load(f'<entity><state name="busy">{rule}</state><state name="done"/></entity>', COUNT)
    game.step(5)
    assert game.eval("game.n") == 3


@pytest.mark.parametrize("every", ["0", "{0.3 - 0.1 - 0.2 + 1e-16}"])
def test_a_period_of_zero_fires_once_a_tick(load, every):
    game = load(f'<on event="timer" every="{every}">{ADD}</on>', COUNT)
    game.step(10)
    assert game.eval("game.n") == 10


def test_too_many_firings_are_refused_at_their_line(load, monkeypatch):
    monkeypatch.setattr("engine.runtime.scene.MAX_WORK", 1000)
    game = load(f'\n<on event="timer" every="0.000002">{ADD}</on>', COUNT)
    with pytest.raises(engine.GameError, match=r"game\.xml:2: One tick can run at most"):
        game.step()


@pytest.mark.parametrize(
    "rule",
    [
        f'<on event="start"><while that="true"><wait seconds="0.04"/>{ADD}</while></on>',
        f'<on event="tick"><wait seconds="0.04"/>{ADD}</on>',
        f'<on event="tick"><tween name="self.z" by="1" seconds="0.04" wait="true"/>{ADD}</on>',
    ],
)
def test_a_series_of_waits_keeps_time(load, rule):
    game = load(f"<entity>{rule}</entity>", COUNT)
    game.step(100)
    game.save("slot")
    game.restore("slot")
    game.step(501)
    assert game.eval("game.n") == 250


def test_a_looping_tween_keeps_the_beat(load):
    game = load(
        """<entity name="it"><on event="start"><tween name="self.z" to="1" seconds="{60 / 140}" loop="true"/>
        <tween name="self.x" to="100" seconds="0.04" times="10"/></on></entity>"""
    )
    game.step(24)
    assert game.eval("[it.x, it.vx]") == pytest.approx([100, 0])
    game.step(1800 + 9 - 24)
    assert game["it"].z == pytest.approx(9 / 60 * 140 / 60)


def test_a_held_key_repeats_at_its_rate(load):
    game = load(
        f'<on event="press" control="go">{note("tick")}</on>',
        LOG + '<control name="go" repeat="0.04" delay="0.04"/>',
    )
    game.press("go")
    game.step(601)
    assert len(game.eval("game.log")) == 251
