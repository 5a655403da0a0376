"""The texture atlas: images packed in rows (shelves) on large pages, to share draw calls."""

from collections.abc import Callable, Hashable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from engine.assets.images import read_image
from engine.errors import Invalid
from engine.render.canvas_inputs import Pixels
from engine.render.textures import DataTexture

if TYPE_CHECKING:
    from engine.render.raster_cache import RasterCache

PAGE_SIZE = 2048
# A page has one texture for each *plane* of its images, all with the same layout. The planes are
# "colors" (4 bytes, premultiplied) or "indexes" (1 byte, into a palette), and perhaps "normals" (2
# bytes), "occlusion" and "shadows" (1 byte each).
Planes = Mapping[str, Any]
Page = dict[str, Any]


class AtlasPosition(NamedTuple):
    """Where an image's top left is in the atlas."""

    page: int
    x: int
    y: int


def _premultiplied(data: bytes, size: tuple[int, int]) -> bytes:
    from PIL import Image

    return Image.frombuffer("RGBA", size, data, "raw", "RGBA", 0, 1).convert("RGBa").tobytes()


class _Shelves:
    """The free space on the pages that have one combination of planes."""

    def __init__(self) -> None:
        self.shelves: list[list[int]] = []  # each is a page, y, height and width used
        self.open_page: tuple[int, int] | None = None  # the page and y of the next shelf


class Atlas:
    def __init__(self, context: Any) -> None:
        self._context = context
        self.pages: list[Page] = []
        self.palettes = DataTexture(context, np.float32)
        self._palette_starts: dict[bytes, int] = {}
        self._shelves: dict[tuple[str, ...], _Shelves] = {}
        self._packed: dict[Hashable, Any] = {}
        self._file_pages: dict[Pixels, int] = {}
        self._free_pages: list[int] = []
        self.texture_pages: dict[int, int] = {}  # of render textures, by their entities' serials

    @cached_property
    def rasters(self) -> "RasterCache":
        from engine.render.raster_cache import RasterCache

        return RasterCache(self._context)

    @property
    def has_rasters(self) -> bool:
        return "rasters" in vars(self)

    def get(
        self, key: Hashable, make: Callable[[], tuple[Planes, Any]]
    ) -> tuple[AtlasPosition, Any]:
        """Packs an image the first time that its key is seen.

        `make` returns an (h, w, n) array of bytes for each plane, and any details to cache with it.
        """
        if key not in self._packed:
            planes, details = make()
            height, width = next(iter(planes.values())).shape[:2]
            position = self._allocate(planes, width, height)
            for name, pixels in planes.items():
                self.pages[position.page][name].write(
                    pixels.tobytes(), (position.x, position.y, width, height)
                )
            self._packed[key] = position, details
        return self._packed[key]  # type: ignore[no-any-return]

    def write_page(self, pixels: Pixels, page: int | None = None) -> int:
        """Gives an image a page to itself, so that it can change. Replaces `page`, if given."""
        context, (data, _, channels, smooth, repeats) = self._context, pixels
        size = pixels.full_size
        self._check_size(*size)
        if page is None:
            page = self._free_pages.pop() if self._free_pages else self._add_page({}, *size)
        texture = self.pages[page].get("colors")
        if texture is None or (texture.size, texture.components) != (size, channels):
            texture = self.pages[page]["colors"] = context.texture(size, channels)
            texture.swizzle = "RRR1" if channels == 1 else "RGBA"
        texture.repeat_x = texture.repeat_y = repeats
        enlarged = context.LINEAR if smooth else context.NEAREST
        if isinstance(data, bytes):
            texture.write(_premultiplied(data, size) if channels == 4 else data)
            texture.filter = enlarged, enlarged
        else:  # only a file has mipmaps, which would be slow to make for every frame
            texture.write(read_image(data).tobytes())
            texture.build_mipmaps()
            texture.filter = context.LINEAR_MIPMAP_NEAREST, enlarged
        return page

    def free_page(self, page: int) -> None:
        """Frees a page from `write_page`, for reuse."""
        self.pages[page] = {}
        self._free_pages.append(page)

    def file_page(self, pixels: Pixels) -> int:
        """`write_page` for an image file, whose page all meshes share."""
        if pixels not in self._file_pages:
            self._file_pages[pixels] = self.write_page(pixels)
        return self._file_pages[pixels]

    def texture_page(self, serial: int, size: tuple[int, int]) -> int:
        """The page of an entity's render texture. It starts transparent."""
        page = self.texture_pages.get(serial)
        if page is None or self.pages[page]["colors"].size != size:
            blank = Pixels(bytes(size[0] * size[1] * 4), size, 4, True, False)
            page = self.texture_pages[serial] = self.write_page(blank, page)
        return page

    def palette(self, colors: Any) -> int:
        """Stores up to 256 premultiplied colours, and returns their first index in `palettes`."""
        if (key := colors.tobytes()) not in self._palette_starts:
            start = self._palette_starts[key] = 256 * len(self._palette_starts)
            self.palettes.reserve(start + 256)
            self.palettes.array[start : start + len(colors)] = colors / 255
            self.palettes.upload(start, start + 256)
        return self._palette_starts[key]

    def _allocate(self, planes: Planes, width: int, height: int) -> AtlasPosition:
        # Pages with several planes are smaller, since each combination has its own pages.
        side = PAGE_SIZE if len(planes) == 1 else PAGE_SIZE // 2
        if max(width, height) > side:
            return AtlasPosition(self._add_page(planes, width, height), 0, 0)
        free = self._shelves.setdefault(tuple(planes), _Shelves())
        for shelf in free.shelves:  # the first with room that would not waste much height
            page, y, shelf_height, used = shelf
            if height <= shelf_height <= height * 1.5 + 4 and used + width <= side:
                shelf[3] += width
                return AtlasPosition(page, used, y)
        if free.open_page is None or free.open_page[1] + height > side:
            free.open_page = self._add_page(planes, side, side), 0
        page, y = free.open_page
        free.open_page = page, y + height
        free.shelves.append([page, y, height, width])
        return AtlasPosition(page, 0, y)

    def _check_size(self, width: int, height: int) -> None:
        if max(width, height) > self._context.info["GL_MAX_TEXTURE_SIZE"]:
            raise Invalid("The image is too large for this graphics driver. Split it up.")

    def _add_page(self, planes: Planes, width: int, height: int) -> int:
        context = self._context
        self._check_size(width, height)
        self.pages.append(
            {name: context.texture((width, height), p.shape[2]) for name, p in planes.items()}
        )
        return len(self.pages) - 1
