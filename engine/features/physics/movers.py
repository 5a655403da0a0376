"""Sweeps things through a tick, taking their hits in order of time."""

import heapq
import itertools
import math
from collections.abc import Callable, Iterable, Mapping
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
_MOST_LIMITS = 32  # at one instant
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
        self.limited_at = 0.0  # that instant
        self.passed: list[Track] = []  # obstacles that it has given up on
        self.children: list[Track] = []  # of the colliders below it, which go where it goes
        self.riders: list[Sweep] = []  # the movers below it, and the characters that stand on it
        self.hits = 0
        self.stamp = 0
        self.moved = False

    def react(self, time: float, new: list[Limit]) -> Vector:
        """Changes its own speed, and gives the course that it would like."""
        own = [limit.passive() for limit in self.limits]
        match self.track.proxy.response:
            case "bounce":
                if new:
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
        if time - self.limited_at > _SAME_INSTANT:
            self.limits, self.limited_at = [], time
        self.limits += limits
        wish = self.react(time, limits)
        if len(self.limits) > _MOST_LIMITS:  # two that are hooked together would never agree
            wish = 0.0, 0.0
        course = nearest_allowed(*wish, self.limits)
        if self._is_crushed(course) and (turning := self._loose_turning(time)):
            # There is no room to turn. What it touches is found again, without the turn's speed.
            for track in turning:
                track.stop_turning(time)
            self.limits, course = [], self.track.at(time)[2:]
        if course is None and any(limit.least > 0 for limit in self.limits):
            # Between a solid and something loose, it is the loose thing that it overlaps.
            for loose in [limit.other for limit in self.limits if not limit.other.pushes]:
                self.give_up_on(loose)
            course = nearest_allowed(*wish, self.limits)
        if self._is_crushed(course):
            # Crushed. It stays on its side of the walls, and what crushes it passes over it.
            for crusher in [limit.other for limit in self.limits if limit.least > 0]:
                self.give_up_on(crusher)
            course = nearest_allowed(*wish, self.limits)
        self.hits += 1
        if course is None or self.hits >= _MOST_HITS:
            course = 0.0, 0.0
            self.track.stop_turning(time)
        self.redirect(time, *self.track.at(time)[:2], *course)

    def _loose_turning(self, time: float) -> list[Track]:
        """Of itself and the movers and bodies that it touches."""
        loose = [self.track, *(limit.other for limit in self.limits if not limit.other.pushes)]
        return [track for track in loose if track.arc_at(time)]

    def _is_crushed(self, course: Vector | None) -> bool:
        return course is None or math.hypot(*course) > self.fastest

    def redirect(self, time: float, *course: float) -> None:
        """Gives it a new position and velocity, and passes the change on to what it carries."""
        x, y, vx, vy = course
        before = self.track.at(time) if self.children or self.riders else None
        self.track.legs.append((time, x, y, vx, vy))
        self.moved = True
        if before:
            dx, dy, dvx, dvy = (new - old for new, old in zip(course, before, strict=True))
            for child in self.children:
                x, y, vx, vy = child.at(time)
                child.legs.append((time, x + dx, y + dy, vx + dvx, vy + dvy))
            for rider in self.riders:
                rider.carry(time, dx, dy, dvx, dvy)

    def carry(self, time: float, dx: float, dy: float, dvx: float, dvy: float) -> None:
        """What carries it has changed its position and velocity by so much."""
        if dx or dy:
            self.shift(time, dx, dy, self.obstacles)
        if dvx or dvy:
            self.carried = self.carried[0] + dvx, self.carried[1] + dvy
            self.respond(time, [])

    def shift(self, time: float, dx: float, dy: float, obstacles: Iterable[Track]) -> list[Hit]:
        """Moves it at once, as far as the obstacles allow. Gives what stopped it."""
        x, y, vx, vy = self.track.at(time)
        hits = cast(self.track, x, y, dx, dy, obstacles, time)
        share = hits[0].time if hits else 1
        self.redirect(time, x + dx * share, y + dy * share, vx, vy)
        return hits

    def with_riders(self) -> list["Sweep"]:
        """Itself, and then all that it carries, at any depth."""
        return [self, *(each for rider in self.riders for each in rider.with_riders())]

    def give_up_on(self, other: Track) -> None:
        self.obstacles.pop(other, None)
        self.passed.append(other)
        self.limits = [limit for limit in self.limits if limit.other is not other]

    def gives_way_to(self, rival: "Sweep", time: float) -> bool:
        """A mover that turns into another pushes itself away."""
        return self.track.arc_at(time) is not None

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

    def commit(self) -> None:
        """Until this, it has changed nothing in the world."""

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


def solve(sweeps: Mapping[Track, Sweep], end: float, report: Report | None = None) -> None:
    queue: list[tuple[float, int, int, Sweep, list[Hit]]] = []
    sweeps_left = MOST_SWEEPS
    near_child = _near_children(sweeps)

    def look_ahead(sweep: Sweep, now: float) -> None:
        nonlocal sweeps_left
        sweep.stamp += 1
        track = sweep.track
        if (sweeps_left := sweeps_left - len(sweep.obstacles)) < 0:
            cause = f"A tick can try at most {MOST_SWEEPS:,} pairs for an impact."
            raise track.proxy.record.failure(
                Invalid(f"{cause} Too much is too fast, or in a heap.")
            )
        hits = impacts(track, sweep.obstacles, now, end)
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
            turned = [rider for mover in turned for rider in mover.with_riders()]
            affected = [sweeps.get(other) for mover in turned for other in mover.obstacles]
            affected += [m for mover in turned for c in mover.children for m in near_child[c]]
            for mover in dict.fromkeys(filter(None, [*turned, *affected])):
                look_ahead(mover, time)


def _near_children(sweeps: Mapping[Track, Sweep]) -> dict[Track, list[Sweep]]:
    """For each collider that a mover carries, the movers that may hit it."""
    near: dict[Track, list[Sweep]] = {c: [] for sweep in sweeps.values() for c in sweep.children}
    for sweep in sweeps.values() if near else ():
        for child in filter(near.__contains__, sweep.obstacles):
            near[child].append(sweep)
    return near


def _collide(
    sweep: Sweep, hits: list[Hit], sweeps: Mapping[Track, Sweep], report: Report | None
) -> list[Sweep]:
    """Responds to the hardest hit and those like it; any others come again if they still apply."""
    track, time = sweep.track, hits[0].time
    _, _, vx, vy = track.at(time)
    limits, answers = [], []
    for hit in hits:
        _, nx, ny, _, other, swing, depth = hit
        bounces = False
        if nx * hits[0].nx + ny * hits[0].ny > 0.1:
            _, _, other_vx, other_vy = other.at(time)
            rival = sweeps.get(other)
            # Rivals do not push each other, but where one turns into another, one must give way.
            gives_way = not rival or sweep.gives_way_to(rival, time)
            most = math.inf if not rival else max(swing, 0) if gives_way else 0
            limits.append(Limit(nx, ny, min(other_vx * nx + other_vy * ny + swing, most), other))
            bounces = track.proxy.response == "bounce" and sweep.vx * nx + sweep.vy * ny < -GRAZE
            if depth and depth == max(each.depth for each in hits):
                if gives_way:
                    sweep.shift(time, nx * depth, ny * depth, sweep.obstacles)
                elif rival:
                    rival.shift(time, -nx * depth, -ny * depth, rival.obstacles)
            if rival:
                most = max(swing, 0) if rival.gives_way_to(sweep, time) else 0
                least = min(swing - (vx * nx + vy * ny), most)
                answers.append((rival, Limit(-nx, -ny, least, track)))
                bounces |= (
                    other.proxy.response == "bounce" and rival.vx * nx + rival.vy * ny > GRAZE
                )
        if report:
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
