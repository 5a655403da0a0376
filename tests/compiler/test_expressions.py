import pytest

import engine


@pytest.fixture
def game(load):
    return load(
        """<entity name="a" x="3" y="4" tags="rock"><var name="hp" value="2"/></entity>
        <entity name="b" tags="rock"/><entity name="c" x="50" tags="rock"/>""",
        '<var name="items" value="[1, \'two\', [3]]"/><var name="nobody" value="none"/>',
    )


@pytest.mark.parametrize(
    ("source", "value"),
    [
        ("1 + 2 * 3 - 2 ** 3 / 4", 5),
        ("[7 // 2, -7 % 3, true + true]", [3, 2, 2]),
        ("1 lt 2 le 2 and 3 gt 2 ge 2 and not 1 != 1", True),
        ("'a lt b' + text(1.0)", "a lt b1"),
        ("'yes' if game.items else 'no'", "yes"),
        ("[game.items[2][0], game.items[-2], len(game.items)]", [3, "two", 3]),
        ("['two' in game.items, 2 not in game.items, 'w' in 'two']", [True] * 3),
        ("[0] * 2 + [1]", [0, 0, 1]),
        ("[game.nobody == none, not game.nobody, (game.nobody or a).x]", [True, True, 3]),
        ("[abs(-2), min(3, 1, 2), max([4, 9]), clamp(5, 0, 3), lerp(2, 4, 0.5)]", [2, 1, 9, 3, 3]),
        ("[exp(0), round(exp(1), 3), log(1), log(8) / log(2)]", [1, 2.718, 0, 3]),
        ("[sign(-3), floor(-1.5), ceil(1.2), round(2.5), round(1.26, 1)]", [-1, -2, 2, 3, 1.3]),
        (
            "[sqrt(9), hypot(3, 4), sin(90), cos(0), atan2(1, 0), wrap(-1, 0, 10)]",
            [3, 5, 1, 1, 90, 9],
        ),
        (
            "[sum([1, 2]), number('1.5'), text(0.1 + 0.2), text([1, 'a'])]",
            [3, 1.5, "0.3", "[1, 'a']"],
        ),
        (
            "[count('rock'), distance(a, b), direction(b, c), nearest('rock', b).name]",
            [3, 5, 0, "a"],
        ),
        (
            "[distance(a, [0, 0]), direction([1, 1], [1, 5]), distance([a, b][0], [[3, 9]][0])]",
            [5, 90, 5],
        ),
        (
            "[mix('red', 'blue', 0.5), mix('red', 'blue', -1), mix('red', 'blue', 7)]",
            ["#800080", "red", "blue"],
        ),
        ("mix('gold', 'none', 0.5)", "#ffd70080"),
        ("[matches(a, 'rock'), matches(none, 'rock'), all('rock')[2] == c]", [True, False, True]),
        ("[time, tick, dt * 60, a.hp, a.world_x]", [0, 0, 1, 2, 3]),
    ],
)
def test_values(game, source, value):
    assert game.eval(source) == value


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("1 / (a.x - 3)", "Division by zero"),
        ("game.items[3]", "outside a list of 3"),
        ("game.items[0.5]", "a whole number"),
        ("game.items[1] - 1", "Expected a number, not the text 'two'"),
        ("game.nobody.x", "'game.nobody' is none"),
        ("sqrt(-1)", "no answer"),
        ("log(0)", "no answer"),
        ("exp(1000)", "too large"),
        ("(-8) ** 0.5", "no answer"),
        ("10 ** 400", "too large"),
        ("'a' * 1e9", "at most"),
        ("choice([])", "empty"),
        ("randint(3, 1)", "no whole number"),
        ("b.hp", "'b' has no variable"),
        ("distance(a, [1, 2, 3])", r"an entity or a point \[x, y\]"),
        ("distance(a, game.items[0])", "an entity or a point"),
        ("distance(a, [1, 'two'])", "Expected a number"),
        ("distance(a, [none][0])", "is none"),
        ("lerp('red', 'blue', 0.5)", r"use mix\(\)"),
        ("mix('red', game.items[1], 0.5)", "'two' is not a CSS colour"),
        ("a.x = 3", "Compare with '=='"),
        ("a.x == 'three'", "never equal"),
        ("0,5", "takes a point"),
        ("clamp(1)", r"clamp\(x, low, high\)"),
        ("count('rocks')", "Did you mean 'rock'"),
        ("items", "Did you mean 'game.items'"),
        ("(" * 500 + "1" + ")" * 500, "nested"),
    ],
)
def test_errors(game, source, cause):
    with pytest.raises(engine.GameError, match=cause):
        game.eval(source)


@pytest.mark.parametrize(
    "source",
    [
        "a.__class__",
        "a._record",
        "a.parent.__dict__",
        "game.items[1].upper()",
        "game.items[1].__class__",
        "__import__('os')",
        "open('game.xml')",
        "r",
        "np",
        "(lambda: 1)()",
        "[x.__class__ for x in game.items]",
        "f'{a}'",
        "(x := 1)",
        "b'bytes'",
        "min(*game.items)",
    ],
)
def test_nothing_reaches_python(game, source):
    with pytest.raises(engine.GameError):
        game.eval(source)


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        ("{{{1 + 1}}}", "{2}"),
        ("{100 / 3:.1f} {7:03d} {1234567:,} {'a':>3}", "33.3 007 1,234,567   a"),
        ("{'}:' if true else 'x'} {none} {1 lt 2}", "}: none true"),
    ],
)
def test_text_with_holes(load, written, shown):
    assert load(f'<entity name="e"><text value="{written}"/></entity>')["e"].text.value == shown


@pytest.mark.parametrize(
    ("written", "value"),
    [
        ('value=" 1e2 "', 100),
        ('value="True"', True),
        ('value="none"', None),
        ('value="[1, [2]]"', [1, [2]]),
        ('value="10 men"', "10 men"),
        ('value="007" type="text"', "007"),
        ('value="{1 + 1}"', 2),
        ('value="{1 + 1}" type="text"', "2"),
        ('type="list"', []),
    ],
)
def test_a_variable_takes_its_type_from_its_literal(load, written, value):
    result = load(top=f'<var name="v" {written}/>').eval("game.v")
    assert result == value
    assert isinstance(result, bool) == isinstance(value, bool)


def test_a_variable_of_unknown_type_keeps_the_one_it_starts_with(load):
    game = load(top='<var name="v" value="{choice([1, 2])}"/>')
    with pytest.raises(engine.GameError, match="Expected a number for 'v'"):
        game.set("game.v", "text")


def test_one_name_may_have_two_types_and_may_hide_a_component(load):
    game = load(
        """<entity name="a"><var name="text" value="mine"/><var name="v" value="1"/></entity>
        <entity name="b"><text value="shown"/><var name="v" value="one"/>
        <on event="start"><add name="self.v" by="self.text.value"/></on></entity>"""
    )
    assert game.eval("[a.text, b.text.value, a.v, b.v]") == ["mine", "shown", 1, "oneshown"]


@pytest.mark.parametrize(
    ("written", "stored"),
    [
        ("Gold", "#ffd700"),
        ("#f008", "#ff000088"),
        ("rgba(0, 0, 255, 0.5)", "#0000ff80"),
        ("rgb(100% 0% 0% / 20%)", "#ff000033"),
        ("hsl(-240deg 100% 50%)", "#00ff00"),
        ("none", "#00000000"),
    ],
)
def test_colours(load, written, stored):
    game = load(f'<entity name="e"><shape circle="1" fill="{written}"/></entity>')
    assert str(game["e"].shape.fill) == stored
    assert game.eval(f"e.shape.fill == '{written}'")


def test_aiming_at_the_mouse_goes_by_the_world(load):
    game = load('<entity name="a" x="1000" y="1000"><camera zoom="2"/></entity>')
    game.point(400, 400)
    game.step()
    aim = "[mouse(), mouse('screen'), direction(a, mouse()), distance(a, mouse())]"
    assert game.eval(aim) == [[1000, 1050], [400, 400], 90, 50]


def test_a_variable_takes_a_typeset_minus_as_a_field_does(load):
    game = load(
        '<entity name="a" x="\N{MINUS SIGN}5"><var name="v" value="\N{MINUS SIGN}5"/></entity>'
    )
    assert game.eval("[a.x, a.v]") == [-5, -5]
