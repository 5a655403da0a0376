"""Rebinding the keys of controls and axes.

An *input* is a control, or one direction of an axis, such as `walk-`. A *keymap* is a list of
`[input, [keys]]` for the inputs that differ from their declarations, so a variable can hold it.
"""

from collections.abc import Iterator
from functools import cache, partial
from typing import Any, Literal, NamedTuple

from engine.compiler.program import Program
from engine.errors import Invalid, Origin, unknown
from engine.features.input.controls import KEYS, PAD_KEYS, Axis, Control, KeyName
from engine.runtime.runs import Context
from engine.runtime.scene import SceneInstance
from engine.schema import messages
from engine.schema.decorators import action, function, origin_of, saved
from engine.world.input import key_name

_DISPLAY_NAMES = {"pad": "", "num": "Num", "dpup": "D-pad up", "dpdown": "D-pad down"}
_DISPLAY_NAMES |= {"dpleft": "D-pad left", "dpright": "D-pad right", "escape": "Esc"}
_DISPLAY_NAMES |= {
    "leftshoulder": "LB",
    "rightshoulder": "RB",
    "leftstick": "LS",
    "rightstick": "RS",
}
_DISPLAY_NAMES |= {"lefttrigger": "LT", "righttrigger": "RT"}


class InputBinding(NamedTuple):
    label: str
    keys: list[str]
    player: int


def _direction_names(axis: Axis) -> tuple[str, str]:
    """Guesses from an axis's keys what a menu should call its two directions."""
    hints = {*axis.negative, *axis.positive, *(name[-1].upper() for name in axis.pad)}
    if hints & {"left", "right", "a", "d", "X"}:
        return "left", "right"
    return ("up", "down") if hints & {"up", "down", "w", "s", "Y"} else ("less", "more")


def _for_players(program: Program, text: str, context: str = "") -> str:
    return messages.literal(text, context) if program.translations else text


def _declared(program: Program) -> Iterator[tuple[str, InputBinding]]:
    def label(declared: Axis | Control, *direction: str) -> str:
        name = declared.label or declared.name.replace("_", " ").capitalize()
        return _for_players(program, " ".join([name, *direction]))

    for name, axis in program.declared[Axis].items():
        for sign, direction, keys in zip(
            "-+", _direction_names(axis), (axis.negative, axis.positive), strict=True
        ):
            if keys:
                yield name + sign, InputBinding(label(axis, direction), list(keys), axis.player)
    for name, control in program.declared[Control].items():
        yield name, InputBinding(label(control), control.declared_keys, control.player)


def input_texts(program: Program) -> Iterator[tuple[str, Origin | None]]:
    """For translators: what `input_label()` gives, and `keys_of()` for the declared keys."""
    for name, binding in _declared(program):
        declared = program.declared[Control].get(name) or program.declared[Axis][name[:-1]]
        for text in (binding.label, *(_display_name(program, key) for key in binding.keys)):
            yield text, origin_of(declared)


def _bindings(scene: SceneInstance, keymap: list[Any]) -> dict[str, InputBinding]:
    """The declared bindings with a keymap applied. Unknown names in an old keymap are ignored."""
    bindings = dict(_declared(scene.program))
    for entry in keymap:
        match entry:
            case [str(name), list(keys)]:
                if name in bindings:
                    known = [key for key in keys if key in (*KEYS, *PAD_KEYS)]
                    bindings[name] = bindings[name]._replace(keys=known)
            case _:
                raise Invalid("A keymap is a list such as [['jump', ['space', 'pad_a']]].")
    return bindings


def _lookup(bindings: dict[str, InputBinding], name: str) -> InputBinding:
    if name not in bindings:
        raise unknown("input", name, bindings)
    return bindings[name]


@function(steady=True)
def inputs(scene: SceneInstance) -> list[str]:
    """The names that keys can be bound to: each control's, and `walk-` and `walk+` for an axis."""
    return list(scene.resource(Keymap).declared)


@function(steady=True)
def input_label(scene: SceneInstance, input: str) -> str:
    """What a menu calls one of `inputs()`."""
    return _lookup(scene.resource(Keymap).declared, input).label


@function(steady=True)
def keys_of(scene: SceneInstance, input: str, device: Literal["keys", "pad"] = "keys") -> str:
    """The keys now bound to one of `inputs()`, or its `'pad'` buttons, as text for a player."""
    return scene.resource(Keymap).describe_keys(input, device)


def _describe_keys(scene: SceneInstance, input: str, device: str) -> str:
    game_input = scene.world.input
    if input in game_input.controls:
        buttons = game_input.controls[input]
    else:
        _lookup(scene.resource(Keymap).declared, input)
        axis = game_input.axes[input[:-1]]
        buttons = axis.negative if input.endswith("-") else axis.positive
    names = dict.fromkeys(filter(None, map(key_name, buttons)))
    keys = (name for name in names if (name in PAD_KEYS) == (device == "pad"))
    texts = [piece for key in keys for piece in (", ", _display_name(scene.program, key))]
    return messages.joined(texts[1:])


def _display_name(program: Program, key: str) -> str:
    words = " ".join(_DISPLAY_NAMES.get(word, word) for word in key.split("_")).strip()
    name = words[0].upper() + words[1:]
    if len(name) < 3 and name != "Up":  # letters, F1 and LB are the same in every language
        return name
    return _for_players(program, name, "key")


@function(steady=True)
def rebound(scene: SceneInstance, keymap: list[Any], input: str, key: KeyName) -> list[Any]:
    """A copy of a keymap in which `key` replaces an input's keys on the same device. Any other
    input loses that key, and if it is left with none, gets one of the replaced keys."""

    def same_device(keys: list[str]) -> list[str]:
        return [each for each in keys if (each in PAD_KEYS) == (key in PAD_KEYS)]

    bindings = _bindings(scene, keymap)
    target = _lookup(bindings, input)
    replaced = same_device(target.keys)
    for other in bindings.values() if key not in replaced else ():
        is_other_pad = key in PAD_KEYS and 0 != other.player != target.player != 0
        if key in other.keys and not is_other_pad:
            other.keys.remove(key)
            other.keys.extend([] if same_device(other.keys) else replaced[:1])
    target.keys[:] = [key, *(each for each in target.keys if each not in replaced)]
    declared = _bindings(scene, [])
    return [
        [name, binding.keys]
        for name, binding in bindings.items()
        if {*binding.keys} != {*declared[name].keys}
    ]


@saved
class Keymap:
    """The keys that the player has changed."""

    lasts = is_setting = True

    def __init__(self, scene: SceneInstance) -> None:
        self.scene = scene
        self.state: list[Any] = []
        self.declared = _bindings(scene, [])  # cached, since live text reads these on every tick
        self.describe_keys = cache(partial(_describe_keys, scene))

    def restore(self, state: list[Any]) -> None:
        scene = self.scene
        keys = {name: binding.keys for name, binding in _bindings(scene, state).items()}
        for name, control in scene.declared(Control).items():
            control.bind(scene, keys[name])
        for name, axis in scene.declared(Axis).items():
            axis.bind(scene, keys.get(f"{name}-", ()), keys.get(f"{name}+", ()))
        self.state = state
        self.describe_keys.cache_clear()


@action
class Rebind:
    """Resets the controls and axes to their declared keys, and then applies a keymap."""

    to: list[Any]
    """The keymap, as `rebound()` makes it. `[]` resets them all."""

    def run(self, scene: SceneInstance, context: Context) -> None:
        scene.resource(Keymap).restore(self.to)
