"""The `<sprite>` component and its painter."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from types import SimpleNamespace
from typing import Annotated, Any, ClassVar

import numpy as np

from engine.assets.clips import FrameSet, FrameType, HasFrames
from engine.assets.images import Frame, ImageFile, ImageRegion, Region, is_aseprite
from engine.assets.sheets import SpriteSheet, grid_sheet, image_sheet, read_sheet
from engine.errors import Invalid
from engine.features.graphics.animation.animation import Animation, check_animation
from engine.features.graphics.animation.playback import Timelines
from engine.features.graphics.render_textures.texture import (
    RenderTexture,
    texture_entity,
    texture_key,
    texture_mesh,
)
from engine.features.graphics.sprites.images import MAPS, AtlasImage, LightingMaps, check_maps
from engine.features.graphics.sprites.palettes import ColorPairs, read_palette
from engine.features.graphics.sprites.panels import BorderWidths, NineSlice
from engine.render.atlas import Atlas
from engine.render.meshes import (
    QUAD_TEXELS,
    TAKES_SILHOUETTE,
    HeaderField,
    Mesh,
    ShaderFeature,
    image_mesh,
)
from engine.render.painters import AnchoredDrawable, EntityPainter, painter, with_opacity
from engine.render.pool import MeshPool
from engine.render.textures import DataTexture
from engine.runtime.scene import SceneInstance
from engine.schema.field_types import (
    Color,
    EntityRef,
    FileName,
    FileType,
    ItemsType,
    Number,
    Size,
    WholeNumber,
)
from engine.schema.spec import OneOf
from engine.world.columns import Rows, copy_at
from engine.world.components import component

SHEET_FIELDS = ("image", "sheet", "region", "grid", "spacing", "slice")
PANEL_FIELDS = ("border", "border_scale", "tiled")
_PALETTE_FIELDS = ("palette", "palette_row", "swap")
_CENTRE = (0.5, 0.5)
_NEEDS_SIZE = "A <sprite> with a 'texture' needs a 'size'."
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
    border: BorderWidths | None = None
    """Pixels at its edges that `size` does not stretch. When absent, a slice's centre decides."""
    border_scale: Annotated[float, Number(0.001, 1000)] = 1
    """How much its borders and tiles are enlarged."""
    tiled: bool = False
    """Fills `size` by repeating what lies between the borders, and not by stretching it."""
    pivot: bool = True
    """A slice's pivot takes the place of the default `anchor`. False ignores the pivot."""
    tint: Color = "white"
    """A colour to multiply it by."""
    silhouette: Color = "none"
    """A colour that replaces the sprite's own. A translucent colour is laid over them."""
    swap: ColorPairs = ()
    """Colours to replace, as in `red=blue #ffe0c0=#805030`. They override `palette`."""
    palette: ImageFile | None = None
    """An image with the sprite's colours in its top row, and replacements in each row below."""
    palette_row: Annotated[int, WholeNumber(0)] = 1
    """The row of `palette` to use. 0 gives the sprite's own colours."""
    smooth: bool = True
    """False keeps pixels square and exact, for pixel art."""
    flip_y: bool = False
    """Turns it upside down. To mirror it, set the entity's `flip_x`."""
    texture: EntityRef = None
    """An entity whose `<render_texture>` it shows, in place of an image. It needs a `size`."""

    @staticmethod
    def frame_set(*fields: Any) -> FrameSet:
        return _sheet(*fields).frame_set

    @staticmethod
    def check(fields: Mapping[str, Any], components: Mapping[str, Any]) -> None:
        if fields.get("texture") is not None:
            if others := fields.keys() & {*SHEET_FIELDS, *PANEL_FIELDS, *_PALETTE_FIELDS, *MAPS}:
                raise Invalid(f"'{min(others)}' is for an image, and does not go with 'texture'.")
            if "size" not in fields and "rect" not in components:
                raise Invalid(_NEEDS_SIZE)
            if "animation" in components:
                raise Invalid("A <sprite> with a 'texture' has no frames to animate.")
            return
        if ... in (values := [fields.get(name) for name in SHEET_FIELDS]):
            return
        if "sheet" in fields and "region" in fields:
            raise Invalid("A sheet has regions of its own. Choose one with 'frame'.")
        sheet = _sheet(*values)
        check_maps(fields, sheet.image)
        if (palette := fields.get("palette")) not in (None, ...):
            row = fields.get("palette_row", 1)
            read_palette(palette.path, 0 if row is ... else row)
        if (frame := fields.get("frame", 0)) is not ...:
            shown = sheet.frames[sheet.frame_set.number(frame)]
            if fields.get("border") not in (None, ...):
                for each in sheet.frames if "animation" in components else [shown]:
                    NineSlice(fields["border"], 1, False).check(each)
            if shown.pivot and fields.get("anchor") == _CENTRE and "pivot" not in fields:
                raise Invalid('The slice has a pivot. To centre it instead, write pivot="false".')
        if "animation" in components:
            if fields.keys().isdisjoint(["grid", "sheet"]) and not sheet.frame_set.milliseconds:
                raise Invalid(
                    "To be animated, a <sprite> needs a 'grid' or a 'sheet', or an animated image."
                )
            check_animation(sheet.frame_set, components["animation"])


def _shown(sprite: Sprite) -> Frame:
    if sprite.texture is not None:
        return Frame((0, 0, 0, 0), (0, 0))
    sheet = _sheet(*(getattr(sprite, name) for name in SHEET_FIELDS))
    return sheet.frames[sheet.frame_set.number(sprite.frame)]


def frame_size(sprite: Sprite) -> tuple[float, float]:
    """Its size when it has no `size`."""
    return _own_size(_shown(sprite), _nine_slice(sprite))


def sprite_size(sprite: Sprite) -> tuple[float, float]:
    return sprite.size or frame_size(sprite)


def sprite_anchor(sprite: Sprite) -> tuple[float, float]:
    """Its `anchor`, or its slice's pivot as one."""
    pivot = _pivot(_shown(sprite), sprite.anchor, sprite.pivot, sprite.flip_y)
    return pivot or sprite.anchor


def border_size(sprite: Sprite) -> tuple[float, float] | None:
    """The size of a nine-slice or tiled sprite's borders alone. None for any other sprite."""
    nine_slice, frame = _nine_slice(sprite), _shown(sprite)
    return nine_slice.least_size(frame) if nine_slice.applies_to(frame) else None


def _nine_slice(sprite: Sprite) -> NineSlice:
    return NineSlice(sprite.border, sprite.border_scale, sprite.tiled)


def _own_size(frame: Frame, nine_slice: NineSlice) -> tuple[float, float]:
    scale = nine_slice.scale if nine_slice.applies_to(frame) else 1
    return frame.size[0] * scale, frame.size[1] * scale


def _pivot(frame: Frame, anchor: Any, is_wanted: bool, flip_y: bool) -> tuple[float, float] | None:
    """The frame's pivot in fractions of its size, if that is what places it."""
    if not (frame.pivot and is_wanted and anchor == _CENTRE):
        return None
    x, y = frame.pivot[0] / frame.size[0], frame.pivot[1] / frame.size[1]
    return x, 1 - y if flip_y else y


def sprite_mesh(atlas: Atlas, sprite: Any, is_animated: bool) -> Mesh:
    """`sprite` has the values of `SpritePainter.mesh_fields`, with paths for files."""
    sheet = _sheet(*(getattr(sprite, name) for name in SHEET_FIELDS))
    shown, nine_slice = sheet.frames[sheet.frame_set.number(sprite.frame)], _nine_slice(sprite)
    frames = tuple(sheet.frames) if is_animated else (shown,)
    maps = tuple(path and Path(path) for path in (getattr(sprite, name) for name in MAPS))
    swaps = read_palette(sprite.palette, sprite.palette_row) if sprite.palette else ()
    image = AtlasImage(sheet.image, frames, maps, swaps=swaps + sprite.swap)
    size = sprite.size or _own_size(shown, nine_slice)
    if nine_slice.applies_to(shown):
        quads, page = nine_slice.quads(atlas, image, size, sprite.smooth)
        sizes = [size] * len(frames)
    else:
        scale = np.divide(size, np.maximum(shown.size, 1)) if sprite.size else np.ones(2)
        quads, page = image.quads(atlas, scale[0], scale[1], sprite.smooth)
        quads, sizes = quads[None], [scale * frame.size for frame in frames]
    points = quads[..., 1:, :2]
    if sprite.flip_y:
        points[..., 1] *= -1
    for number, frame in enumerate(frames):
        if pivot := _pivot(frame, sprite.anchor, sprite.pivot, sprite.flip_y):
            points[:, number] += np.subtract(0.5, pivot) * sizes[number]
    if sprite.anchor != _CENTRE:
        points += np.subtract(0.5, sprite.anchor) * size
    quads[..., 0, HeaderField.MODE] += TAKES_SILHOUETTE
    return image_mesh(quads, page)


def _texture_mesh(atlas: Atlas, sprite: Any) -> Mesh:
    key, *_ = sprite.texture
    if not sprite.size:
        raise Invalid(_NEEDS_SIZE)
    if key is None:
        return Mesh(np.zeros((0, QUAD_TEXELS, 4)))
    (left, top), (width, height) = -np.multiply(sprite.anchor, sprite.size), sprite.size
    area = (left, top + height, width, -height) if sprite.flip_y else (left, top, width, height)
    return texture_mesh(atlas, key, area, sprite.smooth)


@painter
class SpritePainter(EntityPainter):
    component = Sprite
    mesh_fields = (
        *(*SHEET_FIELDS, *PANEL_FIELDS, *_PALETTE_FIELDS),
        *("frame", "size", "anchor", "pivot", "smooth", "flip_y", "texture", *MAPS),
    )
    color_fields = ("tint", "silhouette")

    def __init__(self, scene: SceneInstance) -> None:
        super().__init__(scene)
        self.scene, self.animations = scene, scene.world.store(Animation)
        self.animations["clips"].watchers.append(self.stale)
        self.key_columns = [self.store[name] for name in ("blend", *self.mesh_fields)]
        self.key_columns.append(self.animations.present)
        self._textures = scene.world.rows_with(RenderTexture)
        self._textures_version: object = None
        # The shader does without silhouettes until a sprite has had one.
        self._has_silhouettes, self._silhouette_version = False, -1

    def mesh_keys(self, rows: Rows) -> Iterable[tuple[Any, ...]]:
        fields = {name: self.store[name].array[rows].tolist() for name in self.mesh_fields}
        # Key files by full path, since two folders may hold the same name.
        for name in ("image", "sheet", "palette", *MAPS):
            if any(fields[name]):
                fields[name] = [file and file.path_text for file in fields[name]]
        if fields["texture"].count(None) < len(rows):
            fields["texture"] = list(map(self._texture, rows.tolist(), fields["texture"]))
        is_animated = self.animations.has_each(rows).tolist()
        return zip([self._has_silhouettes] * len(rows), is_animated, *fields.values(), strict=True)

    def _texture(self, row: int, reference: Any) -> object:
        """For a mesh's key: the render texture's own key and its page, or None in their place."""
        if reference is None:
            return None
        if found := texture_entity(self.world.records[row], reference):
            return (key := texture_key(found)), self._atlas.texture_page(*key)
        return None, None

    def _follow_textures(self) -> None:
        """Sprites that show render textures are repainted when those come, go or are resized."""
        version = self._textures.version, self.world.store(RenderTexture)["size"].version
        if version != self._textures_version:
            self._textures_version, references = version, self.store["texture"].cells
            self.stale.update(r for r in self.store.group.tolist() if references[r] is not None)

    def _add_meshes(self, rows: Rows, pool: MeshPool, atlas: Atlas) -> None:
        # Equal fields can name different textures, since a name is looked up from each entity.
        add = (
            self._add_each_mesh
            if self._textures.count and self.store["texture"].array[rows].any()
            else super()._add_meshes
        )
        add(rows, pool, atlas)

    def build_mesh(self, atlas: Atlas, *key: Any) -> Mesh:
        has_silhouettes, is_animated, *values = key
        sprite: Any = SimpleNamespace(**dict(zip(self.mesh_fields, values, strict=True)))
        mesh = (
            _texture_mesh(atlas, sprite)
            if sprite.texture
            else sprite_mesh(atlas, sprite, is_animated)
        )
        features = ShaderFeature(ShaderFeature.SILHOUETTES * has_silhouettes)
        return mesh._replace(features=features)

    def colors(self, rows: Any) -> list[Any]:
        """`opacity` fades only the tint. The silhouette's alpha is its strength, and stays."""
        tint, opacity = (copy_at(self.store[name].array, rows) for name in ("tint", "opacity"))
        silhouettes = [self.store["silhouette"].array[rows]] if self._has_silhouettes else []
        return [*with_opacity([tint], opacity), *silhouettes]

    def repaint(self, pool: MeshPool, atlas: Atlas) -> None:
        """Also uploads each animation's current frame, from which the shader picks the quad."""
        self.animations.present.reserve(self.store.capacity)
        self._atlas = atlas
        if self._textures.count or self._textures_version:
            self._follow_textures()
        silhouettes = self.store["silhouette"]
        if not self._has_silhouettes and silhouettes.version != self._silhouette_version:
            self._silhouette_version = silhouettes.version
            if silhouettes.array.any():
                self._has_silhouettes = True
                self.invalidate()
        super().repaint(pool, atlas)
        if self.animations.group.count:
            if not self.uniforms:
                self.uniforms["frames"] = DataTexture(pool.context, np.float32)
            table, index = self.uniforms["frames"], self.animations.group.index
            # A texel holds the frames of four entities.
            table.reserve(count := len(self.world.records) // 4 + 1)
            table.array.reshape(-1)[index] = self.scene.resource(Timelines).frames(index)
            table.upload(0, count)
