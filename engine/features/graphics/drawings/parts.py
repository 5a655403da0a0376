"""Splits an SVG file into its fills and strokes, by key frame. The origin is the page's centre."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from engine.assets.clips import FrameSet, clips_by_name
from engine.assets.svg import coords, shapes
from engine.assets.svg.document import SvgFile, read_svg
from engine.assets.svg.labels import Label, LabelValue
from engine.assets.svg.opacity import cut_overlaps, fades_exactly
from engine.assets.svg.reader import PaintedArea, SvgObject, SvgReader, geometry_errors
from engine.document import Element
from engine.errors import Invalid, Report
from engine.file_cache import file_reader
from engine.geometry import curves
from engine.render.paints.gradients import Gradient, premultiplied

Subpaths = list[tuple[Any, bool]]  # each is (n, 4) cubic control points, and whether it is closed

_MOST_RASTERS = 100  # with more, it is quicker to draw the whole picture as one


def tolerance_at(detail: int) -> float:
    """How far a flattened curve may stray. Each level of detail serves four times the zoom."""
    return float(0.1 / 4**detail)


@dataclass(eq=False)
class DrawingPart:
    """A shape's fill or its stroke; or a whole object, as a raster on a rectangle."""

    item: SvgObject
    paint: PaintedArea
    transforms: list[Any]  # the transforms of its groups, outermost first, and its own
    color: Any  # premultiplied; it multiplies any gradient
    gradient: Gradient | None
    shapes: "PartsByKey | None" = None  # for a whole object, the parts that its raster replaces

    @property
    def follows_path(self) -> bool:
        """Whether the path alone decides its area: no clip, occluder, dash or vector effect."""
        style = self.item.state.style
        is_special = style["stroke-dasharray"] != "none" or style["vector-effect"] != "none"
        is_cut = self.paint.is_clipped or self.paint.occluders
        return not (is_cut or (self.paint.stroke_width and is_special))

    @property
    def width(self) -> float:
        """The stroke's width, in local units."""
        return self.paint.stroke_width / coords.decompose(self.item.matrix)[1]

    @cached_property
    def subpaths(self) -> Subpaths:
        node, view = self.item.node, self.item.state.view
        is_dashed = self.item.state.style["stroke-dasharray"] != "none"
        if (data := shapes.path_data(node, view, is_dashed)) is not None:
            return curves.cubics(data)
        lines = [(points @ (1, 1j), closed) for points, closed in shapes.lines_of(node, view, 1)]
        return [(curves.straight_cubics(*line), line[1]) for line in lines]

    @cached_property
    def fingerprint(self) -> tuple[object, ...]:
        """All that decides how it morphs, to know it again in an edited file."""
        paint, gradient, state = self.paint, self.gradient, self.item.state
        arrays = [*self.transforms, self.color]
        arrays += [gradient.offsets, gradient.colors, gradient.matrix] if gradient else []
        areas = paint.visible_area, *(each.area for each in paint.occluders)
        return (
            *(self.item.fingerprint, state.clip_depth, paint.color, gradient and gradient.focus),
            paint.raster,
            *(np.asarray(each).tobytes() for each in arrays),
            *(each.wkb for each in areas),
        )

    @cached_property
    def local_area(self) -> Any:
        """The visible area, in local coordinates."""
        return coords.transform_area(self.paint.visible_area, np.linalg.inv(self.item.matrix))


# In drawing order. A part has the same key in every key frame: its path of object names, each with
# a count to tell equal names apart, and then its role, such as "fill".
PartsByKey = dict[tuple[Any, ...], DrawingPart]
_document = file_reader(read_svg)


def _name(node: Element) -> str:
    return node.get("inkscape:label") or node.get("data-name")


def _label(node: Element) -> Label:
    """The only setting that a drawing reads from an object's label is `ignore`."""
    is_ignored = "ignore" in _name(node).lower().split()
    return {"ignore": LabelValue("true", node.origin)} if is_ignored else {}


def _frames_parent(document: SvgFile) -> Element:
    """The element whose children are the key frames. Figma wraps everything in an extra group."""
    node = document.root
    while len(shown := [c for c in node.children if c.tag in ("g", "use", *shapes.SHAPES)]) == 1:
        inner = [child.tag for child in shown[0].children]
        if shown[0].get("inkscape:groupmode") or shown[0].tag != "g" or "g" not in inner:
            break
        node = shown[0]
    return node


def _key_frames(document: SvgFile) -> list[Element]:
    groups = [node for node in _frames_parent(document).children if node.tag == "g"]
    layers = [node for node in groups if node.get("inkscape:groupmode") == "layer"]
    return [node for node in layers or groups if not _label(node)]


@file_reader
def page_size_of(path: Path) -> tuple[float, float]:
    return coords.page_size(_document(path).root)


@file_reader
def frame_set_of(path: Path) -> FrameSet:
    names = [_name(node) or node.get("id") for node in _key_frames(_document(path))]
    if not names:
        raise Invalid(f"'{path.name}' has no layers or groups to be its key frames.")
    return FrameSet(path.name, names, clips_by_name(names))


@file_reader
def _rasters_of(path: Path, has_key_frames: bool) -> dict[Any, Any]:
    """Every level of detail shares these, so that a zoom keeps the tiles that it has."""
    return {}


@file_reader
def parts_of(path: Path, has_key_frames: bool, detail: int) -> list[PartsByKey]:
    """The parts of each key frame; or without key frames, of the one picture a browser shows."""
    document, report = _document(path), Report()
    reader = SvgReader(document, _label, report, tolerance_at(detail))
    reader.rasters = _rasters_of(path, has_key_frames)
    reader.force_visible = layers = _key_frames(document) if has_key_frames else []
    page = reader.page(coords.pose_matrix(np.divide(page_size_of(path), -2)))
    items = list(page.walk()) if page else []
    for item in items:
        # What is translucent twice over needs a raster, but that could not change its shape.
        if item.opacity < 1 and not has_key_frames:
            item.is_exact &= fades_exactly(item)
        if item.picture:
            item.is_exact = False
    if page and not has_key_frames and sum(not item.is_exact for item in items) > _MOST_RASTERS:
        page.is_exact = False
    for item in items:
        if item.opacity < 1 and not any(member.node in layers for member in item.walk()):
            cut_overlaps(item, 1 / 4**detail)
    parent = _frames_parent(document) if has_key_frames else document.root
    holders = [item for item in items if item.node in (*document.ancestors(parent), parent)]
    children = next((item.children for item in holders if item.node is parent), [])
    if has_key_frames:  # an effect on all the frames is shown by each
        effects = tuple(item.state for item in holders if item.has_effect)
        for child in children if effects else ():
            child.outer_effects, child.is_exact = effects, False
    elif page and not page.is_exact:
        children = [page]
    frames = []
    for layer in layers or [document.root]:
        # What is outside all the layers shows in every key frame.
        parts: PartsByKey = {}
        for index, child in enumerate(children):
            if child.node is layer or child.node not in layers:
                key = "frame" if child.node is layer else index
                parts.update(_parts(report, child, (key,), [], np.eye(3)))
        frames.append(parts)
    report.raise_any()
    return frames


@file_reader
def has_rasters(path: Path, has_key_frames: bool) -> bool:
    frames = parts_of(path, has_key_frames, 0)
    return any(part.paint.raster for parts in frames for part in parts.values())


def _parts(
    report: Report,
    item: SvgObject,
    key: tuple[Any, ...],
    transforms: list[Any],
    parent_matrix: Any,
    is_covered: bool = False,
) -> PartsByKey:
    """`is_covered` is set inside an object that is a raster."""
    transforms, seen = [*transforms, np.linalg.solve(parent_matrix, item.matrix)], Counter[str]()
    parts: PartsByKey = {}
    for paint in item.paints:
        role = ("stroke" if paint.stroke_width else "fill") + " raster" * bool(paint.raster)
        gradient = Gradient(*paint.gradient) if paint.gradient else None
        is_flat = not (gradient or paint.raster)
        color = premultiplied(paint.color) if is_flat else np.full(4, paint.opacity)
        parts[*key, role] = DrawingPart(item, paint, transforms, color, gradient)
    for child in item.children:
        name = _name(child.node)
        seen[name] += 1
        inner = (*key, name, seen[name]), transforms, item.matrix, is_covered or not item.is_exact
        parts |= _parts(report, child, *inner)
    if not (item.is_exact or is_covered):
        with report.catching(item.node.origin), geometry_errors():
            if item.raster:
                paint = PaintedArea(item.raster_area, item.raster.color, raster=item.raster)
                color = np.full(4, item.opacity)
                return {(*key, "raster"): DrawingPart(item, paint, transforms, color, None, parts)}
        return {}
    return parts
