"""`<lay>`, which makes entities from text art, and `<stamp>`, which copies a piece to its grid."""

from collections.abc import Iterator, Mapping
from typing import Annotated, Any

from engine.compiler.elements import Targets
from engine.compiler.expansions import Loader
from engine.document import Element
from engine.errors import Invalid
from engine.features.gameplay.grids.board import (
    Board,
    CellSize,
    in_pixels,
    local_square,
    offset_in_piece,
)
from engine.runtime.factory import Factory
from engine.runtime.runs import Context
from engine.runtime.scene import SceneInstance
from engine.schema.decorators import action, expansion
from engine.schema.field_types import Reference, TextType, ValueContext
from engine.world.entities import Entity, Record, record

_EMPTY = "."
_TEMPLATE = Reference("template")


def parse_legend(legend: str) -> dict[str, list[str]]:
    templates_by_symbol: dict[str, list[str]] = {}
    for entry in legend.split():
        symbols, _, templates = entry.rpartition("=")
        if not (symbols and all(templates.split("+"))):
            raise Invalid(f"A legend is written like '#=wall *=goal+crate', and this is '{entry}'.")
        for symbol in symbols:
            if symbol in templates_by_symbol:
                raise Invalid(f"The legend has '{symbol}' twice.")
            templates_by_symbol[symbol] = templates.split("+")
    return templates_by_symbol


class _Legend(TextType):
    label = "legend"

    def accept(self, value: Any, place: ValueContext) -> Any:
        for name in self.templates_in(super().accept(value, place)):
            _TEMPLATE.accept(name, place)
        return value

    def templates_in(self, stored: str) -> list[str]:
        return [name for templates in parse_legend(stored).values() for name in templates]


class ArtType(TextType):
    label = "text art"

    def accept(self, value: Any, place: ValueContext) -> Any:
        rows = super().accept(value, place).split()
        for number, row in enumerate(rows, 1):
            if len(row) != len(rows[0]):
                raise Invalid(
                    f"Row {number} of the art, '{row}', is not as long as the first, '{rows[0]}'. "
                    f"A space ends a row, so write '{_EMPTY}' for an empty square."
                )
        return value


def _parse_art(art: str, legend: str) -> Iterator[tuple[complex, str, str]]:
    """Yields (square, symbol, template) for each entity to make."""
    templates_by_symbol: dict[str, list[str]] = {_EMPTY: [], **parse_legend(legend)}
    for row, line in enumerate(art.split()):
        for column, symbol in enumerate(line):
            if symbol not in templates_by_symbol:
                raise Invalid(f"The legend lacks '{symbol}', which is in row {row + 1} of the art.")
            for template in templates_by_symbol[symbol]:
                yield complex(column, row), symbol, template


class _Layout:
    art: Annotated[str, ArtType()]
    """Rows of characters, split by spaces or line breaks. A `.` is an empty square."""
    legend: Annotated[str, _Legend()]
    """The templates that the characters stand for, such as `#=wall ab=brick *=goal+crate`."""
    cell: CellSize = (32,)
    """The size of a square, in pixels. A grid has its own."""
    x: float = 0
    """The left edge of the art, unless it is on a grid."""
    y: float = 0
    """The top edge of the art."""

    def centre_of(self, square: complex) -> complex:
        return complex(self.x, self.y) + in_pixels(square + 0.5 + 0.5j, self.cell)


@expansion
class Lay(_Layout):
    """An entity for each character of some text art, in the middle of its square."""

    def expand(self, loader: Loader) -> Iterator[Element]:
        for square, symbol, name in _parse_art(self.art, self.legend):
            position = self.centre_of(square)
            variable = loader.element("var", name="symbol", value=symbol)
            yield loader.element("entity", variable, extends=name, x=position.real, y=position.imag)


# `<lay>` inside a rule. The underscore is not part of the tag.
@action
class Lay_(_Layout):
    """Spawns an entity for each character of some text art: in the scene, a grid or a piece."""

    parent: Targets | None = None
    """The entity to make them children of."""

    @staticmethod
    def check(fields: Mapping[str, Any], components: Mapping[str, Any]) -> None:
        if ... not in (fields["art"], fields["legend"]):
            list(_parse_art(fields["art"], fields["legend"]))

    def run(self, scene: SceneInstance, context: Context) -> None:
        board, rows = scene.resource(Board), self.art.split()
        squares = list(_parse_art(self.art, self.legend))
        parents: list[Any] = [None] if self.parent is None else self.parent
        for parent in parents:
            scene.game.count_work(len(squares))
            is_grid, is_piece = (
                parent is not None and store.has(record(parent).row)
                for store in (board.grids, board.cells)
            )
            if is_piece and rows and not is_grid:
                board.refresh().parts(parent)  # raises if the parent is itself part of a piece
                cell = board.cells.views[record(parent).row]
                cell.pivot, cell.is_piece = ((len(rows[0]) - 1) / 2, (len(rows) - 1) / 2), True
            for square, symbol, template in squares:
                if is_grid or is_piece:
                    _spawn_on_square(scene, template, parent, square, symbol)
                else:
                    position = self.centre_of(square)
                    _spawn(
                        scene, template, parent, symbol, {"x": position.real, "y": position.imag}
                    )


def _spawn(
    scene: SceneInstance, template: str, parent: Any, symbol: Any, values: dict[str, Any]
) -> None:
    if symbol is not None and "symbol" in scene.program.catalog.templates[template].variables:
        values["symbol"] = symbol
    scene.resource(Factory).spawn(template, values, None if parent is None else record(parent))


def _spawn_on_square(
    scene: SceneInstance, template: str, parent: Entity, square: complex, symbol: Any
) -> None:
    """The parent is a grid or a piece. A template with no `<cell>` is only positioned there."""
    grids, row = scene.resource(Board).grids, record(parent).row
    if grids.has(row):
        position = in_pixels(square + 0.5 + 0.5j, grids["cell"].cells[row])
    else:
        position = in_pixels(square, grids["cell"].cells[scene.world.parents.cells[row]])
    values: dict[str, Any] = {"x": position.real, "y": position.imag}
    if "cell" in scene.program.catalog.templates[template].components:
        values |= {"cell.column": square.real, "cell.row": square.imag}
    _spawn(scene, template, parent, symbol, values)


@action(needs="cell")
class Stamp:
    """Spawns an entity on the grid under each part of a piece, with that part's `symbol`."""

    extends: Annotated[str, _TEMPLATE]
    """The template."""
    target: Targets | None = None
    """The piece, which stays as it is. `self` when absent."""

    def run(self, scene: SceneInstance, context: Context) -> None:
        for piece in context.subjects(self.target):
            for square, part in _covered_squares(scene.resource(Board), record(piece)):
                symbol = part.get("symbol") if "symbol" in part.archetype.variables else None
                _spawn_on_square(scene, self.extends, piece.parent, square, symbol)


def _covered_squares(board: Board, piece: Record) -> list[tuple[complex, Record]]:
    """The squares that a piece or a single cell covers, each with the entity on it."""
    if piece.alive:
        indices = board.refresh().parts(piece.handle)
        parts = [board.world.records[row] for row in board.rows[indices]]
        return list(zip(board.squares[indices].tolist(), parts, strict=True))
    if not (piece.parent and piece.parent.alive):  # the grid has been destroyed too
        return []
    # A piece stamped by its `destroy` rule has already left the board's arrays.
    board.grid(piece.parent.handle)  # raises if the parent is no grid
    parts = [child for child in piece.children or () if board.cells.has(child.row)]
    if not (parts or board.cells.views[piece.row].is_piece):
        return [(local_square(piece), piece)]
    dying = board.world.destroyed
    # Leave out parts that were destroyed earlier in the tick.
    destroyed_together = set(dying[dying.index(piece) :])
    parts = [part for part in parts if part in destroyed_together]
    return [(local_square(piece) + offset_in_piece(part), part) for part in parts]
