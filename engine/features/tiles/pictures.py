"""Puts tiles' pictures in the mesh pool, each with a TILE proxy for each way that it is shown."""

from bisect import bisect_right
from functools import partial
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from engine.assets.images import Frame, read_image
from engine.features.graphics.sprites.images import MAPS, AtlasImage, map_paths
from engine.features.tiles.numbering import Numbering, place_picture
from engine.features.tiles.squares import Squares
from engine.features.tiles.tiles import NUMBER_BITS
from engine.features.tiles.tileset import Tileset
from engine.render.atlas import Atlas
from engine.render.meshes import Blend, Mesh, QuadMode, ShaderFeature, proxy_quads
from engine.render.pool import MeshPool, StateField
from engine.schema.colors import pack_color


class TileStyle(NamedTuple):
    """All that a layer's proxies depend on."""

    squares: Squares
    numbering: Numbering
    smooth: bool
    blend: Blend
    detail: float  # a picture that is scaled by less than one over this is drawn from its mipmaps


class Look(NamedTuple):
    """How one tile is drawn. A still tile has one frame."""

    proxies: tuple[int, ...]  # by frame
    ends: list[float]  # when each frame ends
    is_inside: bool  # it stays within its square's bounding box
    is_cover: bool  # it hides all of that box

    def proxy_at(self, time: float) -> int:
        if not self.ends[-1]:
            return self.proxies[0]
        return self.proxies[bisect_right(self.ends, (time + 1e-9) % self.ends[-1])]


class Looks:
    """The looks of one style, made as they are first needed."""

    def __init__(self, style: TileStyle) -> None:
        self.style = style
        self.overhang = max(each.overhang(style.squares) for _, each in style.numbering.sets)
        self._made: dict[int, Look | None] = {}

    def get(self, key: int, pool: MeshPool, atlas: Atlas) -> Look | None:
        """`key` is a square's number, above the 32 bits of the number that its edges make it."""
        if key not in self._made:
            self._made[key] = self._make(*divmod(key, 1 << 32), pool, atlas)
        return self._made[key]

    def _make(self, number: int, shown: int, pool: MeshPool, atlas: Atlas) -> Look | None:
        if (found := self.style.numbering.find(number)) is None:
            return None
        shown_id = found.id + (shown & NUMBER_BITS) - (number & NUMBER_BITS)
        frames, durations = found.tileset.animation(shown_id, found.id)
        made = (
            self._frame(found.tileset, frame, shown & ~NUMBER_BITS, pool, atlas)
            for frame in frames or [shown_id]
        )
        proxies, are_inside, are_covers = zip(*made, strict=True)
        return Look(proxies, list(accumulate(durations or [0])), all(are_inside), all(are_covers))

    def _frame(
        self, tileset: Tileset, tile: int, flips: int, pool: MeshPool, atlas: Atlas
    ) -> tuple[int, bool, bool]:
        """One frame's proxy, `is_inside` and `is_cover`."""
        squares, _, smooth, blend, detail = self.style
        path, region = tileset.picture(tile)
        size = np.array(region[2:])
        scale, matrix, centre = place_picture(tileset, size, flips, squares)
        is_from_sheet = tileset.image and path == tileset.image.path
        maps = map_paths(getattr(tileset, name) for name in MAPS) if is_from_sheet else ()
        swaps = (pack_color(str(tileset.transparent)), 0) if tileset.transparent else ()
        image = AtlasImage(path, (Frame(region, region[2:]),), maps, swaps=swaps)
        settings = *scale.tolist(), smooth
        picture, _ = pool.add_mesh(
            (image, *settings), "normal", partial(image.figure, atlas, *settings)
        )
        is_filtered = smooth or detail * min(scale) < 1

        def make() -> Mesh:
            """As quads/tile.vert reads it."""
            bounds = np.array(squares.bounds(self.overhang))
            quads = proxy_quads([(QuadMode.TILE, picture, *squares.step)], bounds)
            quads[0, 1:, 2:] = *matrix.T, centre, squares.step_bounds[:2]
            features = ShaderFeature(ShaderFeature.IMAGES * bool(is_filtered))
            return Mesh(quads, int(pool.states[picture, StateField.PAGE]), features=features)

        key = picture, flips, squares, tileset.name, self.overhang, blend, is_filtered
        half = abs(matrix) @ (size * scale / 2)
        gaps = [*(centre - half), *((squares.width, squares.height) - centre - half)]
        left, top, width, height = region
        is_cover = max(map(abs, gaps)) < 1e-9 and not swaps and squares.orientation == "orthogonal"
        if is_cover:
            pixels = np.asarray(read_image(path).crop((left, top, left + width, top + height)))
            is_cover = pixels[..., 3].min() == 255
        return pool.add_mesh(key, blend, make)[0], min(gaps) > -1e-9, is_cover
