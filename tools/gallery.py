"""Retakes the pictures that docs/gallery.md shows, or only those that are named.

Run it with the project's Python: `.venv/bin/python tools/gallery.py pong`.
"""

import contextlib
import re
import sys
from pathlib import Path

from PIL import Image, ImageOps

import engine
from engine.app.loading import compile_game
from engine.language.testing import play_test

ROOT = Path(__file__).resolve().parents[1]
LARGE, SMALL = (960, 600), (480, 300)
SHOWN_LARGE = {"pong", "cave", "heist", "isle", "firefly"}  # by the README and the tutorial
BUSY = {"slugfest"}  # detailed up to their edges, so compressed more, between black bars


class Arrived(Exception):
    pass


def walk_through(path, until):
    """Plays the game's first test until the expression `until` is true, and returns the game."""

    class Watched(engine.Game):
        def step(self, ticks=1):
            for _ in range(ticks):
                super().step()
                if self.eval(until):
                    raise Arrived

    program = compile_game(path)
    game = Watched(program, scene=program.tests[0].scene)
    with contextlib.suppress(Arrived):
        play_test(game.state, program.tests[0])
    return game


def wait(game, until):
    for _ in range(20_000):
        if game.eval(until):
            return
        game.step()
    sys.exit(f"This never came true: {until}")


def hold(game, control, ticks=1):
    game.press(control)
    game.step(ticks)
    game.release(control)
    game.step()


def pong(path):
    game = engine.load(path, scene="play")
    game.set("west.score", 4)
    game.set("east.score", 3)
    wait(game, "ball and ball.vx lt 0 and ball.x lt 200")
    while game.eval("ball.vx lt 0"):
        game.set_axis("left", game.eval("clamp((ball.y - 22 - west.y) / 10, -1, 1)"))
        game.step()
    game.step(24)
    return game


def tetris(path):
    game = engine.load(path, scene="play")
    for columns in (-4, 4, -1, 2, -3, 4, 0, -4, 2, -2):
        for _ in range(abs(columns)):
            hold(game, "left" if columns < 0 else "right")
        hold(game, "drop")
    hold(game, "hold")
    game.step(240)
    return game


def breakout(path):
    game = engine.load(path, scene="play")
    game.step(10)
    hold(game, "serve")
    while game.eval("scene.score lt 90"):
        game.set_axis("move", game.eval("clamp((all('ball')[0].x - 18 - paddle.x) / 20, -1, 1)"))
        game.step()
    game.step(10)
    return game


def asteroids(path):
    game = engine.load(path, scene="play")
    game.set_axis("turn", 0.3)
    game.press("fire")
    wait(game, "scene.score gt 100")
    game.press("thrust")
    game.step(12)
    return game


def firefly(path):
    game = engine.load(path, seed=3)
    game.step(60)
    game.press("thrust")
    for turn, ticks in ((0, 25), (1, 14), (0, 20)):
        game.set_axis("turn", turn)
        game.step(ticks)
    return game


def destruction(path):
    game = idle(path)
    for x, y in ((200, 400), (250, 450), (760, 400), (500, 380)):
        game.point(x, y)
        for down in (True, False):
            game.input.set_button("mouse_left", down)
            game.step(5)
    return game


def idle(path, ticks=200):
    game = engine.load(path)
    game.point(560, 300)
    game.step(ticks)
    return game


POSES = {
    "pong": pong,
    "cave": lambda path: walk_through(path, "hero.x gt 4730"),
    "heist": lambda path: walk_through(path, "thief.x gt 530 and thief.y gt 370"),
    "slugfest": lambda path: walk_through(
        path, "scene.name == 'night' and scene.clock gt 160 and count('bolt') + count('ring') gt 1"
    ),
    "mothlight": lambda path: walk_through(
        path, "scene.name == 'wood' and time gt 9 and count('slash') and scene.time_scale == 0"
    ),
    "tetris": tetris,
    "sokoban": lambda path: walk_through(path, "game.bay == 4 and time gt 1"),
    "breakout": breakout,
    "asteroids": asteroids,
    "firefly": firefly,
    "destruction": destruction,
    "cloth": lambda path: idle(path, 330),
    "sand": lambda path: idle(path, 520),
    "pile": lambda path: idle(path, 600),
}

shown = dict(re.findall(r"images/(\w+)\.(jpg|png)", (ROOT / "docs/gallery.md").read_text("utf-8")))
for name in sys.argv[1:] or shown:
    [path] = (ROOT / "games").rglob(f"{name}.xml")
    game = POSES.get(name, idle)(path)
    game.quality = "high"
    print(name)
    if shown.get(name) == "png":  # pixel art, which resampling would blur
        picture = game.screenshot(scale=2).convert("RGB")
        picture.save(ROOT / f"docs/images/{name}.png", optimize=True)
        continue
    frame, size = game.screenshot().convert("RGB"), LARGE if name in SHOWN_LARGE else SMALL
    border, quality = ("black", 55) if name in BUSY else (frame.getpixel((0, 0)), 86)
    picture = ImageOps.pad(frame, size, Image.Resampling.LANCZOS, border)
    picture.save(ROOT / f"docs/images/{name}.jpg", quality=quality, subsampling=0, optimize=True)
