"""Grids, drag and drop, and tooltips, in a small pixel art game."""

from pathlib import Path

import pytest
from helpers import LOG, note, pixels, tap

from engine.devtools.live_editing import LiveEditor

ROOT = 'size="320 180" pixel_art="true"'
TOP = f"""<include library="interface"/>{LOG}<scene name="menu"/>
    <var name="bag" value="['sword', 'pie', '', 'bow'] + ['' for i in range(20)]"/><var name="hand" value=""/><var name="kit" value="[:]"/>
    <control name="fire" keys="enter escape mouse_left"/><on event="press">{note("'fire'")}</on>
    <template name="pocket" extends="slot">
      <entity name="icon"><shape circle="5" fill="orange"/></entity>
      <on event="drag"><spawn extends="dragged"><shape circle="5" fill="red"/></spawn></on>
      <on event="drop">{note("event.value + ' came'")}</on><on event="drag_end">{note("event.result")}</on>
      <on event="click">{note("'click'")}</on>
      <on event="tooltip"><let name="item" to="self.slot.value"/>
        <spawn extends="tooltip"><text value="A fine {{item}}"/><shape fill="blue"/></spawn></on>
    </template>"""
SCENE = """<entity name="box" extends="menu"><rect anchor="top_right" width="108"/>
    <entity name="worn" extends="pocket"><slot bind="game.hand" accepts="item in ['sword', 'bow']"/></entity>
    <entity name="bag" extends="list"><layout columns="4"/>
      <repeat count="24" as="i"><entity extends="pocket"><var name="i" value="{i}"/><slot bind="game.bag[{i}]"/></entity></repeat>
    </entity></entity>"""


@pytest.fixture
def game(load):
    game = load(SCENE, TOP, ROOT)
    game.step()
    return game


def slot(game, at):
    return game["worn"] if at == "worn" else game.all("pocket")[at + 1]


def mouse(game, at, down=None):
    where = at if isinstance(at, tuple) else (slot(game, at).world_x, slot(game, at).world_y)
    game.point(*where)
    if down is not None:
        game.input.set_button("mouse_left", down)
    game.step()


def drag(game, start, end):
    mouse(game, start, True)
    mouse(game, end)
    mouse(game, end, False)


def contents(game):
    return game.eval("[game.hand] + game.bag[:4]")


def focused(game):
    return next(each.i for each in game.all("pocket") if each.widget.focused)


START = ["", "sword", "pie", "", "bow"]


def test_a_grid_lines_up_columns_of_different_widths(load):
    sizes = [(10, 10), (40, 20), (30, 10), (20, 10), (10, 30)]
    cells = "".join(f'<entity><rect width="{w}" height="{h}"/></entity>' for w, h in sizes)
    game = load(f'<entity name="g"><rect/><layout columns="2" gap="2"/>{cells}</entity>')
    grid = game["g"]
    assert game.eval("[g.rect.actual_width, g.rect.actual_height]") == [72, 64]
    places = [(-21, -22), (16, -22), (-21, -5), (16, -5), (-21, 17)]
    assert [(each.x, each.y) for each in grid.children] == places
    grid.rect.width, grid.layout.columns = 200, 5
    game.step()
    assert [each.x for each in grid.children] == [-86, -43, 10, 53, 86]


def test_the_focus_moves_both_ways_and_scrolls(game):
    tap(game, "down")
    first = focused(game)
    tap(game, "right", "down", "pad_dpdown", "down", "down", "down")
    assert focused(game) == first + 21
    assert game["bag"].scroll.at == game["bag"].scroll.most > 0
    tap(game, "left", "up")
    assert focused(game) == first + 16


@pytest.mark.parametrize(
    ("start", "end", "after", "log"),
    [
        (0, 2, ["", "", "pie", "sword", "bow"], ["sword came", "dropped"]),
        (0, 1, ["", "pie", "sword", "", "bow"], ["sword came", "dropped"]),
        (0, "worn", ["sword", "", "pie", "", "bow"], ["sword came", "dropped"]),
        (1, "worn", START, ["refused"]),
        (0, (20, 90), START, ["outside"]),
        (0, (216, 8), START, ["cancelled"]),
        (0, 0, START, ["click"]),
        (2, 0, START, []),
    ],
)
def test_dragging_by_mouse(game, start, end, after, log):
    drag(game, start, end)
    assert contents(game) == after and game.eval("game.log") == log
    assert not game.all("dragged") and not any(s.slot.held for s in game.all("pocket"))


def test_a_swap_cannot_put_the_wrong_thing_in_the_first_slot(game):
    drag(game, 0, "worn")
    mouse(game, "worn", True)
    mouse(game, 1)
    assert [slot(game, at).slot.refusing for at in range(4)] == [False, True, False, False]
    mouse(game, 1, False)
    drag(game, "worn", 3)
    assert contents(game) == ["bow", "", "pie", "", "sword"]


@pytest.mark.parametrize(("take", "cancel"), [("enter", "escape"), ("pad_a", "pad_b")])
def test_dragging_by_keys(game, take, cancel):
    mouse(game, 0)
    tap(game, take, "right")
    (ghost,) = game.all("dragged")
    assert (ghost.x, ghost.y) == (slot(game, 1).world_x + 4, slot(game, 1).world_y - 4)
    assert not game.all("tooltip")
    tap(game, cancel)
    assert contents(game) == START
    tap(game, take, "right", take)
    assert contents(game) == ["", "sword", "", "pie", "bow"]
    assert game.eval("game.log") == ["cancelled", "pie came", "dropped"]


def test_what_keys_picked_up_a_click_puts_down(game):
    mouse(game, 0)
    tap(game, "enter")
    drag(game, 2, 2)
    assert contents(game) == ["", "", "pie", "sword", "bow"]


def test_slots_beyond_the_end_of_a_list_or_table_are_empty(game):
    game.set("game.bag", ["sword"])
    game.step()
    drag(game, 0, 3)
    assert game.eval("game.bag") == ["", "", "", "sword"]
    game["worn"].slot.bind = "game.kit['hand']"
    drag(game, 3, "worn")
    assert game.eval("game.kit") == {"hand": "sword"}


def test_without_a_swap_a_drop_is_left_to_rules(game):
    slot(game, 0).slot.swap = False
    drag(game, 0, 2)
    assert contents(game) == START and game.eval("game.log") == ["sword came", "dropped"]


def test_a_drag_scrolls_a_list_at_its_edge(game):
    mouse(game, 0, True)
    mouse(game, (slot(game, 0).world_x, game["bag"].world_y + 30))
    game.step(60)
    assert game["bag"].scroll.at == game["bag"].scroll.most
    mouse(game, 20, False)
    assert game.eval("game.bag[20]") == "sword"


@pytest.mark.parametrize("cause", ["taken", "hidden", "destroyed", "overlay", "load"])
def test_a_drag_that_is_cut_short_loses_nothing(game, cause):
    mouse(game, 0, True)
    mouse(game, 2)
    if cause == "taken":
        game.set("game.bag", game.eval("game.bag[1:] + ['']"))
    elif cause == "hidden":
        game["box"].visible = False
    elif cause == "destroyed":
        game.destroy(slot(game, 0))
    else:
        game.push("menu") if cause == "overlay" else game.actions.save()
        game.step()
        game.input.set_button("mouse_left", False)
        game.step()
        game.pop() if cause == "overlay" else game.actions.load()
    game.step(2)
    before = contents(game)
    assert not game.all("dragged") and not any(s.slot.held for s in game.all("pocket"))
    assert before == (["", "pie", "", "bow", ""] if cause == "taken" else START)


@pytest.mark.parametrize("by_mouse", [True, False])
def test_a_drag_goes_on_after_a_restore_and_a_live_edit(game, by_mouse):
    mouse(game, 0, by_mouse)
    mouse(game, 1) if by_mouse else tap(game, "enter", "right")

    def finish():
        mouse(game, 2, False) if by_mouse else tap(game, "right", "enter")
        game.step(20)
        assert contents(game) == ["", "", "pie", "sword", "bow"] and not game.all("dragged")
        return game.state_hash()

    snapshot, expected = game.snapshot(), finish()
    game.restore(snapshot)
    assert finish() == expected
    game.restore(snapshot)
    path = Path("game.xml")
    path.write_text(path.read_text().replace('width="108"', 'width="120"').replace("red", "lime"))
    editor = LiveEditor(game)
    assert editor.reload([path]), editor.error
    game.step()
    assert len(game.all("dragged")) == 1
    finish()


def test_a_tooltip_stays_in_view_above_everything_and_follows_its_slot(game):
    mouse(game, 3)
    (tip,) = game.all("tooltip")
    assert tip.text.value == "A fine bow" and not tip.visible
    game.step(20)
    right = tip.x + tip.rect.actual_width / 2
    assert right == slot(game, 3).world_x - 12  # no room on the right
    assert tuple(pixels(game)[int(tip.y), int(right) - 3][:3]) == (0, 0, 255)
    game.set("game.bag", game.eval("['axe' for each in game.bag]"))
    game.step()
    assert [each.text.value for each in game.all("tooltip")] == ["A fine axe"]
    mouse(game, (5, 5))
    assert not game.all("tooltip")
    tap(game, "left")
    assert game.all("tooltip")[0].y == slot(game, 2).world_y
    tap(game, "up")  # to the empty hand
    assert not game.all("tooltip")


def test_a_disabled_button_has_a_tooltip_of_any_template(load):
    game = load(
        """<entity name="b" extends="button"><rect anchor="bottom_left"/><widget enabled="false"/>
        <on event="tooltip"><spawn extends="panel" name="tip"><rect width="200" height="200"/><popup/></spawn></on></entity>""",
        '<include library="interface"/>',
    )
    mouse(game, (5, 590))
    assert (game["tip"].x, game["tip"].y) == (132, 500)


def test_a_game_keeps_its_own_uses_of_the_same_names(load, write):
    write(
        "import engine\n@engine.component\nclass Slot:\n    size: float\n"
        "@engine.component\nclass Audio:\n    gain: float = 1\n",
        "mine.py",
    )
    templates = "".join(
        f'<template name="{name}"><var name="popup" value="[\'a\': 1]"/></template>'
        for name in ("grid", "tooltip", "dragged", "slot")
    )
    scene = f"""<entity name="e" extends="grid tooltip dragged slot"><var name="audio" value="2"/>
        <on event="drop">{note("event.loot + self.popup.a + self.audio")}</on></entity>
        <on event="start"><emit event="drop"><var name="loot" value="4"/></emit></on>"""
    top = f'<include library="interface"/>{LOG}'
    game = load(scene, top + templates)
    assert game.eval("game.log") == [7] and not game.eval("e.rect") and game["e"].visible
    game = load('<entity name="e"><slot size="3"/></entity>', top + '<plugin file="mine.py"/>')
    assert game.eval("e.slot.size") == 3


def test_a_template_that_extends_its_own_name_restyles_the_librarys(load):
    top = '<include library="interface"/><template name="slot" extends="slot"><rect width="9"/></template>'
    game = load('<entity name="e" extends="slot"/>', top)
    assert game.eval("[e.rect.width, e.rect.height, e.slot.swap]") == [9, 56, True]


def test_mistakes_in_a_slot_are_found_at_load(mistakes):
    (message,) = mistakes('<entity extends="slot"><slot accepts="itemm == 1"/></entity>', TOP)
    assert "There is no name 'itemm'. Did you mean 'item'?" in message


def test_many_bars_do_what_one_does(load):
    def play(count):
        game = load(
            f"""<repeat count="{count}" as="i"><entity x="50" y="{{9 + i * 20}}"><var name="hp" value="{{100 - i}}"/>
            <on event="tick" if="tick lt 30"><add name="self.hp" by="-2"/></on>
            <entity extends="bar"><rect width="80"/><bar bind="parent.hp" high="100"/></entity></entity></repeat>""",
            '<include library="interface"/>',
        )
        level, seen = game.all("bar")[0].children[0], []
        for _ in range(45):
            seen.append((level.x, level.shape.box[0]))
            game.step()
        return seen, pixels(game)[:18].tobytes()

    seen, _ = one = play(1)
    assert one == play(40)
    widths = [width for _, width in seen]
    assert widths[:36] == sorted(widths[:36], reverse=True) and len(set(widths)) > 30
    assert seen[0] == (0, 80) and seen[-1] == pytest.approx((-23.2, 33.6))


def test_a_drag_ends_when_its_inventory_travels(game):
    mouse(game, 0, True)
    mouse(game, (10, 10))
    assert slot(game, 0).slot.held
    game.actions.goto(scene="menu", with_="box")
    game.step()
    mouse(game, (10, 10), False)
    assert not any(each.slot.held or each.slot.refusing for each in game.all("pocket"))
    drag(game, 0, 2)
    assert game.vars.bag[:3] == ["", "pie", "sword"]


def test_a_long_tooltip_wraps_inside_the_view(game):
    game.vars.bag = ["and much-travelled, thrice-reforged " * 3 + "sword"]
    mouse(game, 0)
    (tip,) = game.all("tooltip")
    assert tip.rect.actual_width < 180 and tip.rect.actual_height > 30


def test_a_bin_empties_the_slot_that_a_drop_came_from(load):
    bin = """<entity name="bin" extends="slot" x="40" y="40"><slot swap="false"/>
        <on event="drop"><set name="other.slot.value" to="''"/></on></entity>"""
    game = load(SCENE + bin, TOP, ROOT)
    game.step()
    drag(game, 1, (40, 40))
    game.step()
    assert game.vars.bag[:4] == ["sword", "", "", "bow"]


def test_setting_a_bound_slot_sets_its_target_also_across_a_snapshot(game):
    game.set("worn.slot.value", "bow")
    snapshot = game.snapshot()
    game.step()
    went_on = game.state_hash()
    game.restore(snapshot)
    game.step()
    assert game.vars.hand == "bow" and game.state_hash() == went_on
    game.set("game.hand", "sword")
    game.step()
    assert game["worn"].slot.value == game.vars.hand == "sword"
