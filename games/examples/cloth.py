"""Cloth by Verlet integration, drawn as a mesh whose colours shade its folds."""

import esper
import numpy as np

import engine


@engine.component
class Cloth(engine.Drawable):
    """A sheet that hangs from pegs."""

    columns: int = 30
    rows: int = 20
    spacing: engine.Amount = 18
    wind: float = 0
    image: engine.ImageFile | None = None
    points: np.ndarray = np.zeros(0)
    """Rows and columns of x, y and depth."""
    previous: np.ndarray = np.zeros(0)

    def draw(self, canvas: engine.Canvas) -> None:
        if self.points.size:
            depth = self.points[..., 2]
            slope = (np.roll(depth, 1, axis=1) - np.roll(depth, -1, axis=1)) / self.spacing
            slope[:, [0, -1]] = slope[:, [1, -2]]
            shade = np.clip(0.78 + 0.3 * slope, 0.3, 1)[..., None].repeat(3, axis=2)
            points, previous = self.points[..., :2], self.previous[..., :2]
            canvas.mesh(points, color=shade, image=self.image, previous=previous)


@engine.system(needs=Cloth)
class Hang(esper.Processor):
    def process(self, game: engine.Game) -> None:
        for _, cloth in esper.get_component(Cloth):
            y, x = np.indices((cloth.rows, cloth.columns)) * cloth.spacing
            if cloth.points.shape[:2] != x.shape:
                cloth.points = cloth.previous = np.dstack([x * 0.85, y, 12 * np.sin(x / 20)])
            points = cloth.points + (cloth.points - cloth.previous) * 0.99
            gusts = cloth.wind * np.sin(game.time * 3 - x / 45 - y / 110)
            points += np.dstack([cloth.wind + gusts, np.full_like(x, 900), gusts * 3]) * game.dt**2
            pegs = np.linspace(0, cloth.columns - 1, 6).round().astype(int)
            for _ in range(8):
                for lines in (points, points.swapaxes(0, 1)):  # down the threads, then across
                    along = lines[1:] - lines[:-1]
                    lengths = np.sqrt(np.einsum("ijk,ijk->ij", along, along)) + 1e-9
                    pull = along * (0.45 - 0.45 * cloth.spacing / lengths)[..., None]
                    lines[:-1] += pull
                    lines[1:] -= pull
                points[0, pegs] = cloth.points[0, pegs]
            cloth.previous, cloth.points = cloth.points, points
