"""Flocking over whole columns, with no Python loop. Complex numbers serve as vectors."""

import esper
import numpy as np

import engine

from .boid import Boid


@engine.system(needs=Boid)
class Flocking(esper.Processor):
    def process(self, game: engine.Game) -> None:
        with game.columns(engine.Transform, Boid) as (transform, boid):
            velocity = transform.vx + 1j * transform.vy
            near = game.neighbours(Boid, boid.sight, among=Boid)
            apart = near.distance > 0
            me, other = near.origin[apart], near.other[apart]
            offset = near.offset.view(complex).ravel()[apart]
            steering = np.zeros_like(velocity)
            np.add.at(
                steering,
                me,
                offset * boid.cohesion[me]
                + (velocity[other] - velocity[me]) * boid.alignment[me]
                - offset / abs(offset) ** 2 * boid.separation[me],
            )
            velocity += steering / np.bincount(me, minlength=len(velocity)).clip(1) * game.dt
            velocity *= boid.speed / abs(velocity).clip(1e-9)
            transform.vx, transform.vy = velocity.real, velocity.imag
