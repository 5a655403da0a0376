"""Moves navigators along their paths, and keeps them apart. Points here are complex numbers."""

from typing import Any

import numpy as np

from engine.features.navigation.agents import ARRIVED, BLOCKED, GOING, IDLE, Agents
from engine.geometry.boxes import overlaps
from engine.world.columns import Rows
from engine.world.hierarchy import in_parents_terms

_VEER = np.exp(0.5j)  # so that two who meet head on pass each other
_GLANCE_TICKS = 5  # between the looks that one in a crowd takes past a corner
_WARY = 1.2  # times their spacing, within which they start to give way


def _limited(vectors: Any, most: Any) -> Any:
    return vectors * np.minimum(most / np.maximum(abs(vectors), 1e-12), 1)


def steer(agents: Agents, rows: Rows, here: Any) -> None:
    world, store, table = agents.world, agents.store, agents.table
    waiting, strides = store["waiting"].array[rows], store["speed"].array[rows] * world.dt
    store["waiting"].array[rows] = np.maximum(waiting - world.dt, 0)
    astray = abs(here - table["due"][rows])
    table["is_astray"][rows] |= astray > 0.05
    for row in rows[(astray > 2 * strides + 2) & (table["status"][rows] != IDLE)].tolist():
        if not np.isnan(table["next"][row]) or table["status"][row] == BLOCKED:  # it was teleported
            agents.follow(row, [])
            agents.ask(row)
    pushes, slacks = _pushes(agents, rows, here, strides)
    ways = table["next"][rows] - here
    is_going = ~np.isnan(ways) & (waiting < world.dt / 2)
    ways[~is_going] = 0
    shorts = store["distance"].array[rows] * (table["is_last"][rows] & ~table["is_fleeing"][rows])
    # A path may already end short of its aim; and a solid chaser can come no nearer than touching.
    shorts = np.fmax(shorts - abs(table["aim"][rows] - table["next"][rows]), 0)
    girths, is_closing = table["girth"][rows], table["is_solid"][rows] & table["is_last"][rows]
    touching = (girths + table["radius"][rows]) * (is_closing & (girths > 0))
    slacks = slacks + np.maximum(touching - shorts, 0)
    steps, reaches = _limited(ways, strides), strides + shorts + slacks
    for at in np.flatnonzero(is_going & (abs(ways) <= reaches + 1e-9)).tolist():
        steps[at] = _turn(
            agents, int(rows[at]), complex(here[at]), strides[at], shorts[at], slacks[at]
        )
    table["told"][rows[abs(ways) > 2 * reaches + 2]] = GOING

    is_pushed = pushes != 0
    if is_pushed.any():
        pushed = _limited(steps + pushes, strides)
        is_pushed &= _fit(agents, rows, here + pushed, is_pushed)
        steps = np.where(is_pushed, pushed, steps)
        table["is_astray"][rows] |= slacks > 0
    # One that keeps to a path which is up to date needs no check.
    is_doubtful = table["is_astray"][rows] | (table["status"][rows] != GOING)
    is_stopped = ~_fit(agents, rows, here + steps, is_doubtful & (steps != 0) & ~is_pushed)
    if is_stopped.any():
        is_stopped &= _fit(agents, rows, here, is_stopped)  # or else it is on its way out
        steps[is_stopped] = 0
        for row in rows[is_stopped].tolist():
            agents.ask(row)
    table["due"][rows] = here + steps
    speeds = in_parents_terms(world, rows, steps / world.dt)
    world.columns["vx"].write(rows, speeds.real)
    world.columns["vy"].write(rows, speeds.imag)


def _turn(
    agents: Agents, row: int, start: complex, stride: float, short: float, slack: float
) -> complex:
    """The step of one that reaches a point of its path in this tick."""
    path, here = agents.path(row), start
    while path[1:] and (gap := abs(path[0] - here)) <= stride + slack:
        if gap <= stride:
            here, stride = path[0], stride - gap
        elif not _may_cut_across(agents, row, here, path[1]):
            break
        del path[0]
    gap = abs(path[0] - here)
    left = max(gap - short, 0) if len(path) == 1 else gap
    here += (path[0] - here) / (gap or 1) * min(stride, left)
    is_over = len(path) == 1 and left <= stride + slack + 1e-9
    if is_over and not agents.table["is_fleeing"][row]:
        agents.end(row, ARRIVED)
    else:
        agents.follow(row, [] if is_over else path)
    return here - start


def _may_cut_across(agents: Agents, row: int, here: complex, there: complex) -> bool:
    mesh = agents.table["mesh"][row]
    if mesh.span is None or (agents.world.tick + agents.world.serials.cells[row]) % _GLANCE_TICKS:
        return mesh.span is None
    start, end = (mesh.nearest(mesh.within(point), 1) for point in (here, there))
    return bool(start and end and mesh.is_clear(start, end))


def _pushes(agents: Agents, rows: Rows, here: Any, strides: Any) -> tuple[Any, Any]:
    """How far each is pushed by those too near it; and how near a point will then do for it."""
    spacing = agents.store["spacing"].array[rows].astype(float)
    reaches = np.where(np.isnan(spacing), agents.table["radius"][rows], spacing / 2) * _WARY
    at = np.flatnonzero(reaches)
    x, y, reach = here.real[at], here.imag[at], reaches[at]
    boxes = np.array([x - reach, y - reach, x + reach, y + reach], np.float32)
    first, second = (at[each] for each in overlaps(boxes, boxes))
    preys, serials = agents.table["prey"][rows], agents.world.serials.array[rows]
    minds = (
        (first != second) & (preys[first] != serials[second]) & (preys[second] != serials[first])
    )
    first, second = first[minds], second[minds]
    away = here[first] - here[second] + 1e-6 * (np.exp(1j * first) - np.exp(1j * second))
    overlap = np.maximum(reaches[first] + reaches[second] - abs(away), 0)
    is_going = ~np.isnan(agents.table["next"][rows[first]])
    pushes = np.zeros(len(rows), complex)
    np.add.at(pushes, first, away / abs(away) * overlap * np.where(is_going, _VEER, 1) / 2)
    slacks = np.bincount(first, reaches[first] / _WARY * (overlap > 0), len(rows))
    return _limited(pushes, 1.5 * strides), slacks


def _fit(agents: Agents, rows: Rows, places: Any, asked: Any) -> Any:
    """Whether those `asked` about would be clear of walls."""
    fits, at = np.ones(len(rows), bool), np.flatnonzero(asked)
    if len(at):
        import shapely

        pairs = zip(agents.table["mesh"][rows[at]], places[at].tolist(), strict=True)
        keys = [(mesh, mesh.grid.key_of(place)) for mesh, place in pairs]
        rooms = np.array([mesh.tile(key).room if mesh.holds(key) else None for mesh, key in keys])
        fits[at] = shapely.contains_xy(
            rooms, places[at].real, places[at].imag
        ) | shapely.is_missing(rooms)
    return fits
