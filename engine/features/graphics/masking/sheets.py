"""Draws the groups. All those of one level share a sheet, so many take as few calls as one."""

import math
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np

from engine.errors import Invalid
from engine.features.graphics.drawings import Drawing
from engine.features.graphics.masking.components import Mask, MaskOutlines, Matte
from engine.features.graphics.masking.fading import Fading
from engine.features.graphics.masking.groups import Groups
from engine.features.graphics.masking.layout import group_boxes
from engine.features.graphics.masking.sorting import Sorting
from engine.geometry.boxes import pack
from engine.render.drawlist import Gathering, QuadList
from engine.render.painters import Items
from engine.render.passes import Pass, render_pass
from engine.render.programs import cover_viewport, glsl
from engine.render.quads import RenderMode
from engine.render.textures import DataTexture, Target
from engine.runtime.scene import SceneInstance

if TYPE_CHECKING:
    from engine.render.renderer import Renderer

_GROWTH = 256  # pixels; a sheet's sides are multiples of it
_CLIP_DISTANCES = range(0x3000, 0x3004)  # OpenGL's names for the four that quads.vert sets


@render_pass
class Masking(Pass):
    def __init__(self, scene: SceneInstance, renderer: "Renderer") -> None:
        super().__init__(scene, renderer)
        self.masks, self.mattes = scene.world.store(Mask), scene.world.store(Matte)
        renderer.painters.append(outlines := MaskOutlines(scene))
        self._outlines = Gathering([outlines], renderer.placement)
        self._drawings, self._fading = scene.world.store(Drawing), Fading()
        self._sorting: Sorting | None = None
        self._sorted_from: object = None
        self._laid_out_for: object = None
        self._lists: list[QuadList] = []  # these three are by level
        self._used: list[tuple[int, int]] = []
        self._sizes: dict[int, tuple[int, int]] = {}
        self._table, self._views = (DataTexture(renderer.context, np.float32) for _ in range(2))

    @classmethod
    def targets(cls, scene: SceneInstance) -> Iterable[str]:
        named = scene.program.catalog.named.items()
        return "masks", *(name for name, found in named if any("mask" in d.parts for d in found))

    def arrange(self, layers: list[list[Items]]) -> list[list[Items]]:
        renderer, faded = self.renderer, {}
        if self._drawings.group.count:
            faded = self._fading.choose(layers, renderer.pool, renderer.placement, self.scene.size)
        if not (self.masks.group.count or self.mattes.group.count or faded):
            self._sorting = self._sorted_from = None
            return layers
        outlines = self._outlines.by_layer()
        stacking = renderer.placement.stacking
        watched = self.masks.group, self.mattes.group, self.masks["layers"], stacking
        sources: tuple[Any, ...] = (
            layers,
            outlines,
            faded,
            renderer.pool,
            [each.version for each in watched],
        )
        sources += (renderer.is_spatial and renderer.placement.version,)
        if self._sorting is None or sources != self._sorted_from:
            groups = Groups(self.scene.world, stacking)
            self._sorting = Sorting(
                groups, layers, outlines, faded, renderer.pool, renderer.placement
            )
            self._sorted_from = sources
            depth = groups.levels.max(initial=-1) + 1
            self._lists[depth:] = [
                QuadList(renderer.context) for _ in range(depth - len(self._lists))
            ]
            for level, quads in enumerate(self._lists):
                self._sorting.fill(quads, level)
        renderer.extra_lists += self._lists
        return self._sorting.layers

    def prepare(self) -> None:
        renderer, sorting = self.renderer, self._sorting
        if sorting is None or not self._lists:
            return
        placement, groups = renderer.placement, sorting.groups
        situation = sorting, placement.version, self.masks["invert"].version, renderer.screen.size
        if (situation, vars(placement.view)) == self._laid_out_for:
            return
        has_mask = np.arange(len(groups.rows)) < groups.mask_count
        inverted = ~has_mask  # nothing limits where it shows
        inverted[has_mask] = self.masks["invert"].array[groups.rows[has_mask]]
        boxes = group_boxes(sorting, inverted, placement, self.scene.size, renderer.screen.size)
        table = self._rows = np.zeros((len(groups.rows), 3, 4))
        table[:, 0], self._used = boxes.T, []
        table[:, 2] = np.transpose([inverted, groups.clips_layers, groups.opacities, has_mask])
        for level in range(len(self._lists)):
            at = np.flatnonzero(groups.levels == level)
            widths, heights = np.repeat(boxes[2:, at] - boxes[:2, at], 2, axis=1)
            widths[1::2][~has_mask[at]] = heights[1::2][~has_mask[at]] = 0
            size = self._sizes.get(level, (_GROWTH, _GROWTH))
            corners, used = pack(widths, heights, size[0])
            table[at, 1] = corners.reshape(-1, 4) - np.tile(boxes[:2, at].T, 2)
            self._used.append(used)
            self._sizes[level] = self._room_for(used, size, groups.rows[at[-1]])
        self._table.hold(table)
        self._laid_out_for = situation, dict(vars(placement.view))

    def _room_for(self, used: tuple[int, int], size: tuple[int, int], row: int) -> tuple[int, int]:
        if used[0] <= size[0] and used[1] <= size[1]:
            return size
        width, height = (
            max(old, -(-new // _GROWTH) * _GROWTH) for old, new in zip(size, used, strict=True)
        )
        if max(width, height) > self.renderer.context.info["GL_MAX_TEXTURE_SIZE"]:
            message = "The masks in view cover more, together, than this graphics driver can hold."
            raise self.scene.world.records[row].failure(Invalid(message))
        return width, height

    def before_layers(self, look: RenderMode) -> None:
        if self._sorting is None:
            return
        renderer, context = self.renderer, self.renderer.context
        layers = renderer.placement.layers
        copies = [renderer.copies_of(layer) for layer in layers]
        views = [
            (renderer.view_of(e), (e.takes_light, e.is_level, *e.repeat), (*first, *counts))
            for e, (first, counts) in zip(layers, copies, strict=True)
        ]
        most = max(math.prod(copies[number].counts) for number in self._sorting.layers_used)
        self._views.hold(np.array(views, float))
        renderer.uniforms |= {"groups": self._table, "views": self._views}
        for level, quads in reversed(list(enumerate(self._lists))):
            sheet = self._sheet(level)
            if min(self._used[level]):
                if renderer.is_spatial:
                    sheet.give_depth()
                sheet.framebuffer.use()
                sheet.framebuffer.clear(viewport=(0, 0, *self._used[level]))
                for plane in _CLIP_DISTANCES:
                    context.enable_direct(plane)
                try:
                    renderer.draw_quads(quads, sheet, look, True, most, sheet_size=sheet.size)
                finally:
                    for plane in _CLIP_DISTANCES:
                        context.disable_direct(plane)
            renderer.uniforms |= {"sheet": sheet, "sheet_headroom": sheet.headroom}

    def _sheet(self, level: int) -> Target:
        return self.renderer.target(f"sheet {level}", self._sizes[level])

    def after_screen(self) -> None:
        """For `--show`: one mask, or all, where each is in the frame."""
        renderer, context = self.renderer, self.renderer.context
        if not (renderer.show and self._sorting and renderer.show in self.targets(self.scene)):
            return
        target, groups = renderer.target(renderer.show, depth="plain"), self._sorting.groups
        target.begin()
        context.enable_only(context.BLEND)
        context.blend_func = context.ONE, context.ONE_MINUS_SRC_ALPHA
        for number, row in enumerate(groups.rows[: groups.mask_count].tolist()):
            if renderer.show in ("masks", self.scene.world.records[row].archetype.name):
                uniforms: dict[str, Any] = {
                    "groups": self._table,
                    "group": number,
                    "size": target.size,
                }
                uniforms["sheet"] = self._sheet(groups.levels[number])
                cover_viewport(context, glsl("shown.frag", __package__), uniforms)
