"""Decides who has right of way, and moves the others aside. Points here are complex numbers.

Navigators are ranked, first by how near they are to the exit of a passage: a door or a corridor.
Elsewhere the shorter path goes first. One that is held up leads: those of lower rank in its way
step off its path, or back along it where there is no room. They pass that on to any in their own
way, and wait until the passage is clear.
"""

from typing import Any

import numpy as np

from engine.features.gameplay.navigation.agents import ARRIVED
from engine.features.gameplay.navigation.crowd import HEADWAY, Crowd
from engine.features.gameplay.navigation.passages import nearest_on, next_passage, point_along
from engine.features.gameplay.navigation.search import Path
from engine.features.gameplay.navigation.vectors import dot, unit

# A rank is a distance, and the lowest goes first. These put whole classes before or after others.
_OVERDUE, _IN_THE_OPEN, _GAVE_UP, _RESTING = -1e4, 1e7, 2e7, 3e7
HELD_UP, _BLOCKED, _STUCK = 0.4, 0.75, 0.85  # shares of its speed, lost
_DELAY_SECONDS = 0.1  # over which that loss is averaged
_SURVEY_SECONDS = 1.0  # between its looks for a passage
_WAIT_SECONDS = 0.35  # after giving way
_INSIST_SECONDS = 0.2  # with right of way but no progress, after which it urges others aside
_STUCK_SECONDS = 1.0  # the same, after which it gives up that right
_GIVE_UP_SECONDS = 2.0
_PATIENCE_SECONDS = 5.0  # at a door, after which it goes before any stream of others
_RETURN_SECONDS = 1.0  # after giving way, when one that had arrived goes back


def give_way(crowd: Crowd, is_pausing: Any) -> None:
    """Sets who waits, and each one's step aside."""
    if crowd.is_deciding and (len(crowd.near.own) or _is_unsettled(crowd)):
        _Traffic(crowd, is_pausing).decide()


def note_progress(crowd: Crowd, wishes: Any, steps: Any, misses: Any) -> None:
    """`misses` are how far physics kept each from its last step."""
    if steps is wishes and not _is_unsettled(crowd) and misses.max() < 1e-6:
        return
    state, lengths = crowd.state, abs(wishes)
    progress = dot(steps, unit(wishes)) - misses
    loss = (1 - progress / (lengths + 1e-12)).clip(0, 1) * (lengths > 0)
    delay = state["delay"] + (loss - state["delay"]) * min(crowd.dt / _DELAY_SECONDS, 1)
    state["delay"] = delay * (delay > 0.02)
    if len(at := state["passage"].nonzero()[0]):
        backwards = crowd.here[at] - crowd.field("next")[at]
        backwards = unit(np.where(np.isnan(backwards), 0, backwards))
        state["to_exit"][at] += np.where(lengths[at], -progress[at], dot(steps[at], backwards))


def _is_unsettled(crowd: Crowd) -> bool:
    return bool(np.count_nonzero(crowd.state.view(np.int64)))


class _Traffic:
    def __init__(self, crowd: Crowd, is_pausing: Any) -> None:
        self.crowd, self.agents, self.dt = crowd, crowd.agents, crowd.decision_seconds
        self.state, self.near, self.here = crowd.state, crowd.near, crowd.here
        self.is_going = ~(is_pausing | np.isnan(crowd.field("next"))) & (crowd.strides > 0)
        self.ways = unit(np.where(self.is_going, crowd.field("next") - crowd.here, 0))

    def decide(self) -> None:
        state, near = self.state, self.near
        own, other = near.own, near.other
        self._count_down()
        self.is_waiting = state["wait"] > 0
        self.gaps = near.distance - near.spacing * (1 + HEADWAY)
        is_held_up = (state["delay"] > HELD_UP) & ~self.is_waiting
        is_blocked = is_held_up[own] & (self.gaps < self.crowd.margins[own])
        is_blocked &= dot(state["intent"][own], near.normal) < -0.05
        is_involved = state["aside"] != 0
        is_involved[own[is_blocked]] = is_involved[other[is_blocked]] = True
        surveyed = is_involved & self.is_going & (state["survey_in"] == 0)
        for at in surveyed.nonzero()[0].tolist():
            self._survey(at)
        self.ranks = self._ranks()
        is_queueing = np.zeros(len(self.here), bool)
        is_queueing[own[is_blocked & (self.ranks[other] < self.ranks[own])]] = True
        self._make_way(is_queueing)
        is_outside = (state["passage"] > 0) & (state["to_exit"] >= state["passage"])
        is_due = surveyed | (self.is_waiting & (state["wait"] <= self.dt))
        for at in (is_outside & is_due & self.is_going).nonzero()[0].tolist():
            if self._has_oncoming(at):
                state["wait"][at] = _WAIT_SECONDS
        is_stuck = (state["delay"] > _STUCK) & ~is_queueing
        stuck = state["stuck"]
        stuck += np.where(is_stuck | (stuck < 0), self.dt, -np.minimum(stuck, self.dt))
        gives_up = stuck > _STUCK_SECONDS
        stuck[gives_up] = -_GIVE_UP_SECONDS
        for pair in (is_blocked & (self.ranks[other] == _RESTING)).nonzero()[0].tolist():
            self._settle(own[pair], other[pair], gives_up[own[pair]], near.contact[pair] > 0)
        for row in self.crowd.rows[gives_up & ~np.isnan(self.crowd.field("next"))].tolist():
            self.agents.ask(row)

    def _count_down(self) -> None:
        state, dt = self.state, self.dt
        for at in ((state["return_in"] > 0) & (state["return_in"] <= dt)).nonzero()[0].tolist():
            self._go_back(at)
        for name in ("wait", "survey_in", "return_in"):
            state[name] = np.maximum(state[name] - dt, 0)
        state["leader"][state["wait"] == 0] = 0
        is_held_up = (state["wait"] > 0) | (state["delay"] > HELD_UP)
        state["queued"] += np.where(state["passage"], dt * (state["wait"] > 0), -dt * ~is_held_up)
        np.maximum(state["queued"], 0, out=state["queued"])
        # It keeps its rank until it is clear of those that wait at the other end.
        for name in ("passage", "queued", "to_exit"):
            state[name][state["to_exit"] < -4 * self.crowd.spacings] = 0

    def _path(self, at: int) -> Path:
        return [complex(self.here[at]), *self.agents.path(self.crowd.rows[at])]

    def _survey(self, at: int) -> None:
        """Mends a path that it has been pushed off, and looks along that for a passage."""
        crowd, agents, state = self.crowd, self.agents, self.state
        row, path = crowd.rows[at], self._path(at)
        state["survey_in"][at], points = _SURVEY_SECONDS, len(path)
        while path[2:] and agents.sees(row, path[0], path[2]):
            del path[1]
        if len(path) < points:
            agents.follow(row, path[1:])
        elif not agents.sees(row, path[0], path[1]):
            agents.ask(row)
            state["survey_in"][at] /= 4
            return
        radius = max(crowd.radii[at], min(crowd.spacings[at] / 2, 4 * crowd.radii[at] + 12), 1)
        largest = crowd.spacings[abs(self.here - path[0]) < 40 * radius].max() / 2
        width = 2.25 * (radius + min(largest, 3 * radius))  # too little for the two to pass
        found = next_passage(agents.chart, path, radius, width, ~crowd.field("ignores")[at])
        if found[0] or state["to_exit"][at] > radius:  # or else it is just leaving the last
            state["passage"][at], state["to_exit"][at] = found

    def _ranks(self) -> Any:
        crowd, state = self.crowd, self.state
        # Going before a stream turns back those inside, so a long passage gets more patience.
        crossing = state["passage"] * crowd.dt / (crowd.strides + 1e-9)
        overdue = state["queued"] // (_PATIENCE_SECONDS + 10 * crossing)
        to_aim = np.fmin(
            abs(crowd.field("next") - self.here) + crowd.field("rest"), _IN_THE_OPEN / 2
        )
        ranks = np.where(
            state["passage"], state["to_exit"] + _OVERDUE * overdue, _IN_THE_OPEN + to_aim
        )
        ranks = np.where(state["stuck"] < 0, _GAVE_UP + state["stuck"], ranks)
        ranks += np.arange(len(ranks)) * 1e-6  # of two equals, the older goes first
        return np.where(self.is_going & ~crowd.field("is_returning"), ranks, _RESTING)

    def _make_way(self, is_queueing: Any) -> None:
        """Each urges those in its way aside, for its own sake or for its leader's."""
        crowd, state, near, is_waiting = self.crowd, self.state, self.near, self.is_waiting
        own, other, everyone = near.own, near.other, np.arange(len(self.here))
        leaders = np.minimum(crowd.serials.searchsorted(state["leader"]), len(everyone) - 1)
        leader = np.where(is_waiting, leaders, everyone)[other]
        # In the open it is quicker to slip round those that are on the move than to stop them.
        insists = np.where(
            state["passage"], state["delay"] > HELD_UP, state["stuck"] > _INSIST_SECONDS
        )
        is_heeded = (insists | is_waiting)[other] | (state["aside"][own] != 0)
        is_heeded |= (state["delay"][other] > _BLOCKED) & (self.ranks[own] == _RESTING)
        urges = (state["intent"] * (is_waiting | ~is_queueing))[other] * is_heeded
        state["aside"] = 0
        closeness = (2.5 - 2 * self.gaps / crowd.margins[other]).clip(0, 1)
        strengths = np.minimum(2.5 * dot(urges, near.normal), abs(urges)) * closeness
        pairs = ((strengths > 0.05) & (self.ranks[leader] < self.ranks[own])).nonzero()[0]
        if not len(pairs):
            return
        # Each heeds only the leader of the best rank.
        pairs = pairs[np.lexsort((-strengths[pairs], self.ranks[leader[pairs]]))]
        pairs = pairs[np.unique(own[pairs], return_index=True)[1]]
        asides, moved = near.normal[pairs] / 2, own[pairs]
        for first in set(leader[pairs].tolist()):
            is_led = leader[pairs] == first
            asides[is_led] += self._off_the_path(first, moved[is_led])
        state["aside"][moved] = unit(asides) * strengths[pairs]
        state["leader"][moved], state["wait"][moved] = crowd.serials[leader[pairs]], _WAIT_SECONDS
        state["return_in"][moved[crowd.field("status")[moved] == ARRIVED]] = _RETURN_SECONDS

    def _off_the_path(self, leader: int, at: Any) -> Any:
        """To the side of a leader's path, and on along it, which leads to where there is room."""
        path, spacing = self._path(leader), self.crowd.spacings[leader] or 1
        onwards = path[-1] - path[len(path) - 2]
        path.append(path[-1] + 2 * spacing * onwards / (abs(onwards) or 1))
        gone, offsets, directions = nearest_on(path, self.here[at])
        aheads = np.array([point_along(path, far + spacing) for far in gone.tolist()])
        # One that is far to the side already may be in a corner, and must go on to get out.
        sideways = np.maximum(1.2 - 0.7 * abs(offsets) / spacing, 0.5)
        return sideways * unit(offsets - 0.01j * directions) + unit(
            aheads - self.here[at] + offsets
        )

    def _has_oncoming(self, at: int) -> bool:
        """Whether one with right of way is coming through the passage that it is about to enter."""
        state, spacings, ranks = self.state, self.crowd.spacings, self.ranks
        reach = state["to_exit"][at] + spacings[at]
        is_unranked = (state["passage"] == 0) & (state["delay"] == 0) & (ranks[at] > 0)
        counts = (is_unranked | (ranks < ranks[at])) & ~self.is_waiting & (spacings > 0)
        others = (counts & (abs(self.here - self.here[at]) < reach)).nonzero()[0]
        gone, offsets, directions = nearest_on(self._path(at), self.here[others])
        is_inside = (gone > 0) & (gone < reach) & (abs(offsets) < spacings[at])
        return bool((is_inside & (dot(self.ways[others], directions) < -0.3)).any())

    def _settle(self, at: int, blocker: int, gives_up: bool, is_solid: bool) -> None:
        """One that is as near to its aim as those at rest allow has arrived."""
        crowd, row = self.crowd, self.crowd.rows[at]
        agent, spacing, left = self.agents.table[row], crowd.spacings[at], self._left(at)
        aims, preys = crowd.field("aim"), crowd.field("prey")
        is_alike = preys == preys[at] if preys[at] >= 0 else abs(aims - aims[at]) < spacing / 2
        is_alike &= (crowd.field("status") == ARRIVED) | crowd.field("is_returning")
        gathering = spacing * (0.8 + 0.6 * np.count_nonzero(is_alike) ** 0.5)  # its radius
        is_there = is_alike[blocker] and agent["is_last"] and left < gathering
        if gives_up:  # it passes through one that is not solid, unless its goal is taken
            gaps = abs(self.here - aims[at])[~self.is_going]
            is_packed = left < spacing * 1.5 * np.count_nonzero(gaps < left)
            is_shut_out = is_solid and (is_packed or agent["is_returning"])
            is_there = is_alike[blocker] or is_shut_out or (is_packed and gaps.min() < spacing)
        if is_there and not (agent["is_fleeing"] or np.isnan(agent["next"])):
            self.agents.end(row, ARRIVED)
            self.state["stuck"][at] = 0

    def _go_back(self, at: int) -> None:
        """One that had arrived returns when it has made way, and holds up nobody to do so."""
        row = self.crowd.rows[at]
        agent = self.agents.table[row]
        if agent["status"] == ARRIVED and not agent["is_fleeing"] and self._left(at) > 1:
            agent["is_returning"] = True
            self.agents.ask(row)

    def _left(self, at: int) -> float:
        """How far it is from arriving, in a straight line."""
        row = self.crowd.rows[at]
        agent, short = self.agents.table[row], self.agents.store["distance"].cells[row]
        return float(abs(agent["aim"] - self.here[at]) - short - agent["girth"])
