"""Walks an SVG document as a browser would, and gives a tree of its visible objects, in pixels.

As in Inkscape, a *clone* is a `<use>` element. Every object is read as areas where it can be. One
that those would not draw exactly has a `raster` as well, which shows it and all that is inside it.
"""

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any, TypeVar

import numpy as np
import shapely

from engine.assets.svg import coords, shapes
from engine.assets.svg.coords import Area, Matrix, Viewport
from engine.assets.svg.document import MAX_DEPTH, SvgFile
from engine.assets.svg.filters import crop_of
from engine.assets.svg.fragments import EFFECTS, Fragment
from engine.assets.svg.labels import Label, merge_labels, value_of
from engine.assets.svg.paints import (
    GradientParts,
    PaintServers,
    average_color,
    channels,
    flat_color,
)
from engine.assets.svg.pictures import Picture, picture_of
from engine.assets.svg.rasters import Raster, matrix_text
from engine.assets.svg.styles import INITIAL, MARKERS, Style, Styles
from engine.assets.svg.support import is_supported
from engine.document import Element
from engine.errors import GameError, Invalid, Problem, Report
from engine.file_cache import reuse
from engine.geometry.curves import TOLERANCE
from engine.geometry.outline import cleaned, filled, polygons, stroked
from engine.geometry.strokes import MOST_DASHES
from engine.schema.field_types import MAX_NUMBER

MAX_OBJECTS = 100_000
MAX_POINTS = 5_000_000  # in all of a file's shapes, after curves are flattened
_GROUPS = ("svg", "symbol", "g", "a", "switch")
_OUTLINED = {*_GROUPS, *shapes.SHAPES, "use"}
_RENDERED = {*_OUTLINED, "image", "text", "flowRoot"}
_IN_CLIPS = {*shapes.SHAPES, "use", "g"}  # Inkscape allows a group, though browsers do not
_ORIGINS = {"left": "0", "top": "0", "center": "50%", "right": "100%", "bottom": "100%"}
_HOW_TO_SKIP = "hide the object, or label it 'ignore'."
T = TypeVar("T")


@dataclass(eq=False)
class PaintedArea:
    """The area on the page that a shape's fill or stroke covers."""

    area: Area
    color: str  # the average, if it has a gradient or a raster
    stroke_width: float = 0  # 0 for a fill
    is_clipped: bool = False
    is_opaque: bool = False  # ignoring the `opacity` of its object and groups
    gradient: GradientParts | None = None  # in its shape's local space
    raster: Raster | None = None  # a pattern, or a gradient that a mesh cannot show
    opacity: float = 1  # of the gradient or the raster
    # Set by `cut_overlaps`: the opaque areas over this in a translucent group, and what remains.
    occluders: list["PaintedArea"] = field(default_factory=list)
    unoccluded: Area | None = None

    @property
    def visible_area(self) -> Area:
        return self.area if self.unoccluded is None else self.unoccluded


@dataclass(eq=False)
class SvgObject:
    """A visible shape, image, group or layer. Its `matrix` maps local coordinates to the page."""

    node: Element
    label: Label
    matrix: Matrix
    state: "InheritedState"
    children: list["SvgObject"] = field(default_factory=list)
    lines: shapes.Polylines = field(default_factory=list)
    paints: list[PaintedArea] = field(default_factory=list)
    picture: Picture | None = None
    opacity: float = 1
    # Why its areas are not known. Reported only if they are needed: one that just marks a
    # template's position may be anything.
    problems: list[Problem] = field(default_factory=list)
    reader: "SvgReader | None" = None
    is_exact: bool = True  # its paints, picture and children show it, so it needs no raster
    is_covered: bool = False  # a raster shows it, so its paints are only for their areas
    outer_clip: Area | None = None
    is_placed: bool = True  # false if its transform, opacity or clip could not be read
    blends: bool = False  # it, or something in it, has a blend mode that reaches what is behind it
    outer_effects: tuple["InheritedState", ...] = ()  # groups whose effects it shows by itself
    whole: "SvgObject | None" = None  # a group whose raster this object stands for

    @cached_property
    def raster(self) -> Raster | None:
        """Its whole look but for `opacity`, unless it is exact or shows nothing. Slow to make."""
        return (
            None if self.is_exact or not self.reader else self.reader.raster_of(self.whole or self)
        )

    @property
    def has_effect(self) -> bool:
        return self.state.style["filter"] != "none" or self.state.style["mask"] != "none"

    @property
    def raster_area(self) -> Area:
        area = self.raster.area if self.raster else shapely.Polygon()
        return area if self.outer_clip is None else polygons(area & self.outer_clip)

    @property
    def is_layer(self) -> bool:
        is_root = self.node.origin.index == 0
        return not self.whole and (is_root or self.node.get("inkscape:groupmode") == "layer")

    @cached_property
    def fingerprint(self) -> tuple[object, ...]:
        """All that decides a shape's geometry, to know it again in an edited file."""
        node, state = self.node, self.state
        written = node.tag, *node.attributes, *node.attributes.values(), *state.style.values()
        clip = None if state.clip is None else state.clip.wkb
        return "\0".join(written), state.matrix.tobytes(), state.view, clip, state.is_clip

    def walk(self) -> Iterator["SvgObject"]:
        yield self
        for child in self.children:
            yield from child.walk()


@dataclass(frozen=True)
class InheritedState:
    """The transform, style, opacity and clip that a node has accumulated from its ancestors."""

    matrix: Matrix
    view: Viewport
    style: Style
    opacity: float = 1
    clip: Area | None = None
    clip_depth: int = 0  # the length of `ancestors` where the innermost clip was set
    ancestors: tuple[Element, ...] = ()  # from the root, down to the node itself
    is_clip: bool = False  # the node is part of a <clipPath>

    def clipped(self, area: Area) -> "InheritedState":
        clip = area if self.clip is None else polygons(self.clip & area)
        return replace(self, clip=clip, clip_depth=len(self.ancestors))


class _TooLarge(Exception):
    pass


class SvgReader:
    """`label` parses an element's label. Curves are flattened to within `tolerance` pixels."""

    def __init__(
        self,
        document: SvgFile,
        label: Callable[[Element], Label],
        report: Report,
        tolerance: float = TOLERANCE,
    ) -> None:
        self.document, self.label, self.report, self.tolerance = document, label, report, tolerance
        self.force_visible: Collection[Element] = ()  # read even if hidden or translucent
        self.styles = Styles(document)
        self.paints = PaintServers(document, self.styles)
        self.unit = 1.0  # pixels per SVG user unit
        # By an object's ancestors, and a role. Readings at several tolerances can share this.
        self.rasters: dict[tuple[object, ...], Any] = {}
        self._page_box = (0.0, 0.0, 0.0, 0.0)
        self._ignored: set[Element] = set()
        self._failure: Problem | None = None  # of resvg
        self._object_count = self._point_count = 0
        self._expanded_counts: dict[Element, int] = {}

    def page(self, matrix: Matrix) -> SvgObject | None:
        """Reads the whole document, transformed by `matrix`. None if it is hidden or unreadable."""
        root = self.document.root
        try:
            with self.report.catching(root.origin), np.errstate(all="ignore"):
                size = coords.page_size(root)
                self._page_box = coords.transform_area(shapely.box(0, 0, *size), matrix).bounds
                if box := coords.view_box(root):
                    fit = coords.fit_matrix(root, box, *size)
                    matrix = matrix @ fit
                    self.unit = coords.decompose(fit)[1]
                    size = box[2], box[3]
                font_size = float(self.styles.of(root)["font-size"])
                view = Viewport(*size, font_size, font_size, size)
                return self._visit(root, InheritedState(matrix, view, INITIAL))
        except _TooLarge:
            limits = f"{MAX_OBJECTS:,} objects, and {MAX_POINTS:,} points"
            self.report.add(root.origin, f"A drawing holds at most {limits}.")
        return None

    def _visit(
        self, node: Element, outer: InheritedState, clone: Element | None = None
    ) -> SvgObject | None:
        """Reads a node, or gives None if it does not show. `clone` is the `<use>` copying it."""
        if not _is_rendered(node) or (node.tag == "symbol" and not clone):
            return None
        self._object_count += 1
        if self._object_count > MAX_OBJECTS or self._point_count > MAX_POINTS:
            raise _TooLarge
        style = self.styles.of(node, outer.style)
        if node in self.force_visible and not clone:
            style |= {"display": "inline", "visibility": "visible", "opacity": "1"}
        if style["display"] == "none":
            return None
        label = {} if outer.is_clip else self.label(node)
        if value_of(label, "ignore") == "true":
            self._ignored.add(node)
            return None
        with self.report.catching(node.origin), geometry_errors():
            if node in outer.ancestors:
                raise Invalid("This contains a clone of itself, or is clipped by itself.")
            if len(outer.ancestors) > MAX_DEPTH:
                raise Invalid(f"Groups and clones can be nested at most {MAX_DEPTH} deep.")
            view = outer.view._replace(font_size=float(style["font-size"]))
            state = replace(outer, view=view, style=style, ancestors=(*outer.ancestors, node))
            item = SvgObject(node, label, state.matrix, state, opacity=state.opacity, reader=self)
            item.outer_clip, item.is_placed = outer.clip, False
            item.is_exact = is_supported(node, style, self.styles, node.tag in shapes.SHAPES)
            try:
                with geometry_errors():
                    if not (self._place(item, clone) and self._read_object(item, clone)):
                        return None
            except Invalid as error:
                item.problems.append(Problem(f"{error} Or {_HOW_TO_SKIP}", node.origin))
                item.is_exact = False
            self._check_compositing(item)
            return item
        return None

    def _place(self, item: SvgObject, clone: Element | None) -> bool:
        """Applies an object's transform, opacity and clip. False if that leaves nothing."""
        state = item.state
        state = replace(
            state,
            matrix=state.matrix @ _local_transform(state.style, state.view),
            opacity=state.opacity * coords.fraction(state.style["opacity"]),
        )
        if not np.abs(state.matrix).max() < MAX_NUMBER:
            raise GameError(Problem("This transform is too large to import.", item.node.origin))
        if coords.decompose(state.matrix)[1] <= 1e-9:
            return False
        item.state = self._apply_clip_path(item, state, clone)
        item.matrix, item.opacity, item.is_placed = state.matrix, state.opacity, True
        return True

    def _read_object(self, item: SvgObject, clone: Element | None) -> bool:
        """Reads an object's lines, paints or children. False if it does not show."""
        node, state = item.node, item.state
        if node.tag == "use":
            return self._read_clone(item, state)
        if node.tag in _GROUPS:
            if node.tag in ("svg", "symbol") and node is not self.document.root:
                state = _enter_viewport(node, clone, state)
            nodes = node.children
            if node.tag == "switch":
                nodes = list(filter(_is_rendered, nodes))[:1]
                item.is_exact &= not any(child.get("requiredFeatures") for child in nodes)
            item.children = list(filter(None, (self._visit(child, state) for child in nodes)))
            return True
        if state.style["visibility"] in ("hidden", "collapse") and node.tag != "text":
            return False
        try:
            self._read_leaf(item, state)
        finally:
            item.lines = [
                (coords.transform_points(p, state.matrix), closed) for p, closed in item.lines
            ]
        return True

    def _check_compositing(self, item: SvgObject) -> None:
        """Leaves a whole group to resvg, if its members could not be drawn one by one."""
        style = item.state.style
        is_faded = item.is_placed and coords.fraction(style["opacity"]) < 1
        if any(child.blends for child in item.children):
            item.is_exact = False
            is_isolated = style["isolation"] == "isolate" or item.node in self.force_visible
            has_effect = any(style[name] != "none" for name in EFFECTS)
            item.blends = not (is_isolated or is_faded or has_effect)
        item.blends |= style["mix-blend-mode"] != "normal"
        if is_faded:
            members = [each for each in item.walk() if not each.children or not each.is_exact]
            if members[1:] and any(each.picture or not each.is_exact for each in members):
                item.is_exact = False

    def raster_of(self, item: SvgObject) -> Raster | None:
        if (key := (*item.state.ancestors, "whole")) not in self.rasters:
            self.rasters[key] = self._object_raster(item)
        return self.rasters[key]  # type: ignore[no-any-return]

    def _object_raster(self, item: SvgObject) -> Raster | None:
        state, fragment = item.state, self._fragment()
        to_page = state.matrix
        for outer in item.outer_effects:
            fragment.enter({"transform": matrix_text(np.linalg.solve(to_page, outer.matrix))})
            fragment.enter({name: outer.style[name] for name in EFFECTS})
            to_page = outer.matrix
        if item.outer_effects:
            fragment.enter({"transform": matrix_text(np.linalg.solve(to_page, state.matrix))})
        applied = ["transform", "transform-origin", "opacity"] * item.is_placed
        changes = {name: state.style[name] for name in EFFECTS} | dict.fromkeys(applied, "")
        lines = [points for each in item.walk() for points, _ in each.lines]
        points = np.concatenate(lines or [np.reshape(self._page_box, (2, 2))])
        margin = state.view.font_size * coords.max_scale(state.matrix)
        texts = (_text_extent(each) for each in item.walk() if each.node.tag == "text")
        reach = np.concatenate([points, *texts])
        guess = (*(reach.min(axis=0) - margin), *(reach.max(axis=0) + margin))
        with self._drawing(item.node):
            crop, link = None, state.style["filter"]
            has_bounds = all(m.node.tag in _OUTLINED and not m.problems for m in item.walk())
            node = self.document.find(link) if link.count("(") == 1 else None
            is_shifted = item.node.tag == "use" or item.outer_effects
            if node and lines and has_bounds and not is_shifted:
                local = coords.transform_points(points, np.linalg.inv(state.matrix))
                with suppress(Invalid):
                    crop = crop_of(node, local, state.matrix, state.view)
                if crop:
                    changes["filter"] = fragment.add_cropped_filter(node)
            fragment.add(state.ancestors, changes)
            raster = replace(fragment.raster(item.node, state.matrix, state.view), crop=crop)
            patterns = (paint.raster for each in item.walk() for paint in each.paints)
            raster = replace(raster, period=next((p.period for p in patterns if p), None))
            found = self._once((raster, guess), partial(raster.measured, guess, self._page_box))
        return found and replace(found, origin=raster.origin)

    def _paint_raster(self, item: SvgObject, role: str, server: Element, area: Area) -> Raster:
        """A fill or a stroke alone. It reaches past the shape if it can, for the mesh to cut."""
        state, fragment, bounds = item.state, self._fragment(), area.bounds
        with self._drawing(item.node):
            if self.paints.is_in_user_space(server):
                local = coords.transform_area(area, np.linalg.inv(state.matrix)).envelope
                paint = {"fill": state.style[role], "fill-opacity": state.style[f"{role}-opacity"]}
                box = np.round(local.buffer(local.length / 8).bounds, 4)
                fragment.add_box(box, paint | {"color": state.style["color"]})
            else:
                others = {"fill", "stroke", *MARKERS, *EFFECTS} - {role}
                changes = dict.fromkeys(["transform", "transform-origin", "opacity"], "")
                fragment.add(state.ancestors, changes | dict.fromkeys(sorted(others), "none"))
            raster = fragment.raster(item.node, state.matrix, state.view)
            points = np.concatenate([points for points, _ in item.lines])
            period = self.paints.period(server, points, state.matrix, state.view)
            raster = replace(raster, period=period)
            found = self._once((raster, bounds), partial(raster.within, bounds))
        return replace(found, origin=raster.origin)

    def _fragment(self) -> Fragment:
        return Fragment(self.document, self.styles, self._ignored, self.force_visible)

    def _once(self, key: tuple[Raster, object], measure: Callable[[], T]) -> T:
        """Once resvg has failed it is not asked again, since each failure can take long."""
        if self._failure:
            raise GameError(self._failure)
        try:
            return reuse((*key, self._page_box), measure)
        except Invalid as error:
            self._failure = Problem(str(error), key[0].origin)
            raise

    @contextmanager
    def _drawing(self, node: Element) -> Iterator[None]:
        try:
            with geometry_errors():
                yield
        except Invalid as error:
            raise error.at(node.origin) from None

    def _read_clone(self, item: SvgObject, state: InheritedState) -> bool:
        """Adds a copy of the original as the item's child. False if the copy does not show."""
        original = self.document.find(item.node.get("href"))
        if original is None:
            raise Invalid("The original of this clone is not in the file. Unlink it.")
        if self._expanded_count(original) > MAX_OBJECTS:
            raise _TooLarge
        shift = coords.pose_matrix(state.view.read(item.node, "x", "y"))
        copy = self._visit(original, replace(state, matrix=state.matrix @ shift), item.node)
        if copy:
            for member in copy.walk():
                member.label.pop("name", None)
            item.label, copy.label = merge_labels(copy.label, item.label), {}
            item.matrix, item.children = copy.matrix, [copy]
            # A clone gives a symbol its size, and gives `context-fill` its meaning.
            styles = (each.state.style for each in copy.walk() if not each.is_exact)
            if (not copy.is_exact and original.tag in ("svg", "symbol")) or any(
                "context-" in style["fill"] + style["stroke"] for style in styles
            ):
                item.is_exact = False
        return copy is not None

    def _expanded_count(self, node: Element) -> int:
        """The elements in a subtree, with clones expanded. Nested clones grow exponentially."""
        if node not in self._expanded_counts:
            self._expanded_counts[node] = 0  # stops the recursion if the node clones itself
            original = self.document.find(node.get("href")) if node.tag == "use" else None
            contents = [original] if original else node.children
            self._expanded_counts[node] = 1 + sum(map(self._expanded_count, contents))
        return self._expanded_counts[node]

    def _read_leaf(self, item: SvgObject, state: InheritedState) -> None:
        """Reads a shape, an image or text. The last two get their box's diagonal as `lines`."""
        node = item.node
        if node.tag in shapes.SHAPES:
            flatten = partial(shapes.lines_of, node, state.view, self._tolerance(state.matrix))
            item.lines = reuse(("lines", item.fingerprint, self.tolerance), flatten)
            self._point_count += sum(len(points) for points, _ in item.lines)
            item.paints = list(self._painted_areas(item, state))
            return
        x, y = (
            state.view.length(node.get(name, "0").replace(",", " ").split()[0], side)
            for name, side in zip("xy", state.view[:2], strict=True)
        )
        width, height = state.view.read(node, "width", "height")
        item.lines = [(np.array([(x, y), (x + width, y + height)]), False)]
        if node.tag == "image" and item.is_exact:
            smooth = state.style["image-rendering"] in ("auto", "optimizeQuality", "smooth")
            try:
                item.picture = picture_of(node, state.matrix, state.view, state.clip, smooth)
            except Invalid:
                item.is_exact = False

    def _painted_areas(self, item: SvgObject, state: InheritedState) -> Iterator[PaintedArea]:
        style, order = state.style, state.style["paint-order"] + " fill stroke"
        for role in ["fill"] if state.is_clip else sorted(["fill", "stroke"], key=order.index):
            server = None if state.is_clip else self.paints.server(style[role])
            opacity = 1 if state.is_clip else coords.fraction(style[f"{role}-opacity"])
            color = channels("black", style) if server or state.is_clip else flat_color(style, role)
            if not color[3] * opacity * (state.is_clip or state.opacity):
                continue
            key = role, item.fingerprint, self.tolerance
            area, width, is_clipped = reuse(key, partial(self._area, item, role))
            if area is None:
                continue
            paint = PaintedArea(area, "", width, is_clipped, opacity=opacity * state.opacity)
            if server:
                points = np.concatenate([points for points, _ in item.lines])
                reach = 2 * width / coords.decompose(state.matrix)[1]
                paint.gradient = self.paints.gradient(server, points, state.view, reach)
                if paint.gradient:
                    color = average_color(paint.gradient)
                else:
                    place = *state.ancestors, role, state.matrix.tobytes()
                    if place not in self.rasters:
                        self.rasters[place] = self._paint_raster(item, role, server, area)
                    paint.raster = self.rasters[place]
                    color, paint.opacity = channels(paint.raster.color, style), state.opacity
            paint.is_opaque = color[3] * opacity > 254.5 and not paint.raster
            color = np.rint(color * [1, 1, 1, 1 if state.is_clip else paint.opacity])
            paint.color = "#" + bytes(color.astype(np.uint8)).hex()
            if width and style["stroke-dasharray"] != "none" and _has_too_many_dashes(item):
                item.is_exact = False
            if color[3]:
                yield paint

    def _area(self, item: SvgObject, role: str) -> tuple[Area | None, float, bool]:
        """The area that a fill or stroke covers, the stroke's width, and whether it is clipped."""
        state, style, matrix, width = item.state, item.state.style, item.state.matrix, 0.0
        if role == "fill":
            rule = style["clip-rule" if state.is_clip else "fill-rule"]
            area = filled((points for points, _ in item.lines), rule)
        else:
            pen = shapes.pen_of(style, state.view)
            lines = shapes.centre_lines(item.node, state.view, self._tolerance(matrix))
            if style["vector-effect"] == "non-scaling-stroke":
                lines = [
                    line._replace(points=coords.transform_complex(line.points, matrix))
                    for line in lines
                ]
                matrix = np.eye(3)
            area, width = stroked(lines, pen, self._tolerance(matrix)), pen.width
        area = cleaned(coords.transform_area(area, matrix))
        if is_clipped := state.clip is not None and not state.clip.covers(area):
            area = polygons(area & state.clip)
        return area if area.area else None, width * coords.decompose(matrix)[1], is_clipped

    def _tolerance(self, matrix: Matrix) -> float:
        """The tolerance in the local units of `matrix`."""
        return self.tolerance / coords.max_scale(matrix)

    def _apply_clip_path(
        self, item: SvgObject, state: InheritedState, clone: Element | None
    ) -> InheritedState:
        """`state` is that of the object, or of a clip on it which has a clip of its own."""
        link = state.style["clip-path"]
        if link == "none":
            return state
        if not link.startswith("url("):
            raise Invalid(f"The clip '{link}' cannot be imported. Release it.")
        clip = self.document.find(link)
        if clip is None or clip.tag != "clipPath":
            item.is_exact &= clip is None
            return state
        if clip in state.ancestors:
            raise Invalid("This is clipped by itself. Release the clip.")
        style = self.styles.in_place(clip)
        item.is_exact &= is_supported(clip, style, self.styles) and style["clip-path"] == "none"
        matrix = state.matrix
        is_on_clone = item.node.tag == "use" and state.ancestors[-1] is item.node
        if is_on_clone and clip.get("clipPathUnits") != "objectBoundingBox":
            matrix = matrix @ coords.pose_matrix(state.view.read(item.node, "x", "y"))
        matrix = matrix @ _local_transform(style, state.view)
        if clip.get("clipPathUnits") == "objectBoundingBox":
            local = replace(state, matrix=np.eye(3), clip=None)
            unclipped = SvgObject(item.node, {}, local.matrix, local)
            self._read_object(unclipped, clone)
            lines = [p for each in unclipped.walk() for p, _ in each.lines]
            item.is_exact &= (
                item.node.tag in shapes.SHAPES
            )  # what is unseen counts in a group's box
            points = np.concatenate(lines or [np.zeros((1, 2))])
            matrix = (
                matrix @ coords.pose_matrix(points.min(0)) @ np.diag([*np.ptp(points, axis=0), 1])
            )
        ancestors = (*state.ancestors, clip)
        inner = InheritedState(matrix, state.view, style, ancestors=ancestors, is_clip=True)
        inner = self._apply_clip_path(item, inner, clone)
        clip_children = filter(None, (self._visit(child, inner) for child in clip.children))
        members = [member for child in clip_children for member in child.walk()]
        item.is_exact &= all(m.is_exact and m.node.tag in _IN_CLIPS for m in members)
        if any(member.problems or member.node.tag == "text" for member in members):
            raise Invalid("The outline of this one's clip is not known. Clip it with a path.")
        return state.clipped(shapely.unary_union([p.area for m in members for p in m.paints]))


def _text_extent(item: SvgObject) -> Any:
    """Points on the page between which a text probably lies, whichever way it is aligned."""
    view, start = item.state.view, [0.0, 0.0]
    points: list[tuple[float, float]] = []
    for node in item.node.walk():
        for axis, name in enumerate("xy"):
            for first in node.get(name).replace(",", " ").split()[:1]:
                with suppress(Invalid):
                    start[axis] = view.length(first, view[:2][axis])
        if width := 0.7 * view.font_size * len(node.text.strip()):
            points += (start[0] - width, start[1]), (start[0] + width, start[1])
    return coords.transform_points(np.reshape(points, (-1, 2)), item.state.matrix)


def _is_rendered(node: Element) -> bool:
    """A drawing is read in English, so that it is the same on every machine."""
    languages = node.attributes.get("systemLanguage", "en").split(",")
    is_english = any(each.strip().partition("-")[0] == "en" for each in languages)
    return node.tag in _RENDERED and is_english and "requiredExtensions" not in node.attributes


def _has_too_many_dashes(item: SvgObject) -> bool:
    dashes = shapes.pen_of(item.state.style, item.state.view).dashes
    lengths = (np.hypot(*np.diff([*p, p[0]], axis=0).T).sum() for p, _ in item.lines)
    return any(dashes) and max(lengths) > MOST_DASHES * sum(dashes) / len(dashes)


def _local_transform(style: Style, view: Viewport) -> Matrix:
    matrix = coords.parse_transform(style["transform"])
    if style["transform"] == "none" or style["transform-origin"] == "0 0":
        return matrix
    if style["transform-box"] != "view-box":
        raise Invalid("'transform-box' cannot be imported. Remove it.")
    x, y, *_ = [*style["transform-origin"].split(), "center"]
    if x in ("top", "bottom") or y in ("left", "right"):
        x, y = y, x
    x0, y0 = (
        view.length(_ORIGINS.get(x, x), view.width),
        view.length(_ORIGINS.get(y, y), view.height),
    )
    return coords.pose_matrix((x0, y0)) @ matrix @ coords.pose_matrix((-x0, -y0))


def _enter_viewport(node: Element, clone: Element | None, state: InheritedState) -> InheritedState:
    """The state inside a `<symbol>` or a nested `<svg>`, whose size its clone may override."""
    width, height = (
        state.view.read(clone if clone and clone.get(side) else node, side, default="100%")[0]
        for side in ("width", "height")
    )
    matrix = state.matrix @ coords.pose_matrix(state.view.read(node, "x", "y"))
    if state.style["overflow"] not in ("visible", "auto"):
        state = state.clipped(coords.transform_area(shapely.box(0, 0, width, height), matrix))
    if box := coords.view_box(node):
        matrix, (width, height) = matrix @ coords.fit_matrix(node, box, width, height), box[2:]
    return replace(state, matrix=matrix, view=state.view._replace(width=width, height=height))


@contextmanager
def geometry_errors() -> Iterator[None]:
    """Turns a failure in geometry into an error that the game's author can act on."""
    try:
        yield
    except (shapely.errors.ShapelyError, ValueError, ArithmeticError) as error:
        raise Invalid(f"This cannot be imported ({error}). Redraw it.") from None
