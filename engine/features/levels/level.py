"""The `<level>` element."""

from collections.abc import Mapping
from typing import Annotated

from engine.declare.kinds import File, FileKind, Number
from engine.declare.marks import expansion
from engine.errors import Report
from engine.language.markup import Element


@expansion
class Level:
    """The terrain, pictures and entities of an SVG drawing, as its labels describe them."""

    file: Annotated[File, FileKind("SVG file")]
    """The drawing. It has the size at which a browser shows it."""
    x: float = 0
    """Where the left of its page goes."""
    y: float = 0
    """Where the top of its page goes."""
    scale: Annotated[float, Number(0.001, 1000)] = 1
    """How much larger to make it, with the templates that it places."""

    def expand(
        self, declared: Mapping[str, Mapping[str, Element]], report: Report
    ) -> list[Element]:
        # Imported here, so that a game with no level does not wait for shapely.
        from engine.features.levels.entities import Builder
        from engine.features.levels.labels import Vocabulary
        from engine.features.svg.document import read_svg
        from engine.features.svg.reader import Reader
        from engine.features.svg.space import placing

        vocabulary = Vocabulary(declared, report)
        reader = Reader(read_svg(self.file.path), vocabulary.label, report)
        page = reader.page(placing((self.x, self.y), scale=self.scale))
        return Builder(page, vocabulary, reader.unit, report).entities() if page else []
