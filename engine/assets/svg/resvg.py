"""Has resvg draw SVG text, in a helper process.

A filter or a pattern can take any amount of time or memory, and a cycle of them can overflow the
stack. Only a process can be stopped for that. It also lets the game go on while resvg draws.
"""

import atexit
import io
import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from PIL import Image

from engine.assets.svg import resvg_server
from engine.errors import Invalid

MAX_SECONDS = 15  # for one picture
_GENERIC_FAMILIES = ("font", "serif", "sans_serif", "cursive", "fantasy", "monospace")


class _Client:
    def __init__(self) -> None:
        self.thread = ThreadPoolExecutor(1, "resvg")  # the only one to use the pipes
        self._process: Any = None
        atexit.register(self._stop)

    def draw(self, arguments: dict[str, Any]) -> Image.Image:
        if self._process is None:
            # A packed game has no Python to start, so its own program acts as the server.
            script = ["--resvg"] if getattr(sys, "frozen", False) else ["-P", resvg_server.__file__]
            pipe, command = subprocess.PIPE, [sys.executable, *script]
            self._process = subprocess.Popen(
                command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, start_new_session=True
            )
        timer = threading.Timer(MAX_SECONDS, self._process.kill)
        timer.start()
        try:
            pickle.dump(arguments, self._process.stdin)
            self._process.stdin.flush()
            png = pickle.load(self._process.stdout)
        except (OSError, EOFError, pickle.UnpicklingError):
            self._stop()
            raise Invalid(
                f"This cannot be drawn: it takes over {MAX_SECONDS} seconds or too much memory, "
                "or it refers to itself. Simplify its filters, patterns, masks or markers."
            ) from None
        finally:
            timer.cancel()
        return Image.open(io.BytesIO(png)).convert("RGBA").convert("RGBa")

    def _stop(self) -> None:
        if process := self._process:
            self._process = None
            with suppress(OSError), process:
                process.kill()


@cache
def _client(process_id: int, in_background: bool) -> _Client:
    """A forked process needs its own. What is waited for must not queue behind the background."""
    if not find_spec("resvg_py"):
        raise Invalid("Drawing this needs resvg: pip install resvg-py")
    return _Client()


def draw(
    svg: str,
    images: Path,
    fonts: Sequence[Path],
    finish: Callable[[Image.Image], Any],
    in_background: bool,
) -> Future[Any]:
    """Starts to draw. The result is what `finish` makes of the premultiplied image, or Invalid.

    The system's fonts are never used, so that text is the same on every machine.
    """
    arguments: dict[str, Any] = {f"{name}_family": "Roboto" for name in _GENERIC_FAMILIES}
    arguments |= {"svg_string": svg, "dpi": 96, "resources_dir": str(images), "languages": ["en"]}
    arguments |= {"skip_system_fonts": True, "font_files": list(map(str, fonts))}
    client = _client(os.getpid(), in_background)
    return client.thread.submit(lambda: finish(client.draw(arguments)))
