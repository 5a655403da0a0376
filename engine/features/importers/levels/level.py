"""The `<level>` element."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from engine.plugin import (
    Element,
    File,
    FileType,
    Invalid,
    Loader,
    Number,
    Report,
    expansion,
    file_reader,
)

if TYPE_CHECKING:
    from engine.features.importers.levels.labels import Vocabulary

_TILED, _LDTK = (".tmx", ".tmj", ".json", ".xml"), (".ldtk",)
_LISTS = ("solid", "oneway", "decor", "ladder")
_PARTS = {
    **dict.fromkeys([".tsx", ".tsj"], "a tile set. Name a map that uses it"),
    ".ldtkl": "one level. Name its .ldtk project, and choose the level with 'name'",
    ".world": "a Tiled world. Write a <level> for each of its maps, with its x and y",
}


@expansion
class Level:
    """The terrain, tiles, pictures and entities of an SVG drawing, or of a Tiled or LDtk map."""

    file: Annotated[File, FileType("drawing or map")]
    """An `.svg`, `.tmx`, `.tmj` or `.ldtk` file. A drawing has the size that a browser gives it."""
    x: float = 0
    """Where its left goes."""
    y: float = 0
    """Where its top goes."""
    scale: Annotated[float, Number(0.001, 1000)] = 1
    """How much larger to make it and the templates that it places."""
    name: str | None = None
    """Which level of an LDtk project. The first when absent."""
    world: str | None = None
    """Which world of an LDtk project has that level."""
    solid: str = ""
    """The names of a map's layers, classes and grid values that are solid. Commas part them."""
    oneway: str = ""
    """Those that are solid only from above."""
    decor: str = ""
    """Those that are not solid."""
    ladder: str = ""
    """Those that can be climbed."""
    smooth: bool = False
    """True blends the pixels of a map's tiles and pictures when they are enlarged."""

    def expand(self, loader: Loader) -> list[Element]:
        suffix = self.file.path.suffix.lower()
        if suffix not in _LDTK and (self.name or self.world):
            raise Invalid("'name' and 'world' choose a level of an LDtk project, and this is none.")
        if suffix in _PARTS:
            raise Invalid(f"'{self.file}' is {_PARTS[suffix]}.")
        if suffix in (*_LDTK, *_TILED):
            return self._map(loader, is_ldtk=suffix in _LDTK)
        for name in (name for name in (*_LISTS, "smooth") if getattr(self, name)):
            raise Invalid(f"'{name}' is for Tiled and LDtk maps. In a drawing, use labels.")
        return self._drawing(loader)

    def _map(self, loader: Loader, is_ldtk: bool) -> list[Element]:
        from engine.features.importers.levels.maps.builder import MapBuilder

        if is_ldtk:
            from engine.features.importers.levels.maps.ldtk import read_ldtk

            tile_map = read_ldtk(self.file, self.name, self.world)
        else:
            from engine.features.importers.levels.maps.tiled import read_tiled
            from engine.features.importers.levels.maps.tiled_classes import projects_of

            projects = projects_of(self.file.path, loader.origin.source.folder)
            tile_map = read_tiled(self.file, projects)
        lists = {name: getattr(self, name) for name in _LISTS}
        corner = complex(self.x, self.y)
        return MapBuilder(tile_map, loader, corner, self.scale, self.smooth, lists).elements()

    def _drawing(self, loader: Loader) -> list[Element]:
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
