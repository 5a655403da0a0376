"""pymunk cannot be told its contacts, so a restored space finds them in steps that move nothing."""

import math
from collections.abc import Mapping, Sequence

import pymunk

TIME_TO_SLEEP = 0.5  # seconds at rest before sleep
_ITERATIONS_PER_BODY, _MOST_ITERATIONS = 300, 2000
_ITERATION_BUDGET = 3_000_000  # passes times bodies


def support_fingerprint(body: pymunk.Body) -> tuple[float, ...]:
    """How many things hold it, and the sum of the points at which it touches what is no body."""
    totals = [len(body.constraints), 0.0, 0.0]

    def add(arbiter: pymunk.Arbiter) -> None:
        totals[0] += 1
        if any(party.body_type != pymunk.Body.DYNAMIC for party in arbiter.bodies):
            for x, y in (contact.point_a for contact in arbiter.contact_point_set.points):
                totals[1] += x
                totals[2] += y

    body.each_arbiter(add)
    return tuple(totals)


def warm_start(
    space: pymunk.Space, dt: float, sleepers: Mapping[pymunk.Body, Sequence[float]]
) -> None:
    """A sleeper wakes if its `support` has changed, by an edit or just before the save."""
    moving = [body for body in space.bodies if body.body_type != pymunk.Body.STATIC]
    speeds = {body: (body.velocity, body.angular_velocity) for body in moving}
    _halt(moving)
    if sleepers:
        space.sleep_time_threshold = dt / 2
        space.step(dt)
        space.sleep_time_threshold = TIME_TO_SLEEP
        undisturbed = {
            body
            for body, was in sleepers.items()
            if math.dist(support_fingerprint(body), was) < 0.9
        }
        _halt([body for body in moving if body not in undisturbed])
    # A stack stands on impulses that the solver has built up over many ticks. This finds them anew.
    awake = max(sum(not body.is_sleeping for body in moving), 1)
    usual = space.iterations
    space.iterations = max(
        min(_ITERATIONS_PER_BODY * awake, _MOST_ITERATIONS, _ITERATION_BUDGET // awake), usual
    )
    space.step(dt)
    space.iterations = usual
    for body, speed in speeds.items():
        if not body.is_sleeping:
            body.velocity, body.angular_velocity = speed


def _halt(bodies: list[pymunk.Body]) -> None:
    """Which also wakes them."""
    for body in bodies:
        body.velocity, body.angular_velocity = (0, 0), 0
