"""The dialogue library, played as a player would."""

import re
from pathlib import Path

import pytest
from helpers import LOG, ROOT, command, note, pixels, tap

import engine
from engine.app.loading import compile_game
from engine.app.recording import Replay, start
from engine.features.audio.sounds import SoundQueue

TOP = f"""<include library="dialogue"/><include library="pause"/>{LOG}<var name="gold" value="5"/>
    <control name="attack" keys="space x"/>
    <axis name="walk" negative="left a" positive="right d"/><axis name="climb" negative="up w" positive="down s"/>
    <template name="ann" extends="speaker"><var name="title" value="Ann"/><shape circle="40"/></template>"""
HERO = f"""<entity name="hero"><on event="tick"><add name="self.x" by="axis('walk')"/><add name="self.y" by="held('attack') * 1"/></on>
    <on event="press" control="attack">{note("'swing'")}</on><on event="release" control="attack">{note("'rest'")}</on></entity>"""
CHOICE = f"""<ask who="ann" text="Well?">
    <option text="Buy" if="game.gold ge 5">{note("'buy'")}</option><option text="Steal" enabled="false">{note("'steal'")}</option>
    <option text="Go">{note("'go'")}</option></ask>"""
LONG = " ".join(f"word{n}" for n in range(60))


def npc(script, name="npc"):
    return f'<entity name="{name}"><on event="press" control="talk" consume="true">{script}</on></entity>'


@pytest.fixture
def talk(load):
    """Loads a script, and starts it."""

    def talk(script, scene="", top="", **options):
        game = load(HERO + npc(script) + scene, TOP + top, **options)
        tap(game, "e")
        return game

    return talk


def shown(game):
    return game["dialogue_words"].text.shown


def finish_line(game):
    while game.eval("dialogue.typing"):
        game.step()


def next_line(game):
    finish_line(game)
    tap(game, "enter")


def click(game, x, y):
    game.input.point(x, y)
    tap(game, "mouse_left")


@pytest.mark.parametrize("key", ["space", "enter", "e", "pad_a", "mouse_left"])
def test_a_press_finishes_a_line_and_the_next_goes_on_and_neither_does_more(load, key):
    game = load(HERO + npc(f'<say text="One, two."/><say text="Three"/>{note(1)}'), TOP)
    game.input.point(30, 30)
    game.input.set_button("space", True)
    game.step(5)
    game.input.set_button("space", False)
    assert 0 < shown(game) < 9
    tap(game, key)
    assert (shown(game), game.eval("dialogue.line")) == (9, "One, two.")
    tap(game, key)
    assert game.eval("dialogue.line") == "Three"
    tap(game, key, key)
    game.step(5)
    assert game.eval("[not dialogue, game.log, hero.y, count('element')]") == [True, [1], 0, 0]


def test_letters_keep_their_places_and_rest_at_punctuation(talk):
    game = talk('<say text="Pi is 3.14. So it is."/>')
    ticks = [shown(game) for _ in range(60) if not game.step()]
    assert max(set(ticks) - {21}, key=ticks.count) == 11
    assert ticks.count(11) >= 15 > 2 >= ticks.count(8)
    game = talk(f'<say text="{LONG}"/>')
    game.step(70)
    before = pixels(game)
    finish_line(game)
    is_letter = before.min(axis=2) > 200
    assert is_letter.sum() > 500 and (pixels(game)[is_letter] == before[is_letter]).all()


@pytest.mark.parametrize("root", ['size="1280 720"', 'size="320 180" pixel_art="true"'])
def test_a_long_line_comes_in_pages_that_fit(talk, root):
    game, ends = talk(f'<say who="ann" text="{LONG}"/>', root=root), []
    while game.eval("dialogue"):
        tap(game, "enter")
        words = game["dialogue_words"]
        assert game.functions.text_height(words) <= words.rect.actual_height
        assert game.functions.text_width(words) <= words.rect.actual_width
        ends.append(int(shown(game)))
        tap(game, "enter")
    assert len(ends) > 2 and ends[-1] == len(LONG)
    assert all(LONG[end - 1] == " " for end in ends[:-1])


def test_a_players_name_stays_text(talk):
    script = '<ask text="[b]Hi[/b] {game.who}"><option text="{game.who}"/></ask>'
    game = talk(script, top='<var name="who" type="text" value="x[i]y[/i]"/>')
    finish_line(game)
    assert shown(game) == len("Hi x[i]y[/i]")
    assert game.functions.text_length(game.all("dialogue_option")[0]) == len("x[i]y[/i]")


def test_a_speaker_has_a_title_and_a_mood(talk):
    walker = f"""<template name="bo" extends="speaker"><var name="title" value="Bo"/><var name="moods" value="['a', 'b', 'c']"/>
        <sprite image="{ROOT}/games/examples/parts/walker.png" grid="9 13"/></template>"""
    game = talk('<say who="bo" mood="c" text="Hi"/><say text="He left."/>', top=walker)
    seen = "[dialogue_name.visible, dialogue_name.text.value, dialogue_face.visible]"
    assert game.eval(seen) == [True, "Bo", True] and game.all("bo")[0].sprite.frame == 2
    next_line(game)
    assert game.eval(seen) == [False, "", False]
    with pytest.raises(engine.GameError, match="'angry'"):
        talk('<say who="bo" mood="angry" text="Hi"/>', top=walker)


def test_a_voice_sounds_as_letters_appear_unless_it_is_empty(talk):
    voices = """<template name="low" extends="speaker"><var name="pitch" value="0.5"/></template>
        <template name="mute" extends="speaker"><var name="voice" value=""/></template>"""
    speeds = {}
    for who in ("low", "mute"):
        game = talk(f'<say who="{who}" text="Good morning to you"/>', top=voices)
        finish_line(game)
        speeds[who] = [each.speed for each in game.resource(SoundQueue)]
    assert speeds["mute"] == [] and set(speeds["low"]) == {0.5} and 4 < len(speeds["low"]) < 9


@pytest.mark.parametrize("keys", [["down", "enter"], ["s", "e"], ["pad_dpup", "pad_a"], []])
def test_each_device_chooses_and_passes_over_what_is_greyed_out(talk, keys):
    game = talk(CHOICE)
    finish_line(game)
    assert game.eval("dialogue.options") == ["Buy", "Steal", "Go"]
    tap(game, *keys)
    if not keys:
        click(game, 5, 5)
        for option in game.all("dialogue_option")[1:]:
            click(game, option.world_x, option.world_y)
    assert game.eval("[game.log, not dialogue]") == [["go"], True]


def test_an_option_that_has_lapsed_is_not_run(talk):
    game = talk(CHOICE)
    finish_line(game)
    game.vars.gold = 0
    tap(game, "enter")
    finish_line(game)
    assert game.eval("[game.log, dialogue.options]") == [[], ["Steal", "Go"]]


def test_choices_nest_loop_and_can_share_their_words(talk):
    game = talk(f"""<let name="again" to="true"/><while that="again"><ask text="A">
        <each of="{{[1, 2]}}" as="n"><option text="Same"><ask text="B"><option text="Same">{note("n")}</option></ask></option></each>
        <option text="{{random()}}" id="bye"><set name="again" to="false"/></option></ask></while>
        <ask text="None to offer"><option text="x" if="false"/></ask>""")
    for keys in (["down"], [], [], [], ["up"], []):
        finish_line(game)
        tap(game, *keys, "enter")
    assert game.eval("[game.log, not dialogue]") == [[2, 1], True]


def test_the_hero_rests_while_the_script_moves_him(load):
    script = (
        '<talk><say text="Go"/><tween name="hero.x" to="100" seconds="0.5" wait="true"/></talk>'
    )
    game = load(HERO + npc(script), TOP)
    game.input.set_button("right", True)
    tap(game, "e")
    game.set_axis("walk", 1)
    tap(game, "x", "d")
    assert game["hero"].x == 1
    next_line(game)
    game.step(15)
    tap(game, "x", "space")
    assert game.eval("[game.log, hero.y, dialogue_foot.visible]") == [[], 0, False]
    game.step(30)
    assert game["hero"].x > 105


def test_talks_take_turns_and_only_one_hears_a_press(talk):
    script = '<talk><say text="{0}1"/><wait seconds="0.1"/><say text="{0}2"/></talk>'.format
    others = "".join(
        f'<entity><on event="tick" if="tick == 1">{script(n)}</on></entity>' for n in "bc"
    )
    game, lines = talk(script("a"), npc(script("z"), "far") + others), []
    while game.eval("dialogue"):
        lines.append(game.eval("dialogue.line"))
        next_line(game)
        game.step(10)
    assert lines == ["a1", "a2", "b1", "b2", "c1", "c2"]


@pytest.mark.parametrize(
    "cut",
    ['<destroy target="npc"/>', '<goto scene="other"/>'],
)
def test_a_talk_that_is_cut_short_gives_the_controls_back(talk, cut):
    timer = f'<on event="timer" after="0.5">{cut}</on>'
    game = talk(f"<talk>{CHOICE}</talk>", timer, f'<scene name="other">{HERO}</scene>')
    game.step(32)
    tap(game, "x")
    assert game.eval("[game.log, not dialogue, count('element')]") == [["swing", "rest"], True, 0]


def test_leaving_a_state_ends_its_talk_and_the_next_takes_over(load):
    guard = f"""<entity name="guard"><state name="calm"><on event="enter">{CHOICE}</on>
        <on event="timer" after="0.5"><become state="alarmed"/></on></state>
        <state name="alarmed"><on event="enter"><say text="Halt"/></on></state></entity>"""
    game = load(guard, TOP)
    game.step(40)
    assert game.eval("[dialogue.line, dialogue.options]") == ["Halt", []]
    next_line(game)
    assert not game.eval("dialogue")


def test_a_traveller_goes_on_talking_in_the_next_room(talk):
    script = (
        '<talk><say text="a"/><goto scene="other" with="npc"/><say text="b"/><say text="c"/></talk>'
    )
    game = talk(script, top='<scene name="other"/>')
    next_line(game)
    game.step(2)
    assert game.eval("[scene.name, dialogue.line]") == ["other", "b"]


def test_the_pause_menu_covers_a_talk(talk):
    game = talk(f'<say text="{LONG}"/>')
    game.step(10)
    tap(game, "escape")
    assert game.eval("scene.name") == "pause"
    game.step(60)
    tap(game, "enter")
    game.step()
    assert 8 < shown(game) < 13


def test_a_frozen_scene_can_talk(talk):
    freeze = '<set name="scene.time_scale" to="{}"/>'.format
    game = talk(f"{freeze(0)}<talk>{CHOICE}<say text='b'/></talk>{freeze(1)}")
    next_line(game)
    next_line(game)
    game.step(2)
    assert game.eval("[game.log, not dialogue, scene.time_scale]") == [["buy"], True, 1]


def test_a_snapshot_goes_on_alike_from_any_tick(talk):
    game = talk(f'<talk><say who="ann" text="Hi, you."/>{CHOICE}<wait seconds="0.05"/></talk>')
    keys = [*"....", "e", "e", *"..", "e", "s", "e", *"....."]

    def play(keys):
        for key in keys:
            game.step() if key == "." else tap(game, key)
        return game.state_hash()

    for at in range(len(keys)):
        snapshot, end = game.snapshot(), play(keys[at:])
        game.restore(snapshot)
        assert play(keys[at:]) == end and game.eval("game.log") == ["go"]
        game.restore(snapshot)
        play(keys[at : at + 1])


@pytest.mark.parametrize("ticks", [3, 30])
def test_a_save_finds_its_line_after_lines_are_added(talk, load, ticks):
    lines = f'<say text="One"/><say text="Second"/>{CHOICE}<say text="Last"/>'
    added = '<say text="New"/><ask text="New?"><option text="Buy"/></ask>'
    game = talk(f"<talk>{lines}</talk>")
    for _ in range(1 + (ticks == 30)):
        next_line(game)
    game.step(ticks)
    game.save("a.save")
    seen = "[dialogue.line, dialogue.options, dialogue_words.text.shown]"
    edited = load(HERO + npc(f"<talk>{added}{lines}</talk>"), TOP)
    edited.restore("a.save")
    assert edited.eval(seen) == game.eval(seen)
    for _ in range(1 + (ticks == 3)):
        next_line(edited)
    assert edited.eval("[dialogue.line, game.log]") == ["Last", ["buy"]]


@pytest.fixture
def bilingual(write):
    language = f'<language name="he" file="he.po" font="{ROOT}/games/examples/fonts/hebrew.ttf"/>'
    script = npc(f'<say who="ann" text="Peace, {{game.gold}}"/>{CHOICE}')
    path = write(f'<game>{TOP}{language}<scene name="main">{script}</scene></game>')
    assert command("translate", path).returncode == 0
    text = Path("he.po").read_text("utf-8")
    assert {"Ann", "Well?", "Buy", "Steal", "Go"} <= set(re.findall('msgid "(.*)"', text))
    assert not re.findall('msgid "(dialogue.*|speaker|ann|enter)"', text)
    entry = 'msgid "Peace, {game.gold}"\nmsgstr "'
    write(text.replace(entry, entry + "שלום " * 50 + "{game.gold}"), "he.po")
    return path


def test_a_line_starts_again_in_a_new_language_and_from_the_right(bilingual):
    game = engine.load(bilingual)
    tap(game, "e")
    game.step(4)
    game.vars.language = "he"
    game.step(8)
    assert 4 < shown(game) < 8
    columns = (pixels(game)[-150:-40].min(axis=2) > 200)[:, 200:].any(axis=0).nonzero()[0]
    assert columns.min() > 400
    next_line(game)
    assert game.eval("[dialogue.who, dialogue_words.text.page]") == ["ann", 1]


def test_a_replay_is_exact_with_a_switch_of_language_in_mid_sentence(bilingual):
    driver = start(compile_game(bilingual), 0, record=Path("a.recording"))
    switch = ["escape", "down", "enter", *["down"] * 4, "enter", "escape", "escape"]
    for key in ["e", *switch, *["enter"] * 14]:
        for down in (True, False):
            driver.send("set_button", key, down)
            driver.step()
    driver.close(has_crashed=False)
    assert driver.game.eval("[game.language, game.log[:1]]") == ["he", ["buy"]]
    replay = Replay(compile_game(bilingual), Path("a.recording"))
    while not replay.is_over:
        replay.step()
    assert (replay.divergence, replay.game.state_hash()) == ("", driver.game.state_hash())


@pytest.mark.parametrize(
    ("script", "message"),
    [
        (
            '<say who="anne" text="x"/>',
            "'anne' is not a template that extends 'speaker'. Did you mean 'ann'",
        ),
        ('<say who="ann"/>', "needs 'text'"),
        ('<say txt="x"/>', "<say> has no field 'txt'"),
        ('<sayy text="x"/>', "Did you mean 'say'"),
        ('<option text="x"/>', "<option> goes inside <ask>"),
        ('<ask text="x"><if that="true"><say text="y"/></if></ask>', "<ask> cannot hold <say>"),
        (
            '<ask text="x"><option text="y"><option text="z"/></option></ask>',
            "<option> goes inside <ask>",
        ),
        ('<say text="x"><destroy/></say>', "'say' has no <yield>"),
        ("<yield/>", "<yield> goes inside a <routine>"),
    ],
)
def test_mistakes_are_found_at_load(load, script, message):
    with pytest.raises(engine.GameError, match=f"game.xml:1: .*{message}"):
        load(npc(script), TOP)
