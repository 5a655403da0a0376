"""Slugfest at its peak: two well-armed players on a split screen, amid 2,000 pests.

Pests are hit, killed and replaced throughout. As in playing.py, times are the thread's CPU time,
and each tick counts at its quickest of three runs.

usage: survivors.py TICKS
"""

import gc
import json
import math
import multiprocessing
import statistics
import sys
from pathlib import Path
from time import thread_time

import engine
from engine import file_cache

GAME = Path(__file__).parents[2] / "games" / "slugfest.xml"
PEAK = 150  # seconds into waves.csv
RANKS = {"peas": 4, "bees": 3, "chilli": 3, "salt": 3, "storm": 2, "mower": 2, "compost": 1}
_RUNS = 3


def hold_at_peak(game):
    """Walks the gnomes in circles, and keeps them and the night from coming to an end."""
    for seat, name in enumerate(("red", "blue"), 1):
        turn = game.tick / 80 + seat * math.pi
        game.set_axis(f"across{seat}", math.cos(turn))
        game.set_axis(f"down{seat}", math.sin(turn))
        game[name].hp = 100
    game.set("scene.clock", PEAK)


def at_peak():
    game = engine.load(GAME, scene="night", seed=1, variables={"players": 2})
    file_cache.pin(True)  # as the window does
    game.draw()
    gc.freeze()  # as the window does
    game.step()
    game.set("scene.needed", 1e9)  # no more levels
    game["red"].x, game["blue"].x = -250, 250
    game.vars.ranks = [dict(ranks) | RANKS for ranks in game.vars.ranks]
    for name in ("red", "blue"):
        game.actions.call(game[name], routine="take_upgrades")
    for tick in range(1200):  # the horde gathers, and closes in
        hold_at_peak(game)
        game.step()
        if tick > 1100:
            game.prepare()
    return game


def run(ticks):
    game, times, pests = at_peak(), [], []
    squashed = game.vars.squashed
    for _ in range(ticks):
        hold_at_peak(game)
        started = thread_time()
        game.step()
        game.prepare()
        times.append((thread_time() - started) * 1e3)
        pests.append(game.functions.count("pest"))
    assert statistics.mean(pests) > 1980 and game.vars.squashed - squashed > ticks / 2
    return times


def measure(ticks):
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        cpu = sorted(map(min, *pool.map(run, [ticks] * _RUNS, chunksize=1)))
    return {
        "cpu_ms": statistics.mean(cpu),
        "p99_ms": cpu[len(cpu) * 99 // 100],
        "worst_ms": cpu[-1],
    }


if __name__ == "__main__":
    print(json.dumps(measure(int(sys.argv[1]))))
