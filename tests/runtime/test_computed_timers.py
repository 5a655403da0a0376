"""Delays that are computed for many entities at once equal those computed one at a time."""

import pytest

import engine
from engine.runtime import scheduler


def crowd(timers):
    entity = f'<entity x="{{random(0, 9)}}"><var name="n" value="0"/>{timers}</entity>'
    return f'<repeat count="200" as="i">{entity}</repeat>'


@pytest.mark.parametrize(
    "delays",
    [
        ['after="{random(0, 0.4)}"'],
        ['every="{random(0.001, 0.1)}"'],
        ['every="{self.x / 40}"'],
        ['after="{i / 500}"'],
        ['after="{random(0, 0.1) if self.x gt 4 else choice([0.1, 0.2])}"'],
        ['after="{random(0, 0.4)}"', 'every="{random(0.05, 0.2)}"'],
    ],
)
def test_many_computed_delays(load, monkeypatch, delays):
    count = '<add name="self.n" by="random(0, 1)"/>'
    scene = crowd("".join(f'<on event="timer" {delay}>{count}</on>' for delay in delays))
    hashes = []
    for fewest in (scheduler.MIN_BATCH_SIZE, 10**6):
        monkeypatch.setattr(scheduler, "MIN_BATCH_SIZE", fewest)
        game = load(scene)
        game.step(20)
        hashes.append(game.state_hash())
    assert hashes[0] == hashes[1]


def test_a_bad_delay_among_many_names_its_entity(load):
    with pytest.raises(engine.GameError, match=r"game.xml:1: In 'entity #\d+'"):
        load(crowd('<on event="timer" after="{self.x - 1}"><destroy/></on>')).step()
