"""Read by type checkers, and never run. They must object to each line marked wrong, and no other."""

import esper
import numpy as np
from numpy.typing import NDArray

import engine


@engine.component
class Drift:
    speed: float = 10.0
    limit: engine.Amount = 5
    turns: int = 0
    on: bool = True
    tint: engine.Color = "red"
    leader: engine.Entity | None = None


@engine.component
class Gale(Drift):
    gust: float = 1


@engine.component
class Frozen:
    pass


@engine.action
class Hasten:
    target: engine.Targets
    spare: engine.Targets | None = None

    def run(self, game: engine.Game, context: engine.Context) -> None:
        context.entity.x += context.other.x + context.event["power"]
        for entity in self.target + context.subjects(self.spare):
            entity.drift.speed *= 2
            entity[Drift].speed *= 2
            entity[Drift].sped *= 2  # wrong
            entity.shape.fil = "red"  # wrong
        print(self.target.x)  # wrong


def length(x: NDArray[np.float64], y: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.hypot(x, y)


def columns(game: engine.Game) -> None:
    with game.columns(engine.Transform, Drift) as (transform, drift):
        transform.x += drift.speed * game.dt
        transform.vx = np.where(drift.on, length(transform.x, transform.y), 0)
        transform.vy[~drift.on & (transform.y > drift.limit.max())] *= -1
        drift.speed = np.zeros(len(drift.speed))
        drift.tint[drift.turns > 2] = "blue"
        transform.spin = 0
        transform.spin[drift.on] = abs(1j * drift.speed)[drift.on].sum()
        transform.xx += 1  # wrong
        transform.xx = 1  # wrong
        print(drift.sped)  # wrong
        drift.sped = 1  # wrong
    with game.columns(Gale) as gale:
        gale.speed += gale.gust[:, None].sum(axis=1)
        print(gale.gusts)  # wrong
    with game.columns(engine.Shape, Frozen) as (shape, _):
        shape.opacity *= 0.5
        shape.opacty = 0.5  # wrong
    with game.columns("enemy") as enemies:
        enemies.hp -= enemies.x / len(enemies)
        for enemy in enemies[enemies.hp <= 0]:
            game.destroy(enemy)
        game.destroy(enemies[0])
        game.destroy(enemies[np.argmin(enemies.hp)])
        game.destroy(enemies[:2])  # wrong
    with game.columns(engine.Entity, Drift, engine.Body) as (entities, drifts, bodies):
        print([each.name for each in entities], drifts.speed)
        print(bodies.sped)  # wrong


def entities(game: engine.Game) -> None:
    ball = game["ball"]
    ball.x += ball.hp + ball.parent.world_x
    ball.hp = 3
    ball.shape.fill = "gold"
    ball.sprite.image = "b.png"
    if ball.sprite is None:
        print(ball.name.upper(), [child.id for child in ball.children])
    print(ball.transform.xx)  # wrong
    print(game.all("ball")[0].shape.fil)  # wrong
    ball.x = "left"  # wrong
    ball.world_x = 3  # wrong
    for _, (transform, drift) in esper.get_components(engine.Transform, Drift):
        transform.x += drift.speed
        transform.xx += 1  # wrong


def components() -> None:
    esper.create_entity(engine.Shape(circle=3), engine.Transform(x=1), Drift(3, on=False))
    engine.Shape(box=(10, 20), fill="red", opacity=0.5)
    engine.Shape(points=[(0, 0), (10, 0), (0, 10)])
    engine.Drawing(file="a.svg")
    engine.Text(value="Hi")
    engine.Collider(circle=3)
    engine.Sprite(image="a.png")
    engine.Shape(circl=3)  # wrong
    Drift(speed="fast")  # wrong
