"""How a crowd's members block each other, as half-planes. Points are complex numbers.

Of two neighbours, the one *behind* is the one that is closing the gap faster. A *heap* is members
that overlap deeply, as when spawned at one point. They do not block each other.
"""

from typing import Any

import numpy as np

from engine.features.physics.contacts import CONTACT_MARGIN
from engine.features.physics.crowd_members import Members
from engine.geometry.half_planes import HalfPlanes
from engine.geometry.sweep import TOUCH_DEPTH
from engine.geometry.vectors import dot, vectors

_DEEP_OVERLAP = 0.5  # of the inner radius; beyond this, an overlap is more than a squeeze
_SQUEEZE = 0.4  # of the inner radius; how far a member may press into one that will back off
_OVERLAP = 0.02  # px; a shallower overlap is left alone
_BACK_OFF = 0.5  # the share of an overlap that is undone in a tick
_MOST_NEIGHBOURS = 100  # tried by each member, so that a heap at one point takes linear time
_UNLIMITED = 1e9


class Neighbours:
    """Parallel arrays of the pairs of members, `a` and `b`, that may touch in this tick."""

    def __init__(self, members: Members) -> None:
        self._members, self._desired, self._radii = members, members.desired, members.radii
        colliders, shapes = members.colliders, members.shapes
        a, b = members.boxes.pairs(_MOST_NEIGHBOURS)
        gap, normal = shapes.separation(a, shapes, b)
        is_near = gap < members.reach[a] + members.reach[b]
        if colliders.has_filters:
            is_near &= colliders.collide(members.indices[a], members.indices[b])
        near = is_near.nonzero()[0]
        self.a, self.b, self.gap = a[near], b[near], gap[near]
        self.normal = normal[near]  # from `b` towards `a`
        self._room, self._overlapping = np.maximum(self.gap, 0), (self.gap < -_OVERLAP).nonzero()[0]
        self.closing_a = -dot(self._desired[self.a], self.normal)
        self.closing_b = dot(self._desired[self.b], self.normal)
        self._lag = self.closing_a - self.closing_b  # positive where `a` is behind

    def _go_same_way(self, pairs: Any) -> Any:
        return dot(self._desired[self.a[pairs]], self._desired[self.b[pairs]]) > 0

    def in_heaps(self) -> Any:
        """The members that overlap another deeply. One may be listed many times."""
        pairs = self._overlapping
        a, b = self.a[pairs], self.b[pairs]
        is_deep = self.gap[pairs] < -_DEEP_OVERLAP * np.minimum(self._radii[a], self._radii[b])
        return np.append(a[is_deep], b[is_deep])

    def back_off(self) -> tuple[Any, Any]:
        """A mask of the members that overlap one in front, and the steps that would free them.

        Behind one that goes the same way, a member stops just short of getting free. So it waits
        there, and does not jitter between walking on and backing off.
        """
        count, pairs = len(self._desired), self._overlapping
        if not len(pairs):
            return np.zeros(count, bool), self._desired
        depth = np.maximum(-self.gap[pairs] - 2 * _OVERLAP * self._go_same_way(pairs), 0)
        push, lag = self.normal[pairs] * depth * _BACK_OFF, self._lag[pairs]
        behind = np.append(self.a[pairs[lag >= 0]], self.b[pairs[lag <= 0]])
        push = np.append(push[lag >= 0], -push[lag <= 0])
        steps = vectors(
            np.bincount(behind, push.real, count), np.bincount(behind, push.imag, count)
        )
        return np.bincount(behind, minlength=count) > 0, steps

    def planes(self, is_backing: Any, is_at_wall: Any) -> tuple[HalfPlanes, HalfPlanes, Any]:
        """The planes of `a` and of `b`, and a mask of the members at a wall that others press on.

        A member that is backing off, or is at a wall, may squeeze into one behind, which then backs
        off in turn. Otherwise an overlap could not spread out, and arches would block every door.
        """
        a, b, gap, lag = self.a, self.b, self.gap, self._lag
        room = self._room
        share_a = np.minimum(np.maximum((room + lag) / 2, 0), room)
        share_b, is_pressed = room - share_a, np.zeros(len(is_backing), bool)
        if (may_squeeze := is_backing | is_at_wall).any():
            pairs = (may_squeeze[a] | may_squeeze[b]).nonzero()[0]
            radii, gap = np.minimum(self._radii[a[pairs]], self._radii[b[pairs]]), gap[pairs]
            squeeze = np.maximum(_SQUEEZE * radii + np.minimum(gap, 0), 0)
            same_way, in_heap = self._go_same_way(pairs), gap < -_DEEP_OVERLAP * radii
            for member, share, lead in (
                (a[pairs], share_a, -lag[pairs]),
                (b[pairs], share_b, lag[pairs]),
            ):
                leads = is_at_wall[member] & same_way & (lead >= 0)
                is_pressed[member[leads & (lead > gap)]] = True
                leads |= is_backing[member] & (lead >= 0)
                share[pairs] += squeeze * leads + _UNLIMITED * in_heap
        return HalfPlanes(a, self.normal, share_a), HalfPlanes(b, -self.normal, share_b), is_pressed

    def _are_on_course(self) -> Any:
        """A mask of the pairs whose desired steps would collide, counting the moves of both."""
        return self.closing_a + self.closing_b > self._room + TOUCH_DEPTH

    def blocked(self) -> Any:
        """A mask of the members that are on course to hit a neighbour."""
        pairs, is_blocked = self._are_on_course().nonzero()[0], np.zeros(len(self._radii), bool)
        is_blocked[self.a[pairs]] = is_blocked[self.b[pairs]] = True
        return is_blocked

    def hits_to_report(self, steps: Any) -> tuple[Any, ...]:
        """Hits that a rule may want: `b`'s proxies, `a`, normals, gaps and closing distances."""
        colliders, indices = self._members.colliders, self._members.indices
        if not (has_rules := colliders.rule_bits[indices] != 0).any():
            return ([],)
        pairs = (has_rules[self.a] | has_rules[self.b]).nonzero()[0]
        pairs = pairs[colliders.may_report(indices[self.a[pairs]], indices[self.b[pairs]])]
        pairs = self._hits_among(pairs, steps)
        proxies = list(map(colliders.proxy_at, indices[self.b[pairs]].tolist()))
        closing = self.closing_a[pairs] + self.closing_b[pairs]
        return proxies, self.a[pairs], self.normal[pairs], self.gap[pairs], closing

    def _hits_among(self, pairs: Any, steps: Any) -> Any:
        """The pairs in which one member has reached the other, and is pressing on it."""
        normal, gap = self.normal[pairs], self.gap[pairs]
        by_a, by_b = -dot(steps[self.a[pairs]], normal), dot(steps[self.b[pairs]], normal)
        closing = np.maximum(self.closing_a[pairs] + by_b, self.closing_b[pairs] + by_a)
        # A member cannot count on the other's moving away, so may end a step short of touching it.
        closed = np.where(self._are_on_course()[pairs], by_a.clip(0) + by_b.clip(0), by_a + by_b)
        return pairs[(closing > self._room[pairs] + TOUCH_DEPTH) & (closed > gap - CONTACT_MARGIN)]
