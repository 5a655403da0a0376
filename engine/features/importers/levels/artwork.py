"""Gives a level's pieces their true look, where that is more than a flat colour.

A gradient or a pattern paints its piece. Anything else that resvg draws, such as a filter or text,
is an *overlay*: a picture over the object, whose own pieces then only collide.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from engine.features.importers.levels.attributes import element
from engine.plugin import Element, Invalid
from engine.svg import Area, Label, Matrix, PaintedArt, SvgObject, transform_area, value_of

_ENTITY_KEYS = {"template", "route", "joint"}


def place_overlays(item: SvgObject, inherited: Label) -> None:
    """Moves each group's raster to an object inside it, so that only those need be looked at.

    A group with no labels inside is one picture. Labelled things can come apart, so each of them
    shows the group's filter or mask by itself.
    """
    label = inherited | item.label
    if value_of(label, "solid") == "false":
        item.problems = []  # nothing needs its outline
    is_split = any(each.label for child in item.children for each in child.walk())
    is_split |= item.is_layer and not _ENTITY_KEYS.isdisjoint(label)
    if value_of(label, "cut") == "true" and not (item.children and is_split):
        for member in item.walk():
            member.is_exact = True
    elif item.children and is_split:
        effects = (*item.outer_effects, *[item.state] * item.has_effect)
        for child in item.children:
            child.outer_effects, child.is_exact = effects, child.is_exact and not effects
            if child.state.style["mix-blend-mode"] not in ("normal", "multiply"):
                message = "Among labelled objects, the only blend mode is multiply."
                advice = "Group this with what it blends with, and label only the group."
                child.problems += Invalid(f"{message} {advice}").at(child.node.origin).problems
        item.is_exact = True
    elif not item.is_exact:
        overlay = replace(item, label={}, children=[], problems=[], lines=[], paints=[])
        overlay.whole = replace(item)
        for member in item.walk():
            member.is_exact, member.is_covered = True, True
        item.children = [*item.children, overlay] if item.children else []
        item.is_exact = bool(item.children)
    for child in item.children:
        if not child.whole:
            place_overlays(child, label)


def paint_art(item: SvgObject, paint: Any, to_parent: Matrix) -> PaintedArt | None:
    """The art of a fill or a stroke, or None if its colour is all that there is."""
    if item.is_covered:
        return PaintedArt(np.eye(3), color=paint.color)
    if gradient := paint.gradient:
        offsets, colors, matrix, focus = gradient
        gradient = offsets, colors, matrix @ np.linalg.inv(item.matrix), focus
    if gradient or paint.raster:
        to_page = np.linalg.inv(to_parent)
        return PaintedArt(to_page, gradient, paint.raster, paint.opacity, color=paint.color)
    return None


def overlay_art(item: SvgObject, to_parent: Matrix) -> PaintedArt:
    return PaintedArt(np.linalg.inv(to_parent), None, item.raster, item.opacity)


def artwork(item: SvgObject, art: PaintedArt, area: Area | None = None) -> Element:
    """The component that shows art: on an area of the page, or else on its entity's terrain."""
    if area is not None:
        art = replace(art, area=transform_area(area, np.linalg.inv(art.to_page)))
    fields = {"key": art.key, **({"blend": "multiply"} if is_multiplied(item) else {})}
    return element("artwork", item.node.origin, fields)


def is_multiplied(item: SvgObject) -> bool:
    return item.state.style["mix-blend-mode"] == "multiply"
