import esper
import numpy as np

import engine


@engine.component
class Cloth(engine.Drawable):
    columns: int
    image: engine.ImageFile
    points: np.ndarray = np.zeros(0)
    shades: np.ndarray = np.zeros(0)

    def draw(self, canvas):
        canvas.mesh(self.points, color=self.shades, image=self.image)


@engine.system(needs=Cloth)
class Wave(esper.Processor):
    def process(self, game):
        for _, cloth in esper.get_component(Cloth):
            y, x = np.indices((cloth.columns * 2 // 3, cloth.columns)) * (900 / cloth.columns)
            wave = np.sin(x / 60 + y / 90 - game.time * 4)
            cloth.points = np.dstack([x + 8 * wave, y + 20 * wave])
            cloth.shades = np.dstack([0.7 + 0.3 * wave] * 3)
