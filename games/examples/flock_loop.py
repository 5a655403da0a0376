"""Flocking, as anyone who knows esper would write it. Complex numbers serve as vectors."""

import esper

import engine

from .boid import Boid


@engine.system(needs=Boid)
class Flocking(esper.Processor):
    def process(self, game: engine.Game) -> None:
        birds = [parts for _, parts in esper.get_components(engine.Transform, Boid)]
        states = [(complex(t.x, t.y), complex(t.vx, t.vy)) for t, _ in birds]
        for (transform, boid), (place, velocity) in zip(birds, states, strict=True):
            sight = boid.sight
            near = [(p - place, v) for p, v in states if 0 < abs(p - place) < sight]
            steering = sum(
                offset * boid.cohesion
                + (theirs - velocity) * boid.alignment
                - offset / abs(offset) ** 2 * boid.separation
                for offset, theirs in near
            )
            velocity += steering / max(len(near), 1) * game.dt
            velocity *= boid.speed / max(abs(velocity), 1e-9)
            transform.vx, transform.vy = velocity.real, velocity.imag
