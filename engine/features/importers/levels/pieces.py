"""The terrain, shapes and sprites that show an object, each in an entity of its own."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import shapely

from engine.assets.svg.coords import Area, Matrix, mapped, placing, turn_of
from engine.assets.svg.labels import Label, value_of
from engine.assets.svg.pictures import Picture
from engine.assets.svg.reader import Item
from engine.document import Element
from engine.errors import Invalid
from engine.features.importers.levels import forms
from engine.features.importers.levels.forms import element, override
from engine.features.importers.levels.templates import Contents
from engine.geometry.outline import filled

OF_TERRAIN = ("material", "oneway", "cut", "solid")


def terrain_pieces(
    item: Item,
    label: Label,
    materials: Mapping[str, set[str]],
    contents: Contents,
    into: Matrix,
    is_one: bool,
) -> Iterator[Element]:
    """An entity for each part of one object, as terrain or as a sprite.

    With `is_one`, a single piece is solid for them all. Otherwise rules would meet the stroke
    and not the object, and the inside of a one-way stroke would be a second floor.
    """
    is_cut, solid = value_of(label, "cut") == "true", value_of(label, "solid")
    material = materials.get(value_of(label, "material"))
    written = {
        *contents.components.get("terrain", ()),
        *(material or ()),
    }
    has_look = not written.isdisjoint(["fill", "texture", "material"])
    is_ground = is_cut or solid == "true" or (bool(material or contents.components) and not solid)

    def piece(area: Area, color: str | None, **fixed: str) -> Iterator[Element]:
        for part in forms.portions(mapped(area, into)):
            terrain = element("terrain", item.node.origin, forms.path(part))
            if color:
                terrain.attributes["fill"] = color
            for key in label:
                if key in OF_TERRAIN or key.startswith("terrain."):
                    override(terrain, key.removeprefix("terrain."), label[key])
            terrain.attributes |= fixed
            yield _labelled(_holding(terrain), label)

    if is_cut:
        yield from piece(_footprint([item]), None)
    elif item.picture:
        if solid == "true":
            yield from piece(item.picture.area, None, fill="none")
        yield _labelled(_sprite(item, item.picture, into), label)
    elif not item.paints and is_ground:
        yield from piece(_footprint([item]), None if has_look else "none")
    else:
        fixed = {}
        if is_one and len(item.paints) > 1 and solid != "false":
            yield from piece(_footprint([item]), None, fill="none")
            fixed = {"solid": "false", "oneway": "false"}
        for paint in item.paints:
            is_border = paint.stroke_width and len(item.paints) > 1
            color = paint.color if is_border or not has_look else None
            yield from piece(paint.shown, color, **fixed)


def _footprint(items: list[Item]) -> Any:
    """All that they cover, or would if they were filled."""
    seen = [paint.area for item in items for paint in item.paints]
    seen += [item.picture.area for item in items if item.picture]
    unseen = (filled((points for points, _ in item.lines), "evenodd") for item in items)
    return shapely.unary_union(shapely.make_valid(seen or list(unseen), method="structure"))


def _is_bordered(item: Item) -> bool:
    """Whether it is a fill with a stroke all round it, which one `<shape>` can draw."""
    widths = [paint.stroke_width > 0 for paint in item.paints]
    return widths == [False, True] and item.paints[1].area.covers(item.paints[0].area.boundary)


def give_drawing(
    entity: Element, contents: Contents, members: list[tuple[Item, Label]], into: Matrix
) -> None:
    """Gives a template the drawn outline and colours."""
    whole = mapped(_footprint([item for item, _ in members]), into)
    if not whole.area:
        raise Invalid("This has no area to give its template. Give it a fill or a stroke.")
    pieces = []
    for item, label in members:
        if item.picture:
            pieces.append(_labelled(_sprite(item, item.picture, into), label))
        paints, border = item.paints, {}
        if _is_bordered(item):
            *paints, stroke = paints
            border = {"stroke": stroke.color, "stroke_width": forms.number(stroke.stroke_width)}
        for paint in paints:
            fields = forms.outline(mapped(paint.area, into)) | {"fill": paint.color} | border
            pieces.append(_labelled(_holding(element("shape", item.node.origin, fields)), label))
    is_shape_first = pieces and pieces[0].children[0].tag == "shape" and not pieces[0].attributes
    if not is_shape_first and (not pieces or "shape" in contents.components):
        unseen = element("shape", entity.origin, forms.outline(whole) | {"fill": "none"})
        pieces.insert(0, _holding(unseen))
    for name in contents.components.get("shape", set()) & {"fill", "stroke", "stroke_width"}:
        pieces[0].children[0].attributes.pop(name, None)
    gather(entity, pieces)
    if "collider" in contents.components:
        entity.children.append(element("collider", entity.origin, forms.outline(whole)))


def _sprite(item: Item, picture: Picture, into: Matrix) -> Element:
    matrix = into @ picture.matrix
    angle, _, flip = turn_of(matrix)
    fields = {
        "image": str(picture.path).replace("{", "{{").replace("}", "}}"),
        "region": forms.pair(picture.region),
        "size": forms.pair(np.hypot(*matrix[:2, :2]) * picture.region[2:]),
        "opacity": forms.number(item.opacity),
        "smooth": str(picture.smooth).lower(),
    }
    entity = _holding(element("sprite", item.node.origin, fields))
    pose = forms.pose(placing(matrix[:2, 2], angle, 1, flip))
    entity.attributes = (
        {} if pose.keys() == {"x", "y"} and np.hypot(*matrix[:2, 2]) < 0.01 else pose
    )
    return entity


def _holding(component: Element) -> Element:
    entity = element("entity", component.origin, {})
    entity.children.append(component)
    return entity


def gather(entity: Element, pieces: list[Element]) -> None:
    """The first piece is the entity's own, where it can be, and the others are its children."""
    if pieces and not pieces[0].attributes:
        entity.children += pieces.pop(0).children
    entity.children += pieces


def _labelled(piece: Element, label: Label) -> Element:
    for key in ("layer", "z", "tags", "visible"):
        if key in label:
            override(piece, key, label[key])
    return piece
