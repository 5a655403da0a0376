"""`<focus>`, and the actions with which tests click, drag and type as a player would."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from engine.compiler.elements import Targets
from engine.errors import Invalid, suggest
from engine.features.graphics.screen import layer_of, layers_at, screen_position
from engine.features.graphics.text import Text
from engine.features.ui.interface.focus import FocusManager
from engine.features.ui.interface.hits import (
    front_to_back,
    hit_test,
    is_clipped,
    to_screen,
    visible,
)
from engine.features.ui.interface.layout import LayoutEngine, size_of
from engine.features.ui.interface.rects import Rect, closest_with, try_get
from engine.features.ui.interface.widgets import Widget
from engine.render.stacking import Stacking
from engine.runtime.runs import Context
from engine.runtime.scene import SceneInstance
from engine.schema.decorators import action
from engine.schema.field_types import Pair
from engine.world.entities import Record, record


@action
class Focus_:
    """Gives a widget the keyboard focus, and scrolls it into view."""

    target: Targets | None = None
    """The widget: `self` when absent. `{none}` takes the focus away."""

    def run(self, scene: SceneInstance, context: Context) -> None:
        widget = next((record(each) for each in context.subjects(self.target) if each), None)
        if widget and not try_get(widget, Widget):
            raise Invalid(f"'{widget.label}' has no <widget>, so it cannot have the focus.")
        scene.resource(LayoutEngine).run()
        scene.resource(FocusManager).set_focus(widget)


def find_by_text(scene: SceneInstance, text: str) -> Record:
    """The frontmost visible entity that shows this text, or its translation. Widgets come first."""
    texts = scene.world.store(Text)
    rows = visible(scene, texts.group.rows)
    shown = np.array(list(map(str, texts["value"].array[rows])), object)  # without markup
    translate = scene.world.translations.translate
    translated = np.array([str(translate(each)) for each in texts["value"].array[rows]], object)
    if not (found := front_to_back(scene, rows[(shown == text) | (translated == text)])):
        is_hidden = text in map(str, texts["value"].array[texts.group.rows])
        cause = " It is hidden." if is_hidden else suggest(text, filter(None, shown.tolist()))
        raise Invalid(f"Nothing in the scene '{scene.name}' shows the text '{text}'.{cause}")
    return next((each for each in found if closest_with(each, Widget)), found[0])


def click_inputs(
    scene: SceneInstance, target: Record, at: tuple[float, float] = (0.5, 0.5)
) -> list[tuple[Any, ...]]:
    """The calls of `Input`, each a name and its arguments, that click on an entity."""
    if rect := try_get(target, Rect):
        pixel = to_screen(scene, target, complex(*np.subtract(at, 0.5) * size_of(rect)))
    else:
        pixel = screen_position(scene, target)
    under = hit_test(scene, pixel)
    is_drawn = layers_at(scene, pixel)[
        scene.resource(Stacking).numbers[layer_of(scene, target).name]
    ]
    if not len(visible(scene, np.array([target.row]))):
        cause = "hidden"
    elif not (is_drawn and 0 <= pixel.real <= scene.size[0] and 0 <= pixel.imag <= scene.size[1]):
        cause = "outside the view"
    elif is_clipped(scene, target, pixel):
        cause = "scrolled out of sight"
    elif under and under not in (*target.self_and_ancestors(), *target.subtree()):
        cause = f"covered by '{under.label}'"
    elif (widget := closest_with(target, Widget)) and under not in widget.subtree():
        cause = "too small to hit"
    else:
        presses = [("set_button", "mouse_left", down) for down in (True, False)]
        return [("point", pixel.real, pixel.imag), *presses]
    raise Invalid(f"'{target.label}' cannot be clicked: it is {cause}.")


@action
class Click_:
    """Moves the pointer to something and clicks, as a player would. Fails if a player could not."""

    target: Targets | None = None
    """One entity."""
    text: str | None = None
    """The text that the entity shows, as written or as translated, in place of `target`."""
    at: Pair = (0.5, 0.5)
    """Where to click, as fractions of the entity's rectangle."""

    @staticmethod
    def check(fields: Mapping[str, Any], components: Mapping[str, Any]) -> None:
        if ("target" in fields) == ("text" in fields):
            raise Invalid("<click> takes one of 'target' and 'text'.")

    def run(self, scene: SceneInstance, context: Context) -> None:
        targets = self.target or []
        if self.text is None and len(targets) != 1:
            raise Invalid(f"<click> needs one entity, and its target is {len(targets)}.")
        target = record(targets[0]) if self.text is None else find_by_text(scene, self.text)
        for call, *arguments in click_inputs(scene, target, self.at):
            getattr(scene.input, call)(*arguments)


@action
class Drag_:
    """Drags with the pointer, as a player would. Fails if a player could not reach either end."""

    target: Targets
    """The one entity to start from."""
    to: Targets | None = None
    """The one entity to let go on."""
    at: Pair | None = None
    """The pixel of the view at which to let go, in place of `to`."""

    @staticmethod
    def check(fields: Mapping[str, Any], components: Mapping[str, Any]) -> None:
        if ("to" in fields) == ("at" in fields):
            raise Invalid("<drag> takes one of 'to' and 'at'.")

    def run(self, scene: SceneInstance, context: Context) -> None:
        start, press, release = self._click(scene, self.target, "target")
        end = ("point", *self.at) if self.at else self._click(scene, self.to or [], "to")[0]
        for call, *arguments in (start, press, end, release):
            getattr(scene.input, call)(*arguments)

    def _click(self, scene: SceneInstance, targets: Any, name: str) -> list[tuple[Any, ...]]:
        if len(targets) != 1:
            raise Invalid(f"<drag> needs one entity, and its '{name}' is {len(targets)}.")
        return click_inputs(scene, record(targets[0]))


@action
class Type:
    """Types text, as a player would, into the field that has the focus."""

    text: str
    """The characters."""

    def run(self, scene: SceneInstance, context: Context) -> None:
        scene.world.input.type(self.text)
