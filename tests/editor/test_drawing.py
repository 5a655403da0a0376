"""Drawing, reshaping, snapping and aligning, by mouse and keys."""

import pytest

GAME = """<game size="400 300" background="black">
  <material name="moss" fill="lime"/>
  <template name="guard"><vision range="80" cone="60"/><navigator/></template>
  <scene name="main">
    <entity x="200" y="275"><terrain box="300 50" fill="red"/></entity>
    {}
  </scene>
</game>
"""
RED, LIME, BLACK = (255, 0, 0), (0, 255, 0), (0, 0, 0)


@pytest.fixture
def scene(edit):
    def scene(xml="<!-- more -->", game=GAME):
        ui = edit(game.replace("{}", xml), size=(1000, 480))
        ui.workbench.view.cameras["main"].zoom = 1
        ui.frames()
        ui.first = ui.text
        return ui

    return scene


def added(ui):
    return [line.strip() for line in ui.text.splitlines() if line not in ui.first.splitlines()]


def select(ui, name):
    ui.editor.select([ui.editor.game.world.find(name)])
    ui.frames()


def test_a_box_is_previewed_as_terrain_and_snaps_to_a_corner(scene):
    ui = scene()
    ui.press("r")
    ui.click("material")
    ui.click("moss")
    ui.click("One-way")
    ui.drag((53, 247), (110, 150), lets_go=False)
    assert ui.color_at(80, 200) == LIME and ui.text == ui.first
    ui.button(False)
    terrain = '<terrain box="60 100" material="moss" oneway="true"/>'
    assert added(ui) == [f'<entity x="80" y="200">{terrain}</entity>']
    ui.press("ctrl+z")
    ui.drag((53, 247), (110, 150), lets_go=False)
    ui.press("escape")
    ui.button(False)
    assert ui.text == ui.first and ui.color_at(80, 200) == BLACK


def test_a_cut_heals_behind_it_and_spares_what_is_newer(scene):
    ui = scene()
    ui.press("o")
    ui.click("A cut in terrain")
    ui.drag((100, 252), (140, 230), lets_go=False)
    assert ui.color_at(100, 285) == BLACK
    ui.move((100, 220))
    assert (ui.color_at(100, 270), ui.color_at(100, 285)) == (BLACK, RED)
    ui.button(False)
    assert added(ui) == ['<entity x="100" y="250"><terrain circle="30" cut="true"/></entity>']
    ui.press("r")
    ui.click("Terrain")
    ui.drag((210, 200), (230, 270))
    ui.press("v")
    ui.drag((100, 250), (230, 250), "alt", lets_go=False)
    assert [ui.color_at(x, 265) for x in (100, 220, 245)] == [RED, (128, 128, 128), BLACK]


def test_a_draft_follows_the_options_and_backspace(scene):
    ui = scene()
    ui.press("p")
    for point in ((100, 200), (200, 200), (150, 290)):
        ui.click(point, "alt")
    ui.click("A cut in terrain")
    assert (ui.color_at(150, 220), ui.color_at(150, 260)) == (BLACK, BLACK)
    ui.press("backspace")
    assert ui.color_at(150, 260) == RED and ui.text == ui.first


def test_polygons_and_curves_are_clicked_out_in_any_view(scene):
    ui = scene(game=GAME.replace('name="main"', 'name="main" view="isometric"'))
    ui.press("g", "p")
    ui.click("A physics body")
    for point in ((96, 96), (192, 96), (32, 192)):
        ui.click(point)
    ui.press("backspace")
    for point in ((96, 192), (96, 96)):
        ui.click(point)
    shape = '<shape points="-32,-32 64,-32 -32,64"/>'
    assert added(ui) == [f'<entity x="128" y="128">{shape}<collider/><body/></entity>']
    ui.press("ctrl+z", "c")
    for point in ((96, 96), (192, 96), (96, 192)):
        ui.click(point)
    ui.press("enter")
    assert shape.replace("points", "spline") in ui.text


def test_resizing_keeps_the_far_side_of_a_turned_child(scene):
    child = '<entity name="a" x="20"><shape box="40 30"/><collider box="40 30"/></entity>'
    ui = scene(f'<entity x="200" y="60" angle="90" scale="2">{child}</entity>')
    select(ui, "a")
    ui.drag((230, 100), (250, 110))
    resized = child.replace("40 30", "40 40").replace('x="20"', 'x="20" y="-5"')
    assert ui.text == ui.first.replace(child, resized)


def test_reaches_are_dragged_and_expressions_are_kept(scene):
    ui = scene(
        '<entity name="a" extends="guard" x="200" y="100" flip_x="true"/>'
        '<entity name="b" x="200" y="100"><light radius="{50 + 2 * 20}" cone="180"/></entity>'
        '<entity name="c" x="200" y="100"><shape box="{2 * 40} 80"/></entity>'
    )
    select(ui, "a")
    ui.drag((120, 100), (100, 100))
    ui.drag((113, 150), (200, 150), "ctrl")
    assert '<vision range="100" cone="180"/>' in ui.text
    select(ui, "b")
    ui.drag((290, 100), (300, 100))
    ui.drag((200, 200), (100, 100))
    assert '<light radius="{60 + 2 * 20}"/>' in ui.text
    select(ui, "c")
    ui.drag((240, 140), (260, 160))
    assert "{2 * 40} 80" in ui.text and "worked out by" in ui.editor.message.text


def test_points_are_moved_added_and_deleted(scene):
    ui = scene('<entity name="a" x="100" y="100"><terrain points="0,0 100,20 0,100"/></entity>')
    ui.press("n")
    ui.click((120, 130))
    ui.drag((200, 120), (230, 103))  # comes level with its neighbour
    ui.drag((100, 150), (60, 150))
    assert 'points="0,0 130,0 0,100 -40,50"' in ui.text
    ui.click((100, 100))
    ui.press("delete", "delete")
    assert 'points="130,0 0,100 -40,50"' in ui.text and "at least 3" in ui.editor.message.text
    ui.click("Smooth")
    assert '<terrain spline="130,0 0,100 -40,50"/>' in ui.text


def test_a_path_keeps_its_curves_and_its_holes(scene):
    path = "M0,0 C0,-80 120,-80 120,0 L120,60 L0,60 Z M40,20 L80,20 L60,40 Z"
    ui = scene(f'<entity name="a" x="100" y="100"><shape path="{path}"/></entity>')
    select(ui, "a")
    ui.press("n")
    ui.drag((160, 140), (160, 148), "alt")
    assert ui.text == ui.first.replace("L60,40", "L60,48")
    ui.click((160, 40))
    assert '"M0,0 C0,-40 30,-60 60,-60 C90,-60 120,-40 120,0 L120,60' in ui.text
    ui.drag((190, 40), (160, 10))
    assert "C0,-40 60,-30 60,-60 C60,-90 120,-40" in ui.text


def test_a_route_and_a_patrol_are_drawn_and_changed_in_paused_play(scene):
    ui = scene(
        '<entity name="a" x="100" y="100"><shape circle="9"/></entity>'
        '<entity name="b" extends="guard" x="300" y="50"/>'
    )
    ui.press("n")
    for name, label, end in (("b", "Draw a patrol", 300), ("a", "Draw a route", 200)):
        select(ui, name)
        ui.click(label)
        ui.click((end, 102))
        ui.press("enter")
    assert 'patrol="300,102 300,50"' in ui.text and '<route path="M0,0 L100,0"/>' in ui.text
    ui.press("f5")
    ui.frames(20)
    ui.press("f6", "g")
    assert ui.editor.game["a"].x > 120
    ui.drag((200, 100), (208, 160))
    assert '<route path="M0,0 L108,60"/>' in ui.text


def test_moving_snaps_and_the_menu_aligns(scene):
    boxes = ((60, 50, 20), (120, 80, 40), (300, 120, 20))
    ui = scene(
        "".join(f'<entity x="{x}" y="{y}"><shape box="{s} {s}"/></entity>' for x, y, s in boxes)
    )
    ui.drag((300, 120), (290, 236))
    assert 'x="290" y="240"' in ui.text
    ui.drag((290, 240), (290, 226), "alt")
    ui.drag((20, 10), (380, 240))
    ui.click("Arrange")
    ui.click("Align bottoms")
    ui.press("alt+shift+h")
    assert all(f'x="{x}" y="{y}"' in ui.text for x, y in ((60, 226), (175, 216), (290, 226)))
