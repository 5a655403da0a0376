"""Keeps a typewriter's count right when the language changes the length of its text."""

import esper

from engine.assets.fonts.unicode import grapheme_bounds
from engine.features.graphics.text.text import Text
from engine.runtime.live_text import ShownLanguage
from engine.runtime.scene import SceneInstance
from engine.runtime.tweens import Tweens
from engine.schema.decorators import system


@system(stage="language", needs=Text)
class RecountTypewriters(esper.Processor):
    """A text that was all shown stays so, and a tween to its end goes to its new end."""

    def process(self, scene: SceneInstance) -> None:
        world = scene.world
        before = world.all_translations.get(scene.resource(ShownLanguage).previous)
        if before is None:
            return
        store = world.store(Text)
        rows, shown = store.group.rows, store["shown"]
        for row in rows[shown.array[rows] >= 0].tolist():
            old, new = (
                len(grapheme_bounds(str(each.translate(store["value"].cells[row])))) - 1
                for each in (before, world.translations)
            )
            if old and old != new:
                is_tweened = scene.resource(Tweens).rescale(world.records[row], shown.key, old, new)
                if is_tweened or shown.cells[row] >= old:
                    shown.put(row, min(shown.cells[row] * new / old, new))
