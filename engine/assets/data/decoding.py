"""Decodes a text file strictly, since a replaced character would be a silent mistake."""

import json
from pathlib import Path

from engine import file_cache
from engine.errors import LINE_END, Invalid, Origin, unreadable

_SPREADSHEETS = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"  # how .xlsx and .ods, and .xls, begin


def read_text(path: Path, encoding: str | None, advice: str) -> str:
    """UTF-8 or UTF-16, unless `encoding` names another. `advice` ends the message if it is not."""
    try:
        data = file_cache.contents(path)
    except OSError as error:
        raise unreadable(path.name, error) from None
    if data.startswith(_SPREADSHEETS):
        raise Invalid(f"'{path.name}' is in a spreadsheet's own format. Save it as CSV.")
    codec = encoding or json.detect_encoding(data)
    try:
        return data.decode(codec).removeprefix("\ufeff")
    except LookupError:
        raise Invalid(f"There is no encoding '{encoding}'. Try cp1252 or shift_jis.") from None
    except UnicodeError as error:
        before = data[: getattr(error, "start", 0)].decode("latin-1")
        origin = Origin.in_file(path, len(LINE_END.findall(before)) + 1)
        raise Invalid(f"This line is not in {encoding or 'UTF-8'}. {advice}").at(origin) from None
