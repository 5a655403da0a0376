"""Turns a drawing into quads: either still, or morphing in steps from one key frame to another.

Within a step, the shader moves each corner in a straight line. So a morph has as many steps as it
takes to keep rotations round, and to keep a concave shape's triangles from flipping. A part that no
single mesh can follow, such as a dashed line that bends, is meshed again for each step.

A quad is (5, 4): a header of mode, colour, thickness and paint, then four corners.
"""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property, partial, reduce
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from engine.assets.svg import coords, shapes
from engine.assets.svg.opacity import subtract_occluders
from engine.assets.svg.rasters import Raster
from engine.features.graphics.drawings import matching
from engine.features.graphics.drawings.meshes import (
    MorphMesh,
    fill_mesh,
    mitres,
    next_indices,
    stroke_mesh,
)
from engine.features.graphics.drawings.parts import DrawingPart, PartsByKey, parts_of, tolerance_at
from engine.file_cache import file_reader, reuse
from engine.geometry.caching import cache_by_geometry
from engine.geometry.curves import Polyline
from engine.geometry.outline import cleaned, filled, polygons, stroked
from engine.geometry.strokes import Pen
from engine.render.meshes import HeaderField, Paint, QuadMode, area_quads, packed_tints
from engine.render.paints.gradients import Gradient, premultiplied

_MAX_STEP_ANGLE = math.radians(12)
_MAX_WOBBLE_EDGES = 10_000  # added to one part by subdividing its edges
_MAX_STEPS = 32
_TARGET_ERROR = 5e-4  # steps are doubled while a `MorphMesh.error` is above this
_MAX_ERROR = 5e-3  # a fill that is still above this is meshed again for each step


class MeshOptions(NamedTuple):
    outline: float  # the line width if only outlines are drawn, or else 0
    longest_edge: float  # longer edges are subdivided so that they can wobble; 0 for no limit
    detail: int  # the level of detail; higher flattens curves more finely


@dataclass
class MorphSteps:
    """A step has quads for its start and, unless the drawing is still, as many for its end."""

    blocks: list[Any] = field(default_factory=list)  # each is (n, 5, 4); stored end to end
    # For each step: the index of its first quad, its quad count, and whether it moves.
    spans: list[tuple[int, int, bool]] = field(default_factory=list)
    # The quads' headers index into this. A raster comes with the matrix to its page.
    paints: list[Paint | tuple[Raster, Any]] = field(default_factory=list)

    def add_step(self, start: Any, *end: Any) -> None:
        """Most steps start with the quads at which the last one ended, and so share them."""
        if not (self.blocks and np.array_equal(self.blocks[-1], start)):
            self.blocks.append(start.copy())
        self.spans.append((sum(map(len, self.blocks[:-1])), len(start), bool(end)))
        self.blocks += [each.copy() for each in end]

    def add_paint(self, gradient: Gradient | None, matrix: Any) -> int:
        """Adds the gradient of a part that `matrix` places, and gives its index; -1 for None."""
        if gradient is None:
            return -1
        on_page = replace(gradient, matrix=gradient.matrix @ np.linalg.pinv(matrix))
        self.paints.append(on_page.paint())
        return len(self.paints) - 1

    def add_raster(self, raster: Raster, moved: Any) -> int:
        """The same for a raster, which a matrix has moved from where it was drawn."""
        self.paints.append((raster, np.linalg.pinv(moved)[:2]))
        return len(self.paints) - 1

    @cached_property
    def box(self) -> tuple[float, ...]:
        """Left, top, right and bottom around all the quads and the origin."""
        x, y = (np.concatenate([q[:, 1:, axis].ravel() for q in self.blocks]) for axis in (0, 1))
        return x.min(initial=0), y.min(initial=0), x.max(initial=0), y.max(initial=0)


def _outline_parts(parts: dict[Any, DrawingPart]) -> dict[Any, DrawingPart]:
    """One part for each shape, in the colour of its stroke if it has one."""
    shapes = ({key: part} if part.shapes is None else part.shapes for key, part in parts.items())
    last = {key[:-1]: part for each in shapes for key, part in each.items()}
    return {
        k: replace(p, color=premultiplied(p.paint.color), gradient=None) for k, p in last.items()
    }


@cache_by_geometry
def _area_quads(area: Any, options: MeshOptions) -> Any:
    if options.longest_edge:
        area = cleaned(area).segmentize(max(options.longest_edge, area.length / _MAX_WOBBLE_EDGES))
    return area_quads(area)


@file_reader
def still_steps(path: Path, frame: int | None, options: MeshOptions) -> MorphSteps:
    """A single step that shows one key frame, or for None the whole picture."""
    if options.outline:
        return morph_steps(path, frame, frame, options)
    steps, quads = MorphSteps(), [np.empty((0, 5, 4))]
    for part in parts_of(path, frame is not None, options.detail)[frame or 0].values():
        part_quads = _area_quads(part.paint.visible_area, options).copy()
        part_quads[:, 0, 1], transparency = packed_tints(part.color)
        part_quads[:, 0, HeaderField.MODE] += transparency
        part_quads[:, 0, HeaderField.TEXTURE] = (
            steps.add_raster(part.paint.raster, np.eye(3))
            if part.paint.raster
            else steps.add_paint(part.gradient, part.item.matrix)
        )
        quads.append(part_quads)
    steps.add_step(np.concatenate(quads, dtype=np.float32))
    return steps


class _PartMorph:
    """One part's change between two key frames. A part that is in only one of them fades.

    The change is split into transforms, which are interpolated as rotations, and the remaining
    movement of points in local space (`lines`), which is linear. Times run from 0 to 1.
    """

    def __init__(
        self, start: DrawingPart | None, end: DrawingPart | None, options: MeshOptions
    ) -> None:
        first, last = start or end, end or start
        assert first and last
        self.first, self.last, self.outline, self.options = first, last, options.outline, options
        self.colors = np.array([first.color * bool(start), last.color * bool(end)])
        self.scale = coords.max_scale(first.item.matrix)
        self.tolerance = tolerance_at(options.detail) / self.scale
        is_stroke = bool(first.paint.stroke_width)
        self.is_line = is_stroke or bool(self.outline)
        longest = (options.longest_edge or math.inf) / self.scale
        lines = matching.pair_subpaths(
            first.subpaths, last.subpaths, self.tolerance, longest, not is_stroke
        )
        rotation = matching.fit_rotation(np.hstack([p for p, _ in lines])) if lines else np.eye(3)
        self.rotation, unrotate = rotation, np.linalg.inv(rotation)
        self.lines = [
            (np.array([p[0], coords.transform_complex(p[1], unrotate)]), closed)
            for p, closed in lines
        ]
        # The start and end of each transform, outermost group first.
        self.chain = [*zip(first.transforms, last.transforms, strict=True), (np.eye(3), rotation)]
        self.is_rigid = not self.outline and (
            not lines
            or self._is_same(first.local_area, coords.transform_area(last.local_area, unrotate))
        )
        # Whether one mesh with moving points can follow the part. If not, `remeshed` is used.
        self.has_mesh = bool(self.outline) or (first.follows_path and last.follows_path)
        self.has_mesh &= not self.is_rigid
        self.occluders: list[_PartMorph] = []  # opaque parts over it in a translucent group

    def _is_same(self, first: Any, last: Any) -> bool:
        if first.equals_exact(last, self.tolerance / 2):
            return True
        if not np.allclose(first.bounds, last.bounds, 0, self.tolerance, equal_nan=True):
            return False
        changed = cleaned(first).symmetric_difference(cleaned(last))
        return bool(changed.buffer(-self.tolerance, quad_segs=1).is_empty)

    @property
    def min_steps(self) -> int:
        if not (self.is_rigid or self.has_mesh):
            return _MAX_STEPS
        angle = sum(abs(matching.angle_between(*pair)) for pair in self.chain)
        # A gradient's colours are fixed within a step, so changing them takes several.
        ramps = (p.gradient and p.gradient.colors.tobytes() for p in (self.first, self.last))
        return max(math.ceil(angle / _MAX_STEP_ANGLE), 1 if len(set(ramps)) == 1 else 12)

    def _pen(self, time: Any) -> Pen:
        if self.outline:
            return Pen(self.outline / self.scale + 0 * time, "round", "round", 2)
        states = self.first.item.state, self.last.item.state
        first, last = (shapes.pen_of(state.style, state.view) for state in states)
        width = _lerp(self.first.width, self.last.width / coords.max_scale(self.rotation), time)
        dash_offset = _lerp(first.dash_offset, last.dash_offset, time)
        return first._replace(width=width, dash_offset=dash_offset)

    def mesh(self, times: Any) -> MorphMesh | None:
        if not (self.has_mesh and self.lines):
            return None
        lines = [(_lerp(p[0], p[1], times[:, None]), closed) for p, closed in self.lines]
        if self.is_line:
            pen = self._pen(times)
            return stroke_mesh(lines, pen.width / 2, pen.join, pen.cap, pen.miter_limit)
        return fill_mesh(lines, self.first.item.state.style["fill-rule"] == "evenodd")

    def is_accurate(self, mesh: MorphMesh | None, times: Any) -> bool:
        """Whether the mesh's faces add up to the true area, so that none overlap or are missing."""
        if mesh is None:
            return not self.lines
        # overlaps in an opaque line are invisible
        if self.is_line and self.colors[:, 3].min() == 1:
            return True
        if mesh.error > _MAX_ERROR and not self.is_line:
            return False
        for index in {0, len(times) // 2, len(times) - 1}:
            faces, expected = mesh.faces[min(index, len(times) - 2)], self._local_area(times[index])
            area = abs(matching.signed_area(mesh.points[index, faces])).sum()
            if abs(area - expected.area) > expected.length * self.tolerance / 2:
                return False
        return True

    def _local_area(self, time: float) -> Any:
        """The unclipped area at a time, in local coordinates."""
        lines = [(_lerp(p[0], p[1], time)[:, None].view(float), closed) for p, closed in self.lines]
        if self.is_line:
            return stroked([Polyline.straight(*e) for e in lines], self._pen(time), self.tolerance)
        return filled((points for points, _ in lines), self.first.item.state.style["fill-rule"])

    def _matrices(self, times: Any, skip_inner: int = 0) -> Any:
        """Local to page, for each time. `skip_inner` leaves out that many innermost transforms."""
        pairs = self.chain[: len(self.chain) - skip_inner] or [(np.eye(3), np.eye(3))]
        return reduce(np.matmul, [matching.interpolate_transforms(*pair, times) for pair in pairs])

    def _clip(self, time: float) -> Any:
        """The clip's area on the page. It moves with the group that it is set on."""
        state = (self.first if time <= 0.5 else self.last).item.state
        if state.clip is None or self.outline:
            return None
        inner = len(state.ancestors) - state.clip_depth + 1
        at_key_frame, now = self._matrices(
            np.array([round(time), time]), min(inner, len(self.chain))
        )
        return cleaned(coords.transform_area(state.clip, now @ np.linalg.inv(at_key_frame)))

    def area(self, time: float) -> Any:
        """The clipped area on the page."""
        (matrix,) = self._matrices(np.array([time]))
        if self.is_rigid:
            return cleaned(coords.transform_area(self.first.local_area, matrix))
        area, clip = (
            cleaned(coords.transform_area(self._local_area(time), matrix)),
            self._clip(time),
        )
        return area if clip is None else polygons(area & clip)

    def remeshed(self, times: Any, steps: MorphSteps) -> list[Any]:
        """Like `quads`, with a new mesh for each step. Within one, only the transform changes."""
        matrices, step_quads = self._matrices(times), []
        headers = self._headers(times, matrices, steps)

        def moved(area: Any, span: slice) -> Any:
            """The area's quads at each time in `span`. `area` is given as it is at the first."""
            ends = matrices[span]
            quads = _transform_quads(
                _area_quads(area, self.options), ends @ np.linalg.pinv(ends[0])
            )
            quads[:, :, 0, HeaderField.MODE] += headers[span, :1] - QuadMode.SOLID
            quads[:, :, 0, 1::2] = headers[span, None, 1::2]
            return quads.astype(np.float32)

        if self.is_rigid:
            quads = moved(self.first.paint.visible_area, slice(None))
            return [quads[step : step + 2] for step in range(len(times) - 1)]
        for step, (time, later) in enumerate(pairwise(times.tolist())):
            area = self.area(time)
            if self.occluders:
                occluders = [polygons(o.area(time) & o.area(later)) for o in self.occluders]
                area = subtract_occluders(area, occluders, 0.2 / 4**self.options.detail)
            step_quads.append(moved(area, slice(step, step + 2)))
        return step_quads

    def _gradients(self, times: Any) -> list[Gradient | None]:
        """The gradient at each time. A flat colour that morphs into one is a uniform gradient."""
        first, last = self.first.gradient, self.last.gradient
        if not (template := first or last):
            return [None] * len(times)
        start, end = (
            gradient or replace(template, colors=np.tile(color, (len(template.colors), 1)))
            for gradient, color in zip((first, last), self.colors, strict=True)
        )
        matrix = end.matrix @ self.rotation
        offsets = start.offsets
        if not np.array_equal(offsets, end.offsets):
            offsets = np.union1d(offsets, end.offsets)
        ramps = [
            g.colors if len(g.offsets) == len(offsets) else g.at(offsets) for g in (start, end)
        ]
        return [
            Gradient(
                offsets, _lerp(ramps[0], ramps[1], t), _lerp(start.matrix, matrix, t), start.focus
            )
            for t in times
        ]

    def _headers(self, times: Any, matrices: Any, steps: MorphSteps) -> Any:
        """The quads' header at each time, with the thickness left at 0."""
        gradients, colors = self._gradients(times), self.colors
        if gradients[0]:
            colors = np.where([[bool(self.first.gradient)], [bool(self.last.gradient)]], colors, 1)
        packed_rgb, transparency = packed_tints(_lerp(colors[0], colors[1], times[:, None]))
        paints = list(map(steps.add_paint, gradients, matrices))
        return np.transpose([QuadMode.SOLID + transparency, packed_rgb, 0 * times, paints])

    def quads(self, mesh: MorphMesh, times: Any, steps: MorphSteps) -> list[Any]:
        """For each step, (2, n, 5, 4): the faces, and a fringe quad to antialias each edge."""
        matrices = self._matrices(times)
        points = coords.transform_complex(mesh.points, matrices)
        counts = [count for count, _ in mesh.rings]
        rings = np.split(points, np.cumsum(counts), axis=1)
        outwards = [
            mitres(ring) * winding for ring, (_, winding) in zip(rings, mesh.rings, strict=False)
        ]
        mirror = np.where(np.linalg.det(matrices) < 0, -1, 1)[:, None]
        offsets = np.hstack([*outwards, 0 * rings[-1]]) * mirror
        table = np.stack([points, offsets], axis=2).view(float)
        indices, following = np.arange(sum(counts)), next_indices(counts)
        fringe = np.transpose([indices, following, following, indices])
        covered = abs(matching.signed_area(points[:, mesh.faces[0]]).sum(axis=1))
        perimeter = abs(points[:, following] - points[:, indices]).sum(axis=1)
        headers = self._headers(times, matrices, steps)
        # The mean thickness, by which the shader fades a part that is thinner than a pixel.
        headers[:, 2] = 2 * covered / (perimeter + 1e-9)
        step_quads = []
        for step, faces in enumerate(mesh.faces):
            quads = np.empty((2, len(faces) + len(fringe), 5, 4), np.float32)
            quads[:, :, 0] = headers[step : step + 2, None]
            quads[:, :, 1:] = table[step : step + 2, np.concatenate([faces, fringe])]
            quads[:, len(faces) :, 0, HeaderField.MODE] += QuadMode.FRINGE - QuadMode.SOLID
            step_quads.append(quads)
        return step_quads


class _RasterMorph(_PartMorph):
    """A raster moves as a whole. If it has changed too, the two pictures cross-fade on the way."""

    def __init__(
        self, start: DrawingPart | None, end: DrawingPart | None, options: MeshOptions
    ) -> None:
        first, last = start or end, end or start
        assert first and last and first.paint.raster and last.paint.raster
        self.first, self.last, self.options = first, last, options
        self.colors = np.array([first.color * bool(start), last.color * bool(end)])
        self.is_rigid, self.has_mesh, self.occluders = True, False, []
        self.rasters = first.paint.raster, last.paint.raster
        is_cut = first.paint.is_clipped or last.paint.is_clipped
        self.is_same = self.rasters[0].content == self.rasters[1].content and (
            first is last or not (is_cut or first.item.outer_clip)
        )
        stretch = np.eye(3)
        if not self.is_same:
            before, after = (_unit_square_to(part.local_area.bounds) for part in (first, last))
            stretch = after @ np.linalg.inv(before)
        self.chain = [*zip(first.transforms, last.transforms, strict=True), (np.eye(3), stretch)]

    @property
    def min_steps(self) -> int:
        return max(super().min_steps, 1 if self.is_same else 8)

    def area(self, time: float) -> Any:
        start, now = self._matrices(np.array([0, time]))
        return coords.transform_area(self.first.paint.visible_area, now @ np.linalg.pinv(start))

    def remeshed(self, times: Any, steps: MorphSteps) -> list[Any]:
        matrices, layers = self._matrices(times), []
        opacities = _lerp(self.colors[0, 3], self.colors[1, 3], times)
        # The lower picture fades late, so that the background does not show where both are solid.
        solidity = 0.95 * opacities * premultiplied(self.rasters[1].color)[3]
        weights = [1] if self.is_same else [(1 - times) / (1 - times * solidity), times]
        for at, (part, weight) in enumerate(zip((self.first, self.last), weights, strict=False)):
            moves = matrices @ np.linalg.pinv(matrices[-at])
            quads = _transform_quads(_area_quads(part.paint.visible_area, self.options), moves)
            quads[:, :, 0, HeaderField.MODE] += (1 - opacities * weight)[:, None] / 2
            paints = [[steps.add_raster(self.rasters[at], move)] for move in moves]
            quads[:, :, 0, HeaderField.TEXTURE] = paints
            layers.append(quads)
        quads = np.concatenate(layers, axis=1, dtype=np.float32)
        return [quads[step : step + 2] for step in range(len(times) - 1)]


def _unit_square_to(bounds: Any) -> Any:
    left, top, right, bottom = np.nan_to_num(bounds)
    return np.array([[right - left or 1, 0, left], [0, bottom - top or 1, top], [0, 0, 1]])


def _transform_quads(quads: Any, matrices: Any) -> Any:
    """A polygon's quads under each matrix. The corners' mitre vectors are rotated, not scaled."""
    transformed, linear = np.repeat(quads[None], len(matrices), axis=0), matrices[:, :2, :2]
    left, stretches, right = np.linalg.svd(linear)
    points, mitres = quads[:, 1:, :2].reshape(-1, 2), quads[:, 1:, 2:].reshape(-1, 2)
    shape = len(matrices), len(quads), 4, 2
    transformed[:, :, 1:, :2] = (points @ linear.mT + matrices[:, None, :2, 2]).reshape(shape)
    transformed[:, :, 1:, 2:] = (mitres @ (left @ right).mT).reshape(shape)
    transformed[:, :, 0, 2] *= stretches.min(axis=1, keepdims=True)
    return transformed


def _lerp(start: Any, end: Any, fraction: Any) -> Any:
    return start + (end - start) * fraction


@file_reader
def morph_steps(path: Path, start: int | None, end: int | None, options: MeshOptions) -> MorphSteps:
    """The steps from one key frame to another. None stands for the whole picture."""
    frames = parts_of(path, start is not None, options.detail)
    ends = frames[start or 0], frames[end or 0]
    fingerprints = (tuple((key, part.fingerprint) for key, part in each.items()) for each in ends)
    return reuse((*fingerprints, options), partial(_morph, *ends, options))


def _morph(first: PartsByKey, last: PartsByKey, options: MeshOptions) -> MorphSteps:
    if options.outline:
        first, last = _outline_parts(first), _outline_parts(last)
    order, index = list(first), 0
    for key in last:  # a new part is drawn after the part that precedes it in `last`
        if key not in first:
            order.insert(index, key)
        index = order.index(key) + 1
    morphs = []
    for key in order:
        is_raster = not options.outline and (first.get(key) or last[key]).paint.raster
        kind = _RasterMorph if is_raster else _PartMorph
        morphs.append(kind(first.get(key), last.get(key), options))
    in_both = [morph for morph in morphs if morph.colors[:, 3].all()]
    by_paint = {part.paint: morph for morph in in_both for part in (morph.first, morph.last)}
    for morph in () if options.outline else morphs:
        occluders = map(by_paint.get, [*morph.first.paint.occluders, *morph.last.paint.occluders])
        morph.occluders = list(dict.fromkeys(filter(None, occluders)))
    count = 1
    # Double the steps until the meshes are close enough, then give up on any that are still wrong.
    while True:
        count = min(max([count, *(morph.min_steps for morph in morphs)]), _MAX_STEPS)
        times = np.linspace(0, 1, count + 1)
        meshes = {morph: morph.mesh(times) for morph in morphs if morph.has_mesh}
        if count * 2 <= _MAX_STEPS and any(m and m.error > _TARGET_ERROR for m in meshes.values()):
            count *= 2
            continue
        if not (
            inaccurate := [
                morph for morph, mesh in meshes.items() if not morph.is_accurate(mesh, times)
            ]
        ):
            break
        for morph in inaccurate:
            morph.has_mesh = False
    steps, no_quads = MorphSteps(), [np.empty((2, 0, 5, 4), np.float32)] * count
    parts = [
        morph.quads(mesh, times, steps)
        if (mesh := meshes.get(morph))
        else morph.remeshed(times, steps)
        for morph in morphs
    ]
    for step in zip(no_quads, *parts, strict=True):
        steps.add_step(*np.concatenate(step, axis=1))
    return steps
