import subprocess
import sys
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parents[1]
PONG = ROOT / "games" / "pong.xml"
GAMES = sorted([*ROOT.glob("games/*.xml"), *ROOT.glob("games/examples/*.xml")])
LOG = '<var name="log" value="[]"/>'


def note(expression):
    """An action that appends to the variable that LOG declares."""
    return f'<add name="game.log" by="[{expression}]"/>'


def pixels(game, **options):
    return np.asarray(game.screenshot(**options)).astype(int)


def command(*arguments, **options):
    words = [sys.executable, "-m", "engine", *map(str, arguments)]
    return subprocess.run(words, capture_output=True, encoding="utf-8", timeout=120, **options)


def tap(game, *keys):
    """Presses and lets go of each key, or a first gamepad's `pad_a`, in a tick of its own."""
    for key in keys:
        for down in (True, False):
            game.input.set_button(("pad", 1, key[4:]) if key.startswith("pad_") else key, down)
        game.step()
