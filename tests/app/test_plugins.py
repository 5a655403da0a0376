import sys
import textwrap

import esper
import pytest
from helpers import LOG, ROOT, note, pixels

import engine

DRIFT = """
@engine.component
class Drift:
    speed: float = 10.0
"""


@pytest.fixture
def extended(load, write):
    """Loads a game with a plugin, whose given source starts on line 2."""

    def extended(source, scene="", top=""):
        write(f"import esper, engine, typing\n{textwrap.dedent(source).lstrip()}", "extra.py")
        return load(scene, f'<plugin file="extra.py"/>{top}')

    return extended


def system(body):
    lines = textwrap.indent(textwrap.dedent(body).strip(), " " * 8)
    return (
        f"{DRIFT}@engine.system\nclass S(esper.Processor):\n    def process(self, game):\n{lines}"
    )


def test_a_plugin_serves_only_the_game_that_names_it(extended, mistakes):
    assert extended(DRIFT, '<entity name="e"><drift/></entity>')["e"].drift.speed == 10
    assert "cannot hold <drift>" in mistakes("<entity><drift/></entity>")[0]


def test_an_installed_module_can_be_a_plugin(load, write, tmp_path, monkeypatch):
    write(f"import engine\n{DRIFT}", "site/drifting/__init__.py")
    monkeypatch.syspath_prepend(tmp_path / "site")
    game = load('<entity name="e"><drift speed="3"/></entity>', '<plugin module="drifting"/>')
    del sys.modules["drifting"]
    assert game.eval("e.drift.speed") == 3


def test_every_kind_of_field(extended):
    source = """
    @engine.component
    class HomingMissile:
        lives: int = 1
        armed: bool = False
        mode: typing.Literal["a", "b"] = "a"
        color: engine.Color = "red"
        offset: engine.Pair = (0, 0)
        prey: engine.Entity | None = None
        path: list = []
        note: str | None = None
    """
    game = extended(
        source,
        """<entity name="a"><homing_missile/></entity><entity name="b"><homing_missile lives="3"
        armed="true" mode="b" color="blue" offset="1,2" prey="{a}" path="[4]" note="hi"/></entity>""",
    )
    m = game["b"].homing_missile
    expected = (3, True, "b", "#0000ff", (1, 2), game["a"], [4], "hi")
    assert (m.lives, m.armed, m.mode, m.color, m.offset, m.prey, m.path, m.note) == expected
    game["a"].homing_missile.path.append(1)
    game.set("b.homing_missile.offset[0]", 9)
    assert game.eval("[a.homing_missile.path, b.homing_missile.offset]") == [[1], [9, 2]]
    assert type(m)().path == []
    with pytest.raises(engine.GameError, match="whole number"):
        m.lives = 1.5


def test_espers_own_functions_create_add_remove_and_delete(extended):
    source = system("""
        if game.tick == 1:
            self.made = esper.create_entity(
                engine.Transform(x=20, y=20, vx=60), engine.Shape(box=(10, 10), fill="lime"))
            esper.add_component(game["b"].id, esper.remove_component(game["a"].id, Drift))
        if game.tick == 2:
            esper.add_component(game["b"].id, Drift(speed=99))
            esper.delete_entity(game["a"].id)
        if game.tick == 3:
            esper.delete_entity(self.made, immediate=True)
    """)
    scene = f"""<entity name="a"><drift speed="5"/><on event="destroy">{note("tick")}</on></entity>
    <entity name="b"/>"""
    game = extended(source, scene, LOG)
    game.step()
    assert (game["a"].drift, game["b"].drift.speed) == (None, 5)
    assert pixels(game)[20, [15, 16, 25, 26], 1].tolist() == [0, 255, 255, 0]
    game.step(2)
    assert game.eval("[game.log, b.drift.speed, a]") == [[2], 99, None]
    assert not pixels(game).any()
    assert list(esper.get_entities()) == [game["b"].id]


def test_columns_are_stored_whether_or_not_the_rows_are_neighbours(extended):
    source = system("""
        with game.columns(engine.Transform, Drift) as (transform, drift):
            transform.x += drift.speed
            transform.visible[drift.speed > 1] = False
    """)
    for between in ("", '<entity tags="e"/>'):
        one, two = (f'<entity tags="e"><drift speed="{speed}"/></entity>' for speed in (1, 2))
        game = extended(source, one + between + two)
        game.step(2)
        assert [(e.x, e.visible) for e in game.all("e") if e.drift] == [(2, True), (4, False)]


def test_systems_run_by_stage_then_priority_and_not_without_entities(extended):
    source = DRIFT + "".join(
        f"""
@engine.system({options})
class {name}(esper.Processor):
    priority = {priority}
    def process(self, game):
        game.set("game.log", [*game.eval("game.log"), "{name}", game["e"].x])
"""
        for name, options, priority in [
            ("Late", "stage='late'", 0),
            ("Second", "", 0),
            ("First", "", 5),
            ("Never", "needs=Drift", 0),
        ]
    )
    game = extended(source, '<entity name="e" vx="60"/>', LOG)
    game.step()
    assert game.eval("game.log") == ["First", 0, "Second", 0, "Late", 1]


def test_priority_holds_in_the_stages_outside_a_tick(extended):
    source = "".join(
        f"""
@engine.system(stage="opening")
class {name}(esper.Processor):
    priority = {priority}
    def process(self, game):
        game.set("game.log", [*game.eval("game.log"), "{name}"])
"""
        for name, priority in [("Last", -1), ("Second", 0), ("First", 5)]
    )
    assert extended(source, top=LOG).eval("game.log") == ["First", "Second", "Last"]


def test_a_resource_is_given_the_game_only_if_it_takes_it(load):
    class Tally:
        def __init__(self):
            game = "chess"
            self.wins = {game: 0}

    assert load().resource(Tally).wins == {"chess": 0}


def test_declarations_scene_settings_and_functions_with_the_game(extended, write):
    write(
        """import engine
@engine.declaration
class Spell:
    name: str
    cost: float = 1
@engine.scene_settings
class Weather:
    wind: float = 2
@engine.function
def cost(game, spell: str) -> int:
    return int(game.declared(Spell)[spell].cost)
""",
        "spells.py",
    )
    game = extended("from .spells import *", top='<spell name="fire" cost="4"/>')
    assert game.eval("cost('fire') / 8 + scene.wind") == 2.5


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("def broken(:", "extra.py:2: SyntaxError"),
        ("import not_installed_anywhere", "extra.py:2: ModuleNotFoundError"),
        ("@engine.component\nclass A:\n    a: set = None", "extra.py:2: 'a': The type set"),
        (
            "@engine.component\nclass Transform: pass",
            "game.xml:1: The component 'transform' has the name",
        ),
        ("@engine.system\nclass S(esper.Processor): pass", r"extra.py:2: .*process\(self, game\)"),
        ("@engine.action\nclass A:\n    def run(self): pass", r"run\(self, game, context\)"),
        ("esper.set_handler('a', print)", "game.xml:1: A plugin uses esper as it is imported"),
        (system("esper.delete_entity(game['e'])"), "extra.py:7: In S: .* entity.id"),
        (system("esper.create_entity(Drift)"), "extra.py:7: In S: .* an instance"),
        (system("esper.clear_database()"), r"extra.py:7: In S: esper.clear_database\(\)"),
        (system("1 / 0"), r"extra.py:8: ZeroDivisionError.*\n    1 / 0"),
        (system("game['e'].x = 'far'"), "extra.py:8: Cannot set 'x'. Expected a number"),
        (system("game['e'].drift.speed = float('nan')"), "extra.py:7: In S: 'drift.speed' of 'e'"),
        (
            system("with game.columns(engine.Transform) as t:\n    t.x += float('inf')"),
            "extra.py:8: Cannot set 'x' of 'e'. .* not inf",
        ),
    ],
)
def test_a_plugins_mistake_names_its_line(extended, source, message):
    scene = '<entity name="e"><drift/></entity>' if "Drift" in source else ""
    with pytest.raises(engine.GameError, match=message):
        extended(source, scene).step()


def test_a_failing_function_names_both_the_plugin_and_the_rule(extended):
    source = "@engine.function\ndef boom() -> float:\n    return {}['key']"
    with pytest.raises(engine.GameError, match=r"extra.py:4: KeyError.*for 'e', from game.xml:1"):
        extended(source, '<entity name="e"><on event="start" if="boom()"/></entity>')


def test_flocking_gives_the_same_flight_written_either_way():
    flights = []
    for name in ("flock_loop", "flock_columns"):
        game = engine.load(ROOT / f"games/examples/{name}.xml", variables={"birds": 80})
        game.step(20)
        flights.append([number for bird in game.all("bird") for number in (bird.x, bird.vy)])
    assert flights[0] == pytest.approx(flights[1], abs=1e-6)


def test_a_component_can_be_a_dataclass_have_required_fields_and_use_super(extended):
    source = """
    import dataclasses
    class Base:
        def twice(self): return 2
    @engine.component
    @dataclasses.dataclass
    class Cargo(Base):
        weight: float
        items: list = dataclasses.field(default_factory=list)
        def twice(self): return super().twice() * self.weight
    """
    cargo = extended(source, '<entity name="e"><cargo weight="{1 + 2}"/></entity>')["e"].cargo
    assert (cargo.twice(), cargo.items, type(cargo)(4).weight) == (6, [], 4)


def test_a_moved_or_shared_component_outlives_its_first_owner(extended):
    source = system("""
        a, b, c = (game[name].id for name in "abc")
        esper.add_component(b, esper.remove_component(a, Drift))
        esper.add_component(c, esper.component_for_entity(b, Drift))
        esper.delete_entity(a)
    """)
    game = extended(
        source, '<entity name="a"><drift speed="5"/></entity><entity name="b"/><entity name="c"/>'
    )
    game.step()
    game["b"].drift.speed = 6
    game.destroy(game["b"])
    assert game.eval("c.drift.speed") == 5


def test_a_rule_on_columns_notices_a_missing_component(extended):
    scene = """<repeat count="50"><entity><on event="tick">
    <set name="self.x" to="self.drift.speed"/></on></entity></repeat>"""
    with pytest.raises(engine.GameError, match=r"game.xml:2: .* has no <drift>"):
        extended(DRIFT, scene).step()


def test_columns_of_a_component_that_nothing_has_are_empty(extended):
    body = "with game.columns(engine.Transform, Drift) as (t, d):\n    t.x += d.speed + 1"
    game = extended(system(body), '<entity name="e"/>')
    game.step()
    assert game["e"].x == 0


def test_a_plugin_that_is_named_and_also_imported_runs_once(extended, write):
    write(f"import engine\n{DRIFT}", "drift.py")
    plugins = '<plugin file="drift.py"/><plugin file="extra.py"/>'
    game = extended("from .drift import Drift", '<entity name="e"><drift/></entity>', plugins)
    assert game["e"].drift.speed == 10


ORDERED = """
import esper, engine

def noting(name):
    return lambda self, game: game.set("game.log", [*game.eval("game.log"), name])

@engine.system
class Last(esper.Processor): process = noting("last")
@engine.system(before=[Last])
class First(esper.Processor): process = noting("first")
@engine.system(OPTIONS)
class Middle(esper.Processor): process = noting("middle")
@engine.system(stage="snapshot")
class Taken(esper.Processor): process = noting("taken")
"""


def test_systems_run_before_and_after_those_that_they_name(load, write):
    write(ORDERED.replace("OPTIONS", "after=[First], before=[Last]"), "order.py")
    game = load("", LOG + '<plugin file="order.py"/>')
    game.step()
    game.snapshot()
    assert game.eval("game.log") == ["first", "middle", "last", "taken"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("after=[Last], before=[First]", "before itself"),
        ("stage='late', after=[Last]", "same stage"),
    ],
)
def test_an_impossible_order_is_a_mistake(load, write, options, cause):
    write(ORDERED.replace("OPTIONS", options), "order.py")
    with pytest.raises(engine.GameError, match=rf"order.py:\d+: .*{cause}"):
        load("", LOG + '<plugin file="order.py"/>')


def test_fields_are_written_as_a_dataclass_would_have_them(extended):
    source = """
    from dataclasses import field
    @engine.component
    class Cargo:
        weight: float = field()
        items: list = field(default_factory=lambda: [1])
        count: int = field(default=2)
        at: tuple[float, float] = (0, 0)
    """
    game = extended(source, '<entity name="e"><cargo weight="3" at="4 5"/></entity>')
    cargo = game["e"].cargo
    assert (cargo.weight, cargo.items, cargo.count, cargo.at) == (3, [1], 2, (4, 5))
    assert type(cargo) in game["e"] and engine.Shape not in game["e"]


GRID = """import numpy as np
@engine.component
class Grid:
    cells: np.ndarray = np.zeros(2, np.uint8)
"""


def test_an_array_keeps_the_whole_type_of_its_default(extended):
    game = extended(GRID, '<entity name="e"><grid cells="[1, 2]"/></entity>')
    grid = game["e"].grid
    game.set("e.grid.cells[0]", 9)
    assert (grid.cells.tolist(), grid.cells.dtype) == ([9, 2], "uint8")
    grid.cells = [0.5, 300]
    assert grid.cells.tolist() == [0.5, 300]


def test_columns_of_arrays(extended):
    game = extended(GRID, '<entity name="e"><grid/></entity>')
    with game.columns(type(game["e"].grid)) as grids:
        grids.cells[0][1] = 4
    assert game["e"].grid.cells.tolist() == [0, 4]


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (system("game.score += 1"), "Write game.vars.score."),
        (system("game.held('a')"), "Write game.functions.held."),
        (system("game['e'].transform.vvx"), "Did you mean 'vx'?"),
        (system("game['e'].drift._cache = 1"), "A component holds only its fields"),
        (system("esper.add_component(game['e'], Drift())"), "entity.id"),
        (system("game['e'].drift = Drift()"), "use the action 'change'"),
        (system("game.spawn(shape={})"), "game.actions.change(entity, shape="),
        (system("game.columns(Drift).speed"), "with game.columns("),
        (system("engine.Shape(fill=(255, 0, 0))"), "'rgb(255, 215, 0)'"),
        (system("pass") + "\n    def __init__(self, game): pass", "S is made with no arguments"),
        ("class Drift: pass", "The class Drift needs a mark"),
        ("@engine.component\nclass Drift:\n    speed = 1", "Drift.speed has no type"),
        (DRIFT + "    def draw(self, canvas: engine.Canvas): pass", "must extend engine.Drawable"),
    ],
)
def test_a_common_mistake_says_what_to_write(extended, source, message):
    with pytest.raises(engine.GameError) as caught:
        scene = '<entity name="e"><drift speed="1"/></entity>'
        extended(source, scene, '<var name="score" value="0"/>').step()
    assert message in str(caught.value)


def test_a_system_that_looks_for_an_entity_under_an_overlay_is_told_why(extended):
    game = extended(system("game['e']"), '<entity name="e"/>', '<scene name="menu"/>')
    game.push("menu")
    with pytest.raises(engine.GameError, match="an overlay, in which systems run too"):
        game.step(2)


def test_the_libraries_keep_the_built_in_names_that_a_plugin_takes(extended, write):
    source = """
    @engine.function
    def verbatim(a: float) -> float: return a * 2
    @engine.function
    def language_names(a: float) -> float: return a
    @engine.action
    class NextLanguage:
        step: float
        def run(self, game, context): pass
    @engine.declaration
    class Gym:
        name: str
    """
    write('msgid ""\nmsgstr "Content-Type: text/plain; charset=UTF-8\\n"\n', "de.po")
    top = '<include library="pause"/><language name="de" file="de.po"/><gym name="pewter"/>'
    game = extended(source, '<entity name="picker" extends="language_picker"/>', top)
    game.click(game["picker"])
    game.step(2)
    assert (game.vars.language, game.eval("verbatim(2)")) == ("de", 4)
