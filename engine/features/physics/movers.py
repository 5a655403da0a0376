"""Sweeps movers through a tick, taking their hits in order of time."""

import heapq
import itertools
import math
from collections.abc import Callable, Iterable

from engine.features.physics.tracks import Track, gap, impacts
from engine.geometry.sweep import GRAZE, difference

_MOST_HITS = 2_000  # for one mover in one tick; then it rests until the next
_MOST_ESCAPES = 8
_SAME_INSTANT = 1e-12  # seconds

Limit = tuple[float, float, float]  # a normal, and the least speed allowed along it
Report = Callable[[float, Track, Track, float, float, float, bool], None]


class Sweep:
    """One mover's state. `vx` and `vy` are its own speed, and its track is how it really goes."""

    def __init__(self, track: Track, vx: float, vy: float, fastest: float) -> None:
        self.track = track
        self.vx, self.vy = vx, vy
        self.carried = track.legs[0][3] - vx, track.legs[0][4] - vy  # by its parent
        self.fastest = fastest  # beyond this speed it might leave the area that was searched
        self.obstacles: dict[Track, None] = {}
        self.limits: list[Limit] = []  # from what it touches at this instant
        self.hits = 0
        self.stamp = 0
        self.moved = False

    def respond(self, time: float, limits: list[Limit]) -> bool:
        """Changes course. False if it is crushed, with nowhere to go."""
        legs = self.track.legs
        if time - legs[-1][0] > _SAME_INSTANT:
            self.limits = []
        self.limits += limits
        own = [(nx, ny, min(least, 0)) for nx, ny, least in self.limits]
        match self.track.proxy.response:
            case "bounce":
                self._reflect(_mean_normal(limits))
                for _ in range(32):  # an acute corner mirrors it several times at one instant
                    if not any(self._reflect(limit) for limit in self.limits):
                        break
            case "slide":
                self.vx, self.vy = _nearest_allowed(self.vx, self.vy, own) or (0.0, 0.0)
            case _ if any(self.vx * nx + self.vy * ny < least for nx, ny, least in own):
                self.vx = self.vy = 0.0
        wish = self.vx + self.carried[0], self.vy + self.carried[1]
        course = _nearest_allowed(*wish, self.limits)
        has_room = course is not None and math.hypot(*course) <= self.fastest
        if not has_room:
            self.limits = own
            course = _nearest_allowed(*wish, own)
        self.hits += 1
        self.turn(time, course if course and self.hits < _MOST_HITS else (0.0, 0.0))
        return has_room

    def turn(self, time: float, course: tuple[float, float]) -> None:
        self.track.legs.append((time, *self.track.at(time)[:2], *course))
        self.moved = True

    def _reflect(self, limit: Limit) -> bool:
        nx, ny, _ = limit
        into = self.vx * nx + self.vy * ny
        if into >= -GRAZE:
            return False
        self.vx, self.vy = self.vx - 2 * into * nx, self.vy - 2 * into * ny
        return True


def _mean_normal(limits: list[Limit]) -> Limit:
    """Surfaces that are hit at once and face much the same way count as one."""
    first_x, first_y, _ = limits[0]
    alike = [(nx, ny) for nx, ny, _ in limits if nx * first_x + ny * first_y > 0.1]
    x, y = map(sum, zip(*alike, strict=True))
    return x / math.hypot(x, y), y / math.hypot(x, y), 0


def _nearest_allowed(vx: float, vy: float, limits: list[Limit]) -> tuple[float, float] | None:
    options = [(vx, vy)]
    for nx, ny, least in limits:
        lack = least - (vx * nx + vy * ny)
        options.append((vx + lack * nx, vy + lack * ny))
    for (ax, ay, a), (bx, by, b) in itertools.combinations(limits[-8:], 2):
        if abs(cross := ax * by - ay * bx) > 1e-9:
            options.append(((a * by - b * ay) / cross, (b * ax - a * bx) / cross))
    allowed = [
        (x, y)
        for x, y in options
        if all(x * nx + y * ny >= least - 1e-9 for nx, ny, least in limits)
    ]
    return min(allowed, key=lambda v: math.hypot(v[0] - vx, v[1] - vy), default=None)


def _pushes(track: Track) -> bool:
    return not (track.proxy.response or track.proxy.is_body)


def escape(sweep: Sweep, search: Callable[[Sweep, float], Iterable[Track]], report: Report) -> None:
    """Moves a mover out of solids that it starts inside, but never through another."""
    track = sweep.track
    for _ in range(_MOST_ESCAPES):
        gaps = [(gap(track, other, 0), other) for other in sweep.obstacles if _pushes(other)]
        (depth, nx, ny), inside = min(gaps, key=lambda entry: entry[0], default=((0, 0, 0), track))
        if depth >= -GRAZE:
            return
        report(0, track, inside, nx, ny, 0, False)
        _, x, y, vx, vy = track.legs[0]
        sweep.obstacles.update(dict.fromkeys(search(sweep, -depth)))
        room = -depth
        for other in sweep.obstacles:
            other_x, other_y, _, _ = other.at(0)
            for first, second in itertools.product(track.pieces, other.pieces):
                shape, dx, dy = difference(first, second), x - other_x, y - other_y
                if other is not inside and (hit := shape.impact(dx, dy, nx, ny, room)):
                    room = hit[0] if shape.separation(dx, dy)[0] >= -GRAZE else room
        track.legs[0] = (0, x + nx * room, y + ny * room, vx, vy)
        sweep.moved = True
        if room < -depth:
            return


def solve(sweeps: dict[Track, Sweep], end: float, report: Report) -> None:
    queue: list[tuple[float, int, int, Sweep, list[tuple[tuple[float, ...], Track]]]] = []

    def look_ahead(sweep: Sweep, now: float) -> None:
        sweep.stamp += 1
        track = sweep.track
        hits = [
            (hit, other) for other in sweep.obstacles for hit in impacts(track, other, now, end)
        ]
        if hits and sweep.hits < _MOST_HITS:
            time = min(hit[0] for hit, _ in hits)
            at_once = [entry for entry in hits if (entry[0][0] - time) * entry[0][3] <= GRAZE]
            at_once.sort(key=lambda entry: -entry[0][3])
            heapq.heappush(queue, (time, track.proxy.record.serial, sweep.stamp, sweep, at_once))

    for sweep in sweeps.values():
        look_ahead(sweep, 0)
    while queue:
        time, _, stamp, sweep, at_once = heapq.heappop(queue)
        if stamp == sweep.stamp:
            turned = _collide(sweep, time, at_once, sweeps, report)
            affected = [sweeps.get(other) for mover in turned for other in mover.obstacles]
            for mover in dict.fromkeys(filter(None, [*turned, *affected])):
                look_ahead(mover, time)


def _collide(
    sweep: Sweep,
    time: float,
    at_once: list[tuple[tuple[float, ...], Track]],
    sweeps: dict[Track, Sweep],
    report: Report,
) -> list[Sweep]:
    """Responds to the hardest hit and those like it; any others come again if they still apply."""
    track = sweep.track
    _, _, vx, vy = track.at(time)
    _, first_x, first_y, _ = at_once[0][0]
    limits, answers = [], []
    for (_, nx, ny, speed), other in at_once:
        _, _, other_vx, other_vy = other.at(time)
        rival = sweeps.get(other)
        bounces = track.proxy.response == "bounce" and sweep.vx * nx + sweep.vy * ny < -GRAZE
        if nx * first_x + ny * first_y > 0.1:
            least = other_vx * nx + other_vy * ny
            limits.append((nx, ny, least if _pushes(other) else min(least, 0)))
            if rival:
                answers.append((rival, (-nx, -ny, min(-(vx * nx + vy * ny), 0))))
                bounces |= (
                    other.proxy.response == "bounce" and rival.vx * nx + rival.vy * ny > GRAZE
                )
        else:
            bounces = False
        report(time, track, other, nx, ny, speed, bounces)
    if not sweep.respond(time, limits):
        _ignore_pushers(sweep, time)
    for rival, limit in answers:
        if not rival.respond(time, [limit]):
            _ignore_pushers(rival, time)
    return [sweep, *(rival for rival, _ in answers)]


def _ignore_pushers(sweep: Sweep, time: float) -> None:
    """A crushed mover stays on its side of the walls, and what crushes it passes over it."""
    for other in list(sweep.obstacles):
        if _pushes(other) and any(other.at(time)[2:]) and gap(sweep.track, other, time)[0] <= GRAZE:
            del sweep.obstacles[other]
