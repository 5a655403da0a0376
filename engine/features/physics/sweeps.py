"""Sweeps movers and fast bodies through a tick, resolving their hits in order of time."""

import heapq
import itertools
import math
from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple

from engine.errors import Invalid
from engine.features.physics.swept_shapes import (
    BODY_SLOP,
    SweepHit,
    SweptShape,
    earliest,
    gap,
    impacts,
    shape_cast,
)
from engine.geometry.sweep import TOUCH_DEPTH, ValueAndNormal

_MOST_HITS = 2_000  # for one mover in one tick; then it rests until the next
_MOST_PLANES = 32  # at one instant
MOST_SWEEPS = 300_000  # in one tick
_SAME_INSTANT = 1e-12  # seconds

Report = Callable[[SweptShape, SweepHit, bool], None]
Vector = tuple[float, float]


class ContactPlane(NamedTuple):
    """A constraint from one contact: `velocity . normal` must be at least `min_speed`."""

    nx: float
    ny: float
    min_speed: float  # positive when `other` is pushing
    other: SweptShape

    def without_push(self) -> "ContactPlane":
        """The plane as if `other` could move away, but could not push."""
        return self._replace(min_speed=min(self.min_speed, 0))


class Sweep:
    """One mover during a tick. `vx` and `vy` are its own velocity; `shape` has its real path.

    `PlatformerSweep` and `BodySweep` override how it responds to hits.
    """

    def __init__(self, shape: SweptShape, vx: float, vy: float, max_speed: float) -> None:
        self.shape = shape
        self.vx, self.vy = vx, vy
        _, _, _, total_vx, total_vy = shape.legs[0]
        self.carrier_velocity = total_vx - vx, total_vy - vy  # from its parent or its ground
        self.max_speed = max_speed  # any faster, and it could leave the box searched for obstacles
        self.obstacles: dict[SweptShape, None] = {}
        self.planes: list[ContactPlane] = []  # of the contacts at `planes_time`
        self.planes_time = 0.0
        self.ignored: list[SweptShape] = []  # former obstacles, which it now passes through
        self.children: list[SweptShape] = []  # descendant colliders, which move with it
        self.riders: list[Sweep] = []  # descendant movers, and characters standing on it
        self.hit_count = 0
        self.version = 0  # a queued hit from an older version is stale
        self.moved = False

    def desired_velocity(self, time: float, new: list[ContactPlane]) -> Vector:
        """Bounces, slides or stops its own velocity. Returns that plus its carrier's velocity."""
        passive = [plane.without_push() for plane in self.planes]
        match self.shape.proxy.response:
            case "bounce":
                if new:
                    self._reflect(*_mean_normal(new))
                for _ in range(32):  # an acute corner reflects it several times at once
                    if not any(self._reflect(plane.nx, plane.ny) for plane in passive):
                        break
            case "slide":
                self.vx, self.vy = solve_planes(self.vx, self.vy, passive) or (0.0, 0.0)
            case _ if any(
                self.vx * nx + self.vy * ny < min_speed for nx, ny, min_speed, _ in passive
            ):
                self.vx = self.vy = 0.0
        return self.total_velocity()

    def total_velocity(self) -> Vector:
        return self.vx + self.carrier_velocity[0], self.vy + self.carrier_velocity[1]

    def bounces_off(self, nx: float, ny: float) -> bool:
        return self.shape.proxy.response == "bounce" and self.vx * nx + self.vy * ny < -TOUCH_DEPTH

    def respond(self, time: float, planes: list[ContactPlane]) -> None:
        """Adds contact planes, and starts a new leg at a velocity that satisfies them all."""
        if time - self.planes_time > _SAME_INSTANT:
            self.planes, self.planes_time = [], time
        self.planes += planes
        desired = self.desired_velocity(time, planes)
        if len(self.planes) > _MOST_PLANES:  # two movers hooked together never settle
            desired = 0.0, 0.0
        velocity = solve_planes(*desired, self.planes)
        if self._is_crushed(velocity) and (rotating := self._rotating_driven_shapes(time)):
            # No room to rotate. Stop rotating, and let the contacts be found again without it.
            for shape in rotating:
                shape.stop_turning(time)
            self.planes, velocity = [], self.shape.motion_at(time)[2:]
        if velocity is None and any(plane.min_speed > 0 for plane in self.planes):
            # Squeezed between a solid and a mover or body: overlap the mover or body.
            for driven in [plane.other for plane in self.planes if not plane.other.is_kinematic]:
                self.ignore(driven)
            velocity = solve_planes(*desired, self.planes)
        if self._is_crushed(velocity):
            # Crushed: stay on this side of the walls, and let the crusher pass through.
            for crusher in [plane.other for plane in self.planes if plane.min_speed > 0]:
                self.ignore(crusher)
            velocity = solve_planes(*desired, self.planes)
        self.hit_count += 1
        if velocity is None or self.hit_count >= _MOST_HITS:
            velocity = 0.0, 0.0
            self.shape.stop_turning(time)
        self.redirect(time, *self.shape.motion_at(time)[:2], *velocity)

    def _rotating_driven_shapes(self, time: float) -> list[SweptShape]:
        """Whichever are rotating, of its own shape and the movers and bodies that it touches."""
        driven = [self.shape, *(p.other for p in self.planes if not p.other.is_kinematic)]
        return [shape for shape in driven if shape.arc_at(time)]

    def _is_crushed(self, velocity: Vector | None) -> bool:
        return velocity is None or math.hypot(*velocity) > self.max_speed

    def redirect(self, time: float, *motion: float) -> None:
        """Starts a new leg (x, y, vx, vy), and passes the change on to children and riders."""
        x, y, vx, vy = motion
        before = self.shape.motion_at(time) if self.children or self.riders else None
        self.shape.legs.append((time, x, y, vx, vy))
        self.moved = True
        if before:
            dx, dy, dvx, dvy = (new - old for new, old in zip(motion, before, strict=True))
            for child in self.children:
                x, y, vx, vy = child.motion_at(time)
                child.legs.append((time, x + dx, y + dy, vx + dvx, vy + dvy))
            for rider in self.riders:
                rider.carry(time, dx, dy, dvx, dvy)

    def carry(self, time: float, dx: float, dy: float, dvx: float, dvy: float) -> None:
        """Follows a change in its carrier's position and velocity."""
        if dx or dy:
            self.translate(time, dx, dy, self.obstacles)
        if dvx or dvy:
            self.carrier_velocity = self.carrier_velocity[0] + dvx, self.carrier_velocity[1] + dvy
            self.respond(time, [])

    def translate(
        self, time: float, dx: float, dy: float, obstacles: Iterable[SweptShape]
    ) -> list[SweepHit]:
        """Moves instantly, as far as the obstacles allow. Returns the hits that stopped it."""
        x, y, vx, vy = self.shape.motion_at(time)
        hits = shape_cast(self.shape, x, y, dx, dy, obstacles, time)
        fraction = hits[0].time if hits else 1
        self.redirect(time, x + dx * fraction, y + dy * fraction, vx, vy)
        return hits

    def with_riders(self) -> list["Sweep"]:
        """This sweep, followed by its riders at any depth."""
        return [self, *(each for rider in self.riders for each in rider.with_riders())]

    def ignore(self, other: SweptShape) -> None:
        self.obstacles.pop(other, None)
        self.ignored.append(other)
        self.planes = [plane for plane in self.planes if plane.other is not other]

    def gives_way_to(self, rival: "Sweep", time: float) -> bool:
        """Whether this is the one pushed when two sweeps meet. A rotating mover is."""
        return self.shape.arc_at(time) is not None

    def is_blocked_by(self, is_oneway: bool) -> bool:
        """Whether such an obstacle can block it. A ladder climber ignores one-way floors."""
        return True

    def must_move_out_of(self, other: SweptShape, overlap: ValueAndNormal) -> bool:
        """Whether to depenetrate. A one-way `other` counts only if it has just moved in."""
        if other.up is None:
            return other.is_kinematic
        is_in_front = other.blocks_towards(*overlap[1:])
        slop = BODY_SLOP if other.proxy.is_body else TOUCH_DEPTH * 100
        before = other.at_start
        return is_in_front and before is not None and gap(self.shape, before, 0)[0] > -slop

    def finish(self, end: float, report: Report) -> None:
        """A hook that runs after every mover's hits are resolved."""

    def commit(self) -> None:
        """A hook for side effects. Until it runs, a sweep has changed nothing in the world."""

    def _reflect(self, nx: float, ny: float) -> bool:
        into = self.vx * nx + self.vy * ny
        if into >= -TOUCH_DEPTH:
            return False
        self.vx, self.vy = self.vx - 2 * into * nx, self.vy - 2 * into * ny
        return True


def _mean_normal(planes: list[ContactPlane]) -> Vector:
    """Surfaces that are hit at once, and face much the same way, reflect as one."""
    x, y = sum(plane.nx for plane in planes), sum(plane.ny for plane in planes)
    return x / math.hypot(x, y), y / math.hypot(x, y)


def solve_planes(vx: float, vy: float, planes: list[ContactPlane]) -> Vector | None:
    """The velocity nearest to (vx, vy) that satisfies every plane, or None if none does."""

    def is_allowed(x: float, y: float) -> bool:
        return all(x * nx + y * ny >= min_speed - 1e-9 for nx, ny, min_speed, _ in planes)

    if is_allowed(vx, vy):
        return vx, vy
    options = []
    for nx, ny, min_speed, _ in planes:
        deficit = min_speed - (vx * nx + vy * ny)
        options.append((vx + deficit * nx, vy + deficit * ny))
    for (ax, ay, a, _), (bx, by, b, _) in itertools.combinations(planes[-8:], 2):
        if abs(cross := ax * by - ay * bx) > 1e-9:
            options.append(((a * by - b * ay) / cross, (b * ax - a * bx) / cross))
    allowed = [option for option in options if is_allowed(*option)]
    return min(allowed, key=lambda option: math.dist(option, (vx, vy)), default=None)


def solve_sweeps(
    sweeps: Mapping[SweptShape, Sweep], end: float, report: Report | None = None
) -> None:
    """Resolves all hits up to time `end`, earliest first, from a priority queue."""
    queue: list[tuple[float, int, int, Sweep, list[SweepHit]]] = []
    sweeps_left = MOST_SWEEPS
    near_child = _sweeps_near_children(sweeps)

    def look_ahead(sweep: Sweep, now: float) -> None:
        nonlocal sweeps_left
        sweep.version += 1
        shape = sweep.shape
        if (sweeps_left := sweeps_left - len(sweep.obstacles)) < 0:
            cause = f"A tick can try at most {MOST_SWEEPS:,} pairs for an impact."
            advice = "Too much is too fast, or in a heap."
            raise shape.proxy.record.located_error(Invalid(f"{cause} {advice}"))
        hits = impacts(shape, sweep.obstacles, now, end)
        if hits and sweep.hit_count < _MOST_HITS:
            hits = earliest(hits)
            serial = shape.proxy.record.serial
            heapq.heappush(queue, (hits[0].time, serial, sweep.version, sweep, hits))

    for sweep in sweeps.values():
        look_ahead(sweep, 0)
    while queue:
        time, _, stamp, sweep, hits = heapq.heappop(queue)
        if stamp == sweep.version:
            redirected = _resolve_hits(sweep, hits, sweeps, report)
            redirected = [rider for mover in redirected for rider in mover.with_riders()]
            affected = [sweeps.get(other) for mover in redirected for other in mover.obstacles]
            affected += [m for mover in redirected for c in mover.children for m in near_child[c]]
            for mover in dict.fromkeys(filter(None, [*redirected, *affected])):
                look_ahead(mover, time)


def _sweeps_near_children(sweeps: Mapping[SweptShape, Sweep]) -> dict[SweptShape, list[Sweep]]:
    """For each collider that a mover carries, the movers that may hit it."""
    near: dict[SweptShape, list[Sweep]] = {c: [] for s in sweeps.values() for c in s.children}
    for sweep in sweeps.values() if near else ():
        for child in filter(near.__contains__, sweep.obstacles):
            near[child].append(sweep)
    return near


def _resolve_hits(
    sweep: Sweep, hits: list[SweepHit], sweeps: Mapping[SweptShape, Sweep], report: Report | None
) -> list[Sweep]:
    """Resolves the hardest hit and those facing the same way. Returns the sweeps redirected.

    The remaining hits are found again if they still apply.
    """
    shape, time = sweep.shape, hits[0].time
    _, _, vx, vy = shape.motion_at(time)
    planes, rival_planes = [], []
    for hit in hits:
        _, nx, ny, _, other, rotation_speed, depth = hit
        bounces = False
        if nx * hits[0].nx + ny * hits[0].ny > 0.1:
            _, _, other_vx, other_vy = other.motion_at(time)
            rival = sweeps.get(other)
            # Two sweeps do not push each other, except that one gives way to the other's rotation.
            gives_way = not rival or sweep.gives_way_to(rival, time)
            max_push = math.inf if not rival else max(rotation_speed, 0) if gives_way else 0
            push = min(other_vx * nx + other_vy * ny + rotation_speed, max_push)
            planes.append(ContactPlane(nx, ny, push, other))
            bounces = sweep.bounces_off(nx, ny)
            if depth and depth == max(each.depth for each in hits):
                if gives_way:
                    sweep.translate(time, nx * depth, ny * depth, sweep.obstacles)
                elif rival:
                    rival.translate(time, -nx * depth, -ny * depth, rival.obstacles)
            if rival:
                max_push = max(rotation_speed, 0) if rival.gives_way_to(sweep, time) else 0
                min_speed = min(rotation_speed - (vx * nx + vy * ny), max_push)
                rival_planes.append((rival, ContactPlane(-nx, -ny, min_speed, shape)))
                bounces |= rival.bounces_off(-nx, -ny)
        if report:
            report(shape, hit, bounces)
    sweep.respond(time, planes)
    for rival, plane in rival_planes:
        if rival.shape not in sweep.ignored:
            rival.respond(time, [plane])
    redirected = [sweep, *(rival for rival, _ in rival_planes)]
    for one, another in itertools.permutations(redirected, 2):
        if another.shape in one.ignored:
            another.obstacles.pop(one.shape, None)
    return redirected
