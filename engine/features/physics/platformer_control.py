"""Turns a platformer's input into velocity, before anything moves."""

import math

import esper

from engine.features.graphics.materials import DEFAULT_MATERIAL, Material
from engine.features.motion import Motion
from engine.features.physics.collision_world import box_at
from engine.features.physics.platformer import NEVER, Ladder, Platformer, drop, start_on_ground
from engine.features.physics.world import PhysicsWorld
from engine.runtime.scene import SceneInstance
from engine.schema.decorators import system
from engine.world.components import Transform
from engine.world.entities import Record
from engine.world.world import Event

_WALL_JUMP_LOCK = 0.15  # seconds without steering, or the player would steer straight back
_COASTING = 0.3  # the fraction of acceleration that brakes in the air, or above top speed


def _move_towards(value: float, goal: float, max_change: float) -> float:
    return value + min(max(goal - value, -max_change), max_change)


@system(stage="motion", needs=Platformer, before=[Motion])
class PlatformerControl(esper.Processor):
    def process(self, scene: SceneInstance) -> None:
        physics = scene.resource(PhysicsWorld).refresh()
        for row in scene.world.store(Platformer).group.tolist():
            if proxy := physics.colliders.by_row.get(row):
                if physics.old_outlines.get(proxy.record, ()) is None:  # a new collider
                    start_on_ground(physics, proxy)
                _Controller(scene, physics, row).update()


@system(stage="motion", needs=Platformer, before=[Motion], clock="real")
class BufferJumps(esper.Processor):
    """Watches the jump control between the scene's steps, so that a new press there counts."""

    def process(self, scene: SceneInstance) -> None:
        store = scene.world.store(Platformer)
        for row in store.group.tolist() if scene.world.clock == "real" else ():
            _read_jump(store.views[row], scene)


def _read_jump(character: Platformer, scene: SceneInstance) -> None:
    if character.jump:
        character.jumping = scene.input.held(character.jump)
    if character.jumping != character.was_jumping:
        character.was_jumping = character.jumping
        if character.jumping:
            character.jump_wait, character.can_cut = max(character.buffer, scene.dt), True


class _Controller:
    """One character's running, jumping and climbing, for one tick."""

    def __init__(self, scene: SceneInstance, physics: PhysicsWorld, row: int) -> None:
        world = scene.world
        self.scene, self.physics, self.dt = scene, physics, scene.dt
        self.record: Record = world.records[row]
        self.character: Platformer = world.store(Platformer).views[row]
        self.transform: Transform = world.transform.views[row]
        self.gravity = self.character.effective_gravity(world.scene_variables.stored["gravity"])

    def update(self) -> None:
        character, transform = self.character, self.transform
        self._read_input()
        self._apply_rule_velocity()
        self._update_ladder()
        if character.jump_wait > 0:
            self._try_jump()
        if character.climbing:
            transform.vx = character.walk * character.climb_speed
            transform.vy = character.descend * character.climb_speed
        elif character.grounded:
            self._move_on_ground()
        if not (character.grounded or character.climbing):
            self._move_in_air()
        character.jump_wait = max(character.jump_wait - self.dt - 1e-9, 0)
        character.locked = max(character.locked - self.dt, 0)

    def _read_input(self) -> None:
        character, controls = self.character, self.scene.world.input
        if character.move:
            character.walk = controls.axis(character.move)
        if character.climb:
            character.descend = controls.axis(character.climb)
        _read_jump(character, self.scene)

    def _apply_rule_velocity(self) -> None:
        """A rule that sets `vy` launches the character; one that sets `vx` sets its run speed."""
        character, transform = self.character, self.transform
        (vx, vy), (nx, ny) = character.last_speed, character.normal
        if transform.vx != vx:
            character.run = transform.vx
        if transform.vy != vy:
            character.can_cut &= character.jump_wait > 0
            if transform.vx * nx + transform.vy * ny > 1:
                character.grounded, character.climbing, character.air_time = False, False, NEVER

    def _update_ladder(self) -> None:
        character, ladders = self.character, self.scene.world.store(Ladder)
        tiles = self.physics.terrain_map.generator
        wants_to_climb = abs(character.descend) > 0.5 and (ladders.group.count or tiles)
        if not (character.climbing or wants_to_climb):
            return
        shape = self.physics.shape_of(self.physics.colliders.by_row[self.record.row])
        _, x, y, _, _ = shape.legs[0]
        feet = box_at(shape, x, y)[3]

        def is_ladder(height: float) -> bool:
            if tiles and tiles.has_ladder_at(x, height):
                return True
            found = self.physics.touching(self.physics.probe(x, height), x, height, 0)
            rows = [other.proxy.record.row for other in found]
            return any(ladders.has(row) and ladders.views[row].enabled for row in rows)

        is_on = is_ladder(feet - 0.01) or is_ladder(y)
        if character.climbing:
            at_top = not is_on and is_ladder(feet + character.climb_speed * self.dt + 0.01)
            if at_top and character.descend <= 0:  # step on to a floor, or else keep hold
                near = self.physics.touching(shape, x, y, character.climb_speed * self.dt + 0.01)
                at_top, character.descend = not any(other.up for other in near), 0
            character.climbing = is_on or at_top
            self.transform.vy *= character.climbing
        elif character.grounded or self.transform.vy >= 0:
            character.climbing = is_on if character.descend < 0 else is_ladder(feet + 1)
        if character.climbing:
            character.grounded, character.air_time, character.jumps_used = False, 0, 0

    def _try_jump(self) -> None:
        character, transform = self.character, self.transform
        if character.grounded and character.descend > 0.5 and drop(self.physics, self.record):
            character.jump_wait = 0
            return
        jump_speed, (nx, ny) = math.sqrt(2 * self.gravity * character.jump_height), character.normal
        kind = "ground"
        if character.grounded and not character.is_floor(ny):
            transform.vx = transform.vx + nx * jump_speed
            transform.vy = transform.vy + ny * jump_speed
        elif character.grounded:
            transform.vx = character.run + character.carried[0]
            transform.vy = min(character.carried[1], 0) - jump_speed
        elif character.air_time <= character.coyote:
            transform.vy = -jump_speed
        elif character.wall and character.wall_jump:
            kind = "wall"
            transform.vx = -character.wall * character.speed
            transform.vy = -jump_speed
            character.locked = _WALL_JUMP_LOCK
        elif character.jumps_used < character.air_jumps:
            kind, transform.vy, character.jumps_used = "air", -jump_speed, character.jumps_used + 1
        else:
            return
        character.grounded = character.climbing = False
        character.air_time, character.jump_wait = NEVER, 0
        self.scene.world.events.append(Event("jumped", [self.record], None, {"kind": kind}))

    def _accelerated(self, speed: float, share: float, brakes: bool) -> float:
        """`speed`, a tick nearer to the input's. `share` is the fraction of full acceleration."""
        goal = self.character.walk * self.character.speed
        coasts = (speed * goal > 0 and abs(speed) > self.character.speed) or not (goal or brakes)
        max_change = self.character.acceleration * share * self.dt * (_COASTING if coasts else 1)
        return _move_towards(speed, goal, max_change)

    def _move_on_ground(self) -> None:
        character, (nx, ny) = self.character, self.character.normal
        if character.is_floor(ny):
            friction = (
                self.scene.declared(Material).get(character.material, DEFAULT_MATERIAL).friction
            )
            grip = min(friction / DEFAULT_MATERIAL.friction, 1)
            character.run = self._accelerated(character.run, grip, brakes=True)
        else:
            speed = self._accelerated(character.run, _COASTING, brakes=False)
            character.run = speed + self.gravity * nx * self.dt / 2
            if character.loop_speed is None or abs(character.run) < character.loop_speed:
                character.grounded, character.air_time = False, NEVER
        self.transform.vx, self.transform.vy = -ny * character.run, nx * character.run

    def _move_in_air(self) -> None:
        character, transform = self.character, self.transform
        character.air_time = min(character.air_time + self.dt, NEVER)
        if not character.locked:
            transform.vx = self._accelerated(transform.vx, character.air_control, brakes=False)
        if character.can_cut and not (character.jumping or character.jump_wait):
            character.can_cut = False
            transform.vy *= character.jump_cut if transform.vy < 0 else 1
        transform.vy = apply_half_gravity(character, transform.vy, self.gravity, self.dt)


def apply_half_gravity(character: Platformer, vy: float, gravity: float, dt: float) -> float:
    """Half a tick's gravity. Half before the move and half after is exact at any tick rate."""
    vy += gravity * (character.fall_gravity if vy > 0 else 1) * dt / 2
    is_on_wall = character.wall and character.wall_jump
    return min(vy, character.wall_slide if is_on_wall else character.max_fall)
