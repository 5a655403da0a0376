"""`<line>` and `<trail>`, and plugins whose names hide built-in ones."""

import numpy as np
import pytest
import shapely
from helpers import LOG, note, pixels

from engine.app.loading import built_in_registry
from engine.schema.spec import Role

SMALL = 'size="100 100" background="black"'
ZIGZAG = [(15, 80), (35, 25), (60, 70), (85, 40)]


def brightness(game, **options):
    return pixels(game, **options)[..., 0]


@pytest.mark.parametrize("closed", [False, True])
@pytest.mark.parametrize(
    ("cap", "join"), [("round", "round"), ("butt", "miter"), ("square", "bevel")]
)
def test_a_translucent_line_covers_its_area_once(load, cap, join, closed):
    points = [ZIGZAG[0], ZIGZAG[1], (85, 70)] if closed else ZIGZAG
    text = " ".join(f"{x},{y}" for x, y in points)
    line = f'<line points="{text}" width="10" cap="{cap}" join="{join}" closed="{closed}" opacity="0.5"/>'
    path = (shapely.LinearRing if closed else shapely.LineString)(points)
    area = path.buffer(
        5, 32, cap_style=cap.replace("butt", "flat"), join_style=join.replace("miter", "mitre")
    )
    x, y = np.meshgrid(np.arange(100), np.arange(100))
    covered = shapely.area(shapely.box(x, y, x + 1, y + 1) & area)
    picture = brightness(load(f"<entity>{line}</entity>", root=SMALL))
    assert picture.max() == 128 and abs(picture / 128 - covered).max() < 0.4
    assert picture.sum() / 128 == pytest.approx(area.area, rel=0.01)


def test_hairpins_and_repeated_points_leave_no_holes_or_spikes(load):
    points = [(20, 50), (20, 50), (80, 50), (77, 50), (77, 53), (77, 53), (30, 55)]
    text = " ".join(f"{x},{y}" for x, y in points)
    picture = brightness(load(f'<entity><line points="{text}" width="12"/></entity>', root=SMALL))
    x, y = np.meshgrid(np.arange(100) + 0.5, np.arange(100) + 0.5)
    distances = shapely.distance(shapely.LineString(points), shapely.points(x, y))
    assert (picture[distances < 5] == 255).all() and not picture[distances > 7].any()


ROPE = """<entity name="rope" x="10" y="20" angle="70"><line to="ball" width="4"/></entity>
    <entity name="ball" x="90" y="20"/>"""


def test_a_line_joins_entities_until_one_is_destroyed(load):
    game = load(ROPE, root=SMALL)
    assert (brightness(game)[18:22, 10:90] == 255).all()
    game["ball"].x, game["ball"].vy = 10, 3600
    game.step()
    assert brightness(game)[78, 10] == 255
    assert brightness(game, progress=0.5)[[48, 56], 10].tolist() == [255, 0]
    game.point(11, 60)
    assert game.eval("picked('rope')")
    game.destroy(game["ball"])
    assert not brightness(game).any() and not game.eval("picked('rope')")


def test_each_copy_of_a_template_joins_its_own_parts(load):
    top = """<template name="pole"><line from="top" points="0,0" to="foot" width="4"/>
        <entity name="top" y="-20"/><entity name="foot" x="20"/></template>"""
    scene = '<entity extends="pole" x="10" y="30"/><entity extends="pole" x="60" y="80"/>'
    picture = brightness(load(scene, top, SMALL))
    assert picture[[15, 30, 65, 80, 50], [10, 25, 60, 75, 40]].tolist() == [255] * 4 + [0]


def test_a_misspelt_end_is_refused_at_load(mistakes):
    [message] = mistakes(ROPE.replace('to="ball"', 'to="bal"'))
    assert "Did you mean 'ball'?" in message


def test_a_rope_sags(load):
    picture = brightness(load(ROPE.replace("width", 'sag="40" width'), root=SMALL))
    assert picture[[20, 60, 50], [50, 50, 30]].tolist() == [0, 255, 255]


def test_rules_add_points_to_a_line(load):
    rule = '<on event="tick"><add name="self.line.points" by="[[tick * 20, 50]]"/></on>'
    game = load(f"<entity><line/>{rule}</entity>", root=SMALL)
    assert not brightness(game).any()
    game.step(4)
    assert (brightness(game)[50, 21:59] == 255).all()


@pytest.mark.parametrize("view", ["isometric", "topdown"])
def test_a_line_rises_to_an_entitys_elevation(load, view):
    scene = """<entity name="a" x="70" y="60" elevation="5"><line to="b" width="6"/></entity>
        <entity name="b" x="70" y="60" elevation="40"/>"""
    game = load(scene, root=SMALL, settings=f'view="{view}" eye_height="100"')
    a, b = (np.array(game.eval(f"[screen_x({e}), screen_y({e})]")) for e in "ab")
    picture = brightness(game)
    for x, y in (a, b, (a + b) / 2):
        game.point(x + 0.1, y)
        assert picture[int(y), int(x)] == 255 and game.eval("picked('a')")


COMET = '<entity name="e" x="10" y="50" vx="120"><trail life="0.5" width="20"/>{}</entity>'


def test_a_trail_tapers_fades_and_ends_when_its_entity_rests(load):
    game = load(COMET.format(""), root=SMALL)
    game.step(35)
    picture = brightness(game)
    for x in (35, 50, 65):  # it runs from 20 to 80
        share = (x + 0.5 - 20) / 60
        assert picture[50, x] == pytest.approx(255 * share, abs=2)
        assert picture[:, x].sum() / picture[50, x] == pytest.approx(20 * share, abs=0.3)
    assert not picture[:, :20].any()
    game["e"].vx = 0
    game.step(35)
    version = game.world.columns["trail.samples"].version
    game.step(5)
    assert not brightness(game).any() and version == game.world.columns["trail.samples"].version


def test_a_trail_is_behind_its_entity_and_keeps_up_with_it_between_ticks(load):
    game = load(COMET.format('<shape circle="11" fill="blue"/>').replace("120", "900"), root=SMALL)
    game.step(4)
    picture = pixels(game, progress=0.2)
    assert picture[50, 58].tolist() == [0, 0, 255] and not picture[:, 70:].any()


def test_a_teleport_leaves_no_streak(load):
    game = load(COMET.format("").replace('y="50"', 'y="10"'), root=SMALL)
    game.step(10)
    for y in (90, 10, 90):
        game["e"].y = y
        game.step()
    game.step(10)
    picture = brightness(game)
    assert picture[10, 25] and picture[90, 50] and not picture[22:78].any()


def test_wrapping_leaves_no_streak(load):
    game = load(COMET.format("<wrap/>"), root=SMALL)
    game.step(55)
    picture = brightness(game)
    assert picture[50, 10] and picture[50, 90] and not picture[:, 35:55].any()


def test_a_fast_tween_leaves_a_whole_trail(load):
    rule = '<on event="start"><tween name="self.x" to="400" seconds="0.2"/></on>'
    game = load(f'<entity x="-200" y="50"><trail/>{rule}</entity>', root=SMALL)
    game.step(12)
    assert brightness(game)[50].all()


def test_a_trail_stops_emitting(load):
    game = load(COMET.format(""), root=SMALL)
    game.step(15)
    game["e"].trail.emitting = False
    game.step(15)
    picture = brightness(game)
    assert picture[50, 35] and not picture[:, 48:].any()


def test_trails_and_lines_are_saved(load):
    game = load('<entity name="post"/>' + COMET.format('<line to="{post}"/>'), root=SMALL)
    game.step(20)
    snapshot, picture = game.snapshot(), pixels(game)
    game.save("a.save")
    game.step(5)
    later = game.state_hash()
    for source in (snapshot, "a.save"):
        game.restore(source)
        assert (pixels(game) == picture).all()
        game.step(5)
        assert game.state_hash() == later


def test_variables_entities_and_templates_may_be_called_line_or_trail(load):
    top = '<template name="trail"><var name="line" value="2"/><var name="trail" value="[1]"/></template>'
    rule = '<on event="tick"><add name="self.line" by="self.trail[0]"/></on>'
    game = load(f'<entity name="line" extends="trail">{rule}</entity>', top)
    game.step()
    assert game["line"].line == 3 == game.eval("line.line") and game.eval("count('trail')") == 1


OWN = '<plugin file="own.py"/>'


def test_a_plugins_trail_hides_the_built_in_one(load, write):
    write("from engine import *\n@component\nclass Trail:\n    scent: float = 0", "own.py")
    game = load(COMET.replace("<trail", '<trail scent="2"/><built_in_trail').format(""), OWN, SMALL)
    game.step(20)
    game.save("a.save")
    game.restore("a.save")
    assert game.eval("e.trail.scent") == 2 and brightness(game).any()


def test_a_plugins_event_hides_the_built_in_one(load, write):
    write("import engine\n@engine.event\nclass Click:\n    loudness: float = 0", "own.py")
    rule = f'<on event="click">{note("event.loudness")}</on>'
    game = load(f'<entity name="e"><shape box="90 90"/>{rule}</entity>', OWN + LOG)
    game.click(game["e"])
    game.step(3)
    game.emit("click", loudness=3)
    assert game.eval("game.log") == [3]


def test_a_plugin_may_hide_all_that_the_features_declare(load, write):
    marks = {Role.COMPONENT: "component", Role.EVENT: "event", Role.DECLARATION: "declaration"}
    source, names = "import engine\n", {role: [] for role in marks}
    for role, mark in marks.items():
        for name, spec in built_in_registry()[role].items():
            if "features" in (path := spec.target.__module__) and "input" not in path:
                names[role].append(name)
                cls = name.title().replace("_", "")
                source += f"@engine.{mark}\nclass {cls}:\n    name: str = 'a'\n    own: float = 1\n"
                source += f"{mark}_{name} = {cls}\n"
    write(source, "own.py")
    components = "".join(f"<{name}/>" for name in names[Role.COMPONENT])
    rules = "".join(f'<on event="{name}">{note("event.own")}</on>' for name in names[Role.EVENT])
    top = "".join(f'<{name} name="a"/>' for name in names[Role.DECLARATION])
    game = load(f'<entity name="e" vx="60">{components}{rules}</entity>', OWN + LOG + top, SMALL)
    game.step(3)
    for name in names[Role.EVENT]:
        game.emit(name, own=2)
    game.save("a.save")
    game.restore("a.save")
    assert not pixels(game).any() and game.eval("game.log") == [2] * len(names[Role.EVENT])
    assert all(game.eval(f"e.{name}.own") == 1 for name in names[Role.COMPONENT])


def test_a_built_in_field_cannot_name_a_plugins_declaration(mistakes, write):
    write("import engine\n@engine.declaration\nclass Material:\n    name: str", "own.py")
    scene = '<entity><collider circle="5" material="silk"/></entity>'
    [message] = mistakes(scene, f'{OWN}<material name="silk"/>')
    assert "'material' needs the built-in <material>" in message
