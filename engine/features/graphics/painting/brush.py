"""Lays an entity's cutouts on a render texture. Points are complex numbers."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from engine.features.graphics.masking import Matte
from engine.features.graphics.painting.cutouts import WHITE, Cutout, unpacked
from engine.features.graphics.painting.looks import Looks
from engine.features.graphics.render_textures.pixels import PaintedTextures, Painting
from engine.geometry.pose import Pose
from engine.render.meshes import Blend
from engine.render.painters import Drawable
from engine.render.view import whole
from engine.runtime.scene import SceneInstance
from engine.world.entities import Record, pose_of

_TIE_BREAK = (1 + 1j) / 64  # keeps hard edges off the centres of pixels, as the quad shader does


class _Axes(NamedTuple):
    """An affine transform: where the origin goes, and a step along x and along y."""

    origin: complex
    x: complex
    y: complex

    @classmethod
    def of(cls, pose: Pose) -> "_Axes":
        return cls(complex(pose.x, pose.y), complex(*pose.apply(1, 0)), complex(*pose.apply(0, 1)))

    def step(self, point: complex) -> complex:
        return point.real * self.x + point.imag * self.y

    def after(self, inner: "_Axes") -> "_Axes":
        return _Axes(self.origin + self.step(inner.origin), self.step(inner.x), self.step(inner.y))

    @property
    def area(self) -> float:
        return (self.x.conjugate() * self.y).imag

    def inverse(self) -> "_Axes":
        x, y = complex(self.y.imag, -self.x.imag), complex(-self.y.real, self.x.real)
        linear = _Axes(0j, x / self.area, y / self.area)
        return linear._replace(origin=-linear.step(self.origin))


class Brush:
    def __init__(self, scene: SceneInstance) -> None:
        self.world, self._looks = scene.world, Looks(scene)
        self._paintings = scene.resource(PaintedTextures)
        self._is_pixel_art = scene.program.settings.pixel_art

    def paint(
        self, textures: list[Record], model: Record, pose: Pose, tint: int, blend: Blend | None
    ) -> None:
        """Paints an entity and its visible descendants, as if it had this pose."""
        family = sorted(self._family(model, _Axes.of(pose), 0), key=lambda each: each[:2])
        for texture in textures:
            if not (texture_axes := _Axes.of(pose_of(texture))).area:
                continue
            painting = self._paintings.of(texture)
            middle = _Axes(complex(*painting.size) / 2, 1, 1j)
            from_world = middle.after(texture_axes.inverse())
            for _, _, record, axes in family:
                self._paint_one(painting, record, from_world.after(axes), tint, blend)

    def _family(
        self, record: Record, axes: _Axes, z: float
    ) -> Iterator[tuple[float, int, Record, _Axes]]:
        yield z, record.serial, record, axes
        columns = self.world.columns
        for child in record.children or ():
            is_mask = self.world.store(Matte).has(child.row)
            if child.alive and columns["visible"].cells[child.row] and not is_mask:
                x, y, angle, scale, flip = (c.cells[child.row] for c in self.world.pose_columns)
                own = _Axes.of(Pose(x, y, angle, scale, -1 if flip else 1))
                yield from self._family(child, axes.after(own), z + columns["z"].cells[child.row])

    def _paint_one(
        self, painting: Painting, record: Record, axes: _Axes, tint: int, blend: Blend | None
    ) -> None:
        if not 1e-9 < abs(axes.area) < 1e18:
            return
        # Steps of half an octave, so that stamps of many sizes share their cutouts.
        density = 2 ** (math.ceil(math.log2(abs(axes.x)) * 2 - 1e-6) / 2)
        if self._is_pixel_art:
            middle = complex(*painting.size) / 2
            axes = axes._replace(origin=whole(axes.origin - middle) + middle)
        stores = [store for store in record.stores() if issubclass(store.type, Drawable)]
        order, row = self.world.layout.component_order, record.row
        for store in sorted(stores, key=lambda each: order[each.spec.name]):
            silhouette = store["silhouette"].cells[row] if "silhouette" in store.by_name else 0
            for cutout, own_tint in self._looks.of(store, row, density):
                color = unpacked(own_tint) * store["opacity"].cells[row]
                for each in (cutout.color, tint):
                    color = color if each == WHITE else color * unpacked(each)
                if color[3] or "replace" in (blend, store["blend"].cells[row]):
                    placed = axes
                    if cutout.is_in_world and (own := _Axes.of(pose_of(record))).area:
                        placed = axes.after(own.inverse())
                    is_smooth = cutout.is_smooth and not self._is_pixel_art
                    if found := _sampled(painting, cutout, placed, is_smooth):
                        _blend(*found, color, silhouette, blend or store["blend"].cells[row])


def _sampled(
    painting: Painting, cutout: Cutout, axes: _Axes, is_smooth: bool
) -> tuple[Any, Any] | None:
    """The texture's pixels that a cutout reaches, and its own at each of those."""
    (left, top, right, bottom), (width, height) = cutout.box, cutout.image.size
    across, down = (right - left) / width, (bottom - top) / height
    axes = axes.after(_Axes(complex(left, top), across, 1j * down))
    if abs(axes.area) < 1e-12:
        return None
    origin = axes.origin if is_smooth else axes.origin + _TIE_BREAK
    corners = [origin + x * axes.x + y * axes.y for x in (0, width) for y in (0, height)]
    xs, ys = [each.real for each in corners], [each.imag for each in corners]
    x, y = max(math.floor(min(xs)), 0), max(math.floor(min(ys)), 0)
    end_x, end_y = map(min, (math.ceil(max(xs)), math.ceil(max(ys))), painting.size)
    if end_x <= x or end_y <= y:
        return None
    if not is_smooth and (axes.x, axes.y) == (1, 1j):  # pixel for pixel
        left, top = math.floor(x + 0.5 - origin.real), math.floor(y + 0.5 - origin.imag)
        image = cutout.image.crop((left, top, left + end_x - x, top + end_y - y))
        return painting.to_change(x, y, end_x, end_y), np.asarray(image)
    start, along_x, along_y = axes._replace(origin=origin - complex(x, y)).inverse()
    matrix = along_x.real, along_y.real, start.real, along_x.imag, along_y.imag, start.imag
    resample = Image.Resampling.BILINEAR if is_smooth else Image.Resampling.NEAREST
    image = cutout.image.transform((end_x - x, end_y - y), Image.Transform.AFFINE, matrix, resample)
    return painting.to_change(x, y, end_x, end_y), np.asarray(image)


def _blend(pixels: Any, source: Any, color: Any, silhouette: int, blend: str) -> None:
    """The blends of render/quads.py, except that a texture may be transparent."""
    top = source * color
    alpha = top[..., 3:] / 255
    if silhouette:
        overlay = unpacked(silhouette)
        top[..., :3] += overlay[:3] * top[..., 3:] - top[..., :3] * overlay[3]
    if blend == "erase":
        mixed = pixels * (1 - alpha) - 0.49 * (alpha > 0)  # rounded down, or a ghost would stay
    elif blend == "replace":
        mixed = np.where(source[..., 3:], top, pixels)
    elif blend == "add":
        top[..., 3] = 0  # so it still adds to whatever is behind the texture
        mixed = np.minimum(pixels + top, 255)
    elif blend == "multiply":
        mixed = top * (pixels + (255 - pixels[..., 3:]) * (0, 0, 0, 1)) / 255 + pixels * (1 - alpha)
    else:
        mixed = top + pixels * (1 - alpha)
    pixels[:] = mixed + 0.5
