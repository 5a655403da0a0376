"""The process's single OpenGL context. With two, calls would silently go to the wrong context."""

import os
import sys
import threading
from typing import Any

from engine.errors import Invalid

_NO_GL = (
    "Drawing needs OpenGL 3.3, which this machine does not offer ({cause}).\n"
    "Update the graphics driver; on Debian or Ubuntu, install libgl1 libegl1 libgl1-mesa-dri.\n"
    "These work without it: engine check, engine test, and engine run --headless --ticks 600."
)
_FORKED = (
    "This process was forked from one that had drawn, and OpenGL does not survive a fork. "
    "Fork before the first draw, or use multiprocessing.get_context('spawn')."
)
# Without the libraries' names, glcontext would run ldconfig to find each.
_EGL = {"backend": "egl", "libgl": "libGL.so.1", "libegl": "libEGL.so.1"}
_current: Any = None
_process: int | None = None  # the id of the first process that used OpenGL
_thread: int | None = None  # the id of the thread on which the context is current


def no_opengl(cause: object) -> Invalid:
    return Invalid(_NO_GL.format(cause=" ".join(str(cause).split()) or type(cause).__name__))


def current() -> Any:
    """The window's context if a window is open; otherwise a headless context."""
    if _current is None or _process != os.getpid():
        _create(standalone=True, **(_EGL if sys.platform == "linux" else {}))
    return _current


def adopt_window() -> None:
    """Wraps the context of the window that has just opened."""
    _create()


def free_unused() -> None:
    """Deletes the textures and buffers that nothing refers to. Drawing a frame also does this."""
    if _current is not None and (_process, _thread) == (os.getpid(), threading.get_ident()):
        _current.gc()
        _current.finish()  # the driver frees nothing that its queued work still uses


def release() -> None:
    global _current
    if _current is not None and _process == os.getpid():
        _current.release()
        _current = None


def _create(**settings: Any) -> None:
    global _current, _process, _thread
    import moderngl

    if _process not in (None, os.getpid()):  # the driver would hang, waiting for its lost threads
        raise Invalid(_FORKED)
    try:
        _current = moderngl.create_context(require=330, **settings)
    except Exception as error:  # glcontext raises plain Exception
        raise no_opengl(error) from None
    _current.gc_mode = "context_gc"
    _process, _thread = os.getpid(), threading.get_ident()
