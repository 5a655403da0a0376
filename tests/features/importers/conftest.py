import io

import numpy as np
import pytest
from PIL import Image


@pytest.fixture
def sheet(write):
    """Writes `art/sheet.png`, of 3 by 2 tiles of 8 px with no two pixels alike, and gives those."""
    y, x = np.indices((16, 24))
    array = np.dstack([10 * x + 10, 15 * y + 10, np.full_like(x, 200)]).astype(np.uint8)
    Image.fromarray(array).save(file := io.BytesIO(), "PNG")
    write(file.getvalue(), "art/sheet.png")
    return [array[top : top + 8, left : left + 8] for top in (0, 8) for left in (0, 8, 16)]
