"""The art of a `<lay>`: in a scene, or in a rule of the scene or of one of its entities."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from engine.document import XmlFile
from engine.document.spans import tag_name
from engine.editor.edits import Edit, address_of, parent_origin
from engine.editor.keys import EntityKey, definition_of
from engine.editor.painting.art import Art, Stroke
from engine.editor.painting.text import Square, TextArt
from engine.editor.pictures import CORNERS, Picture, Pictures, scaled
from engine.editor.sources.numbers import number_text
from engine.editor.state import Editor
from engine.errors import GameError, Invalid, Origin
from engine.features.gameplay.grids.text_art import Lay
from engine.runtime.factory import Factory
from engine.world.entities import Record


def _tag(origin: Origin) -> str:
    assert isinstance(origin.source, XmlFile)
    return tag_name(origin.source.text, origin.source.spans[origin.index].start)


def lays_in(editor: Editor) -> Iterator["LayArt"]:
    """They are found in the text, since art that is empty or in a rule has made no entity."""
    edit, scenes = Edit(), editor.game.program.catalog.scenes
    for name in editor.scene.scenes:
        scene = scenes[name].node.origin
        if not isinstance(file := scene.source, XmlFile) or not re.search(r"<lay\s", file.text):
            continue
        for index in range(scene.index + 1, len(file.spans)):
            if file.spans[index].start >= file.spans[scene.index].end:
                break
            if _tag(origin := Origin(file, index)) == "lay":
                try:
                    yield LayArt(editor, origin, edit)
                except GameError:  # it is a library's, or the file has just changed
                    continue


class LayArt(Art):
    def __init__(self, editor: Editor, origin: Origin, edit: Edit) -> None:
        attributes = edit.find(origin)[1].attributes
        self.origin = self.legend_origin = origin
        self.label, self.record = f"<lay> {origin.brief}", None
        self._templates = editor.game.program.catalog.templates
        self._made: dict[Square, list[Record]] | None = None
        self._shown: dict[Square, str] = {}  # the squares that a preview has changed
        for name in attributes.keys() - {"parent"}:
            if "{" in attributes[name]:
                self.why_locked = f"This <lay>'s '{name}' is worked out by an expression."
                return
        self.text = TextArt(tuple(attributes.get("art", "").split()))
        self.legend_text = attributes.get("legend", "")
        self.corner = complex(*(float(attributes.get(name, 0)) for name in "xy"))
        cell = [*map(float, attributes.get("cell", "").replace(",", " ").split())] or Lay.cell
        self.cell = complex(cell[0], cell[-1])
        self._find_parent(editor, edit, attributes.get("parent", "").strip())

    def _find_parent(self, editor: Editor, edit: Edit, parent: str) -> None:
        around = parent_origin(self.origin)
        self.is_in_scene = _tag(around) in ("scene", "entity", "repeat")
        is_start = edit.find(around)[1].get("event") == "start"
        self.is_shown = self.is_in_scene or is_start
        while _tag(around) not in ("scene", "entity"):
            around = parent_origin(around)
        if self.is_in_scene or parent == "self":
            self.record = editor.index.records.get(EntityKey(address_of(around), 0))
        elif parent:
            self.record = editor.game.world.find(parent)
        components = self.record.archetype.components if self.record else ()
        is_piece = "cell" in components and "grid" not in components and not self.is_in_scene
        if is_piece or (parent and not self.record):
            self.why_locked = "Where this <lay> puts its entities is known only in play."
        elif self.record and "grid" in components and not self.is_in_scene:
            cell = self.record.handle.grid.cell
            self.corner, self.cell, self.can_grow = 0j, complex(cell[0], cell[-1]), False

    def makes(self, record: Record) -> bool:
        definition = definition_of(record)
        return bool(definition and address_of(definition.node.origin) == address_of(self.origin))

    def identity(self, meaning: str) -> str:
        for name in set(meaning.split("+")) - self._templates.keys():
            raise Invalid(f"There is no template called '{name}'.")
        return meaning

    def pictures(self, pictures: Pictures, meaning: str) -> list[Picture]:
        return [pictures.of_template(n) for n in meaning.split("+") if n in self._templates]

    def local_square(self, point: complex) -> Square:
        offset = point - self.corner
        return math.floor(offset.real / self.cell.real), math.floor(offset.imag / self.cell.imag)

    def local_outline(self, square: Square) -> Any:
        return self.corner + scaled(complex(*square) + CORNERS, self.cell)

    def preview(self, editor: Editor, stroke: Stroke) -> None:
        game, legend = editor.game, self.legend | {stroke.ink.symbol: stroke.ink.meaning}
        if self._made is None:
            editor.select([])  # its entities may be about to go
            self._made = defaultdict(list)
            for record in editor.index.keys:
                if record.parent is self.record and self.makes(record):
                    self._made[self.local_square(complex(record.handle.x, record.handle.y))] += [
                        record
                    ]
        shown = dict.fromkeys(stroke.squares, stroke.ink.symbol)
        with game.acting():
            for square in sorted(shown.keys() ^ self._shown.keys()):
                game.world.discard(self._made.pop(square, []))
                symbol, at = shown.get(square, self.text[square]), self.local_outline(square).mean()
                for name in filter(None, legend.get(symbol, "").split("+")):
                    values = {"x": float(at.real), "y": float(at.imag)}
                    has_symbol = "symbol" in self._templates[name].variables
                    given = values | ({"symbol": symbol} if has_symbol else {})
                    self._made[square].append(
                        game.resource(Factory).spawn(name, given, self.record)
                    )
            game.world.remove_destroyed()
        self._shown = shown

    def hold_still(self, edit: Edit, stroke: Stroke) -> None:
        corner = self.local_outline((-stroke.growth.left, -stroke.growth.top))[0]
        for name, grown, value in zip("xy", stroke.growth, (corner.real, corner.imag), strict=True):
            if grown:
                edit.set(self.origin, name, number_text(value) if value else None)
