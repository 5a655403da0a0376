"""Data textures, which shaders index as arrays; and render targets."""

from typing import Any, Literal

import numpy as np

TABLE_WIDTH = 1024  # texels; tables.glsl has the same number

Depth = Literal["plain", "deep", "float"]
# moderngl's dtypes, best first. Half floats would do, but Mesa's software rasteriser blends them at
# half the speed of 16-bit integers, and on ARM it blends bytes no faster.
_FORMATS: dict[Depth, tuple[str, ...]] = {
    "plain": ("nu2", "f1"),
    "deep": ("nu2", "f1"),
    "float": ("f4", "f2", "f1"),
}
_HEADROOM = 4.0  # a deep target holds sRGB values up to this, which is 25 times white's light


class DataTexture:
    """An array of four-component texels, with a copy on the GPU that shaders index."""

    def __init__(self, context: Any, dtype: type) -> None:
        self._context = context
        self.array: Any = np.zeros((0, 4), dtype)
        self.used: int | None = None  # if it is set, no texel from this one on is ever read
        self._texture: Any = None
        self.reserve(1)

    @property
    def texture(self) -> Any:
        """It is made when needed, since the array may grow many times before then."""
        if self._texture is None:
            context, size = self._context, (TABLE_WIDTH, len(self.array) // TABLE_WIDTH)
            self._texture = context.texture(size, 4, dtype=f"{self.array.dtype.kind}4")
            self._texture.filter = context.NEAREST, context.NEAREST
            self.upload(0, len(self.array[: self.used]))
        return self._texture

    def reserve(self, count: int) -> None:
        """Makes room for at least `count` texels, and keeps the contents."""
        if count > len(self.array):
            height = -(-max(count, len(self.array) * 3 // 2) // TABLE_WIDTH)
            grown = np.zeros((height * TABLE_WIDTH, 4), self.array.dtype)
            kept = self.array[: self.used]
            grown[: len(kept)] = kept
            self.array, self._texture = grown, None

    def upload(self, start: int, stop: int) -> None:
        """Copies a range of `array` to the GPU."""
        first, last = start // TABLE_WIDTH, -(-stop // TABLE_WIDTH)
        if self._texture is None:
            self.texture  # noqa: B018 (making it uploads everything)
        elif last > first:
            rows = self.array[first * TABLE_WIDTH : last * TABLE_WIDTH]
            self._texture.write(rows, viewport=(0, first, TABLE_WIDTH, last - first))

    def write(self, values: Any) -> None:
        """Writes texels at the start of the array, and uploads them."""
        texels = values.reshape(-1, 4)
        self.reserve(len(texels))
        self.array[: len(texels)] = texels
        self.upload(0, len(texels))


class Target:
    """A render target, holding premultiplied colour.

    A "deep" target holds colours brighter than white, by storing each divided by its `headroom`.
    """

    def __init__(
        self, context: Any, size: tuple[int, int], depth: Depth = "plain", components: int = 4
    ) -> None:
        import moderngl

        self.size = size
        for dtype in _FORMATS[depth]:
            try:
                self.texture = context.texture(size, components, dtype=dtype)
                self.framebuffer = context.framebuffer(self.texture)
                break
            except moderngl.Error:  # the driver cannot draw in this format
                if dtype == "f1":
                    raise
        self.headroom = _HEADROOM if (depth, dtype) == ("deep", "nu2") else 1.0
        self.texture.repeat_x = self.texture.repeat_y = False
        self.sampled(smoothly=False)

    def add_depth_buffer(self) -> None:
        if self.framebuffer.depth_attachment is None:
            context = self.texture.ctx
            self.framebuffer = context.framebuffer(
                self.texture, context.depth_renderbuffer(self.size)
            )

    def sampled(self, smoothly: bool) -> Any:
        """The texture, with linear filtering or nearest. Linear takes twice as long to read."""
        context = self.texture.ctx
        self.texture.filter = (context.LINEAR if smoothly else context.NEAREST,) * 2
        return self.texture

    def begin(self, red: float = 0, green: float = 0, blue: float = 0, alpha: float = 0) -> None:
        """Clears the target, and binds it for drawing."""
        self.framebuffer.use()
        self.framebuffer.clear(*(channel / self.headroom for channel in (red, green, blue)), alpha)
