import sys
from pathlib import Path
from typing import Annotated

from typer import Argument

from engine.app.loading import built_in_registry
from engine.cli.games import file_of
from engine.compiler.includes import read_game
from engine.errors import Report


def schema(
    game: Annotated[Path | None, Argument(help="A game whose plugins to include.")] = None,
) -> None:
    """Prints the XSD that gives editors completion and help."""
    from engine.compiler.xsd import xsd

    registry, report = built_in_registry(), Report()
    if game:
        read_game(file_of(game), registry, report)
        report.raise_any()
    sys.stdout.write(xsd(registry))
