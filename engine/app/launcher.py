"""Starts a packed game, and tells its player of anything that goes wrong."""

import os
import secrets
import shutil
import subprocess
import sys
import tempfile
import traceback
from contextlib import suppress
from pathlib import Path

from engine.app import process, window
from engine.app.game import load
from engine.app.loading import compile_game
from engine.app.recording import start
from engine.app.session import Session
from engine.errors import GameError

_CONTENTS = Path(__file__).parents[2]  # the pack's data folder
_MAX_MESSAGE_LENGTH = 700  # characters that fit in the window
_DIALOGS = (
    ("zenity", "--error", "--no-markup", "--text"),
    ("kdialog", "--error"),
    ("xmessage", "-center"),
)


def main(game: str) -> None:
    """`game` is the path of the game's file, relative to the pack's data folder."""
    process.set_up()
    path = _CONTENTS / game
    try:
        driver = start(compile_game(path), secrets.randbits(32))
        with Session(driver.game, driver=driver) as session:
            window.play(session)
    except Exception as error:
        message = _player_message(error).replace(f"{path.parent}{os.sep}", "")
        _show_error(message, traceback.format_exc())
        sys.exit(1)


def _player_message(error: Exception) -> str:
    if not isinstance(error, GameError):
        return f"{type(error).__name__}: {error}"
    # A player has no `engine` command, so advice to use it is left out.
    return "\n".join(line for line in str(error).splitlines() if ": engine " not in line)


def _show_error(message: str, details: str) -> None:
    """Tries a window, then a system dialog: there may be no console, and OpenGL may be broken."""
    footer = ""
    with (
        suppress(OSError),
        tempfile.NamedTemporaryFile(prefix="game-error-", suffix=".txt", delete=False) as file,
    ):
        file.write(f"{message}\n\n{details}".encode(errors="replace"))
        footer = f"The details, for the game's author, are in {file.name}"
    text = f"The game has stopped.\n\n{message}\n\n{footer}"
    print(text, file=sys.stderr)
    try:
        shown = {"message": message[:_MAX_MESSAGE_LENGTH], "footer": footer}
        load(Path(__file__).with_name("stopped.xml"), variables=shown).play()
    except Exception:
        _system_dialog(text)


def _system_dialog(text: str) -> None:
    if sys.platform == "win32":
        import ctypes

        ctypes.windll.user32.MessageBoxW(None, text, "The game has stopped", 0x10)
    elif dialog := next((command for command in _DIALOGS if shutil.which(command[0])), None):
        subprocess.run([*dialog, text], stderr=subprocess.DEVNULL)
