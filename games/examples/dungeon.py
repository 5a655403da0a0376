"""A generator: <dungeon> digs rooms and corridors out of rock as the game loads."""

import itertools
import random
from collections.abc import Iterator
from typing import Annotated

import engine

SQUARE = 24  # px


@engine.expansion
class Dungeon:
    """Rooms, each joined to the next. The first holds the hero, and the others a gem."""

    seed: int = 0
    """Another number gives another dungeon."""
    rooms: Annotated[int, engine.Number(1, 12)] = 9
    """How many to dig."""

    def expand(self, loader: engine.Loader) -> Iterator[engine.Element]:
        def dig(x: float, y: float, width: float, height: float) -> engine.Element:
            hole = loader.element("terrain", box=(width * SQUARE, height * SQUARE), cut=True)
            return loader.element("entity", hole, x=x * SQUARE, y=y * SQUARE)

        # One room to a plot, so that none overlap. The plots are visited in a winding order.
        plots = [(column, row) for column in range(4) for row in range(3)[:: (-1) ** column]]
        chosen = sorted(random.sample(plots, int(self.rooms)), key=plots.index)
        centres = [
            (column * 10 + random.randint(4, 6), row * 8 + random.randint(4, 5))
            for column, row in chosen
        ]
        for x, y in centres:
            yield dig(x, y, random.choice([4, 6]), random.choice([4, 4, 6]))
        for (x0, y0), (x1, y1) in itertools.pairwise(centres):
            yield dig((x0 + x1) / 2, y0, abs(x1 - x0) + 1.5, 1.5)
            yield dig(x1, (y0 + y1) / 2, 1.5, abs(y1 - y0) + 1.5)

        (x, y), *others = centres
        yield loader.element("entity", extends="explorer", name="hero", x=x * SQUARE, y=y * SQUARE)
        for x, y in others:
            color = random.choice(["#5fe3ff", "#ff6fae", "#8dff7a", "#c49bff"])
            shape, light = loader.element("shape", fill=color), loader.element("light", color=color)
            yield loader.element("entity", shape, light, extends="gem", x=x * SQUARE, y=y * SQUARE)
