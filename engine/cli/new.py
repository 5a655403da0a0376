from pathlib import Path

import click

from engine.errors import Invalid


@click.command(epilog="NAME is the game's title, and also its folder.")
@click.argument("name")
def new(name: str) -> None:
    """Makes a folder with a small game to start from."""
    from engine.devtools.new_project import start_game

    if not name.strip():
        raise Invalid("A game needs a name, as in: engine new my-game")
    print_next_steps(start_game(Path(name)))


def print_next_steps(game: Path) -> None:
    from engine.devtools.files import for_shell

    print(f"Made {game}. Open its folder in your editor, and then:\n")
    if game.parent != Path():
        print(f"  cd {for_shell(game.parent)}")
    print(f"  engine run {game.name}     # plays it")
    print(f"  engine edit {game.name}    # opens it in the editor")
    print(f"  engine test {game.name}    # runs its tests")
    print(f"  engine pack {game.name}    # makes a folder that a friend can run")
