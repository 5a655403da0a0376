"""The outline of a collider or an occluder: the one it states, or else that of its drawable."""

from collections.abc import Mapping
from typing import Any

from engine.errors import Invalid
from engine.features.graphics.drawings import Drawing, drawing_size
from engine.features.graphics.height.blocks import Block
from engine.features.graphics.shapes import Shape
from engine.features.graphics.sprites import Sprite, sprite_size
from engine.features.graphics.sprites.sprite import PANEL_FIELDS, SHEET_FIELDS, sprite_anchor
from engine.geometry.outline import Outline, Polygon
from engine.render.outlines import (
    CHOOSE_ONE,
    NO_AREA,
    OUTLINE_FIELDS,
    SHAPE_OUTLINE_FIELDS,
    has_outline,
    outline_of,
    rectangle,
    stored_outline,
    written_outline,
)
from engine.world.components import ComponentStore
from engine.world.world import World


def _no_outline_error(tag: str) -> Invalid:
    return Invalid(
        f"<{tag}> needs {CHOOSE_ONE}, or a <shape>, <sprite> or <drawing> to take one from."
    )


def _check_area(outline: Outline | None) -> None:
    if isinstance(outline, Polygon) and outline.area.is_empty:
        raise Invalid(NO_AREA)


def check_silhouette(tag: str, fields: Mapping[str, Any], components: Mapping[str, Any]) -> None:
    """Checks at load that the component `tag` has an outline, or a drawable to take one from."""
    source = fields if has_outline(fields) else components.get("shape", components.get("block"))
    if source is None and components.keys().isdisjoint(["sprite", "drawing"]):
        raise _no_outline_error(tag)
    _check_area(written_outline(source or {}))


def _picture_box(
    world: World, size: tuple[float, float], anchor: tuple[float, float], is_upright: bool
) -> Outline | None:
    """The box that a picture covers. One that stands up from the ground has it round its foot."""
    is_standing = is_upright and world.scene_variables.stored["view"] == "isometric"
    if is_standing or anchor == (0.5, 0.5):
        return rectangle(size)
    corners = ((0, 0), (1, 0), (1, 1), (0, 1))
    points = tuple(((x - anchor[0]) * size[0], (y - anchor[1]) * size[1]) for x, y in corners)
    return outline_of(None, None, points, None, None)


def silhouette(world: World, store: ComponentStore, row: int) -> Outline:
    shapes, sprites = world.store(Shape), world.store(Sprite)
    outline = stored_outline(store, row)
    if outline is None and shapes.has(row):
        outline = stored_outline(shapes, row, SHAPE_OUTLINE_FIELDS)
    if outline is None and (blocks := world.store(Block)).has(row):
        outline = stored_outline(blocks, row)
    if outline is None and sprites.has(row):
        sprite = sprites.views[row]
        outline = _picture_box(world, sprite_size(sprite), sprite_anchor(sprite), sprite.upright)
    if outline is None and (drawings := world.store(Drawing)).has(row):
        drawing = drawings.views[row]
        outline = _picture_box(world, drawing_size(drawing), drawing.anchor, drawing.upright)
    if outline is None:
        raise _no_outline_error(store.spec.name)
    _check_area(outline)
    return outline


def watch_drawable_outlines(world: World) -> list[set[int]]:
    """Sets that collect the rows of entities whose drawable has changed its outline."""
    shapes, sprites = world.store(Shape), world.store(Sprite)
    return [
        shapes.watch(*SHAPE_OUTLINE_FIELDS),
        world.store(Block).watch(*OUTLINE_FIELDS),
        sprites.watch(*SHEET_FIELDS, *PANEL_FIELDS, "frame", "size", "anchor", "pivot", "upright"),
        world.store(Drawing).watch("file", "size", "anchor", "upright"),
    ]
