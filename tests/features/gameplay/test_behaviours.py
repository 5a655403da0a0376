import math

import pytest


def after(game, ticks, expression):
    game.step(ticks)
    return pytest.approx(game.eval(expression), abs=1e-6)


def test_a_lifetime_ends_when_a_timer_would_and_can_be_extended(load):
    game = load(
        '<entity name="a"><lifetime seconds="1"/></entity><entity name="b"><lifetime seconds="1"/></entity>'
    )
    game.step(59)
    game["b"].lifetime.seconds += 1
    assert "a" in game
    game.step()
    assert "a" not in game and "b" in game


def test_oscillating_adds_to_other_motion_and_comes_back_when_switched_off(load):
    game = load(
        '<entity name="it" vx="60" vy="60"><oscillate y="10" angle="5" scale="0.5" phase="0.5"/></entity>'
    )
    assert after(game, 15, "[it.x, it.y, it.angle, it.scale]") == [15, 5, -5, 0.5]
    game["it"].oscillate.y = 0
    assert after(game, 1, "it.y") == 16


def test_an_oscillating_platform_carries_and_a_mover_cannot_oscillate(load, mistakes):
    game = load(
        """<entity name="lift" y="100"><collider box="90 10"/><oscillate x="80" y="30" seconds="3"/></entity>
        <entity name="rider" y="85"><collider box="10 20"/><platformer/></entity>"""
    )
    game.step(30)
    landed = game.eval("rider.x - lift.x")
    game.step(400)
    assert game.eval("[rider.x - lift.x, rider.y - lift.y]") == pytest.approx(
        [landed, -15], abs=0.2
    )
    assert (
        "by its speed alone"
        in mistakes('<entity><collider circle="1"/><mover/><oscillate x="1"/></entity>')[0]
    )


def test_following_the_nearest_an_entity_and_the_pointer(load):
    game = load(
        """<entity name="far" tags="prey" x="-900"/><entity name="near" tags="prey" x="300" y="400"/>
        <entity name="a"><follow target="prey" speed="100" distance="50"/></entity>
        <entity angle="90" scale="2"><entity name="b"><follow target="{far}" speed="60"/></entity></entity>
        <entity name="c"><follow target="pointer" speed="1e9" smoothing="0.05"/></entity>
        <entity name="d" vx="7"><follow/></entity>"""
    )
    game.point(80, 0)
    assert after(game, 1, "c.x") == 20
    assert after(game, 59, "[a.x, a.y, b.world_x, b.world_y, d.x]") == [60, 80, -60, 0, 7]
    game.destroy(game["far"])
    game.spawn(x=5000)
    assert after(game, 600, "[a.x, a.y, a.vx, b.world_x]") == [270, 360, 0, -60]


def test_a_follower_is_not_its_own_nearest(load):
    game = load(
        '<repeat count="2" as="i"><entity tags="t" x="{i * 100}"><follow target="t" speed="6"/></entity></repeat>'
    )
    assert after(game, 60, "[all('t')[0].x, all('t')[1].x]") == [6, 94]


def test_facing_a_target_or_the_way_of_travel(load):
    game = load(
        """<entity name="mark" x="-100" y="-100"/>
        <entity name="gun" angle="170"><face target="mark" speed="30"/></entity>
        <entity name="ship" vy="9"><face offset="90"/></entity>
        <entity name="man" vx="-5"><face flip="true"/></entity>
        <entity flip_x="true"><entity name="arm"><face target="mark"/></entity></entity>"""
    )
    assert after(game, 60, "[gun.angle, abs(ship.angle), man.angle, arm.angle]") == [
        200,
        180,
        0,
        -45,
    ]
    assert after(game, 120, "[gun.angle, gun.spin]") == [225, 0]
    game["man"].vx = 0
    game.step()
    assert game["man"].flip_x


def test_a_crowd_follows_paths_and_faces_along_them(load):
    game = load(
        """<repeat count="30" as="i"><entity tags="ant"><face/>
        <route path="M0 0 h{60 + i % 2 * 30} v200" speed="120"/></entity></repeat>"""
    )
    game.step(60)
    assert [(round(e.x), round(e.y), round(e.angle)) for e in game.all("ant")] == [
        (60, 60, 90),
        (90, 30, 90),
    ] * 15


def test_wrapping_goes_by_the_view_and_leaves_no_streak(load):
    game = load(
        """<entity x="1000" y="0"><camera zoom="2"/></entity>
        <entity name="a" x="1205" vx="600"><wrap margin="10"/></entity>
        <entity name="b" x="5" y="-5"><wrap bounds="0 0 4 4" down="false"/></entity>
        <entity name="c" layer="hud" x="801"><wrap/></entity>"""
    )
    assert after(game, 1, "[a.x, a.vx, b.x, b.y, c.x]") == [795, 600, 1, -5, 1]
    assert game.world.pose_deltas[0].cells[game["a"]._record.row] == 10


def test_confining_stops_or_bounces(load):
    game = load(
        """<entity name="a" x="700" y="300" vx="600" vy="60"><confine margin="20"/></entity>
        <entity name="b" x="400" y="25" vy="-600"><confine bounce="true"/></entity>"""
    )
    assert after(game, 13, "[a.x, a.y, a.vx, b.y, b.vy]") == [780, 313, 0, 100, 600]


def test_behaviours_combine_through_templates(load):
    game = load(
        '<entity name="mark" x="1000"/><entity name="it" extends="homing bobbing brief"/>',
        """<template name="homing"><follow target="mark" speed="60"/><face target="mark"/></template>
        <template name="bobbing"><oscillate scale="0.25"/></template>
        <template name="brief"><lifetime seconds="1"/></template>""",
    )
    assert after(game, 10, "[it.x, it.scale]") == [10, 1 + 0.25 * math.sin(math.pi / 3)]
    game.step(50)
    assert "it" not in game


def test_a_swing_stays_on_top_of_a_tween_and_of_facing(load):
    game = load(
        """<entity name="it" vx="1"><oscillate y="20" scale="0.2" angle="10"/><face/><on event="timer" after="0.25">
        <tween name="self.y" to="300" seconds="0.5"/><tween name="self.scale" to="2" seconds="0.5"/></on></entity>"""
    )
    assert after(game, 135, "[it.y, it.scale, it.angle]") == [320, 2.2, 10]


def test_the_pointer_is_followed_on_a_parallax_layer_and_none_can_be_written(load):
    game = load(
        """<entity x="1400" y="300"><camera/></entity><entity name="idle" vx="6"><follow target="none"/></entity>
        <entity name="it" layer="far"><follow target="pointer" speed="1e9"/></entity>""",
        '<layer name="far" parallax="0.5"/>',
    )
    game.point(400, 300)
    assert after(game, 10, "[it.x, idle.x]") == [900, 1]
