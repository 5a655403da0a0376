"""A *raster* is a part of a drawing that resvg draws, at whatever size it is needed."""

from concurrent.futures import Future
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import shapely
from PIL import Image

from engine.assets.extraction import extracted
from engine.assets.svg import resvg
from engine.assets.svg.coords import Area, Matrix, pose_matrix
from engine.assets.svg.filters import FilterCrop
from engine.errors import Origin

Box = tuple[float, float, float, float]  # left, top, right and bottom
CROPPED = '<filter region="crop"'  # starts the filter whose region a `FilterCrop` gives
_PREVIEW_SIDE = 192  # px
_MAX_SIDE = 4096
_MAX_SEARCHES = 6  # each looks three times as far for the edge of the picture


def matrix_text(matrix: Matrix) -> str:
    return f"matrix({' '.join(f'{value:.12g}' for value in matrix[:2].T.flat)})"


@dataclass(frozen=True)
class Raster:
    content: str  # SVG elements that need nothing else in their file
    transform: str  # from the content to the page
    view: tuple[float, float]  # the size that its percentages refer to
    fonts: tuple[str, ...]  # names of extracted files
    has_filter: bool
    origin: Origin = field(compare=False)
    crop: FilterCrop | None = None
    period: tuple[float, float] | None = None  # the size of a pattern's tile, on the page
    bounds: Box = (0, 0, 0, 0)  # on the page
    color: str = "#808080ff"  # its average colour, with its greatest alpha

    @property
    def area(self) -> Area:
        return shapely.box(*self.bounds)

    def draw(
        self, corner: Any, scale: float, size: Any, in_background: bool = False
    ) -> Future[Any]:
        """Starts to draw `size` pixels, `scale` to a unit, from a corner on the page.

        The result is (height, width, 4) premultiplied bytes.
        """
        stretch = np.ones(2)
        if self.period:
            # resvg rounds a pattern's tile to whole pixels, so the pattern would shift with the
            # scale. It is drawn a little larger, at a scale that needs no rounding, and reduced.
            tile = np.multiply(self.period, scale)
            stretch = np.minimum(np.ceil(tile - 1e-6).clip(1) / tile, _MAX_SIDE / np.array(size))
        width, height = np.ceil(np.multiply(size, stretch) - 1e-6).astype(int)
        to_pixels = matrix_text(np.diag([*stretch * scale, 1]) @ pose_matrix(np.negative(corner)))
        content = self.content
        if self.crop:
            box = *np.subtract(corner, 2 / scale), *np.add(corner, np.add(size, 2) / scale)
            content = content.replace(CROPPED, f"<filter {self.crop.attributes(box)}")
        svg = (
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}">'
            f'<g transform="{to_pixels} {self.transform}">'
            f'<svg width="{self.view[0]}" height="{self.view[1]}" overflow="visible">'
            f"{content}</svg></g></svg>"
        )

        def reduced(image: Image.Image) -> Any:
            box: Any = 0, 0, *np.minimum(np.multiply(size, stretch), image.size).tolist()
            return np.asarray(image.resize(tuple(size), Image.Resampling.BICUBIC, box))

        return resvg.draw(
            svg, extracted(""), list(map(extracted, self.fonts)), reduced, in_background
        )

    def within(self, box: Box) -> "Raster":
        """A copy with these bounds, and with the colour that it has there."""
        return replace(self, bounds=box, color=self._preview(np.array(box))[1])

    def measured(self, guess: Box, page: Box) -> "Raster | None":
        """A copy with its bounds and colour, or None if it shows nothing.

        resvg does not tell the bounds, so they are found in small previews: one round `guess`, and
        one of the page, for any part that is far from there.
        """
        near, color = self._search(np.array(guess))
        far, far_color = self._search(np.array(page))
        if near is None:
            near, color = far, far_color
        elif far is not None:
            slack = 4 * np.ptp(np.reshape([page, far], (-1, 2)), axis=0).max() / _PREVIEW_SIDE
            near = np.where((far - near) * (-1, -1, 1, 1) > 2 * slack, far, near)
        return None if near is None else replace(self, bounds=tuple(near.tolist()), color=color)

    def _search(self, box: Any) -> tuple[Any, str]:
        """`_preview`, of a box that is enlarged until the picture does not reach its edges."""
        margin = max((box[2:] - box[:2]).max() / 4, 1e-3)
        for _ in range(_MAX_SEARCHES):
            box = box + np.array([-margin, -margin, margin, margin])
            found, color = self._preview(box)
            if found is None or ((found[:2] > box[:2]) & (found[2:] < box[2:])).all():
                break
            margin = (box[2:] - box[:2]).max()
        return found, color

    def _preview(self, box: Any) -> tuple[Any, str]:
        """The bounds of what shows in a box, if anything does, and its colour."""
        scale = _PREVIEW_SIDE / max((box[2:] - box[:2]).max(), 1e-6)
        size = np.ceil((box[2:] - box[:2]) * scale).astype(int).clip(1)
        pixels = self.draw(box[:2], scale, size).result()
        if not (seen := Image.fromarray(pixels).getbbox()):
            return None, self.color
        found = np.add(seen, (-2, -2, 2, 2))
        shown = pixels[seen[1] : seen[3], seen[0] : seen[2]].reshape(-1, 4)
        total = shown.sum(axis=0, dtype=float)
        color = bytes([*np.rint(total[:3] * 255 / total[3]).astype(int), shown[:, 3].max()])
        return found / scale + np.tile(box[:2], 2), f"#{color.hex()}"
