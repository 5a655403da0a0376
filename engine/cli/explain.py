from typing import Annotated

from typer import Argument

from engine.app.loading import compile_game
from engine.cli.games import OneGame
from engine.compiler.explanation import explanation


def explain(
    game: OneGame,
    name: Annotated[str, Argument(help="A template's, entity's or scene's name.")],
) -> None:
    """Shows a template, entity or scene after inheritance, each value with its origin."""
    print(explanation(compile_game(game).catalog, name))
