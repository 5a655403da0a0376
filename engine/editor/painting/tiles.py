"""The art of a `<tiles>` layer."""

import re
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from engine.compiler.inheritance import Definition, is_computed
from engine.editor import commands
from engine.editor.edits import Edit
from engine.editor.painting.art import Art, Stroke
from engine.editor.painting.text import EMPTY, Square, TextArt
from engine.editor.pictures import Picture, Pictures
from engine.editor.sources import source_of
from engine.editor.state import Editor
from engine.errors import Invalid
from engine.features.tiles.layers import TileLayers
from engine.features.tiles.numbering import FLIPS
from engine.features.tiles.tiles import NUMBER_BITS, Tiles
from engine.world.entities import Record, pose_of

_TOOLS = {".ldtk": "LDtk", ".ldtkl": "LDtk"} | dict.fromkeys([".tmx", ".tmj", ".world"], "Tiled")


def flipped(meaning: str, axis: str) -> str:
    """A tile as a legend has it, mirrored in `x` or `y`, or for `turn` turned clockwise."""
    name, *words = meaning.split("+")
    x, y, diagonal = (each in words for each in FLIPS)
    flips = {"x": (not x, y, diagonal), "y": (x, not y, diagonal), "turn": (not y, x, not diagonal)}
    return "+".join([name, *(word for word, on in zip(FLIPS, flips[axis], strict=True) if on)])


class TileArt(Art):
    can_flip = True
    record: Record

    def __init__(self, editor: Editor, record: Record, definition: Definition) -> None:
        self.record, self.values = record, definition.components["tiles"].values
        layer = editor.game.resource(TileLayers).layer_of(record)
        self.squares, self.numbering = layer.squares, layer.grid.numbering
        self.label = record.archetype.name or f"<tiles> {definition.node.origin.brief}"
        self.why_locked = self._why_locked(definition)
        if self.why_locked:
            return
        # From the file, since play may have set the component's.
        written = self.values.get("art") or self.values["size"]
        legend = self.values.get("legend")
        self.origin, self.legend_origin = written.origin, (legend or written).origin
        self.legend_text = legend.text if legend else ""
        rows, columns = self.squares.shape
        blank = [EMPTY * columns] * (rows if columns else 0)
        self.text = TextArt(tuple(written.text.split() if "art" in self.values else blank))
        self._home = complex(record.handle.x, record.handle.y)
        self._shown_shift = 0.0
        self._pictures: dict[str, list[Picture]] = {}

    def _why_locked(self, definition: Definition) -> str:
        path = definition.node.origin.source.path
        if tool := _TOOLS.get(path.suffix.lower()):
            return f"This layer comes from {path.name}, and is left to {tool}."
        if why := source_of(definition).why_locked:
            return why
        if "data" in self.values:
            return "This layer is written as numbers, in 'data'. Only 'art' can be painted."
        for name in ("art", "legend", "size"):
            if is_computed(self.values.get(name)):
                return f"This layer's '{name}' is worked out by an expression."
        return ""

    def makes(self, record: Record) -> bool:
        return record is self.record

    def identity(self, meaning: str) -> int:
        return self.numbering.number(meaning)

    @cached_property
    def _block_owners(self) -> dict[int, int]:
        """For each picture in a block of automatic edges, the number of the tile that shows it."""
        return {
            first + shown: first + own
            for first, tileset in self.numbering.sets
            for own, tile in tileset.by_id.items()
            if tile.edges
            for shown in tileset.edge_ids(own)
            if shown not in tileset.by_id
        }

    def meaning_of(self, number: int) -> str:
        """How to write a tile. Any picture of a block of edges stands for the whole block."""
        number = self._block_owners.get(number, number)
        found = self.numbering.find(number)
        assert found
        name, prefix = found.tile.name, f"{found.tileset.name}:"
        for text in (name, prefix + name) if re.fullmatch(r"[\w-]+", name) else ():
            if self.identity(text) == number:
                return text
        return prefix * (found.tileset is not self.numbering.sets[0][1]) + str(found.id)

    def pictures(self, pictures: Pictures, meaning: str) -> list[Picture]:
        if meaning not in self._pictures:
            self._pictures[meaning] = self._find_pictures(pictures, meaning)
        return self._pictures[meaning]

    def _find_pictures(self, pictures: Pictures, meaning: str) -> list[Picture]:
        try:
            number = self.identity(meaning)
            if not (found := self.numbering.find(number)):
                return []
            return [pictures.of_tile(*found.tileset.picture(found.id), number & ~NUMBER_BITS)]
        except Invalid:  # a tile with no picture
            return []

    def headroom(self, meaning: str) -> int:
        """Automatic edges join the border, so ground in the top row would show no surface."""
        found = self.numbering.find(self.identity(meaning))
        return int(bool(found and found.tile.edges))

    def local_square(self, point: complex) -> Square:
        column, row = self.squares.square_at(point.real - self._shown_shift, point.imag)
        return column - self.squares.first[0], row - self.squares.first[1]

    def local_outline(self, square: Square) -> Any:
        corner = complex(*self.squares.corners(*np.add(square, self.squares.first)))
        return corner + self._shown_shift + self._outline

    @cached_property
    def _outline(self) -> Any:
        return np.array(self.squares.outline.exterior.coords)[:-1] @ (1, 1j)

    def _first_square(self, stroke: Stroke) -> tuple[int, int]:
        return self.squares.first[0] - stroke.growth.left, self.squares.first[1] - stroke.growth.top

    def _shift(self, stroke: Stroke) -> float:
        """How far right the squares go. An isometric layer's do, when it gains rows."""
        grown = replace(self.squares, shape=stroke.text.size[::-1])
        shift = float(grown.corners(0, 0)[0] - self.squares.corners(0, 0)[0])
        if shift and self.record.children:
            raise Invalid(
                "More rows would move this layer under its children. Take them out first."
            )
        return shift

    def _position(self, stroke: Stroke) -> complex:
        """Where the entity goes, so that its squares stay still."""
        offset = pose_of(self.record).apply(-self._shift(stroke), 0)
        return self._home + complex(*pose_of(self.record.parent).apply_inverse(*offset))

    def preview(self, editor: Editor, stroke: Stroke) -> None:
        position, entity = self._position(stroke), self.record.handle
        tiles = entity[Tiles]
        tiles.legend = f"{self.legend_text} {stroke.entry}"
        tiles.art, tiles.first_square = " ".join(stroke.text.rows), self._first_square(stroke)
        entity.x, entity.y, self._shown_shift = position.real, position.imag, self._shift(stroke)

    def hold_still(self, edit: Edit, stroke: Stroke) -> None:
        if any(stroke.growth):
            if is_computed(written := self.values.get("first_square")):
                raise Invalid("The layer cannot grow that way: its 'first_square' is worked out.")
            text = "{} {}".format(*self._first_square(stroke))
            edit.set(written.origin if written else self.origin, "first_square", text)
        if (position := self._position(stroke)) != self._home:
            moves = {
                commands.X: (self._home.real, position.real),
                commands.Y: (self._home.imag, position.imag),
            }
            commands.source_for(self.record).adjust(edit, moves)
