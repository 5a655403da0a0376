"""The inspector's selection, which survives live edits, restores and restarts."""

import numpy as np

from engine.app.windowless import WindowlessGame
from engine.editor.inspector.canvas import GizmoCanvas
from engine.features.graphics.picking import nearest_picked
from engine.features.terrain import Terrain
from engine.world.entities import Record

_MAX_TRIED = 600  # entities, the nearest to a click, whose outlines are tested
_PICK_RADIUS = 10  # px from its origin within which a click selects an entity that draws nothing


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

    def pick(self, canvas: GizmoCanvas, pixel: complex) -> None:
        """Selects the entity at a pixel. Another click there selects the next one behind it."""
        last_pixel, skipped = self._last_click
        skipped = skipped if abs(last_pixel - pixel) < 3 else []
        found = self._entity_at(canvas, pixel, skipped)
        if not found:
            found, skipped = self._entity_at(canvas, pixel, []), []
        if found:
            self.select(found)
            self._last_click = pixel, [*skipped, found]

    def _entity_at(
        self, canvas: GizmoCanvas, pixel: complex, skipped: list[Record]
    ) -> Record | None:
        world, game_input = self.game.world, self.game.input
        skipped_rows = [each.row for each in skipped if each.alive and each.world is world]
        rows = np.setdiff1d(world.transform.group.rows, skipped_rows, assume_unique=True)
        if not len(rows):
            return None
        distances = abs(canvas.origins(rows) - pixel)
        is_tried = world.store(Terrain).has_each(rows)
        is_tried[np.argsort(distances)[:_MAX_TRIED]] = True
        pointer, game_input.pointer = game_input.pointer, (pixel.real, pixel.imag)
        try:
            found = nearest_picked(self.game.scene_instance, rows[is_tried])
        finally:
            game_input.pointer = pointer
        return found or (
            world.records[rows[distances.argmin()]] if distances.min() < _PICK_RADIUS else None
        )
