"""Decodes the tile numbers of a Tiled layer."""

import base64
import itertools
import re
import sys
import warnings
import zlib
from contextlib import suppress
from typing import Any

import numpy as np

from engine.features.importers.levels.maps.records import Record
from engine.plugin import Invalid, Origin

_ADVICE = "Open the map in Tiled, and save it again."


def tile_numbers(holder: Record, layer: Record, columns: int, rows: int) -> Any:
    """An array of rows. `holder` is the layer, or one of its chunks."""
    data, count = holder.get("data", []), columns * rows
    if not isinstance(data, str):
        numbers = checked_numbers(holder, "data")
    elif layer.choice("encoding", ("csv", "base64")) == "csv":
        numbers = _from_csv(holder, data)
    else:
        numbers = _from_base64(holder, layer, data, count)
    if numbers.size != count:
        found = f"{numbers.size:,}" if numbers.size < count else "more"
        message = f"This should have {count:,} tiles, {columns} by {rows}, and it has {found}."
        raise holder.error("data", f"{message} {_ADVICE}")
    return numbers.astype(np.uint32, copy=False).reshape(rows, columns)


def checked_numbers(holder: Record, key: str) -> Any:
    """A JSON list of whole numbers that fit in 32 bits, as an array."""
    with suppress(ValueError):
        numbers = np.array(holder.get(key, []))
        if numbers.ndim == 1 and (not numbers.size or _are_in_range(numbers)):
            return numbers.astype(np.uint32)
    raise holder.wrong(key, "a list of whole numbers from 0")


def place_of_tile(holder: Record, layer: Record, index: int) -> Origin:
    """The line that holds a tile, where the data is CSV. Otherwise, that of the data."""
    data, origin = holder.get("data"), holder.at("data")
    if layer.get("encoding") != "csv" or not isinstance(data, str):
        return origin
    items = re.finditer(r"(?:^|,)\s*", data)
    offset = next(itertools.islice(items, index, None)).end()
    return Origin.in_file(origin.source.path, origin.line + data.count("\n", 0, offset))


def _are_in_range(numbers: Any) -> bool:
    are_whole = numbers.dtype.kind == "i" or (
        numbers.dtype.kind == "f" and (numbers == numbers.round()).all()
    )
    return bool(are_whole and numbers.min() >= 0 and numbers.max() < 2**32)


def _from_csv(holder: Record, text: str) -> Any:
    # Older versions of NumPy only warn of text that is no number.
    with suppress(ValueError, DeprecationWarning), warnings.catch_warnings(action="error"):
        numbers = np.fromstring(text.strip(), np.int64, sep=",")
        if not numbers.size or _are_in_range(numbers):
            return numbers
    for index, word in enumerate(map(str.strip, text.split(","))):
        if not re.fullmatch("[0-9]{1,10}", word) or int(word) >= 2**32:
            place = place_of_tile(holder, holder, index)
            raise Invalid(f"Expected a tile's number and a comma, not {word!r:.40}.").at(place)
    raise holder.wrong("data", "numbers with commas between them")


def _from_base64(holder: Record, layer: Record, text: str, count: int) -> Any:
    compression = layer.choice("compression", ("", "zlib", "gzip", "zstd"))
    damage: tuple[type[Exception], ...] = (ValueError, zlib.error)
    decompressor: Any = zlib.decompressobj(zlib.MAX_WBITS | 32)  # takes either header
    if compression == "zstd":
        if sys.version_info >= (3, 14):
            from compression import zstd
        else:
            from backports import zstd
        damage, decompressor = (ValueError, zstd.ZstdError), zstd.ZstdDecompressor()
    try:
        data = base64.b64decode(text)
        if compression:  # one tile too many is enough to tell that it is too long
            data = decompressor.decompress(data, 4 * count + 4)
        return np.frombuffer(data, "<u4")
    except damage:
        message = f"This {compression or 'base64'} data is damaged. Restore the map from a backup."
        raise holder.error("data", message) from None
