"""The `<level>` element."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from engine import file_cache
from engine.document import Element
from engine.errors import Problem, Report
from engine.schema.decorators import expansion
from engine.schema.field_types import File, FileType, Number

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

    def expand(
        self, declared: Mapping[str, Mapping[str, Element]], report: Report
    ) -> list[Element]:
        from engine.features.importers.levels.labels import Vocabulary

        file_cache.retain(report, self.file.path)
        elements, problems = _read(self.file.path, self.x, self.y, self.scale, Vocabulary(declared))
        if problems:  # do not cache: a missing image may turn up, and is not being watched
            file_cache.invalidate([self.file.path])
        for problem in problems:
            report.add(problem.origin, problem.message)
        return elements


@file_cache.asset
def _read(
    path: Path, x: float, y: float, scale: float, vocabulary: "Vocabulary"
) -> tuple[list[Element], list[Problem]]:
    # Imported here, so that a game with no level does not wait for shapely.
    from engine.assets.svg.coords import pose_matrix
    from engine.assets.svg.document import read_svg
    from engine.assets.svg.reader import SvgReader
    from engine.features.importers.levels.entities import EntityBuilder

    report = Report()
    reader = SvgReader(read_svg(path), partial(vocabulary.label, report), report)
    page = reader.page(pose_matrix((x, y), scale=scale))
    elements = EntityBuilder(page, vocabulary, reader.unit, report).entities() if page else []
    return elements, report.problems
