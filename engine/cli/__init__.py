"""The `engine` command."""

import sys
from typing import Annotated, Any

import typer
from typer.core import TyperCommand, TyperGroup

from engine.app import process
from engine.cli import check, examples, explain, new, pack, playtest, run, schema, test
from engine.errors import GameError


class _PlainHelp:
    """Typer's help would show `<bool>` beside a flag, and braces round a required argument."""

    def get_params(self, ctx: Any) -> list[Any]:
        params: list[Any] = super().get_params(ctx)  # type: ignore[misc]
        for param in params:
            if getattr(param, "is_flag", False):
                param.metavar = ""
        return params

    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        pieces = super().collect_usage_pieces(ctx)  # type: ignore[misc]
        return [piece.strip("{}").upper() for piece in pieces]


class _Command(_PlainHelp, TyperCommand):
    pass


class _Group(_PlainHelp, TyperGroup):
    pass


app = typer.Typer(
    cls=_Group,
    help="Starts, runs, checks, tests and packs 2D games written in XML.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for command in (
    *(new.new, examples.examples, run.run, check.check),
    *(explain.explain, test.test, playtest.playtest, schema.schema, pack.pack),
):
    app.command(cls=_Command)(command)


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
    process.set_up()
    try:
        app(prog_name="engine")
    except GameError as error:
        print(error, file=sys.stderr)
        sys.exit(1)
