"""The systems that pass input to the interface, and that bring it up to date."""

import esper

from engine.features.ui.interface.bars import BarLevels
from engine.features.ui.interface.dragging import Dragging
from engine.features.ui.interface.focus import FocusManager
from engine.features.ui.interface.keys import REPEATING_KEYS, KeyHandler
from engine.features.ui.interface.layout import LayoutEngine
from engine.features.ui.interface.looks import LookNotifier
from engine.features.ui.interface.mouse import MouseHandler
from engine.features.ui.interface.popups import Popups
from engine.features.ui.interface.rects import Rect, get, try_get, update
from engine.features.ui.interface.values import ValueBinder
from engine.features.ui.interface.widgets import Field, Slot, Widget
from engine.language.stages import InputEvents
from engine.runtime.dispatcher import Dispatcher
from engine.runtime.live_text import LiveTextUpdater
from engine.runtime.scene import SceneInstance
from engine.runtime.travel import Arrival
from engine.schema.decorators import scene_settings, system
from engine.world.input import ButtonEvent, key_name
from engine.world.world import Event, World

_HOVER_CHECK_SECONDS = 0.1  # between checks for what has moved under a still pointer
_REPEAT_SECONDS = 0.35, 0.07  # before a held key first repeats, and between repeats
_MAX_ROUNDS = 8  # a `look` rule can change the layout, which can send another `look`


@scene_settings
class PauseSettings:
    pausable: bool = True
    """False keeps the `pause` library's menu from opening in this scene."""


def is_hover_check_due(world: World) -> bool:
    """Never until the mouse first moves, since its position is unknown."""
    return any(world.input.pointer) and (
        world.clock == "real" or not world.tick % world.ticks_in(_HOVER_CHECK_SECONDS)
    )


def update_interface(scene: SceneInstance, has_fresh_text: bool = False) -> None:
    """Updates bindings, live text, layout, focus and looks, until they stop changing."""
    for attempt in range(_MAX_ROUNDS):
        scene.resource(Dispatcher).flush()
        if scene.resource(ValueBinder).read_bindings() or attempt or not has_fresh_text:
            scene.resource(LiveTextUpdater).refresh()
        scene.resource(BarLevels).update()
        scene.resource(Dragging).validate()
        has_moved = scene.resource(LayoutEngine).run()
        scene.resource(FocusManager).validate()
        scene.resource(Popups).update()
        scene.resource(LookNotifier).notify()
        if not (has_moved or scene.world.events):
            return


@system(stage="settling", needs=Rect)
class UpdateInterface(esper.Processor):
    def process(self, scene: SceneInstance) -> None:
        update_interface(scene, has_fresh_text=True)


@system(stage="arrival", needs=Widget)
class ReleaseTravellingWidgets(esper.Processor):
    """A drag ends at the door, and the pointer and the focus are found afresh in the new room."""

    def process(self, scene: SceneInstance) -> None:
        arrival = scene.resource(Arrival)
        for record in arrival.travellers if arrival.origin is not scene else ():
            if widget := try_get(record, Widget):
                update(widget, focused=False, hovered=False, pressed=False)
            if slot := try_get(record, Slot):
                update(slot, held=False, refusing=False)


@system(stage="input", needs=Rect, before=[InputEvents], clock="real")
class InterfaceInput(esper.Processor):
    def process(self, scene: SceneInstance) -> None:
        world, game_input = scene.world, scene.world.input
        if game_input.button_events:  # Python may have set something since the last tick
            update_interface(scene)
        if modal := scene.resource(FocusManager).modal_menu():
            game_input.allowed = modal.allow
        if not game_input.is_down("mouse_left"):  # the release may have gone to another scene
            scene.resource(FocusManager).move_flag("pressed", None)
        scene.resource(BarLevels).advance()
        scene.resource(Dragging).advance()
        if game_input.has_moved or is_hover_check_due(world):
            scene.resource(MouseHandler).hover(complex(*game_input.pointer), game_input.has_moved)
        for button, ticks in game_input.consumed.items():
            delay, every = map(world.ticks_in, _REPEAT_SECONDS)
            if (
                ticks >= delay
                and not (ticks - delay) % every
                and key_name(button) in REPEATING_KEYS
            ):
                scene.resource(KeyHandler).handle(key_name(button))
        # If Space clicks a button that focuses a field, the space must not be typed there.
        has_clicked = False
        for event in list(game_input.button_events):
            focused = scene.resource(FocusManager).widget_with("focused")
            if not (has_clicked and event.text == " ") and self._handle(scene, event):
                game_input.consume(event)
            has_clicked = event[:2] == ("space", True) and not try_get(focused, Field)
            if world.events:  # so that the next input sees the effects of this one
                update_interface(scene)

    def _handle(self, scene: SceneInstance, event: ButtonEvent) -> bool:
        key = key_name(event.button)
        if (
            event.down
            and key
            and (listener := scene.resource(FocusManager).widget_with("listening"))
        ):
            if not key.startswith("pad_stick"):
                get(listener, Widget).listening = False
                scene.world.events.append(
                    Event("key", [listener], data={"key": key, "captured": True})
                )
            return True
        if key.startswith(("mouse_", "wheel_")):
            return scene.resource(MouseHandler).handle(event)
        key = scene.resource(KeyHandler).meaning_of(event.button)
        if event.down and not key and (editor := scene.resource(KeyHandler).editor()):
            editor.handle(event)
        is_used = event.down and bool(key) and scene.resource(KeyHandler).handle(key)
        if is_used:
            scene.resource(Popups).follow_focus()
        return is_used
