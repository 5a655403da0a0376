"""The inspector, worked by keys and clicks as the window would pass them on."""

import random
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pytest
from helpers import PONG, command
from inspector_driver import InspectorDriver

import engine
from engine.app.loading import compile_game
from engine.app.recording import Replay, start
from engine.app.session import GameDriver
from engine.editor import gizmos
from engine.editor.gui import theme
from engine.editor.session import AuthorSession

GAME = """<game size="480 360">
  <var name="score" value="0"/><control name="jump" keys="space"/><control name="fire" keys="mouse_left"/>
  <template name="thing"><shape box="40 40" fill="red"/></template>
  <scene name="main">
    <entity name="floor" x="100" y="100"><shape box="160 160" fill="blue"/></entity>
    <entity name="hero" extends="thing" x="100" y="100">
      <var name="lives" value="3"/>
      <on event="press" control="jump"><add name="game.score" by="6 / self.lives"/></on>
      <on event="press" control="fire"><add name="game.score" by="100"/></on>
      <entity name="hat" y="-30"><shape circle="4"/></entity>
    </entity>
    <repeat count="50" as="i"><entity extends="thing" x="{i}" y="300" vx="6"/></repeat>
  </scene>
  <scene name="end"><entity name="sign" x="9" y="9"><shape circle="4"/></entity></scene>
</game>"""


@pytest.fixture
def author(write, monkeypatch):
    """Opens the inspector on a game's text, or on a driver's game."""
    with ExitStack() as stack:

        def author(text=GAME, driver=None, is_live=False):
            stack.close()
            patches = stack.enter_context(monkeypatch.context())
            game = driver.game if driver else engine.load(write(text))
            session = stack.enter_context(AuthorSession(game, driver=driver, is_live=is_live))
            user = InspectorDriver(session, patches, height=760)
            user.press("f12")
            return user

        yield author


def test_it_stands_beside_the_picture_and_leaves_nothing_behind(author):
    user = author()
    assert np.array_equal(user.picture(), user.game.screenshot())
    assert np.asarray(user.screenshot())[:, 480:].std() > 10
    user.click((110, 110))
    user.click("Overlays")
    user.click("light")
    user.press("f6")
    assert user.game.show == "light" and not user.picture()[:50].any()
    user.press("f12")
    assert (user.session.tools_width, user.session.speed, user.game.show) == (0, 1, None)
    assert user.game.state.observer is None and not user.items
    user.press("f9")
    user.click("Entities")
    assert "lives | 3 | game.xml:7" in user.lines


def test_a_run_that_never_opens_it_does_not_even_import_it(write):
    words = ("run", write(GAME), "--headless", "--ticks", 2)
    imports = command(
        *words, env={"PYTHONPROFILEIMPORTTIME": "1", "PYTHONPATH": str(PONG.parents[1])}
    ).stderr
    assert "editor.session" in imports
    assert not any(name in imports for name in ("editor.inspector", "devtools.profiler", "imgui"))


def test_pause_step_and_slow_motion(author):
    user = author()
    user.press("f8")
    user.click("slow")
    assert user.session.speed == 0.25 and user.shows("1/4")
    user.click("Pause")
    assert user.session.speed == 0
    user.click("Step")
    user.press("f7")
    assert user.session.speed == 0 and user.shows("tick 2")
    user.press("f6")
    assert user.session.speed == 0.25


def tree(user):
    lines = user.lines
    start = next(at for at, line in enumerate(lines) if line.startswith("Scene "))
    return lines[start : lines.index("Variables") - 1]


def test_the_tree_groups_opens_scrolls_and_filters(author):
    user, group = author(), "50 × thing"  # noqa: RUF001
    assert tree(user) == [
        "Scene main | 53 entities",
        "floor | game.xml:5",
        "hero | game.xml:6",
        group,
    ]
    user.click("Its children")
    user.click(group)
    assert tree(user)[3] == "hat | game.xml:10"
    last = f"#{user.game.world.next_serial - 1}"
    assert not user.shows(last)
    user.io.add_mouse_wheel_event(0, -20)
    user.frames(3)
    assert tree(user)[-1].startswith(f"thing {last} ")
    for search, found in (("HAt", "hat | game.xml:10"), (last, f"thing {last} | game.xml:12")):
        user.click("search")
        user.press("backspace")
        user.type(search)
        assert tree(user)[1:] == [found]
        user.session.inspector.tree.search = ""


def test_a_click_shows_fields_with_their_lines_and_another_what_is_behind(author):
    user = author()
    user.click("Rules")
    user.click((110, 110))
    wanted = {"lives | 3 | game.xml:7", "x | 100 | game.xml:6", "box | 40 | 40 | game.xml:3"}
    assert wanted < {*user.lines}
    assert not user.shows("angle")
    user.click("more")
    assert "angle | 0 | default" in user.lines
    user.click((110, 110))
    assert user.lines.count("floor | game.xml:5") == 2
    user.click((45, 300))
    assert sum(line.startswith("thing #54 ") for line in user.lines) == 2  # its group has opened


def test_what_play_has_changed_is_amber_and_typing_holds_its_box_still(author):
    user = author()
    user.click((45, 300))
    assert user.colors_of("49") == {theme.packed(theme.INK)}
    user.step(10)
    assert user.colors_of("50") == {theme.packed(theme.ACCENT)}
    user.click(["x", "##value"])
    user.step(10)
    user.press("enter")
    assert "x | 51 | game.xml:12" in user.lines
    user.click(["x", "##value"])
    user.io.add_input_characters_utf8("7")
    user.step(10)
    user.press("escape")
    assert "x | 52 | game.xml:12" in user.lines


def test_it_picks_and_marks_in_each_view_and_paint_outlasts_a_live_edit(author):
    user = author(
        """<game size="480 360"><scene name="main">
        <entity name="one"><shape box="40 40" fill="red"/><camera viewport="0 0 240 360"/></entity>
        <entity name="two" x="5000"><render_texture size="40 40"/><camera viewport="240 0 240 360"/>
          <on event="start"><paint into="self" target="one" x="5000"/></on></entity>
        </scene></game>""",
        is_live=True,
    )
    user.edit("red", "blue")
    before = user.picture()
    assert before[180, [110, 350]].tolist() == [[0, 0, 255], [255, 0, 0]]
    for x, name in ((130, "one"), (370, "two")):
        user.click((x, 190))
        assert user.session.inspector.selection.record.label == name
    is_marked = (user.picture() != before).any(axis=2)
    assert is_marked[:, 240:480].any() and not is_marked[:, :240].any()


def test_a_plugins_drawable_is_selected_and_its_array_is_summed_up(author):
    user = author(driver=GameDriver(engine.load(PONG.parent / "examples" / "sand.xml")))
    user.step(3)
    user.click((300, 300))
    assert any(line.startswith("cells | array of 150 by 240") for line in user.lines)


def test_the_game_has_the_mouse_only_when_given_it_and_no_keys_that_are_typed(author):
    user = author()
    user.click((110, 110))
    user.click("search")
    user.press("space")
    user.click("Select with a click")
    user.click("Rules")
    user.step()
    assert user.game.eval("game.score") == 0
    user.click("Entities")
    user.press("tab", "space")
    user.click((110, 110))
    user.step()
    assert user.game.eval("game.score") == 102


def test_a_bad_value_is_refused_and_changes_nothing(author):
    user = author()
    user.click((110, 110))
    before = user.game.state_hash()
    for field, text, cause in [
        ("fill", "rde", "Did you mean 'red'?"),
        ("x", "far", "number"),
        ("x", "{1 / 0}", "Division by zero"),
        ("x", "{random()}", "cannot use random numbers"),
        ("box", "", "needs one of"),
    ]:
        user.change(field, text)
        assert cause in user.lines[-1] and user.game.state_hash() == before


def test_changed_fields_show_at_once_and_are_replayed(author, write):
    path = Path("run.recording")
    user = author(driver=start(compile_game(write(GAME)), 1, record=path))
    user.step(3)
    user.change("score", "10")
    user.click((110, 110))
    user.change("x", "{self.x + 200}")
    user.change("fill", "rde")
    user.change("fill", "lime")
    user.change("lives", "1")
    user.move(name := user.find("lives"))
    user.button(True)
    for pixels in (10, 22):
        user.move(name + pixels)
    user.button(False)
    assert (lives := user.game.eval("hero.lives")) > 1
    user.change("box", "60 50")
    assert tuple(user.picture()[120, 325]) == (0, 255, 0)
    user.press("space")
    user.step(3)
    user.session.driver.close(has_crashed=False)
    user.session.driver = GameDriver(user.game)
    assert Path("game.xml").read_text() == GAME

    watcher = author(driver=Replay(compile_game("game.xml"), path))
    watcher.change("score", "5")
    assert watcher.lines[-1] == "A replay cannot be changed."
    watcher.step(10)
    assert watcher.game.eval("[hero.x, game.score]") == [300, 10 + 6 / lives]
    assert watcher.shows("ended at 6") and not watcher.session.is_over
    assert not watcher.session.driver.divergence


@pytest.mark.parametrize("text", ["5", "{2 + 3}"])
def test_a_variable_whose_type_is_found_in_play_takes_a_number(author, text):
    user = author(GAME.replace('value="3"', """value="{[3, 'a'][randint(0, 0)]}" """))
    user.click((110, 110))
    user.change("lives", text)
    assert user.game.eval("hero.lives") == 5


def test_it_follows_live_edits_restarts_and_scenes(author):
    user = author(is_live=True)
    user.click((110, 110))
    user.edit('<var name="lives" value="3"/>', '\n<var name="lives" value="6"/>')
    assert "lives | 6 | game.xml:8" in user.lines
    user.edit('size="480 360"', 'size="600 360"')
    user.change("lives", "1")
    user.press("space")
    user.step()
    user.click("Rules")
    assert "press jump  ·  hero | game.xml:9" in user.lines
    user.click("Entities")
    user.press("f5")
    user.step()
    assert "lives | 6 | game.xml:8" in user.lines
    user.game.goto("end")
    user.step()
    assert user.lines[-2:] == ["sign | game.xml:15", "hero is gone"]


def test_a_crash_is_held_on_show_until_it_closes(write, monkeypatch):
    with (
        pytest.raises(engine.GameError, match="Division by zero"),
        AuthorSession(engine.load(write(GAME)), is_live=False) as session,
    ):
        user = InspectorDriver(session, monkeypatch)
        user.press("f12")
        user.game.set("hero.lives", 0)
        user.press("space")
        user.step(3)
        assert user.shows("game.xml:8: ") and user.shows("crashed at") and not session.is_over
        user.press("f12")
        assert session.is_over


TICKING = GAME.replace(
    "</template>",
    '<on event="tick"><set name="game.score" to="self.x"/></on>'
    '<on event="tick" if="self.x lt 0"><destroy/></on></template>',
)


def test_rules_are_listed_only_when_their_conditions_hold(author):
    user = author(TICKING)
    user.press("space")
    user.step(20)
    user.click("Rules")
    assert [line for line in user.lines if "game.xml" in line or line == "On every tick"] == [
        "press jump  ·  hero | game.xml:8",
        "On every tick",
        "tick  ·  hero +50 | game.xml:3",
    ]
    user.click("press jump  ·  hero")
    assert user.shows('Fired on tick 1.\ngame.xml:8  <on event="press"')
    assert user.session.inspector.selection.record.label == "hero"


def test_the_times_name_systems_passes_and_what_keeps_a_rule_off_columns(author):
    user, rule = author(TICKING), "game.xml:3 tick × 51"  # noqa: RUF001
    user.click("Time")
    user.step()
    user.frames(seconds=0.2)
    assert {"TickRules", "Layers", rule} < {line.partition(" | ")[0] for line in user.lines}
    user.click(rule)
    assert user.shows("one by one, because it sets 'game.score'")


def test_the_editor_has_the_rules_and_the_times_of_its_play(edit):
    user = edit(TICKING, size=(900, 600))
    for title in ("Time", "Rules"):
        user.click("View")
        user.click(["Show and unlock all", title])
        assert user.shows("Press F5")
    user.press("f5")
    user.frames(15)
    user.click("tick  ·  hero +50")
    assert user.selected == ["hero"]
    user.click("View")
    user.click(["Show and unlock all", "Rules"])
    user.frames(10)
    assert user.shows("TickRules")
    game = user.editor.game
    user.click("View")
    user.click(["Show and unlock all", "Time"])
    assert game.state.observer is None


MARKED = """<game size="480 360"><scene name="main">
  <entity x="100" y="200"><collider box="100 40"/></entity>
  <entity x="100" y="160" vy="200"><collider circle="10"/><mover response="stop"/></entity>
  <entity x="300" y="60"><collider box="40 40" sensor="true"/></entity>
  <entity x="300" y="200"><vision range="100" cone="60"/></entity>
  <entity name="walker" x="40" y="320"><navigator/><on event="start"><navigate x="440" y="320"/></on></entity>
</scene></game>"""


MARKS = {
    "Colliders": [(150, 200, gizmos.SOLID), (280, 60, gizmos.SENSOR)],
    "Contacts": [(100, 180, gizmos.CONTACT)],
    "Paths": [(300, 320, gizmos.PATH)],
    "Sight": [(400, 200, gizmos.SIGHT)],
}


def has_mark(user, x, y, color):
    at = user.pixel(x, y)
    x, y = round(at.real), round(at.imag)
    near = np.asarray(user.screenshot())[y - 2 : y + 2, x - 2 : x + 2].max(axis=(0, 1))
    wanted = np.divide([*bytes.fromhex(color[1:])], 255)
    return near.any() and np.allclose(near / near.max(), wanted, atol=0.05)


def test_each_overlay_is_drawn_where_its_subject_is(author):
    user = author(MARKED)
    user.step(10)
    user.click("Overlays")
    for name, marks in MARKS.items():
        assert not any(has_mark(user, *mark) for mark in marks)
        user.click(name)
        assert all(has_mark(user, *mark) for mark in marks)
        user.click(name)


def test_the_editor_draws_overlays_and_render_targets_through_its_own_camera(edit):
    user = edit(MARKED, size=(1000, 600))
    user.click("View")
    user.click("Overlays")
    for name in ("Colliders", "Sight"):
        user.click(name)
        assert all(has_mark(user, *mark) for mark in MARKS[name])
    user.press("f5")
    user.frames(10)
    user.click("Contacts")
    assert has_mark(user, *MARKS["Contacts"][0])

    user = edit(GAME, size=(1000, 600))
    user.click("View")
    user.click("Overlays")
    assert user.color_at(40, 40) == (0, 0, 255)
    user.click("light")
    assert user.color_at(40, 40) == (0, 0, 0)


@pytest.mark.parametrize("name", ["pong", "tetris", "cave", "heist", "isle"])
def test_looking_at_everything_changes_nothing(author, name):
    program, chance = compile_game(PONG.with_stem(name)), random.Random(1)
    alone, user = engine.Game(program), author(driver=start(program, 0, keep=False))
    inspector, user.size = user.session.inspector, (500, 300)
    inspector.overlays.chosen = set(gizmos.GIZMOS)
    for key, page in (("enter", "Rules"), ("right", "Time"), ("space", "Entities")):
        user.input.point(*(chance.uniform(0, side) for side in alone.size))
        user.input.set_button("mouse_left", True)
        user.frames()
        user.move(page)
        user.button(True)
        user.button(False)
        user.input.set_button(key, True)
        alone.input.set_button(key, True)
        user.step(15)
        alone.step(15)
        assert inspector.tab == page and user.game.state_hash() == alone.state_hash()
