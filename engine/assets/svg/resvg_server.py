"""The helper process in which resvg runs. It is started as a script, and imports no engine code."""

import pickle
import sys
from contextlib import suppress

MAX_MEMORY = 3_000_000_000  # bytes


def main() -> None:
    """Answers each set of arguments with a PNG, until the game closes the pipe."""
    import resvg_py

    if sys.platform != "win32":
        import resource

        for limit, value in ((resource.RLIMIT_CORE, 0), (resource.RLIMIT_AS, MAX_MEMORY)):
            with suppress(ValueError, OSError):  # it is lower already, or the system has none
                resource.setrlimit(limit, (value, value))
    with suppress(EOFError):
        while True:
            png = resvg_py.svg_to_bytes(**pickle.load(sys.stdin.buffer))
            pickle.dump(png, sys.stdout.buffer)
            sys.stdout.buffer.flush()


if __name__ == "__main__":
    main()
