import random
import re

import pytest
from helpers import PONG

import engine
from engine.app.loading import compile_game


def test_every_mistake_comes_in_one_pass_with_its_own_line(write):
    name = write("""<game>
  <var name="score" value="0"/>
  <template name="coin" extends="coyn">
    <shape circle="8"
           fil="gold"/>
  </template>
  <scene name="main">
    <entity x="ten"><sprite image="missing.png"/></entity>
    <on event="tick" if="game.score < 3"><add name="game.scor" by="1"/></on>
    <on event="tock"><goto scene="mian"/></on>
  </scene>
</game>""")
    with pytest.raises(engine.GameError) as caught:
        engine.load(name)
    assert [problem.origin.line for problem in caught.value.problems] == [3, 5, 8, 8, 9, 9, 10, 10]
    assert (
        "game.xml:5: <shape> has no field 'fil'. Did you mean 'fill'?\n    fil=\"gold\"/>\n"
        in str(caught.value)
    )


def rule(actions):
    return f'<entity><var name="hp" value="1"/><on event="tick">{actions}</on></entity>'


@pytest.mark.parametrize(
    ("scene", "top", "message"),
    [
        ("<entity><shap/></entity>", "", "cannot hold <shap>. Did you mean 'shape'?"),
        ('<shape circle="1"/>', "", "A component goes inside"),
        ("<entity><shape/></entity>", "", "<shape> needs one of"),
        ('<entity><shape box="1 1" circle="1"/></entity>', "", "not both"),
        ('<entity><shape box="1"/></entity>', "", "Expected width and height"),
        ('<entity><shape circle="-1"/></entity>', "", "no less than 0"),
        ('<entity><shape circle="1" fill="gren"/></entity>', "", "Did you mean 'green'?"),
        ('<entity><shape circle="1" blend="plus"/></entity>', "", "Choose from: add,"),
        ('<entity><shape points="0,0 1,1 2"/></entity>', "", "x,y pairs"),
        ('<entity><shape path="M0 0 L5"/></entity>', "", "incomplete"),
        ('<entity><collider points="0,0 1,1 2,2"/></entity>', "", "encloses no area"),
        ("<entity><collider/></entity>", "", "<collider> needs one of"),
        (
            '<entity><collider circle="1"/><body restitution="1"/></entity>',
            "",
            "is one on <material>.",
        ),
        ('<entity><shape circle="1" spin="5"/></entity>', "", "belongs on the <entity>."),
        (rule('<set name="self.hp" to="self.speed"/>'), "", "hypot() of those"),
        (rule('<set name="self.hp" to="direction(self, pointer)"/>'), "", "write mouse()"),
        ("<entity><mover/></entity>", "", "needs a <collider>"),
        ("<entity><sprite/></entity>", "", "<sprite> needs 'image'"),
        ('<entity><sprite image="game.xml"/></entity>', "", "is not a PNG"),
        ('<entity><sprite image="Game.xml/x.png"/></entity>', "", "There is no file"),
        ('<entity><text value="漢"/></entity>', "", "font has no '漢'"),
        ('<entity><text value="{random()}"/></entity>', "", "read on every tick"),
        ('<entity><text value="{oops"/></entity>', "", "never closed"),
        ("<entity><text>Hello</text></entity>", "", "loose text"),
        ("<entity><text/><text/></entity>", "", "already has a <text>"),
        ('<entity x="1,5"/>', "", "decimals with a point"),
        ('<entity x="10px"/>', "", "Leave the unit out"),
        ('<entity x="nan"/>', "", "Expected a number"),
        ('<entity x="800 / 2"/>', "", "goes in braces: {800 / 2}"),
        ('<entity x="{self.y}" y="{self.x}"/>', "", "need each other"),
        ('<entity layer="hdu"/>', "", "Did you mean 'hud'?"),
        ('<entity name="my ship"/>', "", "Did you mean 'my_ship'?"),
        ('<entity name="self"/>', "", "already means something"),
        ('<entity><var name="x" value="1"/></entity>', "", "already means something"),
        ('<entity><var name="id" value="1"/></entity>', "", "every entity's own, as in self.id"),
        ('<entity name="a"/><entity name="a"/>', "", "already declared, at game.xml:1"),
        ('<repeat count="2"><entity name="a"/></repeat>', "", "cannot share the name"),
        ('<entity><shape remove="true"/></entity>', "", "no inherited component 'shape'"),
        ('<entity tags="-a"/>', "", "no inherited tag"),
        ('<entity><on id="a" remove="true"/></entity>', "", "no inherited rule"),
        ('<entity><on event="collide"/></entity>', "", "it has no <collider>"),
        ('<on event="explode"/>', "", "Nothing sends the event 'explode'"),
        ('<on event="timer"/>', "", "needs 'every' or 'after'"),
        ('<on event="tick" every="1"/>', "", "goes only with the event timer"),
        ('<on event="press" control="jump"/>', "", "no control 'jump'"),
        ('<on event="tick"><destroy/></on>', "", "needs a 'target'"),
        ('<on event="tick" if="self.x"/>', "", "no 'self' here"),
        ('<on event="tick" if="true && false"/>', "", "bare '&'"),
        (rule('<set name="self.hp" to="\'a\'"/>'), "", "holds a number, and this is text"),
        (rule('<set name="self.hp" to="{1}"/>'), "", "No braces are needed"),
        (rule('<set name="self.hpp" to="1"/>'), "", "Did you mean 'hp'?"),
        (rule('<set name="self.world_x" to="1"/>'), "", "not something that can be set"),
        (rule('<set name="self.shape.fill" to="\'red\'"/>'), "", "has no variable or component"),
        (rule('<set name="self.x" to="other.x"/>'), "", "'tick' event has no 'other'"),
        (rule('<set name="self.x" too="1"/>'), "", "Did you mean 'to'?"),
        (rule('<destroy target="rok"/>'), '<template name="rock"/>', "Did you mean 'rock'?"),
        (rule("<spawn extends=\"{choice(['a', 'z'])}\"/>"), '<template name="a"/>', "template 'z'"),
        (rule('<emit event="tick"/>'), "", "Only the engine sends"),
        (rule('<destroy/><wait seconds="1"/>'), "", "nothing after this would run"),
        (rule('<repeat count="2" as="i"><repeat count="2" as="i"/></repeat>'), "", "already uses"),
        ('<entity x="{b.x}"/><entity name="b"/>', "", "'b' does not exist yet"),
        ("", '<var name="a" value="{game.b}"/><var name="b" value="1"/>', "does not exist yet"),
        ('<entity hp="3"/>', "", 'put <var name="hp"'),
        (rule("<else/>"), "", "last child of an <if>"),
        (rule("<play/>"), "", "one of 'sound' and 'file'"),
        ("", '<var name="v" value="2,5"/>', "decimals with a point"),
        ("", '<control name="c" keys="spcae"/>', "Did you mean 'space'?"),
        ("", '<sound name="s" pitch="H4"/>', "not a note"),
        ("", '<template name="a" extends="b"/><template name="b" extends="a"/>', "a → b → a"),
        ("", '<template name="a"><entity extends="a"/></template>', "contains itself"),
        ("", '<include file="game.xml"/>', "include each other: game.xml → game.xml"),
        ("", '<plugin module="not_installed_anywhere"/>', "is not installed"),
        (
            '<entity extends="mortal"/><entity><var name="hp" value="1"/></entity>',
            '<template name="mortal"><on event="tick" if="self.hp"/></template>',
            "'mortal' (game.xml:1) has no variable or component 'hp'",
        ),
    ],
)
def test_one_mistake_gives_one_message(mistakes, scene, top, message):
    found = set(mistakes(scene, top))
    assert any(message in text for text in found), found
    assert len(found) == 1 or "&" in message
    assert all(text.startswith("game.xml:1: ") for text in found)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            '<game>\n<scene name="a">\n</game>',
            "3: The XML is broken.*<scene> on line 2 is still open",
        ),
        ('<game>\n<scene name="a/>\n</game>', "2: .*A closing quote is missing"),
        ("", "1: The XML is broken"),
        ("<library/>", "root of a game file is <game>"),
        ("<game/>", "needs a scene"),
        ('<game format="2"/>', "Upgrade the engine"),
        ('<!DOCTYPE game [<!ENTITY a "b">]><game/>', "cannot declare XML entities"),
        ('<game title="café"/>'.encode("cp1252"), "Save the file as UTF-8"),
        ("<game>" + "<entity>" * 100, "nested at most"),
    ],
)
def test_broken_files(write, text, message):
    with pytest.raises(engine.GameError, match=message):
        engine.load(write(text))


SAVED = '<game title="Café">\n<scene name="a">\n<entity name="é"\n{}="1"/></scene></game>'


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: ('<?xml version="1.0" encoding="windows-1252"?>' + text).encode("cp1252"),
        lambda text: ('<?xml-model href="game.xsd"?><!-- a < b -->' + text).encode(),
    ],
)
def test_files_as_people_save_them(write, save):
    assert engine.load(write(save(SAVED.format("x")), "my gamé.xml"))["é"].x == 1
    with pytest.raises(engine.GameError, match=r'game.xml:4: .*\n    xx="1"'):
        engine.load(write(save(SAVED.format("xx"))))


def test_a_damaged_pong_never_shows_a_traceback(write):
    text, chance = PONG.read_text("utf-8"), random.Random(1)
    values = list(re.finditer(r'(?<==")[^"]*', text))
    words = list(re.finditer(r"\w+", text))
    oddities = ["", "-1", "1e99", "{none}", "[", "{[]}", "self", "0", "{'a'}", "{1/0}", "{base}"]
    refused = 0
    for _ in range(250):
        spots = chance.choice([values, words])
        spot, other = chance.choice(spots), chance.choice([chance.choice(spots)[0], *oddities[:4]])
        other = chance.choice([other, chance.choice(oddities)])
        name = write(text[: spot.start()] + other + text[spot.end() :])
        try:
            engine.Game(compile_game(name), scene="play").step(130)
        except engine.GameError as error:
            refused += 1
            assert "game.xml:" in str(error) or "no scene 'play'" in str(error)
    assert 100 < refused < 250


@pytest.mark.parametrize(
    ("action", "component"),
    [
        ('impulse x="1"', "body"),
        ('force x="1"', "body"),
        ("jump", "platformer"),
        ("drop", "collider"),
        ("navigate", "navigator"),
        ('move rows="1"', "cell"),
        ('collapse rows="[0]"', "grid"),
    ],
)
def test_an_action_on_a_missing_component_is_found_at_load(load, mistakes, action, component):
    [message] = mistakes(rule(f"<{action}/>"))
    assert f"has no variable or component '{component}'" in message
    load(rule(f'<{action} if="self.{component}"/>')).step()


def test_a_library_is_no_game(write):
    with pytest.raises(engine.GameError, match="Name the game that includes it"):
        engine.load(write("<library/>"))
