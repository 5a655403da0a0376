"""Finds the files and modules that a game needs, in order to pack or copy it."""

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
from engine.assets.extraction import is_extracted_image
from engine.assets.sheets import read_sheet
from engine.compiler.includes import read_game
from engine.compiler.libraries import library_of
from engine.compiler.program import Program
from engine.devtools import file_mentions
from engine.document import Element
from engine.errors import GameError, Invalid, Report
from engine.schema.packages import package_of

ENGINE = Path(__file__).resolve().parents[1]


@dataclass
class Dependencies:
    game: Path
    program: Program
    files: set[Path]
    imports: set[str]  # the plugins' import statements, other than relative ones
    modules: set[str]  # installed plugins and included packages

    @property
    def root(self) -> Path:
        """The innermost folder that holds all the files."""
        try:
            return Path(os.path.commonpath([path.parent for path in self.files]))
        except ValueError:
            raise Invalid("The game's files are on several drives. Move them to one.") from None

    def copy_into(self, folder: Path) -> Path:
        """Copies the files, checks that the copy loads on its own, and returns its game file.

        The root folder keeps its name, which identifies the saves of a game with no id or title.
        """
        base = self.root.parent
        for path in self.files:
            (copy := folder / path.relative_to(base)).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, copy)
        game = folder / self.game.relative_to(base)
        try:
            used = find_dependencies(game).files
        except GameError as error:
            message = str(error).replace(str(game.parent), str(self.game.parent))
            raise Invalid(f"{message}\nA copy of the game does not load. Try --include.") from None
        if outside := sorted(used & self.files):
            raise Invalid(
                f"The game names {outside[0]} by its full path, which other machines will not "
                "have. Write the path from the file that names it, as in art/hero.png."
            )
        return game


def find_dependencies(game: Path, included: Sequence[str] = ()) -> Dependencies:
    """`included` are extra files, folders and glob patterns, relative to the game's folder."""
    # Empty the cache: a cached file is not read again, so the files that it links to would be
    # missed.
    file_cache.invalidate(file_cache.cached_files())
    file_cache.tracked.clear()
    program, game = compile_game(game), file_cache.full_path(game)
    root = read_game(game, built_in_registry(), Report())
    authored = [element for element in root.children if not library_of(element.origin)]
    plugins = [element for element in authored if element.tag == "plugin"]
    modules = {each.get("module") for each in plugins if "module" in each.attributes}
    modules.update(each.get("package") for each in authored if "package" in each.attributes)
    code = parse_with_imports(_plugin_files(plugins, program))

    # Any string may be a file name, relative to any source file's folder, so try every folder.
    patterns = {
        p for each in authored if each.tag != "test" for p in file_mentions.in_element(each)
    }
    patterns.update(p for tree in code.values() for p in file_mentions.in_code(tree))
    folders = {element.origin.source.folder for element in authored} | {
        path.parent for path in code
    }
    files = {game, *code, *_files_read()}
    for pattern in file_mentions.file_patterns(patterns):
        files.update(path for at in folders for path in _matches(pattern, at) if path.is_file())
    for pattern in included:
        files.update(_included(pattern, game.parent))
    for path in files:
        if path.suffix.lower() in (".json", ".xml"):
            with suppress(GameError):  # reading a sprite sheet notes its image as a dependency
                read_sheet(path, None)
    imports = {statement for tree in code.values() for statement in _absolute_imports(tree)}
    # An included package is packed whole, as a module.
    own_files = {game} | {path for path in files | _files_read() if package_of(path) not in modules}
    return Dependencies(game, program, own_files, imports, modules)


def _files_read() -> set[Path]:
    found = (path for path, version in file_cache.tracked.items() if version and path.is_file())
    return {
        path
        for path in found
        if path.parent != ENGINE / "libraries" and not is_extracted_image(path)
    }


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
    """Each plugin's file, and the modules that were loaded from its folder."""
    for plugin in plugins:
        if name := plugin.attributes.get("file", "").strip().replace("\\", "/"):
            yield (path := file_cache.full_path(plugin.origin.source.folder / name))
            real = path.parent.resolve()
            for loaded in program.registry.plugin_paths:
                if loaded.is_relative_to(real) and loaded.suffix == ".py":
                    yield path.parent / loaded.relative_to(real)


def parse_with_imports(files: Iterable[Path]) -> dict[Path, ast.Module]:
    """Parses files, and the files near them that they import. An import may not have run yet."""
    queue, trees = list(dict.fromkeys(files)), {}
    folders = {path.parent for path in queue}
    for path in queue:
        try:
            trees[path] = ast.parse(path.read_bytes())
        except SyntaxError as error:
            raise Invalid(f"{path}:{error.lineno}: SyntaxError: {error.msg}") from None
        for node in ast.walk(trees[path]):
            if isinstance(node, ast.Import | ast.ImportFrom):
                level = getattr(node, "level", 0)
                starts = [path.parents[level - 1]] if level else folders.intersection(path.parents)
                imported = {file for start in starts for file in _files_imported_by(node, start)}
                queue += [file for file in imported if file.is_file() and file not in queue]
    return trees


def _files_imported_by(node: ast.Import | ast.ImportFrom, folder: Path) -> Iterator[Path]:
    """Every file under a folder that an import could mean, whether or not it exists."""
    for alias in node.names:
        at = folder
        for name in filter(None, f"{getattr(node, 'module', '') or ''}.{alias.name}".split(".")):
            at /= name
            yield from (at.with_suffix(".py"), at / "__init__.py")


def _absolute_imports(tree: ast.Module) -> Iterator[str]:
    for node in ast.walk(tree):
        match node:
            case ast.ImportFrom(module="__future__"):
                pass
            case ast.Import() | ast.ImportFrom(level=0):
                yield ast.unparse(node)
