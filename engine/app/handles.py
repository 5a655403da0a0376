"""Frees a game as soon as its user lets go of it.

A game's parts refer back to it, so only the garbage collector could free it, and that knows nothing
of how large textures and arrays are. So `load` gives a handle: a second object with the very same
attributes, to which no part refers.
"""

import gc
import sys
import time
from typing import TYPE_CHECKING

from engine import file_cache
from engine.render import context

if TYPE_CHECKING:
    from engine.app.game import Game

_REST = 20  # times as long as the last collection took, before there is another
_LARGE = 1000  # entities
_next_collection = 0.0


def handle_on(game: "Game") -> "Game":
    handle = object.__new__(type(game))
    object.__setattr__(handle, "__dict__", game.__dict__)
    return handle


def drop(handle: "Game") -> None:
    """Textures go at once. Entities may still be in use, so the rest takes a collection, which a
    program that drops many small games gets only now and then."""
    global _next_collection
    if sys.is_finalizing():
        return
    if handle._compositor:
        handle._compositor.close()
        handle._compositor = None
        context.free_unused()
    is_large = any(len(arena.world.records) > _LARGE for arena in handle.stack.arenas)
    handle.world.ecs.deactivate()
    object.__setattr__(handle, "__dict__", {})
    if (start := time.monotonic()) >= _next_collection or is_large:
        gc.collect()
        file_cache.free_unneeded()
        _next_collection = start + _REST * (time.monotonic() - start)
