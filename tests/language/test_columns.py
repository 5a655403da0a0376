"""Running on columns must give what running one entity after another gives."""

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import engine
from engine.language.actions import flow
from engine.runtime import dispatcher, factory

NUMBER_SLOTS = ["self.x", "self.vy", "self.n", "self.shape.stroke_width"]
LEAVES = [*NUMBER_SLOTS, "k", "game.g", "lead.x", "tick", "0", "2", "-1.5", "random(-2, 2)"]
DISTANCES = ["distance(self, lead)", "distance(self, [game.g, 2])"]


def numbers(depth):
    if not depth:
        return st.sampled_from(
            [*LEAVES, *DISTANCES, "randint(0, 2)", "self.world_x", "(self.flag * 3)"]
        )
    a, test = numbers(depth - 1), conditions(depth - 1)
    forms = ["({} + {})", "({} - {})", "({} * {})", "({} / {})", "({} % {})", "({} // {})"]
    forms += [
        "min({}, {})",
        "max({}, {}, 1)",
        "clamp({}, -1, {})",
        "hypot({}, {})",
        "lerp({}, {}, 2)",
    ]
    unary = ["abs({})", "floor({})", "ceil({})", "round({})", "sign({})", "sqrt({})", "(-{})"]
    unary += ["exp({})", "log({})"]
    return st.one_of(
        a,
        st.builds(str.format, st.sampled_from(forms), a, a),
        st.builds(str.format, st.sampled_from(unary), a),
        st.builds("({} if {} else {})".format, a, test, a),
    )


def conditions(depth):
    a = numbers(max(depth - 1, 0))
    forms = ["{} lt {}", "{} ge {}", "{} == {}", "0 lt {} lt {}"]
    simple = st.builds(str.format, st.sampled_from(forms), a, a) | st.just("self.flag")
    if not depth:
        return simple
    inner = conditions(depth - 1) | a
    joined = st.sampled_from(["({} and {})", "({} or {})", "(not {} or {})"])
    return simple | st.builds(str.format, joined, inner, inner)


def actions(depth):
    value, test = numbers(2), conditions(2)
    slots = st.sampled_from([*NUMBER_SLOTS[:3] * 3, "game.g", "lead.x"])
    kinds = [
        st.builds('<set name="{}" to="{}"/>'.format, slots, value),
        st.builds('<add name="{}" by="{}" if="{}"/>'.format, slots, value, test),
        st.builds('<set name="self.shape.stroke_width" to="abs({})"/>'.format, value),
        st.builds('<set name="self.flag" to="not ({})"/>'.format, test),
        st.builds('<let name="k" to="{}"/>'.format, value),
        st.builds('<destroy if="self.n lt -1 and ({})"/>'.format, test),
    ]
    if depth:
        inner = actions(depth - 1)
        kinds.append(st.builds('<if that="{}">{}<else>{}</else></if>'.format, test, inner, inner))
    return st.lists(st.one_of(kinds), min_size=1, max_size=3).map("".join)


def outcome(load, monkeypatch, smallest_batch, scene, top):
    monkeypatch.setattr(dispatcher, "MIN_BATCH_SIZE", smallest_batch)
    for module in (factory, flow):
        monkeypatch.setattr(module, "MIN_SPAWN_BATCH_SIZE", smallest_batch)
    try:
        game = load(scene, top)
        game.step(3)
    except engine.GameError:
        return "failed"
    return game.state_hash()


@settings(max_examples=300, suppress_health_check=list(HealthCheck))
@given(
    body=actions(1),
    first=numbers(1),
    event=st.sampled_from(['"tick"', '"timer" every="0"', '"start"']),
    lead=st.sampled_from(["", 'extends="t"']),
)
def test_both_ways_agree(load, monkeypatch, body, first, event, lead):
    first = first.replace("self.vy", "1").replace("k", "2").replace("tic2", "tick")
    top = f"""<var name="g" value="1"/>
    <template name="t" x="{{randint(-3, 3)}}"><shape circle="1"/>
      <var name="n" value="{{random(-2, 2)}}"/><var name="flag" value="{{random() lt 0.5}}"/>
      <on event={event}><let name="k" to="self.x"/>{body}</on></template>
    <template name="u" extends="t" vy="{{{first}}}"/>"""
    scene = f"""<entity name="lead" {lead} x="2"/><repeat count="6"><entity extends="u"/></repeat>
    <on event="tick"><repeat count="4" as="i"><spawn extends="t" y="{{i + random()}}"/></repeat></on>"""
    both = [outcome(load, monkeypatch, size, scene, top) for size in (2, 10**9)]
    assert both[0] == both[1]


@pytest.mark.parametrize(
    "to",
    ["sin(self.x) * cos(self.x)", "tan(self.x / 3)", "atan2(self.x, -3)", "abs(self.x) ** 1.5"],
)
def test_transcendental_functions_agree_but_for_rounding(load, to):
    game = load(
        f"""<repeat count="50" as="i"><entity tags="t" x="{{i * 7 - 99}}">
        <on event="tick"><set name="self.y" to="{to}"/></on></entity></repeat>"""
    )
    game.step()
    expected = [game.eval(to.replace("self.x", f"({e.x})")) for e in game.all("t")]
    assert [e.y for e in game.all("t")] == pytest.approx(expected, rel=1e-12)


@pytest.mark.parametrize(
    ("action", "on_columns"),
    [
        ('<set name="self.x" to="lead.x + random()" if="self.y and 1 / self.y gt 2"/>', True),
        ('<set name="self.x" to="direction(self, [game.g, 3])"/>', True),
        ('<add name="game.g" by="1"/>', False),
        ('<set name="self.x" to="count(\'lead\')"/>', False),
    ],
)
def test_which_rules_run_on_columns(load, action, on_columns):
    game = load(
        f'<entity name="lead"/><entity><on event="tick">{action}</on></entity>',
        '<var name="g" value="0"/>',
    )
    assert game.program.listeners["tick"][0].on_columns == on_columns
