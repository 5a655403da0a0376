"""Turns a drawing into quads: as it stands, or in steps from one key frame to another.

The shader moves each corner in a straight line through a step. So a move has as many steps as it
takes to keep turns round, and to keep a concave shape's triangles from flipping. A part that no
one mesh can follow, such as a dashed line that bends, is meshed afresh for each step.
"""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property, reduce
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from engine.features.graphics.drawings import matching
from engine.features.graphics.drawings.art import Part, parts_of, tolerance_at
from engine.features.graphics.drawings.meshes import (
    MorphMesh,
    fill_mesh,
    mitres,
    stroke_mesh,
    successors,
)
from engine.features.graphics.paints.gradients import Gradient, premultiplied
from engine.features.graphics.svg import areas, space
from engine.features.graphics.svg.opacity import uncovered
from engine.file_cache import asset
from engine.geometry.curves import Line
from engine.geometry.outline import cleaned, filled, polygons, stroked
from engine.geometry.strokes import Pen
from engine.render.meshes import Mode, Paint, area_quads, packed_colors

_WIDEST_TURN = math.radians(12)  # in one step
_MOST_EDGES = 10_000  # that wobbling adds to one part
_MOST_STEPS = 32
_MOST_STRAIN = 5e-4
_WORST_STRAIN = 5e-3  # of a mesh that is still used, when more steps would not help


class Manner(NamedTuple):
    outline: float
    longest_edge: float  # so that straight ones can wobble; 0 for any
    detail: int


@dataclass
class Steps:
    """Each is its quads at the start, then at the end unless it is still."""

    quads: list[Any] = field(default_factory=list)  # (1 or 2, n, 5, 4)
    paints: list[Paint] = field(default_factory=list)  # headers hold numbers among these

    def paint(self, gradient: Gradient | None, matrix: Any) -> int:
        if gradient is None:
            return -1
        self.paints.append(
            replace(gradient, matrix=gradient.matrix @ np.linalg.pinv(matrix)).paint()
        )
        return len(self.paints) - 1

    @cached_property
    def box(self) -> tuple[float, ...]:
        """Left, top, right and bottom of them all, and of the origin."""
        x, y = (np.concatenate([q[:, :, 1:, axis].ravel() for q in self.quads]) for axis in (0, 1))
        return x.min(initial=0), y.min(initial=0), x.max(initial=0), y.max(initial=0)


def _outlined(parts: dict[Any, Part]) -> dict[Any, Part]:
    """One part for each shape, in the colour of its stroke if it has one."""
    last = {key[:-1]: part for key, part in parts.items()}
    return {
        k: replace(p, color=premultiplied(p.paint.color), gradient=None) for k, p in last.items()
    }


def _area_quads(area: Any, manner: Manner) -> Any:
    if manner.longest_edge:
        area = cleaned(area).segmentize(max(manner.longest_edge, area.length / _MOST_EDGES))
    return area_quads(area)


@asset
def still(path: Path, frame: int | None, manner: Manner) -> Steps:
    if manner.outline:
        return moving(path, frame, frame, manner)
    steps, quads = Steps(), [np.empty((0, 5, 4))]
    for part in parts_of(path, frame is not None, manner.detail)[frame or 0].values():
        own = _area_quads(part.paint.shown, manner)
        own[:, 0, 1], clearness = packed_colors(part.color)
        own[:, 0, 0] += clearness
        own[:, 0, 3] = steps.paint(part.gradient, part.item.matrix)
        quads.append(own)
    steps.quads.append(np.concatenate(quads, dtype=np.float32)[None])
    return steps


class _Move:
    """One part's way from a key frame to the next. One that is in only one of them fades."""

    def __init__(self, start: Part | None, end: Part | None, manner: Manner) -> None:
        first, last = start or end, end or start
        assert first and last
        self.first, self.last, self.outline, self.manner = first, last, manner.outline, manner
        self.colors = np.array([first.color * bool(start), last.color * bool(end)])
        self.scale = space.stretch(first.item.matrix)
        self.tolerance = tolerance_at(manner.detail) / self.scale
        self.is_stroke = bool(first.paint.stroke_width)
        longest = (manner.longest_edge or math.inf) / self.scale
        lines = matching.paired(first.runs, last.runs, self.tolerance, longest, not self.is_stroke)
        turn = matching.rigid_turn(np.hstack([p for p, _ in lines])) if lines else np.eye(3)
        self.turn, back = turn, np.linalg.inv(turn)
        self.lines = [
            (np.array([p[0], space.moved_complex(p[1], back)]), closed) for p, closed in lines
        ]
        self.links = [*zip(first.chain, last.chain, strict=True), (np.eye(3), turn)]
        self.keeps_form = not self.outline and (
            not lines or self._is_same(first.own_area, space.mapped(last.own_area, back))
        )
        # Whether a mesh on its nodes will do.
        self.has_mesh = not self.keeps_form and (
            bool(self.outline) or (first.is_plain and last.is_plain)
        )
        self.covers: list[_Move] = []  # the parts that hide some of it in a translucent group

    def _is_same(self, first: Any, last: Any) -> bool:
        if not np.allclose(first.bounds, last.bounds, 0, self.tolerance, equal_nan=True):
            return False
        changed = cleaned(first).symmetric_difference(cleaned(last))
        return bool(changed.buffer(-self.tolerance, quad_segs=1).is_empty)

    @property
    def fewest_steps(self) -> int:
        if not (self.keeps_form or self.has_mesh):
            return _MOST_STEPS
        turn = sum(abs(matching.turn_between(*link)) for link in self.links)
        ramps = (
            part.gradient and part.gradient.colors.tobytes() for part in (self.first, self.last)
        )
        return max(math.ceil(turn / _WIDEST_TURN), 1 if len(set(ramps)) == 1 else 12)

    def _pen(self, time: Any) -> Pen:
        if self.outline:
            return Pen(self.outline / self.scale + 0 * time, "round", "round", 2)
        first, last = (
            areas.pen_of(part.item.context.style, part.item.context.view)
            for part in (self.first, self.last)
        )
        width = _mix(self.first.width, self.last.width / space.stretch(self.turn), time)
        return first._replace(
            width=width, dash_offset=_mix(first.dash_offset, last.dash_offset, time)
        )

    def mesh(self, times: Any) -> MorphMesh | None:
        if not (self.has_mesh and self.lines):
            return None
        lines = [(_mix(p[0], p[1], times[:, None]), closed) for p, closed in self.lines]
        if self.outline or self.is_stroke:
            pen = self._pen(times)
            return stroke_mesh(lines, pen.width / 2, pen.join, pen.cap, pen.miter_limit)
        return fill_mesh(lines, self.first.item.context.style["fill-rule"] == "evenodd")

    def is_true(self, mesh: MorphMesh | None, times: Any) -> bool:
        """Whether the mesh covers the right area, once."""
        if mesh is None:
            return not self.lines
        is_line = self.outline or self.is_stroke
        if is_line and self.colors[:, 3].min() == 1:  # its overlaps cannot be seen
            return True
        if mesh.strain > _WORST_STRAIN and not is_line:
            return False
        for at in {0, len(times) // 2, len(times) - 1}:
            faces, wanted = mesh.faces[min(at, len(times) - 2)], self._form(times[at])
            area = abs(matching.area_of(mesh.points[at, faces])).sum()
            if abs(area - wanted.area) > wanted.length * self.tolerance / 2:
                return False
        return True

    def _form(self, time: float) -> Any:
        """Its area at a moment, in its own terms and unclipped."""
        lines = [(_mix(p[0], p[1], time)[:, None].view(float), closed) for p, closed in self.lines]
        if self.outline or self.is_stroke:
            return stroked([Line.straight(*e) for e in lines], self._pen(time), self.tolerance)
        return filled((points for points, _ in lines), self.first.item.context.style["fill-rule"])

    def _matrices(self, times: Any, without: int = 0) -> Any:
        """From its own terms to the page's, or from those of a group some levels further out."""
        links = self.links[: len(self.links) - without] or [(np.eye(3), np.eye(3))]
        return reduce(np.matmul, [matching.between(*link, times) for link in links])

    def _clip(self, time: float) -> Any:
        """In the page's terms. It moves with the group that has it."""
        context = (self.first if time <= 0.5 else self.last).item.context
        if context.clip is None or self.outline:
            return None
        inner = len(context.within) - context.clip_depth + 1
        key, now = self._matrices(np.array([round(time), time]), min(inner, len(self.links)))
        return cleaned(space.mapped(context.clip, now @ np.linalg.inv(key)))

    def area(self, time: float) -> Any:
        """In the page's terms."""
        (matrix,) = self._matrices(np.array([time]))
        if self.keeps_form:
            return cleaned(space.mapped(self.first.own_area, matrix))
        area, clip = cleaned(space.mapped(self._form(time), matrix)), self._clip(time)
        return area if clip is None else polygons(area & clip)

    def remeshed(self, times: Any, steps: Steps) -> list[Any]:
        """As `quads` gives them. Each step has the form of its start, and only moves or turns."""
        matrices, found = self._matrices(times), []
        headers = self._headers(times, matrices, steps)
        for step, (time, later) in enumerate(pairwise(times.tolist())):
            if not (step and self.keeps_form):
                area, frame = self.area(time), np.linalg.pinv(matrices[step])
                if self.covers and not self.keeps_form:
                    covers = [polygons(move.area(time) & move.area(later)) for move in self.covers]
                    area = uncovered(area, covers, 0.2 / 4**self.manner.detail)
                meshed = _area_quads(area, self.manner)
            quads = np.array([_placed(meshed, m @ frame) for m in matrices[step : step + 2]])
            quads[:, :, 0, 0] += headers[step : step + 2, :1] - Mode.SOLID
            quads[:, :, 0, 1::2] = headers[step : step + 2, None, 1::2]
            found.append(quads.astype(np.float32))
        return found

    def _gradients(self, times: Any) -> list[Gradient | None]:
        """A plain colour on the way to a gradient is a gradient of that colour."""
        first, last = self.first.gradient, self.last.gradient
        if not (some := first or last):
            return [None] * len(times)
        start, end = (
            gradient or replace(some, colors=np.tile(color, (len(some.colors), 1)))
            for gradient, color in zip((first, last), self.colors, strict=True)
        )
        matrix = end.matrix @ self.turn
        offsets = (
            start.offsets
            if np.array_equal(start.offsets, end.offsets)
            else np.union1d(start.offsets, end.offsets)
        )
        ramps = [
            g.colors if len(g.offsets) == len(offsets) else g.at(offsets) for g in (start, end)
        ]
        return [
            Gradient(
                offsets, _mix(ramps[0], ramps[1], t), _mix(start.matrix, matrix, t), start.focus
            )
            for t in times
        ]

    def _headers(self, times: Any, matrices: Any, steps: Steps) -> Any:
        """For each moment, with no thickness."""
        gradients, colors = self._gradients(times), self.colors
        if gradients[0]:
            colors = np.where([[bool(self.first.gradient)], [bool(self.last.gradient)]], colors, 1)
        taken, clearness = packed_colors(_mix(colors[0], colors[1], times[:, None]))
        paints = list(map(steps.paint, gradients, matrices))
        return np.transpose([Mode.SOLID + clearness, taken, 0 * times, paints])

    def quads(self, mesh: MorphMesh, times: Any, steps: Steps) -> list[Any]:
        """For each step, (2, n, 5, 4)."""
        matrices = self._matrices(times)
        points = space.moved_complex(mesh.points, matrices)
        counts = [count for count, _ in mesh.rings]
        rings = np.split(points, np.cumsum(counts), axis=1)
        outwards = [
            mitres(ring) * sense for ring, (_, sense) in zip(rings, mesh.rings, strict=False)
        ]
        mirror = np.where(np.linalg.det(matrices) < 0, -1, 1)[:, None]
        table = np.stack([points, np.hstack([*outwards, 0 * rings[-1]]) * mirror], axis=2).view(
            float
        )
        own, following = np.arange(sum(counts)), successors(counts)
        fringe = np.transpose([own, following, following, own])
        covered = abs(matching.area_of(points[:, mesh.faces[0]]).sum(axis=1))
        around = abs(points[:, following] - points[:, own]).sum(axis=1)
        headers = self._headers(times, matrices, steps)
        headers[:, 2] = 2 * covered / (around + 1e-9)
        found = []
        for step, faces in enumerate(mesh.faces):
            quads = np.empty((2, len(faces) + len(fringe), 5, 4), np.float32)
            quads[:, :, 0] = headers[step : step + 2, None]
            quads[:, :, 1:] = table[step : step + 2, np.concatenate([faces, fringe])]
            quads[:, len(faces) :, 0, 0] += Mode.FRINGE - Mode.SOLID
            found.append(quads)
        return found


def _placed(quads: Any, matrix: Any) -> Any:
    """A polygon's quads, moved. Their mitres turn, and keep their lengths."""
    placed, linear = quads.copy(), matrix[:2, :2]
    placed[:, 1:, :2] = space.moved(quads[:, 1:, :2], matrix)
    left, stretches, right = np.linalg.svd(linear)
    placed[:, 1:, 2:] = quads[:, 1:, 2:] @ (left @ right).T
    placed[:, 0, 2] *= stretches.min()
    return placed


def _mix(start: Any, end: Any, part: Any) -> Any:
    return start + (end - start) * part


@asset
def moving(path: Path, start: int | None, end: int | None, manner: Manner) -> Steps:
    frames = parts_of(path, start is not None, manner.detail)
    first, last = (
        _outlined(f) if manner.outline else f for f in (frames[start or 0], frames[end or 0])
    )
    order, at = list(first), 0
    for key in last:  # what is new goes in after what it follows
        if key not in first:
            order.insert(at, key)
        at = order.index(key) + 1
    moves = [_Move(first.get(key), last.get(key), manner) for key in order]
    lasting = [move for move in moves if move.colors[:, 3].all()]
    by_paint = {part.paint: move for move in lasting for part in (move.first, move.last)}
    for move in () if manner.outline else moves:
        covers = map(by_paint.get, [*move.first.paint.covers, *move.last.paint.covers])
        move.covers = list(dict.fromkeys(filter(None, covers)))
    count = 1
    while True:
        count = min(max([count, *(move.fewest_steps for move in moves)]), _MOST_STEPS)
        times = np.linspace(0, 1, count + 1)
        meshes = {move: move.mesh(times) for move in moves if move.has_mesh}
        if count * 2 <= _MOST_STEPS and any(m and m.strain > _MOST_STRAIN for m in meshes.values()):
            count *= 2
            continue
        if not (untrue := [move for move, mesh in meshes.items() if not move.is_true(mesh, times)]):
            break
        for move in untrue:
            move.has_mesh = False
    steps, nothing = Steps(), [np.empty((2, 0, 5, 4), np.float32)] * count
    parts = [
        move.quads(mesh, times, steps)
        if (mesh := meshes.get(move))
        else move.remeshed(times, steps)
        for move in moves
    ]
    steps.quads = [np.concatenate(step, axis=1) for step in zip(nothing, *parts, strict=True)]
    return steps
