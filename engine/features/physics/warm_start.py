"""Rebuilds the contacts of a restored pymunk space, by steps in which nothing moves."""

import math
from collections.abc import Mapping, Sequence

import pymunk

TIME_TO_SLEEP = 0.5  # seconds at rest before sleep
_ITERATIONS_PER_BODY, _MOST_ITERATIONS = 300, 2000
_ITERATION_BUDGET = 3_000_000  # solver iterations times bodies


def support_fingerprint(body: pymunk.Body) -> tuple[float, ...]:
    """Its count of joints and contacts, and the sum of its contact points on non-bodies."""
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
    """`sleepers` holds saved `support_fingerprint`s. A body whose support has changed wakes."""
    moving = [body for body in space.bodies if body.body_type != pymunk.Body.STATIC]
    speeds = {body: (body.velocity, body.angular_velocity) for body in moving}
    _halt(moving)
    if sleepers:
        space.sleep_time_threshold = dt / 2
        space.step(dt)
        space.sleep_time_threshold = TIME_TO_SLEEP
        undisturbed = {b for b in sleepers if math.dist(support_fingerprint(b), sleepers[b]) < 0.9}
        _halt([body for body in moving if body not in undisturbed])
    # A stack is stable thanks to impulses accumulated over many ticks. One long solve finds them.
    awake = max(sum(not body.is_sleeping for body in moving), 1)
    usual = space.iterations
    wanted = min(_ITERATIONS_PER_BODY * awake, _MOST_ITERATIONS, _ITERATION_BUDGET // awake)
    space.iterations = max(wanted, usual)
    space.step(dt)
    space.iterations = usual
    for body, speed in speeds.items():
        if not body.is_sleeping:
            body.velocity, body.angular_velocity = speed


def _halt(bodies: list[pymunk.Body]) -> None:
    """Zeroes the bodies' velocities, which also wakes them."""
    for body in bodies:
        body.velocity, body.angular_velocity = (0, 0), 0
