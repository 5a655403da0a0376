"""When the interface takes input, and when it is brought up to date."""

import esper

from engine.features.ui.interface.focus import Focuser
from engine.features.ui.interface.keys import REPEATING, Keys
from engine.features.ui.interface.layout import Arranger
from engine.features.ui.interface.looks import Looks
from engine.features.ui.interface.mouse import Mouse
from engine.features.ui.interface.rects import Rect, own, part_of
from engine.features.ui.interface.values import Values
from engine.features.ui.interface.widgets import Field, Widget
from engine.language.stages import InputEvents
from engine.runtime.dispatcher import Dispatcher
from engine.runtime.live_text import LiveTextUpdater
from engine.runtime.scene import SceneInstance
from engine.schema.decorators import scene_settings, system
from engine.world.input import ButtonEvent, key_name
from engine.world.world import Event, World

_LOOK_SECONDS = 0.1  # between looks for what has moved under a pointer that is still
_REPEAT_SECONDS = 0.35, 0.07  # before a held key first repeats, and between repeats
_MOST_ROUNDS = 8  # a look can change the layout, and that another look


@scene_settings
class Pausing:
    pausable: bool = True
    """False keeps the `pause` library's menu from opening in this scene."""


def is_time_to_look(world: World) -> bool:
    """Until the mouse first moves, nothing is under it."""
    return any(world.input.pointer) and not world.tick % world.ticks_in(_LOOK_SECONDS)


def present(scene: SceneInstance, has_fresh_text: bool = False) -> None:
    for turn in range(_MOST_ROUNDS):
        scene.resource(Dispatcher).flush()
        if scene.resource(Values).follow() or turn or not has_fresh_text:
            scene.resource(LiveTextUpdater).refresh()
        has_moved = scene.resource(Arranger).run()
        scene.resource(Focuser).mend()
        scene.resource(Looks).tell()
        if not (has_moved or scene.world.events):
            return


@system(stage="settling", needs=Rect)
class Presenting(esper.Processor):
    def process(self, scene: SceneInstance) -> None:
        present(scene, has_fresh_text=True)


@system(stage="input", needs=Rect, before=[InputEvents])
class Operating(esper.Processor):
    def process(self, scene: SceneInstance) -> None:
        world, state = scene.world, scene.world.input
        if state.strokes:  # Python may have set something since the last tick
            present(scene)
        if not state.is_down("mouse_left"):  # it may have come up in another scene
            scene.resource(Focuser).flag("pressed", None)
        if state.has_moved or is_time_to_look(world):
            scene.resource(Mouse).hover(complex(*state.pointer), state.has_moved)
        for button, ticks in state.consumed.items():
            delay, every = map(world.ticks_in, _REPEAT_SECONDS)
            if ticks >= delay and not (ticks - delay) % every and key_name(button) in REPEATING:
                scene.resource(Keys).take(key_name(button))
        has_clicked = False  # with Space, whose character must not go to a field that it opens
        for stroke in list(state.strokes):
            focused = scene.resource(Focuser).flagged("focused")
            if not (has_clicked and stroke.text == " ") and self._take(scene, stroke):
                state.consume(stroke)
            has_clicked = stroke[:2] == ("space", True) and not part_of(focused, Field)
            if world.events:  # the next stroke meets what this one has done
                present(scene)

    def _take(self, scene: SceneInstance, stroke: ButtonEvent) -> bool:
        key = key_name(stroke.button)
        if stroke.down and key and (listener := scene.resource(Focuser).flagged("listening")):
            if not key.startswith("pad_stick"):
                own(listener, Widget).listening = False
                scene.world.events.append(
                    Event("key", [listener], data={"key": key, "captured": True})
                )
            return True
        if key.startswith(("mouse_", "wheel_")):
            return scene.resource(Mouse).take(stroke)
        if stroke.text:
            scene.resource(Keys).type(stroke.text)
        return stroke.down and bool(key) and scene.resource(Keys).take(key)
