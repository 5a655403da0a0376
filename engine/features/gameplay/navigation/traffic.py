"""Decides which agents have right of way, and moves the others aside.

Agents at a passage (a door or a corridor) rank first, by how near they are to its exit. Elsewhere
the shorter path goes first. A slowed agent becomes a *leader*: lower-ranked agents in its way step
off its path, or back along it where there is no room. They push others aside in turn, and wait
until the passage is clear. Points are complex numbers.
"""

from typing import Any

import numpy as np

from engine.features.gameplay.navigation.agents import ARRIVED
from engine.features.gameplay.navigation.crowd import HEADWAY, Crowd
from engine.features.gameplay.navigation.passages import nearest_on, next_passage, point_along
from engine.features.gameplay.navigation.search import Path
from engine.geometry.vectors import dot, unit

# A rank is a distance, and the lowest goes first. These offsets sort agents into classes.
_OVERDUE, _IN_THE_OPEN, _GAVE_UP, _RESTING = -1e4, 1e7, 2e7, 3e7
SLOWED, _BLOCKED, _STUCK = 0.4, 0.75, 0.85  # thresholds of "slowdown"
_SLOWDOWN_SECONDS = 0.1  # the time over which slowdown is averaged
_SCAN_SECONDS = 1.0  # between an agent's searches for a passage ahead
_SCAN_RATE = 240  # such searches in a second, by all agents together
_WAIT_SECONDS = 0.35  # after giving way
_INSIST_SECONDS = 0.2  # stuck for this long, an agent pushes others aside
_STUCK_SECONDS = 1.0  # stuck for this long, an agent gives up its right of way
_GIVE_UP_SECONDS = 2.0  # for how long it gives that up
_PATIENCE_SECONDS = 5.0  # after queueing this long, an agent goes before an oncoming stream
_RETURN_SECONDS = 1.0  # after giving way, before an agent that had arrived goes back


def give_way(crowd: Crowd, is_pausing: Any) -> None:
    """Decides which agents wait, and sets their sidesteps."""
    if crowd.is_deciding and (len(crowd.neighbours.agent) or _has_traffic_state(crowd)):
        _Traffic(crowd, is_pausing).decide()


def record_progress(crowd: Crowd, desired: Any, steps: Any, errors: Any) -> None:
    """Updates "slowdown" and "to_exit". `errors` are how far off each agent's last step ended."""
    if steps is desired and not _has_traffic_state(crowd) and errors.max() < 1e-6:
        return
    state, lengths = crowd.state, abs(desired)
    progress = dot(steps, unit(desired)) - errors
    loss = (1 - progress / (lengths + 1e-12)).clip(0, 1) * (lengths > 0)
    slowdown = state["slowdown"] + (loss - state["slowdown"]) * min(crowd.dt / _SLOWDOWN_SECONDS, 1)
    state["slowdown"] = slowdown * (slowdown > 0.02)
    if len(indices := state["passage_length"].nonzero()[0]):
        backwards = crowd.positions[indices] - crowd.field("waypoint")[indices]
        backwards = unit(np.where(np.isnan(backwards), 0, backwards))
        state["to_exit"][indices] += np.where(
            lengths[indices], -progress[indices], dot(steps[indices], backwards)
        )


def _has_traffic_state(crowd: Crowd) -> bool:
    return bool(np.count_nonzero(crowd.state.view(np.int64)))


class _Traffic:
    def __init__(self, crowd: Crowd, is_pausing: Any) -> None:
        self.crowd, self.agents, self.dt = crowd, crowd.agents, crowd.decision_seconds
        self.state, self.neighbours, self.positions = crowd.state, crowd.neighbours, crowd.positions
        self.is_moving = ~(is_pausing | np.isnan(crowd.field("waypoint"))) & (crowd.max_steps > 0)
        to_waypoint = crowd.field("waypoint") - crowd.positions
        self.directions = unit(np.where(self.is_moving, to_waypoint, 0))

    def decide(self) -> None:
        state, pairs = self.state, self.neighbours
        agent, other = pairs.agent, pairs.other
        self._count_down()
        self.is_waiting = state["wait"] > 0
        self.gaps = pairs.distance - pairs.spacing * (1 + HEADWAY)  # by pair
        is_slowed = (state["slowdown"] > SLOWED) & ~self.is_waiting
        is_blocked = is_slowed[agent] & (self.gaps < self.crowd.margins[agent])
        is_blocked &= dot(state["intent"][agent], pairs.normal) < -0.05
        # Agents in a conflict find out whether they are at a passage, which sets their rank.
        is_involved = state["sidestep"] != 0
        is_involved[agent[is_blocked]] = is_involved[other[is_blocked]] = True
        is_scanning = is_involved & self.is_moving & (state["scan_in"] == 0)
        due, most = is_scanning.nonzero()[0], max(round(_SCAN_RATE * self.dt), 1)
        if len(due) > most:  # a large crowd takes turns
            is_scanning[np.roll(due, -self.agents.world.tick * most)[most:]] = False
        for index in is_scanning.nonzero()[0].tolist():
            self._scan_ahead(index)
        self.ranks = self._ranks()
        is_queueing = np.zeros(len(self.positions), bool)
        is_queueing[agent[is_blocked & (self.ranks[other] < self.ranks[agent])]] = True
        self._make_way(is_queueing)
        # An agent outside a passage keeps waiting while others come through the other way.
        is_outside = (state["passage_length"] > 0) & (state["to_exit"] >= state["passage_length"])
        must_check = is_scanning | (self.is_waiting & (state["wait"] <= self.dt))
        for index in (is_outside & must_check & self.is_moving).nonzero()[0].tolist():
            if self._has_oncoming(index):
                state["wait"][index] = _WAIT_SECONDS
        # An agent that stays stuck gives up its right of way for a while, and plans again.
        is_stuck = (state["slowdown"] > _STUCK) & ~is_queueing
        stuck = state["stuck"]
        stuck += np.where(is_stuck | (stuck < 0), self.dt, -np.minimum(stuck, self.dt))
        gives_up = stuck > _STUCK_SECONDS
        stuck[gives_up] = -_GIVE_UP_SECONDS
        for pair in (is_blocked & (self.ranks[other] == _RESTING)).nonzero()[0].tolist():
            self._try_to_arrive(
                agent[pair], other[pair], gives_up[agent[pair]], pairs.contact[pair] > 0
            )
        for row in self.crowd.rows[gives_up & ~np.isnan(self.crowd.field("waypoint"))].tolist():
            self.agents.request_path(row)

    def _count_down(self) -> None:
        state, dt = self.state, self.dt
        for index in ((state["return_in"] > 0) & (state["return_in"] <= dt)).nonzero()[0].tolist():
            self._go_back(index)
        for name in ("wait", "scan_in", "return_in"):
            state[name] = np.maximum(state[name] - dt, 0)
        state["leader"][state["wait"] == 0] = 0
        is_slowed = (state["wait"] > 0) | (state["slowdown"] > SLOWED)
        state["queued"] += np.where(
            state["passage_length"], dt * (state["wait"] > 0), -dt * ~is_slowed
        )
        np.maximum(state["queued"], 0, out=state["queued"])
        # An agent keeps its rank until it is clear of the queue at the far end of the passage.
        for name in ("passage_length", "queued", "to_exit"):
            state[name][state["to_exit"] < -4 * self.crowd.spacings] = 0

    def _path(self, index: int) -> Path:
        return [complex(self.positions[index]), *self.agents.path(self.crowd.rows[index])]

    def _scan_ahead(self, index: int) -> None:
        """Repairs the path of an agent that was pushed off it, and looks along it for a passage."""
        crowd, agents, state = self.crowd, self.agents, self.state
        row, path = crowd.rows[index], self._path(index)
        state["scan_in"][index], old_length = _SCAN_SECONDS, len(path)
        while path[2:] and agents.can_walk_straight(row, path[0], path[2]):
            del path[1]
        if len(path) < old_length:
            agents.set_path(row, path[1:])
        elif not agents.can_walk_straight(row, path[0], path[1]):
            agents.request_path(row)
            state["scan_in"][index] /= 4
            return
        radius = max(
            crowd.radii[index], min(crowd.spacings[index] / 2, 4 * crowd.radii[index] + 12), 1
        )
        largest = crowd.spacings[abs(self.positions - path[0]) < 40 * radius].max() / 2
        width = 2.25 * (radius + min(largest, 3 * radius))  # too narrow for two to pass
        found = next_passage(agents.obstacles, path, radius, width, ~crowd.field("ignores")[index])
        # Keep the old passage if the agent is only just leaving it.
        if found[0] or state["to_exit"][index] > radius:
            state["passage_length"][index], state["to_exit"][index] = found

    def _ranks(self) -> Any:
        crowd, state = self.crowd, self.state
        # Jumping the queue turns back everyone inside, so agents wait longer at a long passage.
        crossing_seconds = state["passage_length"] * crowd.dt / (crowd.max_steps + 1e-9)
        overdue = state["queued"] // (_PATIENCE_SECONDS + 10 * crossing_seconds)
        to_waypoint = abs(crowd.field("waypoint") - self.positions)
        to_target = np.fmin(to_waypoint + crowd.field("path_length"), _IN_THE_OPEN / 2)
        ranks = np.where(
            state["passage_length"], state["to_exit"] + _OVERDUE * overdue, _IN_THE_OPEN + to_target
        )
        ranks = np.where(state["stuck"] < 0, _GAVE_UP + state["stuck"], ranks)
        ranks += np.arange(len(ranks)) * 1e-6  # in a tie, the older agent goes first
        return np.where(self.is_moving & ~crowd.field("is_returning"), ranks, _RESTING)

    def _make_way(self, is_queueing: Any) -> None:
        """Each agent pushes aside those in its way, on behalf of itself or of its leader."""
        crowd, state, pairs, is_waiting = self.crowd, self.state, self.neighbours, self.is_waiting
        agent, other, everyone = pairs.agent, pairs.other, np.arange(len(self.positions))
        leaders = np.minimum(crowd.serials.searchsorted(state["leader"]), len(everyone) - 1)
        leader = np.where(is_waiting, leaders, everyone)[other]
        # In the open, it is quicker to slip round moving agents than to stop them.
        insists = np.where(
            state["passage_length"], state["slowdown"] > SLOWED, state["stuck"] > _INSIST_SECONDS
        )
        has_effect = (insists | is_waiting)[other] | (state["sidestep"][agent] != 0)
        has_effect |= (state["slowdown"][other] > _BLOCKED) & (self.ranks[agent] == _RESTING)
        pushes = (state["intent"] * (is_waiting | ~is_queueing))[other] * has_effect
        state["sidestep"] = 0
        closeness = (2.5 - 2 * self.gaps / crowd.margins[other]).clip(0, 1)
        strengths = np.minimum(2.5 * dot(pushes, pairs.normal), abs(pushes)) * closeness
        pushed = ((strengths > 0.05) & (self.ranks[leader] < self.ranks[agent])).nonzero()[0]
        if not len(pushed):
            return
        # Each agent obeys only the best-ranked leader that pushes it.
        pushed = pushed[np.lexsort((-strengths[pushed], self.ranks[leader[pushed]]))]
        pushed = pushed[np.unique(agent[pushed], return_index=True)[1]]
        sidesteps, moved = pairs.normal[pushed] / 2, agent[pushed]
        for first in set(leader[pushed].tolist()):
            is_led = leader[pushed] == first
            sidesteps[is_led] += self._sidestep_directions(first, moved[is_led])
        state["sidestep"][moved] = unit(sidesteps) * strengths[pushed]
        state["leader"][moved], state["wait"][moved] = crowd.serials[leader[pushed]], _WAIT_SECONDS
        state["return_in"][moved[crowd.field("status")[moved] == ARRIVED]] = _RETURN_SECONDS

    def _sidestep_directions(self, leader: int, indices: Any) -> Any:
        """Sideways off a leader's path, and also along it, which leads to where there is room."""
        path, spacing = self._path(leader), self.crowd.spacings[leader] or 1
        onwards = path[-1] - path[len(path) - 2]
        path.append(path[-1] + 2 * spacing * onwards / (abs(onwards) or 1))
        travelled, offsets, directions = nearest_on(path, self.positions[indices])
        points_ahead = np.array([point_along(path, d + spacing) for d in travelled.tolist()])
        # An agent already far to the side may be in a corner, and must move along to get out.
        sideways = np.maximum(1.2 - 0.7 * abs(offsets) / spacing, 0.5)
        forwards = unit(points_ahead - self.positions[indices] + offsets)
        return sideways * unit(offsets - 0.01j * directions) + forwards

    def _has_oncoming(self, index: int) -> bool:
        """Whether an agent with right of way is coming through the passage ahead of this one."""
        state, spacings, ranks = self.state, self.crowd.spacings, self.ranks
        reach = state["to_exit"][index] + spacings[index]
        is_unranked = (state["passage_length"] == 0) & (state["slowdown"] == 0) & (ranks[index] > 0)
        has_priority = (is_unranked | (ranks < ranks[index])) & ~self.is_waiting & (spacings > 0)
        others = (has_priority & (abs(self.positions - self.positions[index]) < reach)).nonzero()[0]
        travelled, offsets, directions = nearest_on(self._path(index), self.positions[others])
        is_inside = (travelled > 0) & (travelled < reach) & (abs(offsets) < spacings[index])
        return bool((is_inside & (dot(self.directions[others], directions) < -0.3)).any())

    def _try_to_arrive(self, index: int, blocker: int, gives_up: bool, is_solid: bool) -> None:
        """An agent counts as arrived if resting agents keep it from getting nearer its target."""
        crowd, row = self.crowd, self.crowd.rows[index]
        agent = self.agents.table[row]
        spacing = crowd.spacings[index]
        distance_left = self._distance_left(index)
        targets, target_serials = crowd.field("target"), crowd.field("target_serial")
        shares_target = (
            target_serials == target_serials[index]
            if target_serials[index] >= 0
            else abs(targets - targets[index]) < spacing / 2
        )
        shares_target &= (crowd.field("status") == ARRIVED) | crowd.field("is_returning")
        group_radius = spacing * (0.8 + 0.6 * np.count_nonzero(shares_target) ** 0.5)
        has_arrived = (
            shares_target[blocker] and agent["is_last_leg"] and distance_left < group_radius
        )
        if gives_up:  # it walks through a non-solid blocker, unless its goal is occupied
            gaps = abs(self.positions - targets[index])[~self.is_moving]
            is_packed = distance_left < spacing * 1.5 * np.count_nonzero(gaps < distance_left)
            is_shut_out = is_solid and (is_packed or agent["is_returning"])
            has_arrived = (
                shares_target[blocker] or is_shut_out or (is_packed and gaps.min() < spacing)
            )
        if has_arrived and not (agent["is_fleeing"] or np.isnan(agent["waypoint"])):
            self.agents.finish(row, ARRIVED)
            self.state["stuck"][index] = 0

    def _go_back(self, index: int) -> None:
        """Sends an agent back to its goal after giving way. It has the lowest rank on the way."""
        row = self.crowd.rows[index]
        agent = self.agents.table[row]
        has_arrived = agent["status"] == ARRIVED and not agent["is_fleeing"]
        if has_arrived and self._distance_left(index) > 1:
            agent["is_returning"] = True
            self.agents.request_path(row)

    def _distance_left(self, index: int) -> float:
        """How far an agent is from arriving, in a straight line."""
        row = self.crowd.rows[index]
        agent, stop_distance = self.agents.table[row], self.agents.store["distance"].cells[row]
        distance = abs(agent["target"] - self.positions[index])
        return float(distance - stop_distance - agent["target_radius"])
