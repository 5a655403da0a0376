"""Falling sand: a NumPy array of cells, drawn as an image."""

import colorsys

import esper
import numpy as np

import engine

EMPTY, ROCK = 0, 1  # any other cell is sand, and its number is its colour
HUES = [colorsys.hsv_to_rgb(n // 4 / 64, 0.55, 1 - n % 4 * 0.06) for n in range(254)]
PALETTE = np.array([(0, 0, 0, 0), (70, 76, 110, 255), *np.c_[HUES, np.ones(254)] * 255], np.uint8)


@engine.component
class Sand(engine.Drawable):
    """A tank of cells, whose top left is on the entity."""

    cells: np.ndarray = np.zeros((150, 240), np.uint8)

    def draw(self, canvas: engine.Canvas) -> None:
        canvas.image(PALETTE.take(self.cells, axis=0), at=(120, 75), smooth=False)


@engine.action
class Pour:
    """Fills a disc of cells."""

    target: engine.Targets
    x: float
    y: float
    radius: engine.Amount = 3
    rock: bool = False

    def run(self, game: engine.Game, context: engine.Context) -> None:
        for tank in self.target:
            cells, dice = tank.sand.cells, np.random.default_rng(game.tick)
            y, x = np.ogrid[:150, :240]
            disc = (np.hypot(x - self.x, y - self.y) < self.radius) & (cells == EMPTY)
            shades = dice.integers(4, size=disc.sum())
            cells[disc] = ROCK if self.rock else 2 + game.tick // 8 % 63 * 4 + shades


@engine.system(needs=Sand)
class Fall(esper.Processor):
    def process(self, game: engine.Game) -> None:
        dice = np.random.default_rng(game.tick)
        for _, sand in esper.get_component(Sand):
            cells = sand.cells
            down, right = (cells[:-1], cells[1:]), (cells[:-1, :-1], cells[1:, 1:])
            left = cells[:-1, 1:], cells[1:, :-1]
            for above, below in (down, down, left if game.tick % 2 else right):
                falls = (above > ROCK) & (below == EMPTY) & (dice.random(above.shape) < 0.8)
                grains, above[falls] = above[falls], EMPTY
                below[falls] = grains
