"""Games in several languages: what is translated, switching, saves and replays, and the commands."""

import subprocess
import sys
from pathlib import Path

import polib
import pytest
from click.testing import CliRunner
from helpers import ROOT, pixels, tap
from PIL import Image

import engine
from engine.app.loading import compile_game
from engine.app.recording import Replay, start
from engine.cli import app
from engine.devtools.dependencies import find_dependencies
from engine.devtools.translating import source_messages
from engine.editor.session import AuthorSession

GERMAN = '<language name="de" label="Deutsch" file="de.po"/>'
PAUSE = '<include library="pause"/>'
HEADER = 'msgid ""\nmsgstr ""\n"Content-Type: text/plain; charset=UTF-8\\n"\n"Plural-Forms: nplurals=2; plural=(n != 1);\\n"\n'
SLAVIC = "nplurals=3; plural=(n%10==1 && n%100!=11 ? 0 : n%10>=2 && n%10<=4 && (n%100<12 || n%100>14) ? 1 : 2);"
COINS = '\nmsgid "{n} coin"\nmsgid_plural "{n} coins"\n'


def po(translations):
    """The first entry's msgstr is on line 7."""
    return HEADER + "".join(f'\nmsgid "{k}"\nmsgstr "{v}"\n' for k, v in translations.items())


def label(value, name="t", more=""):
    return f'<entity name="{name}" x="400" y="300"><text value="{value}" {more}/></entity>'


def shown(game, name="t"):
    return game.eval(f"translated({name}.text.value)")


def run(*words):
    result = CliRunner().invoke(app, words)
    return result.exit_code, result.output


@pytest.fixture
def german(write, load):
    def german(translations, scene, top="", **options):
        write(translations if isinstance(translations, str | bytes) else po(translations), "de.po")
        return load(scene, GERMAN + top, variables={"language": "de"}, **options)

    return german


def test_a_label_is_drawn_and_measured_as_if_it_were_written_in_the_language(german, load):
    top = '<var name="a" value="1"/><var name="b" value="2.5"/>'
    game = german(
        {"[b]{game.a}[/b] of {game.b:.2f}": "von {game.b:.2f} [b]{game.a}[/b]"},
        label("[b]{game.a}[/b] of {game.b:.2f}"),
        top,
    )
    game.draw()
    for language, text in [("de", "von 2.50 [b]7[/b]"), ("en", "[b]7[/b] of 2.50")]:
        game.vars.a, game.vars.language = 7, language
        plain = load(label(text))
        assert (pixels(game) == pixels(plain)).all()
        assert game.eval("text_width(t)") == plain.eval("text_width(t)")
        assert str(game["t"].text.value) == "7 of 2.50"


ROUTES = """<var name="lines" value="['One', 'Two']"/><var name="log" type="text"/><var name="mode" value="easy"/>
<var name="shop" value="['pie': ['title': 'Pie', 'image': 'pie.png']]"/><var name="ink" value="gold"/>
<template name="sign"><var name="words" type="text"/><text value="{self.words}"/></template>
<routine name="say"><var name="line" type="text"/><var name="mood" value="calm"/><set name="t.text.value" to="line"/></routine>
<routine name="shout"><var name="cry" type="markup"/><set name="t.text.value" to="cry"/></routine>"""


@pytest.mark.parametrize(
    ("actions", "translations", "expected"),
    [
        ('<call routine="say" line="Hi, {1 + 1}" mood="sad"/>', {"Hi, {1 + 1}": "{1 + 1}, hallo"}, "2, hallo"),
        ('<call routine="shout" cry="[b]Run[/b]"/>', {"[b]Run[/b]": "[b]Lauf[/b]"}, "Lauf"),
        ('<call routine="say" line="[b]Run[/b]"/>', {"[b]Run[/b]": "[b]Lauf[/b]"}, "[b]Lauf[/b]"),
        ('<call routine="shout" cry="[color={game.ink}]Run[/color]"/>', {"[color={game.ink}]Run[/color]": "[color={game.ink}]Lauf[/color]"}, "Lauf"),
        ('<spawn name="s" extends="sign"><var name="words" value="Inn"/></spawn><call routine="say" line="{s.words}"/>', {"Inn": "Gasthof"}, "Gasthof"),
        ("""<set name="t.text.value" to="'Won' if game.mode == 'easy' else 'Lost'"/>""", {"Won": "Sieg", "Lost": "Aus"}, "Sieg"),
        ("""<set name="t.text.value" to="'[b]Got ' + text(3) + '[/b]'"/>""", {"[b]Got {text(3)}[/b]": "[b]{text(3)} da[/b]"}, "3 da"),
        ("""<set name="t.text.value" to="join(game.lines, '/')"/>""", {"One": "Eins", "Two": "Zwei"}, "Eins/Zwei"),
        ("""<each of="{game.lines}" as="l"><add name="game.log" by="l + '.'"/></each><call routine="say" line="{game.log:>12}"/>""", {"One": "Ein", "Two": "Zwo"}, "    Ein.Zwo."),
        ("""<set name="t.text.value" to="text(game.shop.pie.title) + verbatim(' One')"/>""", {"Pie": "Kuchen"}, "Kuchen One"),
        ("""<set name="t.text.value" to="markup('[b]{who}[/b] won', ['who': 'Ann'])"/>""", {"[b]{who}[/b] won": "Sieg: [b]{who}[/b]", "Ann": "Anna"}, "Sieg: Anna"),
        ('<emit event="e"><var name="news" value="Rain"/></emit></on><on event="e"><change target="t"><text value="{event.news}!"/></change>', {"Rain": "Regen"}, "Regen!"),
    ],
)  # fmt: skip
def test_text_is_found_wherever_it_starts(german, actions, translations, expected):
    game = german(translations, label("") + f'<on event="start">{actions}</on>', ROUTES)
    assert str(shown(game)) == expected
    assert {key.id for key in source_messages(game.program)} == set(translations)


def test_rules_see_the_source_text_in_every_language(german):
    game = german(
        {"Sword": "Schwert"},
        '<repeat count="30"><entity tags="e"><text/><on event="tick"><set name="self.text.value" to="game.held"/>'
        """<set name="self.x" to="['Sword': 1][game.held] + len(game.held)" if="game.held == 'Sword'"/></on></entity></repeat>""",
        '<var name="held" value="Sword"/>',
    )
    game.step()
    assert {(e.x, game.functions.translated(e.text.value)) for e in game.all("e")} == {(6, "Schwert")}  # fmt: skip


def test_what_a_player_types_is_never_translated(german):
    game = german(
        {"Hero": "Held", "Hi, {game.who}": "Hallo, {game.who}"},
        label("Hi, {game.who}") + '<entity name="f" extends="field"><rect anchor="top" width="400"/><field bind="game.who"/></entity>',
        '<include library="interface"/><var name="who" value="Hero"/>',
    )  # fmt: skip
    assert (shown(game), shown(game, "line")) == ("Hallo, Held", "Hero")
    game.click(game["f"])
    game.step()
    tap(game, "end", "backspace")
    game.type("o")
    game.step()
    assert (game.vars.who, shown(game)) == ("Hero", "Hallo, Hero")


def test_a_plugins_action_and_a_tables_columns_are_translated(write, german):
    write(
        "import engine\n@engine.action\nclass Say:\n    line: engine.Translatable\n"
        "    def run(self, game, context):\n        game['t'].text.value = self.line\n",
        "say.py",
    )
    write("id,name,kind\npie,Pie,Food", "items.csv")
    write('{"a": [{"line": "Bye", "to": "End"}]}', "talk.json")
    game = german(
        {"Buy {game.items.pie.name}": "{game.items.pie.name} kaufen", "Pie": "Kuchen", "Bye": "Ciao"},
        label("") + label("{game.talk.a[0].line}", "u") + '<on event="start"><say line="Buy {game.items.pie.name}"/></on>',
        '<plugin file="say.py"/><var name="items" file="items.csv" key="id" translate="name"/><var name="talk" file="talk.json" translate="line"/>',
    )  # fmt: skip
    assert (shown(game), shown(game, "u")) == ("Kuchen kaufen", "Ciao")
    assert len(source_messages(game.program)) == 3


def test_plurals_contexts_and_fuzzy_entries_as_poedit_saves_them(german):
    content = (
        HEADER.replace("nplurals=2; plural=(n != 1);", SLAVIC.replace("&& n%10<=4", '"\n"&& n%10<=4')).replace("UTF-8", "CP1251")
        + COINS + 'msgstr[0] "{n} монета"\nmsgstr[1] "{n} монеты"\nmsgstr[2] ""\n"{n} "\n"монет"\n'
        + '\n# A note\n#: game.xml:1\nmsgctxt "door"\nmsgid "Open"\nmsgstr "Открыть"\n\nmsgid "Open"\nmsgstr "Открыто"\n'
        + '\n#, fuzzy\n#| msgid "Shut"\nmsgid "Close"\nmsgstr "Нет"\n\n#~ msgid "Gone"\n#~ msgstr "Нет"\n'
    )  # fmt: skip
    game = german(
        content.replace("\n", "\r\n").encode("cp1251"),
        label("{plural(game.n, '{n} coin', '{n} coins')}") + label("{message('Open', 'door')} {'Open'} {'Close'} {'Gone'}", "u"),
        '<var name="n" value="0"/>',
    )  # fmt: skip
    assert shown(game, "u") == "Открыть Открыто Close Gone"
    for n, russian, english in [
        (1, "1 монета", "1 coin"), (22, "22 монеты", "22 coins"), (11, "11 монет", "11 coins"), (1.5, "1.5 монеты", "1.5 coins"),
    ]:  # fmt: skip
        game.vars.n = n
        assert (shown(game), game["t"].text.value) == (russian, english)


def test_plural_works_with_no_languages(load):
    game = load(label("{plural(1, '{n} life', '{n} lives')}, {plural(1200, 'a', '{n:,} in {tick}')}"))  # fmt: skip
    assert game["t"].text.value == "1 life, 1,200 in 0"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (po({"A {tick}": "{random()}"}), "de.po:7: The source text has no {random()}."),
        (po({"A {tick}": "{tick:999}"}), "de.po:7: The source text has no {tick:999}."),
        (po({"A {tick}": "B"}), "de.po:7: The translation leaves out {tick}."),
        (po({"A": "B {"}), "de.po:7: A '{' is never closed."),
        (po({"A": "[icon=x]"}), "de.po:7: The source text has no [icon=x]."),
        (po({"[b]A[/b]": "[b]B"}), "de.po:7: The translation leaves out [b], or does not close it."),
        (po({"[color={a}]{b}[/color]": "[color={b}]{a}[/color]"}), "de.po:7: The source text has no [color={b}]."),
        (po({"A": 'say "hi"'}), "de.po:7: This line is not well formed."),
        (po({"A": "B"})[:-2], "de.po:7: This line is not well formed."),
        (po({"A": "B"}) + '\nmsgid "A"\nmsgstr "C"', "de.po:10: 'A' is translated on line 7 too."),
        (HEADER + '\nmsgstr "B"', "de.po:6: This is out of place."),
        (HEADER + COINS + 'msgstr[0] "a"', "de.po:8: The language has 2 plural forms, not 1."),
        (HEADER.replace("(n != 1)", "n"), "de.po:4: The plural rule cannot be used"),
        (HEADER.replace("(n != 1)", "exit()"), "de.po:4: The plural rule cannot be used"),
        (COINS + 'msgstr[0] "a"', "de.po:4: A plural needs the header's Plural-Forms"),
        (po({"A": "ä"}).encode("cp1252"), "de.po:7: This line is not in UTF-8."),
    ],
)  # fmt: skip
def test_a_mistake_names_the_line_of_the_po_file(german, content, message):
    with pytest.raises(engine.GameError) as caught:
        german(content, "")
    assert message in str(caught.value)


MENU = """<entity name="row" extends="row"><rect anchor="top_left"/>
<entity name="go" extends="button"><text value="Go"/><on event="click"><add name="game.clicks" by="1"/></on></entity>
<entity name="next" extends="label"><text value="{game.said}"/></entity></entity>"""
MENU_TOP = PAUSE + '<var name="clicks" value="0"/><var name="said" value="Hello"/><control name="jump" keys="space"/>'  # fmt: skip
MENU_WORDS = {"Go": "Jetzt aber wirklich los", "Hello": "Hallo", "Language": "Sprache", "Jump": "Sprung", "Back": "Zurück"}  # fmt: skip


@pytest.fixture
def menu(write):
    write("\ufeff" + po(MENU_WORDS) + '\nmsgctxt "key"\nmsgid "Space"\nmsgstr "Leertaste"\n', "de.po")  # fmt: skip
    return write(f'<game>{GERMAN}{MENU_TOP}<scene name="main">{MENU}</scene></game>')


def click(game, *texts):
    for text in texts:
        game.click(text)
        game.step()


def test_the_pause_menu_switches_covered_scenes_at_once_and_the_choice_is_kept(menu):
    game, fresh = engine.load(menu, keep=True), engine.load(menu, variables={"language": "de"})
    game.draw()
    for each in (game, fresh):
        tap(each, "escape")
        click(each, "Settings")
    click(game, "Language")
    assert game.vars.language == "de"
    for each in (game, fresh):
        each.click("Sprung")
        each.step(400)
    assert (pixels(game) == pixels(fresh)).all()
    click(game, "Leertaste")
    tap(game, "escape")
    click(game, "Zurück", "Resume", "Go")
    assert game.vars.clicks == 1
    assert engine.load(menu, keep=True).vars.language == "de"
    Path(menu).write_text(Path(menu).read_text().replace('name="de"', 'name="nl"'))
    assert engine.load(menu, keep=True).vars.language == "en"


def test_a_plugin_or_a_game_can_keep_its_own_language(write, load):
    write(
        "import engine\n@engine.declaration\nclass Language:\n    name: str\n    hello: str",
        "own.py",
    )
    top = (
        '<plugin file="own.py"/><language name="de" hello="Hallo"/><var name="language" value="2"/>'
    )
    game = load(top=PAUSE + top)
    tap(game, "escape")
    click(game, "Settings")
    assert (game.vars.language, game.all("language_picker")) == (2, [])


def test_a_kept_room_and_a_new_game_follow_the_language(write):
    write(po(MENU_WORDS), "de.po")
    write("n\n3", "n.csv")
    room = f'<scene name="main" keep="true"><var name="t" file="n.csv"/>{MENU}</scene><scene name="hall"/>'
    write(f"<game>{GERMAN}{MENU_TOP}{room}</game>")
    game, fresh = engine.load("game.xml"), engine.load("game.xml", variables={"language": "de"})
    game.goto("hall")
    game.step()
    game.vars.language = "de"
    game.restore(game.snapshot())
    for go_back in (lambda: game.goto("main"), game.actions.new_game):
        go_back()
        game.step()
        assert (game["next"].x, game.scene_vars.t) == (fresh["next"].x, [{"n": 3}])


def test_an_unknown_language_is_refused(menu):
    with pytest.raises(engine.GameError, match="'fr' is not a known choice"):
        engine.load(menu).vars.language = "fr"


def test_a_restored_game_equals_the_one_that_went_on(menu):
    game = engine.load(menu)
    tap(game, "escape")
    click(game, "Settings", "Language")
    game.save("a.save")
    other = engine.load(menu)
    other.restore("a.save")
    assert other.state_hash() == game.state_hash()
    for each in (game, other):
        click(each, "Sprache", "Back")
    assert other.state_hash() == game.state_hash()


def test_a_save_loads_in_the_players_language(menu):
    game, fresh = engine.load(menu), engine.load(menu, variables={"language": "de"})
    for each in (game, fresh):
        tap(each, "escape")
        each.step(20)
    game.save("english.save")
    player = engine.load(menu, keep=True)
    player.vars.language = "de"
    player.restore("english.save")
    assert (pixels(player) == pixels(fresh)).all()


def test_a_replay_is_exact_whatever_language_is_chosen_since(menu):
    player = engine.load(menu, keep=True)
    player.vars.language = "de"
    player.save_persistent()
    driver = start(compile_game(menu), 0, record=Path("a.recording"))
    for language in ("de", "en", "de"):  # only the German button reaches this far
        driver.send("point", 150, 20)
        for down in (True, False):
            driver.send("set_button", "mouse_left", down)
            driver.step()
        assert driver.game.vars.language == language
        for key in ["escape", "down", "enter", *["down"] * 4, "enter", "escape", "escape"]:
            for down in (True, False):
                driver.send("set_button", key, down)
                driver.step()
    driver.close(has_crashed=False)
    driver.game.save_persistent()
    assert engine.load(menu, keep=True).vars.language == "en"
    replay = Replay(compile_game(menu), Path("a.recording"))
    while not replay.is_over:
        replay.step()
    assert (replay.divergence, replay.game.vars.clicks) == ("", 2)
    assert replay.game.state_hash() == driver.game.state_hash()


def test_a_text_that_wraps_itself_on_every_tick_stays_small(german):
    rule = """<on event="tick"><set name="t.text.value" to="message('a{t.text.value}')"/></on>"""
    game = german({}, label("") + rule)
    game.step(2000)
    game.save("a.save")
    assert shown(game) == "a" * 2000


def test_a_po_file_is_watched_and_packed(german):
    game = german({"Hi": "Hallo"}, label("Hi"))
    with AuthorSession(game) as session:
        program = game.program
        Path("de.po").write_text(po({"Hi": "Servus!"}))
        for _ in range(20_000):
            if game.program is program:
                session.draw(1, (8, 6))
    assert shown(game) == "Servus!"
    assert Path("de.po").absolute() in find_dependencies(Path("game.xml")).files


def test_a_language_brings_its_font_and_check_names_what_is_missing(write, german, load):
    Image.new("RGBA", (8, 8), "white").save("h.png")
    write(
        'info size=8\ncommon lineHeight=8 base=8 pages=1\npage id=0 file="h.png"\n'
        f"char id={ord('語')} x=0 y=0 width=6 height=8 xoffset=0 yoffset=0 xadvance=8 page=0\n",
        "h.fnt",
    )
    content = po({"Hi": "語語", "Bye": ""}) + '\n#, fuzzy\nmsgid "No"\nmsgstr "x"\n'
    german(content, label("Hi") + label("{'Bye'}{'No'}{'New'}", "u", 'opacity="0"'))
    assert run("check", "game.xml")[0] == 1
    lines = [line for line in run("check", "game.xml")[1].splitlines() if line[0] != " "]
    assert [line.rpartition("/")[2] for line in lines] == [
        "de.po:10: 'Bye' is not translated into de.",
        "de.po:14: 'No' is marked fuzzy, so its translation is not used.",
        "game.xml:1: 'New' is not in de.po. Run 'engine translate'.",
        "de.po:7: No font has '語'. Give the <language> a 'font' that does.",
        "1 mistake",
    ]
    write(Path("game.xml").read_text().replace('"de.po"', '"de.po" font="h.fnt"'))
    assert run("check", "game.xml")[0] == 0
    game = engine.load("game.xml", variables={"language": "de"})
    assert (pixels(game) == pixels(load(label("語語", more='font="h.fnt"')))).all()


def test_updating_keeps_comments_and_never_loses_a_translation(write):
    def update(*values):
        scene = "\n".join(label(value, f"t{at}") for at, value in enumerate(values))
        write(f'<game><language name="ru" file="lang/ru.po"/><scene name="main">{scene}</scene></game>')  # fmt: skip
        assert run("translate", "game.xml")[0] == 0
        return polib.pofile("lang/ru.po")

    coins, long = "{plural(2, '{n} coin', '{n} coins')}", "A &quot;long&quot;&#10;line {{}} " * 9
    file = update("Press any key", coins, "Exit", long)
    assert file.metadata["Plural-Forms"].startswith("nplurals=3")
    assert file[0].occurrences == [("../game.xml", "1")]
    file[0].msgstr, file[0].tcomment, file[2].msgstr = "Жми", "Keep it short", "Выход"
    file[1].msgstr_plural, file[3].msgstr = {0: "один", 1: "два", 2: "пять"}, "!" + file[3].msgid
    file.metadata["X-Generator"] = "Poedit 3.4"
    file.save()
    before = [(entry.msgid, entry.msgstr, entry.msgstr_plural, entry.tcomment) for entry in file]

    file = update("Press any key!")
    assert (file[0].msgstr, file[0].fuzzy, file[0].previous_msgid) == ("Жми", True, "Press any key")
    assert len(file.obsolete_entries()) == 4
    file = update("Press any key", coins, "Exit", long)
    assert [(e.msgid, e.msgstr, e.msgstr_plural, e.tcomment) for e in file[:4]] == before
    assert file.metadata["X-Generator"] == "Poedit 3.4"
    written = Path("lang/ru.po").read_bytes()
    update("Press any key", coins, "Exit", long)
    assert Path("lang/ru.po").read_bytes() == written


def test_a_broken_po_file_is_left_as_it_is(menu):
    Path("de.po").write_text(broken := 'msgid "Go"\nmsgstr "Los')
    assert run("translate", menu)[0] == 1
    assert Path("de.po").read_text() == broken


def test_a_game_with_no_translations_imports_no_library_for_them():
    code = "import engine, sys; engine.load('games/pong.xml'); print({'polib', 'babel'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True) == "set()\n"


@pytest.mark.parametrize("ticks", [0, 15, 40])
def test_a_typewriter_reaches_the_end_of_the_language_that_is_switched_to(german, ticks):
    typing = '<tween name="t.text.shown" to="text_length(t)" seconds="0.5"/>'
    scene = label("Good morning", more='shown="0"') + f'<on event="start">{typing}</on>'
    game = german({"Good morning": "Moin"}, scene)
    game.step(ticks)
    game.vars.language = "en"
    game.step()
    assert game["t"].text.shown == pytest.approx(min(ticks + 1, 30) / 30 * 12)
    game.step(30)
    assert game["t"].text.shown == 12


def test_text_that_is_shown_only_through_a_slot_is_translated(german):
    top = """<include library="interface"/><var name="bag" value="['Pie']"/>"""
    slots = """<entity name="a" extends="slot"><slot bind="game.bag[0]"/></entity>
        <entity name="b" extends="slot"><slot value="Bow"/></entity>"""
    game = german(
        {"Pie": "Kuchen", "Bow": "Bogen"}, slots + label("{a.slot.value} {b.slot.value}"), top
    )
    game.step()
    assert shown(game) == "Kuchen Bogen" and game.eval("a.slot.value == 'Pie'")


def test_a_menu_widens_for_a_long_translation(german):
    button = '<entity name="t" extends="button"><text value="Save"/></entity>'
    translations = {"Save": "Spielstand speichern und zurück zum Hauptmenü"}
    game = german(translations, f'<entity name="m" extends="menu">{button}</entity>', PAUSE)
    game.step()
    assert game["t"].rect.actual_width > game.eval("text_width(t)") > 320
    game.vars.language = "en"
    game.step()
    assert game["m"].rect.actual_width == 320


def test_a_typewriter_is_whole_in_a_kept_room_and_on_a_traveller(german):
    scene = label("Morning", more='shown="4"') + label("Morning", "hero", 'shown="4"')
    game = german({"Morning": "Moin"}, scene, '<scene name="b"/>', settings='keep="true"')
    for room in "b", "main":
        game.actions.goto(scene=room, with_="hero")
        game.step()
        game.vars.language = "en"
        game.step()
    assert (game["t"].text.shown, game["hero"].text.shown) == (7, 7)
