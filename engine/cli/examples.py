from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from engine.cli import new, run
from engine.devtools.examples import bundled, find, summary
from engine.errors import Invalid


def examples(
    name: Annotated[str | None, Argument(help="One to play or copy.")] = None,
    copy: Annotated[
        Path | None, Option(metavar="FOLDER", help="Copies it there, for you to change.")
    ] = None,
) -> None:
    """Lists, plays or copies the games and examples that come with the engine."""
    if name is None and copy:
        raise Invalid(f"Say which one to copy, as in: engine examples pong --copy {copy}")
    if name is None:
        _list()
    elif copy:
        from engine.devtools.new_project import copy_game

        new.print_next_steps(copy_game(find(name), copy))
    else:
        run.run(find(name))


def _list() -> None:
    games, folder = bundled(), None
    width = max(map(len, games), default=0)
    for name, path in games.items():
        if path.parent != folder:
            print("\n" * bool(folder) + path.parent.name.title())
            folder = path.parent
        print(f"  {name:{width}}  {summary(path)}")
    print("\nPlay one with `engine examples NAME`. Add `--copy FOLDER` to make it your own.")
