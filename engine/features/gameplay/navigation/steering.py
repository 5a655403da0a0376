"""Moves navigators along their paths. Points here are complex numbers."""

from typing import Any

import numpy as np

from engine.features.gameplay.navigation.agents import (
    ARRIVED,
    BLOCKED,
    GOING,
    IDLE,
    PLANNING,
    Agents,
)
from engine.features.gameplay.navigation.avoidance import avoid
from engine.features.gameplay.navigation.crowd import HEADWAY, Crowd
from engine.features.gameplay.navigation.passages import point_along
from engine.features.gameplay.navigation.traffic import HELD_UP, give_way, note_progress
from engine.features.gameplay.navigation.vectors import dot, limited
from engine.world.columns import Rows
from engine.world.hierarchy import in_parents_terms

_GLANCE_SECONDS = 0.15  # between the looks that one in a crowd takes past a corner


def steer(agents: Agents, rows: Rows, here: Any) -> None:
    world, table, crowd = agents.world, agents.table, Crowd(agents, rows, here)
    waiting, index = agents.store["waiting"].array, crowd.index
    is_pausing = waiting[index] >= world.dt / 2
    waiting[index] = np.maximum(waiting[index] - world.dt, 0)
    misses = abs(here - crowd.field("due"))
    crowd.state["clearance"] = np.maximum(crowd.state["clearance"] - crowd.strides - misses, 0)
    table["is_astray"][index] |= misses > 0.05
    for row in rows[(misses > 2 * crowd.strides + 2) & (crowd.field("status") != IDLE)].tolist():
        if not np.isnan(table["next"][row]) or table["status"][row] == BLOCKED:  # it was teleported
            agents.follow(row, [])
            agents.ask(row)
            crowd.state[rows == row] = 0
    give_way(crowd, is_pausing)
    wishes = _follow(crowd, is_pausing | (crowd.state["wait"] > 0))
    steps = avoid(crowd, wishes)
    note_progress(crowd, wishes, steps, np.minimum(misses, crowd.strides))
    agents.traffic.put(rows, crowd.state)
    table["due"][index] = here + steps
    speeds = in_parents_terms(world, rows, steps / world.dt)
    world.columns["vx"].write(rows, speeds.real)
    world.columns["vy"].write(rows, speeds.imag)


def _follow(crowd: Crowd, is_waiting: Any) -> Any:
    """The steps along their paths."""
    agents, strides, field = crowd.agents, crowd.strides, crowd.field
    ways, is_last = field("next") - crowd.here, field("is_last")
    is_going = ~(np.isnan(ways) | is_waiting)
    ways[~is_going] = 0
    shorts = agents.store["distance"].array[crowd.index] * (is_last & ~field("is_fleeing"))
    # A path may already end short of its aim; and a solid chaser can come no nearer than touching.
    shorts = np.fmax(shorts - abs(field("aim") - field("next")), 0)
    touching = (field("girth") + crowd.radii) * (field("is_solid") & is_last & (field("girth") > 0))
    counts = _crowding(crowd) if len(crowd.near.own) or crowd.state["delay"].any() else 0
    slacks = counts * crowd.spacings / 2 + np.maximum(touching - shorts, 0)
    steps, reaches, lengths = limited(ways, strides), strides + shorts + slacks, abs(ways)
    for at in (is_going & (lengths <= reaches + 1e-9)).nonzero()[0].tolist():
        row, here = crowd.rows.item(at), crowd.here.item(at)
        if slacks[at] and not is_last[at]:
            steps[at] = _cut_corner(agents, row, here, strides.item(at), slacks.item(at))
        else:
            steps[at] = _turn(agents, row, here, strides.item(at), shorts.item(at), slacks.item(at))
    agents.table["told"][crowd.rows[(lengths > 2 * reaches + 2) & ~field("is_returning")]] = GOING
    return steps


def _crowding(crowd: Crowd) -> Any:
    """For each, how many of its radii from a point of its path count as being there."""
    near, is_last, is_held_up = crowd.near, crowd.field("is_last"), crowd.state["delay"] > HELD_UP
    is_close = near.distance < near.spacing * (1 + HEADWAY) + crowd.margins[near.own]
    counts = np.bincount(near.own[is_close], minlength=len(is_last))
    is_at_goal = is_last & (crowd.field("prey") < 0)
    return np.where(is_at_goal, is_held_up & (counts > 0), counts + (is_held_up & ~is_last))


def _turn(
    agents: Agents, row: int, start: complex, stride: float, short: float, slack: float
) -> complex:
    """The step of one that reaches a point of its path in this tick."""
    path, here, agent = agents.path(row), start, agents.table[row]
    if (agent["is_astray"] or agent["status"] == PLANNING) and path[1:]:
        # Its step will be checked as a straight line, so it must not go far round the corner.
        stride = min(stride, max(abs(path[0] - here), agent["radius"] / 2 + 2))
    while path[1:] and (gap := abs(path[0] - here)) <= stride:
        here, stride = path.pop(0), stride - gap
    gap = abs(path[0] - here)
    left = max(gap - short, 0) if len(path) == 1 else gap
    here += (path[0] - here) / (gap or 1) * min(stride, left)
    is_over = len(path) == 1 and left <= stride + slack + 1e-9
    if is_over and not agent["is_fleeing"]:
        agents.end(row, ARRIVED)
    else:
        agents.follow(row, [] if is_over else path)
    return here - start


def _cut_corner(agents: Agents, row: int, here: complex, stride: float, slack: float) -> complex:
    """In a crowd it heads a little beyond a corner, which another may be standing on."""
    path, agent = agents.path(row), agents.table[row]
    world = agents.world
    may_look = (world.tick + world.serials.cells[row]) % world.ticks_in(_GLANCE_SECONDS) == 0
    while path[1:] and abs(path[0] - here) <= stride + slack:
        is_past = dot(here - path[0], path[1] - path[0]) >= 0
        if not (is_past or (may_look and agents.sees(row, here, path[1]))):
            break
        agents.follow(row, path := path[1:])
    agent["is_astray"] = True
    reach = max(agent["radius"], min(stride, abs(path[0] - here)))
    ahead = point_along([here, *path], reach) - here
    return ahead * min(stride / (abs(ahead) or 1), 1)
