"""A save opens after the author has changed the game."""

import pytest

import engine


@pytest.fixture
def carry(load):
    """Plays one version of a game, and restores its save in a version with some text replaced."""

    def carry(scene, top, *edits, ticks=30, play=None):
        old = load(scene, top)
        old.step(ticks)
        if play:
            play(old)
        old.save("old.save")
        for before, after in zip(edits[::2], edits[1::2], strict=True):
            assert before in scene + top
            scene, top = scene.replace(before, after), top.replace(before, after)
        new = load(scene, top, seed=9)
        new.restore("old.save")
        return new

    return carry


ENEMY = '<template name="enemy" vx="60"><var name="hp" value="3"/><shape circle="5" fill="red"/></template>'
CROWD = '<repeat count="3" as="i"><entity extends="enemy" y="{i * 10}"/></repeat>'


def test_new_variables_components_and_fields_take_their_declared_values(carry):
    added = '<var name="armour" value="{self.hp * 2}"/><var name="bag" value="[1]"/><text value="{self.armour}"/><shape '
    game = carry(
        CROWD + '<var name="a" value="1"/>',
        ENEMY + '<var name="b" value="1"/>',
        *("<shape ", added),
        *('<var name="a"', '<var name="c" value="7"/><var name="a"'),
        *('<var name="b"', '<var name="d" value="new"/><var name="b"'),
        play=lambda old: setattr(old.all("enemy")[0], "hp", 1),
    )
    assert game.eval("[[e.x, e.armour, e.bag, e.text.value] for e in all('enemy')]") == [
        [30, 2, [1], "2"],
        [30, 6, [1], "6"],
        [30, 6, [1], "6"],
    ]
    assert game.eval("[scene.c, game.d]") == [7, "new"]
    game.set("all('enemy')[1].bag[0]", 5)
    assert game.eval("[e.bag[0] for e in all('enemy')]") == [1, 5, 1]


def test_a_changed_value_is_taken_unless_play_had_changed_it(carry):
    def play(old):
        old.all("enemy")[0].hp = 1
        old.set("game.score", 5)

    top = ENEMY + '<var name="score" value="0"/><var name="levels" value="[1, 2]"/>'
    game = carry(
        CROWD,
        top,
        *('value="3"', 'value="9"', 'circle="5" fill="red"', 'box="4 4"'),
        *('value="0"', 'value="100"', "[1, 2]", "[1, 2, 3]"),
        play=play,
    )
    assert game.eval("[e.hp for e in all('enemy')]") == [1, 9, 9]
    shape = game.all("enemy")[0].shape
    assert (shape.fill, shape.box, shape.circle) == ("white", (4, 4), None)
    assert game.eval("[game.score, game.levels]") == [5, [1, 2, 3]]


def test_what_was_removed_or_retyped_is_dropped(carry):
    scene = (
        CROWD + '<entity name="boss"><entity name="hat"/></entity><var name="foe" value="none"/>'
    )
    game = carry(
        scene,
        ENEMY,
        *('<entity name="boss"><entity name="hat"/></entity>', "", 'value="3"', 'value="three"'),
        *('<shape circle="5" fill="red"/>', ""),
        play=lambda old: old.set("scene.foe", old["hat"]),
    )
    assert game.eval("[[e.hp, e.shape] for e in all('enemy')]") == [["three", False]] * 3
    assert game.eval("scene.foe") is None
    assert game.spawn("enemy").x == 0


def test_an_inserted_entity_appears_in_its_place_and_the_dead_stay_dead(carry):
    scene = "".join(f'<entity tags="coin" x="{x}"/>' for x in (1, 2, 3))
    game = carry(
        scene,
        "",
        *('<entity tags="coin" x="1"/>', '<entity tags="coin" x="0"/><entity tags="coin" x="1"/>'),
        play=lambda old: old.destroy(old.all("coin")[1]),
    )
    assert [coin.x for coin in game.all("coin")] == [0, 1, 3]


@pytest.mark.parametrize(("count", "expected"), [(5, [0, 20, 30, 40]), (1, [0])])
def test_a_repeat_with_another_count(carry, count, expected):
    game = carry(
        CROWD,
        ENEMY,
        'count="3"',
        f'count="{count}"',
        play=lambda old: old.destroy(old.all("enemy")[1]),
    )
    assert [enemy.y for enemy in game.all("enemy")] == expected


@pytest.mark.parametrize("count", [3, 40])
def test_a_new_value_sees_the_counts_of_its_repeats(carry, count):
    scene = f'<repeat count="2" as="j"><repeat count="{count}" as="i"><entity tags="dot"></entity></repeat></repeat>'
    game = carry(scene, "", "</entity>", '<var name="n" value="{j * 100 + i}"/></entity>')
    assert [dot.n for dot in game.all("dot")] == [j * 100 + i for j in (0, 1) for i in range(count)]


@pytest.mark.parametrize(
    "edit",
    [
        ("<spawn ", '<spawn tags="decoy" if="false"/><spawn '),
        ('y="7"', 'y="7" z="2"'),
        ('<spawn extends="enemy" y="7"/>', ""),
    ],
)
def test_spawned_entities_outlast_edits_to_their_spawn(carry, edit):
    game = carry('<on event="start"><spawn extends="enemy" y="7"/></on>', ENEMY, *edit)
    assert game.eval("[[e.x, e.y, e.hp] for e in all('enemy')]") == [[30, 7, 3]]


def test_a_wait_goes_on_after_actions_are_inserted_around_it(carry):
    scene = """<var name="log" value="[]"/>
        <on event="start"><repeat count="2" as="i"><wait seconds="0.4"/><add name="scene.log" by="[i]"/></repeat></on>"""
    note = '<add name="scene.log" by="[\'new\']"/>'
    game = carry(
        scene,
        "",
        "<wait",
        note + "<wait",
        "<repeat",
        note + "<repeat",
        "<on ",
        '<on event="start"/><on ',
    )
    game.step(17)
    assert game.eval("scene.log") == [0]
    game.step()
    assert game.eval("scene.log") == [0, 1]


def test_timers_keep_their_phase_unless_they_are_new_or_retimed(carry):
    def timer(name, every):
        return f'<on event="timer" every="{every}"><add name="scene.log" by="[[\'{name}\', tick]]"/></on>'

    scene = '<var name="log" value="[]"/>' + timer("kept", 1) + timer("slow", 100)
    game = carry(
        scene, "", timer("kept", 1), timer("new", 0.75) + timer("kept", 1), '"100"', '"0.9"'
    )
    game.step(55)
    assert sorted(game.eval("scene.log"))[0] == ["kept", 60]
    assert sorted(tick for _, tick in game.eval("scene.log")) == [60, 75, 84]


def test_a_state_that_has_gone_gives_way_to_the_first(carry):
    scene = """<entity name="door"><var name="entered" value="0"/>
        <state name="shut"><on event="enter"><add name="self.entered" by="1"/></on></state><state name="ajar"/></entity>"""
    game = carry(scene, "", "ajar", "open", play=lambda old: setattr(old["door"], "state", "ajar"))
    assert game.eval("[door.state, door.entered]") == ["shut", 2]


def test_a_missing_scene_is_named(load, write):
    load().save("old.save")
    game = engine.load(write('<game><scene name="other"/></game>'))
    with pytest.raises(engine.GameError, match=r"old\.save\. Its scene 'main' is not in this game"):
        game.restore("old.save")


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        ("[NOW]", '[<let name="k" to="7"/>NOW]', 7),
        ('[<let name="k" to="[]"/>NOW]', '[<let name="k" to="7"/>NOW]', 7),
        ("[NOW]", '[<let name="k" to="1 / (0.5 - time)"/>NOW]', 0),
        (
            "[NOW]",
            '[<if that="time lt 0"><let name="k" to="1"/><else><let name="k" to="7"/></else></if>NOW]',
            7,
        ),
        ('[<each of="{[7]}" as="j">NOW</each>]', '[<each of="{[7]}" as="k">NOW</each>]', 7),
        ('[<repeat count="3">NOW</repeat>]', '[<repeat count="3" as="k">NOW</repeat>]', 1),
        (
            '[<call routine="r"/>]<routine name="r">NOW</routine>',
            '[<call routine="r"/>]<routine name="r"><var name="k" value="7"/>NOW</routine>',
            7,
        ),
        (
            '[<emit event="e"/>]<on event="e">NOW</on>',
            '[<emit event="e"><var name="n" value="7"/></emit>]<on event="e"><let name="k" to="event.n"/>NOW</on>',
            7,
        ),
        (
            '[<spawn><on event="start">NOW</on></spawn>]',
            '[<let name="k" to="7"/><spawn><text value="{k}"/><on event="start">NOW</on></spawn>]',
            7,
        ),
        (
            '[<spawn><on event="timer" after="0.6">NOW</on></spawn>]',
            '[<let name="k" to="7"/><spawn><on event="timer" after="0.6">NOW</on></spawn>]',
            7,
        ),
    ],
)
def test_what_is_waiting_gets_the_locals_that_are_new(carry, before, after, expected):
    def top(text, result):
        now = f'<wait seconds="1"/><set name="game.found" to="{result}"/>'
        start, rest = text[1:].replace("NOW", now).rsplit(">]", 1)
        return f'<var name="found" value="-1"/><on event="start">{start}></on>{rest}'

    old, new = top(before, "1"), top(after, "k")
    game = carry("", old, old, new)
    game.step(90)
    assert game.eval("game.found") == expected


@pytest.mark.parametrize("rate", [30, 120])
def test_what_is_under_way_keeps_its_time_at_another_rate(load, rate):
    scene = """<var name="log" value="[]"/><entity name="it"><on event="start"><tween name="self.z" to="60" seconds="1"/></on></entity>
        <on event="timer" after="1"><add name="scene.log" by="[time, round(it.z)]"/></on>
        <on event="start"><wait seconds="1.5"/><add name="scene.log" by="[time, it.z]"/></on>"""
    old, new = load(scene), load(scene, root=f'rate="{rate}"')
    old.step(30)
    old.save("old.save")
    new.restore("old.save")
    new.step(rate)
    assert new.eval("scene.log") == [1, round(60 - 60 / rate + 1e-9), 1.5, 60]
