import sys
from pathlib import Path

import click

from engine.app.loading import built_in_registry
from engine.cli.games import PATH, file_of
from engine.compiler.includes import read_game
from engine.errors import Report


@click.command(epilog="With a GAME, it includes the elements of that game's plugins and routines.")
@click.argument("game", type=PATH, required=False)
def schema(game: Path | None) -> None:
    """Prints the XSD that gives editors completion and help."""
    from engine.compiler.xsd import xsd

    registry, report = built_in_registry(), Report()
    root = read_game(file_of(game), registry, report) if game else None
    report.raise_any()
    sys.stdout.write(xsd(registry, root))
