from collections import Counter

import pytest

import engine


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("[range(3), range(2, 4), range(-1), range(0.5, 2)]", [[0, 1, 2], [2, 3], [], [0.5, 1.5]]),
        ("[[1, 2, 3][1:], 'abcd'[:-1], [1, 2][5:9]]", [[2, 3], "abc", []]),
        ("[x * 2 for x in range(5) if x % 2 if x gt 1]", [6]),
        ("[a + b for a in 'xy' for b in ['1', a]]", ["x1", "xx", "y1", "yy"]),
        ("[[x for x in range(x)] + [x] for x in [1, 2]]", [[0, 1], [0, 1, 2]]),
        ("[e.x for e in sorted(all('e'), [-e.x for e in all('e')])]", [2, 1, 0]),
        ("[sorted([3, 1, 2]), sorted(['b', 'a']), reversed('ab')]", [[1, 2, 3], ["a", "b"], "ba"]),
        ("[index([5, 6], 6), index('abc', 'c'), index([], 1)]", [1, 2, -1]),
        (
            "[join([1, 'a']), join('ab', ''), split(' a  b'), split('a,,b', ',')]",
            ["1 a", "ab", ["a", "b"], ["a", "", "b"]],
        ),
    ],
)
def test_values(load, expression, expected):
    game = load('<repeat count="3" as="i"><entity tags="e" x="{i}"/></repeat>')
    assert game.eval(expression) == expected


@pytest.mark.parametrize(
    ("expression", "message"),
    [
        ("range(1e9)", "at most"),
        ("[0 for a in range(9999) for b in range(9999) if false]", "turns of loops"),
        ("[range(99999) for _ in range(999)]", "at most 1,000,000 items"),
        ("join(range(9999), 'x' * 9999)", "at most"),
        ("sorted([1, 'a'])", "all of one kind"),
        ("sorted([1], [])", "1 items, but 0 keys"),
        ("[1, 2][::2]", "no step"),
        ("[1, 2][0.5:]", "whole number"),
        ("[1 for self in [1]]", "one new name"),
        ("[a for a, b in [[1, 2]]]", "one new name"),
        ("[x for x in 3]", "not a list"),
        ("[x for x in [1]] + [x]", "no name 'x'"),
        ("sum(x for x in [1])", "square brackets"),
    ],
)
def test_mistakes(load, expression, message):
    with pytest.raises(engine.GameError, match=message):
        load().eval(expression)


def test_shuffle_is_even_and_follows_the_seed(load):
    orders = [
        load(seed=seed).eval("[join(shuffle('abc')) for _ in range(1200)]") for seed in (1, 1, 2)
    ]
    assert orders[0] == orders[1] != orders[2]
    counts = Counter(orders[0])
    assert len(counts) == 6 and all(150 < count < 250 for count in counts.values())


def test_a_comprehension_gives_each_of_a_crowd_its_own_result(load):
    rule = '<on event="tick"><set name="self.y" to="sum([self.x * k for k in [1, 2]]) + sum([k for k in [1]])"/></on>'
    game = load(
        f'<repeat count="40" as="i"><entity tags="e" x="{{i}}">{rule}<text value="{{[i * k for k in [1, 2]]}}"/></entity></repeat>'
    )
    game.step()
    assert [e.y for e in game.all("e")] == [3 * i + 1 for i in range(40)]
    assert game.all("e")[7].text.value == "[7, 14]"


def test_an_expectation_can_compare_inside_a_comprehension(load):
    expect = """<expect that="len([b for b in all('bat') if b.x gt time]) == len([k: k.x == 3 for k in []]) + 1"/>"""
    game = load(f'<entity tags="bat" x="1"/><on event="tick">{expect}</on>')
    game.step(59)
    with pytest.raises(engine.GameError, match=r"but len\(\[b for .* is 0"):
        game.step()
