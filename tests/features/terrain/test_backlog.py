"""The meshing that follows a carve is spread over frames, and never shows as a wrong picture."""

import numpy as np
import pytest
from helpers import pixels

EARTH = """<material name="earth" fill="brown" stroke="yellow" stroke_width="3">
  <strip shape="grass" fill="lime" height="8" depth="12"/></material>
<template name="stain" x="256" y="130"><decal circle="150" fill="#0000ff80"/></template>"""
GROUND = '<entity x="256" y="244"><terrain box="512 280" material="earth"/></entity>'
LIFT = (
    '<entity name="lift" x="330" y="40" vx="300"><terrain box="300 20" material="earth"/></entity>'
)


@pytest.fixture
def ground(load):
    def ground(more=""):
        game = load(GROUND + more, EARTH, root='size="512 384"')
        game.draw()
        return game

    return ground


def frame(game, ticks=1):
    game.step(ticks)
    game.draw()
    return np.asarray(game.renderer.image()).astype(int)


@pytest.mark.parametrize("size", [70, 125])  # the larger leaves nothing of two cells
def test_a_crater_appears_all_at_once_within_two_frames(ground, size):
    game = ground()
    before = frame(game)
    game.actions.carve(x=256, y=110, circle=size)
    game.actions.carve(x=190, y=110, circle=size)
    frames = [frame(game) for _ in range(3)]
    after = pixels(game)
    assert (after != before).any()
    assert [(each == before).all() for each in frames] == [True, True, False]
    assert (frames[2] == after).all()


def test_carving_on_every_tick_still_shows(ground):
    game, twin, wanted = ground(), ground(), []
    for x in range(130, 400, 30):
        for each in (game, twin):
            each.actions.carve(x=x, y=128, circle=70)
        twin.step()
        wanted.append(pixels(twin))
        shown = frame(game)
        assert len(wanted) < 3 or any((shown == each).all() for each in wanted[-3:])


@pytest.mark.parametrize(("size", "ticks"), [(8, 1), (100, 3)])
def test_a_small_carve_or_a_late_frame_does_not_wait(ground, size, ticks):
    game = ground()
    before = frame(game)
    game.actions.carve(x=190, y=190, circle=size)
    shown = frame(game, ticks)
    assert (shown != before).any() and (shown == pixels(game)).all()


def test_a_screenshot_does_not_wait(ground):
    game, undrawn = ground(), ground()
    for each in (game, undrawn):
        each.actions.carve(x=256, y=110, circle=100)
        each.spawn("stain")
    frame(game)
    undrawn.step(9)
    assert (pixels(game) == pixels(undrawn)).all()
    assert pixels(game)[110, 256].tolist() == pixels(game)[5, 5].tolist()


def test_terrain_that_moves_does_not_wait_for_a_crater(ground):
    game, twin = ground(LIFT), ground(LIFT)
    game.actions.carve(x=256, y=260, circle=100)
    for _ in range(3):
        twin.step()
        assert (frame(game)[:80] == pixels(twin)[:80]).all()


def test_stains_follow_a_crater_within_two_frames(ground):
    game = ground()
    for x in (200, 260, 320):
        game.actions.carve(x=x, y=110, circle=70)
        game.spawn("stain")
        shown = [frame(game) for _ in range(3)][-1]
        assert (shown == pixels(game)).all()
    assert shown[230, 256, 2] > 200 and shown[110, 256].tolist() == shown[5, 5].tolist()
