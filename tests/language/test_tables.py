import pytest
from helpers import LOG, command, note

import engine
from engine.schema import values

STOCK = """<var name="stock" value="['sword': 3, 'shield': 5]"/>"""


def run(load, actions, top=STOCK, scene=""):
    return load(f'{scene}<on event="start">{actions}</on>', top + LOG)


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        (
            "[[:], [ : ], ['a': [1: [2]]], ['a:]': '[:]']]",
            [{}, {}, {"a": {1: [2]}}, {"a:]": "[:]"}],
        ),
        ("[[1, 2][:], [1, 2] [1:], 'ab'[:1], ['k': [1, 2][:1]]]", [[1, 2], [2], "a", {"k": [1]}]),
        ("[1: 2] if 1 lt 2 and [:] == [:] else [3: 4]", {1: 2}),
        ("[game.stock['sword'], game.stock.shield, len(game.stock)]", [3, 5, 2]),
        ("['sword' in game.stock, 3 in game.stock, 'a' not in ['a': 1]]", [True, False, False]),
        ("keys(game.stock + ['bow': 1, 'sword': 0])", ["sword", "shield", "bow"]),
        ("values(game.stock + ['bow': 1, 'sword': 0])", [0, 5, 1]),
        ("[get(game.stock, 'bow', 0), get(game.stock, 'sword'), get([:], 1)]", [0, 3, None]),
        ("[without(game.stock, 'sword'), without([1, 2, 1], 1)]", [{"shield": 5}, [2, 1]]),
        ("[without('abcab', 'ab'), without('abc', 'x'), without([1], 2)]", ["cab", "abc", [1]]),
        ("[k for k in game.stock if game.stock[k] gt 3]", ["shield"]),
        ("[k: len(k) for k in game.stock]", {"sword": 5, "shield": 6}),
        ("[['a': 1, 'b': 2] == ['b': 2, 'a': 1], not [:], [0: 1][-0]]", [True, True, 1]),
        ("text([[:], ['a': [1.5: true]]])", "[[:], ['a': [1.5: true]]]"),
        ("[t.id + t.x for t in [['id': 'a', 'x': 'b']] if t.id lt 'b']", ["ab"]),
        ("['shape': ['fill': 1]].shape.fill", 1),
        ("[each.x for each in [it, ['x': 2]]]", [7, 2]),
        ("[each.shape.circle for each in [it, ['shape': ['circle': 2]]]]", [4, 2]),
        ("[['who': it].who.shape.circle, ['who': it].who.light.on]", [4, True]),
    ],
)
def test_values(load, expression, expected):
    it = """<entity name="it" x="7"><shape circle="4"/><var name="light" value="['on': true]"/></entity>"""
    assert load(it, STOCK).eval(expression) == expected


@pytest.mark.parametrize(
    ("expression", "message"),
    [
        ("game.stock.swrod", "no key 'swrod'. Did you mean 'sword'"),
        ("[1: 0, 9: 0][7]", "no key 7. The nearest is 9"),
        ("[1: 0]['1']", "no key '1'. Did you mean 1"),
        ("[:].a", "It is empty"),
        ("{'a': 1}", r"square brackets: \['sword': 3"),
        ("['a': 1, 2]", "square brackets"),
        ("['a': 1, 'a': 2]", "'a' twice"),
        ("[true: 1]", "text or a number"),
        ("[k: 1 for k in [[1]]]", "text or a number"),
        ("[sword: 1]", "quote it"),
        ("game.stock[1:]", "cannot be sliced"),
        ("game.stock + [1]", "Cannot add a list to a table"),
        ("game.stock * 2", "not a table"),
        ("choice(game.stock)", r"keys\(\) or values"),
        ("game.stock.sword lt 'a'", "Expected text, not 3"),
        ("keys([1])", "Expected a table"),
        ("[[1]][0]['a']", "Expected a number"),
        ("[t.prise for t in [['price': 1]]]", "Did you mean 'price'"),
    ],
)
def test_mistakes(load, expression, message):
    with pytest.raises(engine.GameError, match=message):
        load(top=STOCK).eval(expression)


@pytest.mark.parametrize(
    "literal", ["{'a': 1}", "{'a':1, 'b':2}", "{}", "{'a': {'b': 1}}", "{1: 'a'}"]
)
def test_braces_are_answered_with_the_right_form(mistakes, literal):
    (message,) = mistakes(top=f'<var name="t" value="{literal}"/>')
    assert "['sword': 3, 'shield': 5]" in message


def test_tables_and_formats_share_an_attribute(load):
    game = load(
        """<entity name="it"><text value="{['a': 1.25]['a']:.1f} {[:]} {'abc'[1:]:>3}"/></entity>"""
    )
    assert game["it"].text.value == "1.2 [:]  bc"


def test_setting_and_adding(load):
    game = run(
        load,
        """<set name="game.stock['bow']" to="['arrows': [1]]"/><add name="game.stock.sword" by="2"/>
        <add name="game.stock.bow.arrows" by="[2]"/><set name="game.stock.bow['arrows'][0]" to="[:]"/>
        <set name="game.stock.bow.arrows[0].tip" to="'iron'"/><add name="game.stock" by="['shield': 0, 7: it]"/>
        <add name="game.stock[7].x" by="4"/><set name="game.stock[7].bag.coins" to="9"/>
        <each of="{game.stock}" as="key"><set name="game.stock['new']" to="1"/>"""
        + note("key")
        + "</each>",
        scene='<entity name="it"><var name="bag" type="table"/></entity>',
    )
    assert game.eval("without(game.stock, 7)") == {
        "sword": 5,
        "shield": 0,
        "bow": {"arrows": [{"tip": "iron"}, 2]},
        "new": 1,
    }
    assert game.eval("[it.x, it.bag, game.log]") == [4, {"coins": 9}, ["sword", "shield", "bow", 7]]


@pytest.mark.parametrize(
    ("action", "message"),
    [
        ('<add name="game.stock.bow" by="1"/>', "no key 'bow'"),
        ('<set name="game.stock.bow.arrows" to="1"/>', "no key 'bow'"),
        ('<set name="game.stock.sword.edge" to="1"/>', "'game.stock.sword' to be an entity"),
        ('<set name="game.stock" to="[]"/>', r"An empty table is \[:\]"),
        ("""<set name="['a': 1].a" to="2"/>""", "cannot be set"),
        ('<tween name="game.stock.sword" to="1" seconds="1"/>', "cannot be tweened"),
        (
            """<expect that="game.stock + ['a': 1] == [:]"/>""",
            r"game.stock \+ \['a': 1\] is \['sword': 3",
        ),
    ],
)
def test_mistakes_in_actions(load, action, message):
    with pytest.raises(engine.GameError, match=f":1: .*{message}"):
        run(load, action)


def test_a_name_that_is_also_a_key_still_reaches_an_entity(load):
    game = run(
        load,
        """<each of="{[it]}" as="e"><tween name="e.x" to="5" seconds="0"/><set name="e.shape.circle" to="9"/></each>
        <add name="choice([it]).x" by="1"/>""",
        top="""<var name="t" value="['x': 1, 'shape': 2]"/>""",
        scene='<entity name="it"><shape circle="1"/></entity>',
    )
    assert game.eval("[it.x, it.shape.circle]") == [6, 9]


@pytest.mark.parametrize(("first", "more"), [("[[1]]", "[2]"), ("[0: ['a': 1]]", "['b': 2]")])
def test_a_change_in_place_shows_through_no_copy(load, first, more):
    def change(name):
        return f'<add name="{name}[0]" by="{more}"/><add name="{name}" by="{more}"/>'

    top = f"""<var name="a" value="{first}"/><var name="b" value="{{game.a}}"/>
        <routine name="spoil"><var name="own" value="{first}"/>{change("own")}</routine>
        <template name="t"><var name="v" value="{{game.a}}"/><var name="w" value="{first}"/></template>
        <on event="sent">{note("event.v")}</on>"""
    game = run(
        load,
        f"""<let name="kept" to="game.a"/><emit event="sent"><var name="v" value="{{game.a}}"/></emit>
        <call routine="spoil" own="{{game.a}}"/>{note("game.a")}{change("game.a")}{change("all('t')[0].w")}
        {note("kept, game.b, all('t')[0].v, all('t')[1].w")}""",
        top,
        '<repeat count="30"><entity extends="t"/></repeat>',
    )
    assert game.eval("game.log") == [game.eval(first)] * 6
    assert game.eval("game.a") == game.all("t")[0].w != game.eval(first)


def test_no_two_entities_or_games_share_an_empty_table(load):
    game = load(
        '<repeat count="2"><entity tags="e"><var name="t" type="table"/></entity></repeat>',
        '<var name="t" type="table"/>',
    )
    game.set("all('e')[0].t.a", 1)
    game.set("game.t.b", 2)
    game.all("e")[1].t["c"] = 3
    assert game.eval("[e.t for e in all('e')]") == [{"a": 1}, {}]
    assert load(top='<var name="t" type="table"/>').eval("game.t") == {}


def test_live_text_and_the_hash_follow_changes_in_place(load):
    scene = """<entity name="it"><var name="own" value="[1]"/><text value="{self.own} {game.stock.sword}"/></entity>"""
    game = load(scene, STOCK)
    hashes = {game.state_hash()}
    for name, value, shown in [
        ("it.own[0]", [], "[[]] 3"),
        ("it.own[0]", {}, "[[:]] 3"),
        ("game.stock.sword", 4, "[[:]] 4"),
    ]:
        game.set(name, value)
        assert game["it"].text.value == shown
        hashes.add(game.state_hash())
    assert len(hashes) == 4


def test_appending_leaves_the_earlier_items_alone(load, monkeypatch):
    game = load(
        f'<on event="tick">{note("[tick, 0]")}<set name="game.log[0][1]" to="tick"/></on>', LOG
    )
    game.step(500)
    looked_at, type_of = [], values.type_of
    monkeypatch.setattr(values, "type_of", lambda value: looked_at.append(value) or type_of(value))
    game.step()
    assert 0 < len(looked_at) < 20
    assert game.eval("[len(game.log), game.log[0]]") == [501, [1, 501]]


def test_the_limits_count_what_is_there_already(load):
    game = load('<on event="tick"><add name="game.log" by="[range(400000)]"/></on>', LOG + STOCK)
    game.step(2)
    with pytest.raises(engine.GameError, match="at most 1,000,000 items"):
        game.step()
    game.set("game.log[0]", 0)
    game.step()
    assert game.eval("len(game.log)") == 3
    with pytest.raises(engine.GameError, match="32 deep"):
        for _ in range(32):
            game.set("game.stock.sword", game.eval("game.stock"))
    assert game.eval("text(game.stock)").count("[") == 32


def test_python_and_plugins_give_and_take_dicts(load, write):
    write(
        """import engine
@engine.component
class Shop:
    prices: dict = {"pie": [1]}
@engine.function
def doubled(table: dict[str, float]) -> dict:
    return {key: {"x": value * 2} for key, value in table.items()}
""",
        "shop.py",
    )
    scene = """<entity name="a"><shop/></entity><entity name="b"><shop/></entity>
        <entity name="c"><shop prices="['jam': 2]"/></entity>"""
    game = load(scene, '<plugin file="shop.py"/>' + STOCK, variables={"stock": {1: (2, 3)}})
    game.set("a.shop.prices.pie[0]", 5)
    assert [game[name].shop.prices for name in "abc"] == [{"pie": [5]}, {"pie": [1]}, {"jam": 2}]
    assert game.eval("[doubled(c.shop.prices).jam.x, game.stock]") == [4, {1: [2, 3]}]
    with pytest.raises(engine.GameError, match="as a table's key"):
        game.set("game.stock", {(1, 2): 3})


def test_the_command_line_sets_a_table(write):
    path = write(
        f'<game>{STOCK}<scene name="s"><on event="start"><log text="{{game.stock}}"/><quit/></on></scene></game>'
    )
    assert (
        command("run", path, "--headless", "--set", "stock=['bow': [1]]").stdout == "['bow': [1]]\n"
    )
    assert "square brackets" in command("run", path, "--headless", "--set", "stock={'a': 1}").stderr


def test_a_saved_table_comes_back_in_order_and_unshared(load):
    scene = """<repeat count="2"><entity tags="e"><var name="t" value="[2: [:], 'tuple': 1]"/></entity></repeat>"""
    game, copy = load(scene, STOCK), load(scene, STOCK)
    game.set("game.stock[1]", game.all("e")[0])
    game.save("game.save")
    copy.restore("game.save")
    assert copy.state_hash() == game.state_hash()
    copy.set("game.stock[1].t[2].a", 1)
    assert (
        copy.eval("text([e.t for e in all('e')])")
        == "[[2: ['a': 1], 'tuple': 1], [2: [:], 'tuple': 1]]"
    )
