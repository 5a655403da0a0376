import os
from pathlib import Path

import click
from click import option

from engine.cli.games import GAME_HELP, PATH, one_game


@click.command(epilog=GAME_HELP)
@one_game
@option("--to", metavar="FOLDER", type=PATH, help="Where it goes. Else dist/ and its title.")
@option(
    "--include",
    metavar="PATH",
    multiple=True,
    help="A further file, folder or pattern, from the game's folder.",
)
@option(
    "--list", "list_only", is_flag=True, help="Shows which files would go in, and builds nothing."
)
def pack(game: Path, to: Path | None, include: tuple[str, ...], list_only: bool) -> None:
    """Makes a folder that plays the game on a machine with no Python."""
    from engine.devtools.dependencies import find_dependencies
    from engine.devtools.freezing import require_pyinstaller
    from engine.devtools.packing import pack_game, pack_name, size_of

    if not list_only:
        require_pyinstaller()
    dependencies = find_dependencies(game, include)
    for path in sorted(dependencies.files):
        print(os.path.relpath(path, dependencies.game.parent))
    if list_only:
        return
    folder = to or Path("dist", pack_name(dependencies))
    print(f"Packing into {folder}, which takes a minute or so…", flush=True)
    program = pack_game(dependencies, folder)
    print(f"Made {folder} ({size_of(folder) / 1e6:.0f} MB). Send the whole folder.")
    print(f"To play, run {program}")
