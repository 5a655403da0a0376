"""A soak test: a long game of spawning, scene changes, saves and edits, which must not leak."""

import ctypes
import gc
import sys
from pathlib import Path
from typing import NamedTuple

import engine
from engine.devtools.live_editing import LiveEditor

_GL_KINDS = ("Buffer", "Texture", "Framebuffer", "Renderbuffer", "VertexArray", "Program", "Shader")


class Held(NamedTuple):
    megabytes: int  # resident
    blocks: int  # of Python's memory
    gl_objects: int


def gl_objects():
    """Counted by the driver, so that an object that Python has lost track of shows too."""
    library = ctypes.CDLL("libGL.so.1")
    tests = [getattr(library, f"glIs{kind}") for kind in _GL_KINDS]
    return sum(test(name) & 1 for test in tests for name in range(1, 20_000))


def _held(game):
    """Memory in use, without the caches, which are bounded but take most of an hour to fill."""
    for name, module in list(sys.modules.items()):
        for each in vars(module).values() if name.startswith("engine.") else ():
            if hasattr(each, "cache_clear") and each.cache_info().maxsize:
                each.cache_clear()
    gc.collect()
    game.draw()  # drawing frees the OpenGL objects that were collected
    resident = int(Path("/proc/self/statm").read_text().split()[1]) * 4096 // 10**6
    return Held(resident, sys.getallocatedblocks(), gl_objects())


def _cycle(game, editor, ticks):
    """Ends in the state that it began in, but in a new scene."""

    def play():
        for _ in range(2):
            game.step(ticks // 12)
            game.draw()

    def edit():
        path = Path("churn.xml").absolute()
        path.write_text(path.read_text().replace("Round ", "Round  "))
        assert editor.reload([path, path.with_name("stones.png")]), editor.error

    for change in (
        lambda: game.goto("night"),
        lambda: (game.save("churn.save"), game.push("note")),
        game.pop,
        edit,
        lambda: game.restore("churn.save"),
        lambda: game.goto("day"),
    ):
        change()
        play()


def soak(rounds, seconds, cycles=10):
    """The memory in use after each round. Run this in a folder made by `trials.lay_out_yard`."""
    Path("churn.xml").write_bytes(Path(__file__).with_name("churn.xml").read_bytes())
    game = engine.load("churn.xml")
    editor = LiveEditor(game)
    for _ in range(rounds):
        for _ in range(cycles):
            _cycle(game, editor, round(seconds / cycles / game.dt))
        yield _held(game)
