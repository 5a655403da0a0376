"""Keeps what has been painted, as arrays. The GPU has only a copy, so no frame need be drawn."""

import base64
import zlib
from itertools import product
from typing import Any

import esper
import numpy as np

from engine.features.graphics.render_textures.texture import RenderTexture
from engine.runtime.scene import SceneInstance
from engine.runtime.travel import Arrival
from engine.schema.decorators import saved, system
from engine.world.entities import Record

_BLOCK = 128  # pixels along a side; snapshots share the blocks that have not changed between them


class Painting:
    """The pixels of one render texture: premultiplied, in rows from the top."""

    def __init__(self, size: tuple[int, int]) -> None:
        self.size, self.pixels = size, np.zeros((size[1], size[0], 4), np.uint8)
        # By column and row: each block that has been painted on, as compressed text for saves.
        # None if it has changed since that was made.
        self.blocks: dict[tuple[int, int], str | None] = {}
        self.to_upload: set[tuple[int, int]] = set()

    def block(self, column: int, row: int) -> tuple[tuple[int, int], Any]:
        """Its top left corner, and its pixels."""
        x, y = column * _BLOCK, row * _BLOCK
        return (x, y), self.pixels[y : y + _BLOCK, x : x + _BLOCK]

    def to_change(self, left: int, top: int, right: int, bottom: int) -> Any:
        """The pixels in a box, for the caller to write to."""
        spans = (range(a // _BLOCK, -(-b // _BLOCK)) for a, b in ((left, right), (top, bottom)))
        for key in product(*spans):
            self.blocks[key] = None  # type: ignore[index]
            self.to_upload.add(key)  # type: ignore[arg-type]
        return self.pixels[top:bottom, left:right]

    def resized(self, size: tuple[int, int]) -> "Painting":
        """Both are centred on the entity, so what has been painted stays where it is."""
        resized, (width, height) = Painting(size), map(min, size, self.size)
        (x, y), (old_x, old_y) = (
            ((each[0] - width) // 2, (each[1] - height) // 2) for each in (size, self.size)
        )
        kept = self.pixels[old_y : old_y + height, old_x : old_x + width]
        resized.to_change(x, y, x + width, y + height)[:] = kept
        return resized

    def packed_blocks(self) -> list[list[Any]]:
        for key in [key for key, text in self.blocks.items() if text is None]:
            data = zlib.compress(self.block(*key)[1].tobytes(), 1)
            self.blocks[key] = base64.b64encode(data).decode()
        return [[*key, text] for key, text in sorted(self.blocks.items())]

    def unpack_block(self, column: int, row: int, text: str) -> None:
        pixels = self.block(column, row)[1]
        data = zlib.decompressobj().decompress(base64.b64decode(text), max(pixels.size, 1))
        pixels[:] = np.frombuffer(data, np.uint8).reshape(pixels.shape)
        self.blocks[column, row] = text


@saved
class PaintedTextures:
    """The pixels that `<paint>` has left on each render texture."""

    is_cosmetic = True  # no rule can read it, and its pixels may differ with Pillow's version

    def __init__(self, scene: SceneInstance) -> None:
        self._store = scene.world.store(RenderTexture)
        self._paintings: dict[Record, Painting] = {}
        scene.world.removal_listeners.append(self._forget)
        scene.world.detach_listeners.append(self._detach)

    def _forget(self, records: list[Record]) -> None:
        for record in self._paintings.keys() & records:
            del self._paintings[record]

    def _detach(self, record: Record, component: str) -> None:
        if component == self._store.spec.name:
            self._forget([record])

    def get(self, record: Record) -> Painting | None:
        return self.of(record) if record in self._paintings else None

    def of(self, record: Record) -> Painting:
        size = tuple(self._store["size"].cells[record.row])
        painting = self._paintings.get(record) or Painting(size)
        painting = self._paintings[record] = (
            painting if painting.size == size else painting.resized(size)
        )
        return painting

    def hand_over(self, old: Record, other: "PaintedTextures", new: Record) -> None:
        if painting := self._paintings.pop(old, None):
            other._paintings[new] = painting

    def wipe(self, record: Record) -> None:
        self._paintings.pop(record, None)

    @property
    def state(self) -> list[Any]:
        return [
            (record, painting.size, painting.packed_blocks())
            for record, painting in self._paintings.items()
            if record.alive
        ]

    def restore(self, state: list[Any]) -> None:
        for record, size, blocks in state:
            if record and record.alive and self._store.has(record.row):  # an edit may remove it
                painting = self._paintings[record] = Painting(size)
                for block in blocks:
                    painting.unpack_block(*block)


@system(stage="arrival", needs=RenderTexture)
class CarryPaint(esper.Processor):
    def process(self, scene: SceneInstance) -> None:
        arrival = scene.resource(Arrival)
        assert arrival.origin
        there, here = (each.resource(PaintedTextures) for each in (arrival.origin, scene))
        for old, new in zip(arrival.old_records, arrival.travellers, strict=True):
            there.hand_over(old, here, new)
