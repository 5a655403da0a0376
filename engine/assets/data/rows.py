"""Splits a CSV file into rows of cells, with whichever separator it was saved."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from engine.errors import LINE_END, GameError, Invalid, Origin, Source
from engine.schema.values import MAX_LENGTH, too_large

_SEPARATORS = "\t;,|"
_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?[,;\t]*(?=[\r\n])', re.IGNORECASE)
_ROWS_SAMPLED = 50


class Row(NamedTuple):
    origin: Origin
    cells: list[str]  # trimmed, and with no empty ones at the end


class Spreadsheet(NamedTuple):
    separator: str
    header: Row
    rows: list[Row]


def _rows(text: str, separator: str, source: Source) -> Iterator[Row]:
    """Leaves out empty rows. A row's origin is its first line, since a cell can hold several."""
    lines = io.StringIO(text, newline="")
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    origin = Origin(source, 1)
    try:
        for written in reader:
            cells = [LINE_END.sub("\n", cell.strip()) for cell in written]
            while cells and not cells[-1]:
                cells.pop()
            if cells:
                yield Row(origin, cells)
            origin = Origin(source, reader.line_num + 1)
    except csv.Error as error:
        cause = 'A quote in this row is not closed at the end of its cell. Write "" for a quote.'
        if "limit" in str(error):
            cause = f"A cell holds at most {csv.field_size_limit():,} characters. Is a quote open?"
        raise Invalid(cause).at(origin) from None


def _find_separator(text: str, source: Source) -> str:
    """The one that splits the header, and most rows to no more cells than the header's."""

    def score(separator: str) -> tuple[int, ...]:
        widths = []
        with suppress(GameError):
            for row in islice(_rows(text, separator, source), _ROWS_SAMPLED):
                widths.append(len(row.cells))
        header, *rest = widths or [0]
        if header > 1:
            return 2, sum(1 < width <= header for width in rest), header
        # One column, or a title above the header, which reading will then report.
        splits_rest = separator != "|" and sum(width > 1 for width in rest) > len(rest) / 2
        return splits_rest, separator == ","

    return max(_SEPARATORS, key=score)


def read_rows(text: str, source: Source) -> Spreadsheet:
    if named := _SEPARATOR_LINE.match(text):
        separator, text = named[1], text[named.end() :]
        if separator not in _SEPARATORS:
            message = "Cells can be split by commas, semicolons, tabs or '|'."
            raise Invalid(message).at(Origin(source, 1))
    else:
        separator = _find_separator(text, source)
    rows: list[Row] = []
    for row in _rows(text, separator, source):
        rows.append(row)
        if (len(rows) - 1) * len(rows[0].cells) > MAX_LENGTH:
            raise too_large().at(row.origin)
    if not rows:
        raise Invalid("The file is empty. Its first row names the columns.").at(Origin(source, 1))
    sheet = Spreadsheet(separator, rows[0], rows[1:])
    _check_columns(sheet)
    return sheet


def _check_columns(sheet: Spreadsheet) -> None:
    names, seen = sheet.header.cells, set()
    for name in filter(None, names):
        if name in seen:
            raise Invalid(f"Two columns are called '{name}'.").at(sheet.header.origin)
        seen.add(name)
    for row in sheet.rows:
        for at, cell in enumerate(row.cells):
            if cell and not (at < len(names) and names[at]):
                raise Invalid(
                    f"'{cell}' is in column {at + 1}, which line {sheet.header.origin.line} does "
                    "not name. The names come first, with no title above them, and a cell that "
                    f"holds {sheet.separator!r} goes in quotes."
                ).at(row.origin)
