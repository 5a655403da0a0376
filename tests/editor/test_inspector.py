"""The inspector, worked by keys and clicks as the window would pass them on."""

import random
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pytest
from helpers import PONG, command

import engine
from engine.app.loading import compile_game
from engine.app.recording import Replay, start
from engine.app.session import GameDriver
from engine.editor.inspector import gizmos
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


class Author:
    def __init__(self, session):
        self.session, self.game, self.input_proxy = session, session.game, session.input_proxy
        self.frame()

    def frame(self, scale=1):
        pixels = tuple(round(side * scale) for side in self.session.size)
        return np.asarray(self.session.draw(1, pixels).image())

    def step(self, ticks=1):
        for _ in range(ticks):
            self.session.step()

    def press(self, *keys):
        for key in keys:
            self.input_proxy.set_button(key, True)
            self.input_proxy.set_button(key, False)

    def click_at(self, x, y):
        self.input_proxy.point(x, y)
        self.press("mouse_left")

    @property
    def panel(self):
        """The panel, as it will be at its next refresh."""
        self.session.inspector.refresh()
        return self.session.inspector.panel

    def rows(self, sheet):
        """The list's entries that are not blank, by their texts."""
        entries = self.panel[sheet].children[1:]
        rows = [([cell.text.value for cell in each.children[-3:]], each) for each in entries]
        return [(" | ".join(filter(None, texts)), each) for texts, each in rows if any(texts)]

    def read(self, sheet):
        return [text for text, _ in self.rows(sheet)]

    @property
    def note(self):
        return " ".join(self.panel["note"].text.value.split())

    def click(self, name, beginning=None):
        target = self.panel[name]
        if beginning:
            target = next(each for text, each in self.rows(name) if text.startswith(beginning))
        scale = self.game.size[1] / self.panel.size[1]
        self.click_at(target.world_x * scale, target.world_y * scale)

    def change(self, field, text):
        self.click("fields", field)
        self.input_proxy.type(text)
        self.press("enter")

    def edit(self, old, new):
        path, before = Path("game.xml"), self.game.program
        path.write_text(path.read_text().replace(old, new))
        for _ in range(10_000):
            self.frame()
            if self.game.program is not before:
                return
        pytest.fail("The edit was not taken.")


@pytest.fixture
def author(write):
    """Opens the inspector on a game's text, or on a driver's game."""
    with ExitStack() as stack:

        def author(text=GAME, driver=None, is_live=False):
            game = driver.game if driver else engine.load(write(text))
            made = Author(stack.enter_context(AuthorSession(game, driver=driver, is_live=is_live)))
            made.press("f12")
            made.frame()
            return made

        yield author


def test_it_stands_beside_the_picture_and_leaves_nothing_behind(author):
    user = author()
    plain = np.asarray(user.game.screenshot())
    assert np.array_equal(user.frame()[:, :478], plain[:, :478])
    assert user.frame()[:, 480:].std() > 10
    user.step()
    user.click("views")
    user.click("page", "light")
    user.press("f6")
    assert user.game.show == "light"
    user.press("f12")
    assert (user.session.size, user.session.speed, user.game.show) == ((480, 360), 1, None)
    assert user.game.state.observer is None


def test_a_run_that_never_opens_it_does_not_even_import_it(write):
    words = ("run", write(GAME), "--headless", "--ticks", 2)
    imports = command(
        *words, env={"PYTHONPROFILEIMPORTTIME": "1", "PYTHONPATH": str(PONG.parents[1])}
    ).stderr
    assert "editor.session" in imports
    assert "editor.inspector" not in imports and "editor.profiler" not in imports


def test_pause_step_and_slow_motion(author):
    user = author()
    user.press("f8", "f8")
    assert (user.session.speed, user.panel["slow"].text.value) == (0.25, "1/4×")  # noqa: RUF001
    user.click("pause")
    assert user.session.speed == 0
    user.click("step")
    user.press("f7")
    assert (user.session.speed, user.panel["status"].text.value) == (0, "tick 2")
    user.press("f6")
    assert user.session.speed == 0.25


def test_the_tree_groups_opens_scrolls_and_filters(author):
    user = author()
    assert user.read("tree")[1:] == [
        "scene main | 53 entities",
        "floor | game.xml:5",
        "hero | game.xml:6",
        "50 × thing",  # noqa: RUF001
    ]
    user.click("tree", "hero")
    user.click("tree", "50")
    assert user.read("tree")[4] == "hat | game.xml:10"
    user.press(*["wheel_down"] * 20)
    assert user.read("tree")[-1].startswith(f"thing #{user.game.world.next_serial - 1} ")
    user.click("filter")
    user.input_proxy.type("HA")
    user.input_proxy.type("t")
    assert user.read("tree")[2:] == ["hat | game.xml:10"]


def test_a_click_shows_fields_with_their_lines_and_another_what_is_behind(author):
    user = author()
    user.click_at(110, 110)
    fields = user.read("fields")
    assert fields[0] == "hero | game.xml:6"
    assert {"lives | 3 | game.xml:7", "x | 100 | game.xml:6", "box | 40 40 | game.xml:3"} < {
        *fields
    }
    user.click_at(110, 110)
    assert user.read("fields")[0] == "floor | game.xml:5"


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
    before = user.frame()
    assert before[180, [110, 350]].tolist() == [[0, 0, 255], [255, 0, 0]]
    for x, name in ((130, "one"), (370, "two")):
        user.click_at(x, 190)
        assert user.read("fields")[0].startswith(name)
    is_marked = (user.frame() != before).any(axis=2)
    assert is_marked[:, 240:480].any() and not is_marked[:, :240].any()


def test_a_plugins_drawable_is_selected_and_its_array_is_summed_up(author):
    user = author(driver=GameDriver(engine.load(PONG.parent / "examples" / "sand.xml")))
    user.step(3)
    user.click_at(300, 300)
    assert any(row.startswith("cells | array of 150 by 240") for row in user.read("fields"))


def test_the_game_has_the_mouse_only_when_given_it_and_no_keys_that_are_typed(author):
    user = author()
    user.click_at(110, 110)
    user.click("filter")
    user.press("space")
    user.step()
    assert user.game.eval("game.score") == 0
    user.click("pick")
    user.click_at(110, 110)
    user.press("space")
    user.step()
    assert user.game.eval("game.score") == 102


@pytest.mark.parametrize(
    ("field", "text", "cause"),
    [
        ("fill", "rde", "Did you mean 'red'?"),
        ("x", "far", "number"),
        ("x", "{1 / 0}", "Division by zero"),
        ("x", "{random()}", "cannot use random numbers"),
        ("box", "", "needs one of"),
    ],
)
def test_a_bad_value_is_refused_and_changes_nothing(author, field, text, cause):
    user = author()
    user.click_at(110, 110)
    before = user.game.state_hash()
    user.click("fields", field)
    user.press("backspace")
    user.input_proxy.type(text)
    user.press("enter")
    assert cause in user.note and user.game.state_hash() == before


def test_changed_fields_show_at_once_and_are_replayed(author, write):
    path = Path("run.recording")
    user = author(driver=start(compile_game(write(GAME)), 1, record=path))
    user.step(3)
    user.change("score", "10")
    user.click_at(110, 110)
    user.change("x", "{self.x + 200}")
    user.change("fill", "rde")
    user.change("fill", "lime")
    user.change("lives", "2")
    assert tuple(user.frame()[110, 310]) == (0, 255, 0)
    user.press("escape", "space")
    user.step(3)
    user.session.driver.close(has_crashed=False)
    user.session.driver = GameDriver(user.game)

    watcher = author(driver=Replay(compile_game("game.xml"), path))
    watcher.change("score", "5")
    assert watcher.note == "A replay cannot be changed."
    watcher.step(10)
    assert watcher.game.eval("[hero.x, game.score]") == [300, 13]
    assert (watcher.session.driver.divergence, watcher.panel["status"].text.value) == (
        "",
        "ended at 6",
    )


@pytest.mark.parametrize("text", ["5", "{2 + 3}"])
def test_a_variable_whose_type_is_found_in_play_takes_a_number(author, text):
    user = author(GAME.replace('value="3"', """value="{[3, 'a'][randint(0, 0)]}" """))
    user.click_at(110, 110)
    user.change("lives", text)
    assert user.game.eval("hero.lives") == 5


def test_it_follows_live_edits_restarts_and_scenes(author):
    user = author(is_live=True)
    user.click_at(110, 110)
    user.edit('<var name="lives" value="3"/>', '\n<var name="lives" value="6"/>')
    assert "lives | 6 | game.xml:8" in user.read("fields")
    user.edit('size="480 360"', 'size="600 360"')
    user.change("lives", "1")
    user.press("escape", "space")
    user.step()
    user.click("rules")
    assert "press jump | hero | game.xml:9" in user.read("page")
    user.click("entities")
    user.press("f5")
    user.step()
    assert "lives | 6 | game.xml:8" in user.read("fields")
    user.game.goto("end")
    user.step()
    user.frame()
    assert user.read("fields") == ["hero is gone"]
    assert user.read("tree")[2:] == ["sign | game.xml:15"]


def test_a_crash_is_held_on_show_until_it_closes(write):
    with (
        pytest.raises(engine.GameError, match="Division by zero"),
        AuthorSession(engine.load(write(GAME)), is_live=False) as session,
    ):
        user = Author(session)
        user.press("f12")
        user.game.set("hero.lives", 0)
        user.press("space")
        user.step(3)
        user.frame()
        assert user.note.startswith("game.xml:8: ") and not session.is_over
        user.press("f12")
        assert session.is_over


def test_rules_are_listed_only_when_their_conditions_hold(author):
    ticking = '<on event="tick"><add name="self.angle" by="1"/></on><on event="tick" if="self.x lt 0"><destroy/></on>'
    user = author(GAME.replace("</template>", f"{ticking}</template>"))
    user.press("space")
    user.step(20)
    user.click("rules")
    assert user.read("page") == [
        "Just fired | newest first",
        "press jump | hero | game.xml:8",
        "On every tick",
        "tick | hero +50 | game.xml:3",
    ]
    user.click("page", "press")
    assert user.note.startswith('Fired on tick 1. game.xml:8 <on event="press"')


def test_the_times_name_systems_passes_and_what_keeps_a_rule_off_columns(author):
    counting = '<on event="tick"><set name="game.score" to="self.x"/></on>'
    user = author(GAME.replace("</template>", f"{counting}</template>"))
    user.click("times")
    for _ in range(2):
        user.step()
        user.frame()
    names = [text.partition(" | ")[0] for text in user.read("page")]
    assert {"TickRules", "Layers", "game.xml:3 tick × 51"} < {*names}  # noqa: RUF001
    user.click("page", "game.xml:3")
    assert "one by one, because it sets 'game.score'" in user.note


MARKED = """<game size="480 360"><scene name="main">
  <entity x="100" y="200"><collider box="100 40"/></entity>
  <entity x="100" y="160" vy="200"><collider circle="10"/><mover response="stop"/></entity>
  <entity x="300" y="60"><collider box="40 40" sensor="true"/></entity>
  <entity x="300" y="200"><vision range="100" cone="60"/></entity>
  <entity name="walker" x="40" y="320"><navigator/><on event="start"><navigate x="440" y="320"/></on></entity>
</scene></game>"""


@pytest.mark.parametrize(
    ("name", "x", "y", "color"),
    [
        ("Colliders", 150, 200, gizmos.SOLID),
        ("Colliders", 280, 60, gizmos.SENSOR),
        ("Contacts", 100, 180, gizmos.CONTACT),
        ("Paths", 300, 320, gizmos.PATH),
        ("Sight", 400, 200, gizmos.SIGHT),
    ],
)
def test_each_overlay_is_drawn_where_its_subject_is(author, name, x, y, color):
    def near():
        return user.frame(2)[2 * y - 2 : 2 * y + 2, 2 * x - 2 : 2 * x + 2].max(axis=(0, 1))

    user = author(MARKED)
    user.step(10)
    user.click("views")
    assert not near().any()
    user.click("page", name)
    assert near() / near().max() == pytest.approx(
        np.divide([*bytes.fromhex(color[1:])], 255), abs=0.05
    )


@pytest.mark.parametrize("name", ["pong", "tetris", "cave", "heist", "isle"])
def test_looking_at_everything_changes_nothing(author, name):
    program, chance = compile_game(PONG.with_stem(name)), random.Random(1)
    alone, user = engine.Game(program), author(driver=start(program, 0, keep=False))
    user.click("views")
    for mark in gizmos.GIZMOS:
        user.click("page", mark)
    for key, page in (("enter", "rules"), ("right", "times"), ("space", "entities")):
        user.click_at(*(chance.uniform(0, side) for side in alone.size))
        user.click(page)
        user.input_proxy.set_button(key, True)
        alone.input.set_button(key, True)
        user.step(15)
        alone.step(15)
        user.frame(0.2)
        assert user.game.state_hash() == alone.state_hash()
