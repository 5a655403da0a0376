"""Lists of fonts, in which each character comes from the first font that has it."""

import unicodedata
from collections.abc import Iterator, Mapping
from functools import cache, lru_cache
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Any

from engine.assets.fonts.bitmap import BitmapFace
from engine.assets.fonts.faces import Face
from engine.assets.fonts.outline import OutlineFace, UnkernedFace
from engine.assets.fonts.pixel import BUILT_IN_SIZE, pixel_face
from engine.assets.fonts.unicode import grapheme_bounds
from engine.errors import Invalid
from engine.file_cache import file_reader
from engine.schema.field_types import FieldType, File, FileType, ValueContext
from engine.schema.markup import ICON
from engine.schema.values import ValueType

BUILT_IN = "built-in"  # stands for the built-in font in a list
WEIGHTS = {"thin": 100, "light": 300, "regular": 400, "medium": 500, "bold": 700, "black": 900}
MAX_PPEM = 768  # pixels per em; larger text is stretched
BUILT_IN_FOLDER = Path(__file__).with_name("built_in")


@file_reader
def face_at(path: Path) -> Face:
    if path.suffix.lower() != ".fnt":
        return OutlineFace(path)
    from engine.assets.fonts.bmfont import read_bmfont

    return read_bmfont(path)


@cache
def default_face(weight: str, italic: bool) -> OutlineFace:
    style = f"{weight.title()}Italic".removeprefix("Regular") if italic else weight.title()
    return UnkernedFace(BUILT_IN_FOLDER / f"Roboto-{style}.ttf")


@cache
def _symbols() -> Face:
    return OutlineFace(BUILT_IN_FOLDER / "Symbols.ttf")


@lru_cache(maxsize=64)
def _variant(face: Face, thickens: bool, slants: bool, grid: int | None) -> Face:
    face = face.styled(thickens, slants) if thickens or slants else face
    return face.on_grid(grid) if grid else face


class FontsType(FieldType):
    """Font files, separated by commas. It is stored as a tuple, and one alone is read as a file."""

    type, label, also_takes = ValueType.ANY, "font files", ()
    may_hold_entities = False
    _file = FileType("font file", face_at)

    def accept(self, value: Any, context: ValueContext) -> tuple[str, ...]:
        if type(value) is str and "," in value and not (context.folder / value).exists():
            value = [name.strip() for name in value.split(",") if name.strip()]
        names = value if isinstance(value, list | tuple) else [value]
        return tuple(n if n == BUILT_IN else self._file.accept(n, context) for n in names)

    def to_python(self, stored: tuple[str, ...]) -> Any:
        return stored[0] if len(stored) == 1 else stored

    def to_expression(self, stored: tuple[str, ...]) -> Any:
        return stored[0] if len(stored) == 1 else list(stored)


Fonts = Annotated[File | Any, FontsType()]


class Icons(dict[str, Face]):
    """A face for each `<icon>`. Compared by identity, so that it can be part of a cache's key."""

    __hash__ = object.__hash__  # type: ignore[assignment]
    __eq__ = object.__eq__


class FontStack:
    """A text's fonts, where None is the built-in one. `grid` is pixel art's pixels per em."""

    def __init__(
        self,
        fonts: tuple[Face | None, ...],
        weight: str,
        italic: bool,
        icons: Mapping[str, Face] | None,
        grid: int | None,
    ) -> None:
        self._fonts, self._weight, self._italic = fonts, weight, italic
        self._icons, self.grid = icons or {}, grid
        self.face_for = lru_cache(maxsize=4096)(self._face_for)
        self.first = next(self._faces(False, False))

    def _faces(self, bold: bool, italic: bool) -> Iterator[Face]:
        """`bold` and `italic` come from markup. Only they thicken or slant an author's font."""
        weight = ("bold" if WEIGHTS[self._weight] < 700 else "black") if bold else self._weight
        slanted = italic or self._italic
        for font in self._fonts:
            if font is None:
                if self.grid:
                    drawn = pixel_face(WEIGHTS[weight] >= 700, slanted)
                    yield _variant(drawn, False, False, self.grid)
                yield _variant(default_face(weight, slanted), False, False, self.grid)
                yield _variant(_symbols(), False, False, self.grid)
                continue
            family = [f for f in self._fonts if f and font.family and f.family == font.family]
            family.sort(key=lambda f: (f.is_italic != slanted, abs(f.weight - WEIGHTS[weight])))
            for face in (*family[:1], font):
                thickens, slants = bold and face.weight < 600, italic and not face.is_italic
                yield _variant(face, thickens, slants, self.grid)

    def _find(self, grapheme: str, bold: bool = False, italic: bool = False) -> Face | None:
        visible = "".join(c for c in grapheme if not _is_invisible(c)) or " "
        composed = unicodedata.normalize("NFC", visible)
        faces = self._faces(bold, italic)
        return next((f for f in faces if f.covers(composed) or f.covers(visible)), None)

    def _face_for(self, grapheme: str, bold: bool, italic: bool, icon: str) -> Face:
        """If no font has it, one that draws an empty box."""
        if icon:
            if icon not in self._icons:
                raise Invalid(f"There is no icon '{icon}'.")
            return _variant(self._icons[icon], False, False, self.grid)
        found = self._find(grapheme, bold, italic) or self._find(grapheme[0], bold, italic)
        return found or _variant(default_face("regular", False), False, False, self.grid)

    def missing(self, text: str) -> list[str]:
        """The characters of a text that no font has, each once."""
        graphemes = dict.fromkeys(text[a:b] for a, b in pairwise(grapheme_bounds(str(text))))
        return [g for g in graphemes if not (g.isspace() or g == ICON or self._find(g))]

    def snapped(self, ems: float) -> float:
        """On the grid, the nearest length that is a whole number of the first font's pixels."""
        if not self.grid:
            return ems
        pixels = self.first.em if isinstance(self.first, BitmapFace) else self.grid
        return round(ems * pixels) / pixels


def _is_invisible(character: str) -> bool:
    """Such as a tab, a soft hyphen, a joiner or a variation selector. No font needs to have one."""
    return unicodedata.category(character) in ("Cc", "Cf") or "\ufe00" <= character <= "\ufe0f"


_cached_stack = lru_cache(maxsize=128)(FontStack)


def listed(font: Any) -> tuple[str, ...]:
    """The files of a `font` field, which may be absent, one file or several."""
    return (font,) if isinstance(font, str) else tuple(font or ())


def _faces_of(files: Any) -> Iterator[Face | None]:
    for file in listed(files):
        yield face_at(file.path) if isinstance(file, File) else None


def font_stack(
    own: Any = None,
    of_game: Any = None,
    weight: str = "regular",
    italic: bool = False,
    icons: Icons | None = None,
    grid_size: float | None = None,
) -> FontStack:
    """From the `font` of a `<text>` and of the `<game>`. The built-in font follows them.

    `grid_size` is the text's size if it is on the grid of pixel art. The stack's `grid` is then the
    nearest size at which the first font has whole pixels.
    """
    fonts = tuple(dict.fromkeys([*_faces_of(own), *_faces_of(of_game), None]))
    grid = None
    if grid_size:
        first = fonts[0]
        step = int(first.em) if isinstance(first, BitmapFace) else 1 if first else BUILT_IN_SIZE
        grid = max(int(grid_size / step + 0.5), 1) * step
    return _cached_stack(fonts, weight, italic, icons, grid)
