import math

import pytest

import engine

GAME = """<game size="400 300">
  <template name="part"><shape box="100 20" fill="tan"/><collider/><body/></template>
  <scene name="main" gravity="0 900">
    <entity extends="part" x="100" y="150"/>
    <entity name="plank" extends="part" x="180" y="150"/>
    <entity name="weight" extends="part" x="320" y="200" angle="90"/>
  </scene>
</game>"""


@pytest.fixture
def ui(edit):
    driver = edit(GAME, size=(1000, 500))
    driver.workbench.view.snapping.grid = 10
    driver.press("g", "j")
    return driver


def choose(ui, kind):
    ui.click("joint type")
    ui.click(kind)


def played():
    game = engine.load("game.xml")
    game.step(90)
    return game


def test_clicks_hinge_two_bodies_and_hang_them_from_the_world(ui):
    ui.click((140, 150))
    ui.click((60, 150))
    assert ui.text.count('<entity x="-40"><joint/></entity>') == 2
    first, second = played().all("part")[:2]
    assert math.dist((first.x, first.y), (60, 150)) == pytest.approx(40, abs=1)
    assert math.dist(engine.world_point(first, (40, 0)), engine.world_point(second, (-40, 0))) < 1


@pytest.mark.parametrize("kind", ["pin", "rope", "spring", "slide"])
def test_a_drag_from_the_ceiling_holds_a_body(ui, kind):
    choose(ui, kind)
    ui.drag((320, 60), (320, 160))
    assert f'<entity x="-40"><joint type="{kind}" end="-100 0"/></entity>' in ui.text
    game = played()
    assert 195 < game["weight"].y < 260 and game["plank"].y > 900


def test_two_selected_bodies_are_joined_wherever_the_click_is(ui):
    ui.press("v")
    ui.click((70, 150))
    ui.click((320, 230), keys="shift")
    ui.press("j")
    choose(ui, "weld")
    ui.click((250, 80))
    assert 'y="150" name="part2"/>' in ui.text and '<joint type="weld" to="{part2}"/>' in ui.text
    game = engine.load("game.xml")
    game["weight"].vx = 300
    game.step(30)
    ends = [(each.x, each.y) for each in (game["part2"], game["weight"])]
    assert game["part2"].x > 120 and math.dist(*ends) == pytest.approx(math.hypot(220, 50), abs=3)
    ui.press("ctrl+z")
    assert ui.text == GAME


def test_a_joints_end_is_dragged_and_empty_space_is_refused(ui):
    ui.click((200, 50))
    assert "no body here" in ui.editor.message.text and ui.text == GAME
    choose(ui, "rope")
    ui.drag((200, 150), (200, 50))
    ui.drag((200, 50), (240, 30))
    assert '<entity x="20"><joint type="rope" end="40 -120"/></entity>' in ui.text
