"""Finds which upright boxes overlap."""

from typing import Any

import numpy as np

_MOST_COMPARISONS = 2_000_000  # beyond this, building a tree is cheaper than trying every pair


def overlaps(some: Any, others: Any) -> tuple[Any, Any]:
    """Positions in each of two (4, n) arrays of left, top, right and bottom, in a fixed order."""
    if some.shape[1] > others.shape[1]:  # NumPy is quickest along the longer one
        second, first = overlaps(others, some)
    elif some.shape[1] * others.shape[1] <= _MOST_COMPARISONS:
        meet = some[:2, :, None] <= others[2:, None]
        meet &= some[2:, :, None] >= others[:2, None]
        first, second = np.divmod((meet[0] & meet[1]).ravel().nonzero()[0], others.shape[1] or 1)
    else:
        import shapely

        first, second = shapely.STRtree(shapely.box(*some)).query(shapely.box(*others))[::-1]
        order = np.lexsort((second, first))
        first, second = first[order], second[order]
    return first, second
