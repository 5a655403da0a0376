"""The shape cast, against shapely's distances."""

import math
import random

import pytest
import shapely

from engine.geometry.convex import Piece
from engine.geometry.outline import Box, Polygon
from engine.geometry.sweep import MinkowskiDifference


def random_piece(chance):
    if chance.random() < 0.3:
        points = [(chance.uniform(-9, 9), chance.uniform(-9, 9)) for _ in range(6)]
        hull = shapely.orient_polygons(shapely.MultiPoint(points).convex_hull)
        piece = Piece(tuple(hull.exterior.coords[:-1]), 0.0)
    else:
        width, height = chance.choice([4, 12]), chance.choice([4, 12])
        piece = Box(width, height, chance.choice([0, 1, 2])).pieces[0]
    return piece.transformed(
        chance.choice([0, 90, chance.uniform(0, 360)]), 1, chance.choice([1, -1])
    )


def distance(first, second, x, y):
    cores = [shapely.MultiPoint(piece.corners).convex_hull for piece in (first, second)]
    moved = shapely.transform(cores[0], lambda points: points + (x, y))  # noqa: RUF005
    return moved.distance(cores[1]) - first.radius - second.radius


def test_gaps_and_impacts():
    chance, hits = random.Random(0), 0
    for _ in range(1500):
        first, second = random_piece(chance), random_piece(chance)
        x, y, aim_x, aim_y = (chance.uniform(-limit, limit) for limit in (40, 40, 15, 15))
        if (gap := distance(first, second, x, y)) <= 0:
            continue
        shape, vx, vy = MinkowskiDifference(first, second), (aim_x - x) * 2, (aim_y - y) * 2
        assert shape.separation(x, y)[0] == pytest.approx(gap, abs=1e-9)
        hit = shape.impact(x, y, vx, vy, 1)
        end = hit[0] if hit else 1
        along = [
            distance(first, second, x + vx * end * t / 20, y + vy * end * t / 20) for t in range(21)
        ]
        assert min(along[:-1]) > 0
        if hit:
            hits += 1
            time, nx, ny = hit
            assert along[-1] == pytest.approx(0, abs=1e-6)
            backed_off = distance(first, second, x + vx * time + nx, y + vy * time + ny)
            assert backed_off == pytest.approx(1, abs=1e-6)
    assert hits > 500


@pytest.mark.parametrize("seed", range(30))
def test_convex_pieces_cover_any_polygon_exactly(seed):
    chance = random.Random(seed)
    ring = tuple((float(chance.randint(0, 9)), float(chance.randint(0, 9))) for _ in range(9))
    hole = ((4.0, 4.0), (6.0, 4.0), (5.0, 6.0))
    outline = Polygon(((ring, True), (hole, True)))
    parts = [shapely.Polygon(piece.corners) for piece in outline.pieces]
    assert all(math.isclose(part.area, part.convex_hull.area, abs_tol=1e-9) for part in parts)
    assert sum(piece.area for piece in outline.pieces) == pytest.approx(outline.area.area)
    assert shapely.unary_union(parts).symmetric_difference(outline.area).area < 1e-9
