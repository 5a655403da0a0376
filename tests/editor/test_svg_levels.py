"""Editing the objects of a level that is drawn in SVG."""

import re
from pathlib import Path

import pytest
import shapely

from engine.editor import commands, structure
from engine.editor.figures import figures_of
from engine.editor.panels.tree import title_of
from engine.editor.sources import Field
from engine.editor.state import Editor
from engine.editor.svg_objects import objects_in, world_pivot
from engine.editor.viewport import world_outlines

GAME = """<game size="800 600" background="black">
  <material name="ice" friction="0"/>
  <template name="bat"><var name="hp" value="1"/><shape circle="10" fill="orchid"/></template>
  <template name="gem"><shape box="8 8"/></template>
  <template name="crate"><collider/><body/></template>
  <scene name="main"><level file="level.svg"{}/></scene>
</game>
"""
LEVEL = """<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink"
     xmlns:inkscape="http://www.inkscape.org/namespaces/inkscape" width="800" height="600">
  <defs><g id="bush"><circle r="20" fill="green"/><circle cx="20" r="10" fill="lime"/></g></defs>
  <g inkscape:groupmode="layer" inkscape:label="Ground">
    <!-- A comment -->
    <rect id="wall" x="100" y="100" width="200" height="40" fill="red" stroke="blue" stroke-width="4"/>
    <path inkscape:label="hill # steep" d="M0,600 V500 C100,400 200,400 300,500 V600 Z" style="fill:tan"/>
    <use xlink:href="#bush" transform="translate(500 500) scale(2)"/>
    <g transform="matrix(0,2,-2,0,700,100)"><rect id="post" width="5mm" height="20" x="1mm"/></g>
    <circle id="stone" cx="400" cy="50" r="10"/>
    <use id="twin" xlink:href="#stone" transform="translate(50 0)"/>
    <rect inkscape:label="crate" x="380" y="280" width="40" height="40" fill="peru" stroke="#000"/>
    <circle inkscape:label="bat name=boss" cx="600" cy="300" r="8"/>
    <path inkscape:label="path=beat" d="M300,150 H350" transform="scale(2)" stroke="red"/>
  </g>
  <g inkscape:groupmode="layer" inkscape:label="gem" transform="translate(10 0)">
    <circle cx="40" cy="300" r="8"/>
  </g>
</svg>
"""
TITLES = [
    "wall",
    "hill # steep",
    "bush",
    "post",
    "stone",
    "stone twin",
    "crate",
    "boss",
    "gem circle",
]


@pytest.fixture
def level(tmp_path):
    (path := tmp_path / "level.svg").write_text(LEVEL)
    return path


@pytest.fixture
def ui(edit, level):
    driver = edit(GAME.format(""), size=(1000, 600))
    driver.workbench.view.cameras["main"].zoom = 0.5
    driver.frames()
    return driver


@pytest.fixture
def editor(request, write, level):
    editor = Editor(Path(write(GAME.format(getattr(request, "param", "")))))
    yield editor
    editor.close()


def changed(level):
    return [
        line.strip() for line in level.read_text().splitlines() if line not in LEVEL.splitlines()
    ]


def choose(editor, title):
    editor.select([next(each for each in editor.index.keys if title_of(each) == title)])
    return editor.selection[0]


def nudge(editor, offset):
    records = commands.outermost(editor.selection)
    commands.adjust(editor, "Move", {each: commands.moved_by(each, offset) for each in records})


def area_of(editor, title):
    records = (each for each in editor.index.keys if title_of(each) == title)
    lines = (line for each in records for line in world_outlines(editor.game.scene_instance, each))
    return shapely.union_all([shapely.Polygon(zip(e.real, e.imag, strict=True)) for e in lines])


def test_a_fill_and_its_stroke_are_listed_selected_and_dragged_as_one(ui, level):
    assert [title_of(record) for record, _ in ui.workbench.tree.rows()] == TITLES
    ui.drag((150, 120), (150, 220), lets_go=False)
    assert ui.color_at(150, 220) == (255, 0, 0) and ui.color_at(150, 100) == (0, 0, 0)
    ui.button(False)
    ui.frames()
    assert changed(level) == [LEVEL.splitlines()[5].strip().replace('y="100"', 'y="200"')]
    assert [title_of(each) for each in ui.editor.selection] == ["wall"]
    ui.set_field("label", to="ice oneway")
    assert 'inkscape:label="ice oneway"' in changed(level)[0]
    ui.press("ctrl+z", "ctrl+z")
    assert level.read_text() == LEVEL


def test_a_wall_is_resized_by_its_side_and_a_curve_by_its_point(ui, level):
    ui.click((150, 120))
    ui.drag((100, 120), (60, 120))
    assert 'x="60" y="100" width="240" height="40"' in changed(level)[0]
    ui.click((150, 550))
    ui.press("n")
    ui.drag((300, 600), (360, 580))
    assert 'd="M0,600 L0,500 C100,400 200,400 300,500 L360,580 Z"' in changed(level)[1]


def test_what_is_drawn_goes_into_the_chosen_file(ui, level):
    ui.press("r")
    ui.drag((500, 180), (560, 220))
    assert re.fullmatch(
        r'<rect x="\d+" y="\d+" width="60" height="40" fill="gray"/>', *changed(level)
    )
    assert [title_of(each) for each in ui.editor.selection] == ["Ground rect"]
    ui.click("adds to")
    ui.click(["adds to", ui.path.name])
    ui.drag((500, 380), (560, 420))
    assert '<terrain box="60 40"/>' in ui.text and len(changed(level)) == 1


@pytest.mark.parametrize("editor", ["", ' x="30" y="-20" scale="1.5"'], indirect=True)
def test_every_object_moves_turns_and_scales_about_its_centre_and_alone(editor):
    for title in TITLES:
        before = {each: area_of(editor, each) for each in TITLES}
        record = choose(editor, title)
        centre = world_pivot(record)
        changes = commands.moved_by(record, 12 - 7j)
        size = commands.number_of(record, commands.SCALE)
        changes |= {commands.ANGLE: (0, 30), commands.SCALE: (size, size * 2)}
        commands.adjust(editor, "Move", {record: changes})
        assert not editor.message.is_error, editor.message
        about = centre.real, centre.imag
        moved = shapely.affinity.scale(before[title], 2, 2, origin=about)
        moved = shapely.affinity.translate(shapely.affinity.rotate(moved, 30, about), 12, -7)
        for each, wanted in (before | {title: moved}).items():
            assert area_of(editor, each).hausdorff_distance(wanted) < 0.3, (title, each)


@pytest.mark.parametrize(
    ("title", "written"),
    [
        ("bush", 'transform="translate(510 500) scale(2)"'),
        ("hill # steep", 'transform="translate(10 0)"'),
        ("post", 'x="1mm" y="-5"'),
        ("stone", '<use id="twin" xlink:href="#stone" transform="translate(40 0)"/>'),
    ],
)
def test_a_move_is_the_smallest_edit(editor, level, title, written):
    choose(editor, title)
    nudge(editor, 10)
    assert written in changed(level)[-1]


@pytest.mark.parametrize(
    ("title", "field", "text", "written"),
    [
        ("hill # steep", ("terrain", "material"), "ice", '"hill ice # steep"'),
        ("hill # steep", ("terrain", "solid"), "false", '"hill decor # steep"'),
        ("hill # steep", ("terrain", "fill"), "#f008", '"fill:#ff0000;fill-opacity:0.53"'),
        ("wall", ("terrain", "fill"), "gold", 'fill="gold" stroke="blue"'),
        ("wall", ("terrain", "points"), "0,0 9,0 0,9", '<polygon id="wall" fill="red"'),
        ("post", ("terrain", "box"), "40 75.59", 'width="10mm" height="20" x="-1.5mm"'),
        ("boss", ("var", "hp"), "{1 + 2}", '"bat name=boss hp={1 + 2}"'),
        ("boss", ("", "extends"), "gem", '"gem name=boss"'),
        ("boss", ("", "name"), None, '"bat"'),
        ("boss", ("", "tags"), "a b", "tags='a b'"),
        ("boss", ("shape", "circle"), "20", "name=boss shape.circle=20"),
        ("crate", ("body", "mass"), "3", '"crate body.mass=3"'),
    ],
)
def test_fields_are_written_as_labels_paint_and_geometry(
    editor, level, title, field, text, written
):
    choose(editor, title)
    structure.set_field(editor, editor.targets, Field(*field), text)
    assert not editor.message.is_error, editor.message
    (line,) = changed(level)
    assert written in line and len(editor.selection) == 1


def test_a_label_gains_and_loses_a_component(editor, level):
    choose(editor, "boss")
    structure.add_component(editor, *structure.addable_components(editor, "light")[:1])
    structure.set_field(editor, editor.targets, Field("light", "radius"), "50")
    assert '"bat name=boss light.radius=50"' in changed(level)[0]
    structure.remove_component(editor, "light")
    assert level.read_text() == LEVEL


def test_selecting_every_entity_moves_each_object_once(editor, level):
    editor.select(editor.index.keys)
    before = [world_pivot(each) for each in editor.selection]
    nudge(editor, 10)
    after = [world_pivot(each) - 10 for each in editor.selection]
    assert len(after) == len(TITLES) and after == pytest.approx(before, abs=0.01)


def test_a_wrong_label_is_refused(editor, level):
    choose(editor, "boss")
    structure.set_field(editor, editor.targets, Field("", "label"), "bat hpp=2")
    assert "Did you mean 'hp'" in editor.message.text and level.read_text() == LEVEL


def test_the_points_of_a_turned_curve_are_its_own(editor, level):
    commands.adjust(editor, "Turn", {choose(editor, "hill # steep"): {commands.ANGLE: (0, 90)}})
    (figure,) = figures_of(editor.selection[0])
    assert len(figure.chains[0].nodes) == 4
    structure.set_field(editor, editor.targets, *figure.texts(figure.chains).popitem())
    assert 'd="M0,600 L0,500 C100,400 200,400 300,500 L300,600 Z"' in changed(level)[0]


def test_a_route_is_reshaped_where_its_line_is_drawn(editor, level):
    choose(editor, "boss")
    structure.set_field(editor, editor.targets, Field("", "label"), "bat route=beat")
    route = figures_of(editor.selection[0])[-1]
    assert route.value == "M600,300 L700,300"
    structure.set_field(editor, editor.targets, route.fields[0], "M600,300 L700,200")
    assert 'd="M300,150 L350,100" transform="scale(2)"' in changed(level)[1]


def test_copies_get_their_own_ids_and_names_and_keep_their_layers_label(editor, level):
    editor.select([choose(editor, "wall"), choose(editor, "boss")])
    commands.duplicate(editor)
    assert [title_of(each) for each in editor.selection] == ["wall2", "boss2"]
    commands.delete(editor)
    assert level.read_text() == LEVEL
    choose(editor, "gem circle")
    commands.paste(editor, commands.copy(editor), 200 + 200j)
    assert changed(level) == ['<circle cx="190" cy="200" r="8"/>']
    assert editor.selection[0].archetype.label == "gem"


@pytest.mark.parametrize("editor", ["", ' x="30" y="-20" scale="1.5"'], indirect=True)
@pytest.mark.parametrize(
    "xml",
    [
        '<entity extends="gem" name="new" x="70" y="80"/>',
        '<entity extends="bat" name="new" x="70" y="80" angle="20" scale="2"/>',
        '<entity name="new" x="70" y="80" angle="9"><terrain box="40 20" material="ice"/></entity>',
        '<entity name="new" x="70" y="80"><terrain spline="0,0 90,0 40,70" oneway="true"/></entity>',
    ],
)
def test_an_entity_is_the_same_in_the_drawing_as_in_xml(editor, level, xml):
    areas = []
    for name in ("level.svg", editor.path.name):
        editor.adds_to = name
        with editor.editing("Add") as edit:
            commands.add_to_scene(editor, edit, xml)
        is_drawn = editor.selection[0] in objects_in(editor.game.world).sources
        assert is_drawn == (editor.adds_to == "level.svg")
        areas.append(area_of(editor, "new"))
        editor.undo()
    if "extends" in xml and "scale" in editor.path.read_text():  # as the level's others are
        areas[1] = shapely.affinity.scale(areas[1], 1.5, 1.5)
    assert areas[0].hausdorff_distance(areas[1]) < 0.2
