"""The `engine` command."""

import sys
from typing import Annotated

import typer

from engine.cli import check, examples, explain, new, pack, run, schema, test
from engine.errors import GameError

app = typer.Typer(
    help="Starts, runs, checks, tests and packs 2D games written in XML.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for command in (
    *(new.new, examples.examples, run.run, check.check),
    *(explain.explain, test.test, schema.schema, pack.pack),
):
    app.command()(command)


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(version("foldlight-engine"))
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Shows the version.")
    ] = False,
) -> None:
    pass


def main() -> None:
    for stream in (sys.stdout, sys.stderr):  # a console may not be able to show a game's text
        stream.reconfigure(errors="replace")  # type: ignore[union-attr]
    try:
        app(prog_name="engine")
    except GameError as error:
        print(error, file=sys.stderr)
        sys.exit(1)
