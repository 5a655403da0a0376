"""Makes *pieces*: an entity with terrain, a shape or a sprite for each part of an SVG object."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import shapely

from engine.features.importers.levels import attributes
from engine.features.importers.levels.artwork import (
    artwork,
    is_multiplied,
    overlay_art,
    paint_art,
)
from engine.features.importers.levels.attributes import element, override
from engine.features.importers.levels.labels import TERRAIN_KEYS
from engine.plugin import Element, Invalid, Template, reuse
from engine.svg import (
    Area,
    Label,
    Matrix,
    PaintedArt,
    Picture,
    SvgObject,
    decompose,
    filled,
    pose_matrix,
    transform_area,
    value_of,
)

_PICTURES = ("image", "text", "flowRoot")


def terrain_pieces(
    item: SvgObject,
    label: Label,
    materials: Mapping[str, set[str]],
    template: Template,
    to_parent: Matrix,
    single_solid: bool,
) -> Iterator[Element]:
    """An entity for each fill, stroke or image of one object, as terrain or as a sprite.

    With `single_solid`, one invisible piece collides for them all. Otherwise collision rules would
    see the stroke and not the object, and the inner edge of a one-way stroke would be a second
    floor.
    """
    is_cut, solid = value_of(label, "cut") == "true", value_of(label, "solid")
    material = materials.get(value_of(label, "material"))
    preset_fields = {*template.components.get("terrain", ()), *(material or ())}
    has_own_fill = not preset_fields.isdisjoint(["fill", "texture", "material"])
    is_terrain = is_cut or solid == "true" or (bool(material or template.components) and not solid)

    def piece(
        area: Area, color: str | None, art: PaintedArt | None = None, **forced: str
    ) -> Iterator[Element]:
        for path in reuse(
            ("paths", area.wkb, to_parent.tobytes()), partial(_paths, area, to_parent)
        ):
            terrain = element("terrain", item.node.origin, dict(path))
            if color:
                terrain.attributes["fill"] = color
            for key in label:
                if key in TERRAIN_KEYS or key.startswith("terrain."):
                    override(terrain, key.removeprefix("terrain."), label[key])
            terrain.attributes |= forced
            entity = _entity_with(terrain)
            entity.children += [artwork(item, art)] if art else []
            yield _with_label(entity, label)

    if is_cut:
        yield from piece(_footprint([item]), None)
        return
    if item.picture or item.node.tag in _PICTURES:
        if solid == "true":
            yield from piece(_footprint([item]), None, fill="none")
        if item.picture and not item.is_covered:
            yield _with_label(_sprite(item, item.picture, to_parent), label)
    elif not item.paints and item.lines and is_terrain:
        yield from piece(_footprint([item]), None if has_own_fill else "none")
    else:
        forced = {}
        if single_solid and len(item.paints) > 1 and solid != "false":
            yield from piece(_footprint([item]), None, fill="none")
            forced = {"solid": "false", "oneway": "false"}
        for paint in item.paints:
            is_border = paint.stroke_width and len(item.paints) > 1
            color = paint.color if is_border or not has_own_fill else None
            art = paint_art(item, paint, to_parent) if color else None
            art = None if has_own_fill and item.is_covered else art
            yield from piece(paint.visible_area, color, art, **forced)
    covers_terrain = any(member.paints for member in (item.whole or item).walk())
    if (covers_terrain and has_own_fill) or not item.raster:
        return
    art = overlay_art(item, to_parent)
    if covers_terrain and not is_multiplied(item):  # as terrain, it is carved with what it shows
        art = replace(art, color="white", is_overlay=True, covers_solid=solid != "false")
        yield from piece(item.raster_area, "white", art, solid="false", oneway="false", height="0")
    else:
        yield _with_label(_entity_with(artwork(item, art, item.raster_area)), label)


def _paths(area: Area, matrix: Matrix) -> list[dict[str, str]]:
    return list(map(attributes.path, attributes.split_to_fit(transform_area(area, matrix))))


def _footprint(items: list[SvgObject]) -> Any:
    """The area that the items cover, or would cover if they were filled."""
    painted = [paint.area for item in items for paint in item.paints]
    painted += [item.picture.area for item in items if item.picture]
    if not painted:
        painted = [i.raster_area for i in items if i.node.tag in _PICTURES and i.raster]
    unpainted = (filled((points for points, _ in item.lines), "evenodd") for item in items)
    return shapely.unary_union(shapely.make_valid(painted or list(unpainted), method="structure"))


def _is_bordered(item: SvgObject) -> bool:
    """Whether an item is a fill with a stroke all round it, which one `<shape>` can draw."""
    widths = [paint.stroke_width > 0 for paint in item.paints]
    return widths == [False, True] and item.paints[1].area.covers(item.paints[0].area.boundary)


def apply_drawing(
    entity: Element,
    template: Template,
    members: list[tuple[SvgObject, Label]],
    to_parent: Matrix,
) -> None:
    """Gives an entity the outline and colours that were drawn for it."""
    footprint = transform_area(_footprint([item for item, _ in members]), to_parent)
    if not footprint.area:
        raise Invalid("This has no area to give its template. Give it a fill or a stroke.")
    pieces = []
    keeps_art = "fill" not in template.components.get("shape", {})
    keeps_art &= not any("shape.fill" in label for _, label in members)
    for item, label in members:
        if item.picture and not item.is_covered:
            pieces.append(_with_label(_sprite(item, item.picture, to_parent), label))
        if keeps_art and item.raster:
            overlay = artwork(item, overlay_art(item, to_parent), item.raster_area)
            pieces.append(_with_label(_entity_with(overlay), label))
        paints, border = [] if keeps_art and item.is_covered else item.paints, {}
        arts = {paint: paint_art(item, paint, to_parent) for paint in paints if keeps_art}
        if paints and _is_bordered(item) and not any(arts.values()):
            *paints, stroke = paints
            border = {
                "stroke": stroke.color,
                "stroke_width": attributes.number(stroke.stroke_width),
            }
        for paint in paints:
            if art := arts.get(paint):
                pieces.append(_with_label(_entity_with(artwork(item, art, paint.area)), label))
                continue
            fields = (
                attributes.outline(transform_area(paint.area, to_parent))
                | {"fill": paint.color}
                | border
            )
            pieces.append(
                _with_label(_entity_with(element("shape", item.node.origin, fields)), label)
            )
    is_shape_first = pieces and pieces[0].children[0].tag == "shape" and not pieces[0].attributes
    is_art_first = pieces and pieces[0].children[0].tag == "artwork"
    if not is_shape_first and (not pieces or is_art_first or "shape" in template.components):
        invisible = element(
            "shape", entity.origin, attributes.outline(footprint) | {"fill": "none"}
        )
        pieces.insert(0, _entity_with(invisible))
    for name in template.components.get("shape", {}).keys() & {"fill", "stroke", "stroke_width"}:
        pieces[0].children[0].attributes.pop(name, None)
    attach_pieces(entity, pieces)
    if "collider" in template.components:
        entity.children.append(element("collider", entity.origin, attributes.outline(footprint)))


def _sprite(item: SvgObject, picture: Picture, to_parent: Matrix) -> Element:
    matrix = to_parent @ picture.matrix
    angle, _, flip = decompose(matrix)
    fields = {
        "image": str(picture.path).replace("{", "{{").replace("}", "}}"),
        "region": attributes.pair(picture.region),
        "size": attributes.pair(np.hypot(*matrix[:2, :2]) * picture.region[2:]),
        "opacity": attributes.number(item.opacity),
        "smooth": str(picture.smooth).lower(),
    }
    entity = _entity_with(element("sprite", item.node.origin, fields))
    pose = attributes.pose(pose_matrix(matrix[:2, 2], angle, 1, flip))
    entity.attributes = (
        {} if pose.keys() == {"x", "y"} and np.hypot(*matrix[:2, 2]) < 0.01 else pose
    )
    return entity


def _entity_with(component: Element) -> Element:
    entity = element("entity", component.origin, {})
    entity.children.append(component)
    return entity


def attach_pieces(entity: Element, pieces: list[Element]) -> None:
    """Adds pieces as children. The first is merged into the entity, if it has no attributes."""
    if pieces and not pieces[0].attributes:
        entity.children += pieces.pop(0).children
    entity.children += pieces


def _with_label(piece: Element, label: Label) -> Element:
    """Applies the settings of a label that every piece takes."""
    for key in ("layer", "z", "tags", "visible"):
        if key in label:
            override(piece, key, label[key])
    return piece
