import pytest
from helpers import LOG, note, pixels, tap

import engine

TOP = f"""<include library="interface"/>{LOG}
    <var name="level" value="0.5"/><var name="on" value="false"/><var name="who" value="ab"/>
    <control name="fire" keys="space mouse_left x" pad="a"/>
    <axis name="fall" negative="up" positive="down" pad="lefty dpady"/>
    <on event="press">{note("event.control")}</on>
    <template name="button"><text value="{{self.name}}"/><on event="click">{note("self.name")}</on></template>
    <template name="line" extends="button"><rect height="30"/></template>"""
SLIDER = f"""<entity name="s" extends="slider"><slider bind="game.level" step="0.1"/>
    <on event="changed">{note("event.value")}</on></entity>"""
FIELD = '<entity name="f" extends="field"><field bind="game.who" most="5"/></entity>'


def buttons(*names):
    return "".join(f'<entity name="{name}" extends="button"/>' for name in names)


def menu(content):
    return f'<entity name="box" extends="menu">{content}</entity>'


def hud(content):
    return f'<entity name="box" extends="panel"><rect anchor="top" width="300"/>{content}</entity>'


def focused(game):
    return [each.name for each in game.all("widget") if each.widget.focused]


def mouse(game, x, y, down=None):
    game.point(x, y)
    if down is not None:
        game.input.set_button("mouse_left", down)
    game.step()


def test_a_hud_button_takes_its_click_and_leaves_the_keys_to_the_game(load):
    game = load(hud(buttons("a")), TOP)
    game.click("a")
    tap(game, "space")
    game.point(260, 5)  # on the panel
    tap(game, "mouse_left")
    assert game.eval("game.log") == ["a", "fire"] and not focused(game)
    game.point(10, 10)
    tap(game, "mouse_left")
    assert game.eval("game.log") == ["a", "fire", "fire"]


def test_a_panel_keeps_the_pointer_from_the_world(load):
    thing = f'<entity name="w" x="400" y="20"><shape circle="200"/><on event="click">{note("1")}</on></entity>'
    game = load(thing + hud(buttons("a")), TOP)
    for y in (5, 150):
        game.point(400, y)
        tap(game, "mouse_right")
    assert game.eval("game.log") == [1]


def test_a_click_needs_both_its_ends_on_an_enabled_widget(load):
    game = load(hud(buttons("a", "b")), TOP)
    mouse(game, 400, game["a"].world_y, True)
    assert game["a"].widget.pressed and not game.eval("held('fire')")
    mouse(game, 400, game["b"].world_y, False)
    game["b"].widget.enabled = False
    game.click("b")
    game.step()
    assert game.eval("game.log") == []


@pytest.mark.parametrize(
    ("down", "choose"), [("down", "space"), ("tab", "enter"), ("pad_dpdown", "pad_a")]
)
def test_a_menu_takes_the_keys_and_passes_over_what_cannot_be_used(load, down, choose):
    game = load(menu(buttons(*"abcd")), TOP)
    game["b"].visible, game["c"].widget.enabled = False, False
    assert focused(game) == ["a"]
    tap(game, down, choose, down, choose, "x")
    assert game.eval("game.log") == ["d", "a", "fire"]
    game["box"].visible = False
    tap(game, "space")
    assert game.eval("game.log[-1]") == "fire" and not focused(game)


def test_a_stick_steps_through_a_menu_and_not_the_game(load):
    game = load(menu(buttons(*"abc")), TOP)
    for tilt in (0.6, 0.45, 0.7, 1):
        game.input.set_stick(("pad", 1, "lefty"), tilt)
        game.step()
    assert focused(game) == ["b"] and game.eval("axis('fall')") == 0


def test_the_arrows_follow_a_grid_and_shift_tab_goes_back(load):
    rows = "".join(f'<entity extends="row">{buttons(*pair)}</entity>' for pair in ("ab", "cd"))
    game, seen = load(menu(rows), TOP), []
    for key in ("right", "down", "left", "left", "up"):
        tap(game, key)
        seen += focused(game)
    game.input.set_button("shift", True)
    tap(game, "tab")
    assert seen + focused(game) == list("bdcdba")


def test_the_nearest_menu_has_the_focus_and_hears_cancel(load):
    upper = f"""<entity name="upper" extends="menu">{buttons("b")}
        <on event="cancel"><destroy/></on></entity>"""
    game = load(menu(buttons("a")) + upper, TOP)
    assert focused(game) == ["b"]
    tap(game, "escape")
    assert focused(game) == ["a"]


def test_pointing_moves_a_menus_focus_but_a_still_pointer_does_not(load):
    game = load(menu(buttons(*"abc")), TOP)
    mouse(game, 400, game["c"].world_y)
    tap(game, "up")
    game.step(20)
    assert focused(game) == ["b"]
    assert [game.eval(f"{n}.children[0].shape.opacity") for n in "abc"] == [0, 1, 0]


def test_a_slider_is_dragged_stepped_and_set_through_its_binding(load):
    game = load(menu(SLIDER), TOP)
    track, knob = game["track"], game["knob"]
    mouse(game, knob.world_x + 8, knob.world_y, True)
    assert game.eval("game.log") == []  # grabbing the knob does not move it
    mouse(game, 9999, 0)
    mouse(game, 9999, 0, False)
    tap(game, "left")
    assert game.eval("game.log") == [1, 0.9] and game.eval("game.level") == 0.9
    game.set("game.level", 0)
    assert knob.world_x == track.world_x - 66 and game.eval("len(game.log)") == 2
    game.input.set_button("right", True)
    game.step(20)
    assert game.eval("game.level") == 0.1
    game.step(20)
    assert game.eval("game.level") == 0.6


def test_a_toggle_and_a_bar_are_right_in_the_first_frame_and_follow(load):
    game = load(
        """<entity name="hero"><var name="hp" value="5"/></entity>
           <entity name="t" extends="toggle" x="400" y="100"><toggle bind="hero.visible"/></entity>
           <entity name="b" extends="bar" x="100" y="50"><bar bind="hero.hp * 2" high="40"/></entity>""",
        TOP,
    )
    assert game["knob"].x == 10 and game["level"].shape.box == (40, 14)
    assert tuple(pixels(game)[50, 40]) == (0x5C, 0xC8, 0xFF)
    game.click(game["t"])
    game["hero"].hp = 100
    game.step(30)
    assert not game["hero"].visible and game["knob"].x == -10 and game["level"].shape.box[0] == 160
    game.destroy(game["hero"])
    game.click(game["t"])
    game.step()
    assert game["b"].bar.value == 200


def test_a_binding_can_be_computed(load):
    game = load(
        """<repeat count="2" as="i"><entity extends="toggle" x="400" y="{50 + i * 50}">
             <toggle bind="game.flags[{i}]"/></entity></repeat>""",
        TOP + '<var name="flags" value="[false, false]"/>',
    )
    game.click(game.all("toggle")[1])
    game.step()
    assert game.eval("game.flags") == [False, True]


def test_a_field_is_edited_and_keeps_its_keys_from_the_game(load):
    game = load(hud(FIELD), TOP)
    game.type("lost")
    game.click(game["f"])
    tap(game, "left", "x")
    game.type("xé\n")
    tap(game, "home", "delete", "end", "backspace")
    game.type("12345")
    tap(game, "space", "enter")
    assert game.eval("[game.who, game.log]") == ["xé123", []] and not focused(game)
    tap(game, "x")
    assert game.eval("game.log") == ["fire"]


def test_a_long_text_keeps_its_caret_in_sight(load):
    game = load(menu(FIELD.replace('most="5"', "")), TOP)
    game.type("m" * 60)
    game.step()
    well = game["well"]
    assert 0 < game["caret"].world_x - well.world_x < well.rect.actual_width / 2


@pytest.fixture
def long_list(load):
    rows = '<repeat count="500"><entity extends="line"/></repeat>'
    return load(menu(f'<entity name="roll" extends="list">{rows}</entity>{buttons("after")}'), TOP)


def test_a_list_is_scrolled_by_wheel_and_bar_and_clips_its_clicks(long_list):
    game, roll, rows = long_list, long_list["roll"], long_list.all("line")
    assert roll.scroll.most == 500 * 34 - 4 - 188
    with pytest.raises(engine.GameError, match="scrolled out of sight"):
        game.click(rows[7])
    mouse(game, rows[7].world_x, rows[7].world_y)
    assert not rows[7].widget.hovered
    game.point(roll.world_x, roll.world_y)
    tap(game, "wheel_down", "wheel_down", "wheel_up")
    assert roll.scroll.at == 48
    mouse(game, game["scrollbar"].world_x, roll.world_y, True)
    mouse(game, 0, 600)
    assert roll.scroll.at == roll.scroll.most and rows[-1].world_y == roll.world_y + 79
    for row in rows[3:]:
        game.destroy(row)
    assert roll.scroll.at == 0 and not game["scrollbar"].visible


def test_the_focus_goes_through_a_list_before_it_leaves(long_list):
    game, roll, rows = long_list, long_list["roll"], long_list.all("line")
    tap(game, *["down"] * 9)
    assert rows[9].widget.focused and rows[9].world_y == roll.world_y + 79
    tap(game, *["up"] * 10)
    assert focused(game) == ["after"] and roll.scroll.at == 0


def test_the_focus_stays_near_when_its_row_is_destroyed(long_list):
    game, rows = long_list, long_list.all("line")
    tap(game, *["down"] * 9)
    game.destroy(rows[9])
    assert rows[10].widget.focused


def test_a_widget_in_the_world_is_hit_through_the_camera(load):
    game = load(
        """<entity x="1000" y="1000" angle="30"><camera zoom="2"/>
             <entity name="a" extends="button" x="90" y="40"/></entity>""",
        TOP,
    )
    game.click("a")
    game.step()
    assert game.eval("game.log") == ["a"] and game.input.pointer != (490, 340)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("under", "'under' cannot be clicked: it is covered by 'box'"),
        ("unseen", "shows the text 'unseen'. It is hidden"),
        ("away", "it is outside the view"),
        ("undre", "Did you mean 'under'"),
    ],
)
def test_a_click_that_no_player_could_make_fails(load, text, message):
    game = load(
        """<entity name="under" extends="button" x="400" y="300"/><entity name="away" extends="button" x="-99"/>
           <entity name="unseen" extends="button" visible="false"/>"""
        + menu(""),
        TOP,
    )
    with pytest.raises(engine.GameError, match=message):
        game.click(text)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('<slider bind="game.levle"/>', "Did you mean 'level'?"),
        ('<slider bind="game.who"/>', "This binds to a number, and 'game.who' is text."),
        ('<slider bind="game.level * 2"/>', "is not something that can be set"),
        ('<slider bind="{game.level}"/>', "no braces"),
        ('<toggle bind="self.on"/>', "'on'"),
        ('<bar bind="random()"/>', "Put the random part in a <var>."),
    ],
)
def test_a_binding_is_checked_at_load(mistakes, content, message):
    (found,) = mistakes(f'<entity extends="widget">\n{content}</entity>', TOP)
    assert found.startswith("game.xml:2: ") and message in found


def test_looking_at_a_game_does_not_change_how_it_goes(load):
    hashes = []
    for is_watched in (False, True):
        game = load(menu(SLIDER + FIELD + buttons("a")), TOP)
        for key in ("right", "down", "backspace", "down", "enter"):
            tap(game, key)
            if is_watched:
                game.eval("game.who")
                game.draw()
        hashes.append(game.state_hash())
    assert hashes[0] == hashes[1]


def test_a_save_holds_the_interface_as_it_was(load):
    rows = '<repeat count="20"><entity extends="line"/></repeat>'
    game = load(menu(f'{FIELD}<entity name="roll" extends="list">{rows}</entity>{SLIDER}'), TOP)
    tap(game, "left", *["down"] * 9)
    game.save("one")
    ends = []
    for _ in range(2):
        tap(game, *["up"] * 3)
        game.step(10)
        ends.append((game.state_hash(), pixels(game).tobytes()))
        game.restore("one")
    assert ends[0] == ends[1]


def test_a_focus_that_is_asked_for_takes_the_keys_until_escape(load):
    game = load(hud(buttons("a", "b")) + '<on event="start"><focus target="a"/></on>', TOP)
    tap(game, "down", "space", "escape", "space")
    assert game.eval("game.log") == ["b", "fire"]


def test_python_spawns_a_bound_row(load):
    game = load(menu('<entity name="roll" extends="list"/>'), TOP)
    row = game.spawn("field", parent=game["roll"], **{"field.bind": "game.who"})
    game.type("c")
    game.step()
    assert row.field.value == game.eval("game.who") == "abc"


def test_the_space_that_opens_a_field_is_not_typed_into_it(load):
    opener = '<entity extends="button"><on event="click"><focus target="f"/></on></entity>'
    game = load(menu(opener + FIELD), TOP)
    for expected in ("ab", "ab "):
        game.input.set_button("space", True), game.type(" "), game.input.set_button("space", False)
        game.step()
        assert game.eval("game.who") == expected


def test_the_arrows_go_into_a_list_from_either_side(load):
    roll = f'<entity extends="list">{buttons("b", "c")}</entity>'
    game, met = load(menu(buttons("a") + roll + buttons("d")), TOP), []
    for key in ["down"] * 4 + ["up"] * 4:
        tap(game, key)
        met += focused(game)
    assert "".join(met) == "bcdadcba"


def test_a_slider_between_two_stops_goes_to_the_next(load):
    game = load(menu(SLIDER.replace("0.1", "0.3")), TOP)
    tap(game, "right", "right", "right", "left", "left")
    assert game.eval("game.log") == [0.6, 0.9, 1, 0.9, 0.6]
