from pathlib import Path

import click
from click import option

from engine.cli import new
from engine.cli.games import PATH
from engine.devtools.examples import bundled, find, summary
from engine.errors import Invalid


@click.command()
@click.argument("name", required=False)
@option("--copy", metavar="FOLDER", type=PATH, help="Copies it there, for you to change.")
@click.pass_context
def examples(context: click.Context, name: str | None, copy: Path | None) -> None:
    """Lists, plays or copies the games and examples that come with the engine."""
    if name is None and copy:
        raise Invalid(f"Say which one to copy, as in: engine examples pong --copy {copy}")
    if name is None:
        _list()
    elif copy:
        from engine.devtools.new_project import copy_game

        new.print_next_steps(copy_game(find(name), copy))
    else:
        from engine.cli.run import run

        run.invoke(run.make_context("run", [str(find(name))], context))


def _list() -> None:
    games, folder = bundled(), None
    width = max(map(len, games), default=0)
    for name, path in games.items():
        if path.parent != folder:
            print("\n" * bool(folder) + path.parent.name.title())
            folder = path.parent
        print(f"  {name:{width}}  {summary(path)}")
    print("\nPlay one with `engine examples NAME`. Add `--copy FOLDER` to make it your own.")
