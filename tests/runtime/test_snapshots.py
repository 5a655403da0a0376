"""A snapshot is a value: it never changes, and any load of the game can go back to it."""

import random

import pytest
from helpers import GAMES

import engine

COUNTING = """<entity name="it" vx="60"><var name="seen" value="[0]"/>
    <on event="timer" every="0.1"><set name="self.seen" to="self.seen + [random(100)]"/></on></entity>"""


def play(game, seed, ticks=40):
    chance, hashes = random.Random(seed), []
    for _ in range(ticks):
        if chance.random() < 0.3:
            key = chance.choice(["enter", "space", "left", "right", "up", "w"])
            game.input.set_button(key, chance.random() < 0.6)
        game.step()
        hashes += [game.state_hash()] * (game.tick % 10 == 0)
    return hashes


@pytest.mark.parametrize("path", GAMES, ids=lambda path: path.stem)
def test_a_game_goes_back_to_a_snapshot_any_number_of_times_and_resets(path):
    game = engine.load(path, seed=4)
    opening = play(game, 1)
    snapshot = game.snapshot()
    original = play(game, 2)
    for detour in (3, 4):
        game.restore(snapshot)
        assert play(game, 2) == original
        play(game, detour, 10)
    game.reset()
    assert play(game, 1) == opening


def test_a_reset_with_a_seed_equals_a_fresh_load(load):
    game, fresh = load(COUNTING, seed=1), load(COUNTING, seed=2)
    game.step(30)
    game.reset(seed=2)
    assert play(game, 0) == play(fresh, 0) != play(load(COUNTING, seed=1), 0)


def test_what_play_changes_in_place_does_not_reach_a_snapshot(load):
    game = load(COUNTING)
    snapshot = game.snapshot()
    for _ in range(2):
        game.step(30)
        assert len(game["it"].seen) == 6
        game.restore(snapshot)
        assert (game.tick, list(game["it"].seen)) == (0, [0])


def test_another_load_takes_a_snapshot_even_of_an_earlier_version(load):
    game = load(COUNTING)
    game.step(30)
    snapshot = game.snapshot()
    same, edited = load(COUNTING, seed=9), load(COUNTING + '<entity name="new"/>')
    for other in (same, edited):
        other.restore(snapshot)
    assert play(same, 0) == play(game, 0)
    assert edited.eval("[it.x, count('new')]") == [pytest.approx(30), 1]


def test_two_games_of_one_program_stand_side_by_side(load):
    first, alone = load(COUNTING), load(COUNTING)
    second = engine.Game(first.program, seed=5)
    for _ in range(30):
        first.step()
        second.step(2)
    alone.step(30)
    assert first.state_hash() == alone.state_hash()
    assert second["it"].x == pytest.approx(2 * first["it"].x)


def test_slots_and_the_end_of_the_game_are_part_of_a_snapshot(load):
    game = load(
        '<on event="timer" after="0.1"><save/></on><on event="timer" after="0.2"><quit/></on>'
    )
    snapshot = game.snapshot()
    game.step(20)
    assert game.finished and game.eval("saved()")
    game.restore(snapshot)
    assert not (game.finished or game.eval("saved()"))
