import weakref

import numpy as np
import shapely

from engine.geometry.caching import cache_by_geometry


def test_a_result_lasts_as_long_as_its_areas():
    @cache_by_geometry
    def scaled_areas(areas, scale):
        return np.array([area.area * scale for area in areas])

    small, large = shapely.box(0, 0, 1, 1), shapely.box(0, 0, 2, 2)
    first = scaled_areas((small, large), 2)
    assert scaled_areas((small, large), 2) is first
    assert scaled_areas((large, small), 2).tolist() == [8, 2]
    assert scaled_areas((small, large), 3).tolist() == [3, 12]
    kept = weakref.ref(first)
    del first, large
    assert kept() is None
