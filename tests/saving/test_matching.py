"""After an edit, a save is matched to the new definitions, and warns of what it drops."""

import random
import re
import shutil
from pathlib import Path

import pytest

import engine

TEMPLATES = """<template name="shiny"/><template name="coin"><shape circle="8"/><var name="worth" value="1"/></template>
    <template name="spike"><shape box="9 9"/><collider/></template><template name="unit"><var name="team" value="0"/></template>"""


@pytest.fixture
def across(load, capsys):
    """Saves one version of a scene, and restores it in the next. Returns the game and the warnings."""

    def across(before, after, play=None, top=TEMPLATES, new_top=None):
        old = load(before, top)
        old.step(2)
        if play:
            play(old)
        old.save("old.save")
        new = load(after, top if new_top is None else new_top)
        new.restore("old.save")
        return new, capsys.readouterr().err

    return across


def coins(*places, extra=""):
    return "".join(f'<entity extends="coin" x="{x}" {extra}/>' for x in places)


def take(number):
    return lambda game: game.destroy(game.all("coin")[number])


def places(game, selector="coin"):
    return sorted(each.world_x for each in game.all(selector))


@pytest.mark.parametrize(
    ("after", "left"),
    [
        (coins(10, 20, 30).replace('"coin"', '"coin shiny"'), [10, 30]),
        (coins(10, 20, 30).replace('"coin"', '"shiny coin"'), [10, 30]),
        (coins(30, 20, 10), [10, 30]),
        (coins(30, 20, 10, extra='z="1" tags="gold"'), [10, 30]),
        (coins("10.0", "2e1", "{15 * 2}"), [10, 30]),
        (coins(10, 30, 900), [10, 30, 900]),
        (coins(900, 10, 30), [10, 30, 900]),
        (coins(10, 15, 20, 25, 30), [10, 15, 25, 30]),
        (f"<entity>{coins(10, 20, 30)}</entity>", [10, 30]),
        (f'<entity x="10">{coins(0, 10)}</entity>{coins(30)}', [10, 30]),
        (coins(10, 20, 30).replace('x="20"', 'name="best" x="20"'), [10, 30]),
    ],
)
def test_a_taken_coin_stays_taken_and_no_other_goes(across, after, left):
    game, said = across(coins(10, 20, 30), after, take(1))
    assert (places(game), said) == (left, "")


def test_a_guess_is_told(across):
    game, said = across(coins(10, 20, 30), coins(10, 23, 30), take(1))
    assert places(game) == [10, 30]
    assert (
        "game.xml:1: This is taken to be the saved 'coin' at 20, 0, which has been destroyed"
        in said
    )


def test_another_kind_of_thing_on_the_same_spot_is_new(across):
    game, _ = across(coins(10, 20), coins(10) + '<entity extends="spike" x="20"/>', take(1))
    assert places(game, "spike") == [20]


def test_one_is_known_by_a_value_of_its_own_wherever_it_is_put(across):
    def key(x, door):
        return f'<entity extends="coin" x="{x}"><var name="door" value="{door}"/></entity>'

    game, _ = across(key(1, "red") + key(2, "blue"), key(50, "blue") + key(60, "red"), take(0))
    assert [each.door for each in game.all("coin")] == ["blue"]


def test_groups_are_known_by_what_they_hold(across):
    first, second = f"<entity>{coins(1, 2)}</entity>", f"<entity>{coins(3, 4)}</entity>"
    assert places(across(first + second, second, take(0))[0]) == [3, 4]
    assert places(across(first + second, second + first, take(0))[0]) == [2, 3, 4]


def test_making_a_template_of_what_was_written_out(across):
    plain = '<entity tags="coin" x="{}"><shape circle="8"/><var name="worth" value="1"/></entity>'
    game, said = across(plain.format(1) + plain.format(2), coins(1, 2), take(0))
    assert (places(game), said) == ([2], "")


def test_text_art_that_gains_a_row_of_coins(across):
    art = '<lay cell="10" legend="o=coin" art="{}"/>'
    game, said = across(art.format("o.o ..o"), art.format("ooo o.o ooo"), take(1))
    assert (len(game.all("coin")), said) == (7, "")
    assert (25, 5) not in [(coin.x, coin.y) for coin in game.all("coin")]


@pytest.mark.parametrize("seed", range(20))
def test_coins_among_random_insertions_removals_and_reorderings(across, seed):
    chance = random.Random(seed)
    before = chance.sample(range(1, 500), 30)
    taken = set(chance.sample(before, 10))
    after = [x for x in before if x in taken or chance.random() < 0.8]
    chance.shuffle(after)
    if seed % 2:
        after = before + chance.sample(range(500, 900), 5)
        chance.shuffle(after)

    def play(game):
        for coin in game.all("coin"):
            coin.worth = coin.x
            if coin.x in taken:
                game.destroy(coin)

    game, _ = across(coins(*before), coins(*after, extra='z="2"'), play)
    expected = [[x, x if x in before else 1] for x in after if x not in taken]
    assert game.eval("[[coin.x, coin.worth] for coin in all('coin')]") == expected


HERO = '<entity name="hero" x="50"><var name="xp" value="0"/><entity name="hat"/></entity>'


def train(game):
    game["hero"].xp, game["hero"].x = 500, 70


@pytest.mark.parametrize(
    ("before", "after", "x"),
    [
        (HERO, f"<entity>{HERO}</entity>", 70),
        (HERO, f'<entity x="100"><entity name="party" scale="2">{HERO}</entity></entity>', 70),
        (f'<entity x="100">{HERO}</entity>', HERO, 170),
        (
            f'<entity name="a" x="9">{HERO}</entity><entity name="b"/>',
            f'<entity name="a" x="9"/><entity name="b">{HERO}</entity>',
            79,
        ),
        (HERO, HERO.replace('"hero"', '"player"'), 70),
    ],
)
def test_a_named_entity_keeps_its_state_and_its_place_in_the_world(across, load, before, after, x):
    game, _ = across(before, after, train)
    (hat,) = game.all("hat")
    assert (hat.parent.xp, hat.parent.world_x) == (500, x)
    fresh = load(after)["hat"].parent.parent
    assert getattr(hat.parent.parent, "name", None) == getattr(fresh, "name", None)


def test_the_destroyed_stay_so_inside_a_new_group(across):
    game, _ = across(HERO, f"<entity>{HERO}</entity>", lambda old: old.destroy(old["hero"]))
    assert "hero" not in game and "hat" not in game


def test_a_child_is_regrouped_in_every_spawned_copy(across):
    gun = '<entity name="gun"><var name="ammo" value="9"/></entity>'
    top = '<template name="tank">{}</template>'

    def play(game):
        for ammo in (1, 2):
            game.spawn("tank").children[0].ammo = ammo

    game, _ = across(
        "", "", play, top.format(gun), top.format(f'<entity name="turret">{gun}</entity>')
    )
    assert [tank.children[0].children[0].ammo for tank in game.all("tank")] == [1, 2]
    assert len(game.all("gun")) == 2


TOWER = (
    '<template name="tower" tags="built"><var name="level" value="1"/><shape box="9 9"/></template>'
)


@pytest.mark.parametrize(
    ("scene", "play"),
    [
        ('<entity extends="tower" x="50"/>', None),
        ('<on event="start"><spawn extends="tower" x="50"/></on>', None),
        ('<on event="start"><spawn extends="{choice([\'tower\'])}" x="50"/></on>', None),
        ('<on event="start"><lay cell="100" art="t" legend="t=tower"/></on>', None),
        ("", lambda game: game.spawn("tower", x=50)),
    ],
)
def test_a_renamed_template_keeps_what_was_made_from_it(across, scene, play):
    def upgrade(game):
        if play:
            play(game)
        game.all("built")[0].level = 3

    renamed = TOWER.replace("tower", "turret").replace("9 9", "8 8") + '<template name="wall"/>'
    game, said = across(scene, scene.replace("tower", "turret"), upgrade, TOWER, renamed)
    assert (game.eval("[[t.x, t.level] for t in all('turret')]"), said) == ([[50, 3]], "")


@pytest.mark.parametrize(
    ("friend", "foe"),
    [
        ('<spawn extends="unit" tags="friend"/>', '<spawn extends="unit" tags="foe"/>'),
        ('<spawn extends="unit shiny"/>', '<spawn extends="unit spike"/>'),
        (
            '<spawn extends="unit"><var name="team" value="1"/></spawn>',
            '<spawn extends="unit"><var name="team" value="2"/></spawn>',
        ),
    ],
)
@pytest.mark.parametrize("foes_come", ['event="start"', 'event="timer" after="9"'])
def test_a_removed_spawn_does_not_turn_friend_into_foe(across, friend, foe, foes_come):
    first, second = f'<on event="start">{friend}</on>', f"<on {foes_come}>{foe}</on>"
    look = "[[u.team, matches(u, 'foe'), matches(u, 'spike')] for u in all('unit')]"
    top, seen = TEMPLATES + '<template name="orc" tags="foe"/>', []
    game, said = across(first + second, second, lambda old: seen.append(old.eval(look)), top)
    assert game.eval(look) == seen[0]
    assert "The <spawn> that made each" in said


def test_a_wait_is_found_again_after_another_is_put_before_it(across):
    rule = '<var name="gold" value="0"/><on event="start">{}<add name="scene.gold" by="5"/><wait seconds="1"/><add name="scene.gold" by="1"/></on>'
    game, said = across(rule.format(""), rule.format('<wait seconds="0.5"/>'))
    game.step(200)
    assert (game.eval("scene.gold"), said) == (6, "")


def test_a_timer_that_has_fired_does_not_pay_again_when_retimed(across):
    rule = '<var name="gold" value="0"/><on event="timer" after="{}"><add name="scene.gold" by="5"/></on>'
    game, _ = across(rule.format(0.01), rule.format(0.5))
    game.step(60)
    assert game.eval("scene.gold") == 5


def test_a_when_rule_does_not_pay_again_when_it_gets_an_id(across):
    rule = '<var name="gold" value="0"/><on {} when="true"><add name="scene.gold" by="5"/></on>'
    game, _ = across(rule.format(""), rule.format('id="reward"'))
    game.step(2)
    assert game.eval("scene.gold") == 5


def test_what_cannot_be_fitted_is_told_and_the_old_file_kept(across):
    before = f"""<var name="gold" value="0"/><var name="unused" value="0"/>{HERO}
        <on event="start"><repeat count="3"><spawn extends="tower"/></repeat><wait seconds="9"/></on>"""

    def play(game):
        game.set("scene.gold", 7)

    _, said = across(before, HERO.replace("xp", "score"), play, TOWER, TEMPLATES)
    assert said.splitlines()[1:] == [
        "    Dropped 3 of 'tower', which the game no longer has.",
        "    Dropped the variable 'scene.gold'.",
        "    Dropped the variable 'xp' of 'hero'.",
        "    A rule of 'scene' has ended, since its <wait> has gone.",
        "    The save is kept as it was, in old.save.original-1.",
    ]
    assert Path("old.save.original-1").read_bytes() == Path("old.save").read_bytes()


def test_rules_hear_of_losses_and_a_later_save_spares_the_original(load, data_folder):
    top = """<var name="told" value="[]" persist="true"/>
        <on event="loaded"><set name="game.told" to="event.losses"/><save/></on>"""
    load('<entity name="statue"/><on event="start"><save/></on>', top, 'id="a"', keep=True).step()
    (slot,) = data_folder.rglob("*.save")
    original = slot.read_bytes()
    game = load('<on event="start"><load/></on>', top, 'id="a"', keep=True)
    game.step(2)
    assert game.eval("game.told") == ["Dropped 1 of 'statue', which the game no longer has."]
    assert slot.read_bytes() != original == slot.with_suffix(".save.original-1").read_bytes()


def test_a_version_1_save_in_an_edited_game(tmp_path):
    kept = shutil.copytree(Path(__file__).parent / "kept", tmp_path / "kept")
    text = (kept / "yard.xml").read_text()
    assert 'extends="ant"' in text
    (kept / "yard.xml").write_text(re.sub(r"\bant\b", "emmet", text))
    game = engine.load(kept / "yard.xml")
    game.restore(kept / "version1.save")
    game.pop()
    game.step()
    assert game.eval("[count('emmet'), hero.state]") == [3, "busy"]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (coins(10, 20, 30), coins(20, 30, 40)),
        (coins(10, 20, 30), coins(20, 30, 40) + coins(900).replace("coin", "spike")),
        (
            '<lay cell="10" x="5" legend="o=coin" art="ooo"/>',
            '<lay cell="10" x="15" legend="o=coin" art="ooo"/>',
        ),
    ],
)
def test_a_row_that_is_moved_by_its_spacing_keeps_its_gap(across, before, after):
    game, said = across(before, after, take(0))
    assert places(game) == [30, 40] and "is taken to be the saved 'coin'" in said


def repeated(count, x):
    return f'<repeat count="{count}" as="i"><entity extends="coin" x="{{{x}}}"/></repeat>'


def test_copies_that_play_has_not_moved_go_where_their_repeat_now_puts_them(across):
    def move_last(game):
        game.all("coin")[-1].x = 7

    game, said = across(repeated(3, "100 + i * 100"), repeated(5, "100 + i * 50"), move_last)
    assert places(game) == [7, 100, 150, 250, 300] and "matched by index" in said


def test_a_repeat_that_is_written_out_leaves_no_extra_copies(across):
    game, said = across(repeated(3, "10 + i * 10"), coins(10, 20, 30))
    assert places(game) == [10, 20, 30] and said


def test_a_friend_whose_template_has_gone_does_not_become_a_new_foe(across):
    unit = '<template name="{}" tags="{}"><var name="hp" value="3"/><shape box="9 9"/></template>'
    tops = unit.format("tower", "friend"), unit.format("goblin", "foe")
    game, said = across("", "", lambda game: game.spawn("tower"), *tops)
    assert not game.all("foe") and "Dropped 1 of 'tower'" in said


PURSE = '<var name="gold" value="0"/><var name="keys" value="0"/>'
PAY, UNLOCK = '<add name="game.gold" by="1"/>', '<set name="game.keys" to="7"/>'


@pytest.mark.parametrize(
    ("was", "now"),
    [('event="timer" after="0"', 'event="timer" after="0.1"'), ('when="true"', 'when="game.gold"')],
)
def test_a_new_rule_in_the_place_of_one_that_has_fired_runs(across, was, now):
    now = now.replace('"game.gold"', '"game.gold gt 0"')
    game, _ = across(f"<on {was}>{PAY}</on>", f"<on {now}>{UNLOCK}</on>", top=PURSE)
    game.step(10)
    assert game.eval("[game.gold, game.keys]") == [1, 7]


def test_a_rule_stays_switched_off_under_another_id(across):
    rule = f'<on id="once" event="tick">{PAY}<switch rule="once" on="false"/></on>'
    game, said = across(rule, rule.replace("once", "gift"), top=PURSE)
    game.step(10)
    assert (game.eval("game.gold"), said) == (1, "")


def test_a_fired_rule_that_has_moved_to_another_owner_is_reported(across):
    rule = f'<on when="true">{PAY}</on>'
    assert "has been moved" in across(rule, "", top=PURSE, new_top=PURSE + rule)[1]
