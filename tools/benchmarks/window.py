"""A bundled game in a real window at the default quality, played by chance.

usage: window.py GAME SECONDS
"""

import json
import random
import sys
from time import perf_counter as clock

import numpy as np
from playing import GAMES, fumble, level_of

import engine
from engine.app import window
from engine.app.loading import compile_game
from engine.app.session import Session

_SETTLING_SECONDS = 4  # left out, while the quality is found


class Timed(Session):
    def __init__(self, game, seconds):
        super().__init__(game, round(seconds / game.dt))
        self.chance, self.times, self.details = random.Random(1), [], []

    def step(self):
        fumble(self.game, self.chance)
        super().step()

    def draw(self, progress, pixels):
        if self.game.elapsed * self.game.dt > _SETTLING_SECONDS:
            self.times.append(clock())
            self.details.append(self.game.auto_detail)
        return super().draw(progress, pixels)


program = compile_game(GAMES / f"{sys.argv[1]}.xml")
with Timed(engine.Game(program, scene=level_of(program)), int(sys.argv[2])) as session:
    window.play(session)
frames, details = np.diff(session.times) * 1e3, session.details
figures = {
    "frame_ms": frames.mean(),
    "p95_ms": np.percentile(frames, 95),
    "resolution": np.median([detail.resolution for detail in details]),
    "levels": 1 + sum(map(tuple.__ne__, details, details[1:])),
}
print(json.dumps(figures))
