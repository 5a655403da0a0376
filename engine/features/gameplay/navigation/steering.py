"""Turns each agent's path into a velocity for this tick. Points are complex numbers."""

from typing import Any

import numpy as np

from engine.features.gameplay.navigation.agents import (
    ARRIVED,
    BLOCKED,
    IDLE,
    MOVING,
    PLANNING,
    Agents,
)
from engine.features.gameplay.navigation.avoidance import avoid
from engine.features.gameplay.navigation.crowd import HEADWAY, Crowd
from engine.features.gameplay.navigation.passages import point_along
from engine.features.gameplay.navigation.traffic import SLOWED, give_way, record_progress
from engine.geometry.vectors import clamp_length, dot
from engine.world.columns import Rows
from engine.world.hierarchy import to_parent_space

_CORNER_CHECK_SECONDS = 0.15  # how often a crowded agent checks whether it can skip a waypoint


def steer(agents: Agents, rows: Rows, positions: Any) -> None:
    world, table, crowd = agents.world, agents.table, Crowd(agents, rows, positions)
    pause_left, index = agents.store["waiting"].array, crowd.index  # seconds, at a patrol's stop
    is_pausing = pause_left[index] >= world.dt / 2
    pause_left[index] = np.maximum(pause_left[index] - world.dt, 0)
    # How far physics or a rule has moved each agent from where its last step should have ended.
    drifts = abs(positions - crowd.field("expected_position"))
    crowd.state["clearance"] = np.maximum(crowd.state["clearance"] - crowd.max_steps - drifts, 0)
    table["is_off_path"][index] |= drifts > 0.05
    for row in rows[(drifts > 2 * crowd.max_steps + 2) & (crowd.field("status") != IDLE)].tolist():
        # The agent was teleported, so its path, or its lack of one, no longer holds.
        if not np.isnan(table["waypoint"][row]) or table["status"][row] == BLOCKED:
            agents.set_path(row, [])
            agents.request_path(row)
            crowd.state[rows == row] = 0
    give_way(crowd, is_pausing)
    is_giving_way = crowd.state["wait"] > 0
    desired = _desired_steps(crowd, is_pausing | is_giving_way)
    steps = avoid(crowd, desired)
    record_progress(crowd, desired, steps, np.minimum(drifts, crowd.max_steps))
    agents.traffic.put(rows, crowd.state)
    table["expected_position"][index] = positions + steps
    velocities = to_parent_space(world, rows, steps / world.dt)
    world.columns["vx"].write(rows, velocities.real)
    world.columns["vy"].write(rows, velocities.imag)


def _desired_steps(crowd: Crowd, is_stopped: Any) -> Any:
    """Each agent's step along its path, ignoring other agents."""
    agents, max_steps, field = crowd.agents, crowd.max_steps, crowd.field
    to_waypoint, is_last_leg = field("waypoint") - crowd.positions, field("is_last_leg")
    is_moving = ~(np.isnan(to_waypoint) | is_stopped)
    to_waypoint[~is_moving] = 0
    stops_short = is_last_leg & ~field("is_fleeing")
    stop_distances = agents.store["distance"].array[crowd.index] * stops_short
    # The path may already end short of the target, and a solid chaser stops on touching it.
    stop_distances = np.fmax(stop_distances - abs(field("target") - field("waypoint")), 0)
    can_touch = field("is_solid") & is_last_leg & (field("target_radius") > 0)
    contact_distances = (field("target_radius") + crowd.radii) * can_touch
    is_crowded = len(crowd.neighbours.agent) or crowd.state["slowdown"].any()
    in_radii = _tolerance_in_radii(crowd) if is_crowded else 0
    tolerances = in_radii * crowd.spacings / 2 + np.maximum(contact_distances - stop_distances, 0)
    steps = clamp_length(to_waypoint, max_steps)
    ranges = max_steps + stop_distances + tolerances
    lengths = abs(to_waypoint)
    for i in (is_moving & (lengths <= ranges + 1e-9)).nonzero()[0].tolist():
        row, position = crowd.rows.item(i), crowd.positions.item(i)
        if tolerances[i] and not is_last_leg[i]:
            steps[i] = _cut_corner(agents, row, position, max_steps.item(i), tolerances.item(i))
        else:
            steps[i] = _step_past_waypoint(
                agents, row, position, max_steps.item(i), stop_distances.item(i), tolerances.item(i)
            )
    # An agent that is far from its waypoint again may raise another `arrived`.
    is_far = (lengths > 2 * ranges + 2) & ~field("is_returning")
    agents.table["reported_status"][crowd.rows[is_far]] = MOVING
    return steps


def _tolerance_in_radii(crowd: Crowd) -> Any:
    """How near a waypoint counts as reaching it: one radius for each close neighbour.

    At a fixed goal it is one radius if the agent is slowed and crowded, and otherwise 0.
    """
    pairs = crowd.neighbours
    is_last_leg = crowd.field("is_last_leg")
    is_slowed = crowd.state["slowdown"] > SLOWED
    is_close = pairs.distance < pairs.spacing * (1 + HEADWAY) + crowd.margins[pairs.agent]
    counts = np.bincount(pairs.agent[is_close], minlength=len(is_last_leg))
    is_at_goal = is_last_leg & (crowd.field("target_serial") < 0)
    return np.where(is_at_goal, is_slowed & (counts > 0), counts + (is_slowed & ~is_last_leg))


def _step_past_waypoint(
    agents: Agents,
    row: int,
    start: complex,
    max_step: float,
    stop_distance: float,
    tolerance: float,
) -> complex:
    """The step of an agent that reaches a waypoint in this tick.

    It stops `stop_distance` short of its final waypoint.
    """
    path, position, agent = agents.path(row), start, agents.table[row]
    if (agent["is_off_path"] or agent["status"] == PLANNING) and path[1:]:
        # Avoidance tests the step against walls as one straight line, so it must not go far round
        # the corner.
        max_step = min(max_step, max(abs(path[0] - position), agent["radius"] / 2 + 2))
    while path[1:] and (gap := abs(path[0] - position)) <= max_step:
        position, max_step = path.pop(0), max_step - gap
    gap = abs(path[0] - position)
    remaining = max(gap - stop_distance, 0) if len(path) == 1 else gap
    position += (path[0] - position) / (gap or 1) * min(max_step, remaining)
    is_finished = len(path) == 1 and remaining <= max_step + tolerance + 1e-9
    if is_finished and not agent["is_fleeing"]:
        agents.finish(row, ARRIVED)
    else:
        agents.set_path(row, [] if is_finished else path)
    return position - start


def _cut_corner(
    agents: Agents, row: int, position: complex, max_step: float, tolerance: float
) -> complex:
    """In a crowd, an agent aims a little past a waypoint, since another may be standing on it."""
    path, agent = agents.path(row), agents.table[row]
    world = agents.world
    may_check = (world.tick + world.serials.cells[row]) % world.ticks_in(_CORNER_CHECK_SECONDS) == 0
    while path[1:] and abs(path[0] - position) <= max_step + tolerance:
        is_past = dot(position - path[0], path[1] - path[0]) >= 0
        if not (is_past or (may_check and agents.can_walk_straight(row, position, path[1]))):
            break
        agents.set_path(row, path := path[1:])
    agent["is_off_path"] = True
    look_ahead = max(agent["radius"], min(max_step, abs(path[0] - position)))
    ahead = point_along([position, *path], look_ahead) - position
    return ahead * min(max_step / (abs(ahead) or 1), 1)
