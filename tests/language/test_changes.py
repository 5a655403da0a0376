import pytest
from helpers import GAMES, LOG, ROOT, note, pixels

import engine
from engine.language.actions.changes import check_components

GO = LOG + '<control name="go"/>'


def go(game, ticks=1):
    game.press("go")
    game.release("go")
    game.step(ticks)


def test_components_come_change_and_go(load):
    moves = [
        '<shape box="20 20" fill="red"/>',
        '<shape circle="{self.x / 2}"/>',
        '<shape remove="true"/><light remove="true"/>',
    ]
    rules = "".join(
        f'<change if="len(game.log) == {at}">{m}</change>' for at, m in enumerate(moves)
    )
    game = load(
        f'<entity name="it" x="60" y="60"><on event="press">{rules}{note("1")}</on></entity>', GO
    )
    for area in (400, 2827, 0):
        go(game)
        assert pixels(game).sum() / 255 == pytest.approx(area, rel=0.01)


def test_a_wall_becomes_a_falling_body_and_its_fields_can_be_used(load):
    scene = f"""<entity name="it"><shape box="20 20"/></entity><entity y="110"><collider box="200 20"/></entity>
        <on event="press"><change target="it"><collider/><body mass="3"/></change>{note("it.body.mass")}</on>"""
    game = load(scene, GO, settings='gravity="0 900"')
    game.step(10)
    assert game["it"].y == 0
    go(game, 90)
    assert game.eval("[round(it.y), game.log]") == [90, [3]]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ('<collider remove="true"/>', "<mover> needs a <collider>"),
        ("<body/>", "cannot have both"),
        ("<sprite/>", "needs"),
        ('<light radius="{-self.x}"/>', "-5"),
    ],
)
def test_a_change_is_checked_as_an_entity_is(load, change, message):
    scene = f'<entity x="5"><collider circle="5"/><mover/><on event="press"><change>{change}</change></on></entity>'
    with pytest.raises(engine.GameError, match=f":1: .*{message}"):
        go(load(scene, GO))


@pytest.mark.parametrize("path", GAMES, ids=lambda path: path.name)
def test_no_entity_that_loads_fails_that_check(path):
    game = engine.load(path)
    game.step(30)
    records = list(game.world.by_id.values())
    assert records and not any(map(check_components, records))


def test_a_rule_is_switched_for_one_entity_and_the_rest_go_on(load):
    scene = """<repeat count="30"><entity tags="e"><on id="walk" event="tick"><add name="self.x" by="1"/></on></entity></repeat>
        <on event="press"><switch rule="walk" on="{tick gt 5}" target="{all('e')[0]}"/></on>"""
    game = load(scene, GO)
    for _ in range(2):
        go(game, 5)
    assert [each.x for each in game.all("e")[:2]] == [5, 10]


def test_a_scenes_rule_can_switch_itself_off_and_its_waiting_run_goes_on(load, mistakes):
    rule = f'<on id="once" event="press"><switch rule="once" on="false"/><wait seconds="0.1"/>{note("1")}</on>'
    game = load(rule, GO)
    for _ in range(3):
        go(game, 4)
    assert game.eval("game.log") == [1]
    assert "Did you mean 'once'?" in mistakes(rule.replace('rule="once"', 'rule="onse"'), GO)[0]


def test_base_is_what_each_target_has_now(load):
    scene = """<entity tags="e"><light radius="10"/><text value="a"/></entity><entity tags="e"/>
        <on event="press"><change target="e"><light radius="{base * 2}"/><text value="{base}!"/></change></on>"""
    game = load(scene, GO)
    go(game)
    assert game.eval("[[e.light.radius, e.text.value] for e in all('e')]") == [
        [20, "a!"],
        [400, "!"],
    ]


def test_clips_join_those_that_are_there(load):
    sheet = ROOT / "games/examples/parts/frog.json"
    scene = f"""<entity name="it"><sprite sheet="{sheet}"/>
        <animation clip="a"><clip name="a" frames="0"/><clip name="b" frames="0"/></animation>
        <on event="press"><change><animation><clip name="b" frames="2"/><clip name="c" frames="1"/></animation></change></on></entity>"""
    game = load(scene, GO)
    go(game)
    assert [(c.name, c.frames) for c in game["it"].animation.clips] == [
        ("a", "0"),
        ("b", "2"),
        ("c", "1"),
    ]


@pytest.mark.parametrize("again", ["", '<shape circle="9"/>'])
def test_a_components_tweens_go_with_it(load, again):
    scene = f"""<entity name="it"><shape circle="9"/><on event="press"><change><shape remove="true"/>{again}</change></on>
        <on event="start"><tween name="self.shape.circle" to="1" seconds="0.2"/><tween name="self.x" to="5" seconds="0.2"/></on></entity>"""
    game = load(scene, GO)
    go(game, 20)
    assert game.eval("[it.shape and it.shape.circle, it.x]") == [9 if again else False, 5]


def test_an_entity_can_switch_a_rule_of_the_scene_or_the_game(load):
    scene = f"""<on id="near" event="tick">{note("1")}</on>
        <entity><on event="press"><switch rule="near" on="false"/><switch rule="far" on="false"/></on></entity>"""
    game = load(scene, f'{GO}<on id="far" event="tick">{note("2")}</on>')
    game.step()
    go(game, 3)
    assert game.eval("game.log") == [1, 2]
