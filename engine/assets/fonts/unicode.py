"""Unicode's rules for characters, line breaks and direction.

Their libraries are slow to import and to run. So each function first looks for text that is too
simple to need one, and gives the same answer as the library would.
"""

import re
from bisect import bisect_left
from collections.abc import Sequence
from functools import cache, lru_cache

SOFT_HYPHEN = "\N{SOFT HYPHEN}"
_CONTEXT = 3  # characters on each side that decide whether a line can break


class _Pattern:
    """Compiled when first used, since wide ranges take a millisecond each."""

    def __init__(self, source: str) -> None:
        self._compiled = cache(lambda: re.compile(source))

    def search(self, text: str) -> bool:
        return not text.isascii() and bool(self._compiled().search(text))

    def fullmatch(self, text: str) -> bool:
        return bool(self._compiled().fullmatch(text))


# Arabic to N'Ko, and the scripts of India: space between their letters would break the joins.
JOINED_SCRIPT = _Pattern("[\u0600-\u07ff\u08a0-\u0dff]")
_MAY_COMBINE = _Pattern("[^\0-\u02ff\u0370-\u0482\u2010-\u2027\u2190-\u27bf]")
_MAY_BE_RTL = _Pattern(
    "[\u0590-\u08ff\u200f\u202b\u202e\u2067\ufb1d-\ufdff\ufe70-\ufefc"
    "\U00010800-\U00010fff\U0001e800-\U0001efff]"
)
_LETTERS = "0-9A-Za-z\u00c0-\u024f\u0391-\u03c9\u0400-\u0481"
_UNBREAKABLE = _Pattern(f"[{_LETTERS}]+")
_SPACE_AND_WORD = _Pattern(f"[{_LETTERS},.:;!?] [{_LETTERS}]+[,.:;!?]*")


@lru_cache(maxsize=1024)
def grapheme_bounds(text: str) -> Sequence[int]:
    """Where each character, as a reader counts them, starts; and then the text's length."""
    if "\r" not in text and not _MAY_COMBINE.search(text):
        return range(len(text) + 1)
    from uniseg.graphemecluster import grapheme_cluster_boundaries

    return list(grapheme_cluster_boundaries(text))


def grapheme_beside(text: str, at: int, step: int) -> int:
    """The nearest bound of a grapheme before `at` if `step` is -1, or after it if 1."""
    bounds = grapheme_bounds(text)
    index = bisect_left(bounds, at) - 1 if step < 0 else bisect_left(bounds, at + 1)
    return bounds[min(max(index, 0), len(bounds) - 1)]


@lru_cache(maxsize=4096)
def _line_breaks(text: str) -> list[int]:
    from uniseg.linebreak import line_break_boundaries

    return list(line_break_boundaries(text))


def last_line_break(text: str, start: int, end: int) -> int | None:
    """The last place after `start`, and no later than `end`, at which a new line may begin."""
    word = text.rfind(" ", start, end) + 1
    if word > start + 1 and _SPACE_AND_WORD.fullmatch(text[word - 2 : end + 1]):
        return word
    if _UNBREAKABLE.fullmatch(text[start : end + 1]):
        return None
    reach = 2 * _CONTEXT
    while True:
        first = max(end - reach, start)
        earliest = first + (_CONTEXT if first > start else 1)
        breaks = (first + at for at in _line_breaks(text[first : end + _CONTEXT]))
        found = max((at for at in breaks if earliest <= at <= end), default=None)
        if found or first == start:
            return found
        reach *= 3


def is_rtl(text: str) -> bool:
    """Whether a paragraph reads from right to left, as its first letter decides."""
    if not _MAY_BE_RTL.search(text):
        return False
    from bidi import get_base_level

    return bool(get_base_level(_encodable(text)))


def embedding_levels(text: str) -> list[int] | None:
    """Each character's level in the bidirectional algorithm, where odd is right to left.

    None if all the text runs from left to right.
    """
    if not _MAY_BE_RTL.search(text):
        return None
    from bidi import get_display

    # python-bidi gives the levels only in its debugging output, with one for each byte of UTF-8.
    text = _encodable(text)
    listing = str(get_display(text, debug=True)).rpartition("levels: [")[2].partition("]")[0]
    by_byte = zip(re.findall(r"\d+", listing), text.encode(), strict=True)
    return [int(level) for level, byte in by_byte if byte & 0xC0 != 0x80]


def _encodable(text: str) -> str:
    return text.encode(errors="replace").decode()  # Python allows lone surrogates


def visual_order(levels: list[int]) -> list[int]:
    """The indices of a line's runs from left to right, given their levels in reading order."""
    order = list(range(len(levels)))
    for level in range(max(levels, default=0), 0, -1):
        for span in re.finditer(b"\1+", bytes(each >= level for each in levels)):
            order[span.start() : span.end()] = reversed(order[span.start() : span.end()])
    return order


@lru_cache(maxsize=4096)
def script_of(character: str) -> str | None:
    """None for what all scripts share, such as digits, punctuation and accents."""
    import uharfbuzz

    buffer = uharfbuzz.Buffer()
    buffer.add_codepoints([ord(character)])
    buffer.guess_segment_properties()
    return buffer.script or None
