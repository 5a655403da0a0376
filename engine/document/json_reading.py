"""Reads a JSON file into objects that know where they were written."""

import bisect
import itertools
import json
import re
from collections import Counter
from functools import cached_property
from pathlib import Path
from typing import Any

from engine import file_cache
from engine.errors import LINE_END, Invalid, Origin, Source

_TOKEN = re.compile(r'("(?:[^"\\]++|\\.)*+")(\s*:)?|[{}]', re.DOTALL)


class JsonObject(dict[str, Any]):
    """A dict with the `origin` of its opening brace. `origin.at(key)` is the place of a key."""

    __slots__ = ("origin",)
    origin: Origin


class JsonFile(Source):
    """An `Origin` in it holds an object's index, in the order of their closing braces.

    The standard parser finishes objects in that order, and gives no positions. So the text is
    scanned for them, and only when an error needs one.
    """

    def __init__(self, path: Path, text: str) -> None:
        super().__init__(path, lambda: text)
        self.text = text
        self.repeated_keys: list[Origin] = []  # after `parse`, which keeps the last of each

    def parse(self) -> Any:
        indices = itertools.count()

        def located(pairs: list[tuple[str, Any]]) -> JsonObject:
            found = JsonObject(pairs)
            found.origin = Origin(self, next(indices))
            if len(found) < len(pairs):
                [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
                self.repeated_keys.append(found.origin.at(key))
            return found

        as_text = Source(self.path, self._read)
        try:
            return json.loads(self.text, object_pairs_hook=located)
        except json.JSONDecodeError as error:
            line, column = self._position(error.pos)
            cause = error.msg[0].lower() + error.msg[1:].removesuffix(" at")
            place = Origin(as_text, line, column=column)
            raise Invalid(f"The JSON is broken: {cause} at column {column + 1}.").at(
                place
            ) from None
        except (RecursionError, ValueError):
            message = "The JSON is nested too deeply, or has a number with thousands of digits."
            raise Invalid(message).at(Origin(as_text, 1)) from None

    @cached_property
    def _offsets(self) -> list[dict[str | None, int]]:
        """For each object, the offsets of its keys, and under None that of its brace."""
        closed, unclosed = [], list[dict[str | None, int]]()
        for token in _TOKEN.finditer(self.text):
            if token[2]:
                unclosed[-1][token[1][1:-1]] = token.start()
            elif token[0] == "{":
                unclosed.append({None: token.start()})
            elif token[0] == "}":
                closed.append(unclosed.pop())
        return closed

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *(match.end() for match in LINE_END.finditer(self.text))]

    def _position(self, offset: int) -> tuple[int, int]:
        line = bisect.bisect_right(self._line_starts, offset)
        return line, offset - self._line_starts[line - 1]

    def locate(self, origin: Origin) -> tuple[int, int]:
        offsets = self._offsets[origin.index]
        return self._position(offsets.get(origin.attribute, offsets[None]))


def read_json(path: Path) -> Any:
    """Raises OSError, or GameError if the JSON is not well-formed."""
    return JsonFile(path, file_cache.decoded(file_cache.contents(path))).parse()
