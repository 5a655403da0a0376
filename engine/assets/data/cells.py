"""Turns a column of a spreadsheet's cells into numbers, bools or text."""

import re
from collections.abc import Iterable
from typing import Any, Literal

from engine.errors import Invalid
from engine.schema.values import with_plain_minus

ColumnType = Literal["number", "bool", "text"]
DecimalMark = Literal["point", "comma"]

# Spreadsheets save these two words in the user's language.
_TRUE = "true", "wahr", "vrai", "verdadero", "verdadeiro", "vero", "waar", "prawda", "истина"
_FALSE = "false", "falsch", "faux", "falso", "onwaar", "fałsz", "ложь"
_BOOLS = dict.fromkeys(_TRUE, True) | dict.fromkeys(_FALSE, False)
_TYPED_BOOLS = _BOOLS | {"yes": True, "no": False, "1": True, "0": False, "x": True, "": False}
_ERROR = re.compile(r"#(N/A|NV|[^\W\d][\w/¿¡]*[!?])|Err:\d+")  # what a broken formula leaves
_GAPS = " \u00a0\u202f\u2009'\u2019"  # besides a point or a comma, these can group digits
_MONEY = "$€£¥₹₽"
_NUMERIC = re.compile(
    rf"[-+(]?[{_MONEY}]? ?-?[.,]?\d[\d.,{_GAPS}]*([eE][-+]?\d+)?[%{_MONEY}]?[-)]?"
)
_CODE = re.compile(r"0\d+|\d{16,}")  # as a number, it would lose digits


def _number_pattern(decimal: str, thousands: str) -> re.Pattern[str]:
    gap = f"[{thousands}{_GAPS}]"
    whole = rf"[1-9]\d{{0,2}}(?:{gap}\d{{2,3}})*{gap}\d{{3}}|\d*"  # India groups in twos
    exponent = r"[eE][-+]?\d+"
    return re.compile(rf"([-+]?)({whole})(?:[{decimal}](\d*))?({exponent})?[{_GAPS}]?(%?)")


_PATTERNS: dict[DecimalMark, re.Pattern[str]] = {
    "point": _number_pattern(".", ","),
    "comma": _number_pattern(",", "."),
}


def _read_number(cell: str, mark: DecimalMark) -> float | None:
    found = _PATTERNS[mark].fullmatch(with_plain_minus(cell))
    if not (found and (found[2] or found[3])):
        return None
    sign, whole, fraction, exponent, percent = found.groups("")
    digits = re.sub(r"\D", "", whole)
    if percent:  # move the point, since dividing by 100 would round a second time
        digits = digits.zfill(2)
        digits, fraction = digits[:-2], digits[-2:] + fraction
    return float(f"{sign}0{digits}.{fraction}{exponent}")


def possible_marks(cell: str) -> list[DecimalMark]:
    """The decimal marks with which a cell is a number."""
    return [mark for mark in _PATTERNS if _read_number(cell, mark) is not None]


def guess_type(cells: Iterable[str]) -> ColumnType:
    """What at least half of the filled cells are. A slip in the rest is then reported."""
    filled = [cell for cell in cells if cell]
    numeric = sum(bool(_NUMERIC.fullmatch(with_plain_minus(cell))) for cell in filled)
    if not filled or any(map(_CODE.fullmatch, filled)):
        return "text"
    if numeric * 2 >= len(filled):
        return "number"
    return "bool" if sum(cell.lower() in _BOOLS for cell in filled) * 2 >= len(filled) else "text"


class ColumnReader:
    def __init__(
        self,
        name: str,
        cells: list[str],
        given_type: ColumnType | None,
        given_mark: DecimalMark | None,
        point_is_usual: bool,
    ) -> None:
        """`point_is_usual` says that nothing in the file suggests decimal commas."""
        self.name, self.is_guess = name, not given_type
        self.type = given_type or guess_type(cells)
        self._point_is_usual, self._is_mark_given = point_is_usual, bool(given_mark)
        self._marks: list[DecimalMark] = [given_mark] if given_mark else list(_PATTERNS)
        if self.type == "number" and not given_mark:
            # The first cell that can be read in only one way decides for its column.
            certain = (m for m in map(possible_marks, dict.fromkeys(cells)) if len(m) == 1)
            self._marks = next(certain, self._marks)

    def read(self, cell: str) -> Any:
        if self.is_guess and _ERROR.fullmatch(cell):
            raise Invalid(f"'{cell}' is the error of a formula.{self._text_hint}")
        if self.type == "text":
            return cell
        if self.type == "number":
            return self._number(cell) if cell else 0.0
        if cell.lower() not in _TYPED_BOOLS:
            raise self._misfit("true or false", cell)
        return _TYPED_BOOLS[cell.lower()]

    def _number(self, cell: str) -> float:
        readings = [n for mark in self._marks if (n := _read_number(cell, mark)) is not None]
        if not readings:
            if possible_marks(cell):
                where = "the <var> says" if self._is_mark_given else "another row has"
                message = f"In '{self.name}', {where} a decimal {self._marks[0]}"
                raise Invalid(f"{message}, which '{cell}' does not fit.")
            raise self._misfit("plain numbers", cell)
        if len(set(readings)) > 1 and not (self._point_is_usual and "," not in cell):
            raise Invalid(
                f"In '{self.name}', '{cell}' could mean {min(readings, key=abs):.12g} or "
                f'{max(readings, key=abs):.12g}. Give the <var> decimal="comma" or decimal="point".'
            )
        if not abs(readings[0]) < 1e300:
            raise Invalid(f"In '{self.name}', this number is too large.")
        return readings[0]

    def _misfit(self, wanted: str, cell: str) -> Invalid:
        return Invalid(f"'{self.name}' holds {wanted}, and this is '{cell}'.{self._text_hint}")

    @property
    def _text_hint(self) -> str:
        return f' If it is text, give the <var> types="{self.name}=text".' * self.is_guess
