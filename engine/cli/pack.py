import os
from pathlib import Path
from typing import Annotated

from typer import Option

from engine.cli.games import DEFAULT_GAME, OneGame


def pack(
    game: OneGame = DEFAULT_GAME,
    to: Annotated[
        Path | None, Option(metavar="FOLDER", help="Where it goes. Else dist/ and its title.")
    ] = None,
    include: Annotated[
        list[str] | None,
        Option(metavar="PATH", help="A further file, folder or pattern, from the game's folder."),
    ] = None,
    list_only: Annotated[
        bool, Option("--list", help="Shows which files would go in, and builds nothing.")
    ] = False,
) -> None:
    """Makes a folder that plays the game on a machine with no Python."""
    from engine.devtools.dependencies import find_dependencies
    from engine.devtools.freezing import require_pyinstaller
    from engine.devtools.packing import pack_game, pack_name, size_of

    if not list_only:
        require_pyinstaller()
    dependencies = find_dependencies(game, include or [])
    for path in sorted(dependencies.files):
        print(os.path.relpath(path, dependencies.game.parent))
    if list_only:
        return
    folder = to or Path("dist", pack_name(dependencies))
    print(f"Packing into {folder}, which takes a minute or so…", flush=True)
    program = pack_game(dependencies, folder)
    print(f"Made {folder} ({size_of(folder) / 1e6:.0f} MB). Send the whole folder.")
    print(f"To play, run {program}")
