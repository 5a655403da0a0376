"""Sweeps things through a tick, taking their hits in order of time."""

import heapq
import itertools
import math
from collections.abc import Callable, Iterable
from typing import NamedTuple

from engine.errors import Invalid
from engine.features.physics.tracks import (
    BODY_SLOP,
    Hit,
    Track,
    cast,
    earliest,
    gap,
    impacts,
)
from engine.geometry.sweep import GRAZE, Answer

_MOST_HITS = 2_000  # for one mover in one tick; then it rests until the next
_MOST_ESCAPES = 8
MOST_SWEEPS = 300_000  # in one tick
_SAME_INSTANT = 1e-12  # seconds

Report = Callable[[Track, Hit, bool], None]
Vector = tuple[float, float]


class Limit(NamedTuple):
    nx: float
    ny: float
    least: float  # the least speed allowed along the normal
    other: Track

    def passive(self) -> "Limit":
        """As if what is touched could give way but not push."""
        return self._replace(least=min(self.least, 0))


class Sweep:
    """One mover's state. `vx` and `vy` are its own speed, and its track is how it really goes."""

    def __init__(self, track: Track, vx: float, vy: float, fastest: float) -> None:
        self.track = track
        self.vx, self.vy = vx, vy
        self.carried = track.legs[0][3] - vx, track.legs[0][4] - vy  # by its parent or its ground
        self.fastest = fastest  # beyond this speed it might leave the area that was searched
        self.obstacles: dict[Track, None] = {}
        self.limits: list[Limit] = []  # from what it touches at this instant
        self.passed: list[Track] = []  # obstacles that it has given up on
        self.hits = 0
        self.stamp = 0
        self.moved = False

    def react(self, time: float, new: list[Limit]) -> Vector:
        """Changes its own speed, and gives the course that it would like."""
        own = [limit.passive() for limit in self.limits]
        match self.track.proxy.response:
            case "bounce":
                self._reflect(*_mean_normal(new))
                for _ in range(32):  # an acute corner mirrors it several times at one instant
                    if not any(self._reflect(limit.nx, limit.ny) for limit in own):
                        break
            case "slide":
                self.vx, self.vy = nearest_allowed(self.vx, self.vy, own) or (0.0, 0.0)
            case _ if any(self.vx * nx + self.vy * ny < least for nx, ny, least, _ in own):
                self.vx = self.vy = 0.0
        return self.vx + self.carried[0], self.vy + self.carried[1]

    def respond(self, time: float, limits: list[Limit]) -> None:
        if time - self.track.legs[-1][0] > _SAME_INSTANT:
            self.limits = []
        self.limits += limits
        wish = self.react(time, limits)
        course = nearest_allowed(*wish, self.limits)
        if course is None and any(limit.least > 0 for limit in self.limits):
            # Between a solid and something loose, it is the loose thing that it overlaps.
            for loose in [limit.other for limit in self.limits if not limit.other.pushes]:
                self.give_up_on(loose)
            course = nearest_allowed(*wish, self.limits)
        if course is None or math.hypot(*course) > self.fastest:
            # Crushed. It stays on its side of the walls, and what crushes it passes over it.
            for crusher in [limit.other for limit in self.limits if limit.least > 0]:
                self.give_up_on(crusher)
            course = nearest_allowed(*wish, self.limits)
        self.hits += 1
        course = course if course and self.hits < _MOST_HITS else (0.0, 0.0)
        self.track.legs.append((time, *self.track.at(time)[:2], *course))
        self.moved = True

    def give_up_on(self, other: Track) -> None:
        self.obstacles.pop(other, None)
        self.passed.append(other)
        self.limits = [limit for limit in self.limits if limit.other is not other]

    def heeds(self, is_oneway: bool) -> bool:
        return True

    def is_lifted_by(self, other: Track, overlap: Answer) -> bool:
        """Whether it must move out of something that it overlaps."""
        if other.up is None:
            return other.pushes
        is_in_front = other.blocks_towards(*overlap[1:])
        slop = BODY_SLOP if other.proxy.is_body else GRAZE * 100
        return (
            is_in_front
            and other.earlier is not None
            and gap(self.track, other.earlier, 0)[0] > -slop
        )

    def finish(self, end: float, report: Report) -> None:
        """After every mover has had its hits."""

    def _reflect(self, nx: float, ny: float) -> bool:
        into = self.vx * nx + self.vy * ny
        if into >= -GRAZE:
            return False
        self.vx, self.vy = self.vx - 2 * into * nx, self.vy - 2 * into * ny
        return True


def _mean_normal(limits: list[Limit]) -> Vector:
    """Surfaces that are hit at once and face much the same way count as one."""
    x, y = sum(limit.nx for limit in limits), sum(limit.ny for limit in limits)
    return x / math.hypot(x, y), y / math.hypot(x, y)


def nearest_allowed(vx: float, vy: float, limits: list[Limit]) -> Vector | None:
    def is_allowed(x: float, y: float) -> bool:
        return all(x * nx + y * ny >= least - 1e-9 for nx, ny, least, _ in limits)

    if is_allowed(vx, vy):
        return vx, vy
    options = []
    for nx, ny, least, _ in limits:
        lack = least - (vx * nx + vy * ny)
        options.append((vx + lack * nx, vy + lack * ny))
    for (ax, ay, a, _), (bx, by, b, _) in itertools.combinations(limits[-8:], 2):
        if abs(cross := ax * by - ay * bx) > 1e-9:
            options.append(((a * by - b * ay) / cross, (b * ax - a * bx) / cross))
    allowed = [option for option in options if is_allowed(*option)]
    return min(allowed, key=lambda option: math.dist(option, (vx, vy)), default=None)


def escape(sweep: Sweep, search: Callable[[Sweep, float], Iterable[Track]], report: Report) -> None:
    """Moves a mover out of solids that it starts inside, but never through another."""
    track = sweep.track
    for _ in range(_MOST_ESCAPES):
        gaps = [(gap(track, other, 0), other) for other in sweep.obstacles]
        inside = [(g, other) for g, other in gaps if g[0] < -GRAZE and sweep.is_lifted_by(other, g)]
        if not inside:
            return
        (depth, nx, ny), deepest = min(inside, key=lambda entry: entry[0])
        report(track, Hit(0, nx, ny, 0, deepest), False)
        sweep.obstacles.update(dict.fromkeys(search(sweep, -depth)))
        clear = [other for other in sweep.obstacles if gap(track, other, 0)[0] >= -GRAZE]
        _, x, y, vx, vy = track.legs[0]
        hits = cast(track, x, y, -depth * nx, -depth * ny, clear, 0)
        room = -depth * (hits[0].time if hits else 1)
        track.legs[0] = (0, x + nx * room, y + ny * room, vx, vy)
        sweep.moved = True
        if hits:
            return


def solve(sweeps: dict[Track, Sweep], end: float, report: Report) -> None:
    queue: list[tuple[float, int, int, Sweep, list[Hit]]] = []
    sweeps_left = MOST_SWEEPS

    def look_ahead(sweep: Sweep, now: float) -> None:
        nonlocal sweeps_left
        sweep.stamp += 1
        track = sweep.track
        if (sweeps_left := sweeps_left - len(sweep.obstacles)) < 0:
            cause = f"A tick can try at most {MOST_SWEEPS:,} pairs for an impact."
            raise track.proxy.record.failure(
                Invalid(f"{cause} Too much is too fast, or in a heap.")
            )
        hits = [hit for other in sweep.obstacles for hit in impacts(track, other, now, end)]
        if hits and sweep.hits < _MOST_HITS:
            hits = earliest(hits)
            heapq.heappush(
                queue, (hits[0].time, track.proxy.record.serial, sweep.stamp, sweep, hits)
            )

    for sweep in sweeps.values():
        look_ahead(sweep, 0)
    while queue:
        time, _, stamp, sweep, hits = heapq.heappop(queue)
        if stamp == sweep.stamp:
            turned = _collide(sweep, hits, sweeps, report)
            affected = [sweeps.get(other) for mover in turned for other in mover.obstacles]
            for mover in dict.fromkeys(filter(None, [*turned, *affected])):
                look_ahead(mover, time)


def _collide(
    sweep: Sweep, hits: list[Hit], sweeps: dict[Track, Sweep], report: Report
) -> list[Sweep]:
    """Responds to the hardest hit and those like it; any others come again if they still apply."""
    track, time = sweep.track, hits[0].time
    _, _, vx, vy = track.at(time)
    limits, answers = [], []
    for hit in hits:
        _, nx, ny, _, other = hit
        bounces = False
        if nx * hits[0].nx + ny * hits[0].ny > 0.1:
            _, _, other_vx, other_vy = other.at(time)
            limit = Limit(nx, ny, other_vx * nx + other_vy * ny, other)
            limits.append(limit if other.pushes else limit.passive())
            bounces = track.proxy.response == "bounce" and sweep.vx * nx + sweep.vy * ny < -GRAZE
            if rival := sweeps.get(other):
                answers.append((rival, Limit(-nx, -ny, -(vx * nx + vy * ny), track).passive()))
                bounces |= (
                    other.proxy.response == "bounce" and rival.vx * nx + rival.vy * ny > GRAZE
                )
        report(track, hit, bounces)
    sweep.respond(time, limits)
    for rival, limit in answers:
        if rival.track not in sweep.passed:
            rival.respond(time, [limit])
    turned = [sweep, *(rival for rival, _ in answers)]
    for one, another in itertools.permutations(turned, 2):
        if another.track in one.passed:
            another.obstacles.pop(one.track, None)
    return turned
