"""The `<platformer>` and `<ladder>` components, with their events and actions.

platformer_control.py turns input into velocity, and platformer_sweep.py does the moving.
"""

import math
from collections.abc import Mapping
from typing import Annotated, Any

from engine.compiler.elements import Targets
from engine.errors import Invalid
from engine.features.input.controls import AxisName, ControlName
from engine.features.physics.colliders import Proxy
from engine.features.physics.collision_world import box_at
from engine.features.physics.components import check_driver
from engine.features.physics.swept_shapes import SweepHit, shape_cast
from engine.features.physics.world import PhysicsWorld
from engine.runtime.runs import Context
from engine.runtime.scene import SceneInstance
from engine.schema.decorators import action, event
from engine.schema.field_types import Amount, Fraction, Number, Pair, WholeNumber
from engine.world.components import component
from engine.world.entities import Entity, Record

AxisValue = Annotated[float, Number(-1, 1)]
NEVER = 1e9  # seconds; an `air_time` too long for a coyote jump
_DEFAULT_GRAVITY = 1800
_DROP_DEPTH = 1.0  # px; deep enough in a one-way platform to count as passing through
_FLOOR_MARGIN = 0.1  # px; a character placed this near a floor starts on it


@component
class Platformer:
    """A character that runs and jumps, driven by the named axes and control, or by rules."""

    move: AxisName | None = None
    """The axis that makes it run. Without one, rules set `walk`."""
    jump: ControlName | None = None
    """The control that makes it jump. Without one, rules set `jumping` or use `<jump>`."""
    climb: AxisName | None = None
    """The axis for ladders; down with a jump drops through a one-way floor. Or set `descend`."""
    speed: Amount = 240
    """Top running speed."""
    acceleration: Amount = 2000
    """How quickly it starts and stops, on ground whose friction is 0.5 or more."""
    air_control: Fraction = 0.7
    """The fraction of `acceleration` that it has in the air."""
    jump_height: Amount = 96
    """The height of a full jump."""
    jump_cut: Fraction = 0.45
    """The fraction of its upward speed that it keeps when the jump control is released."""
    air_jumps: Annotated[int, WholeNumber(0, 1000)] = 0
    """Further jumps before it lands."""
    coyote: Amount = 0.1
    """Seconds after leaving a ledge in which it can still jump."""
    buffer: Amount = 0.12
    """Seconds before landing in which a press still counts."""
    gravity: Annotated[float, Number(1, 1e6)] | None = None
    """Its own gravity. When absent, the scene's downward gravity, or 1800 if there is none."""
    fall_gravity: Annotated[float, Number(0.01, 100)] = 1.4
    """Multiplies its gravity while it falls."""
    max_fall: Amount = 900
    """Top falling speed."""
    max_slope: Annotated[float, Number(0, 85)] = 50
    """The steepest ground that it stands on, in degrees."""
    step: Amount = 8
    """The highest step that it walks up or down."""
    wall_jump: bool = False
    """Whether it slides slowly down walls that it presses on, and can jump off them."""
    wall_slide: Amount = 120
    """Its top speed down a wall, with `wall_jump`."""
    climb_speed: Amount = 140
    """Speed on a ladder."""
    loop_speed: Amount | None = None
    """Above this speed it runs up curved walls and round loops, turning with the ground."""
    push: Amount = 3000
    """The force with which it pushes bodies."""
    mass: Amount = 1
    """How heavily it presses on a body that it stands on."""
    walk: AxisValue = 0
    """Which way it is trying to run."""
    descend: AxisValue = 0
    """Which way it is trying to climb: -1 is up."""
    jumping: bool = False
    """Whether the jump is held. It jumps when this turns true."""
    grounded: bool = False
    """Whether it is standing. The engine sets this field and all that follow."""
    ground: Entity | None = None
    """What it is standing on."""
    material: str = ""
    """The name of its ground's material."""
    normal: Pair = (0, -1)
    """The unit normal of its ground."""
    wall: float = 0
    """-1 or 1 while it presses on a wall to its left or right."""
    climbing: bool = False
    """Whether it is on a ladder."""
    run: float = 0
    """Its speed along the ground."""
    air_time: float = NEVER
    """Seconds since it walked off the ground. A jump sets it very high."""
    jumps_used: float = 0
    """Air jumps since it landed."""
    jump_wait: float = 0
    """Seconds for which a buffered jump press will still count."""
    locked: float = 0
    """Seconds until it can steer after a wall jump."""
    was_jumping: bool = False
    """`jumping`, a tick ago."""
    can_cut: bool = False
    """Whether letting go would shorten this jump."""
    carried: Pair = (0, 0)
    """The velocity of its ground."""
    last_speed: Pair = (0, 0)
    """`vx` and `vy` as the engine left them, to detect that a rule has set them."""

    @staticmethod
    def check(fields: Mapping[str, Any], components: Mapping[str, Any]) -> None:
        check_driver("platformer", components)

    def effective_gravity(self, scene_gravity: tuple[float, float]) -> float:
        return self.gravity or (scene_gravity[1] if scene_gravity[1] > 0 else _DEFAULT_GRAVITY)

    def is_floor(self, ny: float) -> bool:
        return -ny >= math.cos(math.radians(self.max_slope)) - 1e-9


@component
class Ladder:
    """Makes this entity's collider climbable. Use a sensor, or one-way for a top to stand on."""

    enabled: bool = True
    """False makes it plain scenery."""

    @staticmethod
    def check(fields: Mapping[str, Any], components: Mapping[str, Any]) -> None:
        collider = components.get("collider", {})
        if not (collider.get("sensor") or collider.get("oneway")):
            raise Invalid("<ladder> needs a <collider> that is a sensor or one-way.")


@event
class Jumped:
    """A character has jumped."""

    kind: str = "ground"
    """`ground`, `air` or `wall`."""


@event(has_other=True)
class Landed:
    """A character has come down on `other`."""

    speed: float = 0
    """How fast it was falling."""
    material: str = ""
    """The name of the ground's material."""


def target_records(targets: list[Entity] | None, context: Context) -> list[Record]:
    return [entity._record for entity in context.subjects(targets) if entity]


@action(needs="platformer")
class Jump:
    """Makes a character do a full jump, if it can now or within its `buffer`."""

    target: Targets | None = None
    """The characters. `self` when absent."""

    def run(self, scene: SceneInstance, context: Context) -> None:
        for record in target_records(self.target, context):
            buffer = max(record.get("platformer.buffer"), scene.dt)
            record.set("platformer.jump_wait", buffer, scene.world.value_context)
            record.set("platformer.can_cut", False, scene.world.value_context)


@action(needs="collider")
class Drop:
    """Lets a character, mover or body fall through the one-way platforms that it rests on."""

    target: Targets | None = None
    """The entities. `self` when absent."""

    def run(self, scene: SceneInstance, context: Context) -> None:
        for record in target_records(self.target, context):
            drop(scene.resource(PhysicsWorld).refresh(), record)


def drop(physics: PhysicsWorld, record: Record) -> bool:
    """Returns False, and does nothing, unless the entity rests only on one-way platforms."""
    if (proxy := physics.colliders.by_row.get(record.row)) is None:
        raise Invalid(f"'{record.label}' has no <collider>.")
    shape = physics.shape_of(proxy)
    _, x, y, _, _ = shape.legs[0]
    ups = [other.up for other in physics.touching(shape, x, y, 0.5) if other.up]
    if not ups:
        return False
    dx, dy = -ups[0][0] * _DROP_DEPTH, -ups[0][1] * _DROP_DEPTH
    under = physics.touching(shape, x + dx, y + dy, -_DROP_DEPTH / 2)
    if any(not (other.up or other.proxy.sensor) for other in under):
        return False
    physics.translate(record, dx, dy)
    if physics.bodies and proxy.is_body:
        physics.bodies.forget_contacts(proxy)
    elif proxy.response == "platformer":
        character = physics.colliders.platformer_store.views[record.row]
        character.grounded, character.air_time = False, NEVER
    return True


def _floor_under(physics: PhysicsWorld, proxy: Proxy, rewind: float) -> SweepHit | None:
    character: Platformer = physics.colliders.platformer_store.views[proxy.record.row]
    shape = physics.shape_of(proxy, rewind)
    x, y, _, _ = shape.motion_at(0)
    box = box_at(shape, x, y, _FLOOR_MARGIN)
    near = physics.colliders_in(box, rewind) + physics.terrain_in(box)
    solid = [other for other in near if not other.proxy.sensor and other.proxy.collides_with(proxy)]
    hits = shape_cast(shape, x, y, 0, _FLOOR_MARGIN, solid, 0)
    return next((hit for hit in hits if character.is_floor(hit.ny)), None)


def start_on_ground(physics: PhysicsWorld, proxy: Proxy) -> None:
    """Grounds a new character that is placed on a floor, with no `landed` event."""
    record = proxy.record
    character: Platformer = physics.colliders.platformer_store.views[record.row]
    if character.grounded or character.climbing or record.get("vy"):
        return
    if floor := _floor_under(physics, proxy, rewind=0):
        ground = floor.other.proxy
        character.grounded, character.air_time, character.run = True, 0, record.get("vx")
        character.ground, character.material = ground.record.handle, ground.material.name
        character.normal, character.last_speed = (floor.nx, floor.ny), (character.run, 0)


def update_ground(physics: PhysicsWorld, proxy: Proxy) -> None:
    """Finds the ground again for a character that a rule has moved or reshaped."""
    character: Platformer = physics.colliders.platformer_store.views[proxy.record.row]
    floor = _floor_under(physics, proxy, rewind=1) if character.grounded else None
    character.ground = floor.other.proxy.record.handle if floor else None
