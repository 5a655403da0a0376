"""What the `engine` command and a packed game both set up, since they own their process."""

import io
import signal
import sys


def set_up() -> None:
    for stream in (sys.stdout, sys.stderr):  # a console may not be able to show a game's text
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")
    # It then unwinds as after Ctrl+C, which keeps the player's scores and counts as no crash.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
