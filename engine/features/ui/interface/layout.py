"""Layout, much like CSS flexbox: sizes are measured from the leaves up, then placed from the root.

Only what has changed, and what that affects, is laid out again. A child is *in the flow* if its
parent's `<layout>` places it. The *main* axis is the layout's direction, and *cross* is the other.
"""

import math
from collections import defaultdict
from itertools import accumulate, chain
from typing import Any

import numpy as np

from engine.features.graphics.camera import camera_setup
from engine.features.graphics.drawings import Drawing, drawing_size
from engine.features.graphics.masking import Mask
from engine.features.graphics.shapes import Shape
from engine.features.graphics.sprites import Sprite, border_size, frame_size
from engine.features.graphics.sprites.sprite import PANEL_FIELDS, SHEET_FIELDS
from engine.features.graphics.text import Text, text_size
from engine.features.ui.interface.rects import Layout, Rect, Scroll, get, try_get, update
from engine.render.outlines import OUTLINE_FIELDS, given_outline
from engine.runtime.runs import MIN_BATCH_SIZE
from engine.runtime.scene import SceneInstance
from engine.world.columns import Column, Rows
from engine.world.entities import Record

Vec2 = tuple[float, float]
_ALIGNMENTS = {"start": 0, "center": 0.5, "stretch": 0.5, "end": 1}
_PLACING_FIELDS = ("cover", "offset", "margin")  # these change no preferred size
_CONTENT_FIELDS: dict[type, tuple[str, ...]] = {
    Layout: ("direction", "gap", "align", "justify", "columns"),
    Scroll: ("at",),
    Text: ("size", "wrap", "lines", "page", "line_height", "tracking", "weight", "italic", "font"),
    Sprite: (*SHEET_FIELDS, *PANEL_FIELDS, "frame"),
    Drawing: ("file",),
    Shape: OUTLINE_FIELDS,
    Mask: OUTLINE_FIELDS,
}


def size_of(rect: Rect) -> Vec2:
    return rect.actual_width, rect.actual_height


def axis_of(layout: Layout) -> int:
    """The main axis: 0 for x, and 1 for y."""
    return int(layout.direction == "column" or layout.columns is not None)


def as_pairs(first: Any, second: Any) -> Any:
    """Two arrays as one of tuples, which is how a column stores pairs."""
    return np.fromiter(zip(first.tolist(), second.tolist(), strict=True), object, len(first))


def _from_pairs(column: Column, rows: Rows) -> Any:
    """A column of pairs as an (n, 2) array."""
    return np.fromiter(chain.from_iterable(column.array[rows].tolist()), float).reshape(-1, 2)


def _pinned(room: Any, preferred: Any, anchor: Any, margin: Any, cover: Any) -> tuple[Any, Any]:
    """The middle and length of an anchored rectangle along one axis. Takes numbers or arrays."""
    available = room - 2 * margin
    covered = available * cover
    length = covered * (covered > 0) + preferred * (covered <= 0)
    return (anchor - 0.5) * (available - length), length


def _from_axes(axis: int, main: float, cross: float) -> Vec2:
    return (cross, main) if axis else (main, cross)


def _total(lengths: list[float], gap: float) -> float:
    return sum(lengths) + gap * max(len(lengths) - 1, 0)


def _text_size(scene: SceneInstance, record: Record) -> Vec2:
    """Rounded up to even numbers, so that centres fall on whole pixels."""
    if not try_get(record, Text):
        return 0, 0
    width, height = text_size(scene, record)
    return math.ceil(width / 2) * 2, math.ceil(height / 2) * 2


def _picture_size(record: Record, rect: Rect) -> Vec2:
    if sprite := try_get(record, Sprite):
        if borders := border_size(sprite):  # a background, which lies under the padding too
            return max(borders[0] - 2 * rect.padding[0], 0), max(
                borders[1] - 2 * rect.padding[1], 0
            )
        width, height = frame_size(sprite)
        zoom = (rect.width or 0) / (width or 1) or (rect.height or 0) / (height or 1) or 1
        return width * zoom, height * zoom
    if drawing := try_get(record, Drawing):
        return drawing_size(drawing)
    shape = try_get(record, Shape)
    if shape and not shape.box and (outline := given_outline(shape)):
        left, top, right, bottom = outline.area.bounds
        return 2 * max(-left, right), 2 * max(-top, bottom)
    return 0, 0


class LayoutEngine:
    def __init__(self, scene: SceneInstance) -> None:
        self.scene, self.world = scene, scene.world
        self._has_huds = any(layer.camera for layer in scene.program.layers)
        self._huds: object = None  # the viewports and layers that the last layout was for
        self._rooms: dict[int, tuple[int, int]] = {}  # by row: `_room` at that time
        self.rects = rects = scene.world.store(Rect)
        # Sets of rows, filled by column watchers. A changed rect makes its parent dirty too.
        self._rect_changed = rects.watch(*rects.spec.attributes.keys() - set(_PLACING_FIELDS))
        self._placing_changed = rects.watch(*_PLACING_FIELDS)
        scene.world.transform["visible"].watchers.append(self._rect_changed)
        self._content_changed: set[int] = set()
        for component_type, fields in _CONTENT_FIELDS.items():
            for name in fields:
                scene.world.store(component_type)[name].watchers.append(self._content_changed)
        self._text_changed = scene.world.store(Text).watch("value")
        self._text_sizes: dict[int, Vec2] = {}  # as last measured, by row
        self._preferred: dict[int, Vec2] = {}  # measured sizes, by row
        self._last_parents: dict[int, Record | None] = {}  # by row, to notice reparenting

    def run(self) -> bool:
        """Returns whether anything was laid out."""
        if self._has_huds:
            self._follow_viewports()
        if self._text_changed:
            self._find_resized_texts()
        if not (self._rect_changed or self._content_changed or self._placing_changed):
            return False
        self._place_leaves()
        dirty = self._dirty_by_depth()
        for depth in range(max(dirty, default=0), 0, -1):
            for record in dirty[depth]:
                before = self._preferred.get(record.row)
                self._preferred[record.row] = preferred = self._measure(record)
                if preferred != before and record.parent and try_get(record.parent, Rect):
                    dirty[depth - 1][record.parent] = None
        self._unarranged = {record for level in dirty.values() for record in level}
        for record in (record for depth in sorted(dirty) for record in dirty[depth]):
            if not try_get(record.parent, Rect):
                self._place_outside_flow(record, (0, 0) if record.parent else self._room(record))
            if record in self._unarranged:
                self._arrange(record)
        self._content_changed.clear()  # forget the changes that layout itself has just made
        return bool(dirty)

    def _follow_viewports(self) -> None:
        """Marks each rectangle with no parent whose viewport has changed its size."""
        world, huds = self.world, camera_setup(self.scene).huds
        if (inputs := (huds, world.columns["layer"].version)) != self._huds:
            self._huds, rows = inputs, self.rects.group.rows
            roots = rows[world.parents.array[rows] < 0].tolist()
            before, self._rooms = (
                self._rooms,
                {row: self._room(world.records[row]) for row in roots},
            )
            self._rect_changed.update(row for row in roots if before.get(row) != self._rooms[row])

    def _room(self, record: Record) -> tuple[int, int]:
        """The size of what a rectangle with no parent is anchored to."""
        layer = self.world.columns["layer"].cells[record.row]
        hud = camera_setup(self.scene).huds.get(layer) if self._has_huds else None
        return hud.size if hud else self.scene.size

    def _find_resized_texts(self) -> None:
        """A new text of the same size, as a counter's mostly is, moves nothing."""
        records = self.world.records
        for row in filter(self.rects.has, self._text_changed):
            if _text_size(self.scene, records[row]) != self._text_sizes.get(row):
                self._content_changed.add(row)
        self._text_changed.clear()

    def _place_leaves(self) -> None:
        """Moves and sizes many plain anchored boxes at once, such as the levels of health bars.

        Any other rectangle that has only been moved or stretched goes the usual way.
        """
        changed, rects, world = self._placing_changed, self.rects, self.world
        if len(changed) >= MIN_BATCH_SIZE:
            rows = self._plain_leaves(changed - self._rect_changed - self._content_changed)
            changed.difference_update(rows.tolist())
            parents = world.parents.array[rows]
            sizes = rects["actual_width"], rects["actual_height"]
            middles, lengths = _pinned(
                np.column_stack([each.array[parents] for each in sizes]),
                np.array([self._preferred[row] for row in rows.tolist()]).reshape(-1, 2),
                *(_from_pairs(rects[name], rows) for name in ("anchor", "margin", "cover")),
            )
            middles += _from_pairs(rects["offset"], rows)
            for key, size, middle, length in zip("xy", sizes, middles.T, lengths.T, strict=True):
                world.columns[key].write(rows, middle + world.oscillation(key, rows))
                size.write(rows, length)
            boxes = world.store(Shape)["box"]
            boxes.array[rows] = as_pairs(*lengths.T)
            boxes.changed(rows)
            self._content_changed.difference_update(rows.tolist())
        self._rect_changed |= changed
        changed.clear()

    def _plain_leaves(self, candidates: set[int]) -> Rows:
        """Those that are anchored in a parent's rectangle, and hold nothing but a box."""
        world, rects = self.world, self.rects
        rows = np.fromiter(candidates, np.intp, len(candidates))
        parents = world.parents.array[rows]
        is_plain = rects.has_each(rows) & rects.has_each(parents) & (parents >= 0)
        for cls in _CONTENT_FIELDS:
            is_plain &= world.store(cls).has_each(rows) == (cls is Shape)
        anchors, boxes = rects["anchor"].cells, world.store(Shape)["box"].cells
        records = world.records
        leaves = [
            row
            for row in rows[is_plain].tolist()
            if anchors[row] and boxes[row] and not records[row].children
        ]
        return np.array(leaves, np.intp)

    def _dirty_by_depth(self) -> dict[int, dict[Record, None]]:
        """The entities to lay out again, as an ordered set for each depth in the hierarchy."""
        records, parents = self.world.records, self._last_parents
        found = [records[row] for row in self._content_changed if self.rects.has(row)]
        for row in self._rect_changed:
            found.append(parents.pop(row, None))
            if self.rects.has(row):
                parents[row] = records[row].parent
                found += records[row], parents[row]
        self._rect_changed.clear()
        dirty: dict[int, dict[Record, None]] = defaultdict(dict)
        for record in dict.fromkeys(found):
            if try_get(record, Rect):
                dirty[record.depth()][record] = None
        return dirty

    def _children(self, record: Record) -> tuple[list[Record], list[Record]]:
        """The children that are in the flow, and the others that have a rectangle."""
        anchors, visible = self.rects["anchor"].cells, self.world.transform["visible"].cells
        lays_out = try_get(record, Layout) is not None
        children: tuple[list[Record], list[Record]] = [], []
        for child in record.children or ():
            if child.alive and self.rects.has(row := child.row):
                is_empty = self._preferred[row] == (0, 0) and not self.rects["grow"].cells[row]
                is_in_flow = lays_out and visible[row] and not (anchors[row] or is_empty)
                children[not is_in_flow].append(child)
        return children

    def _main_length(
        self, record: Record, layout: Layout, flow: list[Record]
    ) -> tuple[float, float]:
        """Along the main axis: the length of the entity's own text, and that of all its content."""
        if layout.columns:
            heights = self._tracks(layout.columns, flow)[1]
            return 0, _total(heights, layout.gap)
        axis = axis_of(layout)
        text_length = 0 if axis else _text_size(self.scene, record)[0]
        text_length += layout.gap * bool(text_length and flow)
        gaps = layout.gap * max(len(flow) - 1, 0)
        children = sum(self._preferred[child.row][axis] for child in flow)
        return text_length, text_length + gaps + children

    def _tracks(self, columns: int, flow: list[Record]) -> tuple[list[float], list[float]]:
        """The width of each column of a grid, and the height of each line."""
        sizes = [self._preferred[child.row] for child in flow]
        widths = [max((w for w, _ in sizes[at::columns]), default=0) for at in range(columns)]
        lines = (sizes[at : at + columns] for at in range(0, len(sizes), columns))
        # An unused column keeps its room, so that a grid does not shift as its first line fills.
        widest = max(widths)
        return [width or widest for width in widths], [max(h for _, h in line) for line in lines]

    def _measure(self, record: Record) -> Vec2:
        """The preferred size: `width` and `height` if set, or else what fits the content."""
        rect = get(record, Rect)
        self._text_sizes[record.row] = text = _text_size(self.scene, record)
        if rect.width is not None and rect.height is not None:
            return rect.width, rect.height
        contents = [text, _picture_size(record, rect)]
        if layout := try_get(record, Layout):
            flow, axis = self._children(record)[0], axis_of(layout)
            can_shrink = rect.grow > 0 and try_get(record, Scroll) is not None
            main = 0 if can_shrink else self._main_length(record, layout, flow)[1]
            cross = max((self._preferred[child.row][1 - axis] for child in flow), default=0)
            if layout.columns and flow:
                cross = _total(self._tracks(layout.columns, flow)[0], layout.gap)
            contents.append(_from_axes(axis, main, cross))
        width, height = (
            max(sides) + 2 * padding if explicit is None else explicit
            for explicit, padding, *sides in zip(
                (rect.width, rect.height), rect.padding, *contents, strict=True
            )
        )
        return max(width, rect.min_width) if rect.width is None else width, height

    def _arrange(self, record: Record) -> None:
        """Fits the entity's shape, mask, sprite and text to its size, and places its children."""
        self._unarranged.discard(record)
        rect = get(record, Rect)
        size = size_of(rect)
        inner = max(size[0] - 2 * rect.padding[0], 0), max(size[1] - 2 * rect.padding[1], 0)
        for outlined in (try_get(record, Shape), try_get(record, Mask)):
            if outlined and all(getattr(outlined, name) is None for name in OUTLINE_FIELDS[1:]):
                update(outlined, box=size)
        if sprite := try_get(record, Sprite):
            update(sprite, size=size if border_size(sprite) else inner, pivot=False)
        if text := try_get(record, Text):
            update(text, span=inner[0], span_height=inner[1])
        flow, others = self._children(record)
        for child in others:
            self._place_outside_flow(child, size)
        if layout := try_get(record, Layout):
            self._place_in_flow(record, layout, flow, inner)

    def _place_in_flow(
        self, record: Record, layout: Layout, flow: list[Record], inner: Vec2
    ) -> None:
        axis, gap, align = axis_of(layout), layout.gap, layout.align
        text_length, length = self._main_length(record, layout, flow)
        grows, explicit = self.rects["grow"].cells, self.rects["width" if axis else "height"].cells
        free_space = max(inner[axis] - length, 0)
        total_grow = 0 if layout.columns else sum(grows[child.row] for child in flow)
        leading_space = 0 if total_grow else free_space * _ALIGNMENTS[layout.justify]
        cursor = text_length - inner[axis] / 2 + leading_space
        if scroll := try_get(record, Scroll):
            max_scroll = max(length - inner[axis], 0)
            update(scroll, most=max_scroll, at=min(scroll.at, max_scroll))
            cursor -= round(scroll.at)
        available = inner[1 - axis]
        if layout.columns:
            self._place_in_grid(layout, layout.columns, flow, available, cursor)
            return
        for child in flow:
            preferred = self._preferred[child.row]
            main = preferred[axis] + free_space * grows[child.row] / (total_grow or 1)
            is_stretched = align == "stretch" and explicit[child.row] is None
            cross = available if is_stretched else preferred[1 - axis]
            cross_offset = (_ALIGNMENTS[align] - 0.5) * (available - cross)
            self._move(child, _from_axes(axis, cursor + main / 2, cross_offset))
            self._resize(child, _from_axes(axis, main, cross))
            cursor += main + gap

    def _place_in_grid(
        self, layout: Layout, columns: int, flow: list[Record], room: float, top: float
    ) -> None:
        """With `stretch`, the columns share the spare width. Otherwise the grid moves as one."""
        (widths, heights), gap = self._tracks(columns, flow), layout.gap
        spare, stretches = room - _total(widths, gap), layout.align == "stretch"
        if stretches and spare > 0:
            widths, spare = [width + spare // columns for width in widths], spare % columns
        left = math.floor(spare * _ALIGNMENTS[layout.align]) - room / 2
        lefts = list(accumulate((width + gap for width in widths), initial=left))
        tops = list(accumulate((height + gap for height in heights), initial=top))
        for at, child in enumerate(flow):
            (line, column), rect = divmod(at, columns), get(child, Rect)
            width, height = widths[column], heights[line]
            self._move(child, (lefts[column] + width / 2, tops[line] + height / 2))
            self._resize(child, (rect.width or width, rect.height or height))

    def _place_outside_flow(self, record: Record, parent_size: Vec2) -> None:
        """Gives an entity its preferred size, and pins it to its anchor if it has one."""
        rect, size = get(record, Rect), list(self._preferred[record.row])
        if anchor := rect.anchor:
            middle = [0.0, 0.0] if record.parent else [side / 2 for side in parent_size]
            for axis in (0, 1):
                shift, size[axis] = _pinned(
                    parent_size[axis], size[axis], anchor[axis], rect.margin[axis], rect.cover[axis]
                )
                middle[axis] += shift
            self._move(record, (middle[0], middle[1]))
        self._resize(record, (size[0], size[1]))

    def _move(self, record: Record, middle: Vec2) -> None:
        world, row = self.world, record.row
        for key, at, offset in zip("xy", middle, self.rects["offset"].cells[row], strict=True):
            value = at + offset + float(world.oscillation(key, row))
            if world.columns[key].cells[row] != value:
                world.columns[key].put(row, value)

    def _resize(self, record: Record, size: Vec2) -> None:
        widths, heights = self.rects["actual_width"], self.rects["actual_height"]
        if (widths.cells[record.row], heights.cells[record.row]) != size:
            widths.put(record.row, size[0])
            heights.put(record.row, size[1])
            self._arrange(record)
