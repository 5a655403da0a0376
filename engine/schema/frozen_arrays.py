"""Large arrays that never change, so that snapshots share them and hashes need not read them."""

import hashlib
import math
import zlib
from functools import cached_property
from typing import Any

import numpy as np

from engine.file_cache import MAX_FILE_SIZE


class FrozenArray(str):
    """A read-only `array` of numbers. Its text is a digest, which can stand as an XML attribute."""

    array: Any

    @classmethod
    def of(cls, source: Any) -> "FrozenArray":
        array = np.array(source, order="C")
        array.flags.writeable = False
        digest = hashlib.sha256(array.reshape(-1).data).hexdigest()[:24]
        frozen = cls(f"array of {array.dtype} {array.shape} {digest}")
        frozen.array = array
        return frozen

    @cached_property
    def packed(self) -> tuple[str, tuple[int, ...], bytes]:
        return self.array.dtype.str, self.array.shape, zlib.compress(self.array.reshape(-1), 1)

    @classmethod
    def unpack(cls, dtype: str, shape: tuple[int, ...], data: bytes) -> "FrozenArray":
        size = min(math.prod(shape) * np.dtype(dtype).itemsize, MAX_FILE_SIZE)
        try:
            raw = zlib.decompressobj().decompress(data, max(size, 1))
        except zlib.error as error:
            raise ValueError(error) from None
        frozen = cls.of(np.frombuffer(raw, dtype).reshape(shape))
        frozen.packed = dtype, shape, data
        return frozen
