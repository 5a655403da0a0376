"""Running on columns must give what running one entity after another gives."""

import re
from random import Random

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import engine
from engine.devtools.profiler import Profiler
from engine.language.actions import flow
from engine.runtime import comprehensions, dispatcher, factory

# For each $symbol: the forms that end it, and those that go deeper. A form may be listed twice.
GRAMMAR = {
    "own": ("self.x | self.vy | self.n | self.n | self.angle | self.shape.stroke_width", ""),
    "slot": ("self.x | self.y | self.vy | self.n | self.n | self.angle | k", ""),
    "field": ("x | y | n | vy | angle | world_x | world_angle | shape.stroke_width | id", ""),
    "group": ("'t' | 'food' | 'food' | 'lead' | 'seed' | 'u' | 'pet'", ""),
    "number": (
        """$own | $own | $own | k | i | game.g | scene.s | lead.x | tick | 2 | -1.5 | random(-2, 2)
        | randint(0, 2) | self.world_x | (self.flag * 3) | count($group) | self.friend.$field
        | e.$field | game.boss.$field | distance(self, lead) | distance(self, [game.g, self.n])
        | game.table.a | mouse_x() | len(within(0, 0, 3, $group)) | self.sack[0]
        | len(within(self.x * 3, self.y, abs(self.n), $group)) | len(within(self.n * 5, 0, 1))""",
        """($number + $number) | ($number - $number) | ($number * $number) | (-$number)
        | ($number / (abs($number) + self.flag)) | ($number % 3) | ($number // 0.7)
        | min($number, $number) | max($number, $number, 1) | clamp($number, -1, $number)
        | hypot($number, $number) | lerp($number, $number, 2) | floor($number) | ceil($number)
        | round($number) | sign($number) | sqrt(abs($number)) | exp(min($number, 2))
        | log(abs($number) + 1) | sin($number) | tan($number) | atan2($number, $number)
        | ($number if $test else $number) | ($number or $number) | $entity.$field | $entity.$field
        | distance($entity, $entity) | direction(self, $entity) | len($list) | len($text)
        | game.list[floor($number) % 3] | sum([each.$field for each in all($group)])
        | len([each for each in all($group) if distance(each, $entity) lt $number])
        | sum([$number + each.$field for each in all($group) if each != self and ($test)])
        | ease('linear', $number) | distance(self, choice([[1, 2], [$number, 0]]))
        | (parent.$field if parent else $number) | (pet.$field if pet else 0)""",
    ),
    "entity": (
        """self | lead | e | self.friend | game.boss | nearest('food') | nearest('food')
        | (nearest('t') or lead) | all('t')[0] | all('food')[-1] | (parent or self)""",
        """($entity if $test else $entity) | (nearest($group, $entity) or lead) | $entity.friend
        | choice(all('food')) | (self.children + [self])[0] | (nearest($group) or self)""",
    ),
    "text": (
        "self.word | self.state | 'a' | e.name | self.shape.fill",
        "($text + 'b')[:3] | text($number)",
    ),
    "list": (
        "game.list | self.sack | all($group) | e.children",
        "[$number, $number] | ($list + $list)",
    ),
    "test": (
        """self.flag | self.n lt 0 | random() lt 0.2 | self.x gt 2 | self.friend | i == 3
        | self.friend == none | self.state == 'calm' | solid(0, 0) | self.collider""",
        """$number lt $number | $number ge $number | $number == $number | 0 lt $number lt $number
        | ($test and $test) | ($test or $test) | (not $test) | $number | $entity
        | $entity == $entity | $text != $text | $entity in $list | matches($entity, $group)""",
    ),
    "rare": ("random() lt 0.2 | i == 3 | self.x gt 2", "random() lt 0.4 and ($test)"),
    "actions": ("$action | $action$action | $action$action$action", ""),
    "action": (
        """<set name="$slot" to="$number"/> | <set name="$slot" to="$number"/>
        | <add name="$slot" by="$number" if="$test"/> | <add name="$slot" by="$number"/>
        | <set name="self.shape.stroke_width" to="abs($number)"/> | $rare_action | $rare_action
        | <set name="self.flag" to="not ($test)"/> | <set name="self.friend" to="$entity"/>
        | <set name="self.word" to="$text"/> | <let name="k" to="$number"/> | $rare_action
        | <set name="e" to="$entity"/> | <let name="e" to="$entity"/> | <add name="game.g" by="$number"/>
        | <add name="scene.total" by="$number" if="$test"/> | <destroy if="$rare"/>
        | <become state="wild" if="$test"/> | <call routine="push" by="{$number * 1}" who="{$entity if true else lead}"/>
        | <let name="l" to="$list"/><add name="self.n" by="len(l)"/>
        | <set name="self.shape.fill" to="'red' if $test else 'blue'"/>""",
        """<if that="$test">$actions<else>$actions</else></if> | <if that="$test">$actions</if>
        | <if that="$rare">$single$actions</if> | <repeat count="2">$actions</repeat>
        | <each of="first" as="e#"><add name="$slot" by="e#.$field"/>$action</each>
        | <if that="$test"><let name="m#" to="$number"/><add name="$slot" by="m#"/></if>""",
    ),
    "rare_action": ('<if that="$rare">$single</if>', ""),
    "single": (
        """<spawn extends="seed" x="{self.x}" y="{lead.x + game.g}"/> | <spawn extends="food"/>
        | <spawn extends="pet" name="pet" parent="self"/> | <set name="game.g" to="$number"/>
        | <add name="lead.n" by="1"/> | <set name="self.friend.$own_field" to="$number"/>
        | <destroy target="{self.friend}"/> | <wait seconds="0.02"/> | <switch rule="r" on="false"/>
        | <emit event="note"><var name="v" value="{$number * 1}"/></emit>
        | <tween name="self.x" by="3" seconds="0.05"/> | <add name="self.sack" by="[$number]"/>
        | <set name="game.list[0]" to="$number"/> | <set name="game.boss" to="self"/>
        | <reparent parent="{lead}" if="self != lead"/> | <become state="wild" target="{self.friend}"/>""",
        "",
    ),
    "own_field": ("x | n | angle", ""),
    "trigger": (
        """event="tick" | event="tick" | event="tick" if="$plain" | event="timer" every="0"
        | event="start" | when="$plain" | event="destroy" | event="poke" """,
        "",
    ),
    "plain": ("self.flag | self.n gt 0 | random() lt 0.7 | distance(self, lead) gt 1", ""),
    "lead": ('extends="thing" | extends="thing" | extends="t"', ""),
    "extra": (
        """ | | <collider sensor="true"/> | <entity name="pet" extends="pet"/> | <camera/>""",
        "",
    ),
    "parent": ("""| | parent="{choice(all('food'))}" | parent="{all('t')[-1]}" """, ""),
}
GAME = """<game size="80 60"><var name="g" value="1"/><var name="boss" value="none"/>
<var name="list" value="[1, 2.5, -3]"/><var name="table" value="['a': 2]"/><var name="notes" value="[]"/>
<routine name="push"><var name="by" value="0"/><var name="who" value="none"/>
  <add name="self.vy" by="by + who.n" if="by gt 0"/></routine>
<template name="thing" x="{randint(-3, 3)}" y="{random()}"><shape circle="1"/>
  <var name="n" value="{random(-2, 2)}"/><var name="flag" value="{random() lt 0.5}"/>
  <var name="friend" value="{self}"/><var name="word" value="a"/><var name="sack" value="[1]"/>
  <state name="calm"/><state name="wild"/></template>
<template name="food" extends="thing" angle="30"><collider/></template>
<template name="seed" extends="thing"/><template name="pet" extends="thing"/>
<template name="t" extends="thing">$extra<var name="i" value="0"/>
  <on event="start" if="tick lt 2"><set name="self.friend" to="choice(all($friends))"/></on>
  <on id="r" $trigger><let name="k" to="self.x"/><let name="e" to="lead"/><let name="i" to="self.i"/>
    $actions</on>
  <on event="destroy"><add name="game.notes" by="[self.n]"/></on></template>
<template name="u" extends="t" vy="{random() + lead.x}"/>
<scene name="main"><var name="s" value="0.1"/><var name="total" value="0.1"/>
  <entity name="lead" $lead x="2"/><repeat count="3"><entity extends="food" tags="first"/></repeat>
  <repeat count="9" as="j"><entity extends="u"><var name="i" value="{j}"/></entity></repeat>
  <on event="start"><set name="game.boss" to="choice(all('thing'))"/></on>
  <on event="note"><add name="game.notes" by="[event.v]"/></on>
  <on event="tick"><emit event="poke"/><emit event="note"><var name="v" value="0"/></emit>
    <repeat count="3" as="j"><spawn extends="t" y="{j + random()}" $parent/></repeat>
    <spawn extends="pet" name="pet" if="tick == 9"/><destroy target="{all('u')[-1]}" if="tick == 2"/></on>
</scene></game>"""
GRAMMAR["friends"] = ("'food' | 'food' | 'thing' | 'lead'", "")


def expanded(text, chance, depth=3):
    def expand(match):
        ends, deeper = GRAMMAR[match[1]]
        goes_deeper = deeper and depth > 0 and chance.random() < 0.4
        form = chance.choice((deeper if goes_deeper else ends).split("|")).strip()
        return expanded(form.replace("#", str(depth)), chance, depth - bool(goes_deeper))

    return re.sub(r"\$([a-z_]+)", expand, text)


def outcome(text, monkeypatch, smallest_batch):
    monkeypatch.setattr(dispatcher, "MIN_BATCH_SIZE", smallest_batch)
    monkeypatch.setattr(comprehensions, "MIN_ITEMS", smallest_batch)
    for module in (factory, flow):
        monkeypatch.setattr(module, "MIN_SPAWN_BATCH_SIZE", smallest_batch)
    monkeypatch.setattr(dispatcher, "_MAX_REDOS", 100)
    try:
        game = engine.loads(text)
        game.step(4)
    except engine.GameError as error:
        return str(error)
    return game.state_hash()


@settings(max_examples=80, suppress_health_check=list(HealthCheck))
@given(seed=st.integers(0, 10**9))
def test_both_ways_agree(monkeypatch, seed):
    text = expanded(GAME, Random(seed))
    assert outcome(text, monkeypatch, 2) == outcome(text, monkeypatch, 10**9), text


SPAWN = '<spawn extends="food" x="{self.x}" if="i % 3 == 1"/>'
CASES = {
    "on columns": [
        '<set name="self.x" to="lead.x + random()" if="self.y and 1 / self.y gt 2"/>',
        '<let name="e" to="nearest(\'food\')"/><add name="self.x" by="e.x + e.n"/>',
        '<set name="self.vy" to="nearest(\'t\').x + count(\'t\') + all(\'t\')[0].n"/>',
        '<set name="self.friend" to="nearest(\'food\', self.friend)"/>',
        '<add name="self.x" by="self.friend.n + direction(self, mouse()) + game.boss.angle"/>',
        '<set name="self.n" to="(parent.n if parent else 0) + len(within(0, 0, 9))"/>',
        '<add name="game.g" by="self.n / 3" if="self.flag"/><add name="game.g" by="1e9 * self.y"/>',
        '<set name="self.n" to="min([distance(self, f) for f in all(\'food\') if f.x != self.n])"/>',
        '<add name="self.n" by="len(within(self.x * 3, self.y, 1, \'food\'))"/>',
        '<call routine="push" by="{self.n}" who="{self.friend}"/>',
        '<each of="first" as="f"><add name="self.vy" by="distance(self, f)"/></each>',
        '<if that="self.flag"><let name="m" to="self.n"/><set name="self.y" to="m"/></if>',
        '<set name="self.word" to="text(i)" if="self.state == \'calm\'"/><become state="wild"/>',
        '<let name="l" to="game.list"/><add name="self.n" by="l[i % 3]"/>',
        '<destroy if="i == 2 and distance(self, self.friend) lt 99"/>',
    ],
    "partly one by one": [
        f'<add name="self.x" by="1"/>{SPAWN}<add name="self.x" by="random()"/>',
        f'<add name="self.n" by="count(\'food\') + nearest(\'food\').x"/>{SPAWN}',
        '<spawn extends="seed" x="{sum([t.x for t in all(\'t\')])}" if="i == 4"/><add name="self.x" by="1"/>',
        '<add name="self.n" by="lead.n"/><add name="lead.n" by="1" if="i == 4"/>',
        '<add name="self.n" by="game.g"/><add name="game.g" by="1" if="i == 4"/>',
        '<add name="game.g" by="self.n"/><set name="game.g" to="game.g / 3" if="i == 4"/>',
        '<add name="self.n" by="game.list[0]"/><add name="game.list[0]" by="1" if="i == 4"/>',
        '<add name="self.n" by="self.n"/><add name="all(\'u\')[6].n" by="1" if="i == 4"/>',
        '<set name="self.n" to="count(\'t\')"/><destroy if="i == 4"/>',
        '<set name="self.flag" to="all(\'u\')[1] == none"/><destroy if="i == 1"/>',
        '<add name="self.n" by="1"/><destroy target="{all(\'u\')[6]}" if="i == 4 and tick == 1"/>',
        '<destroy if="i == 2 or i == 6"/><emit event="note" if="i == 4"><var name="v" value="7"/></emit>',
        '<add name="self.n" by="1"/><wait seconds="0.04" if="i == 4"/><add name="self.n" by="1"/>',
        '<add name="self.n" by="1"/><switch rule="r" on="false" if="i == tick"/>',
    ],
    "one by one": [
        '<add name="self.x" by="nearest(\'t\').x"/>',
        '<add name="self.n" by="all(\'t\')[0].n"/>',
        '<add name="self.n" by="game.g"/><add name="game.g" by="1"/>',
    ],
}  # fmt: skip


@pytest.mark.parametrize(("mode", "body"), [(k, body) for k in CASES for body in CASES[k]])
def test_a_rule_uses_columns_as_far_as_its_meaning_allows(monkeypatch, mode, body):
    chosen = {
        "actions": body,
        "trigger": 'event="tick"',
        "friends": "'food'",
        "lead": 'extends="thing"',
    }
    text = re.sub(r"\$(\w+)", lambda match: chosen.get(match[1], ""), GAME)
    one_by_one = outcome(text, monkeypatch, 10**9)
    assert outcome(text, monkeypatch, 2) == one_by_one
    game = engine.loads(text)
    profiler = Profiler(game)
    game.step(4)
    assert game.state_hash() == one_by_one
    assert [cost.mode for cost in profiler.timings.rule_costs() if cost.entities > 30] == [mode]


def crowd(load, actions, top=""):
    rule = f'<on event="tick">{actions}</on>'
    return load(
        f'<repeat count="50" as="i"><entity tags="t" x="{{i}}">{rule}</entity></repeat>', top
    )


def test_a_local_from_around_each_entity_is_read_on_columns(load):
    game = crowd(load, '<set name="self.y" to="i * 2"/>')
    profiler = Profiler(game)
    game.step()
    assert [each.y for each in game.all("t")] == list(range(0, 100, 2))
    assert profiler.timings.rule_costs()[0].mode == "on columns"


def test_an_error_names_its_entity_and_leaves_the_later_ones_as_they_were(load):
    game = crowd(load, '<add name="self.y" by="1"/><set name="self.z" to="1 / (self.x - 30)"/>')
    with pytest.raises(engine.GameError, match=r"#32': Division by zero"):
        game.step()
    assert [each.y for each in game.all("t")] == [1] * 31 + [0] * 19


@pytest.mark.parametrize(
    "to", ["sin(self.x) * cos(self.x)", "tan(self.x / 3)", "atan2(self.x, -3)", "self.x ** 1.5"]
)
def test_transcendental_functions_agree_exactly(load, to):
    game = crowd(load, f'<set name="self.y" to="{to}"/>')
    game.step()
    everyone = game.all("t")
    assert [e.y for e in everyone] == [
        game.eval(to.replace("self.x", f"({e.x})")) for e in everyone
    ]


@pytest.mark.parametrize(
    ("actions", "local", "stored"),
    [
        ('<set name="a[0][0]" to="9"/>', 9, 1),
        ('<set name="game.grid[0][0]" to="9"/>', 1, 9),
        ('<add name="game.grid[0]" by="[2]"/>', 1, 3),
        ('<let name="b" to="a[0]"/><set name="b[0]" to="9"/>', 1, 1),
        ('<call routine="spoil" rows="{a}"/>', 1, 1),
        ('<emit event="spoil"/><wait seconds="0"/>', 1, 9),
    ],
)
def test_a_local_list_behaves_as_a_copy(load, actions, local, stored):
    game = load(
        f"""<on event="start"><let name="a" to="game.grid"/>{actions}<set name="game.seen" to="sum(a[0])"/></on>
        <on event="spoil"><set name="game.grid[0][0]" to="9"/></on>""",
        """<var name="grid" value="[[1]]"/><var name="seen" value="0"/><on event="tick" if="false"><emit event="spoil"/></on>
        <routine name="spoil"><var name="rows" value="[]"/><set name="rows[0][0]" to="9"/></routine>""",
    )
    game.step(2)
    assert game.eval("[game.seen, sum(game.grid[0])]") == [local, stored]


@pytest.mark.parametrize(
    "expression",
    [
        "[t.n for t in all('t') if t != self and distance(self, t) lt 30]",
        "[[t.n, u.n] for t in all('t') for u in all('t')[:70] if t.n == u.n + 50]",
        "[k for t in all('t')]",
        "[t.n + random() for t in all('t')]",
        "[t.n if t else 'gone' for t in all('t') + [none]]",
        "[1 / (t.n - 70) for t in all('t')]",
        "[t.n for t in all('t') + [3]]",
    ],
)
def test_a_comprehension_over_a_crowd_gives_what_a_loop_gives(monkeypatch, expression):
    text = f"""<game><var name="result" value="[]"/><scene name="main">
        <repeat count="80" as="i"><entity tags="t" x="{{i}}"><var name="n" value="{{i}}"/></entity></repeat>
        <entity tags="t" x="9"><var name="n" value="-1"/>
          <on event="tick"><let name="k" to="[tick]"/><set name="game.result" to="{expression}"/></on>
        </entity></scene></game>"""
    on_columns = outcome(text, monkeypatch, 64)
    assert on_columns == outcome(text, monkeypatch, 10**9)
    assert on_columns.isalnum() != ("- 70" in expression or "[3]" in expression), on_columns
