"""The `<render_texture>` component, and the quad that shows one."""

from typing import Annotated, Any

import numpy as np

from engine.render.atlas import Atlas
from engine.render.meshes import TAKES_SILHOUETTE, ImageHeader, Mesh, QuadMode, image_quads
from engine.render.painters import UprightDrawable
from engine.schema.field_types import Color, ItemsType, WholeNumber
from engine.world import entities
from engine.world.components import component
from engine.world.entities import Entity, Record

MAX_SIDE = 4096
TextureSize = Annotated[tuple[int, int], ItemsType(WholeNumber(1, MAX_SIDE), 2, "width and height")]
TextureKey = tuple[int, tuple[int, int]]  # its entity's serial, and its size


@component
class RenderTexture(UprightDrawable):
    """An image that `<paint>` or a `<camera>` draws into. It is drawn centred on the entity."""

    size: TextureSize  # type: ignore[misc]
    """Its width and height, in pixels."""
    tint: Color = "white"
    """A colour to multiply it by."""
    smooth: bool = True
    """False keeps its pixels square."""
    upright: bool = False
    """In an isometric view, makes it face the viewer instead of lying on the ground."""


def texture_entity(origin: Record, reference: Entity | str) -> Record | None:
    """The living entity with a render texture that one of `origin`'s fields stands for."""
    world, store = origin.world, origin.world.store(RenderTexture)
    if isinstance(reference, str):
        found = [world.find(reference, origin), *world.select(reference)]
    else:
        found = [entities.record(reference)] if reference else []
    return next((each for each in found if each and each.alive and store.has(each.row)), None)


def texture_key(record: Record) -> TextureKey:
    return record.serial, tuple(record.world.store(RenderTexture)["size"].cells[record.row])


def texture_mesh(atlas: Atlas, key: TextureKey, area: Any, smooth: bool) -> Mesh:
    """`area` is the left, top, width and height over which the texture is stretched."""
    serial, size = key
    mode = (QuadMode.SMOOTH if smooth else QuadMode.PIXELS) + TAKES_SILHOUETTE
    header = ImageHeader(mode, size[0] / (abs(area[2]) or 1))
    quads = image_quads(header, np.array(area), np.array([[0, 0, *size]]))
    return Mesh(quads, atlas.texture_page(serial, size))
