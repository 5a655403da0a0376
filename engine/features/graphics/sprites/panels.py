"""Nine-slice panels: sprites whose corners keep their size, while the rest stretches or tiles.

A frame is cut into nine *patches*, each with its own place in the atlas, so that filtering never
mixes two of them. A panel has a quad for each patch, or for each tile of one.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from typing import Annotated, Any, NamedTuple

import numpy as np

from engine.assets.images import MAX_IMAGE_SIDE, Border, Frame
from engine.errors import Invalid
from engine.features.graphics.sprites.images import AtlasImage
from engine.render.atlas import Atlas
from engine.render.meshes import CORNERS, HeaderField
from engine.schema.field_types import BoundedItemsType, ValueContext, WholeNumber
from engine.schema.values import ValueType, wrong_type

MAX_TILES = 50_000  # quads, in all the frames of one panel
_LEAST_TILE = 64  # texels. A smaller patch is repeated in the atlas, so that it needs fewer quads
_NO_BORDER = 0, 0, 0, 0


class BorderType(BoundedItemsType):
    def takes(self, given: ValueType) -> bool:
        return given is ValueType.NUMBER or super().takes(given)

    def accept(self, value: Any, context: ValueContext) -> tuple[Any, ...]:
        widths = super().accept(value, context)
        if len(widths) == 3:
            raise wrong_type(self.label, value)
        return widths * (4 // len(widths))


_LABEL = "one width; across and down; or left, top, right and bottom"
BorderWidths = Annotated[Border, BorderType(WholeNumber(0), label=_LABEL, max_count=4)]


class _Strip(NamedTuple):
    """A row or a column of patches, measured along one axis."""

    first_texel: int
    texels: int
    copies: int  # in the atlas
    edges: Any  # of its quads on the panel
    tile_length: float  # on the panel. The last quad may be shorter, and so show only a part


class NineSlice(NamedTuple):
    """The fields of a sprite that make it a panel."""

    border: Border | None
    scale: float
    is_tiled: bool

    def border_of(self, frame: Frame) -> Border:
        return self.border or frame.border or _NO_BORDER

    def applies_to(self, frame: Frame) -> bool:
        return self.is_tiled or any(self.border_of(frame))

    def check(self, frame: Frame) -> None:
        (left, top, right, bottom), (width, height) = self.border_of(frame), frame.size
        if left + right >= width or top + bottom >= height:
            raise Invalid(
                f"A border of {left} {top} {right} {bottom} (left, top, right, bottom) leaves no "
                f"middle in a frame that is {width} by {height}."
            )

    def least_size(self, frame: Frame) -> tuple[float, float]:
        """The size of the borders alone. On a smaller panel, they shrink."""
        left, top, right, bottom = self.border_of(frame)
        return (left + right) * self.scale, (top + bottom) * self.scale

    def quads(
        self, atlas: Atlas, image: AtlasImage, size: Sequence[float], smooth: bool
    ) -> tuple[Any, int]:
        """Quads by piece, frame and mip level, centred on the origin; and their atlas page."""
        if sum(math.prod(frame.size) for frame in set(image.frames)) > MAX_IMAGE_SIDE**2:
            raise Invalid("Untrimmed, the frames add up to more than the largest image.")
        patches: dict[Frame, int] = {}
        by_frame, count = [], 0
        for frame in image.frames:
            self.check(frame)
            pieces = [np.zeros((0, 7))]
            for down, across in product(*(self._strips(frame, size, axis) for axis in (1, 0))):
                part = across.first_texel, down.first_texel, across.texels, down.texels
                patch = frame.cropped(part)._replace(copies=(across.copies, down.copies))
                _check_count(count := count + (len(across.edges) - 1) * (len(down.edges) - 1))
                pieces.append(_pieces(patches.setdefault(patch, len(patches)), across, down))
            by_frame.append(np.concatenate(pieces)[: 0 if frame.is_empty else None])
        table = np.zeros((max(1, *map(len, by_frame)), len(by_frame), 7))  # spare pieces are points
        for number, frame_pieces in enumerate(by_frame):
            table[: len(frame_pieces), number] = frame_pieces
        patch_quads, page = replace(image, frames=tuple(patches)).quads(atlas, 1, 1, smooth)
        quads = patch_quads[table[..., 0].astype(np.intp)]
        low, high, shown = (table[:, :, None, None, at : at + 2] for at in (1, 3, 5))
        texels = quads[..., 1:, 2:]
        texels[:] = texels[..., :1, :] + (texels - texels[..., :1, :]) * shown
        quads[..., 1:, :2] = np.where(CORNERS, high, low) - np.divide(size, 2)
        density = (texels[:, :, :1, 2:3] - texels[:, :, :1, :1]) / np.maximum(high - low, 1e-9)
        quads[..., 0, HeaderField.TEXELS_PER_UNIT] = density.min(axis=(3, 4))
        return quads, page

    def _strips(self, frame: Frame, size: Sequence[float], axis: int) -> list[_Strip]:
        pairs = zip(size, self.least_size(frame), strict=True)
        scale = self.scale * min([1, *(side / least for side, least in pairs if least)])
        (near, far), whole = self.border_of(frame)[axis::2], frame.size[axis]
        start, middle = near * scale, whole - near - far
        stop = max(size[axis] - far * scale, start)
        copies, tile_length, edges = 1, stop - start, np.array([start, stop])
        if self.is_tiled:
            copies = math.ceil(_LEAST_TILE / middle)
            tile_length = copies * middle * self.scale
            _check_count(count := math.ceil((stop - start) / tile_length))
            edges = np.minimum(start + np.arange(count + 1) * tile_length, stop)
        strips = [
            _Strip(0, near, 1, np.array([0, start]), start),
            _Strip(near, middle, copies, edges, tile_length),
            _Strip(whole - far, far, 1, np.array([stop, size[axis]]), size[axis] - stop),
        ]
        return [strip for strip in strips if strip.texels]


def _check_count(tiles: int) -> None:
    if tiles > MAX_TILES:
        raise Invalid("The <sprite> has too many tiles. Lessen 'size', or raise 'border_scale'.")


def _pieces(patch: int, across: _Strip, down: _Strip) -> Any:
    """For each quad: its patch; its left, top, right and bottom; and how much of it is shown."""
    corners = np.dstack(np.meshgrid(across.edges, down.edges))
    low, high = corners[:-1, :-1].reshape(-1, 2), corners[1:, 1:].reshape(-1, 2)
    shown = (high - low) / np.maximum((across.tile_length, down.tile_length), 1e-9)
    return np.hstack([np.full((len(low), 1), patch), low, high, shown])
