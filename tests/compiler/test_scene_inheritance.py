import pytest
from helpers import LOG, command, note

import engine

BASE = f"""<scene name="level" gravity="0 10" background="red">
  <var name="par" value="2"/>
  <entity name="ball" x="1" y="2" vx="60"><shape circle="3"/></entity>
  <entity name="flag"/>
  <repeat count="2"><entity tags="tree"/></repeat>
  <on event="start">{note("[scene.name, scene.par]")}</on>
  <on id="greet" event="start">{note("'hello'")}</on>
</scene>{LOG}"""
HEIR = 'extends="level"'


def test_a_scene_changes_what_it_inherits_and_leaves_the_original_alone(load):
    game = load(
        f"""<var name="par" value="{{base + 1}}"/><entity name="ball" x="9"/><entity tags="tree"/>
        <entity name="flag" remove="true"/><on id="greet" event="start">{note("'hi'")}</on>""",
        BASE,
        settings=f'{HEIR} background="blue"',
    )
    state = "[ball.x, ball.y, count('tree'), count('flag'), scene.gravity, scene.background]"
    assert game.eval(state) == [9, 2, 3, 0, [0, 10], "blue"]
    game.goto("level")
    game.step()
    assert game.eval(state) == [1, 2, 2, 1, [0, 10], "red"]
    assert game.eval("game.log") == ["hi", ["main", 3], ["level", 2], "hello"]


def test_a_shared_ancestor_is_applied_once(load):
    middle = f"""<scene name="windy" {HEIR}><entity name="ball" vx="{{base * 2}}"/></scene>
        <scene name="hard" {HEIR}><var name="par" value="5"/></scene>"""
    game = load("", BASE + middle, settings='extends="windy hard"')
    assert game.eval("[ball.vx, count('tree'), game.log]") == [120, 2, [["main", 5], "hello"]]


def test_an_inherited_rule_sees_a_variable_whose_type_has_changed(load):
    top = f"""<scene name="level"><var name="par" value="2"/>
        <on event="start"><set name="scene.par" to="scene.par * 2"/>{note("scene.par")}</on></scene>"""
    game = load('<var name="par" value="ab" type="text"/>', top + LOG, settings=HEIR)
    assert game.eval("game.log") == ["abab"]


def test_an_overlay_inherits_a_background_only_if_one_is_written(load):
    game = load(
        "",
        """<scene name="plain"/><scene name="dim" background="#00000080"/>
        <scene name="a" extends="plain"/><scene name="b" extends="dim"/>""",
    )
    for name, background in (("a", "none"), ("b", "#00000080")):
        game.push(name)
        game.step()
        assert game.eval("scene.background") == background


def test_a_save_follows_an_edit_of_the_ancestor(load):
    old = load('<entity name="ball" y="7"/>', BASE, settings=HEIR)
    old.step(30)
    old.save("old.save")
    edited = BASE.replace('circle="3"', 'circle="4"').replace('count="2"', 'count="3"')
    new = load('<entity name="ball" y="7"/>', edited, settings=HEIR)
    new.restore("old.save")
    assert new.eval("[round(ball.x), ball.y, ball.shape.circle, count('tree')]") == [31, 7, 4, 3]


def test_entities_can_move_to_an_ancestor_without_starting_again(load):
    ball = '<entity name="ball" vx="60"/>'
    old = load(ball)
    old.step(30)
    old.save("old.save")
    new = load("", f'<scene name="level">{ball}</scene>', settings=HEIR)
    new.restore("old.save")
    assert new.eval("[count('ball'), round(ball.x)]") == [1, 30]


@pytest.mark.parametrize(
    ("extends", "top", "message"),
    [
        ("levl", BASE, "There is no scene 'levl'. Did you mean 'level'?"),
        ("t", '<template name="t"/>', 'put <entity extends="t"/> in it'),
        ("b", '<scene name="b" extends="main"/>', "These scenes extend each other: b → main → b."),
        ("{'level'}", BASE, "Only a <spawn> can compute"),
        ("b", '<scene name="b"><entity><shape/></entity></scene>', "<shape> needs one of"),
    ],
)
def test_a_mistake_is_told_once(mistakes, extends, top, message):
    [found] = mistakes("", top, settings=f'extends="{extends}"')
    assert message in found


def test_explain_shows_a_scene(write):
    name = write("""<game><include library="interface"/>
      <scene name="level"><entity extends="element"/><on when="time gt 1"/></scene>
      <scene name="one" extends="level" gravity="0 9"/></game>""")
    assert engine.load(name).scene == "level"
    lines = [" ".join(line.split()) for line in command("explain", name, "one").stdout.splitlines()]
    assert lines[:4] == [
        "scene one, from level game.xml:3",
        "gravity = 0 9 game.xml:3",
        'on when="time gt 1" game.xml:2',
        "entity, from element game.xml:2",
    ]
    assert lines[-1].startswith("<rect> interface.xml:")
