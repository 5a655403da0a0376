"""What the `engine` command and a packed game both set up, since they own their process."""

import gc
import io
import signal
import sys


def set_up() -> None:
    for stream in (sys.stdout, sys.stderr):  # a console may not be able to show a game's text
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")
    gc.freeze()  # modules live as long as the process, so collections need not look at them
    # Unwind on Ctrl+C and SIGTERM, which stores the player's scores and is not a crash.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda number, _: sys.exit(128 + number))
