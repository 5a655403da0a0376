import numpy as np
import pytest
import shapely

from engine.geometry.boxes import BoxIndex, overlaps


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


def test_tall_wide_and_far_boxes_among_small_ones():
    chance = np.random.default_rng(1)
    at = chance.uniform(0, 2000, (2, 1200))
    boxes = np.concatenate([at, at + chance.exponential(4, at.shape) ** 2])
    boxes[:, :3] = np.transpose([(5, -900, 9, 9000), (-9e5, 70, 9e5, 80), (1e9, 1e9, 2e9, 2e9)])
    expected = shapely.STRtree(shapely.box(*boxes)).query(shapely.box(*boxes))
    assert sorted(zip(*overlaps(boxes, boxes), strict=True)) == sorted(zip(*expected, strict=True))


@pytest.mark.parametrize("count", [1, 2, 900])
def test_an_index_finds_each_overlap_once(count):
    chance = np.random.default_rng(2)
    starts = chance.integers(0, 300, (2, count)), chance.integers(-200, 500, (2, 200))
    boxes, others = (
        np.concatenate([at, at + 1 + chance.exponential(size, at.shape).round() ** 2])
        for at, size in zip(starts, (2, 6), strict=True)
    )
    index, tree = BoxIndex(boxes), shapely.STRtree(shapely.box(*boxes))
    pairs = [(a, b) for a, b in tree.query(shapely.box(*boxes)).T.tolist() if a < b]
    assert sorted(tuple(sorted(pair)) for pair in zip(*index.pairs(), strict=True)) == sorted(pairs)
    expected = tree.query(shapely.box(*others))[::-1]
    assert sorted(zip(*index.overlaps(others), strict=True)) == sorted(zip(*expected, strict=True))
