"""Random expressions: mostly well formed, with odd values, and some with their text damaged."""

from engine.schema.spec import Role
from fuzzing.fields import REGISTRY

FUNCTIONS = [
    spec
    for spec in REGISTRY[Role.FUNCTION].values()
    if spec.target.__module__.startswith("engine.language")
]
NUMBERS = ("0", "-0", "1", "2", "-1", "0.5", "1e-320", "1e12", "9e299", "-9e299", "9e299 * 9e299")
NUMBERS += ("self.x", "game.n", "time", "999")
OTHERS = ("true", "none", "''", "'a'", "'{}'", "'crate'", "'\\ud800'", "'\\0'", "[]", "[:]", "self")
OTHERS += ("game.items", "game.table", "game.word", "first", "parent", "game", "event", "base", "i")
OPERATORS = ("+", "-", "*", "/", "//", "%", "**", "==", "lt", "ge", "and", "or", "in")
FORMS = (
    *("[{}, {}]", "[{}: {}]", "({})[{}]", "({})[{}:{}]", "-({})", "not {}", "({}).x"),
    *("({} if {} else {})", "[{} for i in {}]", "[{}: {} for i in {} if {}]"),
)
# Python syntax that expressions must refuse.
FOREIGN = (
    *(
        "__import__('os')",
        "self.__class__",
        "self._record",
        "(lambda: 1)()",
        "f'{{1}}'",
        "(i := 1)",
    ),
    *("1j", "b'a'", "...", "[*[1]]", "await 1", "(yield)", "r.game", "np.pi", "open('a')", "1 @ 1"),
)


def expression(chance, depth=3):
    def inner():
        return expression(chance, depth - 1)

    roll = chance.random()
    if not depth or roll < 0.2:
        return chance.choice(chance.choices([NUMBERS, OTHERS, FOREIGN], [60, 39, 1])[0])
    if roll < 0.45:
        return f"({inner()} {chance.choice(OPERATORS)} {inner()})"
    if roll < 0.65:
        return chance.choice(FORMS).format(*(inner() for _ in range(4)))
    spec = chance.choice(FUNCTIONS)
    return f"{spec.name}({', '.join(inner() for _ in spec.fields)})"


def damaged(text, chance):
    at = chance.randrange(len(text))
    return (
        text[:at] + chance.choice(["", *"'\"\\{}[]():,.#\n é"]) + text[at + chance.randrange(3) :]
    )


USES = (
    '<let name="result" to={bare}/>',
    '<set name="self.x" to={bare}/>',
    '<set name="self.text.value" to={bare}/>',
    '<add name="game.items" by={bare}/>',
    "<set name=\"game.table['a']\" to={bare}/>",
    '<set name={bare} to="1"/>',
    "<if that={bare}/>",
    "<wait until={bare}/>",
    "<wait seconds={braced}/>",
    '<each of={braced} as="each"/>',
    "<destroy target={braced}/>",
    "<spawn extends={braced}/>",
    '<spawn><var name="v" value={braced}/></spawn>',
    "<spawn><text value={formatted}/></spawn>",
    '<tween name="self.y" seconds="0.01" to={bare}/>',
    "<save slot={braced}/>",
    "<log text={formatted}/>",
)


def game(action, count):
    """With a `count` of 24 or more, the rule may run on columns."""
    return f"""<game size="64 48">
<var name="n" value="3"/><var name="word" value="a b"/>
<var name="items" value="[1, 'a', [2]]"/><var name="table" value="['a': 1, 2: [3]]"/>
<template name="crate"/>
<scene name="main"><entity name="first" extends="crate"/>
<repeat count="{count}" as="i">
<entity x="{{i}}"><text/><on event="tick">{action}</on></entity>
</repeat>
</scene></game>"""
