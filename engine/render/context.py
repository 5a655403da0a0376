"""The process's one OpenGL context. With two, calls would silently reach the wrong one."""

import sys
from typing import Any

from engine.errors import Invalid

_NO_GL = (
    "Drawing needs OpenGL 3.3, which this machine does not offer ({cause}).\n"
    "Update the graphics driver; on Debian or Ubuntu, install libgl1 libegl1 libgl1-mesa-dri.\n"
    "These work without it: engine check, engine test, and engine run --headless --ticks 600."
)
_current: Any = None


def no_opengl(cause: object) -> Invalid:
    return Invalid(_NO_GL.format(cause=" ".join(str(cause).split()) or type(cause).__name__))


def current() -> Any:
    """The window's context if one is open, and else one that needs no display."""
    if _current is None:
        backend = {"backend": "egl"} if sys.platform == "linux" else {}
        _create(standalone=True, **backend)
    return _current


def adopt_window() -> None:
    """Wraps the context of the window that has just opened."""
    _create()


def release() -> None:
    global _current
    if _current is not None:
        _current.release()
        _current = None


def _create(**settings: Any) -> None:
    global _current
    import moderngl

    try:
        _current = moderngl.create_context(require=330, **settings)
    except Exception as error:  # glcontext raises plain Exception
        raise no_opengl(error) from None
    _current.gc_mode = "context_gc"
