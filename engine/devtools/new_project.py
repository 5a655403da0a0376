"""Creates a project folder: a new game, or a copy of a bundled one."""

import re
import secrets
from pathlib import Path
from string import Template
from xml.sax.saxutils import quoteattr

from engine.app.loading import built_in_registry
from engine.compiler.includes import read_game
from engine.compiler.xsd import xsd
from engine.devtools.dependencies import find_dependencies
from engine.devtools.files import fill_folder, legal_in_xml, slug
from engine.errors import Report
from engine.file_cache import full_path

_SCHEMA = "game.xsd"
_SCHEMA_LINK = (
    '\n      xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"'
    f'\n      xsi:noNamespaceSchemaLocation="{_SCHEMA}"'
)
_ROOT_TAG = re.compile(r"""^<game(?:\s+[\w:]+=(?:"[^"]*"|'[^']*'))*""", re.MULTILINE)
_OLD_SCHEMA_LINK = re.compile(r'\s+(?:xmlns:xsi|xsi:\w+)="[^"]*"')
_PROJECT_FILES = {
    Path(".gitignore"): b"__pycache__/\ndist/\ntest-failures/\n",
    Path(".vscode/extensions.json"): b'{"recommendations": ["redhat.vscode-xml"]}\n',
}


def start_game(folder: Path) -> Path:
    """Returns the new game's file."""
    title = legal_in_xml(full_path(folder).name)
    text = Template(Path(__file__).with_name("starter.xml").read_text("utf-8")).substitute(
        title=quoteattr(title.replace("{", "{{").replace("}", "}}")),
        id=quoteattr(f"{slug(title)[:15].strip('-') or 'game'}-{secrets.token_hex(3)}"),
    )
    fill_folder(folder, _with_editor_support(Path("game.xml"), text, xsd(built_in_registry())))
    return folder / "game.xml"


def copy_game(game: Path, folder: Path) -> Path:
    """Returns the copy's game file."""
    deps = find_dependencies(game)
    files = {path.relative_to(deps.root): path.read_bytes() for path in deps.files}
    main = deps.game.relative_to(deps.root)
    # With the game's own routines, which are tags too.
    schema = xsd(deps.program.registry, read_game(deps.game, built_in_registry(), Report()))
    fill_folder(folder, files | _with_editor_support(main, files[main].decode(), schema))
    return folder / main


def _with_editor_support(game: Path, text: str, schema: str) -> dict[Path, bytes]:
    text = _ROOT_TAG.sub(lambda tag: _OLD_SCHEMA_LINK.sub("", tag[0]) + _SCHEMA_LINK, text, count=1)
    return {game: text.encode(), game.with_name(_SCHEMA): schema.encode(), **_PROJECT_FILES}
