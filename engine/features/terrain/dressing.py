"""Outlines and strips along terrain's open edges. Points here are complex numbers.

Everything follows from the place in the world, so neighbouring cells agree without asking.
"""

import itertools
import math
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from engine.assets.images import read_image
from engine.features.graphics.materials import Strip
from engine.features.terrain.cells import (
    Bounds,
    Cell,
    Key,
    Slab,
    bounds_of,
    fused,
    on_border,
)
from engine.features.terrain.ground import Ground
from engine.geometry.caching import remembered
from engine.geometry.outline import edges_of, polygons, rings
from engine.render.meshes import area_quads, mapped_quads

_TO_TOP = {"top": 1, "bottom": -1, "left": 1j, "right": -1j}  # the turn that brings a side up


class Trim(NamedTuple):
    slab: Slab
    quads: Any
    color: str
    strip: Strip | None = None


class _Form(NamedTuple):
    """What decides a strip's quads."""

    side: str
    max_slope: float
    shape: str
    height: float
    depth: float
    pixels: tuple[int, int] | None  # of its image

    @staticmethod
    def of(strip: Strip) -> "_Form":
        pixels = read_image(strip.image.path).size if strip.image else None
        return _Form(strip.side, strip.max_slope, strip.shape, strip.height, strip.depth, pixels)


class _Piece(NamedTuple):
    fragment: Any
    is_own: bool  # it is of the material that is being dressed


def _noise(numbers: Any) -> Any:
    return np.sin(numbers * 12.9898 + 1) * 43758.5453 % 1


def _blades(left: float, right: float, height: float) -> tuple[Any, Any]:
    half = max(height * 0.36, 1.5)
    at = np.arange(left // half - 2, right // half + 3)
    is_tip, lean, length = at % 2, (_noise(at + 0.5) - 0.4) * 1.5, 0.45 + 0.55 * _noise(at)
    return (at + is_tip * lean) * half, np.where(is_tip, length, 0.05)


def _lumps(left: float, right: float, width: float, low: float) -> tuple[Any, Any]:
    at = np.arange(left // width * 6, (right // width + 1) * 6 + 1) / 6
    return at * width, low + (1 - low) * np.sin(at % 1 * math.pi) * (0.35 + 0.65 * _noise(at // 1))


def _profiles(strip: _Form, left: float, right: float) -> list[tuple[Any, Any]]:
    """Its outer and inner edges: places along it, and the part of its height or depth at each."""
    flat, width = (np.array([left, right]), np.ones(2)), max(strip.depth * 1.3, 6)
    if strip.shape == "grass":
        return [
            _blades(left, right, strip.height) if strip.height else flat,
            _lumps(left, right, width, 0.6),
        ]
    if strip.shape == "lumps":
        return [_lumps(left, right, width * 2.7, 0.55), _lumps(left, right, width, 0.5)]
    return [flat, flat]


def _band(x: Any, upper: Any, lower: Any) -> Any:
    import shapely

    return polygons(
        shapely.make_valid(shapely.Polygon(np.transpose([[*x, *x[::-1]], [*upper, *lower[::-1]]])))
    )


def _turned(area: Any, turn: complex) -> Any:
    import shapely

    return shapely.transform(area, lambda points: (points @ (1, 1j) * turn)[:, None].view(float))


def _runs(starts: Any, ends: Any) -> list[Any]:
    """Edges that follow on from each other, as their points."""
    breaks = np.flatnonzero(starts[1:] != ends[:-1]) + 1
    return [np.append(starts[at], ends[at[-1]]) for at in np.split(np.arange(len(starts)), breaks)]


def _painted(strip: _Form, starts: Any, ends: Any, own: Any) -> Any:
    parts = []
    for run in _runs(starts, ends):
        profiles = _profiles(strip, run[0].real, run[-1].real)
        x = np.unique(np.concatenate([run.real, *(places for places, _ in profiles)]))
        x = x[(x >= run[0].real) & (x <= run[-1].real)]
        y, (out, inwards) = np.interp(x, run.real, run.imag), (np.interp(x, *p) for p in profiles)
        if strip.depth:
            parts.append(polygons(_band(x, y - 0.01, y + inwards * strip.depth) & own))
        if strip.height:
            parts.append(_band(x, y - out * strip.height, y + 0.01))
    return fused(parts).simplify(0.01)


def _pictured(strip: _Form, starts: Any, ends: Any, own: Any, turn: complex) -> Any:
    """The image is sheared along each edge, so it stays upright and needs no mitres."""
    assert strip.pixels
    across, down = strip.pixels
    tall, quads = (strip.height + strip.depth) * 1.001, []
    for start, end in zip(starts.tolist(), ends.tolist(), strict=True):
        x, y = np.array([[start.real, end.real], [start.imag, end.imag]])
        inner = _band(x, y - 0.01, y + strip.depth) & own
        area = polygons(inner | _band(x, y - strip.height, y + 0.01))
        slope = (y[1] - y[0]) / (x[1] - x[0])
        top = y[0] - slope * x[0] - strip.height - tall * 0.0005
        matrix = np.array([[down / across * 1.001, 0, 0], [-slope, 1, -top]]) / tall
        quads.append(mapped_quads(area, matrix))
    joined = np.concatenate(quads)
    joined[:, 1:, :2] = (joined[:, 1:, :2] @ (1, 1j) / turn)[..., None].view(float)
    return joined


def _strip(strip: _Form, key: Key, starts: Any, ends: Any, own: Any) -> Any:
    turn = _TO_TOP[strip.side]
    along = (ends - starts) * turn
    chosen = along.real >= abs(along) * (math.cos(math.radians(strip.max_slope)) - 1e-6)
    if not chosen.any():
        return None
    starts, ends, own = starts[chosen], ends[chosen], _turned(own, turn)
    if strip.pixels:
        return _pictured(strip, starts * turn, ends * turn, own, turn)
    points = np.concatenate([starts, ends])
    cuts = (points[on_border(key, *[points[:, None].view(float)] * 2)] * turn).real

    def is_seam(*corners: Any) -> Any:
        near = [abs((each @ (1, 1j) * turn).real[:, None] - cuts) < 2e-3 for each in corners]
        return (near[0] & near[1]).any(axis=1)

    area = _turned(_painted(strip, starts * turn, ends * turn, own), 1 / turn)
    return area_quads(area, is_seam=is_seam, thickness=(strip.height + strip.depth) / 2)


def trims(ground: Ground, cell: Cell, is_shown: Callable[[Slab], bool]) -> Iterator[Trim]:
    """Solid and other pieces are dressed apart, so a backdrop does not close the ground's edges."""
    dressed = {(s.solid, s.material): s for s in cell.fragments if s.material.reach and is_shown(s)}
    for (solid, material), slab in dressed.items():
        margin = material.reach + 2
        around = tuple(np.add(bounds_of(cell.key), (-margin, -margin, margin, margin)).tolist())
        near = [
            (other, part)
            for each in ground.cells_over(around)
            for other, fragment in each.fragments.items()
            if other.solid == solid and is_shown(other)
            if (part := fragment if each is cell else _within(fragment, around))
        ]
        near.sort(key=lambda piece: piece[0].record.serial)
        pieces = tuple(_Piece(fragment, other.material is material) for other, fragment in near)
        stroke_width = material.stroke_width if material.stroke else 0
        forms = map(_Form.of, material.strips)
        stroke, strips = _dressing(cell.key, margin, pieces, stroke_width, *forms)
        if material.stroke and stroke is not None:
            yield Trim(slab, stroke, material.stroke)
        for strip, quads in zip(material.strips, strips, strict=False):
            if quads is not None:
                yield Trim(slab, quads, strip.fill, strip)


@remembered
def _within(fragment: Any, bounds: Bounds) -> Any:
    import shapely

    return polygons(fragment & shapely.box(*bounds))


@remembered
def _dressing(
    key: Key, margin: float, pieces: tuple[_Piece, ...], stroke_width: float, *forms: _Form
) -> tuple[Any, list[Any]]:
    """The quads of the stroke, and of each strip. The pieces are oldest first."""
    import shapely

    box = shapely.box(*bounds_of(key))
    around = box.buffer(margin, join_style="mitre")
    whole = _joined(pieces)
    if whole.area >= around.area - around.length * 1e-3:  # fusing rounds its sides
        return None, []
    own, stroke = _showing(pieces, whole), None
    if stroke_width:
        band = polygons(polygons(own & box) - whole.buffer(-stroke_width, 4), 1e-3)
        stroke = area_quads(band, False, partial(on_border, key), stroke_width)
    if not (loops := list(rings(polygons(whole & box))) if forms else []):
        return stroke, []
    starts, ends = _open_edges(key, loops, None if own is whole else own)
    return stroke, [_strip(form, key, starts, ends, own) for form in forms]


def _joined(pieces: Iterable[_Piece]) -> Any:
    """Off the grid that fused it, on which a thin buffer would vanish."""
    import shapely

    return shapely.set_precision(fused([piece.fragment for piece in pieces]), 0)


def _showing(pieces: tuple[_Piece, ...], whole: Any) -> Any:
    """Where the material is the newest piece."""
    if all(piece.is_own for piece in pieces):
        return whole
    own = None
    for is_own, group in itertools.groupby(pieces, lambda piece: piece.is_own):
        if is_own or own:
            area = _joined(group)
            own = area if own is None else own | area if is_own else own - area
    return polygons(own & whole)


def _open_edges(key: Key, loops: list[Any], within: Any) -> tuple[Any, Any]:
    """Their starts and ends. `within` cuts one that runs on from one material to the next."""
    import shapely

    starts, ends = edges_of(loops)
    is_open = ~on_border(key, starts, ends)
    starts, ends = starts[is_open] @ (1, 1j), ends[is_open] @ (1, 1j)
    if within is not None:
        lines = shapely.multilinestrings(np.stack([starts, ends], axis=1)[..., None].view(float))
        kept = shapely.get_parts(
            shapely.intersection(shapely.get_parts(lines), within.buffer(0.01, 1))
        )
        kept = kept[shapely.length(kept) > 0.05]
        starts, ends = (
            shapely.get_coordinates(shapely.get_point(kept, n)) @ (1, 1j) for n in (0, -1)
        )
    return starts, ends
