import pyglet
import pytest
from helpers import LOG, note

from engine.app.devices import Gamepads, KeyboardAndMouse
from engine.app.timestep import FixedTimestep
from engine.features.input.controls import KEYS

pyglet.options.shadow_window = False
from pyglet.math import Vec2  # noqa: E402
from pyglet.window import key  # noqa: E402

RULES = f"""<on event="press" control="go">{note("'press'")}</on>
<on event="release" control="go">{note("'release'")}</on>
<on event="tick" if="held('go')">{note("tick")}</on>"""
CONTROLS = f"""{LOG}<control name="go" keys="space shift" pad="a dpup righttrigger"/>
<axis name="walk" negative="a" positive="d" pad="leftx"/>
<axis name="second" pad="lefty dpady" player="2"/>"""


@pytest.fixture
def game(load):
    return load(RULES, CONTROLS)


@pytest.fixture
def keyboard(game):
    return KeyboardAndMouse(game.world.input, lambda x, y: (x, y))


@pytest.mark.parametrize("frame", [0.2 / 60, 3.1 / 60])
def test_a_tap_within_one_frame_is_one_press_and_one_release(game, keyboard, frame):
    pacer = FixedTimestep()
    keyboard.on_key_press(key.SPACE, 0)
    keyboard.on_key_release(key.SPACE, 0)
    for _ in range(20):
        game.step(pacer.advance(frame, 60))
    assert game.eval("game.log") == ["press", "release", 1]


def test_losing_focus_releases_once(game, keyboard):
    keyboard.on_key_press(key.SPACE, 0)
    keyboard.on_key_press(key.D, 0)
    game.step()
    keyboard.on_deactivate()
    game.step()
    keyboard.on_key_release(key.SPACE, 0)
    game.step()
    assert game.eval("[game.log, axis('walk')]") == [["press", 1, "release"], 0]


def test_a_control_is_held_until_the_last_of_its_keys_comes_up(game, keyboard):
    game.press("go")
    game.press("go")
    keyboard.on_key_press(key.LSHIFT, 0)
    keyboard.on_key_press(key.RSHIFT, 0)
    game.release("go")
    keyboard.on_key_release(key.LSHIFT, 0)
    game.step(2)
    keyboard.on_key_release(key.RSHIFT, 0)
    game.step()
    assert game.eval("game.log") == ["press", 1, 2, "release"]


def test_a_touchpads_small_steps_add_up_to_notches(game, keyboard, monkeypatch):
    def notches(*steps):
        for step in steps:
            keyboard.on_mouse_scroll(0, 0, 0, step)
        game.step()
        return game.input.pressed

    monkeypatch.setattr("sys.platform", "win32")
    assert notches(*[0.1] * 15) == ["wheel_up"]
    assert notches(-1, -2) == ["wheel_down"] * 3
    monkeypatch.setattr("sys.platform", "darwin")
    assert notches(-1) == ["wheel_up"]


def test_every_named_key_can_be_pressed(keyboard):
    others = {name for name in KEYS if name.startswith(("mouse", "wheel"))} | {
        "shift",
        "ctrl",
        "alt",
    }
    assert set(keyboard.names.values()) == set(KEYS) - others


class Controller(pyglet.event.EventDispatcher):
    """Sends what pyglet's own class sends."""

    event_types = pyglet.input.Controller.event_types

    def open(self):
        pass

    def send(self, event, *arguments):
        self.dispatch_event(event, self, *arguments)


def test_gamepads_by_player_with_a_dead_zone_and_unplugging(game):
    pads, first, second = Gamepads(game.world.input), Controller(), Controller()
    pads.watch()  # also where there is no /dev/input
    pads.players.clear()
    pads.on_connect(first)
    pads.on_connect(second)
    first.send("on_stick_motion", "leftstick", Vec2(0.15, 1))
    assert game.eval("[axis('walk'), axis('second')]") == [0, 0]
    second.send("on_stick_motion", "leftstick", Vec2(0.6, 1))
    assert game.eval("[axis('walk'), axis('second')]") == pytest.approx([0.5, -1])
    for event in [
        ("on_button_press", "a"),
        ("on_dpad_motion", Vec2(0, 1)),
        ("on_trigger_motion", "righttrigger", 1),
    ]:
        second.send(*event)
        game.step()
        pads.on_disconnect(second)
        game.step()
        pads.on_connect(second)
    assert game.eval("game.log") == [
        "press",
        1,
        "release",
        "press",
        3,
        "release",
        "press",
        5,
        "release",
    ]
    assert game.eval("axis('second')") == 0


def test_a_control_with_a_repeat_is_pressed_again_while_it_is_held(load):
    control = (
        '<control name="left" keys="a" delay="0.1" repeat="0.05"/><var name="log" value="[]"/>'
    )
    game = load(
        '<on event="press"><add name="game.log" by="[[tick, event.repeated]]"/></on>', control
    )
    for ticks in (12, 0):
        game.press("left")
        game.step(ticks)
        game.release("left")
        game.step(20)
    assert game.eval("game.log") == [[1, False], [7, True], [10, True], [33, False]]


def test_the_nearest_listener_under_the_pointer_hears_of_it(load, mistakes):
    rules = "".join(
        f"""<on event="{event}"><add name="game.log" by="[self.name + ' ' + {said}]"/></on>"""
        for event, said in [("hover", "'in'"), ("unhover", "'out'"), ("click", "event.button")]
    )
    scene = f"""<entity name="a" x="100" y="100"><shape box="80 80"/>{rules}</entity>
        <entity name="b" x="130" y="100"><shape circle="10"/>{rules}</entity><entity><shape circle="900"/></entity>
        <on event="press"><press key="mouse_right"/><release key="mouse_right"/></on>"""
    game = load(scene, '<var name="log" value="[]"/><control name="go"/>')
    for x in (100, 130):
        game.point(x, 100)
        game.step()
    game.press("go")
    game.step(2)
    game["b"].x = 400
    game.step(6)
    game.destroy(game["a"])
    game.step(6)
    assert game.eval("game.log") == ["a in", "a out", "b in", "b right", "b out", "a in"]
    assert "happens to entities" in mistakes('<on event="click"/>')[0]


@pytest.mark.parametrize(("button", "expected"), [("pad_dpup", -1), ("pad_dpdown", 1)])
def test_pressing_the_dpad_moves_its_axis_as_a_real_one_does(load, button, expected):
    game = load(top='<axis name="climb" pad="dpady"/>')
    for action, tilt in [(game.actions.press, expected), (game.actions.release, 0)]:
        action(key=button)
        game.step(2)
        assert game.eval("axis('climb')") == tilt
