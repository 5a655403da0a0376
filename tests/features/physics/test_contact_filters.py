"""A contact rule whose conditions name `other` is as cheap as one that has `with`."""

import pytest

from engine.features.physics.contacts import Contacts

PARTS = '<shape circle="5"/><collider sensor="true"/>'
COUNT = '<add name="game.met" by="1"/>'


@pytest.mark.parametrize(
    ("attributes", "actions", "met", "tracked"),
    [
        ('with="hero"', COUNT, 3, 3),
        ('with="{hero}"', COUNT, 3, 3),
        ('if="other == hero"', COUNT, 3, 3),
        ('if="self.x lt 9 and hero == other"', COUNT, 3, 3),
        ("if=\"other.name == 'hero' or matches(other, 'foe')\"", COUNT, 6, 6),
        ("if=\"other in [hero] or other in all('foe')\"", COUNT, 6, 6),
        ("", f'<if that="other == hero">{COUNT}</if><destroy if="matches(other, \'far\')"/>', 3, 3),
        # Each of these does something for any `other`.
        ('if="other != hero"', COUNT, 9, 9),
        ('if="other == hero or self.x lt 9"', COUNT, 12, 9),
        ('if="random() lt 2 and other == hero"', COUNT, 3, 9),
        ("", f'<if that="other == hero"><else>{COUNT}</else></if>', 9, 9),
        ("", f'<let name="hero" to="other"/><if that="other == hero">{COUNT}</if>', 12, 9),
    ],
)
def test_only_pairs_that_a_rule_can_run_for_are_tracked(load, attributes, actions, met, tracked):
    game = load(
        f"""<entity name="hero">{PARTS}</entity><entity tags="foe">{PARTS}</entity><entity tags="far"/>
        <repeat count="3"><entity>{PARTS}<on event="collide" {attributes}>{actions}</on></entity></repeat>""",
        '<var name="met" value="0"/>',
    )
    game.step(2)
    assert game.eval("game.met") == met
    assert len(game.state.top.resource(Contacts).touching) == tracked


@pytest.mark.parametrize("outline", ['circle="9"', 'box="30 6"', 'points="5,5 30,5 5,30"'])
def test_many_contacts_end_when_few_would(load, monkeypatch, outline):
    def separations(fewest):
        monkeypatch.setattr("engine.features.physics.contacts._MIN_PAIRS_FOR_ARRAYS", fewest)
        game = load(
            f"""<repeat count="12"><entity vx="{{random(-90, 90)}}" vy="{{random(-90, 90)}}" spin="200"
            scale="{{random(0.3, 2)}}"><collider {outline} sensor="true"/>
            <on event="separate"><add name="game.ends" by="[tick]"/></on></entity></repeat>""",
            '<var name="ends" value="[]"/>',
        )
        game.step(30)
        return game.eval("game.ends")

    assert separations(1) == separations(10**9) != []
