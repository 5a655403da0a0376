"""Turns a drawing into quads: as it stands, or in steps from one key frame to another.

The shader moves each corner in a straight line through a step. So a move has as many steps as it
takes to keep turns round, and to keep a concave shape's triangles from flipping.
"""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property, reduce
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import shapely

from engine.declare.assets import asset
from engine.features.drawings import matching
from engine.features.drawings.art import Part, Runs, parts_of, tolerance_at
from engine.features.drawings.meshes import Mesh, fill_mesh, mitres, stroke_mesh, successors
from engine.features.paints.gradients import Gradient, premultiplied
from engine.features.svg import space
from engine.render.figures import Mode, Paint, area_quads, packed_colors

_WIDEST_TURN = math.radians(12)  # in one step
_MOST_EDGES = 10_000  # that wobbling adds to one part
_MOST_STEPS = 32
_MOST_STRAIN = 5e-4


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


@asset
def still(path: Path, frame: int | None, manner: Manner) -> Steps:
    if manner.outline:
        return moving(path, frame, frame, manner)
    steps, quads = Steps(), [np.empty((0, 5, 4))]
    for part in parts_of(path, frame is not None, manner.detail)[frame or 0].values():
        area = shapely.make_valid(part.paint.area, method="structure")
        area = shapely.remove_repeated_points(area)
        if manner.longest_edge:
            area = area.segmentize(max(manner.longest_edge, area.length / _MOST_EDGES))
        own = area_quads(area)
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
        self._pair((first.runs, last.runs), by_nodes=True)
        if not (
            self.lines and (self.outline or (first.is_plain and last.is_plain and self._is_true()))
        ):
            # It is clipped, say, or crosses itself. It keeps its form unless the other is alike.
            alike = [len(run) for run, _ in first.border] == [len(run) for run, _ in last.border]
            self._pair((first.border, last.border if alike else first.border), by_nodes=False)

    def _pair(self, runs: tuple[Runs, Runs], by_nodes: bool) -> None:
        first, last, manner = self.first, self.last, self.manner
        self.by_nodes, self.is_stroke = by_nodes, bool(by_nodes and first.paint.stroke_width)
        tolerance = tolerance_at(manner.detail) / self.scale
        longest = (manner.longest_edge or math.inf) / self.scale
        lines = matching.paired(*runs, tolerance, longest, not self.is_stroke)
        turn = matching.rigid_turn(np.hstack([p for p, _ in lines])) if lines else np.eye(3)
        self.turn, back = turn, np.linalg.inv(turn)
        self.lines = [(np.array([p[0], _moved(p[1], back)]), closed) for p, closed in lines]
        self.links = [*zip(first.chain, last.chain, strict=True), (np.eye(3), turn)]

    def _is_true(self) -> bool:
        """Whether its nodes give the fill that each key frame has."""
        for time, part in enumerate(() if self.is_stroke else (self.first, self.last)):
            if (mesh := self.mesh(np.array([time, time], float))) is None:
                return False
            scale = abs(np.linalg.det(part.item.matrix @ (self.turn if time else np.eye(3))))
            area = matching.area_of(mesh.points[0, mesh.faces[0]]).sum() * scale
            wanted = part.paint.area
            if abs(area - wanted.area) > wanted.length * 0.15:
                return False
        return True

    @property
    def fewest_steps(self) -> int:
        turn = sum(abs(matching.turn_between(*link)) for link in self.links)
        ramps = (
            part.gradient and part.gradient.colors.tobytes() for part in (self.first, self.last)
        )
        return max(math.ceil(turn / _WIDEST_TURN), 1 if len(set(ramps)) == 1 else 12)

    def mesh(self, times: Any) -> Mesh | None:
        lines = [(p[0] + (p[1] - p[0]) * times[:, None], closed) for p, closed in self.lines]
        style = self.first.item.context.style
        if not lines:
            return None
        if self.outline:
            radii = np.full(len(times), self.outline / 2 / self.scale)
            return stroke_mesh(lines, radii, "round", "round", 2)
        if self.is_stroke:
            widths = self.first.width, self.last.width / space.stretch(self.turn)
            ends = style["stroke-linejoin"], style["stroke-linecap"]
            limit = max(space.length(style["stroke-miterlimit"]), 1)
            return stroke_mesh(lines, np.interp(times, (0, 1), widths) / 2, *ends, limit)
        return fill_mesh(lines, style["fill-rule"] == "evenodd" or not self.by_nodes)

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

    def quads(self, mesh: Mesh, times: Any, steps: Steps) -> list[Any]:
        """For each step, (2, n, 5, 4)."""
        matrices = reduce(np.matmul, [matching.between(*link, times) for link in self.links])
        points = _moved(mesh.points, matrices)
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

        gradients, colors = self._gradients(times), self.colors
        if gradients[0]:
            colors = np.where([[bool(self.first.gradient)], [bool(self.last.gradient)]], colors, 1)
        taken, clearness = packed_colors(_mix(colors[0], colors[1], times[:, None]))
        paints = list(map(steps.paint, gradients, matrices))
        headers = np.transpose(
            [Mode.SOLID + clearness, taken, 2 * covered / (around + 1e-9), paints]
        )
        found = []
        for step, faces in enumerate(mesh.faces):
            quads = np.empty((2, len(faces) + len(fringe), 5, 4), np.float32)
            quads[:, :, 0] = headers[step : step + 2, None]
            quads[:, :, 1:] = table[step : step + 2, np.concatenate([faces, fringe])]
            quads[:, len(faces) :, 0, 0] += Mode.FRINGE - Mode.SOLID
            found.append(quads)
        return found


def _mix(start: Any, end: Any, part: Any) -> Any:
    return start + (end - start) * part


def _moved(points: Any, matrices: Any) -> Any:
    """Complex points, by one matrix or by one for each row."""
    across, down, shift = np.moveaxis(matrices[..., 0, :] + 1j * matrices[..., 1, :], -1, 0)[
        ..., None
    ]
    return points.real * across + points.imag * down + shift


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
    count = min(max((move.fewest_steps for move in moves), default=1), _MOST_STEPS)
    while True:
        times = np.linspace(0, 1, count + 1)
        meshes = [(move, mesh) for move in moves if (mesh := move.mesh(times))]
        if count * 2 > _MOST_STEPS or all(mesh.strain < _MOST_STRAIN for _, mesh in meshes):
            break
        count *= 2
    steps, nothing = Steps(), [np.empty((2, 0, 5, 4), np.float32)] * count
    parts = [move.quads(mesh, times, steps) for move, mesh in meshes]
    steps.quads = [np.concatenate(step, axis=1) for step in zip(nothing, *parts, strict=True)]
    return steps
