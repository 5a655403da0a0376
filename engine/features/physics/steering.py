"""Turns a character's input into speed, before it moves."""

import math

import esper

from engine.features.graphics.materials import PLAIN, Material
from engine.features.motion import Motion
from engine.features.physics.platformer import NEVER, Ladder, Platformer, drop, start_on_ground
from engine.features.physics.solids import around
from engine.features.physics.world import PhysicsWorld
from engine.runtime.scene import SceneInstance
from engine.schema.decorators import system
from engine.world.components import Transform
from engine.world.entities import Record
from engine.world.world import Event

_WALL_JUMP_LOCK = 0.15  # seconds without steering, or the player would steer straight back
_COASTING = 0.3  # of the acceleration: braking in the air, and above top speed


def _towards(value: float, goal: float, most: float) -> float:
    return value + min(max(goal - value, -most), most)


@system(stage="motion", needs=Platformer, before=[Motion])
class Steering(esper.Processor):
    def process(self, scene: SceneInstance) -> None:
        solids = scene.resource(PhysicsWorld).refresh()
        for row in scene.world.store(Platformer).group.tolist():
            if proxy := solids.colliders.by_row.get(row):
                if solids.old_outlines.get(proxy.record, ()) is None:  # it is new
                    start_on_ground(solids, proxy)
                _Character(scene, solids, row).steer()


class _Character:
    def __init__(self, scene: SceneInstance, solids: PhysicsWorld, row: int) -> None:
        world = scene.world
        self.scene, self.solids, self.dt = scene, solids, scene.dt
        self.record: Record = world.records[row]
        self.own: Platformer = world.store(Platformer).views[row]
        self.body: Transform = world.transform.views[row]
        self.pull = self.own.pull(world.scene_variables.stored["gravity"])

    def steer(self) -> None:
        own, body = self.own, self.body
        self._read_input()
        self._notice_rules()
        self._hold_ladder()
        if own.jump_wait > 0:
            self._try_jump()
        if own.climbing:
            body.vx, body.vy = own.walk * own.climb_speed, own.descend * own.climb_speed
        elif own.grounded:
            self._run()
        if not (own.grounded or own.climbing):
            self._fly()
        own.jump_wait = max(own.jump_wait - self.dt - 1e-9, 0)
        own.locked = max(own.locked - self.dt, 0)

    def _read_input(self) -> None:
        own, controls = self.own, self.scene.world.input
        if own.move:
            own.walk = controls.axis(own.move)
        if own.climb:
            own.descend = controls.axis(own.climb)
        if own.jump:
            own.jumping = controls.held(own.jump)
        if own.jumping != own.was_jumping:
            own.was_jumping = own.jumping
            if own.jumping:
                own.jump_wait, own.can_cut = max(own.buffer, self.dt), True

    def _notice_rules(self) -> None:
        """A rule that sets `vy` launches it, as a spring would; one that sets `vx` shoves it."""
        own, body = self.own, self.body
        (vx, vy), (nx, ny) = own.last_speed, own.normal
        if body.vx != vx:
            own.run = body.vx
        if body.vy != vy:
            own.can_cut &= own.jump_wait > 0
            if body.vx * nx + body.vy * ny > 1:
                own.grounded, own.climbing, own.air_time = False, False, NEVER

    def _hold_ladder(self) -> None:
        own, ladders = self.own, self.scene.world.store(Ladder)
        if not (own.climbing or (abs(own.descend) > 0.5 and ladders.group.count)):
            return
        track = self.solids.standing(self.solids.colliders.by_row[self.record.row])
        _, x, y, _, _ = track.legs[0]
        feet = around(track, x, y)[3]

        def is_ladder(height: float) -> bool:
            found = self.solids.touching(self.solids.probe(x, height), x, height, 0)
            rows = [other.proxy.record.row for other in found]
            return any(ladders.has(row) and ladders.views[row].enabled for row in rows)

        is_on = is_ladder(feet - 0.01) or is_ladder(y)
        if own.climbing:
            at_top = not is_on and is_ladder(feet + own.climb_speed * self.dt + 0.01)
            if at_top and own.descend <= 0:  # it steps off on to a floor, or else holds on
                near = self.solids.touching(track, x, y, own.climb_speed * self.dt + 0.01)
                at_top, own.descend = not any(other.up for other in near), 0
            own.climbing = is_on or at_top
            self.body.vy *= own.climbing
        elif own.grounded or self.body.vy >= 0:
            own.climbing = is_on if own.descend < 0 else is_ladder(feet + 1)
        if own.climbing:
            own.grounded, own.air_time, own.jumps_used = False, 0, 0

    def _try_jump(self) -> None:
        own, body = self.own, self.body
        if own.grounded and own.descend > 0.5 and drop(self.solids, self.record):
            own.jump_wait = 0
            return
        launch, (nx, ny) = math.sqrt(2 * self.pull * own.jump_height), own.normal
        kind = "ground"
        if own.grounded and not own.is_floor(ny):
            body.vx, body.vy = body.vx + nx * launch, body.vy + ny * launch
        elif own.grounded:
            body.vx, body.vy = own.run + own.carried[0], min(own.carried[1], 0) - launch
        elif own.air_time <= own.coyote:
            body.vy = -launch
        elif own.wall and own.wall_jump:
            kind = "wall"
            body.vx = -own.wall * own.speed
            body.vy = -launch
            own.locked = _WALL_JUMP_LOCK
        elif own.jumps_used < own.air_jumps:
            kind, body.vy, own.jumps_used = "air", -launch, own.jumps_used + 1
        else:
            return
        own.grounded, own.climbing, own.air_time, own.jump_wait = False, False, NEVER, 0
        self.scene.world.events.append(Event("jumped", [self.record], None, {"kind": kind}))

    def _accelerated(self, speed: float, share: float, brakes: bool) -> float:
        goal = self.own.walk * self.own.speed
        coasts = (speed * goal > 0 and abs(speed) > self.own.speed) or not (goal or brakes)
        return _towards(
            speed, goal, self.own.acceleration * share * self.dt * (_COASTING if coasts else 1)
        )

    def _run(self) -> None:
        own, (nx, ny) = self.own, self.own.normal
        if own.is_floor(ny):
            friction = self.scene.declared(Material).get(own.material, PLAIN).friction
            own.run = self._accelerated(own.run, min(friction / PLAIN.friction, 1), brakes=True)
        else:
            own.run = (
                self._accelerated(own.run, _COASTING, brakes=False) + self.pull * nx * self.dt / 2
            )
            if own.loop_speed is None or abs(own.run) < own.loop_speed:
                own.grounded, own.air_time = False, NEVER
        self.body.vx, self.body.vy = -ny * own.run, nx * own.run

    def _fly(self) -> None:
        own, body = self.own, self.body
        own.air_time = min(own.air_time + self.dt, NEVER)
        if not own.locked:
            body.vx = self._accelerated(body.vx, own.air_control, brakes=False)
        if own.can_cut and not (own.jumping or own.jump_wait):
            own.can_cut = False
            body.vy *= own.jump_cut if body.vy < 0 else 1
        body.vy = falling(own, body.vy, self.pull, self.dt)


def falling(own: Platformer, vy: float, pull: float, dt: float) -> float:
    """Half a tick's gravity. Half before the move and half after make a jump exact at any rate."""
    vy += pull * (own.fall_gravity if vy > 0 else 1) * dt / 2
    return min(vy, own.wall_slide if own.wall and own.wall_jump else own.max_fall)
