"""Running on columns must give what running one entity after another gives."""

import re
from random import Random

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import engine
from engine.language.actions import flow
from engine.runtime import dispatcher, factory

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
        | game.table.a | mouse_x() | len(within(0, 0, 3, $group)) | self.sack[0]""",
        """($number + $number) | ($number - $number) | ($number * $number) | (-$number)
        | ($number / (abs($number) + self.flag)) | ($number % 3) | ($number // 0.7)
        | min($number, $number) | max($number, $number, 1) | clamp($number, -1, $number)
        | hypot($number, $number) | lerp($number, $number, 2) | floor($number) | ceil($number)
        | round($number) | sign($number) | sqrt(abs($number)) | exp(min($number, 2))
        | log(abs($number) + 1) | sin($number) | tan($number) | atan2($number, $number)
        | ($number if $test else $number) | ($number or $number) | $entity.$field | $entity.$field
        | distance($entity, $entity) | direction(self, $entity) | len($list) | len($text)
        | game.list[floor($number) % 3] | sum([each.$field for each in all($group)])
        | ease('smooth', $number) | distance(self, choice([[1, 2], [$number, 0]]))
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
        | <let name="e" to="$entity"/> | <add name="game.g" by="$number"/>
        | <add name="scene.total" by="$number" if="$test"/> | <destroy if="$rare"/>
        | <become state="wild" if="$test"/> | <call routine="push" by="$number" who="$entity"/>
        | <let name="l" to="$list"/><add name="self.n" by="len(l)"/>
        | <set name="self.shape.fill" to="'red' if $test else 'blue'"/>""",
        """<if that="$test">$actions<else>$actions</else></if> | <if that="$test">$actions</if>
        | <if that="$rare">$single$actions</if> | <repeat count="2">$actions</repeat>
        | <each of="food" as="e#"><add name="$slot" by="e#.$field"/>$action</each>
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
        | <reparent to="{lead}" if="self != lead"/> | <become state="wild" target="{self.friend}"/>""",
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
  <entity name="lead" $lead x="2"/><repeat count="3"><entity extends="food"/></repeat>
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
    for module in (dispatcher, factory, flow):
        monkeypatch.setattr(module, "MIN_BATCH_SIZE", smallest_batch)
    monkeypatch.setattr(dispatcher, "_MAX_REDOS", 100)
    try:
        game = engine.loads(text)
        game.step(4)
    except engine.GameError as error:
        return str(error)
    return game.state_hash()


@settings(max_examples=150, suppress_health_check=list(HealthCheck))
@given(seed=st.integers(0, 10**9))
def test_both_ways_agree(monkeypatch, seed):
    text = expanded(GAME, Random(seed))
    assert outcome(text, monkeypatch, 2) == outcome(text, monkeypatch, 10**9), text
