"""Lamps: the `<light>`s and `<sun>`s that are on, as arrays. Points are complex numbers."""

import math
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from engine.features.graphics.lighting.components import Light, Sun
from engine.render.stacking import Stacking
from engine.runtime.scene import SceneInstance
from engine.schema.field_types import MAX_NUMBER
from engine.world.hierarchy import poses

IMAGE_HALF_DIAGONAL = math.sqrt(2)  # the distance to a corner of a light's image, in radii
BEAM_CORE = 0.6  # the fraction of a cone's angle that is at full strength


def to_linear(color: Any) -> Any:
    return np.where(color > 0.04045, ((color + 0.055) / 1.055) ** 2.4, color / 12.92)


def to_srgb(light: Any) -> Any:
    return np.where(light > 0.0031308, 1.055 * light ** (1 / 2.4) - 0.055, light * 12.92)


_LINEAR = to_linear(np.arange(256) / 255)


def linear_colors(packed: Any) -> Any:
    """From packed colours to linear red, green and blue, along a new last axis."""
    channels = np.asarray(packed, np.uint32)[..., None].view(np.uint8)
    return _LINEAR.take(channels[..., :3]) * (channels[..., 3:] / 255)


@dataclass
class Lamps:
    """Each field is an array with an element for each lamp."""

    position: Any
    last_move: Any  # how far it moved in the last tick
    angle: Any  # radians, of its beam
    turn: Any  # how far it turned in the last tick
    mirror: Any  # -1 or 1
    radius: Any  # beyond which nothing is lit; for a sun, beyond which nothing casts a shadow
    color: Any  # (n, 3): the linear colour times the intensity
    shadows: Any
    depth: Any
    softness: Any  # the radius of a light's source, or the tangent of a sun's spread
    half_cone: Any  # radians
    height: Any  # of a light; or the tangent of a sun's tilt
    image: Any
    layer: Any

    def __len__(self) -> int:
        return len(self.position)

    def take(self, at: Any) -> "Lamps":
        return Lamps(*(values[at] for values in vars(self).values()))


_TYPES = {"position": complex, "last_move": complex, "shadows": bool, "image": object, "layer": int}
_NONE = Lamps(*(np.zeros(0, _TYPES.get(values.name, float)) for values in fields(Lamps)))
_NONE.color = np.zeros((0, 3))


def lamps_of(scene: SceneInstance, component: type[Light | Sun], drawn: Any = None) -> Lamps:
    """The visible lamps of one type, without those that give no light.

    For pixel art, `drawn` has each row's x and y in this frame.
    """
    world, store = scene.world, scene.world.store(component)
    if not len(rows := store.group.rows):
        return _NONE
    layers, _, visible = scene.resource(Stacking).order(rows)
    now, before = poses(world, rows), poses(world, rows, rewind=1)
    values = {name: column.array[rows] for name, column in store.by_name.items()}
    position, last_position = now.x + 1j * now.y, before.x + 1j * before.y
    if drawn is not None:
        position = last_position = drawn[rows, :2] @ (1, 1j)
    if component is Light:
        image, half_cone = values["image"], np.radians(values["cone"] / 2)
        radius = values["radius"] * now.scale * np.where(image.astype(bool), IMAGE_HALF_DIAGONAL, 1)
        softness, height = values["softness"], values["height"]
    else:
        image, half_cone = np.full(len(rows), None), np.full(len(rows), math.pi)
        # A sun's range is measured from an unzoomed view, so that zooming in loses no shadow.
        ranges = [MAX_NUMBER if each is None else each for each in values["range"].tolist()]
        radius = np.add(ranges, math.hypot(*scene.size))
        softness, height = (np.tan(np.radians(values[name])) for name in ("softness", "tilt"))
    color = linear_colors(values["color"]) * values["intensity"][:, None]
    lamps = Lamps(
        position,
        position - last_position,
        np.radians(now.angle % 360) + math.pi * (now.mirror < 0),
        np.radians(now.angle - before.angle),
        now.mirror,
        radius,
        color,
        values["shadows"],
        values["depth"],
        softness,
        half_cone,
        height,
        image,
        layers,
    )
    return lamps.take((visible & (radius > 0) & (half_cone > 0) & color.any(axis=1)).nonzero()[0])
