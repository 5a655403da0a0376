"""Walks an SVG document as a browser would, and gives a tree of its visible objects, in pixels.

As in Inkscape, a *clone* is a `<use>` element.
"""

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import islice

import numpy as np
import shapely

from engine.assets.svg import coords, shapes
from engine.assets.svg.coords import Area, Matrix, Viewport
from engine.assets.svg.document import MAX_DEPTH, SvgFile
from engine.assets.svg.labels import Label, merge_labels, value_of
from engine.assets.svg.paints import PaintServers
from engine.assets.svg.pictures import Picture, picture_of
from engine.assets.svg.styles import INITIAL, MARKERS, Style, Styles
from engine.document import Element
from engine.errors import GameError, Invalid, Problem, Report
from engine.file_cache import reuse
from engine.geometry.curves import TOLERANCE
from engine.geometry.outline import cleaned, filled, polygons, stroked
from engine.schema.field_types import MAX_NUMBER

MAX_OBJECTS = 100_000
MAX_POINTS = 5_000_000  # in all of a file's shapes, after curves are flattened
_NOT_RENDERED = {
    *("defs", "symbol", "clipPath", "mask", "marker", "pattern", "filter", "style", "script"),
    *("linearGradient", "radialGradient", "meshgradient", "hatch", "metadata", "title", "desc"),
    *("view", "font", "font-face", "color-profile", "cursor"),
}
# By CSS property: what an error calls the effect, and the remedy.
_UNSUPPORTED_EFFECTS = {
    "mask": ("A mask", "Release it, use a clip"),
    "filter": ("A filter or blur", "Remove it"),
    "mix-blend-mode": ("A blend mode", "Set it to normal"),
}
_HOW_TO_SKIP = "hide the object, or label it 'ignore'."


@dataclass(eq=False)
class PaintedArea:
    """The area on the page that a shape's fill or stroke covers."""

    area: Area
    color: str
    stroke_width: float = 0  # 0 for a fill
    is_clipped: bool = False
    is_opaque: bool = False  # ignoring the `opacity` of its object and groups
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
    # Reported only if the object is drawn. One that just marks a template's position may be
    # anything.
    problems: list[Problem] = field(default_factory=list)

    @property
    def is_layer(self) -> bool:
        is_root = self.node.origin.index == 0
        return is_root or self.node.get("inkscape:groupmode") == "layer"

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
        self.styles = Styles(document, report)
        self.paints = PaintServers(document, self.styles)
        self.unit = 1.0  # pixels per SVG user unit
        self._object_count = self._point_count = 0
        self._expanded_counts: dict[Element, int] = {}

    def page(self, matrix: Matrix) -> SvgObject | None:
        """Reads the whole document, transformed by `matrix`. None if it is hidden or unreadable."""
        root = self.document.root
        try:
            with self.report.catching(root.origin), np.errstate(all="ignore"):
                size = coords.page_size(root)
                if box := coords.view_box(root):
                    fit = coords.fit_matrix(root, box, *size)
                    matrix = matrix @ fit
                    self.unit = coords.decompose(fit)[1]
                    size = Viewport(*box[2:])
                return self._visit(root, InheritedState(matrix, size, INITIAL))
        except _TooLarge:
            limits = f"{MAX_OBJECTS:,} objects, and {MAX_POINTS:,} points"
            self.report.add(root.origin, f"A drawing holds at most {limits}.")
        return None

    def _visit(
        self, node: Element, outer: InheritedState, clone: Element | None = None
    ) -> SvgObject | None:
        """Reads a node, or gives None if it does not show. `clone` is the `<use>` copying it."""
        if ":" in node.tag or (node.tag in _NOT_RENDERED and not (clone and node.tag == "symbol")):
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
            return None
        with self.report.catching(node.origin), geometry_errors():
            if node in outer.ancestors:
                raise Invalid("This contains a clone of itself, or is clipped by itself.")
            if len(outer.ancestors) > MAX_DEPTH:
                raise Invalid(f"Groups and clones can be nested at most {MAX_DEPTH} deep.")
            state = replace(
                outer,
                matrix=outer.matrix @ _local_transform(style, outer.view),
                style=style,
                opacity=outer.opacity * coords.fraction(style["opacity"]),
                ancestors=(*outer.ancestors, node),
            )
            if not np.abs(state.matrix).max() < MAX_NUMBER:
                raise Invalid("This transform is too large to import.")
            if coords.decompose(state.matrix)[1] > 1e-9:
                state = self._apply_clip_path(node, state, clone)
                return self._read_object(node, label, state, clone)
        return None

    def _read_object(
        self, node: Element, label: Label, state: InheritedState, clone: Element | None
    ) -> SvgObject | None:
        item = SvgObject(node, label, state.matrix, state, opacity=state.opacity)
        style = state.style
        if node.tag == "use":
            if not self._read_clone(item, state):
                return None
        elif node.tag in ("svg", "symbol", "g", "a", "switch"):
            if node.tag in ("svg", "symbol") and node is not self.document.root:
                state = _enter_viewport(node, clone, state)
            nodes = [child for child in node.children if not child.get("requiredExtensions")]
            shown = filter(None, (self._visit(child, state) for child in nodes))
            item.children = list(islice(shown, 1) if node.tag == "switch" else shown)
        elif style["visibility"] != "visible":
            return None
        else:
            if node.tag in shapes.SHAPES:
                flatten = partial(shapes.lines_of, node, state.view, self._tolerance(state.matrix))
                item.lines = reuse(("lines", item.fingerprint, self.tolerance), flatten)
                self._point_count += sum(len(points) for points, _ in item.lines)
            try:
                self._read_leaf(item, state)
            except Invalid as error:
                item.problems.append(Problem(f"{error} Or {_HOW_TO_SKIP}", node.origin))
            item.lines = [
                (coords.transform_points(p, state.matrix), closed) for p, closed in item.lines
            ]
        for name, (effect, remedy) in _UNSUPPORTED_EFFECTS.items():
            if style[name] not in ("none", "normal"):
                message = f"{effect} cannot be imported. {remedy}, {_HOW_TO_SKIP}"
                item.problems.append(Problem(message, node.origin))
        return item

    def _read_clone(self, item: SvgObject, state: InheritedState) -> bool:
        """Adds a copy of the original as the item's child. False if the copy does not show."""
        original = self.document.find(item.node.get("href"))
        if original is None:
            raise Invalid(
                f"The original of this clone is not in the file. Unlink it, {_HOW_TO_SKIP}"
            )
        if self._expanded_count(original) > MAX_OBJECTS:
            raise _TooLarge
        shift = coords.pose_matrix(state.view.read(item.node, "x", "y"))
        copy = self._visit(original, replace(state, matrix=state.matrix @ shift), item.node)
        if copy:
            for member in copy.walk():
                member.label.pop("name", None)
            item.label, copy.label = merge_labels(copy.label, item.label), {}
            item.matrix, item.children = copy.matrix, [copy]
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
            item.paints = list(self._painted_areas(item, state))
            if any(state.style[name] != "none" for name in MARKERS):
                raise Invalid("Markers cannot be imported. Use Path > Stroke to Path.")
            return
        x, y = (coords.length(node.get(name, "0").split()[0].split(",")[0]) for name in "xy")
        width, height = state.view.read(node, "width", "height")
        item.lines = [(np.array([(x, y), (x + width, y + height)]), False)]
        if node.tag == "image":
            smooth = state.style["image-rendering"] in ("auto", "optimizeQuality", "smooth")
            item.picture = picture_of(node, state.matrix, state.view, state.clip, smooth)
        elif node.tag not in ("text", "flowRoot"):
            raise Invalid(f"<{node.tag}> cannot be imported. Redraw it with paths.")
        elif any(each.text.strip() for each in node.walk()):
            raise Invalid("Text cannot be imported. Use Path > Object to Path.")

    def _painted_areas(self, item: SvgObject, state: InheritedState) -> Iterator[PaintedArea]:
        style, order = state.style, state.style["paint-order"] + " fill stroke"
        for role in ["fill"] if state.is_clip else sorted(["fill", "stroke"], key=order.index):
            color = "black" if state.is_clip else self.paints.color(style, role, state.opacity)
            if not color:
                continue
            key = role, item.fingerprint, self.tolerance
            area, width, is_clipped = reuse(key, partial(self._area, item, role))
            if area is not None:
                unfaded = self.paints.color(style, role, 1) if state.opacity < 1 else color
                yield PaintedArea(area, color, width, is_clipped, str(unfaded).endswith("ff"))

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
        self, node: Element, state: InheritedState, clone: Element | None
    ) -> InheritedState:
        link = state.style["clip-path"]
        if link != "none" and not link.startswith("url("):
            raise Invalid(f"The clip '{link}' cannot be imported. Release it, {_HOW_TO_SKIP}")
        clip = self.document.find(link)
        if clip is None or clip.tag != "clipPath":
            return state
        if clip in state.ancestors:
            raise Invalid("This is clipped by itself.")
        style = self.styles.of(clip)
        matrix = state.matrix @ coords.parse_transform(style["transform"])
        if clip.get("clipPathUnits") == "objectBoundingBox":
            local = replace(state, matrix=np.eye(3), clip=None)
            unclipped = self._read_object(node, {}, local, clone)
            lines = [p for item in unclipped.walk() for p, _ in item.lines] if unclipped else []
            points = np.concatenate(lines or [np.zeros((1, 2))])
            matrix = (
                matrix @ coords.pose_matrix(points.min(0)) @ np.diag([*np.ptp(points, axis=0), 1])
            )
        ancestors = (*state.ancestors, clip)
        inner = InheritedState(matrix, state.view, style, ancestors=ancestors, is_clip=True)
        inner = self._apply_clip_path(clip, inner, None)
        clip_children = filter(None, (self._visit(child, inner) for child in clip.children))
        items = [item for child in clip_children for item in child.walk()]
        if flaws := [flaw for item in items for flaw in item.problems]:
            raise GameError(*flaws)
        return state.clipped(shapely.unary_union([p.area for i in items for p in i.paints]))


def _local_transform(style: Style, view: Viewport) -> Matrix:
    matrix = coords.parse_transform(style["transform"])
    if style["transform"] == "none" or style["transform-origin"] == "0 0":
        return matrix
    if style["transform-box"] != "view-box":
        raise Invalid(f"'transform-box' cannot be imported. Remove it, {_HOW_TO_SKIP}")
    x, y, *_ = [*style["transform-origin"].replace("center", "50%").split(), "50%"]
    x0, y0 = coords.length(x, view.width), coords.length(y, view.height)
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
    return replace(state, matrix=matrix, view=Viewport(width, height))


@contextmanager
def geometry_errors() -> Iterator[None]:
    """Turns a failure in geometry into an error that the game's author can act on."""
    try:
        yield
    except (shapely.errors.ShapelyError, ValueError, ArithmeticError) as error:
        raise Invalid(f"This cannot be imported ({error}). Redraw it, {_HOW_TO_SKIP}") from None
