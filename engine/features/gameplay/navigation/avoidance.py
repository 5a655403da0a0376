"""Local avoidance: corrects each agent's step so that it hits neither walls nor other agents.

As in ORCA, each neighbour and wall limits the step to a half-plane, and the nearest allowed step is
taken. Points are complex numbers.
"""

from typing import Any

import numpy as np

from engine.features.gameplay.navigation.agents import PLANNING
from engine.features.gameplay.navigation.crowd import HEADWAY, Crowd
from engine.features.gameplay.navigation.tiles import SQUEEZE
from engine.features.gameplay.navigation.walls import walls_near
from engine.geometry.half_planes import HalfPlanes
from engine.geometry.vectors import clamp_length, dot, unit

_LONGEST_STEP = 128  # px; the cap on a step that is checked against walls
_SWERVE_SECONDS = 0.06  # a swerve builds up over this time, so that it cannot flicker
_SLOWEST = 0.08  # of full speed; in a crowd, an agent stops rather than go slower
_LOOK_AHEAD_SECONDS = 0.15  # for walls, so that an agent in the open need not check every tick
_SKIN = 0.05  # px that an agent keeps from walls, beyond its radius
_CORNER_CUT = 1.5  # px by which an agent that is on its path may cut a corner


def avoid(crowd: Crowd, desired: Any) -> Any:
    """Returns the steps to take, given the desired steps along the agents' paths."""
    state, max_steps, table = crowd.state, crowd.max_steps, crowd.agents.table
    is_crowded = (state["swerve"] != 0) | (state["sidestep"] != 0)
    agent_limits, deflections, pushes = None, 0 * desired, 0 * desired
    if len(crowd.neighbours.agent):
        agent_limits, pushes = _separation(crowd, desired)
        excess = agent_limits.excess(desired)
        deflections = _deflections(crowd, excess, desired)
        is_crowded |= pushes != 0
        is_crowded[agent_limits.agent[excess > 0]] = True
    table["is_off_path"][crowd.index] |= is_crowded
    # An agent that is on an up-to-date path cannot hit a wall, and needs no check.
    may_hit_wall = crowd.field("is_off_path") | (crowd.field("status") == PLANNING)
    checked = (is_crowded | (may_hit_wall & (desired != 0))).nonzero()[0]
    if not (len(checked) or agent_limits or state["intent"].any()):
        return desired
    # Half-planes are too strict for a long step past a corner, so a lone agent uses a raycast.
    is_long = (abs(desired[checked]) > crowd.radii[checked] / 2 + 2) & ~is_crowded[checked]
    for n, index in zip(is_long.nonzero()[0].tolist(), checked[is_long].tolist(), strict=True):
        position = crowd.positions[index]
        is_long[n] = crowd.agents.can_walk_straight(
            crowd.rows[index], position, position + desired[index], tolerance=0.1
        )
    checked, longest = checked[~is_long], max_steps.copy()
    longest[checked] = np.minimum(max_steps[checked], _LONGEST_STEP)
    walls = _wall_limits(crowd, checked, desired, longest)
    if crowd.is_deciding:
        is_near = np.bincount(crowd.neighbours.agent, minlength=len(desired)) > 0
        wanted = (unit(desired) * is_near + state["sidestep"]) * max_steps
        along_walls = walls.nearest_allowed(wanted) / (max_steps + 1e-9)
        # Scaled up, so that sliding along a slanted wall does not slow a sidestep.
        sliding = clamp_length(3 * along_walls, abs(state["sidestep"]))
        state["intent"] = np.where(state["sidestep"], sliding, unit(along_walls))
    sidesteps = state["intent"] * max_steps * (state["sidestep"] != 0)
    swerves = state["swerve"]
    swerves += (deflections + sidesteps - swerves) * min(crowd.dt / _SWERVE_SECONDS, 1)
    swerves[abs(swerves) <= 0.01 * max_steps] = 0
    limits = HalfPlanes.joined([walls, agent_limits]) if agent_limits else walls
    steps = limits.nearest_allowed(clamp_length(desired + swerves + pushes, longest))
    steps[is_crowded & (abs(steps) < _SLOWEST * longest)] = 0
    return steps


def _separation(crowd: Crowd, desired: Any) -> tuple[HalfPlanes, Any]:
    """A half-plane for each neighbour, and pushes that separate agents already too close."""
    pairs, state = crowd.neighbours, crowd.state
    facing = (-2 * dot(state["intent"][pairs.agent], pairs.normal)).clip(0, 1)
    headway = pairs.spacing * HEADWAY * facing
    # Agents going the same way in the open may bunch up, and the pushes then spread them sideways.
    # Kept fully apart, they would thin to single file at every corner.
    gave_up, intents = state["stuck"] < 0, state["intent"] * (state["passage_length"] == 0)
    is_flocking = dot(intents[pairs.agent], intents[pairs.other]) > 0.3
    may_bunch = is_flocking & (pairs.contact == 0)
    min_distance = np.where(may_bunch, 0.8 * pairs.spacing, pairs.spacing + headway)
    # Agents that already overlap, or have given up waiting, are limited only by their colliders.
    is_exempt = (pairs.distance < 0.7 * pairs.spacing) | gave_up[pairs.agent]
    min_distance = np.where(is_exempt, pairs.contact, min_distance)
    allowance = np.maximum(pairs.distance - min_distance, 0) * crowd.braking
    allowance += 1e9 * (min_distance == 0)
    overlaps = np.maximum(pairs.spacing + headway / 2 - pairs.distance, 0)
    overlaps[(gave_up[pairs.agent] | gave_up[pairs.other]) & (pairs.contact == 0)] = 0
    limits = HalfPlanes(pairs.agent, pairs.normal, allowance)
    pushes = np.zeros(len(desired), complex)
    if len(indices := overlaps.nonzero()[0]):
        agent, normal = pairs.agent[indices], pairs.normal[indices]
        np.add.at(pushes, agent, normal * overlaps[indices] * crowd.braking)
        pushes[abs(pushes) < _SLOWEST * crowd.max_steps] = 0
        pushes = clamp_length(pushes, np.where(desired == 0, crowd.max_steps, crowd.max_steps / 2))
        # Also cancel the part of the desired step that heads into the neighbour.
        blocked = np.maximum(-dot(desired[agent], normal), 0)
        blocked *= (allowance[indices] == 0) & (pushes[agent] != 0)
        np.add.at(pushes, agent, normal * blocked / np.bincount(agent, blocked > 0)[agent].clip(1))
    return limits, pushes


def _deflections(crowd: Crowd, excess: Any, desired: Any) -> Any:
    """Turns the blocked part of each step sideways. Agents that meet head on both turn right."""
    pairs, state, indices = crowd.neighbours, crowd.state, (excess > 0).nonzero()[0]
    agent, deflections = pairs.agent[indices], np.zeros(len(desired), complex)
    away = crowd.positions[agent] - crowd.positions[pairs.other[indices]]
    headings = (desired + state["swerve"])[agent]  # so it sticks to the side it chose
    sides = np.where((headings * away.conjugate()).imag > 1e-6, 1j, -1j)
    # Do not try to go round an agent that stands on the goal, or round a queue.
    to_waypoint = abs(crowd.field("waypoint") - crowd.positions)
    to_goal = np.where(crowd.field("is_last_leg"), to_waypoint, np.inf)
    weight = np.fmax(np.fmin(to_goal[agent] / pairs.distance[indices] / 2 - 0.5, 1), 0)
    weight *= 1 - state["slowdown"][agent] * (state["passage_length"][agent] > 0)
    np.add.at(deflections, agent, pairs.normal[indices] * sides * excess[indices] * weight)
    return deflections


def _wall_limits(crowd: Crowd, checked: Any, desired: Any, max_steps: Any) -> HalfPlanes:
    """Half-planes for the `checked` agents. Any that is walking into a wall requests a new path."""
    clearances = crowd.state["clearance"]
    checked = checked[clearances[checked] <= 0]
    if not len(checked):
        return HalfPlanes(checked, np.zeros(0, complex), np.zeros(0))
    positions, radii, max_steps = crowd.positions[checked], crowd.radii[checked], max_steps[checked]
    look_ahead = np.minimum(max_steps * _LOOK_AHEAD_SECONDS / crowd.dt, _LONGEST_STEP)
    clearances[checked] = look_ahead
    masks = ~crowd.field("ignores")[checked]
    ranges = radii + max_steps + look_ahead
    indices, normal, distance = walls_near(crowd.agents.obstacles, positions, ranges, masks)
    agent, radii, max_steps = checked[indices], radii[indices], max_steps[indices]
    np.minimum.at(clearances, agent, np.maximum(distance - radii - max_steps, 0))
    radii = radii - np.minimum(_CORNER_CUT, radii / 2) * ~crowd.field("is_off_path")[agent]
    allowances = distance - radii
    # Agents keep just off walls, except in a gap with no room to spare, which they could not enter.
    is_tight = np.bincount(indices, allowances < 2 * _SKIN)[indices] > 1
    can_squeeze = crowd.field("collider_radius")[agent] < radii - _SKIN
    allowances += np.where(is_tight & can_squeeze, SQUEEZE, -_SKIN)
    walls = HalfPlanes(agent, normal, np.maximum(allowances, 0))
    is_turning = abs(crowd.field("waypoint")[agent] - positions[indices]) < 2 * radii + max_steps
    is_hit = walls.excess(desired) > np.where(is_turning, 0.85, 0.3) * max_steps
    for row in crowd.rows[agent[is_hit]].tolist():
        crowd.agents.request_path(row)
    return walls
