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
from engine.runtime.simulation import Simulation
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


def present(game: Simulation, has_fresh_text: bool = False) -> None:
    for turn in range(_MOST_ROUNDS):
        game.dispatcher.flush()
        if game.resource(Values).follow() or turn or not has_fresh_text:
            game.live.refresh()
        has_moved = game.resource(Arranger).run()
        game.resource(Focuser).mend()
        game.resource(Looks).tell()
        if not (has_moved or game.world.events):
            return


@system(stage="settling", needs=Rect)
class Presenting(esper.Processor):
    def process(self, game: Simulation) -> None:
        present(game, has_fresh_text=True)


@system(stage="input", needs=Rect)
class Operating(esper.Processor):
    priority = 1  # before the controls, which get what it leaves

    def process(self, game: Simulation) -> None:
        world, state = game.world, game.world.input
        if state.strokes:  # Python may have set something since the last tick
            present(game)
        if not state.is_down("mouse_left"):  # it may have come up in another scene
            game.resource(Focuser).flag("pressed", None)
        if state.has_moved or is_time_to_look(world):
            game.resource(Mouse).hover(complex(*state.pointer), state.has_moved)
        for button, ticks in state.consumed.items():
            delay, every = map(world.ticks_in, _REPEAT_SECONDS)
            if ticks >= delay and not (ticks - delay) % every and key_name(button) in REPEATING:
                game.resource(Keys).take(key_name(button))
        has_clicked = False  # with Space, whose character must not go to a field that it opens
        for stroke in list(state.strokes):
            focused = game.resource(Focuser).flagged("focused")
            if not (has_clicked and stroke.text == " ") and self._take(game, stroke):
                state.consume(stroke)
            has_clicked = stroke[:2] == ("space", True) and not part_of(focused, Field)
            if world.events:  # the next stroke meets what this one has done
                present(game)

    def _take(self, game: Simulation, stroke: ButtonEvent) -> bool:
        key = key_name(stroke.button)
        if stroke.down and key and (listener := game.resource(Focuser).flagged("listening")):
            if not key.startswith("pad_stick"):
                own(listener, Widget).listening = False
                game.world.events.append(
                    Event("key", [listener], data={"key": key, "captured": True})
                )
            return True
        if key.startswith(("mouse_", "wheel_")):
            return game.resource(Mouse).take(stroke)
        if stroke.text:
            game.resource(Keys).type(stroke.text)
        return stroke.down and bool(key) and game.resource(Keys).take(key)
