"""The `engine` command. Each command's module imports what it needs, to keep start-up short."""

import sys
from importlib import import_module

import click

from engine.app import process
from engine.errors import GameError, unknown

COMMANDS = (
    "new",
    "examples",
    "edit",
    "run",
    "check",
    "explain",
    "test",
    "playtest",
    "translate",
    "bake",
    "schema",
    "pack",
)


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            ctx.fail(str(unknown("command", cmd_name, COMMANDS)))
        command: click.Command = getattr(import_module(f"engine.cli.{cmd_name}"), cmd_name)
        command.short_help = (command.help or "").partition("\n")[0]
        return command


@click.group(cls=_Commands, context_settings={"show_default": True, "max_content_width": 110})
@click.version_option(package_name="foldlight-engine", message="%(version)s")
def app() -> None:
    """Starts, runs, checks, tests and packs 2D games written in XML."""


def main() -> None:
    process.set_up()
    try:
        app.main(prog_name="engine")
    except GameError as error:
        print(error, file=sys.stderr)
        sys.exit(1)
