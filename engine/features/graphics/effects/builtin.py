"""The effects that come with the engine."""

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING, Annotated, Any, ClassVar

import esper

from engine.features.graphics.effects.blurring import gaussian, glow
from engine.features.graphics.effects.chain import ScreenEffect, Warp, built_in
from engine.features.graphics.effects.snippets import Snippet
from engine.runtime.scene import SceneInstance
from engine.schema.decorators import system
from engine.schema.field_types import Amount, Color, Fraction, Number, Size
from engine.schema.spec import snake_case
from engine.world.components import component

if TYPE_CHECKING:
    from engine.render.renderer import Renderer

Gain = Annotated[float, Number(0, 100)]


class _BuiltIn(ScreenEffect):
    """An effect whose GLSL is the file in shaders/ with its name."""

    __slots__ = ()
    fuses: ClassVar[bool] = True
    reads_between_pixels: ClassVar[bool] = False

    def snippet(self, renderer: "Renderer") -> Snippet:
        return built_in(snake_case(type(self).__name__))


@component
class Bloom(_BuiltIn):
    """An effect: bright things glow over darker ones."""

    fuses: ClassVar[bool] = False

    intensity: Gain = 0.35
    """How strong the glow is. Above 1, which suits neon, plain areas brighten too."""
    radius: Annotated[float, Number(1, 1024)] = 32
    """How far the glow spreads, in pixels."""
    threshold: Gain = 0
    """Only brightness above this glows, where white is 1. It can make thin things twinkle."""

    def is_idle(self) -> bool:
        return not self.intensity

    def inputs(self, renderer: "Renderer") -> Mapping[str, Any]:
        return glow(renderer, self.radius, self.threshold)


@component
class Blur(_BuiltIn):
    """An effect: puts the picture out of focus."""

    fuses: ClassVar[bool] = False

    radius: Annotated[float, Number(0, 1024)] = 4
    """The standard deviation in pixels, as in CSS."""

    def is_idle(self) -> bool:
        return self.radius < 0.1

    def inputs(self, renderer: "Renderer") -> Mapping[str, Any]:
        return gaussian(renderer, self.radius)


@component
class Vignette(_BuiltIn):
    """An effect: shades the picture towards its corners."""

    amount: Fraction = 0.5
    """How much of `color` the corners take."""
    color: Color = "black"
    """The colour of the shading."""
    start: Annotated[float, Number(0, 0.99)] = 0.4
    """Where the shading begins, from 0 in the middle to 1 at the corners."""

    def is_idle(self) -> bool:
        return not self.amount


@component
class Grade(_BuiltIn):
    """An effect: adjusts colours, in the order of these fields, as CSS filters do."""

    brightness: Gain = 1
    """What every colour is multiplied by."""
    contrast: Gain = 1
    """0 is all grey, and above 1 is starker."""
    saturation: Gain = 1
    """0 is black and white, and above 1 is more vivid."""
    tint: Color = "white"
    """A colour to multiply by."""
    lift: Color = "black"
    """What black turns to."""


@component
class Tonemap(_BuiltIn):
    """An effect: a filmic curve, so that light brighter than white keeps its detail."""

    exposure: Gain = 1
    """What the light is multiplied by first."""


@component
class Fade(_BuiltIn):
    """An effect: mixes the picture with one colour."""

    color: Color = "black"
    """The colour."""
    amount: Fraction = 1
    """From 0, none of it, to 1."""

    def is_idle(self) -> bool:
        return not self.amount


@component
class Shockwave(Warp):
    """An effect: a ring that spreads from the entity and bends the picture."""

    radius: Amount = 0
    """The ring's radius. It grows by itself; set it to 0 to start again."""
    speed: Amount = 600
    """Pixels a second."""
    range: Annotated[float, Number(1)] = 300
    """The radius at which the ring has faded out."""
    width: Annotated[float, Number(1)] = 40
    """From the middle of the ring to its edges."""
    strength: float = 14
    """The most pixels by which it shifts the picture."""

    def snippet(self, renderer: "Renderer") -> Snippet:
        return built_in("shockwave")

    def is_idle(self) -> bool:
        return self.radius >= self.range or not self.strength

    def half_size(self) -> tuple[float, float]:
        return self.radius + self.width, self.radius + self.width


@system(stage="motion", needs=Shockwave)
class ShockwaveGrowth(esper.Processor):
    """Grows each shockwave's ring until it reaches its range."""

    def process(self, scene: SceneInstance) -> None:
        with scene.columns(Shockwave) as waves:
            waves.radius += waves.speed * scene.dt * (waves.radius < waves.range)


@component
class Heat(Warp):
    """An effect: makes the picture shimmer, as hot air does."""

    size: Size | None = None
    """An upright oval around the entity. The whole view when absent."""
    strength: float = 3
    """The most pixels by which it shifts the picture."""
    wavelength: Annotated[float, Number(1)] = 36
    """The size of its ripples."""
    speed: float = 60
    """Pixels a second at which they rise."""

    def snippet(self, renderer: "Renderer") -> Snippet:
        return built_in("heat")

    def is_idle(self) -> bool:
        return not self.strength

    def half_size(self) -> tuple[float, float]:
        return (self.size[0] / 2, self.size[1] / 2) if self.size else (math.inf, math.inf)
