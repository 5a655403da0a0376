"""A player who mashes keys, pad and mouse."""

import random
from collections import Counter

import engine
from engine.features.input.controls import KEYS, PAD_AXES, PAD_BUTTONS

MENU_KEYS = ("enter", "up", "down", "left", "right", "tab", "mouse_left", "wheel_down")
PATIENCE = 3  # seconds under overlays, after which the fuzzer may close one itself


class Masher:
    def __init__(self, game, chance):
        self.game, self.chance = game, chance
        self.everything = [*KEYS, *(("pad", n, name) for n in (1, 2) for name in PAD_BUTTONS)]
        self.held = {}  # each button, with the ticks until it is let go

    def act(self):
        """What it does in one tick."""
        chance, devices = self.chance, self.game.input
        self.held = {button: left - 1 for button, left in self.held.items() if left}
        for button in [button for button, left in self.held.items() if not left]:
            devices.set_button(button, False)
        if chance.random() < 0.15:
            button = chance.choice(self._buttons())
            devices.set_button(button, True)
            self.held[button] = chance.choice([1, 1, 3, 10, 30, 120])
        if chance.random() < 0.03:
            devices.set_stick(
                ("pad", 1, chance.choice(PAD_AXES)), chance.choice([-1, 0, 0, 0.5, 1])
            )
        if chance.random() < 0.1:
            devices.point(*(chance.uniform(-0.1, 1.1) * side for side in self.game.size))
        if chance.random() < 0.01:
            devices.type(chance.choice(["a", "é", "漢", "{x}", " ", "'"]))
        if chance.random() < 0.002:
            devices.release_all()

    def _buttons(self):
        devices = self.game.input
        bound = [*devices.controls.values()]
        bound += [way for axis in devices.axes.values() for way in (axis.negative, axis.positive)]
        own = [each for buttons in bound for each in buttons if each in self.everything]
        # Keys that pause are rare, or most of the time would be spent in the pause menu.
        own = [each for each in own if each not in devices.controls.get("pause", ())]
        return self.chance.choices([own or MENU_KEYS, MENU_KEYS, self.everything], [7, 2, 1])[0]


def play(path, seconds, seed=0, draw_every=2):
    """Returns the seconds that were spent in each scene. `<quit>` is ignored."""
    game, chance = engine.load(path, seed), random.Random(seed)
    masher, spent, covered = Masher(game, chance), Counter(), 0.0
    for tick in range(round(seconds / game.dt)):
        masher.act()
        game.step()
        spent[game.scene] += game.dt
        covered = covered + game.dt if len(game.state.scenes) > 1 else 0
        if covered > PATIENCE and chance.random() < 0.05:
            game.pop()
        if tick % round(draw_every / game.dt) == 0:
            game.draw(chance.random())
    return spent
