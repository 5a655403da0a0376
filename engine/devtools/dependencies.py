"""The files and modules that a game needs, wherever it goes."""

import ast
import glob
import os
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from engine import file_cache
from engine.app.loading import built_in_registry, compile_game
from engine.assets.sheets import read_sheet
from engine.assets.svg.pictures import is_unpacked
from engine.compiler.includes import read_game
from engine.compiler.libraries import library_of
from engine.compiler.program import Program
from engine.devtools import file_mentions
from engine.document import Element
from engine.errors import GameError, Invalid, Report

ENGINE = Path(__file__).resolve().parents[1]


@dataclass
class Dependencies:
    game: Path
    program: Program
    files: set[Path]
    imports: set[str]  # the statements by which plugin files reach installed modules
    modules: set[str]  # installed plugins

    @property
    def root(self) -> Path:
        """The innermost folder that holds them all."""
        try:
            return Path(os.path.commonpath([path.parent for path in self.files]))
        except ValueError:
            raise Invalid("The game's files are on several drives. Move them to one.") from None

    def copy_into(self, folder: Path) -> Path:
        """Gives the copy's game file, once that is known to load with nothing from outside.

        The root keeps its name, by which a game with no id or title knows its saves.
        """
        above = self.root.parent
        for path in self.files:
            (copy := folder / path.relative_to(above)).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, copy)
        game = folder / self.game.relative_to(above)
        try:
            used = belongings_of(game).files
        except GameError as error:
            said = str(error).replace(str(game.parent), str(self.game.parent))
            raise Invalid(f"{said}\nA copy of the game does not load. Try --include.") from None
        if outside := sorted(used & self.files):
            raise Invalid(
                f"The game names {outside[0]} by its full path, which other machines will not "
                "have. Write the path from the file that names it, as in art/hero.png."
            )
        return game


def belongings_of(game: Path, included: Sequence[str] = ()) -> Dependencies:
    """`included` are further files, folders and patterns, from the game's folder."""
    file_cache.forget(file_cache.held_files())  # or what they link to would not be noted again
    file_cache.noted.clear()
    program, game = compile_game(game), file_cache.full_path(game)
    root = read_game(game, built_in_registry(), Report())
    own = [element for element in root.children if not library_of(element.origin)]
    plugins = [element for element in own if element.tag == "plugin"]
    modules = {each.attributes["module"].strip() for each in plugins if "module" in each.attributes}
    code = dict(_code_of(_plugin_files(plugins, program)))

    # Text written in one file may be used as a name in another.
    patterns = {p for each in own if each.tag != "test" for p in file_mentions.in_element(each)}
    patterns.update(p for tree in code.values() for p in file_mentions.in_code(tree))
    folders = {element.origin.source.folder for element in own} | {path.parent for path in code}
    files = {game, *code, *_noted()}
    for pattern in file_mentions.file_patterns(patterns):
        files.update(path for at in folders for path in _matches(pattern, at) if path.is_file())
    for pattern in included:
        files.update(_included(pattern, game.parent))
    for path in files:
        if path.suffix.lower() in (".json", ".xml"):
            with suppress(GameError):  # if it is a sheet with a computed name, this notes its image
                read_sheet(path, None)
    imports = {statement for tree in code.values() for statement in _outside_imports(tree)}
    return Dependencies(game, program, files | _noted(), imports, modules)


def _noted() -> set[Path]:
    found = (path for path, version in file_cache.noted.items() if version and path.is_file())
    return {path for path in found if path.parent != ENGINE / "libraries" and not is_unpacked(path)}


def _matches(pattern: str, folder: Path) -> list[Path]:
    """Unlike pathlib's, this glob takes any pattern, and passes over hidden files."""
    names = glob.glob(pattern, root_dir=folder, recursive=True)  # noqa: PTH207
    return [file_cache.full_path(folder / name) for name in names]


def _included(pattern: str, folder: Path) -> list[Path]:
    paths = _matches(glob.escape(pattern), folder) or _matches(pattern, folder)
    paths += [path for inner in filter(Path.is_dir, paths) for path in _matches("**", inner)]
    if not (files := list(filter(Path.is_file, paths))):
        raise Invalid(f"There is no file to include at '{pattern}', from {folder}.")
    return files


def _plugin_files(plugins: list[Element], program: Program) -> Iterator[Path]:
    """With the modules beside them that have run, which Python knows by their resolved paths."""
    for plugin in plugins:
        if name := plugin.attributes.get("file", "").strip().replace("\\", "/"):
            yield (path := file_cache.full_path(plugin.origin.source.folder / name))
            real = path.parent.resolve()
            for ran in program.registry.plugin_paths:
                if ran.is_relative_to(real) and ran.suffix == ".py":
                    yield path.parent / ran.relative_to(real)


def _code_of(files: Iterable[Path]) -> Iterator[tuple[Path, ast.Module]]:
    """Follows relative imports, since one inside a function has not run yet."""
    waiting = list(dict.fromkeys(files))
    for path in waiting:
        try:
            tree = ast.parse(path.read_bytes())
        except SyntaxError as error:
            raise Invalid(f"{path}:{error.lineno}: SyntaxError: {error.msg}") from None
        yield path, tree
        for node in ast.walk(tree):
            if isinstance(node, ast.ImportFrom) and node.level:
                reached = _modules_at(node, path.parents[node.level - 1])
                waiting += [file for file in reached if file.is_file() and file not in waiting]


def _modules_at(node: ast.ImportFrom, folder: Path) -> set[Path]:
    places = []
    for part in node.module.split(".") if node.module else ():
        places.append(folder := folder / part)
    places += [folder / alias.name for alias in node.names]
    return {file for at in places for file in (at.with_suffix(".py"), at / "__init__.py")}


def _outside_imports(tree: ast.Module) -> Iterator[str]:
    for node in ast.walk(tree):
        match node:
            case ast.ImportFrom(module="__future__"):
                pass
            case ast.Import() | ast.ImportFrom(level=0):
                yield ast.unparse(node)
