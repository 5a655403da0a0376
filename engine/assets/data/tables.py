"""Reads a CSV or JSON file as the value of a variable."""

import math
import re
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, get_args

from engine.assets.data.cells import ColumnReader, ColumnType, DecimalMark, possible_marks
from engine.assets.data.decoding import read_text
from engine.assets.data.rows import read_rows
from engine.document.json_reading import JsonFile, JsonObject
from engine.errors import Invalid, Origin, Report, Source, suggest, unknown
from engine.file_cache import file_reader
from engine.schema import messages
from engine.schema.messages import Message
from engine.schema.values import MAX_LENGTH, MAX_LIST_DEPTH, size_of, to_literal, too_large

_NO_CHARACTER = re.compile("[\0\ud800-\udfff]")
_TOTAL = re.compile(r"(grand )?(totals?|sum|summe|gesamt|somme|totale|итого):?", re.IGNORECASE)


@dataclass(eq=False)
class DataFile:
    """Games share it, so nothing may change its value."""

    value: Any = None
    keys: set[str] = field(default_factory=set)  # of every table in it, at any depth
    messages: list[tuple[Message, Origin]] = field(default_factory=list)

    def text(self, text: str, origin: Origin, is_translated: bool) -> str:
        if _NO_CHARACTER.search(text):
            raise Invalid(f"{text!a} holds a code that is no character.").at(origin)
        if len(text) > MAX_LENGTH:
            raise Invalid(f"A text holds at most {MAX_LENGTH:,} characters.").at(origin)
        if is_translated and isinstance(text := messages.literal(text), Message):
            self.messages.append((text, origin))
        return text


@file_reader
def read_data(
    path: Path,
    key: str | None = None,
    types: str = "",
    decimal: DecimalMark | None = None,
    translate: str = "",
    encoding: str | None = None,
) -> DataFile:
    """The options are the attributes of `<var>`. A mistake in one of them has no origin yet."""
    advice = 'Save the file as UTF-8, or give the <var> its encoding, such as encoding="cp1252".'
    text, data = read_text(path, encoding, advice), DataFile()
    source = Source(path, lambda: text)
    if path.suffix.lower() != ".json":
        data.value, origins = _read_csv(data, text, source, key, types, decimal, translate)
    elif types or decimal:
        raise Invalid("'types' and 'decimal' are for CSV. JSON has types of its own.")
    else:
        data.value, origins = _read_json(data, JsonFile(path, text), Origin(source, 1), translate)
    if key is not None:
        data.value = _by_key(data, key, origins)
    if size_of(data.value) > MAX_LENGTH:
        raise too_large().at(Origin(source, 1))
    return data


def _names(written: str, known: Collection[str]) -> set[str]:
    """Names are split by commas, and also by spaces unless a column's name has them."""
    pieces = (piece.strip() for piece in written.split(","))
    return {name for piece in pieces for name in ([piece] if piece in known else piece.split())}


def _require(names: Collection[str], known: Collection[str]) -> None:
    if missing := sorted(set(names).difference(known)):
        raise unknown("column", missing[0], known)


def _column_types(written: str) -> dict[str, Any]:
    *pairs, rest = re.split(r"=\s*(\w+)[\s,]*", written)
    if rest.strip():
        raise Invalid(f"Cannot read '{rest}'. Write types as in: code=text price=number.")
    types = dict(zip(map(str.strip, pairs[::2]), pairs[1::2], strict=True))
    for name in sorted(set(types.values()).difference(get_args(ColumnType))):
        raise unknown("type of column", name, get_args(ColumnType))
    return types


def _read_csv(
    data: DataFile,
    text: str,
    source: Source,
    key: str | None,
    written_types: str,
    decimal: DecimalMark | None,
    translate: str,
) -> tuple[list[dict[str, Any]], list[Origin]]:
    separator, header, rows = read_rows(text, source)
    columns = {
        data.text(name, header.origin, False): ["".join(row.cells[at : at + 1]) for row in rows]
        for at, name in enumerate(header.cells)
        if name
    }
    translated = _names(translate, columns) - {""}
    types: dict[str, Any] = _column_types(written_types) | dict.fromkeys(translated, "text")
    _require(types, columns)
    if key is not None and not all(columns.get(key, ())):
        types[key] = "text"  # or an empty key would pass for 0, and not be reported
    with_commas = (cell for cells in columns.values() for cell in cells if "," in cell)
    point_is_usual = separator == "," and all(possible_marks(c) != ["comma"] for c in with_commas)
    report, tables = Report(), [dict[str, Any]() for _ in rows]
    for name, cells in columns.items():
        reader = ColumnReader(name, cells, types.get(name), decimal, point_is_usual)
        known: dict[str, Any] = {}  # columns repeat their values
        for row, table, cell in zip(rows, tables, cells, strict=True):
            if cell not in known or name in translated:
                try:
                    known[cell] = reader.read(data.text(cell, row.origin, name in translated))
                except Invalid as error:
                    report.add(row.origin, str(error))
            table[name] = known.get(cell)
    report.raise_any()
    if tables and _is_totals(tables[-1], tables[:-1]):
        raise Invalid("This row adds up those above it. Leave it out.").at(rows[-1].origin)
    data.keys.update(columns)
    return tables, [row.origin for row in rows]


def _is_totals(row: dict[str, Any], above: list[dict[str, Any]]) -> bool:
    """It says so, and has the sum of a column."""
    is_named = any(isinstance(cell, str) and _TOTAL.fullmatch(cell) for cell in row.values())
    return is_named and any(
        type(cell) is float and cell and math.isclose(cell, sum(each[name] for each in above))
        for name, cell in row.items()
    )


def _read_json(
    data: DataFile, file: JsonFile, start: Origin, translate: str
) -> tuple[Any, list[Origin]]:
    parsed = file.parse()
    for origin in file.repeated_keys:
        raise Invalid(f"This object has the key '{origin.attribute}' twice.").at(origin)
    # Which keys there are is not known yet, so a name is taken both whole and as words.
    translated = {*map(str.strip, translate.split(",")), *_names(translate, ())} - {""}

    def convert(value: Any, origin: Origin, depth: int, is_translated: bool) -> Any:
        if depth > MAX_LIST_DEPTH:
            raise too_large().at(origin)
        match value:
            case JsonObject():
                data.keys.update(value)
                return {
                    data.text(name, value.origin, False): convert(
                        item, value.origin.at(name), depth + 1, is_translated or name in translated
                    )
                    for name, item in value.items()
                }
            case list():
                return [convert(item, origin, depth + 1, is_translated) for item in value]
            case str():
                return data.text(value, origin, is_translated)
            case bool() | None:
                return value
        if not abs(value) < 1e300:
            raise Invalid("A number here is too large, or is NaN.").at(origin)
        return float(value)

    value = convert(parsed, start, 0, "*" in translated)
    _require(_names(translate, data.keys) - {"*", ""}, data.keys)
    rows = parsed if isinstance(parsed, list) else []
    return value, [getattr(row, "origin", start) for row in rows]


def _by_key(data: DataFile, key: str, origins: list[Origin]) -> dict[Any, Any]:
    """The rows as a table. Each keeps its key column too."""
    if not (isinstance(data.value, list) and all(isinstance(row, dict) for row in data.value)):
        raise Invalid("'key' needs a file that holds a list of objects.")
    if key not in data.keys and data.keys:
        raise Invalid(f"There is no column '{key}' to be the key.{suggest(key, data.keys)}")
    report, table, first = Report(), {}, dict[Any, Origin]()
    for row, origin in zip(data.value, origins, strict=True):
        name = row.get(key)
        if name == "" or not isinstance(name, str | float):
            report.add(origin, f"This row needs text or a number for its key, '{key}'.")
        elif name in first:
            report.add(origin, f"The key {to_literal(name)} is on line {first[name].line} too.")
        else:
            name = str(name) if isinstance(name, str) else name  # a key is never translated
            table[name], first[name] = row, origin
    report.raise_any()
    data.keys.update(name for name in table if isinstance(name, str))
    return table
