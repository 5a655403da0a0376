"""What is being looked at, kept through all that replaces the world."""

import numpy as np

from engine.app.windowless import WindowlessGame
from engine.editor.inspector.screen import Screen
from engine.features.graphics.picking import nearest_picked
from engine.features.terrain import Terrain
from engine.world.entities import Record

_MOST_TRIED = 600  # entities, the nearest to a click, whose outlines are tested
_NEAR = 10  # px within which a click finds what draws nothing


def _names(record: Record) -> list[str]:
    return [each.archetype.name or each.archetype.label for each in record.lineage()]


class Selection:
    def __init__(self, game: WindowlessGame) -> None:
        self.game = game
        self.chosen: Record | str = "game"  # or "scene"
        self._scene = ""
        self._clicked: tuple[complex, list[Record]] = 0j, []

    def choose(self, chosen: Record | str) -> None:
        self.chosen, self._scene = chosen, self.game.scene

    @property
    def record(self) -> Record | None:
        """The chosen entity, if it is in the scene that is running."""
        old, world = self.chosen, self.game.world
        if isinstance(old, str):
            return None
        if old.alive:
            return old if old.world is world else None
        # A restored entity keeps esper's number. One whose scene was built again has only its name.
        is_restored = old.world is not world and self._scene == self.game.scene
        heirs = [world.by_id.get(old.id)] * is_restored + [world.find(old.archetype.name or "")]
        for heir in heirs:
            if heir and heir.alive and _names(heir) == _names(old):
                self.choose(heir)
                return heir
        return None

    def pick(self, screen: Screen, pixel: complex) -> None:
        """Another click in the same place goes on to what is behind."""
        place, passed = self._clicked
        passed = passed if abs(place - pixel) < 3 else []
        found = self._under(screen, pixel, passed)
        if not found:
            found, passed = self._under(screen, pixel, []), []
        if found:
            self.choose(found)
            self._clicked = pixel, [*passed, found]

    def _under(self, screen: Screen, pixel: complex, passed: list[Record]) -> Record | None:
        world, state = self.game.world, self.game.input
        gone = [each.row for each in passed if each.alive and each.world is world]
        rows = np.setdiff1d(world.transform.group.rows, gone, assume_unique=True)
        if not len(rows):
            return None
        distances = abs(screen.places(rows) - pixel)
        is_tried = world.store(Terrain).having(rows)
        is_tried[np.argsort(distances)[:_MOST_TRIED]] = True
        pointer, state.pointer = state.pointer, (pixel.real, pixel.imag)
        try:
            found = nearest_picked(self.game.scene_instance, rows[is_tried])
        finally:
            state.pointer = pointer
        return found or (
            world.records[rows[distances.argmin()]] if distances.min() < _NEAR else None
        )
