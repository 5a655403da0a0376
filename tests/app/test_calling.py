import inspect
import subprocess
import sys

import numpy as np
import pytest
from helpers import LOG, ROOT, note

import engine
from engine.app import signatures
from engine.app.loading import built_in_registry
from engine.compiler.element_reader import actions_of
from engine.devtools.live_editing import LiveEditor
from engine.schema.spec import Role
from engine.schema.values import to_literal

CONTROL_FLOW = {"if", "repeat", "each", "while", "let", "wait", "yield"}
TOP = f"""{LOG}<var name="score" value="0"/><var name="keymap" value="[]"/>
<control name="jump" keys="space"/><axis name="move" negative="left" positive="right"/>
<sound name="ding" pitch="E6"/><particles name="spark"/><material name="rock"/>
<tileset name="dots" image="{ROOT}/tools/benchmarks/games/dot.png" size="4"><tile id="0" name="dot"/></tileset>
<template name="coin"><var name="worth" value="1"/><shape circle="4"/></template>
<template name="brick"><cell/></template>
<routine name="reward"><var name="points" type="number"/><var name="why" value="luck"/>
  <add name="game.score" by="points"/>{note("why")}</routine>
<routine name="heal"><wait seconds="0.5"/><add name="self.hp" by="1"/></routine>
<routine name="vanish"><destroy/></routine>
<routine name="mark"><spawn extends="coin"><var name="of" value="{{self}}"/></spawn></routine>
<routine name="later"><var name="text" value=""/><wait seconds="0.5"/>{note("text")}
  <spawn extends="coin"><on event="timer" after="0.2"><destroy/></on></spawn></routine>
<on event="ping">{note("event.n")}</on><on event="start" if="false"><emit event="ping"><var name="n" value="1"/></emit></on>
<scene name="other"/>"""
SCENE = f"""
<entity name="floor" x="400" y="300"><terrain box="800 40" material="rock"/></entity>
<entity name="hero" x="100" y="264"><var name="hp" value="3"/><shape box="20 32"/><collider/><platformer/><vision/>
  <state name="calm"/><state name="angry"/><on id="grow" event="tick"><add name="self.z" by="1"/></on></entity>
<entity name="crate" x="200" y="100"><shape box="20 20"/><collider/><body/></entity>
<entity name="mascot"><sprite image="{ROOT}/tools/benchmarks/games/dot.png" grid="1 1"/><animation/></entity>
<entity name="walker" x="500" y="100"><navigator/><camera viewport="700 0 90 60"/></entity>
<entity name="mat" x="400" y="300"><render_texture size="90 90"/><camera/></entity>
<entity name="sign" x="600" y="50"><text value="Hello"/></entity>
<entity name="box" x="600" y="150" layer="hud"><rect width="80" height="20"/><widget/><field/></entity>
<entity name="board"><grid size="2 4"/><entity name="piece"><cell/><entity extends="brick"/></entity></entity>
<entity name="map"><tiles tileset="dots" legend="#=dot" art="### ### ###"/></entity>
<entity extends="coin" x="10"/><entity extends="coin" x="90"/>"""


class Named(str):
    """An entity, by its name."""


HERO, CRATE, BOARD, PIECE = map(Named, ("hero", "crate", "board", "piece"))
# Arguments by the parameter's name, and then for those functions that need others.
BY_NAME = {
    "selector": "coin",
    "entity": CRATE,
    "to": HERO,
    "items": [3, 1, 2],
    "item": 1,
    "table": {"a": 1},
}
BY_NAME |= {
    "key": "a",
    "text": "a b",
    "between": " ",
    "input": "jump",
    "space": "world",
    "camera": "walker",
    "easing": "in",
}
BY_NAME |= {
    "grid": BOARD,
    "piece": PIECE,
    "viewer": HERO,
    "target": CRATE,
    "tiles": Named("map"),
    "keys": None,
    "low": 1,
    "high": 9,
}
FUNCTIONS = {
    "message": ["Open", "door"],
    "plural": [2, "{n} coin", "{n} coins"],
    "translated": ["Open"],
    "verbatim": ["Open"],
    "markup": ["[b]Open[/b]"],
    "text_length": [Named("sign")],
    "text_page_end": [Named("sign")],
    "text_character": [Named("sign"), 1],
    "text_point": [Named("sign"), 1],
    "language_label": [""],
    "mix": ["red", "blue", 0.5],
    "distance": [HERO, [0, 0]],
    "direction": [HERO, CRATE],
    "frame_of": [Named("mascot")],
    "saved": ["one"],
    "held": ["jump"],
    "axis": ["move"],
    "keys_of": ["jump"],
    "rebound": [[], "jump", "w"],
    "volume": ["music"],
    "min": [4, 2, 3],
    "max": [[4, 2]],
    "text_width": [Named("sign")],
    "text_height": [Named("sign")],
    "touches_tile": ["dot", HERO],
    "touched_tiles": ["dot", HERO],
    "ray": [100, 0, 90, 500],
    "ray_hit": [200, 0, 90, 500],
}
# Each action's `self`, and its arguments.
ACTIONS = {
    "set": (HERO, {"name": "self.hp", "to": 9}),
    "add": (None, {"name": "game.log", "by": [1]}),
    "call": (None, {"routine": "reward", "points": 3}),
    "tween": (CRATE, {"name": "self.shape.fill", "to": "red", "seconds": 1, "ease": "out"}),
    "spawn": (None, {"extends": "coin", "x": 5, "parent": HERO}),
    "destroy": (None, {"target": "coin"}),
    "become": (HERO, {"state": "angry"}),
    "change": (CRATE, {"light": {"radius": 50}, "shape": {"circle": 9}}),
    "switch": (HERO, {"rule": "grow", "on": False}),
    "emit": (None, {"event": "ping"}),
    "expect": (None, {"that": True}),
    "goto": (None, {"scene": "other", "transition": "fade"}),
    "push": (None, {"scene": "other"}),
    "pop": (None, {}),
    "forget": (None, {"scene": "other"}),
    "new_game": (None, {"scene": "other"}),
    "reparent": (Named("sign"), {"parent": HERO}),
    "quit": (None, {}),
    "log": (None, {"text": "hello"}),
    "save": (None, {"slot": "one"}),
    "load": (None, {"slot": "one"}),
    "erase": (None, {"slot": "one"}),
    "press": (None, {"control": "jump"}),
    "release": (None, {"key": "a"}),
    "steer": (None, {"axis": "move", "to": 0.5}),
    "point": (None, {"x": 1, "y": 2}),
    "fullscreen": (None, {"on": True}),
    "next_language": (None, {}),
    "rebind": (None, {"to": []}),
    "collapse": (BOARD, {"rows": [3]}),
    "move": (PIECE, {"rows": 1}),
    "lay": (None, {"art": "c.c", "legend": "c=coin"}),
    "stamp": (PIECE, {"extends": "brick"}),
    "burst": (HERO, {"particles": "spark", "count": 5}),
    "paint": (CRATE, {"into": "mat"}),
    "wipe": (None, {"target": "mat"}),
    "carve": (HERO, {"circle": 30}),
    "fill": (None, {"box": [20, 20], "x": 300, "y": 270, "material": "rock"}),
    "set_tile": (None, {"tile": "none", "column": 1, "row": 2}),
    "force": (CRATE, {"x": 900}),
    "impulse": (None, {"target": CRATE, "x": 50, "at": [200, 95]}),
    "shatter": (CRATE, {"pieces": 3}),
    "drop": (HERO, {}),
    "jump": (HERO, {}),
    "navigate": (Named("walker"), {"chase": HERO}),
    "music": (None, {"sound": "ding"}),
    "volume": (None, {"to": 0.5}),
    "play": (HERO, {"sound": "ding"}),
    "click": (None, {"target": Named("box")}),
    "drag": (None, {"target": Named("box"), "to": Named("box")}),
    "focus": (Named("box"), {}),
    "type": (None, {"text": "hi"}),
}


@pytest.fixture
def game(load):
    return load(SCENE, TOP, settings='gravity="0 900"')


def in_python(game, value):
    return game[value] if isinstance(value, Named) else value


def in_xml(value):
    return str(value) if isinstance(value, Named) else to_literal(value)


def test_every_function_gives_what_it_gives_in_an_expression(load):
    first, second = (load(SCENE, TOP) for _ in range(2))
    for name, spec in built_in_registry()[Role.FUNCTION].items():
        arguments = FUNCTIONS.get(name) or [BY_NAME.get(each, 2) for each in spec.fields]
        result = getattr(first.functions, name)(*(in_python(first, each) for each in arguments))
        expected = second.eval(f"{name}({', '.join(map(in_xml, arguments))})")
        assert to_literal(result) == to_literal(expected), name


def test_every_action_but_control_flow_is_tried_and_typed():
    registry = built_in_registry()
    assert set(ACTIONS) == set(actions_of(registry)) - CONTROL_FLOW
    for protocol, names in (
        (signatures.Actions, ACTIONS),
        (signatures.Functions, registry[Role.FUNCTION]),
    ):
        assert {name for name, each in vars(protocol).items() if inspect.isfunction(each)} - {
            "__init__",
            "__subclasshook__",
        } == set(names)


def test_every_action_does_what_its_element_does(load):
    def element(name, arguments):
        bare = ("to", "by", "that")
        attributes = " ".join(
            f'{k}="{in_xml(v)}"'
            if k in bare
            else f'{k}="{v if type(v) is str else "{" + in_xml(v) + "}"}"'
            for k, v in arguments.items()
            if type(v) is not dict
        )
        children = "".join(element(k, v) for k, v in arguments.items() if type(v) is dict)
        return f"<{name} {attributes}>{children}</{name}>"

    scene, top = SCENE, TOP.replace("event.n", "1")
    for name, (subject, arguments) in ACTIONS.items():
        rule = f'<on event="do_{name}">{element(name, arguments)}</on>'
        top += f'<on event="start" if="false"><emit event="do_{name}"/></on>' + rule * (not subject)
        if subject:
            at = scene.index(">", scene.index(f'name="{subject}"')) + 1
            scene = scene[:at] + rule + scene[at:]
    game = load(scene, top, settings='gravity="0 900"')
    game.actions.save(slot="one")
    game.step(3)
    start = game.snapshot()

    def outcome(act):
        game.restore(start)
        act()
        game.step(5)
        # Python's spawn has a definition of its own, which the hash would show.
        coins = [(coin.x, str(coin.parent)) for coin in game.all("coin")]
        return coins if name == "spawn" else game.state_hash(), game.finished

    for name, (subject, arguments) in ACTIONS.items():

        def call(name=name, subject=subject, arguments=arguments):
            values = {k: in_python(game, v) for k, v in arguments.items()}
            getattr(game.actions, name)(*[game[subject]] if subject else [], **values)

        assert outcome(call) == outcome(lambda name=name: game.emit(f"do_{name}")), name


def test_text_stays_text(game, capsys):
    sign, text = game["sign"], "{game.score} {{ [1"
    game.actions.log(text=text)
    game.actions.change(sign, text={"value": text})
    game.actions.call(routine="reward", points=1, why=text)
    game.actions.add(name="game.log", by=[text])
    game.step(2)
    assert (capsys.readouterr().out, sign.text.value, game.vars.log) == (
        f"{text}\n",
        text,
        [text] * 2,
    )
    assert game.functions.split(text, between="?") == [text]


def test_arguments_and_results_are_pythons(game):
    functions, hero = game.functions, game["hero"]
    assert list(range(functions.count("coin"))) == [0, 1]
    assert functions.nearest("coin", to=hero).x == 90
    assert functions.distance(np.array([3, 4]), (0, 0)) == 5
    assert functions.clamp(np.float32(5), high=np.int64(2), low=0) == 2
    coin = game.actions.spawn(extends="coin", worth=5, name="prize", parent=None)
    assert (coin, coin.worth) == (game["prize"], 5)
    game.actions.destroy(hero, target=[])
    game.actions.destroy(target=(each for each in game.all("coin") if each.x < 50))
    assert hero and [each.x for each in game.all("coin")] == [90]
    game.vars.score += 2
    game.scene_vars.gravity = (0, 5)
    assert game.eval("[game.score, scene.gravity]") == [2, [0, 5]]
    assert "nearest" in dir(functions) and not hasattr(game.actions, "fly")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("game.functions.neerest", "no function 'neerest'. Did you mean 'nearest'?"),
        ("game.actions.wait", "<wait> is control flow"),
        ("game.vars.scor", "no variable 'scor'. Did you mean 'score'?"),
        ("game.functions.sqrt(-1)", "sqrt() has no answer"),
        ("game.functions.sqrt('4')", "In 'x' of sqrt(): Expected a number, not the text '4'."),
        ("game.functions.sqrt(1, 2)", "sqrt(x) cannot take 2"),
        ("game.functions.sqrt(1, x=2)", "'x' twice"),
        ("game.functions.clamp(1, lo=2)", "no parameter 'lo'. Did you mean 'low'?"),
        ("game.functions.nearest('coin')", "nearest() needs 'to'."),
        ("game.functions.count('con')", "Did you mean 'coin'?"),
        ("game.actions.play('ding')", "as in play(sound=…"),
        ("game.actions.play(sond='ding')", "play() has no field 'sond'. Did you mean 'sound'?"),
        ("game.actions.burst(count=2)", "burst() needs 'particles'."),
        ("game.actions.carve(circle=2, box=(1, 1))", "not both"),
        ("game.actions.impulse(x=1)", "needs an entity with <body>"),
        ("game.actions.impulse(hero, x=1)", "'hero' has no <body>"),
        ("game.actions.impulse(target=[1])", "In 'target' of impulse(): Expected a selector"),
        ("game.actions.navigate(game['walker'], x=1)", "'x' and 'y' together"),
        ("game.actions.destroy()", "needs a 'target'"),
        ("game.actions.destroy(hero, target=None)", "'target' of destroy() is None"),
        ("game.actions.destroy(None)", "this is none"),
        ("game.actions.set(name='score', to=1)", "write 'game.score'"),
        ("game.actions.tween(hero, name='x', seconds=1)", "needs 'to' or 'by'"),
        ("game.actions.tween(hero, name='x', to='{1}', seconds=1)", "Expected a number"),
        ("game.actions.change(hero, lite={})", "no component 'lite'"),
        ("game.actions.change(hero, light={}, body={})", "<body>"),
        ("game.actions.call(routine='reward')", "needs 'points'"),
        ("game.actions.call(routine='reward', points='1')", "Expected a number"),
        ("game.actions.call(routine='reward', point=1)", "Did you mean 'points'?"),
        ("game.actions.call(routine='vanish')", "uses 'self'"),
        ("game.actions.call(routine='mark')", "uses 'self'"),
        (
            "game.actions.call(game['crate'], routine='heal')",
            "'crate' has no variable or component 'hp'",
        ),
        ("game.actions.jump(other['hero'])", "belongs to another game"),
        ("game.functions.mass(other['crate'])", "belongs to another game"),
        ("game.run(3)", "Expected an instance"),
    ],
)
def test_a_wrong_call_says_why_and_changes_nothing(game, load, call, message):
    other = load(SCENE, TOP) if "other" in call else None
    before = game.state_hash()
    with pytest.raises(engine.GameError) as caught:
        eval(call, {"game": game, "hero": game["hero"], "other": other})
    assert message in str(caught.value)
    assert game.state_hash() == before


PLUGIN = """
import esper
import engine

@engine.function
def richest(game: engine.Game, selector: engine.Selector, tint: engine.Color = "red") -> str:
    return f"{max(each.worth for each in game.functions.all(selector))} {tint}"

@engine.action
class Gild:
    target: engine.Targets = None
    factor: int = 2

    def run(self, game: engine.Game, context: engine.Context) -> None:
        for entity in context.subjects(self.target):
            entity.worth *= self.factor
        game.actions.emit(context, event="ping", n=self.factor)

@engine.system
class Midas(esper.Processor):
    def process(self, game: engine.Game) -> None:
        if game.tick == 1:
            game.run(Gild(factor=3), game.all("coin")[0])
            game.actions.call(routine="later", text=game.functions.richest("coin"))
"""


def test_plugins_call_and_are_called(load, write):
    write(PLUGIN, "gold.py")
    game = load(SCENE, f'<plugin file="gold.py"/>{TOP}')
    game.actions.gild(target="coin")
    assert game.functions.richest("coin", tint="blue") == "2.0 #0000ff"
    game.step(31)
    assert game.vars.log == [2, 3, "6.0 #ff0000"]


@pytest.mark.parametrize("way", ["snapshot", "save", "edit"])
def test_waits_and_tweens_that_python_starts_are_kept(game, write, way):
    game.actions.call(game["hero"], routine="heal")
    game.actions.call(routine="later", text="done")
    game.actions.tween(name="game.score", by=60, seconds=1)
    game.step(10)
    if way == "edit":
        text = open("game.xml").read()  # noqa: PTH123, SIM115
        editor = LiveEditor(game)
        added = '<on event="tick"/><routine name="heal"><let name="gain" to="1"/>'
        write(text.replace('<routine name="heal">', added).replace('hp" by="1"', 'hp" by="gain"'))
        assert editor.reload([game.program.path.resolve()]), editor.error
    else:
        game.save("run.save")
        copy = engine.load("game.xml")
        copy.restore(game.snapshot() if way == "snapshot" else "run.save")
    for ticks, hp, log in ((19, 3, []), (1, 4, ["done"]), (5, 4, ["done"])):
        game.step(ticks)
        assert (game["hero"].hp, game.vars.log) == (hp, log)
    assert game.vars.score == pytest.approx(35)
    if way != "edit":
        copy.step(25)
        assert copy.state_hash() == game.state_hash()
        game.save("run.save")  # it now holds an entity that the routine spawned
        copy.restore("run.save")
        for each in (game, copy):
            each.step(20)
        assert copy.state_hash() == game.state_hash() and len(copy.all("coin")) == 2


def test_a_type_checker_finds_wrong_calls(write):
    right = [
        'game.actions.tween(hero, name="x", to=3, seconds=1, ease="out")',
        'game.actions.change(hero, light={"radius": 3}, shape=None)',
        'range(game.functions.count("coin"))',
        "game.raycast_many([(0, 0)], [1, 2], 3).normal.sum()",
        "game.body(hero).apply_impulse_at_local_point((1, 0))",
    ]
    wrong = [
        "game.actions.plai()",
        'game.actions.play(sond="a")',
        'game.actions.tween(hero, name="x", to=3, seconds=1, ease="uot")',
        'game.actions.change(hero, light={"radios": 3})',
        'game.functions.ray(0, 0, "up", 1)',
        'game.functions.nearest("coin", hero).x',
        "game.raycast(hero, 0, 1).normal",
    ]
    start = ["import engine", 'game = engine.load("a.xml")', 'hero = game["hero"]']
    write("\n".join(start + right + wrong), "script.py")
    words = [
        "-m",
        "mypy",
        "--cache-dir",
        ROOT / ".mypy_cache",
        "--config-file",
        ROOT / "pyproject.toml",
    ]
    words += [engine.__path__[0], f"{ROOT.cwd()}/script.py"]
    found = subprocess.run(
        [sys.executable, *words], capture_output=True, text=True, cwd=ROOT
    ).stdout
    lines = {
        int(line.split(":")[1])
        for line in found.splitlines()
        if "script.py" in line and "error" in line
    }
    assert lines == set(range(len(start + right) + 1, len(start + right + wrong) + 1)), found
