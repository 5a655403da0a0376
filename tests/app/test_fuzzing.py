"""The first seeds of what `tools/fuzz` tries at length."""

import sys

import pytest
from fuzzing import playing, soaking, trials
from helpers import PONG

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")
SEEDS = {"field": 120, "expression": 200, "game_file": 16, "drawing": 16, "save": 20}


@pytest.fixture(autouse=True)
def yard(tmp_path, monkeypatch):
    trials.lay_out_yard(tmp_path)
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("name", trials.TRIALS)
def test_odd_files_work_or_are_refused_with_their_place(name):
    taken = {trials.attempt(name, seed) for seed in range(SEEDS.get(name, 20))}
    assert taken == {True, False}


def test_a_player_who_mashes_keys_gets_into_the_game():
    assert playing.play(PONG, seconds=20, draw_every=20)["play"] > 1


@pytest.mark.skipif(sys.platform != "linux", reason="It asks /proc and libGL.")
def test_scenes_saves_and_edits_leave_nothing_behind():
    *_, early, late = soaking.soak(rounds=2, seconds=4, cycles=3)
    assert late.gl_objects <= early.gl_objects
    assert late.blocks - early.blocks < 3000  # one leaked program is 18,000 blocks
