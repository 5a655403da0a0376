"""The render pass that draws groups into mask atlases. groups.py explains the terms.

All groups at one level of nesting share an atlas, so many masks take as few draw calls as one.
"""

import math
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np

from engine.errors import Invalid
from engine.features.graphics.drawings import Drawing
from engine.features.graphics.masking.components import Mask, MaskOutlines, Matte
from engine.features.graphics.masking.fading import TranslucentDrawings
from engine.features.graphics.masking.groups import Groups
from engine.features.graphics.masking.layout import group_boxes
from engine.features.graphics.masking.partition import Partition
from engine.features.graphics.sorting import YOrder
from engine.geometry.boxes import pack
from engine.render.drawlist import DrawList
from engine.render.item_cache import ItemCache
from engine.render.painters import DrawItems
from engine.render.passes import Pass
from engine.render.programs import cover_viewport, glsl
from engine.render.quads import RenderMode
from engine.render.textures import DataTexture, Target
from engine.runtime.scene import SceneInstance

if TYPE_CHECKING:
    from engine.render.renderer import Renderer

_SIZE_STEP = 256  # pixels; an atlas's sides are multiples of this, so that it seldom has to grow
_CLIP_DISTANCES = range(0x3000, 0x3004)  # GL_CLIP_DISTANCE0 to 3, which quads/group.vert sets
_BOX, _SLOT_OFFSETS, _SETTINGS = range(3)  # the texels of a Group in groups.glsl


class Masking(Pass):
    def __init__(self, scene: SceneInstance, renderer: "Renderer") -> None:
        super().__init__(scene, renderer)
        self.masks, self.mattes = scene.world.store(Mask), scene.world.store(Matte)
        renderer.painters.append(outlines := MaskOutlines(scene))
        self._outlines = ItemCache([outlines], renderer.placement)
        self._drawings, self._translucent = scene.world.store(Drawing), TranslucentDrawings()
        self._partition: Partition | None = None
        # What the partition and the layout were made from. Each is kept until that changes.
        self._partition_inputs: object = None
        self._layout_inputs: object = None
        self._frame_size = renderer.screen.size
        # By level of nesting:
        self._draw_lists: list[DrawList] = []
        self._used_sizes: list[tuple[int, int]] = []
        self._atlas_sizes: dict[int, tuple[int, int]] = {}
        self._group_table = DataTexture(renderer.context, np.float32)
        self._layer_table = DataTexture(renderer.context, np.float32)

    @classmethod
    def targets(cls, scene: SceneInstance) -> Iterable[str]:
        named = scene.program.catalog.by_name.items()
        return "masks", *(
            name for name, found in named if any("mask" in d.components for d in found)
        )

    def arrange(self, layers: list[list[DrawItems]]) -> list[list[DrawItems]]:
        renderer, faded = self.renderer, {}
        pool, placement = renderer.pool, renderer.placement
        if self._drawings.group.count:
            faded = self._translucent.in_view(layers, pool, placement, self.scene.size)
        if not (self.masks.group.count or self.mattes.group.count or faded):
            self._partition = self._partition_inputs = None
            return layers
        outlines = self._outlines.by_layer()
        watched = self.masks.group, self.mattes.group, self.masks["layers"], placement.stacking
        versions: list[object] = [each.version for each in watched]
        # In a view with height, moving changes the drawing order too.
        versions.append(renderer.shows_height and placement.version)
        inputs = layers, outlines, faded, pool, versions
        if self._partition is None or inputs != self._partition_inputs:
            groups = Groups(self.scene.world, placement.stacking)
            self._partition = Partition(
                groups, layers, outlines, faded, pool, placement, self.scene.resource(YOrder)
            )
            self._partition_inputs = inputs
            level_count = groups.levels.max(initial=-1) + 1
            self._draw_lists[level_count:] = [
                DrawList(renderer.context) for _ in range(level_count - len(self._draw_lists))
            ]
            for level, draw_list in enumerate(self._draw_lists):
                self._partition.fill(draw_list, level)
        renderer.offscreen_lists += self._draw_lists
        return self._partition.layers

    def prepare(self) -> None:
        """Measures each group, and packs its two slots into its level's atlas."""
        renderer, partition = self.renderer, self._partition
        if partition is None or not self._draw_lists:
            return
        placement, groups = renderer.placement, partition.groups
        # The atlas is drawn at the world's resolution, unless it holds something of the HUD.
        has_hud = placement.is_sharp[list(partition.layers_used)].any()
        self._frame_size = renderer.screen.size if has_hud else renderer.world_size
        renderer.uniforms["mask_frame_size"] = self._frame_size
        inputs = partition, placement.version, self.masks["invert"].version, self._frame_size
        if (inputs, vars(placement.view)) == self._layout_inputs:
            return
        has_mask = np.arange(len(groups.rows)) < groups.mask_count
        inverted = ~has_mask  # no mask is the same as an empty mask, inverted
        inverted[has_mask] = self.masks["invert"].array[groups.rows[has_mask]]
        boxes = group_boxes(partition, inverted, placement, self.scene.size, self._frame_size)
        table = np.zeros((len(groups.rows), 3, 4))
        settings = inverted, groups.clips_layers, groups.opacities, has_mask
        table[:, _BOX], table[:, _SETTINGS] = boxes.T, np.transpose(settings)
        self._used_sizes = []
        for level in range(len(self._draw_lists)):
            at = np.flatnonzero(groups.levels == level)
            widths, heights = np.repeat(boxes[2:, at] - boxes[:2, at], 2, axis=1)  # by slot
            widths[1::2][~has_mask[at]] = heights[1::2][~has_mask[at]] = 0
            size = self._atlas_sizes.get(level, (_SIZE_STEP, _SIZE_STEP))
            corners, used = pack(widths, heights, size[0])
            table[at, _SLOT_OFFSETS] = corners.reshape(-1, 4) - np.tile(boxes[:2, at].T, 2)
            self._used_sizes.append(used)
            self._atlas_sizes[level] = self._grown(size, used, groups.rows[at[-1]])
        self._group_table.write(table)
        self._layout_inputs = inputs, dict(vars(placement.view))

    def _grown(self, size: tuple[int, int], needed: tuple[int, int], row: int) -> tuple[int, int]:
        """An atlas's size, enlarged if need be. An error names the entity in `row`."""
        if needed[0] <= size[0] and needed[1] <= size[1]:
            return size
        width, height = (
            max(old, math.ceil(new / _SIZE_STEP) * _SIZE_STEP)
            for old, new in zip(size, needed, strict=True)
        )
        if max(width, height) > self.renderer.context.info["GL_MAX_TEXTURE_SIZE"]:
            message = "The masks in view cover more, together, than this graphics driver can hold."
            raise self.scene.world.records[row].located_error(Invalid(message))
        return width, height

    def before_layers(self, render_mode: RenderMode) -> None:
        """Draws the atlases, innermost first, since each level shows the one inside it."""
        if self._partition is None:
            return
        renderer, context = self.renderer, self.renderer.context
        layers = renderer.placement.layers
        repeats = [renderer.repeats_of(layer) for layer in layers]
        records = [  # as Layer in quads/layer.vert
            (
                *renderer.view_of(layer),
                -1 if layer.space == "screen" else layer.takes_light,
                2 if is_sharp else layer.moves_with_world,
                *layer.repeat,
                *shift,
                *counts,
            )
            for layer, is_sharp, (shift, counts) in zip(
                layers, renderer.placement.is_sharp, repeats, strict=True
            )
        ]
        copies = max(math.prod(repeats[number].counts) for number in self._partition.layers_used)
        self._layer_table.write(np.array(records, float))
        renderer.uniforms |= {"groups": self._group_table, "layers": self._layer_table}
        for level, draw_list in reversed(list(enumerate(self._draw_lists))):
            atlas = self._atlas(level)
            if min(self._used_sizes[level]):
                if renderer.shows_height:
                    atlas.add_depth_buffer()
                atlas.framebuffer.use()
                atlas.framebuffer.clear(viewport=(0, 0, *self._used_sizes[level]))
                for plane in _CLIP_DISTANCES:
                    context.enable_direct(plane)
                try:
                    renderer.draw_quads(
                        draw_list,
                        atlas,
                        render_mode,
                        True,
                        copies,
                        self._frame_size,
                        mask_atlas_size=atlas.size,
                    )
                finally:
                    for plane in _CLIP_DISTANCES:
                        context.disable_direct(plane)
            renderer.uniforms |= {"mask_atlas": atlas, "mask_atlas_headroom": atlas.headroom}

    def _atlas(self, level: int) -> Target:
        return self.renderer.target(f"mask atlas {level}", self._atlas_sizes[level])

    def after_screen(self) -> None:
        """For `--show`: draws one named mask, or all of them, at its place in the frame."""
        renderer, context = self.renderer, self.renderer.context
        if not (renderer.show and self._partition and renderer.show in self.targets(self.scene)):
            return
        target = renderer.target(renderer.show, self._frame_size, "plain")
        groups = self._partition.groups
        target.begin()
        context.enable_only(context.BLEND)
        context.blend_func = context.ONE, context.ONE_MINUS_SRC_ALPHA
        uniforms: dict[str, Any] = {"groups": self._group_table, "size": target.size}
        for index, row in enumerate(groups.rows[: groups.mask_count].tolist()):
            if renderer.show in ("masks", self.scene.world.records[row].archetype.name):
                uniforms |= {"group_index": index, "mask_atlas": self._atlas(groups.levels[index])}
                cover_viewport(context, glsl("show_mask.frag", __package__), uniforms)
