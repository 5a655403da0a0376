"""Frees a game as soon as its user lets go of it.

A game's parts refer back to it, so only the garbage collector could free it, and that knows nothing
of how large textures and arrays are. So its parts and plugins are given a twin: a second object
with the very same attributes. Only the user then refers to the user's own object.
"""

import gc
import time
from typing import TypeVar

from engine import file_cache
from engine.render import context
from engine.render.compositor import Compositor
from engine.runtime.scene import GameState

T = TypeVar("T")

_COLLECTION_SPACING = 20  # times as long as the last collection took, before there is another
_LARGE_GAME = 1000  # entities
_next_collection = 0.0


def alias_of(game: T) -> T:
    alias = object.__new__(type(game))
    object.__setattr__(alias, "__dict__", game.__dict__)
    return alias


def dispose(game: object) -> None:
    """Textures go at once. Entities may still be in use, so the rest takes a collection, which a
    program that drops many small games gets only now and then."""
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
        file_cache.free_unneeded()
        _next_collection = start + _COLLECTION_SPACING * (time.monotonic() - start)


def _deactivate_worlds(game: GameState) -> int:
    """Gives the number of entities in its scenes."""
    for scene in game.scenes:
        scene.world.ecs.deactivate()
    return sum(len(scene.world.records) for scene in game.scenes)
