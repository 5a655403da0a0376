"""Half a minute of a bundled game, played by chance.

usage: playing.py GAME TICKS
"""

import gc
import json
import random
import statistics
import sys
from pathlib import Path
from time import perf_counter as clock

import engine
from engine import file_cache
from engine.devtools.live_editing import LiveEditor

GAMES = Path(__file__).parents[2] / "games"
WINDOW = 800, 600
_UNUSED = ("again", "retry", "pause")  # these change the scene, which is loading and not play
_DRAWN_EVERY = 10  # ticks


def fumble(game, chance):
    """Changes what a player holds, now and then. It leans right, to see more of a level."""
    controls = [name for name in game.input.controls if name not in _UNUSED]
    if chance.random() < 0.1 and controls:
        game.point(*(chance.uniform(0, side) for side in game.size))
        chance.choice([game.press, game.release])(chance.choice(controls))
    if chance.random() < 0.05 and game.input.axes:
        game.set_axis(chance.choice(list(game.input.axes)), chance.choice([-1, 0, 1, 1, 1]))


def edit(game, pixels):
    """From noticing that the game's file was saved, until its next frame is ready to draw."""
    file_cache.pin(True)  # as the window does
    started = clock()
    LiveEditor(game).reload([game.program.path])
    game.step()
    game.prepare(pixels)
    return clock() - started


def play(name, ticks):
    """CPU is at the default quality, and the whole frame at `low`."""
    path, chance, cpu, frames = GAMES / f"{name}.xml", random.Random(1), [], []
    game = engine.load(path)
    game = engine.load(path, scene=next(s for s in game.program.scenes if s != "title"))
    fit = min(room / side for room, side in zip(WINDOW, game.size, strict=True))
    pixels = tuple(round(side * fit) for side in game.size)
    game.draw(pixels=pixels)
    gc.freeze()  # as the window does
    for tick in range(ticks):
        fumble(game, chance)
        is_drawn = tick % _DRAWN_EVERY == 0
        game.quality = "low" if is_drawn else "medium"
        started = clock()
        game.step()
        game.prepare(pixels)
        cpu.append(clock() - started)
        if is_drawn:
            game.compositor.draw(1)
            game.renderer.context.finish()
            frames.append(clock() - started)
    cpu.sort()
    return {
        "cpu_ms": statistics.mean(cpu) * 1e3,
        "p99_ms": cpu[ticks * 99 // 100] * 1e3,
        "worst_ms": cpu[-1] * 1e3,
        "low_ms": statistics.median(frames) * 1e3,
        "edit_ms": statistics.median(edit(game, pixels) for _ in range(3)) * 1e3,
    }


if __name__ == "__main__":
    print(json.dumps(play(sys.argv[1], int(sys.argv[2]))))
