import numpy as np
import pytest
import shapely

from engine.geometry.boxes import overlaps


@pytest.mark.parametrize("counts", [(0, 5), (7, 40), (900, 3), (700, 900), (900, 700)])
@pytest.mark.parametrize("field", [(500, 40), (40, 500)])
def test_every_overlap_is_found_once(counts, field):
    chance = np.random.default_rng(0)
    starts = [chance.integers(0, field, (count, 2)).T for count in counts]
    some, others = (
        np.concatenate([at, at + chance.integers(1, 9, at.shape)]) * 1.0 for at in starts
    )
    expected = shapely.STRtree(shapely.box(*others)).query(shapely.box(*some))
    assert sorted(zip(*overlaps(some, others), strict=True)) == sorted(zip(*expected, strict=True))
