"""A bundled game: half a minute played by chance, then its pause menu, its tests and live edits.

Times are the thread's CPU time. The same run is made in several fresh processes, and each tick
counts at its quickest: first uses and garbage collections recur, and interruptions do not.

usage: playing.py GAME TICKS
"""

import gc
import json
import multiprocessing
import random
import re
import shutil
import statistics
import sys
import tempfile
from pathlib import Path
from time import perf_counter, thread_time

import engine
from engine import file_cache
from engine.app.loading import compile_game
from engine.devtools.live_editing import LiveEditor
from engine.language.testing import play_test

GAMES = Path(__file__).parents[2] / "games"
WINDOW = 800, 600
_UNUSED = ("again", "retry", "pause", "bag")  # these change the scene, which is measured apart
_DRAWN_EVERY = 10  # ticks
_RUNS = 3
# The level's file, and what comes before a number in a shape that is in view at the start.
_LEVELS = {
    "cave": ("cave/level.svg", r'label="earth"[^>]*? 200,'),
    "heist": ("heist/museum.svg", r'<rect x="154" y="744" width="'),
}


def level_of(program):
    """The scene to play in: Mothlight's wood, Slugfest's night, or the first after the title."""
    names = "wood", "night", *program.scenes
    return next(name for name in names if name in program.scenes and name != "title")


class TimedGame(engine.Game):
    """Notes each tick's CPU time, with that of preparing its frame, and what kind of tick it is."""

    def __init__(self, program, scene, times):
        super().__init__(program, scene=scene)
        fit = min(room / side for room, side in zip(WINDOW, self.size, strict=True))
        self.pixels, self.times = tuple(round(side * fit) for side in self.size), times
        self.draw(pixels=self.pixels)
        gc.freeze()  # as the window does

    def step(self, ticks=1):
        for _ in range(ticks):
            before, started = self._scenes(), thread_time()
            super().step()
            self.prepare(self.pixels)
            seconds, after = thread_time() - started, self._scenes()
            kind = "play" if after == before else "menu" if after[0] == before[0] else "goto"
            self.times.append((kind, seconds))

    def _scenes(self):
        return [(scene.name, scene.world.scene_start) for scene in self.state.scenes]


def fumble(game, chance):
    """Changes what a player holds, now and then. It leans right, to see more of a level."""
    controls = [name for name in game.input.controls if name not in _UNUSED]
    if chance.random() < 0.1 and controls:
        game.point(*(chance.uniform(0, side) for side in game.size))
        chance.choice([game.press, game.release])(chance.choice(controls))
    if chance.random() < 0.05 and game.input.axes:
        game.set_axis(chance.choice(list(game.input.axes)), chance.choice([-1, 0, 1, 1, 1]))


def play_by_chance(game, ticks):
    """CPU is at the default quality. Returns the wall time of whole frames, at `low`."""
    chance, frames = random.Random(1), []
    for tick in range(ticks):
        fumble(game, chance)
        is_drawn = tick % _DRAWN_EVERY == 0
        game.quality = "low" if is_drawn else "medium"
        started = perf_counter()
        game.step()
        if is_drawn:
            game.compositor.draw(1)
            game.renderer.context.finish()
            frames.append(perf_counter() - started)
    return frames


def edit(game, editor, path, pattern):
    """Adds one to a number. Times from noticing that, until the next frame is ready to draw."""
    text = path.read_text("utf-8")
    edited = re.sub(rf"({pattern})(\d+)", lambda m: f"{m[1]}{int(m[2]) + 1}", text, count=1)
    assert edited != text
    path.write_text(edited, "utf-8")
    started = thread_time()
    assert editor.reload([path]), editor.error
    game.step()
    return thread_time() - started


def run(name, ticks):
    with tempfile.TemporaryDirectory() as folder:
        games = Path(shutil.copytree(GAMES, Path(folder, "games")))
        program, times = compile_game(games / f"{name}.xml"), {"chance": [], "scripted": []}
        scene = level_of(program)
        file_cache.pin(True)  # as the window does
        game = TimedGame(program, scene, times["chance"])
        frames = play_by_chance(game, ticks)
        game.quality, game.times = "medium", times["scripted"]
        for change in (game.press, game.release) * 2:
            change("pause")
            game.step(5)
        for test in program.tests:
            game = TimedGame(program, test.scene, times["scripted"])
            play_test(game.state, test)
        game = TimedGame(program, scene, [])
        game.step(60)
        editor, files = (
            LiveEditor(game),
            {"edit": (f"{name}.xml", r'<text [^>]*?size="|(?:<topdown|target="none") speed="')},
        )
        files |= {"level_edit": _LEVELS[name]} if name in _LEVELS else {}
        for figure, (file, pattern) in files.items():
            times[figure] = [("edit", edit(game, editor, games / file, pattern)) for _ in range(5)]
    return times, statistics.median(frames)


def measure(name, ticks):
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        runs, frames = zip(*pool.starmap(run, [(name, ticks)] * _RUNS, chunksize=1), strict=True)
    best = {part: list(map(min, *(each[part] for each in runs))) for part in runs[0]}

    def of(kind, *parts):
        return sorted(time * 1e3 for part in parts for each, time in best[part] if each == kind)

    cpu = of("play", "chance")
    return {
        "cpu_ms": statistics.mean(cpu),
        "p99_ms": cpu[len(cpu) * 99 // 100],
        "worst_ms": cpu[-1],
        "tests_ms": max(of("play", "scripted")),
        **{
            f"{kind}_ms": max(of(kind, "chance", "scripted"), default=0)
            for kind in ("menu", "goto")
        },
        "low_ms": statistics.median(frames) * 1e3,
        **{f"{part}_ms": statistics.median(of("edit", part)) for part in best if "edit" in part},
    }


if __name__ == "__main__":
    print(json.dumps(measure(sys.argv[1], int(sys.argv[2]))))
