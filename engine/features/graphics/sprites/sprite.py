"""The `<sprite>` component and its painter."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any, ClassVar

import numpy as np

from engine.assets.clips import FrameSet, FrameType, HasFrames
from engine.assets.images import ImageFile, ImageRegion, Region, is_aseprite
from engine.assets.sheets import SpriteSheet, grid_sheet, image_sheet, read_sheet
from engine.errors import Invalid
from engine.features.graphics.animation.animation import Animation, check_animation
from engine.features.graphics.animation.playback import Timelines
from engine.features.graphics.sprites.images import MAPS, AtlasImage, LightingMaps, check_maps
from engine.render.atlas import Atlas
from engine.render.meshes import Mesh
from engine.render.painters import AnchoredDrawable, EntityPainter, painter
from engine.render.pool import MeshPool
from engine.render.textures import DataTexture
from engine.runtime.scene import SceneInstance
from engine.schema.field_types import Color, FileName, FileType, ItemsType, Size, WholeNumber
from engine.schema.spec import OneOf
from engine.world.columns import Rows
from engine.world.components import component

SHEET_FIELDS = ("image", "sheet", "region", "grid", "spacing", "slice")
_LAYOUT = OneOf("layout")
FrameSize = Annotated[tuple[int, int], ItemsType(WholeNumber(1), 2, "width and height")]


def _sheet(
    image: Any, sheet: Any, region: Region | None, grid: Any, spacing: int | None, slice_name: Any
) -> SpriteSheet:
    """The sheet for the values of `SHEET_FIELDS`. `image` and `sheet` are `File`s or paths."""
    image, sheet = (file and Path(getattr(file, "path", file)) for file in (image, sheet))
    if slice_name and (region or grid):
        raise Invalid("A 'slice' is a region itself, and goes with no 'region' or 'grid'.")
    if sheet and not is_aseprite(sheet):
        found = read_sheet(sheet, image)
    elif not (image := sheet or image):
        raise Invalid("<sprite> needs 'image' or 'sheet'.")
    elif grid:
        return grid_sheet(image, region, grid, spacing or 0)
    else:
        found = image_sheet(image, region)
        if slice_name is None and not region and len(found.slices) == 1:
            [(name, keys)] = found.slices.items()
            slice_name = name if any(key.border for key in keys) else None  # the file is a panel
    return found.sliced(slice_name) if slice_name else found


@component
class Sprite(LightingMaps, AnchoredDrawable, HasFrames):
    """Draws an image, or one frame of a sheet, centred on the entity."""

    frame_set_fields: ClassVar[tuple[str, ...]] = SHEET_FIELDS

    image: ImageFile | None = None
    """A PNG, JPEG, GIF, BMP, WebP, TGA or Aseprite file. It may be animated."""
    region: ImageRegion | None = None
    """The part of the image to use. All of it when absent."""
    grid: Annotated[FrameSize | None, _LAYOUT] = None
    """The size of one frame. Frames are numbered from 0, along each row in turn."""
    spacing: Annotated[int, WholeNumber(0)] = 0
    """Pixels between the frames of a grid."""
    sheet: Annotated[Annotated[FileName, FileType("sheet file")] | None, _LAYOUT] = None
    """Aseprite's or TexturePacker's JSON, or an XML atlas. `image` overrides the image it names."""
    slice: str | None = None
    """The Aseprite slice to show. When absent, a file's only slice if that has a centre."""
    frame: Annotated[Any, FrameType()] = 0
    """The frame to show while there is no `<animation>`."""
    size: Size | None = None
    """The size to stretch it to. When absent, the frame's own size."""
    tint: Color = "white"
    """A colour to multiply it by."""
    smooth: bool = True
    """False keeps pixels square and exact, for pixel art."""
    flip_y: bool = False
    """Turns it upside down. To mirror it, set the entity's `flip_x`."""

    @staticmethod
    def frame_set(*fields: Any) -> FrameSet:
        return _sheet(*fields).frame_set

    @staticmethod
    def check(fields: Mapping[str, Any], components: Mapping[str, Any]) -> None:
        if ... in (values := [fields.get(name) for name in SHEET_FIELDS]):
            return
        if "sheet" in fields and "region" in fields:
            raise Invalid("A sheet has regions of its own. Choose one with 'frame'.")
        sheet = _sheet(*values)
        check_maps(fields, sheet.image)
        if fields.get("frame", ...) is not ...:
            sheet.frame_set.number(fields["frame"])
        if "animation" in components:
            if fields.keys().isdisjoint(["grid", "sheet"]) and not sheet.frame_set.milliseconds:
                raise Invalid(
                    "To be animated, a <sprite> needs a 'grid' or a 'sheet', or an animated image."
                )
            check_animation(sheet.frame_set, components["animation"])


def frame_size(sprite: Sprite) -> tuple[float, float]:
    sheet = _sheet(*(getattr(sprite, name) for name in SHEET_FIELDS))
    return sheet.frames[sheet.frame_set.number(sprite.frame)].size


def sprite_size(sprite: Sprite) -> tuple[float, float]:
    return sprite.size or frame_size(sprite)


@painter
class SpritePainter(EntityPainter):
    component = Sprite
    mesh_fields = (*SHEET_FIELDS, "frame", "size", "anchor", "smooth", "flip_y", *MAPS)
    color_fields = ("tint",)

    def __init__(self, scene: SceneInstance) -> None:
        super().__init__(scene)
        self.scene, self.animations = scene, scene.world.store(Animation)
        self.animations["clips"].watchers.append(self.stale)
        self.key_columns = [self.store[name] for name in ("blend", *self.mesh_fields)]
        self.key_columns.append(self.animations.present)

    def mesh_keys(self, rows: Rows) -> Iterable[tuple[Any, ...]]:
        fields = {name: self.store[name].array[rows].tolist() for name in self.mesh_fields}
        # Key files by full path, since two folders may hold the same name.
        for name in ("image", "sheet", *MAPS):
            if any(fields[name]):
                fields[name] = [file and file.path_text for file in fields[name]]
        return zip(self.animations.has_each(rows).tolist(), *fields.values(), strict=True)

    def build_mesh(self, atlas: Atlas, *key: Any) -> Mesh:
        is_animated, *layout = key[:7]
        frame, size, anchor, smooth, flip_y, *maps = key[7:]
        sheet = _sheet(*layout)
        shown = sheet.frames[sheet.frame_set.number(frame)]
        frames = tuple(sheet.frames) if is_animated else (shown,)
        atlas_image = AtlasImage(sheet.image, frames, tuple(path and Path(path) for path in maps))
        scale_x, scale_y = np.divide(size, np.maximum(shown.size, 1)) if size else (1, 1)
        mesh = atlas_image.figure(atlas, scale_x, -scale_y if flip_y else scale_y, smooth)
        mesh.quads[:, 1:, :2] += np.subtract(0.5, anchor) * shown.size * (scale_x, scale_y)
        return mesh

    def repaint(self, pool: MeshPool, atlas: Atlas) -> None:
        """Also uploads each animation's current frame, from which the shader picks the quad."""
        self.animations.present.reserve(self.store.capacity)
        super().repaint(pool, atlas)
        if self.animations.group.count:
            if not self.uniforms:
                self.uniforms["frames"] = DataTexture(pool.context, np.float32)
            table, index = self.uniforms["frames"], self.animations.group.index
            # A texel holds the frames of four entities.
            table.reserve(count := len(self.world.records) // 4 + 1)
            table.array.reshape(-1)[index] = self.scene.resource(Timelines).frames(index)
            table.upload(0, count)
