"""Keeps navigators' steps clear of each other and of walls. Points here are complex numbers."""

from typing import Any

import numpy as np

from engine.features.gameplay.navigation.agents import PLANNING
from engine.features.gameplay.navigation.crowd import HEADWAY, Crowd
from engine.features.gameplay.navigation.limits import Limits
from engine.features.gameplay.navigation.tiles import SQUEEZE
from engine.features.gameplay.navigation.vectors import dot, limited, unit
from engine.features.gameplay.navigation.walls import walls_near

_LONGEST_STEP = 128  # px, of one that must be checked against the walls
_SWERVE_SECONDS = 0.06  # over which a swerve builds up, so that it cannot flicker
_CREEP = 0.08  # of its speed: in a crowd, it stands still rather than go slower
_LOOK_AHEAD_SECONDS = 0.15  # for walls, so that one in the open need not look in every tick
_SKIN = 0.05  # px beyond its radius, that it keeps from walls
_LEEWAY = 1.5  # px by which one that keeps to its path may cut a corner


def avoid(crowd: Crowd, wishes: Any) -> Any:
    """The steps to take, given those along their paths."""
    state, strides, table = crowd.state, crowd.strides, crowd.agents.table
    is_crowded = (state["swerve"] != 0) | (state["aside"] != 0)
    others, veers, pushes = None, 0 * wishes, 0 * wishes
    if len(crowd.near.own):
        others, pushes = _keep_apart(crowd, wishes)
        excess = others.excess(wishes)
        veers = _veers(crowd, excess, wishes)
        is_crowded |= pushes != 0
        is_crowded[others.own[excess > 0]] = True
    table["is_astray"][crowd.index] |= is_crowded
    # One that keeps to a path which is up to date needs no check.
    is_doubtful = crowd.field("is_astray") | (crowd.field("status") == PLANNING)
    checked = (is_crowded | (is_doubtful & (wishes != 0))).nonzero()[0]
    if not (len(checked) or others or state["intent"].any()):
        return wishes
    # Limits are too strict for a long step past a corner, so one that is alone looks instead.
    is_long = (abs(wishes[checked]) > crowd.radii[checked] / 2 + 2) & ~is_crowded[checked]
    for n, at in zip(is_long.nonzero()[0].tolist(), checked[is_long].tolist(), strict=True):
        here = crowd.here[at]
        is_long[n] = crowd.agents.sees(crowd.rows[at], here, here + wishes[at], leeway=0.1)
    checked, longest = checked[~is_long], strides.copy()
    longest[checked] = np.minimum(strides[checked], _LONGEST_STEP)
    walls = _walls(crowd, checked, wishes, longest)
    if crowd.is_deciding:
        is_near = np.bincount(crowd.near.own, minlength=len(wishes)) > 0
        slid = walls.nearest_allowed((unit(wishes) * is_near + state["aside"]) * strides)
        slid /= strides + 1e-9
        # A wall that it meets at a slant does not slow its step aside.
        state["intent"] = np.where(
            state["aside"], limited(3 * slid, abs(state["aside"])), unit(slid)
        )
    asides = state["intent"] * strides * (state["aside"] != 0)
    swerves = state["swerve"]
    swerves += (veers + asides - swerves) * min(crowd.dt / _SWERVE_SECONDS, 1)
    swerves[abs(swerves) <= 0.01 * strides] = 0
    limits = walls.joined(others) if others else walls
    steps = limits.nearest_allowed(limited(wishes + swerves + pushes, longest))
    steps[is_crowded & (abs(steps) < _CREEP * longest)] = 0
    return steps


def _keep_apart(crowd: Crowd, wishes: Any) -> tuple[Limits, Any]:
    """A limit for each neighbour, and the pushes that part those that are too close already."""
    near, state = crowd.near, crowd.state
    facing = (-2 * dot(state["intent"][near.own], near.normal)).clip(0, 1)
    headway = near.spacing * HEADWAY * facing
    # Those that go the same way in the open may bunch up, and their pushes then spread them
    # sideways. Held apart, they would thin to single file at every corner.
    gave_up, intents = state["stuck"] < 0, state["intent"] * (state["passage"] == 0)
    is_flocking = dot(intents[near.own], intents[near.other]) > 0.3
    least = np.where(is_flocking & (near.contact == 0), 0.8 * near.spacing, near.spacing + headway)
    # Only their colliders hold back those that overlap already, or that have given up waiting.
    least = np.where((near.distance < 0.7 * near.spacing) | gave_up[near.own], near.contact, least)
    room = np.maximum(near.distance - least, 0) * crowd.braking + 1e9 * (least == 0)
    overlaps = np.maximum(near.spacing + headway / 2 - near.distance, 0)
    overlaps[(gave_up[near.own] | gave_up[near.other]) & (near.contact == 0)] = 0
    limits, pushes = Limits(near.own, near.normal, room), np.zeros(len(wishes), complex)
    if len(at := overlaps.nonzero()[0]):
        own, normal = near.own[at], near.normal[at]
        np.add.at(pushes, own, normal * overlaps[at] * crowd.braking)
        pushes[abs(pushes) < _CREEP * crowd.strides] = 0
        pushes = limited(pushes, np.where(wishes == 0, crowd.strides, crowd.strides / 2))
        # A push must first undo what the limit would take from its step anyway.
        against = np.maximum(-dot(wishes[own], normal), 0) * (room[at] == 0) * (pushes[own] != 0)
        np.add.at(pushes, own, normal * against / np.bincount(own, against > 0)[own].clip(1))
    return limits, pushes


def _veers(crowd: Crowd, excess: Any, wishes: Any) -> Any:
    """What a neighbour takes from a step is turned aside. Two that meet head on both turn right."""
    near, state, at = crowd.near, crowd.state, (excess > 0).nonzero()[0]
    own, veers = near.own[at], np.zeros(len(wishes), complex)
    away = crowd.here[own] - crowd.here[near.other[at]]
    courses = (wishes + state["swerve"])[own]  # so that it keeps to the side that it has chosen
    sides = np.where((courses * away.conjugate()).imag > 1e-6, 1j, -1j)
    # It is no use to go round one that stands on its goal, or round a queue.
    to_goal = np.where(crowd.field("is_last"), abs(crowd.field("next") - crowd.here), np.inf)
    worth = np.fmax(np.fmin(to_goal[own] / near.distance[at] / 2 - 0.5, 1), 0)
    worth *= 1 - state["delay"][own] * (state["passage"][own] > 0)
    np.add.at(veers, own, near.normal[at] * sides * excess[at] * worth)
    return veers


def _walls(crowd: Crowd, checked: Any, wishes: Any, strides: Any) -> Limits:
    """Limits for some of them. Those that are walking into a wall ask for new paths."""
    clearances = crowd.state["clearance"]
    checked = checked[clearances[checked] <= 0]
    if not len(checked):
        return Limits(checked, np.zeros(0, complex), np.zeros(0))
    here, radii, strides = crowd.here[checked], crowd.radii[checked], strides[checked]
    clearances[checked] = ahead = np.minimum(
        strides * _LOOK_AHEAD_SECONDS / crowd.dt, _LONGEST_STEP
    )
    masks = ~crowd.field("ignores")[checked]
    at, normal, distance = walls_near(crowd.agents.chart, here, radii + strides + ahead, masks)
    own, radii, strides = checked[at], radii[at], strides[at]
    np.minimum.at(clearances, own, np.maximum(distance - radii - strides, 0))
    radii = radii - np.minimum(_LEEWAY, radii / 2) * ~crowd.field("is_astray")[own]
    rooms = distance - radii
    # It keeps just off walls. But the corners of a gap with no room to spare would never let it in.
    is_tight = np.bincount(at, rooms < 2 * _SKIN)[at] > 1
    rooms += np.where(is_tight & (crowd.field("size")[own] < radii - _SKIN), SQUEEZE, -_SKIN)
    walls = Limits(own, normal, np.maximum(rooms, 0))
    is_turning = abs(crowd.field("next")[own] - here[at]) < 2 * radii + strides
    is_hit = walls.excess(wishes) > np.where(is_turning, 0.85, 0.3) * strides
    for row in crowd.rows[own[is_hit]].tolist():
        crowd.agents.ask(row)
    return walls
