"""Frees a game as soon as the user's last reference to it is dropped.

A game is full of reference cycles, so only the garbage collector could free it, and that does not
know how large textures and arrays are. So the engine and plugins are given an alias: a second
object that shares the game's `__dict__`. The user's object is then in no cycle, and its `__del__`
runs at once.
"""

import gc
import math
import time
from typing import TypeVar

from engine import file_cache
from engine.render import context
from engine.render.compositor import Compositor
from engine.runtime.scene import GameState

T = TypeVar("T")

_COLLECTION_SPACING = 20  # the wait between collections, in multiples of the last one's duration
_LARGE_GAME = 1000  # entities
_next_collection = math.inf  # none for the first game, since most programs then end


def alias_of(game: T) -> T:
    alias = object.__new__(type(game))
    object.__setattr__(alias, "__dict__", game.__dict__)
    return alias


def dispose(game: object) -> None:
    """Frees textures at once. Entities may still be in use, so they are left to the collector,
    which is rate-limited for programs that drop many small games."""
    global _next_collection
    attributes = vars(game)
    if isinstance(compositor := attributes.pop("_compositor", None), Compositor):
        compositor.close()
        del compositor
        context.free_unused()
    is_large = _deactivate_worlds(attributes["state"]) > _LARGE_GAME
    object.__setattr__(game, "__dict__", {})
    del attributes
    if (start := time.monotonic()) >= _next_collection or is_large:
        gc.collect()
        file_cache.evict_unused()
        _next_collection = start + _COLLECTION_SPACING * (time.monotonic() - start)
    elif _next_collection == math.inf:
        _next_collection = start


def _deactivate_worlds(game: GameState) -> int:
    """Detaches each scene from esper, and returns the total number of entities."""
    for scene in game.instances:
        scene.world.ecs.deactivate()
    return sum(len(scene.world.records) for scene in game.instances)
