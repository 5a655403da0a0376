"""One game's frames: prepared on the CPU, then drawn in passes on a render target."""

from typing import TYPE_CHECKING, Any

import numpy as np

from engine.declare.spec import Role
from engine.language.elements import Layer
from engine.logic.simulation import Simulation
from engine.render.drawlist import DrawList, LayerList
from engine.render.figures import Blend, Mode, Pool
from engine.render.painters import Painter
from engine.render.placement import Placement
from engine.render.programs import cover_viewport, program
from engine.render.textures import Atlas, Target
from engine.render.view import Letterbox

if TYPE_CHECKING:
    from PIL.Image import Image

# Changing text and shapes leave unused figures behind. Past these sizes, or twice what was in use
# after the last clearing, everything is cleared and what is still needed is made again.
_ROOMY_POOL = 50_000
_ROOMY_ATLAS = 4
_BLEND_FACTORS: dict[Blend, tuple[str, ...]] = {
    "normal": ("ONE", "ONE_MINUS_SRC_ALPHA"),
    "add": ("ONE", "ONE", "ONE", "ONE_MINUS_SRC_ALPHA"),
    "multiply": ("DST_COLOR", "ONE_MINUS_SRC_ALPHA"),
    "erase": ("ZERO", "ONE_MINUS_SRC_ALPHA"),
    "replace": ("ONE", "ZERO"),
}
_MODES = {mode.name: mode.value for mode in Mode}


class Renderer:
    def __init__(self, context: Any, game: Simulation) -> None:
        self.context = context
        self.world = game.world
        self.size = game.size
        self.placement = Placement(context, game)
        self.list = DrawList(context, self.placement)
        painters = game.program.registry[Role.DRAWABLE].values()
        self.painters: list[Painter] = [spec.target(game) for spec in painters]
        self.pool, self.atlas = Pool(context), Atlas(context)
        self.target = Target(context, self.size)
        self._limits: tuple[int, int] | None = None
        self._indices: Any = None
        self._arrays: dict[Any, Any] = {}

    def prepare(self, pixels: tuple[int, int], is_still: bool = False) -> None:
        """Brings the GPU's tables up to date, for a target of this size."""
        self.context.gc()
        if pixels != self.target.size:
            self.target = Target(self.context, pixels)
        placement = self.placement
        placement.pixel_ratio = pixels[0] / self.size[0]
        placement.is_still = is_still
        placement.update()
        self._clear_if_cluttered()
        for painter in self.painters:
            painter.look(placement)
            painter.repaint(self.pool, self.atlas)
        self._limits = self._limits or (
            max(2 * self.pool.size, _ROOMY_POOL),
            max(2 * len(self.atlas.pages), _ROOMY_ATLAS),
        )
        self.pool.upload()
        self.list.update(self.painters, self.pool)

    def _clear_if_cluttered(self) -> None:
        if self._limits is None:
            return
        atlas_is_full = len(self.atlas.pages) > self._limits[1]
        if atlas_is_full or self.pool.size > self._limits[0]:
            self.pool, self._limits = Pool(self.context), None
            self.atlas = Atlas(self.context) if atlas_is_full else self.atlas
            for painter in self.painters:
                painter.forget()

    def draw(self, progress: float) -> None:
        """`progress` is how much of the last tick's motion to show, from 0 to 1."""
        context = self.context
        packed = self.world.scene_variables.stored["background"]
        *color, alpha = (byte / 255 for byte in packed.to_bytes(4, "little"))
        background = (*(channel * alpha for channel in color), 1.0)
        self.target.framebuffer.use()
        self.target.framebuffer.clear(*background)
        context.enable_only(context.BLEND)
        for layer, quads in zip(self.placement.layers, self.list.layers, strict=True):
            if quads.size:
                self._draw_layer(layer, quads, 1 - progress)
        blends = {stretch.blend for quads in self.list.layers for stretch in quads.stretches}
        if blends & {"erase", "replace"}:
            context.blend_func = context.ONE_MINUS_DST_ALPHA, context.ONE
            cover_viewport(context, "flat", paint=background)

    def _draw_layer(self, layer: Layer, quads: LayerList, rewind: float) -> None:
        context, placement = self.context, self.placement
        centre, magnification, angle = placement.view.of_layer(layer, self.size, rewind)
        zoom = np.divide(self.target.size, self.size) * magnification
        has_shapes = quads.stretches[0].has_shapes
        shader = program(context, "quads", "quads", SHAPES=has_shapes, **_MODES)
        tables = {
            "entries": quads.table,
            "quads": self.pool.table,
            "motion": placement.motion,
            "form": placement.form,
        }
        for unit, (name, table) in enumerate(tables.items(), 1):
            table.texture.use(unit)
            shader[name] = unit
        shader["rewind"], shader["centre"], shader["zoom"] = rewind, tuple(centre), tuple(zoom)
        shader["turn"] = np.radians(angle)
        shader["half_target"] = self.target.size[0] / 2, self.target.size[1] / 2
        vertices = self._vertex_array(shader, quads.size)
        for first, count, page, blend, _ in quads.stretches:
            image = self.atlas.pages[page] if page >= 0 else placement.form.texture  # never sampled
            image.use(0)
            shader["atlas_texel"] = 1 / image.width, 1 / image.height
            context.blend_func = tuple(getattr(context, name) for name in _BLEND_FACTORS[blend])
            vertices.render(vertices=count * 6, first=first * 6)

    def _vertex_array(self, shader: Any, quads: int) -> Any:
        if self._indices is None or self._indices.size < quads * 6 * 4:
            starts = np.arange(max(quads * 3 // 2, 1024), dtype=np.uint32)[:, None] * 4
            self._indices = self.context.buffer(starts + np.array([0, 1, 2, 0, 2, 3], np.uint32))
            self._arrays.clear()
        if shader.glo not in self._arrays:
            self._arrays[shader.glo] = self.context.vertex_array(shader, [], self._indices)
        return self._arrays[shader.glo]

    def present(self, framebuffer: Any, size: tuple[int, int]) -> None:
        """Copies the frame to the middle of a window's framebuffer, between black bars."""
        box = Letterbox.fit(self.size, size)
        framebuffer.scissor = framebuffer.viewport = (0, 0, *size)  # it keeps its first size
        framebuffer.use()
        if (box.width, box.height) != size:
            framebuffer.clear(0, 0, 0, 1)
        # Some drivers clip to the scissor alone, and would let the picture run on over the bars.
        area = box.left, size[1] - box.top - box.height, box.width, box.height
        framebuffer.scissor = framebuffer.viewport = area
        self.context.disable(self.context.BLEND)
        self.target.texture.use(0)
        cover_viewport(self.context, "copy")

    def image(self) -> "Image":
        from PIL import Image

        pixels = self.target.framebuffer.read(components=4)
        return Image.frombytes("RGB", self.target.size, pixels, "raw", "RGBX", 0, -1)
