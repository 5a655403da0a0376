"""The inspector's selection, which survives live edits, restores and restarts."""

from itertools import compress

import numpy as np

from engine.app.windowless import WindowlessGame
from engine.editor.viewport import Viewport, is_drawn
from engine.features.graphics.screen import layers_at, view_at
from engine.render.stacking import Stacking
from engine.render.view import Letterbox
from engine.world.entities import Record


def _name_path(record: Record) -> list[str]:
    return [each.archetype.name or each.archetype.label for each in record.self_and_ancestors()]


class Selection:
    def __init__(self, game: WindowlessGame) -> None:
        self.game = game
        self.selected: Record | str = "game"  # or "scene"
        self._scene = ""
        self._last_click: tuple[complex, list[Record]] = 0j, []

    def select(self, selected: Record | str) -> None:
        self.selected, self._scene = selected, self.game.scene

    @property
    def record(self) -> Record | None:
        """The selected entity, if it is in the running scene."""
        old, world = self.selected, self.game.world
        if isinstance(old, str):
            return None
        if old.alive:
            return old if old.world is world else None
        # A restored entity keeps its esper id. After a restart, only its name identifies it.
        is_restored = old.world is not world and self._scene == self.game.scene
        candidates = [world.by_id.get(old.id)] * is_restored + [
            world.find(old.archetype.name or "")
        ]
        for candidate in candidates:
            if candidate and candidate.alive and _name_path(candidate) == _name_path(old):
                self.select(candidate)
                return candidate
        return None

    def pick(self, pixel: complex) -> Record | None:
        """The entity at one of the game's pixels. Asked again there, the next one behind it."""
        last_pixel, skipped = self._last_click
        found = self._entities_at(pixel)
        behind = [each for each in found if each not in skipped]
        if abs(last_pixel - pixel) >= 3 or not behind:
            behind, skipped = found, []
        self._last_click = pixel, skipped + behind[:1]
        return next(iter(behind), None)

    def _entities_at(self, pixel: complex) -> list[Record]:
        """From the front. Those that draw nothing come last, since no icon shows them here."""
        scene = self.game.scene_instance
        viewport = Viewport(scene, Letterbox(0, 0, *scene.size), None)
        viewport.view = view_at(scene, pixel)
        found = viewport.entities_at(pixel)
        layers = scene.resource(Stacking).order(np.array([each.row for each in found], int))[0]
        shown = compress(found, layers_at(scene, pixel)[layers])
        return sorted(shown, key=lambda each: not is_drawn(each))
