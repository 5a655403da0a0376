from pathlib import Path

import click

from engine.app.loading import compile_game
from engine.cli.games import PATH, file_of
from engine.compiler.explanation import explanation


@click.command()
@click.argument("game", type=PATH)
@click.argument("name")
def explain(game: Path, name: str) -> None:
    """Shows a template, entity or scene after inheritance, each value with its origin."""
    print(explanation(compile_game(file_of(game)).catalog, name))
