"""Finds which upright boxes overlap."""

from typing import Any

import numpy as np

_MOST_COMPARISONS = 400_000  # beyond this, building a tree is cheaper than trying every pair


def overlaps(some: Any, others: Any) -> tuple[Any, Any]:
    """Positions in each of two (4, n) arrays of left, top, right and bottom, in order."""
    if some.shape[1] * others.shape[1] <= _MOST_COMPARISONS:
        meet = (some[:2, :, None] <= others[2:, None]) & (some[2:, :, None] >= others[:2, None])
        first, second = (meet[0] & meet[1]).nonzero()
        return first, second
    import shapely

    first, second = shapely.STRtree(shapely.box(*others)).query(shapely.box(*some))
    order = np.lexsort((second, first))
    return first[order], second[order]
