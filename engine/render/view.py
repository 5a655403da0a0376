"""The camera's maths: what part of the world is shown, and where in the window."""

import cmath
import math
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple, Protocol

import numpy as np

from engine.compiler.elements import Layer

Projection = Literal["flat", "topdown", "isometric"]
LEVEL_LAYER = Layer(name="main")  # stands for *the level*: any layer that moves with the world
MIN_PERSPECTIVE_W = 0.125  # the least perspective divisor, so nothing grows more than 8 times
_EIGHTH_TURN = cmath.rect(1, math.pi / 4)
_LONGEST_STEP = 2048
_MOST_COPIES = 32  # of a repeating layer, along each axis
# Pixel art rounds up only from 0.63. A sprite of an odd size rests at a half, give or take the slop
# of physics, and must not flicker there.
_ROUNDING = 0.37 + 0.37j


def whole(points: Any) -> Any:
    """Rounds a complex number, or an array of them, to whole pixels."""
    if isinstance(points, np.ndarray):
        return np.floor((points + _ROUNDING).view(float)).view(complex)
    point = points + _ROUNDING
    return complex(point.real // 1, point.imag // 1)


class HeightField(Hashable, Protocol):
    """Hilly ground, such as a `<landscape>`."""

    tallest: float

    def surface(self, points: Any) -> Any:
        """The height of the ground at points, given as complex numbers."""


def clamp_to_bounds(
    centre: tuple[float, float], bounds: tuple[float, ...], size: complex, angle: float
) -> tuple[float, float]:
    """The nearest centre that keeps a view of this size and angle inside the bounds.

    Along an axis on which the view is larger than the bounds, it is centred on them.
    """
    cos, sin = abs(math.cos(math.radians(angle))), abs(math.sin(math.radians(angle)))
    spans = size.real * cos + size.imag * sin, size.real * sin + size.imag * cos
    per_axis = []
    for at, span, low, high in zip(centre, spans, bounds[:2], bounds[2:], strict=True):
        least, most = low + span / 2, high - span / 2
        per_axis.append(min(max(at, least), most) if least <= most else (low + high) / 2)
    return per_axis[0], per_axis[1]


class CameraTarget(NamedTuple):
    """The entity that a camera follows."""

    row: int
    position: complex
    last_move: complex


class Viewport(NamedTuple):
    """A part of the screen, in whole pixels."""

    left: int
    top: int
    width: int
    height: int

    @classmethod
    def rounded(cls, left: float, top: float, width: float, height: float) -> "Viewport":
        """Rounds the edges and not the size, so that neighbours leave no gap."""
        x, y, right, bottom = (
            math.floor(edge + 0.501) for edge in (left, top, left + width, top + height)
        )
        return cls(x, y, max(right - x, 0), max(bottom - y, 0))

    @property
    def size(self) -> tuple[int, int]:
        return self.width, self.height

    @property
    def corner(self) -> complex:
        return complex(self.left, self.top)

    @property
    def middle(self) -> complex:
        return complex(self.left + self.width / 2, self.top + self.height / 2)

    def contains(self, pixel: complex) -> bool:
        return 0 <= pixel.real - self.left < self.width and 0 <= pixel.imag - self.top < self.height

    def in_frame(self, size: tuple[int, int], frame: tuple[int, ...]) -> "Viewport":
        """From the pixels of a game of this size, to a frame's, with y up as OpenGL has it."""
        x, y = frame[0] / size[0], frame[1] / size[1]
        left, top, width, height = self
        return self.rounded(left * x, (size[1] - top - height) * y, width * x, height * y)


@dataclass
class View:
    """What a camera sees, as set by a system of the `frame` stage. Points are complex numbers.

    With no `centre`, it shows from `0 0` to the game's size. A method's `size` is the game's, and
    its pixels count from the screen's top left. `rewind` goes back by that fraction of a tick.
    """

    centre: tuple[float, float] | None = None
    last_move: tuple[float, float] = (0.0, 0.0)  # how far the centre moved in the last tick
    zoom: float = 1.0
    angle: float = 0.0  # degrees
    last_turn: float = 0.0  # how far the angle moved in the last tick
    bounds: tuple[float, ...] | None = None  # the view stays inside these, between ticks too
    projection: Projection = "flat"
    camera_height: float = 1e9  # in a top-down view
    height_field: HeightField | None = None
    # Only for pixel art:
    subpixels: int = 0  # each layer scrolls in this many steps for a pixel; with 0, freely
    glides: bool = False  # the camera would like more than one step
    target: CameraTarget | None = None
    # Only for a camera that says where or what it draws:
    camera: int | None = None  # its entity's serial
    viewport: Viewport | None = None  # for a render texture, all of that
    texture: int | None = None  # the serial of the entity whose render texture it draws into
    hidden: frozenset[str] = frozenset()  # the layers that it leaves out
    is_lit: bool = True
    background: int | None = None  # a packed colour, in place of the scene's
    # By name: the viewport to which each screen layer with a `camera` is fixed.
    huds: Mapping[str, Viewport] = field(default_factory=dict)

    def area(self, size: tuple[int, int]) -> Viewport:
        return self.viewport or Viewport(0, 0, *size)

    def middle(self, size: tuple[int, int]) -> complex:
        return self.viewport.middle if self.viewport else complex(*size) / 2

    def extent(self, size: tuple[int, int]) -> tuple[int, int]:
        """Its own width and height."""
        return self.viewport.size if self.viewport else size

    def shows(self, layer: Layer) -> bool:
        return layer.name not in self.hidden

    @property
    def is_isometric(self) -> bool:
        return self.projection == "isometric"

    def at(self, rewind: float) -> "View":
        """The view at one moment of the last tick, with no motion."""
        centre, target = self.centre, self.target
        if centre:
            centre = centre[0] - self.last_move[0] * rewind, centre[1] - self.last_move[1] * rewind
        if target:
            target = CameraTarget(target.row, target.position - target.last_move * rewind, 0j)
        angle = self.angle - self.last_turn * rewind
        return replace(
            self, centre=centre, last_move=(0, 0), angle=angle, last_turn=0, target=target
        )

    def to_picture(self, layer: Layer, offset: complex, rewind: float = 0) -> complex:
        """From an offset along the ground of a world layer, to one in game pixels."""
        is_tilted = self.is_isometric and layer.moves_with_world
        angle = self.angle - self.last_turn * rewind - 45 * is_tilted
        offset *= cmath.rect(self.zoom, -math.radians(angle))
        return complex(offset.real, offset.imag / (1 + is_tilted))

    def from_picture(self, layer: Layer, offset: complex, rewind: float = 0) -> complex:
        """The inverse of `to_picture`."""
        is_tilted = self.is_isometric and layer.moves_with_world
        angle = self.angle - self.last_turn * rewind - 45 * is_tilted
        offset = complex(offset.real, offset.imag * (1 + is_tilted))
        return offset / cmath.rect(self.zoom, -math.radians(angle))

    def shows_height(self, layer: Layer) -> bool:
        """Whether height affects where things are drawn on this layer."""
        return self.projection != "flat" and layer.moves_with_world

    def layer_camera(
        self, layer: Layer, size: tuple[int, int], rewind: float = 0
    ) -> tuple[tuple[float, float], float, float]:
        """The layer's point that is in the middle of the view, and its zoom and angle."""
        if layer.space == "screen":
            hud = self.huds.get(layer.name)
            middle = self.middle(size) - (hud.corner if hud else 0)
            return (middle.real, middle.imag), 1.0, 0.0
        # Parallax goes by the game's size, so that resizing a viewport slides no layer.
        middle, extent = complex(*size) / 2, complex(*self.extent(size))
        angle, offset = self.angle - self.last_turn * rewind, 0j
        if self.centre:
            at = (
                self.centre[0] - self.last_move[0] * rewind,
                self.centre[1] - self.last_move[1] * rewind,
            )
            if self.bounds:
                at = clamp_to_bounds(at, self.bounds, extent / self.zoom, angle)
            offset = complex(*at) - middle
        if self.projection == "isometric" and layer.moves_with_world:
            angle -= 45
        elif self.projection == "isometric":  # a backdrop scrolls the way that the ground seems to
            offset *= _EIGHTH_TURN
            offset = complex(offset.real, offset.imag / 2)
        origin = complex(*layer.parallax_origin) if layer.parallax_origin else middle
        offset += middle - origin
        across, down = layer.parallaxes
        centre = origin + complex(offset.real * across, offset.imag * down)
        if steps := self.subpixels:  # the layer's origin goes on a corner of a pixel
            corner = whole((self.to_picture(layer, centre, rewind) - extent / 2) * steps) / steps
            centre = self.from_picture(layer, corner + extent / 2, rewind)
        return (centre.real, centre.imag), self.zoom, angle

    def project(
        self, layer: Layer, size: tuple[int, int], points: Any, z: Any, rewind: float = 0
    ) -> Any:
        """From points at heights `z` to game pixels. quads/height.vert does the same."""
        centre, zoom, angle = self.layer_camera(layer, size, rewind)
        offset = (points - complex(*centre)) * cmath.rect(zoom, -math.radians(angle))
        if self.shows_height(layer) and self.projection == "isometric":
            offset = offset.real + 1j * (offset.imag / 2 - z * zoom)
        elif self.shows_height(layer):
            offset = offset / np.maximum(1 - z / self.camera_height, MIN_PERSPECTIVE_W)
        return offset + self.middle(size)

    def unproject(self, layer: Layer, size: tuple[int, int], pixels: Any, z: Any = 0) -> Any:
        """The inverse of `project`: the points at heights `z` that are seen at these pixels."""
        centre, zoom, angle = self.layer_camera(layer, size)
        offset = pixels - self.middle(size)
        if self.shows_height(layer) and self.projection == "isometric":
            offset = offset.real + 2j * (offset.imag + z * zoom)
        elif self.shows_height(layer):
            offset = offset * np.maximum(1 - z / self.camera_height, MIN_PERSPECTIVE_W)
        return complex(*centre) + offset / cmath.rect(zoom, -math.radians(angle))

    @property
    def rounding_slack(self) -> float:
        """How far pixel art may draw the camera from its true place, in the world's pixels."""
        return 2 + 2 / self.zoom if self.subpixels else 0

    def visible_bounds(self, layer: Layer, size: tuple[int, int], tallest: float) -> Any:
        """Left, top, right and bottom around all that is in view, throughout the last tick."""
        middle, half = self.middle(size), complex(*self.extent(size)) / 2
        if self.last_turn:  # enough for any angle
            half = (1 + 1j) * abs(half)
        corners = middle + np.array([half, -half, half.conjugate(), -half.conjugate()])
        heights = np.array([[0], [tallest]]) if self.shows_height(layer) else 0
        points = self.unproject(layer, size, corners, heights).ravel()
        x, y = points.real.tolist(), points.imag.tolist()
        travel = math.hypot(*self.last_move) + self.rounding_slack
        margin = min(travel * max(map(abs, layer.parallaxes)), _LONGEST_STEP) + 2 / self.zoom
        return np.array([min(x) - margin, min(y) - margin, max(x) + margin, max(y) + margin])


class Subviews(list[View]):
    """The views that are drawn before the whole screen's: into textures, and then in viewports."""


class LayerRepeats(NamedTuple):
    """The copies of a repeating layer that are in view. Contents may overhang by half a period."""

    first: tuple[float, ...]  # the shift of the first copy
    counts: tuple[int, ...]  # across and down; at least two if it repeats

    @classmethod
    def of(
        cls, layer: Layer, view: tuple[float, ...], size: tuple[int, int], time: float
    ) -> "LayerRepeats":
        *centre, zoom, angle = view
        per_axis = []
        for middle, side, period, drift in zip(
            centre, size, layer.repeat, layer.drift, strict=True
        ):
            if not period:
                per_axis.append((0.0, 1))
                continue
            period = max(period, 1e-3)
            half = min((math.hypot(*size) if angle else side) / 2 / zoom, _MOST_COPIES / 2 * period)
            shift = drift * time % period
            first = math.ceil((middle - shift - half) / period - 1.5)
            last = math.floor((middle - shift + half) / period + 0.5)
            per_axis.append((shift + first * period, last - first + 1))
        return cls(*zip(*per_axis, strict=True))


def enlarged_size(size: tuple[int, int], room: tuple[int, int] = (1280, 800)) -> tuple[int, int]:
    """The largest whole multiple of a pixel art game's size that fits, or else the size itself."""
    scale = max(min(room[0] // size[0], room[1] // size[1]), 1)
    return size[0] * scale, size[1] * scale


class Letterbox(NamedTuple):
    """The largest area with the game's proportions, centred in a framebuffer, in its pixels."""

    left: int
    top: int
    width: int
    height: int

    @classmethod
    def fit(
        cls, size: tuple[int, int], framebuffer: tuple[int, int], pixel_art: bool = False
    ) -> "Letterbox":
        """Pixel art is enlarged only by a whole number. It still shrinks to fit."""
        scale = min(framebuffer[0] / size[0], framebuffer[1] / size[1])
        scale = math.floor(scale) if pixel_art and scale > 1 else scale
        width, height = (max(round(side * scale), 1) for side in size)
        return cls((framebuffer[0] - width) // 2, (framebuffer[1] - height) // 2, width, height)

    def to_view(self, x: float, y: float, size: tuple[int, int]) -> tuple[float, float]:
        """From the framebuffer's pixels to the game's."""
        return (x - self.left) * size[0] / self.width, (y - self.top) * size[1] / self.height
