"""Giving the focus, and standing in for the player."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from engine.compiler.elements import Targets
from engine.errors import Invalid, suggest
from engine.features.graphics.camera import on_screen
from engine.features.graphics.text import Text
from engine.features.ui.interface.focus import Focuser
from engine.features.ui.interface.hits import hit, is_clipped, nearest_first, pixel_of, visible
from engine.features.ui.interface.layout import Arranger, size_of
from engine.features.ui.interface.rects import Rect, having, part_of
from engine.features.ui.interface.widgets import Widget
from engine.runtime.runs import Context
from engine.runtime.scene import SceneInstance
from engine.schema.decorators import action
from engine.schema.field_types import Pair
from engine.world.entities import Record, record


@action
class Focus_:
    """Gives a widget the keys, and scrolls it into view."""

    target: Targets = None
    """The widget: `self` when absent. `{none}` takes the focus away."""

    def run(self, scene: SceneInstance, context: Context) -> None:
        chosen = next((record(each) for each in context.subjects(self.target) if each), None)
        if chosen and not part_of(chosen, Widget):
            raise Invalid(f"'{chosen.label}' has no <widget>, so it cannot have the focus.")
        scene.resource(Arranger).run()
        scene.resource(Focuser).give(chosen)


def saying(scene: SceneInstance, text: str) -> Record:
    """The nearest visible entity that shows this text; a widget, if one does."""
    texts = scene.world.store(Text)
    rows = visible(scene, texts.group.rows)
    shown = texts["value"].array[rows]
    if not (found := nearest_first(scene, rows[shown == text])):
        is_hidden = text in texts["value"].array[texts.group.rows].tolist()
        cause = " It is hidden." if is_hidden else suggest(text, filter(None, shown.tolist()))
        raise Invalid(f"Nothing in the scene '{scene.name}' shows the text '{text}'.{cause}")
    return next((each for each in found if having(each, Widget)), found[0])


def click_inputs(
    scene: SceneInstance, target: Record, at: tuple[float, float] = (0.5, 0.5)
) -> list[tuple[Any, ...]]:
    """The calls of `Input`, each a name and its arguments, that click on an entity."""
    if rect := part_of(target, Rect):
        pixel = pixel_of(scene, target, complex(*np.subtract(at, 0.5) * size_of(rect)))
    else:
        pixel = on_screen(scene, target)
    under = hit(scene, pixel)
    if not len(visible(scene, np.array([target.row]))):
        cause = "hidden"
    elif not (0 <= pixel.real <= scene.size[0] and 0 <= pixel.imag <= scene.size[1]):
        cause = "outside the view"
    elif is_clipped(scene, target, pixel):
        cause = "scrolled out of sight"
    elif under and under not in (*target.lineage(), *target.family()):
        cause = f"covered by '{under.label}'"
    elif (widget := having(target, Widget)) and under not in widget.family():
        cause = "too small to hit"
    else:
        presses = [("set_button", "mouse_left", down) for down in (True, False)]
        return [("point", pixel.real, pixel.imag), *presses]
    raise Invalid(f"'{target.label}' cannot be clicked: it is {cause}.")


@action
class Click_:
    """Moves the pointer to something and clicks, as a player would. Fails if a player could not."""

    target: Targets = None
    """One entity."""
    text: str | None = None
    """What it says, in place of `target`."""
    at: Pair = (0.5, 0.5)
    """Where, in parts of its rectangle."""

    @staticmethod
    def check(fields: Mapping[str, Any], components: Mapping[str, Any]) -> None:
        if ("target" in fields) == ("text" in fields):
            raise Invalid("<click> takes one of 'target' and 'text'.")

    def run(self, scene: SceneInstance, context: Context) -> None:
        if self.text is None and len(self.target) != 1:
            raise Invalid(f"<click> needs one entity, and its target is {len(self.target)}.")
        target = record(self.target[0]) if self.text is None else saying(scene, self.text)
        for call, *arguments in click_inputs(scene, target, self.at):
            getattr(scene.input, call)(*arguments)


@action
class Type:
    """Types text, as a player would, into the field that has the focus."""

    text: str
    """The characters."""

    def run(self, scene: SceneInstance, context: Context) -> None:
        scene.world.input.type(self.text)
