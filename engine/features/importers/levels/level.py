"""The `<level>` element."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from engine.plugin import Element, File, FileType, Loader, Number, Report, expansion, file_reader

if TYPE_CHECKING:
    from engine.features.importers.levels.labels import Vocabulary


@expansion
class Level:
    """The terrain, pictures and entities of an SVG drawing, as its labels describe them."""

    file: Annotated[File, FileType("SVG file")]
    """The drawing. It has the size at which a browser shows it."""
    x: float = 0
    """Where the left of its page goes."""
    y: float = 0
    """Where the top of its page goes."""
    scale: Annotated[float, Number(0.001, 1000)] = 1
    """How much larger to make the drawing and the templates that it places."""

    def expand(self, loader: Loader) -> list[Element]:
        from engine.features.importers.levels.labels import Vocabulary

        elements, report = _read(self.file, self.x, self.y, self.scale, Vocabulary(loader))
        for problem in report.problems:
            loader.report.add(problem.origin, problem.message)
        return elements


@file_reader
def _read(
    path: Path, x: float, y: float, scale: float, vocabulary: "Vocabulary"
) -> tuple[list[Element], Report]:
    # Imported here, so that a game with no level does not wait for shapely.
    from engine.features.importers.levels.entities import EntityBuilder
    from engine.svg import SvgReader, pose_matrix, read_svg

    report = Report()
    reader = SvgReader(read_svg(path), partial(vocabulary.label, report), report)
    page = reader.page(pose_matrix((x, y), scale=scale))
    elements = EntityBuilder(page, vocabulary, reader.unit, report).entities() if page else []
    return elements, report
