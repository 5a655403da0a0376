"""The short cuts for hordes whose members come, go and turn round give the plain results."""

import math
import random

import numpy as np

from engine.geometry.boxes import stable_order


def test_within_finds_the_same_circles_and_boxes_among_many(load):
    chance = random.Random(1)
    places = [(chance.randint(0, 200), chance.randint(0, 200), 1 + i % 3) for i in range(150)]
    circles = "".join(
        f'<entity tags="c" x="{x}" y="{y}" scale="{s}" flip_x="true"><collider circle="2"/></entity>'
        for x, y, s in places
    )
    game = load(f'{circles}<entity name="box" x="100" y="145"><collider box="4 20"/></entity>')
    found = game.functions.within(100, 100, 40.5)
    near = [(x, y) for x, y, s in places if math.dist((x, y), (100, 100)) < 40.5 + 2 * s]
    assert len(near) > 15
    assert [(each.x, each.y) for each in found] == [*near, (100, 145)]
    assert len(game.functions.within(100, 100, 40.5, "c")) == len(near)


def test_followers_keep_their_own_targets_as_rows_are_reused(load):
    game = load(
        """<entity name="west" tags="goal" x="-500"/><entity name="east" tags="goal" x="500"/>
        <repeat count="120" as="i"><entity extends="foe" x="{i - 59.5}"/></repeat>""",
        '<template name="foe"><follow target="goal" speed="60"/></template>',
    )
    game.step()
    foes = game.functions.all("foe")
    assert [round(foe.vx) for foe in foes] == [-60] * 60 + [60] * 60
    game.destroy(foes[0])
    foes[1].follow.target, foes[2].follow.target, foes[3].follow.target = "east", game["east"], None
    foes[3].vx = 5
    game.step()
    new = game.spawn("foe", x=100)
    game.step()
    assert [round(each.vx) for each in (new, *foes[1:5])] == [60, 60, 60, 5, -60]


def test_a_flipped_circle_still_flips_the_colliders_that_it_carries(load):
    game = load(
        """<entity name="foe" x="100"><collider circle="5"/><mover/>
        <entity x="20"><collider box="20 4"/></entity></entity>
        <entity name="coin" x="80"><collider circle="2" sensor="true"/>
        <on event="collide"><destroy/></on></entity>"""
    )
    game.step(2)
    assert game.functions.count("coin") == 1
    game["foe"].flip_x = True
    game.step(2)
    assert game.functions.count("coin") == 0


def test_the_quick_sort_keeps_ties_in_order():
    scattered = np.random.default_rng(0).integers(0, 900, 3000) / 7
    for values in (scattered, np.append(scattered, 1e12), np.append(scattered, np.inf)):
        assert (stable_order(values) == values.argsort(kind="stable")).all()
