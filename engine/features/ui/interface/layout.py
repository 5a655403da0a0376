"""Sizes and places rectangles. Only what has changed, and what that moves, is done again."""

import math
from collections import defaultdict

from engine.features.graphics.drawings import Drawing, page_of
from engine.features.graphics.masking import Mask
from engine.features.graphics.outlines import FORMS, given_outline
from engine.features.graphics.shapes import Shape
from engine.features.graphics.sprites import Sprite, frame_size
from engine.features.graphics.text import Text, text_height, text_width
from engine.features.ui.interface.rects import Layout, Rect, Scroll, own, part_of, update
from engine.runtime.scene import SceneInstance
from engine.world.entities import Record

Two = tuple[float, float]
_PARTS = {"start": 0, "center": 0.5, "stretch": 0.5, "end": 1}
_CONTENT: dict[type, tuple[str, ...]] = {
    Layout: ("direction", "gap", "align", "justify"),
    Scroll: ("at",),
    Text: ("value", "size", "wrap", "line_height", "tracking", "weight", "italic", "font"),
    Sprite: ("image", "sheet", "region", "grid", "frame"),
    Drawing: ("file",),
    Shape: FORMS,
    Mask: FORMS,
}


def size_of(rect: Rect) -> Two:
    return rect.actual_width, rect.actual_height


def axis_of(layout: Layout) -> int:
    return int(layout.direction == "column")


def _two(axis: int, along: float, across: float) -> Two:
    return (across, along) if axis else (along, across)


def _text_size(record: Record) -> Two:
    """Even, so that middles fall on whole pixels."""
    if not part_of(record, Text):
        return 0, 0
    width, height = (measure(record.handle) for measure in (text_width, text_height))
    return math.ceil(width / 2) * 2, math.ceil(height / 2) * 2


def _picture_size(record: Record, rect: Rect) -> Two:
    if sprite := part_of(record, Sprite):
        width, height = frame_size(sprite)
        zoom = (rect.width or 0) / (width or 1) or (rect.height or 0) / (height or 1) or 1
        return width * zoom, height * zoom
    if drawing := part_of(record, Drawing):
        return page_of(drawing)
    shape = part_of(record, Shape)
    if shape and not shape.box and (outline := given_outline(shape)):
        left, top, right, bottom = outline.area.bounds
        return 2 * max(-left, right), 2 * max(-top, bottom)
    return 0, 0


class Arranger:
    def __init__(self, scene: SceneInstance) -> None:
        self.world, self.view = scene.world, scene.size
        self.rects = rects = scene.world.store(Rect)
        self._moved = rects.watch(*rects.spec.attributes)  # these concern its parent too
        scene.world.transform["visible"].watchers.append(self._moved)
        self._refilled: set[int] = set()
        for kind, fields in _CONTENT.items():
            for name in fields:
                scene.world.store(kind)[name].watchers.append(self._refilled)
        self._wanted: dict[int, Two] = {}  # by row
        self._holders: dict[int, Record | None] = {}  # by row: its parent when it was last seen

    def run(self) -> bool:
        """Whether there was anything to do."""
        if not (self._moved or self._refilled):
            return False
        stale = self._stale()
        for depth in range(max(stale, default=0), 0, -1):
            for record in stale[depth]:
                before = self._wanted.get(record.row)
                self._wanted[record.row] = wanted = self._measure(record)
                if wanted != before and record.parent and part_of(record.parent, Rect):
                    stale[depth - 1][record.parent] = None
        self._waiting = {record for level in stale.values() for record in level}
        for record in (record for depth in sorted(stale) for record in stale[depth]):
            if not part_of(record.parent, Rect):
                self._put_alone(record, (0, 0) if record.parent else self.view)
            if record in self._waiting:
                self._arrange(record)
        self._refilled.clear()  # of what was just written
        return bool(stale)

    def _stale(self) -> dict[int, dict[Record, None]]:
        """By depth."""
        records, holders = self.world.records, self._holders
        found = [records[row] for row in self._refilled if self.rects.has(row)]
        for row in self._moved:
            found.append(holders.pop(row, None))
            if self.rects.has(row):
                holders[row] = records[row].parent
                found += records[row], holders[row]
        self._moved.clear()
        stale: dict[int, dict[Record, None]] = defaultdict(dict)
        for record in dict.fromkeys(found):
            if part_of(record, Rect):
                stale[record.depth()][record] = None
        return stale

    def _children(self, record: Record) -> tuple[list[Record], list[Record]]:
        """Those that its layout places, and the rest."""
        anchors, visible = self.rects["anchor"].cells, self.world.transform["visible"].cells
        lays_out = part_of(record, Layout) is not None
        children: tuple[list[Record], list[Record]] = [], []
        for child in record.children or ():
            if child.alive and self.rects.has(row := child.row):
                is_empty = self._wanted[row] == (0, 0) and not self.rects["grow"].cells[row]
                is_laid = lays_out and visible[row] and not (anchors[row] or is_empty)
                children[not is_laid].append(child)
        return children

    def _length(self, record: Record, layout: Layout, laid: list[Record]) -> tuple[float, float]:
        """What its own text takes, and what all of it does."""
        axis = axis_of(layout)
        lead = 0 if axis else _text_size(record)[0]
        lead += layout.gap * bool(lead and laid)
        gaps = layout.gap * max(len(laid) - 1, 0)
        return lead, lead + gaps + sum(self._wanted[child.row][axis] for child in laid)

    def _measure(self, record: Record) -> Two:
        rect = own(record, Rect)
        contents = [_text_size(record), _picture_size(record, rect)]
        if layout := part_of(record, Layout):
            laid, axis = self._children(record)[0], axis_of(layout)
            gives_way = rect.grow > 0 and part_of(record, Scroll) is not None
            along = 0 if gives_way else self._length(record, layout, laid)[1]
            across = max((self._wanted[child.row][1 - axis] for child in laid), default=0)
            contents.append(_two(axis, along, across))
        width, height = (
            max(sides) + 2 * padding if given is None else given
            for given, padding, *sides in zip(
                (rect.width, rect.height), rect.padding, *contents, strict=True
            )
        )
        return width, height

    def _arrange(self, record: Record) -> None:
        self._waiting.discard(record)
        rect = own(record, Rect)
        size = size_of(rect)
        inner = max(size[0] - 2 * rect.padding[0], 0), max(size[1] - 2 * rect.padding[1], 0)
        for outlined in (part_of(record, Shape), part_of(record, Mask)):
            if outlined and all(getattr(outlined, form) is None for form in FORMS[1:]):
                update(outlined, box=size)
        if sprite := part_of(record, Sprite):
            update(sprite, size=inner)
        if text := part_of(record, Text):
            update(text, span=inner[0])
        laid, others = self._children(record)
        for child in others:
            self._put_alone(child, size)
        if layout := part_of(record, Layout):
            self._line_up(record, layout, laid, inner)

    def _line_up(self, record: Record, layout: Layout, laid: list[Record], inner: Two) -> None:
        axis, gap, align = axis_of(layout), layout.gap, layout.align
        lead, length = self._length(record, layout, laid)
        grows, written = self.rects["grow"].cells, self.rects["width" if axis else "height"].cells
        spare, shares = max(inner[axis] - length, 0), sum(grows[child.row] for child in laid)
        at = lead - inner[axis] / 2 + (0 if shares else spare * _PARTS[layout.justify])
        if scroll := part_of(record, Scroll):
            most = max(length - inner[axis], 0)
            update(scroll, most=most, at=min(scroll.at, most))
            at -= round(scroll.at)
        room = inner[1 - axis]
        for child in laid:
            wanted = self._wanted[child.row]
            along = wanted[axis] + spare * grows[child.row] / (shares or 1)
            across = room if align == "stretch" and written[child.row] is None else wanted[1 - axis]
            self._move(child, _two(axis, at + along / 2, (_PARTS[align] - 0.5) * (room - across)))
            self._resize(child, _two(axis, along, across))
            at += along + gap

    def _put_alone(self, record: Record, within: Two) -> None:
        rect, size = own(record, Rect), list(self._wanted[record.row])
        if anchor := rect.anchor:
            middle = [0.0, 0.0] if record.parent else [side / 2 for side in within]
            for axis in (0, 1):
                room = within[axis] - 2 * rect.margin[axis]
                size[axis] = max(room * rect.cover[axis], 0) or size[axis]
                middle[axis] += (anchor[axis] - 0.5) * (room - size[axis])
            self._move(record, (middle[0], middle[1]))
        self._resize(record, (size[0], size[1]))

    def _move(self, record: Record, middle: Two) -> None:
        world, row = self.world, record.row
        for key, at, offset in zip("xy", middle, self.rects["offset"].cells[row], strict=True):
            value = at + offset + float(world.swing(key, row))
            if world.columns[key].cells[row] != value:
                world.columns[key].put(row, value)

    def _resize(self, record: Record, size: Two) -> None:
        widths, heights = self.rects["actual_width"], self.rects["actual_height"]
        if (widths.cells[record.row], heights.cells[record.row]) != size:
            widths.put(record.row, size[0])
            heights.put(record.row, size[1])
            self._arrange(record)
