import numpy as np
import pytest
import shapely

from engine.geometry.half_planes import HalfPlanes


def test_each_step_is_the_nearest_point_of_its_polygon():
    chance, count = np.random.default_rng(0), 200
    agent = chance.integers(0, count, 6 * count)
    normal = np.exp(1j * chance.uniform(0, 7, len(agent)))
    allowance = chance.uniform(1e-6, 1, len(agent)) ** 2
    steps = chance.normal(size=count) + 1j * chance.normal(size=count)
    found = HalfPlanes(agent, normal, allowance).nearest_allowed(steps)
    corners = normal[:, None] * (np.array([-99j, 99j, 99 + 99j, 99 - 99j]) - allowance[:, None])
    halves = shapely.polygons(np.stack([corners.real, corners.imag], axis=-1))
    for i, step in enumerate(steps):
        allowed = shapely.intersection_all([shapely.box(-9, -9, 9, 9), *halves[agent == i]])
        x, y = shapely.shortest_line(allowed, shapely.Point(step.real, step.imag)).coords[0]
        assert found[i] == pytest.approx(complex(x, y), abs=1e-5)
