"""Walks an SVG document as a browser would, and gives what it shows in pixels."""

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

import numpy as np
import shapely

from engine.document import Element
from engine.errors import GameError, Invalid, Problem, Report
from engine.features.graphics.svg import areas, space
from engine.features.graphics.svg.document import DEEPEST, SvgFile
from engine.features.graphics.svg.labels import Label, combined, value_of
from engine.features.graphics.svg.paints import Paints
from engine.features.graphics.svg.pictures import Picture, picture_of
from engine.features.graphics.svg.space import Area, Matrix, Viewport
from engine.features.graphics.svg.styles import INITIAL, Style, Styles
from engine.geometry.curves import TOLERANCE
from engine.geometry.outline import cleaned, filled, polygons, stroked
from engine.schema.field_types import LARGEST

MOST_OBJECTS = 100_000
MOST_POINTS = 5_000_000  # of all its shapes, with their curves as runs of points
_NEVER_SHOWN = {
    *("defs", "symbol", "clipPath", "mask", "marker", "pattern", "filter", "style", "script"),
    *("linearGradient", "radialGradient", "meshgradient", "hatch", "metadata", "title", "desc"),
    *("view", "font", "font-face", "color-profile", "cursor"),
}
_EFFECTS = {
    "mask": ("A mask", "Release it, use a clip"),
    "filter": ("A filter or blur", "Remove it"),
    "mix-blend-mode": ("A blend mode", "Set it to normal"),
}
_LEAVE_OUT = "hide the object, or label it 'ignore'."


@dataclass(eq=False)
class Paint:
    area: Area
    color: str
    stroke_width: float = 0  # for a stroke
    is_clipped: bool = False
    is_opaque: bool = False  # but for the opacity of its object and its groups
    covers: list["Paint"] = field(default_factory=list)  # over it in a translucent group
    uncovered: Area | None = None  # what those leave in sight

    @property
    def shown(self) -> Area:
        return self.area if self.uncovered is None else self.uncovered


@dataclass(eq=False)
class Item:
    """An object, group or layer."""

    node: Element
    label: Label
    matrix: Matrix
    context: "Context"
    children: list["Item"] = field(default_factory=list)
    lines: areas.Lines = field(default_factory=list)
    paints: list[Paint] = field(default_factory=list)
    picture: Picture | None = None
    opacity: float = 1
    # These are mistakes only if it is drawn: anything can mark a template's place.
    flaws: list[Problem] = field(default_factory=list)

    @property
    def is_layer(self) -> bool:
        is_root = self.node.origin.place == 0
        return is_root or self.node.get("inkscape:groupmode") == "layer"

    def family(self) -> Iterator["Item"]:
        yield self
        for child in self.children:
            yield from child.family()


@dataclass(frozen=True)
class Context:
    """What a node takes from those around it."""

    matrix: Matrix
    view: Viewport
    style: Style
    opacity: float = 1
    clip: Area | None = None
    clip_depth: int = 0  # how many nodes the innermost clip is within
    within: tuple[Element, ...] = ()
    is_clip: bool = False

    def clipped(self, area: Area) -> "Context":
        clip = area if self.clip is None else polygons(self.clip & area)
        return replace(self, clip=clip, clip_depth=len(self.within))


class _TooMany(Exception):
    pass


class Reader:
    def __init__(
        self,
        document: SvgFile,
        label: Callable[[Element], Label],
        report: Report,
        tolerance: float = TOLERANCE,
    ) -> None:
        self.document, self.label, self.report, self.tolerance = document, label, report, tolerance
        self.unveiled: Collection[Element] = ()  # read even if they are hidden or faint
        self.styles = Styles(document, report)
        self.paints = Paints(document, self.styles)
        self.unit = 1.0  # pixels in one of the document's own units
        self._count = self._points = 0
        self._sizes: dict[Element, int] = {}

    def page(self, matrix: Matrix) -> Item | None:
        root = self.document.root
        try:
            with self.report.catching(root.origin), np.errstate(all="ignore"):
                size = space.page_size(root)
                if box := space.view_box(root):
                    fit = space.fitting(root, box, *size)
                    matrix = matrix @ fit
                    self.unit = space.turn_of(fit)[1]
                    size = Viewport(*box[2:])
                return self._visit(root, Context(matrix, size, INITIAL))
        except _TooMany:
            limits = f"{MOST_OBJECTS:,} objects, and {MOST_POINTS:,} points"
            self.report.add(root.origin, f"A drawing holds at most {limits}.")
        return None

    def _visit(self, node: Element, outer: Context, clone: Element | None = None) -> Item | None:
        if ":" in node.tag or (node.tag in _NEVER_SHOWN and not (clone and node.tag == "symbol")):
            return None
        self._count += 1
        if self._count > MOST_OBJECTS or self._points > MOST_POINTS:
            raise _TooMany
        style = self.styles.of(node, outer.style)
        if node in self.unveiled and not clone:
            style |= {"display": "inline", "visibility": "visible", "opacity": "1"}
        if style["display"] == "none":
            return None
        label = {} if outer.is_clip else self.label(node)
        if value_of(label, "ignore") == "true":
            return None
        with self.report.catching(node.origin), as_mistakes():
            if node in outer.within:
                raise Invalid("This contains a clone of itself, or is clipped by itself.")
            if len(outer.within) > DEEPEST:
                raise Invalid(f"Groups and clones can be nested at most {DEEPEST} deep.")
            context = replace(
                outer,
                matrix=outer.matrix @ _own_transform(style, outer.view),
                style=style,
                opacity=outer.opacity * space.fraction(style["opacity"]),
                within=(*outer.within, node),
            )
            if not np.abs(context.matrix).max() < LARGEST:
                raise Invalid("This transform is too large to import.")
            if space.turn_of(context.matrix)[1] > 1e-9:
                return self._item(node, label, self._clipped(node, context, clone), clone)
        return None

    def _item(
        self, node: Element, label: Label, context: Context, clone: Element | None
    ) -> Item | None:
        item = Item(node, label, context.matrix, context, opacity=context.opacity)
        style = context.style
        if node.tag == "use":
            if not self._clone(item, context):
                return None
        elif node.tag in ("svg", "symbol", "g", "a", "switch"):
            if node.tag in ("svg", "symbol") and node is not self.document.root:
                context = _viewport(node, clone, context)
            nodes = [child for child in node.children if not child.get("requiredExtensions")]
            shown = filter(None, (self._visit(child, context) for child in nodes))
            item.children = list(
                filter(None, [next(shown, None)]) if node.tag == "switch" else shown
            )
        elif style["visibility"] != "visible":
            return None
        else:
            if node.tag in areas.SHAPES:
                item.lines = areas.lines_of(node, context.view, self._tolerance(context.matrix))
                self._points += sum(len(points) for points, _ in item.lines)
            try:
                self._leaf(item, context)
            except Invalid as error:
                item.flaws.append(Problem(f"{error} Or {_LEAVE_OUT}", node.origin))
            item.lines = [(space.moved(p, context.matrix), closed) for p, closed in item.lines]
        for name, (what, remedy) in _EFFECTS.items():
            if style[name] not in ("none", "normal"):
                message = f"{what} cannot be imported. {remedy}, {_LEAVE_OUT}"
                item.flaws.append(Problem(message, node.origin))
        return item

    def _clone(self, item: Item, context: Context) -> bool:
        original = self.document.find(item.node.get("href"))
        if original is None:
            raise Invalid(f"The original of this clone is not in the file. Unlink it, {_LEAVE_OUT}")
        if self._size(original) > MOST_OBJECTS:
            raise _TooMany
        shift = space.placing(context.view.read(item.node, "x", "y"))
        copy = self._visit(original, replace(context, matrix=context.matrix @ shift), item.node)
        if copy:
            for member in copy.family():
                member.label.pop("name", None)
            item.label, copy.label = combined(copy.label, item.label), {}
            item.matrix, item.children = copy.matrix, [copy]
        return copy is not None

    def _size(self, node: Element) -> int:
        """Clones of clones multiply, so they are counted before any is made."""
        if node not in self._sizes:
            self._sizes[node] = 0  # for one that holds itself
            original = self.document.find(node.get("href")) if node.tag == "use" else None
            self._sizes[node] = 1 + sum(map(self._size, [original] if original else node.children))
        return self._sizes[node]

    def _leaf(self, item: Item, context: Context) -> None:
        node = item.node
        if node.tag in areas.SHAPES:
            item.paints = [paint for paint in self._paints(item, context) if paint.area.area]
            if any(v != "none" for name, v in context.style.items() if name.startswith("marker")):
                raise Invalid("Markers cannot be imported. Use Path > Stroke to Path.")
            return
        x, y = (space.length(node.get(name, "0").split()[0].split(",")[0]) for name in "xy")
        width, height = context.view.read(node, "width", "height")
        item.lines = [(np.array([(x, y), (x + width, y + height)]), False)]
        if node.tag == "image":
            smooth = context.style["image-rendering"] in ("auto", "optimizeQuality", "smooth")
            item.picture = picture_of(node, context.matrix, context.view, context.clip, smooth)
        elif node.tag not in ("text", "flowRoot"):
            raise Invalid(f"<{node.tag}> cannot be imported. Redraw it with paths.")
        elif any(part.text.strip() for part in node.walk()):
            raise Invalid("Text cannot be imported. Use Path > Object to Path.")

    def _paints(self, item: Item, context: Context) -> Iterator[Paint]:
        style, order = context.style, context.style["paint-order"] + " fill stroke"
        for part in ["fill"] if context.is_clip else sorted(["fill", "stroke"], key=order.index):
            color = "black" if context.is_clip else self.paints.color(style, part, context.opacity)
            if not color:
                continue
            matrix, width = context.matrix, 0.0
            if part == "fill":
                rule = style["clip-rule" if context.is_clip else "fill-rule"]
                area = filled((points for points, _ in item.lines), rule)
            else:
                pen = areas.pen_of(style, context.view)
                lines = areas.centre_lines(item.node, context.view, self._tolerance(matrix))
                if style["vector-effect"] == "non-scaling-stroke":
                    lines = [
                        e._replace(points=space.moved_complex(e.points, matrix)) for e in lines
                    ]
                    matrix = np.eye(3)
                area, width = stroked(lines, pen, self._tolerance(matrix)), pen.width
            area = cleaned(space.mapped(area, matrix))
            if is_clipped := context.clip is not None and not context.clip.covers(area):
                area = polygons(area & context.clip)
            unfaded = self.paints.color(style, part, 1) if context.opacity < 1 else color
            is_opaque = str(unfaded).endswith("ff")
            yield Paint(area, color, width * space.turn_of(matrix)[1], is_clipped, is_opaque)

    def _tolerance(self, matrix: Matrix) -> float:
        return self.tolerance / space.stretch(matrix)

    def _clipped(self, node: Element, context: Context, clone: Element | None) -> Context:
        link = context.style["clip-path"]
        if link != "none" and not link.startswith("url("):
            raise Invalid(f"The clip '{link}' cannot be imported. Release it, {_LEAVE_OUT}")
        clip = self.document.find(link)
        if clip is None or clip.tag != "clipPath":
            return context
        if clip in context.within:
            raise Invalid("This is clipped by itself.")
        style = self.styles.of(clip)
        matrix = context.matrix @ space.transform(style["transform"])
        if clip.get("clipPathUnits") == "objectBoundingBox":
            whole = self._item(node, {}, replace(context, matrix=np.eye(3), clip=None), clone)
            lines = [p for item in whole.family() for p, _ in item.lines] if whole else []
            points = np.concatenate(lines or [np.zeros((1, 2))])
            matrix = matrix @ space.placing(points.min(0)) @ np.diag([*np.ptp(points, axis=0), 1])
        inner = Context(matrix, context.view, style, within=(*context.within, clip), is_clip=True)
        inner = self._clipped(clip, inner, None)
        tops = filter(None, (self._visit(child, inner) for child in clip.children))
        items = [item for top in tops for item in top.family()]
        if flaws := [flaw for item in items for flaw in item.flaws]:
            raise GameError(*flaws)
        return context.clipped(shapely.unary_union([p.area for i in items for p in i.paints]))


def _own_transform(style: Style, view: Viewport) -> Matrix:
    matrix = space.transform(style["transform"])
    if style["transform"] == "none" or style["transform-origin"] == "0 0":
        return matrix
    if style["transform-box"] != "view-box":
        raise Invalid(f"'transform-box' cannot be imported. Remove it, {_LEAVE_OUT}")
    x, y, *_ = [*style["transform-origin"].replace("center", "50%").split(), "50%"]
    x0, y0 = space.length(x, view.width), space.length(y, view.height)
    return space.placing((x0, y0)) @ matrix @ space.placing((-x0, -y0))


def _viewport(node: Element, clone: Element | None, context: Context) -> Context:
    """Inside a symbol or a nested `<svg>`, to which its clone may give a size."""
    width, height = (
        context.view.read(clone if clone and clone.get(side) else node, side, default="100%")[0]
        for side in ("width", "height")
    )
    matrix = context.matrix @ space.placing(context.view.read(node, "x", "y"))
    if context.style["overflow"] not in ("visible", "auto"):
        context = context.clipped(space.mapped(shapely.box(0, 0, width, height), matrix))
    if box := space.view_box(node):
        matrix, (width, height) = matrix @ space.fitting(node, box, width, height), box[2:]
    return replace(context, matrix=matrix, view=Viewport(width, height))


@contextmanager
def as_mistakes() -> Iterator[None]:
    try:
        yield
    except (shapely.errors.ShapelyError, ValueError, ArithmeticError) as error:
        raise Invalid(f"This cannot be imported ({error}). Redraw it, {_LEAVE_OUT}") from None
